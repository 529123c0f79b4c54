//! Arithmetic, comparisons, `:`, `And` and `Or`.

use xfm_grammar::Span;
use xfm_grammar::ast::{self, Operator, OperatorKind};

use super::Diagnostic;
use super::expression::Destination;
use super::scope::Scope;
use super::typed::{Arithmetic, Expr, Kind, Outcomes};
use super::types::{common_type, computed_type, noun, with_any_fraction};
use crate::value::decimal::{COMPUTED_SCALE, MAX_DIGITS, Rounding};
use crate::value::{Cell, Conversion, DecimalType, Fraction, Precision, Type, Value};

impl Scope<'_, '_> {
    pub(super) fn chain(
        &mut self,
        first: &ast::Expr,
        rest: &[(Operator, ast::Expr)],
        span: Span,
        destination: Option<Destination>,
    ) -> Expr {
        let operands = || std::iter::once(first).chain(rest.iter().map(|(_, operand)| operand));
        match rest.first().map(|(operator, _)| operator.kind) {
            Some(OperatorKind::Concatenate) => {
                return Expr::new(
                    Kind::Concat(operands().map(|part| self.text_part(part)).collect()),
                    Type::TEXT,
                    span,
                );
            }
            Some(OperatorKind::And | OperatorKind::Or) => return self.logic(first, rest),
            Some(
                OperatorKind::Less | OperatorKind::LessOrEqual | OperatorKind::Greater | OperatorKind::GreaterOrEqual,
            ) if rest.len() > 1 => {
                let warning =
                    Diagnostic::warning(rest[1].0.span, "this compares the 1 or 0 that the comparison before it gives");
                self.checker.report(warning.help("for a range write `a < x And x < b`"));
            }
            _ => {}
        }
        let mut bindings = Vec::new();
        let mut result = self.expression(first, None);
        for (index, (operator, operand)) in rest.iter().enumerate() {
            let left = if index == 0 { result } else { self.bind(result, &mut bindings) };
            let right = self.expression(operand, None);
            result = self.binary(*operator, left, right, destination.filter(|_| index + 1 == rest.len()));
        }
        result.after(bindings)
    }

    fn text_part(&mut self, written: &ast::Expr) -> Expr {
        let part = self.expression(written, None);
        self.warn_of_padding(&part, Type::TEXT);
        if part.ty.is_text() { part } else { self.convert(part, Type::TEXT) }
    }

    /// For where a value becomes text though no declaration near it says so.
    pub(super) fn warn_of_padding(&mut self, part: &Expr, becomes: Type) {
        if becomes.is_text() && matches!(part.ty, Type::Decimal(DecimalType { precision: Precision::Declared(_), .. }))
        {
            let warning = Diagnostic::warning(part.span, "a decimal becomes text padded with zeros, as in DataStage");
            let plain = format!(
                "for plain text write `DecimalToString({}, \"suppress_zero\")`",
                self.checker.excerpt(part.span)
            );
            self.checker.report(warning.label(format!("this is {}", part.ty)).help(plain));
        }
    }

    fn logic(&mut self, first: &ast::Expr, rest: &[(Operator, ast::Expr)]) -> Expr {
        for (operator, operand) in rest.iter().filter(|(_, operand)| matches!(operand.kind, ast::ExprKind::Text(_))) {
            let help = match self.checker.excerpt(operator.span).as_str() {
                "&" => "`&` is `And`; text is joined with `:`",
                _ => "repeat the comparison, or write `x In (\"A\", \"B\")`",
            };
            self.checker.report(
                Diagnostic::warning(operand.span, "this text is a condition by itself, the same on every row")
                    .help(help),
            );
        }
        let mut bindings = Vec::new();
        let mut result = self.condition(first);
        for (index, run) in rest.chunk_by(|(left, _), (right, _)| left.kind == right.kind).enumerate() {
            let mut operands = vec![if index < 2 { result } else { self.bind(result, &mut bindings) }];
            operands.extend(run.iter().map(|(_, operand)| self.condition(operand)));
            let span = first.span.to(run[run.len() - 1].1.span);
            result = Expr::new(
                if run[0].0.kind == OperatorKind::And { Kind::And(operands) } else { Kind::Or(operands) },
                Type::TRUTH,
                span,
            );
        }
        result.after(bindings)
    }

