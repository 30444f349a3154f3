import pytest

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.network.layer import LayerPlan
from neurochip.sim.environments.senses import senses_of
from tests.generators.chips import CHAINS, random_chip
from tests.generators.tiny_specs import words_of


@pytest.mark.parametrize("chain", CHAINS)
def test_the_default_stimulus_gives_every_field_of_the_word(chain):
    spec = random_chip(chain, 0)
    plan = ChipPlan(spec)
    assert isinstance(plan.stages.get("network"), LayerPlan) == ("layer" in chain)
    assert len(plan.encode(words_of(spec, 60))) == 60


def test_no_plant_drives_a_controller_through_an_encoder_of_samples():
    with pytest.raises(InputError, match='not the samples of a "pixels"'):
        senses_of(random_chip("pixels+parallel+controller", 0))
