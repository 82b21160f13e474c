//! Which cases the relations over some inputs get, in which order, and what a run of so many has covered.

use morphcheck::covering::{Covering, Level};
use morphcheck::random::Stream;
use morphcheck::space::{Limit, Plan, Space};
use morphcheck_formula::{Case, Cases, Growth, Problem};
use serde::{Deserialize, Serialize};

use crate::options::Options;

/// With fewer options, samples soon hold every pair by chance.
const FEWEST_OPTIONS: usize = 3;
const MOST_COVERING_ROWS: u64 = 50_000;
/// Beside samples, a bound is grown only if this one has at most so many cases. Otherwise it would stall at once.
const WORTH_GROWING: (usize, u128) = (3, 1 << 20);

/// A rate is counted over up to so many cases, unless the suite says how many.
const MOST_COUNTED: u128 = 100_000;

enum Order {
    /// As the plan has it.
    Plain,
    Growing(Growth),
    /// On the even indices, with samples between.
    GrowingAmongSamples(Growth),
    Covering(Covering),
    /// Independent samples that lean nowhere.
    Even,
}

/// The relations that range over the same inputs, and so share their cases.
pub struct Group {
    pub cases: Cases,
    pub plan: Plan,
    pub relations: Vec<usize>,
    order: Order,
    stream: Stream,
}

/// What the first so many indices hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reach {
    All,
    /// Every case in which these measures are at most so large, of which there are so many.
    Bound {
        bound: usize,
        measures: Vec<(String, usize)>,
        cases: u128,
    },
    Options(Level),
    Samples,
    /// The first of all the cases, up to no bound.
    Start,
}

fn limit(cases: &Cases, options: &Options) -> Limit {
    let usual = cases.members().filter_map(|(_, named)| named.input.usual_cases()).min();
    usual.filter(|_| options.cases.is_none() && options.budget.is_none()).map_or(options.limit(), Limit::AtMost)
}

fn covering(cases: &Cases, rows: u64, stream: Stream) -> Option<Covering> {
    let radices = Vec::from_iter(cases.choices().filter(|it| it.is_free).map(|it| it.values.len()));
    if radices.len() < FEWEST_OPTIONS || cases.listed() > 0 {
        return None;
    }
    let allows = |row: &[u8]| {
        !cases.is_filtered() || fitted(cases, row, stream, 0).is_ok_and(|case| !cases.is_filtered_out(&case))
    };
    Some(Covering::new(&radices, rows.min(MOST_COVERING_ROWS) as usize, stream.named("covering"), allows))
}

/// A sample whose free choices are those of the row. Where a filter minds the other inputs too, several are tried, and
/// at last those that the row was first allowed with.
fn fitted(cases: &Cases, row: &[u8], stream: Stream, index: u64) -> Result<Case, Problem> {
    let mut free = row.iter().copied();
    let row = Vec::from_iter(cases.choices().map(|it| if it.is_free { free.next().unwrap_or(0) } else { 0 }));
    let mut case = Vec::new();
    for other in [index].into_iter().chain(0..if cases.is_filtered() && !cases.has_only_choices() { 8 } else { 0 }) {
        case = cases.with_row(cases.sample(stream, other)?, &row)?;
        if !cases.is_filtered_out(&case) {
            break;
        }
    }
    Ok(case)
}