    pub(super) fn membership(&mut self, subject: &ast::Expr, list: &[ast::Expr], span: Span) -> Expr {
        let mut bindings = Vec::new();
        let subject = self.expression(subject, None);
        let subject = self.bind(subject, &mut bindings);
        let tests = list.iter().map(|item| {
            let item = self.expression(item, None);
            self.comparison(Outcomes::EQUAL, subject.clone(), item)
        });
        Expr::new(Kind::Or(tests.collect()), Type::TRUTH, span).after(bindings)
    }

    fn binary(&mut self, operator: Operator, left: Expr, right: Expr, destination: Option<Destination>) -> Expr {
        let span = left.span.to(right.span);
        let outcomes = match operator.kind {
            OperatorKind::Equal => Outcomes::EQUAL,
            OperatorKind::NotEqual => Outcomes::EQUAL.opposite(),
            OperatorKind::Less => Outcomes::LESS,
            OperatorKind::GreaterOrEqual => Outcomes::LESS.opposite(),
            OperatorKind::Greater => Outcomes::GREATER,
            OperatorKind::LessOrEqual => Outcomes::GREATER.opposite(),
            OperatorKind::Matches => return self.call_builtin("Matches", vec![left, right], span),
            OperatorKind::Power => return self.call_builtin("Pwr", vec![left, right], span),
            _ if left.ty.is_temporal() || right.ty.is_temporal() => {
                return self.fail(self.date_arithmetic(operator, &left, &right));
            }
            OperatorKind::Multiply => return self.product(left, right),
            OperatorKind::Divide => return self.quotient(left, right, destination),
            OperatorKind::Subtract => return self.at_one_scale(Arithmetic::Subtract, left, right),
            _ => {
                self.warn_of_plus_for_text(operator, [&left, &right]);
                return self.at_one_scale(Arithmetic::Add, left, right);
            }
        };
        if let Some(null) =
            [&left, &right].into_iter().find(|side| self.checker.excerpt(side.span).eq_ignore_ascii_case("SetNull()"))
        {
            self.checker.report(
                Diagnostic::warning(null.span, "no comparison with NULL is ever true")
                    .help("use `IsNull` or `IsNotNull`"),
            );
        }
        self.comparison(outcomes, left, right)
    }

    fn warn_of_plus_for_text(&mut self, operator: Operator, operands: [&Expr; 2]) {
        let is_word = |value: &Value| value.ty().is_text() && value.convert(Type::Double).is_err();
        if operands.into_iter().filter_map(Expr::literal).any(is_word) {
            self.checker.report(Diagnostic::warning(operator.span, "`+` adds numbers").help("text is joined with `:`"));
        }
    }

    fn date_arithmetic(&self, operator: Operator, left: &Expr, right: &Expr) -> Diagnostic {
        let (moment, other) = if left.ty.is_temporal() { (left, right) } else { (right, left) };
        let (moment_text, other_text) = (self.checker.excerpt(moment.span), self.checker.excerpt(other.span));
        let sign = if operator.kind == OperatorKind::Subtract { "-" } else { "" };
        let other_text =
            if other_text.contains(' ') && !sign.is_empty() { format!("({other_text})") } else { other_text };
        let fix = match (moment.ty, other.ty.is_number()) {
            (Type::Date, true) => format!("to add days write `DateFromDaysSince({sign}{other_text}, {moment_text})`"),
            (Type::Date, false) => {
                format!("for the days between them write `DaysSinceFromDate({moment_text}, {other_text})`")
            }
            (Type::Time(_), true) => {
                format!("to add seconds write `TimeOffsetBySeconds({moment_text}, {sign}{other_text})`")
            }
            (Type::Time(_), false) => "subtract the `MidnightSecondsFromTime` of each".to_owned(),
            (_, true) => format!("to add seconds write `TimestampOffsetBySeconds({moment_text}, {sign}{other_text})`"),
            (_, false) => {
                format!("for the seconds between them write `SecondsSinceFromTimestamp({moment_text}, {other_text})`")
            }
        };
        let message = format!("`{}` does not work on {}", self.checker.excerpt(operator.span), noun(moment.ty));
        Diagnostic::error(operator.span, message).also(moment.span, format!("this is {}", moment.ty)).help(fix)
    }

