import json
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

import neurochip
from neurochip.exploration import cluster
from tests.exploration.explore_cases import QUICK, running, verse, wait_for, write
from tests.generators.series import shapes, small_spec, write_folder

CONTROLLER = """name = "plant"
[network]
inputs = ["x"]
neurons = [{ name = "seen", train_at = 0, synapses = [{ from = "x" }] }]
[controller]
actions = 2
[environment]
options = { fate = "live" }
"""
PLANT = """import os, subprocess, sys

class Plant:
    def __init__(self, fate):
        print("talks on standard output")
        if fate == "die":
            os._exit(9)
        if fate == "hang":
            child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
            open("hanging", "w").close()
            child.wait()

    def reset(self, seed=None):
        return [1], {}

    def step(self, action):
        return [1], 2.0, True, False, {}
"""
OWN = "--environment", "plant.py:Plant", "--steps", "8"


@pytest.fixture
def plant(cli):
    write("plant.py", PLANT)
    return write("chip.toml", CONTROLLER)


def test_a_worker_that_dies_costs_one_point(cli, plant):
    before = set(psutil.Process().children())
    vary = "--vary", "environment.options.fate=die,live"
    dead, alive = cli("explore", plant, *vary, *OWN, *QUICK, "--jobs", 2).json["points"]
    assert "died (status 9)" in dead["error"]
    assert alive["quality"] == 2
    assert set(psutil.Process().children()) <= before


def test_ctrl_c_in_python_leaves_no_process(plant):
    script = (
        "import neurochip, signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "neurochip.explore('chip.toml', {'environment.options.fate': ['hang', 'live']}, "
        "environment='plant.py:Plant', method='quick', jobs=2)"
    )
    with running([sys.executable, "-c", script], stderr=subprocess.DEVNULL) as sweep:
        wait_for(Path("hanging").exists)
        family = sweep.children(recursive=True)
        assert len(family) == 3
        sweep.send_signal(signal.SIGINT)
        sweep.wait(60)
    wait_for(lambda: not any(p.is_running() and p.status() != "zombie" for p in family), 10)


def test_an_interrupted_sweep_goes_on_to_the_same_points(cli):
    arguments = "explore", *verse(), "--vary", "automaton.delays=1..100", *QUICK
    command = [sys.executable, "-m", "neurochip", *arguments, "--jobs", "2"]
    with running(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as sweep:
        wait_for(lambda: any(Path("explore/done").glob("*.json")))
        sweep.send_signal(signal.SIGINT)
        assert sweep.wait(60) == 130
        assert b"Traceback" not in sweep.stderr.read()
    kept = {path: path.stat().st_mtime_ns for path in Path("explore/done").glob("*.json")}
    resumed = cli(*arguments, "--jobs", 1).json
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    assert resumed["points"] == cli(*arguments, "--jobs", 1, "-o", "whole").json["points"]


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    """A client of a real scheduler with two workers, on loopback, in a folder that has no data."""
    distributed = pytest.importorskip("distributed")
    folder = tmp_path_factory.mktemp("cluster")
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    shared += ["--scheduler-file", "scheduler.json"]
    worker = ["worker", "--no-nanny", "--nthreads", "1", "--local-directory", "."]
    with ExitStack() as stack:
        members = []
        for role in ["scheduler", "--port", "0"], worker, worker:
            command = [sys.executable, "-m", "dask", *role, *shared]
            process = running(command, cwd=folder, stderr=subprocess.DEVNULL)
            members.append(stack.enter_context(process))
        file = folder / "scheduler.json"
        address = json.loads(wait_for(lambda: file.exists() and file.read_text()))["address"]
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        assert {c.laddr.ip for m in members for c in m.net_connections()} == {"127.0.0.1"}
        yield client


def test_a_cluster_finds_what_this_machine_does(cli, scheduler):
    arguments = "explore", *verse(), "--vary", "automaton.delays=0..8", *QUICK
    arguments += "--vary", "automaton.alphabet=abcdr,abcd"
    there = cli(*arguments, "--cluster", scheduler.scheduler.address).json
    assert there["points"] == cli(*arguments, "--jobs", 1, "-o", "here").json["points"]
    assert there["points"][3]["error"].startswith("input.txt, line 1")
    done = scheduler.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(done) == 2 and min(done.values()) > 0
    assert cli(*arguments, "--cluster", scheduler.scheduler.address).json["resumed"] == 8


def test_a_folder_of_examples_travels_to_the_cluster(cli, tmp_path, scheduler):
    small_spec(tmp_path)
    write_folder(tmp_path / "data", *shapes(8))
    arguments = "explore", "chip.toml", "data", "--vary", "seed=0,1", "--method", "quick", "--json"
    there = "--cluster", scheduler.scheduler.address
    assert [point["quality"] for point in cli(*arguments, *there).json["points"]] == [1, 1]
    (tmp_path / "data/up/16.csv").write_text("x\n1\n")
    assert "data/up/16.csv: has 1 channels" in cli(*arguments, *there).err


def test_an_own_environment_travels_to_the_cluster(cli, plant, scheduler):
    there = "--cluster", scheduler.scheduler.address
    assert (
        cli("explore", plant, "--vary", "seed=1", *OWN, *QUICK, *there).json["best"]["quality"] == 2
    )


def test_workers_with_other_code_are_refused(cli, scheduler, monkeypatch):
    monkeypatch.setattr(cluster, "code_digest", lambda: "another release")
    there = "--cluster", scheduler.scheduler.address
    outcome = cli("explore", *verse(), "--vary", "seed=1", *QUICK, *there)
    assert outcome.status == 2
    assert "other code" in outcome.err


def test_a_scheduler_that_does_not_answer(cli, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(neurochip.ToolError, match="cannot reach"):
            neurochip.explore(
                verse()[0], {"seed": [1]}, "input.txt", method="quick", cluster=address
            )
