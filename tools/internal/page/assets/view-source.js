// The kernel's source, with the memory and branch work of each line as a bar.

/** In a source of more lines than this, those far from anything traced are left out. */
const mostLines = 1500;

const syntax = new RegExp([
  String.raw`(?<comment>//.*|/\*[^]*?(?:\*/|(?![^])))`,
  String.raw`(?<literal>"(?:\\.|[^"\\\n])*"|\b\d[\w.]*)`,
  String.raw`(?<keyword>#[ \t]*\w+|\b(?:(?:__)?(?:kernel|global|local|constant|private)|const|restrict|volatile|inline|static|typedef|struct|if|else|for|while|do|switch|case|default|break|continue|return|void|bool|size_t|unsigned|(?:u?(?:char|short|int|long)|half|float|double)\d*)\b)`,
].join("|"), "g");

/** Splits source into lines of pieces, each with the class of its syntax. @param {string} source */
function highlight(source) {
  /** @type {[string, string][][]} */
  const lines = [[]];
  const add = (/** @type {string} */ text, /** @type {string} */ kind) => text.split("\n").forEach((part, i) => {
    if (i > 0) lines.push([]);
    if (part) lines[lines.length - 1].push([part, kind]);
  });
  let at = 0;
  for (const match of source.matchAll(syntax)) {
    add(source.slice(at, match.index), "");
    add(match[0], Object.entries(match.groups ?? {}).find(([, text]) => text)?.[0] ?? "");
    at = match.index + match[0].length;
  }
  add(source.slice(at), "");
  return lines;
}

/** @param {Trace} trace */
function lineHeat(trace) {
  /** @type {Map<number, {events: number, cost: number, least: number, faults: Set<string>}>} */
  const heat = new Map();
  for (let step = 0; step < trace.steps; step++) {
    const { line } = trace.site(step);
    const sum = heat.get(line) ?? { events: 0, cost: 0, least: 0, faults: new Set() };
    const [first, end] = trace.eventsOfSteps(step);
    sum.events += end - first;
    for (let e = first; e < end; e++) if (trace.columns.fault[e]) sum.faults.add(trace.faultOf(e));
    for (let [r, last] = trace.requestsOf(step); r < last; r++) {
      sum.cost += trace.columns.cost[r];
      sum.least += trace.columns.least[r];
    }
    heat.set(line, sum);
  }
  return heat;
}

/** The most passes that any line takes for each work-item shown, which is comparable between launches. @param {Trace} trace */
function hottestLine(trace) {
  return [...lineHeat(trace).values()].reduce((most, { cost }) => Math.max(most, cost), 0) / (trace.items * trace.groups.length) || 0;
}

/** @param {Cursor} cursor @param {number} fullBar as hottestLine gives it */
function sourceCard(cursor, fullBar) {
  const { trace } = cursor;
  const heat = lineHeat(trace);
  const hottest = fullBar * trace.items * trace.groups.length || 1;
  const traced = [...heat.keys()].sort((a, b) => a - b);
  const lines = highlight(trace.run.source.replace(/\r\n?/g, "\n").trimEnd());
  const isNearTraced = (/** @type {number} */ n) => traced[bisect(traced.length, (i) => traced[i] >= n - 12)] <= n + 12;

  /** Selects a line's worst step, and when it is selected already, its next one. @param {number} n */
  const pick = (n) => {
    if (cursor.site.line !== n) return cursor.select(trace.worst((site) => trace.sites[site].line === n));
    const [first, end] = trace.stepsOf(cursor.group);
    let step = cursor.step;
    do step = step + 1 < end ? step + 1 : first;
    while (trace.site(step).line !== n);
    return cursor.select({ step });
  };

  /** @type {Map<number, HTMLElement>} */
  const rows = new Map();
  const body = el("div");
  const listing = el("div", { class: "listing scroll mono", tabindex: 0, role: "group", "aria-label": "Source; the up and down keys select a line" }, body);
  lines.forEach((pieces, i) => {
    const n = i + 1;
    if (lines.length > mostLines && !isNearTraced(n)) {
      if (n === 1 || rows.has(n - 1)) body.append(el("div", "line", el("span"), el("span", "muted", "⋮")));
      return;
    }
    const sum = heat.get(n);
    const bar = (/** @type {string} */ kind, /** @type {number} */ cost) => styled(el("span", kind), { width: `${(100 * cost) / hottest}%` });
    const kinds = new Set([...(trace.run.findings ?? []).filter((finding) => finding.line === n).map((finding) => finding.kind), ...(sum?.faults ?? [])]);
    const row = el("div", { class: sum ? "line traced" : "line", "data-line": n },
      el("span", "bar", sum && bar("needed", sum.least), sum && bar("wasted", sum.cost - sum.least)),
      el("span", "muted", String(n)),
      el("code", {}, ...pieces.slice(0, 2000).map(([text, kind]) => (kind ? el("span", kind, text) : text))),
      el("span", "flags", ...[...kinds].map((kind) => el("span", "badge bad", kind))));
    if (sum) {
      styled(row, { "--heat": `${(18 * (sum.cost - sum.least)) / hottest}%` }).addEventListener("click", () => pick(n));
      tooltip(row, () => `Line ${n}\n${counted(sum.events, "event")} in ${counted(sum.cost, "pass")}${sum.cost > sum.least ? `, where ${countText(sum.least)} would do` : ""}`);
    }
    rows.set(n, body.appendChild(row));
  });

  if (trace.steps > 0) {
    const move = (/** @type {number} */ by) => () => pick(traced[clamp(traced.indexOf(cursor.site.line) + by, 0, traced.length - 1)]);
    onKeys(listing, { ArrowDown: move(1), ArrowUp: move(-1), Enter: move(0) });
    cursor.listen(() => {
      listing.querySelector("[aria-current]")?.removeAttribute("aria-current");
      const row = rows.get(cursor.site.line);
      if (!row) return;
      row.setAttribute("aria-current", "true");
      const top = row.offsetTop - listing.scrollTop;
      if (top < 0 || top + row.offsetHeight > listing.clientHeight) listing.scrollTop = row.offsetTop - listing.clientHeight / 2;
    });
  }
  return card("Source", [legend({ "passes needed": "c0", wasted: "bad" })], listing);
}
