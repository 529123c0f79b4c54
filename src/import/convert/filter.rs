//! Filter, Switch and Sample, which send each row down the links whose conditions it meets.

use super::outputs::Route;
use super::parameters::{Scope, is_number};
use super::rows::Rows;
use super::script::{Gap, With, list};
use super::{Converted, Converter, where_clause};
use crate::import::expression::operand;
use crate::import::model::{LinkId, Role};

impl Converter<'_> {
    /// The links that conditions lead to, and the one for the rows that meet none.
    fn conditional_outputs(&self, has_reject: bool) -> (Vec<LinkId>, Option<LinkId>) {
        let mut outputs = self.stage().outputs.clone();
        let marked = outputs.iter().position(|&id| self.design.links[id].role == Role::Reject);
        let reject = marked.or(outputs.len().checked_sub(1)).filter(|_| has_reject).map(|index| outputs.remove(index));
        (outputs, reject)
    }

    pub(super) fn filter(&mut self, input: &Rows) -> Converted {
        let properties = &self.stage().properties;
        let (outputs, reject) = self.conditional_outputs(properties.flag("reject"));
        let mut conditions = Vec::new();
        for (index, clause) in properties.all("where").enumerate() {
            let unreadable = |why| Gap::new("a Filter's where clause", format!("{why}, in: {}", clause.value));
            let text = where_clause::translate(&clause.value, &input.link.to_string()).map_err(unreadable)?;
            let text = self.expression(&text, Scope::default()).map_err(|gap| unreadable(gap.detail))?;
            let target = clause.details.get("target").map(|target| target.parse().unwrap_or(usize::MAX));
            conditions.push((target.unwrap_or(if outputs.len() == 1 { 0 } else { index }), text));
        }
        self.route_by(input, &conditions, &outputs, reject, properties.flag("first"))
    }

    /// Takes every n-th row, or a share of the rows at random.
    pub(super) fn sample(&mut self, input: &Rows) -> Converted {
        let (properties, output) = (&self.stage().properties, self.only_output()?);
        self.refuse_settings(properties, &["maxoutputrows"])?;
        let name = if properties.is("selection", "period") { "sample" } else { "percent" };
        let amount =
            self.number_property(properties.get(name).ok_or_else(|| Gap::unfinished("it has no sample size"))?)?;
        let condition = if name == "sample" {
            format!("Mod(@INROWNUM, {amount}) = 0")
        } else {
            format!("Rnd(1000000) < {amount} * 10000")
        };
        self.note("a sample has the same size as DataStage's, but not the same rows");
        self.route(
            input,
            &input.offers(),
            &[Route { link: output, clause: format!(" where {condition}") }],
            With::default(),
        )
    }

    pub(super) fn switch(&mut self, input: &Rows) -> Converted {
        let properties = &self.stage().properties;
        let selector = &self.keys(input)?[0];
        let if_not_found = properties.get("ifNotFound").unwrap_or("fail").to_ascii_lowercase();
        if properties.get("case").is_none() || if_not_found == "hash" {
            return Err(self.no_counterpart("choosing a link by a hash or by first appearance"));
        }
        let (outputs, reject) = self.conditional_outputs(matches!(if_not_found.as_str(), "allow" | "output"));
        let mut input = input.clone();
        let is_numeric = input.column(&selector.column).is_some_and(|column| column.ty.is_number());
        let equals = |this: &mut Self, value: &str, rows: &Rows| {
            let value = value.trim().trim_matches(['\'', '"']);
            let value = if is_numeric && is_number(value) { value.to_owned() } else { this.text_property(value)? };
            Ok::<_, Gap>(format!("{} = {}", selector.folded(rows.qualified(&selector.column)), selector.folded(value)))
        };
        let cases: Vec<_> = (properties.values("case").enumerate())
            .map(|(index, case)| match case.trim_matches(['\'', '"']).rsplit_once('=') {
                Some((value, target)) => (target.trim().parse().unwrap_or(usize::MAX), value),
                None => (index, case),
            })
            .collect();

        if let Some(value) = properties.get("discard") {
            let (name, test) = (self.helper_link(&input.link.0, "kept"), equals(self, value, &input)?);
            self.line(format_args!("filter {name} from {} where Not(NullToZero({test}));", input.link));
            input.link = name;
        }
        if if_not_found == "fail" {
            let tests = cases.iter().map(|(_, value)| equals(self, value, &input)).collect::<Result<Vec<_>, _>>()?;
            let (name, tests) = (self.helper_link(&input.link.0, "checked"), tests.join(" Or "));
            self.line(format_args!(
                "validate {name} from {} {{\n{tests} else \"no case has this value\";\n}}",
                input.link
            ));
            input.link = name;
        }
        let conditions = cases.iter().map(|(target, value)| Ok((*target, equals(self, value, &input)?)));
        let conditions = conditions.collect::<Result<Vec<_>, Gap>>()?;
        self.route_by(&input, &conditions, &outputs, reject, false)
    }

    /// Each condition has the place in `outputs` that it leads to. With `first_only`, a row follows only the first
    /// condition that it meets.
    fn route_by(
        &mut self,
        input: &Rows,
        conditions: &[(usize, String)],
        outputs: &[LinkId],
        reject: Option<LinkId>,
        first_only: bool,
    ) -> Converted {
        if conditions.is_empty() || conditions.iter().any(|(target, _)| *target >= outputs.len()) {
            return Err(Gap::unfinished("it has no condition, or one that leads to no link"));
        }
        let is_in_link_order = conditions.is_sorted_by_key(|(target, _)| target);
        let mut routes = Vec::new();
        for (index, &link) in outputs.iter().enumerate() {
            let own: Vec<_> = conditions.iter().filter(|(target, _)| *target == index).map(|(_, text)| text).collect();
            let condition = match own.as_slice() {
                [] => "false".to_owned(),
                _ if first_only && !is_in_link_order => {
                    let branch =
                        |(target, text): &(usize, String)| format!("If {text} Then {} Else ", *target == index);
                    list(conditions.iter().map(branch), "") + "false"
                }
                [only] => (*only).clone(),
                _ => list(
                    own.iter().map(|text| if text.contains(" And ") { operand(text) } else { (*text).clone() }),
                    " Or ",
                ),
            };
            if outputs.len() == 1 && reject.is_none() {
                return self
                    .deliver(input, link, |name| format!("filter {name} from {} where {condition};", input.link));
            }
            let otherwise = if first_only && is_in_link_order && index > 0 { " otherwise" } else { "" };
            routes.push(Route { link, clause: format!("{otherwise} where {condition}") });
        }
        routes.extend(reject.map(|link| Route { link, clause: " otherwise".into() }));
        self.route(input, &input.offers(), &routes, With::default())
    }
}
