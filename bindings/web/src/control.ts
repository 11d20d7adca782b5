import * as c from "./abi.js";
import { Config } from "./config.js";
import { Handle, makeFrom } from "./handle.js";
import { output, readU32 } from "./memory.js";
import { type Pose, readPose } from "./poses.js";
import { holdState, readState, type State } from "./states.js";
import { readMilliseconds, time } from "./values.js";
import { wasm } from "./wasm.js";

/** What the sender made of a controller's inputs. */
export interface Confirmed {
  /** The number of the last input that it had applied. */
  input: number;
  /** When, on the game clock. */
  time: number;
  /**
   * As it was given to `Sender.confirm`, if both ends have the same unit and origin. The position is bit for bit the
   * same, and every other number is as `Math.fround` gives it.
   */
  state: State;
  /** The entity has teleported since the one before. Then reset the smoother, and do not correct it. */
  teleported: boolean;
}

/** @internal */
export const readConfirmed = (at: number): Confirmed => ({
  input: readU32(at + c.confirmed.input),
  time: readMilliseconds(at + c.confirmed.time),
  state: readState(at + c.confirmed.state),
  teleported: readU32(at + c.confirmed.teleported) !== 0,
});

/**
 * Eases a controlled entity from where the game had predicted it to where the sender's word puts it. It changes only
 * what is drawn. A correction fades in 100 to 300 ms, and one of over 3 m is not hidden.
 */
export class Smoother extends Handle {
  /** It takes its axes and unit from `config`. */
  constructor(config: Config) {
    super(makeFrom(config, Config, "Config", wasm.forerun_smoother_new), wasm.forerun_smoother_free);
  }

  /** Takes the game's prediction of one moment, `before` and `after` it applied its inputs again. */
  correct(before: State, after: State): void {
    const held = [holdState(0, before), holdState(0, after, output)] as const;
    this.check(wasm.forerun_smoother_correct(this.pointer, ...held));
  }

  /** Where to draw the game's `predicted` state in the frame at `now`. */
  pose(now: number, predicted: State): Omit<Pose, "entity"> {
    const held = holdState(0, predicted);
    return this.get((out) => wasm.forerun_smoother_pose(this.pointer, time(now), held, out), readPose);
  }

  /** Forgets what is left to hide, as after a teleport. */
  reset(): void {
    this.check(wasm.forerun_smoother_reset(this.pointer));
  }
}
