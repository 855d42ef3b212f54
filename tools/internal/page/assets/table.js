/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Child} show
 * @property {(row: Row) => number} [number] what a numeric column sorts by; others sort by their text
 * @property {string} [style] a class for its cells; "number" in a numeric column unless given
 */

/** Rows join the document so many at a time, which keeps long tables quick. */
const rowsAtOnce = 200;
const byText = new Intl.Collator("en", { numeric: true }).compare;

/**
 * A table that sorts by any column, and in which a row can be selected.
 * @template Row
 */
class Table {
  /** @type {Row[]} */ #rows = [];
  /** @type {Row | undefined} */ #selected;
  #body = el("tbody");
  #more = button("Show more", "Show more rows", () => this.#extend());
  #sorted = { column: -1, sign: 1 };
  #columns;
  #headings;
  #onSelect;

  /** @param {string} label @param {Column<Row>[]} columns @param {(row: Row) => void} [onSelect] */
  constructor(label, columns, onSelect) {
    this.#columns = columns;
    this.#onSelect = onSelect;
    this.#headings = columns.map((column, i) =>
      el("th", { scope: "col", class: Table.#style(column) }, button(column.title, `Sort by ${column.title}`, () => this.sortBy(i))));
    this.#more.className = "more";
    const table = el("table", { class: "data", role: onSelect ? "grid" : "table", "aria-label": label }, el("thead", {}, el("tr", {}, ...this.#headings)), this.#body);
    this.element = el("div", "scroll", table, this.#more);
    if (!onSelect) return;
    const focused = () => [...this.#body.rows].findIndex((tr) => tr === document.activeElement);
    const by = (/** @type {number} */ steps) => () => this.#pick(clamp(focused() + steps, 0, this.#rows.length - 1));
    onKeys(this.#body, { ArrowDown: by(1), ArrowUp: by(-1), PageDown: by(10), PageUp: by(-10), Home: by(-Infinity), Enter: by(0), " ": by(0) });
  }

  /** @template R @param {Column<R>} column */
  static #style(column) {
    return column.style ?? (column.number ? "number" : "");
  }

  /** @param {Row[]} rows */
  show(rows) {
    this.#rows = [...rows];
    const column = this.#columns[this.#sorted.column];
    if (column) {
      const text = (/** @type {Row} */ row) => el("span", {}, column.show(row)).textContent ?? "";
      const keys = new Map(rows.map((row) => [row, column.number ? column.number(row) : text(row)]));
      this.#rows.sort((a, b) => {
        const [x, y] = [keys.get(a), keys.get(b)];
        return this.#sorted.sign * (column.number ? Number(x) - Number(y) : byText(String(x), String(y)));
      });
    }
    fill(this.#body);
    this.#extend();
    this.element.scrollTop = 0;
  }

  /** Numbers start with the largest, text with A, and the same column again turns round. @param {number} column */
  sortBy(column) {
    const sign = column === this.#sorted.column ? -this.#sorted.sign : this.#columns[column].number ? -1 : 1;
    this.#headings[this.#sorted.column]?.removeAttribute("aria-sort");
    this.#headings[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    this.#sorted = { column, sign };
    this.show(this.#rows);
  }

  /** Marks a row as selected, and makes it the table's one stop of the Tab key. @param {Row | undefined} row */
  mark(row) {
    this.#selected = row;
    if (!this.#onSelect) return;
    const rows = [...this.#body.rows];
    const at = rows.findIndex((_, i) => this.#rows[i] === row);
    rows.forEach((tr, i) => {
      tr.setAttribute("aria-selected", String(i === at));
      tr.tabIndex = i === Math.max(at, 0) ? 0 : -1;
    });
  }

  /** @param {number} index */
  #pick(index) {
    if (index >= this.#body.rows.length) this.#extend();
    this.mark(this.#rows[index]);
    this.#body.rows[index].focus({ preventScroll: true });
    this.#body.rows[index].cells[0].scrollIntoView({ block: "nearest" });
    this.#onSelect?.(this.#rows[index]);
  }

  #extend() {
    const shown = this.#body.rows.length;
    for (const row of this.#rows.slice(shown, shown + rowsAtOnce)) {
      const tr = this.#body.appendChild(el("tr", {}, ...this.#columns.map((column) => {
        const content = column.show(row);
        const cell = el("td", Table.#style(column), content);
        if (typeof content === "string" && content.length > 10) cell.title = content;
        return cell;
      })));
      if (this.#onSelect) tr.addEventListener("click", () => this.#pick(tr.sectionRowIndex));
    }
    this.#more.hidden = this.#body.rows.length === this.#rows.length;
    this.mark(this.#selected);
  }
}
