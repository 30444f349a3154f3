"""Small forming controllers of odd sizes, in which places are scarce and promises saturate."""

import numpy as np

import neurochip


def random_table(seed):
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    sensors, bits = [], {}
    for index in range(pick(1, 2, 3, 5)):
        count, sensor = pick(2, 3, 8, 11, 32), {"name": f"m{index}"}
        if pick(True, True, False):
            edges = np.sort(rng.choice(199, count - 1, replace=False)) / 100 - 0.99
            sensor |= {"range": [-1, 1], "edges": edges.tolist()}
        else:
            sensor |= {"range": [-1, count - 2]}
        sensors.append(sensor)
        bits[sensor["name"]] = (count - 1).bit_length()
    grids = []
    for _ in range(pick(1, 2, 3, 7, 13)):
        names = rng.permutation(list(bits))[: pick(1, 2, 4)].tolist()
        used = {name: int(rng.integers(bits[name])) + 1 for name in names}
        widths = {name: 1 << bits[name] - used[name] for name in names}
        grids.append(
            {
                "bands": {name: 1 << count for name, count in used.items()},
                "offsets": {n: int(rng.integers(1 - w, w)) for n, w in widths.items()},
                "places": 1 << int(rng.integers(min(sum(used.values()), 4) + 1)),
            }
        )
    controller = {
        "type": "forming",
        "actions": pick(2, 3, 5, {"up": 6, "down": 1, "rest": 3, "go": 0}),
        "grids": grids,
        "form_at": pick(1, 2, 3),
        "hope": pick(0, 3, -2),
        "horizon": pick(1, 4, 64),
        "trace": pick(1, 2, 8),
        "inertia": pick(1, 4),
        "share": pick(True, False),
        "explore": pick(0.2, 0.6),
        "settle": pick(2, 16),
        "halvings": pick(0, 1, 3),
        "experience": pick(2, 8, 32),
        "replays": pick(1, 2, 3),
        "replay_steps": pick(2, 3, 4),
        "reward_scale": 1,
        "reward_bits": pick(4, 9, 14),
        "promise_bits": pick(4, 7, 12),
    }
    encoder = {"type": "sensors", "sample_bits": pick(5, 8), "sensors": sensors}
    return {"name": "forming", "seed": seed, "encoder": encoder, "controller": controller}


def random_spec(seed):
    return neurochip.parse(random_table(seed))


def counter(grids, states=16, **keys):
    """A controller of two actions whose one measurement, `n`, is a whole number."""
    encoder = {"type": "sensors", "sensors": [{"name": "n", "range": [0, states - 1]}]}
    controller = {"type": "forming", "actions": 2, "grids": grids, "experience": 16} | keys
    return neurochip.parse({"name": "counter", "encoder": encoder, "controller": controller})
