//! Dates and times in their default form: `2024-01-31`, `09:05:00` and `2024-01-31 09:05:00.250000`.

use super::Fraction;
use super::calendar::{Date, Time, Timestamp};
use super::number::write_digits;
use super::spell::Ascii;

/// The number that two digits make.
#[inline(always)]
pub fn pair(tens: u8, units: u8) -> Option<u32> {
    let (tens, units) = (tens.wrapping_sub(b'0'), units.wrapping_sub(b'0'));
    (tens < 10 && units < 10).then(|| u32::from(tens * 10 + units))
}

#[inline(always)]
pub fn pair_digits(value: u32) -> [u8; 2] {
    const PAIRS: [[u8; 2]; 128] = {
        let (mut pairs, mut value) = ([[0; 2]; 128], 0);
        while value < 100 {
            pairs[value as usize] = [b'0' + value / 10, b'0' + value % 10];
            value += 1;
        }
        pairs
    };
    PAIRS[value as usize % PAIRS.len()]
}

#[inline(always)]
pub fn parse_date(text: &[u8]) -> Option<Date> {
    let (&start, &[tens, units]) = text.split_first_chunk()? else { return None };
    // Each digit becomes its value and each dash zero. Adding then carries into the top bit of any byte that is larger.
    let values = u64::from_le_bytes(start) ^ u64::from_le_bytes(*b"0000-00-");
    if (values.wrapping_add(0x7F76_767F_7676_7676) | values) & u64::from_le_bytes([0x80; 8]) != 0 {
        return None;
    }
    let [century, _, year, _, _, month, ..] = (values * 10 + (values >> 8)).to_le_bytes();
    Date::from_parts(i32::from(century) * 100 + i32::from(year), month.into(), pair(tens, units)?)
}

/// A fraction may follow the seconds. Digits past the sixth must be zeros.
#[inline]
pub fn parse_time(text: &[u8]) -> Option<Time> {
    let &[h1, h2, b':', m1, m2, b':', s1, s2, ref rest @ ..] = text else { return None };
    let micro = match rest {
        [] => 0,
        [b'.', digits @ ..] => parse_micros(digits)?,
        _ => return None,
    };
    Time::from_parts(pair(h1, h2)?, pair(m1, m2)?, pair(s1, s2)?, micro)
}

/// Reads the digits after the point of a second.
pub fn parse_micros(digits: &[u8]) -> Option<u32> {
    let (kept, lost) = digits.split_at(digits.len().min(6));
    let readable = !kept.is_empty() && kept.iter().all(u8::is_ascii_digit) && lost.iter().all(|&digit| digit == b'0');
    readable.then(|| {
        kept.iter().fold(0, |micro, digit| micro * 10 + u32::from(digit - b'0')) * 10_u32.pow(6 - kept.len() as u32)
    })
}

/// A space or `T` parts the date from the time. A date alone is its midnight.
#[inline]
pub fn parse_timestamp(text: &[u8]) -> Option<Timestamp> {
    let (date, rest) = text.split_at_checked(10)?;
    let time = match rest {
        [] => Time::MIDNIGHT,
        [b' ' | b'T', time @ ..] => parse_time(time)?,
        _ => return None,
    };
    Some(Timestamp::new(parse_date(date)?, time))
}

#[inline(always)]
pub fn write_date(out: &mut impl Ascii, date: Date) {
    let (year, month, day) = date.parts();
    let ([c1, c2], [y1, y2]) = (pair_digits(year as u32 / 100), pair_digits(year as u32 % 100));
    let ([m1, m2], [d1, d2]) = (pair_digits(month), pair_digits(day));
    out.put_prefix([c1, c2, y1, y2, b'-', m1, m2, b'-', d1, d2], 10);
}

pub fn write_time(out: &mut impl Ascii, time: Time, fraction: Fraction) {
    let (hour, minute, second, micro) = time.parts();
    let ([h1, h2], [m1, m2], [s1, s2]) = (pair_digits(hour), pair_digits(minute), pair_digits(second));
    out.put_prefix([h1, h2, b':', m1, m2, b':', s1, s2], 8);
    if fraction == Fraction::Micros || (fraction == Fraction::WhenPresent && micro != 0) {
        out.put_byte(b'.');
        write_digits(out, micro.into(), 6);
    }
}

pub fn write_timestamp(out: &mut impl Ascii, timestamp: Timestamp, fraction: Fraction) {
    write_date(out, timestamp.date());
    out.put_byte(b' ');
    write_time(out, timestamp.time(), fraction);
}
