"""`xfm fmt` changes the meaning of no example, golden case or imported script.

`$XFM` names the binary, and `$XFM_EXPORTS` may name a folder of more DataStage exports.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# Written apart from the real lexer, so that the two check each other.
TOKEN = re.compile(r"""//[^\r\n]*|/\*.*?\*/|"[^"]*"|'[^']*'|`[^`]*`|[\w$@.]+|[<>=!*]+|\S""", re.DOTALL)
EXPORTS = [ROOT / "tests/fixtures/import", *map(Path, filter(None, [os.environ.get("XFM_EXPORTS")]))]


def xfm(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([os.environ["XFM"], *arguments], capture_output=True, text=True, check=False)


def tokens(script: Path) -> list[str]:
    return [token.rstrip() for token in TOKEN.findall(script.read_text("utf-8"))]


def meaning(script: Path) -> tuple[str, str]:
    """Its links' types and lineage, if it compiles, and its bytecode, if its data is there too."""
    return xfm("explain", script).stdout, xfm("explain", "--bytecode", script).stdout


def format_roughened(folder: Path) -> list[Path]:
    """Spoils the layout of each script that parses, formats it, and holds the result to the original."""
    scripts = [script for script in sorted(folder.rglob("*.xfm")) if xfm("fmt", "--check", script).returncode != 2]
    before = {script: (tokens(script), meaning(script)) for script in scripts}
    for script, (words, _) in before.items():
        script.write_text("".join(word + ("\n" if word.startswith("//") else "  ") for word in words), "utf-8")
    assert xfm("fmt", *scripts).returncode == 0
    assert xfm("fmt", "--check", *scripts).returncode == 0
    for script in scripts:
        assert (tokens(script), meaning(script)) == before[script], script
    compiled = sum(bool(links) for _, (links, _) in before.values())
    print(f"{len(scripts)} scripts, of which {compiled} compile")
    assert compiled > 0
    return scripts


@pytest.mark.parametrize("folder", ["examples", "tests/cases"])
def test_golden_cases_still_pass(tmp_path: Path, folder: str) -> None:
    copy = Path(shutil.copytree(ROOT / folder, tmp_path / "copy"))
    format_roughened(copy)
    ran = xfm("test", copy)
    assert ran.returncode == 0, ran.stdout + ran.stderr


@pytest.mark.parametrize("exports", EXPORTS, ids=lambda folder: folder.name)
def test_imported_scripts(tmp_path: Path, exports: Path) -> None:
    xfm("import", exports, "--out-dir", tmp_path)
    assert xfm("fmt", "--check", tmp_path).returncode == 0
    assert format_roughened(tmp_path) == sorted(tmp_path.rglob("*.xfm"))
