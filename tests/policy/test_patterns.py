import re
from pathlib import Path

import policy


def test_no_pattern_has_a_possessive_group_which_python_before_3_11_5_mismatches():
    sources = Path(policy.__file__).parent.rglob("*.py")
    lines = [line for path in sources for line in path.read_text(encoding="utf-8").splitlines()]
    code = [line for line in lines if not line.lstrip().startswith("#")]
    assert [line for line in code if re.search(r"(?<!\\)\)([*+?]|\{[\d,]+\})\+", line)] == []
