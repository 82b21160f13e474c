//! Whether a subject answers one call in two ways.

use std::sync::Arc;

use morphcheck_formula::formula::agree;
use morphcheck_formula::{Answer, Caller, Exchange, Halt, Reply, Tolerance};

/// Two answers to one call.
#[derive(Clone, Debug)]
pub struct Flakiness {
    pub first: Exchange,
    pub second: Arc<Reply>,
}

/// The first of `own` that `others`, or a later one of its own, answer differently. With no tolerance, even rounding is
/// a difference.
pub fn compare(
    caller: &mut dyn Caller,
    own: &[Exchange],
    others: &[Exchange],
    tolerance: Option<&Tolerance>,
) -> Result<Option<Flakiness>, Halt> {
    for first in own {
        for second in others.iter().chain(own).filter(|other| other.call == first.call) {
            let differs = match (&first.reply.answer, &second.reply.answer, tolerance) {
                (Answer::Returned(a), Answer::Returned(b), None) => {
                    a != b || first.reply.args_after != second.reply.args_after
                }
                (Answer::Returned(a), Answer::Returned(b), Some(tolerance)) => {
                    !agree([a, b], &first.call, tolerance, |call| caller.result(call))?
                }
                // A call that came too late to be made says nothing.
                (_, Answer::Declined(_), _) if caller.is_impatient() => false,
                (a, b, _) => std::mem::discriminant(a) != std::mem::discriminant(b),
            };
            if differs {
                return Ok(Some(Flakiness { first: first.clone(), second: second.reply.clone() }));
            }
        }
    }
    Ok(None)
}

/// Makes the calls again, backwards first, since hidden state depends on their order.
pub fn repeat(
    caller: &mut dyn Caller,
    exchanges: &[Exchange],
    tolerance: &Tolerance,
    rounds: usize,
) -> Result<Option<Flakiness>, Halt> {
    let mut calls = Vec::from_iter(exchanges.iter().map(|exchange| exchange.call.clone()));
    for _ in 0..rounds {
        calls.reverse();
        let again = calls.iter().zip(caller.call(&calls)?);
        let again = Vec::from_iter(again.map(|(call, reply)| Exchange { call: call.clone(), reply: Arc::new(reply) }));
        if let Some(flakiness) = compare(caller, exchanges, &again, Some(tolerance))? {
            return Ok(Some(flakiness));
        }
    }
    Ok(None)
}
