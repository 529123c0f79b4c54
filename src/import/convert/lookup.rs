//! The Lookup stage: one `lookup` for each reference link, in link order.

use xfm_grammar::ast::ExprKind;
use xfm_grammar::parse_expression;

use super::join::{Chain, Step, make_optional};
use super::mapping::{Mapping, declared};
use super::ordering::parse_keys;
use super::parameters::Scope;
use super::rows::{Offer, Rows};
use super::script::{Gap, Name, With, list};
use super::{Converted, Converter};
use crate::import::expression::{copied_column, operand, words};
use crate::import::model::{Link, LinkId, Role};
use crate::value::Type;

/// What happens to a row that finds nothing, or does not meet the condition.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    Fail,
    Continue,
    Drop,
    Reject,
}

impl Action {
    fn of(link: &Link, property: &str) -> Self {
        match link.receiving.get(property).map(str::to_ascii_lowercase).as_deref() {
            Some("continue") => Self::Continue,
            Some("drop") => Self::Drop,
            Some("reject") => Self::Reject,
            _ => Self::Fail,
        }
    }
}

/// The two comparisons of `Range(low, ">=", high, "<=")`, each as an operator and its right side.
fn range(text: &str) -> Option<[(String, &str); 2]> {
    let ExprKind::Call { name, arguments } = parse_expression(text).expression.kind else { return None };
    let comparison = |at: usize| match &arguments.get(at + 1)?.kind {
        ExprKind::Text(operator) if matches!(operator.as_str(), "<" | "<=" | ">" | ">=") => {
            Some((operator.clone(), &text[arguments[at].span.range()]))
        }
        _ => None,
    };
    name.text.eq_ignore_ascii_case("Range").then(|| Some([comparison(0)?, comparison(2)?]))?
}

struct Lookup<'a> {
    chain: Chain,
    stream: &'a Link,
    /// The reject links of the statements so far, each with the columns that it has.
    rejects: Vec<Rows>,
    has_reject_link: bool,
}

impl Lookup<'_> {
    /// The type of an expression that is one column.
    fn type_of(&self, text: &str) -> Option<Type> {
        let (link, name) = copied_column(text)?;
        self.chain.offers.iter().find(|offer| offer.is(Some(link), name)).map(|offer| offer.column.ty)
    }
}

/// DataStage converts what it seeks to the type of the reference's key, where xfm would refuse to match the two.
fn as_key(sought: String, from: Option<Type>, to: Option<Type>) -> String {
    match from.zip(to) {
        Some((from, to)) if to.is_text() && !from.is_text() => format!("(\"\" : {sought})"),
        Some((from, to)) if from.is_text() => match to {
            Type::Int(_) => format!("AsInteger({sought})"),
            Type::Decimal(_) => format!("StringToDecimal({sought})"),
            Type::Float | Type::Double => format!("AsDouble({sought})"),
            Type::Date => format!("StringToDate({sought})"),
            Type::Time(_) => format!("StringToTime({sought})"),
            Type::Timestamp(_) => format!("StringToTimestamp({sought})"),
            _ => sought,
        },
        _ => sought,
    }
}

impl<'a> Converter<'a> {
    pub(super) fn lookup(&mut self, inputs: Vec<Rows>) -> Converted {
        let (output, reject) = self.main_output()?;
        let mut references: Vec<_> = self.stage().inputs.iter().map(|&id| &self.design.links[id]).zip(inputs).collect();
        let stream =
            references.iter().position(|(link, _)| link.role != Role::Reference).filter(|_| references.len() > 1);
        let (stream, rows) =
            references.remove(stream.ok_or_else(|| Gap::unfinished("it needs a stream and a reference"))?);
        let stream_rows = rows.clone();
        let mut lookup =
            Lookup { chain: Chain::new(rows), stream, rejects: Vec::new(), has_reject_link: !reject.is_empty() };

        let mut is_delivered = false;
        for (index, (link, right)) in references.iter().enumerate() {
            let later = &references[index + 1..];
            let (mut step, check) = self.lookup_step(&mut lookup, link, right)?;
            // The keys of a reference do not propagate.
            let keys = || link.columns.iter().filter(|column| column.key_expression.is_some());
            if check.is_none() && !keys().any(|key| self.is_read(&key.name, output, later)) {
                step.offers.retain(|offer| !keys().any(|key| offer.is(None, &key.name)));
            }
            if later.is_empty() && check.is_none() {
                let chain = std::mem::replace(&mut lookup.chain, Chain::new(Rows::default()));
                self.pair_last(chain, step, output)?;
                is_delivered = true;
                break;
            }
            let marker = check.as_ref().map(|check| check.key.as_str());
            if !self.design.links[output].propagates() {
                let is_needed = |name: &str| Some(name) == marker || self.is_read(name, output, later);
                step.offers.retain(|offer| is_needed(&offer.column.name));
            }
            self.pair(&mut lookup.chain, step);
            if let Some(Check { condition, key, action }) = check {
                let found = lookup.chain.offers.iter().find(|offer| offer.is(Some(&right.origin), &key));
                let found = found.map(|offer| offer.plain_value()).unwrap_or_default();
                let condition = self.stream_expression(&lookup, condition, &[])?;
                let rule = format!("If {condition} Then IsNotNull({found}) Else true");
                self.enforce(&mut lookup, action, &rule, &format!("no match in {}", link.name));
            }
        }
        if !is_delivered {
            self.map_offers(&lookup.chain.rows, &lookup.chain.offers, output)?;
        }
        let Some(&id) = reject.first() else { return Ok(()) };
        let unfilled = self.unfilled_columns(id, &stream_rows, &references)?;
        self.lookup_rejects(&stream_rows, &lookup.rejects, unfilled, id)
    }

