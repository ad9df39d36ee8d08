// Draws a report.Graph.
import { Figure, download, textWidth } from "./figure.js";
import { LINE_HEIGHT, TAB, arrange } from "./graph-layout.js";

/** @typedef {{Meaning: string, Shape: string, Fill: string}} NodeStyle */
/** @typedef {{Meaning: string, Colour: string, Line: string, Head: string}} EdgeStyle */
/** @typedef {{reading?: string, heat?: number, ring?: boolean, focused?: boolean, link?: string}} Paint */
/** @typedef {{name?: string, lines: string[], tooltip: string, cluster?: string, shape: string, fill: string, critical?: boolean} & Paint} Node */
/** @typedef {{backward?: boolean, mutual?: boolean, lit?: boolean, litBack?: boolean, selected?: boolean, link?: string}} EdgePaint */
/** @typedef {{from: number, to: number, label?: string, tooltip?: string, colour: string, line: string, head: string, width: number} & EdgePaint} Edge */
/** @typedef {{nodeLegend?: NodeStyle[], edgeLegend?: EdgeStyle[], parts?: import("./graph-layout.js").Part[]}} Extras */
/** @typedef {{title: string, caption: string, note?: string, dot: string, nodes?: Node[], edges?: Edge[], clusterLinks?: Record<string, string>} & Extras} Graph */
/** @typedef {import("./graph-layout.js").Box} Box */

const [HOT, HALO, FAINT] = ["#e0483d", "#3d8fd9", "#8891a4"];
const STILL = matchMedia("(prefers-reduced-motion)");
const DASHES = { dashed: "5 2", dotted: "1 4" };

/** Shapes hug their box, as a true ellipse around several lines would take twice the room. @param {string} shape @param {Box} box */
function outline(shape, { x, y, width, height }) {
  const [right, bottom, tip, r] = [x + width, y + height, Math.min(10, height / 2.4), Math.min(18, height / 2)];
  const arc = `A${r} ${r} 0 0 1`;
  return {
    box: `M${x} ${y}H${right}V${bottom}H${x}Z`,
    folder: `M${x} ${y}h${width / 3}l${TAB} ${TAB}H${right}V${bottom}H${x}Z`,
    hexagon: `M${x} ${y + height / 2}L${x + tip} ${y}H${right - tip}L${right} ${y + height / 2}L${right - tip} ${bottom}H${x + tip}Z`,
    ellipse: `M${x + r} ${y}H${right - r}${arc} ${right} ${y + r}V${bottom - r}${arc} ${right - r} ${bottom}` +
      `H${x + r}${arc} ${x} ${bottom - r}V${y + r}${arc} ${x + r} ${y}Z`,
  }[shape];
}

/** @param {Graph} graph @returns {import("./figure.js").LegendEntry[]} */
function legendOf({ nodes = [], edges = [], nodeLegend = [], edgeLegend = [] }) {
  const paths = edges.some((edge) => edge.lit) ? [{ Meaning: "likeliest path", Colour: HOT, Line: "bold", Head: "normal" }] : [];
  const heated = nodes.some((node) => node.reading);
  return [
    ...[...edgeLegend, ...paths].map((edge) => ({
      label: edge.Meaning,
      draw: (/** @type {d3.Selection} */ into) => {
        into.append("path").attr("d", "M0 6H22").attr("stroke", edge.Colour).attr("stroke-width", edge.Line === "bold" ? 3 : 1.6).attr("stroke-dasharray", DASHES[edge.Line]);
        if (edge.Head !== "none") into.append("path").attr("d", "M17 2L25 6L17 10Z").attr("fill", edge.Colour);
      },
    })),
    ...nodeLegend.map((node) => ({
      label: node.Meaning,
      draw: (/** @type {d3.Selection} */ into) =>
        into.append("path").attr("d", outline(node.Shape, { x: 1, y: 0, width: 22, height: 12 }))
          .attr("fill", heated ? "none" : node.Fill).attr("stroke", "currentColor"),
    })),
  ];
}

/** Starts a node or an edge, as a link if it has one. @param {d3.Selection} into @param {string} kind @param {number} i @param {Node | Edge} mark */
function begin(into, kind, i, { link, tooltip }) {
  const mark = into.append(link ? "a" : "g").attr("class", kind).attr("data-key", kind + i).attr("href", link).attr("data-link", link);
  if (tooltip) mark.append("title").text(tooltip);
  return mark;
}

