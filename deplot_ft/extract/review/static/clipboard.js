// Cells to and from the text that spreadsheets put on the clipboard.

// They quote a cell that holds a line break, and some one that holds a quote. Any other quote is text, as in 5" disk.
const CELL = /(?:"((?:[^"\t]|"")*)"|[^\t\n]*)(\t|\n|$)/gy;

export function rowsOf(clipboard) {
  const rows = [[]];
  for (const [whole, quoted, end] of clipboard.replace(/\r\n?/g, "\n").replace(/\n$/, "").matchAll(CELL)) {
    const isQuoted = /\n|""/.test(quoted ?? "");
    rows.at(-1).push(isQuoted ? quoted.replaceAll('""', '"').replaceAll("\n", " ") : whole.slice(0, whole.length - end.length));
    if (!end) break;
    if (end === "\n") rows.push([]);
  }
  return rows;
}

// A spreadsheet would run a cell that begins like a formula.
const defused = (text) => (/^[=+\-@]/.test(text) && !/^[+-][\d.,]*%?$/.test(text) ? `'${text}` : text);

export const textOf = (rows) => rows.map((row) => row.map(defused).join("\t")).join("\n");
