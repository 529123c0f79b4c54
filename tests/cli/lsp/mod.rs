//! `xfm lsp`, over its standard input and output. In a script here, `¦` marks the cursor.

mod completion;
mod reading;
mod rename;

use std::io::BufReader;
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::workdir::Workdir;

const ORDERS: &str = "source orders { Id Integer not null; Amount Decimal(8,2); `Unit Price` Double; }\n";

struct Editor {
    folder: Workdir,
    server: Child,
    replies: BufReader<ChildStdout>,
}

impl Editor {
    fn new() -> Self {
        let folder = Workdir::new();
        let mut server = folder.command(&["lsp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut editor = Self { replies: BufReader::new(server.stdout.take().unwrap()), folder, server };
        editor.request("initialize", json!({ "capabilities": {} })).unwrap();
        editor.notify("initialized", json!({}));
        editor
    }

    fn uri(&self, name: &str) -> String {
        format!("file://{}", self.folder.path(name).display())
    }

    fn notify(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.into(), params)).write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        Message::from(Request::new(1.into(), method.into(), params))
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
        loop {
            if let Message::Response(response) = Message::read(&mut self.replies).unwrap().unwrap() {
                return response.response_result.map_err(|error| error.message);
            }
        }
    }

    fn open(&mut self, name: &str, text: &str) {
        let document = json!({ "uri": self.uri(name), "languageId": "xfm", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    /// The next diagnostics that are published for the file.
    fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        loop {
            if let Message::Notification(note) = Message::read(&mut self.replies).unwrap().unwrap()
                && note.params["uri"] == self.uri(name)
            {
                return note.params["diagnostics"].as_array().unwrap().clone();
            }
        }
    }

    /// Opens the script as job.xfm, and asks at its cursor. `more` is the rest of the request.
    fn ask(&mut self, method: &str, marked: &str, mut more: Value) -> Result<Value, String> {
        self.open("job.xfm", &marked.replace('¦', ""));
        let before = marked.split_once('¦').unwrap().0;
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        more["textDocument"] = json!({ "uri": self.uri("job.xfm") });
        more["position"] = json!({ "line": before.matches('\n').count(), "character": column });
        self.request(&format!("textDocument/{method}"), more)
    }

    fn at(&mut self, method: &str, marked: &str) -> Value {
        self.ask(method, marked, json!({})).unwrap()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.request("shutdown", Value::Null).unwrap();
            self.notify("exit", Value::Null);
        }
        drop(self.server.stdin.take());
        let _ = std::io::copy(&mut self.replies, &mut std::io::sink());
        let _ = self.server.wait();
    }
}

fn bytes_of(text: &str, range: &Value) -> std::ops::Range<usize> {
    let offset = |position: &Value| {
        let [line, units] = ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
        let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
        start + String::from_utf16(&text[start..].encode_utf16().take(units).collect::<Vec<_>>()).unwrap().len()
    };
    offset(&range["start"])..offset(&range["end"])
}

/// The edits are in the order of their places.
fn edited(text: &str, edits: &Value) -> String {
    let mut result = text.to_owned();
    for edit in edits.as_array().unwrap().iter().rev() {
        result.replace_range(bytes_of(text, &edit["range"]), edit["newText"].as_str().unwrap());
    }
    result
}

/// The prefixes of a script that has every form, as if it were being typed.
#[test]
fn no_request_fails_while_a_script_is_typed() {
    let script = include_str!("../../../grammar/src/testing/every_form.xfm").replace("use \"std/dates\";", "");
    let mut editor = Editor::new();
    for (token, method) in
        xfm_grammar::tokens(&script).step_by(2).zip(["completion", "hover", "signatureHelp"].iter().cycle())
    {
        editor.at(method, &format!("{}¦", &script[..token.span.end]));
    }
}
