from datetime import timedelta

import pytest
from django.utils import timezone

from approvals.models import OPEN, ApprovalRequest, Cooldown, StandingApproval
from audit.clock import latest_step
from compliance.oversight.flags import raise_flags
from compliance.oversight.period import Period
from compliance.verification.live import verify_live
from sayso.demo.cast import make_cast
from sayso.demo.history import Month, a_month_ago

pytestmark = pytest.mark.sqlite_only


def test_the_month_verifies_raises_flags_and_leaves_nothing_to_get_in_the_way(db):
    now = timezone.now()
    with a_month_ago() as past:
        make_cast()
        Month(past).play()
    assert (verify_live().problem, latest_step()) == ("", None)

    requests = ApprovalRequest.objects.order_by("created_at")
    assert requests.first().created_at < now - timedelta(days=28)
    assert now - timedelta(days=3) < requests.last().created_at < now <= timezone.now()
    assert not requests.filter(status__in=OPEN)
    assert not [*Cooldown.objects.filter(ends_at__gt=now), *StandingApproval.objects.filter(ends_at__gt=now)]
    assert {"policy", "person", "standing_approval", "timeout", "repeat"} <= {each.cause for each in requests}
    raised = [flag.name for flag in raise_flags(Period(30, now)) if flag.cases]
    assert raised == ["hasty", "retrying", "expiring", "no-outcome"]

    with pytest.raises(RuntimeError, match="empty log"), a_month_ago():
        pass
