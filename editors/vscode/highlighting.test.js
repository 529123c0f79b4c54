// Runs the grammar in the engine that VS Code highlights with.

const assert = require("node:assert");
const fs = require("node:fs");
const { test } = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

const registry = new textmate.Registry({
  onigLib: oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"))).then(() => ({
    createOnigScanner: (patterns) => new oniguruma.OnigScanner(patterns),
    createOnigString: (text) => new oniguruma.OnigString(text),
  })),
  loadGrammar: async () => require("./xfm.tmLanguage.json"),
});

/** The pieces of a line whose innermost scope starts with `scope`. */
async function marked(line, scope) {
  const { tokens } = (await registry.loadGrammar("source.xfm")).tokenizeLine(line, textmate.INITIAL);
  const pieces = tokens.filter((token) => token.scopes.at(-1).startsWith(scope));
  return pieces.map((token) => line.slice(token.startIndex, token.endIndex).trim()).join(" ");
}

for (const [line, scope, expected] of [
  ["SORT s FROM a BY Day desc nulls last;", "keyword.other", "FROM BY desc nulls last"],
  ["transformer T from a { stage { x = source.Id; } reject r; }", "storage.type", "transformer stage reject"],
  ["    rows = in.rows + output;", "variable.other", "rows in rows output"],
  ["    Date Date not null; `Unit Price` Decimal(8,2);", "support.type", "Date Decimal"],
  ["x = If größe > 1.5e3 Then 9 Else Left(a2, 1);", "entity.name.function", "Left"],
  ["x = If größe2 > 1.5e3 Then Left(a2, 1) Else 0;", "constant.numeric", "1.5e3 1 0"],
  ['x = "C:\\" : y; // "z"', "string", '" C:\\ "'],
  ['x = "a // b"; // c', "comment", "// c"],
  ["x = #Set.Name# : @INROWNUM # 1;", "variable.parameter", "#Set.Name#"],
]) {
  test(`${scope} in ${line}`, async () => assert.strictEqual(await marked(line, scope), expected));
}

test("every keyword of the language is known", () => {
  const lexer = fs.readFileSync(`${__dirname}/../../grammar/src/token.rs`, "utf8");
  const known = new Set(JSON.stringify(require("./xfm.tmLanguage.json").patterns).split(/\W+/));
  const keywords = lexer.match(/^keywords! \{([^}]+)\}/m)[1].trim().toLowerCase().split(/\s+/);
  assert.deepStrictEqual(keywords.filter((keyword) => !known.has(keyword)), []);
});
