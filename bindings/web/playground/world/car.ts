// A flat arcade car: two axles whose tyres slip, and keys that ramp the steering.

import type { State } from "forerun";

import { FENCE, isOnRoad, type Point } from "./track.js";

/** What a player holds. */
export interface Controls {
  /** -1 (left) to 1 (right). */
  steer: number;
  /** -1 (brake, then reverse) to 1. */
  throttle: number;
  handbrake: boolean;
}

/** The names of a state's inputs, in order. */
export const INPUTS = ["steer", "throttle", "handbrake"];
export const CAR_LENGTH = 4.2;
export const CAR_WIDTH = 1.9;

const HALF_WHEELBASE = 1.3;
/** The moment of inertia for each kilogram, in square metres. */
const INERTIA = 1.6;
/** The most that one axle can push sideways, in m/s². */
const AXLE_GRIP = 8.5;
/** Full travels of the steering in a second. */
const STEERING_RATE = 5;
/** Cars bump as discs of this diameter. */
const BUMPER = 2.6;

const clamp = (value: number, limit: number): number => Math.max(-limit, Math.min(limit, value));

export class Car implements Point {
  x: number;
  z: number;
  yaw: number;
  vx = 0;
  vz = 0;
  yawRate = 0;
  controls: Controls = { steer: 0, throttle: 0, handbrake: false };
  #steering = 0;

  constructor(place: Point, yaw: number) {
    [this.x, this.z, this.yaw] = [place.x, place.z, yaw];
  }

  get speed(): number {
    return Math.hypot(this.vx, this.vz);
  }

  get state(): State {
    const { steer, throttle, handbrake } = this.controls;
    return {
      position: [this.x, 0, this.z],
      orientation: [0, Math.sin(this.yaw / 2), 0, Math.cos(this.yaw / 2)],
      velocity: [this.vx, 0, this.vz],
      angularVelocity: [0, this.yawRate, 0],
      inputs: [steer, throttle, Number(handbrake)],
    };
  }

  step(seconds: number): void {
    const { steer, throttle, handbrake } = this.controls;
    const [sin, cos, onRoad] = [Math.sin(this.yaw), Math.cos(this.yaw), isOnRoad(this)];
    let forward = -this.vx * sin - this.vz * cos;
    let leftward = -this.vx * cos + this.vz * sin;

    // The lock narrows with speed, to a little more than the tyres can hold.
    this.#steering += clamp(steer - this.#steering, STEERING_RATE * seconds);
    const wheels = -this.#steering * Math.min(0.6, 0.05 + 42 / Math.max(forward * forward, 1));
    const grip = AXLE_GRIP * (onRoad ? 1 : 0.75);
    const tyre = (sliding: number, limit: number): number =>
      -limit * Math.tanh((9 * sliding) / Math.max(Math.abs(forward), 5));
    const front = tyre(leftward + this.yawRate * HALF_WHEELBASE - forward * wheels, grip);
    const rear = tyre(leftward - this.yawRate * HALF_WHEELBASE, grip * (handbrake ? 0.5 : 1.25));

    const isBraking = throttle * forward < 0;
    const engine = throttle * (isBraking ? 15 : throttle > 0 ? Math.min(9, 150 / Math.max(forward, 1)) : 5);
    const air = forward * forward * (forward > 0 ? 0.004 : 0.04);
    const drag = 0.7 + air + (onRoad ? 0 : 0.22 * Math.abs(forward)) + (handbrake ? 5 : 0);
    forward += (engine - front * wheels) * seconds;
    forward -= clamp(forward, drag * seconds);
    leftward += (front + rear) * seconds;
    this.yawRate += (((front - rear) * HALF_WHEELBASE) / INERTIA) * seconds;

    [this.vx, this.vz] = [-forward * sin - leftward * cos, -forward * cos + leftward * sin];
    this.yaw += this.yawRate * seconds;
    this.x += this.vx * seconds;
    this.z += this.vz * seconds;
    if (Math.abs(this.x) > FENCE.x - 2) [this.x, this.vx] = [clamp(this.x, FENCE.x - 2), -0.4 * this.vx];
    if (Math.abs(this.z) > FENCE.z - 2) [this.z, this.vz] = [clamp(this.z, FENCE.z - 2), -0.4 * this.vz];
  }

  /** Pushes two cars apart, if they touch. */
  bump(other: Car, seconds: number): void {
    const [dx, dz] = [other.x - this.x, other.z - this.z];
    const gap = Math.hypot(dx, dz);
    if (gap >= BUMPER || gap === 0) return;
    const closing = ((this.vx - other.vx) * dx + (this.vz - other.vz) * dz) / gap;
    const push = (0.6 * Math.max(closing, 0) + 30 * (BUMPER - gap) * seconds) / gap;
    [this.vx, this.vz] = [this.vx - push * dx, this.vz - push * dz];
    [other.vx, other.vz] = [other.vx + push * dx, other.vz + push * dz];
  }
}
