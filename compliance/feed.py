"""Every entry after a reader's place, in order and with no gap."""

from typing import NamedTuple

from audit import log
from audit.entries import NO_PREVIOUS
from audit.events import Event
from audit.merkle import leaf_hash
from audit.models import Entry
from audit.reading import walk
from core.errors import Conflict

START = -1


class LogReplaced(Conflict):
    code = "log_replaced"


class EntryMissing(Conflict):
    code = "entry_missing"


class Place(NamedTuple):
    after: int
    hash: str = ""
    """Of that entry's header. Each header names the one before, so it stands for all that was read."""
    origin: str = ""


class Stretch(NamedTuple):
    start: Place
    """The reader's place, or an earlier one if the log was restored to before it."""
    entries: list[Entry]

    @property
    def end(self) -> Place:
        if not self.entries:
            return self.start
        return Place(self.entries[-1].seq, hash_entry(self.entries[-1]), self.start.origin)


def read_after(place: Place, *, limit: int) -> Stretch:
    # Entries commit in the order of their numbers, so none can appear later below the head.
    head = log.check_head()
    after = place.after if _holds(place, head.size) else _find_restore_point(place)
    wanted = range(after + 1, min(after + 1 + limit, head.size))
    found = Entry.objects.filter(seq__gte=wanted.start, seq__lt=wanted.stop).defer("subtrees").order_by("seq")
    entries: list[Entry] = []
    for seq, entry in zip(wanted, found, strict=False):
        if entry.seq != seq or not _is_readable(entry):
            break
        entries.append(entry)
    if wanted and not entries:
        raise EntryMissing(
            f"Entry {wanted.start} is missing or damaged, so the log was altered. Run `sayso audit verify`."
        )
    return Stretch(Place(after, _hash_at(after), head.origin), entries)


def hash_entry(entry: Entry) -> str:
    return leaf_hash(entry.header.encode()).hex()


def _holds(place: Place, size: int) -> bool:
    return place.after < size and (not place.hash or place.hash == _hash_at(place.after))


def _hash_at(seq: int) -> str:
    if seq == START:
        return NO_PREVIOUS.hex()
    entry = Entry.objects.filter(seq=seq).first()
    return hash_entry(entry) if entry else ""


def _find_restore_point(place: Place) -> int:
    """The last entry that this log shares with the one that the reader knew."""
    for restore in walk(Entry.objects.filter(type=Event.RESTORED)):
        if restore.data["previous_origin"] == place.origin and restore.data["size"] <= place.after:
            return int(restore.data["size"]) - 1
    raise LogReplaced(
        f"This is not the log that was read up to entry {place.after}: it was replaced, cut short or altered. "
        "Find out why, and then read it from the start."
    )


def _is_readable(entry: Entry) -> bool:
    try:
        return entry.decoded.seq == entry.seq
    except ValueError:
        return False
