// Records the playground's own car under scripted drivers. In bindings/web, after `npm run build`, these remake
// playground/cars.profile:
//
//     npm run playground:record
//     forerun fit build/cars.csv --effort 0.5 --out playground/cars.profile

import { appendFileSync, writeFileSync } from "node:fs";

import { Config, init, Recorder } from "forerun";

import { INPUTS } from "./world/car.js";
import { joyrider, racer } from "./world/drivers.js";
import { KIND, Race, STEPS_PER_SECOND } from "./world/race.js";
import { seeded } from "./world/random.js";

const [CARS, SECONDS] = [10, 300];
const [path = "build/cars.csv", firstSeed = "1000"] = process.argv.slice(2);

await init();
const recorder = new Recorder(new Config(), { inputs: INPUTS });
const race = new Race(
  Array.from({ length: CARS }, (_, index) => (index % 5 < 2 ? racer : joyrider)(seeded(Number(firstSeed) + index))),
);
writeFileSync(path, "");
for (let second = 0; second < SECONDS; second++) {
  for (let step = 0; step < STEPS_PER_SECOND; step++) {
    race.step();
    race.cars.forEach((car, entity) => recorder.record(race.now, entity, KIND, car.state));
  }
  appendFileSync(path, recorder.drain());
}
console.log(`Wrote ${path}: ${CARS} cars for ${SECONDS} s.`);
