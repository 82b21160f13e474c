//! A call that makes many others, such as the exploration of a network, and whose result several relations judge.

use std::sync::Arc;

use crate::formula::Judgement;
use crate::{Caller, Halt, Reply};
use morphcheck_value::Value;

pub trait Search: std::fmt::Debug + Send + Sync {
    fn run(&self, caller: &mut dyn Caller) -> Result<Reply, Halt>;

    /// What the result says of its claim with this number.
    fn judge(&self, claim: usize, result: &Value) -> Judgement;

    /// How a mutant's result differs from the original's, in lines for a reader.
    fn narrate(&self, original: &Value, changed: &Value) -> Vec<String>;
}

#[derive(Clone, Debug)]
pub struct SharedSearch(pub Arc<dyn Search>);

impl PartialEq for SharedSearch {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
