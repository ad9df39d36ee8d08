// A field that holds a list of files: they are chosen or dropped, and upload at once.

const FIELD = ".field.files";

/** @param {FileSystemEntry} entry @returns {Promise<File[]>} the files under it that are not hidden, named by their paths */
async function filesUnder(entry) {
  if (entry.isFile) return [new File([await new Promise(entry.file.bind(entry))], entry.fullPath.slice(1))];
  const [reader, children] = [entry.createReader(), []];
  // A reader gives a folder's entries in batches.
  for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length; ) children.push(...batch);
  const shown = d3.sort(children.filter(({ name }) => !name.startsWith(".")), ({ name }) => name);
  return (await Promise.all(shown.map(filesUnder))).flat();
}

/** @param {HTMLElement} field @param {string} problem */
function settle(field, problem = "") {
  const seen = new Set();
  for (const input of field.querySelectorAll("li input")) {
    if (seen.has(input.value)) input.closest("li").remove();
    seen.add(input.value);
  }
  for (const stale of field.querySelectorAll(".problem")) stale.textContent = "";
  field.querySelector(".problem").textContent = problem;
  htmx.trigger(document.body, "uploaded");
}

/** @param {HTMLElement} field @param {Promise<File[]>} reading */
async function upload(field, reading) {
  const files = await reading.catch((/** @type {Error} */ error) => error);
  const [list, most] = [field.querySelector("ul"), Number(field.dataset.most)];
  if (files instanceof Error) return settle(field, `Nothing was added. ${files.message}`);
  if (!files.length) return settle(field, "That holds no files.");
  if (list.children.length + files.length > most) return settle(field, `Nothing was added: this takes at most ${most} files.`);
  field.querySelector("progress").value = 0;
  const values = new FormData();
  for (const file of files) values.append("upload", file);
  // The page's own listeners show the progress, and any failure.
  await htmx.ajax("POST", field.dataset.url, { source: list, target: list, swap: "beforeend", values }).catch(() => {});
  settle(field);
}

/** Uploads wait their turn, so that files stay in the order in which they came. */
let uploads = Promise.resolve();
/** @param {HTMLElement} field @param {Promise<File[]>} reading */
const add = (field, reading) => { uploads = uploads.then(() => upload(field, reading)); };

/** @param {DragEvent} event @returns {HTMLElement | null} the field under the pointer, or else the page's only one */
function fieldFor({ target, dataTransfer }) {
  if (!dataTransfer.types.includes("Files") || (target.matches("[type=file]") && !target.closest(FIELD))) return null;
  const all = document.querySelectorAll(FIELD);
  return target.closest(FIELD) ?? (all.length === 1 ? all[0] : null);
}

for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (/** @type {DragEvent} */ event) => {
    const field = fieldFor(event);
    field?.classList.toggle("over", name === "dragover");
    // A file dropped on anything but a file input would replace the page.
    if (field || (event.dataTransfer.types.includes("Files") && !event.target.matches("[type=file]"))) event.preventDefault();
    if (!field || name !== "drop") return;
    const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
    const read = items.map((item) => (item.webkitGetAsEntry() ? filesUnder(item.webkitGetAsEntry()) : item.getAsFile()));
    add(field, Promise.all(read).then((files) => files.flat()));
    field.scrollIntoView({ block: "nearest" });
  });
}

document.addEventListener("change", ({ target }) => {
  if (!target.matches(`${FIELD} [type=file]`)) return;
  add(target.closest(FIELD), Promise.resolve([...target.files]));
  target.value = "";
});

document.addEventListener("click", ({ target }) => {
  const field = target.closest(FIELD);
  if (!field || !target.matches("li button")) return;
  const item = target.closest("li");
  ((item.nextElementSibling ?? item.previousElementSibling)?.querySelector("button") ?? field.querySelector("[type=file]")).focus();
  item.remove();
  settle(field);
});
