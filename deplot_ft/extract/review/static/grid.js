// The table as a spreadsheet. Text goes into one input that lies over the active cell and keeps the focus, since an
// input method such as Korean's can only begin in a focused input.

import { rowsOf, textOf } from "./clipboard.js";

const blank = () => ({ text: "", isDoubtful: false });
const within = (value, count) => Math.max(0, Math.min(count - 1, value));

export const isComposing = (event) => event.isComposing || event.keyCode === 229; // Safari sets only the latter.

export class Grid {
  cells = [[blank()]];
  active = null; // [x, y], once a cell of this table has been chosen.
  corner = null; // The other end of the selection.
  typedOver = null; // The active cell as it was, while it is being edited.
  tabbedFrom = null; // The column to which Enter returns.

  // `onChange(before)` follows each edit; `before` is null while the user goes on typing in one cell.
  // `onCancel()` follows when Esc has taken that typing back.
  constructor(table, input, { onChange, onCancel }) {
    Object.assign(this, { table, input, frame: table.parentElement, onChange, onCancel });
    table.addEventListener("mousedown", (event) => this.pointed(event, event.shiftKey));
    table.addEventListener("mouseover", (event) => this.isDragging && event.buttons === 1 && this.pointed(event, true));
    addEventListener("mouseup", () => (this.isDragging = false));
    table.addEventListener("dblclick", () => this.moveCaretFreely());
    this.frame.addEventListener("scroll", () => this.placeInput());
    new ResizeObserver(() => this.placeInput()).observe(table);
    input.addEventListener("compositionstart", () => (this.isComposing = true));
    input.addEventListener("compositionend", () => (this.isComposing = false));
    input.addEventListener("input", () => this.typed());
    input.addEventListener("keydown", (event) => this.pressed(event));
    input.addEventListener("paste", (event) => this.pasted(event));
    for (const name of ["copy", "cut"]) input.addEventListener(name, (event) => this.copied(event));
  }

  get rows() {
    return this.cells.map((row) => row.map((cell) => cell.text));
  }

  get state() {
    return { cells: structuredClone(this.cells), active: this.active };
  }

  // Left, top, right and bottom of the selection.
  get range() {
    const [[x, y], [otherX, otherY]] = [this.active, this.corner];
    return [Math.min(x, otherX), Math.min(y, otherY), Math.max(x, otherX), Math.max(y, otherY)];
  }

  get isEditing() {
    return Boolean(this.typedOver) || this.input.classList.contains("editing");
  }

  element([x, y]) {
    return this.table.rows[y].cells[x + 1];
  }

  show({ cells, active }) {
    const made = (tag, textContent, className = "") => Object.assign(document.createElement(tag), { textContent, className });
    const body = document.createElement("tbody");
    cells.forEach((row, y) => {
      const line = body.appendChild(made("tr", ""));
      line.append(made("th", y || ""), ...row.map((cell) => made("td", cell.text, cell.isDoubtful ? "doubtful" : "")));
    });
    this.table.replaceChildren(body);
    Object.assign(this, { cells, active: null, corner: null, typedOver: null });
    if (active) this.go(...active);
    else this.frame.scrollTo(0, 0);
  }

  // Where it was left, or else at the first doubtful cell.
  enter() {
    this.input.focus({ preventScroll: true });
    this.go(...(this.active ?? this.doubtfulAfter([-1, 0]) ?? [0, 0]));
  }

  // After the last, the first.
  doubtfulAfter([x, y]) {
    const places = this.cells.flatMap((row, top) => row.flatMap((cell, left) => (cell.isDoubtful ? [[left, top]] : [])));
    return places.find(([left, top]) => top > y || (top === y && left > x)) ?? places[0];
  }

  go(x, y, extending = false) {
    this.select(x, y, extending);
    this.reveal(this.corner);
  }

