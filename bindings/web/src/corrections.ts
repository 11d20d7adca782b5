import * as c from "./abi.js";
import type { Names } from "./channels.js";
import { readF64, readU32 } from "./memory.js";
import { type Id, type Kind, readId } from "./values.js";

/**
 * The likeliest reason for a correction: the entity moved as no one could foresee, a packet was late or lost, the
 * budget had no room, or playback moved to a new estimate of the sender's clock. Later releases may add more.
 */
export type Cause = "unforeseen" | "late-packet" | "lost-packet" | "budget" | "clock";

/** A jump that a receiver had to blend, or could not. */
export interface Correction {
  entity: Id;
  kind: Kind;
  /** How far it had been drawn from where it should have been. */
  distance: number;
  cause: Cause;
}

const CAUSES: Record<number, Cause> = {
  [c.CAUSE_LATE_PACKET]: "late-packet",
  [c.CAUSE_LOST_PACKET]: "lost-packet",
  [c.CAUSE_BUDGET]: "budget",
  [c.CAUSE_CLOCK]: "clock",
};

/** @internal */
export function readCorrection(at: number, names: Names): Correction {
  const kind = readU32(at + c.correction.kind);
  return {
    entity: readId(at + c.correction.entity),
    kind: names.kinds.get(kind) ?? kind,
    distance: readF64(at + c.correction.distance),
    cause: CAUSES[readU32(at + c.correction.cause)] ?? "unforeseen",
  };
}
