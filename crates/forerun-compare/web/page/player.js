/* global dataOf, add, addChoice, colour, inkOf, figure, sized, onThemeChange */
/* exported drawPlayer */

/**
 * @typedef {{name: string, paths: string[]}} PackedEntity
 * @typedef {{start_s: number, frames: number, poster: number, step_m: number, has_heading: boolean,
 *   entities: PackedEntity[]}} Clip
 * @typedef {{methods: [string, string][], screens: number, clips: Clip[], unit: string, per_metre: number, follows: boolean,
 *   width_m: number}} Player
 * @typedef {{x: number, y: number, depth: number, heading: number}} Pose Metres right, down and in, and radians.
 * @typedef {(Pose | undefined)[]} Path A pose for each frame in which it is drawn.
 * @typedef {{x: number, y: number, width: number}} Camera The centre and the width of the view, in metres.
 */

const FRAME_RATE = 60;
const TRAIL_FRAMES = 45;
const EVERYTHING = -1;
const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

/**
 * Undoes `pack` in clip.rs.
 * @param {string} packed
 * @param {number} step_m
 * @returns {Path}
 */
function unpack(packed, step_m) {
  const [path, sums, steps] = [/** @type {Path} */ ([]), [0, 0, 0, 0], [0, 0, 0, 0]];
  let [part, zigzag, weight] = [0, 0, 1];
  for (const letter of packed) {
    if (letter === ".") {
      path.push(undefined);
      continue;
    }
    const digit = DIGITS.indexOf(letter);
    [zigzag, weight] = [zigzag + (digit % 32) * weight, 32 * weight];
    if (digit >= 32) continue;
    sums[part] += steps[part] += zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2;
    [part, zigzag, weight] = [(part + 1) % sums.length, 0, 1];
    if (part === 0) path.push({ x: sums[0] * step_m, y: sums[1] * step_m, depth: sums[2] * step_m, heading: (sums[3] * Math.PI) / 180 });
  }
  return path;
}

/**
 * A view that holds all of these paths, on a screen 4 wide by 3 high.
 * @param {Path[]} paths
 * @returns {Camera}
 */
function cameraOver(paths) {
  const poses = paths.flat().filter((pose) => pose !== undefined);
  if (poses.length === 0) return { x: 0, y: 0, width: 1 };
  const [[left, right], [top, bottom]] = /** @type {const} */ (["x", "y"]).map((axis) =>
    poses.reduce(([least, most], pose) => [Math.min(least, pose[axis]), Math.max(most, pose[axis])], [Infinity, -Infinity]),
  );
  return { x: (left + right) / 2, y: (top + bottom) / 2, width: 1.1 * Math.max(right - left, ((bottom - top) * 4) / 3, 0.1) };
}

/**
 * Draws one screen: what a method shows, over outlines of the truth.
 * @param {HTMLCanvasElement} canvas
 * @param {Camera} camera
 * @param {[truth: Path, shown: Path][]} entities
 * @param {{frame: number, ink: string, hasHeading: boolean, watched: number, length: (metres: number) => string}} look
 */
