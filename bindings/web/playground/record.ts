// Records the playground's worlds under scripted players. In bindings/web, after `npm run build`, these remake their
// profiles:
//
//     npm run playground:record
//     forerun fit build/cars.csv --effort 0.5 --out playground/cars.profile
//     forerun fit build/runners.csv --effort 0.5 --out playground/runners.profile
//
// cars.profile is in format 1, from the first release's `fit`. At the same tolerance, today's gives less error and
// takes about as many bytes as dead reckoning, so the browser test would need another measure.

import { appendFileSync, writeFileSync } from "node:fs";

import { Config, init, Recorder } from "forerun";

import { RACE } from "./world/race.js";
import { momentsOf, STEPS_PER_SECOND } from "./world/world.js";
import { YARD } from "./world/yard.js";

const SECONDS = 300;

await init();
for (const { kind, inputs, ...world } of [RACE, YARD]) {
  const [path, recorder] = [`build/${kind}s.csv`, new Recorder(new Config(), { inputs })];
  writeFileSync(path, "");
  for (const { steps, now, states } of momentsOf(world.rehearse())) {
    states.forEach((state, entity) => recorder.record(now, entity, kind, state));
    if (steps % STEPS_PER_SECOND === 0) appendFileSync(path, recorder.drain());
    if (steps === SECONDS * STEPS_PER_SECOND) break;
  }
  console.log(`Wrote ${path}: ${SECONDS} s.`);
}
