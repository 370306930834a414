"""The shape of a parsed script."""

from dataclasses import dataclass, field
from enum import Enum, auto

Span = tuple[int, int]

DEEPEST_NESTING = 24


class Unparseable(Exception):
    """The text is not a script, or is one that shells would read in different ways."""


class TooComplex(Unparseable):
    """The script nests or repeats more than can be followed."""


@dataclass(slots=True)
class Literal:
    text: str
    quoted: bool


@dataclass(slots=True)
class Parameter:
    """`$name`, or `${name…}` with the rest in `modifier`. Arithmetic is a modifier without a name."""

    name: str
    quoted: bool
    source: str
    modifier: "Word | None" = None


@dataclass(slots=True)
class Substitution:
    """`$(…)` and backticks, or `<(…)` and `>(…)`, which stand for a file."""

    script: "Script"
    quoted: bool
    source: str
    is_file: bool = False


Part = Literal | Parameter | Substitution


@dataclass(slots=True)
class Word:
    parts: list[Part]
    source: str


@dataclass(slots=True)
class Redirection:
    operator: str
    descriptor: str
    word: Word
    """The file, or the text of a here-document."""
    span: Span


@dataclass(slots=True)
class Assignment:
    name: str
    words: list[Word]
    is_plain: bool
    """False for an array, one of its elements, or `+=`."""


@dataclass(slots=True)
class Simple:
    assignments: list[Assignment] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)
    redirections: list[Redirection] = field(default_factory=list)
    span: Span = (0, 0)


class Form(Enum):
    GROUP = auto()
    SUBSHELL = auto()
    CHOICE = auto()
    LOOP = auto()
    TEST = auto()
    FUNCTION = auto()


@dataclass(slots=True)
class Compound:
    form: Form
    bodies: "list[Script]" = field(default_factory=list)
    words: list[Word] = field(default_factory=list)
    """What a loop runs over, or a `case` or test looks at."""
    name: str = ""
    """A loop's variable or a function's name."""
    redirections: list[Redirection] = field(default_factory=list)
    span: Span = (0, 0)


Pipeline = list[Simple | Compound]


@dataclass(slots=True)
class Chain:
    """Pipelines, each with the operator before it: nothing, `&&` or `||`."""

    links: list[tuple[str, Pipeline]]
    in_background: bool = False
    has_negation: bool = False


Script = list[Chain]
