//! The guided search: one more source of cases, which edits those whose traces showed something new.

mod corpus;
mod edits;
mod news;
mod operands;
mod relations;
mod search;
pub mod spots;
mod tracing;

pub use corpus::{Corpus, corpus_key};
pub use relations::{guide, is_wanted, search_group};
pub use search::{Candidate, Effort, Search};
pub use tracing::Tracing;
