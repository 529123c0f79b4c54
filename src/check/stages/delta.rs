//! `delta`: a check that each key of the newer link stands once, and a pairing that compares the two.

use xfm_grammar::ast;

use super::matching::same_columns;
use crate::check::graph::{LinkId, Pairing, Settings};
use crate::check::settings::literal_options;
use crate::check::{Access, Checker, Diagnostic, Open, Schema, same_name};
use crate::operations::{Codes, Keep, Pick, Rule};
use crate::options::{self, Options};
use crate::value::{Column, IntType, SortKey, Type};

/// With DataStage's codes.
const CHANGES: [(&str, &str, i64); 4] =
    [("copy", "copy_code", 0), ("insert", "insert_code", 1), ("delete", "delete_code", 2), ("edit", "edit_code", 3)];
const HISTORY_OPTIONS: [&str; 8] = [
    "surrogate_key",
    "valid_from",
    "valid_to",
    "current_flag",
    "current_value",
    "expired_value",
    "effective",
    "open_end",
];

/// What a delta with history and one without have in common.
pub struct Comparison {
    pub settings: Settings,
    /// The newer link, once its keys are known to be unique.
    pub after: LinkId,
    /// In terms of the newer link, as is `compared`.
    pub keys: Vec<SortKey>,
    pub compared: Vec<usize>,
    /// For each column of the newer link, that of the older which has its name.
    pub in_before: Vec<Option<usize>>,
    pub codes: Codes,
}

impl Comparison {
    pub fn keys_in_before(&self) -> Vec<SortKey> {
        self.keys.iter().filter_map(|key| Some(SortKey { column: self.in_before[key.column]?, ..*key })).collect()
    }
}

