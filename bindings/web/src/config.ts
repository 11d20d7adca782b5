import * as c from "./abi.js";
import { channelHash, type ChannelType, declaration, type Names } from "./channels.js";
import { Handle } from "./handle.js";
import { lendRig, type RigJoints } from "./joints.js";
import { heap, input, readU32, result } from "./memory.js";
import { type Bytes, bytes, duration, kindHash, noOthers, refuse, size, text, vector, whole } from "./values.js";
import { wasm } from "./wasm.js";

/**
 * How many milliseconds behind the sender's present to draw, up to 1,000. At 0 a receiver predicts the present.
 * `"automatic"` is just enough to interpolate, and follows the link.
 */
export type Delay = number | "automatic";

/** A `prop` is a physics prop, and a `hand` a tracked one. */
export type Preset = "character" | "vehicle" | "projectile" | "prop" | "hand";

/**
 * A ball, an upright capsule whose `height` includes its round ends, or a box that turns with the entity. The `centre`
 * is in the entity's own axes.
 */
export type Shape = { centre?: ArrayLike<number> } & (
  | { radius: number; height?: number; halfSize?: never }
  | { halfSize: ArrayLike<number>; radius?: never; height?: never }
);

/** How a kind of entity is sent and drawn. */
export interface ReplicationOptions {
  /** Takes the default delay and tolerances that look right for such a thing. */
  preset?: Preset;
  /** What receivers keep out of their level. The default is a ball 5 cm across that stands on the origin. */
  shape?: Shape;
  /** How far the predicted position may be off before an update is sent. The default is 10 cm. */
  tolerance?: number;
  /** Likewise for the orientation, in radians. The default is 10°. */
  angleTolerance?: number;
  /** The delay that receivers start with. The default is 0. */
  delay?: Delay;
  /**
   * How far from its true path `rewind` accepts a pose, with the angle in radians. The default is 25 cm and 30° if the
   * delay is automatic or at least 100 ms, and otherwise 1 m and 90°.
   */
  rewindBound?: { distance: number; angle: number };
  /** Sends every so many milliseconds, in place of on the tolerance. */
  interval?: number;
  /** How much it matters when a budget is short, from 0.01 to 100. The default is 1. */
  priority?: number;
  /** Sends no orientation, whatever the states hold. */
  positionOnly?: boolean;
  /** Sends it to every viewer, whatever that viewer's interest. */
  alwaysVisible?: boolean;
  /** Up to four extra numbers in each pose: one that changes gradually, with its tolerance, or a whole number. */
  extras?: readonly ({ tolerance: number } | "stepped")[];
  /**
   * Up to 64 named values that travel beside the pose, in the order of this object's keys. Receivers learn of them from
   * the sender. Over 8 need a packet size and budgets of at least 200 bytes, plus 12 for each.
   */
  channels?: Readonly<Record<string, ChannelType>>;
  /**
   * Gives each entity these joints, and needs `initWithRigs` on both ends. The tolerances then bound where each joint
   * ends up in the world.
   */
  rig?: RigJoints;
  /** A name that `forerun replay --help` lists. The default is the profile's choice. */
  predictor?: string;
  /** A name that `forerun replay --help` lists. */
  blender?: string;
}

/**
 * Both ends must agree on `predictor`, the sorts of `extras`, `oneWayLatency` and `withoutChecksum`. Sharing one object
 * is simplest.
 */
