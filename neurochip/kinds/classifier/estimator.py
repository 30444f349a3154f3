"""`neurochip.Classifier`: a chip as a scikit-learn estimator."""

import operator
import os
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from neurochip.chip import open as open_chip
from neurochip.chip_spec.classifier.spec import ClassifierSpec
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike
from neurochip.chip_spec.loading import load
from neurochip.chip_spec.spec import Spec
from neurochip.formats.examples import Examples, classes_of, label_text
from neurochip.kinds.classifier.design import design
from neurochip.toolchain.devices import DEFAULT_DEVICE


class Classifier(ClassifierMixin, BaseEstimator):
    """Designs a chip for the data, and has it learn.

    X is pictures (examples, height, width) of uint8, series (examples, channels, ticks), a table
    (examples, features), or a list of such arrays or of files.

    - `device`: the FPGA that the chip must fit.
    - `passes`: the most passes of each `fit` and `partial_fit`; None for that of `neurochip learn`.
    - `seed`: for the wiring and the order of learning.
    - `spec`: a spec, or its file, to use in place of a design. It brings its own seed.
    - `engine`: "model", or "cxxrtl" for the compiled Verilog.

    Once fitted it has `chip_`, the running chip with its `spec` and `save`; `toml_`, the text of
    the spec if it designed one; and `classes_`, the labels as y had them. `score` is the accuracy.
    """

    def __init__(
        self,
        device: str = DEFAULT_DEVICE,
        *,
        passes: int | None = None,
        seed: int = 0,
        spec: Spec | PathLike | None = None,
        engine: str = "model",
    ) -> None:
        self.device, self.passes, self.seed = device, passes, seed
        self.spec, self.engine = spec, engine

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Start from a blank chip."""
        return self._learn(X, y, None, first=True)

    def partial_fit(self, X: Any, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Go on learning. The first call designs the chip, with a place for each of `classes`."""
        return self._learn(X, y, classes, first=not hasattr(self, "chip_"))

    def predict(self, X: Any) -> NDArray[Any]:
        """The label of each example. It learns nothing."""
        check_is_fitted(self, "chip_")
        verdicts = self.chip_.classify(self._examples(X, None, first=False))
        places = {label_text(label): place for place, label in enumerate(self.classes_.tolist())}
        return self.classes_[[places[name] for name in verdicts.predicted]]

    def _learn(self, X: Any, y: ArrayLike, classes: ArrayLike | None, *, first: bool) -> Self:
        labels = column_or_1d(y, warn=True)
        check_classification_targets(labels)
        examples = self._examples(X, labels, first=first)
        known = [
            labels,
            *([] if classes is None else [classes]),
            *([] if first else [self.classes_]),
        ]
        distinct = np.unique(np.concatenate(known))
        if first:
            spec, self.toml_ = self._spec_for(examples, distinct)
        chip = open_chip(spec, self.engine) if first else self.chip_
        chip.learn(examples, passes=self.passes)
        self.chip_: Any = chip
        self.classes_: NDArray[Any] = distinct
        return self

    def _spec_for(self, examples: Examples, labels: NDArray[Any]) -> tuple[Spec, str | None]:
        if self.spec is not None:
            spec = self.spec if isinstance(self.spec, Spec) else load(self.spec)
            spec.table(ClassifierSpec)
            return spec, None
        classes, _ = classes_of(labels)
        places = np.array([classes.index(name) for name in examples.classes], np.intp)
        widened = replace(examples, classes=classes, codes=places[examples.labelled()])
        found = design(widened, self.device, operator.index(self.seed))
        return found.spec, found.text

    def _examples(self, X: Any, y: ArrayLike | None, *, first: bool) -> Examples:
        if isinstance(X, str | os.PathLike):
            raise InputError("X must be an array or a list; for a folder, use neurochip.open")
        examples = Examples.of(X, y)
        if first:
            self._is_table = examples.modality == "table"
        if self._is_table:  # Checks the number and the names of the features, as pipelines expect.
            table = validate_data(self, X, reset=first, accept_sparse=True, ensure_all_finite=False)
            examples = Examples.of(table, y)
        return examples

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "chip_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """A running engine cannot be pickled, but its spec and state can."""
        state = dict(super().__getstate__())
        if chip := state.get("chip_"):
            state["chip_"] = chip.spec, chip.engine.state(), chip.shuffler, chip.rehearsal
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "chip_" in state:
            spec, learned, *own = state["chip_"]
            self.chip_ = open_chip(spec, self.engine, state=learned)
            self.chip_.shuffler, self.chip_.rehearsal = own
