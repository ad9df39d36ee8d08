// Draws a report.Chart with Observable Plot.
import { Figure, textWidth } from "./figure.js";

/** @typedef {{x?: number | string, end?: number, y?: number | string, low?: number, high?: number, note?: string, pick?: string}} Point */
/** @typedef {{name: string, mark: "line" | "steps" | "dots" | "bars" | "spans" | "lanes" | "level" | "strands" | "labels", colour: number, dashed?: boolean, points: Point[] | null}} Series */
/** @typedef {{label: string, scale?: "linear" | "log" | "utc" | "band", domain?: number[]}} Axis */
/** @typedef {{title: string, caption?: string, x: Axis, y: Axis, series: Series[], short?: boolean, picks?: string}} Chart */

// After Okabe and Ito, for colour-blind readers; symbols differ too, for print.
const PALETTE = ["#3d7fd9", "#e08a00", "#009e73", "#cc6fa7", "#8f7ee6", "#46b3d9", "#a89a00", "#a86b45"];
const NAMED = { "-1": "currentColor", "-2": "#8891a4", "-3": "#e0483d" };

/** @param {Series} series */
const colourOf = ({ colour }) => NAMED[colour] ?? PALETTE[colour % PALETTE.length];
/** @param {Series} series */
const symbolOf = ({ colour }) => d3.symbolsFill[Math.max(colour, 0) % d3.symbolsFill.length];
/** @param {Series} series */
const dashesOf = ({ dashed }) => (dashed ? "5 4" : null);
/** @param {Point} p */
const middle = (p) => (p.end === undefined ? p.x : (p.x + p.end) / 2);
/** @param {number | string} value */
const format = (value) => (typeof value === "number" ? String(+value.toPrecision(Math.abs(value) < 100 ? 3 : 12)) : value);

/** @param {Series} series @param {number} dx moves it aside from its neighbours in a category */
function marksOf(series, dx) {
  const [points, colour] = [series.points, colourOf(series)];
  const stroke = { stroke: colour, strokeWidth: 1.8, strokeDasharray: dashesOf(series) };
  const banded = points.filter((p) => p.low !== undefined);
  const band = { y1: "low", y2: "high", fill: colour, fillOpacity: 0.16 };
  const dots = () => Plot.dot(points, { x: "x", y: "y", dx, fill: colour, symbol: symbolOf(series), r: 3.4 });
  switch (series.mark) {
    case "line":
      return [Plot.areaY(banded.length ? points : [], { x: "x", ...band, clip: true }), Plot.line(points, { x: "x", y: "y", ...stroke }), points.length < 30 && !series.dashed ? dots() : null];
    case "steps": {
      // A window that does not touch the one before starts a new stretch.
      const path = points.flatMap((p, i) => [...(points[i - 1]?.end === p.x ? [] : [[p.x, NaN]]), [p.x, p.y], [p.end, p.y]]);
      return [Plot.rect(banded, { x1: "x", x2: "end", ...band, fillOpacity: 0.22 }), Plot.line(path, stroke)];
    }
    case "bars":
      return [Plot.ruleX(points, { x: "x", y: "y", stroke: colour, strokeWidth: 22 }), Plot.ruleY([0])];
    case "spans":
      return [Plot.rect(points, { x1: "x", x2: "end", ...(banded.length ? { ...band, fillOpacity: 0.7 } : { fill: colour, fillOpacity: 0.15, stroke: colour, strokeOpacity: 0.25 }) })];
    case "lanes":
      return [Plot.ruleY(points, { x1: "x", x2: "end", y: "y", stroke: colour, strokeWidth: 11, strokeLinecap: "round", strokeOpacity: 0.85 })];
    case "level":
      return [Plot.ruleY(points, { y: "y", ...stroke, strokeWidth: 1 })];
    case "strands":
      return [Plot.line(points, { x: "x", y: "y", dy: dx / 4, ...stroke, strokeWidth: 1.3, strokeOpacity: 0.6, curve: "monotone-x" })];
    case "labels":
      return [Plot.ruleX(new Set(points.map((p) => p.x)), { strokeOpacity: 0.4 }), Plot.text(points, { x: "x", y: "y", text: "note", dx: 5, dy: -10, textAnchor: "start" })];
    default:
      return [Plot.ruleX(banded, { x: "x", y1: "low", y2: "high", dx, ...stroke, clip: true }), dots()];
  }
}

