import assert from "node:assert/strict";
import { test } from "node:test";

import { assertNear, assertRefused, circling, Game, TICK, VIEWER } from "./support.js";

const at = (x) => ({ position: [x, 0, 0] });
const types = (game) => game.events.splice(0).map((event) => event.type);

function circlingGame(options) {
  const game = new Game(options);
  game.sender.spawn(0, 7, "car", circling(0));
  game.drive = (milliseconds) => game.run(milliseconds, (now) => game.sender.update(now, 7, circling(now)));
  return game;
}

test("every part of a state comes out in the pose, in the arrays and alone", () => {
  const game = new Game({ extras: [{ tolerance: 0.01 }, "stepped"], tolerance: 0.01, angleTolerance: 0.01 });
  const state = (now) => ({ ...circling(now), extras: [0.25, 3] });
  game.sender.spawn(0, 7, "", state(0));
  const poses = game.run(3000, (now) => game.sender.update(now, 7, state(now)));
  const pose = game.receiver.pose(7);
  for (const part of Object.keys(circling(0))) assertNear(pose[part], circling(3000)[part], 0.1);
  assertNear(pose.extras, [0.25, 3, 0, 0], 0.01);
  assert.deepEqual([...poses], [pose]);
  assert.deepEqual([poses.count, poses.entities, [...poses.positions]], [1, [7], pose.position]);
  assertNear(game.receiver.state(7).extras, [0.25, 3], 0.01);
  assertNear(game.receiver.state(7).position, circling(3000).position, 0.1);
  assert.equal(game.receiver.pose(8), undefined);
});

test("a batch sends what single states send", () => {
  const entities = [5, 2 ** 40, 2n ** 64n - 1n];
  const state = (now, index) => ({ ...circling(now, index), inputs: [index, 1], extras: [index] });
  const [singly, batched] = [0, 1].map(() => new Game({ extras: ["stepped"] }));
  for (const { sender } of [singly, batched]) entities.forEach((id, n) => sender.spawn(0, id, "", state(0, n)));
  singly.run(2000, (now) => entities.forEach((id, index) => singly.sender.update(now, id, state(now, index))));
  batched.run(2000, (now) => {
    const all = (part) => entities.flatMap((_, index) => state(now, index)[part]);
    batched.sender.updateMany(now, {
      entities,
      positions: Float64Array.from(all("position")),
      orientations: Float32Array.from(all("orientation")),
      velocities: all("velocity"),
      angularVelocities: all("angularVelocity"),
      inputs: all("inputs"),
      extras: all("extras"),
    });
  });
  assert.deepEqual(batched.sent, singly.sent);
  assert.deepEqual(new Set(batched.poses.entities), new Set(entities));
});

test("kinds inherit the settings beside them, and are named if they are listed", () => {
  const game = new Game({ delay: 150, kinds: { car: {}, ball: { positionOnly: true, delay: 0 } } });
  ["car", "ball", "", "stranger"].forEach((kind, entity) => game.sender.spawn(0, entity, kind, circling(0)));
  game.run(500);
  const kinds = game.events.toSorted((a, b) => a.entity - b.entity).map((event) => event.kind);
  assert.deepEqual([...kinds.slice(0, 3), typeof kinds[3]], ["car", "ball", "", "number"]);
  assert.deepEqual([game.receiver.delay("car"), game.receiver.delay("ball")], [150, 0]);
  assert.ok(game.receiver.pose(0).orientation && !game.receiver.pose(1).orientation);

  game.receiver.setDelay(60, kinds[3]);
  game.run(1000);
  assert.deepEqual([game.receiver.delay("stranger"), game.receiver.delay("car")], [60, 150]);
  game.receiver.setDelay("automatic");
  game.run(1000);
  assert.ok(game.receiver.delay("ball") > TICK);
});

