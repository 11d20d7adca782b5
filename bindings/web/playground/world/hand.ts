// A tracked right hand, seen from behind with its fingers up. It waves by itself until a pointer takes it.

import type { Joint, Quaternion, Vector } from "forerun";

/** Each finger's angle from straight up, in radians, and its bones in metres from the wrist outwards. */
const FINGERS: readonly (readonly [number, readonly number[]])[] = [
  [0.85, [0.035, 0.04, 0.032, 0.026]],
  [0.24, [0.025, 0.066, 0.04, 0.024, 0.021]],
  [0.03, [0.025, 0.065, 0.044, 0.027, 0.023]],
  [-0.18, [0.025, 0.06, 0.041, 0.026, 0.022]],
  [-0.4, [0.025, 0.054, 0.032, 0.019, 0.02]],
];
/** Radians at each knuckle of a fist. */
const FIST = 1.15;
/** The share of the way to its goal that it goes in a step, twice over, so that it starts and stops gently. */
const EASING = 0.25;

/** The 25 joints of WebXR's hand. */
export const HAND: Joint[] = [{ name: "wrist" }];
for (const [finger, [, bones]] of FINGERS.entries()) {
  bones.forEach((_, at) => HAND.push({ name: `${finger}.${at}`, parent: at === 0 ? 0 : HAND.length - 1, bone: true }));
}

export interface Tracked {
  position: Vector;
  orientation: Quaternion;
}

/** The wrist's metres to the right and up, and how far the hand is closed, from 0 to 1. */
export type Grip = [number, number, number];

/** Turned by `lean` in the picture's plane, and then bent away by `bend`. */
function turned(lean: number, bend: number): Quaternion {
  const [sz, cz, sx, cx] = [Math.sin(lean / 2), Math.cos(lean / 2), Math.sin(-bend / 2), Math.cos(bend / 2)];
  return [cz * sx, sz * sx, sz * cx, cz * cx];
}

export class Hand {
  /** Where a pointer wants it. */
  goal: Grip | undefined;
  #eased: [Grip, Grip] = [
    [0, 0, 0],
    [0, 0, 0],
  ];

  step(now: number): Tracked[] {
    const seconds = now / 1000;
    const wave: Grip = [0.12 * Math.sin(1.9 * seconds), 0.03 * Math.sin(1.3 * seconds), Math.sin(0.8 * seconds) ** 4];
    const ease = (from: Grip, to: Grip): Grip => from.map((part, at) => part + EASING * ((to[at] ?? 0) - part)) as Grip;
    const [first, second] = this.#eased;
    this.#eased = [ease(first, this.goal ?? wave), ease(second, first)];

    const [x, y, closed] = this.#eased[1];
    const joints: Tracked[] = [{ position: [x, y, 0], orientation: turned(-2 * x, 0) }];
    for (const [splay, bones] of FINGERS) {
      let [position, bend]: [Vector, number] = [[x, y, 0], 0];
      const lean = splay - 2 * x;
      bones.forEach((length, at) => {
        const [flat, away] = [length * Math.cos(bend), length * Math.sin(bend)];
        position = [position[0] - flat * Math.sin(lean), position[1] + flat * Math.cos(lean), position[2] - away];
        if (at > 0) bend += FIST * closed;
        joints.push({ position, orientation: turned(lean, bend) });
      });
    }
    return joints;
  }
}
