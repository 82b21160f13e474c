//! Which pairs of nodes a random graph joins.

use morphcheck::random::Rng;

pub type Pairs = Vec<[usize; 2]>;

/// All that may be edges. Without `both_ways`, each goes from the lower node.
pub fn pairs(nodes: usize, both_ways: bool, with_loops: bool) -> Pairs {
    let all = (0..nodes).flat_map(|to| {
        (0..=to).flat_map(move |from| [[from, to], [to, from]].into_iter().take(1 + usize::from(from < to)))
    });
    all.filter(|[from, to]| from < to || (from > to && both_ways) || (from == to && with_loops)).collect()
}

/// A tree, a path or a cycle, with no further edges, some or all.
fn connected(nodes: &[usize], is_directed: bool, rng: &mut Rng) -> Pairs {
    let (count, backbone) = (nodes.len(), rng.u8(..4));
    let mut found = Pairs::from_iter((1..count).map(|to| [if backbone == 0 { rng.usize(..to) } else { to - 1 }, to]));
    found.extend((backbone >= 2 && count > 2).then_some([count.saturating_sub(1), 0]));
    let (density, goes_back) = ([0.0, 0.1, 0.25, 0.25, 0.5, 0.8, 1.0][rng.usize(..7)], is_directed && rng.u8(..3) > 0);
    // A large graph stays sparse.
    let further = (density * (count * count.min(24)) as f64) as usize;
    for _ in 0..further * usize::from(count > 1) {
        let [from, to] = [rng.usize(..count), rng.usize(..count)];
        found.extend((from < to || (from > to && goes_back)).then_some([from, to]));
    }
    found.into_iter().map(|pair| pair.map(|at| nodes[at])).collect()
}

/// Without repeats or loops.
pub fn random(count: usize, is_directed: bool, is_apart: bool, rng: &mut Rng) -> Pairs {
    let (mut nodes, mut found) = (Vec::from_iter(0..count), Pairs::new());
    rng.shuffle(&mut nodes);
    let mut rest = &nodes[..];
    while !rest.is_empty() {
        let most = if rest.len() == count && count > 1 { count - 1 } else { rest.len() };
        let size = match (is_apart, rng.bool()) {
            (false, _) => count,
            (true, true) => rng.usize(1..=most),
            (true, false) => count.div_ceil(2).min(most),
        };
        found.extend(connected(rest.split_off(..size).unwrap_or_default(), is_directed, rng));
    }
    found.iter_mut().filter(|_| !is_directed).for_each(|it| it.sort_unstable());
    found.sort_unstable();
    found.dedup();
    found
}
