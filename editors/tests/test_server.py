"""`xfm lsp` as pygls, an independent client, sees it. `$XFM` names the binary."""

import asyncio
import os
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.client import LanguageClient
from pygls.workspace import TextDocument

# Each name comes after characters that are longer in UTF-16, in UTF-8 or in both.
SCRIPT = """/* 😀 */ source größen { /* 𝒳é */ `Größe 😀` Decimal(8,2); 名前 VarChar; }
transformer T from größen {
    stage { /* 😀😀 */ svΣ = svΣ + `größe 😀`; }
    output o { Text = "👩‍👧" : Left(größen.名前, 2); Total = svΣ; }
}
"""
SAVED = {
    "lf": SCRIPT,
    "crlf": SCRIPT.replace("\n", "\r\n"),
    "cr": SCRIPT.replace("\n", "\r"),
    "bom": "\ufeff" + SCRIPT,
    "no-break spaces": SCRIPT.replace(" = ", "\u00a0=\u00a0"),
}
saved_in_each_way = pytest.mark.parametrize("script", SAVED.values(), ids=SAVED.keys())


class Editor(LanguageClient):
    """One open document. Positions and edits are worked out by pygls."""

    def __init__(self, path: Path) -> None:
        super().__init__("tests", "1")
        self.path, self.text, self.edits = path, "", 0
        self.document = types.TextDocumentIdentifier(path.as_uri())
        self.published: asyncio.Queue[types.PublishDiagnosticsParams] = asyncio.Queue()

        @self.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def keep(params: types.PublishDiagnosticsParams) -> None:
            self.published.put_nowait(params)

    def type(self, text: str) -> None:
        self.text, self.edits = text, self.edits + 1
        if self.edits == 1:
            item = types.TextDocumentItem(self.document.uri, "xfm", self.edits, text)
            self.text_document_did_open(types.DidOpenTextDocumentParams(item))
        else:
            document = types.VersionedTextDocumentIdentifier(self.edits, self.document.uri)
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    async def diagnostics(self) -> Sequence[types.Diagnostic]:
        while (latest := await asyncio.wait_for(self.published.get(), 120)).version != self.edits:
            pass
        return latest.diagnostics

    def after(self, words: str) -> types.Position:
        """The position at the end of the last place where `words` stand."""
        lines = self.text[: self.text.rindex(words) + len(words)].splitlines()
        return types.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)

    def edited(self, edits: Sequence[types.TextEdit] | None) -> str:
        document = TextDocument(self.document.uri, self.text)
        for edit in reversed(edits or []):
            document.apply_change(types.TextDocumentContentChangePartial(edit.range, edit.new_text))
        return document.source

    def marked(self, place: types.Range) -> str:
        start, end = (self.edited([types.TextEdit(types.Range(at, at), "¦")]) for at in (place.start, place.end))
        return self.text[start.index("¦") : end.index("¦")]


@pytest.fixture
async def editor(tmp_path: Path) -> AsyncIterator[Editor]:
    client = Editor(tmp_path / "größe [1] 100%" / "my job.xfm")
    client.path.parent.mkdir()
    await client.start_io(os.environ["XFM"], "lsp", "--stdio")
    folders = [types.WorkspaceFolder(tmp_path.as_uri(), "project")]
    await client.initialize_async(types.InitializeParams(types.ClientCapabilities(), workspace_folders=folders))
    client.initialized(types.InitializedParams())
    yield client
    await client.shutdown_async(None)
    client.exit(None)
    assert client._server is not None and await asyncio.wait_for(client._server.wait(), 120) == 0
    await client.stop()  # type: ignore[no-untyped-call]


@saved_in_each_way
async def test_diagnostics_come_and_go_while_typing(editor: Editor, script: str) -> None:
    for right, wrong, marked, words in [
        ("名前, 2", "名前x, 2", "名前x", "did you mean `名前`"),
        ("größe 😀`;", "größe 😀`", "`größe 😀`", "missing `;`"),
        ('"👩‍👧"', "“👩‍👧”", "“👩‍👧”", "typographic quotes"),
    ]:
        editor.type(script.replace(right, wrong))
        [error] = await editor.diagnostics()
        assert (editor.marked(error.range), error.severity) == (marked, types.DiagnosticSeverity.Error)
        assert words in error.message
    editor.type(script)
    assert not await editor.diagnostics()


@saved_in_each_way
async def test_hover_and_definition(editor: Editor, script: str) -> None:
    editor.type(script)
    hover = await editor.text_document_hover_async(types.HoverParams(editor.document, editor.after("svΣ")))
    assert hover and hover.range and isinstance(hover.contents, types.MarkupContent)
    assert editor.marked(hover.range) == "svΣ" and "svΣ Decimal(38,2)" in hover.contents.value
    found = await editor.text_document_definition_async(types.DefinitionParams(editor.document, editor.after(".名")))
    assert isinstance(found, types.Location)
    assert (found.uri, found.range.start.line, editor.marked(found.range)) == (editor.document.uri, 0, "名前")


