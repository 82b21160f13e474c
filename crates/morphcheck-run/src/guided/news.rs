//! What the traces so far have reached, and so whether another shows anything new.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use morphcheck_formula::{Operands, Trace};
use morphcheck_value::Value;

use super::operands::{difference, gap};

/// A comparison in a loop may be true more and more often without getting anywhere.
const MOST_MATCHES: u32 = 40;
const MOST_IMPROVEMENTS: u32 = 100;

/// The nearest that any case has come to making one comparison's operands equal once more.
pub struct Best {
    pub matches: u32,
    gap: f64,
    improvements: u32,
    /// That case's place among those that were kept.
    pub entry: usize,
    /// The cases that have been aimed at it since.
    pub attempts: u32,
}

#[derive(Default)]
pub struct Progress {
    /// Probes, each with the magnitude of a count; and sites, each with the side on which it was missed by one.
    features: HashSet<(u64, i32)>,
    pub sites: HashMap<u64, Best>,
    /// By probe, the calls that have passed it.
    visits: HashMap<u64, u64>,
}

#[derive(Default)]
pub struct News<'a> {
    pub has_new_probe: bool,
    pub has_new_feature: bool,
    /// The comparisons at which this case is now the best, each with whether it is new or has matched more often.
    pub improved: Vec<(&'a Operands, bool)>,
}

impl Progress {
    /// How many calls have passed the rarest probe of these traces.
    pub fn rarest_visits(&self, traces: &[Arc<Trace>]) -> u64 {
        traces.iter().flat_map(|it| &it.hits).filter_map(|it| self.visits.get(&it.0)).min().copied().unwrap_or(0)
    }

    /// `entry` is the place that the case gets if there is any news.
    pub fn note<'a>(&mut self, traces: impl Iterator<Item = &'a Trace>, entry: usize) -> News<'a> {
        let mut news = News::default();
        for trace in traces {
            for &(probe, count) in &trace.hits {
                *self.visits.entry(probe).or_default() += 1;
                if self.features.insert((probe, 1 + (count.clamp(1, 128) * 3 / 2).ilog2() as i32)) {
                    news.has_new_feature = true;
                    news.has_new_probe |= self.features.insert((probe, 0));
                }
            }
            for operands in &trace.comparisons {
                let (matches, pair) = (operands.matches.min(MOST_MATCHES), operands.pairs.first());
                if let Some(step) =
                    pair.filter(|it| matches!(it[0], Value::Int(_))).and_then(difference).filter(|it| it.abs() == 1.0)
                {
                    news.has_new_feature |= self.features.insert((operands.site, -2 + step as i32));
                }
                let gap = pair.map_or(f64::INFINITY, gap);
                let (is_further, improvements) = match self.sites.get(&operands.site) {
                    Some(best) if matches < best.matches => continue,
                    Some(best) if matches == best.matches => {
                        let is_nearer = gap < 0.9 * best.gap || (gap <= best.gap - 1.0 && gap < 1000.0);
                        if !is_nearer || best.improvements == MOST_IMPROVEMENTS {
                            continue;
                        }
                        (false, best.improvements + 1)
                    }
                    _ => (true, 0),
                };
                self.sites.insert(operands.site, Best { matches, gap, improvements, entry, attempts: 0 });
                news.improved.push((operands, is_further));
            }
        }
        news
    }
}
