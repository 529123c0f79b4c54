//! Turns the text of a format into items, and explains the usual mistakes.

use super::{Case, Field, Item, Name, Number, Padding};

const LONGEST_FORMAT: usize = 1024;

const fn number(field: Field, width: u8, padding: Padding) -> Item {
    Item::Number(Number { field, width, padding, century: None })
}

const fn name(field: Field, short: bool) -> Item {
    Item::Name(Name { field, short, case: Case::Title, width: None })
}

/// A tag stands before any that it starts with.
const TAGS: &[(&str, Item)] = &[
    ("yyyy", number(Field::Year, 4, Padding::Zeros)),
    ("yy", number(Field::YearOfCentury, 2, Padding::Zeros)),
    ("mmmm", name(Field::Month, false)),
    ("mmm", name(Field::Month, true)),
    ("mm", number(Field::Month, 2, Padding::Zeros)),
    ("m", number(Field::Month, 2, Padding::OptionalZeros)),
    ("ddd", number(Field::DayOfYear, 3, Padding::Zeros)),
    ("dd", number(Field::Day, 2, Padding::Zeros)),
    ("d", number(Field::Day, 2, Padding::OptionalZeros)),
    ("eeee", name(Field::WeekdayFromMonday, false)),
    ("eee", name(Field::WeekdayFromMonday, true)),
    ("e", number(Field::WeekdayFromSunday, 1, Padding::Zeros)),
    ("E", number(Field::WeekdayFromMonday, 1, Padding::Zeros)),
    ("WW", number(Field::Week, 2, Padding::Zeros)),
    ("W", number(Field::Week, 2, Padding::OptionalZeros)),
    ("hh", number(Field::Hour, 2, Padding::Zeros)),
    ("h", number(Field::Hour, 2, Padding::OptionalZeros)),
    ("HH", number(Field::HourOfHalfDay, 2, Padding::Zeros)),
    ("H", number(Field::HourOfHalfDay, 2, Padding::OptionalZeros)),
    ("nn", number(Field::Minute, 2, Padding::Zeros)),
    ("n", number(Field::Minute, 2, Padding::OptionalZeros)),
    ("ss", number(Field::Second, 2, Padding::Zeros)),
    ("s", number(Field::Second, 2, Padding::OptionalZeros)),
    ("SSSSSS", number(Field::Microsecond, 6, Padding::Zeros)),
    ("SSS", number(Field::Millisecond, 3, Padding::Zeros)),
    ("aa", name(Field::HalfDay, false)),
];

/// Tags of other tools, and what to write for each. The first few would pass as a tag and a literal.
const FOREIGN_TAGS: &[(&str, &str)] = &[
    ("yyy", "%yyyy"),
    ("hh24", "%hh"),
    ("HH24", "%hh"),
    ("mon", "%mmm"),
    ("ee", "%eee"),
    ("Y", "%yyyy"),
    ("y", "%2000yy"),
    ("MMM", "%mmm"),
    ("MON", "%mmm"),
    ("M", "%mm for the month, or %nn for minutes"),
    ("N", "%nn"),
    ("D", "%dd"),
    ("S", "%ss"),
    ("b", "%mmm"),
    ("B", "%mmmm"),
    ("j", "%ddd"),
    ("I", "%HH"),
    ("p", "%aa"),
    ("a", "%eee"),
    ("A", "%eeee"),
    ("f", "%SSSSSS"),
    ("F", "%yyyy-%mm-%dd"),
    ("T", "%hh:%nn:%ss"),
];

/// The error says what is wrong, and what to write instead.
pub fn items(source: &str) -> Result<Vec<Item>, String> {
    if source.len() > LONGEST_FORMAT {
        return Err(format!("it is longer than {LONGEST_FORMAT} bytes"));
    }
    let (mut items, mut rest) = (Vec::new(), source);
    while !rest.is_empty() {
        rest = if let Some(after) = rest.strip_prefix("%%") {
            items.push(Item::Byte(b'%'));
            after
        } else if let Some(bracketed) = rest.strip_prefix("%(") {
            let (inside, after) = bracketed.split_once(')').ok_or("a `%(` has no `)`")?;
            push_with_options(&mut items, inside)?;
            after
        } else if let Some(tag) = rest.strip_prefix('%') {
            push_tag(&mut items, tag)?
        } else {
            let (literal, after) = rest.split_at(rest.find('%').unwrap_or(rest.len()));
            items.push(if let &[byte] = literal.as_bytes() { Item::Byte(byte) } else { Item::Literal(literal.into()) });
            after
        };
    }
    if items.iter().all(|item| item.field().is_none()) {
        return Err("it has no tags; a tag starts with %, as in \"%yyyy-%mm-%dd %hh:%nn:%ss\"".into());
    }
    if has_month_for_minutes(&items) {
        return Err("%mm is the month; minutes are %nn".into());
    }
    Ok(items)
}

