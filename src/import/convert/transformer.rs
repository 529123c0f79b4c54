//! The Transformer. Each expression converts, or is marked, by itself.

use super::mapping::{Field, Form, Mapping, declared};
use super::parameters::Scope;
use super::rows::{Offer, Rows};
use super::script::{Gap, Name, Names, Site, With};
use super::{Converted, Converter, environment, plan};
use crate::import::expression::{copied_column, operand, words};
use crate::import::model::{self, Link, LinkId, Role, Variable};
use crate::value::{Column, Type};

impl<'a> Converter<'a> {
    pub(super) fn transformer(&mut self, input: &Rows) -> Converted {
        let stage = self.stage();
        let (rejects, outputs): (Vec<_>, Vec<_>) = self.outputs().partition(|(_, link)| link.role == Role::Reject);
        if outputs.is_empty() || rejects.len() > 1 {
            return Err(Gap::unfinished("it needs an output link, and at most one reject link"));
        }
        self.warn_of_transformer();
        let variables = self.name_variables(input);
        let scope = Scope { inputs: std::slice::from_ref(input), variables: &variables, carried: &[] };

        let mut options = With::default();
        options.set("lossy", true).text("groups", "runs");
        if self.design.legacy_nulls || stage.properties.flag("OldNullHandling") || self.asks_for_legacy_nulls() {
            options.text("nulls", "legacy");
        }
        if plan::expressions(stage, self.design)
            .flat_map(words)
            .any(|word| word.eq_ignore_ascii_case("NextSurrogateKey"))
        {
            options.set(
                "first_key",
                self.first_key(&stage.name, stage.properties.get("InitialValue").filter(|start| *start != "0"))?,
            );
        }
        let name = self.original_transformers[self.index].clone().unwrap_or_default();
        self.line(format_args!("transformer {name} from {}{options} {{", input.link));

        let mut names = variables.iter().map(|(_, name)| name);
        if !stage.stage_variables.is_empty() {
            self.line("stage {");
            stage
                .stage_variables
                .iter()
                .zip(&mut names)
                .for_each(|(variable, name)| self.variable(variable, name, scope));
            self.line("}");
        }
        if let Some(condition) = &stage.loop_condition {
            let (site, converted) = self.own_expression(condition, scope);
            self.script.line(site, format_args!("loop while {}", converted.as_deref().unwrap_or("@ITERATION <= 1")));
            self.line("{");
            if let Err(gap) = converted {
                self.script.unsupported(site, &format!("{}, the loop condition", stage.name), gap);
            }
            stage.loop_variables.iter().zip(names).for_each(|(variable, name)| self.variable(variable, name, scope));
            self.line("}");
        }
        for (id, link) in outputs {
            self.output(id, link, input, scope)?;
        }

        let reject = rejects.first().map(|(id, link)| (*id, self.helper_link(&link.name, "why")));
        if let Some((_, name)) = &reject {
            self.line(format_args!("reject {name};"));
        }
        self.line("}");
        let Some((id, name)) = reject else { return Ok(()) };
        // DataStage's reject link has the input's columns and no more.
        let mut rejects = input.renamed(name);
        let offers = rejects.offers();
        rejects.add_reject_columns();
        self.map_offers(&rejects, &offers, id)
    }

    fn warn_of_transformer(&mut self) {
        let stage = self.stage();
        if stage.properties.flag("trigger") {
            let gap = Gap::new("a Transformer's trigger", "it calls a routine before or after its rows");
            self.script.unsupported(self.site(), &stage.name, gap);
        }
        if plan::carries_state(stage, self.design) {
            self.note_partitioning("kept variables, counters and groups apart");
        }
    }

    fn asks_for_legacy_nulls(&self) -> bool {
        self.parameters.all().any(|one| one.own_name() == environment::LEGACY_NULLS && environment::is_on(one))
    }

    /// A variable keeps its name, unless a column, a parameter or another variable has it in any letter case.
    fn name_variables(&self, input: &Rows) -> Vec<(&'a str, Name)> {
        let mut names = Names::default();
        input.columns.iter().for_each(|column| names.reserve(&column.name));
        (self.stage().stage_variables.iter().chain(&self.stage().loop_variables))
            .map(|Variable { name, .. }| match input.column(name).is_some() || self.parameters.has(name) {
                true => (name.as_str(), names.unique(&format!("sv{name}"))),
                false => (name.as_str(), names.unique(name)),
            })
            .collect()
    }

    fn next_site(&mut self) -> Site {
        self.expressions += 1;
        Site::Expression(self.index, self.expressions)
    }

    /// Converts an expression that is marked by itself if it fails. The gap quotes it.
    fn own_expression(&mut self, text: &str, scope: Scope) -> (Site, Result<String, Gap>) {
        let site = self.next_site();
        let converted = self.refusals.get(&site).cloned().map_or_else(|| self.expression(text, scope), Err);
        (site, converted.map_err(|gap| Gap::new(gap.blocker, format!("{}, in: {text}", gap.detail))))
    }

