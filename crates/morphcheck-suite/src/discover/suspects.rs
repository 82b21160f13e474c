//! Suspects: laws that hold except for one cause. A rate of failure proves nothing, since ties and directions give
//! every rate; so each cause has to foretell what fresh inputs do.

use morphcheck::explain::Split;
use morphcheck_formula::call::Halt;
use morphcheck_formula::functions::pad;
use morphcheck_report::Level;
use morphcheck_value::{DType, Value};

use super::condition;
use super::excuses::is_unstable;
use super::kind::{Form, Size};
use super::law::{IN_MARGIN, Role};
use super::lead::{Claim, Lead};
use super::outcome::Outcome;
use super::profile::{INFORMATIVE_SIDE, Profile, Returns};
use super::study::{Purpose, Sample, Study};

const FRESH: usize = 24;
/// Ties are rare in a small image, so that it holding proves little.
const TELLING_PIXELS: usize = 200;
/// In a large image, some pixel always lies on a threshold.
const LEAST_SHARE: f64 = 1e-3;

/// Whether a law is broken by more than any rounding could cause, were it ever so amplified.
pub fn fails(outcome: &Outcome, sample: &Sample, profile: &Profile) -> bool {
    let is_exact = profile.taken[sample.kind].kind.dtype.is_float() && sample.purpose != Purpose::Large;
    outcome.gap().is_some_and(|gap| match profile.returns.is_picture() {
        true => gap.share >= LEAST_SHARE && (gap.is_gross() || (is_exact && gap.relative > 0.005)),
        false => gap.relative > 1e-3,
    })
}

pub fn padded(sample: &Sample, form: Form) -> Option<Sample> {
    let wider = pad(sample.x().as_array()?, &Value::Int(4), "constant", &Value::Int(0)).ok()?;
    Some(sample.with(wider.into(), form))
}

/// One law, on one kind of input.
struct Inquiry<'a, 'b, 'c> {
    study: &'c mut Study<'a, 'b>,
    law: usize,
    kind: usize,
}

/// What a law made of some samples.
struct Count {
    failed: Vec<Sample>,
    held: Vec<Sample>,
}

impl Count {
    fn fails_at_least(&self, share: f64, least: usize) -> bool {
        self.failed.len() >= least && self.failed.len() as f64 >= share * (self.failed.len() + self.held.len()) as f64
    }

    fn always_holds(&self, least: usize) -> bool {
        self.failed.is_empty() && self.held.len() >= least
    }
}

fn spread<T: Copy>(items: &[T], count: usize) -> impl Iterator<Item = T> {
    (0..count).filter_map(move |at| {
        items.get(if items.len() > count { at * items.len() / count } else { at % items.len().max(1) }).copied()
    })
}

