"""Whether a spec that is being designed leaves room on a device."""

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.spec import Spec
from neurochip.flow import quick
from neurochip.flow.estimate import available_on
from neurochip.toolchain.devices import device_named

_LOGIC_SHARE = 0.8  # Room for the error of the quick estimate, and for routing.


def fits_easily(spec: Spec, device: str) -> bool:
    """By the quick estimate. A family that has none is counted as an ECP5, which takes no less."""
    part = device_named(device)
    family = part.family if part.family in quick.FAMILIES else "ecp5"
    used = quick.resources_of(quick.tally_of(ChipPlan(spec), family))
    return all(
        (getattr(used, key) or 0) <= room * (1 if key.endswith("blocks") else _LOGIC_SHARE)
        for key, room in available_on(part).items()
    )
