from audit.entries import format_time
from audit.models import Entry, Payload
from audit.reading import read_payloads
from compliance.api.serializers import EntryObject
from compliance.search import name_actors
from core import jsontext
from core.db.sizes import count_fitting, size_of


def present_entries(entries: list[Entry]) -> list[EntryObject]:
    """As many of them as fit a page, from the first."""
    payloads = Payload.objects.filter(seq__in=[entry.seq for entry in entries])
    sizes = dict(payloads.values_list("seq", size_of(Payload)))
    entries = entries[: count_fitting(len(entry.header) + sizes.get(entry.seq, 0) for entry in entries)]
    names = name_actors(entry.actor for entry in entries)
    return [
        EntryObject(
            seq=entry.seq,
            time=format_time(entry.time),
            type=entry.type,
            actor=entry.actor,
            actor_name=names[entry.actor],
            tags=dict(entry.decoded.tags),
            data=dict(entry.decoded.data),
            payload=jsontext.loads(payload.text) if payload else None,
            header=entry.header,
        )
        for entry, payload in zip(entries, read_payloads([entry.seq for entry in entries]), strict=True)
    ]
