//! Chooses drafts: enough to have every pair of levels in a valid call, and then some for triples.

use morphcheck::random::Rng;

use super::factors::What;
use super::learning::Learnt;
use super::space::Draft;

/// How often a pair is aimed at, before it is taken to be one that the function refuses.
pub const ATTEMPTS: usize = 4;
/// Of the further levels that are sampled, the one that covers most is taken.
const SAMPLED: usize = 3;
/// By attempt, the share of the other parameters that get a further level. Many options at once rule relations out.
const FURTHER: [f64; ATTEMPTS] = [0.25, 0.1, 0.0, 0.0];

/// A factor and one of its levels.
type Pick = (usize, usize);

pub struct Cover<'a> {
    learnt: &'a Learnt,
    /// The levels that it takes, of the factors that have several such.
    picks: Vec<Pick>,
    /// By the positions of two picks.
    covered: Vec<bool>,
}

impl<'a> Cover<'a> {
    pub fn new(learnt: &'a Learnt) -> Self {
        let varied = (0..learnt.witnesses.len()).filter(|&factor| learnt.taken(factor).count() > 1);
        let picks = Vec::from_iter(varied.flat_map(|factor| learnt.taken(factor).map(move |level| (factor, level))));
        Self { learnt, covered: vec![false; picks.len() * picks.len()], picks }
    }

    fn positions(&self, draft: &Draft) -> Vec<usize> {
        (0..self.picks.len()).filter(|&at| draft.levels[self.picks[at].0] == self.picks[at].1).collect()
    }

    fn mark(&self, covered: &mut [bool], draft: &Draft) {
        let own = self.positions(draft);
        own.iter().for_each(|one| own.iter().for_each(|other| covered[one * self.picks.len() + other] = true));
    }

    pub fn note_valid(&mut self, draft: &Draft) {
        let mut covered = std::mem::take(&mut self.covered);
        self.mark(&mut covered, draft);
        self.covered = covered;
    }

