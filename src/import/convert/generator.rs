//! The stages that make values up: Row Generator, Column Generator and Surrogate Key Generator.

use xfm_grammar::quote_text;

use super::mapping::declared;
use super::parameters::is_number;
use super::rows::{Offer, Rows};
use super::script::{Gap, list};
use super::settings::{Settings, unquoted};
use super::{Converted, Converter};
use crate::import::expression::operand;
use crate::import::model::{self, LinkId};
use crate::value::{Column, Type};

/// The number of the row, from 0.
const ROW: &str = "(@INROWNUM - 1)";
const LETTER: &str = "GeneratedLetter";
const ALPHABET: &str = "abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
/// How long generated text grows when its column has no length.
const UNBOUNDED_LENGTH: u32 = 32;

impl Converter<'_> {
    pub(super) fn row_generator(&mut self) -> Converted {
        let output = self.only_output()?;
        let link = &self.design.links[output];
        if link.columns.is_empty() {
            return Err(Gap::unfinished(format!("{} has no columns", link.name)));
        }
        let offers = self.generated(link.columns.iter())?;
        let rows = self.counted_rows(output)?;
        self.map_offers(&rows, &offers, output)
    }

    fn counted_rows(&mut self, output: LinkId) -> Result<Rows, Gap> {
        let link = &self.design.links[output];
        self.refuse_settings(&link.sending, &["schemafile"])?;
        let count = self
            .number_property(link.sending.get("records").or(self.stage().properties.get("records")).unwrap_or("10"))?;
        if self.stage().properties.is("Execmode", "par") {
            self.note_partitioning("made this many rows");
        }
        let name = self.helper_link(&self.stage().name, "rows");
        self.line(format_args!("generate {name} from 1 to {count} with (column = \"Row\");"));
        Ok(Rows { link: name, columns: vec![Column::new("Row", Type::BIGINT)], ..Rows::default() })
    }

    pub(super) fn column_generator(&mut self, input: &Rows) -> Converted {
        let (properties, output) = (&self.stage().properties, self.only_output()?);
        self.refuse_settings(properties, &["schemafile"])?;
        let is_generated = |column: &&model::Column| {
            properties.is("schema", &column.name)
                || column.derivation.as_deref().is_some_and(|text| text.starts_with("Generate("))
        };
        let offers = self.generated(self.design.links[output].columns.iter().filter(is_generated))?;
        if offers.iter().any(|offer| offer.value().contains("@INROWNUM")) {
            self.note_partitioning("generated values");
        }
        self.map_offers(input, &input.offers_with(offers), output)
    }

    fn generated<'c>(&mut self, columns: impl Iterator<Item = &'c model::Column>) -> Result<Vec<Offer>, Gap> {
        let (mut offers, mut made_up) = (Vec::new(), Vec::new());
        for column in columns {
            let (wanted, settings) = (declared(column)?, Settings::parse(&column.format));
            let value = match settings.get("cycle").map(Settings::parse) {
                _ if settings.get("nulls") == Some("100") => Some("SetNull()".to_owned()),
                Some(cycle) if cycle.get("value").is_some() => Some(self.cycle_of_values(&cycle, wanted.ty)?),
                Some(cycle) if wanted.ty.is_number() => cycle_of_numbers(&cycle),
                _ => {
                    made_up.push(&column.name);
                    usual_values(wanted.ty, &settings)
                }
            };
            let value = match settings.get("nulls").and_then(|percent| percent.parse::<u8>().ok()) {
                Some(percent @ 1..100) => {
                    value.map(|value| format!("If Rnd(100) < {percent} Then SetNull() Else {value}"))
                }
                _ => value,
            };
            let lacking = || self.no_counterpart(format_args!("the generator of {} ({})", column.name, column.format));
            offers.push(Offer::computed(wanted, value.ok_or_else(lacking)?));
        }
        let definition = format!("function {LETTER}(row BigInt) = {};", letter(ALPHABET, "row - 1"));
        if offers.iter().any(|offer| offer.value().contains(LETTER)) && !self.script.text.contains(&definition) {
            self.line(definition);
            self.script.blank_line();
        }
        if !made_up.is_empty() {
            self.note(&format!(
                "the design leaves the values of {} to the engine, whose own may differ",
                list(made_up, ", ")
            ));
        }
        Ok(offers)
    }

    fn cycle_of_values(&mut self, cycle: &Settings, ty: Type) -> Result<String, Gap> {
        let mut values = Vec::new();
        for value in cycle.iter().map(|(_, value)| unquoted(value)) {
            values.push(if ty.is_number() { self.number_property(&value)? } else { self.text_property(&value)? });
        }
        let (count, last) = (values.len(), values.pop().unwrap_or_default());
        let branches = values
            .iter()
            .enumerate()
            .map(|(index, value)| format!("If Mod({ROW}, {count}) = {index} Then {value} Else "));
        Ok(list(branches, "") + &last)
    }

    /// The parameter that stands for a key source, which no export holds.
    pub(super) fn first_key(&mut self, name: &str, start: Option<&str>) -> Result<String, Gap> {
        let start = start.unwrap_or("1");
        let first = match is_number(start) {
            true => {
                let remark = format!("The next free key of {}.", self.stage().name);
                format!("#{}#", self.parameters.add(&format!("{name}_First"), Type::BIGINT, start, remark))
            }
            false => self.number_property(start)?,
        };
        self.note(&format!("its key source is not in the export, so each run counts from {}", first.trim_matches('#')));
        Ok(first)
    }

    pub(super) fn surrogate_keys(&mut self, input: Option<Rows>) -> Converted {
        let stage = self.stage();
        if stage.outputs.is_empty() {
            return Err(self.no_counterpart("creating or updating a key source"));
        }
        let output = self.only_output()?;
        let named = self.generated_name(output, "SurrogateKeyGen").or(stage.properties.get("output_key"));
        let name = named.or(stage.properties.get("key")).ok_or_else(|| Gap::unfinished("it names no column"))?;
        let own = self.design.links[output].columns.iter().find(|column| column.name == name);
        let column = own.map_or_else(|| Ok(Column::new(name, Type::BIGINT)), declared)?;

        let first = self.first_key(name, stage.properties.get("start_value"))?;
        let key = Offer::computed(column, format!("{first} + @INROWNUM - 1"));
        match input {
            Some(input) => self.map_offers(&input, &input.offers_with(vec![key]), output),
            None => self.counted_rows(output).and_then(|rows| self.map_offers(&rows, &[key], output)),
        }
    }
}

