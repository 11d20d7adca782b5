// Measures a lane against the truth, over the last few seconds.

import { distance, type Point } from "../world/track.js";
import { PLAYER, type Sprite, STEPS_PER_SECOND } from "../world/world.js";
import type { Lane } from "./lane.js";

export const WINDOW_STEPS = 10 * STEPS_PER_SECOND;
/** A new connection is dearer and less exact for about this long, which is left out. */
export const WARM_UP_STEPS = 2 * STEPS_PER_SECOND;

interface Figures {
  /** In both directions, for each entity, in each second. */
  wireBytes: number;
  /** The sender's payload, for each entity, in each second. */
  bytes: number;
  /** For the player, in each second. */
  updates: number;
  /** Metres from where the player is. */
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
  readonly #past: Point[] = [];

  step(truths: Sprite[], lane: Lane): void {
    const [truth, drawn] = [truths[PLAYER], lane.sprites.get(PLAYER)];
    if (!truth) return;
    keep(this.#past, truth);
    if (!drawn || this.#past.length < WARM_UP_STEPS) return;
    keep(this.samples, {
      wireBytes: lane.wireBytes / truths.length,
      bytes: lane.bytes / truths.length,
      updates: lane.updates(PLAYER),
      error: distance(drawn, truth),
      angle: Math.acos(Math.cos(drawn.yaw - truth.yaw)),
      pathError: distance(drawn, this.#earlier(lane.delay) ?? truth),
      delay: lane.delay,
      drawn,
      truth,
    });
  }

  /** There is none until the player has been measured for half a second. */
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
