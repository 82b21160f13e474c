//! What a domain tells `discover`: the forms that an argument may have, and how to tell a fault from what only looks
//! like one.

mod form;
mod reading;
mod study;

pub use form::{Answers, Bounds, Form, Guess, Narrowing, Profile, Size};
pub use reading::{Content, Contents, Reading, Sketch, Slot};
pub use study::{Cause, Compared, Excuse, Gap, Outcome, Purpose, Sample, SampleTest, Study, Suspect, Violation, When};
