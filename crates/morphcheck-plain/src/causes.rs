//! Causes that any function of numbers may have: certain sizes, large inputs, and one dtype; and how they are counted.

use morphcheck::condition::{FeatureName, Measure, Test};
use morphcheck::explain::{MODULI, Observation, Split, explain_all};
use morphcheck_formula::Halt;
use morphcheck_formula::discovery::{Cause, Outcome, Profile, Purpose, Sample, Size, Study, Suspect, When};
use morphcheck_value::DType;

use crate::excuses::is_unstable;
use crate::{offset, smallest};

pub const FRESH: usize = 24;
/// Below this, a side says little about a symmetry: it may pass for channels, or be all border.
const INFORMATIVE_SIDE: usize = 5;
const MOST_LISTED: usize = 12;

pub type Found = Result<Option<Suspect>, Halt>;

pub const ALL: &[Cause] = &[
    Cause { name: "length", guesses: favourites, find: length },
    Cause { name: "large", guesses: favourites, find: large },
    Cause { name: "dtype", guesses: telling, find: dtype },
    Cause { name: "smallest", guesses: favourites, find: smallest::find },
    Cause { name: "offset", guesses: telling, find: offset::find },
];

fn telling(profile: &Profile) -> Vec<usize> {
    (0..profile.guesses.len()).filter(|&at| profile.guesses[at].telling.is_some()).collect()
}

pub fn favourites(profile: &Profile) -> Vec<usize> {
    profile.favourites.clone()
}

/// What a candidate made of some samples.
#[derive(Default)]
pub struct Count {
    pub failed: Vec<Sample>,
    pub held: Vec<Sample>,
}

impl Count {
    fn of<'a>(outcomes: impl IntoIterator<Item = (&'a Sample, &'a Outcome)>) -> Self {
        let mut count = Self::default();
        for (sample, outcome) in outcomes {
            if outcome.clearly_fails() {
                count.failed.push(sample.clone());
            } else if outcome.holds() && !matches!(outcome, Outcome::Held { is_blank: true, .. }) {
                count.held.push(sample.clone());
            }
        }
        count
    }

    /// Of the samples that the search has had.
    pub fn seen(study: &dyn Study, candidate: usize, guess: usize, purposes: &[Purpose]) -> Self {
        Self::of(study.seen(candidate).into_iter().filter(|(it, outcome)| {
            // A side of 3 may be taken for channels, and then the result has another shape.
            let is_fair = it.shortest_side() >= INFORMATIVE_SIDE
                || (it.purpose == Purpose::Sweep && outcome.gap().is_none_or(|gap| gap.relative.is_finite()));
            it.guess == guess && purposes.contains(&it.purpose) && is_fair
        }))
    }

    pub fn judged(study: &mut dyn Study, candidate: usize, samples: &[Sample]) -> Result<Self, Halt> {
        Ok(Self::of(samples.iter().zip(&study.judge(candidate, samples)?)))
    }

    /// Of fresh samples, one for each of these sizes.
    pub fn swept(study: &mut dyn Study, candidate: usize, guess: usize, sizes: &[Size]) -> Result<Self, Halt> {
        let samples = sizes.iter().map(|size| study.sample(guess, size, Purpose::Sweep));
        let samples = samples.collect::<Result<Vec<_>, _>>()?;
        Self::judged(study, candidate, &samples)
    }

    fn len(&self) -> usize {
        self.failed.len() + self.held.len()
    }

    pub fn fails_at_least(&self, share: f64, least: usize) -> bool {
        self.failed.len() >= least && self.failed.len() as f64 >= share * self.len() as f64
    }

    pub fn always_holds(&self, least: usize) -> bool {
        self.failed.is_empty() && self.held.len() >= least
    }

    /// These samples have the cause, and those `outside` don't.
    pub fn suspect(
        &self,
        outside: &Self,
        when: When,
        is_cause_of: impl Fn(&mut dyn Study, &Sample) -> Result<bool, Halt> + 'static,
    ) -> Option<Suspect> {
        let [inside, inside_failed, outside, outside_failed] =
            [self.len(), self.failed.len(), outside.len(), outside.failed.len()].map(|count| count as u64);
        Some(Suspect {
            sample: self.failed.iter().min_by_key(|it| it.x().weight())?.clone(),
            when,
            split: Split { inside, inside_failed, outside, outside_failed },
            also: None,
            is_cause_of: Box::new(is_cause_of),
        })
    }
}

/// So many of the sizes, evenly spread or repeated.
pub fn spread(sizes: &[Size], count: usize) -> Vec<Size> {
    let position = |at| if sizes.len() > count { at * sizes.len() / count } else { at % sizes.len().max(1) };
    (0..count).filter_map(|at| sizes.get(position(at)).cloned()).collect()
}

/// The sizes of a sweep at which a candidate fails and those at which it holds, with fresh samples of each.
pub struct Sweep {
    pub bad: Vec<Size>,
    pub good: Vec<Size>,
    pub inside: Count,
    outside: Count,
}

