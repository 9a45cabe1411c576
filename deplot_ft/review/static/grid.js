// The table as a spreadsheet. Jspreadsheet draws it and keeps the selection. Text goes into one input that lies over
// the active cell and always has the focus, since an input method such as Korean's can only begin in a focused input.

const MOVES = ["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight", "Enter", "Tab"];
const blank = () => ({ text: "", isDoubtful: false });

export const isComposing = (event) => event.isComposing || event.keyCode === 229; // Safari sets only the latter.

export class Grid {
  // `onChange(before)` follows each edit. `before` is null while the user goes on typing in one cell.
  constructor(holder, input, onChange) {
    Object.assign(this, { holder, input, onChange, cells: [[blank()]], range: [0, 0, 0, 0], typedOver: null });
    this.ready = new Promise((resolve) => {
      jspreadsheet(holder, {
        parseFormulas: false,
        autoCasting: false,
        parseHTML: false,
        about: false,
        onload: (book) => resolve((this.sheet = book.worksheets[0])),
        onselection: (_, ...range) => this.selected(range),
        contextMenu: () => [
          { title: "Add a row above", onclick: () => this.add("row", 0) },
          { title: "Add a row below", onclick: () => this.add("row") },
          { title: "Add a column on the left", onclick: () => this.add("column", 0) },
          { title: "Add a column on the right", onclick: () => this.add("column") },
          { title: "Remove the rows", onclick: () => this.remove("row") },
          { title: "Remove the columns", onclick: () => this.remove("column") },
        ],
        worksheets: [{ data: [[""]], editable: false, columnSorting: false, columnDrag: false, rowDrag: false, selectionCopy: false,
          allowManualInsertRow: false, allowManualInsertColumn: false, defaultColAlign: "left" }],
      });
    });
    holder.addEventListener("click", () => this.focus());
    holder.addEventListener("dblclick", () => this.moveCaretFreely());
    input.addEventListener("input", () => this.typed());
    input.addEventListener("keydown", (event) => this.pressed(event));
    input.addEventListener("paste", (event) => this.pasted(event));
    for (const name of ["copy", "cut"]) input.addEventListener(name, (event) => this.copied(event));
  }

  get rows() {
    return this.cells.map((row) => row.map((cell) => cell.text));
  }

  show(cells) {
    const [width, drawn] = [cells[0].length, this.sheet.headers.length];
    this.cells = cells;
    this.sheet.resetSelection(true);
    if (width > drawn) this.sheet.insertColumn(width - drawn);
    if (width < drawn) this.sheet.deleteColumn(width, drawn - width);
    this.sheet.setData(this.rows);
    this.sheet.history.length = 0;
    const ruler = document.createElement("canvas").getContext("2d");
    ruler.font = "600 14px system-ui, sans-serif";
    for (let x = 0; x < width; x++) {
      const longest = Math.max(...cells.slice(0, 200).map((row) => ruler.measureText(row[x].text).width));
      this.sheet.setWidth(x, Math.min(280, Math.max(70, Math.ceil(longest) + 16)));
      cells.forEach((row, y) => this.sheet.getCell(x, y).classList.toggle("doubtful", row[x].isDoubtful));
    }
    if (document.activeElement === this.input) this.enter(...this.range);
  }

  // Without a place, at the first doubtful cell.
  enter(x, y) {
    if (x === undefined) {
      y = Math.max(0, this.cells.findIndex((row) => row.some((cell) => cell.isDoubtful)));
      x = Math.max(0, this.cells[y].findIndex((cell) => cell.isDoubtful));
    }
    [x, y] = [Math.min(x, this.cells[0].length - 1), Math.min(y, this.cells.length - 1)];
    this.sheet.updateSelectionFromCoords(x, y, x, y);
    this.selected([x, y, x, y]);
    this.focus();
  }

  focus() {
    jspreadsheet.current = this.sheet;
    if (!this.sheet.selectedCell) this.sheet.updateSelectionFromCoords(...this.range);
    this.input.focus({ preventScroll: true });
    if (!this.input.classList.contains("editing")) this.input.select();
  }

  leave() {
    this.input.blur();
    this.sheet.resetSelection(true);
    jspreadsheet.current = null;
    this.range = [0, 0, 0, 0];
  }

  selected(range) {
    this.range = range.map(Number);
    const [x, y] = this.range;
    const [cell, element] = [this.cells[y][x], this.sheet.getCell(x, y)];
    this.sheet.getCell(...this.range.slice(2)).scrollIntoView({ block: "nearest", inline: "nearest" });
    const [box, frame] = [element, this.input.parentElement].map((each) => each.getBoundingClientRect());
    const { scrollLeft, scrollTop } = this.input.parentElement;
    const place = { left: box.left - frame.left + scrollLeft, top: box.top - frame.top + scrollTop, width: box.width, height: box.height };
    for (const [name, pixels] of Object.entries(place)) this.input.style[name] = `${pixels}px`;
    this.input.className = cell.isDoubtful ? "doubtful" : "";
    this.input.setAttribute("aria-label", `Row ${y + 1}, column ${x + 1}`);
    [this.input.value, this.typedOver] = [cell.text, null];
    if (document.activeElement === this.input) this.input.select();
  }

