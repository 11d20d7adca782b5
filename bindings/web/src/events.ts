import * as c from "./abi.js";
import type { Channel, Names } from "./channels.js";
import type { Fill, Handle } from "./handle.js";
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
  | { type: "resynced" }
  /** One of its pulses has fired. */
  | { type: "pulsed"; entity: Id; channel: Channel }
  /** This viewer now controls it, so the game predicts and draws it. */
  | { type: "controlled"; entity: Id }
  /** It has a new exact state, in `Receiver.confirmed`. */
  | { type: "confirmed"; entity: Id }
  /** This viewer no longer controls it. Give its last state to `Receiver.continueFrom`. */
  | { type: "released"; entity: Id };

/** @internal */
export const readEvents = (handle: Handle, names: Names, call: Fill): ReceiverEvent[] =>
  handle.list(c.event.SIZE, call, (at) => readEvent(at, names)).filter((event) => event !== undefined);

function readEvent(at: number, names: Names): ReceiverEvent | undefined {
  const [entity, kind] = [readId(at + c.event.entity), readU32(at + c.event.kind)];
  switch (readU32(at + c.event.type)) {
    case c.EVENT_SPAWNED:
      return { type: "spawned", entity, kind: names.kinds.get(kind) ?? kind };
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
    case c.EVENT_PULSED: {
      const channel = readU32(at + c.event.channel);
      return { type: "pulsed", entity, channel: names.channels.get(channel) ?? channel };
    }
    case c.EVENT_CONTROLLED:
      return { type: "controlled", entity };
    case c.EVENT_CONFIRMED:
      return { type: "confirmed", entity };
    case c.EVENT_RELEASED:
      return { type: "released", entity };
    default:
      return undefined;
  }
}
