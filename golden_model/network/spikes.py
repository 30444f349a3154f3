"""A spike raster that takes one bit a spike and becomes an array only when asked."""

from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike, DTypeLike, NDArray


class Spikes(NDArrayOperatorsMixin):
    """`numpy.asarray(spikes)` is (ticks, outputs) of 0 and 1, and row t is O[t+1].

    Indexing, operators and array methods work on that array. `events` and `totals` do without it.
    """

    def __init__(self, words: NDArray[np.uint64], ticks: int) -> None:
        self.words = words
        """Tick t of an output is bit t % 64 of `words[t // 64, output]`."""
        self.shape = (ticks, words.shape[1])

    @classmethod
    def of(cls, raster: "ArrayLike | Spikes") -> "Spikes":
        """Pack a (ticks, outputs) array."""
        if isinstance(raster, Spikes):
            return raster
        dense = np.asarray(raster, np.uint8)
        padded = np.pad(dense, ((0, -len(dense) % 64), (0, 0)))
        packed = np.packbits(padded.T, axis=1, bitorder="little")
        return cls(np.ascontiguousarray(packed).view("<u8").T, len(dense))

    def events(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The row and the column of every spike, sorted by row and then by column."""
        block, column = np.nonzero(self.words)
        octets = self.words[block, column].astype("<u8").view(np.uint8)
        word, bit = np.divmod(np.flatnonzero(np.unpackbits(octets, bitorder="little")), 64)
        rows, columns = 64 * block[word] + bit, column[word]
        order = np.argsort(rows, kind="stable")
        return rows[order], columns[order]

    def totals(self) -> NDArray[np.int64]:
        """How many times each output spiked."""
        return np.bitwise_count(self.words).sum(axis=0, dtype=np.int64)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        octets = np.ascontiguousarray(self.words.T, "<u8").view(np.uint8)
        dense = np.unpackbits(octets, axis=1, count=len(self), bitorder="little").T
        return dense if dtype is None else dense.astype(dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        arrays = (np.asarray(x) if isinstance(x, Spikes) else x for x in inputs)
        return getattr(ufunc, method)(*arrays, **options)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Any:
        return np.asarray(self)[index]

    def __iter__(self) -> Any:
        return iter(np.asarray(self))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(np.asarray(self), name)

    def __repr__(self) -> str:
        return f"<Spikes: {self.totals().sum()} in {len(self)} ticks of {self.shape[1]} outputs>"
