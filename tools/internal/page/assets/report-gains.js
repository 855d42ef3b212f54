// The report's gains, each with the baseline that it is over. gain.go describes them.

/**
 * @typedef {{mean: number, most: number, scenarios: number}} Gain
 * @typedef {Gain & {kernel: string, device: string, over: string, awkward: Gain}} KernelGain
 * @typedef {object} Summary
 * @property {number} devices
 * @property {number} kernels
 * @property {number} scenarios
 * @property {number} drawn
 * @property {number} tried
 * @property {Gain} over_own
 * @property {Gain} over_driver
 * @property {Gain} over_driver_usual
 * @property {Gain} over_median
 * @property {KernelGain[] | null} by_kernel
 */

const awkwardNote = "* An awkward grid, such as a prime, which the driver cannot divide well. Most of that gain comes from padding the grid, as many programs do already.";

/** @param {number} gain @param {string} over @param {boolean} [awkward] */
function gainCell(gain, over, awkward) {
  return gain ? el("span", {}, ratioText(gain), el("small", "muted", awkward ? `${over}*` : over)) : "–";
}

/** @param {Scenario} s */
function scenarioGain(s) {
  return gainCell(s.gain, s.over, s.awkward);
}

/** @param {Summary} summary */
function gainNote(summary) {
  const hasAwkward = summary.over_driver_usual.scenarios < summary.over_driver.scenarios;
  return el("p", "note", `A gain is over the program's own size, else the driver's choice, else the median of what was tried. ${hasAwkward ? awkwardNote : ""}`);
}

/** @param {Summary} summary @param {(row: KernelGain) => void} onSelect */
function kernelTable(summary, onSelect) {
  const ratio = (/** @type {number} */ gain) => (gain ? ratioText(gain) : "–");
  /** @type {(Column<KernelGain> | false)[]} */
  const columns = [
    { title: "Kernel", show: (row) => row.kernel },
    { title: "Mean gain", show: (row) => gainCell(row.mean, row.over), number: (row) => row.mean, style: "number gain" },
    summary.devices > 1 && { title: "Device", show: (row) => row.device },
    { title: "At most", show: (row) => ratio(row.most), number: (row) => row.most, style: "number short" },
    { title: "Scenarios", show: (row) => countText(row.scenarios), number: (row) => row.scenarios, style: "number short" },
    !!summary.by_kernel?.some((row) => row.awkward.scenarios) &&
      { title: "Awkward*", show: (row) => ratio(row.awkward.mean), number: (row) => row.awkward.mean, style: "number short" },
  ];
  return new Table("Kernels", columns.filter((column) => column !== false), onSelect);
}

/** @param {Summary} summary */
function summaryTiles(summary) {
  const gain = (/** @type {string} */ label, /** @type {Gain} */ g, more = "") =>
    g.scenarios > 0 && tile(label, ratioText(g.mean), `geometric mean of ${countText(g.scenarios)}; ${more || `at most ${ratioText(g.most)}`}`);
  const { over_driver: all, over_driver_usual: usual } = summary;
  const awkward = counted(all.scenarios - usual.scenarios, "awkward grid");
  return el("div", "tiles",
    gain("Gain over the program's own size", summary.over_own),
    gain("Gain over the driver's choice", usual, usual.scenarios < all.scenarios ? `${ratioText(all.mean)} with ${awkward}*` : "") ||
      gain("Gain over the driver's choice", all, "only on awkward grids*"),
    gain("Gain over the median tried", summary.over_median),
    tile("Scenarios", countText(summary.scenarios), `${counted(summary.kernels, "kernel")} on ${counted(summary.devices, "device")}`),
    tile("Configurations tried", countText(summary.tried), `${countText(Math.round(summary.tried / summary.scenarios))} for each scenario`));
}
