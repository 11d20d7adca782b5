// What the pictures of both worlds share.

import type { Point } from "../world/track.js";
import type { Sprite } from "../world/world.js";

export interface Scene {
  /** Where the player truly is. The camera follows it, and it is drawn as an outline. */
  truth: Sprite;
  sprites: Iterable<[number, Sprite]>;
  /** Where the player was drawn when each recent update was sent. */
  marks: Point[];
}

export interface Painter {
  scene(canvas: HTMLCanvasElement, scene: Scene): void;
  /** The whole world, with a dot for each entity. */
  map(canvas: HTMLCanvasElement, sprites: readonly Sprite[]): void;
}

export function disc(context: CanvasRenderingContext2D, { x, z }: Point, radius: number): void {
  context.beginPath();
  context.arc(x, z, radius, 0, 2 * Math.PI);
  context.fill();
}
