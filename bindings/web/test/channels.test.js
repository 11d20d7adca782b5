import assert from "node:assert/strict";
import { test } from "node:test";

import { Config, Recorder } from "forerun";

import { assertNear, assertRefused, Game } from "./support.js";

const position = [0, 0, 0];
const channels = { reach: { smooth: 0.01 }, pitch: { angle: 0.01 }, weapon: "integer", crouch: "flag", fire: "pulse" };

function soldierGame(receiverOptions) {
  const game = new Game({ kinds: { soldier: { channels } } }, receiverOptions);
  game.sender.spawn(0, 7, "soldier", { position });
  game.sender.setChannels(0, 7, [150, 4, 2, true, 0]);
  game.run(200);
  return game;
}

test("channels arrive by name, and each pulse once, though its packet is lost", () => {
  const game = soldierGame();
  const { sender, receiver } = game;
  sender.pulse(game.now, 7, "fire");
  sender.setChannel(game.now, 7, "weapon", -2_000_000_001);
  game.isCut = true;
  game.run(100);
  game.isCut = false;
  sender.setChannel(game.now, 7, "fire", 2);
  game.run(1000);
  assert.deepEqual(game.events.slice(1), Array(3).fill({ type: "pulsed", entity: 7, channel: "fire" }));
  assert.deepEqual([...receiver.channels(7).keys()], Object.keys(channels));
  assertNear([...receiver.channels(7).values()], [150, 4 - 2 * Math.PI, -2_000_000_001, 1, 0], 0.01);
  assert.deepEqual([receiver.channel(7, "crouch"), receiver.channel(7, "gear")], [1, undefined]);
  assert.equal(receiver.channels(8).size, 0);
});

test("a channel that a receiver does not declare is read by its name or its hash", () => {
  const { receiver } = soldierGame({});
  const hash = [...receiver.channels(7).keys()][2];
  assert.deepEqual([typeof hash, receiver.channel(7, hash), receiver.channel(7, "weapon")], ["number", 2, 2]);
});

test("bad channels and values are refused", () => {
  const { sender } = soldierGame();
  for (const [code, message, call] of [
    ["state", /`weapon` .* whole number/, () => sender.setChannel(200, 7, "weapon", 0.5)],
    ["argument", /a number or a boolean/, () => sender.setChannel(200, 7, "weapon", "1")],
    ["argument", /a number or a boolean/, () => sender.setChannels(200, 7, [0, 0, null, 0, 0])],
    ["argument", /an array/, () => sender.setChannels(200, 7, { weapon: 1 })],
    ["argument", /5 channels/, () => sender.setChannels(200, 7, [1])],
    ["argument", /no channel/, () => sender.pulse(200, 7, "gear")],
    ["argument", /channel gear must be/, () => new Config({ channels: { gear: "whole" } })],
    ["argument", /channel gear must be/, () => new Config({ channels: { gear: { tolerance: 1 } } })],
    ["argument", /no option named `angle`/, () => new Config({ channels: { gear: { smooth: 1, angle: 1 } } })],
    ["argument", /tolerance/, () => new Config({ channels: { gear: { smooth: 0 } } })],
  ]) {
    assertRefused(code, message, call);
  }
});

test("a recording has the channels of its config", () => {
  const recorder = new Recorder(new Config({ kinds: { soldier: { channels } } }));
  recorder.record(1000, 7, "soldier", { position, extras: [0.5] }, { fire: 2, crouch: true, weapon: 3 });
  assertRefused("argument", /not named/, () => recorder.record(1100, 7, "soldier", { position }, { gear: 1 }));
  assert.match(new TextDecoder().decode(recorder.drain()), /fire\n1,7,soldier,.*,0\.5,,,,,,3,1,2\n$/);
});
