/* global uPlot, dataOf, add, colour, inkOf, figure, onThemeChange */
/* exported drawChart, isMethod */

/**
 * @typedef {{label: string, is_log: boolean}} Axis
 * @typedef {"lead" | "plain" | "peer" | "reference" | "mark"} LineStyle
 * @typedef {{name: string, style: LineStyle, is_shown: boolean, points: [number, number][], labels: string[]}} Line
 * @typedef {{x: Axis, y: Axis, lines: Line[]}} Plot
 */

/** Dots in one place are drawn this many pixels apart. */
const APART = 6;
/** A line with more points than this has no dots. */
const MOST_DOTS = 40;
const HINT = "Point at a dot for its figures. Click a name to hide or show its line. Dots that coincide are drawn a little apart.";

/** @param {Line} line */
function isMethod({ style }) {
  return style !== "reference" && style !== "mark";
}

/**
 * Where each point of a line is drawn, in CSS pixels. One that would hide a point of an earlier line is raised.
 * @param {import("uplot")} plot
 * @param {Line[]} lines
 * @param {Line} line
 */
function placesOf(plot, lines, line) {
  const exact = (/** @type {Line} */ { points }) => points.map(([x, y]) => [plot.valToPos(x, "x"), plot.valToPos(y, "y")]);
  const hasDots = (/** @type {Line} */ other) => other.is_shown && isMethod(other) && other.points.length <= MOST_DOTS;
  const earlier = hasDots(line) ? lines.slice(0, lines.indexOf(line)).filter(hasDots).map(exact) : [];
  return exact(line).map(([x, y]) => {
    const hidden = earlier.filter((places) => places.some((place) => Math.hypot(place[0] - x, place[1] - y) < 2));
    return [x, y - APART * hidden.length];
  });
}

/**
 * uPlot's own paths need one shared, rising x. These lines each have their own, in any order.
 * @param {Line[]} lines
 * @param {Line} line
 * @returns {import("uplot").Series.PathBuilder}
 */
function pathsOf(lines, line) {
  return (plot) => {
    const [stroke, fill, { style }] = [new Path2D(), new Path2D(), line];
    const radius = (style === "mark" ? 10 : style === "lead" ? 4 : 2.8) * devicePixelRatio;
    for (const place of placesOf(plot, lines, line)) {
      const [x, y] = [plot.bbox.left + place[0] * devicePixelRatio, plot.bbox.top + place[1] * devicePixelRatio];
      if (style !== "mark") stroke.lineTo(x, y);
      if (line.points.length > MOST_DOTS || style === "reference") continue;
      const dots = style === "mark" ? stroke : fill;
      dots.moveTo(x + radius, y);
      dots.arc(x, y, radius, 0, 2 * Math.PI);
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
 * The dot that is nearest to the pointer, if any is near: where it is, and its figures.
 * @param {import("uplot")} plot
 * @param {Plot} data
 * @param {PointerEvent} event
 */
function nearestDot(plot, { x, y, lines }, { offsetX, offsetY }) {
  const dots = lines.filter((line) => line.is_shown).flatMap((line) =>
    placesOf(plot, lines, line).map(([left, top], n) => ({ line, n, left, top, distance: Math.hypot(left - offsetX, top - offsetY) })),
  );
  const [dot] = dots.filter(({ distance }) => distance < 40).sort((a, b) => a.distance - b.distance);
  if (!dot) return undefined;
  const [[across, up], label] = [dot.line.points[dot.n], dot.line.labels[dot.n]];
  return { ...dot, text: `${dot.line.name}${label ? ` at ${label}` : ""}: ${y.label} ${figure(up)}, ${x.label} ${figure(across)}` };
}

/**
 * @param {HTMLElement} host
 * @param {string[]} methods Those that have a colour so far.
 */
function drawChart(host, methods) {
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

  const colours = data.lines.map((line) => (isMethod(line) ? inkOf(line.name, methods) : line.style === "mark" ? "text" : "muted"));
  const dashes = { lead: [], plain: [], peer: [7, 4], reference: [2, 3], mark: [] };
  const series = data.lines.map((line, index) => ({
    label: line.name,
    show: line.is_shown,
    facets: [{ scale: "x", auto: true }, { scale: "y", auto: true }],
    stroke: () => colour(colours[index]),
    fill: () => colour(colours[index]),
    width: line.style === "lead" ? 3 : 1.5,
    dash: dashes[line.style].map((length) => length * devicePixelRatio),
    paths: pathsOf(data.lines, line),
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
  const buttons = data.lines.map((line, index) => {
    const button = add(legend, "button", { ariaPressed: String(line.is_shown) });
    add(button, "span", { className: `key ${line.style}` }).style.borderColor = `var(--${colours[index]})`;
    button.append(line.name);
    button.hidden = !line.is_shown;
    button.onclick = () => {
      line.is_shown = !line.is_shown;
      button.ariaPressed = String(line.is_shown);
      plot.setSeries(index + 1, { show: line.is_shown });
    };
    return button;
  });
  const folded = buttons.filter((button) => button.hidden);
  const more = add(legend, "button", { className: "more", textContent: `${folded.length} more…`, hidden: folded.length === 0 });
  more.onclick = () => {
    for (const button of [more, ...folded]) button.hidden = button === more;
    folded[0].focus();
  };
  const readout = add(host, "p", { className: "note readout", textContent: HINT });
  const ring = add(plot.over, "span", { className: "ring", hidden: true });
  plot.over.onpointermove = plot.over.onpointerdown = (event) => {
    const dot = nearestDot(plot, data, event);
    [readout.textContent, ring.hidden] = [dot?.text ?? HINT, !dot];
    if (dot) ring.style.translate = `${dot.left}px ${dot.top}px`;
  };
  new ResizeObserver(() => host.clientWidth > 0 && host.clientWidth !== plot.width && plot.setSize(size())).observe(host);
  onThemeChange(() => plot.redraw());
}
