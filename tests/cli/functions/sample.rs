//! A call of each function that is known to work, taken from its examples, and a job that makes it on every row.
//! The benchmark shares this with the tests.

use std::path::Path;
use std::{fs, io};

use xfm::internals::Entry;
use xfm::internals::{Body, Takes};
use xfm::{Job, Run, Type};
use xfm_grammar::ast::{Expr, ExprKind};

/// How many times the job calls its function for one row, each time on other columns.
pub const CALLS_PER_ROW: usize = 8;

pub struct Sample {
    pub name: String,
    /// The module of the standard library that has it.
    pub module: Option<&'static str>,
    pub arguments: Vec<Argument>,
}

pub struct Argument {
    pub source: &'static str,
    /// The type of a column that holds it. `None` for a format, a pattern or an option, which jobs write as a literal.
    pub column_type: Option<Type>,
}

impl Sample {
    /// One for each function that has an example that succeeds.
    pub fn all() -> Vec<Self> {
        xfm::internals::sections().iter().flat_map(|section| &section.entries).filter_map(Self::of).collect()
    }

    fn of(entry: &Entry) -> Option<Self> {
        let name = entry.names[0].clone();
        let mut working = entry.examples.iter().filter(|(_, result)| *result != "fails");
        let sources = working.find_map(|&(example, _)| {
            arguments_in(&xfm_grammar::parse_expression(example).expression, example, &name)
        })?;
        let body = xfm::internals::builtin(&name).map(|builtin| &builtin.body);
        let argument = |(index, source): (usize, &'static str)| {
            let param = if let Some(Body::Native(native)) = body { native.arguments().nth(index) } else { None };
            let value =
                xfm::eval(source, &Run::new()).ok().filter(|_| param.is_none_or(|param| param.kind.vet.is_none()));
            let declared = param.and_then(|param| if let Takes::Type(ty) = param.kind.takes { Some(ty) } else { None });
            Argument { source, column_type: value.map(|(value, _)| declared.unwrap_or(value.ty())) }
        };
        Some(Self { name, module: entry.module, arguments: sources.into_iter().enumerate().map(argument).collect() })
    }

    /// A job that reads what [`run_over`] gives it, and keeps no row. Without `calls` it does all but call the function.
    pub fn job(&self, calls: bool) -> Job {
        let (mut columns, mut tests) = (String::new(), Vec::new());
        for copy in 0..CALLS_PER_ROW {
            let mut arguments = Vec::new();
            for (index, argument) in self.arguments.iter().enumerate() {
                let Some(ty) = argument.column_type else {
                    arguments.push(argument.source.to_owned());
                    continue;
                };
                let column = format!("c{copy}_{index}");
                columns += &format!("{column} {ty} = {}; ", argument.source);
                tests.push(format!("IsNull({column})"));
                arguments.push(column);
            }
            let call = if calls { format!("{}({})", self.name, arguments.join(", ")) } else { format!("n{copy}") };
            columns += &format!("n{copy} = N; ");
            tests.extend([format!("IsNull(n{copy})"), format!("IsNull({call})")]);
        }
        let uses = self.module.map(|module| format!("use \"{module}\";")).unwrap_or_default();
        let script = format!(
            r#"{uses} source numbers {{ N BigInt; }}
            transformer Make from numbers {{ output filled {{ N; {columns} }} }}
            transformer Call from filled {{ output kept where {} < 0 {{ N; }} }}"#,
            tests.join(" + ")
        );
        Job::compile(&script).unwrap_or_else(|error| panic!("{error}"))
    }
}

/// A run of so many rows on the calling thread, with its files in `folder`.
pub fn run_over(rows: usize, folder: &Path) -> io::Result<Run> {
    let input = folder.join("numbers.csv");
    fs::write(&input, format!("N\n{}", "1\n".repeat(rows)))?;
    // Small blocks keep the many columns in the processor's cache.
    Ok(Run::new().only_input(input).out_dir(folder).threads(1).block_bytes(200))
}

/// The text of each argument of the first call of `name`.
fn arguments_in(expression: &Expr, text: &'static str, name: &str) -> Option<Vec<&'static str>> {
    let within = |inner: &Expr| arguments_in(inner, text, name);
    match &expression.kind {
        ExprKind::Call { name: called, arguments } if called.text == name => {
            Some(arguments.iter().map(|argument| &text[argument.span.range()]).collect())
        }
        ExprKind::Call { arguments, .. } => arguments.iter().find_map(within),
        ExprKind::Bracketed(inner) | ExprKind::Unary { operand: inner, .. } => within(inner),
        ExprKind::Substring { subject, .. } | ExprKind::In { subject, .. } => within(subject),
        ExprKind::Chain { first, rest } => {
            within(first).or_else(|| rest.iter().find_map(|(_, operand)| within(operand)))
        }
        _ => None,
    }
}
