"""Replays one request from its headers, and refuses any step that its recorded requirements did not allow.

It shares no code with the actions that it judges, and reads no payload, so it still works after an erasure.
"""

from typing import Any, NoReturn

from audit.entries import Header, parse_time
from audit.errors import Unsound
from audit.exports.format import MALFORMED
from compliance.verification.replay_context import ReplayContext, policy_name_in
from compliance.verification.replay_seats import (
    Decider,
    Seat,
    are_filled,
    compare_places,
    find_seat_fault,
    list_seats,
)

PREFIX = "request."
SUBMITTED = "request.submitted"
OBSERVED = "observed"
TERMINAL = "terminal"
QUESTION = "question"
OPEN = ("pending", "approved")
FIXED_TAGS = ("agent", "run", "environment", "tool")


class Replay:
    def __init__(self, context: ReplayContext) -> None:
        self._context = context
        self.status = self.cause = ""
        self.needs: dict[str, Any] = {}
        self.approvers: dict[str, Decider] = {}
        """Those who approved the current revision."""
        self.escalated = self.supervisor_required = self.extended = self._refused = self._has_answer = False

    def apply(self, header: Header) -> None:
        self._header = header
        try:
            self._step(header.type.removeprefix(PREFIX), header)
        except MALFORMED:
            raise Unsound(header.seq, f"its data is not that of a {header.type!r} entry") from None

    def _step(self, step: str, header: Header) -> None:
        if (step == "submitted") == bool(self.status):
            self._fail("was submitted twice" if self.status else "was never submitted")
        if step == "submitted":
            self.submitted = self.verdict = header
            self.needs = header.data["requirements"]
            self._require_own_policy()
            self._move("pending", header)
            return
        if any(header.tags.get(name) != self.submitted.tags.get(name) for name in FIXED_TAGS):
            self._fail("changed its agent, run, environment or tool")
        match step:
            case "decided":
                self._decide(header)
            case "approved":
                self._approve(header)
            case "redeemed":
                self._redeem(header)
            case "escalated":
                self._require("pending", "was escalated")
                self.escalated = True
                self.supervisor_required |= header.data["supervisor_required"]
                if "requirements" in header.data and self._move_seats(header) != ([], []):
                    self._fail("lost a seat when it was escalated")
            case "reassigned":
                self._require("pending", "was reassigned")
                if fault := self._find_reassignment_fault(header, *self._move_seats(header)):
                    self._fail(f"was reassigned {fault}")
            case "extended":
                self._require("pending", "was extended")
                if self.extended:
                    self._fail("was extended twice")
                self.extended, self.deadline = True, parse_time(header.data["deadline"])
            case "collected":
                self._require("approved", "was collected")
                if parse_time(header.data["deadline"]) > self.deadline:
                    self._fail("was given more time when it was collected")
                self._move("approved", header)
            case "answered":
                self._require("pending", "was answered")
                if not self._has_answer:
                    self._fail("was answered by nobody")
                self.status, self.cause = step, header.data["cause"]
            case "rejected" | "denied" | "expired" | "cancelled":
                if self.status not in OPEN:
                    self._fail(f"was {step} when it was already {self.status}")
                self.status, self.cause = step, header.data["cause"]
            case "outcome" if self.status != "redeemed":
                self._fail(f"has an outcome though it was {self.status}")

    def _decide(self, header: Header) -> None:
        decision = header.data["decision"]
        self._require("pending", "was decided", revisions_on=int(decision == "edit"))
        if fault := self._context.find_account_fault(header):
            raise Unsound(header.seq, fault)
        if (decision == "answer") != (self.verdict.data["handling"] == QUESTION):
            self._fail(f"took the decision {decision!r}, which is not for its kind")
        if decision in ("reject", "ask"):
            self._refused = True
        elif fault := self._find_authority_fault(header):
            self._fail(f"was decided by {header.actor}, who {fault}")
        elif decision == "answer":
            self._has_answer = True
        elif decision == "edit":
            self.verdict, self.needs, self.approvers = header, header.data["requirements"], {}
            self._require_own_policy()
        else:
            self._count_approval(header)

    def _find_authority_fault(self, header: Header) -> str | None:
        needs, person = self.needs, self._read_decider(header)
        faults = [find_seat_fault(person, seat, needs) for seat in list_seats(needs)]
        if all(faults):
            return faults[0] if len(faults) == 1 else "could fill none of its seats"
        in_browser = header.data["channel"] == "browser" and header.data["authenticated_recently"]
        return "had not freshly signed in to a browser" if needs["browser_only"] and not in_browser else None

    def _read_decider(self, header: Header) -> Decider:
        roles, teams = frozenset(header.data["roles"]), frozenset(header.data["teams"])
        return Decider(_read_id(header), roles, teams, self.escalated, self._context.list_covered(header))

    def _move_seats(self, header: Header) -> tuple[list[Seat], list[Seat]]:
        if (moved := compare_places(self.needs, header.data["requirements"])) is None:
            self._fail("was left needing fewer approvers or safeguards than before")
        self.needs = header.data["requirements"]
        return moved

    def _find_reassignment_fault(self, header: Header, gone: list[Seat], come: list[Seat]) -> str | None:
        data = header.data
        match data["cause"]:
            case "left":
                if not self._context.may_have_left(data["person"], before=header.seq):
                    return "from somebody who had not left"
                allowed = all(seat["person"] == data["person"] for seat in gone)
                wanted = [_release(seat) for seat in gone]
            case "owner_changed":
                owner = self._context.find_owner(self.submitted.actor, before=header.seq)
                allowed = all(seat["role"] == "owner" for seat in gone)
                wanted = [seat | {"person": owner} for seat in gone if owner]
                if not owner or self._context.may_have_left(owner, before=header.seq):
                    wanted += map(_release, gone)
            case "handed_over" | "taken_over" if fault := self._find_supervisor_fault(header):
                return f"by {header.actor}, who {fault}"
            case "handed_over":
                allowed = True
                wanted = [_release(seat) | {"teams": (data["team"],), "private": False} for seat in gone]
            case "taken_over":
                allowed = all(seat["person"] is not None for seat in gone)
                wanted = [seat | {"role": "supervisor", "person": _read_id(header)} for seat in gone]
            case _:
                raise ValueError
        as_wanted = all(seat in wanted for seat in come)
        return None if allowed and as_wanted else f"in a way that its cause, {data['cause']}, does not allow"

    def _find_supervisor_fault(self, header: Header) -> str | None:
        account = self._context.account_of(header.actor, before=header.seq)
        if not (account and account.data["active"] and "supervisor" in account.data["roles"]):
            return "was not a supervisor"
        return "was not independent" if _read_id(header) in self.needs["excluded"] else None

    def _count_approval(self, header: Header) -> None:
        if header.data["decision"] != "approve":
            raise ValueError
        if header.actor in self.approvers:
            self._fail(f"was approved twice by {header.actor}")
        if self.needs["confirm"] and not header.data["confirmed"]:
            self._fail(f"was approved by {header.actor} without the confirmation that it needed")
        allows_chat = self.needs.get("chat") is True and not self.needs["confirm"]
        if header.data["channel"] == "slack" and not allows_chat:
            self._fail(f"was approved by {header.actor} in Slack, which its policy did not allow")
        by_standing_approval = header.data["channel"] == "standing_approval"
        if by_standing_approval and (fault := self._context.find_standing_fault(header)):
            raise Unsound(header.seq, fault)
        self.approvers[header.actor] = self._read_decider(header)

    def _approve(self, header: Header) -> None:
        self._require("pending", "was approved")
        if self.verdict.data["handling"] == QUESTION:
            self._fail("was approved though it is a question")
        self.cause = header.data["cause"]
        if self.cause == TERMINAL:
            self._require_terminal()
        if self.cause != OBSERVED:
            self._require_approvals()
        elif self._refused or self.escalated or self.approvers or self.verdict is not self.submitted:
            self._fail("was approved by observe mode though it had been put to people")
        else:
            self._require_observation("was approved")
        self._move("approved", header)

    def _require_own_policy(self) -> None:
        own = self._context.find_policy(self.submitted.actor, before=self.verdict.seq)
        if (used := policy_name_in(self.verdict)) != own:
            self._fail(f"was judged by the policy {used!r}, though its agent's was {own!r}")

    def _require_terminal(self) -> None:
        if self.verdict.data["handling"] != "ask" or self.verdict.tags.get("risk") not in ("low", "medium"):
            self._fail("was left to the terminal, which its verdict did not allow")
        if not self._context.is_personal(self.submitted.actor, before=self._header.seq):
            self._fail("was left to the terminal of an agent that was not personal")

    def _require_observation(self, did: str) -> None:
        if fault := self._context.find_observation_fault(self.submitted.actor, self._header):
            self._fail(f"{did} in observe mode, which {fault}")

    def _require_approvals(self) -> None:
        handling = self.verdict.data["handling"]
        needed = max(self.needs["approvals"], int(handling == "review"))
        if handling == "ask" and self.cause != TERMINAL:
            self._fail(f"was to be left to the terminal, but has the cause {self.cause}")
        if handling == "deny" or self.verdict.tags.get("risk") == "forbidden" or self._refused:
            self._fail("was approved though the policy or a person had refused it")
        if len(self.approvers) < needed:
            self._fail(f"was approved with {len(self.approvers)} of the {needed} approvals that it needed")
        if not are_filled(self.needs, approvers := list(self.approvers.values())):
            self._fail("was approved though its seats were not each filled by a different person")
        if self.supervisor_required and not any("supervisor" in each.roles for each in approvers):
            self._fail("was escalated, and then approved without a supervisor")

    def _redeem(self, header: Header) -> None:
        if self.status == "redeemed":
            self._fail("ran a second time")
        self._require("approved", "ran")
        if header.actor != self.submitted.actor:
            self._fail(f"was run by {header.actor}, who had not asked")
        if self.cause == OBSERVED:
            self._require_observation("ran")
        self.status = "redeemed"

    def _require(self, status: str, did: str, *, revisions_on: int = 0) -> None:
        data, revision = self._header.data, self.verdict.data["revision"]
        if self.status != status:
            self._fail(f"{did} while it was {self.status}")
        if data["revision"] != revision + revisions_on:
            self._fail(f"{did} as revision {data['revision']}, but stood at revision {revision}")
        if parse_time(data["checked"]) >= self.deadline:
            self._fail(f"{did} after its deadline")

    def _move(self, status: str, header: Header) -> None:
        self.status, self.deadline = status, parse_time(header.data["deadline"])

    def _fail(self, problem: str) -> NoReturn:
        raise Unsound(self._header.seq, f"request {self._header.tags.get('request')} {problem}")


def _read_id(header: Header) -> int:
    return int(header.actor.removeprefix("user:"))


def _release(seat: Seat) -> Seat:
    return seat | {"role": "reviewer" if seat["role"] == "owner" else seat["role"], "person": None}
