// The heat map of work-group sizes, which the report and the explorer share.

/**
 * @typedef {{config: string, size: number[], time_ns: number, timings: number}} Entry
 * @typedef {{name: string, values: string[], times_ns: number[], chosen: number}} Parameter
 * @typedef {object} Scenario as scenario.go describes it
 * @property {string} device
 * @property {string} driver
 * @property {string} kernel
 * @property {string} dataset
 * @property {number} items
 * @property {string} timer
 * @property {number} tried
 * @property {number} failed
 * @property {Entry | null} chosen
 * @property {boolean} pinned
 * @property {number} gain
 * @property {string} over
 * @property {boolean} awkward
 * @property {number} own_ns
 * @property {number} driver_ns
 * @property {number} median_ns
 * @property {number[][] | null} cells
 * @property {number} omitted
 * @property {Parameter[] | null} params
 * @property {Entry[] | null} ranked
 *
 * @typedef {{text: string, about: string, ns: number, marks: string[], size?: number[]}} HeatCell
 */

/** The colours end at this many times the best time. */
const slowest = 4;

/** The scale is steepest near the best, where choices are made. @param {number} ratio to the best time */
function heatColor(ratio) {
  const level = 2 * Math.round(50 * clamp(Math.log(ratio) / Math.log(slowest), 0, 1) ** 0.6);
  return level < 50
    ? `color-mix(in oklab, var(--middling) ${2 * level}%, var(--fast))`
    : `color-mix(in oklab, var(--slow) ${2 * level - 100}%, var(--middling))`;
}

/** @param {Scenario} scenario @param {number} ns */
function ratioToBest(scenario, ns) {
  return ns / (scenario.ranked?.[0].time_ns ?? 0) || 1;
}

/** The values that sizes take along each axis, in order. @param {number[][]} cells */
function axesOf(cells) {
  return [0, 1, 2].map((axis) => [...new Set(cells.map((cell) => cell[axis]))].sort((a, b) => a - b));
}

/** @param {number[]} cell @param {number[] | undefined} size */
function isSize(cell, size) {
  return !!size && size[0] > 0 && size.every((extent, axis) => Math.max(extent, 1) === cell[axis]);
}

/** @param {Scenario} scenario @param {number} ns */
function outcomeText(scenario, ns) {
  return ns < 0 ? "failed" : ns ? `${timeText(ns)}, ${ratioText(ratioToBest(scenario, ns))} the best` : "a winner without a time";
}

/**
 * A grid of cells, coloured by time, in which the arrow keys move.
 * @param {Scenario} scenario
 * @param {string[]} headings of the rows
 * @param {(HeatCell | undefined)[][]} rows
 * @param {HTMLElement} readout says what the cell in focus holds
 */
function heatGrid(scenario, headings, rows, readout) {
  const grid = rows.map((row) => row.map((cell) => {
    if (!cell) return el("td");
    const about = `${cell.about}: ${[outcomeText(scenario, cell.ns), ...cell.marks].join(", ")}`;
    const td = el("td", { tabindex: -1, "aria-label": about, class: [...cell.marks, cell.ns < 0 ? "failed" : ""].join(" ") }, cell.text);
    if (cell.size) td.dataset.size = String(cell.size);
    td.addEventListener("focus", () => (readout.textContent = about));
    tooltip(td, () => about);
    return cell.ns < 0 ? td : styled(td, { background: heatColor(ratioToBest(scenario, cell.ns)) });
  }));
  const cells = grid.flat().filter((td) => td.hasAttribute("tabindex"));
  (cells.find((td) => td.classList.contains("chosen")) ?? cells[0]).tabIndex = 0;
  const move = (/** @type {number} */ down, /** @type {number} */ right) => () => {
    let y = grid.findIndex((row) => row.some((td) => td === document.activeElement));
    let x = grid[y].findIndex((td) => td === document.activeElement);
    do [y, x] = [y + down, x + right];
    while (grid[y] && !rows[y][x] && (down || grid[y][x]));
    grid[y]?.[x]?.focus();
  };
  const body = el("tbody", {}, ...grid.map((row, y) => el("tr", {}, el("th", { scope: "row" }, headings[y]), ...row)));
  onKeys(body, { ArrowDown: move(1, 0), ArrowUp: move(-1, 0), ArrowRight: move(0, 1), ArrowLeft: move(0, -1) });
  return el("table", { class: "heat", role: "grid" }, body);
}

/** @param {Scenario} scenario @param {number[]} [current] a size to mark beside the chosen one */
function sizeMap(scenario, current) {
  const cells = scenario.cells ?? [];
  const [xs, ys, zs] = axesOf(cells);
  const readout = el("p", "note", "Each cell is its time over the best.");
  const planes = zs.map((z) => {
    const plane = cells.filter((cell) => cell[2] === z);
    const bySize = new Map(plane.map((cell) => [`${cell[0]} ${cell[1]}`, cell]));
    const used = ys.filter((y) => plane.some((cell) => cell[1] === y));
    const table = heatGrid(scenario, used.map(String), used.map((y) => xs.map((x) => {
      const cell = bySize.get(`${x} ${y}`);
      if (!cell) return undefined;
      const ratio = ratioToBest(scenario, cell[3]);
      return {
        text: cell[3] < 0 ? "✕" : cell[3] ? ratio.toFixed(ratio < 1.995 ? 2 : ratio < 9.95 ? 1 : 0) : "best",
        about: sizeText(cell.slice(0, zs.length > 1 || z > 1 ? 3 : ys.length > 1 || y > 1 ? 2 : 1)),
        ns: cell[3],
        size: cell.slice(0, 3),
        marks: [isSize(cell, scenario.chosen?.size) ? "chosen" : "", isSize(cell, current) ? "current" : ""].filter(Boolean),
      };
    })), readout);
    table.setAttribute("aria-label", "Time of each work-group size");
    table.prepend(el("thead", {}, el("tr", {}, el("th", {}, "y \\ x"), ...xs.map((x) => el("th", { scope: "col" }, String(x))))));
    if (zs.length > 1 || z > 1) table.prepend(el("caption", {}, `z = ${z}`));
    return table;
  });
  const key = (/** @type {string} */ mark, /** @type {string} */ label) => el("span", {}, el("span", `swatch ${mark}`), label);
  return el("div", "sizemap",
    el("div", "scroll", ...planes),
    el("p", "legend", el("span", {}, "best", el("span", "ramp"), `${slowest}× slower`), key("chosen", "chosen"),
      current && key("current", "inspected"), cells.some((cell) => cell[3] < 0) && key("failed", "failed")),
    readout,
    scenario.omitted > 0 && el("p", "note", `${counted(scenario.omitted, "slower size")} did not fit.`));
}
