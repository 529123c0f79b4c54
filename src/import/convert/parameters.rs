//! A job's parameters. Only those that the script reads are declared, so none that served a connection appears.

use xfm_grammar::quote_text;

use super::rows::{Offer, Rows};
use super::script::{Gap, Name, Refusals, Script, Site, list};
use super::{Converter, environment};
use crate::import::expression::{self, Reference, parameter_name};
use crate::import::model::{Design, Parameter, ParameterSet};
use crate::import::secrets::has_secret_literal;
use crate::value::Type;

pub struct Parameters(Vec<Declaration>);

pub struct Declaration {
    pub parameter: Parameter,
    is_used: bool,
    pub remark: Option<String>,
}

impl Parameters {
    pub fn of(design: &Design, sets: &[&ParameterSet]) -> Self {
        // DataStage hands a member of a set to the job as text, whatever its type.
        let members = sets.iter().flat_map(|set| {
            set.members.iter().map(|member| Parameter {
                name: format!("{}.{}", set.name, member.name),
                ty: Type::TEXT,
                default: member.default.clone(),
            })
        });
        let all = design.parameters.iter().cloned().chain(members);
        Self(all.map(|parameter| Declaration { parameter, is_used: false, remark: None }).collect())
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|known| known.parameter.name.eq_ignore_ascii_case(name))
    }

    pub fn all(&self) -> impl Iterator<Item = &Parameter> {
        self.0.iter().map(|one| &one.parameter)
    }

    pub fn has(&self, name: &str) -> bool {
        self.position(name).is_some()
    }

    /// Marks a parameter as read. One that the export does not define is text, and has no default.
    pub fn read(&mut self, name: &str) -> &mut Declaration {
        let index = self.position(name).unwrap_or_else(|| {
            let parameter = Parameter { name: name.to_owned(), ty: Type::TEXT, default: None };
            self.0.push(Declaration { parameter, is_used: true, remark: None });
            self.0.len() - 1
        });
        self.0[index].is_used = true;
        &mut self.0[index]
    }

    /// Declares a parameter that the job did not have, and gives its name.
    pub fn add(&mut self, wanted: &str, ty: Type, default: &str, remark: String) -> String {
        let wanted = wanted.replace(|character: char| !character.is_alphanumeric(), "_");
        let mut name = if expression::is_word(&wanted) { wanted } else { format!("p{wanted}") };
        if self.has(&name) {
            name = (2..).map(|number| format!("{name}{number}")).find(|name| !self.has(name)).unwrap_or_default();
        }
        let parameter = Parameter { name: name.clone(), ty, default: Some(default.to_owned()) };
        self.0.push(Declaration { parameter, is_used: true, remark: Some(remark) });
        name
    }

    pub fn declare(&self, refusals: &Refusals, script: &mut Script) {
        let mut used: Vec<_> = self.0.iter().enumerate().filter(|(_, one)| one.is_used).collect();
        // The members of sets come last and by name, whether or not the export has their sets.
        used.sort_by_key(|(_, one)| one.parameter.name.split_once('.'));
        for (index, Declaration { parameter, remark, .. }) in used {
            let site = Site::Parameter(index);
            let default = parameter.default.as_deref().filter(|_| !refusals.contains_key(&site));
            let default = default.and_then(|text| literal(text, parameter.ty));
            match (remark, &default) {
                (Some(remark), _) => script.comment(remark),
                (None, None) => script.comment("Its value is secret, or is not in the export: give it with -p."),
                (None, Some(_)) => {}
            }
            let default = default.map(|value| format!(" = {value}")).unwrap_or_default();
            script.line(site, format_args!("param {} {}{default};", parameter_name(&parameter.name), parameter.ty));
        }
        let unused = self.0.iter().filter(|one| !one.is_used && !one.parameter.name.contains('.'));
        let unused = unused.map(|one| &one.parameter.name).filter(|name| !environment::may_change_results(name));
        let unused = list(unused, ", ");
        if !unused.is_empty() {
            script.comment(&format!("Parameters of the job that this script does not need: {unused}."));
        }
    }
}

fn literal(text: &str, ty: Type) -> Option<String> {
    match text.trim() {
        _ if ty.is_text() => Some(quote_text(text)),
        number if ty.is_number() => is_number(number).then(|| number.to_owned()),
        other => Some(quote_text(other)),
    }
}

pub fn is_number(text: &str) -> bool {
    text.ends_with(|last: char| last.is_ascii_digit() || last == '.') && text.parse::<f64>().is_ok()
}

/// What the names in an expression can mean, besides parameters.
#[derive(Clone, Copy, Default)]
pub struct Scope<'a> {
    pub inputs: &'a [Rows],
    /// Columns of other links, which an earlier statement has carried along.
    pub carried: &'a [Offer],
    /// The design's name for each variable, and the script's.
    pub variables: &'a [(&'a str, Name)],
}

impl Converter<'_> {
    /// An expression of the design, as the script must spell it.
    pub(super) fn expression(&mut self, text: &str, scope: Scope) -> Result<String, Gap> {
        if has_secret_literal(text) {
            return Err(Gap::new("a password in an expression", "it seems to hold a password; make that a parameter"));
        }
        let rewritten = expression::rewrite(text, |reference| match reference {
            Reference::Bare(name) => self.bare_name(name, scope),
            Reference::Qualified(qualifier, name) => self.qualified_name(qualifier, name, scope),
            Reference::Parameter(name) => {
                self.parameters.read(name);
                None
            }
        });
        rewritten.map_err(|message| Gap::new("an expression that cannot be read", message))
    }

    /// In DataStage a bare name is never a column, so it may be spelled like one.
    fn bare_name(&mut self, name: &str, scope: Scope) -> Option<String> {
        let variable = |same: fn(&str, &str) -> bool| scope.variables.iter().find(|(own, _)| same(own, name));
        let variable =
            variable(str::eq).or_else(|| variable(str::eq_ignore_ascii_case).filter(|_| !self.parameters.has(name)));
        if let Some((own, renamed)) = variable {
            return (renamed.0 != *own).then(|| renamed.to_string());
        }
        if !self.parameters.has(name) {
            return None;
        }
        self.parameters.read(name);
        scope.inputs.iter().any(|rows| rows.column(name).is_some()).then(|| format!("#{name}#"))
    }

    fn qualified_name(&mut self, qualifier: &str, name: &str, scope: Scope) -> Option<String> {
        if let Some(offer) = scope.carried.iter().find(|offer| offer.is(Some(qualifier), name)) {
            return Some(offer.value());
        }
        if let Some(rows) = scope.inputs.iter().find(|rows| rows.origin == qualifier) {
            return Some(rows.qualified(name));
        }
        if self.design.parameter_sets.iter().any(|set| set.eq_ignore_ascii_case(qualifier)) {
            self.parameters.read(&format!("{qualifier}.{name}"));
        }
        None
    }

    /// An operand for a property that is text, and may name parameters.
    pub(super) fn text_property(&mut self, text: &str) -> Result<String, Gap> {
        self.expression(&expression::interpolated(text), Scope::default())
    }

    /// An operand for a property that is a number, or a parameter that holds one.
    pub(super) fn number_property(&mut self, text: &str) -> Result<String, Gap> {
        if is_number(text) { Ok(text.to_owned()) } else { self.text_property(text) }
    }
}
