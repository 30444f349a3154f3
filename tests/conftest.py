import json
import os
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from neurochip.chip_spec.errors import ToolError
from neurochip.cli import run_command
from neurochip.sim.simulators import simulator_version

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    """Only Verilator may be missing, as some systems have none new enough; and never in CI."""
    if item.get_closest_marker("verilator") and not os.environ.get("CI"):
        try:
            simulator_version("verilator")
        except ToolError as error:
            pytest.skip(str(error))


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs `neurochip ARGUMENTS` in this process, in a folder of the test's own."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        status = run_command([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return run
