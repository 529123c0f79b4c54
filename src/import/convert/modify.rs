//! The Modify stage, whose specifications are a small language of their own.

use std::sync::LazyLock;

use regex::Regex;
use xfm_grammar::quote_text;

use super::mapping::Mapping;
use super::parameters::is_number;
use super::rows::{Offer, Rows, Value};
use super::script::Gap;
use super::settings::{split_outside_quotes, unquoted};
use super::{Converted, Converter};
use crate::value::{Column, Fraction, IntType, Type};

/// `new:type = function[options](old, argument)`, of which only the two names are needed.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    let target = r"(?<new>[^\s:=#]+)\s*(?::\s*(?<null>nullable|not_nullable)?\s*(?<type>[a-z0-9]+)?\s*(?:\[(?<size>[^\]]*)\])?)?";
    let call = r"(?<function>[A-Za-z0-9_]+)\s*(?:\[(?<options>[^\]]*)\])?\s*\(\s*(?<input>[^\s,()#]+)\s*(?:,(?<argument>.*))?\)";
    Regex::new(&format!(r"^{target}\s*=\s*(?:{call}|(?<old>[^\s()#]+))$")).expect("the pattern is valid")
});

const INTEGER: Type = Type::Int(IntType::I32);

/// A conversion, its function, and the type of its result. Its options become the last argument.
const CONVERSIONS: &[(&str, &str, Type)] = &[
    ("string_from_date", "DateToString", Type::TEXT),
    ("string_from_time", "TimeToString", Type::TEXT),
    ("string_from_timestamp", "TimestampToString", Type::TEXT),
    ("string_from_decimal", "DecimalToString", Type::TEXT),
    ("date_from_string", "StringToDate", Type::Date),
    ("time_from_string", "StringToTime", Type::Time(Fraction::None)),
    ("timestamp_from_string", "StringToTimestamp", Type::Timestamp(Fraction::None)),
    ("date_from_timestamp", "TimestampToDate", Type::Date),
    ("time_from_timestamp", "TimestampToTime", Type::Time(Fraction::None)),
    ("timestamp_from_date", "TimestampFromDate", Type::Timestamp(Fraction::None)),
    ("date_from_days_since", "DateFromDaysSince", Type::Date),
    ("date_from_julian_day", "DateFromJulianDay", Type::Date),
    ("days_since_from_date", "DaysSinceFromDate", INTEGER),
    ("julian_day_from_date", "JulianDayFromDate", INTEGER),
    ("year_from_date", "YearFromDate", INTEGER),
    ("month_from_date", "MonthFromDate", INTEGER),
    ("month_day_from_date", "MonthDayFromDate", INTEGER),
    ("year_day_from_date", "YeardayFromDate", INTEGER),
    ("year_week_from_date", "YearweekFromDate", INTEGER),
    ("weekday_from_date", "WeekdayFromDate", INTEGER),
    ("hours_from_time", "HoursFromTime", INTEGER),
    ("minutes_from_time", "MinutesFromTime", INTEGER),
    ("seconds_from_time", "SecondsFromTime", Type::Double),
    ("decimal_from_string", "StringToDecimal", Type::decimal(38, 10)),
    ("decimal_from_decimal", "DecimalToDecimal", Type::decimal(38, 10)),
    ("decimal_from_dfloat", "DFloatToDecimal", Type::decimal(38, 10)),
    ("dfloat_from_decimal", "DecimalToDFloat", Type::Double),
    ("int32_from_decimal", "Int32FromDecimal", INTEGER),
    ("string_length", "Len", INTEGER),
    ("uppercase_string", "UpCase", Type::TEXT),
    ("lowercase_string", "DownCase", Type::TEXT),
    ("null", "IsNull", Type::Int(IntType::I8)),
    ("notnull", "IsNotNull", Type::Int(IntType::I8)),
];

const NUMBERS: &[(&str, Type)] = &[
    ("int8", Type::Int(IntType::I8)),
    ("int16", Type::Int(IntType::I16)),
    ("int32", INTEGER),
    ("int64", Type::BIGINT),
    ("uint8", Type::Int(IntType::U8)),
    ("uint16", Type::Int(IntType::U16)),
    ("uint32", Type::Int(IntType::U32)),
    ("uint64", Type::Int(IntType::U64)),
    ("sfloat", Type::Float),
    ("dfloat", Type::Double),
];

