"""Checks the live log from its first entry to its sealed head."""

from collections.abc import Callable

from audit import checkpoints
from audit.chain import Chain, MissingPayloads, check_payload
from audit.entries import TAGS
from audit.errors import Unsound
from audit.events import Event
from audit.merkle import Frontier
from audit.models import Entry, Head
from audit.reading import BATCH_SIZE, read_payloads
from core.errors import LogError

Progress = Callable[[int, int], None]
"""Told how much is done, and how much there is."""

_COLUMNS = ("seq", "time", "type", "actor", *TAGS)


def verify_log(*, progress: Progress | None = None) -> Head:
    """Return the head that the log was checked up to, or raise LogError naming the first bad entry."""
    head = verify_entries(progress)
    checkpoints.check_against_kept()
    return head


def verify_entries(progress: Progress | None = None) -> Head:
    """What the database can show by itself, which is all but a rollback."""
    chain, missing = Chain(Frontier()), MissingPayloads()
    head = _verify_to_head(chain, missing, progress)
    while missing.unexplained and _erased_since(head):
        head = _verify_to_head(chain, missing, progress)
    missing.ensure_explained()
    strays = Entry.objects.exclude(seq__gte=0, seq__lt=Head.objects.values("size")[:1])
    if stray := strays.order_by("seq").first():
        raise Unsound(stray.seq, "it lies beyond the sealed head, so Sayso did not write it")
    return head


def _erased_since(head: Head) -> bool:
    sealed = Entry.objects.filter(seq__gte=head.size, seq__lt=checkpoints.read_head().size)
    return sealed.filter(type=Event.ERASED).exists()


def _verify_to_head(chain: Chain, missing: MissingPayloads, progress: Progress | None) -> Head:
    head = Head.objects.first()
    if head is None or not head.is_sealed:
        raise LogError("The head does not match its seal: the key is wrong, or the head was altered.")
    while chain.tree.size < head.size:
        _verify_batch(chain, missing, end=min(chain.tree.size + BATCH_SIZE, head.size))
        if progress:
            progress(chain.tree.size, head.size)
    if chain.tree != head.tree or chain.leaf != bytes(head.leaf):
        raise LogError("The entries do not add up to the sealed head: the log was rewritten.")
    return head


def _verify_batch(chain: Chain, missing: MissingPayloads, *, end: int) -> None:
    entries = Entry.objects.filter(seq__gte=chain.tree.size, seq__lt=end).order_by("seq")
    rows = list(entries.values("header", "subtrees", *_COLUMNS))
    for row, payload in zip(rows, read_payloads([row["seq"] for row in rows]), strict=True):
        header = chain.follow(row.pop("header"))
        if b"".join(chain.subtrees) != bytes(row.pop("subtrees")):
            raise Unsound(header.seq, "its header was altered")
        if row != Entry.columns_for(header):
            raise Unsound(header.seq, "its columns do not match its header")
        missing.explain(header)
        if payload:
            check_payload(header, *payload)
        else:
            missing.unexplained.add(header.seq)
    if chain.tree.size < end:
        raise Unsound(chain.tree.size, "it is missing")
