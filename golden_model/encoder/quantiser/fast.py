"""The quantiser on whole arrays."""

import numpy as np

from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.errors import InputError
from neurochip.golden_model.encoder.quantiser.reference import QuantiserReference


class QuantiserModel(QuantiserReference):
    """A `Model` whose words are `sample` in and `symbol` out."""

    def process(self, words: Words) -> Words:
        samples, (least, most) = np.asarray(words["sample"]), self.spec.sample_range
        if samples.size and not least <= samples.min() <= samples.max() <= most:
            raise InputError(f"sample holds a value out of range; it runs from {least} to {most}")
        return {"symbol": np.searchsorted(self.spec.edges, samples, "right").astype(np.int32)}
