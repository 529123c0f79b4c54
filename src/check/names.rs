//! Finds what a name in an expression stands for.

use xfm_grammar::Span;
use xfm_grammar::ast::Name;

use super::scope::{Place, Scope};
use super::typed::{Expr, Kind, Macro, Requirement, System};
use super::{Diagnostic, fold, same_name};
use crate::functions;
use crate::value::{Type, Value};

pub const SYSTEM_VARIABLES: &[&str] =
    &["@INROWNUM", "@OUTROWNUM", "@ITERATION", "@PARTITIONNUM", "@NUMPARTITIONS", "@TRUE", "@FALSE"];

enum MacroValue {
    OfRun(Macro),
    StageName,
    Fixed(&'static str),
}

const MACROS: &[(&str, MacroValue)] = &[
    ("DSJobStartDate", MacroValue::OfRun(Macro::StartDate)),
    ("DSJobStartTime", MacroValue::OfRun(Macro::StartTime)),
    ("DSJobStartTimestamp", MacroValue::OfRun(Macro::StartTimestamp)),
    ("DSJobName", MacroValue::OfRun(Macro::JobName)),
    ("DSFlowName", MacroValue::OfRun(Macro::JobName)),
    ("DSHostName", MacroValue::OfRun(Macro::HostName)),
    ("DSStageName", MacroValue::StageName),
    ("DSJobWaveNo", MacroValue::Fixed("1")),
    ("DSProjectName", MacroValue::Fixed("")),
    ("DSJobController", MacroValue::Fixed("")),
    ("DSJobInvocationId", MacroValue::Fixed("")),
    ("DSJobId", MacroValue::Fixed("")),
    ("DSJobRunId", MacroValue::Fixed("")),
    ("DSFlowId", MacroValue::Fixed("")),
    ("DSProjectId", MacroValue::Fixed("")),
];

/// The names of DataStage's macros.
pub fn macro_names() -> impl Iterator<Item = &'static str> {
    MACROS.iter().map(|(name, _)| *name)
}

impl Scope<'_, '_> {
    pub(super) fn bare_name(&mut self, name: &Name) -> Expr {
        if let Some((_, local, ty)) = self.arguments.iter().find(|(argument, ..)| same_name(&argument.text, &name.text))
        {
            return Expr::new(Kind::Local(*local), *ty, name.span);
        }
        let variable = self.rows.as_ref().and_then(|rows| rows.variable(&name.text));
        let param = self.checker.param(&name.text);
        let columns = self.columns_named(&name.text);
        match (variable, param, columns.as_slice()) {
            (Some(variable), None, []) => self.variable(variable, name),
            (None, Some(param), []) => self.read_param(param, name.span),
            (None, None, &[column]) => self.column(column, name.span),
            (None, None, []) => self.undeclared(name),
            _ => self.ambiguous(name, &columns),
        }
    }

    /// Whether a bare name stands for anything that the script declares.
    pub(super) fn is_declared(&self, name: &str) -> bool {
        self.arguments.iter().any(|(argument, ..)| same_name(&argument.text, name))
            || self.checker.param(name).is_some()
            || self.rows.as_ref().is_some_and(|rows| rows.variable(name).is_some())
            || !self.columns_named(name).is_empty()
    }

    fn columns_named(&self, name: &str) -> Vec<usize> {
        self.rows.iter().flat_map(|rows| (0..rows.links.len()).filter_map(|link| rows.column(link, name))).collect()
    }

    pub(super) fn ambiguous(&mut self, name: &Name, columns: &[usize]) -> Expr {
        let is_variable = self.rows.as_ref().is_some_and(|rows| rows.variable(&name.text).is_some());
        let is_param = self.checker.param(&name.text).is_some();
        let links =
            self.rows.iter().flat_map(|rows| columns.iter().map(|&column| &rows.links[rows.columns[column].link].name));
        let (mut meanings, mut fixes): (Vec<_>, Vec<_>) =
            links.map(|link| (format!("a column of `{link}`"), format!("write `{link}.{}`", name.text))).unzip();
        if is_param {
            meanings.push("a parameter".into());
            fixes.push(format!("write `#{}#` for the parameter", name.text));
        }
        if is_variable {
            meanings.push("a variable".into());
            fixes.push("rename the variable".into());
        }
        let error = Diagnostic::error(name.span, format!("`{}` is ambiguous", name.text));
        self.fail(error.label(format!("it is {}", meanings.join(" and "))).help(fixes.join(", or ")))
    }

