//! From a lead to a finding: confirm it in a fresh worker, and shrink its input without losing its cause.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use morphcheck::explain::Split;
use morphcheck::results::FailureKind;
use morphcheck::shrink::{Edits, Shrink, Stage, no_edits, shrink};
use morphcheck_formula::call::{Answer, Call, Halt};
use morphcheck_formula::formula::batch::Ruling;
use morphcheck_formula::formula::{Judgement, Tolerance, agree};
use morphcheck_formula::inputs::reduce::{array_size_edits, array_value_edits, simpler};
use morphcheck_formula::inputs::{Floats, Input, Ints};
use morphcheck_report::{Calls, Failure, Finding, Level, Named};
use morphcheck_value::{Array, DType, Value, shape_text};

use super::excuses::stands;
use super::kind::{Kind, Size};
use super::lab::what_it_did;
use super::law::{INPUTS, Role};
use super::outcome::Outcome;
use super::script::{self, Import};
use super::study::{Sample, Study};
use super::suspects::{fails, padded};

const SHRINK_STEPS: usize = 1500;
/// A larger input is replaced by a pattern that one line can make.
const MOST_WRITTEN_OUT: usize = 5000;

/// What an input has to show to stand for a lead.
#[derive(Clone, Debug)]
pub enum Claim {
    /// A break that nothing excuses.
    Stands,
    Wavers,
    /// At this site.
    Raises(FailureKind, String),
    Fails,
    /// With a weight over this, up to which every input held.
    Beyond(usize),
    AtSizes(Vec<Size>),
    AtBorder,
    /// And it holds in this one.
    InDType(DType),
}

#[derive(Clone, Debug)]
pub struct Lead {
    pub level: Level,
    /// The law that the sample breaks.
    pub law: usize,
    pub relations: Vec<&'static str>,
    pub claim: Claim,
    pub sample: Sample,
    pub when: String,
    pub split: Option<Split>,
}

impl Lead {
    pub fn add_relation(&mut self, name: &'static str) {
        self.relations.extend((!self.relations.contains(&name)).then_some(name));
    }

    /// Takes in another law's lead with the same cause. A flip that minds widths has a sister that minds heights.
    pub fn absorb(&mut self, other: &Self) {
        self.add_relation(other.relations[0]);
        let rest = self.when.strip_prefix("width ").filter(|&rest| other.when.strip_prefix("height ") == Some(rest));
        if let Some(rest) = rest {
            self.when = format!("width or height {rest}");
        }
    }

    fn shows(&self, study: &mut Study, sample: &Sample) -> Result<Option<Ruling>, Halt> {
        let (ruling, outcome) = study.rule(self.law, sample)?;
        let is_failure = fails(&outcome, sample, &study.profile);
        let holds_on = |study: &mut Study, other: Option<Sample>| {
            other.map_or(Ok(false), |other| study.rule(self.law, &other).map(|(_, outcome)| outcome.holds()))
        };
        let shows = match (&self.claim, &outcome) {
            (Claim::Raises(kind, site), Outcome::Raised(fault)) if (*kind, site) == (fault.kind, &fault.site) => {
                self.relations.is_empty() || study.lab.result(sample.x())?.is_some()
            }
            (Claim::Stands, Outcome::Broken(gap)) => stands(study, self.law, sample, *gap)?,
            (Claim::Wavers, Outcome::Broken(_)) => true,
            (Claim::Fails, _) => is_failure,
            (Claim::Beyond(weight), _) => is_failure && sample.x().weight() > *weight,
            // The side that isn't to blame may get short.
            (Claim::AtSizes(sizes), _) => {
                let is_to_blame = |axis: usize| sizes.iter().any(|it| it[axis] != self.sample.size[axis]);
                let is_kept = |axis: usize| {
                    sizes.iter().any(|it| it[axis] == sample.size[axis] && it[1 - axis] == self.sample.size[1 - axis])
                };
                is_failure
                    && (sizes.contains(&sample.size)
                        || (0..2).any(|axis| is_to_blame(axis) && is_kept(axis) && sample.size[1 - axis] >= 2))
            }
            (Claim::AtBorder, _) => is_failure && holds_on(study, padded(sample, study.profile.form()))?,
            (Claim::InDType(other), _) => is_failure && holds_on(study, study.recast(sample, *other))?,
            _ => false,
        };
        Ok(shows.then_some(ruling))
    }
}

