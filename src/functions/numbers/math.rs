//! Powers, logarithms and trigonometry, on Doubles. Angles are in radians.

use crate::functions::Builtin;
use crate::functions::builtin::native;
use crate::functions::kinds::{Double, Int, Unsigned};
use crate::value::{Cell, Fault, Type, spell};

/// Declares a function that is one method of `f64`.
macro_rules! unary {
    ($name:literal, $method:ident) => {
        Builtin::new($name, native!((|number: f64| finite(number.$method(), $name, &[number]))(number: Double) -> Double))
    };
}

pub const BUILTINS: &[Builtin] = &[
    Builtin::new("Pwr", native!(power(base: Double, exponent: Double) -> Double))
        .doc(
            "`base` to the power `exponent`, also written `base ^ exponent`. Here and in the functions below, an \
             argument with no real or no finite result fails the row.",
        )
        .unconfirmed("that DataStage gives NaN or infinity there")
        .examples(&[
            ("Pwr(2, 10)", "1024"),
            ("Pwr(4, -0.5)", "0.5"),
            ("Pwr(-8, 0.5)", "fails"),
            ("Pwr(10, 400)", "fails"),
        ]),
    unary!("Sqrt", sqrt).doc("The square root.").examples(&[("Sqrt(6.25)", "2.5"), ("Sqrt(-1)", "fails")]),
    unary!("Exp", exp).doc("e to the power of the number.").examples(&[("Exp(0)", "1"), ("Fix(Exp(1))", "2.7183")]),
    unary!("Ln", ln).doc("The natural logarithm.").examples(&[("Fix(Ln(10))", "2.3026"), ("Ln(0)", "fails")]),
    unary!("Log10", log10).doc("The logarithm to base 10.").examples(&[("Log10(1000)", "3")]),
    Builtin::new("Ldexp", native!(times_power_of_two(number: Double, exponent: Int) -> Double))
        .doc("The number times 2 to the power `exponent`.")
        .examples(&[
            ("Ldexp(3, 4)", "48"),
            ("Ldexp(3, -1)", "1.5"),
            ("Ldexp(0, 5000)", "0"),
            ("Ldexp(1, 1024)", "fails"),
        ]),
    unary!("Fabs", abs).doc("The number without its sign, as a Double.").examples(&[("Fabs(-2.50)", "2.5")]),
    Builtin::new("Llabs", native!((i64::unsigned_abs)(number: Int) -> Unsigned))
        .doc("The integer without its sign.")
        .examples(&[("Llabs(-9223372036854775807 - 1)", "9223372036854775808")]),
    unary!("Sin", sin).doc("The sine of an angle in radians.").examples(&[("Fix(Sin(1))", "0.8415")]),
    unary!("Cos", cos).doc("The cosine of an angle in radians.").examples(&[("Fix(Cos(1))", "0.5403")]),
    unary!("Tan", tan).doc("The tangent of an angle in radians.").examples(&[("Fix(Tan(1))", "1.5574")]),
    unary!("Asin", asin).doc("The angle with this sine.").examples(&[("Fix(Asin(1))", "1.5708"), ("Asin(2)", "fails")]),
    unary!("Acos", acos).doc("The angle with this cosine.").examples(&[("Fix(Acos(-1))", "3.1416")]),
    unary!("Atan", atan).doc("The angle with this tangent.").examples(&[("Fix(Atan(1))", "0.7854")]),
    Builtin::new("Atan2", native!((|y: f64, x| finite(y.atan2(x), "Atan2", &[y, x]))(y: Double, x: Double) -> Double))
        .doc("The angle from the x axis to the point (`x`, `y`), from -π to π.")
        .examples(&[("Fix(Atan2(1, -1))", "2.3562")]),
    unary!("Sinh", sinh).doc("The hyperbolic sine.").examples(&[("Fix(Sinh(1))", "1.1752")]),
    unary!("Cosh", cosh).doc("The hyperbolic cosine.").examples(&[("Fix(Cosh(1))", "1.5431")]),
    unary!("Tanh", tanh).doc("The hyperbolic tangent.").examples(&[("Fix(Tanh(1))", "0.7616")]),
];

#[inline]
fn finite(result: f64, function: &str, arguments: &[f64]) -> Result<f64, Fault> {
    // Adding zero turns -0 into 0.
    if result.is_finite() { Ok(result + 0.0) } else { Err(no_result(result, function, arguments)) }
}

#[cold]
fn no_result(result: f64, function: &str, arguments: &[f64]) -> Fault {
    let shown = |&argument: &f64| spell::describe(Type::Double, Cell::from_double(argument), "");
    let call = format!("{function}({})", arguments.iter().map(shown).collect::<Vec<_>>().join(", "));
    if result.is_nan() {
        Fault::invalid(format!("{call} is not a real number"))
    } else {
        Fault::overflow(format!("{call} is infinite, or too large for a Double"))
    }
}

#[inline]
fn power(base: f64, exponent: f64) -> Result<f64, Fault> {
    finite(base.powf(exponent), "Pwr", &[base, exponent])
}

fn times_power_of_two(number: f64, exponent: i64) -> Result<f64, Fault> {
    // The power alone may overflow where the product does not, so it is applied in three parts.
    let whole = exponent.clamp(-3000, 3000) as i32;
    let third = 2_f64.powi(whole / 3);
    finite(number * 2_f64.powi(whole % 3) * third * third * third, "Ldexp", &[number, exponent as f64])
}
