//! Column mapping: every DataStage stage may drop, rename, reorder and convert columns on its way out.
//!
//! A mapping that changes nothing costs nothing in the script. Any other becomes a field block.

use std::ops::Range;

use hashbrown::HashSet;

use super::ordering::Key;
use super::rows::{Offer, Rows, Value};
use super::script::{Gap, Name, Site, list};
use crate::import::expression::{copied_column, is_word};
use crate::import::model::{self, Link, LinkId, Role};
use crate::value::{Column, Type};

/// Whether every value of one type is a value of the other, and is written the same.
pub fn fits(from: Type, to: Type) -> bool {
    match (from, to) {
        (Type::VarChar(length), Type::VarChar(room)) => length.unwrap_or(u32::MAX) <= room.unwrap_or(u32::MAX),
        (Type::Int(from), Type::Int(to)) => to.range().0 <= from.range().0 && from.range().1 <= to.range().1,
        // DataStage calls a line that it could not read binary.
        (Type::VarChar(None), Type::Binary(None)) => true,
        _ => from == to,
    }
}

pub fn declared(column: &model::Column) -> Result<Column, Gap> {
    let detail = || format!("the column {} is a vector, a subrecord, or of a type that xfm lacks", column.name);
    let ty = column.ty.ok_or_else(|| Gap::new("a vector or subrecord column", detail()))?;
    Ok(Column { name: column.name.clone(), ty, nullable: column.nullable })
}

/// One line of a field block.
pub struct Field {
    pub column: Column,
    pub value: String,
    pub form: Form,
    /// Set for a derivation of the design, which is marked by itself if it fails.
    pub site: Option<Site>,
    pub gap: Option<Gap>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Copy,
    Rename,
    Typed,
    TypedNotNull,
}

impl Field {
    /// The offer as the column that is wanted.
    pub fn of(offer: &Offer, mut column: Column) -> Self {
        let form = match &offer.value {
            Value::Column { name, or_default: false, .. } if fits(offer.column.ty, column.ty) => {
                column.ty = offer.column.ty;
                if *name == column.name { Form::Copy } else { Form::Rename }
            }
            _ => Form::Typed,
        };
        Self { column, value: offer.value(), form, site: None, gap: None }
    }

    fn copies(&self, input: &Rows, column: &Column) -> bool {
        self.form == Form::Copy && self.column.name == column.name && self.value == input.qualified(&column.name)
    }
}

/// The fields of one output link.
#[derive(Default)]
pub struct Mapping {
    pub fields: Vec<Field>,
    /// The offers that a field has taken, which do not propagate.
    pub taken: HashSet<usize>,
    /// How many fields the link declares, and the inputs whose other columns follow them, if it propagates.
    propagation: Option<(usize, Vec<Rows>)>,
    /// Columns that fields read, and that only the data knows, with the link that each is read from.
    assumed: Vec<(Name, String)>,
    /// The same, each with the link of the design whose source must have it.
    pub demands: Vec<(LinkId, Column)>,
    /// Whether a field converts to a type that might not hold its value.
    pub converts: bool,
}

impl Mapping {
    pub fn of(link: &Link, offers: &[Offer], inputs: &[Rows]) -> Result<Self, Gap> {
        let mut mapping = Self::default();
        for column in &link.columns {
            let is_named = |offer: &Offer| offer.is(None, &column.name);
            // An editor leaves columns on a reject link that its rows do not have.
            if link.role == Role::Reject && !offers.iter().any(is_named) && inputs.iter().all(|rows| !rows.open) {
                continue;
            }
            let (origin, name) = match column.derivation.as_deref() {
                _ if offers.iter().any(|offer| offer.origin.is_empty() && is_named(offer)) => (None, &*column.name),
                Some(word) if is_word(word) => (None, word),
                derivation => match derivation.and_then(copied_column) {
                    // An editor also leaves a column with the derivation that it had further up.
                    Some((link, _))
                        if offers.iter().all(|offer| offer.origin != link) && offers.iter().any(is_named) =>
                    {
                        (None, &*column.name)
                    }
                    Some((link, name)) => (Some(link), name),
                    None => (None, &*column.name),
                },
            };
            let field = mapping.choose(origin, name, declared(column)?, offers, inputs)?;
            mapping.fields.push(field);
        }
        Ok(mapping.propagate(link, offers, inputs))
    }

