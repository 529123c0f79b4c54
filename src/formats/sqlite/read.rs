//! Reads a table or a query, as the database was when the job started.

use rusqlite::types::ValueRef;
use rusqlite::{Connection, params_from_iter};

use super::{connect, locate, types};
use crate::flow::{Failure, Flow};
use crate::formats::SourceSpec;
use crate::formats::header::fold;
use crate::formats::table::datum::Datum;
use crate::formats::table::source::{Found, Table};
use crate::formats::table::sql::{Selection, list, quote};
use crate::formats::table::stream::{self, Sender};
use crate::value::{Cell, Type};

pub fn open(spec: &SourceSpec<'_>, flow: &Flow) -> Result<Table, Failure> {
    let (address, path) = locate(spec.location)?;
    let selection = Selection::new(spec, &address, '?')?;
    let name = selection.name(&path.display().to_string());
    let shown = name.clone();
    let cannot = move |error: &dyn std::fmt::Display| Failure::cannot(format_args!("read {shown}"), error);
    path.metadata().map_err(|error| cannot(&error))?;
    let connection = connect(&path).map_err(|error| cannot(&error))?;
    // The lock that this takes lasts until the last row, so that the job's own targets cannot change what is read.
    let tables = begin(&connection).map_err(|error| cannot(&error))?;
    let columns =
        describe(&connection, &selection).map_err(|error| cannot(&error).help(format!("the database has {tables}")))?;
    if columns.is_empty() {
        return Err(cannot(&"the query is not one that gives rows"));
    }
    let names: Vec<_> = columns.iter().map(|found| quote(&found.name)).collect();
    let scale = |found: &Found| {
        let declared = spec.declared.into_iter().flatten().find(|(column, _)| fold(&column.name) == fold(&found.name));
        declared.map_or(found.ty, |(column, _)| column.ty).scale()
    };
    let scales: Vec<_> = columns.iter().map(scale).collect();
    stream::table(name, columns, spec.declared, flow, move |fields, sender| {
        send(&connection, &selection, &names, &scales, fields, sender).map_err(|error| cannot(&error))
    })
}

/// Starts to read, and words which tables there are.
fn begin(connection: &Connection) -> rusqlite::Result<String> {
    connection.execute_batch("PRAGMA query_only = ON; BEGIN")?;
    let mut statement =
        connection.prepare("SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') LIMIT 50")?;
    let names = statement.query_map([], |row| row.get::<_, String>(0))?.collect::<Result<Vec<_>, _>>()?;
    Ok(if names.is_empty() { "no tables".into() } else { list(names, |name| format!("`{name}`")) })
}

fn describe(connection: &Connection, selection: &Selection) -> rusqlite::Result<Vec<Found>> {
    let statement = match selection {
        Selection::Table(table) => connection.prepare(&format!("SELECT * FROM {}", quote(table)))?,
        Selection::Query(query, _) => connection.prepare(query)?,
    };
    Ok(statement.columns().map(|column| types::column(column.name(), column.decl_type().unwrap_or(""))).collect())
}

fn send(
    connection: &Connection,
    selection: &Selection,
    names: &[String],
    scales: &[Option<u8>],
    fields: &[usize],
    sender: &mut Sender,
) -> rusqlite::Result<()> {
    let (sql, parameters, places) = match selection {
        // Through an index, the order of the rows would depend on the columns that the job needs.
        Selection::Table(table) => {
            let columns = if fields.is_empty() { "1".into() } else { list(fields, |&field| names[field].clone()) };
            (format!("SELECT {columns} FROM {} NOT INDEXED", quote(table)), &[][..], (0..fields.len()).collect())
        }
        Selection::Query(query, parameters) => (query.clone(), &parameters[..], fields.to_vec()),
    };
    let mut statement = connection.prepare(&sql)?;
    let mut rows = statement.query(params_from_iter(parameters.iter().map(types::parameter)))?;
    for line in 2.. {
        let Some(row) = rows.next()? else { break };
        for (&place, &field) in places.iter().zip(fields) {
            sender.push(match row.get_ref(place)? {
                ValueRef::Null => Datum::Null,
                ValueRef::Integer(value) => Datum::Typed(Type::BIGINT, Cell::from_int(value)),
                ValueRef::Real(value) => {
                    let value = scales[field].map_or(value, |scale| types::without_noise(value, scale));
                    Datum::Typed(Type::Double, Cell::from_double(value))
                }
                ValueRef::Text(bytes) => Datum::from_utf8(bytes),
                ValueRef::Blob(bytes) => Datum::Bytes(bytes),
            });
        }
        if !sender.end_row(line) {
            break;
        }
    }
    Ok(())
}
