//! Reduces a failing case: its size first, then its values.

use std::ops::ControlFlow;

/// A way to reduce a case. It is built only when tried, since a copy of a large case is costly. `None` means that it
/// changes nothing or leaves the space.
pub type Edit<'a, T> = Box<dyn FnOnce() -> Option<T> + 'a>;
pub type Edits<'a, T> = Box<dyn Iterator<Item = Edit<'a, T>> + 'a>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Size,
    Values,
}

pub trait Shrink<T> {
    /// Reductions of `case`, the largest reduction first.
    fn edits<'a>(&'a self, case: &'a T, stage: Stage) -> Edits<'a, T>;
}

/// One edit for each of `choices`.
pub fn edits<'a, C: 'a, T>(
    choices: impl IntoIterator<Item = C, IntoIter: 'a>,
    build: impl Fn(C) -> Option<T> + Clone + 'a,
) -> Edits<'a, T> {
    Box::new(choices.into_iter().map(move |choice| {
        let build = build.clone();
        Box::new(move || build(choice)) as Edit<'a, T>
    }))
}

/// Edits of a whole, from the edits of one of its parts.
pub fn within<'a, P: 'a, T>(part: Edits<'a, P>, rebuild: impl Fn(P) -> Option<T> + Clone + 'a) -> Edits<'a, T> {
    edits(part, move |edit| rebuild(edit()?))
}

pub fn no_edits<'a, T: 'a>() -> Edits<'a, T> {
    Box::new(std::iter::empty())
}

/// Numbers between `value` and `target`, nearest the target first: a few single steps, then a bisection.
pub fn towards(value: i128, target: i128) -> Vec<i128> {
    let gap = value - target;
    let near_target = (0..gap.abs().min(4)).map(|step| target + step * gap.signum());
    let halves = std::iter::successors(Some(gap / 2), |step| Some(step / 2)).take_while(|&step| step != 0);
    // Single steps down get past a failure that needs a certain remainder.
    let near_value = (2..gap.abs().min(9)).map(|step| value - step * gap.signum());
    crate::space::distinct(near_target.chain(halves.map(|step| value - step)).chain(near_value))
}

/// Returns the smallest case found in `steps` calls of `fails`, which may also break the search off.
///
/// A sweep walks the list of edits. When one succeeds the list is rebuilt for the new case and the sweep stays at the
/// same position, where the same kind of edit now stands: halving goes on halving, and the edits that have just failed
/// are not tried again until the next sweep. Size is swept until nothing gives, then values once, and so on, because
/// simpler values often free more of the size.
pub fn shrink<T>(
    space: &impl Shrink<T>,
    case: T,
    steps: usize,
    mut fails: impl FnMut(&T) -> ControlFlow<(), bool>,
) -> T {
    shrink_ahead(space, case, Effort { steps, patience: usize::MAX }, |next| {
        let Some(candidate) = next() else { return ControlFlow::Continue(None) };
        ControlFlow::Continue(fails(&candidate)?.then_some((0, candidate)))
    })
}

#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// The most cases to test.
    pub steps: usize,
    /// A sweep of values ends once so many in a row have gained nothing. Its largest cuts have come first.
    pub patience: usize,
}

/// The same where several cases can be tested at once. `first_failing` takes as many as it likes, and gives the first
/// of those that fails, with its place among them. The result doesn't depend on how many it takes.
pub fn shrink_ahead<T>(
    space: &impl Shrink<T>,
    mut case: T,
    Effort { mut steps, patience }: Effort,
    mut first_failing: impl FnMut(&mut dyn FnMut() -> Option<T>) -> ControlFlow<(), Option<(usize, T)>>,
) -> T {
    let mut sweep = |case: &mut T, stage| {
        let (mut position, mut progressed) = (0, false);
        loop {
            let most = if stage == Stage::Values { steps.min(patience) } else { steps };
            let edits = space.edits(case, stage).enumerate().skip(position);
            let mut candidates = edits.filter_map(|(at, edit)| Some((at, edit()?))).take(most).fuse();
            let found = loop {
                let mut taken = Vec::new();
                let found = first_failing(&mut || {
                    candidates.next().map(|(at, it)| {
                        taken.push(at);
                        it
                    })
                })?;
                steps -= found.as_ref().map_or(taken.len(), |(place, _)| place + 1);
                if found.is_some() || taken.is_empty() {
                    break found.map(|(place, smaller)| (taken[place], smaller));
                }
            };
            drop(candidates);
            let Some((at, smaller)) = found else { return ControlFlow::Continue(progressed) };
            (*case, position, progressed) = (smaller, at, true);
        }
    };
    let mut search = || {
        loop {
            while sweep(&mut case, Stage::Size)? {}
            if !sweep(&mut case, Stage::Values)? {
                return ControlFlow::Continue(());
            }
        }
    };
    _ = search();
    case
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Lists;

    impl Shrink<Vec<i128>> for Lists {
        fn edits<'a>(&'a self, case: &'a Vec<i128>, stage: Stage) -> Edits<'a, Vec<i128>> {
            match stage {
                Stage::Size => edits(0..case.len(), |at| Some([&case[..at], &case[at + 1..]].concat())),
                Stage::Values => Box::new((0..case.len()).flat_map(move |at| {
                    edits(towards(case[at], 0), move |item| Some([&case[..at], &[item], &case[at + 1..]].concat()))
                })),
            }
        }
    }

    fn smallest(start: &[i128], steps: usize, fails: impl Fn(&[i128]) -> bool) -> Vec<i128> {
        shrink(&Lists, start.to_vec(), steps, |case| ControlFlow::Continue(fails(case)))
    }

    #[test]
    fn a_threshold_is_reached_exactly() {
        assert_eq!(smallest(&[5, 987_654_321, -3], 1000, |list| list.iter().any(|&item| item > 1000)), [1001]);
    }

    #[test]
    fn a_remainder_does_not_stall_the_search() {
        assert_eq!(smallest(&[7005], 1000, |list| list.iter().any(|&item| item % 7 == 5)), [5]);
    }

    #[test]
    fn trying_cases_ahead_changes_nothing() {
        let fails = |list: &[i128]| list.iter().sum::<i128>() % 11 == 7 && list.len() > 1;
        for (width, steps) in [2, 3, 50].into_iter().flat_map(|width| [3, 17, 1000].map(|steps| (width, steps))) {
            let start = vec![900, 31, -5, 77, 5];
            let ahead = shrink_ahead(&Lists, start.clone(), Effort { steps, patience: usize::MAX }, |next| {
                let taken = Vec::from_iter(std::iter::from_fn(next).take(width));
                ControlFlow::Continue(taken.into_iter().enumerate().find(|(_, case)| fails(case)))
            });
            assert_eq!(ahead, smallest(&start, steps, fails));
        }
    }

    #[test]
    fn the_search_ends_with_its_steps() {
        assert_eq!(smallest(&[1, 2, 3, 4, 5], 2, |_| true), [3, 4, 5]);
    }
}
