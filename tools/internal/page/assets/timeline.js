// tunedb profile: devices, hints, the timeline and a table that selects in it.

/**
 * The types are those of opencl/profile.
 * @typedef {object} ProfileRow
 * @property {"launch" | "transfer" | "build"} kind
 * @property {string} name
 * @property {string} device
 * @property {number[]} [global]
 * @property {number[]} [local]
 * @property {number} count
 * @property {number} [failed]
 * @property {number} total_ns
 * @property {number} min_ns
 * @property {number} max_ns
 * @property {number} [bytes]
 * @property {number} [local_mem_bytes]
 * @property {number} [private_mem_bytes]
 * @property {{arithmetic: number, loads: number, stores: number}} [ops]
 * @property {{local: number[], source: string, speedup?: number, changes_shape?: boolean}} [advice]
 *
 * @typedef {{name: string, kernels_ns: number, transfers_ns: number, idle_ns: number, commands: number}} DeviceTimes
 * @typedef {{kind: string, text: string, lost_ns: number, start_ns?: number, end_ns?: number}} Hint
 * @typedef {object} Profile
 * @property {ProfileRow[] | null} summary
 * @property {ProfileRow[] | null} rows
 * @property {DeviceTimes[] | null} devices
 * @property {Hint[] | null} hints
 * @property {string[] | null} notes
 * @property {Track[]} [tracks]
 * @property {Span[]} [spans]
 * @property {number} [resolution_ns]
 */

/** Kernels take c0 to c5 in the order of their total time; c6 is for transfers. */
const kernelColors = 6;

/** @param {DeviceTimes} device */
function deviceTile(device) {
  const whole = device.kernels_ns + device.transfers_ns + device.idle_ns || 1;
  /** @type {[string, number, string][]} */
  const parts = [["kernels", device.kernels_ns, "c0"], ["transfers", device.transfers_ns, "c6"], ["idle", device.idle_ns, "faint"]];
  return card(device.name, [el("span", "note", `${counted(device.commands, "command")} in ${timeText(whole)}`)],
    el("div", "split", ...parts.map(([, ns, name]) => styled(el("div"), { flex: String(ns / whole), background: `var(--${name})` }))),
    legend(Object.fromEntries(parts.map(([label, ns, name]) => [`${label} ${timeText(ns)} (${percentText(ns / whole)})`, name]))));
}

/** @param {Hint[]} hints @param {TimelineChart} chart */
function hintsCard(hints, chart) {
  return card("Where time could be won", [], el("div", "hints", ...hints.flatMap(({ kind, text, lost_ns, start_ns = 0, end_ns }) => [
    el("span", "badge", kind), el("p", {}, text), el("span", "muted", lost_ns ? timeText(lost_ns) : ""),
    end_ns ? button("Show", "Show this stretch of the timeline", () => chart.showStretch({ start_ns, end_ns })) : el("span"),
  ])));
}

/** @param {ProfileRow} row */
function adviceText({ advice }) {
  if (!advice) return "";
  return `${sizeText(advice.local)} (${[advice.source, advice.speedup && ratioText(advice.speedup), advice.changes_shape && "check the kernel"].filter(Boolean).join(", ")})`;
}

/** @param {Span} span @param {ProfileRow} row */
function spanText(span, row) {
  const lines = span.count > 1
    ? [`${counted(span.count, "command")}, ${span.mixed ? "the longest" : "all"} ${row.name}`, `busy for ${timeText(span.busy_ns)} of ${timeText(span.end_ns - span.start_ns)}`]
    : [row.name, `${timeText(span.end_ns - span.start_ns)}, after ${timeText(Math.max(span.start_ns - span.queued_ns, 0))} in the queue`];
  if (span.bytes && !span.mixed) lines.push(`${bytesText(span.bytes)} at ${threeDigits(span.bytes / (span.busy_ns || 1))} GB/s`);
  if (row.global) lines.push(`global ${sizeText(row.global)}, local ${sizeText(row.local)}`);
  if (row.advice) lines.push(`tunedb would choose ${adviceText(row)}`);
  return lines.join("\n");
}

/** @param {ProfileRow} row */
function adviceCell(row) {
  return row.advice && el("span", row.advice.changes_shape ? "warn" : "", adviceText(row));
}

/** What can be done with the selected row: go to its commands in the timeline. @param {ProfileRow} row @param {Span[]} spans of the row @param {TimelineChart} chart */
function rowTools(row, spans, chart) {
  const noun = row.kind === "launch" ? "launch" : row.kind;
  const about = el("span", "note", `${row.name}: ${countText(row.count)} in all, the slowest ${timeText(row.max_ns)}`);
  if (!spans.length) return [about, el("span", "note", "Each shares a bar with a longer command.")];
  const slowest = spans.reduce((a, b) => ((b.longest_ns ?? b.busy_ns) > (a.longest_ns ?? a.busy_ns) ? b : a));
  const step = (/** @type {number} */ by) => () => {
    const at = spans.findIndex((span) => span === chart.selected);
    chart.showSpan(spans[at < 0 ? 0 : (at + by + spans.length) % spans.length]);
  };
  const whole = { start_ns: spans[0].start_ns, end_ns: spans[spans.length - 1].end_ns };
  return [about, button("Show all", `Show every ${noun} of this row`, () => chart.showStretch(whole)),
    button("‹", `Show the previous ${noun}`, step(-1)), button("›", `Show the next ${noun}`, step(1)),
    button("Slowest", `Show the slowest ${noun}`, () => chart.showSpan(slowest))];
}

