//! The function reference, made from the declarations of the built-ins and the comments of the standard library.
//!
//! `xfm functions` prints it, and writes its two pages under `docs/`.

use xfm_grammar::ast::{Function, Item};

use crate::check::{same_name, stdlib};
use crate::functions::{self, Body, Builtin, Example, Returns};

/// The time at which the examples give their results.
pub const EXAMPLE_CLOCK: &str = "2024-03-01 09:05:00.25";
const LINE_WIDTH: usize = 100;
/// Stands between an example and its result, in the reference and in the comments of the standard library.
const GIVES: &str = "  →  ";

const BUILTINS_INTRODUCTION: &str = "\
# Functions

`xfm functions --page builtins` writes this page, and `xfm functions NAME` prints one entry. Tests run every example.
[Formats](formats.md) has the date tags and conversion codes, and the [standard library](stdlib.md) has more functions.

- Names ignore letter case. An argument in brackets may be left out, and `=` gives its default.
- An argument is converted to the type shown. A NULL argument gives NULL, unless the entry says otherwise.
- Positions count characters from 1, unless the entry says otherwise. A `Bit` is 1 or 0.
- A call that fails, such as one that would make a text of more than 64 MiB, fails its row.
- **Unconfirmed** marks what IBM's documentation leaves open, where xfm takes the likeliest reading. Nothing here has
  been compared with a running DataStage.
";

const STDLIB_INTRODUCTION: &str = r#"# The standard library

These functions are written in xfm, in `stdlib/`, and are part of the binary. A script names each module that it needs
with `use`; `xfm eval` has them all. A call is compiled in place, and a script's own function of the same name wins.

```xfm file=due.xfm
use "std/dates";

source invoices { Sent Date; }
transformer Terms from invoices {
    output due { Sent; Due = AddBusinessDays(MonthEnd(Sent), 5); }
}
```

```console
$ printf 'Sent\n2024-02-10\n' | xfm run due.xfm - 2> summary.txt
Sent,Due
2024-02-10,2024-03-07
```

`xfm functions --page stdlib` writes this page from the comments in the modules. Tests run every example.
"#;

/// A topic of the built-ins, or a module of the standard library.
pub struct Section {
    pub title: String,
    pub introduction: String,
    pub entries: Vec<Entry>,
}

pub struct Entry {
    /// Its own name, then its aliases.
    pub names: Vec<String>,
    /// `Left(text VarChar, length BigInt) VarChar`.
    pub signature: String,
    /// In Markdown.
    pub paragraphs: Vec<String>,
    pub examples: Vec<Example>,
    /// What a script must `use` to call it.
    pub module: Option<&'static str>,
}

/// The built-ins by topic, then the modules of the standard library.
pub fn sections() -> Vec<Section> {
    topics().chain(modules()).collect()
}

/// `docs/functions.md`.
pub fn builtins_page() -> String {
    page(&format!("{BUILTINS_INTRODUCTION}- The examples run with `--now \"{EXAMPLE_CLOCK}\"`.\n"), topics().collect())
}

/// `docs/stdlib.md`.
pub fn stdlib_page() -> String {
    page(STDLIB_INTRODUCTION, modules().collect())
}

fn topics() -> impl Iterator<Item = Section> {
    functions::TOPICS.iter().map(|topic| Section {
        title: topic.title.to_owned(),
        introduction: String::new(),
        entries: topic.builtins.iter().map(Entry::of_builtin).collect(),
    })
}

fn modules() -> impl Iterator<Item = Section> {
    stdlib::MODULES.iter().map(|&(name, text)| Section::of_module(name, text))
}

fn page(introduction: &str, sections: Vec<Section>) -> String {
    let mut page = format!("{introduction}\n| Topic | Functions |\n| --- | --- |\n");
    for section in &sections {
        let links: Vec<String> = section.entries.iter().flat_map(Entry::links).collect();
        page += &format!("| {} | {} |\n", section.title, links.join(", "));
    }
    for section in &sections {
        page += &format!("\n## {}\n", section.title);
        if !section.introduction.is_empty() {
            page += &format!("\n{}", wrapped(&section.introduction));
        }
        page.extend(section.entries.iter().map(Entry::markdown));
    }
    page
}

