"""The neuron's equations a tick at a time, for a *group* of 64 neurons at once, one in each *lane*.

This is for loops so busy that a word would take many rounds to settle: its cost does not depend on
the activity. A group has a *row* for its gates, and then one for each neuron's first synapse, its
second and so on. Every loop over lanes has a fixed length and no branch, so LLVM makes it a few
vector instructions.

A *wire* brings a source's pulses to a lane of a row. It fetches a whole word from the streams,
unless it is *near*: then it reads a neuron of the lanes less than 64 ticks ago, and takes each tick
from `recent`, which has that neuron's last 64.
"""

from typing import Any, NamedTuple

import numpy as np

from neurochip.golden_model.network.streams import (
    ALL,
    ONE,
    SYNAPSE,
    Array,
    counted,
    delayed,
    need_at,
    stage,
    uint64,
)

LANES = 64
_NEVER = 1 << 14  # More ticks than any stretch.
_u16: Any = np.uint16


def _fields(names: str) -> np.dtype[Any]:
    """In one record, so that the compiler can see that the fields do not overlap."""
    return np.dtype([(name, "u2", LANES) for name in names.split()])


# `pulses` has 16 ticks, `idle` the ticks since the latest pulse, and `reach` the longest window
# that the latest clearing allows.
_ROW = _fields("pulses idle stretch invert")
_GROUP = _fields(
    "total need reach count recovering shown "
    "train_at count_max last_step recovery clears shows_formed"
)
_WIRE = np.dtype([*SYNAPSE.descr, ("row", "u4"), ("lane", "u4")])
_NEAR = np.dtype([("cell", "u4"), ("place", "u4"), ("shift", "u4")])


class Lanes(NamedTuple):
    """The tables and the working arrays of `run_lanes`. Nothing in them lasts between its calls."""

    members: Array
    """The neuron at each *place*, which is 64 times its group plus its lane."""
    groups: Array
    first_rows: Array
    rows: Array
    cells: Array
    """The rows again, as bare numbers."""
    wires: Array
    far: Array
    near: Array
    words: Array
    recent: Array
    cost: int
    """Of a word, in the time that a word of one tap takes."""


