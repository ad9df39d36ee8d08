// What charts and graphs share: a legend inside the SVG, and its download.

/** @typedef {{label: string, draw: (into: d3.Selection) => void}} LegendEntry draws a sample in 24 × 12 */
/** @typedef {{body: SVGSVGElement, height: number, legend: LegendEntry[], caption?: string}} Drawing */

const FONT = "12px Helvetica, Arial, sans-serif";
/** A tap's click may come this many milliseconds after the finger lifts. */
const CLICK_DELAY = 60;
const ruler = new OffscreenCanvas(1, 1).getContext("2d");
ruler.font = FONT;

/** @param {string} text */
export const textWidth = (text) => ruler.measureText(text).width;

/** @param {Drawing} drawing @param {number} width @param {number} visible the width that shows without scrolling @returns {SVGSVGElement} */
function compose({ body, height, legend, caption }, width, visible = width) {
  const svg = d3.create("svg").attr("width", width).style("font", FONT).attr("fill", "currentColor");
  let [x, y] = [0, 4];
  for (const { label, draw } of legend) {
    const room = 42 + textWidth(label);
    if (x > 0 && x + room - 14 > visible) [x, y] = [0, y + 18];
    const entry = svg.append("g").attr("transform", `translate(${x},${y})`);
    draw(entry);
    entry.append("text").attr("x", 28).attr("y", 10).text(label);
    x += room;
  }
  if (legend.length) y += 20;
  svg.append("g").attr("transform", `translate(0,${y})`).append(() => body);
  y += height + (caption ? 14 : 0);
  if (caption) svg.append("text").attr("y", y - 3).attr("font-size", 11).attr("opacity", 0.75).text(caption);
  return svg.attr("height", y).attr("viewBox", [0, 0, width, y]).node();
}

/** @param {string} name @param {string} content @param {string} type */
export function download(name, content, type) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content], { type }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** An element that draws the JSON in its `source` attribute. */
export class Figure extends HTMLElement {
  static observedAttributes = ["source"];
  #width = 0;
  #turn = 0;
  #resizes = new ResizeObserver(() => { if (this.room !== this.#width) this.redraw(); });
  /** Settles once no pointer is down on the figure. */
  #released = Promise.resolve();

  constructor() {
    super();
    // A link that is redrawn between the press and the release would get no click.
    this.addEventListener("pointerdown", ({ target }) => {
      if (!target.closest("[data-link]")) return;
      const press = new AbortController();
      this.#released = new Promise((resolve) => {
        const release = () => { press.abort(); setTimeout(resolve, CLICK_DELAY); };
        for (const end of ["pointerup", "pointercancel", "contextmenu", "blur"]) addEventListener(end, release, { signal: press.signal });
      });
    });
  }

  connectedCallback() { this.#resizes.observe(this); }
  disconnectedCallback() { this.#resizes.disconnect(); }
  attributeChangedCallback() { if (this.#width) this.redraw(); }

  /** Figures side by side have equal room, though their clientWidth may differ by a pixel. */
  get room() { return Math.floor(this.getBoundingClientRect().width); }

  /** @returns {{title: string}} */
  get source() { return JSON.parse(this.getAttribute("source")); }

  /** @param {string} extension */
  fileName(extension) { return `${this.source.title.toLowerCase().replace(/\W+/g, "-").replace(/-$/, "")}.${extension}`; }

  /** Subclasses draw here. @param {number} _width @param {boolean} _forPaper @returns {Promise<Drawing & {width?: number}>} */
  async draw(_width, _forPaper) { throw new Error("nothing to draw"); }

  /** Subclasses learn here that a drawing is on the page. */
  shown() {}

  /** @returns {Record<string, () => void>} the buttons, by label */
  actions() { return { SVG: () => this.#save() }; }

  async redraw() {
    const turn = ++this.#turn;
    this.#width = this.room;
    if (!this.#width) return;
    if (!this.firstChild) this.#furnish();
    const canvas = this.querySelector(".canvas");
    canvas.ariaBusy = "true";
    try {
      const drawing = await this.draw(this.#width, false);
      await this.#released;
      if (turn !== this.#turn) return;
      const focused = canvas.querySelector(":focus")?.dataset.key;
      canvas.replaceChildren(compose(drawing, drawing.width ?? this.#width, this.#width));
      if (focused) canvas.querySelector(`[data-key=${focused}]`)?.focus({ preventScroll: true });
      this.shown();
      canvas.role = canvas.querySelector("[data-link]") ? "group" : "img";
    } catch (error) {
      canvas.textContent = `This could not be drawn: ${error.message}`;
    }
    canvas.ariaLabel = this.source.title;
    canvas.ariaBusy = null;
  }

  #furnish() {
    const tools = d3.select(this).append("div").attr("class", "tools");
    for (const [label, act] of Object.entries(this.actions())) {
      tools.append("button").attr("type", "button").attr("class", "quiet").text(label).on("click", act);
    }
    d3.select(this).append("div").attr("class", "canvas").attr("role", "img").attr("tabindex", 0);
  }

  async #save() {
    const width = this.#width > 700 ? 900 : 520;
    const drawing = await this.draw(width, true);
    const svg = compose(drawing, drawing.width ?? width);
    d3.select(svg).style("color", "black").insert("title", ":first-child").text(this.source.title);
    download(this.fileName("svg"), new XMLSerializer().serializeToString(svg), "image/svg+xml");
  }
}
