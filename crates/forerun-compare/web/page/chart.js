/* global uPlot, dataOf, add, colour, figure, onThemeChange */
/* exported drawChart */

/**
 * @typedef {{label: string, is_log: boolean}} Axis
 * @typedef {"lead" | "plain" | "peer" | "reference"} LineStyle
 * @typedef {{name: string, style: LineStyle, points: [number, number][], labels: string[]}} Line
 * @typedef {{x: Axis, y: Axis, lines: Line[]}} Plot
 */

const PALETTE_SIZE = 9;
/** A line with more points than this has no dots. */
const MOST_DOTS = 40;
const HINT = "Point at a dot for its figures. Click a name to hide its line.";

/**
 * The name of a line's colour. A method keeps its colour in all the charts that share `seen`.
 * @param {Line} line
 * @param {Map<LineStyle, string[]>} seen
 */
function colourName({ name, style }, seen) {
  if (style === "lead" || style === "reference") return style === "lead" ? "accent" : "muted";
  const names = seen.get(style) ?? [];
  seen.set(style, names.includes(name) ? names : [...names, name]);
  // Peers start elsewhere in the palette, since the first of them runs on top of one of forerun's lines.
  const first = style === "peer" ? PALETTE_SIZE - 1 : 0;
  return `line${(first + (seen.get(style) ?? []).indexOf(name)) % PALETTE_SIZE}`;
}

/**
 * uPlot's own paths need one shared, rising x. These lines each have their own, in any order.
 * @param {Line} line
 * @returns {import("uplot").Series.PathBuilder}
 */
function pathsOf({ points, style }) {
  return (plot) => {
    const [stroke, fill] = [new Path2D(), new Path2D()];
    const radius = (style === "lead" ? 4 : 2.8) * devicePixelRatio;
    for (const point of points) {
      const [x, y] = [plot.valToPos(point[0], "x", true), plot.valToPos(point[1], "y", true)];
      stroke.lineTo(x, y);
      if (points.length > MOST_DOTS || style === "reference") continue;
      fill.moveTo(x + radius, y);
      fill.arc(x, y, radius, 0, 2 * Math.PI);
    }
    return { stroke, fill };
  };
}

/**
 * @param {Axis} axis
 * @returns {import("uplot").Scale}
 */
function scaleOf({ is_log }) {
  /** @type {import("uplot").Range.Function} */
  const range = (_, least, most) => {
    if (!Number.isFinite(least) || !Number.isFinite(most)) return [1, 10];
    if (is_log) return [least / 1.25, most * 1.25];
    const margin = 0.04 * (most - least || Math.abs(most) || 1);
    return [least - margin, most + margin];
  };
  return { time: false, distr: is_log ? 3 : 1, range };
}

/**
 * Round numbers on a logarithmic axis, as many as there is room for.
 * @param {number} least
 * @param {number} most
 * @param {number} room
 */
function logTicks(least, most, room) {
  const decades = Math.log10(most / least);
  const multiples = decades < 0.6 ? [1, 1.5, 2, 3, 4, 5, 6, 8] : 3 * decades <= room ? [1, 2, 5] : [1];
  const first = Math.floor(Math.log10(least));
  return Array.from({ length: Math.ceil(decades) + 2 }, (_, n) => multiples.map((multiple) => multiple * 10 ** (first + n)))
    .flat()
    .filter((tick) => least <= tick && tick <= most);
}

/**
 * @param {Axis} axis
 * @param {"x" | "y"} scale
 * @returns {import("uplot").Axis}
 */
function axisOf({ label, is_log }, scale) {
  const faint = { stroke: () => colour("rule"), width: 1 };
  /** @type {import("uplot").Axis} */
  const axis = { scale, label, stroke: () => colour("muted"), grid: faint, ticks: faint, size: scale === "x" ? 32 : 50 };
  axis.font = axis.labelFont = "12px system-ui, sans-serif";
  axis.labelSize = 18;
  if (is_log) {
    axis.splits = (plot, _, least, most) => logTicks(least, most, scale === "x" ? plot.width / 60 : plot.height / 28);
    axis.filter = (_, ticks) => ticks;
    axis.values = (_, ticks) => ticks.map(figure);
  }
  return axis;
}