function drawScreen(canvas, camera, entities, { frame, ink, hasHeading, watched, length }) {
  const { pen, width, height } = sized(canvas);
  if (width === 0) return;
  const scale = width / camera.width;
  /** @type {(at: {x: number, y: number}) => [number, number]} */
  const place = ({ x, y }) => [width / 2 + (x - camera.x) * scale, height / 2 + (y - camera.y) * scale];
  /** @type {(points: [number, number][], style: string) => void} */
  const line = (points, style) => {
    pen.beginPath();
    points.forEach((point) => pen.lineTo(...point));
    pen.strokeStyle = style;
    pen.stroke();
  };
  /** @type {(pose: Pose, size: number) => void} */
  const outline = (pose, size) => {
    const [x, y] = place(pose);
    pen.beginPath();
    if (!hasHeading) return pen.arc(x, y, 0.5 * size, 0, 2 * Math.PI);
    for (const turn of [0, 2.5, -2.5]) pen.lineTo(x + size * Math.cos(pose.heading + turn), y + size * Math.sin(pose.heading + turn));
    pen.closePath();
  };

  const [rule, muted, text] = ["rule", "muted", "text"].map(colour);
  const decade = 10 ** Math.floor(Math.log10(camera.width / 3));
  const grid = decade * ([5, 2].find((multiple) => multiple * decade <= camera.width / 3) ?? 1);
  for (let n = -5; n <= 5; n++) {
    const [x, y] = place({ x: (Math.round(camera.x / grid) + n) * grid, y: (Math.round(camera.y / grid) + n) * grid });
    line([[x, 0], [x, height]], rule);
    line([[0, y], [width, y]], rule);
  }
  entities.forEach(([truth, shown], index) => {
    const [real, drawn, size] = [truth[frame], shown[frame], watched === EVERYTHING ? 6 : 11];
    if (index === watched) {
      const trail = (/** @type {Path} */ path) => path.slice(Math.max(0, frame - TRAIL_FRAMES), frame + 1).filter((pose) => !!pose).map(place);
      line(trail(truth), muted);
      pen.lineWidth = 2;
      line(trail(shown), ink);
      pen.lineWidth = 1;
    }
    if (real && drawn) line([place(real), place(drawn)], text);
    if (drawn) {
      outline(drawn, size);
      pen.fillStyle = ink;
      pen.fill();
    }
    if (real) {
      outline(real, size + 1);
      pen.strokeStyle = text;
      pen.stroke();
    }
  });
  pen.fillStyle = muted;
  pen.font = "11px system-ui, sans-serif";
  pen.fillText(`grid: ${length(grid)}`, 6, height - 6);
}

/**
 * The mean distance from the truth in one frame, or NaN if nothing is drawn.
 * @param {[truth: Path, shown: Path][]} entities
 * @param {number} frame
 */
function errorAt(entities, frame) {
  const errors = entities.flatMap(([{ [frame]: real }, { [frame]: drawn }]) =>
    real && drawn ? [Math.hypot(real.x - drawn.x, real.y - drawn.y, real.depth - drawn.depth)] : [],
  );
  return errors.reduce((sum, error) => sum + error, 0) / errors.length;
}

/**
 * A width that keeps every method's replica of an entity in view for most of the clip.
 * @param {Path[]} own The truth, then the replicas.
 */
function widthToFollow([truth, ...replicas]) {
  const usualError = (/** @type {Path} */ shown) => {
    const errors = truth.map((_, frame) => errorAt([[truth, shown]], frame)).filter(Number.isFinite);
    return errors.sort((a, b) => a - b)[Math.floor(0.9 * errors.length)] ?? 0;
  };
  return 3.5 * Math.max(...replicas.map(usualError));
}

/**
 * @param {HTMLElement} host
 * @param {string[]} named The methods that have a colour so far.
 */
