//! Random expressions, their text, and their value by the plainest reading of the manual.

use std::fmt;

use proptest::prelude::*;
use proptest::sample::select;

/// A whole number is held as its digits, so that one type serves both.
pub type Value = Option<String>;

pub struct Failed;

#[derive(Clone, Debug)]
pub enum Expr {
    Literal(&'static str),
    Name(&'static str),
    If(Box<[Expr; 3]>),
    Apply(&'static str, Vec<Expr>),
}

/// The names that an expression may read: those of numbers, and those of texts.
#[derive(Clone, Copy)]
pub struct Scope(pub &'static [&'static str], pub &'static [&'static str]);

impl Scope {
    pub fn number(self, depth: u32) -> BoxedStrategy<Expr> {
        let literal = select(&["0", "1", "2", "3"][..]).prop_map(Expr::Literal);
        let leaf = prop_oneof![1 => literal, 2 => select(self.0).prop_map(Expr::Name)].boxed();
        let Some(depth) = depth.checked_sub(1) else { return leaf };
        let (number, text) = (self.number(depth), self.text(depth));
        prop_oneof![
            3 => leaf.clone(),
            3 => apply(&["+", "-", "<", "=", "Max"], [&number, &number]),
            1 => apply(&["Div"], [&number, &number]),
            // Whether NULL skips the right side is not laid down, so that side cannot fail.
            1 => apply(&["And", "Or"], [&number, &leaf]),
            2 => apply(&["Not", "IsNull", "NullToZero"], [&number]),
            1 => apply(&["Len"], [&text]),
            1 => apply(&["<>"], [&text, &text]),
            3 => choice(&number, &number),
        ]
        .boxed()
    }

    pub fn text(self, depth: u32) -> BoxedStrategy<Expr> {
        let literal = select(&["''", "'|'", "'é|b'"][..]).prop_map(Expr::Literal);
        let leaf = prop_oneof![1 => literal, 3 => select(self.1).prop_map(Expr::Name)].boxed();
        let Some(depth) = depth.checked_sub(1) else { return leaf };
        let (number, text) = (self.number(depth), self.text(depth));
        prop_oneof![
            2 => leaf.clone(),
            3 => apply(&[":"], [&leaf, &text]),
            3 => apply(&[":", "Left", "Right", "Field"], [&text, &number]),
            2 => apply(&["UpCase", "NullToEmpty"], [&text]),
            3 => choice(&number, &text),
        ]
        .boxed()
    }
}

fn apply<const N: usize>(names: &'static [&str], operands: [&BoxedStrategy<Expr>; N]) -> BoxedStrategy<Expr> {
    (select(names), operands.map(Clone::clone).to_vec()).prop_map(|(name, all)| Expr::Apply(name, all)).boxed()
}

fn choice(condition: &BoxedStrategy<Expr>, value: &BoxedStrategy<Expr>) -> BoxedStrategy<Expr> {
    [condition, value, value].map(Clone::clone).prop_map(|parts| Expr::If(Box::new(parts))).boxed()
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Literal(text) | Self::Name(text) => f.write_str(text),
            Self::If(parts) => write!(f, "(If {} Then {} Else {})", parts[0], parts[1], parts[2]),
            Self::Apply(name, operands) => match (*name, operands.as_slice()) {
                ("Field", [text, place]) => write!(f, "Field({text}, '|', {place})"),
                ("Max" | "Div" | "Left" | "Right", [left, right]) => write!(f, "{name}({left}, {right})"),
                (_, [left, right]) => write!(f, "({left} {name} {right})"),
                _ => write!(f, "{name}({})", operands[0]),
            },
        }
    }
}

pub fn is_true(value: &Value) -> bool {
    value.as_deref().is_some_and(|digits| digits != "0")
}

fn truth(holds: bool) -> String {
    u8::from(holds).to_string()
}

impl Expr {
    pub fn reads(&self, name: &str) -> bool {
        match self {
            Self::Literal(_) => false,
            Self::Name(own) => *own == name,
            Self::If(parts) => parts.iter().any(|part| part.reads(name)),
            Self::Apply(_, operands) => operands.iter().any(|operand| operand.reads(name)),
        }
    }

    pub fn value(&self, look_up: &impl Fn(&str) -> Value) -> Result<Value, Failed> {
        let (name, operands) = match self {
            Self::Literal(text) => return Ok(Some(text.replace('\'', ""))),
            Self::Name(name) => return Ok(look_up(name)),
            Self::If(parts) => return parts[if is_true(&parts[0].value(look_up)?) { 1 } else { 2 }].value(look_up),
            Self::Apply(name, operands) => (*name, operands),
        };
        let values = operands.iter().map(|operand| operand.value(look_up)).collect::<Result<Vec<_>, _>>()?;
        let any = |wanted: bool| values.iter().any(|value| value.is_some() && is_true(value) == wanted);
        Ok(Some(match (name, &values[0]) {
            ("IsNull", value) => truth(value.is_none()),
            ("NullToZero", None) => "0".into(),
            ("NullToEmpty", None) => String::new(),
            ("And", _) if any(false) => truth(false),
            ("Or", _) if any(true) => truth(true),
            _ if values.contains(&None) => return Ok(None),
            _ => strictly(name, values[0].as_ref().unwrap(), values.last().unwrap().as_ref().unwrap())?,
        }))
    }
}

fn strictly(name: &str, first: &str, last: &str) -> Result<String, Failed> {
    let number = |digits: &str| digits.parse::<i64>().unwrap();
    let (count, length) = (|| number(last).max(0) as usize, first.chars().count());
    Ok(match name {
        "+" => (number(first) + number(last)).to_string(),
        "-" => (number(first) - number(last)).to_string(),
        "Div" => number(first).checked_div(number(last)).ok_or(Failed)?.to_string(),
        "Max" => number(first).max(number(last)).to_string(),
        "<" => truth(number(first) < number(last)),
        "=" => truth(first == last),
        "<>" => truth(first != last),
        "And" => truth(true),
        "Or" => truth(false),
        "Not" => truth(first == "0"),
        "Len" => length.to_string(),
        ":" => format!("{first}{last}"),
        "Left" => first.chars().take(count()).collect(),
        "Right" => first.chars().skip(length.saturating_sub(count())).collect(),
        "Field" => first.split('|').nth(count().saturating_sub(1)).unwrap_or("").into(),
        "UpCase" => first.to_uppercase(),
        _ => first.into(),
    })
}
