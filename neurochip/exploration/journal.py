"""Finished jobs on disk, each under a hash of everything that its figures depend on."""

import hashlib
import json
from pathlib import Path

from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import write_text
from neurochip.exploration.jobs import Job, Outcome, code_digest
from neurochip.flow.trial import Trial
from neurochip.formats.folders import data_digest, files_in


class Journal:
    """Scores and costs are kept apart, so other data leaves costs standing, and the reverse.

    Failures are never kept. Nor are scores in a user's own environment, which may read anything.
    """

    def __init__(self, folder: Path, trial: Trial, tools: dict[str, str]) -> None:
        self._folder, self._trial, self._tools = folder, trial, tools
        self._stamps = self._file_stamps()
        self._inputs = trial.given | {name: data_digest(path) for name, path in trial.files.items()}
        self._code = code_digest()

    def recall(self, job: Job) -> Outcome | None:
        try:
            return Outcome(dict(json.loads(self._path(job).read_bytes())))
        except (OSError, TypeError, ValueError):  # Absent or damaged: do the job again.
            return None

    def keep(self, job: Job, outcome: Outcome) -> None:
        if job.device is None:
            for path, stamp in self._file_stamps().items():
                if stamp != self._stamps.get(path):
                    raise InputError(f"{path}: changed during the sweep; run it again")
        if outcome.error is None and (job.device or not self._trial.environment):
            write_text(self._path(job), json.dumps(outcome.figures))

    def _path(self, job: Job) -> Path:
        circumstances = (job.device, job.method, self._tools) if job.device else self._inputs
        key = repr((self._code, job.spec.digest, circumstances))
        return self._folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"

    def _file_stamps(self) -> dict[Path, tuple[int, int, int]]:
        stats = {
            path: path.stat() for data in self._trial.files.values() for path in files_in(data)
        }
        return {path: (s.st_ino, s.st_size, s.st_mtime_ns) for path, s in stats.items()}
