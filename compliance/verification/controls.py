"""What the log says of the tables by which people control agents, such as policies, stops and instructions."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import Any

from accounts.models import DEFAULT_POLICY
from approvals.events import Event
from approvals.models import Absence, Instruction, MediaOrigin, PolicyVersion, Stop
from approvals.models.organisation import name_version
from audit.columns import STORED, Columns, Unlogged, describe_row, find_difference
from audit.models import Entry
from audit.reading import batched
from audit.tables import Change, Row, Table
from compliance.verification.expected import id_in

POLICIES_AT_ONCE = 20


class Policies(Table):
    model, types = PolicyVersion, (Event.POLICY_ACTIVATED,)

    def apply(self, change: Change) -> None:
        number, digest = change.header.data["policy"], _digest(change.payload["text"])
        name = change.header.data.get("policy_name", DEFAULT_POLICY)
        self.expect(
            name_version(name, number),
            change,
            name=name,
            number=number,
            text=digest,
            digest=digest,
            note=change.payload["note"],
            author=id_in(change.header.actor),
            **change.read_stored("created_at"),
        )

    def read_rows(self) -> Iterator[Row]:
        versions = PolicyVersion.objects.order_by("pk")
        batch = list(versions[:POLICIES_AT_ONCE])
        while batch:
            for each in batch:
                yield Row(str(each), describe_row(each, text=_digest(each.text)))
            batch = list(versions.filter(pk__gt=batch[-1].pk)[:POLICIES_AT_ONCE])


class Stops(Table):
    model, types = Stop, (Event.STOPPED, Event.RESUMED)

    def apply(self, change: Change) -> None:
        agent, run = change.header.tags.get("agent"), change.header.tags.get("run", "")
        if change.header.type == Event.RESUMED:
            self.logged.pop(_name_stop(agent, run), None)
            return
        self.expect(
            _name_stop(agent, run),
            change,
            agent=agent,
            run=run,
            stopped_by=id_in(change.header.actor),
            reason=change.payload["reason"],
            **change.read_stored("created_at"),
        )

    def read_rows(self) -> Iterator[Row]:
        for stop in Stop.objects.select_related("agent"):
            # An id that names no agent stops nobody, and must not pass for a stop of everything.
            agent = stop.agent.name if stop.agent else stop.agent_id
            yield Row(_name_stop(agent, stop.run), describe_row(stop, agent=agent))


class Absences(Table):
    model, types = Absence, (Event.ABSENCE_STARTED, Event.ABSENCE_ENDED)

    def apply(self, change: Change) -> None:
        data = change.header.data
        subject = f"absence of user:{data['user']}"
        if change.header.type == Event.ABSENCE_ENDED:
            self.logged.pop(subject, None)
            return
        times = {"starts_at": data["checked"], "ends_at": data["ends"]}
        self.expect(subject, change, person=data["user"], stand_in=data["stand_in"], **times)

    def read_rows(self) -> Iterator[Row]:
        return (Row(str(absence), describe_row(absence)) for absence in Absence.objects.all())


class Instructions(Table):
    model, types = Instruction, (Event.INSTRUCTION_SENT, Event.INSTRUCTION_ACKNOWLEDGED)

    def apply(self, change: Change) -> None:
        self.expect(f"instruction {change.header.data['instruction']}", change, **_read_instruction(change))

    def read_rows(self) -> Iterator[Row]:
        for each in Instruction.objects.select_related("agent"):
            yield Row(f"instruction {each.pk}", _describe_instruction(each))

    def is_sound_in(self, ranges: Sequence[range]) -> bool:
        """Each entry answers for its row, and the counts show a row or an acknowledgement that has no entry."""
        changes = (change for seqs in ranges for change in self.read_changes(seqs.start, seqs.stop))
        for batch in batched(changes):
            ids = [change.header.data["instruction"] for change in batch]
            found = Instruction.objects.select_related("agent").filter(pk__in=ids)
            rows = {str(each.pk): _describe_instruction(each) for each in found}
            if not all(
                id in rows and _agrees(rows[id], change) for id, change in zip(ids, batch, strict=True)
            ):
                return False
        logged = [Entry.objects.filter(type=type).count() for type in self.types]
        return logged == [
            Instruction.objects.count(),
            Instruction.objects.exclude(acknowledged_at=None).count(),
        ]


class MediaOrigins(Table):
    model, types = MediaOrigin, (Event.MEDIA_ORIGINS_CHANGED,)

    def apply(self, change: Change) -> None:
        self.logged.clear()
        for origin in change.payload["origins"]:
            self.expect(f"media origin {origin}", change, origin=origin)

    def read_rows(self) -> Iterator[Row]:
        return (Row(f"media origin {each.origin}", describe_row(each)) for each in MediaOrigin.objects.all())


def _read_instruction(change: Change) -> dict[str, Any]:
    header = change.header
    if header.type == Event.INSTRUCTION_ACKNOWLEDGED:
        return dict(change.payload.get(STORED, {"acknowledged_at": Unlogged.NOT_NULL}))
    return {
        "id": header.data["instruction"],
        "agent": header.tags["agent"],
        "run": header.tags.get("run", ""),
        "text": change.payload["text"],
        "author": id_in(header.actor),
        "acknowledged_at": None,
        **change.read_stored("created_at"),
    }


def _describe_instruction(instruction: Instruction) -> Columns:
    return describe_row(instruction, agent=instruction.agent.name)


def _agrees(row: Columns, change: Change) -> bool:
    """In the columns that this one entry answers for."""
    is_heard = change.header.type == Event.INSTRUCTION_ACKNOWLEDGED
    own = Columns({name: value for name, value in row.items() if (name == "acknowledged_at") == is_heard})
    return not find_difference(own, _read_instruction(change))


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def _name_stop(agent: object, run: str) -> str:
    return f"stop of {'everything' if agent is None else f'agent {agent}'}{', run ' + run if run else ''}"
