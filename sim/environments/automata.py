"""A Moore or Rabin–Scott automaton of a spec, as a Gymnasium environment."""

from bisect import bisect
from itertools import accumulate
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from neurochip.chip_spec.controller.environment_automata import AutomatonPlant


class AutomatonEnv(gymnasium.Env[Any, Any]):
    """Observes a bit for each output signal. The reward is that of the state just entered."""

    def __init__(self, automaton: AutomatonPlant) -> None:
        self.automaton = automaton
        self.action_space = spaces.Discrete(len(automaton.inputs))
        self.observation_space = spaces.MultiBinary(max(len(automaton.signals), 1))
        bit = {signal: index for index, signal in enumerate(automaton.signals)}
        self._bits = {n: [bit[s] for s in automaton.output_of(n)] for n in automaton.states}
        self._draws = {
            name: [(list(chances), list(accumulate(chances.values()))) for chances in moves]
            for name, moves in automaton.moves.items()
        }

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        initial = self.automaton.initial
        self.state = initial[self.np_random.integers(len(initial))]
        return self._observe(), {"state": self.state}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        targets, bounds = self._draws[self.state][action]
        self.state = targets[bisect(bounds, self.np_random.random() * bounds[-1])]
        reward, final = self.automaton.states[self.state].reward, self.state not in self._draws
        return self._observe(), reward, final, False, {"state": self.state}

    def _observe(self) -> Any:
        observation = np.zeros(len(self.automaton.signals) or 1, np.int8)
        observation[self._bits[self.state]] = 1
        return observation
