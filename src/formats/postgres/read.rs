//! Reads a table or a query in a read-only transaction: through `COPY`, unless parameters must be bound.

use std::error::Error;
use std::pin::pin;

use futures_util::TryStreamExt;
use tokio_postgres::Statement;
use tokio_postgres::binary_copy::BinaryCopyOutStream;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type as ServerType;

use super::connect::{Connection, explain};
use super::settings::Settings;
use super::types::{Parameter, Raw, Wire, type_of};
use crate::flow::{Failure, Flow};
use crate::formats::SourceSpec;
use crate::formats::table::datum::Datum;
use crate::formats::table::source::{Found, Table, Typing};
use crate::formats::table::sql::{Selection, list, quote};
use crate::formats::table::stream::{self, Sender};
use crate::value::Type;

pub fn open(spec: &SourceSpec<'_>, flow: &Flow) -> Result<Table, Failure> {
    let (settings, address) = Settings::parse(spec.location.text)?;
    let selection = Selection::new(spec, &address, '$')?;
    let name = selection.name(&settings.name());
    let shown = name.clone();
    let cannot = move |error: &(dyn Error + 'static)| Failure::cannot(format_args!("read {shown}"), explain(error));
    let connection = Connection::open(&settings)?;
    let (sql, parameters) = match selection {
        Selection::Table(table) => match connection.find_table(&table).map_err(|error| cannot(&*error))? {
            Some((schema, table)) => (format!("SELECT * FROM {}.{}", quote(&schema), quote(&table)), Vec::new()),
            None => return Err(Failure::cannot(format_args!("read {name}"), "there is no such table")),
        },
        Selection::Query(sql, values) => (sql, values.into_iter().map(Parameter).collect()),
    };
    let (statement, types) = prepare(&connection, &sql, &parameters).map_err(|error| cannot(&error))?;
    if statement.columns().is_empty() {
        return Err(Failure::cannot(format_args!("read {name}"), "it has no columns"));
    }
    let found = |column: &tokio_postgres::Column| {
        let (ty, wire) = (type_of(column), Wire::of(column));
        let typing = match ty {
            None if wire == Wire::Digits => Typing::Guessed,
            Some(ty) if wire == Wire::Digits || ty.is_temporal() => Typing::Claimed,
            _ => Typing::Enforced,
        };
        Found { name: column.name().to_owned(), ty: ty.unwrap_or(Type::TEXT), typing }
    };
    let columns = statement.columns().iter().map(found).collect();
    let query = Query { sql, parameters, types, wires: statement.columns().iter().map(Wire::of).collect() };
    stream::table(name, columns, spec.declared, flow, move |fields, sender| {
        connection.wait(query.send(&connection, fields, sender)).map_err(|error| cannot(&error))
    })
}

/// Also gives the type of each parameter. One whose place in the query implies none, as before `IS NULL`, is text.
fn prepare(
    connection: &Connection,
    sql: &str,
    parameters: &[Parameter],
) -> Result<(Statement, Vec<ServerType>), tokio_postgres::Error> {
    let mut types: Vec<_> = parameters.iter().map(Parameter::server_type).collect();
    loop {
        let error = match connection.wait(connection.client.prepare_typed(sql, &types)) {
            Ok(statement) => return Ok((statement, types)),
            Err(error) => error,
        };
        // The server names it as `$1`.
        let said = error.as_db_error().filter(|said| *said.code() == SqlState::INDETERMINATE_DATATYPE);
        let number = said.and_then(|said| said.message().split(['$', ' ']).find_map(|word| word.parse::<usize>().ok()));
        match number.and_then(|number| types.get_mut(number.checked_sub(1)?)) {
            Some(ty) if *ty == ServerType::UNKNOWN => *ty = ServerType::TEXT,
            _ => return Err(error),
        }
    }
}

struct Query {
    sql: String,
    parameters: Vec<Parameter>,
    types: Vec<ServerType>,
    wires: Vec<Wire>,
}

impl Query {
    async fn send(
        &self,
        connection: &Connection,
        fields: &[usize],
        sender: &mut Sender,
    ) -> Result<(), tokio_postgres::Error> {
        let client = &connection.client;
        let cast = |field: usize| if matches!(self.wires[field], Wire::Binary(_)) { "" } else { "::text" };
        let select = format!(
            "SELECT {} FROM ({}) AS selected ({})",
            list(fields, |&field| format!("c{field}{}", cast(field))),
            self.sql,
            list(0..self.wires.len(), |field| format!("c{field}"))
        );
        // Without the second, a scan of a large table would start wherever another one happens to be.
        client.batch_execute("BEGIN READ ONLY; SET LOCAL synchronize_seqscans = off").await?;
        let mut line = 1;
        if self.parameters.is_empty() {
            let copy = client.copy_out(&format!("COPY ({select}) TO STDOUT (FORMAT binary)")).await?;
            let mut rows = pin!(BinaryCopyOutStream::new(copy, &vec![ServerType::UNKNOWN; fields.len()]));
            while let Some(row) = rows.try_next().await?
                && self.send_row(fields, |index| row.try_get(index), &mut line, sender)?
            {}
        } else {
            let statement = client.prepare_typed(&select, &self.types).await?;
            let mut rows = pin!(client.query_raw(&statement, &self.parameters).await?);
            while let Some(row) = rows.try_next().await?
                && self.send_row(fields, |index| row.try_get(index), &mut line, sender)?
            {}
        }
        Ok(())
    }

    /// Sends the row after `line`, and says whether more are wanted.
    fn send_row<'a>(
        &self,
        fields: &[usize],
        value: impl Fn(usize) -> Result<Option<Raw<'a>>, tokio_postgres::Error>,
        line: &mut u64,
        sender: &mut Sender,
    ) -> Result<bool, tokio_postgres::Error> {
        for (index, &field) in fields.iter().enumerate() {
            sender.push(value(index)?.map_or(Datum::Null, |raw| self.wires[field].decode(raw.0)));
        }
        *line += 1;
        Ok(sender.end_row(*line))
    }
}
