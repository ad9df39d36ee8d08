// Keeps a page current: htmx swaps its parts, and a websocket pushes a run's.
import "./back.js";
import "./chart.js";
import "./files.js";
import "./graph.js";
import "./links.js";
import "./morph.js";

/** Replaces its parent with each page that the websocket at `source` sends. */
class Live extends HTMLElement {
  static observedAttributes = ["source"];
  /** @type {WebSocket | undefined} */ #socket;
  #retry = 0;
  #draw = 0;

  attributeChangedCallback() { clearTimeout(this.#draw); if (this.isConnected) this.#connect(); }
  connectedCallback() { this.#connect(); }
  disconnectedCallback() { this.#close(); clearTimeout(this.#draw); }

  #close() {
    clearTimeout(this.#retry);
    if (!this.#socket) return;
    this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
    this.#socket = undefined;
  }

  #connect() {
    const url = new URL(this.getAttribute("source") ?? "", document.baseURI).href.replace(/^http/, "ws");
    if (this.#socket?.url === url && this.#socket.readyState <= WebSocket.OPEN) return;
    this.#close();
    this.#socket = new WebSocket(url);
    this.#socket.onmessage = ({ data }) => {
      // A browser that falls behind draws only the newest page.
      clearTimeout(this.#draw);
      this.#draw = setTimeout(() => {
        const page = this.parentElement;
        this.textContent = "";
        Idiomorph.morph(page, data);
        htmx.process(page);
      });
    };
    this.#socket.onclose = () => { this.#retry = setTimeout(() => this.#recover(), 1000); };
  }

  // A websocket never says why it was refused, but the page's own address does.
  async #recover() {
    const answer = await fetch(location.href, { headers: { "HX-Request": "true" } }).catch(() => undefined);
    const refusal = [401, 403, 404, 410].includes(answer?.status) && (await answer.text());
    if (!this.isConnected) return;
    this.textContent = refusal ? `This page is no longer updated. ${refusal}` : "The connection is lost. Trying again…";
    if (!refusal) this.#connect();
  }
}
customElements.define("credence-live", Live);

document.addEventListener("htmx:xhr:progress", (/** @type {CustomEvent<ProgressEvent>} */ event) => {
  const bar = /** @type {Element} */ (event.target).closest(".field")?.querySelector("progress");
  if (bar && event.detail.lengthComputable) bar.value = event.detail.loaded / event.detail.total;
});

// The button that sent a form spins until the answer comes, and sends it only once.
document.addEventListener("submit", (event) => {
  const button = event.submitter;
  if (!button || event.defaultPrevented) return;
  if (button.ariaBusy) event.preventDefault();
  button.ariaBusy = "true";
});
document.addEventListener("htmx:beforeSend", (/** @type {CustomEvent} */ { detail }) => {
  const button = detail.requestConfig.triggeringEvent?.submitter;
  if (!button) return;
  const wait = setTimeout(() => (button.ariaBusy = "true"), 200);
  detail.xhr.addEventListener("loadend", () => { clearTimeout(wait); button.ariaBusy = null; });
});
// Going back restores a page as it was left.
addEventListener("pageshow", () => { for (const button of document.querySelectorAll("button[aria-busy]")) button.ariaBusy = null; });

// A part that fails to load would otherwise fail in silence.
for (const failure of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(failure, (/** @type {CustomEvent<{xhr: XMLHttpRequest}>} */ { detail }) => {
    const toast = document.getElementById("toast");
    toast.textContent = detail.xhr.status ? detail.xhr.responseText : "The server does not answer.";
    setTimeout(() => (toast.textContent = ""), 8000);
  });
}

document.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement) || target.id !== "select-all") return;
  for (const box of target.form.querySelectorAll("input")) box.checked = target.checked;
});

document.addEventListener("click", ({ target }) => {
  if (target instanceof Element && target.closest("[data-print]")) print();
});

document.addEventListener("click", ({ target }) => {
  const text = target instanceof HTMLElement && target.dataset.copy && document.getElementById(target.dataset.copy);
  if (!text) return;
  getSelection().selectAllChildren(text);
  // navigator.clipboard is missing on a lab's plain HTTP.
  if (!document.execCommand("copy")) return;
  target.textContent = "Copied";
  setTimeout(() => (target.textContent = "Copy"), 2000);
});

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.toggleAttribute("open", menu.contains(/** @type {Node} */ (target)));
});

// A field at fault may be far down the form.
document.querySelector("[aria-invalid=true]")?.focus();
