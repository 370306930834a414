"""Measures what Sayso asks about before it rates a call. No look runs the project's code, and only `copy` writes."""

import time
from importlib import import_module
from typing import Any

from .. import _json

Answer = dict[str, Any]
Wanted = dict[str, list[str]]

# Each is a module here with `measure(subject, deadline) -> Answer`, imported when it is first needed.
KINDS = ("file", "glob", "link", "reach", "git", "copy")
MAX_ROUNDS = 8
MAX_SECONDS = 3
MAX_CHARACTERS = 400_000
SKIPPED = {"error": "there was too much to look at"}
TOO_SLOW = {"error": "it took too long"}


class Looks:
    """The answers for one request, by kind and subject."""

    def __init__(self) -> None:
        self.answers: dict[str, dict[str, Answer]] = {}
        self._rounds = 0
        self._seconds_left: float = MAX_SECONDS
        self._characters_left = MAX_CHARACTERS

    @property
    def can_go_on(self) -> bool:
        return self._rounds <= MAX_ROUNDS

    def answer(self, wanted: Wanted) -> None:
        """One round. Past the last, it only says that it did not look."""
        self._rounds += 1
        for kind, subjects in wanted.items():
            for subject in subjects:
                answer = self._measure(kind, subject) if self.can_go_on else SKIPPED
                self.answers.setdefault(kind, {})[subject] = answer

    def measure_again(self) -> dict[str, dict[str, Answer]]:
        """What was skipped or took too long was approved unseen, and stays so. A copy is not taken twice."""
        fresh = Looks()
        return {
            kind: {
                subject: answer
                if answer in (SKIPPED, TOO_SLOW) or kind == "copy"
                else fresh._measure(kind, subject)
                for subject, answer in answers.items()
            }
            for kind, answers in self.answers.items()
        }

    def discard_copies(self) -> None:
        """For a call that will not run, which nobody should be offered to undo."""
        for answer in self.answers.get("copy", {}).values():
            if answer.get("id"):
                import_module(f"{__name__}.copy").store.discard(answer["id"])

    def _measure(self, kind: str, subject: str) -> Answer:
        if self._seconds_left <= 0:
            return SKIPPED
        started = time.monotonic()
        try:
            module = import_module(f"{__name__}.{kind}")
            answer: Answer = module.measure(subject, started + self._seconds_left)
        except TimeoutError:
            answer = TOO_SLOW
        except (OSError, ValueError) as error:
            answer = {"error": getattr(error, "strerror", None) or str(error)}
        self._seconds_left -= time.monotonic() - started
        if (size := len(_json.dumps(answer))) > self._characters_left:
            return SKIPPED
        self._characters_left -= size
        return answer


def read_wanted(data: Any) -> Wanted:
    """Raises `ValueError` unless it names subjects for kinds that this client offered."""
    if not isinstance(data, dict) or not data.keys() <= set(KINDS):
        raise ValueError("it asks for a kind of look that was not offered")
    if not all(
        isinstance(each, list) and all(isinstance(one, str) for one in each) for each in data.values()
    ):
        raise ValueError("its `look` is not lists of text")
    return data