/// Adds the tag that `text` starts with, and gives what follows it.
fn push_tag<'a>(items: &mut Vec<Item>, text: &'a str) -> Result<&'a str, String> {
    let century = text.get(..4).filter(|year| year.bytes().all(|byte| byte.is_ascii_digit()));
    let letters = &text[century.map_or(0, str::len)..];
    let known = TAGS.iter().find(|(tag, _)| letters.starts_with(tag));
    let known_length = known.map_or(0, |(tag, _)| tag.len());
    let foreign = FOREIGN_TAGS.iter().find(|(tag, _)| letters.starts_with(tag) && tag.len() > known_length);
    let (Some((_, item)), None) = (known, foreign) else {
        let word: String = text.chars().take_while(|letter| letter.is_alphanumeric()).take(8).collect();
        return Err(match foreign {
            Some((_, instead)) => format!("%{word} is not a tag; write {instead}"),
            None if word.is_empty() => "a percent sign is written %%".into(),
            None => format!("%{word} is not a tag; the usual ones are %yyyy, %mm, %dd, %hh, %nn and %ss"),
        });
    };
    let rest = &letters[known_length..];
    items.push(match (item, century) {
        (Item::Number(year @ Number { field: Field::YearOfCentury, .. }), Some(century)) => {
            Item::Number(Number { century: century.parse().ok(), ..*year })
        }
        (_, Some(century)) => return Err(format!("only yy may follow %{century}")),
        (item, None) => item.clone(),
    });
    match (item.field(), rest.as_bytes()) {
        (Some(Field::Second), [b'.', b'0', ..]) => Ok(&rest[2..]),
        (Some(Field::Second), [b'.', digits @ b'1'..=b'6', ..]) => {
            items.push(Item::Fraction { digits: digits - b'0', mark: Some(b'.') });
            Ok(&rest[2..])
        }
        (Some(Field::Second), [b'.', b'7'..=b'9', ..]) => Err("a second has at most 6 decimals: %ss.6".into()),
        _ => Ok(rest),
    }
}

/// Adds what stands between the brackets of `%(tag,option,...)`.
fn push_with_options(items: &mut Vec<Item>, inside: &str) -> Result<(), String> {
    let mut words = inside.split(',').map(str::trim_ascii);
    let (tag, start) = (words.next().unwrap_or_default(), items.len());
    if !push_tag(items, tag)?.is_empty() {
        return Err(format!("%({inside}) must hold one tag, and then its options"));
    }
    match words.find(|option| !items[start..].iter_mut().any(|item| take_option(item, option))) {
        Some(option) => Err(format!("%{tag} has no option `{option}`")),
        None => Ok(()),
    }
}

/// Applies an option, if it is one of this item's.
fn take_option(item: &mut Item, option: &str) -> bool {
    match (item, option) {
        (Item::Number(number), "s") => number.padding = Padding::Spaces,
        (Item::Number(number), "v") => number.padding = Padding::None,
        (Item::Fraction { mark, .. }, "c") => *mark = Some(b','),
        (Item::Fraction { mark, .. }, "C") => *mark = Some(b'.'),
        (Item::Name(name), "t") => name.case = Case::Title,
        (Item::Name(name), "u") => name.case = Case::Upper,
        (Item::Name(name), "w") => name.case = Case::Lower,
        (Item::Name(name), _) => match option.strip_prefix(['-', '+']).map(str::parse) {
            Some(Ok(width @ 1..)) if !name.short => name.width = Some((width, option.starts_with('+'))),
            _ => return false,
        },
        _ => return false,
    }
    true
}

/// Whether the month stands in a clock that has no minutes, as in `%hh:%mm:%ss`.
fn has_month_for_minutes(items: &[Item]) -> bool {
    let clock: Vec<_> = items.iter().filter(|item| !matches!(item, Item::Byte(b':' | b'.'))).map(Item::field).collect();
    let is_mistake = |pair: &[Option<Field>]| {
        matches!(
            pair,
            [Some(Field::Hour | Field::HourOfHalfDay), Some(Field::Month)] | [Some(Field::Month), Some(Field::Second)]
        )
    };
    !clock.contains(&Some(Field::Minute)) && clock.windows(2).any(is_mistake)
}
