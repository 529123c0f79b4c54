//! The built-ins whose type follows their arguments, written in terms of other expressions.

use xfm_grammar::Span;
use xfm_grammar::ast::{self, Name};

use super::expression::Destination;
use super::scope::Scope;
use super::typed::{Arithmetic, Expr, Kind, Local, Outcomes};
use super::types::with_any_fraction;
use crate::functions::Intrinsic;
use crate::value::decimal::{COMPUTED_SCALE, Rounding};
use crate::value::{Cell, Conversion, Fraction, Type, Value};

type Bindings = Vec<(Local, Expr)>;

impl Scope<'_, '_> {
    /// The number of arguments has been checked.
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, name: &Name, arguments: &[ast::Expr], span: Span) -> Expr {
        let mut bindings = Bindings::new();
        let result = match (intrinsic, arguments) {
            (Intrinsic::SetNull, _) => Expr::null(span),
            (Intrinsic::Not, [value]) => self.condition(value).negated(),
            (Intrinsic::AsInteger, [value]) => self.whole(value, Some(Destination::assigned(Type::BIGINT))),
            (Intrinsic::SaveInputRecord | Intrinsic::GetSavedInputRecord, _) => self.cache_call(intrinsic, span),
            (
                Intrinsic::LastRow
                | Intrinsic::LastRowInGroup
                | Intrinsic::FirstRowInGroup
                | Intrinsic::PreviousValue
                | Intrinsic::NextValue,
                _,
            ) => self.neighbour_call(intrinsic, name, arguments, span),
            (Intrinsic::IsValidDecimal, [value, ..]) | (_, [value]) => {
                let value = self.expression(value, None);
                self.of_one_value(intrinsic, value, &mut bindings)
            }
            (_, [first, second]) => {
                let (first, second) = (self.expression(first, None), self.expression(second, None));
                self.of_two_values(intrinsic, first, second, &mut bindings)
            }
            _ => Expr::null(span),
        };
        Expr { span, ..result }.after(bindings)
    }

    fn of_one_value(&mut self, intrinsic: Intrinsic, value: Expr, bindings: &mut Bindings) -> Expr {
        let span = value.span;
        match intrinsic {
            Intrinsic::IsNull => value.unguarded().is_null(),
            Intrinsic::IsNotNull => value.unguarded().is_null().negated(),
            Intrinsic::NullToEmpty => self.fallback(value, Expr::zero(Type::TEXT, span), bindings),
            Intrinsic::NullToZero => {
                let zero =
                    if value.ty.is_number() || value.ty == Type::Null { Value::from(0) } else { Value::from("0") };
                self.fallback(value, Expr::constant(zero, span), bindings)
            }
            Intrinsic::Neg => {
                let number = self.numeric(value);
                self.negative(number)
            }
            Intrinsic::Abs => {
                let number = self.numeric(value);
                let number = self.bind(number, bindings);
                let ty = if number.ty.is_int() { number.ty.widened() } else { number.ty };
                let is_negative = Expr::compare(Outcomes::LESS, number.clone(), Expr::zero(ty, span), span);
                let negated = self.negative(number.clone());
                self.either(is_negative, negated, number, ty)
            }
            Intrinsic::Ceil => self.rounded(value, Rounding::Ceiling),
            Intrinsic::Floor => self.rounded(value, Rounding::Floor),
            Intrinsic::AsDouble => self.convert(value, Type::Double),
            Intrinsic::AsFloat => self.convert(value, Type::Float),
            Intrinsic::IsValidDate => self.validity(value, Type::Date),
            Intrinsic::IsValidTime => self.validity(value, Type::Time(Fraction::WhenPresent)),
            Intrinsic::IsValidTimestamp => self.validity(value, Type::Timestamp(Fraction::WhenPresent)),
            _ => {
                let ty = if value.ty.scale().is_some() { value.ty } else { Type::wide_decimal(COMPUTED_SCALE) };
                self.validity(value, ty)
            }
        }
    }

    fn of_two_values(&mut self, intrinsic: Intrinsic, first: Expr, second: Expr, bindings: &mut Bindings) -> Expr {
        match intrinsic {
            Intrinsic::NullToValue => self.fallback(first, second, bindings),
            Intrinsic::MakeNull => {
                let value = self.bind(first.unguarded(), bindings);
                let (is_marker, ty) = (self.comparison(Outcomes::EQUAL, value.clone(), second), value.ty);
                self.either(is_marker, Expr::null(value.span), value, ty)
            }
            Intrinsic::Mod => self.at_one_scale(Arithmetic::Remainder, first, second),
            Intrinsic::Div => self.whole_quotient(first, second),
            Intrinsic::Min => self.extreme(Outcomes::GREATER, first, second, bindings),
            _ => self.extreme(Outcomes::LESS, first, second, bindings),
        }
    }

    fn either(&mut self, condition: Expr, then: Expr, otherwise: Expr, ty: Type) -> Expr {
        let span = condition.span;
        Expr::new(Kind::If(vec![(condition, self.convert(then, ty))], Box::new(self.convert(otherwise, ty))), ty, span)
    }

    fn fallback(&mut self, value: Expr, fallback: Expr, bindings: &mut Bindings) -> Expr {
        let value = self.bind(value.unguarded(), bindings);
        let fits = |literal: &Value| {
            Conversion::new(literal.ty(), value.ty).is_some_and(|exact| literal.converted(exact.rounding(None)).is_ok())
        };
        let ty = match fallback.literal() {
            _ if value.ty.is_text() && value.ty != fallback.ty => Type::TEXT,
            Some(literal) if fits(literal) => with_any_fraction(value.ty),
            None if fallback.ty.is_text() && value.ty != Type::Null => with_any_fraction(value.ty.widened()),
            _ if matches!(value.ty, Type::Binary(_))
                && fallback.literal().is_some_and(|text| text.ty().is_text() && text.text().is_empty()) =>
            {
                return self.either(value.clone().is_null(), Expr::zero(value.ty, value.span), value.clone(), value.ty);
            }
            _ => self.shared_type(&[value.clone(), fallback.clone()], "the value and its fallback"),
        };
        self.warn_of_padding(&value, ty);
        // Converting would take the padding off a Char that is all spaces.
        let value = if ty == Type::TEXT && value.ty.is_text() { Expr { ty, ..value } } else { value };
        self.either(value.clone().is_null(), fallback, value, ty)
    }

    /// `Min` or `Max`: the second if the first compares with it in this way, and NULL if either is.
    fn extreme(&mut self, second_wins: Outcomes, first: Expr, second: Expr, bindings: &mut Bindings) -> Expr {
        let (first, second) = match (first.ty, second.ty) {
            (one, other) if one.is_number() || other.is_number() => self.numeric_pair(first, second),
            (one, other) if one.is_temporal() && other.is_text() => {
                (first, self.convert(second, with_any_fraction(one)))
            }
            (one, other) if one.is_text() && other.is_temporal() => {
                (self.convert(first, with_any_fraction(other)), second)
            }
            _ => (first, second),
        };
        let pair = [self.bind(first, bindings), self.bind(second, bindings)];
        let ty = self.shared_type(&pair, "these arguments");
        let [first, second] = pair.map(|value| self.convert(value, ty));
        let test = self.comparison(second_wins, first.clone(), second.clone());
        let span = test.span;
        let condition = Expr::new(Kind::Or(vec![test, second.clone().is_null()]), Type::TRUTH, span);
        self.either(condition, second, first, ty)
    }

    fn rounded(&mut self, value: Expr, rounding: Rounding) -> Expr {
        let ty = if value.ty.is_floating() || value.ty.is_int() { Type::BIGINT } else { Type::wide_decimal(0) };
        let whole = match Conversion::new(value.ty, ty) {
            Some(conversion) => self.apply(value, conversion.rounding(Some(rounding))),
            None => self.convert(value, ty),
        };
        self.convert(whole, Type::BIGINT)
    }

    fn validity(&mut self, value: Expr, ty: Type) -> Expr {
        let (span, own) = (value.span, value.ty);
        let is_conversion = matches!(value.kind, Kind::Call(..)) && (own.is_temporal() || own == ty);
        let value = if is_conversion { value.wrap(own, Kind::Probe) } else { value };
        let converted = match Conversion::new(own, ty) {
            Some(conversion) if !conversion.changes_nothing() => {
                value.wrap(ty, |value| Kind::Convert(value, conversion)).wrap(ty, Kind::Probe)
            }
            _ => self.convert(value, ty),
        };
        Expr::compare(Outcomes::EQUAL.opposite(), converted, Expr::constant(Value::of(ty, Cell::INVALID), span), span)
    }
}
