//! The condition of a failure, in the parameters' own values. Each factor is varied by itself around the plainest draft.

use morphcheck::explain::Split;
use morphcheck::words::listed;
use morphcheck_formula::Halt;
use morphcheck_value::Value;

use super::claims::Claim;
use super::inquiry::Inquiry;
use super::space::{Draft, Space};
use super::suspicion::Suspicion;

const TURNS: u64 = 3;
const MOST_LISTED: usize = 3;

/// The levels of one factor with which a failure shows.
#[derive(Clone)]
pub struct Clause {
    pub factor: usize,
    failing: Vec<usize>,
    holding: Vec<usize>,
    words: String,
}

#[derive(Clone)]
pub struct Condition(pub Vec<Clause>);

fn distinct(words: impl IntoIterator<Item = String>) -> Vec<String> {
    morphcheck::space::distinct(words)
}

impl Clause {
    /// Few enough calls meet it that another failure there is unlikely to be chance.
    pub fn is_narrow(&self) -> bool {
        self.failing.len() <= self.holding.len().max(1) || self.holding.len() <= 1
    }
}

impl Condition {
    pub fn accepts(&self, draft: &Draft) -> bool {
        self.0.iter().all(|it| it.failing.contains(&draft.levels[it.factor]))
    }

    pub fn words(&self) -> String {
        match &self.0[..] {
            [] => "f is given ordinary arguments".into(),
            clauses => Vec::from_iter(clauses.iter().map(|it| it.words.as_str())).join(" and "),
        }
    }
}

fn parameter_words(
    space: &Space,
    Clause { factor, failing, holding, .. }: &Clause,
    own: usize,
    given: Option<&Value>,
) -> String {
    let (name, levels) = (space.name(*factor), &space.factors[*factor].0);
    let default = space.signature.parameters[*factor].default.as_ref();
    let is_short = |it: &&Value| {
        it.as_array().is_none() && (it.weight() < 12 || it.as_text().is_some() || it.as_object().is_some())
    };
    let value =
        |&level: &usize| levels[level].fixed().or(default.filter(|_| levels[level].is_omitted())).filter(is_short);
    let [bad, good] = [failing, holding].map(|it| Vec::from_iter(it.iter().filter_map(value)));
    let texts = |values: &[&Value]| distinct(values.iter().map(|it| format!("{it:#}")));
    let numbers = |values: &[&Value]| {
        values.iter().map(|it| it.as_float().filter(|_| it.flag().is_err())).collect::<Option<Vec<_>>>()
    };
    let ends = |values: &[f64]| {
        values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &it| (low.min(it), high.max(it)))
    };
    if !space.signature.parameters[*factor].is_required
        && holding.iter().all(|&it| levels[it].is_omitted())
        && failing.len() > MOST_LISTED.min(bad.len())
    {
        return format!("{name} is given");
    }
    let has_made = bad.len() < failing.len() && value(&own).is_none();
    if has_made && failing.len() > MOST_LISTED {
        return format!(
            "{name} is {}, among others",
            given.filter(is_short).map_or("an array".into(), |it| format!("{it:#}"))
        );
    }
    if has_made {
        let only = given.filter(|it| failing.len() == 1 && it.as_array().is_none() && it.weight() < 12);
        let words = failing
            .iter()
            .map(|&it| if levels[it].is_omitted() { "left out".into() } else { levels[it].words.clone() });
        return only
            .map_or_else(|| format!("{name} is {}", listed(distinct(words), "or")), |it| format!("{name} == {it:#}"));
    }
    match (&texts(&bad)[..], &texts(&good)[..], numbers(&bad).zip(numbers(&good))) {
        ([only], ..) => format!("{name} == {only}"),
        (_, _, Some((bad, good))) if !good.is_empty() && ends(&bad).0 > ends(&good).1 => {
            format!("{name} >= {}", ends(&bad).0)
        }
        (_, _, Some((bad, good))) if !good.is_empty() && ends(&bad).1 < ends(&good).0 => {
            format!("{name} <= {}", ends(&bad).1)
        }
        ([_, _, _, ..], [only], _) => format!("{name} != {only}"),
        (all, ..) if all.len() > 2 * MOST_LISTED => format!("{name} in ({}, ...)", all[..MOST_LISTED].join(", ")),
        (all, ..) => format!("{name} in ({})", all.join(", ")),
    }
}

