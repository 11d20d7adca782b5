// Draws the yard and its runners from the side.

import { PLAYER, type Sprite } from "../world/world.js";
import { GROUND, RUNNER_HEIGHT, RUNNER_RADIUS } from "../world/yard.js";
import { colourOf, freshContext } from "./dom.js";
import { disc, type Painter, type Scene } from "./scene.js";

/** How much of the world the shorter side of a picture shows, and the map's width. */
const [VIEW_METRES, MAP_METRES] = [8, 44];

const ground = new Path2D("M40 20H-40");
for (const [x, y] of GROUND) ground.lineTo(x, -y);

export const BLOCKS: Painter = { scene: drawScene, map: drawMap };

/** Puts the point `x` across and 2 m up in the middle. */
function begin(canvas: HTMLCanvasElement, x: number, scale: number): CanvasRenderingContext2D {
  const context = freshContext(canvas);
  context.translate(canvas.clientWidth / 2, canvas.clientHeight / 2);
  context.scale(scale, scale);
  context.translate(-x, 2);
  context.fillStyle = colourOf(canvas, "tuft");
  context.fill(ground);
  return context;
}

function body({ x, z }: Sprite): Path2D {
  const path = new Path2D();
  path.roundRect(x - RUNNER_RADIUS, z - RUNNER_HEIGHT, 2 * RUNNER_RADIUS, RUNNER_HEIGHT, RUNNER_RADIUS);
  return path;
}

function drawScene(canvas: HTMLCanvasElement, { truth, sprites, marks }: Scene): void {
  const scale = Math.min(canvas.clientWidth, canvas.clientHeight) / VIEW_METRES;
  const context = begin(canvas, truth.x, scale);
  context.fillStyle = colourOf(canvas, "ink");
  for (const mark of marks.slice(-20)) disc(context, mark, 0.07);
  // The player is drawn last, since runners pass through each other.
  for (const [entity, sprite] of [...sprites].sort(([a], [b]) => Number(a === PLAYER) - Number(b === PLAYER))) {
    context.fillStyle = colourOf(canvas, entity === PLAYER ? "ink" : "rival");
    context.fill(body(sprite));
    context.fillStyle = colourOf(canvas, "road");
    disc(context, { x: sprite.x - 0.16 * Math.sin(sprite.yaw), z: sprite.z - 0.8 * RUNNER_HEIGHT }, 0.08);
  }
  [context.strokeStyle, context.lineWidth] = [colourOf(canvas, "text"), 1.5 / scale];
  context.stroke(body(truth));
}

function drawMap(canvas: HTMLCanvasElement, sprites: readonly Sprite[]): void {
  const context = begin(canvas, 0, canvas.clientWidth / MAP_METRES);
  sprites.forEach((sprite, entity) => {
    context.fillStyle = colourOf(canvas, entity === PLAYER ? "ink" : "rival");
    context.fill(body(sprite));
  });
}
