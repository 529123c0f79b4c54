//! Random transformers give the rows that a naive interpreter of the manual gives.
//!
//! This is what keeps folding, hoisting, shared subexpressions, appending in place and rolling back honest.

mod expr;

use std::collections::{HashMap, VecDeque};

use expr::{Expr, Failed, Scope, Value, is_true};
use proptest::prelude::*;
use proptest::sample::select;
use xfm::{Job, Run};

use crate::workdir::{Workdir, seeded};

const STAGE: Scope = Scope(&["Key", "N", "s1", "s3", "@INROWNUM"], &["T", "s2", "s4"]);
const LOOP: Scope = Scope(&["N", "s1", "s3", "l1", "l4", "@ITERATION"], &["T", "s2", "s4", "l2", "l3"]);
/// In the order of the script: each one's name, type and initial value.
const VARIABLES: [(&str, &str, &str); 8] = [
    ("s1", "BigInt", "1"),
    ("s2", "VarChar", "a"),
    ("s3", "BigInt", "0"),
    ("s4", "VarChar", ""),
    ("l1", "BigInt", "2"),
    ("l2", "VarChar", "b|"),
    ("l3", "VarChar", ""),
    ("l4", "BigInt", "1"),
];
const FIRST_IN_LOOP: usize = 4;
/// The variable above which a saved row is taken back.
const RESTORED_BEFORE: usize = 6;
/// Text and numbers can double on every row, so the model gives up on a case that outgrows this.
const MAX_LENGTH: usize = 2000;

#[derive(Clone, Debug)]
struct Transformer {
    /// Whether the loop takes back each group's rows. Otherwise it makes three passes.
    saves: bool,
    derivations: Vec<Expr>,
    /// A constraint, a number and a text for each of two links.
    links: [[Expr; 3]; 2],
}

fn transformer() -> impl Strategy<Value = Transformer> {
    let derivation = |(place, (_, ty, _))| match (if place < FIRST_IN_LOOP { STAGE } else { LOOP }, ty) {
        (scope, "BigInt") => scope.number(2),
        (scope, _) => scope.text(2),
    };
    let derivations: Vec<_> = VARIABLES.into_iter().enumerate().map(derivation).collect();
    let link = [LOOP.number(2), LOOP.number(2), LOOP.text(2)];
    (any::<bool>(), derivations, [link.clone(), link]).prop_map(|(saves, derivations, links)| Transformer {
        saves,
        derivations,
        links,
    })
}

impl Transformer {
    fn script(&self) -> String {
        let variables = |places: std::ops::Range<usize>| -> String {
            let declare = |((name, ty, initial), value)| format!("{name} {ty} initial '{initial}' = {value};\n");
            VARIABLES.into_iter().zip(&self.derivations).take(places.end).skip(places.start).map(declare).collect()
        };
        let (save, passes, restore) = match self.saves {
            true => ("held = SaveInputRecord();", "If LastRowInGroup(Key) Then held Else 0", "GetSavedInputRecord()"),
            false => ("", "3", "0"),
        };
        let [first, second] = self.links.each_ref().map(|[rule, n, t]| format!("where {rule} {{ n = {n}; t = {t}; }}"));
        format!(
            "source data from 'data.csv' with (null = '?') {{ Key Integer; N Integer; T VarChar; }}
             transformer Random from data with (groups = 'runs') {{
                 stage {{ {save} {} passes = {passes}; }}
                 loop while @ITERATION <= passes {{ {} place = {restore}; {} }}
                 output first {first}
                 output second {second}
                 output rest otherwise {{ n = N; t = T; }}
                 reject failed;
             }}
             transformer Lines from failed {{ output lines {{ n = reject_line; t = T; }} }}
             target first with (null = '?'); target second with (null = '?');
             target rest with (null = '?'); target lines with (null = '?');",
            variables(0..FIRST_IN_LOOP),
            variables(FIRST_IN_LOOP..RESTORED_BEFORE),
            variables(RESTORED_BEFORE..VARIABLES.len()),
        )
    }
}

/// `Key`, `N` and `T`.
type Row = [&'static str; 3];

#[derive(Clone, Default)]
struct State {
    names: HashMap<&'static str, Value>,
    /// The place of the current row in the input.
    row: usize,
    cache: VecDeque<usize>,
}

struct Model<'a> {
    transformer: &'a Transformer,
    rows: &'a [Row],
    state: State,
    rejected: Option<usize>,
    /// What `first`, `second`, `rest` and `lines` have had.
    written: [String; 4],
    outgrown: bool,
}