  select(x, y, extending) {
    if (this.isComposing) this.input.blur(), this.input.focus({ preventScroll: true }); // Or it would end in the next cell.
    this.corner = [within(x, this.cells[0].length), within(y, this.cells.length)];
    if (!extending || !this.active) this.active = this.corner;
    for (const element of this.table.querySelectorAll(".selected")) element.classList.remove("selected");
    this.eachSelected((place) => this.element(place).classList.add("selected"));
    const [column, row] = this.active;
    const cell = this.cells[row][column];
    this.input.className = cell.isDoubtful ? "doubtful" : "";
    this.input.setAttribute("aria-label", `${row ? `Row ${row}` : "Header"}, column ${column + 1}`);
    [this.input.value, this.typedOver, this.tabbedFrom] = [cell.text, null, null];
    this.placeInput();
    if (document.activeElement === this.input) this.input.select();
  }

  eachSelected(work) {
    const [left, top, right, bottom] = this.range;
    for (let y = top; y <= bottom; y++) for (let x = left; x <= right; x++) work([x, y]);
  }

  // Clear of the header and the labels, which do not scroll.
  reveal([x, y]) {
    const { frame } = this;
    const [box, fixed, outer] = [this.element([x, y]), this.element([0, 0]), frame].map((each) => each.getBoundingClientRect());
    const shift = (before, beyond) => (before < 0 ? before : Math.max(0, Math.min(before, beyond)));
    frame.scrollTop = y && frame.scrollTop + shift(box.top - fixed.bottom, box.bottom - outer.top - frame.clientHeight);
    frame.scrollLeft = x && frame.scrollLeft + shift(box.left - fixed.right, box.right - outer.left - frame.clientWidth);
    this.placeInput();
  }

  placeInput() {
    if (!this.active) return;
    const [element, { frame }] = [this.element(this.active), this];
    const [box, outer] = [element, frame].map((each) => each.getBoundingClientRect());
    const place = { left: box.left - outer.left + frame.scrollLeft, top: box.top - outer.top + frame.scrollTop, width: box.width, height: box.height };
    for (const [name, pixels] of Object.entries(place)) this.input.style[name] = `${pixels}px`;
    this.input.style.zIndex = (Number(getComputedStyle(element).zIndex) || 0) + 1;
  }

  pointed(event, extending) {
    const element = event.target.closest("td, th");
    if (!element || event.button) return;
    event.preventDefault();
    this.isDragging = true;
    this.input.focus({ preventScroll: true });
    this.select(element.cellIndex - 1, element.parentElement.rowIndex, extending);
    if (!element.cellIndex) this.select(Infinity, this.corner[1], true); // A row's number stands for all of it.
  }

  moveCaretFreely() {
    if (this.isEditing) return this.input.classList.add("editing");
    this.go(...this.active);
    this.input.classList.add("editing");
    this.input.setSelectionRange(this.input.value.length, this.input.value.length);
  }

  typed() {
    const [x, y] = this.active;
    const before = this.typedOver ? null : this.state;
    this.typedOver ??= this.cells[y][x];
    this.write({ text: this.input.value, isDoubtful: false });
    this.reveal(this.active);
    this.onChange(before);
  }

  cancel() {
    const earlier = this.typedOver;
    if (earlier) this.write(earlier);
    this.go(...this.active);
    if (earlier) this.onCancel();
  }

  write(cell) {
    const [[x, y], element] = [this.active, this.element(this.active)];
    [this.cells[y][x], element.textContent] = [cell, cell.text];
    for (const each of [element, this.input]) each.classList.toggle("doubtful", cell.isDoubtful);
  }

  pressed(event) {
    const action = !isComposing(event) && (event.altKey ? this.lineAction(event) : this.cellAction(event) ?? this.moveAction(event));
    if (!action) return;
    event.preventDefault();
    action();
  }

  lineAction({ key, shiftKey, ctrlKey }) {
    const line = shiftKey ? "column" : "row";
    if (ctrlKey) return null; // AltGr.
    // Within a cell's text, a Mac's Alt+Delete removes a word.
    return { Enter: () => this.add(line), Insert: () => this.add(line, 0), Delete: this.isEditing ? null : () => this.remove(line) }[key];
  }