/// `cycle={init=1, incr=2, limit=9}`, in one partition.
fn cycle_of_numbers(cycle: &Settings) -> Option<String> {
    let number = |name, usual| match cycle.get(name).unwrap_or(usual) {
        "part" => Some("0"),
        "partcount" => Some("1"),
        text => is_number(text).then_some(text),
    };
    let (first, step) = (number("init", "0")?, number("incr", "1")?);
    let place = match cycle.get("limit") {
        _ if step == "0" => return Some(first.to_owned()),
        None => ROW.to_owned(),
        Some(limit) => {
            let [first, step, limit] = [first, step, limit].map(|text| text.parse::<f64>().ok());
            let length = ((limit? - first?) / step?).floor() + 1.0;
            (1.0..1e18).contains(&length).then(|| format!("Mod({ROW}, {length})"))?
        }
    };
    let product = if step == "1" { place } else { format!("{place} * {step}") };
    Some(if first == "0" { product } else { format!("{first} + {product}") })
}

/// The letter for a row: the alphabet over and over.
fn letter(alphabet: &str, row: &str) -> String {
    match alphabet.chars().count() {
        0 | 1 => quote_text(alphabet),
        count => format!("{}[Mod({row}, {count}) + 1, 1]", operand(&quote_text(alphabet))),
    }
}

fn usual_values(ty: Type, settings: &Settings) -> Option<String> {
    let letter =
        settings.get("alphabet").map_or_else(|| format!("{LETTER}(@INROWNUM)"), |own| letter(&unquoted(own), ROW));
    let place = match settings.get("random").map(Settings::parse) {
        Some(random) => format!("Rnd({})", random.get("limit").filter(|limit| is_number(limit)).unwrap_or("100")),
        None => ROW.to_owned(),
    };
    let epoch = quote_text(&settings.get("epoch").map_or_else(|| "1960-01-01".to_owned(), unquoted));
    Some(match ty {
        Type::Char(length) => format!("Str({letter}, {length})"),
        Type::VarChar(length) => {
            format!("Str({letter}, Mod({ROW}, {}))", u64::from(length.unwrap_or(UNBOUNDED_LENGTH)) + 1)
        }
        Type::Date => format!("DateFromDaysSince({place}, {epoch})"),
        Type::Time(_) => format!("TimeFromMidnightSeconds(Mod({place}, 86400))"),
        Type::Timestamp(_) => format!("TimestampOffsetBySeconds({epoch} : \" 00:00:00\", {place})"),
        Type::Binary(_) => return None,
        _ => place,
    })
}
