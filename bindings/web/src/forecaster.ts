import * as c from "./abi.js";
import { Config } from "./config.js";
import { Handle, makeFrom } from "./handle.js";
import { Block, heap, input, output, readU32 } from "./memory.js";
import { holdState, type State } from "./states.js";
import { duration, noOthers, type Quaternion, readMotion, text, time, type Vector, whole } from "./values.js";
import { wasm } from "./wasm.js";

export interface ForecasterOptions {
  /** How many tracked points, from 1 to 256. */
  points: number;
  /** A name that `forerun predict --help` lists. The default is the best that the config's profile allows. */
  method?: string;
  /** Pairs of points that stay the same distance apart. The default methods otherwise find these for themselves. */
  bones?: readonly (readonly [number, number])[];
}

/** What a tracker saw in one frame, by each point's index. Leave a gap for a point that it did not see. */
export type Samples = readonly (Pick<State, "position" | "orientation"> | null | undefined)[];

/** Where a tracked point is expected to be. */
export interface Forecast {
  position: Vector;
  /** If the samples have one. */
  orientation: Quaternion | undefined;
  velocity: Vector;
  angularVelocity: Vector;
  /** Nine times in ten, the tracker will report the point within this distance of `position`. */
  radius: number;
  /** Its samples have stopped, and it is held where it came to rest. */
  lost: boolean;
}

const frame = new Block();

/** Copies samples in, and returns where and how many. @internal */
export function holdSamples(samples: Samples): [number, number] {
  const start = frame.reserve(samples.length * c.state.SIZE);
  let count = 0;
  samples.forEach((sample, point) => {
    if (!sample) return;
    const held = holdState(point, sample);
    heap().bytes.copyWithin(start + c.state.SIZE * count++, held, held + c.state.SIZE);
  });
  return [start, count];
}

/** Reads the forecasts in `output`, and puts each at its point's index. @internal */
export function readForecasts(count: number, points: number): (Forecast | undefined)[] {
  const forecasts = new Array<Forecast | undefined>(points).fill(undefined);
  for (let index = 0, at = output.pointer; index < count; index++, at += c.forecast.SIZE) {
    const flags = readU32(at + c.forecast.flags);
    forecasts[readU32(at + c.forecast.point)] = {
      ...readMotion(at, c.forecast, (flags & c.HAS_ORIENTATION) !== 0),
      radius: heap().data.getFloat32(at + c.forecast.radius, true),
      lost: (flags & c.STALE) !== 0,
    };
  }
  return forecasts;
}

/** Forecasts one user's tracked head, hands or joints. Its times are all on the tracker's clock. */
export class Forecaster extends Handle {
  readonly points: number;

  /** It takes its profile, axes and unit from `config`. */
  constructor(config: Config, options: ForecasterOptions) {
    const { points, method = "", bones, ...others } = options;
    noOthers(others);
    const ends = bones && Uint32Array.from(bones.flatMap(([from, to]) => [whole(from, "bone"), whole(to, "bone")]));
    const make = (from: number, out: number): number =>
      wasm.forerun_forecaster_new(from, whole(points, "number of points"), text(method, "method"), out);
    super(makeFrom(config, Config, "Config", make), wasm.forerun_forecaster_free);
    this.points = points;
    try {
      if (ends)
        this.check(
          wasm.forerun_forecaster_set_bones(this.pointer, input.hold(new Uint8Array(ends.buffer)), ends.length / 2),
        );
    } catch (error) {
      this.dispose();
      throw error;
    }
  }

  /** Gives one frame of the tracker. If a sample's values are refused, the rest still count, and it throws. */
  observe(now: number, samples: Samples): void {
    const held = holdSamples(samples);
    this.check(wasm.forerun_forecaster_observe(this.pointer, time(now), ...held));
  }

  /** Where each point will be `horizon` milliseconds after `now`, up to 250. One never seen has no forecast. */
  forecast(now: number, horizon: number): (Forecast | undefined)[] {
    const count = this.fill(c.forecast.SIZE, (...buffer) =>
      wasm.forerun_forecaster_forecast(this.pointer, time(now), duration(horizon, "horizon"), ...buffer),
    );
    return readForecasts(count, this.points);
  }

  /** Likewise, with a horizon that follows a changing round trip smoothly, and stops at 250. */
  forecastRoundTrip(now: number, roundTrip: number): (Forecast | undefined)[] {
    const count = this.fill(c.forecast.SIZE, (...buffer) =>
      wasm.forerun_forecaster_forecast_round_trip(
        this.pointer,
        time(now),
        duration(roundTrip, "round trip"),
        ...buffer,
      ),
    );
    return readForecasts(count, this.points);
  }

  /** Forgets every sample. Call it when the player is moved or turned in one step. */
  reset(): void {
    this.check(wasm.forerun_forecaster_reset(this.pointer));
  }
}
