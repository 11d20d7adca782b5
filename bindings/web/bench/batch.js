// Times the package's batch calls for 1,000 simulated cars, beside the same calls in native Rust on the same states.
// The two take turns, a round of frames at a time. NATIVE names forerun-lab's native_batch example, which is
// otherwise built with cargo.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

import { Config, init, Receiver, Sender } from "forerun";

const PROFILE = fileURLToPath(new URL("../../../crates/forerun/tests/fixtures/cars-v1.profile", import.meta.url));
const [CARS, VIEWER, STEP_S] = [1000, 1, 1 / 30];
const [FRAMES_IN_ROUND, WARM_ROUNDS, ROUNDS] = [8, 20, 60];
const CALLS = ["`updateMany`", "`tick` and `packets`", "`receive`", "`advance`, with its poses"];
const TARGET = 2;

const cars = Array.from({ length: CARS }, (_, index) => ({ x: index, z: 0, yaw: index, yawRate: 0, speed: 15 }));

/** Moves the cars on, each steering and changing speed to a rhythm of its own. Returns a row of numbers for each. */
function drive(now) {
  return cars.map((car, index) => {
    const steer = Math.round(Math.sin(index + now / (300 + (index % 400))));
    const throttle = Number(Math.sin(2 * index + now / 900) > 0);
    car.yawRate += (-0.6 * steer - car.yawRate) * 5 * STEP_S;
    car.speed += (4 * throttle - 0.13 * car.speed) * STEP_S;
    car.yaw += car.yawRate * STEP_S;
    const velocity = [-Math.sin(car.yaw) * car.speed, 0, -Math.cos(car.yaw) * car.speed];
    [car.x, car.z] = [car.x + velocity[0] * STEP_S, car.z + velocity[2] * STEP_S];
    const orientation = [0, Math.sin(car.yaw / 2), 0, Math.cos(car.yaw / 2)];
    return [car.x, 0.5, car.z, ...orientation, ...velocity, 0, car.yawRate, 0, steer, throttle, 0];
  });
}

function columns(type, rows, from, to) {
  const numbers = new type(rows.length * (to - from));
  rows.forEach((row, index) => numbers.set(row.slice(from, to), index * (to - from)));
  return numbers;
}

function timed(call) {
  const start = performance.now();
  call();
  return performance.now() - start;
}

await init();
const config = new Config({ profile: readFileSync(PROFILE) });
const [sender, receiver, entities] = [new Sender(config), new Receiver(config), Uint32Array.from(cars.keys())];
sender.addViewer(VIEWER);

function statesOf(rows) {
  return {
    entities,
    positions: columns(Float64Array, rows, 0, 3),
    orientations: columns(Float32Array, rows, 3, 7),
    velocities: columns(Float32Array, rows, 7, 10),
    angularVelocities: columns(Float32Array, rows, 10, 13),
    inputs: columns(Float32Array, rows, 13, 16),
  };
}

function runInWasm({ now, rows, states }) {
  if (now === 0) {
    rows.forEach((row, entity) => {
      const [position, orientation, velocity, angularVelocity, inputs] = [3, 4, 3, 3, 3].map((n) => row.splice(0, n));
      sender.spawn(now, entity, "", { position, orientation, velocity, angularVelocity, inputs });
    });
  }
  let packets;
  const times = [
    timed(() => sender.updateMany(now, states)),
    timed(() => {
      sender.tick(now);
      packets = sender.packets(VIEWER);
    }),
    timed(() => packets.forEach((packet) => receiver.receive(now, packet))),
    timed(() => receiver.advance(now)),
  ];
  const ack = receiver.packet(now);
  if (ack) sender.receive(now, VIEWER, ack);
  return [...times, sender.stats(VIEWER).bytes];
}

const cargoRun = ["cargo", "run", "--release", "-p", "forerun-lab", "--example", "native_batch", "--"];
const [program, ...flags] = process.env.NATIVE ? [process.env.NATIVE] : cargoRun;
const native = spawn(program, [...flags, PROFILE, CARS], { stdio: ["pipe", "pipe", "inherit"] });
const answers = createInterface(native.stdout)[Symbol.asyncIterator]();

async function runNatively(frames) {
  for (const { now, rows } of frames) {
    native.stdin.write(new Uint8Array(Float64Array.of(now).buffer));
    native.stdin.write(new Uint8Array(columns(Float64Array, rows, 0, 16).buffer));
  }
  const results = [];
  while (results.length < frames.length) results.push((await answers.next()).value.split(" ").map(Number));
  return results;
}

const rounds = [];
for (let round = 0; round < WARM_ROUNDS + ROUNDS; round++) {
  const times = Array.from({ length: FRAMES_IN_ROUND }, (_, frame) => (round * FRAMES_IN_ROUND + frame) * STEP_S);
  // Made beforehand, so that their garbage does not empty the caches between one side's frames and not the other's.
  const frames = times.map((seconds) => {
    const rows = drive(1000 * seconds);
    return { now: 1000 * seconds, rows, states: statesOf(rows) };
  });
  const [rust, wasm] = [await runNatively(frames), frames.map(runInWasm)];
  assert.equal(wasm.at(-1).at(-1), rust.at(-1).at(-1), "the two have not done the same work");
  if (round >= WARM_ROUNDS) rounds.push({ rust, wasm });
}
native.stdin.end();

const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(share * values.length)];
const median = (values) => quantile(values, 0.5);

console.log("| Call | Rust (µs) | JavaScript (µs) | Ratio | Its quartiles |\n| --- | --- | --- | --- | --- |");
CALLS.forEach((name, call) => {
  const [rust, wasm] = ["rust", "wasm"].map((side) => rounds.map((each) => median(each[side].map((row) => row[call]))));
  const [low, ratio, high] = [0.25, 0.5, 0.75].map((share) =>
    quantile(
      wasm.map((ms, at) => ms / rust[at]),
      share,
    ),
  );
  const micros = [rust, wasm].map((times) => (1000 * median(times)).toFixed(0));
  console.log(`| ${name} | ${micros.join(" | ")} | ${ratio.toFixed(2)} | ${low.toFixed(2)} to ${high.toFixed(2)} |`);
  if (ratio > TARGET) process.exitCode = 1;
});
