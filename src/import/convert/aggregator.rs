//! The Aggregator stage.

use super::mapping::declared;
use super::ordering::Key;
use super::rows::Rows;
use super::script::{Gap, Name, list};
use super::{Converted, Converter};
use crate::import::expression::copied_column;
use crate::value::{Column, Type};

/// A calculation: its property, its name in a derivation, and its value over the column `$`.
type Function = (&'static str, &'static str, &'static str);

const RECORD_COUNT: Function = ("countField", "RecCount", "Count()");
const FUNCTIONS: &[Function] = &[
    RECORD_COUNT,
    ("sum", "Sum", "Sum($)"),
    ("min", "Min", "Min($)"),
    ("max", "Max", "Max($)"),
    ("mean", "Mean", "Avg($)"),
    ("count", "Count", "Count($)"),
    ("missing", "Missing", "Count() - Count($)"),
    ("range", "Range", "Max($) - Min($)"),
    ("std", "StdDev", "StdDev($)"),
    ("var", "Variance", "Variance($)"),
    ("uss", "USS", "Sum($ * $)"),
];

struct Calculation<'a> {
    function: Function,
    input: &'a str,
    output: &'a str,
    /// Whether DataStage computed it in the column's type or as a decimal, and not as a double.
    is_exact: bool,
}

impl<'a> Converter<'a> {
    pub(super) fn aggregator(&mut self, input: Rows) -> Converted {
        let (properties, output) = (&self.stage().properties, self.only_output()?);
        self.refuse_settings(properties, &["rereduce", "weight"])?;
        if properties.get("vardiv").is_some_and(|divisor| !divisor.eq_ignore_ascii_case("default")) {
            return Err(self.no_counterpart("its variance divisor"));
        }
        let keys = if properties.get("key").is_some() { self.keys(&input)? } else { Vec::new() };
        let mut input = if properties.is("method", "sort") { self.inserted_sort(input, &keys, output) } else { input };
        input.order.truncate(keys.len());

        let key_column =
            |key: &Key| input.column(&key.column).cloned().unwrap_or_else(|| Column::new(&key.column, Type::TEXT));
        let mut rows = Rows { columns: keys.iter().map(key_column).collect(), open: false, ..input.clone() };
        let mut fields = String::new();
        let link = &self.design.links[output];
        let mut calculations = self.calculations()?;
        for column in &link.columns {
            let called = column.derivation.as_deref().and_then(|text| text.strip_suffix(')')?.split_once('('));
            let is_called = |one: &Calculation| {
                called.is_some_and(|(name, argument)| {
                    one.function.1.eq_ignore_ascii_case(name.trim())
                        && copied_column(argument.trim()).map_or(argument, |(_, name)| name) == one.input
                })
            };
            let found = calculations.iter().position(is_called).or_else(|| {
                calculations.iter().position(|one| one.output == column.name && rows.column(&column.name).is_none())
            });
            if let Some(index) = found {
                fields += &self.result(&calculations[index], Some(declared(column)?), &input, &mut rows);
                calculations[index].output = "";
            }
        }
        for calculation in calculations.iter().filter(|one| link.propagates() && !one.output.is_empty()) {
            fields += &self.result(calculation, None, &input, &mut rows);
        }
        let keys = list(keys.iter().map(Key::unordered), ", ");
        let by = if keys.is_empty() { keys } else { format!(" by {keys}") };
        self.deliver(&rows, output, |link| format!("group {link} from {}{by} {{\n{fields}}}", input.link))
    }

    fn calculations(&self) -> Result<Vec<Calculation<'a>>, Gap> {
        let properties = &self.stage().properties;
        if properties.is("selection", "count") {
            let count = |output| Calculation { function: RECORD_COUNT, input: "", output, is_exact: false };
            return Ok(properties.values("countField").map(count).collect());
        }
        let mut calculations = Vec::new();
        for column in properties.all("reduce") {
            let is_exact =
                ["preserveType", "decimal"].iter().any(|name| column.details.flag(name) || properties.flag(name));
            for detail in
                column.details.iter().filter(|detail| !matches!(&*detail.name, "reduce" | "preserveType" | "decimal"))
            {
                let function = FUNCTIONS.iter().find(|(property, ..)| *property == detail.name);
                let function =
                    *function.ok_or_else(|| self.no_counterpart(format_args!("its calculation {}", detail.name)))?;
                calculations.push(Calculation { function, input: &column.value, output: &detail.value, is_exact });
            }
        }
        Ok(calculations)
    }

    /// The field for one calculation, whose column is added to `rows`.
    fn result(&self, calculation: &Calculation, wanted: Option<Column>, input: &Rows, rows: &mut Rows) -> String {
        let (property, _, template) = calculation.function;
        let source = input.column(calculation.input).cloned().unwrap_or_else(|| Column::new("", Type::TEXT));
        let usual = if calculation.is_exact { source.ty.widened() } else { Type::Double };
        let mut column = wanted.unwrap_or_else(|| Column::new(calculation.output, usual));
        let is_count = template.starts_with("Count");
        let keeps_type = matches!(property, "min" | "max") && (calculation.is_exact || source.ty.is_temporal());
        let is_whole = is_count || (source.ty.is_int() && matches!(property, "sum" | "min" | "max" | "range"));
        // The link then converts the result, in DataStage's way.
        if keeps_type {
            column.ty = source.ty;
        } else if column.ty.is_text() || (column.ty.is_int() && !is_whole) {
            column.ty = usual;
        }

        let argument = input.qualified(calculation.input);
        let is_number = keeps_type || is_count || source.ty.is_number();
        let mut value = template.replace('$', &if is_number { argument } else { format!("AsDouble({argument})") });
        if source.nullable && !is_count && column.ty.is_number() && !self.stage().properties.flag("nul_res") {
            value = format!("NullToZero({value})");
        }
        let field = format!("{} {} = {value};\n", Name::of(&column.name), column.ty);
        rows.columns.push(column);
        field
    }
}
