// What a redraw of any page leaves as it is.

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Field */

const FIELDS = "input:not([type=file], [type=hidden]), select, textarea";
const isTick = (/** @type {Field} */ field) => field.matches("[type=checkbox], [type=radio]");
const held = (/** @type {Field} */ field) => (isTick(field) ? field.checked : field.value);
const fieldsOf = (/** @type {Element} */ part) => /** @type {Field[]} */ (part.matches(FIELDS) ? [part] : [...part.querySelectorAll(FIELDS)]);

/** What the server last put into a field. @param {Field} field */
function served(field) {
  if (field.localName === "select") return (field.querySelector("[selected]") ?? field.options[0])?.value;
  return isTick(field) ? field.defaultChecked : field.defaultValue;
}

/** What the fields held that sent the request whose answer is being drawn. @type {Map<Field, string | boolean> | undefined} */
let answered;
document.addEventListener("htmx:beforeSend", (/** @type {CustomEvent} */ { detail }) => {
  const { requestConfig, xhr } = detail;
  requestConfig.held = new Map(fieldsOf(requestConfig.elt).map((field) => [field, held(field)]));
  xhr.addEventListener("loadend", () => (answered = undefined));
});
document.addEventListener("htmx:beforeSwap", (/** @type {CustomEvent} */ { detail }) => { answered = detail.requestConfig?.held; });

const isUnsaved = (/** @type {Field} */ field) => held(field) !== served(field) && held(field) !== answered?.get(field);

/** Copies what was typed into the field that is about to replace it. @param {Field} old @param {Field} fresh */
function carryOver(old, fresh) {
  if (old.name !== fresh.name || old.type !== fresh.type) return;
  if (isTick(old)) {
    if (old.value === fresh.value) fresh.checked = old.checked;
    return;
  }
  // Idiomorph empties an input that lacks the attribute.
  if (fresh.localName === "input") fresh.setAttribute("value", fresh.defaultValue);
  fresh.value = old.value;
}

const { callbacks } = Idiomorph.defaults;
callbacks.beforeAttributeUpdated = (/** @type {string} */ name) => name !== "open";
callbacks.beforeNodeMorphed = (/** @type {Element} */ old, /** @type {Element} */ fresh) => {
  if (!(old instanceof Element)) return true;
  if (old.matches(FIELDS) && isUnsaved(old)) carryOver(old, fresh);
  // Unsaved text stays based on what its form showed when it was typed.
  if (old.matches("form [name=base]")) return !fieldsOf(old.form).some(isUnsaved) || fieldsOf(old.form).some((field) => answered?.has(field));
  // A refusal stays as long as the text that was refused.
  if (old.matches("form .problem") && fresh.matches(".problem:empty")) return !fieldsOf(old.closest("form")).some(isUnsaved);
  if (old.matches("[data-fetched]")) return false;
  if (!old.localName.startsWith("credence-")) return true;
  // Our elements draw their own content, and redraw only if their source changes.
  const source = fresh.getAttribute("source") ?? "";
  if (old.getAttribute("source") !== source) old.setAttribute("source", source);
  return false;
};

// Chromium 156 crashes if moveBefore moves a datalist that a new input names.
const { moveBefore } = Element.prototype;
Element.prototype.moveBefore = function (/** @type {Element} */ part, /** @type {Node | null} */ before) {
  const move = moveBefore && !part.matches("datalist, :has(datalist)") ? moveBefore : this.insertBefore;
  move.call(this, part, before);
};