export interface ConfigOptions extends ReplicationOptions {
  /** A file that `forerun fit` wrote. A receiver that lacks the sender's is served without one. */
  profile?: Bytes;
  /** The game's kinds, each with the settings in which it differs from the ones beside this. */
  kinds?: Readonly<Record<string, ReplicationOptions>>;
  /**
   * `"y-up"`, the default, is right-handed with forward -Z, as in three.js, PlayCanvas and WebXR. `"unity"` is
   * left-handed with Y up and forward +Z, as in Babylon.js. `"unreal"` (left-handed) and `"z-up"` have forward +X.
   */
  axes?: "y-up" | "unity" | "unreal" | "z-up";
  /** The game's unit, in which every length is then given and taken. The default is 1. */
  metresPerUnit?: number;
  /** Up to three distances from a viewer's focus, past which the tolerances are multiplied by a factor. */
  tiers?: readonly { distance: number; factor: number }[];
  /** The largest packet, from 300 to 65,000 bytes. The default is 1,200. A receiver's must be at least the sender's. */
  packetSize?: number;
  /** Up to 65,536. The default is 16,384. A receiver's must be at least the sender's. */
  maxEntities?: number;
  /**
   * Milliseconds with no packet, after which poses stop and are `stale`. The default is 1,000. While everything in view
   * is at rest, a receiver waits 1,750 longer.
   */
  staleAfter?: number;
  /** The age in milliseconds of the oldest token that a sender accepts, up to 5,000. The default is 1,000. */
  rewindWindow?: number;
  /** Milliseconds for which a viewer keeps an entity that has left its interest. The default is 2,000. */
  keepHidden?: number;
  /** For a link with no way back: its latency in milliseconds, which a receiver takes on trust. */
  oneWayLatency?: number;
  /** Leaves out the checksum, for a transport that authenticates, as WebRTC and WebTransport do. */
  withoutChecksum?: boolean;
}

const AXES = new Map([
  ["y-up", c.AXES_Y_UP],
  ["unity", c.AXES_UNITY],
  ["unreal", c.AXES_UNREAL],
  ["z-up", c.AXES_Z_UP],
]);

/** @internal */
export const delaySeconds = (delay: Delay): number =>
  delay === "automatic" ? c.DELAY_AUTOMATIC : duration(delay, "delay");

function ifGiven<T>(handle: Handle, value: T | undefined, call: (pointer: number, value: T) => number): void {
  if (value !== undefined) handle.check(call(handle.pointer, value));
}

/** Checked settings. What is made from a config does not need it afterwards. */
export class Config extends Handle {
  /** @internal */
  readonly names: Names = { kinds: new Map([[0, ""]]), channels: new Map() };

  constructor(options: ConfigOptions = {}) {
    const { axes = "y-up", metresPerUnit = 1, ...rest } = options;
    const axesCode = AXES.get(axes) ?? refuse("axes", `one of ${[...AXES.keys()].join(", ")}`, axes);
    if (wasm.forerun_config_new(axesCode, metresPerUnit, result()) !== c.OK) {
      refuse("metresPerUnit", "from 0.000001 to 1000000", metresPerUnit);
    }
    super(readU32(result()), wasm.forerun_config_free);
    try {
      this.#set(rest);
      this.check(wasm.forerun_config_check(this.pointer));
    } catch (error) {
      this.dispose();
      throw error;
    }
  }

  /** A hash of the profile, if there is one, which two ends can compare before they connect. */
  get profileFingerprint(): bigint | undefined {
    return this.ask(
      (out) => wasm.forerun_config_profile_fingerprint(this.pointer, out),
      (at) => heap().data.getBigUint64(at, true),
    );
  }

  #set(options: ConfigOptions): void {
    const { profile, kinds = {}, tiers = [], packetSize, maxEntities, ...rest } = options;
    const { staleAfter, rewindWindow, keepHidden, oneWayLatency, withoutChecksum, ...usual } = rest;
    ifGiven(this, profile, (config, file) => {
      const contents = bytes(file, "profile");
      return wasm.forerun_config_set_profile(config, input.hold(contents), contents.length);
    });
    ifGiven(this, packetSize, (config, most) => wasm.forerun_config_set_packet_size(config, whole(most, "packetSize")));
    ifGiven(this, maxEntities, (config, most) =>
      wasm.forerun_config_set_max_entities(config, whole(most, "maxEntities")),
    );
    ifGiven(this, staleAfter, (config, ms) => wasm.forerun_config_set_stale_after(config, duration(ms, "staleAfter")));
    ifGiven(this, rewindWindow, (config, ms) =>
      wasm.forerun_config_set_rewind_window(config, duration(ms, "rewindWindow")),
    );
    ifGiven(this, keepHidden, (config, ms) => wasm.forerun_config_set_keep_hidden(config, duration(ms, "keepHidden")));
    ifGiven(this, oneWayLatency, (config, ms) =>
      wasm.forerun_config_set_one_way(config, duration(ms, "oneWayLatency")),
    );
    if (withoutChecksum) this.check(wasm.forerun_config_set_without_checksum(this.pointer));
    for (const { distance, factor } of tiers) this.check(wasm.forerun_config_add_tier(this.pointer, distance, factor));

