/* exported dataOf, add, addChoice, colour, inkOf, figure, sized, onThemeChange */

/**
 * The JSON that the report embeds in an element.
 * @param {Element} host
 * @returns {unknown}
 */
function dataOf(host) {
  return JSON.parse(host.querySelector(":scope > script")?.textContent ?? "null");
}

/**
 * Appends a new element. Text goes in only as text.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

/**
 * One of the style sheet's colours, in the current theme.
 * @param {string} name
 */
function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

const INKS = ["accent", ...Array.from({ length: 9 }, (_, n) => `line${n}`)];

/**
 * The name of a method's colour. It is the same wherever `named` is shared.
 * @param {string} method
 * @param {string[]} named The methods that have a colour so far.
 */
function inkOf(method, named) {
  if (!named.includes(method)) named.push(method);
  return INKS[named.indexOf(method) % INKS.length];
}

/**
 * @param {Element} parent
 * @param {string} name
 * @param {[text: string, value: number][]} options
 */
function addChoice(parent, name, options) {
  const select = add(add(parent, "label", { textContent: name }), "select", { ariaLabel: name });
  select.append(...options.map(([text, value]) => new Option(text, String(value))));
  return select;
}

/** @param {() => void} redraw */
function onThemeChange(redraw) {
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
}

/**
 * To three significant digits.
 * @param {number} value
 */
function figure(value) {
  return String(Math.abs(value) >= 1000 ? Math.round(value) : Number(value.toPrecision(3)));
}

/**
 * Clears a canvas and matches it to its size on screen. Drawing is then in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
function sized(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  return { pen, width, height };
}
