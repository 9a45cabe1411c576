// One chart at a time beside its table. The server holds all the work; the page only remembers how to undo it.

import { Grid, isComposing } from "./grid.js";

const MARKS = { undecided: "○", accepted: "✓", rejected: "✗" };
const ending = (name) => (name.length > 22 ? `…${name.slice(-21)}` : name); // It tells a chart from its neighbours.
const element = (id) => document.getElementById(id);
const grid = new Grid(element("grid"), element("cell"), (cells) => edited(cells && { cells, title: element("title").value }));
const zoom = Panzoom(element("image"), { minScale: 1, maxScale: 12, canvas: true, panOnlyWhenZoomed: true });
const history = { undo: [], redo: [] };
let charts = []; // Each with its line in the list.
let shown = null;
let isUnsaved = false;
let titleBefore = "";
let queue = Promise.resolve();

// Requests go one after another, so a decision is always about the table as it was last edited.
function inTurn(work) {
  queue = queue.then(work).catch((error) => {
    element("error").textContent = error.message;
    element("error").hidden = false;
    element("saved").textContent = isUnsaved ? "Not saved" : "";
  });
}

async function ask(path, change) {
  const options = change && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(change) };
  const failure = change ? "Could not save. " : "Could not load. ";
  const response = await fetch(path, options).catch(() => {
    throw new Error(`${failure}The review has ended: run \`deplot-ft review\` again, and open its new address.`);
  });
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error((response.status === 422 ? "" : failure) + answer.error);
  element("error").hidden = true;
  return answer;
}

async function send(change) {
  shown = await ask(`charts/${shown.id}`, { version: shown.version, ...change });
  showStatus();
}

async function saveTable() {
  if (!isUnsaved) return;
  const table = () => ({ title: element("title").value, rows: grid.rows });
  const sent = table();
  await send(sent);
  isUnsaved = JSON.stringify(sent) !== JSON.stringify(table());
  element("saved").textContent = isUnsaved ? "Saving…" : "Saved";
}

function edited(before) {
  if (before) remember({ id: shown.id, ...before });
  isUnsaved = true;
  element("saved").textContent = "Saving…";
  inTurn(saveTable);
}

function remember(step) {
  history.undo.push(step);
  history.redo.length = 0;
  element("undo").disabled = false;
}

async function open(id) {
  await saveTable().catch((error) => {
    element("list").value = shown.id;
    if (!confirm(`${error.message}\n\nLeave this chart, and lose the edits that are not saved?`)) throw error;
  });
  grid.leave();
  const chart = await ask(`charts/${id}`);
  const image = element("image");
  if (chart.has_picture) image.src = `charts/${id}/picture`;
  const hasPicture = chart.has_picture && (await image.decode().then(() => true, () => false));
  [shown, isUnsaved, image.hidden, element("no-picture").hidden] = [chart, false, !hasPicture, hasPicture];
  element("no-picture").textContent = chart.has_picture ? "The picture is missing." : "This chart has no picture: its numbers come from the file.";
  zoom.reset({ animate: false });
  const doubtful = new Set(chart.doubtful.map(String));
  const rows = chart.rows.length ? chart.rows : [["", ""], ["", ""]];
  grid.leave();
  grid.show(rows.map((row, y) => row.map((text, x) => ({ text, isDoubtful: doubtful.has(`${y},${x}`) }))));
  element("sheet").scrollTo(0, 0);
  [element("name").textContent, element("source").textContent] = [chart.name, chart.source];
  titleBefore = element("title").value = chart.title;
  element("saved").textContent = "";
  location.replace(`#${id}`);
  showStatus();
}

function showStatus() {
  const listed = charts.find((chart) => chart.id === shown.id);
  listed.status = shown.status;
  element("status").textContent = shown.status;
  element("status").className = `status ${shown.status}`;
  element("doubts").replaceChildren(...shown.doubts.map((text) => Object.assign(document.createElement("li"), { textContent: text })));
  showList();
}

function showList() {
  const counts = { undecided: 0, accepted: 0, rejected: 0 };
  for (const chart of charts) {
    counts[chart.status]++;
    const text = `${chart.status === "undecided" && chart.flags.length ? "⚠" : MARKS[chart.status]} ${ending(chart.name)}`;
    if (chart.line.textContent !== text) chart.line.textContent = text;
    chart.line.hidden = element("left-only").checked && chart.status !== "undecided" && chart.id !== shown.id;
  }
  element("list").value = shown.id;
  element("counts").textContent = `${counts.undecided} left: ${counts.accepted} accepted, ${counts.rejected} rejected, of ${charts.length}`;
}

const place = () => charts.findIndex((chart) => chart.id === shown.id);

async function openNextUndecided() {
  const next = [...charts.slice(place() + 1), ...charts.slice(0, place())].find((chart) => chart.status === "undecided");
  if (next) await open(next.id);
  else element("saved").textContent = shown.status === "undecided" ? "The last one" : "All done";
}

