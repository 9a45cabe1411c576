"use strict";
// Only one chart is ever in the page, and users' text enters it only as values and text nodes.
const byId = (id) => document.getElementById(id);
const { charts, prompt, version } = JSON.parse(byId("content").textContent);
const PLACE_KEY = `deplot-ft/place/${location.pathname}`;
let canKeep = true;

function recall(key) {
  try {
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

function keep(key, value) {
  try {
    localStorage.setItem(key, JSON.stringify(value));
  } catch {
    canKeep = false;
  }
}

// For each chart: its status, and its title and rows once they have been changed.
const recallAll = () => charts.map((chart) => recall(`deplot-ft/${chart.key}`) ?? {});
let work = recallAll();
let place = Math.max(0, charts.findIndex((chart) => chart.key === recall(PLACE_KEY)));

function tableOf(number) {
  const { title, rows } = work[number].table ?? charts[number];
  const width = Math.max(1, ...rows.map((row) => row.length));
  const padded = (rows.length ? rows : [[]]).map((row) => Array.from({ length: width }, (_, at) => row[at] ?? ""));
  return { title: title ?? "", rows: padded };
}

function note(changes) {
  Object.assign(work[place], changes);
  keep(`deplot-ft/${charts[place].key}`, work[place]);
  showStatus();
}

function edit(change) {
  const table = tableOf(place);
  change(table);
  note({ table });
}

function reshape(change) {
  edit(({ rows }) => change(rows));
  showTable();
}

function button(text, label, action) {
  const made = Object.assign(document.createElement("button"), { textContent: text, title: label, tabIndex: -1 });
  made.setAttribute("aria-label", label);
  made.onclick = () => reshape(action);
  return made;
}

function showTable() {
  const { title, rows } = tableOf(place);
  const doubtful = new Set(work[place].table ? [] : charts[place].doubtful.map(String));
  const table = byId("table");
  byId("title").value = title;
  table.replaceChildren();
  const above = table.insertRow();
  rows[0].forEach((_, at) =>
    above.insertCell().append(
      button("+", `Add a column before column ${at + 1}`, (all) => all.forEach((row) => row.splice(at, 0, ""))),
      button("×", `Remove column ${at + 1}`, (all) => all.forEach((row) => row.splice(at, 1))),
    ),
  );
  rows.forEach((row, down) => {
    const line = table.insertRow();
    row.forEach((value, across) => {
      const input = Object.assign(document.createElement("input"), { value, dir: "auto" });
      input.setAttribute("aria-label", `Row ${down + 1}, column ${across + 1}`);
      input.classList.toggle("doubtful", doubtful.has(`${down},${across}`));
      input.oninput = () => edit((changed) => (changed.rows[down][across] = input.value));
      line.insertCell().append(input);
    });
    line.insertCell().append(
      button("+", `Add a row above row ${down + 1}`, (all) => all.splice(down, 0, [])),
      button("×", `Remove row ${down + 1}`, (all) => all.splice(down, 1)),
    );
  });
}

function showStatus() {
  const chart = charts[place];
  const count = (status) => work.filter((each) => each.status === status).length;
  byId("status").className = work[place].status ?? "";
  byId("status").textContent = work[place].status ?? `confidence ${chart.confidence.toFixed(2)}`;
  byId("counts").textContent = `${count("accepted")} accepted, ${count("rejected")} rejected, of ${charts.length}`;
  byId("warning").textContent = [
    chart.not_a_chart && "This does not look like a chart.",
    chart.truncated && "The model was cut off before it finished this table.",
    !canKeep && "This browser is not keeping your work. Save before you leave the page.",
  ].filter(Boolean).join(" ");
}

function go(number) {
  place = Math.min(Math.max(Math.trunc(number) || 0, 0), charts.length - 1);
  keep(PLACE_KEY, charts[place].key);
  byId("place").value = place + 1;
  byId("name").textContent = charts[place].name;
  byId("image").src = charts[place].url;
  document.activeElement.blur();
  showTable();
  showStatus();
}

function decide(status) {
  if (status === "accepted" && !tableOf(place).rows.flat().some((cell) => cell.trim())) {
    byId("warning").textContent = "An empty table cannot be accepted.";
    return;
  }
  note({ status });
  go(place + 1);
}

function save() {
  const lines = charts.flatMap((chart, number) => {
    if (work[number].status !== "accepted") return [];
    const { title, rows } = tableOf(number);
    const target = title.trim() ? [["TITLE", title], ...rows] : rows;
    const isCutOff = chart.truncated && !work[number].table;
    const more = { ...(prompt && { prompt }), ...(isCutOff && { truncated: true }) };
    return JSON.stringify({ format_version: version, image: chart.image, target, ...more }) + "\n";
  });
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  Object.assign(document.createElement("a"), { href, download: "reviewed.jsonl" }).click();
}

const actions = {
  previous: () => go(place - 1),
  next: () => go(place + 1),
  accept: () => decide("accepted"),
  reject: () => decide("rejected"),
  save,
  "add-row": () => reshape((rows) => rows.push([])),
  "add-column": () => reshape((rows) => rows.forEach((row) => row.push(""))),
  reset: () => (note({ table: undefined }), showTable()),
};
// By the keys' places, so that they work in any keyboard's layout.
const keys = {
  KeyA: actions.accept,
  KeyR: actions.reject,
  KeyJ: actions.next,
  ArrowRight: actions.next,
  KeyK: actions.previous,
  ArrowLeft: actions.previous,
  KeyS: save,
  KeyE: () => (document.querySelector(".doubtful") ?? document.querySelector("td input")).focus(),
};

function onKey(event) {
  const isHeld = event.ctrlKey || event.metaKey;
  if (event.isComposing) return;
  if (isHeld && event.key === "Enter") actions.accept();
  else if (event.key === "Escape") document.activeElement.blur();
  else if (event.target.tagName === "INPUT" || isHeld || event.altKey || !keys[event.code]) return;
  else keys[event.code]();
  event.preventDefault();
}

if (charts.length) {
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
  byId("title").oninput = (event) => edit((table) => (table.title = event.target.value));
  byId("place").onchange = (event) => go(event.target.value - 1);
  document.onkeydown = onKey;
  // Another tab may be at work on the same charts.
  window.onstorage = (event) => {
    if (event.key !== PLACE_KEY) (work = recallAll()), showTable(), showStatus();
  };
  go(place);
} else {
  document.body.textContent = "The model has read no picture, so there is nothing to review.";
}
