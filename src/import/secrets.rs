//! Recognises passwords in the few kinds of free text that an import repeats: SQL, descriptions and defaults.
//!
//! Connection properties and the arguments of routines are never repeated at all.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

const VALUE: &str = r#"(?:'[^']*'|"[^"]*"|[^\s;,)&]+)"#;

/// Group 1, 2 or 3 is what introduces the secret, and is kept.
static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let introduced = r"(?:password|passwd|pwd|secret|api_?key)\w*\s*[=:]\s*|identified\s+by\s+";
    let pattern = format!(
        r#"(?i-u:({introduced})){VALUE}|(?i-u:(password\s+))'[^']*'|(://[^/:@ ]+:)[^@ ]+@|\{{(?:iis|dsnext)enc\}}\S+"#
    );
    Regex::new(&pattern).expect("the pattern is valid")
});

/// Whether a parameter or property of this name is likely to hold a password.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["password", "passwd", "passphrase", "pwd", "pswd", "secret", "apikey", "api_key", "token"]
        .iter()
        .any(|word| name.contains(word))
        || name.ends_with("pass")
        || name.ends_with("pw")
}

pub fn holds_secret(text: &str) -> bool {
    SECRET.is_match(text)
}

pub fn redact(text: &str) -> Cow<'_, str> {
    SECRET.replace_all(text, "${1}${2}${3}***")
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
    }

    #[test]
    fn a_column_called_password_is_no_secret() {
        assert!(!holds_secret("SELECT password FROM users"));
        assert!(!is_secret_name("PassengerFile"));
        assert!(is_secret_name("$TGTPWD"));
    }
}
