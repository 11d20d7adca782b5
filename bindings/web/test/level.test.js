// Presets, shapes and levels.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Config, init, Level, Receiver, Sender } from "forerun";

await init();

const config = new Config({ preset: "prop", delay: 0, shape: { halfSize: [0.3, 0.5, 0.3] } });
const floor = (x, y) => ({ distance: y - 1, normal: [0, 1, 0] });

/** A receiver that has heard only that a crate is falling. */
function falling(settings = config) {
  const [sender, receiver] = [new Sender(settings), new Receiver(settings)];
  sender.addViewer(1);
  sender.spawn(0, 7, "crate", { position: [5, 4, 1], velocity: [0, -5, 0] });
  sender.tick(0);
  receiver.receive(0, sender.packets(1)[0]);
  return receiver;
}

function height(receiver) {
  for (let now = 0; now < 800; now += 16) receiver.advance(now);
  return receiver.pose(7).position[1];
}

test("a mesh, a height field and a query each hold a crate up", () => {
  const mesh = new Level(config).addMesh([0, 1, 0, 0, 1, 9, 9, 1, 0], new Uint16Array([0, 1, 2]));
  const field = { heights: [0, 0, 0, 0, 0, 0], columns: 3, corner: [0, 1, 0], columnStep: 4, rowStep: 2 };
  for (const level of [mesh, new Level(config).addHeightField(field), floor]) {
    const receiver = falling();
    receiver.setLevel(level);
    assert.ok(Math.abs(height(receiver) - 1.5) < 0.01);
  }
});

test("a query that throws breaks nothing", () => {
  const receiver = falling();
  receiver.setLevel(() => assert.fail("no world"));
  assert.throws(() => receiver.advance(0), /no world/);
  receiver.setLevel(undefined);
  assert.ok(height(receiver) < 1);
});

test("a kind's preset outranks the usual delay", () => {
  const receiver = falling(new Config({ delay: 300, kinds: { crate: { preset: "vehicle" } } }));
  receiver.advance(0);
  assert.ok(receiver.delay("crate") < 150);
});

test("a bad preset, shape or level is refused by name", () => {
  const refused = (message) => ({ code: "argument", message });
  assert.throws(() => new Config({ preset: "tank" }), refused(/vehicle/));
  assert.throws(() => new Config({ shape: { radius: 1, height: 1 } }), refused(/capsule/));
  assert.throws(() => new Config({ shape: { radius: 1, center: [0, 1, 0] } }), refused(/center/));
  assert.throws(() => new Level(config).addMesh([0, 0], []), refused(/coordinates/));
  assert.throws(() => falling().setLevel(new Level(config).addMesh([0, 0, 0], [0, 0, 5])), refused(/vertex 5/));
  assert.throws(() => falling().setLevel(config), refused(/a Level/));
});
