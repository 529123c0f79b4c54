//! Any text, as an expression and as a script, from the lexer to bytecode. Every message is drawn.

#![no_main]

use std::collections::BTreeSet;
use std::sync::Arc;

use xfm::{Job, Run};
use xfm_grammar::ast::Item;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Err(error) = xfm::eval(text, &Run::new()) {
        error.render(false);
    }
    if !uses_a_file(text)
        && let Err(error) = compile(text)
    {
        error.render(false);
    }
});

fn uses_a_file(text: &str) -> bool {
    let items = xfm_grammar::parse_script(text).script.items;
    items.iter().any(|item| matches!(item, Item::Use(used) if !used.path.value.starts_with("std/")))
}

/// Bytecode is only made for a run. This one has its files in a scratch folder, whatever the script says, and is
/// interrupted before its first row.
fn compile(text: &str) -> Result<(), xfm::Error> {
    let job = Job::compile(text)?;
    job.check().render(false);
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("in.txt");
    std::fs::write(&input, header_of_every_name(text)).unwrap();
    let run = Run::new().only_input(input.to_str().unwrap()).out_dir(folder.path());
    job.run(run.threads(1).interrupt(Arc::new(true.into()))).map(drop)
}

fn header_of_every_name(text: &str) -> String {
    let names = xfm_grammar::tokens(text).filter(|token| token.kind.is_name());
    let names: BTreeSet<_> = names.map(|token| token.text(text).trim_matches('`').to_lowercase()).collect();
    Vec::from_iter(names).join(",")
}
