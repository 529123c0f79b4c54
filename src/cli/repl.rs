//! `xfm eval` with no expression: a prompt on a terminal, and otherwise a value for each expression that is piped in.

use std::io::{self, BufRead, IsTerminal};

use crate::check::fold;
use crate::job::Calculator;
use crate::reference::{self, Entry};
use crate::{Error, Run};
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::{Hint, Hinter};
use rustyline::history::DefaultHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Context, Editor, Helper};
use xfm_grammar::{Token, TokenKind};

use super::{Outcome, eval, functions, terminal};

const HELP: &str = "\
Type an expression to see its value and its type. An unfinished one goes on in the next line.
  param Rate Decimal(3,2) = 0.19         name a value
  function Net(n Double) = n / 1.19      declare a function
  use \"mine.xfm\"                         load a file of functions
  help NAME                              describe a function, or list those with NAME in their names
  quit                                   leave, as Ctrl-D does
Tab completes names, and the arrow keys bring back earlier lines.
";

pub fn run(run: Run) -> Outcome {
    let mut calculator = Calculator::new(run);
    if io::stdin().is_terminal() {
        return converse(calculator);
    }
    answer_each(&mut calculator, io::stdin().lock(), false)?;
    Ok(0.into())
}

/// It stops at the first error, so that the n-th value is always that of the n-th expression.
fn answer_each(calculator: &mut Calculator, lines: impl BufRead, with_type: bool) -> Result<(), Error> {
    let mut entry = String::new();
    for line in lines.lines() {
        entry += &line.map_err(|error| Error::io("read standard input", &error))?;
        entry.push('\n');
        if !is_unfinished(&entry) {
            answer(calculator, &std::mem::take(&mut entry), with_type)?;
        }
    }
    answer(calculator, &entry, with_type)
}

fn converse(calculator: Calculator) -> Outcome {
    let broken = |error| Error::io("read the terminal", &io::Error::other(error));
    let config = Config::builder().auto_add_history(true).completion_type(CompletionType::List).build();
    let mut editor = Editor::<Prompt, DefaultHistory>::with_config(config).map_err(broken)?;
    let entries = reference::sections().into_iter().flat_map(|section| section.entries).collect();
    editor.set_helper(Some(Prompt { calculator, entries }));
    terminal::note(concat!("xfm ", env!("CARGO_PKG_VERSION"), ". Type an expression, `help` or `quit`.\n"));
    loop {
        let entry = match editor.readline("xfm> ") {
            Ok(entry) => entry,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(0.into()),
            Err(error) => return Err(broken(error)),
        };
        let Some(prompt) = editor.helper_mut() else { continue };
        let done = match fold(&entry).split_whitespace().collect::<Vec<_>>()[..] {
            ["quit" | "exit"] => return Ok(0.into()),
            ["help" | "?"] => terminal::print(HELP),
            ["help" | "?", name] => functions::look_up(&reference::sections(), name).and_then(terminal::print),
            // Several lines may have been pasted at once.
            _ => answer_each(&mut prompt.calculator, entry.as_bytes(), io::stdout().is_terminal()),
        };
        done.unwrap_or_else(|error| terminal::show_error(&error));
    }
}

fn answer(calculator: &mut Calculator, entry: &str, with_type: bool) -> Result<(), Error> {
    if significant_tokens(entry).is_empty() {
        return Ok(());
    }
    let (value, warnings) = calculator.enter(entry)?;
    terminal::show_report(&warnings);
    match value {
        // The quotes show where text ends, and tell "NULL" from NULL.
        Some(value) if with_type && value.ty().is_text() && !value.is_null() => {
            terminal::print(format_args!("{}  // {}\n", xfm_grammar::quote_text(value.text()), value.ty()))
        }
        Some(value) if with_type && !value.is_null() => terminal::print(format_args!("{value}  // {}\n", value.ty())),
        Some(value) => eval::print(&value),
        None => Ok(()),
    }
}

fn significant_tokens(text: &str) -> Vec<Token> {
    xfm_grammar::tokens(text).filter(|token| !token.kind.is_comment()).collect()
}

/// Whether a bracket or an `If` is open, or an operand is missing. An empty line ends an entry all the same.
fn is_unfinished(entry: &str) -> bool {
    use TokenKind::*;
    let kinds: Vec<TokenKind> = significant_tokens(entry).iter().map(|token| token.kind).collect();
    let count = |wanted: &[TokenKind]| kinds.iter().filter(|kind| wanted.contains(kind)).count();
    let is_open = count(&[OpenRound, OpenSquare]) > count(&[CloseRound, CloseSquare]) || count(&[If]) > count(&[Else]);
    let wants_more = kinds.last().is_some_and(|last| last.is_reserved() || matches!(last, Operator(_) | Star | Equals));
    (is_open || wants_more) && !entry.ends_with("\n\n")
}

struct Prompt {
    calculator: Calculator,
    entries: Vec<Entry>,
}

impl Helper for Prompt {}

impl Completer for Prompt {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let word = xfm_grammar::tokens(&line[..cursor]).last().filter(|last| last.span.end == cursor);
        let Some(word) = word.filter(|word| word.kind.is_name() || word.kind.is_reserved()) else {
            return Ok((cursor, Vec::new()));
        };
        let (typed, functions) = (fold(word.text(line)), self.entries.iter().flat_map(|entry| &entry.names));
        let names = self.calculator.names().chain(functions.map(String::as_str));
        let mut found: Vec<String> = names.filter(|name| fold(name).starts_with(&typed)).map(str::to_owned).collect();
        found.sort();
        Ok((word.span.start, found))
    }
}

/// Shown after the cursor, and never inserted.
struct Signature(String);

impl Hint for Signature {
    fn display(&self) -> &str {
        &self.0
    }

    fn completion(&self) -> Option<&str> {
        None
    }
}

impl Hinter for Prompt {
    type Hint = Signature;

    fn hint(&self, line: &str, cursor: usize, _: &Context<'_>) -> Option<Signature> {
        let tokens = significant_tokens(&line[..cursor]);
        let (name, _) = xfm_grammar::open_call(&tokens)?;
        let entry = self.entries.iter().find(|entry| entry.is_called(tokens[name].text(line)))?;
        Some(Signature(format!("    // {}", entry.signature)))
    }
}

impl Highlighter for Prompt {
    fn highlight_hint<'h>(&self, hint: &'h str) -> std::borrow::Cow<'h, str> {
        if terminal::has_colour() { format!("\x1b[2m{hint}\x1b[0m").into() } else { hint.into() }
    }
}

impl Validator for Prompt {
    fn validate(&self, context: &mut ValidationContext<'_>) -> rustyline::Result<ValidationResult> {
        let goes_on = is_unfinished(&format!("{}\n", context.input()));
        Ok(if goes_on { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}
