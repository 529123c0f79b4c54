//! What a declaration of a built-in says.

use super::Intrinsic;
use super::call::Entry;
use crate::value::{Fault, Type};

#[derive(Debug)]
pub struct Builtin {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub doc: &'static str,
    /// What no source confirms about DataStage's function, or "".
    pub unconfirmed: &'static str,
    pub examples: &'static [Example],
    pub effect: Effect,
    pub body: Body,
}

/// An expression, and what `xfm eval` prints for it: `NULL` for NULL, and `fails` for one that fails its row.
pub type Example = (&'static str, &'static str);

/// What the compiler may do with a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The same arguments give the same result throughout a run: it may be folded, shared and hoisted.
    Pure,
    /// Pure, unless the transformer reads `StatusCode()`.
    SetsStatus,
    /// Reads what the last [`SetsStatus`](Self::SetsStatus) call left.
    ReadsStatus,
    /// Runs every time it is reached, in row order.
    Stateful,
}

#[derive(Debug)]
pub enum Body {
    Native(Native),
    /// Its type depends on its arguments, or it looks at rows, so the checker builds it.
    Intrinsic(Intrinsic),
    /// It has no meaning outside IBM's engine, and a call is a compile error.
    Unavailable {
        instead: &'static str,
    },
}

/// A function written in Rust. [`native!`] makes one.
#[derive(Debug)]
pub struct Native {
    pub params: &'static [Param],
    pub returns: Returns,
    pub call: Entry,
}

#[derive(Debug)]
pub struct Param {
    pub name: &'static str,
    pub kind: ParamKind,
    /// The text that stands for the argument when it is left out.
    pub default: Option<&'static str>,
}

/// Finds the fault in a literal argument, or gives a warning about it.
pub type Vet = fn(&str) -> Result<Option<String>, Fault>;

#[derive(Clone, Copy, Debug)]
pub struct ParamKind {
    pub takes: Takes,
    /// Whether it may be left out though it has no default.
    pub optional: bool,
    /// Whether the function sees NULL. Otherwise a NULL argument gives NULL without a call.
    pub nullable: bool,
    pub vet: Option<Vet>,
    /// Words that may be written without quotes, as in `Compare(a, b, L)`.
    pub bare_words: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// A value converted to this type.
    Type(Type),
    /// A number of any type, or text, with all its digits.
    Exact,
    /// No argument: the VM supplies something.
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Returns {
    /// A time or timestamp with [`Fraction::WhenPresent`](crate::value::Fraction) gets six decimals if an argument has.
    Type(Type),
    /// A decimal of the type of the column or variable that receives it, else of this scale.
    TargetDecimal { scale: u8 },
    /// A decimal whose scale is the argument at this index if that is a literal, else that of the first argument.
    DecimalWithPlaces { argument: usize },
}

impl Builtin {
    pub const fn new(name: &'static str, body: Body) -> Self {
        Self { name, aliases: &[], doc: "", unconfirmed: "", examples: &[], effect: Effect::Pure, body }
    }

    pub const fn aliases(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    pub const fn doc(self, doc: &'static str) -> Self {
        Self { doc, ..self }
    }

    pub const fn unconfirmed(self, unconfirmed: &'static str) -> Self {
        Self { unconfirmed, ..self }
    }

    pub const fn examples(self, examples: &'static [Example]) -> Self {
        Self { examples, ..self }
    }

    pub const fn effect(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }

    /// Each argument as the reference shows it: `length integer`, or `[count integer = 1]`.
    pub fn argument_labels(&self) -> Vec<String> {
        match &self.body {
            Body::Native(native) => native.arguments().map(Param::label).collect(),
            Body::Intrinsic(intrinsic) => intrinsic.arguments().iter().map(|&label| label.to_owned()).collect(),
            Body::Unavailable { .. } => Vec::new(),
        }
    }

    /// `Left(text text, length integer)`, without the result.
    pub fn signature(&self) -> String {
        format!("{}({})", self.name, self.argument_labels().join(", "))
    }
}

impl Native {
    /// The parameters that a script gives.
    pub fn arguments(&self) -> impl Iterator<Item = &'static Param> + Clone + use<> {
        self.params.iter().filter(|param| param.kind.takes != Takes::Nothing)
    }
}

impl Param {
    pub fn is_required(&self) -> bool {
        self.default.is_none() && !self.kind.optional
    }

    fn label(&self) -> String {
        let (ty, is_text) = match self.kind.takes {
            Takes::Type(ty) => (ty.to_string(), !ty.is_number()),
            Takes::Exact | Takes::Nothing => ("Decimal".to_owned(), false),
        };
        match self.default {
            Some(default) if is_text => format!("[{} {ty} = \"{default}\"]", self.name),
            Some(default) => format!("[{} {ty} = {default}]", self.name),
            None if self.kind.optional => format!("[{} {ty}]", self.name),
            None => format!("{} {ty}", self.name),
        }
    }
}

impl ParamKind {
    pub const fn new(takes: Takes) -> Self {
        Self { takes, optional: false, nullable: false, vet: None, bare_words: &[] }
    }
}

/// Gives a Rust function its signature and its VM adapter, and fails to compile if the two disagree.
///
/// `native!(field(text: Text, number: Int, count: Int = "1") -> Text)` names each parameter with one of the
/// [`kinds`](super::kinds). The function may return the kind's value or a `Result` of it. A closure in brackets may
/// stand for its name.
macro_rules! native {
    ($function:tt($($name:ident: $kind:ty $(= $default:literal)?),*) -> $returns:ty) => {
        $crate::functions::Body::Native($crate::functions::Native {
            params: &[$($crate::functions::Param {
                name: stringify!($name),
                kind: <$kind as $crate::functions::kinds::Parameter>::KIND,
                default: $crate::functions::builtin::native!(@default $($default)?),
            }),*],
            returns: <$returns as $crate::functions::kinds::Output>::RETURNS,
            call: $crate::functions::call::entry!(#[inline(always)] |call| {
                use $crate::functions::kinds::{Outcome, Output};
                #[allow(unused_mut, reason = "a function may have no parameters")]
                let mut reader = call.reader();
                $(let Some($name) = reader.next::<$kind>()? else { return Ok($crate::value::Cell::NULL) };)*
                let (result, finish) = (reader.finisher(), $function($($name),*));
                let value = Outcome::<<$returns as Output>::Value<'_>>::into_result(finish)?;
                let finished = <$returns as Output>::finish(value, result)?;
                call.complete(finished)
            }),
        })
    };
    (@default) => { None };
    (@default $default:literal) => { Some($default) };
}
pub(super) use native;
