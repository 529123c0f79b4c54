"""Times `xfm lsp` on scripts of 5,000 lines: python3 benches/editor.py target/release/xfm

Each request follows a keystroke, so its time includes sending the whole text and checking it again.
"""

import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

LINES, REPEATS = 5000, 3
PAUSE_SECONDS = 0.015
URI = "untitled:job.xfm"


def transformer(number: int, variables: int, columns: int) -> list[str]:
    """It reads the link of the transformer before it."""
    link = f"link{number}"
    formulas = [
        'If IsNull({link}.Col{column}) Then "none" Else UpCase(Trim({link}.Col{column}))',
        'Left(svText{previous}, 3) : "-é-" : Field(Col{column}, "/", 2)',
        'If Len(svText{previous}) > Limit And Amount >= 10.5 Then svText{previous} Else PadString("x", " ", 3)',
    ]
    lines = [f"transformer T{number} from {link} {{", "    stage {"]
    for index in range(variables):
        formula = formulas[index % 3].format(link=link, column=index % columns, previous=index - 1)
        lines.append(f"        svText{index} = {formula};")
    lines += ["    }", f"    output link{number + 1} where Amount > 0 {{", f"        {link}.*;"]
    lines += [f"        Col{index} = svText{index % variables} : Col{index};" for index in range(columns)]
    return [*lines, "    }", "}"]


def script(variables: int, columns: int) -> str:
    lines = ['use "std/dates";', "param Limit Integer = 5;", "source link0 {", "    Amount Decimal(8,2);"]
    lines += [*(f"    Col{index} VarChar;" for index in range(columns)), "}"]
    number = 0
    while len(lines) < LINES:
        lines += transformer(number, variables, columns)
        number += 1
    return "\n".join(lines) + "\n"


SHAPES = {"one transformer": script(4000, 500), "100 transformers": script(25, 18), "500 transformers": script(2, 1)}
DAMAGE: dict[str, Callable[[str], str]] = {
    "whole": lambda text: text,
    "half-typed line": lambda text: " Left(".join(text.rsplit(";", 1)),
    "no semicolons": lambda text: text.replace(";", ""),
    "100 late `;` missing": lambda text: "".join(text.rsplit(";", 100)),
    "no closing braces": lambda text: text.replace("}", ""),
    "unclosed quotes": lambda text: text.replace('"none"', '"none'),
    "misspelt names": lambda text: re.sub(r"(?<!  )svText", "svTxet", text),
    "misspelt functions": lambda text: text.replace("Trim(", "Trimm(").replace("Left(", "Lfet("),
}


class Server:
    def __init__(self, binary: str) -> None:
        self.process = subprocess.Popen([binary, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.send(id=0, method="initialize", params={"capabilities": {}})
        self.receive()
        self.send(method="initialized", params={})

    def send(self, **message: Any) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self) -> dict[str, Any]:
        assert self.process.stdout
        length = int(self.process.stdout.readline().split(b":")[1])
        return dict(json.loads(self.process.stdout.read(length + 2)))

    def milliseconds(self, text: str, method: str) -> float:
        """From a change of the text to the answer. The cursor is in the last variable that is read."""
        before = text[: text.rindex("= svT") + 4]
        position = {"line": before.count("\n"), "character": len(before.rsplit("\n", 1)[1])}
        params = {"textDocument": {"uri": URI}, "position": position, "newName": "svNew"}
        params["options"] = {"tabSize": 4, "insertSpaces": True}
        change = {"textDocument": {"uri": URI, "version": 1}, "contentChanges": [{"text": text}]}
        time.sleep(PAUSE_SECONDS)
        start = time.perf_counter()
        self.send(method="textDocument/didChange", params=change)
        if method == "diagnostics":
            self.receive()
            return (time.perf_counter() - start) * 1000
        self.send(id=1, method=f"textDocument/{method}", params=params)
        arrivals = [("id" in self.receive(), time.perf_counter()) for _ in range(2)]
        return (max(arrivals)[1] - start) * 1000


def main() -> None:
    server = Server(sys.argv[1])
    methods = ["diagnostics", "completion", "hover", "signatureHelp", "definition", "formatting", "rename"]
    print(f"median of {REPEATS}, in ms".ljust(40), *(method.rjust(13) for method in methods))
    for shape, whole in SHAPES.items():
        for damage, spoil in DAMAGE.items():
            text = spoil(whole)
            times = [statistics.median(server.milliseconds(text, method) for _ in range(REPEATS)) for method in methods]
            print(f"{shape}, {damage}".ljust(40), *(f"{value:13.1f}" for value in times), flush=True)
    server.process.kill()


if __name__ == "__main__":
    main()