struct Simpler<'a> {
    kind: &'a Kind,
    least: usize,
}

impl Shrink<Value> for Simpler<'_> {
    fn edits<'a>(&'a self, x: &'a Value, stage: Stage) -> Edits<'a, Value> {
        let (low, high) = self.kind.range;
        let simpler = move |item: &Value| {
            let input: &dyn Input = match self.kind.is_whole {
                true => &Ints { low: low as i128, high: high as i128 },
                false => &Floats { low, high },
            };
            let number = item.as_float().unwrap_or(0.0);
            simpler(input, &if self.kind.is_whole { Value::Int(number as i128) } else { Value::Float(number) })
        };
        match (x.as_array(), stage) {
            (Some(array), Stage::Size) => {
                let least = |(axis, &length)| if axis < 2 || self.kind.channels == 1 { self.least } else { length };
                array_size_edits(array, array.shape().iter().enumerate().map(least).collect())
            }
            (Some(array), Stage::Values) => array_value_edits(array, simpler),
            (None, Stage::Values) => morphcheck::shrink::edits(simpler(x), Some),
            (None, Stage::Size) => no_edits(),
        }
    }
}

/// A sample of this shape whose values follow one of three rules, which NumPy can follow too.
fn patterned(study: &Study, like: &Sample, shape: Vec<usize>, rule: usize) -> Option<Sample> {
    let kind = &study.profile.taken[like.kind].kind;
    let ((low, high), count) = (kind.range, shape.iter().product::<usize>());
    let (share, text): (&dyn Fn(usize) -> f64, _) = match rule {
        0 => (&|at| f64::from(at >= count / 3), format!("(np.arange({count}) >= {})", count / 3)),
        1 => (&|at| f64::from(at * at % 251 > 125), format!("(np.arange({count}) ** 2 % 251 > 125)")),
        _ => (&|at| (at * at % 251) as f64 / 250.0, format!("(np.arange({count}) ** 2 % 251 / 250)")),
    };
    let level = |at| Some(share(at) * (high - low) + low).map(|it| if kind.dtype.is_float() { it } else { it.trunc() });
    let array = Array::from_floats(kind.dtype, shape.clone(), &Vec::from_iter((0..count).filter_map(level))).ok()?;
    let scaled = if (low, high) == (0.0, 1.0) { text } else { format!("({text} * {:?} + {low:?})", high - low) };
    let recipe = Some(format!("{scaled}.astype(\"{}\").reshape{}", kind.dtype, shape_text(&shape)));
    Some(Sample { recipe, ..like.with(array.with_header(like.x().as_array()?.header.clone()).into(), kind.form) })
}

fn shrink_large(study: &mut Study, lead: &Lead) -> Result<Option<(Sample, Ruling)>, Halt> {
    let Some(mut shape) = lead.sample.x().as_array().map(|array| array.shape().to_vec()) else { return Ok(None) };
    for rule in 0..3 {
        let (mut best, mut kept) = (None, [1.0, 0.5, 0.5, 0.5, 0.75, 0.88, 0.94].into_iter());
        while let Some(kept) = kept.next().filter(|_| !study.lab.is_late()) {
            let shorter = |(axis, &length): (usize, &usize)| {
                if axis < 2 && length > 64 { (length as f64 * kept) as usize } else { length }
            };
            let smaller = Vec::from_iter(shape.iter().enumerate().map(shorter));
            let Some(sample) = patterned(study, &lead.sample, smaller.clone(), rule) else { break };
            match lead.shows(study, &sample)? {
                Some(ruling) => (best, shape) = (Some((sample, ruling)), smaller),
                None if best.is_none() => break,
                None => {}
            }
        }
        if best.is_some() {
            return Ok(best);
        }
    }
    Ok(None)
}