/// None where the split of the levels has no plain description, and so may be luck.
fn data_words(space: &Space, Clause { factor, failing, holding, .. }: &Clause) -> Option<String> {
    let (name, levels) = (space.name(space.data?), &space.factors[*factor].0);
    let words = || listed(distinct(failing.iter().map(|&it| levels[it].words.clone())), "or");
    let rank = |&level: &usize| Some(levels[level].sides()?.len());
    let mut ranks = Vec::from_iter(failing.iter().filter_map(rank));
    ranks.sort_unstable();
    ranks.dedup();
    if *factor == space.dtype() {
        Some(format!("{name} has the dtype {}", words()))
    } else if failing.iter().all(|&it| levels[it].usual.is_some())
        || (*factor == space.contents() && failing.len() <= 2)
    {
        Some(format!("{name} {}", words()))
    } else {
        let ordinary = Vec::from_iter(holding.iter().filter(|&&it| levels[it].usual.is_none()).filter_map(rank));
        let noun = if ranks == [1] { "axis" } else { "axes" };
        (!ordinary.is_empty() && ordinary.iter().all(|it| !ranks.contains(it)))
            .then(|| format!("{name} has {} {noun}", listed(&ranks, "or")))
    }
}

impl Inquiry<'_> {
    /// Whether the same relation held where another trial put it, as to single axes and not to tuples of them.
    fn holds_for_other_values(&self, claim: usize) -> bool {
        let is_sibling = |it: &Claim| (it.name, it.own) == (self.claims[claim].name, self.claims[claim].own);
        let mut siblings = self.claims.iter().zip(&self.table).filter(|it| is_sibling(it.0));
        siblings.any(|(_, rows)| rows.iter().any(|it| it.1.confirms()) && !rows.iter().any(|it| it.1.fails()))
    }

    pub fn condition(&mut self, Suspicion { claim, draft, call, .. }: &Suspicion) -> Result<Condition, Halt> {
        let (space, mut clauses) = (self.space, Vec::new());
        for factor in 0..draft.levels.len() {
            let others = Vec::from_iter(self.learnt.taken(factor).filter(|&it| it != draft.levels[factor]));
            let drafts =
                others.iter().flat_map(|&level| (0..TURNS).map(move |turn| draft.with(factor, level).turn(turn)));
            let judged = self.judge(*claim, &Vec::from_iter(drafts))?;
            let mut clause =
                Clause { factor, failing: vec![draft.levels[factor]], holding: Vec::new(), words: String::new() };
            for (&level, own) in others.iter().zip(judged.chunks(TURNS as usize)) {
                if own.iter().flatten().any(|it| it.1.fails()) {
                    clause.failing.push(level);
                } else if own.iter().flatten().any(|it| it.1.holds()) {
                    clause.holding.push(level);
                }
            }
            clause.failing.sort_unstable();
            // A level that hides the failure, as a size of 1 would, is no cause of it.
            let is_plain = draft.levels[factor] == self.learnt.roots[0].levels[factor];
            let is_choice = factor < space.count() && self.choices(factor).contains(&draft.levels[factor]);
            let is_telling =
                !is_plain || (clause.holding.len() > clause.failing.len() && (is_choice || factor >= space.count()));
            let is_needed = factor < space.count()
                && !is_plain
                && match self.claims[*claim].own == Some(factor) {
                    true => self.holds_for_other_values(*claim),
                    false => space.level(&self.learnt.roots[0], factor).is_omitted(),
                };
            // The claim may be about this one choice, and so be silent on the others.
            let is_only_choice = self.claims[*claim].own == Some(factor) && is_choice && clause.failing.len() == 1;
            let words = match factor < space.count() {
                true if is_only_choice => Some(parameter_words(space, &clause, draft.levels[factor], None)),
                _ if (clause.holding.is_empty() && !is_needed) || !is_telling => None,
                true => Some(parameter_words(space, &clause, draft.levels[factor], call.arguments[factor].as_ref())),
                false => data_words(space, &clause),
            };
            clauses.extend(words.map(|words| Clause { words, ..clause }));
        }
        Ok(Condition(clauses))
    }

    /// How a condition splits the cases of the search, which played no part in wording it.
    pub fn split(&self, claim: usize, condition: &Condition) -> Split {
        let mut split = Split::default();
        for (at, outcome) in self.table[claim].iter().filter(|(_, it)| it.holds() || it.fails()) {
            let (count, failed) = match condition.accepts(&self.drafts[*at]) {
                true => (&mut split.inside, &mut split.inside_failed),
                false => (&mut split.outside, &mut split.outside_failed),
            };
            *count += 1;
            *failed += u64::from(outcome.fails());
        }
        split
    }
}
