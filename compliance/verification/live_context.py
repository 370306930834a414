"""The replay's context, read from the live log, so that any request can be replayed without the others."""

from datetime import timedelta

from approvals.events import Event
from audit.entries import Header, parse_time
from audit.models import Entry
from audit.reading import count_entries, walk, walk_types
from compliance.verification.replay_context import REGISTERED_TYPES, ReplayContext

COMMIT_DELAY = timedelta(hours=1)
"""Far longer than passes between checking a deadline and logging the result."""


class LiveContext(ReplayContext):
    def __init__(self) -> None:
        super().__init__()
        self._position = 0
        self._uses: dict[int, list[Header]] = {}

    def read_new_entries(self) -> None:
        if (end := count_entries()) == self._position:
            return
        for header in walk_types(REGISTERED_TYPES, start=self._position, end=end):
            self.note(header)
        self._position = end
        self._uses.clear()

    def find_standing_fault(self, decision: Header) -> str | None:
        for number in decision.data.get("standing_approvals") or ():
            if grant := self._grants.get(number):
                earlier = (use for use in self.list_uses(number) if use.seq < decision.seq)
                grant.used_by = {use.tags["request"] for use in earlier}
        return super().find_standing_fault(decision)

    def list_uses(self, number: int) -> list[Header]:
        """Its agent's decisions that named this standing approval while it lasted. Others fail their own replay."""
        if number not in self._uses:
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
