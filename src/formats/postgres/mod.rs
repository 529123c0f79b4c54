//! PostgreSQL databases.

mod connect;
mod copy;
mod fit;
mod read;
mod settings;
mod tls;
mod types;
mod write;

pub use read::open;
pub use write::{Databases, create};

use super::table::sql::quote;

/// The server would cut a longer name.
const MAX_NAME_BYTES: usize = 63;

/// A table's name in quotes. What stands before its first dot is the schema.
fn quote_table(name: &str) -> String {
    name.split_once('.').map_or_else(|| quote(name), |(schema, table)| format!("{}.{}", quote(schema), quote(table)))
}