function drawPlayer(host, named) {
  const data = /** @type {Player} */ (dataOf(host));
  const choices = add(host, "div", { className: "controls" });
  const clipChoice = addChoice(choices, "Clip", data.clips.map((_, n) => [n ? `Worst moment ${n}` : "Typical play", n]));
  const watch = addChoice(choices, "Follow", []);
  const zoom = addChoice(choices, "Zoom", [["1×", 1], ["2×", 2], ["4×", 4], ["½×", 0.5], ["¼×", 0.25]]);
  const speed = addChoice(choices, "Speed", [["1×", 1], ["¼×", 0.25], ["⅒×", 0.1]]);
  const grid = add(host, "div", { className: "screens" });
  const screens = data.methods.slice(0, data.screens).map((_, index) => {
    const screen = add(grid, "div");
    const method = add(screen, "select", { ariaLabel: `Screen ${index + 1}` });
    method.append(...data.methods.map(([name]) => new Option(name)));
    method.selectedIndex = index;
    const about = add(screen, "span", { className: "note" });
    return { method, about, canvas: add(screen, "canvas", { role: "img" }), error: add(screen, "span", { className: "error" }) };
  });
  const transport = add(host, "div", { className: "controls" });
  const play = add(transport, "button", { className: "play", textContent: "Play" });
  const scrubber = add(transport, "input", { type: "range", min: "0", ariaLabel: "Time" });
  const clock = add(transport, "output");

  let clip = data.clips[0];
  /** For each entity, its path by each method. */
  let paths = /** @type {Path[][]} */ ([]);
  let widths = /** @type {number[]} */ ([]);
  let whole = cameraOver([]);
  let request = 0;

  const length = (/** @type {number} */ metres) => `${figure(metres * data.per_metre)} ${data.unit}`;
  const frameMethods = () => {
    const onScreen = (/** @type {Path[]} */ own) => [own[0], ...screens.map(({ method }) => own[method.selectedIndex])];
    widths = paths.map((own) => Math.max(data.width_m, widthToFollow(onScreen(own))));
    draw();
  };
  const draw = () => {
    const [frame, watched] = [scrubber.valueAsNumber, Number(watch.value)];
    const truth = paths[watched]?.[0] ?? [];
    const centre = truth.findLast((pose, n) => pose && n <= frame) ?? truth.find(Boolean);
    const view = centre ? { ...centre, width: widths[watched] } : whole;
    const camera = { ...view, width: view.width / Number(zoom.value) };
    for (const { method, about, canvas, error } of screens) {
      const index = method.selectedIndex;
      const entities = paths.map((own) => /** @type {[Path, Path]} */ ([own[0], own[index]]));
      const ink = colour(index === 0 ? "muted" : inkOf(method.value, named));
      drawScreen(canvas, camera, entities, { frame, ink, hasHeading: clip.has_heading, watched, length });
      const off = errorAt(centre ? [entities[watched]] : entities, frame);
      error.textContent = index === 0 ? "" : Number.isNaN(off) ? "not drawn" : `off by ${(off * data.per_metre).toFixed(1)} ${data.unit}`;
      [about.textContent, canvas.ariaLabel] = [data.methods[index][1], data.methods[index].join(": ")];
    }
    clock.value = `${(clip.start_s + frame / FRAME_RATE).toFixed(2)} s`;
  };
  const pause = () => {
    cancelAnimationFrame(request);
    [request, play.textContent] = [0, "Play"];
  };
  const resume = () => {
    let [position, before] = [scrubber.valueAsNumber, performance.now()];
    const advance = (/** @type {number} */ now) => {
      if (host.clientWidth === 0) return pause();
      position = (position + (Math.max(0, now - before) / 1000) * FRAME_RATE * Number(speed.value)) % clip.frames;
      [scrubber.valueAsNumber, before, request] = [Math.floor(position), now, requestAnimationFrame(advance)];
      draw();
    };
    [request, play.textContent] = [requestAnimationFrame(advance), "Pause"];
  };
  const load = (/** @type {number} */ index) => {
    pause();
    clip = data.clips[index];
    paths = clip.entities.map((entity) => entity.paths.map((packed) => unpack(packed, clip.step_m)));
    whole = cameraOver(paths.map((own) => own[0]));
    watch.replaceChildren(new Option("everything", String(EVERYTHING)), ...clip.entities.map(({ name }, n) => new Option(name, String(n))));
    watch.selectedIndex = paths.length > 0 && (data.follows || index > 0) ? 1 : 0;
    [clipChoice.selectedIndex, scrubber.max] = [index, String(clip.frames - 1)];
    scrubber.valueAsNumber = clip.poster;
    frameMethods();
  };

  host.querySelector("thead tr")?.prepend(document.createElement("th"));
  host.querySelectorAll("tbody tr").forEach((row, index) => {
    add(/** @type {HTMLTableRowElement} */ (row).insertCell(0), "button", { textContent: "Show" }).onclick = () => {
      load(index + 1);
      transport.scrollIntoView({ block: "nearest" });
    };
  });
  clipChoice.onchange = () => load(clipChoice.selectedIndex);
  for (const { method } of screens) method.onchange = frameMethods;
  watch.onchange = zoom.onchange = draw;
  play.onclick = () => (request ? pause() : resume());
  scrubber.oninput = () => {
    pause();
    draw();
  };
  load(0);
  new ResizeObserver(draw).observe(screens[0].canvas);
  onThemeChange(draw);
}
