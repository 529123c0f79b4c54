//! The syntax tree: what a script says, before any name or type is looked at.
//!
//! Brackets, comments and the spelling of numbers are kept. `Else If` chains and runs of one
//! precedence level are flat, and true nesting is limited by [`MAX_DEPTH`](crate::MAX_DEPTH), so
//! a tree can be walked by recursion.

use std::ops::Range;

/// A range of bytes in the text that was parsed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Self {
        Self::new(self.start, last.end)
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

/// A name in the letter case it was written in, without its backticks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    pub text: String,
    /// Includes the backticks.
    pub span: Span,
}

/// A text literal without its quotes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Text {
    pub value: String,
    /// Includes the quotes.
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Script {
    /// An item that is broken beyond repair is left out.
    pub items: Vec<Item>,
    pub comments: Vec<Comment>,
}

#[derive(Clone, Debug)]
pub struct Comment {
    /// With its `//` or `/* */`, and without the line end.
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Item {
    Use(Use),
    Param(Param),
    Function(Function),
    Stage(Box<Stage>),
    Target(Target),
    Unsupported(Unsupported),
}

/// `use "std/dates";`
#[derive(Clone, Debug)]
pub struct Use {
    pub path: Text,
    pub span: Span,
}

/// `param Limit Integer = 10;`
#[derive(Clone, Debug)]
pub struct Param {
    /// The whole name: `Limit`, `Set.Name` or `$ENV`.
    pub name: Name,
    pub ty: Type,
    pub default: Option<Expr>,
    pub span: Span,
}

/// `function Twice(n Integer) BigInt = n * 2;`
#[derive(Clone, Debug)]
pub struct Function {
    pub name: Name,
    pub arguments: Vec<Argument>,
    pub result: Option<Type>,
    pub body: Expr,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub name: Name,
    pub ty: Type,
    pub span: Span,
}

/// `target small to "small.csv" with (...) { Day with (...); }`
#[derive(Clone, Debug)]
pub struct Target {
    pub link: Name,
    pub path: Option<Expr>,
    pub options: Vec<Setting>,
    pub columns: Vec<TargetColumn>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct TargetColumn {
    pub name: Name,
    pub options: Vec<Setting>,
    pub span: Span,
}

/// `unsupported "why";` in place of a stage, a variable or a field.
#[derive(Clone, Debug)]
pub struct Unsupported {
    pub reason: Text,
    pub span: Span,
}

/// One `name = value` of a `with (...)`.
#[derive(Clone, Debug)]
pub struct Setting {
    pub name: Name,
    pub value: Expr,
    pub span: Span,
}

/// Anything that makes rows.
#[derive(Clone, Debug)]
pub struct Stage {
    /// A transformer's own name; for every other kind, the link that it makes.
    pub name: Name,
    /// The links after `from`: none for a source or `generate`, two for `join`, `lookup` and
    /// `delta`, one or more for `funnel`, and otherwise one.
    pub inputs: Vec<Name>,
    pub options: Vec<Setting>,
    pub kind: StageKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StageKind {
    Source(Source),
    Transformer(Transformer),
    Sort {
        keys: Vec<Key>,
    },
    Filter {
        condition: Expr,
    },
    Funnel,
    /// `keys` is empty when there is no `by`.
    Distinct {
        keys: Vec<Key>,
    },
    Head {
        rows: Expr,
    },
    Generate {
        from: Expr,
        to: Expr,
    },
    Join(Pairing),
    Lookup(Pairing),
    /// `keys` is empty when there is no `by`.
    Group {
        keys: Vec<Key>,
        fields: Vec<Field>,
    },
    Validate {
        rules: Vec<Rule>,
    },
    Profile,
    Delta {
        keys: Vec<Key>,
    },
}

#[derive(Clone, Debug)]
pub struct Source {
    pub path: Option<Expr>,
    pub sorted_by: Vec<Key>,
    /// `None` for `source x;`.
    pub columns: Option<Vec<Column>>,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub name: Name,
    pub ty: Type,
    pub not_null: bool,
    pub options: Vec<Setting>,
    pub span: Span,
}

/// A type as written. The name may be any word: `Decimal(8, 2)`, `Integer unsigned`, `Dtae`.
#[derive(Clone, Debug)]
pub struct Type {
    pub name: Name,
    pub arguments: Vec<TypeArgument>,
    pub unsigned: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct TypeArgument {
    pub value: u32,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Key {
    pub column: Name,
    pub descending: bool,
    pub nocase: bool,
    pub nulls: Option<NullsOrder>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NullsOrder {
    First,
    Last,
}

/// How a `join` or a `lookup` pairs rows. The grammar lets either clause be left out.
#[derive(Clone, Debug)]
pub struct Pairing {
    pub on: Option<Expr>,
    /// The `where` clause.
    pub condition: Option<Expr>,
    /// `None` when the stage ends in `;`.
    pub fields: Option<Vec<Field>>,
}

/// A line of a `validate` block.
#[derive(Clone, Debug)]
pub struct Rule {
    pub condition: Expr,
    pub remedy: Remedy,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Remedy {
    /// `else "reason"`
    Reject(Text),
    /// `else set Column = value`
    Set { column: Name, value: Expr },
}

#[derive(Clone, Debug, Default)]
pub struct Transformer {
    pub stage_variables: Vec<Variable>,
    pub looping: Option<Loop>,
    pub outputs: Vec<Output>,
    pub reject: Option<Name>,
    /// Every `unsupported "why";` that stands among the stage or loop variables.
    pub unsupported: Vec<Unsupported>,
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub condition: Expr,
    pub variables: Vec<Variable>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Name,
    pub ty: Option<Type>,
    pub not_null: bool,
    pub initial: Option<Expr>,
    pub derivation: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Output {
    pub link: Name,
    /// Where the word `otherwise` stands, if it does.
    pub otherwise: Option<Span>,
    pub constraint: Option<Expr>,
    pub options: Vec<Setting>,
    pub fields: Vec<Field>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub kind: FieldKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum FieldKind {
    /// `Total Decimal(8,2) not null = a + b;`
    Derived {
        name: Name,
        ty: Option<Type>,
        not_null: bool,
        value: Expr,
    },
    /// `Units;` or `orders.Units;`
    Copy {
        link: Option<Name>,
        name: Name,
    },
    /// `orders.* except (A, B);`
    CopyAll {
        link: Name,
        except: Vec<Name>,
    },
    Unsupported(Unsupported),
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

impl Expr {
    /// The expressions straight inside this one, from the left.
    pub fn parts(&self) -> Vec<&Expr> {
        match &self.kind {
            ExprKind::Call { arguments, .. } => arguments.iter().collect(),
            ExprKind::Bracketed(operand) | ExprKind::Unary { operand, .. } => vec![operand],
            ExprKind::Substring { subject, arguments: rest } | ExprKind::In { subject, list: rest } => {
                std::iter::once(&**subject).chain(rest).collect()
            }
            ExprKind::Chain { first, rest } => {
                std::iter::once(&**first).chain(rest.iter().map(|(_, operand)| operand)).collect()
            }
            ExprKind::If { branches, otherwise } => {
                branches.iter().flat_map(|(condition, value)| [condition, value]).chain([&**otherwise]).collect()
            }
            _ => Vec::new(),
        }
    }
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// As spelled, with no sign: `7`, `0.25`, `5.`, `.5`, `1e3`.
    Number(String),
    Text(String),
    /// A bare name, `$ENV` included.
    Name(Name),
    /// `link.Column` or `Set.Name`.
    Qualified {
        qualifier: Name,
        name: Name,
    },
    /// `#Name#` or `#Set.Name#`; the name is all that stands between the marks.
    Parameter(Name),
    /// `@INROWNUM`; the name's text has no `@`. `true` and `false` arrive as `TRUE` and `FALSE`.
    System(Name),
    Call {
        name: Name,
        arguments: Vec<Expr>,
    },
    Bracketed(Box<Expr>),
    /// `subject[a]`, `subject[a, b]` or `subject[a, b, c]`.
    Substring {
        subject: Box<Expr>,
        arguments: Vec<Expr>,
    },
    /// `Not(x)` is here too, with a bracketed operand.
    Unary {
        operator: UnaryOperator,
        operand: Box<Expr>,
    },
    /// Operators of one precedence level, applied from the left. `rest` is never empty.
    Chain {
        first: Box<Expr>,
        rest: Vec<(Operator, Expr)>,
    },
    In {
        subject: Box<Expr>,
        list: Vec<Expr>,
    },
    /// Each branch is a condition and its value. `branches` is never empty.
    If {
        branches: Vec<(Expr, Expr)>,
        otherwise: Box<Expr>,
    },
    /// Stands where a syntax error was reported.
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    Plus,
    Minus,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operator {
    pub kind: OperatorKind,
    pub span: Span,
}

/// A binary operator, however it was spelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OperatorKind {
    Power,
    Multiply,
    Divide,
    Add,
    Subtract,
    Concatenate,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Matches,
    And,
    Or,
}