  moveCaretFreely() {
    this.input.classList.add("editing");
    this.focus();
    this.input.setSelectionRange(this.input.value.length, this.input.value.length);
  }

  typed() {
    const [x, y] = this.range;
    const before = this.typedOver ? null : structuredClone(this.cells);
    this.typedOver ??= this.cells[y][x];
    this.write(x, y, { text: this.input.value, isDoubtful: false });
    this.onChange(before);
  }

  write(x, y, cell) {
    const element = this.sheet.getCell(x, y);
    [this.cells[y][x], element.textContent] = [cell, cell.text];
    for (const each of [element, this.input]) each.classList.toggle("doubtful", cell.isDoubtful);
  }

  pressed(event) {
    const { key, altKey, shiftKey } = event;
    const hasControl = event.ctrlKey || event.metaKey;
    const isEditing = this.input.classList.contains("editing");
    const isErasing = key === "Delete" || key === "Backspace";
    const line = shiftKey && altKey ? "column" : "row";
    let action;
    if (isComposing(event)) return event.stopPropagation();
    if ((altKey && key === "Enter") || (hasControl && key === "+")) action = () => this.add(line);
    else if ((altKey && isErasing) || (hasControl && key === "-")) action = () => this.remove(line);
    else if (key === "F2") action = () => this.moveCaretFreely();
    else if (key === "Escape") action = () => this.leave();
    else if (isErasing && !isEditing && !this.typedOver) action = () => this.clear();
    if (action) {
      event.preventDefault();
      action();
    }
    // Only a move from cell to cell is left to Jspreadsheet.
    if (action || !MOVES.includes(key) || (isEditing && ["ArrowLeft", "ArrowRight"].includes(key))) event.stopPropagation();
  }

  change(work, x = this.range[0], y = this.range[1]) {
    const before = structuredClone(this.cells);
    work(this.cells);
    this.range = [x, y, x, y];
    this.show(this.cells);
    this.enter(x, y);
    this.onChange(before);
  }

  add(line, offset = 1) {
    // Where no cell was chosen, at the end.
    const [, , x, y] = this.sheet.selectedCell ? this.range : [0, 0, this.cells[0].length - 1, this.cells.length - 1];
    if (line === "row") this.change((cells) => cells.splice(y + offset, 0, cells[0].map(blank)), 0, y + offset);
    else this.change((cells) => cells.forEach((row) => row.splice(x + offset, 0, blank())), x + offset, 0);
  }

  remove(line) {
    if (!this.sheet.selectedCell) return;
    const [left, top, right, bottom] = this.range;
    this.change((cells) => {
      if (line === "row") cells.splice(top, bottom - top + 1);
      else cells.forEach((row) => row.splice(left, right - left + 1));
      if (!cells[0]?.length) cells.splice(0, cells.length, [blank()]);
    });
  }

  clear() {
    const [left, top, right, bottom] = this.range;
    this.change((cells) => cells.slice(top, bottom + 1).forEach((row) => row.splice(left, right - left + 1, ...row.slice(left, right + 1).map(blank))));
  }

  pasted(event) {
    event.stopPropagation();
    const text = event.clipboardData.getData("text/plain").replace(/\r\n?/g, "\n").replace(/\n$/, "");
    if (!/[\t\n]/.test(text)) return;
    event.preventDefault();
    const [left, top] = this.range;
    const block = jspreadsheet.helpers.parseCSV(text, "\t");
    const width = Math.max(this.cells[0].length, ...block.map((row) => left + row.length));
    this.change((cells) => {
      while (cells.length < top + block.length) cells.push([]);
      for (const row of cells) while (row.length < width) row.push(blank());
      block.forEach((row, y) => row.forEach((text, x) => (cells[top + y][left + x] = { text, isDoubtful: false })));
    });
  }

  copied(event) {
    const [left, top, right, bottom] = this.range;
    if (left === right && top === bottom) return;
    event.preventDefault();
    // A spreadsheet would run a cell that begins like a formula.
    const safe = (text) => (/^[=+\-@]/.test(text) && !/^[+-][\d.,]*%?$/.test(text) ? `'${text}` : text);
    const lines = this.rows.slice(top, bottom + 1).map((row) => row.slice(left, right + 1).map(safe).join("\t"));
    event.clipboardData.setData("text/plain", lines.join("\n"));
    if (event.type === "cut") this.clear();
  }
}
