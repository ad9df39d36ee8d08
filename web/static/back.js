// A browser that goes back to a run's form restores no uploads, so the form's
// values are kept with its entry in the history, and the server fills them in.

for (const name of ["change", "uploaded", "submit"]) {
  document.addEventListener(name, () => {
    const form = document.querySelector("form#spec");
    if (form) history.replaceState({ spec: [...new FormData(form)].filter(([, value]) => typeof value === "string") }, "");
  });
}

addEventListener("pageshow", async ({ persisted }) => {
  const form = document.querySelector("form#spec");
  const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  if (persisted || !form || !history.state?.spec || arrival.type !== "back_forward") return;
  const values = new FormData();
  for (const [name, value] of history.state.spec) values.append(name, value);
  await htmx.ajax("POST", `${form.getAttribute("action")}/refill`, { source: document.body, target: form, select: "#spec", swap: "outerHTML", values });
});
