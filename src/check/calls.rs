//! Calls of built-in and user functions.

use std::ops::RangeInclusive;

use xfm_grammar::Span;
use xfm_grammar::ast::{self, ExprKind, Name};

use super::expression::Destination;
use super::scope::Scope;
use super::typed::{Expr, Kind};
use super::{Diagnostic, fold, same_name, stdlib};
use crate::functions::{self, Body, Builtin, Native, Param, Returns, Takes};
use crate::value::decimal::{COMPUTED_SCALE, MAX_DIGITS};
use crate::value::{Fraction, Type};

impl Scope<'_, '_> {
    /// A script's own function comes before a built-in, so that a new built-in never changes an old script.
    pub(super) fn call(
        &mut self,
        name: &Name,
        arguments: &[ast::Expr],
        span: Span,
        destination: Option<Destination>,
    ) -> Expr {
        if let Some(home) = self.checker.function_home(name) {
            return self.call_user_function(home, name, arguments, span);
        }
        let Some(builtin) = functions::find(&name.text) else {
            for argument in arguments {
                self.expression(argument, None);
            }
            return self.fail(self.unknown_function(name));
        };
        let labels = builtin.argument_labels();
        let required = labels.iter().filter(|label| !label.starts_with(['[', '.'])).count();
        let allowed =
            required..=if labels.last().is_some_and(|label| label == "...") { usize::MAX } else { labels.len() };
        match &builtin.body {
            Body::Unavailable { instead } => self.fail(
                Diagnostic::error(name.span, format!("`{}` has no meaning outside DataStage's engine", builtin.name))
                    .help(*instead),
            ),
            _ if !allowed.contains(&arguments.len()) => self.fail(
                wrong_count(name, allowed, arguments.len(), span)
                    .help(format!("it is called as `{}`", builtin.signature())),
            ),
            Body::Intrinsic(intrinsic) => Expr { span, ..self.intrinsic(*intrinsic, name, arguments, span) },
            Body::Native(native) => {
                let values =
                    native.arguments().zip(arguments).map(|(param, argument)| self.argument(param, argument)).collect();
                self.call_native(builtin, native, values, span, destination)
            }
        }
    }

    /// Calls the built-in that an operator stands for.
    pub(super) fn call_builtin(&mut self, name: &str, values: Vec<Expr>, span: Span) -> Expr {
        match functions::find(name) {
            Some(builtin) => self.call_known(builtin, values, span),
            None => self.fail(missing_function(name, span)),
        }
    }

    pub(super) fn call_known(&mut self, builtin: &'static Builtin, values: Vec<Expr>, span: Span) -> Expr {
        match &builtin.body {
            Body::Native(native) => self.call_native(builtin, native, values, span, None),
            _ => self.fail(missing_function(builtin.name, span)),
        }
    }

    pub(super) fn substring(&mut self, subject: &ast::Expr, arguments: &[ast::Expr], span: Span) -> Expr {
        let mut values = vec![self.expression(subject, None)];
        for (index, argument) in arguments.iter().enumerate() {
            let is_delimiter = index == 0 && arguments.len() == 3;
            values.push(self.expression(argument, (!is_delimiter).then_some(Destination::argument(Type::BIGINT))));
        }
        match arguments.len() {
            1 => self.call_builtin("Right", values, span),
            2 => self.call_builtin("Substring", values, span),
            3 => self.call_builtin("Field", values, span),
            _ => self.fail(
                Diagnostic::error(span, "substring brackets hold one to three values")
                    .help("write `text[start, length]`"),
            ),
        }
    }

    fn argument(&mut self, param: &Param, written: &ast::Expr) -> Expr {
        if let ExprKind::Name(name) = &written.kind
            && param.kind.bare_words.iter().any(|word| same_name(word, &name.text))
            && !self.is_declared(&name.text)
        {
            return Expr::constant(name.text.as_str().into(), name.span);
        }
        let destination = match param.kind.takes {
            Takes::Type(Type::Binary(_)) | Takes::Exact | Takes::Nothing => None,
            Takes::Type(ty) => Some(Destination::argument(ty)),
        };
        self.expression(written, destination)
    }

    fn call_native(
        &mut self,
        builtin: &'static Builtin,
        native: &'static Native,
        mut values: Vec<Expr>,
        span: Span,
        destination: Option<Destination>,
    ) -> Expr {
        let has_micros = values
            .iter()
            .any(|value| matches!(value.ty, Type::Time(Fraction::Micros) | Type::Timestamp(Fraction::Micros)));
        let defaults = native.arguments().skip(values.len()).map_while(|param| param.default);
        values.extend(defaults.map(|default| Expr::constant(default.into(), span)));
        let values: Vec<Expr> = native.arguments().zip(values).map(|(param, value)| self.pass(param, value)).collect();
        let ty = match (native.returns, destination.map(|destination| destination.ty)) {
            (Returns::Type(Type::Time(_)), _) if has_micros => Type::Time(Fraction::Micros),
            (Returns::Type(Type::Timestamp(_)), _) if has_micros => Type::Timestamp(Fraction::Micros),
            (Returns::Type(ty), _) | (Returns::TargetDecimal { .. }, Some(ty @ Type::Decimal(_))) => ty,
            (Returns::TargetDecimal { .. }, Some(Type::Int(_))) => Type::wide_decimal(0),
            (Returns::TargetDecimal { scale }, _) => Type::wide_decimal(scale),
            (Returns::DecimalWithPlaces { argument }, _) => {
                let places =
                    values.get(argument).and_then(Expr::literal).and_then(|places| places.convert(Type::BIGINT).ok());
                let stated = places.map(|places| places.cell().int().clamp(0, MAX_DIGITS.into()) as u8);
                Type::wide_decimal(stated.or(values[0].ty.scale()).unwrap_or(COMPUTED_SCALE))
            }
        };
        Expr::new(Kind::Call(builtin, native, values), ty, span)
    }

