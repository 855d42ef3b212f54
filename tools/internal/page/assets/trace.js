// One inspected launch, decoded. trace.go describes the steps, requests and events.

/**
 * @typedef {{name: string, space: string, bytes: number, elem_bytes: number}} TracedBuffer
 * @typedef {{line: number, kind: string, text: string, bytes?: number, float?: boolean}} Site
 * @typedef {{step: number, item: number}} Place
 * @typedef {{kind: string, line: number, sites: number[] | null, rivals: Place[] | null, count: number, total?: number, message: string, cure: string}} Finding
 * @typedef {{name: string, value: number, low?: number, high?: number, unit: string, timed: boolean, better: number}} Fact
 * @typedef {{ratio: number, low: number, high: number, rounds: number, clear: boolean}} Comparison
 * @typedef {{id: number[], end: number}} Group its steps end before `end`
 * @typedef {"stepSite" | "stepEnd" | "requestEnd" | "cost" | "least" | "item" | "buffer" | "value" | "fault"} ColumnName
 * @typedef {object} Run as explorer.go describes it
 * @property {string} label
 * @property {string} about
 * @property {string} source
 * @property {number[]} local
 * @property {number} lanes
 * @property {number} banks
 * @property {Comparison | null} comparison
 * @property {Fact[]} facts
 * @property {TracedBuffer[] | null} buffers
 * @property {Site[] | null} sites
 * @property {Finding[] | null} findings
 * @property {string[] | null} notes
 * @property {Scenario | null} sizes
 * @property {Group[] | null} groups
 * @property {Record<ColumnName, string>} columns
 */

const wordBytes = 4;
const sectorBytes = 32;
/** The kind of finding for each value of the fault column. */
const faultKinds = ["", "out-of-bounds", "race", "uninitialized"];

