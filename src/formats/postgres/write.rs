//! Loads tables with `COPY`. All the targets in one database share a connection, and its one transaction.

use std::pin::Pin;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::SinkExt;
use tokio_postgres::CopyInSink;

use super::MAX_NAME_BYTES;
use super::connect::{Connection, explain};
use super::copy::CopyText;
use super::settings::Settings;
use super::types::type_name;
use crate::flow::{Failure, Step, lock};
use crate::formats::table::sink::{self, Sink, Written};
use crate::formats::table::sql::{Load, Mode, quote};
use crate::formats::{Outputs, TargetSpec, Transaction};
use crate::rows::{Block, Origin};
use crate::value::Cell;

/// How much a target gathers before it takes the connection, which another may be using for its own `COPY`.
const SEND_BYTES: usize = 256 << 10;
/// The server's objection to a row is heard only when its `COPY` ends, so one is kept this short.
const COPY_BYTES: usize = 32 << 20;

/// The databases that a run writes, by name.
pub type Databases = Vec<(String, Arc<Mutex<Database>>)>;

pub struct Database {
    name: String,
    copy: Option<OpenCopy>,
    connection: Connection,
    tables: Vec<String>,
    /// For each load, what remains to be done once the job's sources have let go of the tables.
    last_steps: Vec<(Arc<Load>, String)>,
    unfinished: usize,
}

struct OpenCopy {
    load: Arc<Load>,
    sink: Pin<Box<CopyInSink<Bytes>>>,
    /// Of each row sent.
    origins: Vec<Cell>,
    bytes: usize,
}

impl Database {
    fn open(settings: &Settings) -> Result<Self, Failure> {
        let (name, connection) = (settings.name(), Connection::open(settings)?);
        // Tables that refer to each other are loaded side by side.
        let begun = connection.execute("BEGIN; SET CONSTRAINTS ALL DEFERRED");
        begun.map_err(|error| Failure::cannot(format_args!("write {name}"), explain(&error)))?;
        Ok(Self { name, copy: None, connection, tables: Vec::new(), last_steps: Vec::new(), unfinished: 0 })
    }

    /// Makes the table that takes the rows. It gives the `COPY` for that, and the encoder for its columns.
    fn start(&mut self, load: &Arc<Load>) -> Result<(String, CopyText), Failure> {
        let Self { connection, tables, .. } = self;
        let cannot = |error| load.cannot(explain(&error));
        let describe = |select: String| connection.wait(connection.client.prepare(&select)).map_err(cannot);
        let (schema, bare) =
            load.table.split_once('.').map_or((None, &*load.table), |(schema, bare)| (Some(schema), bare));
        let mut all_names = load.columns.iter().map(|written| &*written.column.name).chain([bare]).chain(schema);
        if let Some(long) = all_names.find(|name| name.len() > MAX_NAME_BYTES) {
            return Err(
                load.cannot(format_args!("the name `{long}` is longer than PostgreSQL's {MAX_NAME_BYTES} bytes"))
            );
        }
        let session =
            connection.client.query_one("SELECT current_schema()::text, pg_backend_pid(), 0::money::text", &[]);
        let session = connection.wait(session).map_err(cannot)?;
        let (current, process): (Option<&str>, i32) =
            (session.try_get(0).map_err(cannot)?, session.try_get(1).map_err(cannot)?);
        let home = connection.find_table(&load.table).map_err(|error| load.cannot(explain(&*error)))?;
        let (schema, bare) = match &home {
            Some((schema, bare)) => (quote(schema), bare.as_str()),
            None => (quote(schema.or(current).unwrap_or("public")), bare),
        };
        let table = format!("{schema}.{}", quote(bare));
        load.claim(table.clone(), tables)?;
        let interim = format!("xfm_{process}_{}", tables.len());

        let creates = load.creates(home.is_some())?;
        let mut names: Vec<_> = load.columns.iter().map(|written| quote(&written.column.name)).collect();
        let (mut filled, mut last_step) = (table.clone(), String::new());
        let mut is_partial = false;
        if creates {
            // The old table stays readable, also for this job, until the new one is whole.
            if home.is_some() {
                filled = format!("{schema}.{interim}");
                last_step = format!("DROP TABLE {table}; ALTER TABLE {filled} RENAME TO {};", quote(bare));
            }
            connection.execute(&format!("CREATE TABLE {filled} ({})", load.definitions(type_name))).map_err(cannot)?;
            // An index is built faster after the load, but an upsert needs it before.
            let add_key = (!load.key.is_empty())
                .then(|| format!("ALTER TABLE {table} ADD PRIMARY KEY ({})", load.key_list(&names)));
            match add_key {
                Some(add_key) if load.mode == Mode::Upsert => connection.execute(&add_key).map_err(cannot)?,
                add_key => last_step.extend(add_key),
            }
        } else {
            let existing = describe(format!("SELECT * FROM {table}"))?;
            let existing: Vec<_> = existing.columns().iter().map(|column| column.name()).collect();
            is_partial = load.is_partial_upsert(existing.len());
            names = load.locate(&existing)?.into_iter().map(|place| quote(existing[place])).collect();
        }
        let columns = names.join(", ");
        let described = describe(format!("SELECT {columns} FROM {filled}"))?;
        let encoder = CopyText::new(load.clone(), described.columns(), session.try_get(2).map_err(cannot)?)?;
        if load.mode == Mode::Upsert {
            filled = format!("pg_temp.{interim}");
            let key = load.key_list(&names);
            // Of the rows with one key the last wins, as if they had been written one by one.
            let latest = format!("SELECT DISTINCT ON ({key}) {columns} FROM {filled} ORDER BY {key}, {interim} DESC");
            let insert = format!("INSERT INTO {table} ({columns}) OVERRIDING SYSTEM VALUE");
            last_step = format!("{insert} {latest} {}", load.on_conflict(&names));
            let create = format!(
                "CREATE TEMPORARY TABLE {interim} ON COMMIT DROP AS SELECT {columns} FROM {table} WITH NO DATA; \
                 ALTER TABLE {filled} ADD {interim} bigint GENERATED ALWAYS AS IDENTITY (CACHE 10000)"
            );
            connection.execute(&create).map_err(cannot)?;
            connection.execute(&format!("EXPLAIN {last_step}")).map_err(|error| {
                cannot(error).help("the key of an upsert must be the table's primary key, or have a unique index")
            })?;
            if is_partial {
                let steps = load.update_then_insert(&table, &names, ["UPDATE", &insert], &latest);
                last_step = format!("ANALYZE {filled} ({key}); {}", steps.join("; "));
            }
        }
        self.last_steps.push((load.clone(), last_step));
        self.unfinished += 1;
        Ok((format!("COPY {filled} ({columns}) FROM STDIN"), encoder))
    }

