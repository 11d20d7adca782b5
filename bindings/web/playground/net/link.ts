// One direction of a simulated network link.

import { ForerunError } from "forerun";

import type { Random } from "../world/random.js";

export interface LinkSettings {
  /** Milliseconds, one way. */
  latency: number;
  /** A trip differs from the latency by up to this many milliseconds, either way. */
  jitter: number;
  /** The share of packets lost. */
  loss: number;
}

interface Delivery {
  arrival: number;
  packet: Uint8Array;
}

export class Link {
  readonly #random: Random;
  readonly #inFlight: Delivery[] = [];
  #luck = { trip: 0, loss: 1 };

  constructor(random: Random) {
    this.#random = random;
  }

  send(now: number, packet: Uint8Array, { latency, jitter, loss }: LinkSettings): void {
    const arrival = now + Math.max(0, latency + jitter * this.#luck.trip);
    if (this.#luck.loss < loss) return;
    this.#inFlight.splice(this.#inFlight.findLastIndex((sent) => sent.arrival <= arrival) + 1, 0, { arrival, packet });
  }

  /** Hands over what has arrived by `now`, in order. Luck changes with each step, so every method meets the same. */
  step(now: number, receive: (arrival: number, packet: Uint8Array) => void): void {
    this.#luck = { trip: 2 * this.#random() - 1, loss: this.#random() };
    const arrived = this.#inFlight.splice(0, this.#inFlight.findLastIndex((sent) => sent.arrival <= now) + 1);
    for (const { arrival, packet } of arrived) {
      try {
        receive(arrival, packet);
      } catch (error) {
        // A packet that many others overtook may be refused, and is then as good as lost.
        if (!(error instanceof ForerunError && error.code === "packet")) throw error;
      }
    }
  }
}
