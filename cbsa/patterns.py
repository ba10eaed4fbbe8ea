"""Where sparse attention looks, as small tiles of the n-by-n score matrix that it never forms."""

from typing import NamedTuple

from keras import ops

from absa_core.layers import Tensor, rearrange

TILE = 8  # larger tiles hold many pairs that do not count, and smaller ones repeat many keys


class Layout(NamedTuple):
    """Positions of a text, dealt into tiles. Those outside 0..n-1 only fill tiles up.

    `slots` is the way back, which `rearrange` needs for its quick gradient: where each position
    stands in the flattened `positions`. Five words with a stride of 2 are laid out as

        positions = [[0, 2, 4], [1, 3, 5]]        slots = [[0, 3, 1, 4, 2]]

    with 5 as a filler. If a position can be in two tiles, `slots` has a second array.
    """

    positions: Tensor  # (tiles, positions a tile)
    slots: list[Tensor]  # each (n,)


class Tiles(NamedTuple):
    """Groups of queries, each scored against a group of keys. A position is a query only once."""

    queries: Layout
    keys: Layout


def _ceil_div(a: Tensor, b: Tensor) -> Tensor:
    return (a + b - 1) // b


def _range(n: Tensor) -> Tensor:
    return ops.arange(n, dtype="int32")


def local_tiles(n: Tensor, c: int) -> Tiles:
    """Runs of neighbours, whose keys reach c further on each side: holds all |i - j| <= c."""
    size = max(TILE, 2 * c)
    first, i = _range(_ceil_div(n, size))[:, None] * size, _range(n)
    queries = Layout(first + _range(size), [i])
    if c == 0:
        return Tiles(queries, queries)
    keys = first + _range(size + 2 * c) - c
    own = i + c + i // size * 2 * c  # each earlier tile has 2c more keys than queries
    # A position within c of an edge is also a key of the tile beyond it, 2c slots away.
    in_previous = (i % size < c) & (i >= size)
    in_next = (i % size >= size - c) & (i // size < (n - 1) // size)
    filler = 0  # the slot of position -c, for those with no second place
    other = ops.where(in_previous, own - 2 * c, ops.where(in_next, own + 2 * c, filler))
    return Tiles(queries, Layout(keys, [own, other]))


def strided_tiles(n: Tensor, k: int) -> Tiles:
    """Positions with the same remainder by k: holds all pairs where k divides i - j.

    In a short text, a remainder has so few positions that several remainders share a tile.
    """
    depth = _ceil_div(n, k)  # positions for each remainder
    count = _ceil_div(k, 1 + TILE // depth)  # tiles, each of a little over TILE positions
    share = _ceil_div(k, count)  # remainders in each tile
    remainders = _range(count * share)[:, None]
    positions = ops.where(remainders < k, remainders + _range(depth) * k, -1)
    slots = _range(n) % k * depth + _range(n) // k
    layout = Layout(ops.reshape(positions, (count, share * depth)), [slots])
    return Tiles(layout, layout)


def dense_tiles(n: Tensor) -> Tiles:
    """One tile that holds every pair."""
    layout = Layout(_range(n)[None], [_range(n)])
    return Tiles(layout, layout)


def to_tiles(x: Tensor, layout: Layout) -> Tensor:
    """(batch, n, heads, features) -> (heads, batch, tiles, positions a tile, features).

    A filler gets some word's features, so it must be masked.
    """
    batch, n, heads, features = ops.shape(x)
    in_text, in_tiles = _row_numbers(layout, batch, n, heads)
    return rearrange(ops.reshape(x, (-1, features)), in_text, in_tiles)


def from_tiles(x: Tensor, queries: Layout, n: Tensor) -> Tensor:
    """The reverse of `to_tiles`."""
    heads, batch, _, _, features = ops.shape(x)
    in_text, (in_tiles,) = _row_numbers(queries, batch, n, heads)
    x = x * ops.cast(is_inside(queries, n)[..., None], x.dtype)  # no gradient for fillers
    return rearrange(ops.reshape(x, (-1, features)), in_tiles, [in_text])


def is_inside(layout: Layout, n: Tensor) -> Tensor:
    return (layout.positions >= 0) & (layout.positions < n)


def _row_numbers(
    layout: Layout, batch: Tensor, n: Tensor, heads: int
) -> tuple[Tensor, list[Tensor]]:
    """Each tiled row's number among the text's rows, and each text row's among the tiled ones."""
    text, head = _range(batch)[:, None, None], _range(heads)
    # The text's rows run over (batch, n, heads), and the tiled ones over (heads, batch, slots).
    words = text * n + ops.clip(layout.positions, 0, n - 1)
    first = (head * batch + text) * ops.size(layout.positions)
    in_tiles = [first + slots[:, None] for slots in layout.slots]
    return words * heads + head[:, None, None, None], in_tiles
