// One request: a warp's lanes above, and the banks or sectors that they reach below.

/**
 * @typedef {{event: number, column: number, row: number}} Word one that a lane touches
 * @typedef {{isLocal: boolean, labels: string[], rows: number, words: Word[], heights: number[]}} WordMap
 */

/**
 * Local memory has a column for each bank, where distinct words pile up.
 * Other memory has one for each sector that is touched, with its words in order.
 * @param {Trace} trace @param {Site} site @param {number} request
 * @returns {WordMap | undefined}
 */
function wordMap(trace, site, request) {
  const [first, end] = trace.eventsOfRequests(request);
  const buffer = trace.buffers[trace.columns.buffer[first]];
  if (!buffer) return undefined;
  const touches = [];
  for (let event = first; event < end; event++) {
    const address = trace.columns.value[event];
    if (trace.faultOf(event) === "out-of-bounds") continue;
    for (let word = Math.floor(address / wordBytes); word * wordBytes < address + clamp(site.bytes ?? 1, 1, 128); word++) touches.push({ event, word });
  }
  const distinct = [...new Set(touches.map(({ word }) => word))].sort((a, b) => a - b);
  const isLocal = buffer.space === "local";
  const perSector = sectorBytes / wordBytes;
  const sectors = [...new Set(distinct.map((word) => Math.floor(word / perSector)))];
  const heights = Array(isLocal ? trace.run.banks : sectors.length).fill(0);
  const places = new Map(distinct.map((word) => {
    const column = isLocal ? word % trace.run.banks : sectors.indexOf(Math.floor(word / perSector));
    heights[column]++;
    return [word, { column, row: isLocal ? heights[column] - 1 : word % perSector }];
  }));
  return {
    isLocal, heights, rows: isLocal ? Math.max(...heights, 1) : perSector, labels: heights.map((_, i) => String(isLocal ? i : i + 1)),
    words: touches.map(({ event, word }) => ({ event, column: 0, row: 0, ...places.get(word) })),
  };
}

/** @param {Cursor} cursor @param {WordMap | undefined} map @returns {[string, boolean]} a sentence, and whether all is well */
function verdict({ trace, request, site, rival }, map) {
  if (request < 0) return ["No lane of this warp takes part in this step.", true];
  const [cost, least] = [trace.columns.cost[request], trace.columns.least[request]];
  const [first, end] = trace.eventsOfRequests(request);
  const lanesWith = (/** @type {string} */ kind) => trace.columns.fault.subarray(first, end).filter((fault) => faultKinds[fault] === kind).length;
  const [outside, racing, unwritten] = ["out-of-bounds", "race", "uninitialized"].map(lanesWith);
  if (outside) return [`${counted(outside, "access")} out of bounds, recorded and not performed.`, false];
  if (rival) return [`A race: local id ${trace.idText(trace.idOf(rival.item))} reaches the same place on line ${trace.site(rival.step).line}, with no barrier between.`, false];
  if (racing) return [`A race in ${counted(racing, "lane")} of this warp, shown in red: select one to see its rival.`, false];
  if (unwritten) return [`Local memory that nothing wrote is read by ${counted(unwritten, "lane")} of this warp.`, false];
  if (map?.isLocal) {
    const isBroadcast = map.words.length > map.heights.reduce((sum, n) => sum + n);
    return cost > least
      ? [`${cost}-way conflict: different words of one bank are served one after another.`, false]
      : [isBroadcast ? "No bank conflict. Lanes that share a word are served together." : "No bank conflict.", true];
  }
  if (map) return [`${counted(cost, "sector")} of ${sectorBytes} bytes${cost > least ? `, where ${least} would do` : ""}.`, cost <= least];
  if (site.kind !== "branch" && site.kind !== "loop") return [`${counted(end - first, "lane")} active.`, true];
  const taken = trace.columns.value.subarray(first, end).filter(Boolean).length;
  return [`${taken} of ${counted(end - first, "active lane")} find it true${cost > 1 ? ", so the warp runs both ways in turn" : ""}.`, cost <= least];
}

