//! Gives an expression its type, and converts it to where it is going.

use xfm_grammar::Span;
use xfm_grammar::ast::{self, ExprKind, UnaryOperator};

use super::Diagnostic;
use super::scope::Scope;
use super::typed::{Expr, Kind, Outcomes};
use super::types::{common_type, noun};
use crate::value::{Cell, Conversion, Type, Value, decimal, number};

/// The most expressions that one may hold once its user functions are inlined.
const MAX_INLINED_SIZE: usize = 1_000_000;

/// The declared type that a value goes straight into.
#[derive(Clone, Copy, Debug)]
pub struct Destination {
    pub ty: Type,
    /// An integer argument refuses a fraction, where an assignment rounds it.
    is_argument: bool,
}

impl Destination {
    pub fn assigned(ty: Type) -> Self {
        Self { ty, is_argument: false }
    }

    pub fn argument(ty: Type) -> Self {
        Self { ty, is_argument: true }
    }
}

/// Runs one level of a walk over an expression, on a fresh stack if this one is nearly used up.
pub fn with_stack<T>(walk: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, walk)
}

impl Scope<'_, '_> {
    /// Checks an expression that stands inside no other, and converts it to its destination if it has one.
    pub(super) fn whole(&mut self, written: &ast::Expr, destination: Option<Destination>) -> Expr {
        let value = self.expression(written, destination).unguarded();
        let value = self.within_size_limit(value);
        self.deliver(value, destination)
    }

    pub(super) fn whole_condition(&mut self, written: &ast::Expr) -> Expr {
        let condition = self.condition(written);
        self.within_size_limit(condition)
    }

    fn within_size_limit(&mut self, value: Expr) -> Expr {
        if value.inlined_size().0 <= MAX_INLINED_SIZE {
            return value;
        }
        let message = format!("with its functions written out, this expression has more than {MAX_INLINED_SIZE} parts");
        self.fail(Diagnostic::error(value.span, message).help("keep a result that is needed twice in a variable"))
    }

    /// The destination guides a quotient, a `...ToDecimal` call and the branches of an `If`, but the result may still
    /// need converting.
    pub(super) fn expression(&mut self, written: &ast::Expr, destination: Option<Destination>) -> Expr {
        let span = written.span;
        with_stack(|| match &written.kind {
            ExprKind::Number(digits) => self.number(digits, span),
            ExprKind::Text(text) => Expr::constant(text.as_str().into(), span),
            ExprKind::Name(name) => self.bare_name(name),
            ExprKind::Qualified { qualifier, name } => self.qualified_name(qualifier, name, span),
            ExprKind::Parameter(name) => self.parameter(&name.text, span),
            ExprKind::System(name) => self.system_variable(name, span),
            ExprKind::Call { name, arguments } => self.call(name, arguments, span, destination),
            ExprKind::Bracketed(inner) => Expr { span, ..self.expression(inner, destination) },
            ExprKind::Substring { subject, arguments } => self.substring(subject, arguments, span),
            ExprKind::Unary { operator: UnaryOperator::Not, operand } => {
                Expr { span, ..self.condition(operand).negated() }
            }
            ExprKind::Unary { operator, operand } => {
                let operand = self.expression(operand, None);
                let operand = Expr { span, ..self.numeric(operand) };
                if *operator == UnaryOperator::Minus { self.negative(operand) } else { operand }
            }
            ExprKind::Chain { first, rest } => self.chain(first, rest, span, destination),
            ExprKind::In { subject, list } => self.membership(subject, list, span),
            ExprKind::If { branches, otherwise } => self.choice(branches, otherwise, span, destination),
            ExprKind::Error => Expr::null(span),
        })
    }

    fn number(&mut self, digits: &str, span: Span) -> Expr {
        let decimals = digits.split_once('.').map(|(_, decimals)| decimals.len());
        let value = if digits.contains(['e', 'E']) {
            number::parse_double(digits).map(|value| Value::of(Type::Double, Cell::from_double(value)))
        } else if let Ok(value) = digits.parse::<i64>() {
            Some(value.into())
        } else {
            let scale = u8::try_from(decimals.unwrap_or(0)).ok().filter(|&scale| scale <= decimal::MAX_DIGITS);
            scale.and_then(|scale| {
                Some(Value::of(Type::wide_decimal(scale), Cell::from_exact(decimal::parse(digits, scale, None).ok()?)))
            })
        };
        match value {
            Some(value) => Expr::constant(value, span),
            None => self.fail(
                Diagnostic::error(span, "this number is too long")
                    .help("an exact number has at most 38 digits; `1e40` is a Double"),
            ),
        }
    }

