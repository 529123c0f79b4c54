"""The exceptions. The text of each is what the `xfm` command prints."""


class Error(Exception):
    """The base of xfm's exceptions."""

    __module__ = "xfm"


class ScriptError(Error):
    """The script does not compile, does not fit its data's columns, or cannot run by partition."""

    __module__ = "xfm"


class UsageError(Error):
    """The run was asked for wrongly: an unknown link, or a parameter with no value."""

    __module__ = "xfm"


class RunError(Error):
    """The data or the machine failed the run. No file was created or replaced.

    `message` is the text's one-line summary. `source` is the file or input of the row that failed, and `line` its line
    there, where a table's first row is line 2.
    """

    __module__ = "xfm"

    def __init__(self, text: str, message: str = "", source: str | None = None, line: int | None = None) -> None:
        super().__init__(text)
        self.message = message
        self.source = source
        self.line = line


class JobWarning(UserWarning):
    """What the compiler or a finished run has to say about a job that it did not stop."""

    __module__ = "xfm"
