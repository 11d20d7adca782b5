import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { Config } from "forerun";
import { initWithReplays, RecentPlay, ReplayPlayer, ReplayWriter } from "forerun/replays";

await initWithReplays();
const { assertNear, assertRefused, circling, Game } = await import("./support.js");

const options = { axes: "unity", kinds: { car: { channels: { gear: "integer", fire: "pulse" } } } };
const config = new Config(options);

/** Ten seconds as the sender saw them, and the last three as the viewer did. */
function playMatch() {
  const [game, writer, recent] = [new Game(options), new ReplayWriter(config), new RecentPlay(config, 3000)];
  const pieces = [];
  game.sender.spawn(0, 7, "car", circling(0));
  while (game.now < 10_000) {
    game.run(25, (now) => {
      game.sender.update(now, 7, circling(now));
      game.sender.setChannels(now, 7, [3, now === 8500]);
    });
    writer.record(game.now, game.sender);
    recent.record(game.now, game.receiver);
    pieces.push(writer.drain());
  }
  assertRefused("argument", /a Sender or a Receiver/, () => writer.record(game.now, config));
  writer.finish();
  return [Buffer.concat([...pieces, writer.drain()]), recent.toBytes()];
}

const [whole, killCam] = playMatch();

test("a replay and a kill-cam are sought, and played at half speed", () => {
  for (const [bytes, start, within] of [
    [whole, 25, 0.01],
    [killCam, 7000, 0.3],
  ]) {
    const player = new ReplayPlayer(config, bytes);
    assertNear(player.span(), [start, 10_000], 25);
    player.seek(8000);
    player.setSpeed(0.5);
    const frames = Array.from({ length: 31 }, (_, frame) => player.advance(100 * frame));
    assert.deepEqual(
      frames.flatMap(({ events }) => events),
      [
        { type: "spawned", entity: 7, kind: "car" },
        { type: "pulsed", entity: 7, channel: "fire" },
      ],
    );
    assert.deepEqual([player.time(), player.damage(), player.channel(7, "gear")], [9500, undefined, 3]);
    assert.deepEqual([[...frames[30].poses], player.channels(7).get("gear")], [[player.pose(7)], 3]);
    assertNear(player.pose(7).position, circling(9500).position, within);
  }
});

test("a cut replay says so and plays up to the cut, and another file is refused", () => {
  const player = new ReplayPlayer(config, whole.subarray(0, whole.length >>> 1));
  assert.match(player.damage(), /cut short/);
  assertNear(player.span()[1], 4500, 3000);
  assertRefused("replay", /not a forerun replay/, () => new ReplayPlayer(config, whole.subarray(1)));
});

test("replays add under 30 kB gzipped", (t) => {
  const sizeOf = (name) => gzipSync(readFileSync(new URL(`../dist/${name}.wasm`, import.meta.url))).length;
  t.diagnostic(`forerun-replays.wasm is ${sizeOf("forerun-replays")} bytes gzipped`);
  assert.ok(sizeOf("forerun-replays") - sizeOf("forerun") < 30_000);
});
