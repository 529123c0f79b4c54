"""Runs the examples of the Python and Spark pages: `file=NAME` blocks are written, and `pycon` blocks are doctests."""

import doctest
import re
import shutil
from pathlib import Path

import pytest
from conftest import ROOT


@pytest.mark.parametrize("page", ["python", "spark"])
def test_a_pages_examples_hold(
    page: str, tmp_path: Path, request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch
) -> None:
    path = ROOT / "docs" / f"{page}.md"
    blocks = re.findall(r"^```(.*?)\n(.*?)^```$", path.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    for info, content in blocks:
        if "file=" in info:
            (tmp_path / info.partition("file=")[2]).write_text(content, encoding="utf-8")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    session = "\n".join(content for info, content in blocks if info == "pycon")
    names = {"spark": request.getfixturevalue("spark")} if page == "spark" else {}
    test = doctest.DocTestParser().get_doctest(session, names, page, str(path), 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert attempted
    assert not failed
