// Draws a report.Graph: Graphviz lays out the server's DOT in a worker.
import { Figure, download } from "./figure.js";

/** @typedef {{Meaning: string, Shape: string, Fill: string}} NodeStyle */
/** @typedef {{Meaning: string, Colour: string, Line: string, Head: string}} EdgeStyle */
/** @typedef {{title: string, dot: string, nodes: NodeStyle[] | null, edges: EdgeStyle[] | null, paint: Paint[] | null, lit: number[] | null}} Graph */
/** @typedef {{reading?: string, heat?: number, ring?: boolean, link?: string}} Paint */

const OUTLINES = { box: "M2 0H22V12H2Z", hexagon: "M1 6L6 0H18L23 6L18 12H6Z", ellipse: "M1 6A11 6 0 1 0 23 6A11 6 0 1 0 1 6" };
const HOT = "#e0483d";
const DASHES = { dashed: "5 2", dotted: "1 4" };

/** @type {Worker | undefined} */
let worker;

/** @param {string} dot @returns {Promise<string>} */
function layOut(dot) {
  worker ??= new Worker(new URL("layout-worker.js", import.meta.url), { type: "module" });
  const { port1, port2 } = new MessageChannel();
  worker.postMessage(dot, [port2]);
  return new Promise((resolve, reject) => {
    port1.onmessage = ({ data }) => (data.error ? reject(new Error(data.error)) : resolve(data.svg));
  });
}

/** @param {Graph} graph @returns {import("./figure.js").LegendEntry[]} */
function legendOf({ nodes, edges, paint, lit }) {
  const paths = lit?.length ? [{ Meaning: "likeliest path", Colour: HOT, Line: "bold", Head: "normal" }] : [];
  const heated = paint?.some((node) => node.reading);
  return [
    ...[...(edges ?? []), ...paths].map((edge) => ({
      label: edge.Meaning,
      draw: (/** @type {d3.Selection} */ into) => {
        into.append("path").attr("d", "M0 6H22").attr("stroke", edge.Colour).attr("stroke-width", edge.Line === "bold" ? 3 : 1.6).attr("stroke-dasharray", DASHES[edge.Line]);
        if (edge.Head !== "none") into.append("path").attr("d", "M17 2L25 6L17 10Z").attr("fill", edge.Colour);
      },
    })),
    ...(nodes ?? []).map((node) => ({
      label: node.Meaning,
      draw: (/** @type {d3.Selection} */ into) => into.append("path").attr("d", OUTLINES[node.Shape]).attr("fill", heated ? "none" : node.Fill).attr("stroke", "currentColor"),
    })),
  ];
}

/** Puts what changes often over a finished layout. @param {SVGSVGElement} svg @param {Graph} graph */
function paint(svg, graph) {
  const parts = new Map([...svg.querySelectorAll("g[id]")].map((part) => [part.id, d3.select(part)]));
  graph.paint?.forEach(({ reading, heat = 0, ring, link }, i) => {
    const node = parts.get(`n${i}`);
    const outline = node.select("ellipse, polygon");
    if (reading) {
      outline.attr("fill", HOT).attr("fill-opacity", 0.7 * heat);
      node.select("text:last-of-type").text(reading).attr("font-weight", "bold");
    }
    if (ring) outline.attr("stroke-width", 3.5);
    if (link) node.attr("data-link", link).attr("cursor", "pointer").attr("pointer-events", "all");
  });
  for (const i of graph.lit ?? []) {
    parts.get(`e${i}`)?.selectAll("path, polygon").attr("stroke", HOT).attr("stroke-width", 2.6).filter("polygon").attr("fill", HOT);
  }
}

class GraphFigure extends Figure {
  #zoomed = false;
  #laidOut = { dot: "", svg: Promise.resolve("") };

  constructor() {
    super();
    // On the press, as a live graph may be redrawn before the release.
    this.addEventListener("pointerdown", ({ target, button }) => {
      const link = target.closest("[data-link]")?.dataset.link;
      if (link && button === 0) htmx.ajax("GET", link, { target: "#view", select: "#view", swap: "morph", push: "true" });
    });
  }

  actions() {
    return {
      Zoom: () => { this.#zoomed = !this.#zoomed; this.redraw(); },
      ...super.actions(),
      DOT: () => download(this.fileName("dot"), this.source.dot, "text/vnd.graphviz"),
    };
  }

  /** @param {number} room @param {boolean} forPaper */
  async draw(room, forPaper) {
    const graph = /** @type {Graph} */ (this.source);
    if (this.#laidOut.dot !== graph.dot) this.#laidOut = { dot: graph.dot, svg: layOut(graph.dot) };
    const body = new DOMParser().parseFromString(await this.#laidOut.svg, "image/svg+xml").documentElement;
    paint(body, graph);
    // Graphviz's own titles are internal names, and its black must follow the theme.
    d3.select(body).selectAll("title").remove();
    d3.select(body).selectAll("[id]").attr("id", null);
    d3.select(body).selectAll("[stroke=black]").attr("stroke", "currentColor");
    const natural = body.viewBox.baseVal;
    const fitted = Math.min(1.35, room / natural.width, 640 / natural.height);
    const scale = forPaper ? 1.2 : this.#zoomed ? Math.max(1.35, 1.5 * fitted) : fitted;
    const [width, height] = [Math.max(forPaper ? 520 : room, natural.width * scale), natural.height * scale];
    d3.select(body).attr("width", width).attr("height", height);
    return { body, width, height, legend: legendOf(graph) };
  }
}
customElements.define("credence-graph", GraphFigure);
