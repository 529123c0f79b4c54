//! A source: its column block, and what the data adds to it.

use hashbrown::HashMap;
use xfm_grammar::ast;

use crate::check::graph::{LinkId, NodeKind, Role, Settings, Source};
use crate::check::settings::literal_options;
use crate::check::typed::Expr;
use crate::check::{Access, Checker, Diagnostic, Open, Schema, Shape, fold};
use crate::options::Place;
use crate::rows::unreadable_columns;
use crate::value::{Column, Type, Value};

impl Checker<'_> {
    pub(super) fn source(&mut self, stage: &ast::Stage, written: &ast::Source, outputs: &[LinkId]) {
        let path = written.path.as_ref().map(|path| self.path(path));
        let settings = self.settings(&stage.options, Place::Source);
        let declared = written.columns.as_ref().map(|columns| self.column_block(&stage.name, columns));
        let file_column = literal_options(&settings).text("file_column").map(|name| Column::new(name, Type::TEXT));
        let known = Schema::of(declared.iter().flatten().map(|(column, _)| column.clone()).chain(file_column));

        let shape = (self.shapes)(&stage.name.text, path.as_ref().and_then(Expr::literal).map(Value::text));
        self.graph.links[outputs[0]].schema = match shape {
            Shape::Unread(open) => {
                let mut schema = known;
                schema.open = if declared.is_some() { Open::Closed } else { open };
                schema
            }
            Shape::Read { columns, typed } => {
                let undeclared = if declared.is_some() {
                    Access::Hidden
                } else if typed {
                    Access::Typed
                } else {
                    Access::Untyped
                };
                let mut schema = Schema::default();
                for column in columns {
                    let access = if known.find(&column.name).is_some() { Access::Typed } else { undeclared };
                    schema.push(column, access);
                }
                schema
            }
        };
        self.graph.links[outputs[0]].schema.order = self.sort_keys(outputs[0], &written.sorted_by, true);
        if let Some(&unreadable) = outputs.get(1) {
            self.graph.links[unreadable].schema = Schema::of(unreadable_columns());
        }

        let source = NodeKind::Source(Source { path, settings, declared });
        let schema = self.graph.links[outputs[0]].schema.clone();
        if schema.order.is_empty() {
            return self.add_node(stage, &[], outputs, source);
        }
        let unchecked = self.add_link(&stage.name, Role::Internal);
        self.add_node(stage, &[], &[&[unchecked], &outputs[1..]].concat(), source);
        self.add_node(stage, &[unchecked], &outputs[..1], NodeKind::OrderCheck(schema.order.clone()));
        self.graph.links[unchecked].schema = schema;
    }

    fn column_block(&mut self, link: &ast::Name, written: &[ast::Column]) -> Vec<(Column, Settings)> {
        if written.is_empty() && self.modules.diagnostics.is_empty() {
            let error = Diagnostic::error(link.span, format!("`{}` declares no columns", link.text));
            self.report(error.help("to take the columns from the header, end the line with `;` in place of `{ }`"));
        }
        let mut names = HashMap::new();
        let mut columns = Vec::new();
        for column in written {
            if let Some(first) = names.insert(fold(&column.name.text), column.name.span) {
                self.report_twice("a column", &column.name, first);
            }
            let declared = Column {
                name: column.name.text.clone(),
                ty: self.declared_type(&column.ty),
                nullable: !column.not_null,
            };
            columns.push((declared, self.settings(&column.options, Place::SourceColumn)));
        }
        columns
    }
}