    /// The value as a number. Text is read as an exact one.
    pub(super) fn numeric(&mut self, value: Expr) -> Expr {
        if value.ty.is_number() || value.ty == Type::Null {
            return value;
        }
        match value.literal().and_then(|literal| literal.text().trim().parse::<i64>().ok()) {
            Some(whole) => Expr::constant(whole.into(), value.span),
            None => match Conversion::new(value.ty, Type::LOOSE_DECIMAL) {
                Some(conversion) if self.rows.as_ref().is_some_and(|rows| rows.reads_text_exactly) => {
                    self.apply(value, conversion.rounding(None))
                }
                _ => self.convert(value, Type::LOOSE_DECIMAL),
            },
        }
    }

    /// Both as exact numbers, or both as Doubles. NULL takes the other's type.
    pub(super) fn numeric_pair(&mut self, left: Expr, right: Expr) -> (Expr, Expr) {
        if left.ty.is_floating() || right.ty.is_floating() {
            return (self.convert(left, Type::Double), self.convert(right, Type::Double));
        }
        let (left, right) = (self.numeric(left), self.numeric(right));
        match (left.ty, right.ty) {
            (Type::Null, ty) => (self.convert(left, ty), right),
            (ty, Type::Null) => (left, self.convert(right, ty)),
            _ => (left, right),
        }
    }

    pub(super) fn negative(&mut self, value: Expr) -> Expr {
        match value.literal().filter(|literal| literal.ty().scale().is_some() && !literal.is_null()) {
            Some(literal) => {
                let negated = -literal.cell().exact();
                let ty = if literal.ty().scale() == Some(0) && i64::try_from(negated).is_ok() {
                    Type::BIGINT
                } else {
                    literal.ty()
                };
                Expr::constant(Value::of(ty, Cell::from_exact(negated)), value.span)
            }
            None => self.at_one_scale(Arithmetic::Subtract, Expr::zero(value.ty, value.span), value),
        }
    }

    /// A sum, a difference or a remainder.
    pub(super) fn at_one_scale(&mut self, operation: Arithmetic, left: Expr, right: Expr) -> Expr {
        let (left, right) = self.numeric_pair(left, right);
        let scale = scale_of(&left).max(scale_of(&right));
        let ty = computed_type(left.ty, right.ty, scale);
        let mut rescale = |value: Expr| if scale_of(&value) == scale { value } else { self.convert(value, ty) };
        arithmetic(operation, rescale(left), rescale(right), ty)
    }

    fn product(&mut self, left: Expr, right: Expr) -> Expr {
        let (left, right) = self.numeric_pair(left, right);
        let full = scale_of(&left) + scale_of(&right);
        let scale = full.min(COMPUTED_SCALE.max(scale_of(&left)).max(scale_of(&right)));
        let ty = computed_type(left.ty, right.ty, scale);
        arithmetic(Arithmetic::Multiply { dropped: full - scale }, left, right, ty)
    }

