// tunedb report: a list of scenarios, and the heat map of the selected one.

/** @param {string} config */
function configText(config) {
  return config.includes("=") ? config.replaceAll(",", ", ") : config.replace(/(\d)x/g, "$1×");
}

/** The parameters in which a configuration differs from the chosen one. @param {string} chosen @param {string} config */
function changesFrom(chosen, config) {
  if (!config.includes("=")) return config;
  return config.split(",").filter((pair) => !chosen.split(",").includes(pair)).join(",") || "the chosen one";
}

/** A heat map at one pixel a size, with the best of all z. @param {Scenario} scenario */
function thumbnail(scenario) {
  const cells = scenario.cells ?? [];
  const [xs, ys] = axesOf(cells);
  const canvas = el("canvas", { class: "thumbnail", width: xs.length || 1, height: ys.length || 1, "aria-hidden": "true" });
  const pen = canvas.getContext("2d");
  if (!pen) return canvas;
  const paint = (/** @type {number[]} */ cell, /** @type {string} */ style) => {
    pen.fillStyle = style;
    pen.fillRect(xs.indexOf(cell[0]), ys.indexOf(cell[1]), 1, 1);
  };
  for (const cell of cells.toReversed()) paint(cell, cell[3] < 0 ? color("line") : resolveColor(heatColor(ratioToBest(scenario, cell[3]))));
  const chosen = cells.find((cell) => isSize(cell, scenario.chosen?.size));
  if (chosen) paint(chosen, color("text"));
  return canvas;
}

/** @param {Scenario} scenario @param {Parameter[]} params */
function parameterMap(scenario, params) {
  const readout = el("p", "note", "Each value has the colour of the best time that it reached.");
  const table = heatGrid(scenario, params.map((p) => p.name), params.map((p) => p.values.map((value, i) => (
    { text: value, about: `${p.name}=${value}`, ns: p.times_ns[i], marks: i === p.chosen ? ["chosen"] : [] }))), readout);
  table.classList.add("values");
  table.setAttribute("aria-label", "Best time of each parameter's values");
  return el("div", "sizemap", el("div", "scroll", table), readout);
}

/** @param {Scenario} s */
function scenarioCard(s) {
  const fact = (/** @type {string} */ name, /** @type {string} */ value) =>
    el("div", value.length > 24 ? "long" : "", el("dt", {}, name), el("dd", {}, value));
  const gain = (/** @type {string} */ name, /** @type {number} */ baseline) =>
    !!s.chosen?.time_ns && baseline > 0 && fact(`${name} (${timeText(baseline)})`, ratioText(baseline / s.chosen.time_ns));
  /** @type {Table<Entry>} */
  const ranked = new Table("Fastest configurations", [
    { title: "Configuration", show: (e) => configText(changesFrom(s.chosen?.config ?? "", e.config)), style: "wrap" },
    { title: "Time", show: (e) => (e.time_ns ? timeText(e.time_ns) : "–"), number: (e) => e.time_ns },
    { title: "Over best", show: (e) => (e.time_ns ? ratioText(ratioToBest(s, e.time_ns)) : "–"), number: (e) => e.time_ns },
    { title: "Timings", show: (e) => countText(e.timings), number: (e) => e.timings },
  ]);
  ranked.show(s.ranked ?? []);
  const element = card([s.kernel, s.dataset].filter(Boolean).join(" · "), [el("span", "note", [s.device, s.driver].filter(Boolean).join(", "))],
    el("dl", "facts",
      fact(s.pinned ? "Pinned" : "Chosen", s.chosen ? configText(s.chosen.config) : "none"),
      !!s.chosen?.time_ns && fact(s.timer === "wall" ? "Wall time" : "Time", timeText(s.chosen.time_ns)),
      gain("Over the program's size", s.own_ns), gain("Over the driver", s.driver_ns), gain("Over the median", s.median_ns),
      fact(s.failed ? `Tried (${countText(s.failed)} failed)` : "Tried", countText(s.tried))),
    s.awkward && el("p", "note", awkwardNote),
    s.cells && el("h3", {}, s.params ? "Work-group sizes, each at its best" : "Work-group sizes"), s.cells && sizeMap(s),
    s.params && el("h3", {}, "Parameters"), s.params && parameterMap(s, s.params),
    s.ranked && el("h3", {}, s.params ? "Fastest, by how they differ from the chosen one" : "Fastest"), s.ranked && ranked.element);
  element.id = "scenario";
  return element;
}

