//! Writes field blocks, and the transformers that map or route the rows of other stages.

use super::mapping::{Field, Form, Mapping};
use super::rows::{Offer, Rows};
use super::script::{Name, With};
use super::{Converted, Converter};
use crate::import::model::{LinkId, Role, Stage};

/// An output of a transformer that does the work of another stage.
pub struct Route {
    pub link: LinkId,
    /// What stands between the link's name and its fields.
    pub clause: String,
}

impl Converter<'_> {
    /// Writes a field block's lines and its closing brace.
    pub(super) fn write_fields(&mut self, mapping: Mapping, input: &Rows, link: &str) {
        let mut wildcards = mapping.wildcards(input).into_iter().peekable();
        let mut covered = 0;
        self.script.demands.extend(mapping.demands);
        for (index, field) in mapping.fields.into_iter().enumerate() {
            while let Some((fields, text)) = wildcards.next_if(|(fields, _)| fields.start == index) {
                self.line(text);
                covered = fields.end;
            }
            if index < covered {
                continue;
            }
            let Field { column, value, form, site, gap } = field;
            let (site, name, ty) = (site.unwrap_or(self.site()), Name(column.name), column.ty);
            if let Some(gap) = gap {
                self.script.unsupported(site, &format!("{}, {link}.{}", self.stage().name, name.0), gap);
            }
            match form {
                Form::Copy => self.script.line(site, format_args!("{value};")),
                Form::Rename => self.script.line(site, format_args!("{name} = {value};")),
                Form::Typed => self.script.line(site, format_args!("{name} {ty} = {value};")),
                Form::TypedNotNull => self.script.line(site, format_args!("{name} {ty} not null = {value};")),
            }
        }
        wildcards.for_each(|(_, text)| self.line(text));
        self.line("}");
    }

    /// Starts a transformer that does the work of the stage.
    pub(super) fn open_transformer(&mut self, input: &Rows, options: &With) {
        let name = self.transformer_names.unique(&self.stage().name);
        self.line(format_args!("transformer {name} from {}{options} {{", input.link));
    }

    pub(super) fn write_output(&mut self, name: Name, clause: &str, mapping: Mapping, input: &Rows) -> Rows {
        let rows = mapping.rows(name, input);
        self.line(format_args!("output {}{clause} {{", rows.link));
        self.write_fields(mapping, input, &rows.origin);
        rows
    }

    /// Writes a transformer that sends `input` down the routes, each with the offers that its link maps.
    pub(super) fn route(&mut self, input: &Rows, offers: &[Offer], routes: &[Route], options: With) -> Converted {
        let map = |route: &Route| Mapping::of(&self.design.links[route.link], offers, std::slice::from_ref(input));
        let mappings = routes.iter().map(map).collect::<Result<Vec<_>, _>>()?;
        self.write_routes(input, routes, mappings, options);
        Ok(())
    }

    pub(super) fn write_mapping(&mut self, input: &Rows, mapping: Mapping, link: LinkId) {
        self.write_routes(input, &[Route { link, clause: String::new() }], vec![mapping], With::default());
    }

    fn write_routes(&mut self, input: &Rows, routes: &[Route], mappings: Vec<Mapping>, mut options: With) {
        if mappings.iter().flat_map(|mapping| &mapping.fields).any(|field| field.form == Form::Typed) {
            options.set("lossy", true);
        }
        self.open_transformer(input, &options);
        for (route, mapping) in routes.iter().zip(mappings) {
            let name = self.written_names[route.link].clone();
            self.rows[route.link] = Some(self.write_output(name, &route.clause, mapping, input));
        }
        self.line("}");
    }

    pub(super) fn map_offers(&mut self, input: &Rows, offers: &[Offer], link: LinkId) -> Converted {
        self.route(input, offers, &[Route { link, clause: String::new() }], With::default())
    }

    /// Writes the statement that makes `rows`, given the name of its link, and then whatever `link`'s mapping needs.
    pub(super) fn deliver(&mut self, rows: &Rows, link: LinkId, statement: impl FnOnce(&Name) -> String) -> Converted {
        let mapping = Mapping::of(&self.design.links[link], &rows.offers(), std::slice::from_ref(rows))?;
        let Some(mut unchanged) = self.without_mapping(&mapping, rows, link) else {
            let unmapped = rows.renamed(self.helper_link(&self.stage().name, "out"));
            self.line(statement(&unmapped.link));
            return self.map_offers(&unmapped, &unmapped.offers(), link);
        };
        unchanged.link = self.written_names[link].clone();
        self.line(statement(&unchanged.link));
        self.rows[link] = Some(unchanged);
        Ok(())
    }

    /// What `link` carries, if its mapping needs no statement.
    pub(super) fn without_mapping(&self, mapping: &Mapping, input: &Rows, link: LinkId) -> Option<Rows> {
        if !mapping.changes(input) {
            return Some(mapping.rows(input.link.clone(), input));
        }
        // The order of columns is nothing to a stage that lists those it writes.
        let lists_columns =
            |id: &LinkId| !self.design.links[*id].propagates() && self.design.links[*id].role != Role::Reject;
        let reader = self.reader_of(link).filter(|reader| reader.kind == Stage::TRANSFORMER)?;
        (reader.outputs.iter().all(lists_columns) && mapping.only_reorders(input)).then(|| input.clone())
    }
}
