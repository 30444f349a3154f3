"""A user's own environment. It comes from the command line or from Python, never from a spec."""

import runpy
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import gymnasium

from neurochip.chip_spec.errors import InputError


def load_class(name: str) -> Any:
    """Run `FILE.py` or import `MODULE`, and return what follows the colon."""
    home, _, attribute = name.rpartition(":")
    if not (home and attribute.isidentifier()):
        raise InputError(f"--environment {name}: write it as FILE.py:CLASS or MODULE:CLASS")
    is_file = home.endswith(".py")
    if is_file and not Path(home).is_file():
        raise InputError(f"--environment {name}: there is no file {home}")
    # As Python itself does for a script, or for -m.
    sys.path.insert(0, str(Path(home).resolve().parent if is_file else Path.cwd()))
    with _blamed(f"loading {home}"):
        members = runpy.run_path(home) if is_file else vars(import_module(home))
    if attribute not in members:
        raise InputError(f"--environment {name}: {home} defines no {attribute}")
    return members[attribute]


class OwnEnv(gymnasium.Env[Any, Any]):
    """Wraps anything with Gymnasium's `reset` and `step`, and says where in it a failure arose."""

    def __init__(self, own: Any, options: dict[str, Any]) -> None:
        self._owned = callable(own)
        with _blamed("making the environment"):
            self._inner = own(**options) if self._owned else own
        if not (hasattr(self._inner, "reset") and hasattr(self._inner, "step")):
            raise InputError(f"{own!r} is no environment: it needs Gymnasium's reset and step")
        for space in "action_space", "observation_space":
            if hasattr(self._inner, space):
                setattr(self, space, getattr(self._inner, space))

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        with _blamed("the environment's reset"):
            answer = self._inner.reset(seed=seed)
        if not (isinstance(answer, tuple) and len(answer) == 2 and isinstance(answer[1], dict)):
            raise InputError("the environment's reset must return (observation, info)")
        return answer

    def step(self, action: Any) -> Any:
        with _blamed("the environment's step"):
            answer = self._inner.step(action)
        if not (isinstance(answer, tuple) and len(answer) == 5):
            wanted = "(observation, reward, terminated, truncated, info)"
            raise InputError(f"the environment's step must return {wanted}")
        return answer

    def close(self) -> None:
        if self._owned and hasattr(self._inner, "close"):
            self._inner.close()


@contextmanager
def _blamed(deed: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        ours = frame.filename == __file__ or frame.filename.startswith("<")
        place = "" if ours else f" at {frame.filename}:{frame.lineno}"
        raise InputError(f"{deed} failed{place}: {type(error).__name__}: {error}") from error
