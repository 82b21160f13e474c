//! Errors that a function didn't raise on purpose. One is a suspect where every other listed choice gets an answer.

use morphcheck_formula::{Fault, Halt};

use super::factors::What;
use super::inquiry::Inquiry;
use super::probe::{Probed, probe};
use super::space::Draft;
use super::suspicion::Counterpart;

impl Inquiry<'_> {
    /// The parameter whose listed choice is all that this draft has of options. Any other option, or an odd value of a
    /// required parameter, may be one that the choice was never meant to go with.
    pub fn lone_choice(&self, draft: &Draft) -> Option<usize> {
        let (space, root) = (self.space, &self.learnt.roots[0]);
        let is_size = |&at: &usize| space.roles[at].1.shown_as == "size" && space.signature.parameters[at].is_required;
        let changed =
            Vec::from_iter((0..space.count()).filter(|&at| draft.levels[at] != root.levels[at] && !is_size(&at)));
        let is_usual_data = match space.level(draft, space.dtype()).what {
            What::Dtype(dtype) => dtype.is_float() || draft.levels[space.dtype()] == root.levels[space.dtype()],
            _ => true,
        };
        let rank = |draft: &Draft| space.level(draft, space.shape()).sides().map(<[_]>::len);
        let [only] = changed[..] else { return None };
        (space.is_listed(only, draft.levels[only]) && is_usual_data && rank(draft) == rank(root)).then_some(only)
    }

    pub fn answering_choice(&mut self, draft: &Draft, fault: &Fault) -> Result<Option<Counterpart>, Halt> {
        // It wants a further argument, which is None by default.
        let Some(parameter) = self.lone_choice(draft).filter(|_| !fault.message.contains("NoneType")) else {
            return Ok(None);
        };
        let others = self
            .learnt
            .taken(parameter)
            .filter(|&it| it != draft.levels[parameter] && self.space.is_listed(parameter, it));
        let others = Vec::from_iter(others.map(|level| draft.with(parameter, level)));
        let answers =
            probe(&mut self.runner, self.space, &others)?.into_iter().map(Probed::valid).collect::<Option<Vec<_>>>();
        let telling = answers.into_iter().flatten().find(|it| !it.arguments.iter().flatten().any(|it| it.has_nan()));
        Ok(telling.map(|it| Counterpart::Choice(parameter, it.arguments[parameter].clone())))
    }
}
