"""Images of release 0.1.0, whose successions had plain windows and whose holds no discount."""

from dataclasses import replace

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.controller.plan import ControllerPlan
from neurochip.chip_spec.engine import State
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.network.templates.windows import with_lasting_window, with_plain_window
from neurochip.chip_spec.spec import Spec
from neurochip.chip_spec.words import Layout
from neurochip.golden_model.chain import model_of
from neurochip.golden_model.network.migration import Rewiring

_CHAINS = {"network"}, {"automaton"}, {"network", "controller"}


def first_plan(spec: Spec) -> ChipPlan | None:
    """A plan whose stores are as that release laid them out, if it had such a chip."""
    if {stage.name for stage in spec.stages} not in _CHAINS:
        return None
    if spec.network:
        spec = spec.replace(network=_unlatched(spec.network).replace(lanes=1))
    plan = ChipPlan(spec)
    if isinstance(controller := plan.last, ControllerPlan):
        gain, rows = controller.word["reward"], dict(controller.running)
        rows.pop("gain_fraction", None)
        controller.outcome = Layout(later=controller.outcome["later"], gain=gain)
        controller.running = running = Layout(**rows | {"gain": gain})
        widths = [field.bits for field in running.values()]
        controller.stores |= {
            "outcomes": replace(controller.ram("outcomes"), width=controller.outcome.size),
            "running": replace(controller.registers("running"), widths=widths),
        }
    return plan


def migrated(state: State, first: ChipPlan, spec: Spec) -> State:
    """As a state file of that release is read. What it did not have starts blank."""
    if spec.network and first.spec.network:
        saved = first.spec.network.model_dump(include={"inputs", "neurons"})
        state = state | {"network": Rewiring(saved, spec.network).migrate(state["network"])}
    return {stage: blank | state[stage] for stage, blank in model_of(spec).state().items()}


def _unlatched(network: NetworkSpec) -> NetworkSpec:
    named = {neuron.name: neuron for neuron in network.neurons}
    plain = [with_plain_window(neuron, named.get) for neuron in network.neurons]
    rewired = (neuron for neuron in plain if neuron is not named[neuron.name])
    latches = {part.name for neuron in rewired for part in with_lasting_window(neuron)[:-1]}
    return network.replace(neurons=[neuron for neuron in plain if neuron.name not in latches])
