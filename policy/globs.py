"""Globs as a policy uses them: `*` matches anything, slashes and line breaks included."""

import re
from collections.abc import Iterable
from fnmatch import translate

WORKSPACE = "{workspace}"
WILDCARD = re.compile(r"[*?\[]")
URL = re.compile(r"([^/]*://[^/]*)(/.*)", re.DOTALL)
# How a target is marked when it is not a known path on the agent's own machine.
ELSEWHERE = re.compile(r"unresolved://|remote://[^/]*")


class Globs:
    def __init__(self, patterns: Iterable[str]) -> None:
        self.patterns = tuple(patterns)
        either = "|".join(map(translate, self.patterns)) or "(?!)"
        self._exact, self._folded = re.compile(either), re.compile(either, re.IGNORECASE)

    def match(self, text: str, *, exact: bool = False) -> bool:
        """Letter case counts only if `exact`."""
        return (self._exact if exact else self._folded).match(text) is not None


class TargetGlobs:
    """Globs for paths, tables and URLs. A rule that loosens asks `cover`; any other asks `touch`."""

    def __init__(self, patterns: Iterable[str]) -> None:
        patterns = tuple(patterns)
        inside = [pattern for pattern in patterns if pattern.startswith(WORKSPACE)]
        urls = [match for pattern in patterns if (match := URL.fullmatch(pattern))]
        self._inside = Globs(pattern.removeprefix(WORKSPACE) for pattern in inside)
        # Apart, so that the * of https://*.example.com/ cannot reach into another host's path.
        self._urls = [(Globs([url[1]]), Globs([url[2]])) for url in urls]
        self._plain = Globs(each for each in patterns if each not in inside and not URL.fullmatch(each))

    def cover(self, target: str, workspace: str | None) -> bool:
        if ELSEWHERE.match(target):
            return self._match_url(target, exact=True)
        return self._match(target, workspace, exact=True)

    def touch(self, target: str, workspace: str | None) -> bool:
        mark = ELSEWHERE.match(target)
        spellings = (target, target[mark.end() :]) if mark else (target,)
        return any(self._match(spelling, workspace, exact=False) for spelling in spellings)

    def _match(self, target: str, workspace: str | None, *, exact: bool) -> bool:
        if workspace and f"{target}/".startswith(f"{workspace}/"):  # noqa: SIM102
            if self._inside.match(target.removeprefix(workspace), exact=exact):
                return True
        return self._plain.match(target, exact=exact) or self._match_url(target, exact=exact)

    def _match_url(self, target: str, *, exact: bool) -> bool:
        url = URL.fullmatch(target) if self._urls else None
        return url is not None and any(
            origin.match(url[1]) and path.match(url[2], exact=exact) for origin, path in self._urls
        )
