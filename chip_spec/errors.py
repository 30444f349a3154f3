"""Failures that users can act on. The command line prints them without a traceback."""


class NeurochipError(Exception):
    """Base of every expected failure."""

    exit_status = 2


class InputError(NeurochipError, ValueError):
    """A spec, file or argument is wrong."""


class ToolError(NeurochipError):
    """An outside program or an optional package is missing, or it failed."""


class CheckFailed(NeurochipError):
    """The work was done and the answer is no: a mismatch, a misfit, a missed clock."""

    exit_status = 1