    /// The columns of references that the reject link declares, though a rejected row has no match.
    fn unfilled_columns(&mut self, id: LinkId, stream: &Rows, references: &[(&Link, Rows)]) -> Result<Vec<Offer>, Gap> {
        let link = &self.design.links[id];
        let is_unfilled = |name: &str| {
            stream.column(name).is_none() && references.iter().any(|(_, rows)| rows.column(name).is_some())
        };
        let columns = link.columns.iter().filter(|column| is_unfilled(&column.name));
        let null = |column| Ok(Offer::computed(declared(column)?, "SetNull()".into()));
        let offers = columns.map(null).collect::<Result<Vec<_>, Gap>>()?;
        if !offers.is_empty() {
            self.note(&format!("{} declares columns of a reference, which are NULL for a rejected row", link.name));
        }
        Ok(offers)
    }

    /// Whether the output link, or a later reference's keys, may read a column of this name.
    fn is_read(&self, name: &str, output: LinkId, later: &[(&Link, Rows)]) -> bool {
        let output = &self.design.links[output];
        let mapped = output.columns.iter().map(|column| column.derivation.as_deref().unwrap_or(&column.name));
        let keys = later.iter().flat_map(|(link, _)| {
            link.columns
                .iter()
                .filter_map(|column| column.key_expression.as_deref())
                .chain(link.receiving.get("Condition"))
        });
        mapped.chain(keys).any(|text| text.ends_with(name) || words(text).any(|word| word == name))
    }

    fn stream_expression(&mut self, lookup: &Lookup, text: &str, right: &[Rows]) -> Result<String, Gap> {
        let inputs = [std::slice::from_ref(&lookup.chain.rows), right].concat();
        let converted = self.expression(text, Scope { inputs: &inputs, carried: &lookup.chain.offers, variables: &[] });
        converted.map_err(|gap| Gap::new(gap.blocker, format!("{}, in: {text}", gap.detail)))
    }

    fn lookup_step(
        &mut self,
        lookup: &mut Lookup,
        link: &'a Link,
        right: &Rows,
    ) -> Result<(Step, Option<Check<'a>>), Gap> {
        let (mut missing, unmet) = (Action::of(link, "LookupFail"), Action::of(link, "ConditionNotMet"));
        let (mut conditions, mut check) = (Vec::new(), None);
        if let Some(text) = link.receiving.get("Condition") {
            let condition = self.stream_expression(lookup, text, &[])?;
            if unmet == missing || unmet == Action::Continue {
                conditions.push(operand(&condition));
            } else {
                self.enforce(lookup, unmet, &condition, &format!("the condition of {} is not met", link.name));
            }
            if unmet == Action::Continue && missing != Action::Continue {
                let key = link.columns.iter().find(|column| column.key_expression.is_some());
                let key = key.ok_or_else(|| self.no_counterpart("a conditional lookup with no key of its own"))?;
                check = Some(Check { condition: text, key: key.name.clone(), action: missing });
                missing = Action::Continue;
            }
        }
        let keys = self.lookup_keys(lookup, link, right, &mut conditions)?;

        let mut options = With::default();
        options.text("matches", if link.receiving.flag("allow_dups") { "all" } else { "first" });
        let mut offers = right.offers();
        match missing {
            Action::Fail => {}
            Action::Continue => {
                options.text("missing", "null");
                make_optional(&mut offers);
            }
            Action::Reject if lookup.has_reject_link => drop(options.text("reject", &self.add_reject(lookup).0)),
            Action::Drop | Action::Reject => drop(options.text("missing", "drop")),
        }
        let clause = |word, parts: Vec<String>| (!parts.is_empty()).then(|| format!("{word} {}", parts.join(" And ")));
        let clauses = list(clause("on", keys).into_iter().chain(clause("where", conditions)), " ");
        Ok((Step { keyword: "lookup", right: right.clone(), offers, clauses: format!("{clauses}{options}") }, check))
    }

