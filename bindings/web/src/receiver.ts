import * as c from "./abi.js";
import { type Channel, channelHash, type Names, readChannels } from "./channels.js";
import { Config, type Delay, delaySeconds } from "./config.js";
import { type Confirmed, readConfirmed } from "./control.js";
import { type Correction, readCorrection } from "./corrections.js";
import { readEvents, type ReceiverEvent } from "./events.js";
import { type Fill, Handle, makeFrom } from "./handle.js";
import { type JointPose, readJoint, withRigs } from "./joints.js";
import { Level } from "./level.js";
import { input, output, readBytes, readF64 } from "./memory.js";
import { type Pose, PoseArrays, type Poses, readPose } from "./poses.js";
import { type LevelQuery, queryPointer, withQuery } from "./query.js";
import { holdState, readState, type State } from "./states.js";
import {
  type ConnectionStats,
  type EntityStats,
  readEntityStats,
  readSilence,
  readStats,
  type Silence,
} from "./stats.js";
import {
  type Bytes,
  bytes,
  type Id,
  id,
  type Kind,
  kindHash,
  packetBytes,
  readId,
  readMilliseconds,
  refuse,
  size,
  time,
  vector,
  whole,
} from "./values.js";
import { wasm } from "./wasm.js";

/** What one frame should do and draw. */
export interface Frame {
  /** What has happened since the last frame, in order. */
  readonly events: readonly ReceiverEvent[];
  /** Hidden entities, and those that this viewer owns or controls, have none. */
  readonly poses: Poses;
}

/**
 * Takes one sender's packets, and says where to draw its entities.
 *
 * As each packet arrives, {@link receive} it and send back the {@link packet}, if there is one. In each frame,
 * {@link advance}. A hidden tab gets packets and no frames, so acknowledging on arrival keeps it in step.
 */
export class Receiver extends Handle {
  readonly #names: Names;
  readonly #poses = new PoseArrays();
  #query: LevelQuery | undefined;

  constructor(config: Config) {
    super(makeFrom(config, Config, "Config", wasm.forerun_receiver_new), wasm.forerun_receiver_free);
    this.#names = config.names;
  }

  /**
   * Takes a packet from the sender. One that is repeated or late is ignored. One that is damaged, or too late to be read,
   * throws the code `"packet"` and changes nothing.
   */
  receive(now: number, packet: Bytes): void {
    const bytes = packetBytes(packet);
    this.check(wasm.forerun_receiver_receive(this.pointer, time(now), input.hold(bytes), bytes.length));
  }

  /** The acknowledgement to send to the sender, if one is due. There are at most 20 a second. */
  packet(now: number): Uint8Array<ArrayBuffer> | undefined {
    return this.take((...buffer) => wasm.forerun_receiver_packet(this.pointer, time(now), ...buffer));
  }