    fn witness(&self, (factor, level): Pick) -> &'a Draft {
        self.learnt.witnesses[factor][level].as_ref().unwrap_or(&self.learnt.roots[0])
    }

    /// The picks, with the company that each had in its witness, on top of `base`.
    fn combined(&self, base: &Draft, picks: &[Pick], rng: &mut Rng) -> Draft {
        let (root, mut draft) = (&self.learnt.roots[0], Draft { seed: rng.u64(..), ..base.clone() });
        for witness in picks.iter().map(|&pick| self.witness(pick)) {
            let company = (0..root.levels.len()).filter(|&it| witness.levels[it] != root.levels[it]);
            company.for_each(|factor| draft.levels[factor] = witness.levels[factor]);
        }
        picks.iter().for_each(|&(factor, level)| draft.levels[factor] = level);
        draft
    }

    /// Gives some of the factors that are still plain a level which needs no company.
    fn add_further(&self, draft: &mut Draft, aimed: [Pick; 2], share: f64, planned: &[bool], rng: &mut Rng) {
        let (space, root) = (&self.learnt.space, &self.learnt.roots[0]);
        for factor in 0..root.levels.len() {
            let is_free = draft.levels[factor] == root.levels[factor] && aimed.iter().all(|it| it.0 != factor);
            if !is_free || rng.f64() >= if factor < space.count() { share } else { 2.0 * share } {
                continue;
            }
            let (own, has_edge) = (self.positions(draft), space.edges(draft).next().is_some());
            let fits = |&at: &usize| {
                let (own, level) = self.picks[at];
                own == factor
                    && self.witness(self.picks[at]).with(factor, root.levels[factor]).levels == root.levels
                    && !(has_edge && space.factors[factor].0[level].usual.is_some())
            };
            let options = Vec::from_iter((0..self.picks.len()).filter(fits));
            let gain = |&at: &usize| own.iter().filter(|&other| !planned[at * self.picks.len() + other]).count();
            let best = (0..SAMPLED).filter_map(|_| rng.choice(&options).copied()).max_by_key(gain);
            draft.levels[factor] = best.map_or(draft.levels[factor], |at| self.picks[at].1);
        }
    }

    /// Drafts for the pairs that no valid call has had yet. Any start of them covers the factors evenly.
    pub fn pairs(&self, attempt: usize, rng: &mut Rng) -> Vec<Draft> {
        let (count, mut planned, mut drafts) = (self.picks.len(), self.covered.clone(), Vec::new());
        let all = (0..count).flat_map(|one| (0..one).map(move |other| (one, other)));
        let mut pairs = Vec::from_iter(all.filter(|&(one, other)| self.picks[one].0 != self.picks[other].0));
        rng.shuffle(&mut pairs);
        // The function's own options come before the shapes and dtypes, in case the budget ends.
        pairs.sort_by_key(|&(_, other)| self.picks[other].0 >= self.learnt.space.count());
        for (one, other) in pairs {
            if planned[one * count + other] {
                continue;
            }
            let mut aimed = [self.picks[one], self.picks[other]];
            rng.shuffle(&mut aimed);
            let base = if attempt + 1 < ATTEMPTS {
                &self.learnt.roots[0]
            } else {
                self.witness(self.picks[rng.usize(..count)])
            };
            let mut draft = self.combined(base, &aimed, rng);
            self.add_further(&mut draft, aimed, FURTHER[attempt], &planned, rng);
            self.mark(&mut planned, &draft);
            drafts.push(draft);
        }
        drafts
    }

    /// Every dtype with every content: in each rank of the plainest call, and with each further array that it may have.
    pub fn data(&self, rng: &mut Rng) -> Vec<Draft> {
        let (learnt, space, root) = (self.learnt, &self.learnt.space, &self.learnt.roots[0]);
        let shapes = learnt.taken(space.shape()).take(2).map(|level| (space.shape(), level));
        let is_array =
            |&(factor, level): &Pick| matches!(space.factors[factor].0[level].what, What::Made(_, Some(_), _));
        let optional =
            (0..space.count()).filter(|&at| space.level(root, at).is_omitted() && space.roles[at].1.names.is_empty());
        let arrays = optional.filter_map(|at| learnt.taken(at).map(|level| (at, level)).find(is_array));
        let mut drafts = Vec::new();
        for pick in shapes.chain(arrays.take(2)) {
            for dtype in learnt.taken(space.dtype()).skip(1) {
                let with = |contents| {
                    self.combined(root, &[pick], rng).with(space.dtype(), dtype).with(space.contents(), contents)
                };
                drafts.extend(learnt.taken(space.contents()).map(with));
            }
        }
        drafts
    }

    /// Drafts among which a narrow claim may find one that it is for. `own` is the parameter that it is about.
    pub fn bases(&self, own: Option<usize>, rng: &mut Rng) -> Vec<Draft> {
        let (learnt, space) = (self.learnt, &self.learnt.space);
        let ordinary =
            |factor: usize| learnt.taken(factor).filter(move |&it| space.factors[factor].0[it].usual.is_none());
        let owns = own.map_or(vec![Vec::new()], |own| ordinary(own).map(|level| vec![(own, level)]).collect());
        let mut drafts = Vec::new();
        for (picks, shape) in owns.iter().flat_map(|it| ordinary(space.shape()).take(3).map(move |shape| (it, shape))) {
            let with = |contents| {
                self.combined(&learnt.roots[0], picks, rng).with(space.shape(), shape).with(space.contents(), contents)
            };
            drafts.extend(ordinary(space.contents()).map(with));
        }
        drafts
    }

    /// Drafts near one that a narrow claim is for: each edge of its parameter with every other level, and then each
    /// edge of the data with the dtypes and with some of the options.
    pub fn around(&self, base: &Draft, own: Option<usize>, rng: &mut Rng) -> Vec<Draft> {
        let space = &self.learnt.space;
        let edges = |is_meant: &dyn Fn(usize) -> bool| {
            let is_edge = |&(factor, level): &Pick| is_meant(factor) && space.factors[factor].0[level].usual.is_some();
            Vec::from_iter(self.picks.iter().copied().filter(is_edge))
        };
        let (owns, of_data) = (edges(&|it| Some(it) == own), edges(&|it| it >= space.count()));
        let with = |edges: &[Pick], is_meant: &dyn Fn(usize) -> bool| {
            let others = || self.picks.iter().filter(|it| is_meant(it.0));
            Vec::from_iter(edges.iter().flat_map(|&edge| others().map(move |&other| [edge, other])))
        };
        let is_option = |factor: usize| factor < space.count();
        let mut groups = [
            self.picks.iter().map(|&it| [it, it]).collect(),
            with(&owns, &|it| is_option(it) && Some(it) != own),
            with(&of_data, &|it| it == space.dtype()),
            with(&of_data, &is_option),
            with(&owns, &|it| !is_option(it)),
        ];
        groups.iter_mut().for_each(|group| rng.shuffle(group));
        let draft =
            |[one, other]: [Pick; 2]| Draft { seed: rng.u64(..), ..base.with(one.0, one.1).with(other.0, other.1) };
        groups.concat().into_iter().map(draft).collect()
    }

    /// At most so many, each with three levels that valid calls have had in pairs.
    pub fn triples(&self, most: usize, rng: &mut Rng) -> Vec<Draft> {
        let (count, mut drafts, mut seen) = (self.picks.len(), Vec::new(), std::collections::HashSet::new());
        for _ in (0..8 * most).filter(|_| count > 0) {
            let three = [(); 3].map(|()| rng.usize(..count));
            let go_together = |a: usize, b: usize| self.picks[a].0 != self.picks[b].0 && self.covered[a * count + b];
            if drafts.len() < most && (0..3).all(|at| go_together(three[at], three[(at + 1) % 3])) {
                let root = &self.learnt.roots[if rng.bool() { 0 } else { rng.usize(..self.learnt.roots.len()) }];
                let draft = self.combined(root, &three.map(|at| self.picks[at]), rng);
                drafts.extend(seen.insert(draft.levels.clone()).then_some(draft));
            }
        }
        drafts
    }
}
