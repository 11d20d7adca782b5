import * as c from "./abi.js";
import { heap, readFloats, readU32 } from "./memory.js";
import { type Id, type Quaternion, readId, readMotion, type Vector } from "./values.js";

/** Where to draw an entity. */
export interface Pose {
  entity: Id;
  position: Vector;
  /** If it has none, leave the entity's rotation as it is. */
  orientation: Quaternion | undefined;
  /** Per second of game time, for animation and sound. */
  velocity: Vector;
  /** Radians per second of game time. */
  angularVelocity: Vector;
  /** The extra numbers that its kind declares, then zeros. */
  extras: number[];
  /** Nothing has come from the sender for too long, so it has been stopped where it was. */
  stale: boolean;
}

/**
 * Every pose of one frame, in flat arrays and in no promised order. The receiver's next frame writes over them.
 *
 * Iterating gives each as a {@link Pose} of its own, which is handier and makes garbage.
 */
export interface Poses extends Iterable<Pose> {
  readonly count: number;
  readonly entities: readonly Id[];
  /** 3 for each entity. */
  readonly positions: Float64Array<ArrayBuffer>;
  /** 4 for each entity. One with no orientation has `[0, 0, 0, 1]`. */
  readonly orientations: Float32Array<ArrayBuffer>;
  /** 3 for each entity. */
  readonly velocities: Float32Array<ArrayBuffer>;
  /** 3 for each entity. */
  readonly angularVelocities: Float32Array<ArrayBuffer>;
  /** 4 for each entity. */
  readonly extras: Float32Array<ArrayBuffer>;
  /** 1 for each entity that has an orientation, and 0 for the rest. */
  readonly oriented: Uint8Array<ArrayBuffer>;
  /** 1 for each entity that is stale, and 0 for the rest. */
  readonly stale: Uint8Array<ArrayBuffer>;
}

/** @internal */
export function readPose(at: number): Pose {
  const flags = readU32(at + c.pose.flags);
  return {
    entity: readId(at + c.pose.entity),
    ...readMotion(at, c.pose, (flags & c.HAS_ORIENTATION) !== 0),
    extras: readFloats(at + c.pose.extras, c.MAX_EXTRAS),
    stale: (flags & c.STALE) !== 0,
  };
}

function gather(values: Float32Array, width: 3 | 4, f32: Float32Array, first: number): void {
  const stride = c.pose.SIZE >>> 2;
  for (let to = 0, from = first >>> 2, end = values.length; to < end; to += width, from += stride) {
    values[to] = f32[from] as number;
    values[to + 1] = f32[from + 1] as number;
    values[to + 2] = f32[from + 2] as number;
    if (width === 4) values[to + 3] = f32[from + 3] as number;
  }
}

/** An array of `length`, on the same buffer if that has room. */
function resized<T extends { buffer: ArrayBuffer; BYTES_PER_ELEMENT: number }>(
  type: new (buffer: ArrayBuffer, offset: number, length: number) => T,
  { buffer, BYTES_PER_ELEMENT }: T,
  length: number,
): T {
  const size = length * BYTES_PER_ELEMENT;
  return new type(size <= buffer.byteLength ? buffer : new ArrayBuffer(2 * size), 0, length);
}

/** @internal */
export class PoseArrays implements Poses {
  count = 0;
  entities: Id[] = [];
  positions = new Float64Array(0);
  orientations = new Float32Array(0);
  velocities = new Float32Array(0);
  angularVelocities = new Float32Array(0);
  extras = new Float32Array(0);
  oriented = new Uint8Array(0);
  stale = new Uint8Array(0);

  /** Copies C's array of poses out of the module's memory. */
  read(start: number, count: number): void {
    if (count !== this.count) this.#resize(count);
    const [{ entities, positions, oriented, stale }, views] = [this, heap()];
    const { u32, f32, f64 } = views;
    const { SIZE, entity: ENTITY, position: POSITION, flags: FLAGS } = c.pose;
    for (let index = 0, at = start; index < count; index++, at += SIZE) {
      entities[index] = readId(at + ENTITY, views);
      const position = (at + POSITION) >>> 3;
      positions[3 * index] = f64[position] as number;
      positions[3 * index + 1] = f64[position + 1] as number;
      positions[3 * index + 2] = f64[position + 2] as number;
      const flags = u32[(at + FLAGS) >>> 2] as number;
      oriented[index] = flags & c.HAS_ORIENTATION ? 1 : 0;
      stale[index] = flags & c.STALE ? 1 : 0;
    }
    gather(this.orientations, 4, f32, start + c.pose.orientation);
    gather(this.velocities, 3, f32, start + c.pose.velocity);
    gather(this.angularVelocities, 3, f32, start + c.pose.angular_velocity);
    gather(this.extras, 4, f32, start + c.pose.extras);
  }

  *[Symbol.iterator](): Iterator<Pose> {
    for (const [index, entity] of this.entities.entries()) {
      const row = (values: Float32Array | Float64Array, width: number): number[] => {
        const numbers = new Array<number>(width);
        for (let part = 0; part < width; part++) numbers[part] = values[width * index + part] as number;
        return numbers;
      };
      yield {
        entity,
        position: row(this.positions, 3) as Vector,
        orientation: this.oriented[index] ? (row(this.orientations, 4) as Quaternion) : undefined,
        velocity: row(this.velocities, 3) as Vector,
        angularVelocity: row(this.angularVelocities, 3) as Vector,
        extras: row(this.extras, 4),
        stale: this.stale[index] === 1,
      };
    }
  }

  #resize(count: number): void {
    this.count = this.entities.length = count;
    this.positions = resized(Float64Array, this.positions, 3 * count);
    this.orientations = resized(Float32Array, this.orientations, 4 * count);
    this.velocities = resized(Float32Array, this.velocities, 3 * count);
    this.angularVelocities = resized(Float32Array, this.angularVelocities, 3 * count);
    this.extras = resized(Float32Array, this.extras, 4 * count);
    this.oriented = resized(Uint8Array, this.oriented, count);
    this.stale = resized(Uint8Array, this.stale, count);
  }
}