/** @param {Cursor} cursor */
function bankCard(cursor) {
  const { trace } = cursor;
  const { lanes } = trace.run;
  const layout = { left: 48, lanes: 20, top: 96, height: 192 };
  const smallFont = "10px system-ui, sans-serif";
  const [outcome, warp] = [el("p", "verdict"), el("span", "note")];
  /** @type {WordMap | undefined} */
  let map;
  cursor.listen(() => {
    map = cursor.request < 0 ? undefined : wordMap(trace, cursor.site, cursor.request);
    const [text, isWell] = verdict(cursor, map);
    fill(outcome, el("span", isWell ? "good" : "bad", text));
    warp.textContent = `warp ${trace.warpOf(cursor.item)} at line ${cursor.site.line}`;
    fill(heading, !map ? "Lanes" : map.isLocal ? "Banks" : "Sectors");
  });

  const firstItem = () => trace.warpOf(cursor.item) * lanes;
  const laneWidth = () => (surface.width - layout.left) / lanes;
  const columnWidth = (/** @type {WordMap} */ m) => (surface.width - layout.left) / Math.max(m.heights.length, m.isLocal ? 1 : 8);
  const rowHeight = (/** @type {WordMap} */ m) => Math.min(layout.height / m.rows, 22);

  /** @param {CanvasRenderingContext2D} pen */
  const paintLanes = (pen) => {
    const width = laneWidth();
    write(pen, "lane", 0, layout.lanes / 2 + 2);
    pen.font = smallFont;
    for (let lane = 0; lane < lanes; lane++) {
      const event = trace.eventAt(cursor.step, firstItem() + lane);
      const x = layout.left + lane * width;
      box(pen, event < 0 ? "well" : eventColor(trace, cursor.site, event), x, 2, Math.max(width - 1, 0.5), layout.lanes);
      if (width > 15) write(pen, String(lane), x + width / 2 - 0.5, layout.lanes / 2 + 3, { align: "center", color: event < 0 ? "muted" : "card" });
      if (event >= 0 && !map && lane < 64) {
        const [columns, text] = [Math.ceil(Math.min(lanes, 64) / 16), trace.eventText(event, cursor.site)];
        const across = (surface.width - layout.left) / columns;
        write(pen, `lane ${lane} ${text}`, layout.left + Math.floor(lane / 16) * across, 44 + (lane % 16) * 15.5, { width: across - 6, color: firstItem() + lane === cursor.item ? "accent" : "muted" });
      }
    }
    outline(pen, layout.left + (cursor.item - firstItem()) * width - 0.5, 1.5, width, layout.lanes + 1);
  };

  /** @param {CanvasRenderingContext2D} pen @param {WordMap} m */
  const paintWords = (pen, m) => {
    const [width, height] = [columnWidth(m), rowHeight(m)];
    const [gapX, gapY] = [width > 4 ? 1 : 0, height > 3 ? 1 : 0];
    const isWasteful = trace.columns.cost[cursor.request] > trace.columns.least[cursor.request];
    write(pen, m.isLocal ? "bank" : "sector", 0, layout.top - 8);
    write(pen, "words", 0, layout.top + 10);
    pen.font = smallFont;
    m.labels.forEach((label, column) => {
      const x = layout.left + column * width;
      if (column % Math.ceil(16 / width) === 0) write(pen, label, x + width / 2, layout.top - 8, { align: "center" });
      if (m.isLocal) box(pen, "well", x, layout.top, width - gapX, layout.height);
      else for (let row = 0; row < m.rows; row++) box(pen, "line", x, layout.top + row * height, width - gapX, height - gapY);
    });
    const isSelected = (/** @type {Word} */ word) => trace.columns.item[word.event] === cursor.item;
    for (const word of m.words.toSorted((a, b) => Number(isSelected(a)) - Number(isSelected(b)))) {
      const [x, y] = [layout.left + word.column * width, layout.top + word.row * height];
      const from = layout.left + (trace.columns.item[word.event] - firstItem() + 0.5) * laneWidth();
      const name = isWasteful && m.isLocal && m.heights[word.column] > 1 ? "bad" : eventColor(trace, cursor.site, word.event);
      box(pen, name, x, y, width - gapX, height - gapY);
      Object.assign(pen, { strokeStyle: color(isSelected(word) ? "text" : name), lineWidth: isSelected(word) ? 1.5 : 1, globalAlpha: isSelected(word) ? 1 : 0.5 });
      pen.beginPath();
      pen.moveTo(from, layout.lanes + 3);
      pen.bezierCurveTo(from, layout.top / 2, x + width / 2, layout.top / 2, x + width / 2, layout.top - 17);
      pen.stroke();
      pen.globalAlpha = 1;
      if (isSelected(word)) outline(pen, x - 0.5, y - 0.5, width, height);
    }
  };

  /** @param {number} x @param {number} y */
  const placeAt = (x, y) => {
    const m = map;
    if (x < layout.left) return undefined;
    if (y < layout.lanes + 6) return { step: cursor.step, item: Math.min(firstItem() + Math.floor((x - layout.left) / laneWidth()), trace.items - 1) };
    const word = m?.words.find((w) => w.column === Math.floor((x - layout.left) / columnWidth(m)) && w.row === Math.floor((y - layout.top) / rowHeight(m)));
    return word && { step: cursor.step, item: trace.columns.item[word.event] };
  };

  const surface = linkedSurface(cursor, "The banks or sectors that one warp reaches", 290, (pen) => {
    pen.save();
    if (map) paintWords(pen, map);
    pen.restore();
    paintLanes(pen);
  }, placeAt);
  surface.element.classList.add("banks");
  const element = card("Banks and sectors", [warp], outcome, surface.element);
  const heading = /** @type {HTMLElement} */ (element.querySelector("h2"));
  return element;
}
