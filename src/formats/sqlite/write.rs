//! Loads tables. All the targets in one file share a connection, and its one transaction.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Statement};

use super::types::{Affinity, stored, type_name};
use super::{LOCK_WAIT, connect, locate};
use crate::flow::{Failure, Step, lock};
use crate::formats::header::fold;
use crate::formats::table::sink::{self, Sink, Written};
use crate::formats::table::sql::{Load, Mode, list, quote};
use crate::formats::{Outputs, TargetSpec, Transaction};
use crate::rows::{Block, Origin};
use crate::value::Cell;

/// A statement that inserts several rows spreads its fixed cost over about this many values.
const STATEMENT_VALUES: usize = 512;

/// The databases that a run writes, by path.
pub type Databases = Vec<(PathBuf, Arc<Mutex<Database>>)>;

pub struct Database {
    name: String,
    connection: Connection,
    /// Whether a reader, such as the job's own source, keeps the file from being written before the commit. SQLite
    /// would then hold all the new rows in memory, so they wait in temporary tables.
    is_being_read: bool,
    /// The statements that move those rows.
    moves: Vec<String>,
    tables: Vec<String>,
    unfinished: usize,
}

impl Database {
    fn open(path: &Path, name: &str) -> rusqlite::Result<Self> {
        let connection = connect(path)?;
        connection.busy_timeout(Duration::ZERO)?;
        let is_being_read = connection.execute_batch("BEGIN EXCLUSIVE").is_err();
        if is_being_read {
            connection.busy_timeout(LOCK_WAIT)?;
            connection.execute_batch("PRAGMA main.cache_spill = OFF; BEGIN IMMEDIATE")?;
        }
        // Tables that refer to each other are loaded side by side.
        connection.execute_batch("PRAGMA defer_foreign_keys = ON")?;
        Ok(Self {
            name: name.to_owned(),
            connection,
            is_being_read,
            moves: Vec::new(),
            tables: Vec::new(),
            unfinished: 0,
        })
    }

