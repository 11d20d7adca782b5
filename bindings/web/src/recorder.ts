import * as c from "./abi.js";
import { Config } from "./config.js";
import { Handle, makeFrom } from "./handle.js";
import { Block } from "./memory.js";
import { holdState, holdStates, type State, type States } from "./states.js";
import { type Id, noOthers, refuse, text, time } from "./values.js";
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
  /** It takes its axes and unit from `config`. */
  constructor(config: Config, options: RecorderOptions = {}) {
    const { inputs = [], points = false, ...others } = options;
    noOthers(others);
    for (const name of inputs) if (!/^[^,]+$/.test(name)) refuse("name of an input", "text with no comma", name);
    const make = (from: number, out: number): number =>
      wasm.forerun_recorder_new_in_memory(from, text(inputs.join(), "inputs"), points ? c.RECORD_POINTS : 0, out);
    super(makeFrom(config, Config, "Config", make), wasm.forerun_recorder_free);
  }

  /** Records a state, as it was given to the sender. */
  record(now: number, entity: Id, kind: string, state: State): void {
    const held = holdState(entity, state);
    this.check(wasm.forerun_recorder_record(this.pointer, time(now), text(kind, "kind"), held, 1));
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
