"""Templates: entries of `neurons` that stand for many neurons."""

from neurochip.chip_spec.network.templates.automaton import Automaton
from neurochip.chip_spec.network.templates.knowledge import Knowledge
from neurochip.chip_spec.network.templates.library import (
    LIBRARY,
    Bank,
    Grid,
    Layers,
    Random,
    Ring,
    Spatial,
    Spatiotemporal,
    Succession,
    Template,
)

LIBRARY["automaton"] = Automaton
LIBRARY["knowledge"] = Knowledge

__all__ = [
    "Automaton",
    "Bank",
    "Grid",
    "Knowledge",
    "Layers",
    "Random",
    "Ring",
    "Spatial",
    "Spatiotemporal",
    "Succession",
    "Template",
]
