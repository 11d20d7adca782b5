// JavaScript values as C arguments, and back. WebAssembly would round or wrap a bad number silently, so each is checked.

import { ForerunError } from "./error.js";
import { Block, heap, readF64, readFloats } from "./memory.js";
import { wasm } from "./wasm.js";

/**
 * The game's own number for an entity or a viewer, from 0 to 2⁶⁴ - 1. One that forerun gives back is a `number`,
 * unless it is past `Number.MAX_SAFE_INTEGER`.
 */
export type Id = number | bigint;
/**
 * A class of entities that move alike, by name. Only a hash of the name is sent, so a receiver gives that number for a
 * kind that is not among its config's `kinds`.
 */
export type Kind = string | number;
/** A packet, a token or a file, as an `ArrayBuffer`, a `Uint8Array` or a Node `Buffer`. */
export type Bytes = ArrayBufferLike | ArrayBufferView;
export type Vector = [x: number, y: number, z: number];
export type Quaternion = [x: number, y: number, z: number, w: number];

const MOST_PACKET_BYTES = 65_535;

/** @internal */
export function refuse(name: string, expected: string, given: unknown): never {
  const shown = typeof given === "string" ? JSON.stringify(given) : String(given);
  throw new ForerunError("argument", `the ${name} must be ${expected}, not ${shown.slice(0, 60)}`);
}

/** Refuses a misspelt option, which would otherwise do nothing. @internal */
export function noOthers(others: object): void {
  const [name] = Object.keys(others);
  if (name !== undefined) throw new ForerunError("argument", `there is no option named \`${name}\``);
}

/** @internal */
export function id(value: Id): bigint {
  const isValid =
    typeof value === "bigint" ? value === BigInt.asUintN(64, value) : Number.isSafeInteger(value) && value >= 0;
  return isValid ? BigInt(value) : refuse("id", "a whole number from 0 to 2^53 - 1, or a 64-bit bigint", value);
}

/** @internal */
export function writeId(at: number, value: Id, { u32, data } = heap()): void {
  // Most ids are small, and need no bigint.
  if (typeof value === "number" && value >>> 0 === value) {
    u32[at >>> 2] = value;
    u32[(at >>> 2) + 1] = 0;
  } else {
    data.setBigUint64(at, id(value), true);
  }
}

/** @internal */
export function readId(at: number, { u32, data } = heap()): Id {
  const low = u32[at >>> 2] as number;
  const high = u32[(at >>> 2) + 1] as number;
  return high === 0 ? low : high < 2 ** 21 ? high * 2 ** 32 + low : data.getBigUint64(at, true);
}

/** @internal */
export const whole = (value: number, name: string): number =>
  typeof value === "number" && value >>> 0 === value ? value : refuse(name, "a whole number from 0 to 2^32 - 1", value);

/** For arguments whose negative values mean something else in C. @internal */
export const size = (value: number, name: string): number =>
  typeof value === "number" && value >= 0 ? value : refuse(name, "a number that is not negative", value);

/** @internal */
export const time = (milliseconds: number): number =>
  Number.isFinite(milliseconds) ? milliseconds / 1000 : refuse("time", "a number of milliseconds", milliseconds);

/** @internal */
export const duration = (milliseconds: number, name: string): number => size(milliseconds, name) / 1000;

/** The runtime counts whole microseconds. @internal */
export const readMilliseconds = (at: number): number => Math.round(readF64(at) * 1e6) / 1000;

/** @internal */
export const vector = (value: ArrayLike<number>, name: string): Vector =>
  value?.length === 3 ? [Number(value[0]), Number(value[1]), Number(value[2])] : refuse(name, "3 numbers", value);

/** @internal */
export function bytes(value: Bytes, name: string): Uint8Array {
  if (value instanceof Uint8Array) return value;
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  // Not `instanceof`, which fails for a buffer from another frame.
  return typeof value?.byteLength === "number"
    ? new Uint8Array(value)
    : refuse(name, "an ArrayBuffer or a view of one", value);
}

/** Memory never shrinks, so what no setting would accept is refused before it is copied in. @internal */
export function packetBytes(value: Bytes): Uint8Array {
  const packet = bytes(value, "packet");
  if (packet.length > MOST_PACKET_BYTES)
    throw new ForerunError("packet", `a packet of ${packet.length} bytes is too long`);
  return packet;
}

const [encoder, firstText] = [new TextEncoder(), new Block()];

/** Copies a string in, and returns where. A call's second string needs a block of its own. @internal */
export function text(value: string, name: string, block = firstText): number {
  if (typeof value !== "string" || value.includes("\0")) refuse(name, "a string with no zero character", value);
  return block.hold(encoder.encode(`${value}\0`));
}

/** Copies in the names of inputs as C takes them, and returns where. @internal */
export function inputNames(names: readonly string[]): number {
  for (const name of names) if (!/^[^,]+$/.test(name)) refuse("name of an input", "text with no comma", name);
  return text(names.join(), "inputs");
}

/** @internal */
export const kindHash = (kind: Kind): number =>
  typeof kind === "number" ? whole(kind, "kind") : wasm.forerun_kind_named(text(kind, "kind")) >>> 0;

/** The fields that C's states, poses and forecasts share. @internal */
export function readMotion(
  at: number,
  layout: { position: number; orientation: number; velocity: number; angular_velocity: number },
  isOriented: boolean,
): { position: Vector; orientation: Quaternion | undefined; velocity: Vector; angularVelocity: Vector } {
  const position = at + layout.position;
  return {
    position: [readF64(position), readF64(position + 8), readF64(position + 16)],
    orientation: isOriented ? (readFloats(at + layout.orientation, 4) as Quaternion) : undefined,
    velocity: readFloats(at + layout.velocity, 3) as Vector,
    angularVelocity: readFloats(at + layout.angular_velocity, 3) as Vector,
  };
}
