//! The modules of `stdlib/`, which are part of the binary.

macro_rules! modules {
    ($($name:literal),*) => {
        &[$((concat!("std/", $name), include_str!(concat!("../../stdlib/", $name, ".xfm")))),*]
    };
}

/// The name that `use` takes, and the module's text.
pub const MODULES: &[(&str, &str)] = modules!["checks", "convert", "dates", "geo", "text"];
