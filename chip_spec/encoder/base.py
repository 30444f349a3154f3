"""The `[encoder]` table. Each `type` is a kind of its own, with a folder of that name here."""

import pkgutil
from pathlib import Path
from typing import Any

from neurochip.chip_spec.base import refuse, suggest
from neurochip.chip_spec.stage import Kind, StageSpec


class EncoderSpec(StageSpec):
    """Turns integer samples into what the next stage takes."""

    type: str
    """Which encoder this is."""

    @classmethod
    def variant(cls, table: dict[str, Any]) -> Any:
        """The one subclass in `TYPE/spec.py`, imported only now so that specs load quickly."""
        found = pkgutil.iter_modules([str(Path(__file__).parent)])
        types, given = [module.name for module in found if module.ispkg], table.get("type")
        if given not in types:
            problem = "is required" if given is None else "is no encoder"
            raise refuse("type", given, f"{problem}; {suggest(str(given or ''), types)}")
        module = pkgutil.resolve_name(f"{__package__}.{given}.spec")
        [variant] = (
            member
            for member in vars(module).values()
            if isinstance(member, type(cls)) and issubclass(member, cls) and member is not cls
        )
        return variant


def encoder_kind(type: str, title: str) -> Kind:
    """The record of the encoder `type`, whose classes are `title` + Plan, Model and so on."""
    return Kind(
        name="encoder",
        follows=(None,),
        plan=f"neurochip.chip_spec.encoder.{type}.plan:{title}Plan",
        reference=f"neurochip.golden_model.encoder.{type}.reference:{title}Reference",
        model=f"neurochip.golden_model.encoder.{type}.fast:{title}Model",
        core=f"neurochip.rtl.encoder.{type}.core:{title}Core",
        claims=f"neurochip.rtl.encoder.{type}.claims:watch",
        stimulus=f"neurochip.sim.stimulus.encoder.{type}",
        tally=f"neurochip.kinds.encoder.{type}.tally:count",
        chip=f"neurochip.kinds.encoder.{type}.chip:{title}Chip",
    )