/** @param {Series} series @returns {import("./figure.js").LegendEntry} */
function legendOf(series) {
  const colour = colourOf(series);
  const draw = (/** @type {d3.Selection} */ into) => {
    const opacity = series.points[0].low === undefined ? 0.2 : 0.7;
    if (series.mark === "spans") into.append("rect").attr("width", 24).attr("height", 12).attr("fill", colour).attr("opacity", opacity);
    else if (series.mark === "lanes") into.append("circle").attr("cx", 12).attr("cy", 6).attr("r", 5.5).attr("fill", colour);
    else if (series.mark !== "dots") into.append("path").attr("d", "M0 6H24").attr("stroke", colour).attr("stroke-width", 2).attr("stroke-dasharray", dashesOf(series));
    if (series.mark === "dots" || (series.mark === "line" && !series.dashed)) {
      into.append("path").attr("transform", "translate(12,6)").attr("d", d3.symbol(symbolOf(series), 40)()).attr("fill", colour);
    }
  };
  return { label: series.name, draw };
}

/** @param {Chart} chart */
const spansDays = ({ x }) => x.scale === "utc" && x.domain?.[1] - x.domain?.[0] > 864e5;

/** @param {Chart} chart @param {Series[]} series */
function tooltips(chart, series) {
  const where = (/** @type {Point} */ p) => (chart.x.scale === "utc" ? new Date(p.x).toISOString().slice(spansDays(chart) ? 0 : 11, 19).replace("T", " ") : `${chart.x.label} ${format(p.x)}`);
  const tips = series.filter((s) => s.mark !== "level" && s.mark !== "labels").flatMap((s) => s.points.filter((p) => p.y !== undefined).map((p) => ({
    x: middle(p),
    y: p.y,
    text: s.mark === "strands" ? `${s.name}\n${p.x} ${p.note}` : s.mark === "lanes" ? `${p.note}\n${p.y.trimEnd()}\n${where(p)}` : [s.name, where(p).trim(), `${chart.y.label} ${format(p.y)}${p.low === undefined ? "" : ` (${format(p.low)} to ${format(p.high)})`}`, p.note].filter(Boolean).join("\n"),
  })));
  return Plot.tip(tips, (chart.picks && chart.y.scale !== "band" ? Plot.pointerX : Plot.pointer)({ x: "x", y: "y", title: "text" }));
}

/** Ticks at powers of ten, few enough to read. @param {Point[]} points */
function decades(points) {
  const [low, high] = d3.extent(points.flatMap((p) => [p.y, p.low, p.high]).filter((y) => y > 0), Math.log10);
  return { ticks: d3.range(Math.floor(low), Math.ceil(high) + 1, Math.ceil((high - low) / 7) || 1).map((power) => 10 ** power), tickFormat: (/** @type {number} */ y) => d3.format(y < 1e-3 ? ".0e" : y < 1e4 ? "~g" : "~s")(y) };
}

/** Plot gives a lone value no range, and a tick with six decimals. @param {Point[]} points */
function aroundConstant(points) {
  const [low, high] = d3.extent(points.flatMap((p) => [p.y, p.low, p.high]));
  if (low === undefined || low !== high) return undefined;
  return low === 0 ? [0, 1] : d3.extent([0, low]);
}

/** Ticks on a 24-hour clock, as many as have room. @param {Chart} chart @param {Point[]} points @param {number} room */
function timeTicks(chart, points, room) {
  const [first, last] = chart.x.domain ?? d3.extent(points.flatMap((p) => [p.x, p.end]));
  let [ticks, count] = [[], Math.ceil(room / 90)];
  do ticks = d3.utcTicks(first, last, count);
  while (ticks.length > Math.max(2, room / 70) && --count > 0);
  const days = last - first > 864e5;
  return { ticks, tickFormat: (/** @type {Date} */ t) => d3.utcFormat(!days ? "%H:%M:%S" : t % 864e5 ? "%H:%M" : "%Y-%m-%d")(t) };
}

/** Moves marks that would hide each other to further rows of their lane, and returns all rows. @param {Point[]} points @param {number} gap the time that a dot covers */
function spread(points, gap) {
  const mostRows = 6;
  const lanes = d3.groups(d3.sort(points.filter((p) => p.y), (p) => p.x), (p) => p.y);
  return d3.sort(lanes, ([a], [b]) => a.localeCompare(b, "en", { numeric: true })).flatMap(([lane, marks]) => {
    const [ends, name] = [[], (/** @type {number} */ row) => lane + "\n".repeat(row)];
    for (const p of marks) {
      const free = ends.findIndex((end) => end + gap <= p.x);
      const row = free >= 0 ? free : ends.length < mostRows ? ends.length : d3.minIndex(ends);
      [ends[row], p.y] = [Math.max(p.end, ends[row] ?? p.end), name(row)];
    }
    return d3.range(ends.length).map(name);
  });
}

/** A lane's further rows are for marks that would overlap. @param {string[]} lanes @param {number} room */
const laneNames = (lanes, room) => Plot.axisY(lanes, {
  label: null, tickSize: 0, textOverflow: "ellipsis", lineWidth: (room - 8) / 11,
  text: (/** @type {string} */ lane) => (lane.endsWith("\n") ? "continued" : lane), fillOpacity: (/** @type {string} */ lane) => (lane.endsWith("\n") ? 0.45 : 1),
});

