// One chart at a time beside its table. The server holds all the work; the page only remembers how to undo it.

import { Grid, isComposing } from "./grid.js";
import { Picture } from "./picture.js";

const MARKS = { undecided: "○", accepted: "✓", rejected: "✗" };
const TYPING_PAUSE = 1000; // Milliseconds.
const ending = (name) => (name.length > 22 ? `…${name.slice(-21)}` : name); // It tells a chart from its neighbours.
const element = (id) => document.getElementById(id);
const grid = new Grid(element("grid"), element("cell"), {
  onChange: (before) => edited(before && { ...before, title: element("title").value }),
  onCancel: cancelled,
});
const picture = new Picture(element("picture"), element("image"), element("split"));
const history = { undo: [], redo: [] };
let charts = []; // Each with its line in the list.
let shown = null;
let isUnsaved = false;
let titleBefore = null; // While the title is being typed over.
let switches = 0; // Decisions and changes of chart that are under way. Nothing can be edited meanwhile.
let field = null; // The cell's input or the title, from when it is entered until F6 or another chart. Letters are then text.
let strayLetterAt = -Infinity;
let queue = Promise.resolve();

// Requests go one after another, so a decision is always about the table as it was last edited.
function inTurn(work) {
  queue = queue.then(work).catch((error) => {
    element("error").textContent = error.message;
    element("error").hidden = false;
    element("saved").textContent = isUnsaved ? "Not saved" : "";
  });
}

function switching(work) {
  const count = (change) => (element("cell").readOnly = element("title").readOnly = (switches += change) > 0);
  count(1);
  inTurn(async () => {
    try {
      await work();
    } finally {
      count(-1);
    }
  });
}

async function ask(path, change) {
  const options = change && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(change) };
  const failure = change ? "Could not save. " : "Could not load. ";
  const response = await fetch(path, options).catch(() => {
    throw new Error(`${failure}The review has ended: run \`deplot-ft review\` again, and open its new address.`);
  });
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  // Before any Korean is shown: Chromium keeps empty boxes in the text that makes it fetch the font.
  await document.fonts.load("14px Hangul", JSON.stringify(answer)).catch(() => {});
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

function cancelled() {
  history.undo.pop();
  element("undo").disabled = !history.undo.length;
  edited(null);
}

function editIn(input) {
  field = input;
  document.body.classList.toggle("is-editing", Boolean(input));
  if (!input) for (const id of ["cell", "title"]) element(id).blur();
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
  const chart = await ask(`charts/${id}`);
  const hasPicture = await picture.show(chart.has_picture && `charts/${id}/picture`);
  editIn(null);
  [shown, isUnsaved, element("no-picture").hidden] = [chart, false, hasPicture];
  element("no-picture").textContent = chart.has_picture ? "The picture is missing." : "This chart has no picture: its numbers come from the file.";
  const doubtful = new Set(chart.doubtful.map(String));
  const rows = chart.rows.length ? chart.rows : [["", ""], ["", ""]];
  grid.show({ cells: rows.map((row, y) => row.map((text, x) => ({ text, isDoubtful: doubtful.has(`${y},${x}`) }))) });
  [element("name").textContent, element("source").textContent] = [chart.name, chart.source];
  [element("title").value, titleBefore] = [chart.title, null];
  [element("unit").textContent, element("unit").hidden] = [`Unit: ${chart.unit}`, !chart.unit];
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
  switching(async () => {
    if (shown.id !== seen) return; // It was asked for before this chart came up.
    await saveTable();
    const question = "The model's table was cut off. Does this one now have all of the chart's rows?";
    if (status === "accepted" && shown.is_cut_off && !confirm(question)) return;
    const before = { id: seen, status: shown.status };
    await send({ status });
    remember(before);
    editIn(null);
    if (status !== "undecided") await openNextUndecided();
  });
}

// Undo or redo. From within a cell or the title it reaches only this chart's edits, and no decision.
function travel(from, to) {
  const done = (reverse) => {
    history[to].push({ id: history[from].pop().id, ...reverse });
    element("undo").disabled = !history.undo.length;
  };
  const restore = (step) => {
    done({ ...grid.state, title: element("title").value });
    [element("title").value, titleBefore] = [step.title, null];
    grid.show({ cells: step.cells, active: step.active ?? grid.active });
    edited(null);
  };
  const last = history[from].at(-1);
  if (!switches && last?.cells && last.id === shown.id) return restore(last);
  if (field) return;
  switching(async () => {
    const step = history[from].at(-1);
    if (!step) return;
    if (step.id !== shown.id) await open(step.id);
    if (step.cells) return restore(step);
    const status = shown.status;
    await send({ status: step.status });
    done({ status });
  });
}

function move(step) {
  switching(() => {
    const ahead = step > 0 ? charts.slice(place() + 1) : charts.slice(0, place()).reverse();
    const next = ahead.find((chart) => !chart.line.hidden);
    return next && open(next.id);
  });
}

// If a chart is still loading, in that one. Until then, what is typed is lost rather than taken for commands.
function enter(focus) {
  if (!switches) return focus();
  switching(focus);
  strayLetterAt = performance.now();
}

