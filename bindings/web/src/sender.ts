import * as c from "./abi.js";
import { type Channel, channelHash, channelValue, holdNumbers } from "./channels.js";
import { Config } from "./config.js";
import { ForerunError } from "./error.js";
import { holdSamples, type Samples } from "./forecaster.js";
import { Handle, makeFrom } from "./handle.js";
import { withRigs } from "./joints.js";
import { input, output, readU32 } from "./memory.js";
import { type Pose, readPose } from "./poses.js";
import { holdState, holdStates, type State, type States } from "./states.js";
import { type ConnectionStats, type EntityStats, readEntityStats, readStats } from "./stats.js";
import {
  type Bytes,
  bytes,
  type Id,
  id,
  type Kind,
  kindHash,
  packetBytes,
  readMilliseconds,
  refuse,
  size,
  time,
  vector,
  whole,
} from "./values.js";
import { wasm } from "./wasm.js";

/** What a viewer drew when it made a token. */
export interface Rewound {
  pose: Pose;
  /** The time that it drew, on the game clock. */
  time: number;
}

/**
 * Watches entities' true states, and makes packets for its viewers.
 *
 * In each network tick, {@link update} the entities, {@link tick}, and send each viewer its {@link packets}.
 * {@link receive} what comes back as soon as it arrives. Packets may be lost or reordered, so send them unreliably if
 * the transport can.
 */
export class Sender extends Handle {
  constructor(config: Config) {
    super(makeFrom(config, Config, "Config", wasm.forerun_sender_new), wasm.forerun_sender_free);
  }

  /** Starts an entity's life. An id may be used again as soon as it is despawned. The unnamed kind is `""`. */
  spawn(now: number, entity: Id, kind: Kind, state: State): void {
    const held = holdState(entity, state);
    this.check(wasm.forerun_sender_spawn(this.pointer, time(now), kindHash(kind), held));
  }

  /** Gives an entity's true state at `now`. One that gets none for two seconds is taken to have stopped. */
  update(now: number, entity: Id, state: State): void {
    const held = holdState(entity, state);
    this.check(wasm.forerun_sender_update(this.pointer, time(now), held, 1));
  }

  /** Gives many states in one call. If one is refused, the rest still count, and the first refusal is thrown. */
  updateMany(now: number, states: States): void {
    const [count, held] = [states.entities.length, holdStates(states)];
    this.check(wasm.forerun_sender_update(this.pointer, time(now), held, count));
  }

  /** Gives a state that the entity did not travel to. Viewers cut to it. If a viewer owns it, its epoch goes up. */
  teleport(now: number, entity: Id, state: State): void {
    const held = holdState(entity, state);
    this.check(wasm.forerun_sender_teleport(this.pointer, time(now), held));
  }

  /** Sets one of an entity's channels, which then keeps that value. For a pulse it is how many happen, up to 255. */
  setChannel(now: number, entity: Id, channel: Channel, value: number | boolean): void {
    const [hash, number] = [channelHash(channel), channelValue(value)];
    this.check(wasm.forerun_sender_set_channel(this.pointer, time(now), id(entity), hash, number));
  }

  /** Sets all of an entity's channels, in the order in which its kind declares them. */
  setChannels(now: number, entity: Id, values: ArrayLike<number | boolean>): void {
    const held = holdNumbers(values);
    this.check(wasm.forerun_sender_set_channels(this.pointer, time(now), id(entity), held, values.length));
  }

  /**
   * Gives one frame of an entity's joints, in its own space. One that is left out is held on its parent, and after
   * 100 ms is lost. If one's values are refused, the rest still count, and it throws.
   */
  setJoints(now: number, entity: Id, joints: Samples): void {
    const held = holdSamples(joints);
    this.check(withRigs().forerun_sender_set_joints(this.pointer, time(now), id(entity), ...held));
  }

  /** Fires one of an entity's pulses. It is the same as setting that channel to 1. */
  pulse(now: number, entity: Id, channel: Channel): void {
    this.check(wasm.forerun_sender_pulse(this.pointer, time(now), id(entity), channelHash(channel)));
  }

