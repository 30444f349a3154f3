import numpy as np

from neurochip.chip_spec.network.inputs import Level
from neurochip.golden_model.network.levels import Ranges


def test_an_edge_belongs_to_the_range_above_and_nan_to_none():
    ranges = Ranges(Level(column="x", edges=(0, 1)).ranges.values())
    values = np.array([-np.inf, -5e-324, -0.0, np.nextafter(1, 0), 1, np.inf, np.nan])
    assert ranges.contain(values).astype(int).tolist() == [
        [1, 1, 0, 0, 0, 0, 0],
        [0, 0, 1, 1, 0, 0, 0],
        [0, 0, 0, 0, 1, 1, 0],
    ]
