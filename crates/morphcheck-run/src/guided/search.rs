//! Chooses each next case. It makes no calls: it is told each case's traces, and is a function of its seed and those.
//!
//! A case is kept if it passes a probe, or passes it more often, than any before; or if it brings the operands of some
//! comparison nearer. A kept case gets edits that aim at those comparisons, and after them random ones.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;

use morphcheck::random::{Rng, Stream};
use morphcheck::space::Space;
use morphcheck_formula::{Case, Cases, Operands, Problem, Trace};
use morphcheck_value::Value;

use super::edits::{Constants, Editor, number_like};
use super::news::Progress;
use super::operands::{Moves, difference, flipped, is_number, moved, replacements};
use super::spots;

/// Batches grow to this size, so that a quick find wastes few calls.
const WIDEST_BATCH: usize = 64;
const MOST_SPOTS: usize = 2048;
/// Of a kept case, so many numbers are moved by one to see which comparisons follow them.
const MOST_MOVED: usize = 24;
/// Where it dwells on a case, so many numbers get their edges, as many texts get each of so many words, and so many
/// neighbours are drawn.
const MOST_EDGED: usize = 6;
const MOST_WORDS: usize = 8;
const NEIGHBOURS: usize = 12;
const MOST_AIMED: usize = 1000;
const MOST_WAITING: usize = 8000;
/// After so many cases have been aimed at a comparison in vain, it gets few.
const MOST_ATTEMPTS: u32 = 48;
const MOST_UNTRACED: usize = 2000;
const MOST_FRUITLESS_EDITS: usize = 400;

/// When a search ends.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    pub most: u64,
    /// It ends sooner once so many cases in a row have brought nothing new.
    pub patience: u64,
}

impl Effort {
    pub fn exactly(cases: u64) -> Self {
        Self { most: cases, patience: u64::MAX }
    }
}

#[derive(Clone)]
pub struct Candidate {
    pub case: Case,
    /// If it is an earlier case with some numbers moved: that one's traces, and the moves.
    step: Option<(Arc<[Arc<Trace>]>, Moves)>,
    /// It was given or sampled, and is no edit.
    pub is_unedited: bool,
}

struct Entry {
    /// The values of the inputs that play a part, as a tuple.
    values: Value,
    traces: Arc<[Arc<Trace>]>,
    has_new_feature: bool,
    edits: u64,
}

pub struct Search<'a> {
    cases: &'a Cases,
    stream: Stream,
    rng: Rng,
    pub effort: Effort,
    starts: VecDeque<Case>,
    /// These take turns with the starts and the aimed cases, of which there may be thousands.
    dwelling: VecDeque<Candidate>,
    waiting: VecDeque<Candidate>,
    entries: Vec<Entry>,
    progress: Progress,
    constants: Constants,
    /// By site, what has stood on its right.
    alternatives: HashMap<u64, Vec<Value>>,
    tried: HashSet<u64>,
    samples: u64,
    /// How many cases it has given, and how many it had when one last brought something new.
    pub done: u64,
    last_news: u64,
    /// By the path of a number: no edit makes it larger than this, since that has made a call slow.
    limits: HashMap<spots::Path, f64>,
    heaviest: usize,
}

/// Those that are arguments, or fields of one, and no items of the data.
fn outer_numbers(values: &Value) -> Vec<(spots::Path, Value)> {
    let is_field = |path: &[usize]| {
        let owner = path.split_last().and_then(|it| spots::get(values, it.1));
        matches!(owner, Some(Value::Tuple(_) | Value::Record(_)))
    };
    spots::all(values, 64).into_iter().filter(|(path, own)| is_number(own) && is_field(path)).collect()
}

