// tunedb inspect: the linked views of one launch, or of two side by side.

/** The slider over a work-group's steps, with a sentence on what is selected. @param {Cursor} cursor */
function stepBar(cursor) {
  const { trace } = cursor;
  const groups = el("select", { "aria-label": "Work-group" }, ...trace.groups.map(({ id }) => el("option", {}, `Group ${trace.idText(id)}`)));
  const slider = el("input", { type: "range", min: 1, "aria-label": "Step" });
  const [count, status] = [el("span", "count"), el("p", { role: "status" })];
  groups.addEventListener("change", () => cursor.selectGroup(groups.selectedIndex));
  slider.addEventListener("input", () => cursor.select({ step: trace.stepsOf(cursor.group)[0] + slider.valueAsNumber - 1 }));
  cursor.listen(() => {
    const [first, end] = trace.stepsOf(cursor.group);
    const [where, what] = trace.describe(cursor.step, cursor.item).split(/\n(?=[^\n]*$)/);
    groups.selectedIndex = cursor.group;
    slider.max = String(end - first);
    slider.valueAsNumber = cursor.step - first + 1;
    slider.setAttribute("aria-valuetext", where);
    count.textContent = `Step ${countText(cursor.step - first + 1)} of ${countText(end - first)}`;
    fill(status, el("span", "mono", where), " ", el("span", "muted", what));
  });
  return el("section", { class: "card steps", "aria-label": "Steps" },
    el("div", {}, groups, button("‹", "Previous step", () => cursor.advance(-1)), slider, button("›", "Next step", () => cursor.advance(1)), count), status);
}

/** Where a finding shows best. A race has two places, which take turns. @param {Cursor} cursor @param {Finding} finding */
function placeOf({ trace, step, item }, finding) {
  return finding.rivals?.find((place) => place.step !== step || place.item !== item) ?? trace.worst((site) => site === finding.sites?.[0], finding.kind === "out-of-bounds");
}

/** @param {Cursor} cursor */
function findingsCard(cursor) {
  const findings = cursor.trace.run.findings ?? [];
  const buttons = findings.map((finding) => {
    const element = el("button", { type: "button", class: "finding" },
      el("span", "badge bad", finding.kind), el("span", {}, el("b", {}, `Line ${finding.line}. `), sentence(finding.message),
        finding.total ? ` Seen ${countText(finding.count)} of ${countText(finding.total)} times. ` : ` Seen in ${counted(finding.count, "access")}. `, el("span", "muted", finding.cure)));
    element.addEventListener("click", () => cursor.trace.steps && cursor.select(placeOf(cursor, finding)));
    return element;
  });
  cursor.listen(() => buttons.forEach((element, i) => element.setAttribute("aria-pressed", String(!!findings[i].sites?.includes(cursor.trace.columns.stepSite[cursor.step])))));
  return card(findings.length ? counted(findings.length, "finding") : "No findings", [],
    findings.length ? el("div", "findings scroll", ...buttons) : el("p", "good", "No bank conflict, uncoalesced access, divergence, out-of-bounds access, race or uninitialized read was seen."));
}

/** @param {{value: number, unit: string}} fact */
function factText({ value, unit }) {
  /** @type {Record<string, (x: number) => string>} */
  const formats = { ns: timeText, bytes: bytesText, share: percentText, "GB/s": (x) => `${threeDigits(x)} GB/s` };
  return (formats[unit] ?? shortCountText)(value);
}

/** The times between which half of the launches fell. @param {Fact} fact */
function spreadText({ low = 0, high = 0 }) {
  return `${timeText(low)} to ${timeText(high)}`;
}

/** @param {Comparison | null} comparison */
function comparisonText(comparison) {
  if (!comparison) return "not timed in turn, so not compared";
  const { ratio, low, high, rounds, clear } = comparison;
  return `${clear ? `B is ${ratioText(ratio)} A` : "no clear difference"} (${ratioText(low)} to ${ratioText(high)} in ${counted(rounds, "round")})`;
}

