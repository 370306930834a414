from approvals.models import ApprovalRequest
from approvals.versions import find_version
from policy import load_policy
from policy_admin.suggestions import add_proposed, survey_history
from risk import Call
from tests.support.cast import ok

SHOP = {"cwd": "/home/dev/shop"}


def ask(agent, call, tool="Bash", **fields):
    arguments = {"command": call} if isinstance(call, str) else call
    return agent.ask(arguments, tool=tool, **{"facts": SHOP, **fields})


def approve(agent, person, *calls, times=3, **fields):
    for call in calls * times:
        ok(person.approve(ask(agent, call, **fields), confirm="CONFIRM"))


def survey(last=100, **options):
    return survey_history(find_version(), ApprovalRequest.objects.all(), last=last, **options)


def obstacles():
    return [None if row.proposals else row.obstacle for row in survey().rows]


class Suggested:
    """The active policy with every proposal, loaded with its examples checked."""

    def __init__(self):
        rules = [rule for proposal in survey().proposals for rule in proposal.rules]
        self.text = add_proposed(find_version().text, rules)
        self.policy = load_policy(self.text)

    def allows(self, call, tool="Bash", **fields):
        arguments = {"command": call} if isinstance(call, str) else call
        return (
            self.policy.judge(
                Call(tool, arguments, **{"agent": "deploy-bot", "facts": SHOP, **fields})
            ).handling
            == "allow"
        )