/** @param {d3.Selection} mark @param {Node} node @param {Box} box */
function drawNode(mark, { lines, shape, fill, critical, reading, heat = 0, ring, focused }, box) {
  const stroke = (/** @type {Box} */ around) =>
    mark.append("path").attr("d", outline(shape, around)).attr("stroke", "currentColor").attr("pointer-events", "all");
  const inset = (/** @type {number} */ by) => ({ x: box.x + by, y: box.y + by, width: box.width - 2 * by, height: box.height - 2 * by });
  if (focused) stroke(inset(-3)).attr("fill", "none").attr("stroke", HALO).attr("stroke-opacity", 0.7).attr("stroke-width", 5);
  stroke(box).attr("fill", reading ? HOT : fill).attr("fill-opacity", reading ? 0.7 * heat : null).attr("stroke-width", ring ? 3.5 : 0.9);
  if (critical) stroke(inset(3.5)).attr("fill", "none").attr("stroke-width", 0.9);
  mark.selectAll("text").data(reading ? [...lines, reading] : lines).join("text").text((line) => line).attr("text-anchor", "middle")
    .attr("x", box.x + box.width / 2).attr("y", (_, k) => box.y + (shape === "folder" ? TAB : 0) + 17 + k * LINE_HEIGHT)
    .attr("font-weight", (_, k) => (k === lines.length ? "bold" : null));
}

const probe = new OffscreenCanvas(1, 1).getContext("2d");

/** An edge ends at a node's box, which at a corner is short of its outline. @param {number[]} point @param {Node} node @param {Box} box */
function touch([x, y], { shape }, box) {
  const path = new Path2D(outline(shape, box));
  const towards = d3.interpolateArray([x, y], [box.x + box.width / 2, box.y + box.height / 2]);
  return towards(d3.range(0, 0.4, 0.01).find((share) => probe.isPointInPath(path, ...towards(share + 0.02))) ?? 0);
}

/** @param {number[][]} points of Bézier curves */
const curve = ([start, ...rest]) => `M${start}C${rest.join(" ")}`;

/** @param {d3.Selection} mark @param {Edge} edge @param {number[][]} points */
function drawEdge(mark, { line, head, backward, mutual, lit, litBack, selected, link, tooltip, ...edge }, points) {
  const [colour, width] = lit ? [HOT, Math.max(2.6, edge.width)] : [edge.colour, edge.width];
  const path = (/** @type {string} */ d) => mark.append("path").attr("d", d).attr("fill", "none").attr("stroke", colour);
  const route = backward ? points.toReversed() : [...points];
  if (link || tooltip) path(curve(route)).attr("class", "reach").attr("stroke", "transparent").attr("stroke-width", 16);
  path(curve(route)).attr("class", "halo").attr("stroke", HALO).attr("stroke-opacity", selected ? 0.55 : 0)
    .attr("stroke-width", width + 7).attr("stroke-linecap", "round");
  const point = (/** @type {string} */ ink, /** @type {number} */ weight) => {
    const [x, y] = route.at(-1);
    const [fromX, fromY] = route.findLast(([px, py]) => Math.hypot(x - px, y - py) > 6) ?? route[0];
    const [angle, length] = [Math.atan2(y - fromY, x - fromX), 6.5 + 1.3 * weight];
    const [dx, dy] = [length * Math.cos(angle), length * Math.sin(angle)];
    path(`M${x} ${y}l${-dx - 0.42 * dy} ${-dy + 0.42 * dx}l${0.84 * dy} ${-0.84 * dx}Z`).attr("fill", head === "empty" ? "none" : ink).attr("stroke", ink);
    // The line stops at the arrowhead's base.
    route.splice(-2, 2, ...route.slice(-2).map(([px, py], k) => [px - dx * (k ? 1 : 0.5), py - dy * (k ? 1 : 0.5)]));
  };
  if (head !== "none") point(colour, width);
  if (mutual) {
    route.reverse();
    point(litBack ? colour : edge.colour, litBack ? width : edge.width);
  }
  path(curve(route)).attr("stroke-width", width).attr("stroke-dasharray", DASHES[line]);
}

/** Puts a label beside its edge, where it covers least. @param {d3.Selection} mark @param {string} label @param {Box[]} taken */
function labelEdge(mark, label, taken) {
  const [path, width, height] = [mark.select(".halo").node(), textWidth(label) + 2, 12];
  const places = [0.45, 0.3, 0.6, 0.2, 0.75].flatMap((share) => {
    const [here, ahead] = [0, 2].map((step) => path.getPointAtLength(share * path.getTotalLength() + step));
    const angle = Math.atan2(ahead.y - here.y, ahead.x - here.x);
    const away = (Math.abs(Math.sin(angle)) * width + Math.abs(Math.cos(angle)) * height) / 2 + 2;
    return [away, -away].map((by) => ({ x: here.x + by * Math.sin(angle) - width / 2, y: here.y - by * Math.cos(angle) - height / 2, width, height }));
  });
  const shared = (/** @type {number} */ a, /** @type {number} */ aLength, /** @type {number} */ b, /** @type {number} */ bLength) =>
    Math.max(0, Math.min(a + aLength, b + bLength) - Math.max(a, b));
  const place = d3.least(places, (p) => d3.sum(taken, (t) => shared(p.x, width, t.x, t.width) * shared(p.y, height, t.y, t.height)));
  taken.push(place);
  mark.append("text").attr("x", place.x + 1).attr("y", place.y + 10).text(label);
}

