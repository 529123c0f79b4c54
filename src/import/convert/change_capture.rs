//! The Change Capture stage.

use super::ordering::Key;
use super::rows::Rows;
use super::script::{Gap, Name, With, list};
use super::{Converted, Converter};
use crate::value::{Column, IntType, Type};

/// Each kind of change, its code, and whether it is kept unless the stage says otherwise.
const CHANGES: [(&str, &str, bool); 4] =
    [("insert", "1", true), ("edit", "3", true), ("delete", "2", true), ("copy", "0", false)];

impl Converter<'_> {
    pub(super) fn change_capture(&mut self, inputs: &[Rows]) -> Converted {
        let [before, after] = inputs else { return Err(Gap::unfinished("it needs a before and an after link")) };
        let (properties, output) = (&self.stage().properties, self.only_output()?);
        let values: Vec<_> = properties.values("value").collect();
        if properties.all("value").any(|value| value.details.is("ci-cs", "ci")) {
            return Err(self.no_counterpart("comparing values without regard to case"));
        }
        let others = |named: &[&str]| -> Vec<String> {
            let names = after.columns.iter().map(|column| column.name.clone());
            names.filter(|name| !named.iter().any(|own| own.eq_ignore_ascii_case(name))).collect()
        };
        let keys = match properties.is("selection", "allkeys") {
            true => others(&values).into_iter().map(|column| Key { column, ..Key::default() }).collect(),
            false => self.keys(after)?,
        };

        let mut options = With::default();
        let excluded: Vec<_> = properties
            .iter()
            .flat_map(|own| own.details.iter().chain([own]))
            .filter(|own| own.name.starts_with("exclude"))
            .collect();
        if !properties.is("selection", "allvalues") {
            options.text("compare", &values.join(", "));
        } else if !excluded.is_empty() {
            let named: Vec<_> =
                keys.iter().map(|key| &*key.column).chain(excluded.iter().map(|own| &*own.value)).collect();
            options.text("compare", &others(&named).join(", "));
        }
        let is_kept = |(change, _, usually): &&(&str, &str, bool)| {
            properties.get(&format!("keep{change}-drop{change}")).map_or(*usually, |choice| choice.starts_with("keep"))
        };
        options.text("keep", &list(CHANGES.iter().filter(is_kept).map(|(change, ..)| change), ", "));
        for (change, usual, _) in CHANGES {
            if let Some(code) = properties.get(&format!("{change}Code")).filter(|code| *code != usual) {
                options.set(&format!("{change}_code"), self.number_property(code)?);
            }
        }
        let code = self.generated_name(output, "ChangeCode").or(properties.get("codeField")).unwrap_or("change_code");
        if code != "change_code" {
            options.text("code_column", code);
        }

        let mut rows = Rows { order: Vec::new(), ..after.clone() };
        rows.columns.push(Column { name: code.to_owned(), ty: Type::Int(IntType::I8), nullable: false });
        let by = list(keys.iter().map(Key::unordered), ", ");
        let statement = |link: &Name| format!("delta {link} from {}, {} by {by}{options};", after.link, before.link);
        if !self.plan.order_matters[output] {
            return self.deliver(&rows, output, statement);
        }
        rows.link = self.helper_link(&self.stage().name, "unsorted");
        self.line(statement(&rows.link));
        self.deliver_sorted(&rows, &keys, output)
    }
}
