//! A function that walks a view in the order of its memory breaks ties, or numbers regions, otherwise. That is no fault.

use morphcheck_formula::Halt;
use morphcheck_formula::discovery::{Compared, Excuse, Purpose, Study, Violation};

use super::results::{LABELS, PICTURE};

pub const SCAN_ORDER: Excuse = Excuse { name: "order-of-work", applies };

fn applies(study: &mut dyn Study, &Violation { sample, view, .. }: &Violation) -> Result<bool, Halt> {
    let Some(view) = view else { return Ok(false) };
    let viewed = format!("f(view(x, '{view}'))");
    if study.profile().has(LABELS) {
        let renamed = study.question(&format!("relabel({viewed}) == relabel(f(x))"), Compared::Labels)?;
        if study.outcome(renamed, sample)?.holds() {
            // In a record, it may be another part that differs.
            return Ok(study.profile().part.is_none() || !study.holds(&format!("same({viewed}, f(x))"), sample)?);
        }
    }
    let (turned, symmetries): (_, &[_]) = match (view, study.profile().has(PICTURE)) {
        ("fortran", true) => ("f(x.T).T", &["transpose"]),
        ("fortran", false) => ("f(x.T)", &["transpose"]),
        ("reversed", true) => ("flip(f(flip(x)))", &["flip-lr", "flip-ud"]),
        ("reversed", false) => ("f(flip(x))", &["flip-lr", "flip-ud"]),
        _ => return Ok(false),
    };
    // To a function with a direction, the turned image is another image.
    let often_holds = |candidate: usize| {
        (0..study.profile().guesses.len()).any(|guess| {
            let mut typical = study.seen(candidate);
            typical.retain(|(it, _)| it.purpose == Purpose::Typical && it.guess == guess);
            4 * typical.iter().filter(|(_, outcome)| outcome.holds()).count() > typical.len()
        })
    };
    let is_symmetric = symmetries.iter().all(|name| study.watched(name).into_iter().any(often_holds));
    Ok(is_symmetric && study.holds(&format!("same({viewed}, {turned})"), sample)?)
}