/// A type in the engine's notation, such as `string[max=9]`.
fn engine_type(name: &str, size: &str) -> Option<Type> {
    let mut numbers = size.trim_start_matches(|letter: char| !letter.is_ascii_digit()).split(',');
    let length = numbers.next().and_then(|number| number.trim().parse::<u16>().ok());
    let scale = numbers.next().and_then(|number| number.trim().parse().ok()).unwrap_or(0);
    let fraction = if size.contains("microseconds") { Fraction::Micros } else { Fraction::None };
    Some(match name {
        "string" | "ustring" if size.contains("max") || length.is_none() => Type::VarChar(length.map(u32::from)),
        "string" | "ustring" => Type::Char(length?.into()),
        "decimal" => Type::decimal(length.unwrap_or(38), scale),
        "date" => Type::Date,
        "time" => Type::Time(fraction),
        "timestamp" => Type::Timestamp(fraction),
        _ => NUMBERS.iter().find(|(own, _)| *own == name)?.1,
    })
}

/// The engine's name for a type of number.
pub fn engine_name(ty: Type) -> Option<&'static str> {
    let is_decimal = matches!(ty, Type::Decimal(_));
    NUMBERS.iter().find(|(_, own)| *own == ty).map(|(name, _)| *name).or(is_decimal.then_some("decimal"))
}

/// The value and type of a conversion of `source`.
fn conversion(function: &str, options: &str, argument: &str, source: &Offer) -> Option<(String, Type)> {
    let (value, ty) = (source.value(), source.column.ty);
    let constant = || if is_number(argument) { argument.to_owned() } else { quote_text(&unquoted(argument)) };
    let function = function.to_ascii_lowercase().replace("ustring", "string");
    Some(match function.trim_start_matches("u_") {
        "string_from_string" => (value, ty),
        "handle_null" => (format!("NullToValue({value}, {})", constant()), ty),
        "make_null" => (format!("MakeNull({value}, {})", constant()), ty),
        "substring" => {
            let (start, length) = options.split_once(',')?;
            let [start, length] = [start, length].map(|number| number.trim().parse::<u16>().map(u32::from).ok());
            (format!("{value}[{}, {}]", start? + 1, length?), Type::TEXT)
        }
        function => {
            let (_, name, ty) =
                CONVERSIONS.iter().find(|(known, ..)| *known == function).filter(|_| argument.is_empty())?;
            let options =
                if options.is_empty() { String::new() } else { format!(", {}", quote_text(&unquoted(options))) };
            (format!("{name}({value}{options})"), *ty)
        }
    })
}

fn assignment(specification: &str, input: &Rows) -> Option<(String, Offer)> {
    let parts = ASSIGNMENT.captures(specification)?;
    let part = |name| parts.name(name).map_or("", |found| found.as_str().trim());
    let old = if part("old").is_empty() { part("input") } else { part("old") };
    let assumed = || input.open.then(|| Column::new(old, Type::TEXT));
    let mut offer = input.offer(input.column(old).cloned().or_else(assumed)?);
    let (mut value, mut ty) = (offer.value(), offer.column.ty);
    if !part("function").is_empty() {
        (value, ty) = conversion(part("function"), part("options"), part("argument"), &offer)?;
    }
    if !part("type").is_empty() {
        ty = engine_type(part("type"), part("size"))?;
    }
    if value != offer.value() || ty != offer.column.ty {
        offer.value = Value::Computed(value);
    }
    offer.column =
        Column { name: part("new").to_owned(), ty, nullable: offer.column.nullable || part("null") == "nullable" };
    offer.origin.clear();
    Some((old.to_owned(), offer))
}