/** The columns that have something to say of these rows. @param {ProfileRow[]} rows @param {(row: ProfileRow) => string} colorOf */
function profileColumns(rows, colorOf) {
  const total = rows.reduce((sum, row) => sum + row.total_ns, 0) || 1;
  /** @param {string} title @param {(row: ProfileRow) => number | undefined} value @param {(x: number) => string} text @returns {Column<ProfileRow>} */
  const numeric = (title, value, text) => ({ title, number: (row) => value(row) || 0, show: (row) => (value(row) ? text(value(row) ?? 0) : "") });
  /** @type {Column<ProfileRow>[]} */
  const columns = [
    { title: "Name", show: (row) => el("span", { title: row.name }, swatch(colorOf(row)), row.name) },
    numeric("Total", (row) => row.total_ns, timeText),
    { title: "Share", number: (row) => row.total_ns, show: (row) => el("span", {}, percentText(row.total_ns / total), styled(el("span", "share"), { "--share": `${(100 * row.total_ns) / total}%` })) },
    numeric("Count", (row) => row.count, countText),
    numeric("Failed", (row) => row.failed, countText),
    numeric("Mean", (row) => row.total_ns / (row.count - (row.failed ?? 0)), timeText),
    numeric("Min", (row) => row.min_ns, timeText),
    numeric("Max", (row) => row.max_ns, timeText),
    { title: "Device", show: (row) => row.device },
    { title: "Global", show: (row) => (row.global ? sizeText(row.global) : "") },
    { title: "Local", show: (row) => (row.global ? sizeText(row.local) : "") },
    { title: "tunedb", show: adviceCell, style: "wrap advice" },
    numeric("GB/s", (row) => row.total_ns && (row.bytes ?? 0) / row.total_ns, threeDigits),
    numeric("Local mem.", (row) => row.local_mem_bytes, bytesText),
    numeric("Private", (row) => row.private_mem_bytes, bytesText),
    numeric("Ops", (row) => row.ops?.arithmetic, countText),
    numeric("Loads", (row) => row.ops?.loads, countText),
    numeric("Stores", (row) => row.ops?.stores, countText),
  ];
  const manyDevices = new Set(rows.map((row) => row.device).filter(Boolean)).size > 1;
  return columns.filter((column, i) => i < 3 || (column.title === "Device" ? manyDevices : rows.some((row) => column.show(row))));
}

function showProfile() {
  const profile = /** @type {Profile} */ (pageData());
  const { tracks = [], spans = [] } = profile;
  const rows = profile.rows ?? [];
  const notes = (profile.notes ?? []).map((note) => el("p", "note", note));
  if (!spans.length) {
    fill(root, card("No launch, transfer or build was seen", [], ...notes));
    return;
  }
  const kernels = [...new Set(profile.summary?.filter((row) => row.kind === "launch").map((row) => row.name))];
  const colorOf = (/** @type {ProfileRow} */ row) => ({ launch: `c${Math.max(kernels.indexOf(row.name), 0) % kernelColors}`, transfer: "c6", build: "muted" })[row.kind];
  const colors = rows.map(colorOf);
  const status = el("p", { role: "status" });

  // The table may be a screen below the timeline, so each has the selected row's tools.
  const toolbars = [el("span", "tools"), el("span", "tools")];
  /** @type {ProfileRow | undefined} */
  let litRow;

  /** @param {ProfileRow | undefined} row */
  const light = (row) => {
    chart.isLit = (span) => !row || rows[span.row] === row;
    chart.redraw();
    table.mark(row);
    if (row !== litRow) for (const tools of toolbars) fill(tools, ...(row ? rowTools(row, chart.spans.filter((span) => rows[span.row] === row), chart) : []));
    litRow = row;
  };
  const describe = (/** @type {Span} */ span) => spanText(span, rows[span.row]);
  const chart = new TimelineChart(tracks, spans, {
    color: (span) => colors[span.row], describe,
    name: (span) => (span.count > 1 ? `${span.count} ${span.mixed ? "commands" : `× ${rows[span.row].name}`}` : rows[span.row].name),
  }, (span) => {
    status.textContent = span ? describe(span).replaceAll("\n", " · ") : "Nothing is selected.";
    light(span && rows[span.row]);
  });
  const table = new Table("Commands", profileColumns(rows, colorOf), light);
  table.show(rows);
  table.sortBy(1);
  onKeys(table.element, { Escape: () => light(undefined) });
  chart.onSelect(undefined);

  const timeline = card("Timeline", [toolbars[0], ...chart.tools], chart.overview.element, el("div", "scroll", chart.surface.element), status,
    keyHelp("Wheel or [+] [-] zooms, drag or [←] [→] pans, [0] fits. Click or [n] [p] selects, [Enter] zooms to it, [Esc] clears."),
    !!profile.resolution_ns && el("p", "note", `Neighbours within ${timeText(profile.resolution_ns)} share a bar. The table counts every command.`));
  timeline.classList.add("timeline");
  const commands = card("Commands", [toolbars[1]], table.element);
  commands.classList.add("commands");
  fill(root, el("div", "tiles", ...(profile.devices ?? []).map(deviceTile)), timeline,
    !!profile.hints?.length && hintsCard(profile.hints, chart), commands, ...notes);
}

showProfile();