    /// An exact number that is true when it is neither 0 nor NULL.
    pub(super) fn condition(&mut self, written: &ast::Expr) -> Expr {
        let value = self.expression(written, None);
        let (ty, span) = (value.ty, value.span);
        if ty.scale().is_some() || ty == Type::Null {
            value
        } else if ty.is_text() || ty.is_floating() {
            Expr::compare(Outcomes::EQUAL.opposite(), value, Expr::zero(ty, span), span)
        } else {
            let error = Diagnostic::error(span, format!("{} is neither true nor false", noun(ty)));
            self.fail(error.help("compare it with something, or test it with `IsNull`"))
        }
    }

    fn choice(
        &mut self,
        branches: &[(ast::Expr, ast::Expr)],
        otherwise: &ast::Expr,
        span: Span,
        destination: Option<Destination>,
    ) -> Expr {
        let conditions: Vec<Expr> = branches.iter().map(|(condition, _)| self.condition(condition)).collect();
        let written = branches.iter().map(|(_, value)| value).chain([otherwise]);
        let values: Vec<Expr> = written.map(|value| self.expression(value, destination)).collect();
        let destination = match destination {
            Some(destination) => destination,
            None => {
                let shared = self.shared_type(&values, "the branches of this `If`");
                values.iter().for_each(|value| self.warn_of_padding(value, shared));
                Destination::assigned(shared)
            }
        };
        let mut values: Vec<Expr> = values.into_iter().map(|value| self.deliver(value, Some(destination))).collect();
        let otherwise = values.pop().unwrap_or_else(|| Expr::null(span));
        Expr::new(Kind::If(conditions.into_iter().zip(values).collect(), Box::new(otherwise)), destination.ty, span)
    }

    pub(super) fn shared_type(&mut self, values: &[Expr], what: &str) -> Type {
        if values.iter().any(|value| value.ty.is_text()) && values.iter().any(|value| value.ty != values[0].ty) {
            return Type::TEXT;
        }
        let mut shared = Type::Null;
        for value in values {
            let Some(wider) = common_type(shared, value.ty) else {
                let error =
                    Diagnostic::error(value.span, format!("{what} are {} and {}", noun(shared), noun(value.ty)));
                self.checker.report(error.label(format!("this is {}", noun(value.ty))).help("convert one of them"));
                return Type::Null;
            };
            shared = wider;
        }
        shared
    }

    pub(super) fn deliver(&mut self, value: Expr, destination: Option<Destination>) -> Expr {
        let Some(Destination { ty, is_argument }) = destination.filter(|destination| destination.ty != value.ty) else {
            return value;
        };
        match Conversion::new(value.ty, ty) {
            Some(conversion) if is_argument && ty.is_int() => self.apply(value, conversion.rounding(None)),
            Some(conversion) => self.apply(value, conversion),
            None if ty == Type::Null => Expr::null(value.span),
            None => self.fail(cannot_convert(&value, ty)),
        }
    }

    pub(super) fn convert(&mut self, value: Expr, ty: Type) -> Expr {
        self.deliver(value, Some(Destination::assigned(ty)))
    }

    pub(super) fn apply(&mut self, value: Expr, conversion: Conversion) -> Expr {
        if let Some(literal) = value.literal() {
            match literal.converted(conversion) {
                Ok(converted) => return Expr::constant(converted, value.span),
                Err(fault) if !self.is_lossy() => {
                    self.checker.report(
                        Diagnostic::warning(value.span, fault.message()).label("every row that gets here fails"),
                    );
                }
                Err(_) => {}
            }
        }
        value.wrap(conversion.to, |value| Kind::Convert(value, conversion))
    }
}

fn cannot_convert(value: &Expr, ty: Type) -> Diagnostic {
    let help = match (value.ty, ty) {
        (Type::Binary(_), _) => "use `RawToString`",
        (_, Type::Binary(_)) => "use `StringToRaw`",
        (Type::Date, Type::Time(_)) | (Type::Time(_), Type::Date | Type::Timestamp(_)) => {
            "`TimestampFromDateTime` joins a date and a time"
        }
        (Type::Date, _) => "`DateToDecimal` gives its digits, and `DaysSinceFromDate` counts days",
        (Type::Time(_), _) => "`TimeToDecimal` gives its digits, and `MidnightSecondsFromTime` counts seconds",
        (Type::Timestamp(_), _) => {
            "`TimestampToDecimal` gives its digits, and `SecondsSinceFromTimestamp` counts seconds"
        }
        (_, Type::Date) => {
            "a date is written in quotes, \"2024-01-31\"; `DecimalToDate` reads 20240131, and `DateFromDaysSince` a count of days"
        }
        (_, Type::Time(_)) => "a time is written in quotes, \"09:05:00\"; `DecimalToTime` reads 90500",
        _ => "a timestamp is written in quotes, \"2024-01-31 09:05:00\"; `DecimalToTimestamp` reads one from digits",
    };
    Diagnostic::error(value.span, format!("{} is needed here, not {}", noun(ty), noun(value.ty)))
        .label(format!("this is {}", value.ty))
        .help(help)
}
