/** What is selected in one launch: a step, and so a work-group and a line, a work-item and a size. Every view follows it. */
class Cursor {
  step = 0;
  item = 0;
  /** The size that was picked in the heat map. @type {number[] | undefined} */
  size;
  /** The cursor of the launch beside this one. @type {Cursor | undefined} */
  partner;
  /** @type {(() => void)[]} */
  #listeners = [];

  /** @param {Trace} trace */
  constructor(trace) {
    this.trace = trace;
  }

  get group() { return this.trace.groupOf(this.step); }
  get site() { return this.trace.site(this.step); }
  get rival() { return this.trace.rivalAt(this.step, this.item); }
  get request() { return this.trace.requestAt(this.step, this.item); }

  /** @param {() => void} listener */
  listen(listener) { this.#listeners.push(listener); }

  /** @param {{step?: number, item?: number, size?: number[]} | undefined} place */
  select(place) {
    this.size = place?.size ?? this.size;
    this.#set(place?.step ?? this.step, place?.item ?? this.item);
    this.partner?.follow(this);
  }

  /** Moves within the work-group. @param {number} steps */
  advance(steps) {
    const [first, end] = this.trace.stepsOf(this.group);
    this.select({ step: clamp(this.step + steps, first, end - 1) });
  }

  /** @param {number} group */
  selectGroup(group) {
    this.select({ step: this.#counterpart(this, clamp(group, 0, this.trace.groups.length - 1)) });
  }

  /** Selects what corresponds to another launch's selection. @param {Cursor} other */
  follow(other) {
    const wanted = String(other.trace.groups[other.group].id);
    const group = Math.max(this.trace.groups.findIndex(({ id }) => String(id) === wanted), 0);
    const [x, y, z] = other.trace.idOf(other.item).map((n, axis) => Math.min(n, this.trace.shape[axis] - 1));
    this.size = other.size;
    this.#set(this.#counterpart(other, group), x + this.trace.shape[0] * (y + this.trace.shape[1] * z));
  }

  /** Gives a view the keys that all share. @param {HTMLElement} element */
  steer(element) {
    const by = (/** @type {number} */ items) => () => this.select({ item: this.item + items });
    onKeys(element, {
      ArrowDown: () => this.advance(1), ArrowUp: () => this.advance(-1), Home: () => this.advance(-Infinity), End: () => this.advance(Infinity),
      ArrowRight: by(1), ArrowLeft: by(-1), PageDown: by(this.trace.run.lanes), PageUp: by(-this.trace.run.lanes),
      n: () => this.selectGroup(this.group + 1), p: () => this.selectGroup(this.group - 1), r: () => this.select(this.rival),
    });
  }

  /** @param {number} step @param {number} item */
  #set(step, item) {
    this.step = step;
    this.item = clamp(item, 0, this.trace.items - 1);
    for (const listener of this.#listeners) listener();
  }

  /**
   * The step of a group that is the same turn of the same code as another cursor's,
   * or where variants have no such code, of the same kind of operation.
   * @param {Cursor} other @param {number} group
   */
  #counterpart(other, group) {
    const [first, end] = this.trace.stepsOf(group);
    const like = other.site;
    /** @type {((site: Site) => boolean)[]} */
    const tests = [(site) => site.kind === like.kind && site.text === like.text, (site) => site.kind === like.kind];
    for (const test of tests) {
      let turn = 0;
      for (let step = other.trace.stepsOf(other.group)[0]; step < other.step; step++) turn += Number(test(other.trace.site(step)));
      let found = -1;
      for (let step = first; step < end && turn >= 0; step++) if (test(this.trace.site(step))) [found, turn] = [step, turn - 1];
      if (found >= 0) return found;
    }
    return first;
  }
}

/**
 * A canvas that follows a cursor, and selects what is pointed at.
 * @param {Cursor} cursor
 * @param {string} label
 * @param {number} height
 * @param {(pen: CanvasRenderingContext2D) => void} paint
 * @param {(x: number, y: number) => Place | undefined} placeAt
 */
function linkedSurface(cursor, label, height, paint, placeAt) {
  const surface = new Surface(label, height, paint);
  cursor.listen(() => surface.redraw());
  cursor.steer(surface.element);
  surface.element.addEventListener("click", (event) => cursor.select(placeAt(event.offsetX, event.offsetY)));
  tooltip(surface.element, (event) => {
    const place = placeAt(event.offsetX, event.offsetY);
    return place && cursor.trace.describe(place.step, place.item);
  });
  return surface;
}

/** The colour of an event in every view. @param {Trace} trace @param {Site} site @param {number} event */
function eventColor(trace, site, event) {
  if (trace.faultOf(event)) return "bad";
  if (site.kind === "branch" || site.kind === "loop") return trace.columns.value[event] ? "c1" : "c6";
  if (site.kind === "switch") return `c${Math.abs(trace.columns.value[event]) % 7}`;
  return { load: "c0", store: "c2", update: "c3", atomic: "c3", barrier: "muted" }[site.kind] ?? "c5";
}

/** Views with a column for each work-item leave this much room for labels. */
const itemMargin = 128;

/**
 * Draws the axis of work-items under a plot, shades the selected one's warp, and underlines its warp at the selected size.
 * @param {CanvasRenderingContext2D} pen @param {Cursor} cursor @param {number} width of the canvas @param {number} bottom of the plot
 */
function paintItemAxis(pen, cursor, width, bottom) {
  const { items, run: { lanes } } = cursor.trace;
  const scale = (width - itemMargin) / items;
  box(pen, "well", itemMargin, 0, width - itemMargin, bottom);
  box(pen, "chosen", itemMargin + cursor.trace.warpOf(cursor.item) * lanes * scale, 0, lanes * scale, bottom + 4);
  const { trace, group, size } = cursor;
  const warp = size && trace.warpAt(group, cursor.item, size);
  for (let item = 0; size && item < items; item++) {
    if (trace.warpAt(group, item, size) === warp) box(pen, "accent", itemMargin + item * scale, bottom + 1, Math.max(scale, 1.5), 4);
  }
  const every = 2 ** Math.max(Math.ceil(Math.log2(46 / scale)), 0);
  for (let item = 0; item < items; item += every) {
    box(pen, "faint", itemMargin + item * scale, bottom, 1, 4);
    write(pen, String(item), itemMargin + item * scale, bottom + 12);
  }
  write(pen, "local id, flattened", itemMargin - 8, bottom + 12, { align: "right" });
}
