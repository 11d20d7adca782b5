/// <reference lib="esnext.disposable" preserve="true" />

// Owns one of C's handles, and turns the statuses of calls on it into errors.

import * as c from "./abi.js";
import { type ErrorCode, ForerunError } from "./error.js";
import { output, readBytes, readText, readU32, result } from "./memory.js";
import { refuse } from "./values.js";
import { wasm } from "./wasm.js";

type Free = (pointer: number) => void;
/** A call that fills an array, and writes how much it filled or needs. @internal */
export type Fill = (buffer: number, capacity: number, count: number) => number;

const CODES: Record<number, ErrorCode> = {
  [c.ERROR_ARGUMENT]: "argument",
  [c.ERROR_PROFILE]: "profile",
  [c.ERROR_STATE]: "state",
  [c.ERROR_UNKNOWN_ENTITY]: "unknown-entity",
  [c.ERROR_ALREADY_SPAWNED]: "already-spawned",
  [c.ERROR_UNKNOWN_VIEWER]: "unknown-viewer",
  [c.ERROR_TOO_MANY_ENTITIES]: "too-many-entities",
  [c.ERROR_PACKET]: "packet",
  [c.ERROR_MISMATCH]: "mismatch",
  [c.ERROR_TOKEN_TOO_OLD]: "token-too-old",
  [c.ERROR_TOKEN]: "token",
  [c.ERROR_REPLAY]: "replay",
};

const forgotten = new FinalizationRegistry<[Free, number]>(([free, pointer]) => free(pointer));

/** Something that holds memory in the WebAssembly module. */
export abstract class Handle implements Disposable {
  #pointer: number;
  readonly #free: Free;

  /** @internal */
  constructor(pointer: number, free: Free) {
    [this.#pointer, this.#free] = [pointer, free];
    forgotten.register(this, [free, pointer], this);
  }

  /** Frees its memory now, which the garbage collector would do late or never. Any other call then throws. */
  dispose(): void {
    forgotten.unregister(this);
    this.#free(this.#pointer);
    this.#pointer = 0;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  /** @internal */
  get pointer(): number {
    if (this.#pointer === 0) throw new ForerunError("disposed", "this object has been disposed of");
    return this.#pointer;
  }

  /** Throws if a call failed. Otherwise says whether it gave a value. @internal */
  check(status: number): boolean {
    if (status >= 0) return status === c.OK;
    throw new ForerunError(CODES[status] ?? "internal", readText(wasm.forerun_message(this.pointer) >>> 0));
  }

  /** Runs a call that writes one value, and reads that value if there is one. @internal */
  ask<T>(call: (out: number) => number, read: (at: number) => T): T | undefined {
    return this.check(call(result())) ? read(result()) : undefined;
  }

  /** Likewise, for a call that always has one. @internal */
  get<T>(call: (out: number) => number, read: (at: number) => T): T {
    this.check(call(result()));
    return read(result());
  }

  /** Has a call fill `output`, with more room if it needs it, and returns the count. @internal */
  fill(itemSize: number, call: Fill): number {
    for (let needed = 1; ; needed = readU32(result())) {
      const status = call(output.reserve(needed * itemSize), Math.floor(output.size / itemSize), result());
      if (status !== c.ERROR_SHORT_BUFFER) return this.check(status) ? readU32(result()) : 0;
    }
  }

  /** Reads each of the items that a call gives. @internal */
  list<T>(itemSize: number, call: Fill, read: (at: number) => T): T[] {
    return Array.from({ length: this.fill(itemSize, call) }, (_, index) => read(output.pointer + index * itemSize));
  }

  /** A copy of the bytes that a call gives, if it gives any. @internal */
  take(call: Fill): Uint8Array<ArrayBuffer> | undefined {
    const size = this.fill(1, call);
    return size === 0 ? undefined : readBytes(output.pointer, size);
  }
}

/** Makes a handle from another. C cannot tell their types apart, so that is checked here. @internal */
export function makeFrom<T extends Handle>(
  parent: T,
  type: abstract new (...parameters: never[]) => T,
  name: string,
  call: (parent: number, out: number) => number,
): number {
  if (!(parent instanceof type)) refuse(name.toLowerCase(), `a ${name}`, parent);
  return parent.get((out) => call(parent.pointer, out), readU32);
}
