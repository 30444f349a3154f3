"""An automaton's quality: how well it predicts, or how well it tells anomalies."""

from statistics import fmean

from neurochip.chip import open as open_chip
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.spec import Spec
from neurochip.flow.trial import Measure, Score, Trial, f1_score


class AutomatonMeasure(Measure):
    options = "data", "test", "anomalous"

    def name(self, trial: Trial) -> str:
        if trial.anomalous and not trial.test:
            raise InputError("--anomalous needs --test FILE, with normal sequences not in DATA")
        return "detection F1" if trial.anomalous else "prediction accuracy"

    def score(self, spec: Spec, trial: Trial) -> Score:
        return _detection(spec, trial) if trial.anomalous else _prediction(spec, trial)


def _prediction(spec: Spec, trial: Trial) -> Score:
    chip = open_chip(spec)
    result = chip.predict_all(trial.data)
    if trial.test:
        result = chip.predict_all(trial.test, learn=False)
    return {"quality": result.accuracy, "symbols": result.symbols}


def _detection(spec: Spec, trial: Trial) -> Score:
    chip = open_chip(spec)
    chip.learn_all(trial.data)
    flags = []
    for path in trial.test, trial.anomalous:
        flags.append([verdict.anomalous for verdict in chip.detect(path)])
        if not flags[-1]:
            raise InputError(f"{path}: has no sequences")
    normal, anomalous = flags
    precision = sum(anomalous) / max(sum(anomalous) + sum(normal), 1)
    more = {"false_alarms": fmean(normal), "threshold": chip.threshold}
    return f1_score(precision, fmean(anomalous)) | more