  /** Ends an entity's life. Its children stay where they are, with no parent. */
  despawn(now: number, entity: Id): void {
    this.check(wasm.forerun_sender_despawn(this.pointer, time(now), id(entity)));
  }

  /** Decides who sees what, and which entities need an update. */
  tick(now: number): void {
    this.check(wasm.forerun_sender_tick(this.pointer, time(now)));
  }

  /** This tick's packets for a viewer. They are copies, which the game may keep. */
  packets(viewer: Id): Uint8Array<ArrayBuffer>[] {
    const [packets, to] = [new Array<Uint8Array<ArrayBuffer>>(), id(viewer)];
    for (;;) {
      const packet = this.take((...buffer) => wasm.forerun_sender_packet(this.pointer, to, ...buffer));
      if (!packet) return packets;
      packets.push(packet);
    }
  }

  /** Takes a packet that the viewer's receiver made. A damaged one throws, and changes nothing. */
  receive(now: number, viewer: Id, packet: Bytes): void {
    const ack = packetBytes(packet);
    this.check(wasm.forerun_sender_receive(this.pointer, time(now), id(viewer), input.hold(ack), ack.length));
  }

  /** Opens a connection. For one that is open, it starts afresh: a reconnect. */
  addViewer(viewer: Id): void {
    this.check(wasm.forerun_sender_add_viewer(this.pointer, id(viewer)));
  }

  /** Closes a connection. Entities that it owned keep it as their owner. */
  removeViewer(viewer: Id): void {
    this.check(wasm.forerun_sender_remove_viewer(this.pointer, id(viewer)));
  }

  /** Says where a viewer is, for its interest and its tiers. */
  setFocus(viewer: Id, position: ArrayLike<number>): void {
    this.check(wasm.forerun_sender_set_focus(this.pointer, id(viewer), ...vector(position, "position")));
  }

  /** Has a viewer see everything (the default), what is within a radius of its focus, or only what it is shown. */
  setInterest(viewer: Id, interest: "everything" | "chosen" | number): void {
    const radius =
      interest === "everything"
        ? c.INTEREST_EVERYTHING
        : interest === "chosen"
          ? c.INTEREST_CHOSEN
          : size(interest, "radius");
    this.check(wasm.forerun_sender_set_interest(this.pointer, id(viewer), radius));
  }

  /** Shows an entity to a viewer, whatever its interest. */
  show(viewer: Id, entity: Id): void {
    this.check(wasm.forerun_sender_show(this.pointer, id(viewer), id(entity)));
  }

  /** Undoes {@link show}, and leaves the entity out of an interest in `"everything"`. */
  hide(viewer: Id, entity: Id): void {
    this.check(wasm.forerun_sender_hide(this.pointer, id(viewer), id(entity)));
  }

  /** Keeps an entity and all that rides on it from a viewer, whatever else would show it, until {@link reveal}. */
  conceal(viewer: Id, entity: Id): void {
    this.check(wasm.forerun_sender_conceal(this.pointer, id(viewer), id(entity)));
  }

  /** Undoes {@link conceal}. */
  reveal(viewer: Id, entity: Id): void {
    this.check(wasm.forerun_sender_reveal(this.pointer, id(viewer), id(entity)));
  }

  /** Limits the bytes sent to a viewer in any second, to 300 or more. `undefined` lifts the limit. */
  setBudget(viewer: Id, bytesPerSecond: number | undefined): void {
    if (bytesPerSecond === 0) refuse("budget", "at least 300 bytes a second", 0);
    this.check(wasm.forerun_sender_set_budget(this.pointer, id(viewer), whole(bytesPerSecond ?? 0, "budget")));
  }

  /** Replicates an entity relative to another, so that a rider does not slip. States stay in the world's frame. */
  setParent(entity: Id, parent: Id | undefined): void {
    if (parent === undefined) this.check(wasm.forerun_sender_clear_parent(this.pointer, id(entity)));
    else this.check(wasm.forerun_sender_set_parent(this.pointer, id(entity), id(parent)));
  }

  /** Hands an entity to a viewer, or takes it back. Returns its new epoch, for `Receiver.requireEpoch`. */
  setOwner(entity: Id, viewer: Id | undefined): number {
    if (viewer === undefined) this.check(wasm.forerun_sender_clear_owner(this.pointer, id(entity)));
    else this.check(wasm.forerun_sender_set_owner(this.pointer, id(entity), id(viewer)));
    return this.epoch(entity);
  }

