"""Plain entries to fill a log with, and the things that somebody who owns the database can do to it."""

from contextlib import contextmanager
from dataclasses import replace

from audit import log, rollbacks
from audit.merkle import leaf_hash
from audit.models import Entry, Head, Payload
from tests.support.database import without_triggers


@log.transaction()
def append(count=1, type="test.happened", **fields):
    for number in range(count):
        log.record(type, **{"actor": "system", "payload": {"number": number}, **fields})


def alter(model, number, **columns):
    with without_triggers():
        model.objects.filter(pk=number).update(**columns)


@contextmanager
def undone():
    """Afterwards the log is put back as it was before, as from a backup. Only a checkpoint could tell."""
    head = Head.objects.get()
    yield
    with without_triggers():
        Entry.objects.filter(seq__gte=head.size).delete()
        Payload.objects.filter(seq__gte=head.size).delete()
        head.save()
    rollbacks.forget()


def forge_next_entry():
    """Add a well-formed entry with plain SQL. Returns the head as it would be with that entry, but unsealed."""
    head = Head.objects.get()
    last = Entry.objects.get(seq=head.size - 1).decoded
    header = replace(last, seq=head.size, prev=head.leaf.hex())
    tree, head.leaf = head.tree, leaf_hash(header.encode().encode())
    subtrees = b"".join(tree.append(head.leaf))
    Entry.objects.create(header=header.encode(), subtrees=subtrees, **Entry.columns_for(header))
    payload = Payload.objects.get(seq=last.seq)
    Payload.objects.create(seq=header.seq, salt=payload.salt, text=payload.text)
    head.size, head.frontier = tree.size, b"".join(tree.hashes)
    return head
