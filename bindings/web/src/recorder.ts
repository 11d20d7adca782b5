import * as c from "./abi.js";
import { type ChannelValues, holdChannels } from "./channels.js";
import { Config } from "./config.js";
import { Handle, makeFrom } from "./handle.js";
import { Block } from "./memory.js";
import { holdState, holdStates, type State, type States } from "./states.js";
import { type Id, inputNames, noOthers, text, time } from "./values.js";
import { wasm } from "./wasm.js";

export interface RecorderOptions {
  /** The names of the states' inputs, in order. */
  inputs?: readonly string[];
  /** Whether it has a column for the names of tracked points. */
  points?: boolean;
}

const pointName = new Block();

/** Records play as a trace, for `forerun fit`. The text grows in memory until the game takes it. */
export class Recorder extends Handle {
  /** It takes its axes, its unit and its channels from `config`. */
  constructor(config: Config, options: RecorderOptions = {}) {
    const { inputs = [], points = false, ...others } = options;
    noOthers(others);
    const make = (from: number, out: number): number =>
      wasm.forerun_recorder_new_in_memory(from, inputNames(inputs), points ? c.RECORD_POINTS : 0, out);
    super(makeFrom(config, Config, "Config", make), wasm.forerun_recorder_free);
  }

  /**
   * Records a state, as it was given to the sender. A channel that is left out keeps its value, and that of a pulse is
   * how many fired since the entity's last row.
   */
  record(now: number, entity: Id, kind: string, state: State, channels: ChannelValues = {}): void {
    const held = [holdState(entity, state), ...holdChannels(channels)] as const;
    this.check(wasm.forerun_recorder_record_with_channels(this.pointer, time(now), text(kind, "kind"), ...held));
  }

  /** Records many states of one kind. */
  recordMany(now: number, kind: string, states: States): void {
    const [count, held] = [states.entities.length, holdStates(states)];
    this.check(wasm.forerun_recorder_record(this.pointer, time(now), text(kind, "kind"), held, count));
  }

  /** Records a tracked point of an entity, such as `"head"`. */
  recordPoint(now: number, entity: Id, kind: string, point: string, state: State): void {
    const [held, name] = [holdState(entity, state), text(point, "point", pointName)];
    this.check(wasm.forerun_recorder_record_point(this.pointer, time(now), text(kind, "kind"), name, held, 1));
  }

  /** Removes what has been recorded since the last call. Joined in order, the pieces are a CSV file. */
  drain(): Uint8Array<ArrayBuffer> {
    return this.take((...buffer) => wasm.forerun_recorder_take(this.pointer, ...buffer)) ?? new Uint8Array();
  }
}