/** One launch's figures, or two launches' with the change between them. @param {Run[]} runs */
function factTiles([first, second]) {
  return el("div", "tiles figures", ...first.facts.map((fact) => {
    const other = second?.facts.find(({ name }) => name === fact.name);
    if (!other) return tile(fact.name, factText(fact), second ? "in A; not measured in B" : fact.high ? `half took ${spreadText(fact)}` : "");
    const change = other.value / fact.value - 1;
    const isNoise = fact.timed && !first.comparison?.clear;
    if (!fact.timed && (other.value === fact.value || Math.abs(change) < 0.001)) return tile(fact.name, factText(fact), "in both A and B");
    const element = tile(fact.name, `${factText(fact)} → ${factText(other)}`,
      fact.high ? comparisonText(first.comparison) : isNoise ? "rests on the time" : fact.value ? `B is ${ratioText(change + 1)} A` : "from A to B");
    if (fact.high) element.append(el("p", "note", `half of A took ${spreadText(fact)}, of B ${spreadText(other)}`));
    if (!isNoise && Math.abs(change) > 0.03 && fact.better) element.querySelector(".figure")?.classList.add(change * fact.better > 0 ? "good" : "bad");
    return element;
  }));
}

/** @param {Cursor} cursor @param {string} side "A" or "B" in a comparison @param {number} fullBar of the source's heat */
function cardsOf(cursor, side, fullBar) {
  const { run, steps } = cursor.trace;
  const linked = (/** @type {(cursor: Cursor) => HTMLElement} */ view) => (steps ? view(cursor) : el("div"));
  return {
    title: el("p", "launch", side && el("span", "badge", side), side && el("b", {}, run.label), el("span", "muted", run.about)),
    findings: findingsCard(cursor),
    steps: steps ? stepBar(cursor) : el("p", "card muted", "No access, branch or barrier was recorded."),
    source: sourceCard(cursor, fullBar), banks: linked(bankCard), addresses: linked(addressCard), paths: linked(pathCard),
    sizes: sizeCard(cursor),
    notes: el("div", {}, ...(run.notes ?? []).map((note) => el("p", "note", sentence(note)))),
  };
}

async function showExplorer() {
  const runs = /** @type {Run[]} */ (pageData());
  const cursors = (await Promise.all(runs.map(Trace.decode))).map((trace) => new Cursor(trace));
  const fullBar = Math.max(...cursors.map(({ trace }) => hottestLine(trace)));
  const sides = cursors.map((cursor, i) => cardsOf(cursor, runs.length > 1 ? "AB"[i] : "", fullBar));
  const help = keyHelp("Click in any view. In a chart, [↑] [↓] change the step, [←] [→] the work-item, [PgUp] [PgDn] the warp, and [p] [n] the work-group; [r] goes to the other side of a race. A pass is one sector, one turn of the banks, or one way of a branch.");
  const [a, b] = sides;
  if (b) {
    const pairs = (/** @type {(keyof typeof a)[]} */ ...names) => el("div", "columns", ...names.flatMap((name) => [a[name], b[name]]));
    fill(root, factTiles(runs), pairs("title", "findings", "steps", "source", "banks", "addresses", "paths", "sizes", "notes"), help);
  } else {
    fill(root, a.title, factTiles(runs), a.findings, a.steps, el("div", "columns", a.source, a.banks, a.addresses, a.paths), a.sizes, a.notes, help);
  }

  const traced = cursors.filter((cursor) => cursor.trace.steps > 0);
  if (traced.length === 2) [traced[0].partner, traced[1].partner] = [traced[1], traced[0]];
  const leader = traced.find((cursor) => cursor.trace.run.findings?.length) ?? traced[0];
  const finding = leader?.trace.run.findings?.[0];
  leader?.select(finding ? placeOf(leader, finding) : leader.trace.worst((site) => !!leader.trace.sites[site].bytes));
}

void showExplorer();
