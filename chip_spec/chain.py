"""The plan of a whole chip, from those of its stages."""

from collections.abc import Mapping
from functools import cached_property

from neurochip.chip_spec.engine import TICK, State, Words
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.plan import Plan, StagePlan
from neurochip.chip_spec.spec import Spec
from neurochip.chip_spec.state_map import StateMap
from neurochip.chip_spec.stores import Rows
from neurochip.chip_spec.words import Layout, Payloads


class LinkPlan(Plan):
    """A stage and the rest of the chain as one core.

    The rest takes the fields that `first` gives from there. Its others, the *side* fields, are
    part of the link's own word, and travel beside `first`.

    A core's results cannot be held back, so the link lets a word in only when the rest is sure to
    be ready for it. That is one word at a time, unless it `streams`: then words follow each other
    up to one that may stall the rest.
    """

    def __init__(self, first: StagePlan, rest: Plan, repeats: int) -> None:
        self.first, self.rest, self.repeats = first, rest, repeats
        self.skips = TICK in first.result
        if "last" in first.word or (self.skips and "last" in first.result):
            raise InputError(f"{first.stage.name}: packets must go straight to the last stage")
        self.side = Layout(**{k: field for k, field in rest.word.items() if k not in first.result})
        fields = first.word | self.side
        fields["learn"] = fields.pop("learn")  # It is the top bit of every word.
        self.word, self.result = Layout(**fields), rest.result
        self.summary = f"{first.summary}, feeding {rest.summary}"
        named = {**first.columns, **rest.columns}
        self.columns = {k: names for k, names in named.items() if k in self.word | self.result}
        self.packet_words = rest.packet_words
        self.sweep_cycles = max(first.sweep_cycles, rest.sweep_cycles)

        plain = repeats == 1 and not self.skips and first.fixed_latency
        foreseen = rest.stalls_on is not None and set(rest.stalls_on) <= set(self.side)
        self.streams = plain and foreseen and first.stalls_on == () and first.packet_words == 1
        self.fixed_latency = plain and rest.fixed_latency

        passing = first.latency_cycles + (repeats > 1) + (repeats - 1) * first.clocks_per_tick
        self.latency_cycles = passing + rest.latency_cycles
        if self.streams:
            self.stalls_on, self.spacing_cycles = rest.stalls_on, rest.spacing_cycles
            self.clocks_per_tick = rest.clocks_per_tick + passing * bool(rest.stalls_on)
        else:
            # A skipped word's result must not overtake, so then the rest is left to finish.
            resting = rest.clocks_per_tick + rest.latency_cycles * self.skips
            own = (repeats > 1) + repeats * first.clocks_per_tick
            self.clocks_per_tick = max(passing + resting, own)
            self.spacing_cycles = max(
                passing + (resting if self.skips else rest.spacing_cycles), own
            )


class ChipPlan(Plan):
    """The stages of a spec as one core, with the learned part of `state` as power-up contents."""

    def __init__(self, spec: Spec, state: State | None = None) -> None:
        self.spec = spec
        self.stages: dict[str, StagePlan] = {}
        fed = Layout()
        for stage in spec.stages:
            plan = self.stages[stage.name] = stage.kind.load("plan")(stage, fed)
            fed = Layout(**{name: field for name, field in plan.result.items() if name != TICK})
            if state is not None:
                plan.preload(state[stage.name])

        *earlier, self.last = self.stages.values()
        self.links: list[LinkPlan] = []
        """For each stage but the last."""
        whole: Plan = self.last
        for first, following in reversed(list(zip(earlier, spec.stages[1:], strict=True))):
            self.links.insert(0, whole := LinkPlan(first, whole, following.repeats))
        for name in Plan.__annotations__:
            setattr(self, name, getattr(whole, name))

    def decode(self, payloads: Payloads) -> Words:
        return self.last.decode(payloads)

    def encode_results(self, results: Words) -> Payloads:
        return self.last.encode_results(results)

    def pack(self, state: State) -> dict[str, Rows]:
        """The contents of every stage's stores."""
        return {name: plan.pack(state[name]) for name, plan in self.stages.items()}

    def unpack(self, rows: Mapping[str, Rows]) -> State:
        return {name: plan.unpack(rows.get(name, {})) for name, plan in self.stages.items()}

    def configuration(self) -> list[int]:
        """The words for the port `config_word`, if there is one."""
        return self.last.configuration() if self.config else []

    @cached_property
    def state_map(self) -> StateMap:
        return StateMap({name: plan.stores.values() for name, plan in self.stages.items()})
