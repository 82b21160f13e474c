//! The search over all of a function's parameters: learn valid calls, cover the pairs of their values, try the
//! relations that follow from each parameter's role, and sort what fails.

mod accidents;
mod blame;
mod bugs;
mod claims;
mod contrasts;
mod cover;
mod documentation;
mod excuses;
mod factors;
mod finding;
mod gap;
mod inquiry;
mod learning;
mod listing;
mod making;
mod probe;
mod reproduction;
mod search;
mod shrink;
mod space;
mod spelling;
mod stages;
mod starts;
mod suspicion;
mod triage;
mod whole;
mod written;

pub use claims::call_traits;
pub use documentation::function_traits;
pub use finding::is_literal;
pub use learning::{Learnt, check_examples, learn, learn_in};
pub use listing::{listing, unvaried};
pub use reproduction::{Script, one_argument, preamble, source};
pub use search::{Searched, UNSEEDED, search};
pub use space::{CHANCE, IN_PLACE, Way};
pub use starts::{Given, Starts};
