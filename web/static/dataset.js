// The import page: a drag across a timeline fills in its scenario's attack form.

/** A shorter drag, in pixels, is a click. */
const SHORTEST_DRAG = 4;

/** @param {Date} time */
const typed = (time) => time.toISOString().slice(0, 19).replace("T", " ");

document.addEventListener("pointerdown", (down) => {
  const plot = /** @type {Element} */ (down.target).closest(".timeline .canvas")?.querySelector("svg svg");
  if (!plot || down.button !== 0) return;
  const form = plot.closest(".scenario").querySelector("form.mark");
  const scale = plot.scale("x");
  /** @param {PointerEvent} event */
  const place = (event) => d3.median([...scale.range, d3.pointer(event, plot)[0]]);
  const from = place(down);
  const band = d3.select(plot).selectAll(".dragged").data([0]).join("rect").attr("class", "dragged").attr("height", plot.getAttribute("height"));
  const drag = new AbortController();
  document.addEventListener("pointermove", (move) => {
    const [left, right] = d3.extent([from, place(move)]);
    if (right - left < SHORTEST_DRAG) return;
    band.attr("x", left).attr("width", right - left);
    [form.start.value, form.end.value] = [left, right].map((x) => typed(scale.invert(x)));
  }, { signal: drag.signal });
  for (const end of ["pointerup", "pointercancel"]) document.addEventListener(end, () => drag.abort(), { signal: drag.signal });
});

// A click on Evaluate ends the typing in a field, whose edit must be stored before the run's form opens.
document.addEventListener("click", async (event) => {
  const link = /** @type {Element} */ (event.target).closest("#readiness a");
  const saving = () => document.querySelector("#editor form.htmx-request");
  const refused = () => document.querySelector("#editor [hx-trigger^=change] .problem:not(:empty)");
  if (!link || !(saving() || refused())) return;
  event.preventDefault();
  while (saving()) await new Promise((wake) => setTimeout(wake, 50));
  if (refused()) refused().scrollIntoView({ block: "center" });
  else if (link.isConnected) link.click();
});

document.addEventListener("htmx:afterSwap", (/** @type {CustomEvent} */ { detail }) => {
  const form = detail.requestConfig.elt;
  if (form.popover && detail.target.id === "editor") form.hidePopover();
});

// Leaving would cut an upload short.
addEventListener("beforeunload", (event) => { if (document.querySelector(".drop.htmx-request")) event.preventDefault(); });

// Files go as soon as they are chosen, and the same ones may be chosen again.
document.addEventListener("change", ({ target }) => {
  const picker = /** @type {HTMLInputElement} */ (target);
  if (picker.type !== "file") return;
  htmx.trigger(picker.form, "picked");
  picker.value = "";
});