const [undo, redo] = [() => travel("undo", "redo"), () => travel("redo", "undo")];
const enterGrid = () => enter(() => grid.enter());
const PICTURE_KEYS = {
  "+": () => picture.magnify(1.4),
  "=": () => picture.magnify(1.4),
  "-": () => picture.magnify(1 / 1.4),
  0: () => picture.fit(),
  arrowleft: () => picture.pan(-1, 0),
  arrowright: () => picture.pan(1, 0),
  arrowup: () => picture.pan(0, -1),
  arrowdown: () => picture.pan(0, 1),
};
const DECISION_KEYS = { a: () => decide("accepted"), r: () => decide("rejected"), u: () => decide("undecided") };
const CHART_KEYS = {
  ...DECISION_KEYS,
  n: () => switching(openNextUndecided),
  j: () => move(1),
  k: () => move(-1),
  e: enterGrid,
  "+": PICTURE_KEYS["+"],
  "-": PICTURE_KEYS["-"],
  0: PICTURE_KEYS[0],
  t: () => enter(() => (element("title").focus(), element("title").select())),
  "[": () => picture.moveSplit(-1),
  "]": () => picture.moveSplit(1),
};

// The letter on the key. On a layout without Latin letters, such as Korean, the one that is printed beside it.
const keyOf = (event) => (/^[ -~]+$/.test(event.key) && event.key !== "Process" ? event.key : event.code.replace("Key", "")).toLowerCase();

function actionOf(event) {
  const [key, hasControl] = [keyOf(event), event.ctrlKey || event.metaKey];
  if (event.altKey) return hasControl ? null : PICTURE_KEYS[key]; // With Ctrl it is AltGr, which types a letter.
  if (hasControl) return { enter: DECISION_KEYS.a, z: event.shiftKey ? redo : undo, y: redo }[key];
  if (key === "f6") return field ? () => editIn(null) : enterGrid;
  if (event.target.id === "title") return { enter: enterGrid, tab: !event.shiftKey && enterGrid, escape: cancelTitle }[key];
  if (key.length > 1) return field ? null : { arrowright: CHART_KEYS.j, arrowleft: CHART_KEYS.k }[key];
  if (field) {
    if (key !== " ") field.focus({ preventScroll: true }); // Wherever the focus has strayed, the letter goes there.
    return null;
  }
  // A letter that is no command shows that a word is being typed, and the rest of that word is none either.
  const isStray = !CHART_KEYS[key] || event.timeStamp - strayLetterAt < TYPING_PAUSE;
  if (!isStray) return CHART_KEYS[key];
  if (key === " " && event.target !== document.body) return null;
  strayLetterAt = event.timeStamp;
  return () => switches || isUnsaved || (element("saved").textContent = "E edits");
}

function pressed(event) {
  if (event.target === field && isComposing(event)) return;
  const action = actionOf(event);
  if (!action && !(switches && event.target === field)) return;
  event.preventDefault();
  event.stopPropagation();
  if (action && !(event.repeat && Object.values(DECISION_KEYS).includes(action))) action();
}

function cancelTitle() {
  if (titleBefore === null) return;
  [element("title").value, titleBefore] = [titleBefore, null];
  element("title").select();
  cancelled();
}

function listen() {
  addEventListener("keydown", pressed, true);
  addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());
  const clicks = {
    accept: DECISION_KEYS.a, reject: DECISION_KEYS.r, reopen: DECISION_KEYS.u, next: CHART_KEYS.n,
    undo: () => (history.undo.at(-1)?.cells || editIn(null), undo()),
    "zoom-in": PICTURE_KEYS["+"], "zoom-out": PICTURE_KEYS["-"], "zoom-fit": PICTURE_KEYS[0],
  };
  for (const line of ["row", "column"]) {
    clicks[`add-${line}`] = () => switches || grid.add(line);
    clicks[`add-${line}-before`] = () => switches || grid.add(line, 0);
    clicks[`remove-${line}`] = () => switches || grid.remove(line);
  }
  for (const [id, action] of Object.entries(clicks)) {
    // The second click of a double click would decide on a chart that nobody has seen.
    element(id).onclick = (event) => (event.detail < 2 || !["accept", "reject"].includes(id)) && action();
  }
  for (const each of document.querySelectorAll("button, #picture, #split")) {
    each.onmousedown = (event) => event.preventDefault(); // The cell keeps the focus.
  }
  element("list").onchange = ({ target: { value } }) => switching(() => open(value));
  element("left-only").onchange = showList;
  element("cell").onfocus = ({ target }) => editIn(target);
  const title = element("title");
  let untyped = "";
  title.onfocus = () => (editIn(title), (titleBefore = null));
  title.onbeforeinput = () => (untyped = title.value);
  title.oninput = () => {
    edited(titleBefore === null ? { ...grid.state, title: untyped } : null);
    titleBefore ??= untyped;
  };
}

inTurn(async () => {
  const listing = await ask("charts");
  charts = listing.charts.map((chart) => ({ ...chart, line: new Option("", chart.id) }));
  if (!charts.length) throw new Error(`${listing.folder} holds no charts.`);
  for (const chart of charts) element("list").append(chart.line);
  element("undo").disabled = true;
  const last = charts.find((chart) => `#${chart.id}` === location.hash);
  await open((last ?? charts.find((chart) => chart.status === "undecided") ?? charts[0]).id);
  listen();
});
