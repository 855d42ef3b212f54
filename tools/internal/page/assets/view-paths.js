// The path of each work-item: a column for each, and a row for each step.

/** @param {Cursor} cursor */
function pathCard(cursor) {
  const { trace } = cursor;
  const layout = { rows: 15, plot: 270 };
  const branchesOnly = el("input", { type: "checkbox" });
  /** The steps that have a row, and the index of the first in view. @type {number[]} */
  let steps = [];
  let [top, listed] = [0, ""];

  const list = () => {
    const key = `${cursor.group} ${branchesOnly.checked}`;
    if (key !== listed) {
      [steps, listed] = [[], key];
      for (let [step, end] = trace.stepsOf(cursor.group); step < end; step++) {
        if (!branchesOnly.checked || ["branch", "loop", "switch"].includes(trace.site(step).kind)) steps.push(step);
      }
    }
    const at = bisect(steps.length, (i) => steps[i] >= cursor.step);
    if (at < top || at >= top + layout.rows) top = at - (layout.rows >> 1);
    top = clamp(top, 0, steps.length - layout.rows);
    surface.redraw();
  };
  const rowHeight = () => Math.min(layout.plot / Math.min(steps.length, layout.rows), 54);
  const across = () => (surface.width - itemMargin) / trace.items;

  /** Paints neighbours of one colour together, so that narrow ones leave no seams. @param {CanvasRenderingContext2D} pen @param {number} step @param {number} y */
  const paintRow = (pen, step, y) => {
    const [site, scale, { item }] = [trace.site(step), across(), trace.columns];
    for (let [e, end] = trace.eventsOfSteps(step); e < end; ) {
      const [start, name] = [e, eventColor(trace, site, e)];
      do e++;
      while (e < end && item[e] === item[e - 1] + 1 && eventColor(trace, site, e) === name);
      box(pen, name, itemMargin + item[start] * scale, y + 2, Math.max((e - start) * scale, name === "bad" ? 2 : 0), rowHeight() - 4);
    }
    const isCurrent = step === cursor.step;
    if (isCurrent) box(pen, "chosen", 0, y + 1, itemMargin - 2, rowHeight() - 2);
    write(pen, String(site.line), 26, y + rowHeight() / 2 + 1, { align: "right" });
    write(pen, site.text, 32, y + rowHeight() / 2 + 1, { width: itemMargin - 36, color: isCurrent ? "text" : "muted" });
    if (isCurrent) outline(pen, itemMargin, y + 1, surface.width - itemMargin - 1, rowHeight() - 2);
  };

  /** @param {CanvasRenderingContext2D} pen */
  const paint = (pen) => {
    paintItemAxis(pen, cursor, surface.width, layout.plot);
    if (!steps.length) write(pen, "This work-group met no branch.", (surface.width + itemMargin) / 2, layout.plot / 2, { align: "center" });
    steps.slice(top, top + layout.rows).forEach((step, row) => paintRow(pen, step, row * rowHeight()));
    const warp = trace.run.lanes * across();
    for (let x = itemMargin + warp; warp > 6 && x < surface.width - 1; x += warp) box(pen, "card", x - 0.5, 0, 1, layout.plot);
    box(pen, "text", itemMargin + (cursor.item + 0.5) * across() - 0.75, 0, 1.5, layout.plot + 4);
  };

  const surface = linkedSurface(cursor, "The path of each work-item through the steps", layout.plot + 20, paint, (x, y) => {
    const step = y < layout.plot ? steps[top + Math.floor(y / rowHeight())] : undefined;
    return step === undefined ? undefined : { step, item: x < itemMargin ? cursor.item : Math.min(Math.floor((x - itemMargin) / across()), trace.items - 1) };
  });
  surface.element.classList.add("paths");
  cursor.listen(list);
  branchesOnly.addEventListener("change", list);
  const kinds = new Set(trace.sites.map((site) => site.kind));
  const branches = kinds.has("branch") || kinds.has("loop");
  /** @type {[string, string, boolean][]} */
  const keys = [["load", "c0", kinds.has("load")], ["store", "c2", kinds.has("store")], ["update", "c3", kinds.has("update") || kinds.has("atomic")], ["true", "c1", branches], ["false", "c6", branches],
    ["barrier", "muted", kinds.has("barrier")], ["value", "c5", kinds.has("value")],
    [faultKinds.filter((_, fault) => fault > 0 && trace.columns.fault.includes(fault)).join(", "), "bad", trace.columns.fault.some(Boolean)], ["inactive", "line", true]];
  return card("Paths", [el("label", "note", branchesOnly, " branches only")], surface.element,
    el("p", "note", legend(Object.fromEntries(keys.filter(([, , isUsed]) => isUsed)))));
}
