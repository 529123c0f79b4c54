//! Imports point one way: down the table of modules in `docs/architecture.md`.

use std::fs;

use regex::Regex;
use walkdir::WalkDir;

use crate::workdir::project_root;

#[test]
fn a_module_uses_only_those_above_it() {
    let page = fs::read_to_string(project_root().join("docs/architecture.md")).unwrap();
    let table = page.split("## ").find(|section| section.starts_with("Modules")).unwrap();
    let layers: Vec<&str> = table.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    let layer = |module: &str| layers.iter().position(|name| *name == module);
    let (source, import) = (project_root().join("src"), Regex::new(r"crate::(\w+)").unwrap());

    let mut breaches = Vec::new();
    for file in WalkDir::new(&source).into_iter().map(|entry| entry.unwrap().into_path()).filter(|it| it.is_file()) {
        let path = file.strip_prefix(&source).unwrap().with_extension("");
        let module = path.iter().next().unwrap().to_str().unwrap();
        if ["lib", "main"].contains(&module) || path.iter().any(|part| part == "tests") {
            continue;
        }
        let Some(own) = layer(module) else { panic!("the table lacks `{module}`") };
        let text = fs::read_to_string(&file).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
        for used in lines.flat_map(|line| import.captures_iter(line)) {
            if layer(&used[1]).is_some_and(|used| used > own) {
                breaches.push(format!("{} uses {}", path.display(), &used[0]));
            }
        }
    }
    assert!(breaches.is_empty(), "{breaches:#?}");
}
