"""Tables as columns. Each row has a digest, so two tables compare without their text being read."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Digests = NDArray[np.uint64]

_ODD, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


_encode = msgspec.msgpack.Encoder(order="deterministic").encode


def digest_of(*values: object) -> str:
    return xxh3_128_hexdigest(_encode(values))


def ints(values: Iterable[int]) -> Ints:
    return np.fromiter(values, np.int64)


def flags(values: Iterable[object]) -> Flags:
    return np.fromiter(values, np.bool_)


class Lazy(NamedTuple):
    """A column whose values are made only for the rows that are asked for."""

    digests: Digests
    values: Callable[[Ints], list[Any]]


class Strings(msgspec.Struct):
    """Many texts in one buffer, which loads and grows without decoding any."""

    data: NDArray[np.uint8]
    offsets: Ints  # one more than there are texts
    digests: Digests

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Strings":
        data, offsets, digests = bytearray(), array("q", [0]), array("Q")
        for text in texts:
            data += (encoded := text.encode(errors="replace"))
            offsets.append(len(data))
            digests.append(xxh3_64_intdigest(encoded))
        return cls(np.asarray(data), np.asarray(offsets, np.int64), np.asarray(digests, np.uint64))

    def __add__(self, more: "Strings") -> "Strings":
        return Strings(
            np.concatenate([self.data, more.data]),
            np.concatenate([self.offsets, more.offsets[1:] + len(self.data)]),
            np.concatenate([self.digests, more.digests]),
        )

    def __getitem__(self, row: int) -> str:
        return str(self.data[self.offsets[row] : self.offsets[row + 1]].data, "utf-8")

    @property
    def is_given(self) -> Flags:
        return np.diff(self.offsets) > 0

    def among(self, texts: Iterable[str]) -> Flags:
        return np.isin(self.digests, Strings.of(texts).digests)

    def values(self, rows: Ints) -> list[str]:
        data, starts, ends = self.data.data, self.offsets[rows], self.offsets[rows + 1]
        spans = zip(starts.tolist(), ends.tolist(), strict=True)
        return [str(data[start:end], "utf-8") for start, end in spans]


Column = NDArray[Any] | list[Any] | Strings | Lazy


def digests_of(column: Column) -> Digests:
    if isinstance(column, np.ndarray):
        return column.view(np.uint64) if column.itemsize == 8 else column.astype(np.uint64)
    if isinstance(column, list):
        return np.fromiter(map(xxh3_64_intdigest, map(_encode, column)), np.uint64)
    return column.digests


def values_of(column: Column, rows: Ints) -> list[Any]:
    if isinstance(column, np.ndarray):
        values: list[Any] = column[rows].tolist()
        return values
    if isinstance(column, list):
        return [column[row] for row in rows.tolist()]
    return column.values(rows)


def mix(*columns: Column) -> Digests:
    """A digest of each row. A column of one row counts for all."""
    mixed = np.full(1, _ODD)
    for column in columns:
        mixed = mixed + digests_of(column)
        for _ in range(2):
            mixed *= _ODD
            mixed ^= mixed >> _HALF
    return mixed


def taken(column: Column, rows: Ints) -> Column:
    """Row -1 is the last."""
    if isinstance(column, np.ndarray):
        return column[rows]
    digests = digests_of(column)
    return Lazy(digests[rows], lambda asked: values_of(column, rows[asked] % len(digests)))


def repeated(value: object, rows: int) -> Column:
    return taken([value], np.zeros(rows, np.int64))


def mapped(make: Callable[..., object], *columns: Column, rests_on: object = None) -> Lazy:
    """`rests_on` is whatever else the results of `make` depend on."""

    def values(rows: Ints) -> list[object]:
        return [*map(make, *(values_of(column, rows) for column in columns))]

    return Lazy(mix([rests_on], *columns), values)


def as_json(*columns: object) -> str:
    """For `mapped`: several lists as one property, which is far quicker to load and to read."""
    return msgspec.json.encode(columns).decode()


def only_where(has_one: Flags, column: Column, otherwise: object = None) -> Lazy:
    def values(rows: Ints) -> list[object]:
        pairs = zip(has_one[rows].tolist(), values_of(column, rows), strict=True)
        return [value if kept else otherwise for kept, value in pairs]

    return Lazy(mix(has_one, digests_of(column) * has_one), values)


def lists(owner: Ints, owners: int, column: Column, most: int | None = None) -> Lazy:
    """For each owner, the first values of its rows. `owner` is sorted."""
    place = places_in_runs(owner)
    rows = np.arange(len(owner)) if most is None else np.flatnonzero(place < most)
    offsets = np.searchsorted(owner[rows], np.arange(owners + 1))
    sums = np.zeros(len(rows) + 1, np.uint64)
    np.cumsum(mix(place[rows], digests_of(column)[rows]), out=sums[1:])

    def values(asked: Ints) -> list[object]:
        lengths = offsets[asked + 1] - offsets[asked]
        flat = values_of(column, rows[ranges(offsets[asked], lengths)])
        return [flat[start:end] for start, end in pairwise([0, *np.cumsum(lengths).tolist()])]

    return Lazy(np.diff(sums[offsets]), values)


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Each start counted up for its length, one after the other."""
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())