fn smallest(study: &mut Study, lead: &Lead, first: Ruling) -> Result<(Sample, Ruling), Halt> {
    let mut best = (lead.sample.clone(), first);
    if lead.sample.x().weight() > MOST_WRITTEN_OUT {
        best = shrink_large(study, lead)?.unwrap_or(best);
    }
    if best.0.recipe.is_some() && best.0.x().weight() > MOST_WRITTEN_OUT
        || matches!(lead.claim, Claim::Raises(kind, _) if kind.is_slow())
    {
        return Ok(best);
    }
    let (kind, mut ending) = (study.profile.taken[lead.sample.kind].kind.clone(), Ok(()));
    let least =
        if matches!(lead.claim, Claim::Raises(..)) { 1 } else { study.profile.least }.max(study.profile.allowed.0);
    shrink(&Simpler { kind: &kind, least }, best.0.x().clone(), SHRINK_STEPS, |x| {
        let sample = lead.sample.with(x.clone(), kind.form);
        if study.lab.is_late() {
            return ControlFlow::Break(());
        }
        // A result that varies by chance should be seen to vary often.
        let tries = if matches!(lead.claim, Claim::Wavers) { 3 } else { 1 };
        match (0..tries).map(|_| lead.shows(study, &sample)).collect::<Result<Option<Vec<_>>, _>>() {
            Ok(found) => ControlFlow::Continue(found.map(|mut rulings| best = (sample, rulings.remove(0))).is_some()),
            Err(halt) => {
                ending = Err(halt);
                ControlFlow::Break(())
            }
        }
    });
    ending.map(|()| best)
}

/// The plain argument, among those of a ruling's calls, that gets different answers when it is given again.
fn wavering(study: &mut Study, ruling: &Ruling) -> Result<Option<Value>, Halt> {
    for exchange in ruling.exchanges.iter().take(3) {
        let x = &exchange.call.args[0];
        let Answer::Returned(first) = &exchange.reply.answer else { continue };
        if x.has_array(&|array| array.layout.name().is_some()) {
            continue;
        }
        let repeats = if x.weight() > MOST_WRITTEN_OUT { 1 } else { 6 };
        let tolerance = Tolerance { rel: 1e-4, ..Tolerance::default() };
        for answer in study.lab.call(&vec![x.clone(); repeats])? {
            let nudged = |call: Call| {
                let answer = study.lab.call(&call.args[..1])?.pop();
                Ok::<_, Halt>(if let Some(Answer::Returned(result)) = answer { Some(result) } else { None })
            };
            if let Answer::Returned(other) = &answer
                && !agree([first, other], &exchange.call, &tolerance, nudged)?
            {
                return Ok(Some(x.clone()));
            }
        }
    }
    Ok(None)
}

pub enum Conclusion {
    Found(Box<Finding>),
    /// It didn't show again.
    Dropped,
    /// It comes from answers that vary, on this input.
    Random(Sample),
}

pub fn conclude(study: &mut Study, lead: &Lead, import: &Import) -> Result<Conclusion, Halt> {
    study.lab.refresh()?;
    let is_wavering = matches!(lead.claim, Claim::Wavers);
    let mut shown = None;
    for _ in 0..if is_wavering { 40 } else { 1 } {
        if shown.is_none() {
            shown = lead.shows(study, &lead.sample)?;
        }
    }
    let Some(first) = shown else { return Ok(Conclusion::Dropped) };
    if !is_wavering && let Some(x) = wavering(study, &first)? {
        return Ok(Conclusion::Random(lead.sample.with(x, study.profile.form())));
    }
    let (sample, ruling) = smallest(study, lead, first)?;
    let failure = describe(study, lead, &sample, &ruling);
    let reproduction = script::reproduction(&study.laws[lead.law], &study.profile, &sample, &ruling, import);
    Ok(Conclusion::Found(Box::new(Finding { level: lead.level, failure, reproduction })))
}

