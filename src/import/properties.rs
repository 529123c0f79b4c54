//! The settings of a job, a stage or a pin, under one spelling for every export format.

/// Names may repeat, and keep their order. A blank value is the same as none.
#[derive(Clone, Debug, Default)]
pub struct Properties(Vec<Property>);

#[derive(Clone, Debug)]
pub struct Property {
    pub name: String,
    pub value: String,
    /// What belongs to this one value, such as the direction of a sort key.
    pub details: Properties,
}

impl Property {
    pub fn is_set(&self) -> bool {
        self.value != "0" && !self.value.eq_ignore_ascii_case("false")
    }
}

impl Properties {
    /// Each value names a JSON object, or a list of them. Its detail `members` has all the names inside.
    pub const STRUCTURE: &'static str = "(structure)";

    /// Adds a value, or each item of a list that is packed with the control characters 1, 2 and 3.
    pub fn add(&mut self, name: &str, value: &str) {
        if !value.starts_with('\u{2}') {
            return self.add_with(name, value, Self::default());
        }
        let mut item_is_blank = true;
        for piece in value.split('\u{1}').skip(1) {
            let unindented = piece.trim_start_matches('\u{3}');
            let mut parts = unindented.split('\u{2}');
            let (own_name, own_value) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
            if piece.len() - unindented.len() <= 1 {
                item_is_blank = own_value.trim().is_empty();
                self.add_with(name, own_value, Self::default());
            } else if let Some(item) = self.0.last_mut().filter(|_| !item_is_blank) {
                item.details.add_with(own_name, own_value, Self::default());
            }
        }
    }

    pub fn add_with(&mut self, name: &str, value: &str, details: Self) {
        let value = value.trim();
        if !value.is_empty() && !is_unwanted(name) {
            let name = name.trim_end_matches([' ', '+']).replace('\\', "-");
            self.0.push(Property { name, value: value.to_owned(), details });
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|property| property.name.eq_ignore_ascii_case(name)).map(|property| property.value.as_str())
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Property> {
        self.0.iter().filter(move |property| property.name.eq_ignore_ascii_case(name))
    }

    pub fn values<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.all(name).map(|property| property.value.as_str())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Property> {
        self.0.iter()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.0.iter().find(|property| property.name.eq_ignore_ascii_case(name)).is_some_and(Property::is_set)
    }

    pub fn is(&self, name: &str, value: &str) -> bool {
        self.values(name).any(|given| given.eq_ignore_ascii_case(value))
    }

    pub fn change_values(&mut self, change: &impl Fn(&str, &mut String)) {
        for property in &mut self.0 {
            change(&property.name, &mut property.value);
            property.details.change_values(change);
        }
    }
}

/// Generated code is large and may be stale, and passwords have no business here.
fn is_unwanted(name: &str) -> bool {
    name.starts_with("TrxGen") || name == "OrchestrateCode" || name.ends_with("assword")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_packed_list_gives_each_item_its_details() {
        let mut properties = Properties::default();
        let packed = "²²0¹³key²Item²0¹³³asc\\desc²desc²0¹³key² ²0¹³³ci\\cs²ci²0¹³key²Day²0";
        properties.add("key ", &packed.replace('¹', "\u{1}").replace('²', "\u{2}").replace('³', "\u{3}"));
        let keys: Vec<_> = properties.all("key").collect();
        assert_eq!(properties.values("key").collect::<Vec<_>>(), ["Item", "Day"]);
        assert_eq!(keys[0].details.get("asc-desc"), Some("desc"));
        assert_eq!(keys[0].details.get("ci-cs"), None);
    }

    #[test]
    fn a_flag_is_off_when_blank_zero_or_false() {
        let mut properties = Properties::default();
        for (name, value) in [("a", " "), ("b", "0"), ("c", "false"), ("d", "d"), ("e", "1")] {
            properties.add(name, value);
        }
        assert_eq!(["a", "b", "c", "d", "e"].map(|name| properties.flag(name)), [false, false, false, true, true]);
    }
}