  /** Works out a frame's events and poses. */
  advance(now: number): Frame {
    this.check(withQuery(this.#query, () => wasm.forerun_receiver_advance(this.pointer, time(now))));
    const events = readEvents(this, this.#names, (...buffer) => wasm.forerun_receiver_events(this.pointer, ...buffer));
    const poseCount = this.fill(c.pose.SIZE, (...buffer) => wasm.forerun_receiver_poses(this.pointer, ...buffer));
    this.#poses.read(output.pointer, poseCount);
    return { events, poses: this.#poses };
  }

  /** One entity's pose in this frame, if it has one. */
  pose(entity: Id): Pose | undefined {
    return this.ask((out) => wasm.forerun_receiver_pose(this.pointer, id(entity), out), readPose);
  }

  /** One of an entity's channels in this frame. There is none if it is not in view, or has no such channel. */
  channel(entity: Id, channel: Channel): number | undefined {
    return this.ask(
      (out) => wasm.forerun_receiver_channel(this.pointer, id(entity), channelHash(channel), out),
      readF64,
    );
  }

  /** All of them, in the sender's order. */
  channels(entity: Id): Map<Channel, number> {
    return readChannels(this, this.#names, (...buffer) =>
      wasm.forerun_receiver_channels(this.pointer, id(entity), ...buffer),
    );
  }

  /** Where to draw an entity's joints in this frame, by index. One that is not sent to this viewer has none. */
  joints(entity: Id): (JointPose | undefined)[] {
    const call: Fill = (...buffer) => withRigs().forerun_receiver_joints(this.pointer, id(entity), ...buffer);
    const joints: (JointPose | undefined)[] = [];
    for (const [index, pose] of this.list(c.joint_pose.SIZE, call, readJoint)) joints[index] = pose;
    return [...joints];
  }

  /**
   * The newest exact state of an entity that this viewer controls. A `confirmed` event says when it is new. Start from
   * it, apply the later inputs again, and hide the difference with a `Smoother`.
   */
  confirmed(entity: Id): Confirmed | undefined {
    return this.ask((out) => wasm.forerun_receiver_confirmed(this.pointer, id(entity), out), readConfirmed);
  }

  /** 32 bytes that name what this frame drew for an entity. Send them with a shot, for `Sender.rewind`. */
  token(entity: Id): Uint8Array<ArrayBuffer> | undefined {
    return this.ask(
      (out) => wasm.forerun_receiver_token(this.pointer, id(entity), out),
      (at) => readBytes(at, c.TOKEN_SIZE),
    );
  }

  /**
   * An entity's state at the sender's present, with no delay and no blending. It is what a server passes on for an
   * entity that a client owns, and where a new owner starts from.
   */
  state(entity: Id): State | undefined {
    return this.ask((out) => wasm.forerun_receiver_state(this.pointer, id(entity), out), readState);
  }

  /** The viewer that owns an entity, if one does. */
  owner(entity: Id): Id | undefined {
    return this.ask((out) => wasm.forerun_receiver_owner(this.pointer, id(entity), out), readId);
  }

  /** Gives no pose or state for an entity from updates of an earlier epoch. Zero lifts the rule. */
  requireEpoch(entity: Id, epoch: number): void {
    this.check(wasm.forerun_receiver_require_epoch(this.pointer, id(entity), whole(epoch, "epoch")));
  }

  /** Blends an entity's next poses from where the game last drew it by other means. */
  continueFrom(entity: Id, state: State): void {
    const held = holdState(entity, state);
    this.check(wasm.forerun_receiver_continue_from(this.pointer, held));
  }

  /** Moves the delay of one kind, or of every kind, gradually to a new value. */
  setDelay(delay: Delay, kind?: Kind): void {
    if (kind === undefined) this.check(wasm.forerun_receiver_set_delay(this.pointer, delaySeconds(delay)));
    else this.check(wasm.forerun_receiver_set_kind_delay(this.pointer, kindHash(kind), delaySeconds(delay)));
  }

  /** The delay at which a kind was drawn in this frame, in milliseconds. */
  delay(kind: Kind = ""): number {
    return this.get((out) => wasm.forerun_receiver_delay(this.pointer, kindHash(kind), out), readMilliseconds);
  }

  /** The time on the sender's game clock at which a kind was drawn in this frame. There is none before a packet. */
  drawnTime(kind: Kind = ""): number | undefined {
    return this.ask((out) => wasm.forerun_receiver_drawn_time(this.pointer, kindHash(kind), out), readMilliseconds);
  }

  /** Says where the camera is, for predictors that spend more on what is near. */
  setViewpoint(position: ArrayLike<number>): void {
    this.check(wasm.forerun_receiver_set_viewpoint(this.pointer, ...vector(position, "position")));
  }

  /** Says that the game has moved its origin by `offset`, so that poses should be that much smaller from now on. */
  shiftOrigin(offset: ArrayLike<number>): void {
    this.check(wasm.forerun_receiver_shift_origin(this.pointer, ...vector(offset, "offset")));
  }

  /**
   * Keeps each kind's `shape` out of a level, in place of any before. A {@link Level} is taken as it is now, and stays
   * in its place in the world when the origin shifts. A query is called by {@link advance}, and must not use this.
   */
  setLevel(level: Level | LevelQuery | undefined): void {
    if (typeof level === "function") {
      this.check(wasm.forerun_receiver_set_level_query(this.pointer, queryPointer(), 0));
    } else if (level === undefined || level instanceof Level) {
      this.check(wasm.forerun_receiver_set_level(this.pointer, level?.pointer ?? 0));
    } else {
      refuse("level", "a Level or a function", level);
    }
    this.#query = typeof level === "function" ? level : undefined;
  }

  /** Takes the sender's profile in play, when the stats say `lacksProfile`. The switch gives no event and no jump. */
  setProfile(profile: Bytes): void {
    const file = bytes(profile, "profile");
    this.check(wasm.forerun_receiver_set_profile(this.pointer, input.hold(file), file.length));
  }

  /** Lists each correction of at least this distance in {@link corrections}. `undefined`, the default, stops that. */
  reportCorrections(distance: number | undefined): void {
    if (distance === 0) refuse("distance", "at least 0.1 mm", 0);
    this.check(wasm.forerun_receiver_report_corrections(this.pointer, size(distance ?? 0, "distance")));
  }

  /** This frame's corrections, if they are being reported. */
  corrections(): Correction[] {
    return this.list(
      c.correction.SIZE,
      (...buffer) => wasm.forerun_receiver_corrections(this.pointer, ...buffer),
      (at) => readCorrection(at, this.#names),
    );
  }

  /** What the lack of an update means, as of this frame. */
  silence(): Silence {
    return this.get((out) => wasm.forerun_receiver_silence(this.pointer, out), readSilence);
  }

  /** The figures for this connection. */
  stats(): ConnectionStats {
    return this.get((out) => wasm.forerun_receiver_stats(this.pointer, out), readStats);
  }

  /** The figures for one entity, if the receiver holds it. */
  entityStats(entity: Id): EntityStats | undefined {
    return this.ask((out) => wasm.forerun_receiver_entity_stats(this.pointer, id(entity), out), readEntityStats);
  }
}