@saved_in_each_way
async def test_completion_and_signature_in_a_broken_script(editor: Editor, script: str) -> None:
    editor.type(script[: script.index("名前, 2")])
    at = editor.after("größen.")
    menu = await editor.text_document_completion_async(types.CompletionParams(editor.document, at))
    assert isinstance(menu, types.CompletionList)
    assert [(item.label, item.detail) for item in menu.items] == [("`Größe 😀`", "Decimal(8,2)"), ("名前", "VarChar")]
    hint = await editor.text_document_signature_help_async(types.SignatureHelpParams(editor.document, at))
    assert hint and hint.signatures[0].label.startswith("Left(") and hint.active_parameter == 0
    at = editor.after("Left(")
    menu = await editor.text_document_completion_async(types.CompletionParams(editor.document, at))
    assert isinstance(menu, types.CompletionList) and {"svΣ", "名前", "Trim"} <= {item.label for item in menu.items}


@saved_in_each_way
async def test_rename(editor: Editor, script: str) -> None:
    editor.type(script)
    at = editor.after("`größe")
    offer = await editor.text_document_prepare_rename_async(types.PrepareRenameParams(editor.document, at))
    assert isinstance(offer, types.PrepareRenamePlaceholder) and offer.placeholder == "größe 😀"
    edit = await editor.text_document_rename_async(types.RenameParams(editor.document, at, "Maß"))
    assert edit and edit.changes
    expected = script.replace("`Größe 😀`", "Maß").replace("`größe 😀`", "Maß")
    assert editor.edited(edit.changes[editor.document.uri]) == expected
    with pytest.raises(JsonRpcException, match="already a column"):
        await editor.text_document_rename_async(types.RenameParams(editor.document, at, "名前"))


@pytest.mark.parametrize(("mark", "end"), [("", "\n"), ("\ufeff", "\r\n")])
async def test_formatting_keeps_the_line_ends_and_the_mark(editor: Editor, mark: str, end: str) -> None:
    editor.type(f"{mark}source  é;{end}source  `😀` ;")
    params = types.DocumentFormattingParams(editor.document, types.FormattingOptions(4, True))
    assert (
        editor.edited(await editor.text_document_formatting_async(params)) == f"{mark}source é;{end}source `😀`;{end}"
    )


async def test_a_used_file_is_found_in_a_folder_with_an_awkward_name(editor: Editor) -> None:
    library = editor.path.with_name("maße #1.xfm")
    library.write_text("// 😀\r\nfunction Zoll(n Double) = n * 2.54;", encoding="utf-16")
    editor.type('use "maße #1.xfm"; param P Double = zoll(1);')
    assert not await editor.diagnostics()
    found = await editor.text_document_definition_async(types.DefinitionParams(editor.document, editor.after("zo")))
    assert isinstance(found, types.Location)
    assert (found.uri, found.range.start) == (library.as_uri(), types.Position(1, 9))
    params = types.ReferenceParams(types.ReferenceContext(True), editor.document, editor.after("zo"))
    places = await editor.text_document_references_async(params)
    assert {place.uri for place in places or []} == {library.as_uri(), editor.document.uri}

    library.unlink()
    change = types.FileEvent(library.as_uri(), types.FileChangeType.Deleted)
    editor.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([change]))
    assert "cannot read" in (await editor.diagnostics())[0].message


async def test_the_outline_and_closing(editor: Editor) -> None:
    editor.type(SCRIPT + "sort")
    assert await editor.diagnostics()
    outline = await editor.text_document_document_symbol_async(types.DocumentSymbolParams(editor.document))
    assert [symbol.name for symbol in outline or []] == ["größen", "T"]
    editor.text_document_did_close(types.DidCloseTextDocumentParams(editor.document))
    assert not (await asyncio.wait_for(editor.published.get(), 120)).diagnostics


async def test_requests_that_make_no_sense_end_nothing(editor: Editor) -> None:
    far = types.HoverParams(editor.document, types.Position(99, 99))
    with pytest.raises(JsonRpcException, match="not open"):
        await editor.text_document_hover_async(far)
    with pytest.raises(JsonRpcException, match="no method"):
        await editor.text_document_code_lens_async(types.CodeLensParams(editor.document))
    for text in ["", "\0", '"', "`", "/*", "}}}", "(" * 5000, "a,b\n1,2\n" * 5000]:
        editor.type(text)
        assert await editor.text_document_hover_async(far) is None
        await editor.text_document_completion_async(types.CompletionParams(editor.document, far.position))
