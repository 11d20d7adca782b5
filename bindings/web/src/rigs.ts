/**
 * Rigs need the largest WebAssembly module, so await {@link initWithRigs} in place of `init`.
 *
 * @packageDocumentation
 */

import { withRigs } from "./joints.js";
import { init, type WasmSource } from "./wasm.js";

export { Rig } from "./joints.js";

/**
 * As `init`, but loads `forerun-rigs.wasm`, which has everything, replays too. A page has one module, so this must come
 * before any call of `init`, which then does nothing.
 */
export async function initWithRigs(source?: WasmSource): Promise<void> {
  await init(source ?? new URL("./forerun-rigs.wasm", import.meta.url));
  withRigs();
}
