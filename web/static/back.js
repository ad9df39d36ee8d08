// A browser that goes back to a form restores no uploads, so the form's
// values are kept with its entry in the history, and the server fills them in.

const FORM = "form#spec, form#drop";

for (const name of ["change", "uploaded", "submit"]) {
  document.addEventListener(name, () => {
    const form = document.querySelector(FORM);
    if (form) history.replaceState({ spec: [...new FormData(form)].filter(([, value]) => typeof value === "string") }, "");
  });
}

addEventListener("pageshow", async ({ persisted }) => {
  const form = document.querySelector(FORM);
  const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  if (persisted || !form || !history.state?.spec || arrival.type !== "back_forward") return;
  const values = new FormData();
  for (const [name, value] of history.state.spec) values.append(name, value);
  await htmx.ajax("POST", `${form.getAttribute("action")}/refill`, { source: document.body, target: form, select: `#${form.id}`, swap: "outerHTML", values });
});