impl Inquiry<'_, '_, '_> {
    fn sort<'s>(&self, seen: impl Iterator<Item = (&'s Sample, &'s Outcome)>) -> Count {
        let mut count = Count { failed: Vec::new(), held: Vec::new() };
        for (sample, outcome) in seen {
            let is_blank = matches!(outcome, Outcome::Held { is_blank: true, .. }) && self.name() != "constant";
            if fails(outcome, sample, &self.study.profile) {
                count.failed.push(sample.clone());
            } else if outcome.holds() && !is_blank {
                count.held.push(sample.clone());
            }
        }
        count
    }

    fn name(&self) -> &'static str {
        self.study.laws[self.law].name
    }

    fn seen(&self, purposes: &[Purpose]) -> Count {
        let form = self.study.profile.form();
        self.sort(self.study.seen(self.law).filter(|(it, outcome)| {
            // A side of 3 may be taken for channels, and then the result has another shape.
            let is_fair = form.shortest_side(it.size) >= INFORMATIVE_SIDE
                || (it.purpose == Purpose::Sweep && outcome.gap().is_none_or(|gap| gap.relative.is_finite()));
            it.kind == self.kind && purposes.contains(&it.purpose) && is_fair
        }))
    }

    fn count(&mut self, samples: &[Sample]) -> Result<Count, Halt> {
        let outcomes = self.study.try_law(self.law, samples)?;
        Ok(self.sort(samples.iter().zip(&outcomes)))
    }

    fn at(&mut self, sizes: impl IntoIterator<Item = Size>, purpose: Purpose) -> Result<Count, Halt> {
        let samples = Vec::from_iter(sizes.into_iter().map(|size| self.study.telling(self.kind, size, purpose)));
        self.count(&samples)
    }

    fn lead(&self, claim: Claim, when: String, inside: &Count, outside: &Count) -> Option<Lead> {
        let sample = inside.failed.iter().min_by_key(|it| it.x().weight())?.clone();
        let [inside, inside_failed, outside, outside_failed] = [
            inside.failed.len() + inside.held.len(),
            inside.failed.len(),
            outside.failed.len() + outside.held.len(),
            outside.failed.len(),
        ]
        .map(|count| count as u64);
        let split = Some(Split { inside, inside_failed, outside, outside_failed });
        Some(Lead { level: Level::Suspect, law: self.law, relations: vec![self.name()], claim, sample, when, split })
    }

    /// A function that works in blocks, or keeps every other pixel, is rightly lopsided where the last block is cut.
    /// One that treats every place alike has no such excuse, nor has one that spoils even a constant image.
    fn has_no_grid(&mut self, bad: &[Size], good: &[Size]) -> Result<bool, Halt> {
        let Profile { returns, keeps_size, .. } = self.study.profile;
        if !self.study.profile.form().is_image() {
            return Ok(true);
        }
        if returns.is_picture() && !keeps_size {
            let Some(&law) = self.study.find(|it| it.name == "constant" && it.role == Role::Watched).first() else {
                return Ok(false);
            };
            let mut constant = Inquiry { study: self.study, law, kind: self.kind };
            return Ok(!condition::is_periodic(bad, good)
                && constant.at(spread(bad, 8), Purpose::Sweep)?.fails_at_least(0.75, 4)
                && constant.at(spread(good, 8), Purpose::Sweep)?.always_holds(4));
        }
        let moved = "f(roll(z := pad(interior(x, 14), 14), (1, 2), (0, 1)))";
        let holds = match returns {
            Returns::Labels => format!("relabel({moved}) == relabel(roll(f(z), (1, 2), (0, 1)))"),
            _ if returns.is_picture() => format!("interior({moved}, 6) == interior(roll(f(z), (1, 2), (0, 1)), 6)"),
            _ => format!("{moved} == f(z)"),
        };
        for side in [48, 49, 64] {
            let sample = self.study.telling(self.kind, [side, side], Purpose::Typical);
            let moves = |outcome: Outcome| {
                outcome.holds() || outcome.gap().is_some_and(|gap| !gap.is_gross() && returns.is_picture())
            };
            if self.name() != "constant" && moves(self.study.ask(&holds, &sample)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A function of the first or last so many items rightly minds their order in any longer list.
    fn may_have_a_window(&self) -> bool {
        self.name() == "permutation"
    }

    /// Whatever is in a single row is a straight line, at the very angle where a measure of direction jumps. If most
    /// failures are lines that fail in a wider image too, their size is not to blame.
    fn minds_only_lines(&mut self, failed: &[Sample]) -> Result<bool, Halt> {
        let form = self.study.profile.form();
        if !form.is_image() || self.study.profile.returns.is_picture() {
            return Ok(false);
        }
        let lines = failed.iter().filter(|it| form.shortest_side(it.size) == 1);
        let framed = Vec::from_iter(lines.filter_map(|it| padded(it, form)));
        Ok(self.count(&framed)?.failed.len() * 2 > failed.len())
    }

    fn size(&mut self) -> Result<Option<Lead>, Halt> {
        let (swept, form) = (self.seen(&[Purpose::Sweep]), self.study.profile.form());
        let sizes = |samples: &[Sample]| Vec::from_iter(samples.iter().map(|it| it.size));
        let (suspected, good) = (sizes(&swept.failed), sizes(&swept.held));
        let mut telling = good.clone();
        telling.retain(|size| !form.is_image() || size[0] * size[1] >= TELLING_PIXELS);
        if suspected.is_empty() || telling.len() < 4 {
            return Ok(None);
        }
        if self.may_have_a_window() && good.iter().all(|one| suspected.iter().all(|other| one[1] < other[1])) {
            return Ok(None);
        }
        // Ties grow likelier with size, so the sizes that hold are taken from beside those that don't.
        let nearest =
            |bad: Size| telling.iter().copied().min_by_key(|it| it[0].abs_diff(bad[0]) + it[1].abs_diff(bad[1]));
        let beside =
            Vec::from_iter(spread(&suspected, FRESH / 2).filter_map(nearest).chain(spread(&telling, FRESH / 2)));
        let outside = self.at(beside, Purpose::Sweep)?;
        if !outside.always_holds(FRESH / 2) {
            return Ok(None);
        }
        let bad = if suspected.len() > 60 { suspected } else { sizes(&self.at(suspected, Purpose::Sweep)?.failed) };
        let inside = self.at(spread(&bad, FRESH), Purpose::Sweep)?;
        if !inside.fails_at_least(0.6, FRESH / 3)
            || !self.has_no_grid(&bad, &good)?
            || self.minds_only_lines(&inside.failed)?
        {
            return Ok(None);
        }
        let when = condition::sizes(&bad, &good, form);
        let lead = self.lead(Claim::AtSizes(bad), when, &inside, &outside);
        Ok(lead)
    }

    fn large(&mut self) -> Result<Option<Lead>, Halt> {
        let (small, large) = (self.seen(&[Purpose::Typical, Purpose::Sweep]), self.seen(&[Purpose::Large]));
        let Some(first) = large.failed.first().filter(|_| small.always_holds(12) && !self.may_have_a_window()) else {
            return Ok(None);
        };
        // Where it is near the edge, the next size up fails more surely.
        let size = large
            .failed
            .iter()
            .map(|it| it.size)
            .find(|it| it[0] > first.size[0])
            .filter(|it| it[0] < 600)
            .unwrap_or(first.size);
        let inside = self.at([size; 4], Purpose::Large)?;
        let outside = self.at([self.study.profile.usual; 8], Purpose::Typical)?;
        if !inside.fails_at_least(0.75, 2) || !outside.always_holds(4) {
            return Ok(None);
        }
        let most_held = small.held.iter().map(|it| it.x().weight()).filter(|&it| it < first.x().weight()).max();
        Ok(self.lead(Claim::Beyond(most_held.unwrap_or(0)), "the input is large".into(), &inside, &outside))
    }

    fn border(&mut self) -> Result<Option<Lead>, Halt> {
        let Profile { returns, keeps_size, .. } = self.study.profile;
        let form = self.study.profile.form();
        let is_inner = |(sample, it): (&Sample, &Outcome)| {
            sample.purpose == Purpose::Sweep && it.gap().is_some_and(|gap| !gap.is_on_border)
        };
        let is_possible = match returns.is_picture() {
            true => keeps_size && !self.study.seen(self.law).filter(|(it, _)| it.kind == self.kind).any(is_inner),
            false => returns == Returns::Scalar,
        };
        if !is_possible
            || !form.is_image()
            || self.name() == "constant"
            || !self.seen(&[Purpose::Typical]).fails_at_least(0.3, 2)
        {
            return Ok(None);
        }
        let fresh = self.study.typical(self.kind, FRESH);
        let framed = Vec::from_iter(fresh.iter().filter_map(|it| padded(it, form)));
        let (inside, outside) = (self.count(&fresh)?, self.count(&framed)?);
        if !inside.fails_at_least(0.3, 5) || !outside.always_holds(FRESH / 2) {
            return Ok(None);
        }
        if returns.is_picture() {
            // By an element with no centre, an opening is symmetric only within the image.
            let is_gross = self
                .study
                .try_law(self.law, &inside.failed)?
                .iter()
                .all(|it| it.gap().is_some_and(|gap| gap.is_gross()));
            if !is_gross
                || !inside.fails_at_least(0.75, 5)
                || self.study.ask("interior(f(f(pad(x, 8))), 8) == interior(f(pad(x, 8)), 8)", &fresh[0])?.holds()
            {
                return Ok(None);
            }
        } else {
            // A function that only reads a corner sees nothing of a framed image.
            let answers = self.study.lab.call(&Vec::from_iter(framed.iter().take(8).map(|it| it.x().clone())))?;
            if answers.iter().all(|it| *it == answers[0]) {
                return Ok(None);
            }
        }
        let when = "the picture touches the border: within a margin of zeros it holds".into();
        Ok(self.lead(Claim::AtBorder, when, &inside, &outside))
    }

    /// The same values have the same ties, and in a dtype of the same sort, the same rounding.
    fn dtype(&mut self) -> Result<Option<Lead>, Halt> {
        let dtype = self.study.profile.taken[self.kind].kind.dtype;
        if self.name() == "constant" || !self.seen(&[Purpose::Typical]).fails_at_least(0.75, 2) {
            return Ok(None);
        }
        let holds_in = |kind: usize| {
            let typical = self.study.seen(self.law).filter(|(it, _)| it.kind == kind && it.purpose == Purpose::Typical);
            self.sort(typical).always_holds(2)
        };
        let others = self.study.profile.taken.iter().enumerate().map(|(kind, it)| (kind, it.kind.dtype));
        let others = others.filter(|&(kind, other)| {
            other != dtype && other != DType::Bool && other.is_float() == dtype.is_float() && holds_in(kind)
        });
        let others = Vec::from_iter(others.map(|(_, other)| other));
        let floats = self.study.profile.leads()[0];
        // Rescaling by a wider dtype's range hides whatever goes wrong with floats too.
        if others.is_empty() || (floats != self.kind && !holds_in(floats)) {
            return Ok(None);
        }
        let mut fresh = self.study.typical(self.kind, FRESH / 2);
        let Some(other) = others.into_iter().rfind(|&other| self.study.recast(&fresh[0], other).is_some()) else {
            return Ok(None);
        };
        fresh.retain(|it| self.study.recast(it, other).is_some());
        let recast = Vec::from_iter(fresh.iter().filter_map(|it| self.study.recast(it, other)));
        let outcomes = self.study.try_law(self.law, &fresh)?;
        let is_wide = |it: &&Outcome| it.gap().is_some_and(|gap| gap.is_gross() && gap.share > 0.05);
        let (inside, outside) = (self.sort(fresh.iter().zip(&outcomes)), self.count(&recast)?);
        if outcomes.iter().filter(is_wide).count() * 4 < fresh.len() * 3 || !outside.always_holds(FRESH / 3) {
            return Ok(None);
        }
        let when = format!("the dtype is {dtype}: with the same values in {other} it holds");
        Ok(self.lead(Claim::InDType(other), when, &inside, &outside))
    }

    /// As where an opening uses one anchor for both steps, and the element has no centre.
    fn drift(&mut self) -> Result<Option<Lead>, Halt> {
        let fresh = self.study.typical(self.kind, FRESH / 2);
        let inside = self.count(&fresh)?;
        if !inside.fails_at_least(0.75, 4) {
            return Ok(None);
        }
        for (down, across) in [(1, 1), (-1, -1), (0, 1), (0, -1), (1, 0), (-1, 0), (1, -1), (-1, 1), (2, 2), (-2, -2)] {
            let back = |text: &str| format!("interior(roll({text}, ({}, {}), (0, 1)), 16)", -down, -across);
            let holds = format!("{} == interior(f(pad(x, 16)), 16)", back("f(f(pad(x, 16)))"));
            if !self.study.ask(&holds, &inside.failed[0])?.holds() {
                continue;
            }
            let tried = self.study.try_all(&[&self.study.formula(&holds)], &fresh)?;
            let outside = self.sort(tried.iter().map(|(at, outcomes)| (&fresh[*at], &outcomes[0])));
            let mut compares = |operator: &str| {
                let holds = format!("(y := {}) {operator} match(x, y)", back("f(pad(x, 16))"));
                inside
                    .failed
                    .iter()
                    .take(3)
                    .try_fold(true, |all, it| Ok::<_, Halt>(all && self.study.ask(&holds, it)?.holds()))
            };
            // One that only moves the picture does so on purpose.
            let order = match (compares("<=")?, compares(">=")?) {
                (true, false) => "anti-extensive",
                (false, true) => "extensive",
                _ => return Ok(None),
            };
            let when = format!(
                "it is applied again: each time moves the picture by ({down}, {across}), and changes nothing else"
            );
            let lead = self.lead(Claim::Fails, when, &inside, &outside).filter(|_| outside.always_holds(FRESH / 3));
            return Ok(lead.map(|lead| Lead { relations: vec!["idempotent", order], ..lead }));
        }
        Ok(None)
    }
}

/// One lead for each cause.
pub fn suspects(study: &mut Study) -> Result<Vec<Lead>, Halt> {
    let mut watched = study.find(|law| law.role == Role::Watched);
    // Where some form of a law always holds, the others have nothing to explain.
    let is_whole = |law: usize| {
        study.seen(law).all(|(sample, it)| !fails(it, sample, &study.profile))
            && study.seen(law).any(|(_, it)| it.holds())
    };
    let whole = Vec::from_iter(watched.iter().filter(|&&law| is_whole(law)).map(|&law| study.laws[law].name));
    watched.retain(|&law| !whole.contains(&study.laws[law].name));
    let (kinds, mut leads) = (study.profile.leads(), Vec::new());
    let all =
        Vec::from_iter((0..study.profile.taken.len()).filter(|&kind| study.profile.taken[kind].telling.is_some()));
    let drifting = study.find(|law| law.name == "idempotent" && law.variant == IN_MARGIN && study.profile.keeps_size);
    type Cause = fn(&mut Inquiry) -> Result<Option<Lead>, Halt>;
    let causes: [(Cause, &[usize], &[usize]); 5] = [
        (|it| it.drift(), &drifting, &kinds[..1]),
        (|it| it.size(), &watched, &kinds),
        (|it| it.border(), &watched, &kinds),
        (|it| it.dtype(), &watched, &all),
        (|it| it.large(), &watched, &kinds),
    ];
    for (cause, laws, kinds) in causes {
        let mut found: Option<Lead> = None;
        for (&law, &kind) in laws.iter().flat_map(|law| kinds.iter().map(move |kind| (law, kind))) {
            let name = study.laws[law].name;
            if study.lab.is_late() || leads.iter().chain(&found).any(|it: &Lead| it.relations.contains(&name)) {
                continue;
            }
            let mut inquiry = Inquiry { study, law, kind };
            // A second large input costs as much as the first, and the table says enough.
            let is_alike = found.as_ref().is_some_and(|it| it.sample.purpose == Purpose::Large);
            if is_alike && !inquiry.seen(&[Purpose::Large]).failed.is_empty() {
                found.iter_mut().for_each(|lead| lead.add_relation(name));
            } else if let Some(lead) = cause(&mut inquiry)?
                && !(lead.sample.purpose == Purpose::Sweep && is_unstable(study, &lead.sample, true)?)
            {
                match &mut found {
                    Some(first) => first.absorb(&lead),
                    None => found = Some(lead),
                }
            }
        }
        leads.extend(found);
    }
    Ok(leads)
}
