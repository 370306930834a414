import pytest

from audit.merkle import Frontier, leaf_hash
from audit.proofs import frontier_at, is_consistent, is_included, prove_consistency, prove_inclusion

# The vectors that Certificate Transparency's implementations of RFC 6962 share.
LEAVES = ["", "00", "10", "2021", "3031", "40414243", "5051525354555657", "606162636465666768696a6b6c6d6e6f"]
ROOTS = [
    "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
    "6e340b9cffb37a989ca544e6bb780a2c78901d3fb33738768511a30617afa01d",
    "fac54203e7cc696cf0dfcb42c92a1d9dbaf70ad9e621f4bd8d98662f00e3c125",
    "aeb6bcfe274b70a14fb067a5e5578264db0fa9b51af5e0ba159158f329e06e77",
    "d37ee418976dd95753c1c73862b9398fa2a2cf9b4ff0fdfe8b30cd95209614b7",
    "4e3bbb1f7b478dcfe71fb631631519a3bca12c9aefca1612bfce4c13a86264d4",
    "76e67dadbcdf1e10e1b74ddc608abd2f98dfb16fbce75277b5232a127f2087ef",
    "ddb89be403809e325750d3d263cd78929c2942b7942a34b77e122c9594a74c8c",
    "5dc9da79a70659a9ad559cb701ded9a2ab9d823aad2f4960cfe370eff4604328",
]


class Tree:
    def __init__(self, leaves):
        frontier = Frontier()
        self.leaves, self.completed, self.roots = list(map(leaf_hash, leaves)), [], [frontier.root]
        for leaf in self.leaves:
            self.completed.append(frontier.append(leaf))
            self.roots.append(frontier.root)

    def __call__(self, spans):
        return [self.completed[end - 1][(end - start).bit_length() - 1] for start, end in spans]


PUBLISHED = Tree(map(bytes.fromhex, LEAVES))
LARGER = Tree(bytes([number]) for number in range(34))


def damaged(proof):
    yield [*proof, bytes(32)]
    for index in range(len(proof)):
        yield proof[:index] + proof[index + 1 :]
        yield [*proof[:index], bytes(32), *proof[index + 1 :]]


def test_roots_are_the_published_ones():
    assert [root.hex() for root in PUBLISHED.roots] == ROOTS


def test_inclusion_proof_is_the_published_one():
    assert [each.hex() for each in prove_inclusion(5, 8, PUBLISHED)] == [
        "bc1a0643b12e4d2d7c77918f44e0f4f79a838b6cf9ec5b5c283e1f4d88599e6b",
        "ca854ea128ed050b41b35ffc1b87b8eb2bde461e9e3b5596ece6b9d5975a0ae0",
        "d37ee418976dd95753c1c73862b9398fa2a2cf9b4ff0fdfe8b30cd95209614b7",
    ]


def test_consistency_proof_is_the_published_one():
    assert [each.hex() for each in prove_consistency(6, 8, PUBLISHED)] == [
        "0ebc5d3437fbe2db158b9f126a1d118e308181031d0a949f8dededebc558ef6a",
        "ca854ea128ed050b41b35ffc1b87b8eb2bde461e9e3b5596ece6b9d5975a0ae0",
        "d37ee418976dd95753c1c73862b9398fa2a2cf9b4ff0fdfe8b30cd95209614b7",
    ]


def test_any_past_frontier_can_be_put_together():
    assert [frontier_at(size, LARGER).root for size in range(35)] == LARGER.roots


@pytest.mark.parametrize("size", [1, 2, 7, 16, 33])
def test_inclusion_proof_holds_for_its_own_leaf_alone(size):
    root = LARGER.roots[size]
    for index, leaf in enumerate(LARGER.leaves[:size]):
        proof = prove_inclusion(index, size, LARGER)
        assert [at for at in range(-1, size + 1) if is_included(leaf, at, size, root, proof)] == [index]
        assert not any(is_included(leaf, index, size, root, wrong) for wrong in damaged(proof))


@pytest.mark.parametrize("size", [1, 2, 7, 16, 33])
def test_consistency_proof_holds_for_its_own_two_trees_alone(size):
    root = LARGER.roots[size]
    for old, old_root in enumerate(LARGER.roots[: size + 1]):
        proof = prove_consistency(old, size, LARGER)
        assert is_consistent(old, old_root, size, root, proof)
        assert not is_consistent(old, bytes(32), size, root, proof)
        assert not any(is_consistent(old, old_root, size, root, wrong) for wrong in damaged(proof))
    assert not is_consistent(size + 1, LARGER.roots[size + 1], size, root, [])
