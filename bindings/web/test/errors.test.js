import assert from "node:assert/strict";
import { test } from "node:test";

import { Config, InputReceiver, Receiver, Sender } from "forerun";

import { assertRefused, Game, PROFILE, VIEWER } from "./support.js";

const position = [0, 0, 0];
const FNV_START = 0xcbf29ce484222325n;

test("bad settings are refused by name", () => {
  for (const [options, message] of [
    [{ tolerence: 1 }, /no option named `tolerence`/],
    [{ kinds: { car: { packetSize: 500 } } }, /no option named `packetSize`/],
    [{ tolerance: 0 }, /tolerance/],
    [{ angleTolerance: 10 }, /angle tolerance/],
    [{ rewindBound: { distance: 1 } }, /rewind/],
    [{ rewindBound: { distance: 1, angle: 1, speed: 1 } }, /no option named `speed`/],
    [{ priority: 1000 }, /priority/],
    [{ delay: -1000 }, /delay/],
    [{ delay: "auto" }, /delay/],
    [{ predictor: "oracle" }, /no predictor named `oracle`/],
    [{ blender: "a\0b" }, /blender/],
    [{ packetSize: 2 ** 32 + 1200 }, /packetSize/],
    [{ maxEntities: 0 }, /entities/],
    [{ keepHidden: NaN }, /keepHidden/],
    [{ oneWayLatency: 60_000 }, /one-way latency/],
    [{ oneWayLatency: 50, withoutChecksum: true }, /checksum/],
    [{ tiers: [{ distance: 50, factor: 0.5 }] }, /factor/],
    [{ axes: "sideways" }, /one of y-up/],
    [{ metresPerUnit: 0 }, /metresPerUnit/],
    [{ profile: "cars.profile" }, /profile must be an ArrayBuffer/],
  ]) {
    assertRefused("argument", message, () => new Config(options));
  }
  assertRefused("profile", /profile/, () => new Config({ profile: PROFILE.subarray(0, 1000) }));
});

test("a profile whose parts are wrong says which", () => {
  const fnv = (text) =>
    Buffer.from(text).reduce((hash, byte) => BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n), FNV_START);
  const end = 8 + PROFILE.readUInt32LE(0);
  const header = JSON.parse(PROFILE.subarray(8, end));
  const [, check, document] = /^{"check":"(\w+)","profile":(.*),"version":1}$/.exec(header.__metadata__.forerun);
  for (const [from, to, message] of [
    ['"firmness":', '"firmness":"high","was":', /invalid type: expected f32/],
    ['"lookahead":', '"was":', /missing field `lookahead`/],
    ['"frame":"', '"frame":"Un', /unknown variant `Un\w+`, expected .*`\w+`/],
  ]) {
    const forged = document.replace(from, to);
    const sum = BigInt.asUintN(64, BigInt(`0x${check}`) - fnv(document) + fnv(forged));
    header.__metadata__.forerun = `{"check":"${sum.toString(16).padStart(16, "0")}","profile":${forged},"version":1}`;
    const text = Buffer.from(JSON.stringify(header));
    const profile = Buffer.concat([new Uint8Array(Uint32Array.of(text.length, 0).buffer), text, PROFILE.subarray(end)]);
    assertRefused("profile", message, () => new Config({ profile }));
  }
});

test("bad arguments are refused, and the sender carries on", () => {
  const game = new Game({ maxEntities: 1 });
  const { sender } = game;
  sender.spawn(0, 7, "", { position });
  for (const [code, message, call] of [
    ["already-spawned", /7/, () => sender.spawn(0, 7, "", { position })],
    ["too-many-entities", /1/, () => sender.spawn(0, 8, "", { position })],
    ["unknown-entity", /8/, () => sender.update(0, 8, { position })],
    ["unknown-viewer", /2/, () => sender.packets(2)],
    ["state", /position is not finite/, () => sender.update(1, 7, { position: [NaN, 0, 0] })],
    ["state", /position needs 3 numbers/, () => sender.update(1, 7, { position: { x: 0, y: 0, z: 0 } })],
    ["state", /orientation needs 4/, () => sender.update(1, 7, { position, orientation: position })],
    ["state", /up to 8 inputs/, () => sender.update(1, 7, { position, inputs: Array(9).fill(0) })],
    ["state", /3 for 2/, () => sender.updateMany(1, { entities: [7, 8], positions: position })],
    ["argument", /time/, () => sender.tick()],
    ["argument", /radius/, () => sender.setInterest(VIEWER, -1)],
    ["argument", /budget/, () => sender.setBudget(VIEWER, 0)],
    ["argument", /3 numbers/, () => sender.setFocus(VIEWER, [0, 0])],
    ["argument", /a Config/, () => new Receiver(sender)],
    ["argument", /a Config/, () => new Sender({})],
    ["argument", /a Forecaster/, () => new InputReceiver(new Config())],
  ]) {
    assertRefused(code, message, call);
  }
  for (const id of [-1, 7.5, 2 ** 53, "7", -1n, 2n ** 64n + 7n, undefined]) {
    assertRefused("argument", /id must be/, () => sender.update(1, id, { position }));
    assertRefused("argument", /id must be/, () => sender.despawn(1, id));
  }
  assert.equal(game.run(200).count, 1);
  sender.removeViewer(VIEWER);
  assertRefused("unknown-viewer", /1/, () => sender.stats(VIEWER));
});

test("a packet may be any view of bytes, and a bad one says whether to carry on", () => {
  const game = new Game({ profile: PROFILE });
  game.sender.spawn(0, 7, "", { position });
  game.run(200);
  const [packet] = game.sent;
  const [config, padded] = [new Config({ profile: PROFILE }), Uint8Array.of(0, ...packet, 0)];
  for (const form of [packet.buffer, Buffer.from(packet), new DataView(padded.buffer, 1, packet.length)]) {
    const receiver = new Receiver(config);
    assertRefused("packet", /./, () => receiver.receive(0, packet.subarray(0, -1)));
    assertRefused("packet", /too long/, () => receiver.receive(0, new Uint8Array(1e6)));
    receiver.receive(0, form);
    assert.equal(receiver.advance(100).poses.count, 1);
  }
  assertRefused("mismatch", /checksum/, () => new Receiver(new Config({ withoutChecksum: true })).receive(0, packet));
  assert.equal(typeof config.profileFingerprint, "bigint");
  assert.equal(new Config().profileFingerprint, undefined);
});

test("what is disposed of refuses calls, and leaves what was made from it", () => {
  const config = new Config();
  const sender = new Sender(config);
  config.dispose();
  config.dispose();
  assertRefused("disposed", /disposed/, () => new Receiver(config));
  sender.addViewer(VIEWER);
  sender[Symbol.dispose]();
  assertRefused("disposed", /disposed/, () => sender.tick(0));
});
