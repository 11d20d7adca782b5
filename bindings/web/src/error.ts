/**
 * Why a call was refused. Later releases may add codes.
 *
 * After `"packet"`, carry on: the packet changed nothing. After `"mismatch"`, the message says what the two ends
 * disagree on. If it names a kind, the sender leaves that kind out. Otherwise no packet will be understood.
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
  | "replay"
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
