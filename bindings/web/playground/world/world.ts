// What the race and the yard have in common: each is a true world, which every method is trying to show.

import type { ConfigOptions, Level, Quaternion, State, Vector } from "forerun";

import type { Controls } from "./car.js";
import type { Point } from "./track.js";

export const STEPS_PER_SECOND = 60;
/** The entity that the keys control. */
export const PLAYER = 3;

/** An entity as it is drawn. Its `z` is down the picture. */
export interface Sprite extends Point {
  yaw: number;
}

/** One step of a world. An entity's id is its index in `states`. */
export interface Moment {
  steps: number;
  /** Milliseconds since the start. */
  now: number;
  states: State[];
}

/** Moves a world on by one step, at a time in seconds. */
export type Simulation = (time: number) => State[];

export interface World {
  kind: string;
  inputs: string[];
  /** What every method's config shares. */
  options: ConfigOptions;
  /** Adds the floors and walls that receivers keep entities out of. */
  build?: (level: Level) => void;
  /** Starts it with eight entities. The player's follows `keys`, or a script while that gives nothing. */
  start(keys: () => Controls | undefined): Simulation;
  /** Starts it for a recording, with other seeds and wilder play. */
  rehearse(): Simulation;
  sprite(position: Vector, orientation?: Quaternion): Sprite;
}

export const yawOf = (orientation?: Quaternion): number =>
  orientation ? 2 * Math.atan2(orientation[1], orientation[3]) : 0;

export const spritesOf = (world: World, { states }: Moment): Sprite[] =>
  states.map(({ position, orientation }) => world.sprite(position as Vector, orientation as Quaternion));

/** The moments of a simulation, without end. */
export function* momentsOf(simulation: Simulation): Generator<Moment, never> {
  for (let steps = 1; ; steps++) {
    yield { steps, now: (1000 * steps) / STEPS_PER_SECOND, states: simulation(steps / STEPS_PER_SECOND) };
  }
}
