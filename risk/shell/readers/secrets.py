"""Programs that show credentials in some forms, and only names or harmless fields in others."""

import re
from collections.abc import Sequence

from risk.enums import Operation, Purpose
from risk.paths import reach
from risk.programs.effects import EFFECTS
from risk.searches import seeks_credentials
from risk.shell.invocation import Invocation
from risk.shell.roles import apply_roles
from risk.shell.values import Value

_ONLY_NAMES = (
    *("-l", "-L", "-c", "-q", "--files-with-matches", "--files-without-match", "--count", "--count-matches"),
    *("--quiet", "--files", "--name-only"),
)
_PLAIN_SEARCH = (*_ONLY_NAMES, "-o", "--only-matching", "-e", "-i", "-E", "-F", "-w", "-s", "-n", "-h", "-H")
# As in `^[A-Z_]*=`, which ends where a value begins.
_NAME_PATTERN = re.compile(r"\^\w*\[(A-Z|a-z|0-9|_)+\](\*|\\?\+)=")
_FIELD = re.compile(r"(?<![\w$)\].])\$?\.[\w.]*|(?<![\w.])\$(?![\w.])")
# The environment, or something that has it inside.
_WIDE_FIELD = re.compile(r"^[$.]*$|Env|(\.|Container)Config$|Spec$|TaskTemplate$|Data$")
_JQ_FIELD = re.compile(r"""jq( -[rc]+)? ['"]?\.\[\d*\](?P<field>(\.\w+|\[\d*\])+)['"]?""")
_KUBERNETES_NAMES = re.compile(r"wide|name")
_KUBERNETES_FIELD = re.compile(r"\.(metadata\.(name|namespace|creationTimestamp)|type|kind)$")
_KUBERNETES_LOOP = re.compile(r"range +\.items(\[\*\])?|\.items\[[*\d]+\](?=\.)")
_PS_LETTERS = re.compile(r"[acefhjlmnrsuvwxzAHLMSTXZ]+[oOkpUt]?")


def search(invocation: Invocation) -> None:
    apply_roles(invocation)
    entry, arguments = invocation.entry, invocation.arguments
    given = arguments.values("-e", "--regexp")
    patterns, paths = (
        (given, arguments.operands) if given else (arguments.operands[:1], arguments.operands[1:])
    )
    is_wide = "always" in entry.recursive or arguments.has(*entry.recursive) or invocation.name == "git grep"
    names = [path.text for path in paths if not _names_one_file(path, is_wide=is_wide)]
    if is_wide and not paths and not invocation.stdin:
        names = ["."]
    filters = [value.text for value in arguments.values("--include", "-g", "--glob", "--iglob")]
    filters += [f"*.{value.text}" for value in arguments.values("-t", "--type")]
    # To rg, -L means following links.
    only_names = arguments.has(*(name for name in _ONLY_NAMES if (invocation.name, name) != ("rg", "-L")))
    if not only_names and seeks_credentials(
        (value.text for value in patterns), names, filters, cwd=invocation.scope.folders[0]
    ):
        message = "Prints the lines that name a credential, from files that may hold its value."
        invocation.warn("credential-read", message, operation=Operation.READ)
    picks_names = arguments.has("-o", "--only-matching") and all(
        _NAME_PATTERN.fullmatch(p.text) for p in patterns
    )
    is_plain = all(name in _PLAIN_SEARCH for name, _ in arguments.options)
    if (only_names or picks_names) and is_plain and not any(word.unknown for word in invocation.rest):
        invocation.explain("credential-read", Purpose.SECRET_NAMES)


def _names_one_file(path: Value, *, is_wide: bool) -> bool:
    return not reach.WILDCARD.search(path.text) and (not is_wide or bool(re.search(r"\w\.\w+$", path.text)))


def inspect(invocation: Invocation) -> None:
    """A container's description includes its environment, unless a template or jq picks other fields."""
    templates = invocation.arguments.values("-f", "--format")
    fields = [field for template in templates for field in _FIELD.findall(template.text) or ["."]]
    if not templates and (picked := _JQ_FIELD.fullmatch(invocation.context.piped_into)):
        fields = [re.sub(r"\[\d*\]", "", picked["field"])]
    if not fields or any(template.unknown for template in templates) or any(map(_WIDE_FIELD.search, fields)):
        invocation.cause(EFFECTS["secret"])


def kubernetes_get(invocation: Invocation) -> None:
    apply_roles(invocation)
    arguments = invocation.arguments
    kinds = [
        operand.with_text(operand.text.partition("/")[0])
        for position, operand in enumerate(arguments.operands)
        if position == 0 or "/" in operand.text
    ]
    raw, files = arguments.values("--raw"), arguments.values("-f", "--filename", "-k", "--kustomize")
    may_be_secret = any(
        re.search(r"(^|[,/])secrets?\b|(^|,)\w*\$|\{\}", kind.text.lower()) for kind in [*kinds, *raw]
    ) or any("secret" in file.text.lower() for file in files)
    if may_be_secret and (raw or not _prints_names(arguments.values("-o", "--output", "--template"))):
        invocation.cause(EFFECTS["secret"])


def _prints_names(formats: Sequence[Value]) -> bool:
    for each in formats:
        fields = re.findall(r"[.@$][\w.]*", _KUBERNETES_LOOP.sub("", each.text))
        is_named = fields and all(map(_KUBERNETES_FIELD.fullmatch, fields))
        if each.unknown or "-file=" in each.text or not (is_named or _KUBERNETES_NAMES.fullmatch(each.text)):
            return False
    return True


def processes(invocation: Invocation) -> None:
    """Among the options that ps takes without a dash, `e` adds each process's environment."""
    texts = [operand.text for operand in invocation.arguments.operands]
    options = [
        text
        for before, text in zip(["", *texts], texts, strict=False)
        if _PS_LETTERS.fullmatch(text) and not before.endswith(tuple("oOkU"))
    ]
    columns = [value.text for value in invocation.arguments.values("-o", "-O", "--format")]
    if (
        invocation.arguments.has("-E")
        or any("e" in letters for letters in options)
        or any(re.search(r"\benv(iron)?\b", text) for text in [*columns, *texts[1:]])
    ):
        invocation.cause(EFFECTS["secret"])