impl Converter<'_> {
    pub(super) fn modify(&mut self, input: &Rows) -> Converted {
        let output = self.only_output()?;
        let link = &self.design.links[output];
        let (mut kept, mut gone, mut assigned) = (None::<Vec<&str>>, Vec::new(), Vec::new());
        let specifications =
            self.stage().properties.values("modifyspec").flat_map(|text| split_outside_quotes(text, ';'));
        for specification in specifications.map(str::trim).filter(|text| !text.is_empty()) {
            let (keyword, rest) = specification.split_once(char::is_whitespace).unwrap_or((specification, ""));
            let names = rest.split(',').map(str::trim);
            match keyword.to_ascii_lowercase().as_str() {
                "nowarn" => {}
                "keep" if !rest.contains(['=', '#']) => kept.get_or_insert_default().extend(names),
                "drop" if !rest.contains(['=', '#']) => gone.extend(names.map(str::to_owned)),
                _ => {
                    let detail = || format!("xfm cannot convert the specification {specification}");
                    let (old, mut offer) =
                        assignment(specification, input).ok_or_else(|| Gap::new("a Modify specification", detail()))?;
                    // The link's type says how a conversion such as decimal_from_string rounds.
                    let declared = link.columns.iter().find(|column| column.name == offer.column.name);
                    if let (Value::Computed(_), Some(ty)) = (&offer.value, declared.and_then(|column| column.ty)) {
                        offer.column.ty = ty;
                    }
                    gone.push(old);
                    assigned.push(offer);
                }
            }
        }

        // Columns that only the data knows are named here, so that they can be left out.
        let (known, mut input) = (input.columns.len(), input.clone());
        for name in gone.iter().map(String::as_str).chain(kept.iter().flatten().copied()) {
            if input.open && input.column(name).is_none() {
                input.columns.push(Column::new(name, Type::TEXT));
            }
        }
        let mut offers = input.offers();
        offers.retain(|offer| match &kept {
            _ if assigned.iter().any(|own| own.is(None, &offer.column.name)) => false,
            Some(kept) => kept.iter().any(|name| offer.is(None, name)),
            None => !gone.iter().any(|name| offer.is(None, name)),
        });
        offers.extend(assigned);
        let mut assumed = input.columns[known..].to_vec();
        for offer in &mut offers {
            let Value::Column { name, .. } = &offer.value else { continue };
            let ty = link.columns.iter().find(|column| column.name == offer.column.name).and_then(|column| column.ty);
            // Such a column has no type until a link gives it one.
            if let Some((source, ty)) = assumed.iter_mut().find(|column| column.name == *name).zip(ty) {
                source.ty = if ty.is_text() { Type::TEXT } else { ty };
                (offer.column.ty, offer.value) = (ty, Value::Computed(offer.value()));
            }
        }
        self.script.demands.extend(assumed.into_iter().filter_map(|column| Some((input.source?, column))));
        let closed = Rows { open: input.open && kept.is_none(), ..input.clone() };
        let mapping = Mapping::of(link, &offers, &[closed])?;
        self.write_mapping(&input, mapping, output);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::script::Name;
    use super::*;

    #[test]
    fn a_specification_gives_a_name_a_type_and_a_value() {
        let columns = vec![Column::new("Day", Type::Date), Column::new("Code", Type::Char(4))];
        let input = Rows { link: Name::of("x"), columns, ..Rows::default() };
        let converted = |text| {
            assignment(text, &input)
                .map(|(_, offer)| format!("{} {} = {}", offer.column.name, offer.column.ty, offer.value()))
        };
        for (specification, field) in [
            ("Id = Code", "Id Char(4) = x.Code"),
            ("Id:nullable decimal[6,2]=Code", "Id Decimal(6,2) = x.Code"),
            (
                "Month:ustring[max=6] = ustring_from_date [%yyyy%mm] (Day)",
                r#"Month VarChar(6) = DateToString(x.Day, "%yyyy%mm")"#,
            ),
            ("Code = handle_null(Code, 'a,b')", r#"Code Char(4) = NullToValue(x.Code, "a,b")"#),
            ("Head = substring[0,2](Code)", "Head VarChar = x.Code[1, 2]"),
        ] {
            assert_eq!(converted(specification).as_deref(), Some(field));
        }
        for specification in ["A = lookup_string_from_int16[x](Code)", "#Name# = Code", "A = Missing"] {
            assert_eq!(converted(specification), None);
        }
    }
}
