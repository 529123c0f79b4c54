//! What the links of the script carry, and the columns that a stage can offer to its output links.

use super::ordering::Key;
use super::script::Name;
use crate::import::model::LinkId;
use crate::value::{Column, Type};

/// What a link of the script carries.
#[derive(Clone, Default)]
pub struct Rows {
    pub link: Name,
    /// What the design's expressions call the link.
    pub origin: String,
    /// A column is nullable if the design says so.
    pub columns: Vec<Column>,
    /// Whether it has further columns, which only the data knows.
    pub open: bool,
    /// The link of the design whose source reads those, if there is just one.
    pub source: Option<LinkId>,
    /// The keys that it is known to be sorted by.
    pub order: Vec<Key>,
}

impl Rows {
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name.eq_ignore_ascii_case(name))
    }

    pub fn qualified(&self, column: &str) -> String {
        format!("{}.{}", self.link, Name::of(column))
    }

    pub fn renamed(&self, link: Name) -> Self {
        Self { link, ..self.clone() }
    }

    /// Makes these the rows of a reject link.
    pub fn add_reject_columns(&mut self) {
        self.columns.extend([Column::new("reject_line", Type::BIGINT), Column::new("reject_reason", Type::TEXT)]);
    }

    pub fn offer(&self, column: Column) -> Offer {
        let value = Value::Column { link: self.link.clone(), name: column.name.clone(), or_default: false };
        Offer { column, origin: self.origin.clone(), value }
    }

    pub fn offers(&self) -> Vec<Offer> {
        self.columns.iter().map(|column| self.offer(column.clone())).collect()
    }

    /// Its columns, with the stage's own in place of any of the same names.
    pub fn offers_with(&self, computed: Vec<Offer>) -> Vec<Offer> {
        let mut offers = self.offers();
        offers.retain(|offer| !computed.iter().any(|own| own.is(None, &offer.column.name)));
        offers.extend(computed);
        offers
    }
}

/// A column that a stage has for its output links to choose.
#[derive(Clone)]
pub struct Offer {
    pub column: Column,
    /// The design's name for the link that it came from.
    pub origin: String,
    pub value: Value,
}

#[derive(Clone)]
pub enum Value {
    /// `or_default` is for a column that is not nullable, where DataStage fills in for a row that has no partner.
    Column {
        link: Name,
        name: String,
        or_default: bool,
    },
    Computed(String),
}

impl Offer {
    pub fn computed(column: Column, value: String) -> Self {
        Self { column, origin: String::new(), value: Value::Computed(value) }
    }

    pub fn is(&self, origin: Option<&str>, wanted: &str) -> bool {
        let was_called_so = matches!(&self.value, Value::Column { name, .. } if name == wanted);
        match origin {
            Some(origin) => self.origin == origin && (was_called_so || self.column.name.eq_ignore_ascii_case(wanted)),
            None => self.column.name.eq_ignore_ascii_case(wanted),
        }
    }

    /// Its value as it stands, NULL if the row has no partner.
    pub fn plain_value(&self) -> String {
        match &self.value {
            Value::Computed(value) => value.clone(),
            Value::Column { link, name, .. } => format!("{link}.{}", Name::of(name)),
        }
    }

    pub fn value(&self) -> String {
        let value = self.plain_value();
        match self.column.ty {
            _ if !matches!(self.value, Value::Column { or_default: true, .. }) => value,
            Type::Date => format!("NullToValue({value}, StringToDate(\"0001-01-01\"))"),
            Type::Time(_) => format!("NullToValue({value}, StringToTime(\"00:00:00\"))"),
            Type::Timestamp(_) => format!("NullToValue({value}, StringToTimestamp(\"0001-01-01 00:00:00\"))"),
            Type::Binary(_) => value,
            ty if ty.is_text() => format!("NullToEmpty({value})"),
            _ => format!("NullToZero({value})"),
        }
    }
}
