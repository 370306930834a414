"""RFC 6962 proofs: that a leaf is in a tree, and that one tree extends another."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce

from audit.merkle import Frontier, node_hash

Span = tuple[int, int]
"""The leaves from the first number up to, but not including, the second."""
ReadSubtrees = Callable[[Sequence[Span]], list[bytes]]
"""Gives the roots of these complete subtrees."""


def frontier_at(size: int, read: ReadSubtrees) -> Frontier:
    return Frontier(size, read(list(_complete_subtrees((0, size)))))


def prove_inclusion(index: int, size: int, read: ReadSubtrees) -> list[bytes]:
    return _hash_spans(_inclusion_path(index, size), read)


def prove_consistency(old_size: int, size: int, read: ReadSubtrees) -> list[bytes]:
    if old_size in (0, size):
        return []
    shared, path = _consistency_path(old_size, size)
    # A shared subtree that starts at 0 is the old tree itself, whose root the verifier has.
    return _hash_spans([shared, *path] if shared[0] else path, read)


def is_included(leaf: bytes, index: int, size: int, root: bytes, proof: Sequence[bytes]) -> bool:
    if not 0 <= index < size or len(path := _inclusion_path(index, size)) != len(proof):
        return False
    for (start, _), sibling in zip(path, proof, strict=True):
        leaf = node_hash(sibling, leaf) if start < index else node_hash(leaf, sibling)
    return leaf == root


def is_consistent(old_size: int, old_root: bytes, size: int, root: bytes, proof: Sequence[bytes]) -> bool:
    if old_size == 0:
        return not proof and old_root == Frontier().root
    if old_size >= size:
        return not proof and (old_size, old_root) == (size, root)
    shared, path = _consistency_path(old_size, size)
    hashes = list(proof) if shared[0] else [old_root, *proof]
    if len(hashes) != len(path) + 1:
        return False
    old = new = hashes[0]
    for (start, _), sibling in zip(path, hashes[1:], strict=True):
        if start < old_size:
            old, new = node_hash(sibling, old), node_hash(sibling, new)
        else:
            new = node_hash(new, sibling)
    return (old, new) == (old_root, root)


def _descend(index: int, size: int) -> Iterator[tuple[Span, Span]]:
    """From the root down to a leaf: each subtree that holds it, with that subtree's sibling."""
    start, end = 0, size
    while end - start > 1:
        middle = start + (1 << (end - start - 1).bit_length() - 1)
        left, right = (start, middle), (middle, end)
        (start, end), sibling = (left, right) if index < middle else (right, left)
        yield (start, end), sibling


def _inclusion_path(index: int, size: int) -> list[Span]:
    return [sibling for _, sibling in _descend(index, size)][::-1]


def _consistency_path(old_size: int, size: int) -> tuple[Span, list[Span]]:
    """The largest subtree that ends where the old tree does, and the siblings from there up to the root."""
    path = []
    for subtree, sibling in _descend(old_size - 1, size):
        path.append(sibling)
        if subtree[1] == old_size:
            break
    return subtree, path[::-1]


def _complete_subtrees(span: Span) -> Iterator[Span]:
    start, end = span
    while start < end:
        width = 1 << (end - start).bit_length() - 1
        yield start, start + width
        start += width


def _hash_spans(spans: list[Span], read: ReadSubtrees) -> list[bytes]:
    parts = [list(_complete_subtrees(span)) for span in spans]
    wanted = [subtree for part in parts for subtree in part]
    roots = dict(zip(wanted, read(wanted), strict=True))
    return [
        reduce(lambda right, left: node_hash(left, right), [roots[subtree] for subtree in reversed(part)])
        for part in parts
    ]