    fn quotient(&mut self, left: Expr, right: Expr, destination: Option<Destination>) -> Expr {
        if left.ty == Type::Null || right.ty == Type::Null {
            // Its type depends on both sides, and a variable's may not be inferred yet.
            let (span, mut bindings) = (left.span.to(right.span), Vec::new());
            self.bind(left, &mut bindings);
            self.bind(right, &mut bindings);
            return Expr::null(span).after(bindings);
        }
        let (left, right) = self.numeric_pair(left, right);
        if !(left.ty.is_int() && right.ty.is_int()) {
            let scale = COMPUTED_SCALE.max(scale_of(&left)).max(scale_of(&right));
            let ty = computed_type(left.ty, right.ty, scale);
            return exact_quotient(left, right, ty, Rounding::Nearest);
        }
        match destination.map(|destination| destination.ty) {
            target if self.is_lossy() || target.is_some_and(Type::is_int) => self.whole_quotient(left, right),
            Some(Type::Decimal(DecimalType { scale, .. })) => {
                if scale > 0 {
                    self.warn_of_kept_fraction(&left, &right);
                }
                exact_quotient(left, right, Type::wide_decimal(scale), Rounding::Nearest)
            }
            _ => {
                self.warn_of_kept_fraction(&left, &right);
                exact_quotient(
                    self.convert(left, Type::Double),
                    self.convert(right, Type::Double),
                    Type::Double,
                    Rounding::Nearest,
                )
            }
        }
    }

    /// The quotient, cut toward zero.
    pub(super) fn whole_quotient(&mut self, left: Expr, right: Expr) -> Expr {
        let (left, right) = self.numeric_pair(left, right);
        let ty = computed_type(left.ty, right.ty, 0);
        let (left, right) = if scale_of(&left) > scale_of(&right) {
            let divisor = Type::wide_decimal(scale_of(&left));
            (left, self.convert(right, divisor))
        } else {
            (left, right)
        };
        exact_quotient(left, right, ty, Rounding::TowardZero)
    }

    fn warn_of_kept_fraction(&mut self, left: &Expr, right: &Expr) {
        let remainder = left
            .literal()
            .zip(right.literal())
            .and_then(|(left, right)| left.cell().exact().checked_rem(right.cell().exact()));
        if remainder != Some(0) {
            let (dividend, divisor) = (self.checker.excerpt(left.span), self.checker.excerpt(right.span));
            let warning = Diagnostic::warning(
                left.span.to(right.span),
                "this quotient of integers keeps its fraction, which DataStage would drop",
            );
            let help = format!(
                "write `Div({dividend}, {divisor})` to drop it, or `AsDouble({dividend}) / {divisor}` to keep it. For a share of an amount multiply first, which is exact: `Amount * {dividend} / {divisor}`"
            );
            self.checker.report(warning.label("7 / 2 is 3.5 here").help(help));
        }
    }

    pub(super) fn comparison(&mut self, outcomes: Outcomes, left: Expr, right: Expr) -> Expr {
        let span = left.span.to(right.span);
        let (left, right) = match (left.ty, right.ty) {
            (Type::Null, _) | (_, Type::Null) | (Type::Binary(_), Type::Binary(_)) => (left, right),
            (one, other) if one.is_text() && other.is_text() => {
                self.vet_text_comparison(outcomes, &left, &right);
                self.vet_text_comparison(outcomes, &right, &left);
                (left, right)
            }
            (one, other) if Conversion::new(one, other).is_none() => {
                let error = Diagnostic::error(span, format!("{} cannot be compared with {}", noun(one), noun(other)));
                return self
                    .fail(error.help("convert one side; a date or a time is written in quotes, as in \"2024-01-31\""));
            }
            (one, other) if one.is_floating() || other.is_floating() => {
                // 0.1 must equal a Float that was read from "0.1".
                let ty = if one == Type::Double || other == Type::Double || one.is_int() || other.is_int() {
                    Type::Double
                } else {
                    Type::Float
                };
                (self.convert(left, ty), self.convert(right, ty))
            }
            (one, other) if one.is_number() || other.is_number() => {
                let (left, right) = (self.comparable_with(left, other), self.comparable_with(right, one));
                let scale = scale_of(&left).max(scale_of(&right));
                (upscaled(left, scale), upscaled(right, scale))
            }
            (one, other) => {
                let ty = match (one, other) {
                    (Type::Date, _) if may_have_a_time(&right) => Type::Timestamp(Fraction::None),
                    (_, Type::Date) if may_have_a_time(&left) => Type::Timestamp(Fraction::None),
                    _ if one.is_text() => other,
                    _ if other.is_text() => one,
                    _ => common_type(one, other).unwrap_or(one),
                };
                (self.convert(left, with_any_fraction(ty)), self.convert(right, with_any_fraction(ty)))
            }
        };
        Expr::compare(outcomes, left, right, span)
    }

