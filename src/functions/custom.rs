//! Functions that the embedding program writes in Rust.
//!
//! Each is declared to the checker as a function of a module of its own, whose body is a call of [`CUSTOM`] with the
//! function's number and arguments. So its signature is read, and its calls are checked, as a script's own would be.

use std::fmt;
use std::sync::Arc;

use super::call::{Finished, entry};
use super::{Body, Builtin, Call, Effect, Native, Returns};
use crate::value::{Cell, Fault, Type, Value, write_visibly};

/// The error of a program's own function or closure.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// A site's own routines, for scripts to call by name.
///
/// ```
/// use xfm::{Functions, Job, Run, Value};
///
/// let functions = Functions::new().pure("Initials(name VarChar) VarChar(3)", |arguments| {
///     let name: String = arguments[0].get()?;
///     Ok(name.split(' ').filter_map(|word| word.chars().next()).collect::<String>())
/// });
/// let script = r#"generate one from 1 to 1; transformer T from one { output out { Short = Initials("Ada Lovelace"); } }"#;
/// let links = Job::compile_with(script, "job.xfm", &functions)?.collect(Run::new())?;
/// assert_eq!(links["out"][0].get::<String>("Short")?, "AL");
/// # Ok::<(), xfm::BoxError>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Functions(pub(crate) Vec<Custom>);

#[derive(Clone)]
pub struct Custom {
    pub signature: String,
    pure: bool,
    body: Arc<Closure>,
}

type Closure = dyn Fn(&[Value]) -> Result<Value, BoxError> + Send + Sync;

impl Functions {
    /// No functions.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a function whose result depends only on its arguments. It may be called on several threads at once, and only
    /// once for a result that is needed twice.
    ///
    /// `signature` is written as in a script, with the type of the result: `Rate(day Date, code VarChar) Decimal(9,4)`.
    /// `body` gets arguments of those types, NULLs included. Its result is assigned to the result's type, and its error
    /// fails the row.
    pub fn pure<T: Into<Value>>(
        self,
        signature: impl Into<String>,
        body: impl Fn(&[Value]) -> Result<T, BoxError> + Send + Sync + 'static,
    ) -> Self {
        self.with(signature.into(), true, body)
    }

    /// As [`pure`](Self::pure), for a function that counts, logs or remembers. It is called each time that a script
    /// reaches it, in the order of the rows.
    pub fn stateful<T: Into<Value>>(
        self,
        signature: impl Into<String>,
        body: impl Fn(&[Value]) -> Result<T, BoxError> + Send + Sync + 'static,
    ) -> Self {
        self.with(signature.into(), false, body)
    }

    fn with<T: Into<Value>>(
        mut self,
        signature: String,
        pure: bool,
        body: impl Fn(&[Value]) -> Result<T, BoxError> + Send + Sync + 'static,
    ) -> Self {
        self.0.push(Custom { signature, pure, body: Arc::new(move |arguments| body(arguments).map(T::into)) });
        self
    }
}

impl Custom {
    /// What its calls are compiled as.
    pub fn builtin(&self) -> (&'static Builtin, &'static Native) {
        static PURE: Builtin = Builtin::new("custom", Body::Native(CUSTOM));
        static STATEFUL: Builtin = Builtin::new("custom", Body::Native(CUSTOM)).effect(Effect::Stateful);
        (if self.pure { &PURE } else { &STATEFUL }, &CUSTOM)
    }

    /// Its message may quote the data.
    fn fault(&self, error: &dyn fmt::Display) -> Fault {
        let mut message = format!("{}: ", self.signature.split('(').next().unwrap_or_default().trim());
        write_visibly(&mut message, error.to_string().chars());
        Fault::invalid(message)
    }
}

impl fmt::Debug for Custom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.signature)
    }
}

/// The checker takes the types from the function's signature, and not from here.
const CUSTOM: Native = Native { params: &[], returns: Returns::Type(Type::Null), call: entry!(call_custom) };

fn call_custom(call: &mut Call<'_>) -> Result<Cell, Fault> {
    let value = |&(register, ty): &(u32, Type)| {
        let cell = call.registers[register as usize];
        Value::new(ty, cell, if ty.is_held_as_text() { call.texts.get(cell) } else { "" })
    };
    let values: Vec<Value> = call.arguments.iter().map(value).collect();
    let function = &call.environment.run.functions.0[values[0].cell().int() as usize];
    let result = (function.body)(&values[1..]).map_err(|error| function.fault(&error))?;
    let result = result.convert(call.result).map_err(|fault| function.fault(&fault.message()))?;
    if result.is_null() || !call.result.is_held_as_text() {
        return Ok(result.cell());
    }
    call.out.push_str(result.text());
    call.complete(Finished::Built)
}
