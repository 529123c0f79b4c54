// Starts `xfm lsp`, which does all but the highlighting.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = async function (context) {
  const command = vscode.workspace.getConfiguration("xfm").get("path");
  const scripts = vscode.workspace.createFileSystemWatcher("**/*.xfm");
  context.subscriptions.push(scripts);
  // Windows looks for a program in the working folder first, so that must not be the project's.
  const server = { command, args: ["lsp"], options: { cwd: context.extensionPath } };
  client = new LanguageClient("xfm", "xfm", server, {
    documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "xfm" })),
    synchronize: { fileEvents: scripts },
  });
  try {
    await client.start();
  } catch {
    vscode.window.showErrorMessage(`Cannot start "${command} lsp". Install xfm, or set xfm.path to where it is.`);
  }
};

exports.deactivate = () => (client?.isRunning() ? client.stop() : undefined);
