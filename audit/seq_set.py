import re
from collections.abc import Iterable, Iterator

_ANY_BIT = re.compile(rb"[^\0]")


class SeqSet:
    """A set of entry numbers that takes one bit for each entry of the log, and iterates in order."""

    def __init__(self) -> None:
        self._bits = bytearray()

    def __contains__(self, seq: int) -> bool:
        return 0 <= seq >> 3 < len(self._bits) and bool(self._bits[seq >> 3] >> (seq & 7) & 1)

    def __iter__(self) -> Iterator[int]:
        for match in _ANY_BIT.finditer(bytes(self._bits)):
            byte = match[0][0]
            yield from (8 * match.start() + bit for bit in range(8) if byte >> bit & 1)

    def __len__(self) -> int:
        return int.from_bytes(self._bits).bit_count()

    def add(self, seq: int) -> None:
        if (short := (seq >> 3) + 1 - len(self._bits)) > 0:
            self._bits.extend(bytes(short))
        self._bits[seq >> 3] |= 1 << (seq & 7)

    def update(self, seqs: Iterable[int]) -> None:
        for seq in seqs:
            self.add(seq)

    def discard(self, seq: int) -> None:
        if seq in self:
            self._bits[seq >> 3] &= ~(1 << (seq & 7))