    fn undeclared(&mut self, name: &Name) -> Expr {
        if let Some((_, value)) = MACROS.iter().find(|(known, _)| same_name(known, &name.text)) {
            let text = match value {
                MacroValue::OfRun(which) => return Expr::new(Kind::Macro(*which), Type::TEXT, name.span),
                MacroValue::StageName => self.rows.as_ref().map_or("", |rows| &rows.stage_name),
                MacroValue::Fixed(text) => text,
            };
            return Expr::constant(text.into(), name.span);
        }
        if self.place == Place::Constraint && same_name(&name.text, "otherwise") {
            return Expr::new(Kind::System(System::Untaken), Type::TRUTH, name.span);
        }
        let assumed = self
            .rows
            .as_mut()
            .and_then(|rows| (0..rows.links.len()).find_map(|link| rows.column_or_assumed(link, &name.text)));
        match assumed {
            Some(column) => self.column(column, name.span),
            None => self.fail(self.unknown_name(name)),
        }
    }

    fn unknown_name(&self, name: &Name) -> Diagnostic {
        let what = match self.place {
            Place::Constant => "a parameter",
            Place::Function => "an argument or a parameter",
            _ => "a column, a variable or a parameter",
        };
        let error = Diagnostic::error(name.span, format!("`{}` is not {what}", name.text)).label("unknown name");
        if same_name(&name.text, "null") {
            return error.help("write `SetNull()` for NULL, and `IsNull(x)` to test for it");
        }
        if self.derived.iter().any(|column| same_name(column, &name.text)) {
            return error.help("a derivation cannot read another output column: compute the value in a stage variable, and use that in both");
        }
        if self.checker.graph.params.iter().any(|param| same_name(&param.name, &name.text)) {
            return error.help("a module cannot see the job's parameters: pass this one as an argument");
        }
        if let Some(builtin) = functions::find(&name.text).filter(|builtin| builtin.argument_labels().is_empty()) {
            return error.help(format!("to call the function, write `{}()`", builtin.name));
        }
        if let Some(system) = SYSTEM_VARIABLES.iter().find(|system| same_name(&system[1..], &name.text)) {
            return error.help(format!("did you mean `{system}`?"));
        }
        if self.checker.has_said_enough() {
            return error;
        }
        let variables =
            self.rows.iter().flat_map(|rows| rows.variables.iter().map(|declared| declared.variable.name.as_str()));
        let columns = self.rows.iter().flat_map(|rows| rows.column_names(None));
        let params = self.checker.graph.params.iter().map(|param| param.name.as_str());
        let arguments = self.arguments.iter().map(|(argument, ..)| argument.text.as_str());
        let known = arguments.chain(columns).chain(variables).chain(params).filter(|known| !known.is_empty());
        error.help(format!("text goes in quotes: \"{}\"", name.text)).suggest(&name.text, "the names here are", known)
    }

    pub(super) fn qualified_name(&mut self, qualifier: &Name, name: &Name, span: Span) -> Expr {
        let param = self.checker.param(&format!("{}.{}", qualifier.text, name.text));
        let link = self
            .rows
            .as_ref()
            .and_then(|rows| rows.links.iter().position(|link| same_name(&link.name, &qualifier.text)));
        let is_column =
            link.zip(self.rows.as_ref()).is_some_and(|(link, rows)| rows.column(link, &name.text).is_some());
        match param {
            Some(_) if is_column => {
                let error = Diagnostic::error(
                    span,
                    format!("`{}.{}` is both a column and a parameter", qualifier.text, name.text),
                );
                self.fail(error.help("rename the link or the parameter"))
            }
            Some(param) => self.read_param(param, span),
            None => match self.input_link(qualifier).and_then(|link| self.link_column(link, name)) {
                Some(column) => self.column(column, span),
                None => Expr::null(span),
            },
        }
    }

    /// The index of an input link, or `None` after an error.
    pub(super) fn input_link(&mut self, name: &Name) -> Option<usize> {
        let links = self.rows.as_ref().map_or(&[][..], |rows| &rows.links);
        let found = links.iter().position(|link| same_name(&link.name, &name.text));
        if found.is_none() {
            let is_set = |param: &&str| param.split_once('.').is_some_and(|(set, _)| same_name(set, &name.text));
            let in_set: Vec<&str> =
                self.checker.graph.params.iter().map(|param| param.name.as_str()).filter(is_set).collect();
            let error = if in_set.is_empty() {
                let help = if links.is_empty() {
                    "no row can be read here".to_owned()
                } else {
                    format!("this stage reads {}", super::list(links.iter().map(|link| link.name.as_str())))
                };
                Diagnostic::error(name.span, format!("`{}` is not an input link or a parameter set", name.text))
                    .help(help)
            } else {
                Diagnostic::error(name.span, format!("the parameter set `{}` has no such member", name.text))
                    .help(format!("it has {}", super::list(in_set)))
            };
            self.checker.report(error);
        }
        found
    }

