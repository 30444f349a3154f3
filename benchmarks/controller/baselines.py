"""The baselines: tuned on compiled copies of the tasks, then measured on Gymnasium itself.

They work in floating point, on the controller's images and with the same holding of actions, and
need only reach the level, not keep it. Each is tuned for each task over the learning rate and its
decay, the discount, the initial optimism, and exploration and its decay; Dyna-Q also over 5 to 50
planning updates a step. The search takes 600 random settings (100 for Dyna-Q), tries the best 15 on
more seeds, and then tries every change of one setting.
"""

import enum
import math
import random
from collections.abc import Iterable
from itertools import product
from statistics import median
from typing import Any

import numpy as np

import neurochip
from benchmarks.controller import agents
from benchmarks.controller.agents import Array
from benchmarks.controller.tasks import GIVE_UP_STEPS, SEEDS, Task
from benchmarks.harness import example
from neurochip.sim.environments import make_environment

_CANDIDATES = {False: 600, True: 100}  # Dyna-Q is dearer to run.
_FINALISTS = 15
_CHOICES: dict[str, tuple[float, ...]] = {
    "rate": (0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1),
    "rate_decay": (0, 0, 0.3, 0.6),
    "discount": (0.9, 0.95, 0.98, 0.99, 1),
    "explore": (0, 0, 0.02, 0.1, 0.3, 1),
    "explore_half_life": (500, 2000, 8000, 1e9),
}
_OPTIMISM = {
    "cartpole": (0, 10, 20, 50, 100),
    "taxi": (-10, 0, 10, 20),
    "frozenlake": (0, 0.3, 0.6, 1),
    "mountaincar": (-60, -20, 0),
}


class Baseline(enum.Enum):
    TABULAR = "tabular Q-learning"
    """A row of Q for each set of images that can be recognised together."""
    LINEAR = "linear Q-learning"
    """A row for each image, and the mean of those recognised."""
    DYNA = "Dyna-Q"


class Arena:
    """One task, seen through the images of its example."""

    def __init__(self, task: Task, baseline: Baseline) -> None:
        self.task, self.spec = task, example(task.example)
        self.environment: Any = make_environment(self.spec)
        self.actions = int(self.environment.action_space.n)
        kind, moves, edges = self._dynamics()
        self.edges = np.full((len(edges), max(map(len, edges)) + 1), np.inf)
        for row, own in zip(self.edges, edges, strict=True):
            row[: len(own)] = own
        sets, self.cells = np.unique(self._images(edges, kind), axis=0, return_inverse=True)
        self.rows = sets if baseline is Baseline.LINEAR else np.arange(len(sets))[:, None]
        starts = np.array([_numbers(self.environment.reset(seed=n)[0]) for n in range(2000)])
        limit = self.environment.spec.max_episode_steps
        self.copy = kind, starts, moves, limit, self.edges, self.cells

    def _dynamics(self) -> tuple[int, Array, list[Any]]:
        if table := getattr(self.environment.unwrapped, "P", None):
            # Every move has one outcome, or three that are equally likely.
            moves = [[(row[a] * 3)[:3] for a in sorted(row)] for _, row in sorted(table.items())]
            edges = [np.arange(1, len(table)) - 0.5]
            return agents.TABLE, np.array(moves, float)[..., 1:].copy(), edges
        kind = agents.CARTPOLE if self.task.example == "cartpole" else agents.MOUNTAINCAR
        return kind, np.zeros((1, 1, 1, 3)), neurochip.open(self.spec).senses.edges

    def _images(self, edges: list[Any], kind: int) -> Array:
        """What the example's own network recognises in each box between the thresholds."""
        chip = neurochip.open(self.spec)
        inside = [[e[0] - 0.5, *np.convolve(e, [0.5, 0.5], "valid"), e[-1] + 0.5] for e in edges]
        points = [int(p[0]) if kind == agents.TABLE else p for p in product(*inside)]
        words = (chip.senses.word(chip.senses.measure(p), learn=False) for p in points)
        return np.concatenate([chip.engine.process(word)["images"] for word in words])

    def steps_on_copy(self, settings: Array, seeds: range, give_up: int) -> float:
        """The median, or infinity as soon as most runs have given up."""
        steps: list[int] = []
        for seed in seeds:
            agents.seed_agents(seed)
            agent = agents.new_agent(settings, self.rows, self.actions)
            level, window = float(self.task.level), self.task.window
            steps.append(agents.steps_on_copy(agent, self.copy, level, window, give_up))
            if 2 * sum(taken >= give_up for taken in steps) > len(seeds):
                return math.inf
        return median(steps)

    def steps_on_gymnasium(self, settings: Array, seed: int) -> int:
        agents.seed_agents(seed)
        agent = agents.new_agent(settings, self.rows, self.actions)

        def act(observation: Any, reward: float, start: bool, end: bool) -> int:
            cell = agents.cell_of(_numbers(observation), self.edges, self.cells)
            return agents.act(agent, cell, float(reward), start, bool(end))

        episodes: list[tuple[int, float]] = []
        steps = 0
        while steps < GIVE_UP_STEPS:
            observation, _ = self.environment.reset(seed=None if steps else seed)
            action, total, ended, truncated = act(observation, 0, True, False), 0.0, False, False
            while not (ended or truncated):
                observation, reward, ended, truncated, _ = self.environment.step(action)
                action = act(observation, reward, False, ended)
                steps, total = steps + 1, total + reward
            episodes.append((steps, total))
            if self.task.reached_at(episodes[-self.task.window :]):
                return steps
        return GIVE_UP_STEPS


def tuned(arena: Arena, baseline: Baseline) -> Array:
    """Random settings, the best few again on more seeds, then every change of one setting.

    None of these seeds is one that is reported.
    """
    assert arena.spec.controller is not None
    choices = _CHOICES | {"optimism": _OPTIMISM[arena.task.example]}
    choices |= {"plans": (5, 20, 50) if baseline is Baseline.DYNA else (0,)}
    choices |= {"hold": (arena.spec.controller.hold,)}
    draw = random.Random(0)
    candidates = np.zeros((_CANDIDATES[baseline is Baseline.DYNA], 1), agents.SETTINGS)
    for name, values in choices.items():
        candidates[name] = [[draw.choice(values)] for _ in candidates]
    finalists = _ranked(arena, candidates, range(100, 103))[:_FINALISTS]
    best = _ranked(arena, finalists, range(110, 125))[0]
    for name, values in choices.items():
        others = sorted(set(values) - {best[name][0]})
        variants = np.repeat(best[None], 1 + len(others), axis=0)
        variants[name][1:, 0] = others
        best = _ranked(arena, variants, range(110, 125))[0]
    return best


def _ranked(arena: Arena, candidates: Iterable[Array], seeds: range) -> list[Array]:
    """Quickest first. A run is cut off at twice the best median so far."""
    scored, give_up = [], GIVE_UP_STEPS
    for settings in candidates:
        steps = arena.steps_on_copy(settings, seeds, give_up)
        scored.append((steps, settings))
        give_up = int(min(give_up, 2 * steps))
    return [settings for _, settings in sorted(scored, key=lambda pair: pair[0])]


def baseline_steps(task: Task, baseline: Baseline) -> list[int]:
    """The steps to the level for each seed."""
    arena = Arena(task, baseline)
    settings = tuned(arena, baseline)
    return [arena.steps_on_gymnasium(settings, seed) for seed in SEEDS]


def _numbers(observation: Any) -> Array:
    return np.array(observation, np.float64, ndmin=1)
