"""Gives people places, one each, so that as many places as possible are taken: a maximum bipartite matching."""

from collections.abc import Collection, Sequence


def count_matched(places: Sequence[int], people: Sequence[Collection[int]]) -> int:
    """`places` says how many each seat takes. Each of `people` is the indexes of the seats that they could fill."""
    seated: list[list[int]] = [[] for _ in places]

    def place(person: int, tried: set[int]) -> bool:
        for seat in people[person]:
            if seat in tried:
                continue
            tried.add(seat)
            if len(seated[seat]) < places[seat]:
                seated[seat].append(person)
                return True
            for position, other in enumerate(seated[seat]):
                if place(other, tried):
                    seated[seat][position] = person
                    return True
        return False

    return sum(place(person, set()) for person in range(len(people)))