impl Checker<'_> {
    pub(super) fn delta(&mut self, stage: &ast::Stage, keys: &[ast::Key], inputs: &[LinkId], link: LinkId) {
        let said = self.diagnostics.len();
        let settings = self.settings(&stage.options, options::Place::Delta);
        let options = literal_options(&settings);
        let has_history = options.flag("history") == Some(true);
        self.vet_delta_options(&settings, has_history);
        self.sort_keys(inputs[1], keys, false);
        let keys = self.grouping_keys(inputs[0], keys);
        let compared = self.compared_columns(&settings, inputs[0], &keys);
        let codes = self.codes(&settings, &options);

        let places = same_columns(inputs.iter().map(|&input| self.schema(input)));
        let own = &places[..self.schema(inputs[0]).columns().len().min(places.len())];
        let is_required =
            |column| has_history || compared.contains(&column) || keys.iter().any(|key| key.column == column);
        let required: Vec<_> =
            (0..own.len()).filter(|&column| is_required(column)).map(|column| own[column].clone()).collect();
        self.vet_presence(stage, inputs, &required);
        let columns: Vec<_> = own.iter().filter_map(|places| self.shared_column(stage, inputs, places)).collect();
        if self.diagnostics[said..].iter().any(Diagnostic::is_error) {
            return;
        }
        let compares_all = listed(&settings, "compare").is_none();
        for (column, places) in places.iter().enumerate() {
            if compares_all || compared.contains(&column) || keys.iter().any(|key| key.column == column) {
                self.warn_of_unlike_padding(stage, inputs, places, has_history);
            }
        }
        let after = self.inner_link(stage, Schema::default());
        self.add_selection(stage, inputs[0], keys.clone(), Keep::Unique, after);
        let in_before = own.iter().map(|places| places[1]).collect();
        let comparison = Comparison { settings, after, keys, compared, in_before, codes };
        if has_history {
            self.history(stage, comparison, inputs[1], link);
        } else {
            self.changes(stage, comparison, columns, inputs[1], link);
        }
    }

    fn changes(
        &mut self,
        stage: &ast::Stage,
        comparison: Comparison,
        columns: Vec<(Column, Access)>,
        before: LinkId,
        link: LinkId,
    ) {
        let Comparison { settings, after, keys, compared, in_before, codes } = comparison;
        let types = || columns.iter().map(|(column, _)| column.ty);
        let after = self.conformed(stage, after, &types().enumerate().collect::<Vec<_>>());
        let mut before_types: Vec<_> =
            self.schema(before).columns().iter().map(|column| column.ty).enumerate().collect();
        in_before
            .iter()
            .zip(types())
            .filter_map(|(place, ty)| Some(((*place)?, ty)))
            .for_each(|(place, ty)| before_types[place].1 = ty);
        let before = self.conformed(stage, before, &before_types);

        let both = |column: usize| Some([column, in_before[column]?]);
        let keys =
            keys.iter().filter_map(|&key| Some([key, SortKey { column: in_before[key.column]?, ..key }])).collect();
        let mut pairing = Pairing::new(Rule::Delta { codes }, keys, &stage.inputs[1].text);
        pairing.compared = compared.into_iter().filter_map(both).collect();
        let pick = |column| both(column).map_or(Pick::Left(column), |[after, before]| Pick::Either(after, before));
        pairing.ports.push((0..columns.len()).map(pick).chain([Pick::Note]).collect());

        let options = literal_options(&settings);
        let code = options.text("code_column").unwrap_or("change_code");
        let mut schema = Schema::default();
        schema.open = self.schema(after).open;
        for (column, access) in columns {
            if same_name(&column.name, code) {
                let error = Diagnostic::error(
                    stage.name.span,
                    format!("`{}` has a column `{code}` already", stage.inputs[0].text),
                );
                self.report(error.help("name the new one with `code_column`"));
            }
            schema.push(column, access);
        }
        schema.push(Column { nullable: false, ..Column::new(code, Type::Int(IntType::I64)) }, Access::Typed);
        self.graph.links[link].schema = schema;
        self.add_pairing(stage, [after, before], &[link], pairing);
    }

    /// `places` are those of one column in the two inputs.
    fn warn_of_unlike_padding(
        &mut self,
        stage: &ast::Stage,
        inputs: &[LinkId],
        places: &[Option<usize>],
        has_history: bool,
    ) {
        let [after, before] = [0, 1].map(|side| places[side].map(|place| &self.schema(inputs[side]).columns()[place]));
        let is_char = |column: &&Column| matches!(column.ty, Type::Char(2..));
        let (side, padded, other) = match (after.filter(is_char), before.filter(is_char)) {
            // A newer value is given the dimension's type, and with it the same padding.
            (_, Some(_)) if has_history => return,
            (Some(padded), _) => (0, padded, before),
            (_, Some(padded)) => (1, padded, after),
            (None, None) => return,
        };
        // A column that a source does not declare is text.
        if other.map_or(self.schema(inputs[1 - side]).open != Open::Closed, |other| other.ty != padded.ty) {
            let (name, ty) = (&padded.name, padded.ty);
            let message = format!("`{name}` is a {ty}, which is padded with spaces, and they count in a comparison");
            let warning = Diagnostic::warning(stage.inputs[side].span, message);
            self.report(warning.help("declare it with the same type in both links"));
        }
    }

    fn vet_delta_options(&mut self, settings: &Settings, has_history: bool) {
        for (declaration, value) in settings {
            let name = declaration.name;
            let (problem, help) = match has_history {
                true if name.contains("code") => {
                    ("has no meaning with history", "the output is the whole dimension, with no codes")
                }
                false if HISTORY_OPTIONS.contains(&name) => ("is an option of history", "add `history = true`"),
                _ => continue,
            };
            self.report(Diagnostic::error(value.span, format!("`{name}` {problem}")).help(help));
        }
    }

    fn compared_columns(&mut self, settings: &Settings, after: LinkId, keys: &[SortKey]) -> Vec<usize> {
        match listed(settings, "compare") {
            Some(names) => names.iter().filter_map(|name| self.column_of(after, name)).collect(),
            None if self.schema(after).open != Open::Closed => Vec::new(),
            None => (0..self.schema(after).columns().len())
                .filter(|&column| keys.iter().all(|key| key.column != column))
                .collect(),
        }
    }

    fn codes(&mut self, settings: &Settings, options: &Options) -> Codes {
        let kept = listed(settings, "keep");
        for word in
            kept.iter().flatten().filter(|word| CHANGES.iter().all(|(change, ..)| !same_name(change, &word.text)))
        {
            let error = Diagnostic::error(word.span, format!("`{}` is not a kind of change", word.text));
            self.report(error.suggest(&word.text, "the kinds are", CHANGES.map(|(change, ..)| change)));
        }
        let [copy, insert, delete, edit] = CHANGES.map(|(change, option, code)| {
            let is_kept =
                kept.as_ref().map_or(change != "copy", |kept| kept.iter().any(|word| same_name(change, &word.text)));
            is_kept.then(|| options.integer(option).unwrap_or(code))
        });
        Codes { copy, insert, delete, edit }
    }
}

/// The names, with commas between them, in an option's text.
fn listed(settings: &Settings, option: &str) -> Option<Vec<ast::Name>> {
    let (_, value) = settings.iter().find(|(declaration, _)| declaration.name == option)?;
    let names = value.literal()?.text().split(',').map(str::trim).filter(|name| !name.is_empty());
    Some(names.map(|name| ast::Name { text: name.to_owned(), span: value.span }).collect())
}
