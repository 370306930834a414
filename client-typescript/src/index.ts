export { describeDecision, describeInstruction } from "./answers.js";
export type { Connection, Report } from "./api.js";
export {
  AlreadyRan,
  ApiError,
  Cancelled,
  Denied,
  Expired,
  Refused,
  Rejected,
  SaysoError,
  SentBack,
  StillPending,
  Stopped,
  Unavailable,
} from "./errors.js";
export { Gate, type Guarded, type GuardOptions } from "./gate.js";
export { count, type Options } from "./options.js";
export type { Instruction, Question, Request } from "./wire.js";
