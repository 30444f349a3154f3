"""Which claims are made of a spec."""

from neurochip.chip_spec.spec import Spec
from neurochip.rtl.automaton import AutomatonCore
from neurochip.rtl.automaton.claims import RANKING, watch_automaton
from neurochip.rtl.bus.lossless import full_rate_credits
from neurochip.rtl.controller import ControllerCore
from neurochip.rtl.controller import claims as controller
from neurochip.rtl.cores import core_of
from neurochip.rtl.formal.monitor import Monitor
from neurochip.rtl.formal.one_row import watch_row
from neurochip.rtl.formal.streams import watch_adapter, watch_streams
from neurochip.rtl.lib.storage import Ram
from neurochip.rtl.network.claims import watch_folded, watch_parallel
from neurochip.rtl.network.folded import FoldedCore
from neurochip.rtl.network.parallel import ParallelCore


def monitors_of(spec: Spec) -> list[Monitor]:
    """One for the core, and one for its stream adapter if it has a bus."""
    core, monitor = core_of(spec), Monitor()
    progress = None
    ignored: tuple[str, ...] = ()
    if isinstance(core, ParallelCore):
        watch_parallel(monitor, core)
    elif isinstance(core, FoldedCore):
        progress = watch_folded(monitor, core)
    elif isinstance(core, AutomatonCore):
        watch_automaton(monitor, core)
        ignored = RANKING
    else:
        for ram in core.stores:
            if isinstance(ram, Ram):
                watch_row(monitor, ram)
        monitor.drive(core)
        if isinstance(core, ControllerCore):
            progress, ignored = controller.controller_progress(monitor, core), controller.IGNORED
    watch_streams(monitor, core, progress, *ignored)
    if not spec.bus:
        return [monitor]
    adapter = Monitor()
    credits = full_rate_credits(core.latency_cycles, core.spacing_cycles)
    watch_adapter(adapter, credits, core.packet_words)
    return [monitor, adapter]