class ChartFigure extends Figure {
  /** @param {number} width @param {boolean} forPaper */
  async draw(width, forPaper) {
    const chart = /** @type {Chart} */ (this.source);
    const series = (chart.series ?? []).filter((s) => s.points?.length).map((s) => (s.mark === "lanes" ? structuredClone(s) : s));
    const points = series.flatMap((s) => s.points);
    if (chart.y.scale === "log") for (const p of points) if (p.low <= 0) p.low = p.y;
    const xs = [...new Set(points.map((p) => p.x).filter((x) => x !== undefined))];
    const categorical = chart.x.scale === "band";
    const [slot, longest] = [(width - 60) / xs.length, categorical ? d3.max(xs, textWidth) ?? 0 : 0];
    const slant = !categorical || longest <= slot - 6 ? 0 : slot < 24 ? 90 : 35;
    const [drop, reach] = [Math.sin, Math.cos].map((f) => 0.92 * longest * f((slant * Math.PI) / 180));
    const shared = categorical && points.length > xs.length;
    const dodge = (/** @type {number} */ i) => (shared ? (i - (series.length - 1) / 2) * Math.min(10, (0.7 * slot) / series.length) : 0);
    const marginBottom = slant ? 22 + drop : 38;
    // Charts over the same days line up, whatever their labels.
    const left = chart.y.scale === "band" || spansDays(chart) ? Math.min(140, width / 3.5) : 50;
    const right = chart.x.scale === "utc" ? 34 : 16;
    const lanes = chart.y.scale === "band" ? spread(points, (11 * (chart.x.domain?.[1] - chart.x.domain?.[0])) / (width - left - right)) : null;
    const height = (lanes ? 26 + 18 * lanes.length : chart.short ? 150 : 230) + marginBottom;
    const few = !categorical && chart.x.scale !== "utc" && xs.length <= width / 40 && !chart.x.domain && series.every((s) => s.mark === "line");
    const body = Plot.plot({
      width, height, marginBottom, marginLeft: slant ? Math.max(50, reach - slot / 2) : left, marginTop: 26, marginRight: right,
      style: { fontSize: "11px", fontFamily: "inherit", background: "none", overflow: "visible" },
      x: {
        type: categorical ? "point" : chart.x.scale, label: chart.x.label || null, labelAnchor: "center", labelArrow: "none", inset: categorical || chart.x.domain ? 0 : 8,
        domain: categorical ? xs : chart.x.domain, tickRotate: -slant,
        ...(few && { ticks: xs, tickFormat: format }), ...(chart.x.scale === "utc" && timeTicks(chart, points, width - left - right)),
      },
      y: lanes ? { type: "point", domain: lanes, axis: null, grid: true, padding: 0.6 } : { type: chart.y.scale, label: chart.y.label, labelArrow: "none", domain: chart.y.domain ?? (chart.y.scale === "log" ? undefined : aroundConstant(points)), grid: true, nice: !chart.y.domain, ticks: 5, ...(chart.y.scale === "log" && decades(points)),
        ...(series.some((s) => s.mark === "strands") && { axis: null, grid: false }) },
      marks: [lanes && laneNames(lanes, left), series.map((s, i) => marksOf(s, dodge(i))), forPaper ? null : tooltips(chart, series)],
    });
    // The canvas is one labelled image, and Plot's names for its marks would be noise.
    body.ariaHidden = "true";
    if (chart.picks) {
      // An inner svg takes clicks only where something is painted.
      d3.select(body).style("cursor", "pointer").insert("rect", ":first-child").attr("width", width).attr("height", height).attr("fill", "none").attr("pointer-events", "all");
      body.addEventListener("click", (event) => {
        if (lanes) {
          const [[x, y], across, down] = [d3.pointer(event, body), body.scale("x").apply, body.scale("y").apply];
          const away = (/** @type {Point} */ p) => Math.hypot(Math.max(0, across(p.x) - x, x - across(p.end)), down(p.y) - y);
          const url = new URL(location.href);
          url.searchParams.set(chart.picks, d3.least(points.filter((p) => p.pick), away).pick);
          // web/static/links.js follows it, as the click rises.
          body.dataset.link = `${url.pathname}${url.search}#${chart.picks}`;
          return;
        }
        const at = +body.scale("x").invert(d3.pointer(event, body)[0]);
        const control = document.querySelector(`select[name="${chart.picks}"]`);
        control.value = d3.least(points.filter((p) => p.pick), (p) => Math.abs(middle(p) - at)).pick;
        control.dispatchEvent(new Event("change"));
      });
    }
    const namedByAxis = categorical && !shared && (series.length < 2 || series.every((s) => xs.includes(s.name)));
    return { body, height, caption: chart.caption, legend: namedByAxis ? [] : series.filter((s) => s.mark !== "labels").map(legendOf) };
  }
}
customElements.define("credence-chart", ChartFigure);
