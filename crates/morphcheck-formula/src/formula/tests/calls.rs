//! A subject gets the calls that the formula writes. With any other, a wrong one could pass.

use super::*;
use crate::Fault;
use morphcheck::results::FailureKind;

/// Answers with this function, and keeps each call.
struct Recorded<F>(F, Vec<Arc<Call>>);

impl<F: FnMut(&Call) -> Reply> Caller for Recorded<F> {
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        self.1.extend_from_slice(calls);
        Ok(calls.iter().map(|call| self.0(call)).collect())
    }
}

fn two_subjects_and_a_helper() -> [Callee; 3] {
    ["f", "g", "help"].map(|name| Callee { name: name.into(), is_helper: name == "help", is_relation: false })
}

fn formula(holds: &str) -> Formula {
    let callees = two_subjects_and_a_helper();
    let scope = Scope { vocabulary: Vocabulary(&[]), inputs: &["x"], callees: &callees, bindings: &[] };
    Formula::compile(&Source::borrowed(holds, &(0..0)), &[], Tolerance::default(), scope).unwrap()
}

fn run(formula: &Formula, subject: impl FnMut(&Call) -> Reply) -> (Judgement, Vec<Arc<Call>>) {
    let mut caller = Recorded(subject, Vec::new());
    (judge_one((formula, &image(1)), &two_subjects_and_a_helper(), &mut caller).unwrap().judgement, caller.1)
}

fn number(number: usize) -> Reply {
    Answer::Returned(Value::Int(number as i128)).into()
}

#[test]
fn calls_that_differ_in_callee_or_keywords_are_never_taken_for_one() {
    for holds in ["f(x) == g(x)", "f(x) == f(x, k=1)", "f(x) == f(x, **{'k': 1})"] {
        let (judgement, _) = run(&formula(holds), |call| number(call.callee + call.keywords.len()));
        assert!(matches!(judgement, Judgement::Violated(_)), "{holds} gave {judgement:?}");
    }
}

#[test]
fn an_argument_that_the_subject_changed_comes_back_changed() {
    let overwrites_the_last = |call: &Call| {
        let kept = call.args[..call.args.len() - 1].iter().cloned();
        Reply { args_after: call.inspected.then(|| kept.chain([Value::Int(0)]).collect()), ..number(0) }
    };
    for holds in ["call(f, x).args[0] == x", "call(f, 7, x).args[1] == x"] {
        let (judgement, _) = run(&formula(holds), overwrites_the_last);
        assert!(matches!(judgement, Judgement::Violated(_)), "{holds} gave {judgement:?}");
    }
    assert!(matches!(run(&formula("call(f, x, 7).args[0] == x"), overwrites_the_last).0, Judgement::Held(_)));
}

#[test]
fn only_subjects_are_repeated_and_only_to_watch_memory() {
    let mut formula = formula("f(help(x)) == 0");
    for watches_memory in [false, true] {
        formula.watches_memory = watches_memory;
        let repeated = Vec::from_iter(run(&formula, |_| number(0)).1.iter().map(|call| call.repeated));
        assert_eq!(repeated, [false, watches_memory]);
    }
}

#[test]
fn a_subjects_fault_is_a_failure_and_a_helpers_is_an_error() {
    let crashes = |_: &Call| Fault::new(FailureKind::Crash, "here", "crashed").into();
    assert!(matches!(run(&formula("g(x) == 0"), crashes).0, Judgement::Faulted(1, _)));
    assert!(matches!(run(&formula("help(x) == f(x)"), crashes).0, Judgement::Error(_)));
}

#[test]
fn an_array_is_sent_in_its_own_dtype_from_within_a_list_too() {
    let (_, calls) = run(&formula("f(x + 1, [x + 1]) == 0"), |_| number(0));
    let [alone, list] = &calls[0].args[..] else { panic!("{calls:?}") };
    let arrays = [alone, &list.as_sequence().unwrap()[0]];
    assert_eq!(arrays.map(|it| it.as_array().unwrap().dtype()), [DType::U8; 2]);
}

#[test]
fn a_run_that_was_declined_does_not_excuse_the_other_runs() {
    let formula = Formula { repeats: Some(Repeats { runs: 15, needed: 13 }), ..formula("f(x) == 0") };
    let declines_at_first =
        |call: &Call| if call.turn == 0 { Answer::Declined("declined".into()).into() } else { number(1) };
    assert!(matches!(run(&formula, declines_at_first).0, Judgement::Violated(_)));
}

#[test]
fn a_case_without_values_is_skipped_only_by_a_formula_that_needs_one() {
    let judged = |holds| {
        let mut caller = Recorded(|_: &Call| number(1), Vec::new());
        judge_one((&formula(holds), &[]), &two_subjects_and_a_helper(), &mut caller).unwrap().judgement
    };
    assert!(matches!(judged("f(2) == 0"), Judgement::Violated(_)));
    assert!(matches!(judged("f(x) == 0"), Judgement::Skipped(_)));
}
