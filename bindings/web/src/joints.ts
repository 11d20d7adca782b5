// Entities with joints.

import * as c from "./abi.js";
import { ForerunError } from "./error.js";
import { Handle } from "./handle.js";
import { heap, readFloats, readU32, result } from "./memory.js";
import { noOthers, type Quaternion, refuse, text, type Vector, whole } from "./values.js";
import { wasm } from "./wasm.js";

/** One joint of a rig. It is known everywhere by its index. */
export interface Joint {
  name: string;
  /** The index of its parent. */
  parent?: number;
  /** It keeps its distance from its parent, so only its rotation is sent. */
  bone?: boolean;
  /** Viewers in a farther tier, or very short of bytes, do without it. */
  detail?: boolean;
}

/**
 * Up to 128 joints, or a ready-made rig. `"controllers"` has a head, a left and a right. `"webxr-hands"` has a head and
 * then the 25 joints of each `XRHand`, left first, and `"openxr-hands"` the 26 of OpenXR's. `"humanoid"` has the 55 of
 * Unity and VRM.
 */
export type RigJoints = "controllers" | "webxr-hands" | "openxr-hands" | "humanoid" | readonly Joint[];

/** Where to draw a joint, in its entity's own space. */
export interface JointPose {
  position: Vector;
  /** If the sender was given one. */
  orientation: Quaternion | undefined;
  /** Its tracker has lost it, so it is held where it was on its parent. */
  lost: boolean;
}

/** @internal */
export function withRigs(): typeof wasm {
  if ((wasm as Partial<typeof wasm>).forerun_rig_new) return wasm;
  throw new ForerunError("not-initialised", "rigs need forerun-rigs.wasm: await initWithRigs() before init()");
}

/** Looks up a rig's joints, as a game does to draw them. */
export class Rig extends Handle {
  constructor(joints: RigJoints) {
    withRigs().forerun_rig_new(result());
    super(readU32(result()), wasm.forerun_rig_free);
    try {
      if (typeof joints === "string") this.check(wasm.forerun_rig_set_preset(this.pointer, text(joints, "rig")));
      else if (joints instanceof Array) joints.forEach((joint) => this.#add(joint));
      else refuse("rig", "a name or an array of joints", joints);
    } catch (error) {
      this.dispose();
      throw error;
    }
  }

  /** The index of each joint's parent. */
  parents(): (number | undefined)[] {
    const read = (at: number): number => heap().data.getInt32(at, true);
    const all = this.list(4, (...buffer) => wasm.forerun_rig_parents(this.pointer, ...buffer), read);
    return all.map((parent) => (parent === c.NO_PARENT ? undefined : parent));
  }

  /** The index of the joint of this name. */
  index(name: string): number | undefined {
    return this.ask((out) => wasm.forerun_rig_index(this.pointer, text(name, "joint"), out), readU32);
  }

  #add({ name, parent, bone, detail, ...others }: Joint): void {
    noOthers(others);
    const index = parent === undefined ? c.NO_PARENT : Math.min(whole(parent, "parent"), c.MAX_JOINTS);
    const flags = (bone ? c.JOINT_BONE : 0) | (detail ? c.JOINT_DETAIL : 0);
    this.check(wasm.forerun_rig_add_joint(this.pointer, text(name, "joint"), index, flags));
  }
}

/** Lends C a rig for one call. @internal */
export function lendRig(joints: RigJoints, call: (rig: number) => number): number {
  const rig = new Rig(joints);
  try {
    return call(rig.pointer);
  } finally {
    rig.dispose();
  }
}

/** A joint's index, and its pose. @internal */
export function readJoint(at: number): [number, JointPose] {
  const has = (flag: number): boolean => (readU32(at + c.joint_pose.flags) & flag) !== 0;
  const position = readFloats(at + c.joint_pose.position, 3) as Vector;
  const orientation = has(c.HAS_ORIENTATION) ? (readFloats(at + c.joint_pose.orientation, 4) as Quaternion) : undefined;
  return [readU32(at + c.joint_pose.joint), { position, orientation, lost: has(c.STALE) }];
}
