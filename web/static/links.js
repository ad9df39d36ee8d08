// A click on anything with data-link moves the page's #view there. The link's
// fragment names a section, which is then brought into view.

/** So many pixels of a section count as in view. */
const GLIMPSE = 160;

document.addEventListener("click", async (event) => {
  const link = /** @type {Element} */ (event.target).closest("a, [data-link]")?.dataset.link;
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  // The end of a drag that selected a row's text is no click on the row.
  if (!event.target.closest("a") && !getSelection().isCollapsed) return;
  event.preventDefault();
  const [url, id] = link.split("#");
  await htmx.ajax("GET", url, { target: "#view", select: "#view", swap: "morph", push: "true" });
  const section = id && document.getElementById(id);
  if (!section) return;
  if (section instanceof HTMLDetailsElement) section.open = true;
  const { top, height } = section.getBoundingClientRect();
  if (top >= 0 && top + Math.min(height, GLIMPSE) <= innerHeight) return;
  section.scrollIntoView({ block: height < innerHeight ? "nearest" : "start", behavior: matchMedia("(prefers-reduced-motion)").matches ? "auto" : "smooth" });
});