/** @param {d3.Selection} into @param {Graph} graph @param {import("./graph-layout.js").Layout} layout */
function drawPart(into, graph, { nodes, edges, clusters }) {
  for (const [name, { x, y, width, height }] of clusters) {
    const cluster = into.append("g").attr("class", "cluster").attr("data-name", name);
    cluster.append("rect").attr("x", x).attr("y", y).attr("width", width).attr("height", height).attr("rx", 10).attr("fill", "none").attr("stroke", FAINT);
    const link = Object.hasOwn(graph.clusterLinks ?? {}, name) ? graph.clusterLinks[name] : null;
    const label = link ? cluster.append("a").attr("href", link).attr("data-link", link) : cluster;
    label.append("text").attr("x", x + 9).attr("y", y + 16).text(name);
  }
  const taken = [...nodes.values()];
  const drawn = [...edges].filter(([i]) => graph.edges[i].line !== "invis").map(([i, points]) => {
    const edge = graph.edges[i];
    const mark = begin(into, "edge", i, edge).datum(edge).attr("aria-current", edge.selected ? "true" : null);
    const [start, end] = [touch(points[0], graph.nodes[edge.from], nodes.get(edge.from)), touch(points.at(-1), graph.nodes[edge.to], nodes.get(edge.to))];
    drawEdge(mark, edge, [start, ...points.slice(1, -1), end]);
    if (edge.label) labelEdge(mark, edge.label, taken);
    return mark.node();
  });
  into.selectAll(".cluster").raise();
  for (const [i, box] of nodes) {
    const mark = begin(into, "node", i, graph.nodes[i]).attr("data-name", graph.nodes[i].name);
    drawNode(mark, graph.nodes[i], box);
    // In a crowd, pointing at a node shows which edges are its own.
    mark.on("pointerenter pointerleave", ({ type }) =>
      d3.selectAll(drawn).classed("near", ({ from, to }) => type === "pointerenter" && (from === i || to === i)));
  }
}

class GraphFigure extends Figure {
  #whole = false;
  /** The node or substation that was last clicked, and the page's address then. @type {{name?: string, at: string} | undefined} */
  #clicked;
  /** Where each node was last drawn. @type {Map<string, number[]>} */
  #places = new Map();

  constructor() {
    super();
    this.addEventListener("click", ({ target }) => {
      this.#clicked = { name: target.closest("[data-link]")?.closest("[data-name]")?.dataset.name, at: location.href };
    });
  }

  /** A click or an alert may rearrange a large graph. The page follows what was clicked, and nodes glide to their new places. */
  shown() {
    if (!this.source.note) return;
    if (this.#clicked?.name && this.#clicked.at !== location.href) {
      const mark = this.querySelector(`[data-name="${CSS.escape(this.#clicked.name)}"]`);
      mark?.scrollIntoView({ block: mark.getBoundingClientRect().height < innerHeight ? "nearest" : "start", inline: "nearest" });
      this.#clicked = undefined;
    }
    const [before, corner] = [this.#places, this.querySelector(".canvas > svg").getBoundingClientRect()];
    this.#places = new Map();
    for (const node of this.querySelectorAll(".node[data-name]")) {
      const { x, y } = node.querySelector("text").getBoundingClientRect();
      const place = [x - corner.x, y - corner.y];
      const [dx, dy] = (before.get(node.dataset.name) ?? place).map((was, k) => (was - place[k]) / node.getScreenCTM().a);
      this.#places.set(node.dataset.name, place);
      if (Math.hypot(dx, dy) > 2 && !STILL.matches) node.animate({ translate: [`${dx}px ${dy}px`, "0 0"] }, { duration: 400, easing: "ease-out" });
    }
  }

  actions() {
    return {
      Overview: () => { this.#whole = !this.#whole; this.redraw(); },
      ...super.actions(),
      DOT: () => download(this.fileName("dot"), this.source.dot, "text/vnd.graphviz"),
    };
  }

  /** @param {number} room @param {boolean} forPaper */
  async draw(room, forPaper) {
    const graph = /** @type {Graph} */ (this.source);
    const { placed, scale: readable, ...natural } = await arrange(graph, Math.max(room, this.room)); // a download looks like the page
    const overview = Math.min(readable, room / natural.width, (0.8 * innerHeight) / natural.height);
    const scale = this.#whole && !forPaper ? overview : readable;
    const [width, height] = [Math.max(room, Math.floor(natural.width * scale)), Math.ceil(natural.height * scale)];
    const body = d3.create("svg").attr("width", width).attr("height", height).attr("viewBox", [0, 0, natural.width, natural.height])
      .attr("overflow", "visible");
    for (const { layout, x, y } of placed) drawPart(body.append("g").attr("transform", `translate(${x},${y})`), graph, layout);
    if (forPaper) {
      body.selectAll(".reach").remove();
      body.selectAll("a").attr("href", null).attr("data-link", null);
    } else {
      this.classList.toggle("scrolls", width > room);
      d3.select(this).select("button").attr("aria-pressed", this.#whole).attr("hidden", overview < 0.85 * readable || this.#whole ? null : "");
    }
    const caption = [graph.caption, forPaper && graph.note].filter(Boolean).join(" · ");
    return { body: body.node(), width, height, legend: legendOf(graph), caption };
  }
}
customElements.define("credence-graph", GraphFigure);
