//! The bits of an unsigned 64-bit integer.

use std::fmt::Write;
use std::ops::{BitAnd, BitOr, BitXor};

use crate::functions::Builtin;
use crate::functions::builtin::native;
use crate::functions::kinds::{Built, Int, Out, Prepare, Prepared, Text, Unsigned};
use crate::value::{Fault, quoted};

pub const BUILTINS: &[Builtin] = &[
    Builtin::new("BitAnd", native!((u64::bitand)(first: Unsigned, second: Unsigned) -> Unsigned))
        .doc("The bits that are set in both numbers.")
        .examples(&[("BitAnd(12, 10)", "8")]),
    Builtin::new("BitOr", native!((u64::bitor)(first: Unsigned, second: Unsigned) -> Unsigned))
        .doc("The bits that are set in either number.")
        .examples(&[("BitOr(12, 10)", "14")]),
    Builtin::new("BitXOr", native!((u64::bitxor)(first: Unsigned, second: Unsigned) -> Unsigned))
        .doc("The bits that are set in just one of the numbers.")
        .examples(&[("BitXOr(12, 10)", "6")]),
    Builtin::new("BitCompress", native!(from_binary(digits: Text) -> Unsigned))
        .doc("The number that has these binary digits.")
        .unconfirmed("that other characters, and more than 64 bits, are invalid")
        .examples(&[(r#"BitCompress("001100")"#, "12"), (r#"BitCompress("102")"#, "fails")]),
    Builtin::new("BitExpand", native!(to_binary(number: Unsigned, out: Out) -> Built))
        .doc("The binary digits of the number, with no zeros in front.")
        .unconfirmed("the zeros in front, on which IBM's pages differ")
        .examples(&[("BitExpand(12)", "1100"), ("BitExpand(0)", "0")]),
    Builtin::new("SetBit", native!(set_bits(number: Unsigned, bits: Prepared<Mask>, state: Int) -> Unsigned))
        .doc("Sets the listed bits to `state`, which is 1 or 0. The lowest bit is number 1.")
        .unconfirmed("that a bit outside 1 to 64 is invalid")
        .examples(&[(r#"SetBit(8, "1, 2", 1)"#, "11"), (r#"SetBit(15, "4", 0)"#, "7")]),
];

struct Mask(u64);

impl Prepare for Mask {
    fn prepare(text: &str) -> Result<Self, Fault> {
        let bit = |number: &str| 1_u64.checked_shl(number.trim_ascii().parse::<u32>().ok()?.checked_sub(1)?);
        let mask = text.split(',').try_fold(0, |mask, number| Some(mask | bit(number)?));
        let unreadable = || format!("{} is not a list of bits from 1 to 64, such as \"1, 8\"", quoted(text));
        mask.map(Self).ok_or_else(|| Fault::invalid(unreadable()))
    }
}

fn from_binary(digits: &str) -> Result<u64, Fault> {
    let number = u64::from_str_radix(digits.trim_ascii(), 2).ok().filter(|_| !digits.contains('+'));
    number.ok_or_else(|| Fault::invalid(format!("{} is not a binary number of up to 64 bits", quoted(digits))))
}

fn to_binary(number: u64, out: &mut String) {
    // Writing to a String cannot fail.
    let _ = write!(out, "{number:b}");
}

fn set_bits(number: u64, bits: &Mask, state: i64) -> Result<u64, Fault> {
    match state {
        0 => Ok(number & !bits.0),
        1 => Ok(number | bits.0),
        _ => Err(Fault::invalid(format!("the state of a bit is 0 or 1, not {state}"))),
    }
}
