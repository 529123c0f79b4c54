"""Runs the binary that XFM names, in a scratch folder."""

import os
import subprocess
from pathlib import Path

import pytest


class Xfm:
    def __init__(self) -> None:
        self.program = str(Path(os.environ["XFM"]).resolve())

    def command(self, script: str, *arguments: str) -> list[str]:
        Path("job.xfm").write_text(script, encoding="utf-8")
        return [self.program, "run", "job.xfm", *arguments]

    def run(self, script: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = self.command(script, *arguments)
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", check=False)

    def output(self, script: str, *arguments: str) -> str:
        done = self.run(script, *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def error(self, script: str, *arguments: str) -> str:
        done = self.run(script, *arguments)
        assert done.returncode == 1, done.stderr
        return done.stderr

    def rows(self, location: str, columns: str = ";") -> list[str]:
        """The lines of CSV for a location, in which NULL is `~`."""
        return self.output(f"source t {columns} target t with (null = '~');", location).splitlines()


@pytest.fixture
def xfm(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Xfm:
    binary = Xfm()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    return binary
