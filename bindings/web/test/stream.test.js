// Replays a stream that was recorded natively. STREAM names forerun-lab's example, which expands it and says the format.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { Config, Receiver } from "forerun";

import { PROFILE } from "./support.js";

function expand() {
  assert.ok(process.env.STREAM, "set STREAM to the program from `cargo build -p forerun-lab --example stream`");
  const folder = mkdtempSync(join(tmpdir(), "forerun-stream-"));
  try {
    execFileSync(process.env.STREAM, ["expand", join(folder, "stream")]);
    return readFileSync(join(folder, "stream"), "utf8").trimEnd().split("\n");
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const bitsOf = (type, numbers) => numbers.map((x) => Buffer.from(type.of(x).buffer).reverse().toString("hex"));

function poseLine({ entity, position, orientation, velocity, angularVelocity, stale }) {
  const singles = bitsOf(Float32Array, [...(orientation ?? [0, 0, 0, 1]), ...velocity, ...angularVelocity]);
  return ["pose", entity, orientation ? 1 : 0, Number(stale), ...bitsOf(Float64Array, position), ...singles].join(" ");
}

test("a stream recorded natively gives the same bits in WebAssembly", (t) => {
  const [lines, receiver] = [expand(), new Receiver(new Config({ profile: PROFILE }))];
  let compared = 0;
  lines.forEach((line, index) => {
    const [call, micros, argument] = line.split(" ");
    const now = micros / 1000;
    if (call === "packet") {
      receiver.receive(now, Buffer.from(argument, "hex"));
    } else if (call === "delay") {
      receiver.setDelay(micros / 1000);
    } else if (call === "ack") {
      assert.equal(Buffer.from(receiver.packet(now) ?? []).toString("hex") || "-", argument);
    } else if (call === "frame") {
      const poses = [...receiver.advance(now).poses];
      assert.deepEqual(poses.map(poseLine), lines.slice(index + 1, index + 1 + Number(argument)));
      compared += poses.length;
    } else {
      assert.equal(call, "pose");
    }
  });
  assert.ok(compared > 10_000);
  t.diagnostic(`the same bits in ${compared} poses`);
});
