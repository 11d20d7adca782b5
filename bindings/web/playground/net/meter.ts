// Measures a lane against the truth, over the last few seconds.

import { type Race, STEPS_PER_SECOND } from "../world/race.js";
import { distance, type Point } from "../world/track.js";
import type { Lane } from "./lane.js";

export const WINDOW_STEPS = 10 * STEPS_PER_SECOND;

export interface Reading {
  /** For each car, in each second. */
  bytes: number;
  /** For the watched car, in each second. */
  updates: number;
  /** Mean metres from where the watched car is. */
  error: number;
  /** Mean metres from where it was, the lane's delay earlier. */
  pathError: number;
  /** Milliseconds. */
  delay: number;
}

/** As a `Reading`, for one step. Its bytes and updates are running totals. */
interface Sample extends Reading {
  drawn: Point;
  truth: Point;
}

export class Meter {
  /** One for each step, oldest first. */
  readonly samples: Sample[] = [];
  readonly #entity: number;
  readonly #past: Point[] = [];

  constructor(entity: number) {
    this.#entity = entity;
  }

  step(race: Race, lane: Lane): void {
    const [car, drawn] = [race.cars[this.#entity], lane.sprites.get(this.#entity)];
    if (!car) return;
    const truth = { x: car.x, z: car.z };
    keep(this.#past, truth);
    if (!drawn) return;
    keep(this.samples, {
      bytes: lane.bytes / race.cars.length,
      updates: lane.updates(this.#entity),
      error: distance(drawn, truth),
      pathError: distance(drawn, this.#earlier(lane.delay) ?? truth),
      delay: lane.delay,
      drawn,
      truth,
    });
  }

  /** There is none until the car has been drawn for half a second. */
  read(): Reading | undefined {
    const { samples } = this;
    const [first, last, seconds] = [samples[0], samples.at(-1), (samples.length - 1) / STEPS_PER_SECOND];
    if (!first || !last || seconds < 0.5) return undefined;
    const mean = (key: keyof Reading): number => samples.reduce((sum, each) => sum + each[key], 0) / samples.length;
    return {
      bytes: (last.bytes - first.bytes) / seconds,
      updates: (last.updates - first.updates) / seconds,
      error: mean("error"),
      pathError: mean("pathError"),
      delay: last.delay,
    };
  }

  #earlier(milliseconds: number): Point | undefined {
    const at = Math.max(0, this.#past.length - 1 - (milliseconds * STEPS_PER_SECOND) / 1000);
    const [from, to, share] = [this.#past[Math.floor(at)], this.#past[Math.ceil(at)], at % 1];
    return from && to && { x: from.x + (to.x - from.x) * share, z: from.z + (to.z - from.z) * share };
  }
}

function keep<T>(window: T[], item: T): void {
  if (window.push(item) > WINDOW_STEPS) window.shift();
}