impl Sweep {
    /// None unless fresh samples bear the sizes out. One with under `telling` values proves little by holding.
    pub fn confirm(
        study: &mut dyn Study,
        candidate: usize,
        guess: usize,
        telling: usize,
    ) -> Result<Option<Self>, Halt> {
        let sizes = |samples: Vec<Sample>| Vec::from_iter(samples.into_iter().map(|it| it.size));
        let Count { failed, held } = Count::seen(study, candidate, guess, &[Purpose::Sweep]);
        let (mut bad, good) = (sizes(failed), sizes(held));
        let telling = Vec::from_iter(good.iter().filter(|size| size.iter().product::<usize>() >= telling).cloned());
        if bad.is_empty() || telling.len() < 4 {
            return Ok(None);
        }
        // Ties grow likelier with size, so the sizes that hold are taken from beside those that don't.
        let distance = |a: &Size, b: &Size| a.iter().zip(b).map(|(a, b)| a.abs_diff(*b)).sum::<usize>();
        let nearest = |bad: Size| telling.iter().min_by_key(|it| distance(it, &bad)).cloned();
        let beside = spread(&bad, FRESH / 2).into_iter().filter_map(nearest).chain(spread(&telling, FRESH / 2));
        let outside = Count::swept(study, candidate, guess, &Vec::from_iter(beside))?;
        if !outside.always_holds(FRESH / 2) {
            return Ok(None);
        }
        if bad.len() <= 60 {
            bad = sizes(Count::swept(study, candidate, guess, &bad)?.failed);
        }
        let inside = Count::swept(study, candidate, guess, &spread(&bad, FRESH))?;
        Ok(inside.fails_at_least(0.6, FRESH / 3).then_some(Self { bad, good, inside, outside }))
    }

    /// The bad and the good lengths on one axis, where the other axes have the length that the sweep keeps.
    fn lengths(&self, axis: usize) -> [Vec<i128>; 2] {
        let all = || self.bad.iter().chain(&self.good).map(|size| size[0]);
        let kept = all().max_by_key(|&side| all().filter(|&other| other == side).count());
        let is_along = |size: &&Size| (0..size.len()).all(|other| other == axis || Some(size[other]) == kept);
        [&self.bad, &self.good].map(|sizes| {
            let lengths = sizes.iter().filter(is_along).map(|size| size[axis] as i128);
            Vec::from_iter(std::collections::BTreeSet::from_iter(lengths))
        })
    }

    /// The period with which bad and good lengths alternate on this axis.
    pub fn period(&self, axis: usize) -> Option<i128> {
        let [bad, good] = self.lengths(axis);
        let is_seen = |&period: &i128| bad.len() > 2 && (bad.len() + good.len()) as i128 >= 3 * period;
        let parts = |period: &i128| bad.iter().all(|one| good.iter().all(|other| one % period != other % period));
        MODULI.into_iter().filter(is_seen).find(parts)
    }

    /// A bad length on this axis passes one of these.
    fn tests(&self, axis: usize) -> Vec<Test> {
        let [bad, good] = self.lengths(axis);
        let name = FeatureName { callee: String::new(), owner: String::new(), name: String::new(), summary: false };
        let observed = |&length: &i128| Observation {
            calls: vec![vec![(name.clone(), Measure::Int(length))]],
            failed: bad.contains(&length),
        };
        let explanation = explain_all(&Vec::from_iter(bad.iter().chain(&good).map(observed)));
        match (explanation.as_ref().map(|it| &it.condition.0[..]), self.period(axis)) {
            _ if bad.is_empty() => Vec::new(),
            (Some([(_, only)]), _) => vec![only.clone()],
            (_, Some(modulus @ ..=8)) => {
                let remainders = (0..modulus).filter(|&rest| bad.iter().any(|it| it % modulus == rest));
                remainders.map(|remainder| Test::Remainder { modulus, remainder }).collect()
            }
            _ => vec![Test::OneOf(bad.into_iter().take(MOST_LISTED).map(Measure::Int).collect())],
        }
    }

    pub fn suspect(self, study: &mut dyn Study) -> Found {
        let Some(first) = self.inside.failed.iter().min_by_key(|it| it.x().weight()) else { return Ok(None) };
        if is_unstable(study, first, true)? {
            return Ok(None);
        }
        let sides = study.profile().form().sides.iter().enumerate().rev();
        let tests =
            Vec::from_iter(sides.flat_map(|(axis, &side)| self.tests(axis).into_iter().map(move |it| (side, it))));
        let when = match &self.good[..] {
            good if good.iter().all(|size| matches!(size[..], [a, b] if a == b)) => {
                // What depends on the shape alone, as indices do, turns with it.
                let other = study.sample(first.guess, &first.size, Purpose::Typical)?;
                if other.x() != first.x()
                    && study.result(first, first.x().clone())? == study.result(first, other.x().clone())?
                {
                    return Ok(None);
                }
                When::Words("it is not square".into())
            }
            _ if tests.is_empty() => When::Words("it has certain sizes, such as this one".into()),
            _ => When::Sides(tests),
        };
        let (bad, first) = (self.bad, first.size.clone());
        Ok(self.inside.suspect(&self.outside, when, move |_, sample| {
            // Of two sides, the one that isn't to blame may get short.
            let keeps_a_bad_side = |axis: usize| {
                let other = 1 - axis;
                bad.iter().any(|it| it[axis] != first[axis])
                    && bad.iter().any(|it| it[axis] == sample.size[axis] && it[other] == first[other])
                    && sample.size[other] >= 2
            };
            Ok(bad.contains(&sample.size) || (first.len() == 2 && (0..2).any(keeps_a_bad_side)))
        }))
    }
}