def lay_out(neurons: Array, synapses: Array, members: Array, inputs: int) -> Lanes:
    """Neurons with about as many synapses share a group, so that few lanes are empty."""
    sizes = (neurons["end_synapse"] - neurons["first_synapse"]).astype(np.int64)
    members = members[np.argsort(-sizes[members], kind="stable")]
    chosen, sizes = neurons[members], sizes[members]
    group, lane = np.divmod(np.arange(len(members)), LANES)
    first_rows = np.cumsum([0, *(sizes[::LANES] + 1)])
    groups, rows = _aligned(len(first_rows) - 1, _GROUP), _aligned(first_rows[-1], _ROW)
    for name in "train_at", "count_max", "recovery", "clears", "shows_formed":
        groups[name][group, lane] = chosen[name]
    groups["last_step"][group, lane] = chosen["last_need"] - chosen["first_need"]
    groups["need"] = _NEVER

    owner, gated = np.repeat(np.arange(len(members)), sizes), np.flatnonzero(chosen["gate"] >= 0)
    rank = np.arange(len(owner)) - (np.cumsum(sizes) - sizes)[owner]
    gates = np.zeros(len(gated), SYNAPSE)
    gates["source"], gates["lag"] = chosen["gate"][gated], chosen["gate_lag"][gated]
    wires = np.zeros(len(owner) + len(gated), _WIRE)
    wires[list(SYNAPSE.names or ())] = np.r_[synapses[chosen["first_synapse"][owner] + rank], gates]
    wires["row"] = np.r_[first_rows[group[owner]] + 1 + rank, first_rows[group[gated]]]
    wires["lane"] = lane[np.r_[owner, gated]]
    for name in "stretch", "invert":
        rows[name][wires["row"], wires["lane"]] = wires[name]

    places = np.full(inputs + len(neurons), -1)
    places[inputs + members] = np.arange(len(members))
    is_near = (places[wires["source"]] >= 0) & (wires["lag"] < 64)
    close, near = wires[is_near], np.zeros(np.count_nonzero(is_near), _NEAR)
    near["cell"] = close["row"] * (_ROW.itemsize // 2) + close["lane"]
    near["place"], near["shift"] = places[close["source"]], 64 - close["lag"]
    return Lanes(
        members, groups, first_rows, rows, rows.view(np.uint16), wires, wires[~is_near], near,
        words=np.full((len(rows), LANES), ALL),  # So a neuron with no gate has an open one.
        recent=np.zeros(len(groups) * LANES, np.uint64),
        cost=400 * len(groups) + 100 * len(rows) + 16 * len(near) + len(wires),
    )  # fmt: skip


def _aligned(count: int, dtype: np.dtype[Any]) -> Array:
    """Zeros that start on a cache line, as a vector that straddles two takes twice as long."""
    room = np.zeros(count * dtype.itemsize + 64, np.uint8)
    return room[-room.ctypes.data % 64 :][: count * dtype.itemsize].view(dtype)


@stage
def _windows(row: Any, group: Any, now: Any) -> None:
    """Add a row's a_i to the group's sums. `now` is the tick's bit in `pulses`."""
    for lane in range(LANES):
        idle = _u16(0) if row.pulses[lane] & now else min(_u16(row.idle[lane] + 1), _u16(_NEVER))
        active = idle < min(row.stretch[lane], group.reach[lane])
        row.idle[lane] = idle
        group.total[lane] += active ^ row.invert[lane]


@stage
def _reach(group: Any, lane: int) -> Any:
    age = _u16(group.recovery[lane] - group.recovering[lane] + 1)
    return age if group.clears[lane] else _u16(_NEVER)


@stage
def _step(group: Any, gates: Any, now: Any, learn: Any, leak: Any) -> Any:
    """From the sums to O[t+1] in `shown`. Returns whether some `need` may have changed."""
    stepped = _u16(0)
    for lane in range(LANES):
        clears, before, left = group.clears[lane] != 0, group.count[lane], group.recovering[lane]
        train_at, recovery = group.train_at[lane], group.recovery[lane]
        hit = (group.total[lane] >= group.need[lane]) & (clears | (left == 0))
        count = counted(before, hit & learn, leak, train_at, group.count_max[lane])
        trained = count >= train_at
        steps = (count != before) & (min(count, before) < group.last_step[lane])
        stepped = _u16(stepped | steps)
        group.count[lane], group.total[lane] = count, 0
        group.recovering[lane] = recovery if hit & (clears | trained) else _u16(left - (left != 0))
        group.reach[lane] = _reach(group, lane)
        shows = trained & (hit | (group.shows_formed[lane] != 0))
        group.shown[lane] = shows & (gates.pulses[lane] & now != 0)
    return stepped


@stage
def _look_up_needs(lanes: Any, g: int, neurons: Array, needs: Array) -> None:
    group, members = lanes.groups[g], lanes.members[LANES * g : LANES * (g + 1)]
    for lane in range(uint64(len(members))):
        group.need[lane] = need_at(needs, neurons[members[lane]], group.count[lane])


@stage
def _tick(lanes: Any, t: int, clock: Array, neurons: Array, needs: Array) -> None:
    """Tick `t` of a word. `clock` has the ticks that learn and those that leak."""
    groups, rows, recent = lanes.groups, lanes.rows, lanes.recent
    if t & 15 == 0:
        for r in range(uint64(len(rows))):
            row, words = rows[r], lanes.words[r]
            for lane in range(LANES):
                row.pulses[lane] = words[lane] >> uint64(t)
    for index in range(uint64(len(lanes.near))):
        wire = lanes.near[index]
        lanes.cells[wire.cell] = recent[wire.place] >> uint64(wire.shift) << uint64(t & 15)

    now = _u16(1 << (t & 15))
    learn, leak = clock[0] >> uint64(t) & ONE == ONE, clock[1] >> uint64(t) & ONE == ONE
    for g in range(len(groups)):
        group, first = groups[g], lanes.first_rows[g]
        for r in range(first + 1, lanes.first_rows[g + 1]):
            _windows(rows[uint64(r)], group, now)
        if _step(group, rows[uint64(first)], now, learn, leak):
            _look_up_needs(lanes, g, neurons, needs)
        own = recent[LANES * g :]
        for lane in range(LANES):
            own[lane] = own[lane] >> ONE | uint64(group.shown[lane]) << uint64(63)


@stage
def run_lanes(
    lanes: Any, start: int, ticks: int, clocks: Array, neurons: Array, needs: Array, state: Any
) -> None:
    """Take the members through `ticks` ticks, from word `start` of the streams."""
    streams, counts, recovering, _ = state
    inputs = uint64(len(streams) - len(counts))
    for place, n in enumerate(lanes.members):
        group, lane = lanes.groups[place // LANES], place % LANES
        group.count[lane], group.recovering[lane] = counts[n], recovering[n]
        group.need[lane] = need_at(needs, neurons[n], counts[n])
        group.reach[lane] = _reach(group, lane)
        lanes.recent[place] = streams[inputs + n, start - 1]
    for wire in lanes.wires:
        idle = _NEVER
        for k in range(wire.stretch - 1, 0, -1):
            idle = k - 1 if delayed(streams, start, wire.source, wire.lag + k) & ONE else idle
        lanes.rows[wire.row].idle[wire.lane] = idle

    for w in range((ticks + 63) >> 6):
        for wire in lanes.far:
            lanes.words[wire.row, wire.lane] = delayed(streams, start + w, wire.source, wire.lag)
        live = min(ticks - 64 * w, 64)
        for t in range(live):
            _tick(lanes, t, clocks[w], neurons, needs)
        for place, n in enumerate(lanes.members):
            streams[inputs + n, uint64(start + w)] = lanes.recent[place] >> uint64(64 - live)

    for place, n in enumerate(lanes.members):
        group, lane = lanes.groups[place // LANES], place % LANES
        counts[n], recovering[n] = group.count[lane], group.recovering[lane]
