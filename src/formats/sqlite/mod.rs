//! SQLite databases.
//!
//! SQLite turns a value into whatever its column's affinity prefers, so each value is bound in a form that stays as it is.

mod read;
mod types;
mod write;

use std::path::PathBuf;
use std::time::Duration;

pub use read::open;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};
pub use write::{Databases, create};

use super::Location;
use super::table::address::{Address, without_scheme};
use super::table::sql::SETTINGS;
use crate::flow::Failure;

/// How long to wait for another program's lock.
const LOCK_WAIT: Duration = Duration::from_secs(5);

fn locate(location: Location<'_>) -> Result<(Address<'_>, PathBuf), Failure> {
    let address = Address::parse(location.text, &SETTINGS)?;
    let path = location.base.join(without_scheme(address.place));
    Ok((address, path))
}

/// A reader too asks for the right to write, without which it could not roll back what a killed writer has left.
fn connect(path: &std::path::Path) -> rusqlite::Result<Connection> {
    // No file name is then taken for one of SQLite's own, such as `:memory:` or `file:...`.
    let path = std::path::absolute(path).map_err(|_| rusqlite::Error::InvalidPath(path.to_owned()))?;
    let connection =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(LOCK_WAIT)?;
    // A misspelt name in double quotes would otherwise be read as text.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
    Ok(connection)
}
