"""The address of every store behind the 32-bit state port."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.stores import Rows, Store
from neurochip.chip_spec.words import from_integers, lanes, levels, to_integers


@dataclass(frozen=True)
class Region:
    """Lane `l` of row `r` of `store` is at address `base + (r << lane_bits) + l`."""

    stage: str
    store: Store
    base: int = 0

    @property
    def lane_bits(self) -> int:
        return levels(lanes(self.store.width))

    @property
    def address_bits(self) -> int:
        return self.lane_bits + max(1, levels(self.store.depth))

    def addresses(self) -> NDArray[np.uint32]:
        rows = np.arange(self.store.depth)[:, None] << self.lane_bits
        return (self.base + rows + np.arange(lanes(self.store.width))).astype(np.uint32).ravel()


class StateMap:
    """Whole states as the lanes at those addresses."""

    def __init__(self, stores: Mapping[str, Iterable[Store]]) -> None:
        self._all = [Region(stage, store) for stage in stores for store in stores[stage]]
        self.regions: list[Region] = []
        self.size = 0
        # Largest first, so that each region starts at a multiple of its size with no gap.
        for region in sorted(self._all, key=lambda region: -region.address_bits):
            if region.store.width:
                self.regions.append(replace(region, base=self.size))
                self.size += 1 << region.address_bits

    def addresses(self) -> NDArray[np.uint32]:
        """Every lane of every row, in the order to write them."""
        return _joined(region.addresses() for region in self.regions)

    def to_lanes(self, rows: Mapping[str, Rows]) -> NDArray[np.uint32]:
        """The value for each of `addresses`."""
        return _joined(
            from_integers(rows[region.stage][region.store.name], region.store.width).ravel()
            for region in self.regions
        )

    def from_lanes(self, values: NDArray[np.uint32]) -> dict[str, Rows]:
        """Each stage's rows, from the value read at each of `addresses`."""
        rows: dict[str, Rows] = {}
        for region in self._all:  # A store of width 0 has no address.
            rows.setdefault(region.stage, {})[region.store.name] = [0] * region.store.depth
        for region in self.regions:
            store = region.store
            own, values = np.split(values, [store.depth * lanes(store.width)])
            rows[region.stage][store.name] = to_integers(own.reshape(store.depth, -1))
        return rows


def _joined(parts: Iterator[NDArray[np.uint32]]) -> NDArray[np.uint32]:
    return np.concatenate([np.zeros(0, np.uint32), *parts])
