//! A case of large arrays takes its relations one at a time, and forgets the calls that the rest won't need.

use std::ops::ControlFlow;
use std::slice::from_ref;

use morphcheck_formula::formula::batch::judge_with;
use morphcheck_formula::{Caller, Case, Halt, Memo, Ruling};
use morphcheck_suite::Suite;
use morphcheck_value::Value;

use crate::batch::{Part, asked, questions};

pub fn is_large(parts: &[Part]) -> bool {
    parts.iter().flat_map(|part| &part.case).any(Value::is_large)
}

/// `take` gets each relation with its case and its ruling.
pub fn judge(
    suite: &Suite,
    caller: &mut dyn Caller,
    parts: &[Part],
    mut take: impl FnMut(usize, &Case, Ruling),
) -> Result<(), Halt> {
    let (questions, memo) = (questions(suite, parts), Memo::default());
    let is_given = |value: &Value| !value.is_large() || parts.iter().flat_map(|it| &it.case).any(|it| it.is(value));
    for (at, (relation, case)) in asked(parts).enumerate() {
        let mut ruling = None;
        judge_with(&[vec![questions[at]]], from_ref(&memo), &suite.callees, caller, |_, mut rulings, _| {
            ruling = rulings.pop();
            ControlFlow::Continue(())
        })?;
        let ruling = ruling.expect("each set is settled");
        let (done, left) = questions.split_at(at + 1);
        if !done.iter().any(|(own, _)| left.iter().any(|(other, _)| own.may_share_calls(other))) {
            memo.forget(|call| call.inspected || !call.values().all(is_given));
        }
        take(relation, case, ruling);
    }
    Ok(())
}
