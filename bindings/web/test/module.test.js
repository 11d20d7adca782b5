// The WebAssembly module itself: its size, its loading and its memory.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { Config, init } from "forerun";

import { wasm } from "../dist/wasm.js";

const DIST = new URL("../dist/", import.meta.url);
const WASM = readFileSync(new URL("forerun.wasm", DIST));

test("it must be loaded first, and a load that fails can be tried again", async () => {
  assert.throws(() => new Config(), { code: "not-initialised", message: /await init\(\)/ });
  await assert.rejects(init(new URL("absent.wasm", DIST)), { code: "not-initialised", message: /absent\.wasm/ });
  await assert.rejects(init(WASM.subarray(0, 100)), { code: "not-initialised" });
  await init(new WebAssembly.Module(WASM));
  new Config().dispose();
});

test("it is under 300 kB gzipped, and imports nothing", (t) => {
  const size = gzipSync(WASM).length;
  t.diagnostic(`forerun.wasm is ${WASM.length} bytes, and ${size} gzipped`);
  assert.ok(size < 300_000, `${size} bytes`);
  assert.deepEqual(WebAssembly.Module.imports(new WebAssembly.Module(WASM)), []);
});

test("replays say that they need the larger module", async () => {
  const { initWithReplays, RecentPlay } = await import("forerun/replays");
  const refusal = { code: "not-initialised", message: /initWithReplays/ };
  assert.throws(() => new RecentPlay(new Config(), 1000), refusal);
  await assert.rejects(initWithReplays(), refusal);
});

test("so do rigs", async () => {
  const { initWithRigs } = await import("forerun/rigs");
  const refusal = { code: "not-initialised", message: /initWithRigs/ };
  assert.throws(() => new Config({ rig: "controllers" }), refusal);
  await assert.rejects(initWithRigs(), refusal);
});

test("the package reaches every call of the C binding", () => {
  const scripts = readdirSync(DIST).filter((name) => name.endsWith(".js"));
  const used = new Set(scripts.flatMap((name) => readFileSync(new URL(name, DIST), "utf8").match(/forerun_\w+/g)));
  // The package has its own version and `drain`, names every kind, and can spell out snapshot interpolation.
  const needless = /_version$|_recorder_flush$|_set_kind$|_new_snapshot_interpolation$/;
  const all = WebAssembly.Module.exports(new WebAssembly.Module(readFileSync(new URL("forerun-rigs.wasm", DIST))));
  const calls = all.map(({ name }) => name).filter((name) => name.startsWith("forerun_") && !needless.test(name));
  assert.ok(calls.length > 50);
  assert.deepEqual(
    calls.filter((name) => !used.has(name)),
    [],
  );
});

test("what the game holds outlasts the memory's growth, and disposing gives the memory back", async () => {
  const { circling, Game } = await import("./support.js");
  const small = new Game();
  small.sender.spawn(0, 7, "", circling(0));
  const { positions } = small.run(200);
  const [held, copies] = [[positions, ...small.sent], structuredClone([positions, ...small.sent])];

  const playCrowd = () => {
    const game = new Game();
    for (let entity = 0; entity < 3000; entity++) game.sender.spawn(0, entity, "", { position: [entity, 0, 0] });
    const poses = game.run(500);
    assert.deepEqual([poses.count, game.events.length], [3000, 3000]);
    assert.ok(poses.entities.every((entity, index) => Math.abs(poses.positions[3 * index] - entity) < 0.05));
    game.sender.dispose();
    game.receiver.dispose();
    return wasm.memory.buffer.byteLength;
  };
  const [before, grown] = [wasm.memory.buffer.byteLength, playCrowd()];
  assert.ok(grown > before);
  assert.deepEqual(held, copies);
  for (let round = 0; round < 5; round++) assert.ok(playCrowd() < 2 * grown - before);
  assert.equal(small.run(200).count, 1);
});
