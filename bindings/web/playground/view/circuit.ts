// Draws the circuit and its cars from above.

import { CAR_LENGTH, CAR_WIDTH } from "../world/car.js";
import { CENTRE_LINE, FENCE, type Point, ROAD_WIDTH } from "../world/track.js";
import { PLAYER, type Sprite } from "../world/world.js";
import { colourOf, freshContext } from "./dom.js";
import { disc, type Painter, type Scene } from "./scene.js";

/** How much of the world the shorter side of a canvas shows. */
const VIEW_METRES = 30;
const GRID_METRES = 5;

const road = new Path2D();
for (const { x, z } of CENTRE_LINE) road.lineTo(x, z);
road.closePath();

const outline = new Path2D();
outline.roundRect(-CAR_WIDTH / 2, -CAR_LENGTH / 2, CAR_WIDTH, CAR_LENGTH, [0.7, 0.7, 0.35, 0.35]);
const windows = new Path2D("M-.74 -.95H.74L.6 -.25H-.6Z M-.58 1.05H.58L.68 1.5H-.68Z");

export const CIRCUIT: Painter = { scene: drawScene, map: drawMap };

function drawScene(canvas: HTMLCanvasElement, { truth, sprites, marks }: Scene): void {
  const [context, colour] = [freshContext(canvas), (name: string): string => colourOf(canvas, name)];
  const scale = Math.min(canvas.clientWidth, canvas.clientHeight) / VIEW_METRES;
  context.translate(canvas.clientWidth / 2, canvas.clientHeight / 2);
  context.scale(scale, scale);
  context.translate(-truth.x, -truth.z);
  drawGround(context, colour, truth, Math.max(canvas.clientWidth, canvas.clientHeight) / scale / 2);

  context.fillStyle = colour("ink");
  for (const mark of marks) disc(context, mark, 0.28);
  for (const [entity, sprite] of sprites) {
    placed(context, sprite, () => {
      context.fillStyle = colour(entity === PLAYER ? "ink" : "rival");
      context.fill(outline);
      context.fillStyle = colour("road");
      context.fill(windows);
    });
  }
  placed(context, truth, () => stroke(context, outline, colour("text"), 1.5 / scale));
}

function drawMap(canvas: HTMLCanvasElement, cars: readonly Point[]): void {
  const context = freshContext(canvas);
  const scale = Math.min(canvas.clientWidth / FENCE.x, canvas.clientHeight / FENCE.z) / 2;
  context.translate(canvas.clientWidth / 2, canvas.clientHeight / 2);
  context.scale(scale, scale);
  stroke(context, road, colourOf(canvas, "rule"), ROAD_WIDTH);
  cars.forEach((car, entity) => {
    context.fillStyle = colourOf(canvas, entity === PLAYER ? "ink" : "rival");
    disc(context, car, (entity === PLAYER ? 5 : 3) / scale);
  });
}

function drawGround(
  context: CanvasRenderingContext2D,
  colour: (name: string) => string,
  camera: Point,
  reach: number,
): void {
  // Tufts, so that motion shows away from the road too.
  context.fillStyle = colour("tuft");
  const first = (centre: number): number => GRID_METRES * Math.floor((centre - reach) / GRID_METRES);
  for (let x = first(camera.x); x < camera.x + reach; x += GRID_METRES) {
    for (let z = first(camera.z); z < camera.z + reach; z += GRID_METRES) context.fillRect(x, z, 0.35, 0.35);
  }
  stroke(context, road, colour("kerb"), ROAD_WIDTH + 1);
  stroke(context, road, colour("road"), ROAD_WIDTH);
  stroke(context, road, colour("kerb"), 0.25, [2.5, 3.5]);
  context.lineWidth = 0.8;
  context.strokeStyle = colour("muted");
  context.strokeRect(-FENCE.x, -FENCE.z, 2 * FENCE.x, 2 * FENCE.z);
}

function stroke(
  context: CanvasRenderingContext2D,
  path: Path2D,
  ink: string,
  width: number,
  dashes: number[] = [],
): void {
  context.strokeStyle = ink;
  context.lineWidth = width;
  context.setLineDash(dashes);
  context.stroke(path);
  context.setLineDash([]);
}

function placed(context: CanvasRenderingContext2D, { x, z, yaw }: Sprite, draw: () => void): void {
  context.save();
  context.translate(x, z);
  context.rotate(-yaw);
  draw();
  context.restore();
}
