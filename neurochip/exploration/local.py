"""Jobs on this machine's cores, in worker processes that run this module.

`multiprocessing` would run the user's script again in each worker, leave its resource tracker
behind, and lose the whole pool when one point runs out of memory.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager, suppress
from queue import LifoQueue
from threading import Lock

import psutil

from neurochip.exploration.jobs import Job, Outcome, Runner, perform
from neurochip.flow.trial import Trial


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def local_runner(trial: Trial, count: int) -> Iterator[Runner]:
    """Up to `count` workers, started as needed. However the block ends, none outlives it."""
    if count == 1:
        yield lambda jobs: enumerate(perform(job, trial) for job in jobs)
        return
    idle: LifoQueue[_Worker] = LifoQueue()

    def lend(job: Job) -> Outcome:
        worker = idle.get()
        try:
            return worker.perform(job, trial)
        finally:
            idle.put(worker)

    def run(jobs: Sequence[Job]) -> Iterator[tuple[int, Outcome]]:
        futures = {threads.submit(lend, job): index for index, job in enumerate(jobs)}
        return ((futures[future], future.result()) for future in as_completed(futures))

    with ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="neurochip-"))
        threads = ThreadPoolExecutor(count)
        stack.callback(threads.shutdown, cancel_futures=True)
        for _ in range(count):
            worker = _Worker(scratch)
            stack.callback(worker.close)
            idle.put(worker)
        yield run


class _Worker:
    """One process, replaced if it dies. Its temporary files go in `scratch`."""

    def __init__(self, scratch: str) -> None:
        self._scratch, self._lock, self._closed = scratch, Lock(), False
        self._process: subprocess.Popen[bytes] | None = None

    def perform(self, job: Job, trial: Trial) -> Outcome:
        with self._lock:
            if self._closed:
                return Outcome(error="interrupted")
            process = self._process = self._process or self._start()
        assert process.stdin and process.stdout
        try:
            pickle.dump((job, trial), process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            self._end()
            return Outcome(error=f"its worker died (status {process.returncode}); out of memory?")

    def _start(self) -> "subprocess.Popen[bytes]":
        paths = os.pathsep.join(path or "." for path in sys.path)
        return subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"TMPDIR": self._scratch, "PYTHONPATH": paths},
        )

    def close(self) -> None:
        self._closed = True
        self._end()

    def _end(self) -> None:
        with self._lock, suppress(BrokenPipeError):
            process, self._process = self._process, None
            if process:
                with process:
                    _kill_tree(process.pid)


def _kill_tree(pid: int) -> None:
    """Each process is stopped before its children are listed, so that it can start no more."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        process.suspend()
        for child in process.children():
            _kill_tree(child.pid)
        process.kill()


def _serve() -> None:
    """Answer jobs until the input closes, as it does if the sweep is killed."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # An environment's own prints must not land among the answers.
    while requests.peek(1):
        job, trial = pickle.load(requests)
        try:
            outcome = perform(job, trial)
        except Exception:
            outcome = Outcome(error=traceback.format_exc())
        pickle.dump(outcome, answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
