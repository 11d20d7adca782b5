import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { Config, Forecaster, InputReceiver, InputSender } from "forerun";
import { initWithRigs, Rig } from "forerun/rigs";

await initWithRigs();
const { assertNear, assertRefused, Game } = await import("./support.js");

const rig = [{ name: "elbow" }, { name: "wrist", parent: 0, bone: true }, { name: "thumb", parent: 1, bone: true }];

function arm(now) {
  const [sine, cosine] = [Math.sin(now / 500), Math.cos(now / 500)];
  return [{ position: [0, 1, 0] }, undefined, { position: [0.3 * cosine, 1, 0.3 * sine] }];
}

test("an arm goes up as input and comes down as a rig, to a receiver that declares none", (t) => {
  const game = new Game({ tolerance: 0.003, delay: 100, rig }, { delay: 100 });
  const up = new InputSender(new Config(), { rig, tolerance: 0.001, angleTolerance: 0.01 });
  const input = new InputReceiver(new Forecaster(new Config(), { points: 3 }));
  game.sender.spawn(0, 7, "", { position: [5, 0, 0] });
  const relay = (joints) => (now) => {
    up.observe(now, joints(now));
    input.receive(now, up.packet(now));
    const tracked = input.delayed(now, 50).map((joint) => (joint?.lost ? undefined : joint));
    game.sender.setJoints(now, 7, tracked);
  };
  game.run(3000, relay(arm));
  const [elbow, wrist, thumb] = game.receiver.joints(7);
  assertNear(thumb.position, arm(game.now - 150)[2].position, 0.01);
  assert.deepEqual([elbow.lost, elbow.orientation, wrist, game.receiver.joints(8)], [false, undefined, undefined, []]);

  game.run(
    1000,
    relay((now) => arm(now).slice(0, 1)),
  );
  assert.ok(game.receiver.joints(7)[2].lost);
  assertRefused("state", /joint 0/, () => game.sender.setJoints(game.now, 7, [{ position: [NaN, 0, 0] }]));
  const size = gzipSync(readFileSync(new URL("../dist/forerun-rigs.wasm", import.meta.url))).length;
  t.diagnostic(`forerun-rigs.wasm is ${size} bytes gzipped`);
});

test("rigs are described, and bad ones refused", () => {
  const hands = new Rig("webxr-hands");
  assert.deepEqual([hands.index("right_wrist"), hands.index("tail")], [26, undefined]);
  assert.deepEqual(hands.parents().slice(0, 4), [undefined, undefined, 1, 2]);
  assertRefused("argument", /webxr-hands/, () => new Config({ rig: "hands" }));
  assertRefused(
    "argument",
    /`a` has a parent that is not/,
    () => new Config({ rig: [{ name: "a", parent: 2 ** 32 - 1 }] }),
  );
  assertRefused("argument", /`length`/, () => new Config({ rig: [{ name: "a", length: 1 }] }));
  assertRefused("argument", /array of joints/, () => new Config({ rig: 5 }));
});
