// Compiles the C binding to dist/forerun-rigs.wasm, without its rigs to dist/forerun-replays.wasm, and without its
// replays too to dist/forerun.wasm. It needs `rustup target add wasm32-unknown-unknown`, or CARGO and RUSTC set to a
// toolchain with that target. FORERUN_PAPERS=1 adds the models of `forerun fit --papers`.

import { execFile, spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";

import { namedByLikeness, withBarePanics } from "./shrink.js";

const TARGET = "wasm32-unknown-unknown";
/** These only read a profile or write a recording, so their speed does not matter. */
const SMALLEST = ["forerun-trace", "serde", "serde_core", "serde_json"];
/** The runtime is built for size, or the module would be a quarter larger. These are small, and gain the most. */
const FASTEST = ["forerun-infer", "glam", "libm"];

const root = resolve(import.meta.dirname, "../../..");
const settings = [
  'opt-level="s"',
  'lto="fat"',
  "codegen-units=1",
  'panic="abort"',
  ...SMALLEST.map((name) => `package.${name}.opt-level="z"`),
  ...FASTEST.map((name) => `package.${name}.opt-level=2`),
];
/** The last step runs the optimiser for speed, but is held to size, except that it unrolls short loops. */
const LLVM = ["-unroll-optsize-threshold=150", "-force-attribute=optsize"];
/** Stripping removes the list of features that the module uses, so Binaryen has to be told them. */
const FEATURES = ["simd", "bulk-memory", "nontrapping-float-to-int", "sign-ext", "multivalue", "reference-types"];
const WASM_OPT = [
  "-Oz",
  // The first kilobyte is the far end of the stack, so small offsets can be folded into loads and stores.
  "--low-memory-unused",
  "--zero-filled-memory",
  "--one-caller-inline-max-function-size=20",
  ...FEATURES.map((name) => `--enable-${name}`),
];
const REPLAYS = /^forerun_(replay_writer|player)_/;
const flags = [
  "-Ctarget-feature=+simd128",
  "-Cstrip=debuginfo",
  // Otherwise every small vector operation is copied to wherever it is used.
  "-Cllvm-args=-inlinehint-threshold=40",
  "-Cllvm-args=-inline-threshold=15",
  // A game's collision query is added to the table.
  "-Clink-arg=--export-table",
  "-Clink-arg=--growable-table",
  // Panics name their source files, and a package should not say whose computer built it.
  `--remap-path-prefix=${process.env.CARGO_HOME ?? join(homedir(), ".cargo")}=cargo`,
];

const dist = resolve(import.meta.dirname, "../dist");
mkdirSync(dist, { recursive: true });
const wasmOpt = resolve(import.meta.dirname, "../node_modules/binaryen/bin/wasm-opt");
const [plain, whole] = [compile([]), compile(["rigs"])];
await Promise.all([
  finish("forerun.wasm", plain, REPLAYS),
  finish("forerun-replays.wasm", plain),
  finish("forerun-rigs.wasm", whole),
]);
for (const licence of ["LICENSE-APACHE", "LICENSE-MIT"]) copyFileSync(join(root, licence), join(dist, licence));

/** Gives the bytes of the module with these of the binding's features. */
function compile(features) {
  const cargo = spawnSync(
    process.env.CARGO ?? "cargo",
    [
      ...["rustc", "--locked", "--release", "--package=forerun-c", "--crate-type=cdylib", `--target=${TARGET}`],
      ...["--no-default-features", `--features=${[...features, ...(process.env.FORERUN_PAPERS ? ["papers"] : [])]}`],
      ...settings.map((setting) => `--config=profile.release.${setting}`),
      "--message-format=json-render-diagnostics",
      "--",
      ...LLVM.map((option) => `-Cllvm-args=${option}`),
      "-Clink-arg=--emit-relocs",
    ],
    {
      cwd: root,
      env: { ...process.env, CARGO_ENCODED_RUSTFLAGS: flags.join("\x1f") },
      stdio: ["ignore", "pipe", "inherit"],
      encoding: "utf8",
    },
  );
  if (cargo.status !== 0) {
    console.error(`The build failed${cargo.error ? `: ${cargo.error.message}` : ""}.`);
    console.error(`It needs Rust, and \`rustup target add ${TARGET}\`.`);
    process.exit(1);
  }
  const messages = cargo.stdout.trim().split("\n");
  const files = messages.flatMap((line) => JSON.parse(line).filenames ?? []);
  return readFileSync(files.findLast((file) => file.endsWith(".wasm")));
}

async function finish(name, built, unwanted) {
  const wasm = join(dist, name);
  const optimise = (...first) =>
    promisify(execFile)(process.execPath, [wasmOpt, ...first, ...WASM_OPT, wasm, "-o", wasm]);
  writeFileSync(wasm, withBarePanics(built, unwanted));
  await optimise();
  writeFileSync(wasm, namedByLikeness(readFileSync(wasm)));
  await optimise("--reorder-functions-by-name");
}