impl<'a> Search<'a> {
    /// `starts` come first, as far as they are cases.
    pub fn new(cases: &'a Cases, stream: Stream, effort: Effort, starts: Vec<Case>) -> Self {
        let (dwelling, waiting, entries, progress, constants, alternatives, tried, limits) = Default::default();
        let (starts, rng) = (starts.into_iter().filter(|it| cases.admits(it)).collect(), stream.named("edits").at(0));
        let (samples, done, last_news, heaviest) = (0, 0, 0, usize::MAX);
        Self {
            cases,
            stream,
            rng,
            effort,
            starts,
            dwelling,
            waiting,
            entries,
            progress,
            constants,
            alternatives,
            tried,
            samples,
            done,
            last_news,
            limits,
            heaviest,
        }
    }

    /// Edits draw on these before those of the traces.
    pub fn add_constants<'v>(&mut self, constants: impl IntoIterator<Item = &'v Value>) {
        constants.into_iter().for_each(|it| self.constants.add(it));
    }

    fn values(&self, case: &Case) -> Value {
        Value::tuple(self.cases.members().map(|(at, _)| case[at].clone()))
    }

    fn case(&self, values: &Value) -> Case {
        let mut case = self.cases.blank();
        self.cases.members().zip(values.parts()).for_each(|((at, _), value)| case[at] = value.clone());
        case
    }

    fn is_within_limits(&self, values: &Value) -> bool {
        let size = |path: &spots::Path| spots::get(values, path).and_then(|it| it.as_float()).map_or(0.0, f64::abs);
        values.weight() <= self.heaviest && self.limits.iter().all(|(path, &limit)| size(path) <= limit)
    }

    /// None unless these edited values are within the declared inputs.
    fn candidate(&self, values: &Value, step: Option<(Arc<[Arc<Trace>]>, Moves)>) -> Option<Candidate> {
        let case = self.cases.repaired(self.case(values)).filter(|_| self.is_within_limits(values))?;
        Some(Candidate { case, step, is_unedited: false })
    }

    fn is_new(&mut self, case: &Case) -> bool {
        let mut hasher = DefaultHasher::new();
        case.iter().for_each(|it| it.feed(&mut hasher));
        !self.cases.is_filtered_out(case) && self.tried.insert(hasher.finish())
    }

    /// The places of the entries that still are the first or the best at something.
    fn live(&self) -> Vec<usize> {
        let covering = (0..self.entries.len()).filter(|&at| self.entries[at].has_new_feature);
        BTreeSet::from_iter(covering.chain(self.progress.sites.values().map(|it| it.entry))).into_iter().collect()
    }

    /// Whether some of the cases that it was given are still to come.
    pub fn has_starts(&self) -> bool {
        !self.starts.is_empty()
    }

    /// The cases that are worth keeping.
    pub fn corpus(&self) -> Vec<Case> {
        self.live().into_iter().map(|at| self.case(&self.entries[at].values)).collect()
    }

    /// A case that is an edit or two from this one, if an edit gives any. It plays no part in the search.
    pub fn near(&self, case: &Case, rng: &mut Rng) -> Option<Case> {
        let mut values = self.values(case);
        let (donor, count) = (values.clone(), rng.usize(1..=2));
        let mut editor = Editor { rng, constants: &self.constants, donor: &donor };
        (0..count).for_each(|_| values = editor.edit_one_of(&values).map_or(values.clone(), |it| it.1));
        Some(self.candidate(&values, None)?.case)
    }

    /// One of the replacements for one of an entry's comparisons.
    fn aimed_at_random(&mut self, entry: usize) -> Option<Value> {
        let Entry { values, traces, .. } = &self.entries[entry];
        let trace = self.rng.choice(&traces[..])?;
        let operands = self.rng.choice(&trace.comparisons)?;
        let [from, own] = self.rng.choice(&operands.pairs)?;
        let other =
            self.alternatives.get(&operands.site).and_then(|it| self.rng.choice(it)).filter(|_| self.rng.bool());
        let pair = if self.rng.u8(..4) == 0 { [own, from] } else { [from, other.unwrap_or(own)] };
        self.rng.choice(replacements(values, &spots::all(values, MOST_SPOTS / 8), pair, operands.bits))
    }

    fn edited(&mut self, live: &[usize]) -> Result<Option<Candidate>, Problem> {
        let [one, other, third, donor] = [(); 4].map(|()| live[self.rng.usize(..live.len())]);
        // Light cases are quick, and each of their parts gets more of the edits. Rare code has had the fewest.
        let cost = |&at: &usize| {
            let Entry { values, traces, edits, .. } = &self.entries[at];
            (edits + 8) * (values.weight() as u64 + 16).isqrt() * (self.progress.rarest_visits(traces) + 16)
        };
        let entry = [one, other, third].into_iter().min_by_key(cost).unwrap_or(one);
        self.entries[entry].edits += 1;
        let (before, traces) = (self.entries[entry].values.clone(), self.entries[entry].traces.clone());
        let mut values = match self.rng.u8(..8) {
            0 => return Ok(self.aimed_at_random(entry).and_then(|it| self.candidate(&it, None))),
            1 | 2 => {
                let near = self.cases.probe(self.stream.named("near"), self.rng.u64(..), Some(&self.case(&before)))?;
                return Ok((!self.cases.is_filtered_out(&near))
                    .then(|| self.candidate(&self.values(&near), None))
                    .flatten());
            }
            _ => before.clone(),
        };
        let (count, mut last) = (self.rng.choice([1, 1, 1, 2, 2, 3, 5]).unwrap_or(1), spots::Path::new());
        let mut editor = Editor { rng: &mut self.rng, constants: &self.constants, donor: &self.entries[donor].values };
        for _ in 0..count {
            (last, values) = editor.edit_one_of(&values).unwrap_or((last, values));
        }
        let pair = spots::get(&values, &last).zip(spots::get(&before, &last)).filter(|_| count == 1);
        let step = pair.and_then(|it| difference(&it.into())).map(|step| (traces, vec![(last, step)]));
        Ok(self.candidate(&values, step))
    }

    /// The next cases. There are none once the effort is spent, or no edit gives a new one.
    pub fn batch(&mut self) -> Result<Vec<Candidate>, Problem> {
        let Effort { most, patience } = self.effort;
        // What is given is always tried.
        let is_spent = self.done >= most || self.done - self.last_news >= patience;
        let width = match self.starts.len() {
            0 if is_spent => 0,
            0 => (self.done.clamp(8, WIDEST_BATCH as u64)).min(most - self.done) as usize,
            given => given.min(WIDEST_BATCH),
        };
        let (live, mut batch, mut fruitless) = (self.live(), Vec::new(), 0);
        let unedited = |case| Some(Candidate { case, step: None, is_unedited: true });
        let done = self.done;
        let has_room = |taken: usize| done + (taken as u64) < most;
        while batch.len() < width && fruitless < MOST_FRUITLESS_EDITS {
            let candidate = match self.rng.u8(..16) {
                ..6 if has_room(batch.len() + self.starts.len())
                    && let Some(near) = self.dwelling.pop_front() =>
                {
                    Some(near).filter(|it| self.is_within_limits(&self.values(&it.case)))
                }
                _ if let Some(start) = self.starts.pop_front() => {
                    self.last_news = self.done;
                    unedited(start)
                }
                ..11 if let Some(aimed) = self.waiting.pop_front() => {
                    Some(aimed).filter(|it| self.is_within_limits(&self.values(&it.case)))
                }
                turn if live.is_empty() || turn == 15 => {
                    self.samples += 1;
                    unedited(self.cases.sample(self.stream, self.samples - 1)?)
                }
                _ => self.edited(&live)?,
            };
            match candidate.filter(|it| self.is_new(&it.case)) {
                Some(candidate) => (fruitless, _) = (0, batch.push(candidate)),
                None => fruitless += usize::from(self.starts.is_empty() && self.waiting.is_empty()),
            }
        }
        self.done += batch.len() as u64;
        Ok(batch)
    }

    /// So many times the moves, or as much of that as stays within the inputs.
    fn stepped(&self, values: &Value, traces: &Arc<[Arc<Trace>]>, moves: &Moves, times: f64) -> Option<Candidate> {
        let attempt = |halvings: i32| {
            let (values, made) = moved(values, moves, times / 2_f64.powi(halvings))?;
            self.candidate(&values, Some((traces.clone(), made)))
        };
        (0..12).find_map(attempt)
    }

    /// Where moving some numbers has changed a comparison's gap, they are moved on until it would be none.
    fn extrapolated(
        &mut self,
        values: &Value,
        traces: &Arc<[Arc<Trace>]>,
        before: &[Arc<Trace>],
        moves: &Moves,
    ) -> Vec<Candidate> {
        let mut found = Vec::new();
        for (now, then) in traces.iter().zip(before) {
            let earlier = HashMap::<_, _>::from_iter(then.comparisons.iter().map(|it| (it.site, it)));
            for (new, old) in now.comparisons.iter().filter_map(|it| Some((it, earlier.get(&it.site)?))) {
                let gap = |it: &Operands| difference(it.pairs.first()?);
                let Some(best) = self.progress.sites.get_mut(&new.site).filter(|it| it.matches <= new.matches) else {
                    continue;
                };
                match (gap(new), gap(old)) {
                    _ if best.attempts >= MOST_ATTEMPTS && self.rng.u8(..32) > 0 => {}
                    // An ordering may turn only just past the point where its operands are equal.
                    _ if new.matches > old.matches => {
                        best.attempts += 1;
                        let least = moves.iter().map(|it| it.1.abs()).fold(f64::INFINITY, f64::min);
                        let times = [1.0 / least, -1.0 / least, 1e-7, -1e-7];
                        found.extend(
                            times.into_iter().filter_map(|it| self.candidate(&moved(values, moves, it)?.0, None)),
                        );
                    }
                    (Some(gap), Some(former)) if gap != former && new.matches == old.matches => {
                        best.attempts += 1;
                        found.extend(self.stepped(values, traces, moves, gap / (former - gap)));
                        found.extend(flipped(values, moves, &new.pairs[0]).and_then(|it| self.candidate(&it, None)));
                    }
                    _ => {}
                }
            }
        }
        found
    }

    /// Each number moved by one; and of a few, each two together, which may keep an earlier comparison true.
    fn nudged(&mut self, values: &Value, traces: &Arc<[Arc<Trace>]>, all: &[(spots::Path, Value)]) -> Vec<Candidate> {
        let mut numbers = Vec::from_iter(all.iter().filter(|it| is_number(&it.1)).map(|it| &it.0));
        if numbers.len() > MOST_MOVED {
            self.rng.shuffle(&mut numbers[MOST_MOVED / 2..]);
            numbers.truncate(MOST_MOVED);
        }
        let mut moves = Vec::from_iter(numbers.iter().map(|&path| vec![(path.clone(), 1.0)]));
        for (at, &one) in numbers.iter().enumerate().filter(|_| numbers.len() <= 4) {
            let pairs = numbers[..at]
                .iter()
                .flat_map(|&other| [1.0, -1.0].map(|it| vec![(one.clone(), 1.0), (other.clone(), it)]));
            moves.extend(pairs);
        }
        moves
            .iter()
            .filter_map(|it| self.stepped(values, traces, it, 1.0).or_else(|| self.stepped(values, traces, it, -1.0)))
            .collect()
    }

    /// Takes the traces of a case's calls. Returns whether it is the first to pass some probe.
    pub fn observe(&mut self, candidate: &Candidate, traces: Vec<Arc<Trace>>) -> bool {
        let (values, traces) = (self.values(&candidate.case), Arc::<[_]>::from(traces));
        self.add_constants(traces.iter().flat_map(|it| &it.constants));
        let news = self.progress.note(traces.iter().map(|it| &**it), self.entries.len());
        let mut aimed = Vec::new();
        if let Some((before, moves)) = &candidate.step {
            aimed = self.extrapolated(&values, &traces, before, moves);
        }
        // With no source to trace, what was given is still worth editing.
        let has_new_feature =
            news.has_new_feature || (traces.is_empty() && candidate.is_unedited && self.entries.len() < MOST_UNTRACED);
        if has_new_feature || !news.improved.is_empty() {
            let (all, mut lists) = (spots::all(&values, MOST_SPOTS), Vec::new());
            // The last comparisons are those that turned the call away.
            for &(operands, is_further) in news.improved.iter().rev().take(32) {
                for [a, b] in operands.pairs.iter().take(if is_further { usize::MAX } else { 1 }) {
                    let known = self.alternatives.entry(operands.site).or_default();
                    known.extend((known.len() < 256 && !known.contains(b)).then(|| b.clone()));
                    lists.extend(
                        [[a, b], [b, a]].map(|pair| replacements(&values, &all, pair, operands.bits).into_iter()),
                    );
                }
            }
            // In turns, so that one operand that stands everywhere doesn't take all the room.
            while !lists.is_empty() && aimed.len() < MOST_AIMED {
                lists.retain_mut(|list| list.next().map(|it| aimed.extend(self.candidate(&it, None))).is_some());
            }
            let is_open = |(it, is_further): &(&Operands, bool)| {
                it.pairs.first().and_then(difference).is_some() && (*is_further || candidate.step.is_some())
            };
            if news.improved.iter().any(is_open) {
                let nudged = self.nudged(&values, &traces, &all);
                aimed.splice(aimed.len().min(16)..aimed.len().min(16), nudged);
            }
            if news.has_new_feature || news.improved.iter().any(|it| it.1) {
                self.last_news = self.done;
            }
            self.entries.push(Entry { values, traces: traces.clone(), has_new_feature, edits: 0 });
        }
        // What has only run a loop more often waits its turn.
        if news.has_new_probe || candidate.step.is_some() || news.improved.iter().any(|it| it.1) {
            aimed.into_iter().rev().for_each(|it| self.waiting.push_front(it));
        } else {
            self.waiting.extend(aimed);
        }
        self.waiting.truncate(MOST_WAITING);
        news.has_new_probe
    }

    /// Next come the cases that are one plain change from this one. Running a line doesn't show a fault in it, and the
    /// value that does is often at an edge of some other argument, or a text that holds one of `literals`.
    pub fn dwell_on(&mut self, case: &Case, literals: &[Value]) -> Result<(), Problem> {
        let (values, mut near) = (self.values(case), Vec::new());
        for (path, own) in outer_numbers(&values).into_iter().take(MOST_EDGED) {
            let edges = [0, 1, -1].into_iter().filter_map(|it| number_like(&own, &Value::Int(it)));
            near.extend(edges.filter_map(|it| spots::put(&values, &path, it)));
        }
        let mut words = morphcheck::space::distinct(literals.iter().filter_map(Value::as_text));
        words.truncate(MOST_WORDS);
        let texts = spots::all(&values, 64).into_iter().filter(|it| it.1.as_text().is_some());
        // The innermost come last, and are the data.
        for (path, own) in texts.rev().take(MOST_EDGED) {
            let own = own.as_text().unwrap_or_default();
            near.extend(
                words.iter().filter_map(|word| spots::put(&values, &path, Value::text(&format!("{own}{word}")))),
            );
        }
        for _ in 0..NEIGHBOURS {
            let other = self.cases.probe(self.stream.named("near"), self.rng.u64(..), Some(case))?;
            near.push(self.values(&other));
        }
        let near = Vec::from_iter(near.iter().filter_map(|it| self.candidate(it, None)));
        near.into_iter().rev().for_each(|it| self.dwelling.push_front(it));
        Ok(())
    }

    /// A case has taken too long or too much. Its largest number, or else its size, is taken for the cause.
    pub fn avoid(&mut self, case: &Case) {
        let values = self.values(case);
        let size = |(path, it): (_, Value)| Some((path, it.as_float().filter(|it| !it.is_nan())?.abs()));
        match outer_numbers(&values).into_iter().filter_map(size).max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((path, size)) if size > values.weight().max(12) as f64 => {
                _ = self.limits.insert(path, size.min(1e18).powf(0.7).max(12.0))
            }
            _ => self.heaviest = self.heaviest.min((values.weight() / 2).max(24)),
        }
    }
}
