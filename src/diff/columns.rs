//! Which column of one file is compared with which of the other.

use hashbrown::HashMap;

use super::side::Side;
use super::{Pairing, Settings};
use crate::check::suggestion;
use crate::flow::Failure;
use crate::formats::header::fold;

#[derive(Default)]
pub struct Columns {
    /// Those that are compared, as the first file names them.
    pub names: Vec<String>,
    /// Where each file has them.
    pub places: [Vec<usize>; 2],
    /// Indexes into `names`.
    pub keys: Vec<usize>,
    /// Those of each file that the other lacks.
    pub lone: [Vec<String>; 2],
}

impl Columns {
    pub fn pair(sides: &[Side; 2], settings: &Settings) -> Result<Self, Failure> {
        let names = sides.each_ref().map(|side| side.column_names().collect::<Vec<_>>());
        let places =
            names.each_ref().map(|names| names.iter().map(|name| fold(name)).zip(0..).collect::<HashMap<_, _>>());
        let find = |side: usize, name: &str| places[side].get(&fold(name)).copied();
        let lacking = |side: usize, name: &str| Failure {
            help: suggestion(name, "its columns are", sides[side].column_names()),
            ..Failure::new(format!("{} has no column `{name}`", sides[side].name))
        };
        if let Some(name) = settings.ignore.iter().find(|name| find(0, name).or(find(1, name)).is_none()) {
            return Err(lacking(0, name));
        }
        let ignored: Vec<_> = settings.ignore.iter().map(|name| fold(name)).collect();
        let is_ignored = |name: &str| ignored.contains(&fold(name));

        let mut columns = Self::default();
        for (side, other) in [(0, 1), (1, 0)] {
            for (place, name) in names[side].iter().enumerate().filter(|(_, name)| !is_ignored(name)) {
                let partner = match settings.by_position {
                    true => (place < names[other].len()).then_some(place),
                    false => find(other, name),
                };
                match partner {
                    None => columns.lone[side].push((*name).to_owned()),
                    Some(partner) if side == 0 && !is_ignored(names[other][partner]) => {
                        columns.names.push((*name).to_owned());
                        columns.places[0].push(place);
                        columns.places[1].push(partner);
                    }
                    Some(_) => {}
                }
            }
        }
        if columns.names.is_empty() && columns.lone.iter().all(Vec::is_empty) {
            return Err(Failure::new("every column is ignored, so there is nothing to compare"));
        }
        if let Pairing::Key(keys) = &settings.pairing {
            for key in keys {
                let index = columns.names.iter().position(|name| fold(name) == fold(key));
                columns.keys.push(index.ok_or_else(|| match is_ignored(key) {
                    true => Failure::new(format!("`{key}` cannot be both a key and ignored")),
                    false => lacking(usize::from(find(0, key).is_some()), key),
                })?);
            }
        }
        Ok(columns)
    }
}