    /// Reads text as a number that compares with `other` exactly as the text does, however many decimals it has.
    fn comparable_with(&mut self, value: Expr, other: Type) -> Expr {
        let scale = (other.scale().unwrap_or(0) + 1).min(MAX_DIGITS);
        match Conversion::new(value.ty, Type::wide_decimal(scale)).filter(|_| value.ty.is_text()) {
            Some(conversion) => self.apply(value, conversion.rounding(Some(Rounding::ToOdd))),
            None => value,
        }
    }

    fn vet_text_comparison(&mut self, outcomes: Outcomes, side: &Expr, other: &Expr) {
        if outcomes.orders() && self.rows.as_ref().is_some_and(|rows| rows.is_untyped(side)) {
            self.checker.needs_a_type(side.span);
        }
        let other_length = match (other.ty, other.literal()) {
            (Type::Char(length), _) => Some(length as usize),
            (_, literal) => literal.map(|literal| literal.text().chars().count()),
        };
        if let Type::Char(length) = side.ty
            && other_length.map_or(length > 1, |other| other != length as usize)
        {
            let warning = Diagnostic::warning(
                side.span,
                format!("a {} is padded with spaces, and they count in a comparison", side.ty),
            );
            self.checker.report(
                warning.help(format!("compare `TrimB({})`, or declare it VarChar", self.checker.excerpt(side.span))),
            );
        }
    }
}

impl super::Checker<'_> {
    /// Reports that a column of `source x;` is put in order.
    pub(super) fn needs_a_type(&mut self, span: Span) {
        let error =
            Diagnostic::error(span, format!("`{}` has no declared type, so it has no order", self.excerpt(span)));
        self.report(
            error
                .label("as text, \"10\" comes before \"9\"")
                .help("give its source a column block that states the type: VarChar to order it as text"),
        );
    }
}

/// Whether it is text that would lose a time of day if it were read as a date.
fn may_have_a_time(value: &Expr) -> bool {
    value.ty.is_text() && value.literal().is_none_or(|literal| literal.text().contains(':'))
}

fn scale_of(value: &Expr) -> u8 {
    value.ty.scale().unwrap_or(0)
}

fn upscaled(value: Expr, scale: u8) -> Expr {
    let gained = scale - scale_of(&value);
    if gained == 0 { value } else { value.wrap(Type::wide_decimal(scale), |value| Kind::Upscale(value, gained)) }
}

fn exact_quotient(left: Expr, right: Expr, ty: Type, rounding: Rounding) -> Expr {
    let gained = ty.scale().unwrap_or(0) + scale_of(&right) - scale_of(&left);
    arithmetic(Arithmetic::Divide { gained, rounding }, left, right, ty)
}

fn arithmetic(operation: Arithmetic, left: Expr, right: Expr, ty: Type) -> Expr {
    let span = Span::new(left.span.start.min(right.span.start), left.span.end.max(right.span.end));
    let ty = if left.ty == Type::Null { Type::Null } else { ty };
    Expr::new(Kind::Arithmetic(operation, Box::new([left, right])), ty, span)
}
