"""The progress bar of long steps."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from tqdm import tqdm

Item = TypeVar("Item")

_QUIET: dict[str, Any] = {"disable": None, "leave": False, "delay": 1}
"""Only on a terminal, and only once the work has taken a second."""


def progress(items: Iterable[Item], doing: str, unit: str) -> Iterable[Item]:
    """The items, counted on standard error."""
    shown: Iterable[Item] = tqdm(items, doing, unit=f" {unit}", **_QUIET)
    return shown


def progress_by(
    size: Callable[[Item], int], blocks: Iterable[Item], unit: str, total: int | None = None
) -> Iterator[Item]:
    """The blocks of a file as they are read, each counting for its `size`."""
    with tqdm(None, "Reading", total, unit=f" {unit}", unit_scale=True, **_QUIET) as bar:
        for block in blocks:
            yield block
            bar.update(size(block))
