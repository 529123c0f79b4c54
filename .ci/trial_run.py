"""Run an imported script on a few made-up rows, to see that it does more than compile."""

import re
import subprocess
from pathlib import Path

SOURCE = re.compile(r"^source (\S+) from (.*?)(?:;$|\{\n(.*?)^\})", re.MULTILINE | re.DOTALL)
COLUMN = re.compile(r"^ +(`.*?`|\S+) +(\w+)(.*);$", re.MULTILINE)
REQUIRED_PARAMETER = re.compile(r"^param (\S+) +(\w+);$", re.MULTILINE)
ROWS = 3
# A job may be designed to stop on rows like these.
DESIGNED_STOPS = ("has no match", "abort_after")


def option(text: str, name: str) -> str | None:
    found = re.search(rf'\b{name} = (?:"(.*?)"|(\w+))', text)
    return found and (found[2] or found[1])


def value(kind: str, row: int, form: str | None) -> str:
    """The same row gives the same key in every source, so that joins and lookups match."""
    day, clock = "%yyyy-%mm-%dd", "%hh:%nn:%ss"
    usual = {"Date": day, "Time": clock, "Timestamp": f"{day} {clock}"}.get(kind)
    if usual is None:
        return {"VarBinary": "01", "Bit": "1"}.get(kind, str(row))
    tags = {"yyyy": "2024", "mmm": "Jan", "mm": "01", "dd": f"0{row}", "hh": "09", "nn": "05", "ss": "00"}
    return re.sub("%(" + "|".join(tags) + ")", lambda tag: tags[tag[1]], form or usual)


def made_up_file(options: str, block: str, names: list[str]) -> str:
    """`names` are for a source that declares no columns."""
    columns = COLUMN.findall(block) or [(name, "VarChar", "") for name in names or ["A"]]
    is_fixed = "width = " in block
    delimiter = "" if is_fixed else (option(options, "delimiter") or ",").replace("tab", "\t")
    lines = [delimiter.join(name.strip("`") for name, _, _ in columns)]
    if option(options, "header") == "false":
        lines *= int(option(options, "skip") or 0)
    for row in range(1, ROWS + 1):
        fields = []
        for _, kind, own in columns:
            form = option(own, "format") or option(options, f"{kind.lower()}_format")
            fields.append(value(kind, row, form).rjust(int(option(own, "width") or 0)))
        lines.append(delimiter.join(fields))
    return "\n".join(lines) + "\n"


def names_read(script: str, link: str, is_first: bool) -> list[str]:
    """The columns read from a link. The first source also gets those that are read further on and that no stage makes."""
    code = re.sub(r'//.*|".*?"', "", script).upper()
    names = set(re.findall(rf"\b{re.escape(link.upper())}\.(\w+)", code))
    if is_first:
        further = re.findall(r"\w\.([A-Z]\w*)", code)
        names.update(name for name in further if not is_made(name, code))
    return sorted(names)


def is_made(name: str, code: str) -> bool:
    first_use = next(line for line in code.splitlines() if re.search(rf"\b{name}\b", line))
    return first_use.split()[0] == name and "=" in first_use and f".{name}" not in first_use


def trial_run(xfm: Path, script: Path) -> str | None:
    """Gives what went wrong, if anything."""
    text, folder = script.read_text(), script.with_suffix("")
    folder.mkdir()
    command: list[str | Path] = [xfm, "run", script, "--out-dir", folder]
    for number, (link, options, block) in enumerate(SOURCE.findall(text)):
        path = folder / f"input-{number}.txt"
        path.write_text(made_up_file(options, block, names_read(text, link, number == 0)))
        command += ["-i", f"{link.strip('`')}={path}"]
    for name, kind in REQUIRED_PARAMETER.findall(text):
        command += ["-p", f"{name}={value(kind, 1, None)}"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    if any(len(path.read_text().splitlines()) > 1 for path in folder.glob("*_rejects.csv")):
        return f"a source cannot read its rows:\n{result.stderr}"
    is_designed = result.returncode == 1 and any(stop in result.stderr for stop in DESIGNED_STOPS)
    return None if result.returncode == 0 or is_designed else result.stderr
