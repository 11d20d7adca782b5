/* global dataOf, add, colour, figure, sized, onThemeChange */
/* exported drawMap */

/** @typedef {{columns: number, rows: number, cell_m: number, updates: number[]}} UpdateMap */

const HEAT_STEPS = 5;

/** @param {HTMLElement} host */
function drawMap(host) {
  const { columns, rows, cell_m, updates } = /** @type {UpdateMap} */ (dataOf(host));
  const most = updates.reduce((a, b) => Math.max(a, b), 1);
  // Each step of heat covers the same ratio of counts, since a few cells hold most of the updates.
  const ceilings = [...new Set(Array.from({ length: HEAT_STEPS }, (_, n) => Math.floor(most ** ((n + 1) / HEAT_STEPS) + 1e-9)))];
  const heat = (/** @type {number} */ step) => `heat${Math.round(((step + 1) * HEAT_STEPS) / ceilings.length)}`;

  const canvas = add(host, "canvas", { role: "img", ariaLabel: "A map of where updates were sent" });
  canvas.style.aspectRatio = `${columns || 1} / ${rows || 1}`;
  canvas.style.maxWidth = `${Math.min(560, (560 * columns) / rows)}px`;
  const legend = add(host, "div", { className: "legend" });
  const key = (/** @type {string} */ name, /** @type {string} */ text) => {
    const item = add(legend, "span");
    add(item, "span", { className: "swatch" }).style.background = `var(--${name})`;
    item.append(text);
  };
  key("heat0", "crossed with no update");
  ceilings.forEach((ceiling, step) => {
    const least = (ceilings[step - 1] ?? 0) + 1;
    key(heat(step), least === ceiling ? `${least}` : `${least} to ${ceiling}`);
  });
  add(host, "p", { className: "note", textContent: `The map is ${figure(columns * cell_m)} m by ${figure(rows * cell_m)} m.` });

  const draw = () => {
    const { pen, width } = sized(canvas);
    const side = width / columns;
    const [crossed, heats] = [colour("heat0"), ceilings.map((_, step) => colour(heat(step)))];
    updates.forEach((count, index) => {
      if (count < 0) return;
      pen.fillStyle = count === 0 ? crossed : heats[ceilings.findIndex((ceiling) => count <= ceiling)];
      pen.fillRect((index % columns) * side, Math.floor(index / columns) * side, side + 0.5, side + 0.5);
    });
  };
  new ResizeObserver(draw).observe(canvas);
  onThemeChange(draw);
}
