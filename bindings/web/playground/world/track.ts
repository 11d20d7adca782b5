// The circuit, in metres on the ground: X is east and Z is south.

export interface Point {
  x: number;
  z: number;
}

export const ROAD_WIDTH = 15;
/** The fence stands this far from the middle. */
export const FENCE: Point = { x: 135, z: 100 };

// prettier-ignore
const CORNERS: [number, number][] = [
  [-40, 72], [30, 72], [100, 76], [116, 20], [66, 6], [72, -28], [116, -44], [90, -86], [24, -70],
  [16, -4], [-26, 14], [-38, -40], [-70, -86], [-120, -56], [-88, -4], [-116, 40], [-96, 76],
];
const POINTS_IN_A_BEND = 16;

/** The item at `index` of a list that goes round. */
export const around = <T>(list: readonly T[], index: number): T => list.at(index % list.length) as T;

/** The middle of the road: a closed quadratic B-spline, with a point every few metres. */
export const CENTRE_LINE: readonly Point[] = CORNERS.flatMap((corner, index) => {
  const [before, after] = [around(CORNERS, index - 1), around(CORNERS, index + 1)];
  return Array.from({ length: POINTS_IN_A_BEND }, (_, step) => {
    const t = step / POINTS_IN_A_BEND;
    const along = (axis: 0 | 1): number =>
      corner[axis] + ((before[axis] - corner[axis]) * (1 - t) ** 2 + (after[axis] - corner[axis]) * t ** 2) / 2;
    return { x: along(0), z: along(1) };
  });
});

export const distance = (a: Point, b: Point): number => Math.sqrt((a.x - b.x) ** 2 + (a.z - b.z) ** 2);

/** The yaw that faces from one point to another. At zero a car faces -Z, and a left turn raises it. */
export const bearing = (from: Point, to: Point): number => Math.atan2(from.x - to.x, from.z - to.z);

/** The index of the nearest point on the centre line. */
export function nearest(point: Point): number {
  let [best, least] = [0, Infinity];
  CENTRE_LINE.forEach((candidate, index) => {
    const gap = distance(candidate, point);
    if (gap < least) [best, least] = [index, gap];
  });
  return best;
}

/** The point on the centre line about `metres` past the one at `index`. */
export function ahead(index: number, metres: number): Point {
  for (let left = metres; left > 0; index++) {
    left -= distance(around(CENTRE_LINE, index), around(CENTRE_LINE, index + 1));
  }
  return around(CENTRE_LINE, index);
}

export const isOnRoad = (point: Point): boolean =>
  distance(point, around(CENTRE_LINE, nearest(point))) < ROAD_WIDTH / 2 + 1;
