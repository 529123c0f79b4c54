//! `group` and `distinct`.
//!
//! A transformer before a group computes its aggregates' arguments. The operator gives the input's columns and then one
//! for each aggregate, and a transformer after it computes the fields from those.

use xfm_grammar::ast::{self, ExprKind, FieldKind};

use super::nodes::Branch;
use super::rewrite::{rewritten, unspellable};
use crate::check::fields::Fields;
use crate::check::graph::{Group, LinkId, Node, NodeKind};
use crate::check::scope::{Place, Rows, Scope};
use crate::check::settings::literal_options;
use crate::check::typed::{Expr, Kind};
use crate::check::types::noun;
use crate::check::{Access, Checker, Diagnostic, Schema, same_name};
use crate::operations::{Aggregate, Frame, Function, Keep};
use crate::options;
use crate::value::{Column, SortKey, Type};

/// The aggregates of one stage, as they are found.
struct Aggregates {
    rows: Rows,
    keeps_rows: bool,
    /// `None` after an error.
    found: Vec<Option<(Aggregate, Option<Expr>)>>,
}

impl Checker<'_> {
    pub(super) fn distinct(&mut self, stage: &ast::Stage, written: &[ast::Key], input: LinkId, link: LinkId) {
        let options = literal_options(&self.settings(&stage.options, options::Place::Distinct));
        let mut keys = self.grouping_keys(input, written);
        if written.is_empty() {
            keys.extend((0..self.schema(input).columns().len()).map(SortKey::ascending));
        }
        let keep = if options.text("keep") == Some("last") { Keep::Last } else { Keep::First };
        self.add_selection(stage, input, keys, keep, link);
    }

    /// Adds a group that has no aggregates, and so only chooses rows.
    pub(super) fn add_selection(
        &mut self,
        stage: &ast::Stage,
        input: LinkId,
        keys: Vec<SortKey>,
        keep: Keep,
        link: LinkId,
    ) {
        let schema = self.schema(input).clone();
        let group = Group { in_order: is_grouped(&schema, &keys), keys, keep, aggregates: Vec::new() };
        self.graph.links[link].schema = schema;
        self.add_node(stage, &[input], &[link], NodeKind::Group(group));
    }

    pub(super) fn group(
        &mut self,
        stage: &ast::Stage,
        keys: &[ast::Key],
        fields: &[ast::Field],
        input: LinkId,
        link: LinkId,
    ) {
        let options = literal_options(&self.settings(&stage.options, options::Place::Group));
        let keeps_rows = options.flag("keep_rows") == Some(true);
        if keys.is_empty() && fields.is_empty() && !keeps_rows && self.modules.diagnostics.is_empty() {
            let error = Diagnostic::error(stage.name.span, format!("`{}` has no columns", stage.name.text));
            self.report(error.help("give it keys after `by`, or a field such as `Rows = Count();`"));
        }
        let keys = self.grouping_keys(input, keys);
        let mut aggregates = Aggregates { rows: self.rows(stage, &[input]), keeps_rows, found: Vec::new() };
        aggregates.rows.reads_text_exactly = true;
        let mut written = fields.to_vec();
        for field in &mut written {
            if let FieldKind::Derived { value, .. } = &mut field.kind {
                *value = rewritten(value, &mut |part| self.aggregate(part, &mut aggregates));
            }
        }

        let results = Schema::of(aggregates.found.iter().enumerate().map(|(index, found)| {
            Column::new(unspellable(index), found.as_ref().map_or(Type::Null, |(aggregate, _)| aggregate.result()))
        }));
        let mut rows =
            Rows::new(&stage.name.text, [(stage.inputs[0].text.as_str(), self.schema(input)), ("`", &results)]);
        let mut grouped = self.schema(input).clone();
        for (index, column) in results.columns().iter().enumerate() {
            let script = aggregates.found[index].as_ref().map_or(0..0, |(aggregate, _)| aggregate.script.clone());
            let name = self.excerpt(ast::Span::new(script.start, script.end));
            let place = grouped.push(Column { name: name.clone(), ..column.clone() }, Access::Typed);
            rows.columns[place].column.name = name;
        }
        let own = Scope::over(self, &mut rows, Place::Derivation).fields(&written);
        let mut fields = if keeps_rows {
            Fields::whole_link(&rows, 0, stage.name.span)
        } else {
            self.vet_summary(&own, &rows, &keys);
            Fields::of_columns(&rows, keys.iter().map(|key| key.column), stage.name.span)
        };
        fields.overlay(own);

        let grouped = self.inner_link(stage, grouped);
        self.add_group(stage, input, keys.clone(), aggregates, grouped);
        self.add_transformer(stage, grouped, rows, vec![Branch::all(link, fields)], None);
        if !keeps_rows && let Some(Node { kind: NodeKind::Transformer(summary), .. }) = self.graph.nodes.last_mut() {
            summary.row_key = keys;
        }
    }

    fn add_group(&mut self, stage: &ast::Stage, input: LinkId, keys: Vec<SortKey>, found: Aggregates, link: LinkId) {
        let (mut aggregates, arguments): (Vec<Aggregate>, Vec<Option<Expr>>) =
            found.found.into_iter().flatten().unzip();
        let (prepared, columns) =
            self.with_values(stage, input, found.rows, arguments.iter().flatten().cloned().collect());
        let takers = aggregates.iter_mut().zip(&arguments).filter(|(_, argument)| argument.is_some());
        takers.zip(columns).for_each(|((aggregate, _), column)| aggregate.column = Some(column));
        let keep = if found.keeps_rows { Keep::All } else { Keep::Summary };
        let group = Group { in_order: is_grouped(self.schema(input), &keys), keys, keep, aggregates };
        self.add_node(stage, &[prepared], &[link], NodeKind::Group(group));
    }

    fn vet_summary(&mut self, fields: &Fields, rows: &Rows, keys: &[SortKey]) {
        let stray = |part: &Expr| match part.kind {
            Kind::Column(column) if rows.columns[column].link == 0 && keys.iter().all(|key| key.column != column) => {
                Some((part.span, &rows.columns[column].column.name))
            }
            _ => None,
        };
        let mut strays: Vec<_> = fields.values().flat_map(Expr::descendants).filter_map(stray).collect();
        strays.dedup_by_key(|(span, _)| *span);
        for (span, name) in strays {
            let error = Diagnostic::error(span, format!("`{name}` is not a key, so a group has no one value for it"));
            self.report(error.help(format!("write `First({name})`, add it after `by`, or use `keep_rows = true`")));
        }
    }

    /// The name of the column that stands for `part`, if that is an aggregate.
    fn aggregate(&mut self, part: &ast::Expr, aggregates: &mut Aggregates) -> Option<String> {
        let ExprKind::Call { name, arguments } = &part.kind else { return None };
        let found = match function_of(part) {
            Some((function, arguments)) => {
                self.aggregate_call(function, Frame::Whole, arguments, part.span, aggregates)
            }
            None if is_framing(name) => self.framed_call(name, arguments, part.span, aggregates),
            None => return None,
        };
        aggregates.found.push(found.map_err(|error| self.report(*error)).ok());
        Some(unspellable(aggregates.found.len() - 1))
    }

    fn framed_call(
        &mut self,
        name: &ast::Name,
        arguments: &[ast::Expr],
        span: ast::Span,
        aggregates: &mut Aggregates,
    ) -> Checked {
        let frame = match arguments {
            [_] if same_name(&name.text, "Running") => Some(Frame::Running),
            [_, ast::Expr { kind: ExprKind::Number(rows), .. }] if same_name(&name.text, "Moving") => {
                rows.parse().ok().filter(|&rows| rows > 0).map(Frame::Moving)
            }
            _ => None,
        };
        let Some((frame, (function, arguments))) = frame.zip(arguments.first().and_then(function_of)) else {
            let help = "write `Running(Sum(x))`, or `Moving(Avg(x), 7)` for each row and the six before it";
            return refuse(span, format!("`{}` is not called this way", name.text), help);
        };
        if !aggregates.keeps_rows {
            return refuse(span, format!("`{}` has a value for each row", name.text), "add `with (keep_rows = true)`");
        }
        if function.needs_all_values() {
            let message = format!("`{}` needs its whole group, so it cannot be running or moving", function.name());
            return refuse(span, message, "the other aggregates can");
        }
        self.aggregate_call(function, frame, arguments, span, aggregates)
    }

    fn aggregate_call(
        &mut self,
        function: Function,
        frame: Frame,
        arguments: &[ast::Expr],
        span: ast::Span,
        aggregates: &mut Aggregates,
    ) -> Checked {
        let (argument, separator) = match (function, arguments) {
            (Function::Count, []) => (None, ""),
            (Function::Concat, [argument, ast::Expr { kind: ExprKind::Text(text), .. }]) => {
                (Some(argument), text.as_str())
            }
            (_, [argument]) => (Some(argument), ","),
            _ => {
                let help = format!("write `{}`", function.signature());
                return refuse(span, format!("`{}` is not called this way", function.name()), &help);
            }
        };
        let argument =
            argument.map(|written| self.aggregate_argument(function, written, &mut aggregates.rows)).transpose()?;
        let (ty, separator) = (argument.as_ref().map_or(Type::Null, |value| value.ty), separator.to_owned());
        Ok((Aggregate { function, frame, column: None, argument: ty, separator, script: span.range() }, argument))
    }

    fn aggregate_argument(
        &mut self,
        function: Function,
        written: &ast::Expr,
        rows: &mut Rows,
    ) -> Result<Expr, Box<Diagnostic>> {
        let mut inner = None;
        rewritten(written, &mut |part| {
            inner = inner.or(function_of(part).map(|_| part.span));
            None
        });
        if let Some(inner) = inner {
            return refuse(inner, "an aggregate cannot stand inside another".into(), "use a second `group` stage");
        }
        let value = Scope::over(self, rows, Place::StageVariable).whole(written, None);
        let ty = value.ty;
        Ok(match function {
            _ if function.takes_only_numbers() && (ty.is_temporal() || matches!(ty, Type::Binary(_))) => {
                let message = format!("`{}` takes a number, not {}", function.name(), noun(ty));
                return refuse(value.span, message, "`Min`, `Max`, `First` and `Last` take any value");
            }
            _ if function.takes_only_numbers() => Scope::over(self, rows, Place::StageVariable).numeric(value),
            Function::Min | Function::Max if rows.is_untyped(&value) => {
                self.needs_a_type(value.span);
                value
            }
            Function::Concat if !ty.is_text() => self.plain_text(value),
            _ => value,
        })
    }
}

