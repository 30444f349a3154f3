"""From an observation of any shape to a row of numbers. Whatever has names is matched by them.

- A number, list, tuple or array is read in order.
- A dictionary, named tuple, record, series or frame of one row that has every measurement among its
  keys is read by name, at any depth. Other keys are ignored.
- A dictionary with other keys, from an environment with a `Dict` space, is read in the order of the
  space, which Gymnasium sorts by key unless it is built from a list of pairs. `chip.step` takes the
  space as `space=`.
- A named tuple with other keys, or a dictionary of one key, is read in order.
- Anything else is refused, with a list of its keys and of the measurements.

Where order decides, a key that names one measurement but stands in another's place is refused. So
are a wrong count of numbers, NaN and infinity.

Each of a network's `levels` reads the measurement that its `column` names. Any other input is on
while the measurement of its own name is at least 0.5. Without the key `measurements`, the
observation holds the levels' columns in order of first mention, and then those inputs. A forming
controller's sensors read the measurements of their own names, which by default come in their order.

A reward is a number, or an array of one element. One beyond `reward_bits` is refused, except that a
forming controller counts it as the limit and warns once.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from neurochip.chip_spec.errors import InputError


class _Part(NamedTuple):
    """Some numbers, the key that they came under, and whether their place is a stated one."""

    key: Any
    numbers: NDArray[np.float64]
    placed: bool


def measured(
    observation: Any, names: Sequence[str], space: Any, digits: Sequence[int]
) -> NDArray[np.float64]:
    """A finite number for each of `names`. With `digits`, they are those of one whole number."""
    numbers = flatten(observation, names, space)
    if digits:
        numbers = _split(numbers, digits)
    if len(numbers) != len(names):
        expected = f"{len(names)}: {', '.join(names)[:200]}"
        raise InputError(f"the observation has {len(numbers)} numbers, not {expected}")
    if not all(map(math.isfinite, numbers.tolist())):
        raise InputError(f"the observation {observation!r:.80} is not finite")
    return numbers


def _split(numbers: NDArray[np.float64], digits: Sequence[int]) -> NDArray[np.float64]:
    limit = math.prod(digits)
    if len(numbers) != 1 or not 0 <= numbers[0] < limit or numbers[0] % 1:
        wanted = f"one whole number below {limit:,}"
        raise InputError(f"environment.digits needs {wanted}, not {numbers.tolist()!s:.80}")
    return np.array(np.unravel_index(int(numbers[0]), digits), np.float64)


def flatten(observation: Any, names: Sequence[str], space: Any = None) -> NDArray[np.float64]:
    """By name if every name is a key; else in order, which a dictionary takes from its space."""
    if isinstance(observation, np.ndarray) and not observation.dtype.names:
        return _numbers(observation)
    if (fields := _fields(observation)) is not None and fields.keys() >= set(names):
        observation, space = {name: fields[name] for name in names}, None  # The rest may be text.
    parts = list(_parts(observation, space, None, True))
    named = [part for part in parts if part.key in names]
    if len(named) == len(names) == len(found := {part.key: part.numbers for part in named}):
        for name, numbers in found.items():
            if len(numbers) != 1:
                raise InputError(f"the observation's {name!r} has {len(numbers)} numbers, not 1")
        return np.concatenate([found[name] for name in names])
    _check_order(parts, names)
    return np.concatenate([np.empty(0), *(part.numbers for part in parts)])


def names_of(observation: Any, space: Any = None) -> list[str]:
    """A name for each number, in the order of `flatten`: its key if it has one, else x0, x1..."""
    names: list[str] = []
    for key, numbers, _ in _parts(observation, space, None, True):
        if key is None:
            names += [f"x{len(names) + index}" for index in range(len(numbers))]
        else:
            names += (
                [f"{key}.{index}" for index in range(len(numbers))]
                if len(numbers) != 1
                else [str(key)]
            )
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name}.{at}" for at, name in enumerate(names)]


def _parts(value: Any, space: Any, key: Any, placed: bool) -> Iterator[_Part]:
    if (fields := _fields(value)) is not None:
        if isinstance(space, spaces.Dict):
            if fields.keys() != space.spaces.keys():
                keys = f"{list(fields)!s:.200}, but its space has {list(space.spaces)!s:.200}"
                raise InputError(f"the observation has the keys {keys}")
            for name, inner in space.spaces.items():
                yield from _parts(fields[name], inner, name, placed)
        else:
            ordered = isinstance(value, tuple) or len(fields) == 1
            for name, field in fields.items():
                yield from _parts(field, None, name, placed and ordered)
    elif isinstance(value, tuple):
        members = space.spaces if isinstance(space, spaces.Tuple) else ()
        for index, member in enumerate(value):
            own = members[index] if index < len(members) else None
            yield from _parts(member, own, key if len(value) == 1 else None, placed)
    else:
        yield _Part(key, _numbers(value), placed)


def _fields(value: Any) -> Mapping[Any, Any] | None:
    """A dictionary, named tuple, record, data frame or labelled series, by its keys."""
    if isinstance(value, Mapping):
        return value
    if hasattr(value, "_asdict"):
        return dict(value._asdict())
    if isinstance(value, np.ndarray | np.void):
        keys = value.dtype.names or ()
    else:
        keys = value.keys() if hasattr(value, "keys") else getattr(value, "columns", ())
    return {key: value[key] for key in keys} if any(isinstance(k, str) for k in keys) else None


def _check_order(parts: list[_Part], names: Sequence[str]) -> None:
    keys = [part.key for part in parts if part.key is not None]
    if not keys:
        return
    wanted = f"its keys are {keys!s:.200}, and the measurements {list(names)!s:.200}"
    if not all(part.placed for part in parts):
        raise InputError(
            f"the observation does not match by name: {wanted}. Use those names, "
            "or a list in their order, or give the environment a Dict as its observation_space"
        )
    places, place = {name.casefold(): index for index, name in enumerate(names)}, 0
    for key, numbers, _ in parts:
        if (
            len(numbers) == 1
            and key is not None
            and places.get(str(key).casefold(), place) != place
        ):
            raise InputError(
                f"the observation's {key!r} would be read as another measurement: {wanted}. "
                "Use the same names, or list environment.measurements in the order of the keys"
            )
        place += len(numbers)


def _numbers(value: Any) -> NDArray[np.float64]:
    try:
        return np.array(value, np.float64).ravel()
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"the observation {value!r:.80} is not numbers") from None


def reward_of(reward: Any) -> float:
    """A number, or an array that holds just one."""
    if type(reward) is float:
        return reward
    try:
        return float(np.asarray(reward).item())
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"the reward {reward!r:.80} is not a number") from None
