//! Any bytes as a DataStage export, from reading them to checking the scripts that they give.

#![no_main]

libfuzzer_sys::fuzz_target!(|export: &[u8]| {
    for (report, script) in xfm::internals::convert_export(export, "job").unwrap_or_default() {
        if report.status == xfm::internals::Status::Complete {
            xfm::Job::compile(&script.unwrap()).unwrap();
        }
    }
});
