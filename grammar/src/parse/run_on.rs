//! A copied column with no `;`, followed by a derivation: the grammar reads the derivation's name as the column's type.
//!
//! That name may well be `Date`, so the line break decides, and not whether there is such a type.

use crate::ast::{Field, FieldKind, Item, Pairing, StageKind};
use crate::error::SyntaxError;

/// Makes two fields of each such pair, and reports the `;`.
pub(super) fn separate_fields(item: &mut Item, source: &str, errors: &mut Vec<SyntaxError>) {
    let Item::Stage(stage) = item else { return };
    let blocks: Vec<&mut Vec<Field>> = match &mut stage.kind {
        StageKind::Transformer(transformer) => {
            transformer.outputs.iter_mut().map(|output| &mut output.fields).collect()
        }
        StageKind::Join(Pairing { fields, .. }) | StageKind::Lookup(Pairing { fields, .. }) => {
            fields.iter_mut().collect()
        }
        StageKind::Group { fields, .. } => vec![fields],
        _ => return,
    };
    for fields in blocks.into_iter().filter(|fields| fields.iter().any(|field| runs_on(field, source))) {
        for mut field in std::mem::take(fields) {
            if runs_on(&field, source)
                && let FieldKind::Derived { name, ty, .. } = &mut field.kind
                && let Some(ty) = ty.take()
            {
                let copied = std::mem::replace(name, ty.name);
                let help = format!("or, if `{}` is its type, put that on the same line", name.text);
                errors.push(SyntaxError::missing_semicolon(copied.span).help(help));
                field.span.start = ty.span.start;
                fields.push(Field { span: copied.span, kind: FieldKind::Copy { link: None, name: copied } });
            }
            fields.push(field);
        }
    }
}

fn runs_on(field: &Field, source: &str) -> bool {
    let FieldKind::Derived { name, ty: Some(ty), not_null: false, .. } = &field.kind else { return false };
    ty.span == ty.name.span && source.get(name.span.end..ty.span.start).is_some_and(|gap| gap.contains(['\r', '\n']))
}