fn length(study: &mut dyn Study, candidate: usize, guess: usize) -> Found {
    match Sweep::confirm(study, candidate, guess, 0)? {
        // A function of the first or last so many items rightly treats every longer list otherwise.
        Some(sweep) if sweep.good.iter().max() > sweep.bad.iter().min() => sweep.suspect(study),
        _ => Ok(None),
    }
}

fn large(study: &mut dyn Study, candidate: usize, guess: usize) -> Found {
    let small = Count::seen(study, candidate, guess, &[Purpose::Typical, Purpose::Sweep]);
    let failed = Count::seen(study, candidate, guess, &[Purpose::Large]).failed;
    let Some(first) = failed.first().filter(|_| small.always_holds(12)) else { return Ok(None) };
    // Where it is near the edge, the next size up fails more surely.
    let next = failed.iter().find(|it| it.size[0] > first.size[0]).filter(|it| it.size[0] < 600);
    let usual = study.profile().usual.clone();
    let mut fresh = |size: &[usize], count, purpose| {
        let samples = (0..count).map(|_| study.sample(guess, size, purpose)).collect::<Result<Vec<_>, _>>()?;
        Count::judged(study, candidate, &samples)
    };
    let inside = fresh(&next.unwrap_or(first).size, 4, Purpose::Large)?;
    let outside = fresh(&usual, 8, Purpose::Typical)?;
    if !inside.fails_at_least(0.75, 2) || !outside.always_holds(4) {
        return Ok(None);
    }
    let most_held = small.held.iter().map(|it| it.x().weight()).filter(|&it| it < first.x().weight()).max();
    Ok(inside.suspect(&outside, When::Large, move |_, sample| Ok(Some(sample.x().weight()) > most_held)))
}

/// The same values in another guess's dtype.
pub(crate) fn recast(sample: &Sample, guess: usize, profile: &Profile) -> Option<Sample> {
    let x = sample.x().as_array()?.cast(profile.guesses[guess].dtype).ok()?;
    Some(Sample { guess, ..sample.with(x.into(), profile) })
}

/// The same values have the same ties, and in a dtype of the same sort, the same rounding.
fn dtype(study: &mut dyn Study, candidate: usize, guess: usize) -> Found {
    let (profile, own) = (study.profile().clone(), study.profile().guesses[guess].dtype);
    let typical = |guess| Count::seen(study, candidate, guess, &[Purpose::Typical]);
    let is_alternative = |&at: &usize| {
        let other = profile.guesses[at].dtype;
        other != own && other != DType::Bool && other.is_float() == own.is_float() && typical(at).always_holds(2)
    };
    // Rescaling by a wider dtype's range hides whatever goes wrong with floats too.
    let floats = profile.favourites[0];
    if !typical(guess).fails_at_least(0.75, 2) || (floats != guess && !typical(floats).always_holds(2)) {
        return Ok(None);
    }
    let others = Vec::from_iter((0..profile.guesses.len()).filter(is_alternative));
    let mut fresh = study.typical(guess, FRESH / 2)?;
    let Some(other) = others.into_iter().rfind(|&it| recast(&fresh[0], it, &profile).is_some()) else {
        return Ok(None);
    };
    fresh.retain(|it| recast(it, other, &profile).is_some());
    let outcomes = study.judge(candidate, &fresh)?;
    let wide = outcomes.iter().filter_map(Outcome::gap).filter(|gap| gap.is_gross() && gap.share > 0.05).count();
    let outside = Vec::from_iter(fresh.iter().filter_map(|it| recast(it, other, &profile)));
    let outside = Count::judged(study, candidate, &outside)?;
    if 4 * wide < 3 * fresh.len() || !outside.always_holds(FRESH / 3) {
        return Ok(None);
    }
    let when = format!("the dtype is {own}: with the same values in {} it holds", profile.guesses[other].dtype);
    Ok(Count::of(fresh.iter().zip(&outcomes)).suspect(&outside, When::Words(when), move |study, sample| {
        recast(sample, other, &profile).map_or(Ok(false), |it| Ok(study.outcome(candidate, &it)?.holds()))
    }))
}
