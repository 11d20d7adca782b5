// Characters who run and jump over blocks, seen from the side.

import type { Level, State } from "forerun";

import type { Controls } from "./car.js";
import { between, type Random, seeded } from "./random.js";
import { PLAYER, type Simulation, STEPS_PER_SECOND, type World, yawOf } from "./world.js";

export const [RUNNER_RADIUS, RUNNER_HEIGHT] = [0.3, 1.6];
/** Where each level stretch of ground begins, and its height. The first and the last are walls. */
// prettier-ignore
const STRETCHES: [x: number, y: number][] = [
  [-40, 9], [-20, 0], [-14, 1], [-11, 0], [-5, 0.8], [-2, 1.8], [2, 0], [9, 1.2], [12, 0], [20, 9], [40, 9],
];
/** The ground's corners, from left to right. */
export const GROUND = STRETCHES.flatMap(([x, y], index): [number, number][] => [
  [x, STRETCHES[index - 1]?.[1] ?? y],
  [x, y],
]).slice(1, -1);

const [SPEED, JUMP_SPEED, GRAVITY] = [6, 9.5, 22];
/** In m/s², on the ground and in the air. */
const [GRIP, AIR_GRIP] = [50, 16];

type Pilot = (runner: Runner, time: number) => Controls;

/** The highest ground under a runner at `x`. */
function floorAt(x: number): number {
  const heightAt = (edge: number): number => STRETCHES.findLast(([from]) => from <= edge)?.[1] ?? 0;
  return Math.max(heightAt(x - RUNNER_RADIUS), heightAt(x + RUNNER_RADIUS));
}

class Runner {
  x: number;
  y: number;
  #velocity = { x: 0, y: 0 };
  #yaw = -Math.PI / 2;

  constructor(x: number) {
    [this.x, this.y] = [x, floorAt(x)];
  }

  step({ steer, throttle, handbrake }: Controls, seconds: number): State {
    const [velocity, isStanding, jump] = [this.#velocity, this.y <= floorAt(this.x), throttle > 0 || handbrake];
    const towards = (from: number, to: number, rate: number): number =>
      from + Math.max(-rate * seconds, Math.min(rate * seconds, to - from));
    velocity.x = towards(velocity.x, SPEED * steer, isStanding ? GRIP : AIR_GRIP);
    velocity.y = isStanding && jump ? JUMP_SPEED : velocity.y - GRAVITY * seconds;
    if (floorAt(this.x + velocity.x * seconds) > this.y) velocity.x = 0;
    this.x += velocity.x * seconds;
    this.y += velocity.y * seconds;
    if (this.y <= floorAt(this.x)) [this.y, velocity.y] = [floorAt(this.x), 0];
    if (steer !== 0) this.#yaw = towards(this.#yaw, (-steer * Math.PI) / 2, 15);
    return {
      position: [this.x, this.y, 0],
      orientation: [0, Math.sin(this.#yaw / 2), 0, Math.cos(this.#yaw / 2)],
      velocity: [velocity.x, velocity.y, 0],
      inputs: [steer, Number(jump)],
    };
  }
}

/** Runs one way for a while, jumps at blocks and for fun, and sometimes waits. */
function wanderer(random: Random): Pilot {
  let [steer, nextMood, nextHop] = [0, 0, 0];
  return ({ x, y }, time) => {
    if (time >= nextMood) {
      [steer, nextMood] = [
        random() < 0.15 ? 0 : Math.sign(between(random, -24, 24) - x),
        time + between(random, 0.3, 3),
      ];
    }
    if (time >= nextHop + 0.15) nextHop = time + between(random, 0.3, 5);
    return { steer, throttle: Number(time >= nextHop || floorAt(x + 1.4 * steer) > y), handbrake: false };
  };
}

function yard(pilots: Pilot[]): Simulation {
  const runners = pilots.map((pilot, index) => ({ pilot, runner: new Runner(3.5 * index - 17) }));
  return (time) => runners.map(({ pilot, runner }) => runner.step(pilot(runner, time), 1 / STEPS_PER_SECOND));
}

/** The ground, drawn out to each side of the picture's plane. */
function build(level: Level): void {
  const coordinates = GROUND.flatMap(([x, y]) => [x, y, 4, x, y, -4]);
  const indices = GROUND.slice(1).flatMap((_, edge) => [0, 2, 3, 0, 3, 1].map((corner) => 2 * edge + corner));
  level.addMesh(coordinates, indices);
}

export const YARD: World = {
  kind: "runner",
  inputs: ["run", "jump"],
  options: { shape: { centre: [0, RUNNER_HEIGHT / 2, 0], radius: RUNNER_RADIUS, height: RUNNER_HEIGHT } },
  build,
  start(keys) {
    const [pilots, own] = [Array.from({ length: 8 }, (_, index) => wanderer(seeded(index + 1))), wanderer(seeded(9))];
    return yard(pilots.with(PLAYER, (runner, time) => keys() ?? own(runner, time)));
  },
  rehearse: () => yard(Array.from({ length: 10 }, (_, index) => wanderer(seeded(1000 + index)))),
  sprite: ([x, y], orientation) => ({ x, z: -y, yaw: yawOf(orientation) }),
};