    fn end_copy(&mut self) -> Result<(), Failure> {
        let Some(mut copy) = self.copy.take() else { return Ok(()) };
        self.connection.wait(copy.sink.as_mut().finish()).map(drop).map_err(|error| {
            // The server says where in the words `COPY table, line 3, column name`.
            let place = error.as_db_error().and_then(|said| said.where_()).unwrap_or("");
            let place =
                place.lines().find(|line| line.starts_with("COPY ")).and_then(|line| line.split_once(", line "));
            let line = place.and_then(|(_, rest)| rest.split([',', ':']).next()?.parse::<usize>().ok());
            let origin = line.and_then(|line| copy.origins.get(line.checked_sub(1)?));
            Failure { origin: origin.copied().map(Origin::of), ..copy.load.cannot(explain(&error)) }
        })
    }
}

impl Transaction for Arc<Mutex<Database>> {
    fn prepare(&mut self) -> Result<(), Failure> {
        let database = lock(self);
        let cannot = |why: &str| Failure::cannot(format_args!("write {}", database.name), why);
        if database.unfinished > 0 {
            return Err(cannot("not all of its rows were written"));
        }
        for (load, sql) in &database.last_steps {
            database.connection.execute(sql).map_err(|error| load.cannot(explain(&error)))?;
        }
        database.connection.execute("SET CONSTRAINTS ALL IMMEDIATE").map_err(|error| cannot(&explain(&error)))
    }

    fn name(&self) -> String {
        lock(self).name.clone()
    }

    fn commit(self: Box<Self>) -> Result<(), Failure> {
        let database = lock(&self);
        database.connection.execute("COMMIT").map_err(|error| {
            let failure = Failure::cannot(format_args!("commit to {}", database.name), explain(&error));
            match error.as_db_error() {
                Some(said) if said.parsed_severity() == Some(tokio_postgres::error::Severity::Error) => failure,
                _ => failure
                    .help("the server's answer was lost; look whether the rows are there before you run the job again"),
            }
        })
    }
}

pub fn create(outputs: &mut Outputs, spec: &TargetSpec<'_>, columns: Vec<Written>) -> Result<Box<dyn Step>, Failure> {
    let (settings, address) = Settings::parse(spec.location.text)?;
    let name = settings.name();
    let load = Arc::new(Load::new(spec, &address, &name, columns)?);
    let database = match outputs.tables.postgres.iter().find(|(known, _)| *known == name) {
        Some((_, database)) => database.clone(),
        None => {
            let database = Arc::new(Mutex::new(Database::open(&settings)?));
            outputs.tables.postgres.push((name, database.clone()));
            outputs.join(Box::new(database.clone()));
            database
        }
    };
    let (statement, encoder) = lock(&database).start(&load)?;
    Ok(sink::step(encoder, Loader { database, load, statement, gathered: Vec::new(), origins: Vec::new() }))
}

struct Loader {
    database: Arc<Mutex<Database>>,
    load: Arc<Load>,
    statement: String,
    gathered: Vec<u8>,
    origins: Vec<Cell>,
}

impl Loader {
    fn send(&mut self) -> Result<(), Failure> {
        let database = &mut *lock(&self.database);
        if database.copy.as_ref().is_some_and(|copy| !Arc::ptr_eq(&copy.load, &self.load) || copy.bytes >= COPY_BYTES) {
            database.end_copy()?;
        }
        let (connection, cannot) = (&database.connection, |error| self.load.cannot(explain(&error)));
        let copy = match &mut database.copy {
            Some(copy) => copy,
            none => {
                let sink = Box::pin(connection.wait(connection.client.copy_in(&self.statement)).map_err(cannot)?);
                none.insert(OpenCopy { load: self.load.clone(), sink, origins: Vec::new(), bytes: 0 })
            }
        };
        copy.bytes += self.gathered.len() + size_of_val(self.origins.as_slice());
        copy.origins.append(&mut self.origins);
        let data = std::mem::replace(&mut self.gathered, Vec::with_capacity(2 * SEND_BYTES));
        connection.wait(copy.sink.send(data.into())).map_err(cannot)
    }
}

impl Sink for Loader {
    fn write(&mut self, block: Block<'_>, encoded: &[u8]) -> Result<(), Failure> {
        self.gathered.extend_from_slice(encoded);
        self.origins.extend(block.rows().map(|row| row[0]));
        if self.gathered.len() < SEND_BYTES { Ok(()) } else { self.send() }
    }

    fn finish(&mut self) -> Result<(), Failure> {
        self.send()?;
        let mut database = lock(&self.database);
        database.end_copy()?;
        database.unfinished -= 1;
        Ok(())
    }
}
