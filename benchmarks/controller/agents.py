"""Q-learning and Dyna-Q in floating point, and compiled copies of the tasks to tune them on."""

import math
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Array = NDArray[Any]

SETTINGS = np.dtype(
    [(name, np.float64) for name in ("rate", "rate_decay", "discount", "optimism")]
    + [(name, np.float64) for name in ("explore", "explore_half_life")]
    + [("plans", np.int64), ("hold", np.int64)]
)
_RUNNING = np.dtype(
    [(name, np.int64) for name in ("steps", "cell", "action", "held", "pairs")] + [("gain", "f8")]
)
_OUTCOMES = 32
TABLE, CARTPOLE, MOUNTAINCAR = range(3)


def new_agent(settings: Array, rows: Array, actions: int) -> tuple[Array, ...]:
    """`rows[cell]` lists the rows of Q that a cell reads: one for a table, else one an image."""
    shape = (rows.max() + 1, actions)
    values, tries = np.full(shape, settings["optimism"][0]), np.zeros(shape, np.int64)
    # Dyna-Q's model: the pairs tried, and the last outcomes (gain, next cell or -1) of each.
    pairs = np.zeros((values.size, 2), np.int64)
    outcomes = np.zeros((*shape, _OUTCOMES if settings["plans"][0] else 1, 2))
    return settings, rows, values, tries, pairs, outcomes, np.zeros(1, _RUNNING)


@njit(cache=True)
def seed_agents(seed: int) -> None:
    np.random.seed(seed)


@njit(cache=True)
def act(agent: Any, cell: int, reward: float, start: bool, end: bool) -> int:
    """As the controller does, hold an action until the images change or `hold` steps pass."""
    settings, rows, values, running = agent[0][0], agent[1], agent[2], agent[6][0]
    running.steps += 1
    if not start:
        running.gain += reward
        running.held += 1
        if cell == running.cell and running.held < settings.hold and not end:
            return running.action
        _learn(agent, -1 if end else cell)
    best = -math.inf
    for action in range(values.shape[1]):
        value = _value(values, rows[cell], action) + 1e-9 * np.random.random()
        if value > best:
            best, running.action = value, action
    if np.random.random() < settings.explore * 0.5 ** (running.steps / settings.explore_half_life):
        running.action = np.random.randint(values.shape[1])
    running.cell, running.held, running.gain = cell, 0, 0.0
    return running.action


@njit(cache=True)
def _learn(agent: Any, later: int) -> None:
    settings, rows, values, tries, pairs, outcomes, running_row = agent
    running, kept = running_row[0], outcomes.shape[2]
    cell, action, row = running.cell, running.action, rows[running.cell, 0]
    if tries[row, action] == 0:
        pairs[running.pairs] = cell, action
        running.pairs += 1
    outcomes[row, action, tries[row, action] % kept] = running.gain, float(later)
    for read in rows[cell]:
        tries[read, action] += 1
    _update(settings[0], rows, values, tries, cell, action, running.gain, later)
    for _ in range(settings[0].plans):
        cell, action = pairs[np.random.randint(running.pairs)]
        row = rows[cell, 0]
        gain, then = outcomes[row, action, np.random.randint(min(tries[row, action], kept))]
        _update(settings[0], rows, values, tries, cell, action, gain, int(then))


@njit(cache=True)
def _update(
    settings: Any,
    rows: Array,
    values: Array,
    tries: Array,
    cell: int,
    action: int,
    gain: float,
    later: int,
) -> None:
    error = gain - _value(values, rows[cell], action)
    if later >= 0:
        best = -math.inf
        for choice in range(values.shape[1]):
            best = max(best, _value(values, rows[later], choice))
        error += settings.discount * best
    for row in rows[cell]:
        values[row, action] += error * settings.rate / tries[row, action] ** settings.rate_decay


@njit(cache=True)
def _value(values: Array, rows: Array, action: int) -> float:
    total = 0.0
    for row in rows:
        total += values[row, action]
    return total / len(rows)


@njit(cache=True)
def copy_step(kind: int, state: Array, action: int, moves: Array) -> tuple[float, bool]:
    """Gymnasium's equations; or a draw from `moves[state, action]`, all equally likely."""
    if kind == CARTPOLE:
        cos, sin = math.cos(state[2]), math.sin(state[2])
        push = (20.0 * action - 10 + 0.05 * state[3] ** 2 * sin) / 1.1
        turn = (9.8 * sin - cos * push) / (0.5 * (4 / 3 - 0.1 * cos**2 / 1.1))
        for index, rate in enumerate((state[1], push - 0.05 * turn * cos / 1.1, state[3], turn)):
            state[index] += 0.02 * rate
        return 1.0, abs(state[0]) > 2.4 or abs(state[2]) > math.radians(12)
    if kind == MOUNTAINCAR:
        speed = min(max(state[1] + (action - 1) / 1000 - math.cos(3 * state[0]) / 400, -0.07), 0.07)
        state[0] = min(max(state[0] + speed, -1.2), 0.6)
        state[1] = 0 if state[0] == -1.2 and speed < 0 else speed
        return -1.0, state[0] >= 0.5 and state[1] >= 0
    state[0], reward, ended = moves[int(state[0]), action, np.random.randint(moves.shape[2])]
    return reward, ended > 0


@njit(cache=True)
def cell_of(state: Array, edges: Array, cells: Array) -> int:
    """`edges[measurement]` is padded with infinity; `cells` is flat, over every band of each."""
    box = 0
    for index in range(len(state)):
        bands = np.searchsorted(edges[index], np.inf) + 1
        box = box * bands + np.searchsorted(edges[index], state[index], side="right")
    return cells[box]


@njit(cache=True)
def steps_on_copy(agent: Any, copy: Any, level: float, window: int, give_up: int) -> int:
    """The steps until the mean return reaches the level."""
    kind, starts, moves, limit, edges, cells = copy
    returns, steps, episodes = np.zeros(window), 0, 0
    while steps < give_up:
        state, total = starts[np.random.randint(len(starts))].copy(), 0.0
        action = act(agent, cell_of(state, edges, cells), 0.0, True, False)
        for _ in range(limit):
            reward, ended = copy_step(kind, state, action, moves)
            action = act(agent, cell_of(state, edges, cells), reward, False, ended)
            steps, total = steps + 1, total + reward
            if ended:
                break
        returns[episodes % window] = total
        episodes += 1
        if episodes >= window and returns.mean() >= level:
            return steps
    return give_up