test("an entity's life and a viewer's interest come as events", () => {
  const game = new Game();
  const { sender } = game;
  for (const [act, expected] of [
    [() => sender.spawn(game.now, 7, "", at(0)), "spawned"],
    [() => sender.teleport(game.now, 7, at(500)), "teleported"],
    [() => sender.setInterest(VIEWER, 100), "hidden"],
    [() => sender.setFocus(VIEWER, [450, 0, 0]), "shown"],
    [() => sender.setInterest(VIEWER, "chosen"), "hidden"],
    [() => sender.show(VIEWER, 7), "shown"],
    [() => sender.hide(VIEWER, 7), "hidden"],
    [() => sender.setInterest(VIEWER, "everything"), "shown"],
    [() => sender.conceal(VIEWER, 7), "hidden"],
    [() => sender.reveal(VIEWER, 7), "shown"],
    [() => sender.despawn(game.now, 7), "despawned"],
  ]) {
    act();
    assert.equal(game.run(1000).count, ["hidden", "despawned"].includes(expected) ? 0 : 1);
    assert.deepEqual(types(game), [expected]);
  }
});

test("ownership passes to a viewer and back", () => {
  const [down, up] = [new Game(), new Game()];
  down.sender.spawn(0, 7, "", at(3));
  const epoch = down.sender.setOwner(7, VIEWER);
  assert.equal(down.run(500).count, 0);
  assert.deepEqual(down.events.splice(0).at(-1), { type: "granted", entity: 7, epoch });
  assert.equal(down.receiver.owner(7), VIEWER);

  up.receiver.requireEpoch(7, epoch);
  up.sender.spawn(0, 7, "", down.receiver.state(7));
  up.run(300);
  assert.equal(up.receiver.state(7), undefined);
  up.sender.setEpoch(7, epoch);
  up.run(300);
  assertNear(up.receiver.state(7).position, [3, 0, 0], 0.05);

  assert.equal(down.sender.setOwner(7, undefined), epoch + 1);
  down.run(300);
  assert.deepEqual([types(down), down.receiver.owner(7)], [["revoked"], undefined]);
  down.receiver.continueFrom(7, at(4));
  assertNear(down.receiver.pose(7).position, [4, 0, 0], 0.01);
});

test("a rider costs nothing while it has a parent", () => {
  const game = circlingGame({ predictor: "linear" });
  game.sender.spawn(0, 8, "", circling(0));
  const riderUpdates = () => {
    const before = game.sender.entityStats(VIEWER, 8).updates;
    game.run(3000, (now) => [7, 8].forEach((entity) => game.sender.update(now, entity, circling(now))));
    return game.sender.entityStats(VIEWER, 8).updates - before;
  };
  game.sender.setParent(8, 7);
  riderUpdates();
  assert.equal(riderUpdates(), 0);
  game.sender.setParent(8, undefined);
  assert.ok(riderUpdates() > 5);
});

test("a token rewinds to what was drawn, until it is too old", () => {
  const game = circlingGame({ delay: 100, rewindWindow: 500 });
  game.drive(2000);
  const [drawn, token, time] = [game.receiver.pose(7), game.receiver.token(7), game.receiver.drawnTime()];
  game.drive(100);
  const seen = game.sender.rewind(game.now, VIEWER, token);
  assertNear([seen.pose.entity, seen.time, ...seen.pose.position], [7, time, ...drawn.position], 0.001);
  assertNear(time, 1900, 10);
  game.drive(500);
  assertRefused("token-too-old", /old/, () => game.sender.rewind(game.now, VIEWER, token));
  assertRefused("token", /32 bytes, not 31/, () => game.sender.rewind(game.now, VIEWER, token.subarray(1)));
});

