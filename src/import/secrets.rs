//! Recognises passwords in the few kinds of free text that an import repeats: SQL, descriptions and defaults.
//!
//! Connection properties and the arguments of routines are never repeated at all.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

const VALUE: &str = r#"(?:'[^']*'|"[^"]*"|[^\s;,)&]+)"#;

/// Each form has one group, which is what introduces the secret, and is kept.
static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let introduced = r"(?:passw|pwd|secret|api_?key)\w*\s*[=:]\s*|identified\s+by\s+|-password\s+";
    let oracle_client = r"\b(?:sqlplus|sqlldr|expdp|impdp|conn|connect|userid)[\s=]+(?:-\w+\s+)*\w+/";
    let forms = [
        format!(r"(?i-u:({introduced}|{oracle_client}|\.logon\s+[\w./]+\s*,\s*)){VALUE}"),
        r"(?i-u:(password\s+))'[^']*'".to_owned(),
        r"(://[^/:@ ]+:)[^@ ]+@".to_owned(),
        // Oracle's user/password@database, but not the end of a path.
        r#"((?:^|[\s'"=(:,;])[\w$#.]+/)(?:"[^"]*"|[^\s/]+)@"#.to_owned(),
        // DB2's, but not a join's USING (column).
        format!(r#"((?i:\buser)\s+\S+\s+(?i:using)\s+)(?:'[^']*'|"[^"]*"|[^\s;(]{VALUE}?)"#),
        r"\{(?:iis|dsnext)enc\}\S+".to_owned(),
    ];
    Regex::new(&forms.join("|")).expect("the pattern is valid")
});

static LITERAL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""[^"]*"|'[^']*'"#).expect("the pattern is valid"));

/// Whether a parameter or property of this name is likely to hold a password.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["passw", "kennwort", "credential", "passphrase", "pwd", "pswd", "secret", "apikey", "api_key", "token"]
        .iter()
        .any(|word| name.contains(word))
        || name.ends_with("pass")
        || name.ends_with("pw")
}

pub fn holds_secret(text: &str) -> bool {
    SECRET.is_match(text)
}

/// Whether a text literal of this expression holds a password.
pub fn has_secret_literal(expression: &str) -> bool {
    LITERAL.find_iter(expression).any(|literal| holds_secret(&literal.as_str()[1..literal.len() - 1]))
}

pub fn redact(text: &str) -> Cow<'_, str> {
    SECRET.replace_all(text, "${1}${2}${3}${4}${5}***")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passwords_are_taken_out_of_text() {
        assert_eq!(redact("CONNECT TO x IDENTIFIED BY tiger;"), "CONNECT TO x IDENTIFIED BY ***;");
        assert_eq!(redact("OPENROWSET('uid=a;PWD=tiger;db=x')"), "OPENROWSET('uid=a;PWD=***;db=x')");
        assert_eq!(redact("with password 'a b'"), "with password ***");
        assert_eq!(redact("ftp://ann:tiger@files/x"), "ftp://ann:***files/x");
        assert_eq!(redact("x {iisenc}AbC== y"), "x *** y");
        assert_eq!(redact("login scott/ti@ger@orcl"), "login scott/***orcl");
        assert_eq!(redact("jdbc:oracle:thin:scott/tiger@db"), "jdbc:oracle:thin:scott/***db");
        assert_eq!(redact("sqlplus -s scott/tiger"), "sqlplus -s scott/***");
        assert_eq!(redact("connect to db USER u USING tiger; x"), "connect to db USER u USING ***; x");
        assert_eq!(redact(".LOGON host/ann,tiger;"), ".LOGON host/ann,***;");
    }

    #[test]
    fn a_column_called_password_is_no_secret() {
        assert!(!holds_secret("SELECT password FROM users"));
        assert!(!holds_secret("SELECT a/b FROM t@link JOIN user u USING (id)"));
        assert!(!holds_secret("/data/in/ann@home.csv"));
        assert!(!has_secret_literal(r#""password=" : Word : ";""#));
        assert!(!is_secret_name("PassengerFile"));
        assert!(is_secret_name("$TGTPWD"));
    }
}
