"""What the log says of the tables by which people control agents, such as policies, stops and instructions."""

from collections.abc import Iterator
from hashlib import sha256

from accounts.models import DEFAULT_POLICY
from approvals.events import Event
from approvals.models import Absence, Instruction, MediaOrigin, PolicyVersion, Stop
from approvals.models.organisation import name_version
from audit.columns import STORED, Unlogged, describe_row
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
        header, id = change.header, change.header.data["instruction"]
        if header.type == Event.INSTRUCTION_ACKNOWLEDGED:
            heard = change.payload.get(STORED, {"acknowledged_at": Unlogged.NOT_NULL})
            self.expect(f"instruction {id}", change, **heard)
            return
        self.expect(
            f"instruction {id}",
            change,
            id=id,
            agent=header.tags["agent"],
            run=header.tags.get("run", ""),
            text=change.payload["text"],
            author=id_in(header.actor),
            acknowledged_at=None,
            **change.read_stored("created_at"),
        )

    def read_rows(self) -> Iterator[Row]:
        for each in Instruction.objects.select_related("agent"):
            yield Row(f"instruction {each.pk}", describe_row(each, agent=each.agent.name))


class MediaOrigins(Table):
    model, types = MediaOrigin, (Event.MEDIA_ORIGINS_CHANGED,)

    def apply(self, change: Change) -> None:
        self.logged.clear()
        for origin in change.payload["origins"]:
            self.expect(f"media origin {origin}", change, origin=origin)

    def read_rows(self) -> Iterator[Row]:
        return (Row(f"media origin {each.origin}", describe_row(each)) for each in MediaOrigin.objects.all())


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def _name_stop(agent: object, run: str) -> str:
    return f"stop of {'everything' if agent is None else f'agent {agent}'}{', run ' + run if run else ''}"
