//! Join and Merge, and the pairing of one link after another that they share with Lookup.

use super::mapping::{Field, Form, Mapping, fits};
use super::ordering::Key;
use super::rows::{Offer, Rows, Value};
use super::script::{Gap, Name, Names, With, list};
use super::{Converted, Converter};
use crate::import::model::{Link, LinkId};
use crate::value::{Column, Type};

/// The rows paired so far, and where in them each column of the stage's inputs now is.
pub struct Chain {
    pub rows: Rows,
    pub offers: Vec<Offer>,
}

/// One `join` or `lookup` statement, without its name and fields.
pub struct Step {
    pub keyword: &'static str,
    pub right: Rows,
    /// The columns of `right` that can go on.
    pub offers: Vec<Offer>,
    /// `on`, `where` and the options.
    pub clauses: String,
}

impl Chain {
    pub fn new(rows: Rows) -> Self {
        Self { offers: rows.offers(), rows }
    }

    /// Gives the rows the name of a statement that has kept all their columns.
    pub fn move_to(&mut self, name: Name) {
        for offer in &mut self.offers {
            if let Value::Column { link, .. } = &mut offer.value {
                link.clone_from(&name);
            }
        }
        self.rows.link = name;
    }

    fn key(&self, name: &str) -> String {
        self.offers
            .iter()
            .find(|offer| offer.is(None, name))
            .map_or_else(|| self.rows.qualified(name), Offer::plain_value)
    }

    fn condition(&self, right: &Rows, keys: &[Key]) -> String {
        let equal =
            |key: &Key| format!("{} = {}", key.folded(self.key(&key.column)), key.folded(right.qualified(&key.column)));
        list(keys.iter().map(equal), " And ")
    }
}

/// For the side that a row may lack: DataStage fills a column that is not nullable with 0 or empty text.
pub fn make_optional(offers: &mut [Offer]) {
    for offer in offers {
        if let Value::Column { or_default, .. } = &mut offer.value {
            *or_default = !offer.column.nullable;
        }
    }
}

fn is_key(keys: &[Key], offer: &Offer) -> bool {
    keys.iter().any(|key| offer.is(None, &key.column))
}