/** Reads what column.go wrote. @param {string} text */
async function decodeColumn(text) {
  const binary = atob(text);
  const zipped = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) zipped[i] = binary.charCodeAt(i);
  const bytes = new Uint8Array(await new Response(new Blob([zipped]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer());
  const values = new Float64Array(bytes.length);
  let [count, value] = [0, 0];
  for (let i = 0; i < bytes.length; ) {
    let zigzag = 0;
    for (let scale = 1, more = true; more; scale *= 128) {
      zigzag += (bytes[i] & 127) * scale;
      more = bytes[i++] > 127;
    }
    values[count++] = value += zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2;
  }
  return values.slice(0, count);
}

/** The id of the nth work-item in a group of a size. @param {number} n @param {number[]} size */
function unflatten(n, [x, y]) {
  return [n % x, Math.floor(n / x) % y, Math.floor(n / x / y)];
}

class Trace {
  /** @param {Run} run */
  static async decode(run) {
    const columns = await Promise.all(Object.entries(run.columns).map(async ([name, text]) => [name, await decodeColumn(text)]));
    return new Trace(run, Object.fromEntries(columns));
  }

  /** @param {Run} run @param {Record<ColumnName, Float64Array>} columns */
  constructor(run, columns) {
    this.run = run;
    this.columns = columns;
    this.sites = run.sites ?? [];
    this.buffers = run.buffers ?? [];
    this.groups = run.groups ?? [];
    this.shape = run.local.map((extent) => Math.max(extent, 1));
    this.items = this.shape[0] * this.shape[1] * this.shape[2];
    this.steps = columns.stepSite.length;
    /** For each event of a race that a finding tells of, the other access. @type {Map<number, Place>} */
    this.rivals = new Map();
    for (const [a, b] of (run.findings ?? []).map(({ rivals }) => rivals ?? [])) {
      if (b) this.rivals.set(this.eventAt(a.step, a.item), b).set(this.eventAt(b.step, b.item), a);
    }
  }

  /** @param {number} step */
  site(step) { return this.sites[this.columns.stepSite[step]]; }

  /** @param {number} step */
  groupOf(step) { return bisect(this.groups.length, (g) => this.groups[g].end > step); }

  // Each of these gives the first index and the one past the last.

  /** @param {number} group */
  stepsOf(group) { return [this.groups[group - 1]?.end ?? 0, this.groups[group].end]; }

  /** @param {number} step */
  requestsOf(step) { return [this.columns.stepEnd[step - 1] ?? 0, this.columns.stepEnd[step]]; }

  /** @param {number} first request @param {number} [end] */
  eventsOfRequests(first, end = first + 1) { return [this.columns.requestEnd[first - 1] ?? 0, this.columns.requestEnd[end - 1]]; }

  /** @param {number} first step @param {number} [end] */
  eventsOfSteps(first, end = first + 1) { return this.eventsOfRequests(this.requestsOf(first)[0], this.requestsOf(end - 1)[1]); }

  /** @param {number} event */
  stepOf(event) { return bisect(this.steps, (step) => this.eventsOfSteps(step)[1] > event); }

  /** @param {number} item */
  warpOf(item) { return Math.floor(item / this.run.lanes); }

  /** The request of an item's warp in a step, or -1. @param {number} step @param {number} item */
  requestAt(step, item) {
    const [first, end] = this.requestsOf(step);
    for (let r = first; r < end; r++) if (this.warpOf(this.columns.item[this.eventsOfRequests(r)[0]]) === this.warpOf(item)) return r;
    return -1;
  }

  /** An item's event in a step, or -1. @param {number} step @param {number} item */
  eventAt(step, item) {
    const [first, end] = this.eventsOfSteps(step);
    const at = this.columns.item.subarray(first, end).indexOf(item);
    return at < 0 ? -1 : first + at;
  }

  /** The access that races with an item's in a step. @param {number} step @param {number} item */
  rivalAt(step, item) { return this.rivalOf(this.eventAt(step, item)); }

  /** @param {number} event @returns {string} the kind of finding that it is a part of, if any */
  faultOf(event) { return faultKinds[this.columns.fault[event]] ?? ""; }

  /** The access that a finding pairs with a racing one, or else the nearest that it races with. @param {number} event @returns {Place | undefined} */
  rivalOf(event) {
    if (this.faultOf(event) !== "race" || this.rivals.has(event)) return this.rivals.get(event);
    const { item, buffer, value } = this.columns;
    const own = this.stepOf(event);
    const [site, [first, end]] = [this.site(own), this.stepsOf(this.groupOf(own))];
    for (let distance = 0; distance < end - first; distance++) {
      for (const step of [own - distance, own + distance].filter((s) => s >= first && s < end)) {
        const { kind, bytes = 0 } = this.site(step);
        if (kind === site.kind && (kind === "load" || kind === "atomic")) continue;
        for (let [e, last] = this.eventsOfSteps(step); e < last; e++) {
          const overlaps = buffer[e] === buffer[event] && value[e] < value[event] + (site.bytes ?? 0) && value[event] < value[e] + bytes;
          if (overlaps && item[e] !== item[event] && this.faultOf(e) === "race") return { step, item: item[e] };
        }
      }
    }
    return undefined;
  }

  /** The buffer that a step accesses, or -1. @param {number} step @param {number} item */
  bufferAt(step, item) {
    const event = this.eventAt(step, item);
    return this.columns.buffer[event < 0 ? this.eventsOfSteps(step)[0] : event];
  }

  /**
   * The step and item that best show some sites: where they waste most, or first go out of bounds.
   * @param {(site: number) => boolean} wanted
   * @param {boolean} [outside] whether to look for the second
   */
  worst(wanted, outside = false) {
    const { stepSite, cost, least, item } = this.columns;
    let found;
    let most = -1;
    for (let step = 0; step < this.steps; step++) {
      if (!wanted(stepSite[step])) continue;
      for (let [r, end] = this.requestsOf(step); r < end; r++) {
        const [first, last] = this.eventsOfRequests(r);
        for (let e = first; outside && e < last; e++) if (this.faultOf(e) === "out-of-bounds") return { step, item: item[e] };
        if (cost[r] - least[r] > most) [found, most] = [{ step, item: item[first] }, cost[r] - least[r]];
      }
    }
    return found;
  }

  /** @param {number} item */
  idOf(item) { return unflatten(item, this.shape); }

  /** @param {number} group @param {number} item */
  globalIdOf(group, item) { return this.idOf(item).map((n, axis) => this.groups[group].id[axis] * this.shape[axis] + n); }

  /** Names the warp that a work-item would be in if groups had another size. @param {number} group @param {number} item @param {number[]} size */
  warpAt(group, item, size) {
    const id = this.globalIdOf(group, item);
    const [x, y, z] = id.map((n, axis) => n % size[axis]);
    return `${id.map((n, axis) => Math.floor(n / size[axis]))} ${this.warpOf(x + size[0] * (y + size[1] * z))}`;
  }

  /** @param {number[]} id of a work-item or a work-group */
  idText(id) { return `(${id.filter((_, axis) => axis === 0 || this.run.local[axis] > 0).join(", ")})`; }

  /** @param {number} event @param {Site} site */
  eventText(event, site) {
    const value = this.columns.value[event];
    const buffer = this.buffers[this.columns.buffer[event]];
    if (buffer) {
      const verb = { load: "reads", store: "writes" }[site.kind] ?? "updates";
      const place = value % buffer.elem_bytes ? `byte ${value} of ${buffer.name}` : `${buffer.name}[${value / buffer.elem_bytes}]`;
      const rival = this.rivalOf(event);
      const race = rival ? `, racing with local id ${this.idText(this.idOf(rival.item))} on line ${this.site(rival.step).line}` : "";
      return `${verb} ${place}${{ "out-of-bounds": ", out of bounds", uninitialized: ", which nothing wrote" }[this.faultOf(event)] ?? race}`;
    }
    /** @type {Record<string, string>} */
    const texts = { branch: value ? "takes the branch" : "skips the branch", loop: value ? "goes round the loop" : "leaves the loop", barrier: "waits at the barrier" };
    return texts[site.kind] ?? `has ${site.float ? Number(new Float32Array(Uint32Array.of(value).buffer)[0].toPrecision(7)) : value}`;
  }

  /** @param {number} step @param {number} item */
  describe(step, item) {
    const [site, event] = [this.site(step), this.eventAt(step, item)];
    const global = this.idText(this.globalIdOf(this.groupOf(step), item));
    return `Line ${site.line}: ${site.text}\nGlobal id ${global}, local id ${this.idText(this.idOf(item))} ${event < 0 ? "is inactive" : this.eventText(event, site)}`;
  }
}