    /// The name and declared type of each column, or nothing if there is no such table.
    fn columns_of(&self, table: &str) -> rusqlite::Result<Vec<(String, String)>> {
        let mut statement = self.connection.prepare("SELECT name, type FROM pragma_table_info(?1, 'main')")?;
        statement.query_map([table], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
    }

    /// Another table with a foreign key to this one.
    fn referrer(&self, table: &str) -> rusqlite::Result<Option<String>> {
        let find = "SELECT other.name FROM main.sqlite_schema AS other, pragma_foreign_key_list(other.name, 'main') \
                    WHERE \"table\" = ?1 COLLATE NOCASE AND other.name <> ?1 COLLATE NOCASE";
        self.connection.query_row(find, [table], |row| row.get(0)).optional()
    }

    fn start(&mut self, load: &Load) -> Result<Insert, Failure> {
        let cannot = |error| load.cannot(error);
        load.claim(fold(&load.table), &mut self.tables)?;
        let table = format!("main.{}", quote(&load.table));
        let exists = !self.columns_of(&load.table).map_err(cannot)?.is_empty();
        if load.creates(exists)? {
            // Dropping the table would delete the other's rows too, or leave them pointing nowhere.
            if exists && let Some(other) = self.referrer(&load.table).map_err(cannot)? {
                let failure =
                    load.cannot(format_args!("it cannot be replaced, since the table `{other}` refers to it"));
                return Err(failure.help("use `mode = \"upsert\"`"));
            }
            let names: Vec<_> = load.columns.iter().map(|written| quote(&written.column.name)).collect();
            let key =
                if load.key.is_empty() { String::new() } else { format!(", PRIMARY KEY ({})", load.key_list(&names)) };
            let create =
                format!("DROP TABLE IF EXISTS {table}; CREATE TABLE {table} ({}{key})", load.definitions(type_name));
            self.connection.execute_batch(&create).map_err(cannot)?;
        }
        let existing = self.columns_of(&load.table).map_err(cannot)?;
        let places = load.locate(&existing.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>())?;
        let names: Vec<_> = places.iter().map(|&place| quote(&existing[place].0)).collect();
        // A table's own ON CONFLICT clause could drop or replace rows without a word.
        let mut insert = Insert {
            start: format!("INSERT OR ABORT INTO {table} ({})", names.join(", ")),
            end: load.on_conflict(&names),
            row_by_row: None,
            affinities: places.iter().map(|&place| Affinity::of(&existing[place].1)).collect(),
        };
        self.connection.prepare(&insert.sql(1)).map_err(|error| match load.mode {
            Mode::Upsert => {
                cannot(error).help("the key of an upsert must be the table's primary key, or have a unique index")
            }
            _ => cannot(error),
        })?;
        let partial_upsert = |rows: String| {
            let starts = ["UPDATE OR ABORT", insert.start.as_str()];
            load.is_partial_upsert(existing.len()).then(|| load.update_then_insert(&table, &names, starts, &rows))
        };
        if self.is_being_read {
            let waiting = format!("temp.waiting_{}", self.moves.len());
            self.connection.execute_batch(&format!("CREATE TABLE {waiting} ({})", names.join(", "))).map_err(cannot)?;
            let last_of_each = format!("SELECT max(_rowid_) FROM {waiting} GROUP BY {}", load.key_list(&names));
            let moves = partial_upsert(format!("SELECT * FROM {waiting} WHERE _rowid_ IN ({last_of_each})"));
            let whole = || vec![format!("{} SELECT * FROM {waiting} WHERE true {}", insert.start, insert.end)];
            self.moves.extend(moves.unwrap_or_else(whole));
            (insert.start, insert.end) = (format!("INSERT INTO {waiting}"), String::new());
        } else if load.is_partial_upsert(existing.len()) && (0..names.len()).any(|at| !load.key.contains(&at)) {
            let pairs = (0..names.len()).map(|index| (index, format!("{} = ?{}", names[index], index + 1)));
            let (key, others): (Vec<_>, Vec<_>) = pairs.partition(|(index, _)| load.key.contains(index));
            let key = key.into_iter().map(|(_, pair)| pair).collect::<Vec<_>>().join(" AND ");
            let update = format!("UPDATE OR ABORT {table} SET {} WHERE {key}", list(others, |(_, pair)| pair));
            insert.row_by_row = Some(vec![update, insert.sql(1)]);
        } else {
            let row = list(names.iter().zip(1..), |(name, number)| format!("?{number} AS {name}"));
            insert.row_by_row = partial_upsert(format!("SELECT {row}"));
        }
        self.unfinished += 1;
        Ok(insert)
    }

    fn run(&self, sql: &str) -> Result<(), Failure> {
        self.connection.execute_batch(sql).map_err(|error| Failure::cannot(format_args!("write {}", self.name), error))
    }
}

impl Transaction for Arc<Mutex<Database>> {
    fn prepare(&mut self) -> Result<(), Failure> {
        let database = lock(self);
        // After some errors SQLite rolls back by itself.
        if database.unfinished > 0 || database.connection.is_autocommit() {
            return Err(Failure::cannot(format_args!("write {}", database.name), "not all of its rows were written"));
        }
        database.run("PRAGMA main.cache_spill = ON")?;
        database.moves.iter().try_for_each(|sql| database.run(sql))
    }

    fn name(&self) -> String {
        lock(self).name.clone()
    }

