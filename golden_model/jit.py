"""Numba's compiler, as every kernel uses it."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(**options: Any) -> Callable[[Function], Function]:
    """`njit`, with the machine code kept on disk if there is a folder that can take it."""

    def decorate(function: Function) -> Function:
        try:
            return cast(Function, njit(cache=True, **options)(function))
        except RuntimeError:  # Numba found none: a read-only install, and no home folder.
            return cast(Function, njit(**options)(function))

    return decorate
