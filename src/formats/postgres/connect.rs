//! A blocking connection, which any one thread at a time can use.

use std::error::Error;
use std::time::Duration;

use tokio::runtime::Runtime;
use tokio_postgres::config::ChannelBinding;
use tokio_postgres::{Client, Config, Row};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::settings::Settings;
use super::tls;
use crate::flow::Failure;

const CONNECT_SECONDS: u64 = 30;
/// A peer that has gone without a word is noticed within a few minutes.
const KEEPALIVE: Duration = Duration::from_secs(30);

/// Dropping it closes the socket, upon which the server rolls back.
pub struct Connection {
    pub client: Client,
    runtime: Runtime,
}

impl Connection {
    pub fn open(settings: &Settings) -> Result<Self, Failure> {
        Self::try_open(settings).map_err(|error| {
            let why = explain(&*error);
            let failure = Failure::cannot(format_args!("connect to {}", settings.name()), &why);
            match why {
                _ if why.contains("certificate") => failure
                    .help("name the server's authority with `sslrootcert=FILE`, and the host as its certificate does"),
                _ if why.contains("TLS") => {
                    failure.help("on a network that you trust, `sslmode=disable` connects without TLS")
                }
                _ if why.contains("password") => failure.help("give the password in PGPASSWORD or ~/.pgpass"),
                _ => failure,
            }
        })
    }

    fn try_open(settings: &Settings) -> Result<Self, Box<dyn Error>> {
        let (ssl_mode, tls) = tls::configure(settings)?;
        let mut config = Config::new();
        config.ssl_mode(ssl_mode).keepalives_idle(KEEPALIVE).keepalives_interval(KEEPALIVE);
        config.host(settings.get("host").unwrap_or_default());
        config.port(
            settings.get("port").unwrap_or_default().parse().map_err(|_| "the port is not a number up to 65535")?,
        );
        config.application_name(settings.get("application_name").unwrap_or("xfm"));
        settings.get("user").map(|user| config.user(user));
        settings.get("dbname").map(|database| config.dbname(database));
        settings.get("options").map(|options| config.options(options));
        settings.password().map(|password| config.password(password));
        config.channel_binding(match settings.get("channel_binding") {
            None | Some("prefer") => ChannelBinding::Prefer,
            Some("disable") => ChannelBinding::Disable,
            Some(_) => ChannelBinding::Require,
        });
        let seconds = settings
            .get("connect_timeout")
            .map_or(Ok(CONNECT_SECONDS), str::parse)
            .map_err(|_| "`connect_timeout` is not a number")?;
        let limit = if seconds == 0 { Duration::MAX } else { Duration::from_secs(seconds) };

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let connecting = async { tokio::time::timeout(limit, config.connect(MakeRustlsConnect::new(tls))).await };
        let (client, socket) =
            runtime.block_on(connecting).map_err(|_| format!("no answer in {seconds} seconds"))??;
        runtime.spawn(socket);
        let connection = Self { client, runtime };
        // xfm's timestamps have no zone. Those of the database that do are read and written in UTC.
        connection.execute("SET TimeZone = 'UTC'; SET standard_conforming_strings = on")?;
        Ok(connection)
    }

    /// Data moves only while a thread waits here.
    pub fn wait<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.block_on(work)
    }

    /// The schema and name of a table: in the given spelling, or else in lower case, or else in any case.
    pub fn find_table(&self, name: &str) -> Result<Option<(String, String)>, Box<dyn Error>> {
        let select =
            "SELECT nspname::text, relname::text FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace";
        let as_spelled = format!("{select} WHERE pg_class.oid = coalesce(to_regclass($1), to_regclass($2))");
        let spellings = [name, &name.to_ascii_lowercase()].map(super::quote_table);
        let mut found = self.wait(self.client.query(&as_spelled, &[&spellings[0], &spellings[1]]))?;
        if found.is_empty() {
            let in_any_case = format!(
                "{select} WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND (lower(nspname || '.' || relname) = lower($1) \
                 OR lower(relname::text) = lower($1) AND pg_table_is_visible(pg_class.oid)) ORDER BY 1, 2"
            );
            found = self.wait(self.client.query(&in_any_case, &[&name]))?;
        }
        let names = |row: &Row| Ok::<(String, String), tokio_postgres::Error>((row.try_get(0)?, row.try_get(1)?));
        match &found.iter().map(names).collect::<Result<Vec<_>, _>>()?[..] {
            [one, other, ..] => {
                Err(format!("the table could be `{}.{}` or `{}.{}`", one.0, one.1, other.0, other.1).into())
            }
            only => Ok(only.first().cloned()),
        }
    }

    pub fn execute(&self, statements: &str) -> Result<(), tokio_postgres::Error> {
        self.wait(self.client.batch_execute(statements))
    }
}

/// The server's own words if it has any, and else the whole chain of causes.
pub fn explain(error: &(dyn Error + 'static)) -> String {
    match error.downcast_ref::<tokio_postgres::Error>().and_then(tokio_postgres::Error::as_db_error) {
        Some(said) => [said.message()].into_iter().chain(said.detail()).collect::<Vec<_>>().join(": "),
        None => std::iter::successors(Some(error), |&error| error.source())
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(": "),
    }
}
