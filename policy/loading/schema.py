"""What a policy file may contain."""

from decimal import Decimal
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, PlainValidator, field_validator, model_validator

from policy.enums import Approver, Choice, Handling
from policy.expressions import Expression
from policy.loading import values
from policy.loading.reading import fold_key
from policy.loading.values import Flag, Listed, Teams, Text, Texts, Wait, expression_giving, one_of
from policy.verdicts import Period
from risk.enums import Risk
from risk.tools import Kind

MAX_SEATS = 10
MAX_APPROVERS = 99

RiskWord = Annotated[Risk, one_of(Risk)]
HandlingWord = Annotated[Handling, one_of(Handling)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)
    may_be_blank: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="before")
    @classmethod
    def fold_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        folded = {fold_key(key): value for key, value in data.items()}
        return {
            key: value for key, value in folded.items() if value is not None or key not in cls.may_be_blank
        }

    @field_validator("*", mode="before")
    @classmethod
    def refuse_blank(cls, value: Any) -> Any:
        """A `match:` or `team:` with nothing after it would otherwise mean "anything"."""
        if value is None:
            raise ValueError("is empty. Give it a value, or remove it.")
        return value


class SeatSection(Section):
    role: Annotated[Approver, one_of(Approver)] = Approver.REVIEWER
    team: Teams = ()
    count: Annotated[int, PlainValidator(values.read_count)] = 1


class TierSection(Section):
    handling: HandlingWord | None = None
    role: Annotated[Approver, one_of(Approver)] | None = None
    team: Teams = ()
    approvals: Annotated[int, PlainValidator(values.read_count)] = 1
    approvers: tuple[SeatSection, ...] = ()
    independent: Flag = False
    confirm: Flag = False
    require_reason: Flag | None = None
    escalate_to: Teams = ()
    browser_only: Flag = False
    chat: Flag = False
    decisions: Annotated[tuple[Annotated[Choice, one_of(Choice)], ...], Listed] = ()
    message: Text = ""
    timeout: Wait | None = None
    escalate_after: Annotated[int | None, PlainValidator(values.read_wait_or_never)] = None
    redeem_within: Wait | None = None

    @field_validator("approvers")
    @classmethod
    def check_seats(cls, seats: tuple[SeatSection, ...]) -> tuple[SeatSection, ...]:
        if not 1 <= len(seats) <= MAX_SEATS:
            raise ValueError(f"must list from 1 to {MAX_SEATS} seats, such as `{{team: finance}}`.")
        if (total := sum(seat.count for seat in seats)) > MAX_APPROVERS:
            raise ValueError(f"needs {total} people, and the most is {MAX_APPROVERS}.")
        if sum(seat.count for seat in seats if seat.role is Approver.OWNER) > 1:
            raise ValueError("asks for more than one owner, but an agent has only one.")
        return seats

    @model_validator(mode="after")
    def check_approvers(self) -> Self:
        if self.approvers and (keys := sorted(self.model_fields_set & {"role", "team", "approvals"})):
            key = "count" if keys[0] == "approvals" else keys[0]
            raise ValueError(f"has `{keys[0]}` beside `approvers`. Write `{key}` in each seat instead.")
        return self


class TiersSection(Section):
    low: TierSection = TierSection()
    medium: TierSection = TierSection()
    high: TierSection = TierSection()
    forbidden: TierSection = TierSection()

    @field_validator("forbidden")
    @classmethod
    def keep_forbidden(cls, tier: TierSection) -> TierSection:
        if tier.handling not in (None, Handling.DENY):
            raise ValueError("is always denied. To make an exception, write a rule that names the finding.")
        return tier


class MatchSection(Section):
    tool: Texts = ()
    agent: Texts = ()
    environment: Texts = ()
    production: Flag | None = None
    operation: values.Operations = ()
    risk: values.Risks = ()
    finding: Texts = ()
    command: Texts = ()
    target: values.Targets = ()


class RequesterSection(Section):
    name: Text = ""
    roles: Texts = ()
    teams: Teams = ()


class ApprovedCallSection(Section):
    may_be_blank = ("arguments",)

    tool: Text
    arguments: dict[str, Any] = {}


class ExampleSection(Section):
    may_be_blank = ("arguments", "facts")

    tool: Text
    arguments: dict[str, Any] = {}
    facts: dict[str, Any] = {}
    agent: Text | None = None
    environment: Text | None = None
    run: Text = ""
    reason: Text = ""
    approved: tuple[Text, ...] = ()
    approved_calls: tuple[ApprovedCallSection, ...] = ()
    requester: RequesterSection = RequesterSection()
    handling: HandlingWord
    risk: RiskWord | None = None


class RuleSection(TierSection):
    may_be_blank = ("examples",)

    name: Text | None = None
    match: MatchSection = MatchSection()
    when: Annotated[Expression, expression_giving("BOOL")] | None = None
    risk: RiskWord | None = None
    examples: tuple[ExampleSection, ...] = ()

    @model_validator(mode="after")
    def check_sense(self) -> Self:
        if self.risk is Risk.FORBIDDEN and self.handling not in (None, Handling.DENY):
            raise ValueError(f"rates calls forbidden, so its handling cannot be {self.handling}.")
        if not {"match", "when"} & self.model_fields_set:
            raise ValueError("has neither match nor when. To match every call, write `match: {}`.")
        if self.model_fields_set <= {"name", "match", "when", "examples"}:
            raise ValueError("sets nothing. Give it a handling, a risk or a requirement.")
        return self


class PurchaseSection(Section):
    item: Annotated[Expression, expression_giving()]
    cost: Annotated[Expression, expression_giving("DOUBLE", "INT", "UINT", "STRING")]
    window: Wait = 30 * 86400


class ToolSection(Section):
    kind: Annotated[Kind, one_of(Kind)] | None = None
    argument: Text | None = None
    dialect: Annotated[str, PlainValidator(values.read_dialect)] | None = None
    purchase: PurchaseSection | None = None
    title: values.Title = ()
    show: values.Shown = ()
    sensitive: values.Paths = ()

    @model_validator(mode="after")
    def check_sense(self) -> Self:
        if self.dialect and self.kind is not Kind.SQL:
            raise ValueError("has a dialect, so it needs `kind: sql`.")
        if self.argument and self.kind in (None, Kind.NAMED):
            raise ValueError("names an argument, so it needs a kind that says what is in it.")
        return self


class BudgetSection(Section):
    agent: Texts = ("*",)
    limit: Annotated[Decimal, PlainValidator(values.read_amount)]
    per: Annotated[Period, one_of(Period)]


class Document(Section):
    may_be_blank = ("tiers", "tools", "programs", "budgets", "rules")

    version: Text = "1"
    tiers: TiersSection = TiersSection()
    production: tuple[Text, ...] | None = None
    currency: Text = "USD"
    tools: dict[str, ToolSection] = {}
    programs: dict[str, Any] = {}
    """In the format of the built-in families, which `programs.py` checks."""
    budgets: tuple[BudgetSection, ...] = ()
    repeat_cooldown: Annotated[int, PlainValidator(values.read_duration)] = 600
    retention: Annotated[int, PlainValidator(values.read_retention)] | None = None
    rules: tuple[RuleSection, ...] = ()

    @field_validator("version")
    @classmethod
    def check_version(cls, version: str) -> str:
        if version not in ("1", "1.0"):
            raise ValueError(f"is {version!r}, but this Sayso reads only version 1.")
        return version

    @field_validator("production", mode="before")
    @classmethod
    def list_production(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value
