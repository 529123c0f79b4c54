//! Checks values against independent references: big integers, `rust_decimal` and the standard library's formatting.

mod conversions;
mod decimals;
mod formats;
mod numbers;

use proptest::prelude::*;

use super::decimal::{MAX_DIGITS, power_of_ten};

/// Scaled values of every length up to `most` digits, many of them at a tie, a carry or the edge of 64 bits.
fn scaled(most: u8) -> impl Strategy<Value = i128> {
    (0..=most.min(MAX_DIGITS), any::<u128>(), 0..8, any::<bool>()).prop_map(|(digits, random, shape, negative)| {
        let limit = power_of_ten(digits);
        let magnitude = match shape {
            0 => limit - 1,
            1 => limit / 2,
            2 => limit / 10,
            3 => ((1 << (63 + random % 2)) - (random / 2 % 2) as i128) % limit,
            _ => (random % limit.unsigned_abs()) as i128,
        };
        if negative { -magnitude } else { magnitude }
    })
}
