"""Jobs on a Dask cluster. The data travels with them, so no file system need be shared."""

import logging
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from neurochip.chip_spec.errors import ToolError
from neurochip.exploration.jobs import Job, Outcome, Runner, code_digest, perform
from neurochip.flow.trial import Trial
from neurochip.formats.folders import files_in

log = logging.getLogger(__name__)
CONNECT_SECONDS = 10.0
_SAME_INSTALL = "install the same neurochip on the scheduler and on every worker"

Contents = dict[str, bytes]
"""The files of a folder by their places in it. A lone file's place is "."."""


@contextmanager
def cluster_runner(trial: Trial, address: str) -> Iterator[Runner]:
    """Leaving the block withdraws the jobs that have not started, and leaves the cluster up."""
    try:
        import distributed
    except ImportError:
        raise ToolError('a cluster needs Dask; run: pip install "neurochip[explore]"') from None
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise ToolError(f"cannot reach a Dask scheduler at {address}: {error}") from None

    def run(jobs: Sequence[Job]) -> Iterator[tuple[int, Outcome]]:
        if not jobs:
            return
        scoring = jobs[0].device is None
        contents = {name: _contents(path) for name, path in trial.files.items() if scoring}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # A task, where `scatter` would lose the data with the worker that held it.
            sent: Any = client.submit(dict, contents, pure=False)
            shared: dict[str, Any] = {"trial": trial, "contents": sent, "code": code_digest()}
            futures = client.map(_perform_there, list(jobs), pure=False, **shared)
        places = {future.key: index for index, future in enumerate(futures)}
        for future in distributed.as_completed(futures, loop=client.loop):
            yield places[future.key], _outcome(future, distributed.KilledWorker)

    with client:
        if not client.nthreads():
            log.warning("The cluster at %s has no workers yet; jobs will wait for one", address)
        yield run


def _contents(data: Path) -> Contents:
    return {str(path.relative_to(data)): path.read_bytes() for path in files_in(data)}


def _outcome(future: Any, killed: type[Exception]) -> Outcome:
    try:
        return future.result()
    except killed:
        return Outcome(error="every worker that tried it died; out of memory?")
    except ToolError:
        raise
    except Exception as error:  # Dask passes on whatever went wrong, on any machine.
        cause = f"{type(error).__name__}: {error}"
        raise ToolError(f"the cluster failed ({cause:.300}); if need be, {_SAME_INSTALL}") from None


def _perform_there(job: Job, trial: Trial, contents: dict[str, Contents], code: str) -> Outcome:
    if code != code_digest():
        raise ToolError(f"a worker has other code or libraries than this machine; {_SAME_INSTALL}")
    with tempfile.TemporaryDirectory(prefix="neurochip-") as folder:
        # The suffix picks the reader.
        copies = {name: Path(folder, name + trial.files[name].suffix) for name in contents}
        for name, copy in copies.items():
            for place, content in contents[name].items():
                (copy / place).parent.mkdir(parents=True, exist_ok=True)
                (copy / place).write_bytes(content)
        outcome = perform(job, trial.moved(copies))
    for name, copy in copies.items():
        if outcome.error:
            outcome = replace(
                outcome, error=outcome.error.replace(str(copy), str(trial.files[name]))
            )
    return outcome
