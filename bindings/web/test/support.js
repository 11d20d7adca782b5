import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { Config, ForerunError, init, Receiver, Sender } from "forerun";

await init();

export const PROFILE = readFileSync(new URL("../../../crates/forerun/tests/fixtures/cars-v1.profile", import.meta.url));
export const VIEWER = 1;
export const TICK = 25;

export function assertNear(actual, expected, within) {
  const [got, wanted] = [[actual].flat(), [expected].flat()];
  const isNear = got.length === wanted.length && got.every((value, at) => Math.abs(value - wanted[at]) <= within);
  assert.ok(isNear, `${got} is not within ${within} of ${wanted}`);
}

export function assertRefused(code, message, call) {
  assert.throws(call, (error) => {
    assert.ok(error instanceof ForerunError, error);
    assert.equal(error.code, code, error.message);
    assert.match(error.message, message);
    return true;
  });
}

/** Goes round a circle of 20 m at 10 m/s, facing along it. */
export function circling(now, phase = 0) {
  const angle = now / 2000 + phase;
  return {
    position: [20 * Math.cos(angle), 1, -20 * Math.sin(angle)],
    orientation: [0, Math.sin(angle / 2), 0, Math.cos(angle / 2)],
    velocity: [-10 * Math.sin(angle), 0, -10 * Math.cos(angle)],
    angularVelocity: [0, 0.5, 0],
  };
}

/** A sender and a receiver, with a link that takes one tick each way. */
export class Game {
  now = 0;
  events = [];
  /** Every packet that the sender has made. */
  sent = [];
  isHidden = false;
  isCut = false;
  #down = [];
  #up = [];

  constructor(options = {}, receiverOptions = options) {
    this.sender = new Sender(new Config(options));
    this.receiver = new Receiver(new Config(receiverOptions));
    this.sender.addViewer(VIEWER);
  }

  /** Runs for some milliseconds, calling `move` before each tick, and returns the last frame's poses. */
  run(milliseconds, move = () => {}) {
    const { sender, receiver } = this;
    for (const end = this.now + milliseconds; this.now < end;) {
      const now = (this.now += TICK);
      for (const ack of this.#up.splice(0)) sender.receive(now, VIEWER, ack);
      for (const packet of this.#down.splice(0)) {
        receiver.receive(now, packet);
        const ack = receiver.packet(now);
        if (ack) this.#up.push(ack);
      }
      move(now);
      sender.tick(now);
      const packets = sender.packets(VIEWER);
      this.sent.push(...packets);
      if (!this.isCut) this.#down = packets;
      if (this.isHidden) continue;
      const { events, poses } = receiver.advance(now);
      this.events.push(...events);
      this.poses = poses;
    }
    return this.poses;
  }
}