    fn pass(&mut self, param: &Param, value: Expr) -> Expr {
        let value = if param.kind.nullable { value.unguarded() } else { value };
        let value = match param.kind.takes {
            // The padding of a Char is part of its value.
            Takes::Type(Type::TEXT) if value.ty.is_text() => value,
            Takes::Type(Type::Binary(_)) if value.ty.is_text() => {
                let span = value.span;
                self.call_builtin("StringToRaw", vec![value], span)
            }
            Takes::Type(ty) => self.deliver(value, Some(Destination::argument(ty))),
            Takes::Exact if !value.ty.is_number() && !value.ty.is_text() => {
                self.convert(value, Type::wide_decimal(COMPUTED_SCALE))
            }
            Takes::Exact | Takes::Nothing => value,
        };
        if let Some((vet, literal)) = param.kind.vet.zip(value.literal().filter(|literal| !literal.is_null())) {
            match vet(literal.text()) {
                Ok(None) => {}
                Ok(Some(warning)) => self.checker.report(Diagnostic::warning(value.span, warning)),
                Err(fault) => self.checker.report(Diagnostic::error(value.span, fault.message())),
            }
        }
        value
    }

    fn call_user_function(&mut self, home: usize, name: &Name, arguments: &[ast::Expr], span: Span) -> Expr {
        let Some(function) = self.checker.checked_function(home, name) else { return Expr::null(span) };
        let count = function.arguments.len();
        if arguments.len() != count {
            let types: Vec<String> = function.arguments.iter().map(|(_, ty)| ty.to_string()).collect();
            let help = format!("it is called as `{}({})`", function.name, types.join(", "));
            return self.fail(wrong_count(name, count..=count, arguments.len(), span).help(help));
        }
        let values = function.arguments.iter().zip(arguments).map(|((_, ty), argument)| {
            let destination = Some(Destination::argument(*ty));
            let value = self.expression(argument, destination).unguarded();
            self.warn_of_padding(&value, *ty);
            self.deliver(value, destination)
        });
        let (values, ty) = (values.collect(), function.body.ty);
        Expr::new(Kind::Inline(function, values), ty, span)
    }

    fn unknown_function(&self, name: &Name) -> Diagnostic {
        let error =
            Diagnostic::error(name.span, format!("there is no function `{}`", name.text)).label("unknown function");
        if let Some(module) = stdlib::module_with(&name.text) {
            return error.help(format!("it is in the standard library: add `use \"{module}\";`"));
        }
        if let Some(ours) = equivalent(&name.text) {
            return error.help(format!("use {ours}"));
        }
        if self.checker.has_said_enough() {
            return error;
        }
        let mut known: Vec<&str> = functions::all().flat_map(Builtin::names).collect();
        known.extend(self.checker.visible_functions());
        error
            .help("`xfm functions` lists the built-ins; declare your own with `function`")
            .suggest(&name.text, "", known)
    }
}

/// What does the work of a function from SQL or from server jobs.
pub fn equivalent(name: &str) -> Option<&'static str> {
    Some(match fold(name).as_str() {
        "upper" | "ucase" => "`UpCase`",
        "lower" | "lcase" => "`DownCase`",
        "length" => "`Len`",
        "substr" | "mid" => "`text[start, length]`",
        "replace" => "`Change`",
        "concat" => "`:` between the parts",
        "coalesce" | "nvl" | "ifnull" => "`NullToValue`",
        "round" => "`Fix`, or assign to a `Decimal(p,s)`",
        "int" => "`Div(number, 1)` to cut the fraction off, or `AsInteger`",
        "real" => "`AsDouble`",
        "ltrim" => "`TrimF`",
        "rtrim" => "`TrimB`",
        "lpad" | "rpad" => "`PadLeft` or `PadRight`, with `use \"std/text\";`",
        "instr" | "charindex" => "`Index`",
        "translate" | "exchange" => "`Convert`",
        "extract" | "split_part" => "`Field`",
        "checksum" => "`CRC32`",
        "nullif" => "`MakeNull`",
        "power" | "pow" => "`Pwr`",
        "to_date" => "`StringToDate`",
        "to_char" => "`DateToString`, `TimestampToString` or `Fmt`",
        "datediff" => "`DaysSinceFromDate`",
        "dateadd" => "`DateOffsetByComponents`",
        "time" => "`CurrentTime`",
        "year" => "`YearFromDate`",
        "month" => "`MonthFromDate`",
        "day" => "`MonthDayFromDate`",
        "date" | "today" => "`CurrentDate`",
        "now" => "`CurrentTimestamp`",
        "iif" => "`If ... Then ... Else ...`",
        "getinputrecord" => "`GetSavedInputRecord`",
        "sum" | "avg" => "a `group` stage, or a stage variable that adds to itself",
        _ => return None,
    })
}

fn wrong_count(name: &Name, allowed: RangeInclusive<usize>, given: usize, span: Span) -> Diagnostic {
    let wanted = match allowed.into_inner() {
        (0, 0) => "no arguments".to_owned(),
        (1, 1) => "one argument".to_owned(),
        (least, usize::MAX) => format!("{least} or more arguments"),
        (least, most) if least == most => format!("{least} arguments"),
        (least, most) => format!("{least} to {most} arguments"),
    };
    Diagnostic::error(span, format!("`{}` takes {wanted}", name.text)).label(format!("given {given}"))
}

fn missing_function(name: &str, span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("this needs the function `{name}`, which is missing"))
}
