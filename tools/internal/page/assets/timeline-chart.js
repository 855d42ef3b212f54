/**
 * The types are those of opencl/profile.
 * @typedef {{track: number, row: number, queued_ns: number, start_ns: number, end_ns: number, count: number, busy_ns: number, longest_ns?: number, bytes?: number, mixed?: boolean}} Span
 * @typedef {{name: string, device: string, process: number}} Track
 * @typedef {{start_ns: number, end_ns: number}} Stretch
 *
 * @typedef {object} SpanStyle
 * @property {(span: Span) => string} color
 * @property {(span: Span) => string} name
 * @property {(span: Span) => string} describe
 */

const chartLayout = { labels: 150, axis: 22, track: 34, overview: 26, shortest: 200 };

/** Tracks of spans along a time axis that zooms and pans, under an overview of the whole. */
class TimelineChart {
  /** Spans that fail this test are dimmed. @type {(span: Span) => boolean} */
  isLit = () => true;
  /** @type {Span | undefined} */ #selected;
  /** @type {Stretch | undefined} */ #marked;
  #from = 0;
  #length = 1;
  #range = el("span", { class: "note", id: "range" });

  /** @param {Track[]} tracks @param {Span[]} spans @param {SpanStyle} style @param {(span: Span | undefined) => void} onSelect */
  constructor(tracks, spans, style, onSelect) {
    this.tracks = tracks;
    this.style = style;
    this.onSelect = onSelect;
    this.spans = spans.toSorted((a, b) => a.start_ns - b.start_ns);
    /** @type {Span[][]} */
    this.byTrack = tracks.map(() => []);
    for (const span of this.spans) this.byTrack[span.track].push(span);
    this.start = this.spans[0].start_ns;
    this.whole = Math.max(spans.reduce((end, span) => Math.max(end, span.end_ns), 0) - this.start, chartLayout.shortest);

    // Browsers refuse canvases much taller than 16,000 pixels.
    this.trackHeight = Math.min(chartLayout.track, 8000 / tracks.length);
    this.overview = new Surface("Overview of the whole profile", chartLayout.overview, (pen) => this.#paintOverview(pen));
    this.overview.element.removeAttribute("tabindex");
    this.surface = new Surface("Timeline", chartLayout.axis + tracks.length * this.trackHeight, (pen) => this.#paint(pen));
    this.surface.element.id = "timeline";
    this.tools = [this.#range, button("+", "Zoom in", () => this.#zoom(0.5)), button("−", "Zoom out", () => this.#zoom(2)), button("Fit", "Show all", () => this.#view(0, Infinity))];
    this.#listen();
    this.#view(0, Infinity);
  }

  /** Zooms to a stretch of time, and shades it. @param {Stretch} stretch */
  showStretch(stretch) {
    const length = stretch.end_ns - stretch.start_ns;
    this.#marked = stretch;
    this.#view(stretch.start_ns - length / 4, 1.5 * length);
    this.surface.element.focus();
  }

  /** Selects a span and zooms to it. @param {Span} span */
  showSpan(span) {
    this.#select(span);
    const length = span.end_ns - span.start_ns;
    this.#view(span.start_ns - length, 3 * length);
    this.surface.element.focus();
  }

  get selected() { return this.#selected; }

  redraw() {
    this.surface.redraw();
    this.overview.redraw();
  }

  /** @param {number} from @param {number} length */
  #view(from, length) {
    this.#length = clamp(length, chartLayout.shortest, this.whole);
    this.#from = clamp(from, this.start, this.start + this.whole - this.#length);
    this.#range.textContent = `${timeText(this.#length)} of ${timeText(this.whole)}`;
    this.redraw();
  }

  /** @param {number} factor @param {number} [about] the time that stays in place: the selected span's if in view, else the middle */
  #zoom(factor, about = this.#selected?.start_ns ?? -1) {
    if (about < this.#from || about > this.#from + this.#length) about = this.#from + this.#length / 2;
    const length = clamp(this.#length * factor, chartLayout.shortest, this.whole);
    this.#view(about - ((about - this.#from) * length) / this.#length, length);
  }

  get #plotWidth() { return this.surface.width - chartLayout.labels; }

  /** @param {number} x */
  #timeAt(x) { return this.#from + ((x - chartLayout.labels) / this.#plotWidth) * this.#length; }

  /** @param {number} ns */
  #xOf(ns) { return chartLayout.labels + clamp((ns - this.#from) / this.#length, 0, 1) * this.#plotWidth; }

  /** @param {MouseEvent} event */
  #spanAt(event) {
    const spans = this.byTrack[Math.floor((event.offsetY - chartLayout.axis) / this.trackHeight)];
    if (!spans || event.offsetX < chartLayout.labels) return undefined;
    const at = this.#timeAt(event.offsetX);
    const next = bisect(spans.length, (i) => spans[i].end_ns >= at);
    const distance = (/** @type {Span} */ span) => Math.max(span.start_ns - at, at - span.end_ns);
    return spans.slice(Math.max(next - 1, 0), next + 1).sort((a, b) => distance(a) - distance(b))
      .find((span) => distance(span) < (3 * this.#length) / this.#plotWidth);
  }

  /** @param {Span | undefined} span */
  #select(span) {
    this.#selected = span;
    this.#marked = undefined;
    const isHidden = span && (span.end_ns < this.#from || span.start_ns > this.#from + this.#length);
    this.#view(isHidden ? span.start_ns - this.#length / 2 : this.#from, this.#length);
    this.onSelect(span);
  }

  /** @param {number} steps */
  #selectNext(steps) {
    const at = this.#selected ? this.spans.indexOf(this.#selected) + steps : this.spans.findIndex((span) => span.end_ns >= this.#from);
    this.#select(this.spans[clamp(at, 0, this.spans.length - 1)]);
  }

  #listen() {
    const canvas = this.surface.element;
    const pan = (/** @type {number} */ share) => this.#view(this.#from + share * this.#length, this.#length);
    onKeys(canvas, {
      "+": () => this.#zoom(0.5), "=": () => this.#zoom(0.5), "-": () => this.#zoom(2), 0: () => this.#view(0, Infinity),
      ArrowLeft: () => pan(-0.2), ArrowRight: () => pan(0.2),
      n: () => this.#selectNext(1), p: () => this.#selectNext(-1), Escape: () => this.#select(undefined),
      Enter: () => this.#selected && this.showStretch(this.#selected),
    });
    canvas.addEventListener("wheel", (event) => {
      if (event.offsetX < chartLayout.labels) return; // over the names, the wheel scrolls
      event.preventDefault();
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX / this.#plotWidth);
      else this.#zoom(2 ** (clamp(event.deltaY, -200, 200) / 200), this.#timeAt(event.offsetX));
    }, { passive: false });
    let dragged = 0;
    canvas.addEventListener("pointerdown", (event) => {
      dragged = 0;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      dragged += Math.abs(event.movementX);
      pan(-event.movementX / this.#plotWidth);
    });
    canvas.addEventListener("click", (event) => dragged < 4 && this.#select(this.#spanAt(event)));
    canvas.addEventListener("dblclick", () => this.#selected && this.showStretch(this.#selected));
    tooltip(canvas, (event) => {
      const span = event.buttons ? undefined : this.#spanAt(event);
      return span && this.style.describe(span);
    });
    const centre = (/** @type {PointerEvent} */ event) => event.buttons &&
      this.#view(this.start + ((event.offsetX - chartLayout.labels) / this.#plotWidth) * this.whole - this.#length / 2, this.#length);
    this.overview.element.addEventListener("pointerdown", centre);
    this.overview.element.addEventListener("pointermove", centre);
  }

  /** @param {CanvasRenderingContext2D} pen */
  #paint(pen) {
    this.#paintAxis(pen);
    if (this.#marked) {
      const x = this.#xOf(this.#marked.start_ns);
      box(pen, "chosen", x, chartLayout.axis, this.#xOf(this.#marked.end_ns) - x, this.surface.height);
    }
    const showsProcess = this.tracks.some((track) => track.process !== this.tracks[0].process);
    this.tracks.forEach((track, t) => {
      const top = chartLayout.axis + t * this.trackHeight;
      const middle = top + this.trackHeight / 2;
      const width = chartLayout.labels - 12;
      box(pen, "line", 0, top, this.surface.width, 1);
      write(pen, track.name + (showsProcess ? `, pid ${track.process}` : ""), 0, track.device ? middle - 6 : middle, { color: "text", width });
      write(pen, track.device, 0, middle + 8, { width });
      this.#paintTrack(pen, this.byTrack[t], top + 0.15 * this.trackHeight, 0.72 * this.trackHeight);
    });
  }

  /** @param {CanvasRenderingContext2D} pen */
  #paintAxis(pen) {
    const rough = (this.#length * 120) / this.#plotWidth;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find((n) => n * power >= rough) ?? 10);
    const [unit, length] = timeUnit(this.#from + this.#length);
    const decimals = clamp(Math.ceil(Math.log10(length / step) - 1e-9), 0, 9);
    for (let n = Math.ceil(this.#from / step); n * step < this.#from + this.#length; n++) {
      const x = Math.round(this.#xOf(n * step));
      box(pen, "line", x, 6, 1, this.surface.height);
      write(pen, `${((n * step) / length).toFixed(decimals)} ${unit}`, x + 5, 12, { width: this.surface.width - x - 5 });
    }
  }

  /**
   * Paints each column of pixels once, however many spans share it, and lit spans last.
   * @param {CanvasRenderingContext2D} pen @param {Span[]} spans @param {number} top @param {number} height
   */
  #paintTrack(pen, spans, top, height) {
    const visible = spans.slice(bisect(spans.length, (i) => spans[i].end_ns >= this.#from), bisect(spans.length, (i) => spans[i].start_ns > this.#from + this.#length));
    for (const lit of [false, true]) {
      let painted = 0;
      for (const span of visible) {
        const left = Math.floor(this.#xOf(span.start_ns));
        const right = Math.max(Math.round(this.#xOf(span.end_ns)), left + 1);
        if (right <= painted || this.isLit(span) !== lit) continue;
        const x = Math.max(left, painted);
        // A span of several commands is as solid as they kept it busy.
        pen.globalAlpha = !lit ? 0.2 : span.count > 1 ? 0.45 + 0.55 * Math.min(span.busy_ns / (span.end_ns - span.start_ns) || 1, 1) : 1;
        box(pen, this.style.color(span), x, top, right - x - (right - x > 4 ? 1 : 0), height);
        pen.globalAlpha = 1;
        if (right - x > 30) write(pen, this.style.name(span), x + 5, top + height / 2 + 1, { color: lit ? "card" : "muted", width: right - x - 10 });
        painted = right;
      }
    }
    const span = this.#selected;
    if (span && visible.includes(span)) {
      const [queued, left] = [this.#xOf(span.queued_ns), this.#xOf(span.start_ns)];
      box(pen, "text", queued, top + height + 1, Math.max(left - queued, 0), 1);
      outline(pen, left, top, Math.max(this.#xOf(span.end_ns) - left, 1), height);
    }
  }

  /** @param {CanvasRenderingContext2D} pen */
  #paintOverview(pen) {
    const width = this.overview.width - chartLayout.labels;
    const xOf = (/** @type {number} */ ns) => chartLayout.labels + ((ns - this.start) / this.whole) * width;
    write(pen, "Whole profile", 0, 12);
    box(pen, "well", chartLayout.labels, 1, width, 20);
    let painted = 0;
    for (const span of this.spans) {
      const left = Math.floor(xOf(span.start_ns));
      const right = Math.max(Math.round(xOf(span.end_ns)), left + 1);
      if (right > painted) box(pen, "faint", left, 6, right - left, 10);
      painted = Math.max(painted, right);
    }
    pen.strokeStyle = color("accent");
    pen.lineWidth = 2;
    pen.strokeRect(xOf(this.#from) + 1, 2, Math.max(xOf(this.#from + this.#length) - xOf(this.#from) - 2, 1), 18);
  }
}