  /**
   * Lets a viewer predict an entity while this sender stays the authority, or ends that. It takes the place of any
   * owner. The viewer gets a `controlled` event and the entity's channels, and no poses of it.
   */
  setController(entity: Id, viewer: Id | undefined): void {
    if (viewer === undefined) this.check(wasm.forerun_sender_clear_controller(this.pointer, id(entity)));
    else this.check(wasm.forerun_sender_set_controller(this.pointer, id(entity), id(viewer)));
  }

  /**
   * Sends an entity's controller this exact state, with the number of the last input that it includes. Ten a second is
   * usual. Its `inputs` and `extras` can carry whatever else the simulation needs, but unless the unit is the metre it
   * may have only 7 inputs.
   */
  confirm(now: number, entity: Id, lastInput: number, state: State): void {
    const held = holdState(entity, state);
    this.check(wasm.forerun_sender_confirm(this.pointer, time(now), whole(lastInput, "input"), held));
  }

  /** How many times authority over an entity has changed. */
  epoch(entity: Id): number {
    return this.get((out) => wasm.forerun_sender_epoch(this.pointer, id(entity), out), readU32);
  }

  /** On an owner's own sender: marks the entity's states from now on with the epoch of its `granted` event. */
  setEpoch(entity: Id, epoch: number): void {
    this.check(wasm.forerun_sender_set_epoch(this.pointer, id(entity), whole(epoch, "epoch")));
  }

  /** Says that the game has moved its origin by `offset`, so that positions are now that much smaller. */
  shiftOrigin(offset: ArrayLike<number>): void {
    this.check(wasm.forerun_sender_shift_origin(this.pointer, ...vector(offset, "offset")));
  }

  /** Runs the game clock at `speed` times real time, from 0 (paused) to 64. Keep ticking while it is paused. */
  setSpeed(now: number, speed: number): void {
    this.check(wasm.forerun_sender_set_speed(this.pointer, time(now), speed));
  }

  /** The game clock, which receivers draw by. It equals `now` until the speed is set. */
  gameTime(now: number): number {
    return this.get((out) => wasm.forerun_sender_game_time(this.pointer, time(now), out), readMilliseconds);
  }

  /**
   * Lag compensation: rebuilds what a viewer drew when its receiver made `token`. A false or old one throws. So does an
   * honest one that was drawn far from the true path, so after the code `"token"`, try {@link rewindToTruth}.
   */
  rewind(now: number, viewer: Id, token: Bytes): Rewound {
    return this.#rewind(wasm.forerun_sender_rewind, now, viewer, token);
  }

  /** As {@link rewind}, but gives where the target really was at the drawn time, whatever pose the token claims. */
  rewindToTruth(now: number, viewer: Id, token: Bytes): Rewound {
    return this.#rewind(wasm.forerun_sender_rewind_to_truth, now, viewer, token);
  }

  #rewind(call: typeof wasm.forerun_sender_rewind, now: number, viewer: Id, token: Bytes): Rewound {
    const claim = bytes(token, "token");
    if (claim.length !== c.TOKEN_SIZE) {
      throw new ForerunError("token", `a token has ${c.TOKEN_SIZE} bytes, not ${claim.length}`);
    }
    const pose = output.reserve(c.pose.SIZE);
    return this.get(
      (out) => call(this.pointer, time(now), id(viewer), input.hold(claim), pose, out),
      (at) => ({ pose: readPose(pose), time: readMilliseconds(at) }),
    );
  }

  /** The figures for one connection. */
  stats(viewer: Id): ConnectionStats {
    return this.get((out) => wasm.forerun_sender_stats(this.pointer, id(viewer), out), readStats);
  }

  /** The figures for one entity on one connection. They are all zero if the viewer does not hold it. */
  entityStats(viewer: Id, entity: Id): EntityStats {
    return this.get(
      (out) => wasm.forerun_sender_entity_stats(this.pointer, id(viewer), id(entity), out),
      readEntityStats,
    );
  }
}