    fn commit(self: Box<Self>) -> Result<(), Failure> {
        lock(&self).run("COMMIT")
    }
}

pub fn create(outputs: &mut Outputs, spec: &TargetSpec<'_>, columns: Vec<Written>) -> Result<Box<dyn Step>, Failure> {
    let (address, given) = locate(spec.location)?;
    let name = given.display().to_string();
    let load = Load::new(spec, &address, &name, columns)?;
    let found = given.canonicalize().ok();
    let database = match outputs.tables.sqlite.iter().find(|(known, _)| Some(known) == found.as_ref()) {
        Some((_, database)) => database.clone(),
        None => {
            outputs.claim_database(spec.link, &given, &name)?;
            let path = given.canonicalize().map_err(|error| load.cannot(error))?;
            let database = Arc::new(Mutex::new(Database::open(&path, &name).map_err(|error| load.cannot(error))?));
            outputs.tables.sqlite.push((path, database.clone()));
            outputs.join(Box::new(database.clone()));
            database
        }
    };
    let insert = lock(&database).start(&load)?;
    let rows_at_once = (STATEMENT_VALUES / load.columns.len().max(1)).max(1);
    let statements = match insert.row_by_row {
        Some(for_one) => (None, for_one),
        None => (Some(insert.sql(rows_at_once)), vec![insert.sql(1)]),
    };
    Ok(sink::step((), Loader { database, load, affinities: insert.affinities, rows_at_once, statements }))
}

/// An INSERT statement, less its values.
struct Insert {
    start: String,
    end: String,
    /// What takes its place, if it cannot be used: statements to try for each row until one changes the table.
    row_by_row: Option<Vec<String>>,
    affinities: Vec<Affinity>,
}

impl Insert {
    fn sql(&self, rows: usize) -> String {
        let row = format!("({})", list(&self.affinities, |_| "?".into()));
        format!("{} VALUES {} {}", self.start, list(0..rows, |_| row.clone()), self.end)
    }
}

struct Loader {
    database: Arc<Mutex<Database>>,
    load: Load,
    affinities: Vec<Affinity>,
    rows_at_once: usize,
    /// For that many rows, and for one.
    statements: (Option<String>, Vec<String>),
}

impl Loader {
    fn bind(
        &self,
        statement: &mut Statement<'_>,
        cells: &[Cell],
        block: Block<'_>,
        scratch: &mut Vec<u8>,
    ) -> Result<(), Failure> {
        let mut number = 0;
        for row in cells.chunks_exact(block.width) {
            self.load.check_key(row)?;
            for (written, &affinity) in self.load.columns.iter().zip(&self.affinities) {
                let ty = written.column.ty;
                let value = written.value(row)?.map_or(Ok(ValueRef::Null), |cell| {
                    stored(ty, cell, if ty.is_held_as_text() { block.text(cell) } else { "" }, affinity, scratch)
                });
                let value = value.map_err(|fault| written.refuse(row, fault.message()))?;
                number += 1;
                statement.raw_bind_parameter(number, value).map_err(|error| self.load.cannot(error))?;
            }
        }
        Ok(())
    }
}

impl Sink for Loader {
    fn write(&mut self, block: Block<'_>, _: &[u8]) -> Result<(), Failure> {
        let (database, mut scratch) = (lock(&self.database), Vec::new());
        let prepare = |sql: &String| database.connection.prepare_cached(sql).map_err(|error| self.load.cannot(error));
        let mut many = self.statements.0.as_ref().map(prepare).transpose()?;
        let mut for_one = self.statements.1.iter().map(prepare).collect::<Result<Vec<_>, _>>()?;
        for cells in block.cells.chunks(self.rows_at_once * block.width) {
            if cells.len() == self.rows_at_once * block.width
                && let Some(many) = &mut many
                && self.bind(many, cells, block, &mut scratch).is_ok()
            {
                let is_about_a_row = |error: &rusqlite::Error| {
                    matches!(error.sqlite_error_code(), Some(ErrorCode::ConstraintViolation | ErrorCode::TypeMismatch))
                };
                match many.raw_execute() {
                    Ok(_) => continue,
                    // The statement has been undone, so that its rows can be tried one by one to find the culprit.
                    Err(error) if is_about_a_row(&error) && !database.connection.is_autocommit() => {}
                    Err(error) => return Err(self.load.cannot(error)),
                }
            }
            for row in cells.chunks_exact(block.width) {
                for one in &mut for_one {
                    self.bind(one, row, block, &mut scratch)?;
                    if one.raw_execute().map_err(|error| self.load.cannot(error).at(Origin::of(row[0])))? > 0 {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<(), Failure> {
        lock(&self.database).unfinished -= 1;
        Ok(())
    }
}
