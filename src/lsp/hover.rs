//! What a name is: its type, declared or inferred, and its description.

use lsp_types::{Hover, HoverContents, HoverParams};
use xfm_grammar::ast::{self, ExprKind, Item};
use xfm_grammar::quote_name;

use super::Answer;
use super::analysis::Analysis;
use super::callables::{Callable, markdown};
use super::mentions::{Mention, Symbol};
use super::workspace::Workspace;
use crate::check::{Access, Open, Schema, check_expression, same_name};
use crate::options;
use crate::value::Type;

const MAX_COLUMNS_SHOWN: usize = 40;

pub const SYSTEM_VARIABLES: &[(&str, &str)] = &[
    ("@INROWNUM", "The number of the input row, from 1."),
    ("@OUTROWNUM", "The number that the row has on this output link, from 1."),
    ("@ITERATION", "The number of the loop's pass for this input row, from 1."),
    ("@PARTITIONNUM", "The number of the partition, from 0."),
    ("@NUMPARTITIONS", "The number of partitions."),
    ("@TRUE", "1."),
    ("@FALSE", "0."),
];

pub fn hover(workspace: &Workspace, params: HoverParams) -> Answer<Hover> {
    let at = params.text_document_position_params;
    let analysis = workspace.analysis(&at.text_document.uri)?;
    Ok(analysis.mention_at(at.position).and_then(|mention| {
        let (code, mut description) = describe(analysis, mention)?;
        if !matches!(mention.symbol, Symbol::Function { .. })
            && let Some(declaration) = analysis.declaration(&mention.symbol)
        {
            description += &format!("\n\n{}", plain(&analysis.comment_on(declaration.file, declaration.span)));
        }
        // Longer than any run of backticks in the code, which would otherwise end it.
        let fence = "`".repeat(code.split(|character| character != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
        let text = format!("{fence}xfm\n{code}\n{fence}\n{}", description.trim_end());
        Some(Hover { contents: HoverContents::Markup(markdown(text)), range: Some(analysis.range(0, mention.span)) })
    }))
}

/// A line of script, and Markdown.
fn describe(analysis: &Analysis, mention: &Mention) -> Option<(String, String)> {
    let written = &analysis.text(0)[mention.span.range()];
    Some(match &mention.symbol {
        Symbol::Param(name) => {
            let declaration = analysis.items(0).iter().find_map(|item| match item {
                Item::Param(param) if same_name(&param.name.text, name) => Some(param.span),
                _ => None,
            })?;
            (analysis.text(0)[declaration.range()].to_owned(), String::new())
        }
        Symbol::Function { name, .. } => {
            let (file, function) = analysis.functions(0).find(|(_, found)| same_name(&found.name.text, name))?;
            let Callable { signature, description, .. } = Callable::declared(analysis, file, function);
            let inferred = function.result.is_none().then(|| result_type(analysis, function));
            (typed(&format!("function {signature}"), inferred.unwrap_or(Type::Null)), description)
        }
        Symbol::Builtin { arguments, in_group } => {
            let callable = Callable::find(analysis, written, in_group.then_some(*arguments))?;
            (callable.signature, callable.description)
        }
        Symbol::Argument { file, span } => (analysis.text(*file)[span.range()].to_owned(), "An argument.".into()),
        Symbol::Variable(span) => {
            let (_, variable) = analysis.variables().find(|(_, variable)| variable.span == *span)?;
            let description = match variable.carried {
                true => "A variable. It is read before it is assigned, and there has its value from the time before.",
                false => "A variable.",
            };
            (typed(&quote_name(&variable.name), variable.ty), description.into())
        }
        Symbol::Link(link) => {
            let link = &analysis.graph.links[*link];
            let more = if link.schema.open == Open::Closed { "" } else { " The data may give it more columns." };
            (format!("{} {}", quote_name(&link.name), column_block(&link.schema)), format!("A link.{more}"))
        }
        Symbol::Column { link, name } => {
            let link = &analysis.graph.links[*link];
            let (place, of) = (link.schema.find(name), format!("A column of {}", plain(&link.name)));
            match place.filter(|&place| link.schema.access(place) == Access::Typed) {
                Some(place) => (column_line(&link.schema, place), of + "."),
                None => (written.to_owned(), of + " with no declared type."),
            }
        }
        Symbol::System => {
            let is_it = |(name, _): &&(&str, &str)| same_name(&name[1..], written.trim_start_matches('@'));
            SYSTEM_VARIABLES.iter().find(is_it).map(|&(name, description)| (name.into(), description.into()))?
        }
        Symbol::Option(place) => options::find(written, *place).map(|found| (found.name.into(), found.doc.into()))?,
        Symbol::Transformer(_) | Symbol::Module(_) => return None,
    })
}

fn result_type(analysis: &Analysis, function: &ast::Function) -> Type {
    let expression = |kind| ast::Expr { kind, span: function.span };
    let arguments = function.arguments.iter().map(|_| expression(ExprKind::Error)).collect();
    check_expression(&analysis.modules, &expression(ExprKind::Call { name: function.name.clone(), arguments })).0.ty
}

/// The type of what could not be checked is not worth showing.
fn typed(name: &str, ty: Type) -> String {
    if ty == Type::Null { name.to_owned() } else { format!("{name} {ty}") }
}

fn column_line(schema: &Schema, place: usize) -> String {
    let column = &schema.columns()[place];
    typed(&quote_name(&column.name), column.ty) + if column.nullable { "" } else { " not null" }
}

fn column_block(schema: &Schema) -> String {
    let places: Vec<usize> = schema.visible_names().filter_map(|name| schema.find(name)).collect();
    let lines = places.iter().take(MAX_COLUMNS_SHOWN).map(|&place| format!("    {};\n", column_line(schema, place)));
    let more = places.len().checked_sub(MAX_COLUMNS_SHOWN + 1).map(|more| format!("    // and {} more\n", more + 1));
    format!("{{\n{}}}", lines.chain(more).collect::<String>())
}

/// A script's own words as Markdown that shows them as they are.
pub fn plain(text: &str) -> String {
    let escape = |character: char| "\\`*_[]<>#&|~".contains(character).then_some('\\').into_iter().chain([character]);
    text.chars().flat_map(escape).collect()
}
