// Loads the module. Every object in a page or a worker shares one instance of it.

import type { Calls } from "./abi.js";
import { ForerunError } from "./error.js";

/** Where `forerun.wasm` is, or its bytes, or the `WebAssembly.Module` made from them. */
export type WasmSource = string | URL | ArrayBuffer | ArrayBufferView | WebAssembly.Module;

interface Exports extends Calls {
  memory: WebAssembly.Memory;
  __indirect_function_table: WebAssembly.Table;
  forerun_alloc: (size: number) => number;
  forerun_free: (pointer: number, size: number) => void;
}

/** Node, Deno and Bun have this. Asking for it at run time keeps bundlers from looking for `node:fs`. */
interface Host {
  process?: { getBuiltinModule?: (name: "node:fs/promises") => { readFile(path: URL): Promise<BufferSource> } };
}

const VITE_SETTING = 'optimizeDeps: { exclude: ["forerun"] }';

/** @internal */
export let wasm = new Proxy({} as Exports, {
  get() {
    throw new ForerunError("not-initialised", "await init() before using forerun");
  },
});
let loading: Promise<void> | undefined;

/**
 * Loads the WebAssembly module. Await it before anything else. Once it has succeeded, further calls do nothing.
 *
 * With no `source` it finds `forerun.wasm` beside this file, in Node, in a browser, and with bundlers that follow
 * `new URL(…, import.meta.url)`. For the others, serve `forerun/forerun.wasm` and give its address.
 */
export function init(source?: WasmSource): Promise<void> {
  return (loading ??= load(source).catch((cause: unknown) => {
    loading = undefined;
    // Vite 7's development server moves this file away from the module.
    const advice = import.meta.url?.includes("/.vite/") ? `. In Vite's config, set ${VITE_SETTING}` : "";
    throw new ForerunError("not-initialised", `forerun.wasm did not load: ${String(cause)}${advice}`, { cause });
  }));
}

async function load(source: WasmSource = new URL("./forerun.wasm", import.meta.url)): Promise<void> {
  const found = typeof source === "string" || source instanceof URL ? await download(source) : source;
  const module = found instanceof WebAssembly.Module ? found : await WebAssembly.compile(found);
  wasm = (await WebAssembly.instantiate(module)).exports as unknown as Exports;
}

async function download(address: string | URL): Promise<BufferSource> {
  const files =
    String(address).startsWith("file:") && (globalThis as Host).process?.getBuiltinModule?.("node:fs/promises");
  if (files) return files.readFile(new URL(address));
  const response = await fetch(address);
  if (!response.ok) throw new Error(`${response.url} gave status ${response.status}`);
  return response.arrayBuffer();
}
