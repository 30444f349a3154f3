"""The quantiser on whole arrays."""

import numpy as np

from neurochip.chip_spec.engine import Words
from neurochip.golden_model.encoder.quantiser.reference import QuantiserReference
from neurochip.golden_model.limits import check_limits


class QuantiserModel(QuantiserReference):
    """A `Model` whose words are `sample` in and `symbol` out."""

    def process(self, words: Words) -> Words:
        check_limits(words, {"sample": self.spec.sample_range})
        samples = np.asarray(words["sample"])
        return {"symbol": np.searchsorted(self.spec.edges, samples, "right").astype(np.int32)}