impl Converter<'_> {
    pub(super) fn join(&mut self, inputs: Vec<Rows>) -> Converted {
        let operator = self.stage().properties.get("operator").unwrap_or("innerjoin");
        let kind = operator.trim_end_matches("join").trim_end_matches("outer");
        if !matches!(kind, "inner" | "left" | "right" | "full") || (kind == "full" && inputs.len() > 2) {
            return Err(self.no_counterpart(format_args!("{operator} of {} links", inputs.len())));
        }
        self.join_all(inputs, kind, self.only_output()?)
    }

    pub(super) fn merge(&mut self, inputs: Vec<Rows>) -> Converted {
        let (output, rejects) = self.main_output()?;
        if rejects.len() >= inputs.len() {
            return Err(Gap::unfinished("it has more reject links than update links"));
        }
        self.note("a second master row with the same key gets the updates too; in DataStage only the first did");
        let keys = self.keys(&inputs[0])?;
        for (update, &reject) in inputs[1..].iter().zip(&rejects) {
            self.unmatched_updates(update, &inputs[0], &keys, reject)?;
        }
        let drops = self.stage().properties.is("dropBadMasters-keepBadMasters", "dropBadMasters");
        self.join_all(inputs, if drops { "inner" } else { "left" }, output)
    }

    fn unmatched_updates(&mut self, update: &Rows, master: &Rows, keys: &[Key], reject: LinkId) -> Converted {
        let mut chain = Chain::new(update.clone());
        let mut options = With::default();
        options.text("missing", "null").text("matches", "first");
        let clauses = format!("on {}{options}", chain.condition(master, keys));
        let key = master.column(&keys[0].column).cloned().unwrap_or_else(|| Column::new(&keys[0].column, Type::TEXT));
        let step = Step { keyword: "lookup", right: master.clone(), offers: vec![master.offer(key)], clauses };
        self.pair(&mut chain, step);
        let marker = chain.offers.pop().map(|offer| offer.plain_value()).unwrap_or_default();
        let route = super::outputs::Route { link: reject, clause: format!(" where IsNull({marker})") };
        self.route(&chain.rows, &chain.offers, &[route], With::default())
    }

    fn join_all(&mut self, mut inputs: Vec<Rows>, kind: &str, output: LinkId) -> Converted {
        if inputs.len() < 2 {
            return Err(Gap::unfinished("it has fewer than two input links"));
        }
        let keys = self.keys(&inputs[0])?;
        let nullable =
            |key: &Key| inputs.iter().filter(|rows| rows.column(&key.column).is_some_and(|own| own.nullable)).count();
        if keys.iter().any(|key| nullable(key) > 1) {
            self.note("in xfm a NULL key matches nothing, not even another NULL");
        }
        let mut options = With::default();
        if kind != "inner" {
            options.text("type", kind);
        }
        let mut chain = Chain::new(self.inserted_sort(inputs.remove(0), &keys, output));
        let mut rights = inputs.into_iter().peekable();
        while let Some(mut right) = rights.next() {
            if matches!(kind, "right" | "full") && self.plan.order_matters[output] {
                right = self.inserted_sort(right, &keys, output);
                self.note("rows that only the right link has come last; DataStage put them in the order of their keys");
            }
            let clauses = format!("on {}{options}", chain.condition(&right, &keys));
            let mut offers = right.offers();
            match kind {
                "right" => chain.offers.retain(|offer| !is_key(&keys, offer)),
                "full" => {
                    for (side, prefix) in [(&mut chain.offers, "leftRec_"), (&mut offers, "rightRec_")] {
                        let own_keys = side.iter_mut().filter(|offer| is_key(&keys, offer));
                        own_keys.for_each(|offer| offer.column.name.insert_str(0, prefix));
                    }
                }
                _ => offers.retain(|offer| !is_key(&keys, offer)),
            }
            if matches!(kind, "right" | "full") {
                make_optional(&mut chain.offers);
                chain.rows.order.clear();
            }
            if matches!(kind, "left" | "full") {
                make_optional(&mut offers);
            }
            let step = Step { keyword: "join", right, offers, clauses };
            match rights.peek() {
                Some(_) => self.pair(&mut chain, step),
                None => return self.pair_last(chain, step, output),
            }
        }
        Ok(())
    }

    fn open_pairing(&mut self, name: &Name, left: &Rows, step: &Step) {
        let Step { keyword, right, clauses, .. } = step;
        self.line(format_args!("{keyword} {name} from {}, {} {clauses} {{", left.link, right.link));
    }

    /// Writes a step that others follow. It keeps all of the left, and adds the right's columns under free names.
    pub(super) fn pair(&mut self, chain: &mut Chain, step: Step) {
        let name = self.helper_link(&self.stage().name, &step.right.origin);
        self.open_pairing(&name, &chain.rows, &step);
        self.line(format_args!("{}.*;", chain.rows.link));
        let mut names = Names::default();
        chain.rows.columns.iter().for_each(|column| names.reserve(&column.name));
        for mut offer in step.offers {
            let own = &offer.column.name;
            let is_free = chain.rows.column(own).is_none() && !chain.rows.open;
            let carried = names.unique(&if is_free { own.clone() } else { format!("{}_{own}", offer.origin) });
            match carried.0 == *own {
                true => self.line(format_args!("{};", offer.plain_value())),
                false => self.line(format_args!("{carried} = {};", offer.plain_value())),
            }
            chain.rows.columns.push(Column { name: carried.0.clone(), ..offer.column.clone() });
            if let Value::Column { name, .. } = &mut offer.value {
                *name = carried.0;
            }
            chain.offers.push(offer);
        }
        self.line("}");
        chain.move_to(name);
    }

    /// Writes the last step, whose fields are those of the output link.
    pub(super) fn pair_last(&mut self, mut chain: Chain, step: Step, output: LinkId) -> Converted {
        let link = &self.design.links[output];
        chain.offers.extend(step.offers.iter().cloned());
        let mut mapping = Mapping::of(link, &chain.offers, &[chain.rows.clone(), step.right.clone()])?;
        if !mapping.converts {
            let name = self.written_names[output].clone();
            self.open_pairing(&name, &chain.rows, &step);
            self.rows[output] = Some(mapping.rows(name, &chain.rows));
            self.write_fields(mapping, &chain.rows, &link.name);
            return Ok(());
        }

        // Only a transformer converts as DataStage does, so the step leaves the types as they are.
        let mut wanted = Vec::new();
        for Field { column, value, form, .. } in &mut mapping.fields {
            wanted.push(column.clone());
            let source = chain.offers.iter().find(|offer| offer.value() == *value);
            let ty = source.map_or(Type::TEXT, |offer| offer.column.ty);
            if !fits(ty, column.ty) {
                let is_same =
                    value.strip_suffix(&Name::of(&column.name).to_string()).is_some_and(|link| link.ends_with('.'));
                (column.ty, *form) = (ty, if is_same { Form::Copy } else { Form::Rename });
            }
        }
        let name = self.helper_link(&self.stage().name, "out");
        self.open_pairing(&name, &chain.rows, &step);
        let rows = mapping.rows(name, &chain.rows);
        self.write_fields(mapping, &chain.rows, &link.name);

        let mut converted = Mapping::default();
        let offers = rows.offers();
        converted.fields = offers.iter().zip(wanted).map(|(offer, column)| Field::of(offer, column)).collect();
        let converted = converted.propagate(&Link::default(), &offers, std::slice::from_ref(&rows));
        self.write_mapping(&rows, converted, output);
        Ok(())
    }
}
