"""The alarm's widths and stores, and when each part of a word's work is done.

taking the word  the sum over the window, and the mean's total and count, take its surprise
a clock later    the worst, the calmest or the peak takes that sum; a mean's division starts
..               a clock for each bit of the mean, and one to add the calmest window
the last clock   the score is set against the threshold
"""

from neurochip.chip_spec.alarm.spec import FRACTION_BITS, ONE, AlarmSpec
from neurochip.chip_spec.plan import StagePlan
from neurochip.chip_spec.stage import Stage
from neurochip.chip_spec.stores import RegisterStore
from neurochip.chip_spec.words import Field, Layout

PASSED_ON = "predicted", "best", "support", "surprise"
"""The fields of the automaton's result that are part of the alarm's."""

_SCORES = {
    "worst": "a sequence's most surprising window",
    "mean": "a sequence's mean surprise",
    "mean+calmest": "a sequence's mean surprise plus the surprise in its calmest window",
    "rise": "a stream's rise in surprise over its recent peak",
}


class AlarmPlan(StagePlan):
    stalls_on = ()
    blocks = "Score", "Alarm"

    def __init__(self, stage: Stage[AlarmSpec], fed: Layout) -> None:
        self.alarm = alarm = stage.table
        self.surprise_bits = alarm.surprise_max.bit_length()
        self.score_bits = alarm.score_max.bit_length()
        self.mean_bits = self.surprise_bits + FRACTION_BITS
        self.score_cycles = 2 + self.mean_bits if alarm.averages else 2 + alarm.endless
        """From taking a word until its score is in a register."""
        self.latency_cycles = self.score_cycles + 1
        stores = (
            RegisterStore(name, [max(r.most.bit_length(), 1)], init=[r.init], learned=r.learned)
            for name, r in alarm.registers.items()
        )
        super().__init__(stage, *stores)

        self.passed = Layout(**{name: fed[name] for name in PASSED_ON})
        start = Field(1, "begin a new sequence with this word")
        self.word = Layout(**self.passed, start=start, learn=Field(1, "learn the symbol"))
        raised = "a new event has begun" if alarm.endless else "the score has reached the threshold"
        self.result = Layout(
            **self.passed,
            score=Field(self.score_bits, f"{_SCORES[alarm.score]}; {ONE} is one surprise"),
            alarm=Field(1, raised),
        )
        self.summary = f"an alarm on {_SCORES[alarm.score]}"