impl Group {
    /// None when every case is asked for, and there are too many to number.
    pub fn new(cases: Cases, relation: usize, options: &Options) -> Option<Self> {
        let (limit, stream) = (limit(&cases, options), Stream::new(options.seed.unwrap_or(0)));
        let group = |cases, plan, order| Some(Self { cases, plan, relations: vec![relation], order, stream });
        if limit == Limit::All
            && options.budget.is_some()
            && let Some(growth) = Growth::new(&cases)
        {
            let plan =
                Plan { count: growth.blocks.size() as u64, exhaustive: false, promised: growth.bounds[0].1 as u64 };
            return group(cases, plan, Order::Growing(growth));
        }
        let plan = Plan::new(&cases, limit)?;
        let is_worth = |growth: &Growth| {
            growth.bounds.iter().any(|&(bound, count)| bound >= WORTH_GROWING.0 && count <= WORTH_GROWING.1)
        };
        let order = if plan.exhaustive {
            Order::Plain
        } else if let Some(covering) = covering(&cases, plan.count, stream) {
            Order::Covering(covering)
        } else if let Some(growth) = (plan.count == u64::MAX).then(|| Growth::new(&cases)).flatten().filter(is_worth) {
            // Once the bound has taken in every case, samples have nothing to add.
            let count = if growth.is_whole { 2 * growth.blocks.size() as u64 - 1 } else { u64::MAX };
            return group(cases, Plan { count, ..plan }, Order::GrowingAmongSamples(growth));
        } else {
            Order::Plain
        };
        group(cases, plan, order)
    }

    /// The same for claims about a rate, which are exact where every case can run.
    pub fn for_a_rate(cases: Cases, relation: usize, options: &Options) -> Option<Self> {
        let is_few = cases.size().is_some_and(|size| size <= MOST_COUNTED);
        let plan =
            Plan::new(&cases, if options.cases.is_none() && is_few { Limit::All } else { limit(&cases, options) })?;
        let (plan, order) =
            if plan.exhaustive { (plan, Order::Plain) } else { (Plan { promised: 0, ..plan }, Order::Even) };
        Some(Self { cases, plan, relations: vec![relation], order, stream: Stream::new(options.seed.unwrap_or(0)) })
    }

    /// The files that the case at `index` comes from.
    pub fn origins(&self, index: u64) -> Vec<String> {
        match self.order {
            Order::Even => self.cases.even_origins(self.stream, index),
            _ => self.cases.origins(&self.plan, index),
        }
    }

    pub fn case(&self, index: u64) -> Result<Case, Problem> {
        let Self { cases, stream, .. } = self;
        match &self.order {
            Order::Growing(growth) => growth.blocks.nth(cases, index.into()),
            Order::GrowingAmongSamples(growth)
                if index.is_multiple_of(2) && u128::from(index / 2) < growth.blocks.size() =>
            {
                growth.blocks.nth(cases, (index / 2).into())
            }
            Order::GrowingAmongSamples(_) => cases.sample(*stream, index / 2),
            Order::Covering(covering) if let Some(row) = covering.rows.get(index as usize) => {
                fitted(cases, row, *stream, index)
            }
            Order::Even => cases.even_sample(*stream, index),
            _ => self.plan.case(cases, *stream, index),
        }
    }

    pub fn grows(&self) -> bool {
        matches!(self.order, Order::Growing(_) | Order::GrowingAmongSamples(_))
    }

    pub fn reach(&self, done: u64) -> Reach {
        let grown =
            |growth: &Growth, done: u128, otherwise| match growth.bounds.iter().rfind(|(_, cases)| *cases <= done) {
                Some((_, cases)) if growth.is_whole && *cases == growth.blocks.size() => Reach::All,
                Some(&(bound, cases)) => Reach::Bound { bound, measures: growth.measures.clone(), cases },
                None => otherwise,
            };
        match &self.order {
            Order::Growing(growth) => grown(growth, done.into(), Reach::Start),
            Order::GrowingAmongSamples(growth) => grown(growth, done.div_ceil(2).into(), Reach::Samples),
            Order::Covering(it) => it
                .levels
                .iter()
                .rfind(|level| level.rows as u64 <= done)
                .map_or(Reach::Samples, |it| Reach::Options(*it)),
            Order::Even => Reach::Samples,
            Order::Plain if !self.plan.exhaustive => Reach::Samples,
            Order::Plain => {
                if done >= self.plan.count {
                    Reach::All
                } else {
                    Reach::Start
                }
            }
        }
    }
}
