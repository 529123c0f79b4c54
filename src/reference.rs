//! The function reference, made from the declarations of the built-ins and the comments of the standard library.
//!
//! `xfm functions` prints it, and `docs/functions.md` is [`page`].

use xfm_grammar::ast::{Comment, Function, Item};

use crate::check::{same_name, stdlib};
use crate::functions::{self, Body, Builtin, Example, Returns};

/// The time at which the examples give their results.
pub const EXAMPLE_CLOCK: &str = "2024-03-01 09:05:00.25";
const LINE_WIDTH: usize = 100;

const INTRODUCTION: &str = "\
# Functions

`xfm functions --markdown` writes this page, and `xfm functions NAME` prints one entry. Tests run every example.

- Names ignore letter case. An argument in brackets may be left out, and `=` gives its default.
- An argument is converted to the type shown. A NULL argument gives NULL, unless the entry says otherwise.
- Positions count characters from 1, unless the entry says otherwise. A `Bit` is 1 or 0.
- A call that fails, such as one that would make a text of more than 64 MiB, fails its row.
- **Unconfirmed** marks what IBM's documentation leaves open, where xfm takes the likeliest reading. Nothing here has
  been compared with a running DataStage.
";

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
    pub examples: &'static [Example],
    /// What a script must `use` to call it.
    pub module: Option<&'static str>,
}

pub fn sections() -> Vec<Section> {
    let topics = functions::TOPICS.iter().map(|topic| Section {
        title: topic.title.to_owned(),
        introduction: String::new(),
        entries: topic.builtins.iter().map(Entry::of_builtin).collect(),
    });
    topics.chain(stdlib::MODULES.iter().map(|&(name, text)| Section::of_module(name, text))).collect()
}

/// The whole reference, in Markdown.
pub fn page() -> String {
    let sections = sections();
    let mut page = format!("{INTRODUCTION}- The examples run with `--now \"{EXAMPLE_CLOCK}\"`.\n");
    page += "\n| Topic | Functions |\n| --- | --- |\n";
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
    fn of_module(name: &'static str, text: &str) -> Self {
        let script = xfm_grammar::parse_script(text).script;
        let blocks: Vec<&[Comment]> =
            script.comments.chunk_by(|above, below| is_next_line(text, above, below.span.range().start)).collect();
        let entry = |function: &Function| {
            let is_above = |block: &&&[Comment]| {
                block.last().is_some_and(|last| is_next_line(text, last, function.span.range().start))
            };
            Entry {
                names: vec![function.name.text.clone()],
                signature: signature_of(function, text),
                paragraphs: blocks.iter().find(is_above).map(|block| prose(block)).into_iter().collect(),
                examples: &[],
                module: Some(name),
            }
        };
        let functions = script
            .items
            .iter()
            .filter_map(|item| if let Item::Function(function) = item { Some(function) } else { None });
        let header = blocks.first().map(|block| prose(block)).unwrap_or_default();
        Self {
            title: format!("Standard library: {name}"),
            introduction: format!("Needs `use \"{name}\";`. {header}"),
            entries: functions.map(entry).collect(),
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
        Self { names, signature, paragraphs, examples: builtin.examples, module: None }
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

    fn example_lines(&self) -> String {
        let line = |&(expression, result): &Example| match result {
            "fails" => format!("{expression}  fails\n"),
            _ if result.is_empty() || result.trim() != result => format!("{expression}  →  \"{result}\"\n"),
            _ => format!("{expression}  →  {result}\n"),
        };
        self.examples.iter().map(line).collect()
    }
}

/// Whether `offset` is on the line below the comment.
fn is_next_line(text: &str, comment: &Comment, offset: usize) -> bool {
    text.get(comment.span.range().end..offset).is_some_and(|between| between.trim_end_matches(' ') == "\n")
}

fn prose(comments: &[Comment]) -> String {
    comments.iter().map(|comment| comment.text.trim_start_matches('/').trim()).collect::<Vec<_>>().join(" ")
}

fn signature_of(function: &Function, text: &str) -> String {
    let arguments: Vec<&str> = function.arguments.iter().map(|argument| &text[argument.span.range()]).collect();
    let result = function.result.as_ref().map(|ty| format!(" {}", &text[ty.span.range()])).unwrap_or_default();
    format!("{}({}){result}", function.name.text, arguments.join(", "))
}

fn wrapped(paragraph: &str) -> String {
    textwrap::fill(paragraph.trim_end(), LINE_WIDTH) + "\n"
}
