//! Input kinds, and formulas over the values that they make.
//!
//! This crate is internal to morphcheck and may change in any release.

pub mod built;
pub mod call;
pub mod discovery;
pub mod domain;
pub mod driver;
pub mod features;
pub mod figure;
pub mod formula;
pub mod functions;
pub mod inputs;
pub mod interrupt;
pub mod keys;
pub mod paths;
pub mod search;
pub mod setting;
pub mod text;
pub mod trace;

pub use built::Kind;
pub use call::{Answer, Call, Callee, Caller, Fault, Halt, Reply};
pub use domain::{Domain, FileFormat, Vocabulary};
pub use features::{Extent, Measures, Outline};
pub use formula::batch::{Question, Ruling};
pub use formula::{
    Comparison, Evidence, Exchange, Expression, Formula, Judgement, Margin, Memo, Repeats, Scope, Source, Tolerance,
};
pub use inputs::{
    Case, Cases, Choice, Choices, Class, Classification, Context, Count, Dependence, Draw, Evaluator, FilePart, Floats,
    Growth, Input, InputKind, Ints, LaidOut, Length, Made, NamedInput, Parsed, Sizes, Values,
};
pub use keys::{Key, Takes};
pub use morphcheck_value::{problem, stop};
pub use problem::{Blame, Problem, Span};
pub use search::{Search, SharedSearch};
pub use setting::{Content, Entry, Setting};
pub use trace::{Operands, Trace};
