"""A view into an elaborated core, so that lemmas can name what its ports do not show."""

from typing import Any

from amaranth import Signal, Value


class Inside:
    """The signals, state machines and submodules of one module, by name."""

    def __init__(self, fragment: Any) -> None:
        self._fragment = fragment

    def __getitem__(self, name: str) -> Signal:
        """The one register of this name."""
        assigned = self._fragment.statements["sync"]._lhs_signals()
        found: list[Signal] = [signal for signal in assigned if signal.name == name]
        if len(found) != 1:
            raise LookupError(f"a lemma needs one register named {name}; there are {len(found)}")
        return found[0]

    def part(self, name: str) -> "Inside":
        return Inside(self._fragment.find_subfragment(name))

    def states(self, machine: str) -> dict[str, Value]:
        """For each state of an FSM, whether it is in that state."""
        fsm = self._fragment.find_generated(machine)
        return {name: fsm.state == code for name, code in fsm.encoding.items()}