  cellAction({ key, ctrlKey, metaKey }) {
    if (key === "F2") return () => this.moveCaretFreely();
    if (key === "F8") return () => this.go(...(this.doubtfulAfter(this.active) ?? this.active));
    if (key === "Escape") return () => this.cancel();
    if (this.isEditing) return null;
    if (key === "Delete" || key === "Backspace") return () => this.clear();
    if ((ctrlKey || metaKey) && key === "a") return () => (this.select(0, 0), this.select(Infinity, Infinity, true));
    return null;
  }

  moveAction({ key, shiftKey, ctrlKey, metaKey }) {
    if (key === "Tab" && !ctrlKey) return () => this.tab(shiftKey ? -1 : 1);
    if (key === "Enter") return () => this.go(this.tabbedFrom ?? this.active[0], this.active[1] + (shiftKey ? -1 : 1));
    const isSideways = ["ArrowLeft", "ArrowRight", "Home", "End"].includes(key);
    if (isSideways && this.input.classList.contains("editing")) return null;
    const [[x, y], toEdge] = [shiftKey ? this.corner : this.active, ctrlKey || metaKey];
    const [step, page] = [toEdge ? Infinity : 1, Math.max(1, Math.floor(this.frame.clientHeight / this.element([0, 0]).offsetHeight) - 2)];
    const target = {
      ArrowLeft: [x - step, y], ArrowRight: [x + step, y], ArrowUp: [x, y - step], ArrowDown: [x, y + step],
      PageUp: [x, y - page], PageDown: [x, y + page], Home: [0, toEdge ? 0 : y], End: [Infinity, toEdge ? Infinity : y],
    }[key];
    return target && (() => this.go(...target, shiftKey));
  }

  // From a row's end to the next one's start.
  tab(step) {
    const [[x, y], width, from] = [this.active, this.cells[0].length, this.tabbedFrom];
    const place = within(y * width + x + step, width * this.cells.length);
    this.go(place % width, Math.floor(place / width));
    if (this.active[1] === y) this.tabbedFrom = from ?? x;
  }

  change(work, active = this.active) {
    const before = this.state;
    work(this.cells);
    this.show({ cells: this.cells, active });
    this.enter();
    this.onChange(before);
  }

  // Where no cell has been chosen, at the table's end or start.
  add(line, offset = 1) {
    const unchosen = [0, 0, this.cells[0].length - 1, this.cells.length - 1];
    const [left, top, right, bottom] = this.active ? this.range : unchosen;
    const [x, y] = offset ? [right + 1, bottom + 1] : [left, top];
    if (line === "row") this.change((cells) => cells.splice(y, 0, cells[0].map(blank)), [0, y]);
    else this.change((cells) => cells.forEach((row) => row.splice(x, 0, blank())), [x, 0]);
  }

  remove(line) {
    if (!this.active) return;
    const [left, top, right, bottom] = this.range;
    this.change((cells) => {
      if (line === "row") cells.splice(top, bottom - top + 1);
      else cells.forEach((row) => row.splice(left, right - left + 1));
      if (!cells[0]?.length) cells.splice(0, cells.length, [blank()]);
    }, [left, top]);
  }

  clear() {
    this.change((cells) => this.eachSelected(([x, y]) => (cells[y][x] = blank())));
  }

  pasted(event) {
    const block = rowsOf(event.clipboardData.getData("text/plain"));
    if (block.length === 1 && block[0].length === 1) return;
    event.preventDefault();
    const [left, top] = this.range;
    const width = Math.max(this.cells[0].length, ...block.map((row) => left + row.length));
    this.change((cells) => {
      while (cells.length < top + block.length) cells.push([]);
      for (const row of cells) while (row.length < width) row.push(blank());
      block.forEach((row, y) => row.forEach((text, x) => (cells[top + y][left + x] = { text, isDoubtful: false })));
    }, [left, top]);
  }

  copied(event) {
    if (this.isEditing) return;
    const [left, top, right, bottom] = this.range;
    event.preventDefault();
    event.clipboardData.setData("text/plain", textOf(this.rows.slice(top, bottom + 1).map((row) => row.slice(left, right + 1))));
    if (event.type === "cut") this.clear();
  }
}
