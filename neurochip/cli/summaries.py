"""Co-simulation reports and estimates as text."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from neurochip.flow.estimate import Estimate
    from neurochip.sim.report import CosimReport


def describe_cosim(report: "CosimReport") -> str:
    run = f"{report.ticks:,} ticks in {report.simulator}, seed {report.seed}"
    if report.first_mismatch:
        waveform = f"\n  Waveform: {report.waveform}" if report.waveform else ""
        return (
            f"Co-simulation FAILED ({run})\n  First mismatch at {report.first_mismatch}{waveform}"
        )
    lines = [f"Co-simulation passed: no mismatch in {run}"]
    if not report.passed:
        lines = [f"Co-simulation INCONCLUSIVE: no output ever changed in {run}"]
    lines += [f"  Not verified: {what}" for what in report.not_verified]
    covered = {"clocks": report.clocks, "longest latency": report.latency_cycles} | report.coverage
    return "\n".join(lines + [f"  {what:32}{count:>12,}" for what, count in covered.items()])


def describe_estimate(estimate: "Estimate") -> str:
    from neurochip.chip_spec.plan import describe_pace

    routed = estimate.fmax_mhz is not None
    how = estimate.provenance
    lines = [f"Resources on {estimate.device}, {how}", f"  {'':14}{'used':>9}{'available':>11}"]
    for label, used, available in estimate.rows():
        share = f"{used / available:7.1%}" if available else ""
        lines.append(f"  {label:14}{used:>9,}{available:>11,} {share}".rstrip())
    pace = describe_pace(
        estimate.clocks_per_tick,
        estimate.overlapped_clocks_per_tick,
        estimate.fewest_clocks_per_tick,
    )
    lines.append(f"  {pace}")
    lines += _by_block(estimate)
    if routed:
        from neurochip.toolchain.timing import describe_path

        lines.append(f"  Highest clock: {estimate.fmax_mhz} MHz")
        lines += describe_path(estimate.critical_path)
    lines.append(f"  {'Fits' if estimate.fits else 'DOES NOT FIT'} {estimate.device}")
    if estimate.folded:
        lines += ['With architecture = "folded":', describe_estimate(estimate.folded)]
    if other := estimate.smaller:
        lines += [
            f'With architecture = "{other.architecture}" it would be smaller, by the quick '
            f"estimate for {other.device}:",
            f"  {other.luts:,} LUTs instead of {other.instead_of_luts:,}. "
            f"RAM blocks: {other.ram_blocks:,}. Clocks per tick: {other.clocks_per_tick:,}",
        ]
    return "\n".join(lines)


def _by_block(estimate: "Estimate") -> list[str]:
    if len(estimate.blocks) < 2:
        return []
    width = max(map(len, estimate.blocks)) + 2
    return [f"  {'By block':{width + 2}}{'LUTs':>7}{'flip-flops':>12}{'RAM blocks':>12}"] + [
        f"    {block:{width}}{used['luts']:>7,}{used['flip_flops']:>12,}{used['ram_blocks']:>12,}"
        for block, used in estimate.blocks.items()
    ]
