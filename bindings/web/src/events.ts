import * as c from "./abi.js";
import { readU32 } from "./memory.js";
import { type Id, type Kind, readId } from "./values.js";

/** Something that the game should act on, reported in the frame that draws it. Later releases may add types. */
export type ReceiverEvent =
  /** The entity has begun, or has come into view for the first time. */
  | { type: "spawned"; entity: Id; kind: Kind }
  /** It has ended, or has been out of view for so long that it is forgotten. */
  | { type: "despawned"; entity: Id }
  /** It has left this viewer's interest, and has no pose until it is shown. */
  | { type: "hidden"; entity: Id }
  | { type: "shown"; entity: Id }
  /** It was cut to a new place. */
  | { type: "teleported"; entity: Id }
  /** This viewer now owns it. Start from `Receiver.state`, and give the epoch to `Sender.setEpoch`. */
  | { type: "granted"; entity: Id; epoch: number }
  /** This viewer no longer owns it. Give its last state to `Receiver.continueFrom`. */
  | { type: "revoked"; entity: Id }
  /** Playback jumped to the present, as it does when a hidden tab is shown again. */
  | { type: "resynced" };

/** @internal */
export function readEvent(at: number, kindNames: ReadonlyMap<number, string>): ReceiverEvent | undefined {
  const [entity, kind] = [readId(at + c.event.entity), readU32(at + c.event.kind)];
  switch (readU32(at + c.event.type)) {
    case c.EVENT_SPAWNED:
      return { type: "spawned", entity, kind: kindNames.get(kind) ?? kind };
    case c.EVENT_DESPAWNED:
      return { type: "despawned", entity };
    case c.EVENT_HIDDEN:
      return { type: "hidden", entity };
    case c.EVENT_SHOWN:
      return { type: "shown", entity };
    case c.EVENT_TELEPORTED:
      return { type: "teleported", entity };
    case c.EVENT_GRANTED:
      return { type: "granted", entity, epoch: readU32(at + c.event.epoch) };
    case c.EVENT_REVOKED:
      return { type: "revoked", entity };
    case c.EVENT_RESYNCED:
      return { type: "resynced" };
    default:
      return undefined;
  }
}
