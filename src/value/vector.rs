//! Tests many bytes at once. This module has the `unsafe` that reaching vector instructions takes.
//!
//! The instruction set is chosen when the program runs. [`Portable`] is the twin that the tests compare with.

#![allow(unsafe_code)]

/// Bit `n` of every mask stands for byte `n`.
pub trait Lanes: Copy {
    fn equal(self, bytes: &[u8; 64], wanted: u8) -> u64;

    /// Sets each bit that has an odd number of set bits at or below it.
    #[inline(always)]
    fn running_parity(self, mask: u64) -> u64 {
        [1, 2, 4, 8, 16, 32].iter().fold(mask, |mask, shift| mask ^ mask << shift)
    }
}

/// Work that is compiled once for each instruction set. `run` and all that it calls must be `#[inline(always)]`.
pub trait Vectorized {
    type Output;
    fn run(self, lanes: impl Lanes) -> Self::Output;
}

/// The bytes as text, if they are ASCII. For a fixed size that is one test, where `from_utf8` is a loop.
#[inline(always)]
pub fn as_ascii(bytes: &[u8]) -> Option<&str> {
    // SAFETY: ASCII is UTF-8.
    bytes.is_ascii().then(|| unsafe { str::from_utf8_unchecked(bytes) })
}

#[cfg(not(target_arch = "x86_64"))]
pub use portable::{any_of, run, signed_above};
#[cfg(target_arch = "x86_64")]
pub use x86::{any_of, run, signed_above};

#[cfg(any(test, not(target_arch = "x86_64")))]
pub mod portable {
    use super::{Lanes, Vectorized};

    #[derive(Clone, Copy)]
    pub struct Portable;

    impl Lanes for Portable {
        #[inline(always)]
        fn equal(self, bytes: &[u8; 64], wanted: u8) -> u64 {
            mask(bytes, [wanted])
        }
    }

    pub fn run<W: Vectorized>(work: W) -> W::Output {
        work.run(Portable)
    }

    #[inline(always)]
    pub fn any_of<const N: usize>(bytes: &[u8; 16], wanted: [u8; N]) -> u32 {
        mask(bytes, wanted) as u32
    }

    #[inline(always)]
    pub fn signed_above(bytes: &[u8; 16], bound: i8) -> u32 {
        bytes.iter().rev().fold(0, |mask, byte| mask << 1 | u32::from(byte.cast_signed() > bound))
    }

    #[inline(always)]
    fn mask<const N: usize>(bytes: &[u8], wanted: [u8; N]) -> u64 {
        const LOW_BITS: u64 = u64::from_le_bytes([0x7F; 8]);
        bytes.as_chunks().0.iter().rev().fold(0, |mask, &word| {
            let matches = wanted.iter().fold(0, |matches, &byte| {
                let difference = u64::from_le_bytes(word) ^ u64::from_le_bytes([byte; 8]);
                matches | !(((difference & LOW_BITS) + LOW_BITS) | difference | LOW_BITS)
            });
            mask << 8 | (matches >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56
        })
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{Lanes, Vectorized};

    #[derive(Clone, Copy)]
    pub struct Sse2;

    /// Only [`run_with_avx2`] makes one.
    #[derive(Clone, Copy)]
    struct Avx2;

    pub fn run<W: Vectorized>(work: W) -> W::Output {
        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt")
            && is_x86_feature_detected!("pclmulqdq")
        {
            // SAFETY: the processor has every feature that the function enables.
            unsafe { run_with_avx2(work) }
        } else {
            work.run(Sse2)
        }
    }

    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt,pclmulqdq")]
    fn run_with_avx2<W: Vectorized>(work: W) -> W::Output {
        work.run(Avx2)
    }

    /// The bytes that equal one of `wanted`.
    #[inline(always)]
    pub fn any_of<const N: usize>(bytes: &[u8; 16], wanted: [u8; N]) -> u32 {
        // SAFETY: every x86-64 processor has SSE2, and the load is of these sixteen bytes, unaligned.
        unsafe {
            let bytes = _mm_loadu_si128(bytes.as_ptr().cast());
            let or_equal = |found, byte: u8| _mm_or_si128(found, _mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte as i8)));
            _mm_movemask_epi8(wanted.into_iter().fold(_mm_setzero_si128(), or_equal)) as u32
        }
    }

    /// The bytes that are above `bound` when read with a sign.
    #[inline(always)]
    pub fn signed_above(bytes: &[u8; 16], bound: i8) -> u32 {
        // SAFETY: as for `any_of`.
        unsafe {
            _mm_movemask_epi8(_mm_cmpgt_epi8(_mm_loadu_si128(bytes.as_ptr().cast()), _mm_set1_epi8(bound))) as u32
        }
    }

    impl Lanes for Sse2 {
        #[inline(always)]
        fn equal(self, bytes: &[u8; 64], wanted: u8) -> u64 {
            bytes.as_chunks().0.iter().rev().fold(0, |mask, part| mask << 16 | u64::from(any_of(part, [wanted])))
        }
    }

    impl Lanes for Avx2 {
        #[inline(always)]
        fn equal(self, bytes: &[u8; 64], wanted: u8) -> u64 {
            // SAFETY: `self` shows that there is AVX2, and the loads are of the two halves of `bytes`, unaligned.
            unsafe {
                let wanted = _mm256_set1_epi8(wanted as i8);
                let low = _mm256_cmpeq_epi8(_mm256_loadu_si256(bytes.as_ptr().cast()), wanted);
                let high = _mm256_cmpeq_epi8(_mm256_loadu_si256(bytes[32..].as_ptr().cast()), wanted);
                u64::from(_mm256_movemask_epi8(low) as u32) | u64::from(_mm256_movemask_epi8(high) as u32) << 32
            }
        }

        #[inline(always)]
        fn running_parity(self, mask: u64) -> u64 {
            // SAFETY: `self` shows that there is carry-less multiplication.
            unsafe {
                _mm_cvtsi128_si64(_mm_clmulepi64_si128(_mm_cvtsi64_si128(mask as i64), _mm_set1_epi8(-1), 0)) as u64
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[derive(Clone, Copy)]
    struct Masks([u8; 64], u8);

    impl Vectorized for Masks {
        type Output = (u64, u64);

        fn run(self, lanes: impl Lanes) -> Self::Output {
            let equal = lanes.equal(&self.0, self.1);
            (equal, lanes.running_parity(equal))
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn every_instruction_set_agrees(bytes in prop::array::uniform(prop::sample::select(&b"\0\x01,-\x80\xAC\xFF"[..]))) {
            let bytes: [u8; 64] = bytes;
            let masks = Masks(bytes, bytes[7]);
            let expected = portable::run(masks);
            prop_assert!((0..64).all(|bit| (expected.0 >> bit & 1 == 1) == (bytes[bit] == bytes[7])));
            prop_assert_eq!(run(masks), expected);
            #[cfg(target_arch = "x86_64")]
            prop_assert_eq!(masks.run(x86::Sse2), expected);
            let (start, wanted) = (bytes.first_chunk().unwrap(), [0, b',', 0xFF, b'"']);
            prop_assert_eq!(any_of(start, wanted), portable::any_of(start, wanted));
            prop_assert_eq!(signed_above(start, -65), portable::signed_above(start, -65));
        }
    }
}