    /// The index of a link's column, or `None` after an error.
    pub(super) fn link_column(&mut self, link: usize, name: &Name) -> Option<usize> {
        let rows = self.rows.as_mut()?;
        let found = rows.column_or_assumed(link, &name.text);
        if found.is_none() {
            self.checker.no_such_column(&rows.links[link].name, name, rows.column_names(Some(link)));
        }
        found
    }

    fn column(&mut self, column: usize, span: Span) -> Expr {
        let Some(rows) = self.rows.as_ref().filter(|_| self.place != Place::StageInitial) else {
            let error = Diagnostic::error(span, "a stage variable's initial value cannot read a column")
                .label("no row has been read yet");
            return self.fail(error.help("test `@INROWNUM = 1` in the derivation"));
        };
        let value = rows.read_column(column, span);
        if rows.legacy_nulls { value.required(Requirement::Legacy) } else { value }
    }

    fn variable(&mut self, index: usize, name: &Name) -> Expr {
        let Some(rows) = &self.rows else { return Expr::null(name.span) };
        let declared = &rows.variables[index];
        let (message, help) = match self.place {
            Place::StageVariable if declared.in_loop => (
                format!("a stage variable cannot read the loop variable `{}`", name.text),
                "stage variables are computed before the loop starts: make this one a loop variable too",
            ),
            Place::StageInitial | Place::LoopInitial if declared.in_loop || self.place == Place::StageInitial => (
                format!("an initial value cannot read `{}`, which has no value yet", name.text),
                "repeat its initial value here",
            ),
            _ => return rows.read_variable(index, name.span),
        };
        self.fail(Diagnostic::error(name.span, message).also(declared.variable.span, "declared here").help(help))
    }

    fn read_param(&self, param: usize, span: Span) -> Expr {
        Expr::new(Kind::Param(param), self.checker.graph.params[param].ty, span)
    }

    pub(super) fn parameter(&mut self, name: &str, span: Span) -> Expr {
        if let Some(param) = self.checker.param(name) {
            return self.read_param(param, span);
        }
        if MACROS.iter().any(|(known, _)| same_name(known, name)) {
            return self.undeclared(&Name { text: name.to_owned(), span });
        }
        let error = Diagnostic::error(span, format!("there is no parameter `{name}`"))
            .help(format!("declare it: `param {name} VarChar;`"));
        self.fail(error.suggest(name, "", self.checker.graph.params.iter().map(|param| param.name.as_str())))
    }

    pub(super) fn system_variable(&mut self, name: &Name, span: Span) -> Expr {
        let error = |problem: &str| Diagnostic::error(span, format!("`@{}` {problem}", name.text));
        let system = match fold(&name.text).as_str() {
            "true" => return Expr::constant(Value::from(1), span),
            "false" => return Expr::constant(Value::from(0), span),
            "partitionnum" => return Expr::new(Kind::Macro(Macro::Partition), Type::BIGINT, span),
            "numpartitions" => return Expr::new(Kind::Macro(Macro::Partitions), Type::BIGINT, span),
            "inrownum" => System::InRowNum,
            "outrownum" => System::OutRowNum,
            "iteration" => System::Iteration,
            "null" => return self.fail(error("belongs to server jobs").help("write `SetNull()`")),
            "date" => return self.fail(error("belongs to server jobs").help("write `CurrentDate()`")),
            "time" => return self.fail(error("belongs to server jobs").help("write `CurrentTime()`")),
            _ => {
                let known = SYSTEM_VARIABLES.iter().copied();
                return self.fail(error("is not a system variable").suggest(
                    &format!("@{}", name.text),
                    "they are",
                    known,
                ));
            }
        };
        match (system, self.place) {
            (_, Place::Constant) => self.fail(error("has a value only inside a transformer")),
            (_, Place::Function) => self.fail(error("cannot be read in a function").help("pass it as an argument")),
            (System::OutRowNum, Place::Constraint | Place::Derivation) => {
                Expr::new(Kind::System(system), Type::BIGINT, span)
            }
            (System::OutRowNum, _) => self.fail(
                error("counts the rows of one link, so only an output can read it")
                    .help("count with `@INROWNUM`, or with a stage variable"),
            ),
            (System::InRowNum, Place::StageInitial) => Expr::constant(Value::from(0), span),
            (System::Iteration, Place::StageInitial | Place::StageVariable | Place::LoopInitial) => {
                Expr::constant(Value::from(1), span)
            }
            _ => Expr::new(Kind::System(system), Type::BIGINT, span),
        }
    }
}

impl super::Checker<'_> {
    pub(super) fn no_such_column<'n>(&mut self, link: &str, name: &Name, known: impl Iterator<Item = &'n str>) {
        let error = Diagnostic::error(name.span, format!("`{link}` has no column `{}`", name.text))
            .label("not a column of this link");
        let introduction = "a source's column must be declared before it can be used; this link has";
        self.report(if self.has_said_enough() { error } else { error.suggest(&name.text, introduction, known) });
    }
}
