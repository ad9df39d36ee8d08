// The page of critical assets: finds and ticks rows without a request, which would lose the other ticks.

const form = document.getElementById("confirm-assets");
const rows = [...form.querySelectorAll("tbody tr")];
const tickOf = (/** @type {Element} */ row) => /** @type {HTMLInputElement} */ (row.querySelector("[type=checkbox]"));

function count() {
  const ticked = form.querySelectorAll(":checked").length;
  form.querySelector("#ticked")?.replaceChildren(ticked ? `${ticked} ticked` : "None is ticked, so there is no risk to weigh.");
}

form.addEventListener("input", ({ target }) => {
  if (target.id === "find-asset") {
    const wanted = target.value.trim().toLowerCase();
    for (const row of rows) row.hidden = !row.textContent.toLowerCase().includes(wanted);
    form.querySelector("details")?.toggleAttribute("open", wanted !== "");
  } else if (target.type === "text" && target.value) tickOf(target.closest("tr")).checked = true;
  count();
});
form.addEventListener("click", ({ target }) => {
  if (!target.dataset.tick) return;
  for (const row of rows) if (!row.closest("[hidden], details:not([open])")) tickOf(row).checked = target.dataset.tick === "all";
  count();
});
addEventListener("pageshow", count);
