// Channels by name. C knows only a hash of each.

import * as c from "./abi.js";
import type { Fill, Handle } from "./handle.js";
import { heap, output, readF64, readU32 } from "./memory.js";
import { noOthers, refuse, size, text, whole } from "./values.js";
import { wasm } from "./wasm.js";

/**
 * What a channel holds. Each starts at zero, and its axes and units are never converted.
 *
 * - `{ smooth }` is a number within ±100,000 that changes gradually, and is kept to that tolerance.
 * - `{ angle }` is blended the short way round, drawn from -π to π, and kept to that many radians.
 * - `"integer"` is a whole number of 32 bits, and `"flag"` is 1 or 0. No value between two is ever shown.
 * - `"pulse"` is something that happens. Each is a `pulsed` event, and none is lost. Its value is how many.
 */
export type ChannelType = { smooth: number } | { angle: number } | "integer" | "flag" | "pulse";

/**
 * A value that travels beside a pose, by name. Only a hash of the name is sent, so a receiver gives that number for a
 * channel that its config does not declare.
 */
export type Channel = string | number;

/** Some of an entity's channels, by name. */
export type ChannelValues = Readonly<Record<string, number | boolean>>;

/** A config's names, by their hashes. @internal */
export interface Names {
  kinds: Map<number, string>;
  channels: Map<number, string>;
}

const EXACT = new Map([
  ["integer", c.CHANNEL_INTEGER],
  ["flag", c.CHANNEL_FLAG],
  ["pulse", c.CHANNEL_PULSE],
]);
const MOST_HASHES = 4096;
/** A game names the same few channels in every frame. */
const hashes = new Map<string, number>();

/** @internal */
export function channelHash(channel: Channel): number {
  if (typeof channel === "number") return whole(channel, "channel");
  const hash = hashes.get(channel) ?? wasm.forerun_channel_named(text(channel, "channel")) >>> 0;
  if (hashes.size < MOST_HASHES) hashes.set(channel, hash);
  return hash;
}

/** C's type and tolerance. @internal */
export function declaration(name: string, type: ChannelType): [number, number] {
  if (typeof type === "object" && type !== null) {
    const [[sort, tolerance] = [], ...others] = Object.entries(type);
    noOthers(Object.fromEntries(others));
    const code = sort === "smooth" ? c.CHANNEL_SMOOTH : sort === "angle" ? c.CHANNEL_ANGLE : undefined;
    if (code !== undefined) return [code, size(tolerance as number, `tolerance of ${name}`)];
  }
  const expected = '{ smooth }, { angle }, "integer", "flag" or "pulse"';
  return [EXACT.get(type as string) ?? refuse(`channel ${name}`, expected, JSON.stringify(type)), 0];
}

/** @internal */
export const channelValue = (value: number | boolean): number =>
  typeof value === "number" || typeof value === "boolean"
    ? Number(value)
    : refuse("value of a channel", "a number or a boolean", value);

/** Copies numbers to `output`, and returns where. @internal */
export function holdNumbers(values: ArrayLike<number | boolean>): number {
  if (!(values?.length <= c.MAX_CHANNELS)) refuse("values", `an array of up to ${c.MAX_CHANNELS}`, values);
  const start = output.reserve(8 * values.length);
  const { f64 } = heap();
  for (let index = 0; index < values.length; index++) {
    f64[(start >>> 3) + index] = channelValue(values[index] as number);
  }
  return start;
}

/** Copies named values to `output`, and returns where and how many. @internal */
export function holdChannels(values: ChannelValues): [number, number] {
  const pairs = Object.entries(values).map(([name, value]) => [channelHash(name), channelValue(value)] as const);
  const start = output.reserve(pairs.length * c.channel_value.SIZE);
  const { data } = heap();
  pairs.forEach(([hash, value], index) => {
    const at = start + index * c.channel_value.SIZE;
    data.setFloat64(at + c.channel_value.value, value, true);
    data.setUint32(at + c.channel_value.channel, hash, true);
    data.setUint32(at + c.channel_value.reserved, 0, true);
  });
  return [start, pairs.length];
}

/** @internal */
export function readChannels(handle: Handle, names: Names, call: Fill): Map<Channel, number> {
  const read = (at: number): [Channel, number] => {
    const hash = readU32(at + c.channel_value.channel);
    return [names.channels.get(hash) ?? hash, readF64(at + c.channel_value.value)];
  };
  return new Map(handle.list(c.channel_value.SIZE, call, read));
}
