"""The whole spec: a name, a seed and one kind of core."""

import hashlib
import re
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import field_validator, model_validator

from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.chip_spec.base import Section, refuse, whole
from neurochip.chip_spec.bus import BusSpec
from neurochip.chip_spec.controller.environment import EnvironmentSpec
from neurochip.chip_spec.controller.spec import ControllerSpec
from neurochip.chip_spec.keywords import taken_as
from neurochip.chip_spec.network.spec import NetworkSpec

Kind = Literal["network", "automaton", "controller"]


class Spec(Section):
    """One chip. `name` is its Verilog module."""

    name: str
    seed: Annotated[int, whole(0, 2**63 - 1)] = 0
    network: NetworkSpec | None = None
    automaton: AutomatonSpec | None = None
    controller: ControllerSpec | None = None
    environment: EnvironmentSpec | None = None
    bus: BusSpec | None = None

    @field_validator("name")
    @classmethod
    def _names_a_module(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,63}", name):
            raise ValueError(
                "names the Verilog module, so it must be up to 64 ASCII letters, digits and _, "
                "and not start with a digit"
            )
        if meaning := taken_as(name):
            raise ValueError(f"is {meaning}; choose another, such as {name.lower()}_core")
        return name

    @model_validator(mode="after")
    def _one_core(self) -> Self:
        if (self.network is None) == (self.automaton is None):
            raise refuse("", None, "a spec needs either a [network] or an [automaton]")
        return self

    @model_validator(mode="after")
    def _controller_fits(self) -> Self:
        if self.controller is None:
            if self.environment is not None:
                raise refuse("environment", None, "needs a [controller]")
            return self
        if self.network is None:
            raise refuse("controller", None, "needs a [network] to recognise its images")
        self.controller.check_against(self.network)
        (self.environment or EnvironmentSpec()).check_against(self.controller, self.network)
        return self

    @property
    def kind(self) -> Kind:
        return "controller" if self.controller else "automaton" if self.automaton else "network"

    @cached_property
    def random_start(self) -> int:
        """The generator's first word: the seed, hashed so that near seeds differ at once."""
        digest = hashlib.sha256(str(self.seed).encode()).digest()
        return int.from_bytes(digest[:4], "little") or 1

    @cached_property
    def digest(self) -> str:
        """A hash of everything in the spec, whatever its file's layout and comments."""
        return hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()

    def memory_key(self) -> dict[str, Any]:
        sections = {"network": self.network, "automaton": self.automaton}
        key = {name: section.memory_key() for name, section in sections.items() if section}
        if self.controller and self.network:  # Knowledge is about these images, as they are sensed.
            key["controller"] = self.controller.memory_key()
            key["network"] |= self.network.model_dump(
                mode="json", include={"levels"}, exclude_defaults=True
            )
            key["network"]["outputs"] = list(self.network.output_names)
        return key
