"""What a run has exercised. Agreeing with the model on an output that stood still shows nothing."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.engine import State, Words

Milestones = dict[str, tuple[Sequence[str], NDArray[np.bool_]]]
"""By what is learned, such as "training": the names of the learners, and which have got there."""

_NAMED = 8


class Watch:
    """Follows the model's results and states. `columns` names the elements of array fields."""

    def __init__(
        self, columns: Mapping[str, Sequence[str]], milestones: Callable[[State], Milestones]
    ) -> None:
        self._columns, self._milestones = columns, milestones
        self._first: dict[str, NDArray[np.int64]] = {}
        self.changed: dict[str, NDArray[np.bool_]] = {}
        """For each field of the results, which of its elements have had two values."""
        self.reached: Milestones = {}

    def copy(self) -> "Watch":
        twin = Watch(self._columns, self._milestones)
        twin._first, twin.changed = dict(self._first), dict(self.changed)
        twin.reached = dict(self.reached)
        return twin

    def see_results(self, results: Words) -> None:
        for name, field in results.items():
            if name in self.changed and self.changed[name].all():
                continue
            if len(values := np.asarray(field)):
                values = values.reshape(len(values), -1)
                first = self._first.setdefault(name, values[0].copy())
                self.changed[name] = (values != first).any(axis=0) | self.changed.get(name, False)

    def see_state(self, state: State) -> None:
        for what, (names, now) in self._milestones(state).items():
            self.reached[what] = names, now | self.reached.get(what, (names, now))[1]

    @property
    def outputs_changed(self) -> int:
        return sum(int(changed.sum()) for changed in self.changed.values())

    @property
    def missing(self) -> int:
        """How many outputs and milestones are still to be seen."""
        marks = [*self.changed.values(), *(reached for _, reached in self.reached.values())]
        return sum(int(np.count_nonzero(~mark)) for mark in marks)

    def not_verified(self) -> list[str]:
        """A phrase for each field and milestone that the run fell short of."""
        phrases = []
        for field, changed in self.changed.items():
            if len(changed) == 1 and field not in self._columns:
                phrases += [] if changed[0] else [f"{field}, which never changed"]
            elif not changed.all():
                names = self._columns.get(field) or [str(n) for n in range(len(changed))]
                phrases.append(f"{field} of {_lacking(names, changed)}, which never changed")
        for what, (names, reached) in self.reached.items():
            if not reached.all():
                phrases.append(f"{what} of {_lacking(names, reached)}, which never happened")
        return phrases


def _lacking(names: Sequence[str], reached: NDArray[np.bool_]) -> str:
    lacking = np.flatnonzero(~reached)
    more = f" and {len(lacking) - _NAMED:,} more" if len(lacking) > _NAMED else ""
    return ", ".join(names[index] for index in lacking[:_NAMED]) + more