type Checked = Result<(Aggregate, Option<Expr>), Box<Diagnostic>>;

fn refuse<T>(span: ast::Span, message: String, help: &str) -> Result<T, Box<Diagnostic>> {
    Err(Box::new(Diagnostic::error(span, message).help(help)))
}

fn is_framing(name: &ast::Name) -> bool {
    same_name(&name.text, "Running") || same_name(&name.text, "Moving")
}

/// `Min` and `Max` of several values, and `Count` of text in text, are the ordinary functions.
fn function_of(part: &ast::Expr) -> Option<(Function, &[ast::Expr])> {
    let ExprKind::Call { name, arguments } = &part.kind else { return None };
    let function = Function::ALL.into_iter().find(|function| same_name(&function.name(), &name.text))?;
    let is_ordinary = matches!(function, Function::Min | Function::Max | Function::Count) && arguments.len() > 1;
    (!is_ordinary).then_some((function, arguments))
}

/// Whether the link's order puts the rows of each key side by side.
fn is_grouped(schema: &Schema, keys: &[SortKey]) -> bool {
    let is_in = |all: &[SortKey], key: &SortKey| {
        all.iter().any(|other| (other.column, other.nocase) == (key.column, key.nocase))
    };
    schema.order.get(..keys.len()).is_some_and(|leading| {
        leading.iter().all(|sorted| is_in(keys, sorted)) && keys.iter().all(|key| is_in(leading, key))
    })
}
