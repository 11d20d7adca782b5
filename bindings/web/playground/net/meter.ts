// Measures a lane against the truth, over the last few seconds.

import { type Race, STEPS_PER_SECOND } from "../world/race.js";
import { distance, type Point } from "../world/track.js";
import type { Lane } from "./lane.js";

export const WINDOW_STEPS = 10 * STEPS_PER_SECOND;

interface Figures {
  /** In both directions, for each car, in each second. */
  wireBytes: number;
  /** The sender's payload, for each car, in each second. */
  bytes: number;
  /** For the watched car, in each second. */
  updates: number;
  /** Metres from where the watched car is. */
  error: number;
  /** Radians from the way that it faces. */
  angle: number;
  /** Metres from where it was, the lane's delay earlier. */
  pathError: number;
  /** Milliseconds. */
  delay: number;
}

type ErrorName = "error" | "angle" | "pathError";

/** Each error is a mean, and has its 99th percentile beside it. */
export type Reading = Figures & Record<`${ErrorName}P99`, number>;

/** The figures of one step. Its bytes and updates are running totals. */
interface Sample extends Figures {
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
      wireBytes: lane.wireBytes / race.cars.length,
      bytes: lane.bytes / race.cars.length,
      updates: lane.updates(this.#entity),
      error: distance(drawn, truth),
      angle: Math.acos(Math.cos(drawn.yaw - car.yaw)),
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
    const mean = (key: ErrorName): number => samples.reduce((sum, each) => sum + each[key], 0) / samples.length;
    const p99 = (key: ErrorName): number =>
      Float64Array.from(samples, (each) => each[key]).sort()[Math.ceil(0.99 * samples.length) - 1] ?? NaN;
    return {
      wireBytes: (last.wireBytes - first.wireBytes) / seconds,
      bytes: (last.bytes - first.bytes) / seconds,
      updates: (last.updates - first.updates) / seconds,
      error: mean("error"),
      errorP99: p99("error"),
      angle: mean("angle"),
      angleP99: p99("angle"),
      pathError: mean("pathError"),
      pathErrorP99: p99("pathError"),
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
