"""The options that raise a command's risk, and the allow-list that a low command must pass."""

from risk.enums import Operation
from risk.paths import excerpt, places
from risk.programs.entries import Entry, Role
from risk.programs.vocabulary import vocabulary
from risk.shell.arguments import Arguments
from risk.shell.invocation import Invocation


def heed_options(invocation: Invocation, entry: Entry, arguments: Arguments) -> None:
    for condition, effect in entry.when:
        if arguments.meet(condition):
            invocation.cause(effect, arguments.operands)
            invocation.is_understood &= effect.code != "runs-code"


def hold_unknown_option(invocation: Invocation, option: str) -> None:
    name = excerpt(invocation.name)
    invocation.doubt("unknown-option", f"Sayso does not know what {excerpt(option)} makes `{name}` do.")


def check_allow_list(invocation: Invocation, entry: Entry, arguments: Arguments) -> None:
    """The last things that stand between a command and low risk."""
    unlisted = [name for _, name in arguments.unlisted if name not in vocabulary().presentation_options]
    if unlisted and not entry.any_flag:
        hold_unknown_option(invocation, unlisted[0])
    roles = entry.roles(len(arguments.operands))
    given = [(entry.takes.get(name, Role.TEXT), value) for name, value in arguments.options if value]
    own = [pair for pair in zip(roles, arguments.operands, strict=True) if pair[0] is not Role.COMMAND]
    can_act = entry.acting_options or entry.instead or entry.when or not entry.any_flag
    unsure = [value for role, value in own if can_act or role not in (Role.TEXT, Role.LIST)]
    unsure += [
        value for role, value in given if (can_act and value.splits) or role not in (Role.TEXT, Role.AUTH)
    ]
    if any(value.opaque for value in unsure):
        message = f"`{excerpt(invocation.name)}` gets an argument that is only worked out when it runs."
        invocation.doubt("dynamic-argument", message)
    for name, value in arguments.options if Role.READ in entry.operands else ():
        if value and name not in entry.takes and places.holds_credentials(value.text[:400].lower()):
            invocation.touch(Operation.READ, value)
    for role, value in own + given:
        if role is not Role.AUTH and (secrets := value.secrets):
            message = f"Reveals {excerpt(secrets[0])}, which is named like a credential."
            invocation.warn("credential-read", message, operation=Operation.READ)
