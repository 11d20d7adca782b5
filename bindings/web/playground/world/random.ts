/** Gives numbers from 0 up to 1. */
export type Random = () => number;

/** A 32-bit linear congruential generator: the same seed gives the same race, and the same recording. */
export function seeded(seed: number): Random {
  let state = Math.imul(seed, 0x9e3779b9);
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

export const between = (random: Random, least: number, most: number): number => least + (most - least) * random();
