"""Where sparse attention looks, as small tiles of the n-by-n score matrix that it never forms."""

from typing import NamedTuple

from keras import ops

from absa_core.layers import Tensor

TILE = 16  # smaller matrix products cost more to start than to run


class Tiles(NamedTuple):
    """Groups of query positions, each with the key positions that it is scored against.

    Every position is a query in exactly one tile. Positions outside 0..n-1 only fill tiles up.
    """

    queries: Tensor  # (tiles, queries a tile)
    keys: Tensor  # (tiles, keys a tile)
    slots: Tensor  # (n,): where each position stands in the flattened `queries`


def _ceil_div(a: Tensor, b: Tensor) -> Tensor:
    return (a + b - 1) // b


def _range(n: Tensor) -> Tensor:
    return ops.arange(n, dtype="int32")


def local_tiles(n: Tensor, c: int) -> Tiles:
    """Runs of neighbours, whose keys reach c further on each side: holds all |i - j| <= c."""
    first = _range(_ceil_div(n, TILE))[:, None] * TILE
    return Tiles(first + _range(TILE), first + _range(TILE + 2 * c) - c, _range(n))


def strided_tiles(n: Tensor, k: int) -> Tiles:
    """Positions with the same remainder by k: holds all pairs where k divides i - j.

    In a short text, a remainder has so few positions that several remainders share a tile.
    """
    depth = _ceil_div(n, k)  # positions for each remainder
    count = _ceil_div(k, 1 + TILE // depth)
    share = _ceil_div(k, count)  # remainders in each tile
    remainders = _range(count * share)[:, None]
    positions = ops.where(remainders < k, remainders + _range(depth) * k, -1)
    positions = ops.reshape(positions, (count, share * depth))
    return Tiles(positions, positions, _range(n) % k * depth + _range(n) // k)


def dense_tiles(n: Tensor) -> Tiles:
    """One tile that holds every pair."""
    return Tiles(_range(n)[None], _range(n)[None], _range(n))
