import * as c from "./abi.js";
import { ForerunError } from "./error.js";
import { heap, input, readFloats, readU32 } from "./memory.js";
import { type Id, readMotion, writeId } from "./values.js";

/** The true motion of an entity at one moment, in the world's frame. Only the position is required. */
export interface State {
  /** `[x, y, z]`. */
  position: ArrayLike<number>;
  /** A quaternion `[x, y, z, w]` that rotates the body to the world. */
  orientation?: ArrayLike<number> | undefined;
  /** Per second. If it is missing, it is estimated, a step late. */
  velocity?: ArrayLike<number> | undefined;
  /** Radians a second. If it is missing, it is estimated, a step late. */
  angularVelocity?: ArrayLike<number> | undefined;
  /** Up to 8 of the player's controls, in the order in which they were recorded. */
  inputs?: ArrayLike<number> | undefined;
  /** The extra numbers that its kind declares. */
  extras?: ArrayLike<number> | undefined;
}

/** Many entities' states, in flat arrays. Each holds one entity's numbers, then the next's, with none left over. */
export interface States {
  entities: ArrayLike<Id>;
  /** 3 for each entity. */
  positions: ArrayLike<number>;
  /** 4 for each entity. */
  orientations?: ArrayLike<number> | undefined;
  /** 3 for each entity. */
  velocities?: ArrayLike<number> | undefined;
  /** 3 for each entity. */
  angularVelocities?: ArrayLike<number> | undefined;
  /** The same number for each entity. */
  inputs?: ArrayLike<number> | undefined;
  /** The same number for each entity. */
  extras?: ArrayLike<number> | undefined;
}

const { SIZE } = c.state;

/** Copies one state in, and returns where. @internal */
export function holdState(entity: Id, state: State, block = input): number {
  const { position, orientation, velocity, angularVelocity, inputs, extras } = state;
  return holdStates(
    {
      entities: [entity],
      positions: position,
      orientations: orientation,
      velocities: velocity,
      angularVelocities: angularVelocity,
      inputs,
      extras,
    },
    block,
  );
}

/** Copies states in, as C lays them out, and returns where. @internal */
export function holdStates(states: States, block = input): number {
  const { entities, positions, orientations, velocities, angularVelocities, inputs, extras } = states;
  const count = entities.length;
  checkWidth(positions, count, 3, "position");
  if (orientations) checkWidth(orientations, count, 4, "orientation");
  if (velocities) checkWidth(velocities, count, 3, "velocity");
  if (angularVelocities) checkWidth(angularVelocities, count, 3, "angular velocity");
  const flags =
    (orientations ? c.HAS_ORIENTATION : 0) |
    (velocities ? c.HAS_VELOCITY : 0) |
    (angularVelocities ? c.HAS_ANGULAR_VELOCITY : 0);
  const inputCount = widthOf(inputs, count, c.MAX_INPUTS, "inputs");
  const extraCount = widthOf(extras, count, c.MAX_EXTRAS, "extra numbers");

  const start = block.reserve(count * SIZE);
  const views = heap();
  const { u32, f64 } = views;
  views.bytes.fill(0, start, start + count * SIZE);
  const { id: ID, position: POSITION, flags: FLAGS, input_count: COUNTS } = c.state;
  for (let index = 0, at = start; index < count; index++, at += SIZE) {
    writeId(at + ID, entities[index] as Id, views);
    const position = (at + POSITION) >>> 3;
    f64[position] = positions[3 * index] as number;
    f64[position + 1] = positions[3 * index + 1] as number;
    f64[position + 2] = positions[3 * index + 2] as number;
    u32[(at + FLAGS) >>> 2] = flags;
    // Two 16-bit fields.
    u32[(at + COUNTS) >>> 2] = inputCount | (extraCount << 16);
  }
  if (orientations) scatter(orientations, 4, views.f32, start + c.state.orientation);
  if (velocities) scatter(velocities, 3, views.f32, start + c.state.velocity);
  if (angularVelocities) scatter(angularVelocities, 3, views.f32, start + c.state.angular_velocity);
  if (inputs) scatter(inputs, inputCount, views.f32, start + c.state.inputs);
  if (extras) scatter(extras, extraCount, views.f32, start + c.state.extras);
  return start;
}

function scatter(values: ArrayLike<number>, width: number, f32: Float32Array, first: number): void {
  const stride = SIZE >>> 2;
  for (let from = 0, to = first >>> 2, end = values.length; from < end; from += width, to += stride) {
    // Most widths are 3 or 4, and an inner loop would cost more than the copying.
    f32[to] = values[from] as number;
    if (width > 1) f32[to + 1] = values[from + 1] as number;
    if (width > 2) f32[to + 2] = values[from + 2] as number;
    for (let part = 3; part < width; part++) f32[to + part] = values[from + part] as number;
  }
}

function checkWidth(values: ArrayLike<number> | undefined, count: number, width: number, name: string): void {
  if (values?.length === count * width) return;
  const given = values?.length === undefined ? "no array" : `${values.length} for ${count}`;
  throw new ForerunError("state", `each ${name} needs ${width} numbers, but was given ${given}`);
}

function widthOf(values: ArrayLike<number> | undefined, count: number, most: number, name: string): number {
  const width = values && values.length !== 0 ? values.length / count : 0;
  if (Number.isInteger(width) && width <= most) return width;
  throw new ForerunError(
    "state",
    `each state may have up to ${most} ${name}, but there are ${values?.length} for ${count}`,
  );
}

/** @internal */
export function readState(at: number): State {
  const has = (flag: number): boolean => (readU32(at + c.state.flags) & flag) !== 0;
  const { velocity, angularVelocity, ...placement } = readMotion(at, c.state, has(c.HAS_ORIENTATION));
  return {
    ...placement,
    velocity: has(c.HAS_VELOCITY) ? velocity : undefined,
    angularVelocity: has(c.HAS_ANGULAR_VELOCITY) ? angularVelocity : undefined,
    inputs: readFloats(at + c.state.inputs, heap().data.getUint16(at + c.state.input_count, true)),
    extras: readFloats(at + c.state.extras, heap().data.getUint16(at + c.state.extra_count, true)),
  };
}
