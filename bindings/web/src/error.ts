/**
 * Why a call was refused. Later releases may add codes.
 *
 * After `"packet"`, carry on: the packet changed nothing. After `"mismatch"`, disconnect: the two ends have different
 * settings or versions.
 */
export type ErrorCode =
  | "argument"
  | "profile"
  | "state"
  | "unknown-entity"
  | "already-spawned"
  | "unknown-viewer"
  | "too-many-entities"
  | "packet"
  | "mismatch"
  | "token-too-old"
  | "token"
  | "not-initialised"
  | "disposed"
  | "internal";

/** What every call throws when it is refused. */
export class ForerunError extends Error {
  override readonly name = "ForerunError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
  }
}
