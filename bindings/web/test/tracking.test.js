import assert from "node:assert/strict";
import { test } from "node:test";

import { Config, Forecaster, InputReceiver, InputSender, Recorder } from "forerun";

import { assertNear, assertRefused } from "./support.js";

const config = new Config();
/** A still head, a point that is never seen, and a hand that moves at 1 m/s. */
const tracked = (now) => [
  { position: [0, 1.7, 0], orientation: [0, 0, 0, 1] },
  undefined,
  { position: [now / 1000, 1.2, -0.3] },
];

test("a forecaster gives each point at its index", () => {
  const forecaster = new Forecaster(config, { points: 3 });
  for (let now = 0; now <= 500; now += 10) forecaster.observe(now, tracked(now));
  const [head, unseen, hand] = forecaster.forecast(500, 40);
  assertNear([...head.position, ...head.orientation], [0, 1.7, 0, 0, 0, 0, 1], 1e-3);
  assertNear([...hand.position, hand.velocity[0]], [0.54, 1.2, -0.3, 1], 1e-3);
  assert.deepEqual([unseen, hand.orientation, hand.lost], [undefined, undefined, false]);
  assertNear(forecaster.forecastRoundTrip(500, 60)[2].position[0], 0.56, 1e-3);
  const late = forecaster.forecast(1500, 40)[2];
  assert.ok(late.lost && late.radius > hand.radius);

  assertRefused("argument", /250|0\.25/, () => forecaster.forecast(500, 300));
  forecaster.reset();
  assert.deepEqual(forecaster.forecast(500, 40), [undefined, undefined, undefined]);
});

test("a forecaster takes a method and bones", () => {
  const holder = new Forecaster(config, { points: 3, method: "hold", bones: [[0, 1]] });
  for (let now = 0; now <= 100; now += 10) holder.observe(now, tracked(now));
  assertNear(holder.forecast(100, 40)[2].position[0], 0.1, 1e-6);
  assertRefused("argument", /9/, () => new Forecaster(config, { points: 3, bones: [[0, 9]] }));
  assertRefused("argument", /oracle/, () => new Forecaster(config, { points: 3, method: "oracle" }));
});

test("a server forecasts a client's points by their round trip", () => {
  const [client, server] = [new InputSender(config, 3), new InputReceiver(new Forecaster(config, { points: 3 }))];
  const [packets, echoes, serverClock] = [new Map(), new Map(), 9000];
  assert.equal(server.roundTrip(), undefined);
  let hand;
  for (let now = 0; now <= 2000; now += 10) {
    if (echoes.has(now)) client.receiveEcho(now, echoes.get(now));
    client.observe(now, tracked(now));
    packets.set(now + 30, client.packet(now));
    if (!packets.has(now)) continue;
    server.receive(serverClock + now, packets.get(now));
    hand = server.forecast(serverClock + now)[2];
    echoes.set(now + 30, server.echo(serverClock + now));
  }
  assertNear(server.roundTrip(), 60, 2);
  assertNear(hand.position[0], 2.03, 0.003);
  server.reset();
  assert.equal(server.forecast(serverClock + 2000)[2], undefined);
});

function rowsOf(...pieces) {
  const [names, ...rows] = String(Buffer.concat(pieces))
    .trim()
    .split("\n")
    .map((line) => line.split(","));
  return rows.map((cells) => Object.fromEntries(names.map((name, at) => [name, cells[at]])));
}

test("a recorder's pieces join into a trace", () => {
  const recorder = new Recorder(config, { inputs: ["steer", "throttle"] });
  recorder.record(1250, 7, "véhicule", { position: [1, 2, 3], inputs: [-1, 0.5] });
  const first = recorder.drain();
  recorder.recordMany(1500, "ball", { entities: [8, 9], positions: [4, 5, 6, 7, 8, 9] });
  assert.deepEqual(
    rowsOf(first, recorder.drain()).map((row) => [+row.time, +row.entity, row.kind, +row.z, +row.input_throttle]),
    [
      [1.25, 7, "véhicule", 3, 0.5],
      [1.5, 8, "ball", 6, 0],
      [1.5, 9, "ball", 9, 0],
    ],
  );
  assert.equal(recorder.drain().length, 0);
});

test("a recorder names tracked points", () => {
  const recorder = new Recorder(config, { points: true });
  recorder.recordPoint(0, 1, "player", "head", tracked(0)[0]);
  const [{ kind, point, y }] = rowsOf(recorder.drain());
  assert.deepEqual([kind, point, Number(y)], ["player", "head", 1.7]);
  assertRefused("argument", /comma/, () => new Recorder(config, { inputs: ["a,b"] }));
});
