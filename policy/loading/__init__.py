"""Policy files: a good one becomes a Policy, and a bad one is refused whole."""

from policy.engine import Policy
from policy.loading.encoding import clean_text, decode_policy
from policy.loading.problems import PolicyError, Problem

__all__ = ["PolicyError", "Problem", "decode_policy", "load_policy"]


def load_policy(text: str | bytes) -> Policy:
    """Raises PolicyError."""
    # PyYAML and pydantic are slow to import, and the built-in policy needs neither.
    from policy.loading.building import build_policy
    from policy.loading.reading import read_yaml
    from policy.loading.validating import validate_document

    reading = read_yaml(decode_policy(text) if isinstance(text, bytes) else clean_text(text))
    return build_policy(validate_document(reading), reading)
