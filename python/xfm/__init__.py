"""IBM DataStage's Transformer stage as a small language. `Job` runs a script here, and `xfm.spark` on a cluster."""

from ._errors import Error, JobWarning, RunError, ScriptError, UsageError
from ._job import Function, Job
from ._native import VERSION
from ._results import Result, Stream, Summary

__version__ = VERSION
__all__ = [
    "Error",
    "Function",
    "Job",
    "JobWarning",
    "Result",
    "RunError",
    "ScriptError",
    "Stream",
    "Summary",
    "UsageError",
]