    fn variable(&mut self, variable: &Variable, name: &Name, scope: Scope) {
        let subject = format!("{}, {}", self.stage().name, variable.name);
        let ty = match variable.ty {
            // DataStage ignores the length of a VarChar variable.
            Some(Type::VarChar(_)) => Type::TEXT,
            Some(ty) => ty,
            None => {
                let gap = Gap::new("a variable of unknown type", "its type is unknown");
                self.script.unsupported(self.site(), &subject, gap);
                Type::TEXT
            }
        };
        let mut convert = |text: &Option<String>| {
            let (site, converted) = self.own_expression(text.as_deref()?, scope);
            converted.map(|text| (site, text)).map_err(|gap| self.script.unsupported(site, &subject, gap)).ok()
        };
        let (initial, derivation) = (convert(&variable.initial), convert(&variable.derivation));
        self.script.word(self.site(), format_args!("{name} {ty}"));
        if let Some((site, value)) = initial {
            self.script.word(site, format_args!(" initial {}", operand(&value)));
        }
        if let Some((site, value)) = derivation {
            self.script.word(site, format_args!(" = {value}"));
        }
        self.line(";");
    }

    fn output(&mut self, id: LinkId, link: &Link, input: &Rows, scope: Scope) -> Converted {
        let offers = input.offers();
        let mut mapping = Mapping::default();
        for column in &link.columns {
            let field = self.field(column, link, &mut mapping, &offers, scope);
            mapping.fields.push(field);
        }
        // A Transformer passes a column on under its own name even when it also renames it.
        mapping.taken.clear();
        let mapping = mapping.propagate(link, &offers, scope.inputs);

        let mut options = With::default();
        if let Some(limit) = link.sending.get("RowLimit").filter(|limit| *limit != "0") {
            options.set("abort_after", self.number_property(limit)?);
        }
        let is_ticked = link.sending.flag("Reject");
        if is_ticked {
            options.set("log", true);
        }
        let rows = mapping.rows(self.written_names[id].clone(), input);
        self.script.word(self.site(), format_args!("output {}", rows.link));
        let mut gap = None;
        match link.sending.get("Constraint") {
            None if !is_ticked => {}
            Some(constraint) if !constraint.eq_ignore_ascii_case("otherwise") => {
                match self.own_expression(constraint, scope) {
                    (site, Ok(constraint)) => self.script.word(site, format_args!(" where {constraint}")),
                    (site, Err(refused)) => gap = Some((site, refused)),
                }
            }
            _ => self.script.word(self.site(), " otherwise"),
        }
        self.line(format_args!("{options} {{"));
        if let Some((site, gap)) = gap {
            self.script.unsupported(site, &format!("{}, the constraint of {}", self.stage().name, link.name), gap);
        }
        self.write_fields(mapping, input, &link.name);
        self.rows[id] = Some(rows);
        Ok(())
    }

    fn field(
        &mut self,
        column: &model::Column,
        link: &Link,
        mapping: &mut Mapping,
        offers: &[Offer],
        scope: Scope,
    ) -> Field {
        let typed = if column.nullable { Form::Typed } else { Form::TypedNotNull };
        let input = &scope.inputs[0];
        let copied = match &column.derivation {
            None => Some(column.name.as_str()).filter(|_| link.fills_by_name()),
            Some(text) => copied_column(text).filter(|(link, _)| *link == input.origin).map(|(_, name)| name),
        };
        let text = column.derivation.clone().or_else(|| copied.map(|name| format!("{}.{name}", input.origin)));
        let (site, value) = match &text {
            Some(text) => self.own_expression(text, scope),
            None => (self.next_site(), Err(Gap::unfinished("it has no derivation"))),
        };
        let field = declared(column).and_then(|wanted| match (value?, copied) {
            (_, Some(name)) => {
                let mut field = mapping.choose(None, name, wanted, offers, scope.inputs)?;
                let may_be_null = input.column(name).is_none_or(|source| source.nullable);
                if field.form == Form::Typed || (may_be_null && !column.nullable) {
                    (field.form, field.column.ty) = (typed, column.ty.unwrap_or(field.column.ty));
                }
                Ok(field)
            }
            (value, None) => Ok(Field { column: wanted, value, form: typed, site: None, gap: None }),
        });
        // The column stays, so that the stages after this one compile.
        let placeholder = |gap| Field {
            column: Column::new(&column.name, column.ty.unwrap_or(Type::TEXT)),
            value: "SetNull()".to_owned(),
            form: Form::Typed,
            site: None,
            gap: Some(gap),
        };
        Field { site: Some(site), ..field.unwrap_or_else(placeholder) }
    }
}
