//! The language server: the checker's findings, answered over the Language Server Protocol.
//!
//! A document is checked whole, at most once for each change, and only when somebody waits for the result. What a name
//! stands for comes from the syntax tree ([`mentions`]). What may be typed next comes from the tokens ([`cursor`]),
//! since the line being typed is seldom in the tree.

mod analysis;
mod callables;
mod completion;
mod cursor;
mod diagnostics;
mod hover;
mod lines;
mod links;
mod mentions;
mod navigation;
mod rename;
mod wanted;
mod workspace;

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self, Notification as _};
use lsp_types::request::{self, Request as _};
use lsp_types::{DocumentFormattingParams, InitializeParams, Range, TextEdit};
use serde_json::{Value, json};

use self::lines::Lines;
use self::workspace::Workspace;

/// A result, or why the request is refused, in words for the user.
type Answer<T> = Result<Option<T>, String>;

/// Serves one editor on standard input and output, until it says to exit.
pub fn serve() -> io::Result<()> {
    let (connection, threads) = Connection::stdio();
    let (id, params) = connection.initialize_start().map_err(io::Error::other)?;
    let params: InitializeParams = serde_json::from_value(params)?;
    let server = json!({ "name": "xfm", "version": env!("CARGO_PKG_VERSION") });
    let greeting = json!({ "capabilities": capabilities(), "serverInfo": server });
    connection.initialize_finish(id, greeting).map_err(io::Error::other)?;
    converse(&connection, Workspace::new(&params))?;
    drop(connection);
    threads.join()
}

fn capabilities() -> Value {
    json!({
        "textDocumentSync": { "openClose": true, "change": lsp_types::TextDocumentSyncKind::FULL, "save": true },
        "completionProvider": { "triggerCharacters": [".", "@"] },
        "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
        "renameProvider": { "prepareProvider": true },
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "documentHighlightProvider": true,
        "documentSymbolProvider": true,
        "documentFormattingProvider": true,
    })
}

fn converse(connection: &Connection, mut workspace: Workspace) -> io::Result<()> {
    let send = |message: Message| connection.sender.send(message).map_err(io::Error::other);
    for message in &connection.receiver {
        match message {
            Message::Request(request) if connection.handle_shutdown(&request).map_err(io::Error::other)? => {
                return Ok(());
            }
            Message::Request(request) => send(respond(&workspace, request).into())?,
            Message::Notification(notification) => {
                // The protocol has no reply for a notification that cannot be read.
                let _ = take_note(&mut workspace, notification);
            }
            Message::Response(_) => {}
        }
        // While keystrokes are waiting, these diagnostics would be out of date already.
        while connection.receiver.is_empty()
            && let Some(uri) = workspace.next_unpublished()
        {
            if let Ok(published) = catch_unwind(AssertUnwindSafe(|| diagnostics::of(&workspace, uri))) {
                send(Notification::new(notification::PublishDiagnostics::METHOD.into(), published).into())?;
            }
        }
        if connection.receiver.is_empty() {
            workspace.tidy();
        }
    }
    Err(io::Error::other("the editor left without asking it to shut down"))
}

fn take_note(workspace: &mut Workspace, Notification { method, params }: Notification) -> serde_json::Result<()> {
    match method.as_str() {
        notification::DidOpenTextDocument::METHOD => {
            let opened = serde_json::from_value::<lsp_types::DidOpenTextDocumentParams>(params)?.text_document;
            workspace.set_text(opened.uri, opened.version, opened.text);
        }
        notification::DidChangeTextDocument::METHOD => {
            let mut changed: lsp_types::DidChangeTextDocumentParams = serde_json::from_value(params)?;
            if let Some(change) = changed.content_changes.pop() {
                workspace.set_text(changed.text_document.uri, changed.text_document.version, change.text);
            }
        }
        notification::DidCloseTextDocument::METHOD => {
            workspace.close(serde_json::from_value::<lsp_types::DidCloseTextDocumentParams>(params)?.text_document.uri);
        }
        notification::DidSaveTextDocument::METHOD | notification::DidChangeWatchedFiles::METHOD => {
            workspace.files_changed();
        }
        _ => {}
    }
    Ok(())
}

fn respond(workspace: &Workspace, request: Request) -> Response {
    match request.method.as_str() {
        request::Completion::METHOD => answer(workspace, request, completion::complete),
        request::HoverRequest::METHOD => answer(workspace, request, hover::hover),
        request::SignatureHelpRequest::METHOD => answer(workspace, request, callables::signature_help),
        request::GotoDefinition::METHOD => answer(workspace, request, navigation::definition),
        request::References::METHOD => answer(workspace, request, navigation::references),
        request::DocumentHighlightRequest::METHOD => answer(workspace, request, navigation::highlights),
        request::DocumentSymbolRequest::METHOD => answer(workspace, request, navigation::outline),
        request::PrepareRenameRequest::METHOD => answer(workspace, request, rename::prepare),
        request::Rename::METHOD => answer(workspace, request, rename::rename),
        request::Formatting::METHOD => answer(workspace, request, format),
        other => Response::new_err(request.id.clone(), ErrorCode::MethodNotFound as i32, format!("no method {other}")),
    }
}

/// A fault in one answer does not end the editor's session.
fn answer<P, R>(workspace: &Workspace, request: Request, handler: fn(&Workspace, P) -> Answer<R>) -> Response
where
    P: serde::de::DeserializeOwned,
    R: serde::Serialize,
{
    let (code, message) = match serde_json::from_value(request.params) {
        Err(error) => (ErrorCode::InvalidParams, error.to_string()),
        Ok(params) => match catch_unwind(AssertUnwindSafe(|| handler(workspace, params))) {
            Ok(Ok(result)) => return Response::new_ok(request.id, result),
            Ok(Err(refusal)) => (ErrorCode::RequestFailed, refusal),
            Err(_) => (ErrorCode::InternalError, "this is a bug in xfm; the server's log has the details".into()),
        },
    };
    Response::new_err(request.id, code as i32, message)
}

/// A script with syntax errors is left alone, quietly: they are on the screen already, and this may run at every save.
fn format(workspace: &Workspace, params: DocumentFormattingParams) -> Answer<Vec<TextEdit>> {
    let marked = workspace.text(&params.text_document.uri).ok_or("the document is not open")?;
    let (text, lines) = (marked.trim_start_matches('\u{FEFF}'), Lines::new(marked));
    let whole = Range::new(lines.position(marked, marked.len() - text.len()), lines.position(marked, marked.len()));
    let edits = |formatted| if formatted == text { Vec::new() } else { vec![TextEdit::new(whole, formatted)] };
    Ok(xfm_grammar::format_script(text).ok().map(edits))
}
