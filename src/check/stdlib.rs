//! The modules of `stdlib/`, which are part of the binary.

use std::sync::LazyLock;

use hashbrown::HashMap;
use xfm_grammar::ast::Item;

use super::fold;

macro_rules! modules {
    ($($name:literal),*) => {
        &[$((concat!("std/", $name), include_str!(concat!("../../stdlib/", $name, ".xfm")))),*]
    };
}

/// The name that `use` takes, and the module's text.
pub const MODULES: &[(&str, &str)] = modules!["checks", "convert", "dates", "geo", "text"];

/// The module that has a function of this name.
pub fn module_with(function: &str) -> Option<&'static str> {
    static HOMES: LazyLock<HashMap<String, &str>> = LazyLock::new(|| {
        let items = MODULES.iter().flat_map(|&(module, text)| {
            xfm_grammar::parse_script(text).script.items.into_iter().map(move |item| (item, module))
        });
        let home = |(item, module)| {
            if let Item::Function(found) = item { Some((fold(&found.name.text), module)) } else { None }
        };
        items.filter_map(home).collect()
    });
    HOMES.get(&fold(function)).copied()
}
