// One method at work: a sender and a receiver, joined only by bytes on a link.

import { Config, Receiver, Sender } from "forerun";

import { KIND, type Race, STEPS_PER_SECOND } from "../world/race.js";
import { seeded } from "../world/random.js";
import type { Point } from "../world/track.js";
import { Link, type LinkSettings } from "./link.js";
import type { Method } from "./methods.js";

const VIEWER = 1;
/** UDP and IPv4. Acknowledgements are taken to share a datagram with the player's inputs, so they pay none. */
const HEADER_BYTES = 28;
/** The receiver's clock has nothing to do with the sender's. */
const CLOCK_OFFSET = 86_400_000;

/** A car as it is drawn. */
export interface Sprite extends Point {
  yaw: number;
}

export class Lane {
  /** What the receiver would draw in this step, by entity. */
  readonly sprites = new Map<number, Sprite>();
  readonly #sender: Sender;
  readonly #receiver: Receiver;
  readonly #method: Method;
  readonly #down = new Link(seeded(1));
  readonly #up = new Link(seeded(2));
  #wireBytes = 0;

  constructor(race: Race, method: Method, profile: ArrayBuffer, tolerance: number) {
    const config = new Config(method.options(profile, tolerance));
    [this.#sender, this.#receiver] = [new Sender(config), new Receiver(config)];
    config.dispose();
    this.#method = method;
    this.#sender.addViewer(VIEWER);
    race.cars.forEach((car, entity) => this.#sender.spawn(race.now, entity, KIND, car.state));
  }

  /** The payload so far in both directions, plus the headers of the sender's packets, for all cars. */
  get wireBytes(): number {
    return this.#wireBytes;
  }

  /** The sender's payload so far, for all cars. */
  get bytes(): number {
    return this.#sender.stats(VIEWER).bytes;
  }

  /** Updates sent so far for one car. */
  updates(entity: number): number {
    return this.#sender.entityStats(VIEWER, entity).updates;
  }

  /** How many milliseconds behind the present the receiver draws. */
  get delay(): number {
    return this.#receiver.delay(KIND);
  }

  /** Follows one step of the race. */
  step(race: Race, link: LinkSettings): void {
    this.#send(race, link);
    this.#receive(race.now, link);
  }

  dispose(): void {
    this.#sender.dispose();
    this.#receiver.dispose();
  }

  #send({ now, cars, steps }: Race, link: LinkSettings): void {
    for (const { arrival, packet } of this.#up.step(now)) this.#sender.receive(arrival, VIEWER, packet);
    cars.forEach((car, entity) => this.#sender.update(now, entity, car.state));
    if (steps % (STEPS_PER_SECOND / this.#method.ticksPerSecond) !== 0) return;
    this.#sender.tick(now);
    for (const packet of this.#sender.packets(VIEWER)) {
      this.#wireBytes += HEADER_BYTES + packet.length;
      this.#down.send(now, packet, link);
    }
  }

  #receive(now: number, link: LinkSettings): void {
    for (const { arrival, packet } of this.#down.step(now)) this.#receiver.receive(arrival + CLOCK_OFFSET, packet);
    this.#receiver.setDelay(this.#method.delay(link));
    this.sprites.clear();
    for (const { entity, position, orientation } of this.#receiver.advance(now + CLOCK_OFFSET).poses) {
      const yaw = orientation ? 2 * Math.atan2(orientation[1], orientation[3]) : 0;
      this.sprites.set(Number(entity), { x: position[0], z: position[2], yaw });
    }
    const ack = this.#receiver.packet(now + CLOCK_OFFSET);
    if (!ack) return;
    this.#wireBytes += ack.length;
    this.#up.send(now, ack, link);
  }
}
