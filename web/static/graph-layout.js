// Finds where a graph's nodes and edges go, to suit a width. Graphviz lays out
// each part in a worker, from sizes and ends alone, so pictures that share those share a layout.
import { textWidth } from "./figure.js";

/** @typedef {import("./graph.js").Graph} Graph */
/** @typedef {{nodes: number[], edges?: number[], folds?: Fold[]}} Part a report.Part */
/** @typedef {{width: number, rows: number[]}} Fold */
/** @typedef {{x: number, y: number, width: number, height: number}} Box by its top left corner */
/** @typedef {{width: number, height: number, nodes: Map<number, Box>, edges: Map<number, number[][]>, clusters: Map<string, Box>}} Layout */
/** @typedef {{scale: number, width: number, height: number, placed: {layout: Layout, x: number, y: number}[]}} Arrangement */

export const LINE_HEIGHT = 14;
/** The height of a folder's tab. */
export const TAB = 4;
/** Text of 12 px is drawn at 11 to 16 px. */
const [LEAST_SCALE, MOST_SCALE] = [11 / 12, 4 / 3];
/** A graph that nearly fits goes down to 9.5 px, rather than scroll. */
const TIGHT_SCALE = 9.5 / 12;
/** A picture is enlarged only while it stays this low. */
const GOOD_HEIGHT = 620;
/** The room between parts, around each, and between a node and its child to the right. */
const [GAP, MARGIN, STEP] = [14, 6, 44];
const SHORTEST_COLUMN = 8;
const POINTS_PER_INCH = 72;
/** A larger part takes seconds to lay out, and would fit no better another way. */
const MOST_EDGES_TO_RETRY = 400;

/** @type {Worker | undefined} */
let worker;
/** @type {Map<string, Promise<any>>} the latest layouts, by their DOT */
const known = new Map();

/** @param {string} dot @returns {Promise<any>} Graphviz's json0 */
function graphviz(dot) {
  const answer = known.get(dot) ?? new Promise((resolve, reject) => {
    worker ??= new Worker(new URL("layout-worker.js", import.meta.url), { type: "module" });
    const { port1, port2 } = new MessageChannel();
    worker.postMessage(dot, [port2]);
    port1.onmessage = ({ data }) => (data.error ? reject(new Error(data.error)) : resolve(data.layout));
  });
  known.delete(dot);
  known.set(dot, answer);
  if (known.size > 1000) known.delete(known.keys().next().value);
  return answer;
}

/** A reading gets room for any value, so that a new one moves nothing. @param {import("./graph.js").Node} node */
function sizeOf({ lines, reading, shape }) {
  const text = Math.max(d3.max(lines, textWidth), !reading ? 16 : reading.includes(" ") ? 72 : 32);
  return { width: Math.ceil(text) + 22, height: LINE_HEIGHT * (lines.length + (reading ? 1 : 0)) + 12 + (shape === "folder" ? TAB : 0) };
}

/** An empty label as wide as a text, as users' text never reaches Graphviz. @param {string} text */
const roomFor = (text) => `<<table border="0"><tr><td width="${Math.min(Math.ceil(textWidth(text)), 2000)}" height="10"></td></tr></table>>`;

/** @param {Graph} graph @param {Part} part @param {string} style Graphviz's attributes @param {Fold} [fold] @returns {Promise<Layout>} */
async function layOut(graph, part, style, fold) {
  const sizes = part.nodes.map((i) => sizeOf(graph.nodes[i]));
  const local = new Map(part.nodes.map((i, k) => [i, k]));
  const clusters = d3.sort(d3.groups(part.nodes.filter((i) => graph.nodes[i].cluster), (i) => graph.nodes[i].cluster), ([name]) => name);
  const edges = (part.edges ?? []).map((i) => {
    const [from, to] = [local.get(graph.edges[i].from), local.get(graph.edges[i].to)];
    return { i, from, to, drop: fold ? fold.rows[to] - fold.rows[from] : 1 };
  });
  const found = await graphviz([
    `digraph { graph [${style}] node [shape=box fixedsize=true label=""] edge [dir=none]`,
    ...sizes.map(({ width, height }, k) => `n${k} [width=${width / POINTS_PER_INCH} height=${height / POINTS_PER_INCH}]`),
    ...clusters.map(([name, members], c) => `subgraph cluster${c} { label=${roomFor(name)} ${members.map((i) => `n${local.get(i)}`).join(" ")} }`),
    ...edges.map(({ from, to, drop }, k) => `${drop < 0 ? `n${to} -> n${from}` : `n${from} -> n${to}`} [id=${k} minlen=${Math.abs(drop)}]`),
    "}",
  ].join("\n"));
  const numbers = (/** @type {string} */ text) => text.split(",").map(Number);
  const [, , width, height] = numbers(found.bb);
  const point = (/** @type {number[]} */ [x, y]) => [x + MARGIN, height - y + MARGIN];
  const named = d3.index(found.objects, (object) => object.name);
  return {
    width: width + 2 * MARGIN, height: height + 2 * MARGIN,
    nodes: new Map(sizes.map((size, k) => {
      const [x, y] = point(numbers(named.get(`n${k}`).pos));
      return [part.nodes[k], { x: x - size.width / 2, y: y - size.height / 2, ...size }];
    })),
    edges: new Map((found.edges ?? []).filter(({ pos }) => pos).map(({ id, pos }) => {
      const points = pos.split(" ").map(numbers).map(point);
      return [edges[id].i, edges[id].drop < 0 ? points.reverse() : points];
    })),
    clusters: new Map(clusters.map(([name], c) => {
      const [left, bottom, right, top] = numbers(named.get(`cluster${c}`).bb);
      const [x, y] = point([left, top]);
      return [name, { x, y, width: right - left, height: top - bottom }];
    })),
  };
}

