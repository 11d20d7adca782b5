// Lets the module call a game's collision query.

import * as c from "./abi.js";
import { heap } from "./memory.js";
import { vector } from "./values.js";
import { wasm } from "./wasm.js";

/** Where the nearest surface is, seen from a point. */
export interface Surface {
  /** Negative inside the level. */
  distance: number;
  /** The direction that leads out of the level, or away from it. */
  normal: ArrayLike<number>;
}

/** Finds the surface nearest to a point. It may give none if that is over `reach` away. */
export type LevelQuery = (x: number, y: number, z: number, reach: number) => Surface | undefined;

/**
 * C's function pointers lead only to WebAssembly functions. This module makes one of its import:
 * `(module (func (export "f") (import "m" "f") (param i32 f64 f64 f64 f64 i32) (result i32)))`
 */
const WRAPPER = "0061736d01000000 010b0160067f7c7c7c7c7f017f 020701016d01660000 07050101660000";

let pointer: number | undefined;
let current: { query: LevelQuery; errors: unknown[] } | undefined;

function ask(_context: number, x: number, y: number, z: number, reach: number, at: number): number {
  try {
    const surface = current?.errors.length === 0 && current.query(x, y, z, reach);
    if (!surface) return 0;
    heap().f64.set(vector(surface.normal, "normal"), ((at >>> 0) + c.surface.normal) / 8);
    heap().data.setFloat64((at >>> 0) + c.surface.distance, surface.distance, true);
    return 1;
  } catch (error) {
    // It must not pass through the module, which would be left half changed.
    current?.errors.push(error);
    return 0;
  }
}

/** The C function that calls the query of {@link withQuery}. @internal */
export function queryPointer(): number {
  if (pointer === undefined) {
    const code = Uint8Array.from(WRAPPER.match(/\w\w/g) ?? [], (byte) => parseInt(byte, 16));
    const { f } = new WebAssembly.Instance(new WebAssembly.Module(code), { m: { f: ask } }).exports;
    pointer = wasm.__indirect_function_table.grow(1, f);
  }
  return pointer;
}

/** Makes a call in which the module may ask `query`, and then throws whatever that threw. @internal */
export function withQuery(query: LevelQuery | undefined, call: () => number): number {
  if (!query) return call();
  const [outer, errors] = [current, [] as unknown[]];
  current = { query, errors };
  try {
    const status = call();
    if (errors.length > 0) throw errors[0];
    return status;
  } finally {
    current = outer;
  }
}
