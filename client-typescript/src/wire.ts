// Generated from Sayso's OpenAPI description by scripts/make-wire-types. Do not edit.

export const ROUTES = {
  submit_request: ["POST", "/api/v1/requests"],
  get_request: ["GET", "/api/v1/requests/{id}"],
  redeem_request: ["POST", "/api/v1/requests/{id}/redeem"],
  report_outcome: ["POST", "/api/v1/requests/{id}/outcome"],
  cancel_request: ["POST", "/api/v1/requests/{id}/cancel"],
  check_run: ["GET", "/api/v1/agents/me/runs/{run}"],
  acknowledge_instruction: ["POST", "/api/v1/instructions/{id}/acknowledge"],
  ask_question: ["POST", "/api/v1/questions"],
  get_question: ["GET", "/api/v1/questions/{id}"],
  cancel_question: ["POST", "/api/v1/questions/{id}/cancel"],
} as const;

export interface Bodies {
  submit_request: Submit;
  get_request: never;
  redeem_request: Redeem;
  report_outcome: Outcome;
  cancel_request: Reason;
  check_run: never;
  acknowledge_instruction: never;
  ask_question: AskPerson;
  get_question: never;
  cancel_question: Reason;
}

export interface Approvals {
  have: number;
  need: number;
}

export interface AskPerson {
  text: string;
  choices?: Array<string> | null | undefined;
  run?: string | null | undefined;
  timeout_seconds?: number | null | undefined;
}

export interface Attachment {
  name: string;
  media_type?: string | null | undefined;
  url: string;
}

export interface AttachmentLink {
  name: string;
  media_type?: string | undefined;
  url: string;
}

export interface Exchange {
  request: string;
  asked_by: string;
  question: string;
  reply: string;
}

export interface Finding {
  code: string;
  risk: "low" | "medium" | "high" | "forbidden";
  message: string;
}

export interface Instruction {
  id: string;
  text: string;
  author: string;
  created_at: string;
}

export interface Needs {
  rule: string | null;
  message: string;
  role: "owner" | "reviewer" | "supervisor";
  teams: Array<string>;
  seats: Array<Seat>;
  independent: boolean;
  confirm: boolean;
  browser_only: boolean;
  chat: boolean;
  decisions: Array<"approve" | "reject" | "edit">;
}

export interface Outcome {
  status: "succeeded" | "failed";
  summary?: string | null | undefined;
  cost?: string | null | undefined;
}

export interface Question {
  id: string;
  url: string;
  agent: string;
  run: string | null;
  teams: Array<string>;
  text: string;
  choices: Array<string>;
  status: "pending" | "answered" | "expired" | "cancelled";
  cause: "policy" | "person" | "standing_approval" | "observed" | "terminal" | "forbidden" | "environment" | "repeat" | "stopped" | "timeout" | "unused" | "agent" | "facts_changed" | "restored" | "clock" | "observation_ended" | "asked" | "agent_ended" | null;
  answer: string | null;
  answered_by: string | null;
  message: string;
  created_at: string;
  expires_at: string;
}

export interface Reason {
  reason?: string | null | undefined;
}

export interface Redeem {
  tool: string;
  arguments?: Record<string, unknown> | undefined;
  facts?: Record<string, unknown> | undefined;
  attempt: string;
}

export interface ReportedOutcome {
  status: "succeeded" | "failed";
  summary?: string | undefined;
  cost?: string | undefined;
}

export interface Request {
  id: string;
  url: string;
  agent: string;
  run: string | null;
  environment: string;
  tool: string;
  title: string | null;
  arguments: Record<string, unknown>;
  revision: number;
  edited: boolean;
  risk: "low" | "medium" | "high" | "forbidden";
  findings: Array<Finding>;
  status: "pending" | "approved" | "redeemed" | "rejected" | "denied" | "expired" | "cancelled" | "answered";
  cause: "policy" | "person" | "standing_approval" | "observed" | "terminal" | "forbidden" | "environment" | "repeat" | "stopped" | "timeout" | "unused" | "agent" | "facts_changed" | "restored" | "clock" | "observation_ended" | "asked" | "agent_ended" | null;
  would_be: WouldBe | null;
  outcome: ReportedOutcome | null;
  proceed: boolean;
  approvals: Approvals;
  escalated: boolean;
  message: string;
  comment: string;
  instructions: Array<Instruction>;
  created_at: string;
  expires_at: string;
  reason: string;
  impact: string;
  context: Record<string, unknown>;
  facts: Record<string, unknown>;
  attachments: Array<AttachmentLink>;
  on_behalf_of: string;
  repeats: number;
  repeat_of: string | null;
  exchanges: Array<Exchange>;
  requirements: Needs;
}

export interface RunState {
  state: "active" | "stopped";
  instructions: Array<Instruction>;
  observed_until?: string | undefined;
}

export interface Seat {
  role: "owner" | "reviewer" | "supervisor";
  teams: Array<string>;
  count: number;
  open: number;
}

export interface Submit {
  tool: string;
  arguments?: Record<string, unknown> | undefined;
  reason?: string | null | undefined;
  impact?: string | null | undefined;
  context?: Record<string, unknown> | undefined;
  facts?: Record<string, unknown> | undefined;
  attachments?: Array<Attachment> | undefined;
  environment?: string | null | undefined;
  run?: string | null | undefined;
  on_behalf_of?: string | null | undefined;
  risk?: "low" | "medium" | "high" | "forbidden" | null | undefined;
  timeout_seconds?: number | null | undefined;
  attempt?: string | null | undefined;
  unless_held?: boolean | null | undefined;
}

export interface WouldBe {
  risk: "low" | "medium" | "high" | "forbidden";
  handling: "allow" | "notify" | "ask" | "review" | "deny";
  rule: string | null;
}
