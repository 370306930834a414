"""However a call is shaped, its pages stay in proportion to it and still show its end."""

from functools import reduce

import pytest

from core import jsontext

pytestmark = pytest.mark.sqlite_only

MANY = 30_000
SHAPES = {
    "hidden characters": {"text": "a\x7f" * MANY + "the-end"},
    "hidden characters in a file": {"path": "a", "content": ("a\x7f" * 100 + "\n") * 300 + "the-end"},
    "lines": {"path": "a", "content": "a\n" * MANY + "the-end"},
    "arguments": {**{f"a{number}": 1 for number in range(MANY)}, "z": "the-end"},
    "edits": {"edits": [{"oldText": "a", "newText": "b"}] * 3000 + [{"oldText": "a", "newText": "the-end"}]},
    "depth": {"a": reduce(lambda inner, _: [inner], range(55), [*[1] * MANY, "the-end"])},
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_page_stays_in_proportion_to_its_call(agent, reviewer, shape):
    id, client = agent.ask(SHAPES[shape], tool="unknown")["id"], reviewer.signed_in()
    for path in (f"/requests/{id}/", f"/requests/{id}/edit/", f"/batch/?id={id}"):
        page = client.get(path).text
        assert "the-end" in page
        assert page.count("<") < 3000, path
        assert len(page) < 50_000 + 6 * len(jsontext.dumps(SHAPES[shape])), path