/** Lays a part out across or downwards, or else folded until it fits. @param {Graph} graph @param {Part} part @param {number} room */
async function fit(graph, part, room) {
  const fits = (/** @type {Layout} */ layout) => layout.width * LEAST_SCALE <= room;
  const sideways = (/** @type {number} */ extra, /** @type {Fold} */ fold) =>
    layOut(graph, part, `rankdir=LR nodesep=0.18 ranksep=${(STEP + extra) / POINTS_PER_INCH}`, fold);
  // A graph of one part spreads out over the room that is left.
  const spread = (/** @type {Layout} */ layout, /** @type {number} */ scale, /** @type {Fold} */ fold) => {
    const steps = new Set([...layout.nodes.values()].map(({ x, width }) => Math.round(x + width / 2))).size - 1;
    const extra = Math.floor(Math.min(2 * STEP, (room / scale - layout.width) / steps));
    return graph.parts.length === 1 && extra > 0 ? sideways(extra, fold) : layout;
  };
  const across = await sideways(0);
  if (!part.edges || part.edges.length > MOST_EDGES_TO_RETRY) return across;
  if (fits(across) && across.height <= GOOD_HEIGHT / MOST_SCALE) return spread(across, MOST_SCALE);
  const tried = [across, await layOut(graph, part, "nodesep=0.2 ranksep=0.55")];
  // A view of a large graph often fans out. It takes more and shorter columns, while they fit.
  if (graph.note && fits(across)) {
    let [best, folded] = [across, /** @type {Fold | undefined} */ (undefined)];
    for (const fold of (part.folds ?? []).filter(({ width }) => width >= SHORTEST_COLUMN)) {
      if (best.height <= GOOD_HEIGHT * 1.4) break;
      const layout = await sideways(0, fold);
      if (!fits(layout)) break;
      if (layout.height < 0.85 * best.height) [best, folded] = [layout, fold];
    }
    tried[0] = await spread(best, 1, folded);
  } else if (fits(across)) {
    tried[0] = await spread(across, Math.max(1, GOOD_HEIGHT / across.height));
  }
  const usualWidth = d3.mean(part.nodes, (i) => sizeOf(graph.nodes[i]).width);
  // Where nothing fits, as on a phone, a ribbon of endless edges would be worse than scrolling sideways.
  const narrowest = Math.sqrt(part.nodes.length) / 2.5;
  // Graphviz straightens edges at any cost in width, unless it is told to compress.
  const squeezed = (/** @type {Fold} */ fold) =>
    layOut(graph, part, `nodesep=0.11 ranksep=0.5 ratio=compress size="${(room / LEAST_SCALE - 2 * MARGIN - 2) / POINTS_PER_INCH},10000"`, fold);
  if (!tried.some(fits)) tried.push(await squeezed());
  for (const fold of part.folds ?? []) {
    if (tried.some(fits) || fold.width < narrowest) break;
    if (fold.width * usualWidth * LEAST_SCALE > room && fold.width > narrowest + 1) continue;
    tried.push(await squeezed(fold));
  }
  return d3.least(tried.filter(fits), (layout) => layout.height) ?? d3.least(tried, (layout) => layout.width);
}

/** Drops each layout as high as it can lie. @param {Layout[]} layouts @param {number} room @param {number} scale @returns {Arrangement} */
function pack(layouts, room, scale) {
  const columns = (/** @type {number} */ width) => Math.ceil(width / GAP) + 1;
  const depths = new Array(columns(Math.max(room / scale - GAP, ...layouts.map(({ width }) => width)))).fill(0);
  const placed = layouts.map((layout) => {
    const span = columns(layout.width);
    const tops = d3.range(depths.length - span + 1).map((at) => d3.max(depths.slice(at, at + span)));
    const at = d3.minIndex(tops);
    depths.fill(tops[at] + layout.height + GAP, at, at + span);
    return { layout, x: at * GAP, y: tops[at] };
  });
  return { scale, placed, width: d3.max(placed, (p) => p.x + p.layout.width) ?? 0, height: d3.max(placed, (p) => p.y + p.layout.height) ?? 0 };
}

/** @param {Graph} graph @param {number} room in pixels, which the result exceeds only if nothing readable fits @returns {Promise<Arrangement>} */
export async function arrange(graph, room) {
  const layouts = await Promise.all((graph.parts ?? []).map((part) => fit(graph, part, room)));
  const fitting = Math.min(MOST_SCALE, ...layouts.map(({ width }) => room / width));
  for (let scale = fitting < TIGHT_SCALE ? LEAST_SCALE : fitting; ; scale = Math.max(1, scale - 0.03)) {
    const packed = pack(layouts, room, scale);
    if (scale <= 1 || packed.height * scale <= GOOD_HEIGHT) return packed;
  }
}