function decide(status) {
  const seen = shown.id;
  grid.leave();
  inTurn(async () => {
    if (shown.id !== seen) return; // It was asked for before this chart came up.
    await saveTable();
    const question = "The model's table was cut off. Does this one now have all of the chart's rows?";
    if (status === "accepted" && shown.is_cut_off && !confirm(question)) return;
    const before = { id: seen, status: shown.status };
    await send({ status });
    remember(before);
    if (status !== "undecided") await openNextUndecided();
  });
}

function travel(from, to) {
  inTurn(async () => {
    const step = history[from].at(-1);
    if (!step) return;
    if (step.id !== shown.id) await open(step.id);
    if (step.status) {
      const now = shown.status;
      await send({ status: step.status });
      history[to].push({ id: step.id, status: now });
    } else {
      history[to].push({ id: step.id, cells: grid.cells, title: element("title").value });
      titleBefore = element("title").value = step.title;
      grid.show(step.cells);
      edited(null);
    }
    history[from].pop();
    element("undo").disabled = !history.undo.length;
  });
}

const move = (steps) => inTurn(() => charts[place() + steps] && open(charts[place() + steps].id));
const PAGE_KEYS = {
  a: () => decide("accepted"),
  r: () => decide("rejected"),
  u: () => decide("undecided"),
  n: () => inTurn(openNextUndecided),
  e: () => grid.enter(),
  j: () => move(1),
  k: () => move(-1),
  arrowright: () => move(1),
  arrowleft: () => move(-1),
  "+": () => zoom.zoomIn(),
  "-": () => zoom.zoomOut(),
  0: () => zoom.reset(),
};

// The letter on the key. On a layout without Latin letters, such as Korean, the one that is printed beside it.
const keyOf = (event) => (/^[ -~]+$/.test(event.key) && event.key !== "Process" ? event.key : event.code.replace("Key", "")).toLowerCase();

function pressed(event) {
  const isTyping = event.target.matches("#cell, #title");
  if (!shown || (isTyping && isComposing(event)) || event.altKey) return;
  const key = keyOf(event);
  let action = isTyping ? null : PAGE_KEYS[key];
  if (event.ctrlKey || event.metaKey) {
    const [undo, redo] = [() => travel("undo", "redo"), () => travel("redo", "undo")];
    action = { enter: PAGE_KEYS.a, z: event.shiftKey ? redo : undo, y: redo }[key];
  } else if (event.target.id === "title" && ["escape", "enter"].includes(key)) action = () => event.target.blur();
  if (event.target.id !== "cell") jspreadsheet.current = null; // Or it would take the keys too.
  if (!action) return;
  event.preventDefault();
  event.stopPropagation();
  if (!event.repeat || !["a", "r", "u", "enter"].includes(key)) action();
}

function listen() {
  addEventListener("keydown", pressed, true);
  addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());
  const clicks = {
    accept: PAGE_KEYS.a, reject: PAGE_KEYS.r, reopen: PAGE_KEYS.u, next: PAGE_KEYS.n, undo: () => travel("undo", "redo"),
    "zoom-in": PAGE_KEYS["+"], "zoom-out": PAGE_KEYS["-"], "zoom-fit": PAGE_KEYS[0],
    "add-row": () => grid.add("row"), "add-column": () => grid.add("column"),
    "remove-row": () => grid.remove("row"), "remove-column": () => grid.remove("column"),
  };
  for (const [id, action] of Object.entries(clicks)) {
    // The second click of a double click would decide on a chart that nobody has seen.
    element(id).onclick = (event) => (event.detail < 2 || !["accept", "reject"].includes(id)) && action();
    element(id).onmousedown = (event) => (event.preventDefault(), event.stopPropagation()); // The cell stays chosen.
  }
  element("picture").addEventListener("wheel", zoom.zoomWithWheel);
  element("list").onchange = ({ target: { value } }) => inTurn(() => open(value));
  element("left-only").onchange = showList;
  element("title").onfocus = () => (grid.leave(), (titleBefore = element("title").value));
  element("title").oninput = () => {
    edited(titleBefore === null ? null : { cells: structuredClone(grid.cells), title: titleBefore });
    titleBefore = null;
  };
}

inTurn(async () => {
  const [listing] = await Promise.all([ask("charts"), grid.ready]);
  charts = listing.charts.map((chart) => ({ ...chart, line: new Option("", chart.id) }));
  if (!charts.length) throw new Error(`${listing.folder} holds no charts.`);
  for (const chart of charts) element("list").append(chart.line);
  element("undo").disabled = true;
  const last = charts.find((chart) => `#${chart.id}` === location.hash);
  await open((last ?? charts.find((chart) => chart.status === "undecided") ?? charts[0]).id);
  listen();
});
