// One method at work: a sender and a receiver, joined only by bytes on a link.

import { Config, Level, Receiver, Sender } from "forerun";

import { seeded } from "../world/random.js";
import { type Moment, type Sprite, STEPS_PER_SECOND, type World } from "../world/world.js";
import { Link } from "./link.js";
import type { Method, Settings } from "./methods.js";

const VIEWER = 1;
/** UDP and IPv4. Acknowledgements are taken to share a datagram with the player's inputs, so they pay none. */
const HEADER_BYTES = 28;
/** The receiver's clock has nothing to do with the sender's. */
const CLOCK_OFFSET = 86_400_000;

export class Lane {
  /** What the receiver would draw in this step, by entity. */
  readonly sprites = new Map<number, Sprite>();
  readonly #sender: Sender;
  readonly #receiver: Receiver;
  readonly #world: World;
  readonly #method: Method;
  readonly #down = new Link(seeded(1));
  readonly #up = new Link(seeded(2));
  #wireBytes = 0;

  constructor(world: World, first: Moment, method: Method, profile: ArrayBuffer, tolerance: number) {
    const config = new Config({ ...world.options, ...method.options(profile, tolerance) });
    [this.#sender, this.#receiver] = [new Sender(config), new Receiver(config)];
    if (world.build) {
      const level = new Level(config);
      world.build(level);
      this.#receiver.setLevel(level);
      level.dispose();
    }
    config.dispose();
    [this.#world, this.#method] = [world, method];
    this.#sender.addViewer(VIEWER);
    first.states.forEach((state, entity) => this.#sender.spawn(first.now, entity, world.kind, state));
  }

  /** The payload so far in both directions, plus the headers of the sender's packets, for all entities. */
  get wireBytes(): number {
    return this.#wireBytes;
  }

  /** The sender's payload so far, for all entities. */
  get bytes(): number {
    return this.#sender.stats(VIEWER).bytes;
  }

  /** Updates sent so far for one entity. */
  updates(entity: number): number {
    return this.#sender.entityStats(VIEWER, entity).updates;
  }

  /** How many milliseconds behind the present the receiver draws. */
  get delay(): number {
    return this.#receiver.delay(this.#world.kind);
  }

  step(moment: Moment, settings: Settings): void {
    this.#send(moment, settings);
    this.#receive(moment.now, settings);
  }

  dispose(): void {
    this.#sender.dispose();
    this.#receiver.dispose();
  }

  #send({ now, states, steps }: Moment, settings: Settings): void {
    this.#up.step(now, (arrival, packet) => this.#sender.receive(arrival, VIEWER, packet));
    states.forEach((state, entity) => this.#sender.update(now, entity, state));
    if (steps % (STEPS_PER_SECOND / this.#method.ticksPerSecond) !== 0) return;
    this.#sender.tick(now);
    for (const packet of this.#sender.packets(VIEWER)) {
      this.#wireBytes += HEADER_BYTES + packet.length;
      this.#down.send(now, packet, settings);
    }
  }

  #receive(now: number, settings: Settings): void {
    this.#down.step(now, (arrival, packet) => this.#receiver.receive(arrival + CLOCK_OFFSET, packet));
    this.#receiver.setDelay(this.#method.delay(settings));
    this.sprites.clear();
    for (const { entity, position, orientation } of this.#receiver.advance(now + CLOCK_OFFSET).poses) {
      this.sprites.set(Number(entity), this.#world.sprite(position, orientation));
    }
    const ack = this.#receiver.packet(now + CLOCK_OFFSET);
    if (!ack) return;
    this.#wireBytes += ack.length;
    this.#up.send(now, ack, settings);
  }
}
