import * as c from "./abi.js";
import { Config } from "./config.js";
import { type Forecast, Forecaster, holdSamples, readForecasts, type Samples } from "./forecaster.js";
import { Handle, makeFrom } from "./handle.js";
import { lendRig, type RigJoints } from "./joints.js";
import { input, readU32 } from "./memory.js";
import { type Bytes, duration, noOthers, packetBytes, readMilliseconds, size, time, whole } from "./values.js";
import { wasm } from "./wasm.js";

/** Tracked points that are a rig's joints. Each is kept within the tolerances, and only bones' rotations are sent. */
export interface RigInput {
  rig: RigJoints;
  tolerance: number;
  /** In radians. */
  angleTolerance: number;
}

function makeForRig(config: number, { rig, tolerance, angleTolerance, ...others }: RigInput, out: number): number {
  noOthers(others);
  const [length, angle] = [size(tolerance, "tolerance"), size(angleTolerance, "angleTolerance")];
  return lendRig(rig, (lent) => wasm.forerun_input_sender_new_for_rig(config, lent, length, angle, out));
}

/** On a client: sends tracked points to a server's {@link InputReceiver}, over any unreliable channel. */
export class InputSender extends Handle {
  /** `points` is as many as the server's forecaster has, or a rig of as many joints. */
  constructor(config: Config, points: number | RigInput) {
    const make = (from: number, out: number): number =>
      typeof points === "object" && points !== null
        ? makeForRig(from, points, out)
        : wasm.forerun_input_sender_new(from, whole(points, "number of points"), out);
    super(makeFrom(config, Config, "Config", make), wasm.forerun_input_sender_free);
  }

  /** Queues one frame of the tracker. */
  observe(now: number, samples: Samples): void {
    const held = holdSamples(samples);
    this.check(wasm.forerun_input_sender_observe(this.pointer, time(now), ...held));
  }

  /** Makes the packet to send. Ask once a frame. */
  packet(now: number): Uint8Array<ArrayBuffer> {
    return (
      this.take((...buffer) => wasm.forerun_input_sender_packet(this.pointer, time(now), ...buffer)) ?? new Uint8Array()
    );
  }

  /** Takes the echo that came with a result of the server's, as that result is drawn. */
  receiveEcho(now: number, echo: number): void {
    this.check(wasm.forerun_input_sender_receive_echo(this.pointer, time(now), whole(echo, "echo")));
  }
}

/** On a server: forecasts one client's tracked points by that client's own round trip. */
export class InputReceiver extends Handle {
  readonly #points: number;

  /** It takes only the settings of `forecaster`, so one can start every client's. */
  constructor(forecaster: Forecaster) {
    super(
      makeFrom(forecaster, Forecaster, "Forecaster", wasm.forerun_input_receiver_new),
      wasm.forerun_input_receiver_free,
    );
    this.#points = forecaster.points;
  }

  /** Takes a packet from the client, as soon as it arrives. A damaged one throws. */
  receive(now: number, packet: Bytes): void {
    const bytes = packetBytes(packet);
    this.check(wasm.forerun_input_receiver_receive(this.pointer, time(now), input.hold(bytes), bytes.length));
  }

  /** Where each point will be when the result of a step at `now` reaches the client. */
  forecast(now: number): (Forecast | undefined)[] {
    const count = this.fill(c.forecast.SIZE, (...buffer) =>
      wasm.forerun_input_receiver_forecast(this.pointer, time(now), ...buffer),
    );
    return readForecasts(count, this.#points);
  }

  /**
   * Where each point really was, `delay` milliseconds before a packet that arrives at `now` was sent: what to show to
   * other players. Two of the client's packets and the jitter leave nothing to guess.
   */
  delayed(now: number, delay: number): (Forecast | undefined)[] {
    const count = this.fill(c.forecast.SIZE, (...buffer) =>
      wasm.forerun_input_receiver_delayed(this.pointer, time(now), duration(delay, "delay"), ...buffer),
    );
    return readForecasts(count, this.#points);
  }

  /** A 32-bit number to send back with the result of the step at `now`. */
  echo(now: number): number {
    return this.get((out) => wasm.forerun_input_receiver_echo(this.pointer, time(now), out), readU32);
  }

  /** The mean round trip in milliseconds, once an echo has come back. */
  roundTrip(): number | undefined {
    return this.ask((out) => wasm.forerun_input_receiver_round_trip(this.pointer, out), readMilliseconds);
  }

  /** Forgets every sample. */
  reset(): void {
    this.check(wasm.forerun_input_receiver_reset(this.pointer));
  }
}
