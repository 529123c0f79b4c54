//! The text of a script as it is written, and where in the job each part of it came from.

use std::fmt::{self, Display, Write};

use hashbrown::{HashMap, HashSet};
use xfm_grammar::quote_name;

use crate::import::model::LinkId;
use crate::import::secrets::redact;
use crate::value::Column;

/// Something that could not be converted.
#[derive(Clone, Debug)]
pub struct Gap {
    /// The kind of thing, worded the same for every job, so that it can be counted.
    pub blocker: String,
    pub detail: String,
}

impl Gap {
    pub fn new(blocker: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { blocker: blocker.into(), detail: detail.into() }
    }

    /// A stage's setting that xfm has nothing for.
    pub fn setting(kind: &str, what: impl Display) -> Self {
        Self::new(format!("a setting of {kind}"), format!("xfm has no counterpart to {what}"))
    }

    /// A design that DataStage would not compile either.
    pub fn unfinished(detail: impl Into<String>) -> Self {
        Self::new("an unfinished design", detail)
    }
}

/// The part of a job that some text stands for, and that is marked as unsupported if the text does not compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Site {
    Job,
    Parameter(usize),
    /// A stage, and the number of one of its expressions.
    Expression(usize, usize),
    Stage(usize),
}

/// The sites whose text the checker refused, with its reasons.
pub type Refusals = HashMap<Site, Gap>;

#[derive(Default)]
pub struct Script {
    pub text: String,
    /// Where each site's text starts, in order.
    sites: Vec<(usize, Site)>,
    /// Each gap's detail is the whole message.
    pub gaps: Vec<(Site, Gap)>,
    pub notes: Vec<String>,
    /// Columns that came by propagation and were then read, each with the link whose source must have it.
    pub demands: Vec<(LinkId, Column)>,
}

/// A state of a script to go back to.
pub struct Mark([usize; 4]);

impl Script {
    pub fn word(&mut self, site: Site, text: impl Display) {
        if self.sites.last().is_none_or(|(_, last)| *last != site) {
            self.sites.push((self.text.len(), site));
        }
        let _ = write!(self.text, "{text}");
    }

    pub fn line(&mut self, site: Site, text: impl Display) {
        self.word(site, format_args!("{text}\n"));
    }

    pub fn blank_line(&mut self) {
        self.text.push('\n');
    }

    pub fn comment(&mut self, text: &str) {
        for line in redact(text).split(['\r', '\n']).map(str::trim_end).filter(|line| !line.is_empty()) {
            let _ = writeln!(self.text, "// {}", line.replace(char::is_control, " "));
        }
    }

    /// Says, in the script and in the report, where a result may differ from DataStage's.
    pub fn note(&mut self, subject: &str, text: &str) {
        self.comment(&format!("Note: {text}."));
        self.notes.push(one_line(&format!("{subject}: {text}")));
    }

    pub fn unsupported(&mut self, site: Site, subject: &str, gap: Gap) {
        let message = one_line(&format!("{subject}: {}", gap.detail));
        // The reason must be one literal, and a literal has no escapes.
        match (message.contains('"'), message.contains('\'')) {
            (true, false) => self.line(site, format_args!("unsupported '{message}';")),
            _ => self.line(site, format_args!("unsupported \"{}\";", message.replace('"', "''"))),
        }
        self.gaps.push((site, Gap::new(one_line(&gap.blocker), message)));
    }

    pub fn site_at(&self, offset: usize) -> Option<Site> {
        self.sites[..self.sites.partition_point(|(start, _)| *start <= offset)].last().map(|(_, site)| *site)
    }

    pub fn mark(&self) -> Mark {
        Mark([self.text.len(), self.sites.len(), self.gaps.len(), self.notes.len()])
    }

    pub fn go_back(&mut self, Mark([text, sites, gaps, notes]): Mark) {
        self.text.truncate(text);
        self.sites.truncate(sites);
        self.gaps.truncate(gaps);
        self.notes.truncate(notes);
    }

    pub fn append(&mut self, other: Self) {
        self.sites.extend(other.sites.iter().map(|(start, site)| (start + self.text.len(), *site)));
        self.text.push_str(&other.text);
        self.gaps.extend(other.gaps);
        self.notes.extend(other.notes);
        self.demands.extend(other.demands);
    }
}

fn one_line(text: &str) -> String {
    let lines = redact(text).split(char::is_control).map(str::trim).collect::<Vec<_>>().join("\n");
    lines.split('\n').filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The name of a link, a transformer, a variable or a column. It is displayed as a script must spell it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Name(pub String);

impl Name {
    pub fn of(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&quote_name(&self.0))
    }
}

/// Hands out names that differ in more than their letter case.
#[derive(Default)]
pub struct Names {
    taken: HashSet<String>,
    /// The last number tried after each name.
    numbers: HashMap<String, usize>,
}

impl Names {
    pub fn reserve(&mut self, name: &str) {
        self.taken.insert(name.to_lowercase());
    }

    pub fn unique(&mut self, wanted: &str) -> Name {
        let wanted = if wanted.is_empty() { "unnamed".to_owned() } else { wanted.replace(char::is_control, "_") };
        let mut name = wanted.clone();
        while !self.taken.insert(name.to_lowercase()) {
            let number = self.numbers.entry(wanted.to_lowercase()).or_insert(1);
            *number += 1;
            name = format!("{wanted}_{number}");
        }
        Name(name)
    }
}

/// ` with (...)`, or nothing while it is empty.
#[derive(Clone, Default)]
pub struct With(Vec<String>);

impl With {
    /// `value` is an expression.
    pub fn set(&mut self, name: &str, value: impl Display) -> &mut Self {
        self.0.push(format!("{name} = {value}"));
        self
    }

    pub fn text(&mut self, name: &str, value: &str) -> &mut Self {
        self.set(name, xfm_grammar::quote_text(value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Display for With {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() { Ok(()) } else { write!(formatter, " with ({})", self.0.join(", ")) }
    }
}

pub fn list<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}
