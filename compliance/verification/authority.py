"""What the log says of the tables that tell who may act: people, agents, keys, teams and ways to get an account."""

from collections.abc import Iterator

from allauth.socialaccount.models import SocialAccount

from accounts.events import Event
from accounts.models import DEFAULT_POLICY, Agent, Enrolment, Invitation, Key, Role, Team, User
from accounts.scopes import ORIGINAL_SCOPES
from audit.clock import ClockStep
from audit.columns import Unlogged, describe_row
from audit.entries import format_time, parse_time
from audit.events import Event as LogEvent
from audit.tables import Change, Row, Table
from compliance.verification.expected import id_in


class People(Table):
    model, types = User, (Event.USER_CREATED, Event.USER_CHANGED)

    def apply(self, change: Change) -> None:
        data = change.header.data
        self.expect(
            f"account user:{data['user']}",
            change,
            id=data["user"],
            username=change.payload["name"],
            email=change.payload["email"],
            is_active=data["active"],
            is_admitted=data.get("admitted", False),
            teams=data["teams"],
            **{f"is_{role}": role in data["roles"] for role in Role},
            **change.read_stored("created_at"),
        )

    def read_rows(self) -> Iterator[Row]:
        for person in User.objects.with_teams():
            yield Row(
                f"account {person.actor}", describe_row(person, teams=person.team_names), person.username
            )


class Agents(Table):
    model = Agent
    types = (Event.AGENT_CREATED, Event.AGENT_CHANGED, Event.OBSERVATION_STARTED, Event.OBSERVATION_ENDED)

    def apply(self, change: Change) -> None:
        type, data = change.header.type, change.header.data
        subject = f"agent {data['agent']}"
        if type == Event.OBSERVATION_STARTED:
            self.expect(subject, change, observed_since=data["checked"], observed_until=data["deadline"])
        if type in (Event.AGENT_CREATED, Event.OBSERVATION_ENDED):
            self.expect(subject, change, observed_since=None, observed_until=None)
        if type in (Event.AGENT_CREATED, Event.AGENT_CHANGED):
            self._expect_settings(subject, change)

    def _expect_settings(self, subject: str, change: Change) -> None:
        data = change.header.data
        self.expect(
            subject,
            change,
            id=data["agent"],
            name=change.header.tags["agent"],
            policy=data.get("policy_name", DEFAULT_POLICY),
            is_active=data["active"],
            personal=data.get("personal", False),
            **{name: data[name] for name in ("owner", "team", "environments", "trust_on_behalf_of")},
            **change.read_stored("created_at"),
        )

    def read_rows(self) -> Iterator[Row]:
        for agent in Agent.objects.select_related("team"):
            team = agent.team.name if agent.team else agent.team_id
            yield Row(f"agent {agent.pk}", describe_row(agent, team=team), agent.name)


class Keys(Table):
    model, types = Key, (Event.KEY_CREATED, Event.KEY_REVOKED)

    def apply(self, change: Change) -> None:
        data = change.header.data
        holder = {"agent": None, "user": None, data["holder"].partition(":")[0]: id_in(data["holder"])}
        self.expect(
            f"key {data['key']}",
            change,
            id=data["key"],
            digest=data["fingerprint"],
            ends_at=data["ends"],
            scopes=data.get("scopes", list(ORIGINAL_SCOPES) if holder["user"] else []),
            name=change.payload["name"],
            hint=change.payload["hint"],
            **holder,
            **change.read_stored("created_at"),
        )

    def read_rows(self) -> Iterator[Row]:
        for key in Key.objects.select_related("agent", "user"):
            columns = describe_row(key, digest=key.fingerprint)
            yield Row(f"key {key.pk}", columns, f"held by {key.agent or key.user}")


class Teams(Table):
    model, types = Team, (Event.TEAM_CREATED, Event.TEAM_REMOVED)

    def apply(self, change: Change) -> None:
        name = change.header.tags["team"]
        if change.header.type == Event.TEAM_CREATED:
            self.expect(f"team {name}", change, name=name)
        else:
            self.logged.pop(f"team {name}", None)

    def read_rows(self) -> Iterator[Row]:
        return (Row(f"team {team.name}", describe_row(team)) for team in Team.objects.all())


class Enrolments(Table):
    model, types = Enrolment, (Event.ENROLMENT_OPENED, Event.ENROLMENT_CLOSED)
    _SUBJECT = "setting for enrolment"

    def apply(self, change: Change) -> None:
        data = change.header.data
        if change.header.type == Event.ENROLMENT_OPENED:
            settings = {"policy": data["policy_name"], "team": data["team"]}
            self.expect(self._SUBJECT, change, id=1, observed_until=data.get("deadline"), **settings)
        else:
            self.logged.pop(self._SUBJECT, None)

    def read_rows(self) -> Iterator[Row]:
        for each in Enrolment.objects.select_related("team"):
            yield Row(self._SUBJECT, describe_row(each, team=each.team.name if each.team else each.team_id))


class Links(Table):
    """Who signs in as whom through an identity provider."""

    model, types = SocialAccount, (Event.USER_LINKED,)

    def apply(self, change: Change) -> None:
        issuer, subject = change.payload["issuer"], change.payload["subject"]
        person = change.header.data["user"]
        self.expect(f"link to {subject} at {issuer}", change, user=person, provider=issuer, uid=subject)

    def read_rows(self) -> Iterator[Row]:
        for link in SocialAccount.objects.all():
            yield Row(f"link to {link.uid} at {link.provider}", describe_row(link))


class Invitations(Table):
    model = Invitation
    types = (
        *(Event.INVITATION_CREATED, Event.INVITATION_ACCEPTED, Event.INVITATION_WITHDRAWN),
        *(LogEvent.RESTORED, LogEvent.CLOCK_SET_BACK),
    )
    _restored_seq = -1

    def apply(self, change: Change) -> None:
        header, data = change.header, change.header.data
        match header.type:
            case Event.INVITATION_CREATED:
                self.expect(
                    f"invitation {data['invitation']}",
                    change,
                    id=data["invitation"],
                    invited_by=id_in(header.actor),
                    email=change.payload["email"],
                    roles=data["roles"],
                    teams=sorted(data["teams"]),
                    **change.read_stored("digest", "created_at", "expires_at"),
                )
            case LogEvent.RESTORED:
                self._restored_seq = header.seq
            case LogEvent.CLOCK_SET_BACK:
                for _, columns in self.logged.values():
                    if not isinstance(end := columns["expires_at"], Unlogged):
                        columns["expires_at"] = format_time(parse_time(end) - ClockStep.of(header).length)
            case _:
                self.logged.pop(f"invitation {data['invitation']}", None)

    def read_rows(self) -> Iterator[Row]:
        # The first-run link has no entry, and works only while there are no accounts.
        for each in Invitation.objects.exclude(invited_by=None).prefetch_related("teams"):
            teams = sorted(team.name for team in each.teams.all())
            columns = describe_row(each, teams=teams, digest=each.fingerprint)
            yield Row(f"invitation {each.pk}", columns, each.email)

    def may_be_missing(self, subject: str) -> bool:
        """Restoring a backup deletes them."""
        return self.logged[subject][0] < self._restored_seq
