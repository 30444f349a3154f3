"""The progress bar of long steps."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(items: Iterable[Any] | None, doing: str, unit: str, **options: Any) -> Any:
    """On standard error if that is a terminal, and only once the work has taken a second."""
    return tqdm(items, doing, unit=f" {unit}", disable=None, leave=False, delay=1, **options)