impl Section {
    fn of_module(name: &'static str, text: &'static str) -> Self {
        let entry = |item: &Item| {
            let Item::Function(function) = item else { return None };
            let mut comments: Vec<&str> = comments(text[..function.span.range().start].lines().rev()).collect();
            comments.reverse();
            let (examples, prose): (Vec<&str>, _) = comments.into_iter().partition(|line| line.contains(GIVES));
            Some(Entry {
                names: vec![function.name.text.clone()],
                signature: signature_of(function, text),
                paragraphs: vec![prose.join(" ")],
                examples: examples.iter().filter_map(|line| line.split_once(GIVES)).collect(),
                module: Some(name),
            })
        };
        Self {
            title: name.to_owned(),
            introduction: comments(text.lines()).collect::<Vec<_>>().join(" "),
            entries: xfm_grammar::parse_script(text).script.items.iter().filter_map(entry).collect(),
        }
    }
}

impl Entry {
    fn of_builtin(builtin: &Builtin) -> Self {
        let mut paragraphs = vec![builtin.doc.to_owned()];
        let signature = match &builtin.body {
            Body::Native(native) => match native.returns {
                Returns::Type(ty) => format!("{} {ty}", builtin.signature()),
                Returns::TargetDecimal { .. } | Returns::DecimalWithPlaces { .. } => builtin.signature() + " Decimal",
            },
            Body::Intrinsic(_) => builtin.signature(),
            Body::Unavailable { instead } => {
                paragraphs.push(format!("**Not available**, and a call is a compile error: {instead}."));
                format!("{}(...)", builtin.name)
            }
        };
        if !builtin.aliases.is_empty() {
            paragraphs.push(format!("Also called `{}`.", builtin.aliases.join("`, `")));
        }
        if !builtin.unconfirmed.is_empty() {
            paragraphs.push(format!("**Unconfirmed:** {}.", builtin.unconfirmed.trim_end_matches('.')));
        }
        let names = builtin.names().map(str::to_owned).collect();
        Self { names, signature, paragraphs, examples: builtin.examples.to_vec(), module: None }
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.names.iter().any(|own| same_name(own, name))
    }

    /// The entry for a terminal.
    pub fn plain_text(&self) -> String {
        let needs = self.module.map(|module| format!("Needs `use \"{module}\";`."));
        let paragraphs = self.paragraphs.iter().chain(&needs).map(|paragraph| wrapped(&paragraph.replace("**", "")));
        let examples = (!self.examples.is_empty()).then(|| self.example_lines());
        [format!("{}\n", self.signature)].into_iter().chain(paragraphs).chain(examples).collect::<Vec<_>>().join("\n")
    }

    fn markdown(&self) -> String {
        let mut text = format!("\n### {}\n\n`{}`\n", self.names[0], self.signature);
        text.extend(self.paragraphs.iter().map(|paragraph| format!("\n{paragraph}\n")));
        if !self.examples.is_empty() {
            text += &format!("\n```text\n{}```\n", self.example_lines());
        }
        text
    }

    fn links(&self) -> impl Iterator<Item = String> {
        self.names.iter().map(|name| format!("[{name}](#{})", self.names[0].to_lowercase()))
    }

    pub(crate) fn example_lines(&self) -> String {
        let line = |&(expression, result): &Example| match result {
            "fails" => format!("{expression}  fails\n"),
            _ if result.is_empty() || result.trim() != result => format!("{expression}{GIVES}\"{result}\"\n"),
            _ => format!("{expression}{GIVES}{result}\n"),
        };
        self.examples.iter().map(line).collect()
    }
}

/// The text of the comments that `lines` start with.
fn comments<'a>(lines: impl Iterator<Item = &'a str>) -> impl Iterator<Item = &'a str> {
    lines.map_while(|line| line.strip_prefix("//")).map(str::trim)
}

pub(crate) fn signature_of(function: &Function, text: &str) -> String {
    let arguments: Vec<&str> = function.arguments.iter().map(|argument| &text[argument.span.range()]).collect();
    let result = function.result.as_ref().map(|ty| format!(" {}", &text[ty.span.range()])).unwrap_or_default();
    format!("{}({}){result}", function.name.text, arguments.join(", "))
}

fn wrapped(paragraph: &str) -> String {
    textwrap::fill(paragraph.trim_end(), LINE_WIDTH) + "\n"
}
