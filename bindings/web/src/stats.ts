import * as c from "./abi.js";
import { readF64, readU32 } from "./memory.js";
import { readId, readMilliseconds } from "./values.js";

/** One entity on one connection. */
export interface EntityStats {
  /** Its share of the packets, without their headers. */
  bytes: number;
  /** With repeats. */
  updates: number;
  /** On a sender, how far the curve was off when it was replaced. On a receiver, the distance that was blended. */
  meanCorrection: number;
  largestCorrection: number;
  /** Milliseconds: on a sender, that updates waited for budget; on a receiver, that it was drawn with some missing. */
  starved: number;
}

/** One connection, as one of its ends sees it. Counts run from when it was opened. */
export interface ConnectionStats {
  /** From the sender to the receiver, without the transport's headers. */
  bytes: number;
  packets: number;
  /** From the receiver to the sender. */
  ackBytes: number;
  /** Milliseconds, of late. */
  roundTrip: number;
  /** Milliseconds, of late. */
  jitter: number;
  /** The share of the sender's packets that were lost of late, from 0 to 1. */
  loss: number;
  /** How often the two ends were found to hold different histories, which was then mended. */
  divergences: number;
  /** The receiver is being served without the sender's profile, which costs more bytes. See `Receiver.setProfile`. */
  lacksProfile: boolean;
  /** The sum over every entity that it has carried. */
  entities: EntityStats;
}

/** Why no update has come: none was needed, one was lost, the budget had no room, or no packets are coming. */
export type Silence = "on-curve" | "lost" | "out-of-budget" | "stale";

const SILENCES: Record<number, Silence> = {
  [c.SILENCE_ON_CURVE]: "on-curve",
  [c.SILENCE_LOST]: "lost",
  [c.SILENCE_OUT_OF_BUDGET]: "out-of-budget",
};

const readCount = (at: number): number => Number(readId(at));

/** @internal */
export const readSilence = (at: number): Silence => SILENCES[readU32(at)] ?? "stale";

/** @internal */
export const readEntityStats = (at: number): EntityStats => ({
  bytes: readCount(at + c.entity_stats.bytes),
  updates: readCount(at + c.entity_stats.updates),
  meanCorrection: readF64(at + c.entity_stats.mean_correction),
  largestCorrection: readF64(at + c.entity_stats.largest_correction),
  starved: readMilliseconds(at + c.entity_stats.starved),
});

/** @internal */
export const readStats = (at: number): ConnectionStats => ({
  bytes: readCount(at + c.stats.bytes),
  packets: readCount(at + c.stats.packets),
  ackBytes: readCount(at + c.stats.ack_bytes),
  roundTrip: readMilliseconds(at + c.stats.round_trip),
  jitter: readMilliseconds(at + c.stats.jitter),
  loss: readF64(at + c.stats.loss),
  divergences: readCount(at + c.stats.divergences),
  lacksProfile: readCount(at + c.stats.lacks_profile) !== 0,
  entities: readEntityStats(at + c.stats.entities),
});
