"""Pilot: hold a satellite's attitude with two thrusters, against an unknown torque."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from neurochip.chip_spec.controller.environment import Pilot

# What outputs 0, 1 and 2 (negative thruster, neither, positive thruster) do, in units of thrust.
_THRUSTERS = {
    "sound": (-1.0, 0.0, 1.0),
    "swapped": (1.0, 0.0, -1.0),
    "weak": (-0.5, 0.0, 0.5),
    "negative_dead": (0.0, 0.0, 1.0),
    "positive_dead": (-1.0, 0.0, 0.0),
}


class PilotEnv(gymnasium.Env[Any, Any]):
    """Observes (angle, rate). The reward is 1 for each step that ends within the tolerance.

    Each episode draws its start and its steady disturbance. Faults count steps across episodes,
    from the last seeded reset.
    """

    def __init__(self, pilot: Pilot | None = None) -> None:
        self.pilot = pilot or Pilot()
        self.action_space = spaces.Discrete(3)
        self.observation_space = spaces.Box(-np.inf, np.inf, (2,), np.float64)
        self._faults = {fault.at: fault.thrusters for fault in self.pilot.faults}
        self._steps, self._condition = 0, "sound"

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None:
            self._steps, self._condition = 0, "sound"
        limits = np.array([self.pilot.start_angle, self.pilot.start_rate, self.pilot.disturbance])
        self.angle, self.rate, self.disturbance = self.np_random.uniform(-limits, limits).tolist()
        return np.array([self.angle, self.rate]), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        pilot = self.pilot
        self._condition = self._faults.get(self._steps, self._condition)
        self._steps += 1
        acceleration = pilot.thrust * _THRUSTERS[self._condition][action] + self.disturbance
        # Exact, as the acceleration is constant over a step.
        self.angle += (self.rate + acceleration * pilot.step / 2) * pilot.step
        self.rate += acceleration * pilot.step
        reward, lost = float(abs(self.angle) <= pilot.tolerance), abs(self.angle) > pilot.lost_angle
        return np.array([self.angle, self.rate]), reward, lost, False, {}
