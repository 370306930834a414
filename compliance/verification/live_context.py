"""The replay's context, read from the live log, so that any request can be replayed without the others."""

from collections.abc import Iterable
from datetime import timedelta

from approvals.events import Event
from approvals.models import StandingApproval
from audit.entries import Header, parse_time
from audit.models import Entry
from audit.reading import count_entries, find_histories, read_headers, walk, walk_types
from compliance.verification.replay_context import REGISTERED_TYPES, STANDING_TYPES, ReplayContext

COMMIT_DELAY = timedelta(hours=1)
"""Far longer than passes between checking a deadline and logging the result."""


class LiveContext(ReplayContext):
    """Standing approvals grow with traffic, so each is read only when a request needs it."""

    def __init__(self) -> None:
        super().__init__()
        self._position = 0
        self._uses: dict[int, list[Header]] = {}

    def read_new_entries(self) -> None:
        if (end := count_entries()) == self._position:
            return
        for header in walk_types({*REGISTERED_TYPES} - {*STANDING_TYPES}, start=self._position, end=end):
            self.note(header)
        self._position = end
        self._uses.clear()
        self._grants.clear()

    def _read_grant(self, number: int) -> bool:
        """Whether it was granted. Its row only says where to look first, and is compared in its own turn."""
        if number not in self._grants:
            requests = StandingApproval.objects.filter(pk=number).values_list("request", flat=True)
            history = find_histories(list(map(str, requests)), type_prefix="standing_approval.")
            self._note_grant(number, read_headers(seq for seq, _ in history))
        if number not in self._grants:
            self._note_grant(number, walk_types(STANDING_TYPES))
        return number in self._grants

    def _note_grant(self, number: int, headers: Iterable[Header]) -> None:
        for header in headers:
            if header.data["standing_approval"] == number:
                self.note(header)

    def find_standing_fault(self, decision: Header) -> str | None:
        for number in decision.data.get("standing_approvals") or ():
            if self._read_grant(number):
                earlier = (use for use in self.list_uses(number) if use.seq < decision.seq)
                self._grants[number].used_by = {use.tags["request"] for use in earlier}
        return super().find_standing_fault(decision)

    def list_uses(self, number: int) -> list[Header]:
        """Its agent's decisions that named this standing approval while it lasted. Others fail their own replay."""
        if number not in self._uses:
            self._read_grant(number)
            granted = self._grants[number].header
            later = Entry.objects.filter(time__gt=parse_time(granted.data["deadline"]) + COMMIT_DELAY)
            end = later.exclude(seq__lte=granted.seq).order_by("time").values_list("seq", flat=True).first()
            likely = Entry.objects.filter(
                type=Event.DECIDED,
                seq__lt=end or self._position,
                agent=granted.tags["agent"],
                header__contains='"standing_approvals":',
            )
            decisions = walk(likely, start=granted.seq)
            self._uses[number] = [
                each for each in decisions if number in each.data.get("standing_approvals", ())
            ]
        return self._uses[number]