    withReplication(usual, (settings) => this.check(wasm.forerun_config_set_replication(this.pointer, settings)));
    for (const [name, own] of Object.entries(kinds)) {
      this.names.kinds.set(kindHash(name), name);
      // A kind's own preset outranks the usual values of what it sets.
      const unset = own.preset && { tolerance: undefined, angleTolerance: undefined, delay: undefined };
      withReplication({ ...usual, ...(unset as object), ...own }, (settings) =>
        this.check(wasm.forerun_config_set_kind_named(this.pointer, text(name, "kind"), settings)),
      );
    }
    for (const { channels = {} } of [usual, ...Object.values(kinds)]) {
      for (const name of Object.keys(channels)) this.names.channels.set(channelHash(name), name);
    }
  }
}

class Replication extends Handle {}

function setShape(kind: number, { centre = [0, 0, 0], ...solid }: Shape): number {
  if (solid.halfSize) {
    const { halfSize, ...others } = solid;
    noOthers(others);
    return wasm.forerun_replication_set_box(kind, ...vector(centre, "centre"), ...vector(halfSize, "halfSize"));
  }
  const { radius, height = 2 * radius, ...others } = solid;
  noOthers(others);
  return wasm.forerun_replication_set_capsule(kind, ...vector(centre, "centre"), size(radius, "radius"), height);
}

function withReplication(options: ReplicationOptions, use: (pointer: number) => void): void {
  const { preset, shape, tolerance, angleTolerance, delay, interval, priority, rewindBound, ...rest } = options;
  const { positionOnly, alwaysVisible, extras = [], channels = {}, rig, predictor, blender, ...others } = rest;
  noOthers(others);
  wasm.forerun_replication_new(result());
  const kind = new Replication(readU32(result()), wasm.forerun_replication_free);
  try {
    ifGiven(kind, preset, (at, name) => wasm.forerun_replication_set_preset(at, text(name, "preset")));
    ifGiven(kind, shape, setShape);
    ifGiven(kind, tolerance, wasm.forerun_replication_set_tolerance);
    ifGiven(kind, angleTolerance, wasm.forerun_replication_set_angle_tolerance);
    ifGiven(kind, priority, wasm.forerun_replication_set_priority);
    ifGiven(kind, delay, (at, ms) => wasm.forerun_replication_set_delay(at, delaySeconds(ms)));
    ifGiven(kind, interval, (at, ms) => wasm.forerun_replication_set_interval(at, duration(ms, "interval")));
    ifGiven(kind, rewindBound, (at, { distance, angle, ...unknown }) => {
      noOthers(unknown);
      return wasm.forerun_replication_set_rewind_bound(at, distance, angle);
    });
    ifGiven(kind, predictor, (at, name) => wasm.forerun_replication_set_predictor(at, text(name, "predictor")));
    ifGiven(kind, blender, (at, name) => wasm.forerun_replication_set_blender(at, text(name, "blender")));
    ifGiven(kind, rig, (at, joints) => lendRig(joints, (lent) => wasm.forerun_replication_set_rig(at, lent)));
    if (positionOnly) kind.check(wasm.forerun_replication_set_position_only(kind.pointer));
    if (alwaysVisible) kind.check(wasm.forerun_replication_set_always_visible(kind.pointer));
    for (const extra of extras) {
      if (extra === "stepped") kind.check(wasm.forerun_replication_add_stepped_extra(kind.pointer));
      else
        kind.check(wasm.forerun_replication_add_smooth_extra(kind.pointer, size(extra.tolerance, "extra's tolerance")));
    }
    for (const [name, type] of Object.entries(channels)) {
      kind.check(wasm.forerun_replication_add_channel(kind.pointer, text(name, "channel"), ...declaration(name, type)));
    }
    use(kind.pointer);
  } finally {
    kind.dispose();
  }
}
