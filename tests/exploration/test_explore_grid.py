import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neurochip import InputError
from neurochip.exploration.front import Point, best_of, pareto_front
from neurochip.exploration.grid import changed, grid, parse_axis

TABLE = {"network": {"neurons": [{"name": "a.b", "k": 1}, {"name": "c", "k": 1}]}}


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1,2, 3", [1, 2, 3]),
        ("2..4,8", [2, 3, 4, 8]),
        ("0..10:5", [0, 5, 10]),
        ("mask,clear", ["mask", "clear"]),
        ("0.5,true", [0.5, True]),
        ('"a,b","1"', ["a,b", "1"]),
        ("[2],[2,1],{ end = 1 }", [[2], [2, 1], {"end": 1}]),
    ],
)
def test_values(text, values):
    assert parse_axis(f"k={text}") == ("k", values)


@pytest.mark.parametrize("text", ["k", "k=", "k=4..2", "k=1..4:0", "k=0.1..0.5", "k=[1,2"])
def test_bad_values(text):
    with pytest.raises(InputError):
        parse_axis(text)


def test_grid_takes_numpy_and_drops_repeats():
    points = grid({"a": np.array([1, 2, 1]), "b": [(1, 2)]})
    assert points == [{"a": 1, "b": [1, 2]}, {"a": 2, "b": [1, 2]}]


@pytest.mark.parametrize(
    "axes", [{}, {"a": []}, {"a": 3}, {"a": "ab"}, {"a": [float("nan")]}, {"a": range(10**18)}]
)
def test_bad_grids(axes):
    with pytest.raises(InputError):
        grid(axes)


@pytest.mark.parametrize(
    ("entry", "after"), [("[0]", [5, 1]), ("[*]", [5, 5]), (".c", [1, 5]), ("[a.b]", [5, 1])]
)
def test_paths_into_lists(entry, after):
    table = changed(TABLE, {f"network.neurons{entry}.k": 5})
    assert [neuron["k"] for neuron in table["network"]["neurons"]] == after
    assert [neuron["k"] for neuron in TABLE["network"]["neurons"]] == [1, 1]


def test_missing_tables_are_made():
    assert changed({}, {'a."b.c".d': 1}) == {"a": {"b.c": {"d": 1}}}


@pytest.mark.parametrize("key", ["", "a..b", "network.neurons[2].k", "network.neurons[0].k.x"])
def test_bad_paths(key):
    with pytest.raises(InputError):
        changed(TABLE, {key: 1})


def point(quality, luts, ram=0, clocks=1, fits=True):
    return Point({}, None, quality, luts=luts, ram_blocks=ram, clocks_per_tick=clocks, fits=fits)


small = st.integers(1, 3)


@given(st.lists(st.builds(point, small, small, small, small, st.booleans()), max_size=12))
def test_front_is_what_nothing_beats(points):
    def costs(p):
        return -p.quality, p.luts, p.ram_blocks, p.clocks_per_tick

    def beats(p, q):
        return costs(p) != costs(q) and all(a <= b for a, b in zip(costs(p), costs(q), strict=True))

    unbeaten = [q for q in points if q.fits and not any(p.fits and beats(p, q) for p in points)]
    assert list(map(costs, pareto_front(points))) == sorted(map(costs, unbeaten))


def test_best_is_highest_or_the_smallest_that_is_enough():
    top, lean, poor = point(0.9, 10, ram=8), point(0.8, 50, ram=1), point(0.1, 1)
    front = pareto_front([poor, point(1.0, 999, fits=False), lean, top])
    room = {"luts": 100, "ram_blocks": 10}
    assert [best_of(front, enough, room) for enough in (None, 0.5, 0.95)] == [top, lean, None]
