"""The `xfm` command."""

import signal
import sys

from ._native import command


def main() -> int:
    # Python would only note a Ctrl-C, and wait for the command to end.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return command(["xfm", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
