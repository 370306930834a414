"""Checks the live log's entries, from the first or from where an earlier check stopped."""

from collections.abc import Callable

from django.db.models import Q

from audit import checkpoints
from audit.chain import Chain, MissingPayloads, check_payload
from audit.entries import TAGS
from audit.errors import Unsound
from audit.events import Event
from audit.merkle import Frontier
from audit.models import Entry, Head
from audit.reading import BATCH_SIZE, batched, find_histories, read_headers, read_payloads
from core.errors import LogError

Progress = Callable[[int, int], None]
"""Told how much is done, and how much there is."""

_COLUMNS = ("seq", "time", "type", "actor", *TAGS)


def verify_log(chain: Chain | None = None, *, progress: Progress | None = None) -> Head:
    """Return the head that the log was checked up to, or raise LogError naming the first bad entry."""
    head = verify_entries(chain, progress=progress)
    checkpoints.check_against_kept()
    return head


def verify_entries(chain: Chain | None = None, *, progress: Progress | None = None) -> Head:
    """What the database can show by itself, which is all but a rollback. `chain` is moved on to the head."""
    head, chain = Head.objects.first(), chain or Chain(Frontier())
    if head is None or not head.is_sealed:
        raise LogError("The head does not match its seal: the key is wrong, or the head was altered.")
    follow_entries(chain, end=head.size, progress=progress)
    ensure_same(chain, Chain(head.tree, bytes(head.leaf)))
    for outside in (Q(seq__lt=0), Q(seq__gte=Head.objects.values("size")[:1])):
        if stray := Entry.objects.filter(outside).order_by("seq").first():
            raise Unsound(stray.seq, "it lies beyond the sealed head, so Sayso did not write it")
    return head


def follow_entries(chain: Chain, *, end: int, progress: Progress | None = None) -> None:
    """Move the chain on to `end`. That its entries are Sayso's own is shown only by `ensure_same`."""
    missing = MissingPayloads()
    while chain.tree.size < end:
        _verify_batch(chain, missing, end=min(chain.tree.size + BATCH_SIZE, end))
        if progress:
            progress(chain.tree.size, end)
    ensure_erased(missing)


def ensure_same(chain: Chain, sealed: Chain) -> None:
    if chain.tree != sealed.tree or chain.leaf != sealed.leaf:
        raise LogError("The entries do not add up to the sealed head: the log was rewritten.")


def ensure_erased(missing: MissingPayloads) -> None:
    """An erasure may come any time later, and has the tags of the request that it erased."""
    for seqs in batched(missing.unexplained):
        requests = set(Entry.objects.filter(seq__in=seqs).values_list("request", flat=True))
        erasures = [seq for seq, _ in find_histories(requests, type_prefix=Event.ERASED)]
        size = checkpoints.read_head().size
        for header in read_headers(seq for seq in erasures if seq < size):
            missing.explain(header)
    missing.ensure_explained()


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