    pub fn choose(
        &mut self,
        origin: Option<&str>,
        name: &str,
        column: Column,
        offers: &[Offer],
        inputs: &[Rows],
    ) -> Result<Field, Gap> {
        let position = |origin| offers.iter().position(|offer| offer.is(origin, name));
        let offer = match position(origin).or_else(|| position(None)) {
            Some(index) => {
                self.taken.insert(index);
                offers[index].clone()
            }
            None => {
                let open = || inputs.iter().filter(|rows| rows.open);
                let rows = open().find(|rows| Some(&*rows.origin) == origin).or_else(|| open().next());
                let rows = rows.ok_or_else(|| Gap::unfinished(format!("no input has the column {name}")))?;
                self.assumed.push((rows.link.clone(), name.to_owned()));
                let ty = if column.ty.is_text() { Type::TEXT } else { column.ty };
                self.demands.extend(rows.source.filter(|_| open().count() == 1).map(|id| (id, Column::new(name, ty))));
                // It gets a type even if that is text, since a column without one cannot be sorted.
                let value = rows.qualified(name);
                self.converts = true;
                return Ok(Field { column, value, form: Form::Typed, site: None, gap: None });
            }
        };
        self.converts |= !fits(offer.column.ty, column.ty);
        Ok(Field::of(&offer, column))
    }

    /// Adds the columns that the link does not declare, if it propagates them.
    pub fn propagate(mut self, link: &Link, offers: &[Offer], inputs: &[Rows]) -> Self {
        if !link.propagates() {
            return self;
        }
        self.propagation = Some((self.fields.len(), inputs.to_vec()));
        let mut names: HashSet<_> = self.fields.iter().map(|field| field.column.name.to_lowercase()).collect();
        for (index, offer) in offers.iter().enumerate() {
            if !self.taken.contains(&index) && names.insert(offer.column.name.to_lowercase()) {
                self.fields.push(Field::of(offer, offer.column.clone()));
            }
        }
        self
    }

    /// The inputs whose unknown columns go on.
    fn open_inputs(&self) -> impl Iterator<Item = &Rows> {
        self.propagation.iter().flat_map(|(_, inputs)| inputs).filter(|rows| rows.open)
    }

    fn is_open(&self) -> bool {
        self.open_inputs().next().is_some()
    }

    /// Each `link.*` field, with the fields that it stands for.
    pub fn wildcards(&self, input: &Rows) -> Vec<(Range<usize>, String)> {
        let is_derived = self.propagation.is_none() && self.fields.iter().any(|field| field.site.is_some());
        if !is_derived && (input.open || input.columns.len() > 1) && self.starts_with(input) {
            let mut wildcards = vec![(0..input.columns.len(), format!("{}.*;", input.link))];
            wildcards.extend(self.propagated(self.fields.len(), 1));
            return wildcards;
        }
        self.propagated(self.propagation.as_ref().map_or(0, |(declared, _)| *declared), 0)
    }

    /// The `link.* except (...)` fields from a place on, for the inputs after the first `skip`.
    fn propagated(&self, mut start: usize, skip: usize) -> Vec<(Range<usize>, String)> {
        let mut wildcards = Vec::new();
        for rows in self.propagation.iter().flat_map(|(_, inputs)| inputs).skip(skip) {
            let (mut end, mut left_out) = (start, Vec::new());
            for column in &rows.columns {
                match self.fields.get(end).is_some_and(|field| field.copies(rows, column)) {
                    true => end += 1,
                    false => left_out.push(&column.name),
                }
            }
            left_out.extend(self.assumed.iter().filter(|(link, _)| *link == rows.link).map(|(_, name)| name));
            if rows.open || end - start > left_out.len() {
                let names = list(left_out.iter().map(|name| Name::of(name)), ", ");
                let except = if names.is_empty() { names } else { format!(" except ({names})") };
                wildcards.push((start..end, format!("{}.*{except};", rows.link)));
            }
            start = end;
        }
        wildcards
    }

    /// Whether its first fields copy all of `input` as it is.
    fn starts_with(&self, input: &Rows) -> bool {
        self.fields.len() >= input.columns.len()
            && self.assumed.is_empty()
            && (self.is_open() || !input.open)
            && self.fields.iter().zip(&input.columns).all(|(field, column)| field.copies(input, column))
    }

    /// Whether it has the columns of `input` as they are, in any order.
    pub fn only_reorders(&self, input: &Rows) -> bool {
        self.fields.len() == input.columns.len()
            && self.assumed.is_empty()
            && !input.open
            && self.fields.iter().all(|field| field.form == Form::Copy)
    }

    pub fn changes(&self, input: &Rows) -> bool {
        self.fields.len() != input.columns.len() || !self.starts_with(input)
    }

    /// What comes out, for a statement that keeps the order of `input`.
    pub fn rows(&self, link: Name, input: &Rows) -> Rows {
        let renamed = |key: &Key| {
            let (value, ty) = (input.qualified(&key.column), input.column(&key.column)?.ty);
            let field = self.fields.iter().find(|field| field.value == value && fits(ty, field.column.ty))?;
            Some(Key { column: field.column.name.clone(), ..key.clone() })
        };
        Rows {
            origin: link.0.clone(),
            link,
            columns: self.fields.iter().map(|field| field.column.clone()).collect(),
            open: self.is_open(),
            source: self
                .open_inputs()
                .map(|rows| rows.source)
                .reduce(|one, other| one.filter(|_| one == other))
                .flatten(),
            order: input.order.iter().map_while(renamed).collect(),
        }
    }
}