def run_starts(values: NDArray[Any]) -> Flags:
    starts = np.ones(len(values), np.bool_)
    starts[1:] = values[1:] != values[:-1]
    return starts


def places_in_runs(values: NDArray[Any]) -> Ints:
    """For each row, how many equal rows come right before it."""
    rows = np.arange(len(values))
    return rows - np.maximum.accumulate(rows * run_starts(values))


def pair(major: Ints, minor: Ints) -> Ints:
    """One key that sorts as the two do. `minor` is not negative, and under 2³²."""
    return major << 32 | minor


def order_by(*keys: NDArray[Any]) -> Ints:
    """The first key counts most, and equal rows keep their order."""
    return np.lexsort(keys[::-1])


class Groups(NamedTuple):
    """Rows with the same key, in the order of the keys."""

    first: Ints  # by group, its first row
    of: Ints  # by row, its group

    def sizes(self) -> Ints:
        return np.bincount(self.of, minlength=len(self.first))

    def sum(self, values: NDArray[Any]) -> Floats:
        return sums(self.of, len(self.first), values)

    def max(self, values: Ints) -> Ints:
        return largest(self.of, len(self.first), values)


def group_by(keys: NDArray[Any]) -> Groups:
    order = order_by(keys)
    starts, group = run_starts(keys[order]), np.empty_like(order)
    group[order] = np.cumsum(starts) - 1
    return Groups(order[starts], group)


def first_of_each(keys: NDArray[Any]) -> Ints:
    """The rows whose key has not come before."""
    return np.sort(group_by(keys).first)


def sums(owner: Ints, owners: int, values: NDArray[Any]) -> Floats:
    return np.bincount(owner, values, owners).astype(np.float64, copy=False)


def largest(owner: Ints, owners: int, values: Ints, least: int = 0) -> Ints:
    found = np.full(owners, least)
    np.maximum.at(found, owner, values)
    return found


def any_of(owner: Ints, owners: int) -> Flags:
    """Which owners have a row."""
    return np.bincount(owner, minlength=owners) > 0


def matches(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """The rows of both for each pair with the same key. `right` is sorted."""
    starts = np.searchsorted(right, left)
    lengths = np.searchsorted(right, left, "right") - starts
    return np.repeat(np.arange(len(left)), lengths), ranges(starts, lengths)


Table = TypeVar("Table", bound=msgspec.Struct)


def stacked(tables: Sequence[Table]) -> Table:
    """The rows of all, one table below the other."""
    columns = zip(*map(msgspec.structs.astuple, tables), strict=True)
    return type(tables[0])(
        *(
            sum(parts[1:], parts[0]) if isinstance(parts[0], Strings) else np.concatenate(parts)
            for parts in columns
        )
    )


def where(table: Table, rows: Ints | Flags) -> Table:
    """Some rows of a table of numbers."""
    return type(table)(*(column[rows] for column in msgspec.structs.astuple(table)))
