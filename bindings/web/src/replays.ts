/**
 * Replays and kill-cams. They need a larger WebAssembly module, so await {@link initWithReplays} in place of `init`.
 *
 * @packageDocumentation
 */

import * as c from "./abi.js";
import { type Channel, channelHash, type Names, readChannels } from "./channels.js";
import { Config } from "./config.js";
import { ForerunError } from "./error.js";
import { readEvents } from "./events.js";
import { Handle, makeFrom } from "./handle.js";
import { input, output, readF64, readText } from "./memory.js";
import { type Pose, PoseArrays, readPose } from "./poses.js";
import { type Frame, Receiver } from "./receiver.js";
import { Sender } from "./sender.js";
import {
  type Bytes,
  bytes,
  duration,
  type Id,
  id,
  inputNames,
  noOthers,
  readMilliseconds,
  refuse,
  time,
} from "./values.js";
import { init, wasm, type WasmSource } from "./wasm.js";

/**
 * As `init`, but loads `forerun-replays.wasm`, which has all that `forerun.wasm` has and replays too. A page has one
 * module, so this must come before any call of `init`, which then does nothing.
 */
export async function initWithReplays(source?: WasmSource): Promise<void> {
  await init(source ?? new URL("./forerun-replays.wasm", import.meta.url));
  withReplays();
}

function withReplays(): typeof wasm {
  if ("forerun_player_new" in wasm) return wasm;
  throw new ForerunError("not-initialised", "replays need forerun-replays.wasm: await initWithReplays() before init()");
}

function record(writer: Handle, now: number, end: Sender | Receiver): void {
  if (end instanceof Sender) {
    writer.check(wasm.forerun_replay_writer_record_sender(writer.pointer, time(now), end.pointer));
  } else if (end instanceof Receiver) {
    writer.check(wasm.forerun_replay_writer_record_receiver(writer.pointer, time(now), end.pointer));
  } else {
    refuse("end", "a Sender or a Receiver", end);
  }
}

export interface ReplayOptions {
  /** The names of the states' inputs, in order, for `forerun convert`. */
  inputs?: readonly string[];
}

/** Writes what a sender or a receiver saw as a replay. The bytes grow in memory until the game takes them. */
export class ReplayWriter extends Handle {
  constructor(config: Config, options: ReplayOptions = {}) {
    const { inputs = [], ...others } = options;
    noOthers(others);
    const make = (from: number, out: number): number =>
      withReplays().forerun_replay_writer_new_in_memory(from, inputNames(inputs), out);
    super(makeFrom(config, Config, "Config", make), wasm.forerun_replay_writer_free);
  }

  /** Records a sender after each `tick`, or a receiver after each `advance`. */
  record(now: number, end: Sender | Receiver): void {
    record(this, now, end);
  }

  /** Writes the last frames and the replay's end, for {@link drain}. Nothing more can be recorded. */
  finish(): void {
    this.check(wasm.forerun_replay_writer_finish(this.pointer));
  }

  /** Removes what has been written since the last call. More comes every two seconds. Joined, it is a replay. */
  drain(): Uint8Array<ArrayBuffer> {
    return this.take((...buffer) => wasm.forerun_replay_writer_take(this.pointer, ...buffer)) ?? new Uint8Array();
  }
}

/** Keeps the last few seconds of what a sender or a receiver saw, for a kill-cam. */
export class RecentPlay extends Handle {
  constructor(config: Config, milliseconds: number) {
    const make = (from: number, out: number): number =>
      withReplays().forerun_replay_writer_new_recent(from, duration(milliseconds, "length"), out);
    super(makeFrom(config, Config, "Config", make), wasm.forerun_replay_writer_free);
  }

  /** Records a sender after each `tick`, or a receiver after each `advance`. */
  record(now: number, end: Sender | Receiver): void {
    record(this, now, end);
  }

  /** A whole replay that ends with the last frame, to play, send or save. Recording can go on. */
  toBytes(): Uint8Array<ArrayBuffer> {
    return this.take((...buffer) => wasm.forerun_replay_writer_recent(this.pointer, ...buffer)) ?? new Uint8Array();
  }
}

/** Plays a replay, with the calls of a receiver. It starts at the beginning, and waits at either end. */
export class ReplayPlayer extends Handle {
  readonly #names: Names;
  readonly #poses = new PoseArrays();

  /** It throws only if there is nothing to play. `config` gives the axes, the unit, and names for the events. */
  constructor(config: Config, replay: Bytes) {
    const file = bytes(replay, "replay");
    const make = (from: number, out: number): number =>
      withReplays().forerun_player_new(from, input.hold(file), file.length, out);
    super(makeFrom(config, Config, "Config", make), wasm.forerun_player_free);
    this.#names = config.names;
  }

  /** Why the replay ends early, if it is cut short or damaged. All before that point still plays. */
  damage(): string | undefined {
    if (wasm.forerun_player_check(this.pointer) === c.OK) return undefined;
    return readText(wasm.forerun_message(this.pointer) >>> 0);
  }

  /** The times of the first frame and of the last that can be played, on the clock that they were recorded by. */
  span(): [start: number, end: number] {
    return this.get(
      (out) => wasm.forerun_player_span(this.pointer, out, out + 8),
      (at) => [readMilliseconds(at), readMilliseconds(at + 8)],
    );
  }

  /** Where playback is, within the {@link span}. */
  time(): number {
    return this.get((out) => wasm.forerun_player_time(this.pointer, out), readMilliseconds);
  }

  /** Makes the next frame draw this time, or the nearest in the {@link span}. That frame fires no pulses. */
  seek(milliseconds: number): void {
    this.check(wasm.forerun_player_seek(this.pointer, time(milliseconds)));
  }

  /** 1 is as recorded, 0 pauses, and less than that plays backwards, with no pulses. */
  setSpeed(speed: number): void {
    this.check(wasm.forerun_player_set_speed(this.pointer, speed));
  }

  /** Moves on by the time since the last call. The events are `spawned`, `despawned`, `teleported` and `pulsed`. */
  advance(now: number): Frame {
    this.check(wasm.forerun_player_advance(this.pointer, time(now)));
    const events = readEvents(this, this.#names, (...buffer) => wasm.forerun_player_events(this.pointer, ...buffer));
    const count = this.fill(c.pose.SIZE, (...buffer) => wasm.forerun_player_poses(this.pointer, ...buffer));
    this.#poses.read(output.pointer, count);
    return { events, poses: this.#poses };
  }

  /** One entity's pose in this frame, if it has one. */
  pose(entity: Id): Pose | undefined {
    return this.ask((out) => wasm.forerun_player_pose(this.pointer, id(entity), out), readPose);
  }

  /** One of an entity's channels in this frame, if it has it. */
  channel(entity: Id, channel: Channel): number | undefined {
    return this.ask((out) => wasm.forerun_player_channel(this.pointer, id(entity), channelHash(channel), out), readF64);
  }

  /** All of them, in the sender's order. */
  channels(entity: Id): Map<Channel, number> {
    return readChannels(this, this.#names, (...buffer) =>
      wasm.forerun_player_channels(this.pointer, id(entity), ...buffer),
    );
  }
}