test("a token is held to the bound that the game sets", () => {
  const rewind = (distance, how = "rewind") => {
    const game = circlingGame({ predictor: "linear", rewindBound: { distance, angle: 3 } });
    game.drive(2000);
    const token = game.receiver.token(7);
    new DataView(token.buffer, token.byteOffset).setInt16(9, 3 * 2000, true); // 3 m up
    return game.sender[how](game.now, VIEWER, token);
  };
  assertNear(rewind(4).pose.position[1], 3, 0.001);
  assert.throws(() => rewind(2), /too far/);
  assertNear(rewind(2, "rewindToTruth").pose.position, circling(2000).position, 0.05);
});

test("statistics count what was sent, and an outage goes stale", () => {
  const game = circlingGame({ predictor: "hold", interval: 100, staleAfter: 700 });
  game.drive(3000);
  const stats = game.sender.stats(VIEWER);
  assert.deepEqual([stats.packets, stats.bytes], [game.sent.length, Buffer.concat(game.sent).length]);
  assertNear([stats.roundTrip, game.receiver.stats().roundTrip], [2 * TICK, 2 * TICK], 5);
  assertNear([stats.entities.updates, game.receiver.entityStats(7).updates], [30, 30], 3);
  assertNear(stats.entities.meanCorrection, 1, 0.2);
  assert.ok(stats.ackBytes > 0 && stats.loss === 0 && game.receiver.silence() === "on-curve");

  game.isCut = true;
  assert.deepEqual([...game.drive(900).stale], [1]);
  assert.ok(game.receiver.silence() === "stale" && game.receiver.entityStats(7).starved > 0);
});

test("the checksum is left out if both ends agree", () => {
  const [usual, lean] = [false, true].map((withoutChecksum) => circlingGame({ withoutChecksum }));
  assert.deepEqual([...lean.drive(3000)], [...usual.drive(3000)]);
  const [more, fewer] = [usual, lean].map((game) => game.sender.stats(VIEWER));
  assert.ok(fewer.bytes < more.bytes && fewer.ackBytes < more.ackBytes);
  assertRefused("mismatch", /./, () => new Game({ withoutChecksum: true }, {}).run(100));
});

test("a budget holds the bytes down until it is lifted", () => {
  const game = new Game({ packetSize: 300 });
  for (let entity = 0; entity < 300; entity++) game.sender.spawn(0, entity, "", circling(0, entity));
  game.sender.setBudget(VIEWER, 1000);
  game.run(1000);
  assert.ok(game.sender.stats(VIEWER).bytes <= 1100 && game.receiver.silence() === "out-of-budget");
  game.sender.setBudget(VIEWER, undefined);
  assert.equal(game.run(1000).count, 300);
  assert.ok(game.sent.every((packet) => packet.length <= 300));
});

test("each end has its own axes, unit and origin, and follows the game's speed", () => {
  const game = new Game({ axes: "unreal", metresPerUnit: 0.01 }, {});
  game.sender.shiftOrigin([0, 0, 1000]);
  game.receiver.shiftOrigin([50, 0, 0]);
  game.sender.spawn(0, 7, "", { position: [100, 200, 300] });
  game.sender.setSpeed(0, 2);
  game.run(2000);
  assertNear(game.receiver.pose(7).position, [2 - 50, 3 + 10, -1], 0.05);
  assertNear([game.sender.gameTime(2000), game.receiver.drawnTime()], [4000, 4000], 20);
});

test("a hidden tab takes packets with no frames, and then draws the present at once", () => {
  const game = circlingGame();
  game.sender.spawn(0, 8, "", at(0));
  game.drive(1000);
  game.events.length = 0;
  game.isHidden = true;
  game.sender.despawn(game.now, 8);
  game.sender.spawn(game.now, 9, "", at(0));
  game.drive(600_000);
  game.isHidden = false;
  assert.deepEqual(game.drive(TICK).entities.toSorted(), [7, 9]);
  assertNear(game.receiver.pose(7).position, circling(game.now).position, 0.2);
  assert.deepEqual(types(game).sort(), ["despawned", "resynced", "spawned"]);
});