/// The size of the shrunk input, and the largest within it that was seen to hold.
fn bounds(study: &Study, lead: &Lead, sample: &Sample) -> String {
    let text = |[height, width]: Size| format!("{height}x{width}");
    let is_within = |size: Size| size != sample.size && (0..2).all(|axis| size[axis] <= sample.size[axis]);
    let held = study.seen(lead.law).filter(|(it, outcome)| it.kind == sample.kind && outcome.holds());
    let held = held.map(|(it, _)| it.size).filter(|&size| is_within(size)).max_by_key(|size| size[0] * size[1]);
    let limit = held.map(|size| format!(", and holds at {}", text(size))).unwrap_or_default();
    format!("it fails at {}{limit}", text(sample.size))
}

fn describe(study: &mut Study, lead: &Lead, sample: &Sample, ruling: &Ruling) -> Failure {
    let law = &study.laws[lead.law];
    let inputs = law.formula.inputs.iter().map(|&at| (INPUTS[at].to_owned(), sample.case[at].clone()));
    let origin = match sample.size == lead.sample.size {
        true => String::new(),
        false => format!("shrunk from shape {}", shape_text(lead.sample.x().as_array().map_or(&[], |it| it.shape()))),
    };
    let mut failure = Failure {
        kind: FailureKind::Violation,
        expected: false,
        relations: lead.relations.iter().map(|&name| name.into()).collect(),
        formula: (!lead.relations.is_empty()).then(|| crate::relations::one_line(&law.holds)),
        message: String::new(),
        when: Some(match lead.claim {
            Claim::Beyond(_) => format!("{}: {}", lead.when, bounds(study, lead, sample)),
            _ => lead.when.clone(),
        }),
        confirmation: lead.split,
        inputs: BTreeMap::from_iter(inputs),
        shown: Vec::new(),
        traceback: String::new(),
        printed: String::new(),
        origin,
        earlier_calls: 0,
        saved: None,
        sides: 0,
        comparison: None,
        calls: Calls::default(),
        figures: Vec::new(),
        original: None,
        written: Default::default(),
    };
    let named = |name: &str, value: &Value| Named { name: name.into(), value: value.clone() };
    let result = |at: usize| ruling.exchanges.get(at).and_then(|it| crate::check::describe::result(&it.reply).ok());
    match (&ruling.judgement, law.name, law.role) {
        (Judgement::Faulted(_, fault), ..) => {
            (failure.kind, failure.message) = (fault.kind, format!("it {}", what_it_did(fault)))
        }
        // These two formulas say how to excuse, and their sides would only puzzle.
        (_, "finite", Role::Pure) => {
            failure.shown.extend(result(0).map(|it| named("f(x)", &it)));
            failure.message =
                "the result has a NaN or an infinity, where inputs next to this one agree on a number".into();
        }
        (_, "dtype-widening", Role::Pure) => {
            failure.formula = Some("f(x) == f(astype(x, 'float64'))".into());
            failure.shown.extend(
                [(1, "f(x)"), (0, "f(astype(x, 'float64'))")]
                    .into_iter()
                    .filter_map(|(at, name)| Some(named(name, &result(at)?))),
            );
            failure.message = "they differ by more than rounding, saturation or scaling explains".into();
        }
        (Judgement::Violated(evidence), name, _) => {
            let is_left = |side: &str| name == "input-unchanged" && side != "x";
            failure.shown.extend(
                evidence
                    .sides
                    .iter()
                    .map(|(side, value)| named(if is_left(side) { "x afterwards" } else { side }, value)),
            );
            failure.message = evidence.summary.clone();
        }
        _ => {}
    }
    failure.sides = failure.shown.len();
    failure
}