impl Model<'_> {
    fn value(&self, expr: &Expr) -> Result<Value, Failed> {
        expr.value(&|name| match ["Key", "N", "T"].iter().position(|column| *column == name) {
            Some(column) => Some(self.rows[self.state.row][column].to_owned()).filter(|field| field != "?"),
            None => self.state.names[name].clone(),
        })
    }

    fn set(&mut self, name: &'static str, value: impl ToString) {
        self.state.names.insert(name, Some(value.to_string()));
    }

    fn derive(&mut self, place: usize) -> Result<(), Failed> {
        let (name, ty, _) = VARIABLES[place];
        let value = self.value(&self.transformer.derivations[place])?;
        self.outgrown |= value.as_ref().is_some_and(|it| it.len() > if ty == "BigInt" { 15 } else { MAX_LENGTH });
        self.state.names.insert(name, value.filter(|_| !self.outgrown));
        Ok(())
    }

    fn reject(&mut self) {
        if self.rejected.replace(self.state.row) != Some(self.state.row) {
            self.written[3] += &format!("{},{}\n", self.state.row + 2, self.rows[self.state.row][2]);
        }
    }

    /// Fails if the job does.
    fn row(&mut self, row: usize) -> Result<(), Failed> {
        self.state.row = row;
        self.set("@INROWNUM", row + 1);
        let (before, saves) = (self.state.clone(), self.transformer.saves);
        let ends_group = saves && self.rows.get(row + 1).is_none_or(|next| next[0] != self.rows[row][0]);
        self.state.cache.extend(saves.then_some(row));
        if (0..FIRST_IN_LOOP).try_for_each(|place| self.derive(place)).is_err() {
            self.state = before;
            self.reject();
            return if ends_group { Err(Failed) } else { Ok(()) };
        }
        VARIABLES[FIRST_IN_LOOP..].iter().for_each(|(name, _, initial)| self.set(name, initial));
        let passes = if saves { usize::from(ends_group) * self.state.cache.len() } else { 3 };
        for pass in 1..=passes {
            self.set("@ITERATION", pass);
            match self.pass() {
                Ok(lines) => self.written.iter_mut().zip(lines).for_each(|(link, line)| *link += &line),
                Err(Failed) => self.reject(),
            }
        }
        Ok(())
    }

    fn pass(&mut self) -> Result<[String; 3], Failed> {
        let mut failed = Vec::new();
        for (place, (name, ..)) in VARIABLES.into_iter().enumerate().skip(FIRST_IN_LOOP) {
            if place == RESTORED_BEFORE && self.transformer.saves {
                self.state.row = self.state.cache.pop_front().unwrap();
            }
            let needs_failed = failed.iter().any(|name: &&str| self.transformer.derivations[place].reads(name));
            if needs_failed || self.derive(place).is_err() {
                failed.push(name);
            }
        }
        failed.is_empty().then_some(()).ok_or(Failed)?;
        let spell = |expr| self.value(expr).map(|value| value.unwrap_or("?".into()));
        let mut lines: [String; 3] = Default::default();
        for (line, [rule, number, text]) in lines.iter_mut().zip(&self.transformer.links) {
            if is_true(&self.value(rule)?) {
                *line = format!("{},{}\n", spell(number)?, spell(text)?);
            }
        }
        if lines.concat().is_empty() {
            lines[2] = self.rows[self.state.row][1..].join(",") + "\n";
        }
        Ok(lines)
    }
}

fn rows() -> impl Strategy<Value = Vec<Row>> {
    let fields: [&[&str]; 3] =
        [&["1", "1", "2"], &["1", "2", "3", "-1", "0", "5", "?"], &["x", "p|q|r", "ü|", "", "long|er", "?"]];
    prop::collection::vec(fields.map(select), 0..8)
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn the_compiler_agrees_with_the_model(transformer in transformer(), rows in rows(), block_bytes in 8..60usize) {
        let written = ["n,t\n"; 4].map(String::from);
        let mut model =
            Model { transformer: &transformer, rows: &rows, state: State::default(), rejected: None, written, outgrown: false };
        VARIABLES.iter().for_each(|(name, _, initial)| model.set(name, initial));
        let succeeds = (0..rows.len()).try_for_each(|row| model.row(row)).is_ok();
        prop_assume!(!model.outgrown);

        let (dir, script) = (Workdir::new(), transformer.script());
        let data: String = rows.iter().map(|row| row.join(",") + "\n").collect();
        dir.write("data.csv", format!("Key,N,T\n{data}")).write("job.xfm", &script);
        let job = Job::load(dir.path("job.xfm")).map_err(|error| TestCaseError::fail(error.to_string()))?;
        let result = job.run(Run::new().threads(1).block_bytes(block_bytes).out_dir(dir.path("out")));
        prop_assert_eq!(result.is_ok(), succeeds, "{}\n{}\n{:?}", script, data, result);
        for (link, expected) in ["first", "second", "rest", "lines"].iter().zip(model.written).filter(|_| succeeds) {
            prop_assert_eq!(dir.read(&format!("out/{link}.csv")), expected, "{} of\n{}\n{}", link, script, data);
        }
    }
}
