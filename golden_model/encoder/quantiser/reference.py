"""The quantiser's rule, a sample at a time."""

import numpy as np

from neurochip.chip_spec.encoder.quantiser.spec import QuantiserSpec
from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.stage import Stage
from neurochip.golden_model.encoder.stateless import Stateless


class QuantiserReference(Stateless):
    """A `Model` with no state: the symbol is the number of edges that the sample has reached."""

    def __init__(self, stage: Stage[QuantiserSpec]) -> None:
        self.spec = stage.table

    def process(self, words: Words) -> Words:
        samples = np.asarray(words["sample"]).tolist()
        symbols = [sum(sample >= edge for edge in self.spec.edges) for sample in samples]
        return {"symbol": np.array(symbols, np.int32)}
