"""The address that a client is given for Sayso."""

import pytest
from sayso_client import Gate, SaysoError


@pytest.mark.parametrize("ending", ["/api/v1", "/api/v1/"])
def test_the_address_of_the_api_is_refused_with_what_to_change(dead_url, ending):
    with pytest.raises(SaysoError, match="Leave /api/v1 off"):
        Gate(url=dead_url + ending, api_key="unused").authorize("refund", {})
