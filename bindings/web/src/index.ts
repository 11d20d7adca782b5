/**
 * forerun replicates moving things over a network, by sending an update only when the prediction fails.
 *
 * Await {@link init} once, then make a {@link Sender} and a {@link Receiver} from the same {@link Config}.
 * Times are milliseconds on each end's own monotonic clock, such as `performance.now()`. By default lengths are
 * metres, right-handed, with Y up and forward -Z. Velocities are per second, and quaternions are `[x, y, z, w]`.
 *
 * @packageDocumentation
 */

export type { Channel, ChannelType, ChannelValues } from "./channels.js";
export { Config, type ConfigOptions, type Delay, type Preset, type ReplicationOptions, type Shape } from "./config.js";
export { type Confirmed, Smoother } from "./control.js";
export type { Cause, Correction } from "./corrections.js";
export { type ErrorCode, ForerunError } from "./error.js";
export type { ReceiverEvent } from "./events.js";
export { type Forecast, Forecaster, type ForecasterOptions, type Samples } from "./forecaster.js";
export { InputReceiver, InputSender, type RigInput } from "./input.js";
export type { Joint, JointPose, RigJoints } from "./joints.js";
export { type HeightField, Level } from "./level.js";
export type { Pose, Poses } from "./poses.js";
export type { LevelQuery, Surface } from "./query.js";
export { type Frame, Receiver } from "./receiver.js";
export { Recorder, type RecorderOptions } from "./recorder.js";
export { type Rewound, Sender } from "./sender.js";
export type { State, States } from "./states.js";
export type { ConnectionStats, EntityStats, Silence } from "./stats.js";
export type { Bytes, Id, Kind, Quaternion, Vector } from "./values.js";
export { init, type WasmSource } from "./wasm.js";
