// Plays the snapshots of a job file into geckos snapshot-interpolation in virtual time, and prints what it draws.
// Times are in milliseconds. benchmarks/peers/src/geckos.rs writes the job and reads the answer.

import { readFileSync } from "node:fs";
import { SnapshotInterpolation } from "@geckos.io/snapshot-interpolation";

/** @typedef {[arrived: number, stamp: number, position: number[], orientation: number[]]} Arrival */
/** @typedef {[now: number, shown: number, position: number[], orientation: number[]]} Frame */
/** @typedef {{start: number, end: number, arrivals: Arrival[]}} Entity */
/** @typedef {{rate: number, frameRate: number, entities: Entity[]}} Job */
/** @typedef {{x: number, y: number, z: number, q: {x: number, y: number, z: number, w: number}}} Pose */

// geckos takes a time of 1 or less for a percentage, so its clock runs this far ahead of each entity's start.
const HEAD_START = 1000;

let clock = 0;
SnapshotInterpolation.Now = () => clock;

/**
 * Each entity has an instance to itself, because a snapshot has one time and a trace's entities need not share theirs.
 * @param {Job} job
 * @param {Entity} entity
 * @returns {Frame[]}
 */
function draw({ rate, frameRate }, { start, end, arrivals }) {
  const geckos = new SnapshotInterpolation(rate);
  const shift = HEAD_START - start;
  /** @type {Frame[]} */
  const frames = [];
  /** @type {Pose | undefined} */
  let pose;
  let taken = 0;
  if (arrivals.length === 0) return frames;
  for (let frame = Math.ceil((arrivals[0][0] * frameRate) / 1000); ; frame++) {
    const now = (frame * 1000) / frameRate;
    for (; taken < arrivals.length && arrivals[taken][0] <= now; taken++) {
      const [arrived, stamp, [x, y, z], q] = arrivals[taken];
      const state = { id: "entity", x, y, z, q: { x: q[0], y: q[1], z: q[2], w: q[3] } };
      clock = stamp + shift;
      const snapshot = geckos.snapshot.create([state]);
      clock = arrived + shift;
      geckos.snapshot.add(snapshot);
      pose ??= state;
    }
    clock = now + shift;
    const shown = now - geckos.timeOffset - geckos.interpolationBuffer.get();
    if (shown > end) return frames;
    // When it has nothing to give, a game leaves the entity where it is.
    pose = /** @type {Pose | undefined} */ (geckos.calcInterpolation("x y z q(quat)")?.state[0]) ?? pose;
    if (pose && shown >= start) {
      frames.push([now, shown, [pose.x, pose.y, pose.z], [pose.q.x, pose.q.y, pose.q.z, pose.q.w]]);
    }
  }
}

/** @type {Job} */
const job = JSON.parse(readFileSync(process.argv[2], "utf8"));
process.stdout.write(JSON.stringify(job.entities.map((entity) => draw(job, entity))));
