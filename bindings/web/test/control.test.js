import assert from "node:assert/strict";
import { test } from "node:test";

import { Config, Smoother } from "forerun";

import { assertNear, assertRefused, Game, VIEWER } from "./support.js";

const position = [0, 0, 0];

test("a controller gets exact states and no poses, in any axes and unit", () => {
  for (const options of [{}, { axes: "unreal", metresPerUnit: 0.01 }]) {
    const game = new Game(options);
    const { sender, receiver } = game;
    sender.spawn(0, 7, "", { position });
    assertRefused("argument", /no controller/, () => sender.confirm(0, 7, 1, { position }));
    sender.setController(7, VIEWER);
    assert.deepEqual([game.run(200).count, receiver.confirmed(7)], [0, undefined]);
    for (let input = 1; input <= 10; input++) {
      const numbers = (count) => Array.from({ length: count }, (_, index) => 900 * Math.sin(input + index));
      const singles = (count) => numbers(count).map(Math.fround);
      const motion = { orientation: singles(4), velocity: singles(3), angularVelocity: undefined };
      const [time, state] = [game.now, { position: numbers(3), ...motion, inputs: singles(2), extras: singles(1) }];
      sender.confirm(time, 7, input, state);
      game.run(200);
      assert.deepEqual(receiver.confirmed(7), { input, time, state, teleported: false });
    }
    sender.setController(7, undefined);
    assert.equal(game.run(200).count, 1);
    const types = game.events.map(({ type }) => type);
    assert.deepEqual(types, ["spawned", "controlled", ...Array(10).fill("confirmed"), "released"]);
  }
});

test("a smoother fades a correction, until it is reset", () => {
  const [smoother, after] = [new Smoother(new Config({ metresPerUnit: 0.01 })), { position: [150, 0, 0] }];
  smoother.correct({ position: [100, 0, 0] }, after);
  assertNear(smoother.pose(0, after).position, [100, 0, 0], 0.001);
  assertNear(smoother.pose(100, after).position, [125, 0, 0], 24);
  smoother.reset();
  assertNear(smoother.pose(100, after).position, after.position, 0.001);
});

test("a correction after a loss is reported with its size and cause", () => {
  const game = new Game({ kinds: { car: {} } });
  const corrections = [];
  const drive = (now) => {
    corrections.push(...game.receiver.corrections());
    game.sender.update(now, 7, { position: [Math.min(now, 1000) / 100, 0, 0] });
  };
  assertRefused("argument", /distance/, () => game.receiver.reportCorrections(0));
  game.sender.spawn(0, 7, "car", { position, velocity: [10, 0, 0] });
  game.run(1000, drive);
  game.receiver.reportCorrections(0.5);
  game.isCut = true;
  game.run(200, drive);
  game.isCut = false;
  game.run(500, drive);
  const [{ distance, ...rest }] = corrections;
  assert.deepEqual(rest, { entity: 7, kind: "car", cause: "lost-packet" });
  assertNear(distance, 2.5, 1.5);
});
