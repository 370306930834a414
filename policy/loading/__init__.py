"""Policy files: a good one becomes a Policy, and a bad one is refused whole."""

from policy.engine import Policy
from policy.loading.encoding import clean_text, decode_policy
from policy.loading.problems import PolicyError, Problem

__all__ = ["PolicyError", "Problem", "decode_policy", "load_policy"]


def load_policy(text: str | bytes, *, check: bool = True) -> Policy:
    """Raises PolicyError.

    A stored version is opened with no `check`: it was checked when it was activated, and it must go on opening
    even if a later release rates one of its examples differently.
    """
    # PyYAML and pydantic are slow to import, and the built-in policy needs neither.
    from policy.loading.building import build_policy
    from policy.loading.checking import find_problems
    from policy.loading.programs import read_programs
    from policy.loading.reading import read_yaml
    from policy.loading.validating import validate_document

    reading = read_yaml(decode_policy(text) if isinstance(text, bytes) else clean_text(text))
    document = validate_document(reading)
    policy = build_policy(document, read_programs(document.programs, reading))
    if check and (problems := list(find_problems(policy, document, reading))):
        raise PolicyError(problems)
    return policy
