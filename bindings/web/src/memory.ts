// The module's memory. Any call may grow it, which empties every view of it, so no view is kept across a call, and
// none is ever given to the game.

import { ForerunError } from "./error.js";
import { wasm } from "./wasm.js";

/** Views of the whole memory. Loops over a batch use the typed arrays, which are faster than `data`. */
interface Heap {
  bytes: Uint8Array<ArrayBuffer>;
  u32: Uint32Array;
  f32: Float32Array;
  f64: Float64Array;
  data: DataView;
}

let views: Heap | undefined;

export function heap(): Heap {
  if (views?.bytes.length) return views;
  const { buffer } = wasm.memory;
  const [bytes, u32, data] = [new Uint8Array(buffer), new Uint32Array(buffer), new DataView(buffer)];
  return (views = { bytes, u32, f32: new Float32Array(buffer), f64: new Float64Array(buffer), data });
}

/** Room in the module's memory for one argument or result of one call. It grows as needed, and is used again. */
export class Block {
  pointer = 0;
  size = 0;

  /** Makes room for `size` bytes, and returns where. What it held may be lost. */
  reserve(size: number): number {
    if (size > this.size || this.pointer === 0) {
      const roomy = Math.max(size, 2 * this.size, 256);
      const pointer = roomy < 2 ** 31 ? wasm.forerun_alloc(roomy) >>> 0 : 0;
      if (pointer === 0) throw new ForerunError("internal", `there is no memory for ${size} bytes`);
      wasm.forerun_free(this.pointer, this.size);
      [this.pointer, this.size] = [pointer, roomy];
    }
    return this.pointer;
  }

  /** Copies `source` in, and returns where. */
  hold(source: Uint8Array): number {
    this.reserve(source.length);
    heap().bytes.set(source, this.pointer);
    return this.pointer;
  }
}

/** For a call's array or bytes. */
export const input = new Block();
/** For the array that a call fills. */
export const output = new Block();
const small = new Block();

/** Where a call may write one value or struct. */
export const result = (): number => small.reserve(256);

export const readU32 = (at: number): number => heap().data.getUint32(at, true);
export const readF64 = (at: number): number => heap().data.getFloat64(at, true);
export const readBytes = (at: number, size: number): Uint8Array<ArrayBuffer> => heap().bytes.slice(at, at + size);

export function readFloats(at: number, count: number): number[] {
  const [view, floats] = [heap().data, new Array<number>(count)];
  for (let index = 0; index < count; index++) floats[index] = view.getFloat32(at + 4 * index, true);
  return floats;
}

export function readText(at: number): string {
  return new TextDecoder().decode(heap().bytes.subarray(at, heap().bytes.indexOf(0, at)));
}