/** Text as the filter compares it, in which 64×64 and 64X64 are the same. @param {string} text */
function searchText(text) {
  return text.toLowerCase().replace(/(\d)\s*[×*]\s*/g, "$1x");
}

/** @param {Summary} summary @returns {Column<Scenario>[]} */
function scenarioColumns(summary) {
  /** @type {Column<Scenario>[]} */
  const columns = [
    { title: "Sizes", show: thumbnail, number: (s) => s.cells?.length ?? 0, style: "sizes" },
    { title: "Kernel", show: (s) => s.kernel },
    { title: "Gain", show: scenarioGain, number: (s) => s.gain, style: "number gain" },
    { title: "Dataset", show: (s) => s.dataset || "–" },
    { title: "Device", show: (s) => s.device },
    { title: "Chosen", show: (s) => (!s.chosen ? "none" : s.chosen.size[0] ? sizeText(s.chosen.size) : configText(s.chosen.config)), style: "short" },
    { title: "Time", show: (s) => (s.chosen?.time_ns ? timeText(s.chosen.time_ns) : "–"), number: (s) => s.chosen?.time_ns ?? 0, style: "number short" },
  ];
  return columns.filter((column) => column.title !== (summary.devices > 1 ? "Time" : "Device"));
}

function showReport() {
  const { summary, scenarios } = /** @type {{summary: Summary, scenarios: Scenario[]}} */ (pageData());
  if (!scenarios.length) {
    fill(root, card("Nothing is measured yet", [], el("p", "muted", "Run tunedb tune, tunedb run or tunedb import, and then write this report again.")));
    return;
  }
  const detail = el("div", "stack");
  let selected = scenarios[0];
  const select = (/** @type {Scenario} */ scenario) => {
    table.mark((selected = scenario));
    fill(detail, scenarioCard(scenario));
  };
  /** @type {Table<Scenario>} */
  const table = new Table("Scenarios", scenarioColumns(summary), select);
  const kernels = kernelTable(summary, (row) => {
    const first = scenarios.find((s) => s.kernel === row.kernel && s.device === row.device && s.over === row.over);
    if (first) select(first);
  });
  const search = el("input", { type: "search", placeholder: "Kernel, dataset or device", "aria-label": "Filter the scenarios" });
  const status = el("p", { class: "note", role: "status" });
  const filter = () => {
    const words = searchText(search.value).split(/\s+/);
    const matches = (/** @type {string} */ text) => words.every((word) => searchText(text).includes(word));
    const found = scenarios.filter((s) => matches(`${s.kernel} ${s.dataset} ${s.device} ${s.driver}`));
    const names = new Set(found.map((s) => s.kernel));
    table.show(found);
    kernels.show((summary.by_kernel ?? []).filter((row) => names.has(row.kernel) || matches(`${row.kernel} ${row.device}`)));
    if (found.length && !found.includes(selected)) select(found[0]);
    status.textContent = `${countText(found.length)} of ${counted(summary.scenarios, "scenario")}.` + (summary.drawn < summary.scenarios
      ? ` The page has room for ${countText(summary.drawn)}; tunedb report --kernel, --device or --dataset shows others. The totals cover all.` : "");
  };
  search.addEventListener("input", filter);
  themeListeners.push(filter);
  const views = [table.element, kernels.element];
  const showView = (/** @type {number} */ shown) => views.forEach((view, i) => {
    view.hidden = i !== shown;
    tabs[i].setAttribute("aria-pressed", String(i === shown));
  });
  const tabs = [button("Each scenario", "List each scenario", () => showView(0)), button("Each kernel", "List the gain of each kernel", () => showView(1))];
  const list = card("Gains", [...tabs, search], ...views, status, gainNote(summary));
  list.classList.add("scenarios");
  fill(root, summaryTiles(summary), el("div", "report", list, detail));
  showView(0);
  filter();
  select(selected);
}

showReport();