    /// The equalities that pair rows. Ranges are added to `conditions`.
    fn lookup_keys(
        &mut self,
        lookup: &Lookup,
        link: &Link,
        right: &Rows,
        conditions: &mut Vec<String>,
    ) -> Result<Vec<String>, Gap> {
        let (mut keys, mut has_range) = (Vec::new(), false);
        let caseless = parse_keys(link.receiving.get("LookupOptions").unwrap_or_default());
        let own = link.columns.iter().map(|column| (column, right.qualified(&column.name), true));
        let streams =
            lookup.stream.columns.iter().map(|column| (column, lookup.chain.rows.qualified(&column.name), false));
        for (column, value, is_own) in own.chain(streams) {
            let Some(text) = &column.key_expression else { continue };
            let mut convert =
                |text| self.stream_expression(lookup, text, std::slice::from_ref(right)).map(|text| operand(&text));
            match range(text) {
                Some(bounds) if is_own || words(text).any(|word| word == link.name) => {
                    has_range = true;
                    for (operator, bound) in bounds {
                        conditions.push(format!("{value} {operator} {}", convert(bound)?));
                    }
                }
                None if is_own => {
                    let key = caseless.iter().find(|key| key.column == column.name).cloned().unwrap_or_default();
                    let sought = as_key(convert(text)?, lookup.type_of(text), column.ty);
                    keys.push(format!("{} = {}", key.folded(sought), key.folded(value)));
                }
                // A column keeps the key expressions of the lookups that it has come through.
                _ => {}
            }
        }
        if keys.is_empty() && !has_range {
            return Err(Gap::unfinished(format!("the reference link {} has no key", link.name)));
        }
        Ok(keys)
    }

    fn add_reject(&mut self, lookup: &mut Lookup) -> Name {
        let name = self.helper_link(&self.stage().name, "missed");
        lookup.rejects.push(lookup.chain.rows.renamed(name.clone()));
        name
    }

    /// Applies `action` to the rows that break `rule`.
    fn enforce(&mut self, lookup: &mut Lookup, action: Action, rule: &str, reason: &str) {
        let (name, input) = (self.helper_link(&self.stage().name, "checked"), lookup.chain.rows.link.clone());
        let mut options = With::default();
        if action == Action::Reject && lookup.has_reject_link {
            options.text("reject", &self.add_reject(lookup).0);
        }
        if action == Action::Fail || !options.is_empty() {
            let (rule, reason) =
                (operand(rule), reason.replace(|character: char| character == '"' || character.is_control(), " "));
            self.line(format_args!("validate {name} from {input}{options} {{\n{rule} else \"{reason}\";\n}}"));
        } else {
            self.line(format_args!("filter {name} from {input} where {rule};"));
        }
        lookup.chain.move_to(name);
    }

    /// DataStage has one reject link for all references, with only the stream's columns.
    fn lookup_rejects(&mut self, stream: &Rows, rejects: &[Rows], unfilled: Vec<Offer>, id: LinkId) -> Converted {
        let mut parts = Vec::new();
        for rows in rejects {
            let mut whole = rows.clone();
            whole.add_reject_columns();
            let offers = &whole.offers()[..stream.columns.len()];
            if rejects.len() == 1 {
                return self.map_offers(&whole, &[offers, &unfilled].concat(), id);
            }
            let mapping = Mapping::of(&Link::default(), offers, std::slice::from_ref(&whole))?;
            self.open_transformer(&whole, &With::default());
            let name = self.helper_link(&rows.link.0, "rows");
            parts.push(self.write_output(name, "", mapping, &whole).link);
            self.line("}");
        }
        let rows = Rows { order: Vec::new(), ..stream.clone() };
        let statement = |link: &Name| match parts.is_empty() {
            true => format!("filter {link} from {} where false;", stream.link),
            false => format!("funnel {link} from {};", list(&parts, ", ")),
        };
        if unfilled.is_empty() {
            return self.deliver(&rows, id, statement);
        }
        let rows = rows.renamed(self.helper_link(&self.stage().name, "rejects"));
        self.line(statement(&rows.link));
        self.map_offers(&rows, &rows.offers_with(unfilled), id)
    }
}

/// What is left to do after a lookup that lets through the rows which do not meet its condition.
struct Check<'a> {
    condition: &'a str,
    /// A column of the reference that is never NULL in a match.
    key: String,
    action: Action,
}