/**
 * Says which dot is nearest to the pointer.
 * @param {import("uplot")} plot
 * @param {Plot} data
 * @param {PointerEvent} event
 */
function describeNearest(plot, { x, y, lines }, { offsetX, offsetY }) {
  let [nearest, text] = [40, HINT];
  lines.forEach((line, index) => {
    if (!plot.series[index + 1].show) return;
    line.points.forEach(([across, up], n) => {
      const distance = Math.hypot(plot.valToPos(across, "x") - offsetX, plot.valToPos(up, "y") - offsetY);
      if (distance >= nearest) return;
      const setting = line.labels[n] ? ` at ${line.labels[n]}` : "";
      [nearest, text] = [distance, `${line.name}${setting}: ${y.label} ${figure(up)}, ${x.label} ${figure(across)}`];
    });
  });
  return text;
}

/**
 * @param {HTMLElement} host
 * @param {Map<LineStyle, string[]>} seen
 */
function drawChart(host, seen) {
  const data = /** @type {Plot} */ (dataOf(host));
  const fits = (/** @type {number} */ value, /** @type {Axis} */ axis) => Number.isFinite(value) && (!axis.is_log || value > 0);
  for (const line of data.lines) {
    const kept = line.points.map(([x, y]) => fits(x, data.x) && fits(y, data.y));
    [line.points, line.labels] = [line.points.filter((_, n) => kept[n]), line.labels.filter((_, n) => kept[n])];
  }
  data.lines = data.lines.filter((line) => line.points.length > 0);
  if (data.lines.length === 0) {
    add(host, "p", { className: "note", textContent: "Every figure here is zero or missing, so there is nothing to draw." });
    return;
  }

  const colours = data.lines.map((line) => colourName(line, seen));
  const dashes = { lead: [], plain: [], peer: [7, 4], reference: [2, 3] };
  const series = data.lines.map((line, index) => ({
    label: line.name,
    facets: [{ scale: "x", auto: true }, { scale: "y", auto: true }],
    stroke: () => colour(colours[index]),
    fill: () => colour(colours[index]),
    width: line.style === "lead" ? 3 : 1.5,
    dash: dashes[line.style].map((length) => length * devicePixelRatio),
    paths: pathsOf(line),
  }));
  const size = () => ({ width: host.clientWidth, height: Math.max(280, Math.min(400, 0.6 * host.clientWidth)) });
  const columns = data.lines.map(({ points }) => [0, 1].map((axis) => points.map((point) => point[axis])));
  const plot = new uPlot(
    {
      ...size(),
      mode: 2,
      scales: { x: scaleOf(data.x), y: scaleOf(data.y) },
      axes: [axisOf(data.x, "x"), axisOf(data.y, "y")],
      series: [{}, ...series],
      legend: { show: false },
      cursor: { show: false },
    },
    /** @type {import("uplot").AlignedData} */ (/** @type {unknown} */ ([null, ...columns])),
    host,
  );

  const legend = add(host, "div", { className: "legend" });
  data.lines.forEach((line, index) => {
    const button = add(legend, "button", { ariaPressed: "true" });
    add(button, "span", { className: `key ${line.style}` }).style.borderColor = `var(--${colours[index]})`;
    button.append(line.name);
    button.onclick = () => {
      const show = button.ariaPressed !== "true";
      button.ariaPressed = String(show);
      plot.setSeries(index + 1, { show });
    };
  });
  const readout = add(host, "p", { className: "note readout", textContent: HINT });
  plot.over.onpointermove = plot.over.onpointerdown = (event) => {
    readout.textContent = describeNearest(plot, data, event);
  };
  new ResizeObserver(() => host.clientWidth > 0 && host.clientWidth !== plot.width && plot.setSize(size())).observe(host);
  onThemeChange(() => plot.redraw());
}
