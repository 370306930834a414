import type { Question, Request } from "./wire.js";

interface Subject {
  request?: Request | undefined;
  question?: Question | undefined;
}

/** The call may not run. `message` is written to be shown to the model. */
export class SaysoError extends Error {
  override name = "SaysoError";
  readonly request: Request | undefined;
  readonly question: Question | undefined;

  constructor(message: string, subject: Subject = {}) {
    super(message);
    this.request = subject.request;
    this.question = subject.question;
  }
}

/** Sayso answered, and the answer is no. */
export class Refused extends SaysoError {
  override name = "Refused";
}

/** A person said no. */
export class Rejected extends Refused {
  override name = "Rejected";
}

/** Policy said no, without asking anyone. */
export class Denied extends Refused {
  override name = "Denied";
}

/** Nobody decided in time, or the approval went unused. */
export class Expired extends Refused {
  override name = "Expired";
}

/** The request was withdrawn before it was used. */
export class Cancelled extends Refused {
  override name = "Cancelled";
}

/** A person has a question about the call, in `request.comment`. Call again, with the reply as `reason`. */
export class SentBack extends Cancelled {
  override name = "SentBack";
}

/** A person stopped this agent or this run. End the loop. */
export class Stopped extends Refused {
  override name = "Stopped";
}

/** The approval under this key was used before. `request.outcome` says how that went, if known. */
export class AlreadyRan extends Refused {
  override name = "AlreadyRan";
}

/** `waitSeconds` passed with no decision or answer. Ask again under the same key to go on waiting. */
export class StillPending extends SaysoError {
  override name = "StillPending";
}

/** Sayso could not be reached, or what answered was not Sayso. */
export class Unavailable extends SaysoError {
  override name = "Unavailable";
}

/** Sayso turned the HTTP request down: a revoked key, a bad field, a key used for another call. */
export class ApiError extends SaysoError {
  override name = "ApiError";
  readonly status: number;
  readonly code: string;

  constructor(message: string, status: number, code: string, request?: Request) {
    super(message, { request });
    this.status = status;
    this.code = code;
  }
}

const REFUSALS: Record<string, typeof Refused> = {
  rejected: Rejected,
  denied: Denied,
  expired: Expired,
  cancelled: Cancelled,
};

export function chooseRefusal({ status, cause }: Request | Question): typeof Refused {
  if (cause === "stopped") return Stopped;
  if (cause === "asked") return SentBack;
  return REFUSALS[status] ?? Refused;
}

export function explainRefusal(request: Request): Refused {
  if (request.status !== "redeemed") return new (chooseRefusal(request))(request.message, { request });
  const earlier = request.outcome
    ? `it already ran, and ${request.outcome.status}. ${request.outcome.summary ?? ""}`.trim()
    : "its approval was already used, and the result is unknown. Check before you repeat it.";
  return new AlreadyRan(`This call was not run again: ${earlier}`, { request });
}

export function describeError(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
