//! The functions that deal with the job rather than with a value, and those that need IBM's engine.

use std::convert::Infallible;
use std::env::{self, VarError};

use super::builtin::native;
use super::kinds::{Built, Env, Int, Never, Nullable, Optional, Out, Scratch, Text};
use super::{Body, Builtin, Effect, Environment};
use crate::value::{Fault, FaultKind, quoted, write_visibly};

pub const BUILTINS: &[Builtin] = &[
    Builtin::new("ForceError", native!(stop(message: Nullable<Text>) -> Never))
        .doc("Stops the job with the message, even if it has a reject link. It may be a branch of any `If`.")
        .effect(Effect::Stateful)
        .examples(&[(r#"If 1 > 2 Then ForceError("no") Else 5"#, "5"), (r#"ForceError("bad batch")"#, "fails")]),
    Builtin::new(
        "PrintMessage",
        native!((|message, line, job| log("", message, line, job))(message: Text, line: Scratch<String>, job: Env) -> Int),
    )
    .doc("Writes a line to standard error, and gives 0.")
    .effect(Effect::Stateful)
    .examples(&[(r#"PrintMessage("halfway")"#, "0")]),
    Builtin::new(
        "PrintWarning",
        native!((|message, line, job| log("warning: ", message, line, job))(
            message: Text, line: Scratch<String>, job: Env
        ) -> Int),
    )
    .doc("As `PrintMessage`, marked as a warning.")
    .effect(Effect::Stateful)
    .examples(&[(r#"PrintWarning("no rate for today")"#, "0")]),
    Builtin::new("SetUserStatus", native!(set_status(status: Text, last: Scratch<Status>, job: Env) -> Int))
        .doc("Writes `user status: ` and the text to standard error when the text has changed, and gives 0.")
        .unconfirmed("the result")
        .effect(Effect::Stateful)
        .examples(&[(r#"SetUserStatus("loaded")"#, "0")]),
    Builtin::new("GetEnvironment", native!(environment_variable(name: Text, fallback: Text = "", out: Out) -> Built))
        .doc("The value of an environment variable, or `fallback` if it is not set.")
        .unconfirmed("the meaning of the second argument")
        .examples(&[(r#"GetEnvironment("XFM_EXAMPLE_UNSET", "none")"#, "none")]),
    Builtin::new("GetNumOfPartitions", native!((|job: &mut Environment| job.run.partitions)(job: Env) -> Int))
        .doc("The same as `@NUMPARTITIONS`.")
        .examples(&[("GetNumOfPartitions()", "1")]),
    Builtin::new("GetPartitionNum", native!((|job: &mut Environment| job.run.partition)(job: Env) -> Int))
        .doc("The same as `@PARTITIONNUM`.")
        .examples(&[("GetPartitionNum()", "0")]),
    Builtin::new("NextSurrogateKey", native!(next_key(job: Env) -> Int))
        .doc(
            "The transformer's option `first_key`, and one more on each later call. Nothing is kept between runs, so \
             set `first_key` from a parameter to go on where the last run ended.",
        )
        .effect(Effect::Stateful)
        .examples(&[(r#"NextSurrogateKey() : "," : NextSurrogateKey()"#, "1,2")]),
    Builtin::new("StringToUString", native!((|text, _| text)(text: Text, map: Optional<Text>) -> Text))
        .aliases(&["UStringToString"])
        .doc("The text, unchanged. All text in xfm is Unicode, and a file's `encoding` says how it is stored.")
        .examples(&[(r#"StringToUString("Zürich", "UTF-8")"#, "Zürich")]),
    Builtin::new(
        "NextSKChain",
        Body::Unavailable {
            instead: "sort by key and date, and write `If LastRowInGroup(key) Then last Else NextValue(surrogate)`",
        },
    )
    .doc("Follows a chain of rows inside DataStage's Slowly Changing Dimension stage."),
    Builtin::new(
        "PrevSKChain",
        Body::Unavailable {
            instead: "sort by key and date, and write `If FirstRowInGroup(key) Then first Else PreviousValue(surrogate)`",
        },
    )
    .doc("Follows a chain of rows backward inside DataStage's Slowly Changing Dimension stage."),
    Builtin::new("SendCustomReport", Body::Unavailable { instead: "use `PrintMessage`" })
        .aliases(&["SendCustomInstanceReport", "SetCustomMetadataInfo", "SetCustomSummaryInfo"])
        .doc("Sends information to DataStage's job monitor, which xfm does not have."),
    Builtin::new(
        "IsInt32InbandNull",
        Body::Unavailable { instead: "give the source column `with (null = \"...\")`, and test it with `IsNull`" },
    )
    .aliases(&["IsInt16InbandNull", "IsInt64InbandNull", "IsSfloatInbandNull", "IsDfloatInbandNull", "IsStringInbandNull"])
    .doc("Tests for the ordinary value that IBM's engine uses in place of NULL. In xfm no value stands for NULL."),
];

#[derive(Default)]
struct Status {
    text: String,
    line: String,
}

fn stop(message: Option<&str>) -> Result<Infallible, Fault> {
    let mut shown = String::new();
    write_visibly(&mut shown, message.unwrap_or("ForceError was called, with a NULL message").chars());
    Err(Fault::new(FaultKind::Fatal, shown))
}

fn log(prefix: &str, message: &str, line: &mut String, job: &Environment) -> i64 {
    prefix.clone_into(line);
    write_visibly(line, message.chars());
    (job.run.log)(line);
    0
}

fn set_status(status: &str, last: &mut Status, job: &Environment) -> i64 {
    if last.text == status {
        return 0;
    }
    status.clone_into(&mut last.text);
    log("user status: ", status, &mut last.line, job)
}

fn environment_variable(name: &str, fallback: &str, out: &mut String) -> Result<(), Fault> {
    match env::var(name) {
        Ok(value) => out.push_str(&value),
        Err(VarError::NotPresent) => out.push_str(fallback),
        Err(VarError::NotUnicode(_)) => {
            return Err(Fault::invalid(format!("the value of {} is not UTF-8", quoted(name))));
        }
    }
    Ok(())
}

fn next_key(job: &mut Environment) -> Result<i64, Fault> {
    let key = job.surrogate_key.unwrap_or(0).checked_add(job.run.partitions);
    job.surrogate_key = key.or(job.surrogate_key);
    key.ok_or_else(|| Fault::new(FaultKind::Limit, "the surrogate keys have passed the largest BigInt"))
}
