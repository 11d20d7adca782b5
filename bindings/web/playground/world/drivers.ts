// Scripted drivers. Like people at a keyboard, they hold each key fully or not at all, and react in their own time.

import type { Car, Controls } from "./car.js";
import { between, type Random } from "./random.js";
import { ahead, bearing, distance, nearest } from "./track.js";

/** Decides what to hold, at a time in seconds. */
export type Driver = (car: Car, time: number) => Controls;

const turnBetween = (from: number, to: number): number => Math.atan2(Math.sin(to - from), Math.cos(to - from));

/** Laps the circuit, with a pace, a line and reactions of its own. */
export function racer(random: Random): Driver {
  const [daring, reaction] = [between(random, 0.8, 1.1), between(random, 0.06, 0.14)];
  let [nextLook, side] = [0, between(random, -4, 4)];
  let slowLooks = 0;
  return (car, time) => {
    if (time < nextLook) return car.controls;
    nextLook = time + reaction * between(random, 0.5, 1.5);
    side = Math.max(-4, Math.min(4, side + between(random, -0.4, 0.4)));

    const here = nearest(car);
    const [near, far] = [ahead(here, 7 + 0.4 * car.speed), ahead(here, 14 + 1.3 * car.speed)];
    const aim = bearing(car, near) + side / Math.max(distance(car, near), 8);
    const error = turnBetween(car.yaw + 0.22 * car.yawRate, aim);
    slowLooks = car.speed < 1.5 ? slowLooks + 1 : 0;
    if (slowLooks > 10) {
      // It is against the fence, and backs off.
      [slowLooks, nextLook] = [0, time + 1.5];
      return { steer: Math.sign(error), throttle: -1, handbrake: false };
    }
    const bend = Math.abs(turnBetween(bearing(car, near), bearing(near, far)));
    const pace = daring * Math.max(13, 32 - 19 * bend);
    return {
      steer: Math.abs(error) < 0.06 ? 0 : -Math.sign(error),
      throttle: car.speed > pace + 3 ? -1 : car.speed > pace ? 0 : 1,
      handbrake: Math.abs(error) > 0.9 && car.speed > 12,
    };
  };
}

/** Races for a while, then swerves, brakes, reverses and skids anywhere, as a newcomer to the page does. */
export function joyrider(random: Random): Driver {
  const racing = racer(random);
  let [isRacing, nextMood, nextPress] = [true, 0, 0];
  return (car, time) => {
    if (time >= nextMood) [isRacing, nextMood] = [!isRacing, time + between(random, 3, 12)];
    if (isRacing) return racing(car, time);
    if (time < nextPress) return car.controls;
    nextPress = time + 0.08 + 1.4 * random() ** 2;
    const pedal = random();
    return {
      steer: Math.floor(3 * random()) - 1,
      throttle: random() < 0.5 ? car.controls.throttle : pedal < 0.65 ? 1 : pedal < 0.82 ? 0 : -1,
      handbrake: random() < 0.1,
    };
  };
}
