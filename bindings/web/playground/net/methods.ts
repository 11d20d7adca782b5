// The three ways of replicating that the page compares. index.html describes each: keep the two in step.

import type { ConfigOptions, Delay } from "forerun";

import type { LinkSettings } from "./link.js";

/** What the page's controls say. */
export interface Settings extends LinkSettings {
  /** Metres. */
  tolerance: number;
  delay: Delay;
}

export interface Method {
  /** The id of its panel. */
  id: string;
  ticksPerSecond: number;
  options(profile: ArrayBuffer, tolerance: number): ConfigOptions;
  delay(settings: Settings): Delay;
}

const SNAPSHOT_INTERVAL = 50;
const DEGREE = Math.PI / 180;

/** A degree for each centimetre, within reason, as `forerun compare` has it. */
const tolerances = (tolerance: number): ConfigOptions => ({
  tolerance,
  angleTolerance: Math.min(100 * tolerance, 15) * DEGREE,
});

export const METHODS: readonly Method[] = [
  {
    id: "snapshots",
    ticksPerSecond: 1000 / SNAPSHOT_INTERVAL,
    options: (_, tolerance) => ({
      ...tolerances(tolerance),
      predictor: "hold",
      blender: "snapshot",
      interval: SNAPSHOT_INTERVAL,
      delay: 100,
    }),
    // The least at which the next snapshot has always come, unless it was lost.
    delay: ({ latency, jitter }) => latency + jitter + SNAPSHOT_INTERVAL,
  },
  {
    id: "reckoning",
    ticksPerSecond: 30,
    options: (profile, tolerance) => ({ ...tolerances(tolerance), profile, predictor: "accelerating" }),
    delay: ({ delay }) => delay,
  },
  {
    id: "forerun",
    ticksPerSecond: 30,
    // Curves suit the present at a fast tick better than the default, samples: see docs/tuning.md.
    options: (profile, tolerance) => ({ ...tolerances(tolerance), profile, predictor: "learned" }),
    delay: ({ delay }) => delay,
  },
];
