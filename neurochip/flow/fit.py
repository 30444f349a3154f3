"""Whether a spec that is being designed leaves room on a device."""

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.spec import Spec
from neurochip.flow import quick
from neurochip.flow.estimate import available_on
from neurochip.toolchain.cells import Resources
from neurochip.toolchain.devices import device_named

_LOGIC_SHARE = 0.8  # Room for the error of the quick estimate, and for routing.


def likely_use(spec: Spec, device: str) -> Resources:
    """By the quick estimate. A family that has none is counted as an ECP5, which takes no less."""
    family = device_named(device).family
    plan = ChipPlan(spec)
    return quick.resources_of(quick.tally_of(plan, family if family in quick.FAMILIES else "ecp5"))


def fits_easily(spec: Spec, device: str) -> bool:
    used = likely_use(spec, device)
    return all(
        (getattr(used, key) or 0) <= room * (1 if key.endswith("blocks") else _LOGIC_SHARE)
        for key, room in available_on(device_named(device)).items()
    )
