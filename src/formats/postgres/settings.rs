//! Where and how to connect, from a URL and from the variables and files that `psql` would use.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::flow::Failure;
use crate::formats::table::address::{Address, decode};
use crate::formats::table::sql;

/// Each setting of a connection, and the variable that gives it when the URL does not.
const VARIABLES: [(&str, &str); 14] = [
    ("host", "PGHOST"),
    ("port", "PGPORT"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("passfile", "PGPASSFILE"),
    ("dbname", "PGDATABASE"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
];

/// It is not `Debug`, since it holds the password.
pub struct Settings(BTreeMap<&'static str, String>);

impl Settings {
    pub fn parse(location: &str) -> Result<(Self, Address<'_>), Failure> {
        Self::with_variables(location, |name| std::env::var(name).ok())
    }

    pub fn with_variables(
        location: &str,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<(Self, Address<'_>), Failure> {
        let known: Vec<_> = sql::SETTINGS.into_iter().chain(VARIABLES.map(|(name, _)| name)).collect();
        let address = Address::parse(location, &known)?;
        // In a malformed URL there is no telling which part is the password, so none of it is repeated.
        let parts = url_parts(address.place).ok_or_else(|| {
            let failure = Failure::new("the PostgreSQL URL cannot be understood");
            failure.help("its form is postgres://USER@HOST:PORT/DATABASE?table=TABLE")
        })?;
        let mut settings = BTreeMap::new();
        for (name, variable_name) in VARIABLES {
            let in_url =
                parts.iter().find(|(part, value)| *part == name && !value.is_empty()).map(|(_, value)| value.as_str());
            let value = address.setting(name).or(in_url).map(str::to_owned).or_else(|| variable(variable_name));
            settings.extend(value.filter(|value| !value.is_empty()).map(|value| (name, value)));
        }
        let local = ["/var/run/postgresql", "/tmp"]
            .into_iter()
            .find(|folder| cfg!(unix) && std::path::Path::new(folder).is_dir());
        settings.entry("host").or_insert_with(|| local.unwrap_or("localhost").into());
        settings.entry("port").or_insert_with(|| "5432".into());
        if let Some(user) = settings.get("user").cloned().or_else(|| variable("USER")).or_else(|| variable("USERNAME"))
        {
            settings.entry("dbname").or_insert_with(|| user.clone());
            settings.insert("user", user);
        }
        Ok((Self(settings), address))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// How messages name the database. Targets that agree in this share a transaction.
    pub fn name(&self) -> String {
        let [user, host, port, database] = ["user", "host", "port", "dbname"].map(|name| self.get(name).unwrap_or(""));
        format!("postgres://{user}@{host}:{port}/{database}")
    }

    /// Whether the connection stays on this machine.
    pub fn is_local(&self) -> bool {
        let host = self.get("host").unwrap_or("");
        self.is_socket()
            || host == "localhost"
            || host.parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback())
    }

    pub fn is_socket(&self) -> bool {
        self.get("host").is_some_and(|host| host.starts_with('/'))
    }

    /// The file that a setting names, or else the one at `usual` in the home folder, if it is there.
    pub fn file(&self, name: &str, usual: &str) -> Option<PathBuf> {
        self.get(name)
            .map(PathBuf::from)
            .or_else(|| Some(std::env::home_dir()?.join(usual)).filter(|path| path.is_file()))
    }

    pub fn password(&self) -> Option<String> {
        let from_file = || self.password_in(&std::fs::read_to_string(self.file("passfile", ".pgpass")?).ok()?);
        self.get("password").map(str::to_owned).or_else(from_file)
    }

    /// The password on the first `host:port:database:user:password` line that matches.
    fn password_in(&self, file: &str) -> Option<String> {
        let mut wanted = ["host", "port", "dbname", "user"].map(|name| self.get(name).unwrap_or(""));
        wanted[0] = if self.is_socket() { "localhost" } else { wanted[0] };
        file.lines().filter(|line| !line.starts_with('#')).find_map(|line| {
            let (mut fields, mut characters) = (vec![String::new()], line.chars());
            while let Some(character) = characters.next() {
                match character {
                    ':' => fields.push(String::new()),
                    '\\' => fields.last_mut()?.extend(characters.next()),
                    _ => fields.last_mut()?.push(character),
                }
            }
            let matches = fields.iter().zip(wanted).all(|(field, wanted)| field == "*" || field == wanted);
            fields.into_iter().nth(4).filter(|_| matches)
        })
    }
}

/// A password need not be escaped: it reaches to the last `@`.
fn url_parts(url: &str) -> Option<[(&'static str, String); 5]> {
    let rest = url.split_once("://")?.1;
    let (login, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let (server, database) = rest.split_once('/').unwrap_or((rest, ""));
    let (host, port) = server.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).unwrap_or((server, ""));
    port.bytes().all(|byte| byte.is_ascii_digit()).then_some(())?;
    Some([
        ("user", decode(user)?),
        ("password", decode(password)?),
        ("host", decode(host.trim_matches(['[', ']']))?),
        ("port", port.to_owned()),
        ("dbname", decode(database)?),
    ])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(url: &str) -> Settings {
        let variables = [("PGPORT", "6000"), ("PGUSER", "bob"), ("PGHOST", "db.example")];
        let variable =
            |name: &str| variables.iter().find(|(known, _)| *known == name).map(|(_, value)| value.to_string());
        Settings::with_variables(url, variable).unwrap().0
    }

    #[test]
    fn the_url_wins_over_the_variables() {
        assert_eq!(settings("postgres://").name(), "postgres://bob@db.example:6000/bob");
        let given = settings("postgresql://ann:p@/s%20:@[::1]:7/shop?table=t&sslmode=require");
        assert_eq!(given.name(), "postgres://ann@::1:7/shop");
        assert_eq!((given.get("password"), given.get("sslmode")), (Some("p@/s :"), Some("require")));
        assert!(given.is_local() && !settings("postgres://").is_local());
    }

    #[test]
    fn the_password_file_is_matched_line_by_line() {
        let file = "# note\nother:*:*:*:wrong\ndb.example:*:shop:bob:a\\:b\n*:*:*:*:last";
        assert_eq!(settings("postgres:///shop").password_in(file).as_deref(), Some("a:b"));
        assert_eq!(settings("postgres:///books").password_in(file).as_deref(), Some("last"));
    }
}
