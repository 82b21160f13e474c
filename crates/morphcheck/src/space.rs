//! Indexable spaces, and the choice between walking one and sampling it.

use crate::random::Stream;

/// A set of cases, any of which can be built without those before it.
pub trait Space {
    type Case;

    /// How many cases there are; `None` when they are endless or beyond 128 bits.
    fn size(&self) -> Option<u128>;

    /// The case at `index`, which is below the size.
    fn nth(&self, index: u128) -> Self::Case;

    /// A random case. Low indices give small ones.
    fn sample(&self, stream: Stream, index: u64) -> Self::Case;

    /// How many of the first samples must run whatever the limit, such as files that the user listed.
    fn listed(&self) -> u64 {
        0
    }
}

/// How many cases to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    AtMost(u64),
    All,
    /// Every case if there are at most this many; otherwise samples, until a deadline ends the run.
    UntilDeadline(u64),
}

/// The indices that a run covers, and what they stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    pub count: u64,
    pub exhaustive: bool,
    /// A run that ends before this index has left out cases that the user asked for by name.
    pub promised: u64,
}

impl Plan {
    /// `None` when every case is asked for and there are too many to number.
    pub fn new(space: &impl Space, limit: Limit) -> Option<Self> {
        let size = space.size().and_then(|size| u64::try_from(size).ok());
        let listed = space.listed();
        let (most, samples) = match limit {
            Limit::All => return size.map(|count| Self { count, exhaustive: true, promised: count }),
            // Listed cases never crowd out the generated ones altogether.
            Limit::AtMost(most) => (most, most.max(listed + most / 2)),
            Limit::UntilDeadline(most) => (most, u64::MAX),
        };
        Some(match size {
            Some(count) if count <= most.max(listed) => Self { count, exhaustive: true, promised: listed },
            _ => Self { count: samples, exhaustive: false, promised: listed },
        })
    }

    pub fn case<S: Space>(&self, space: &S, stream: Stream, index: u64) -> S::Case {
        if self.exhaustive { space.nth(index.into()) } else { space.sample(stream, index) }
    }
}

/// The share of its full size, in (0, 1], that sample `index` may take. It doesn't depend on the length of the run, so
/// a shorter run is a prefix of a longer one.
pub fn scale(index: u64) -> f64 {
    const RAMP: u64 = 64;
    // A run of a dozen slow cases must not see only the smallest values.
    if index > 4 && index % 4 == 3 {
        return 1.0;
    }
    ((index.min(RAMP - 1) + 1) as f64 / RAMP as f64).powi(2)
}

/// The first of each set of equal items, in order. It takes quadratic time, so it is for few items.
pub fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}

/// The size of a product of spaces.
pub fn product(sizes: impl IntoIterator<Item = Option<u128>>) -> Option<u128> {
    sizes.into_iter().try_fold(1_u128, |total, size| total.checked_mul(size?))
}

/// Takes the lowest digit, in base `radix`, off an index into a product.
pub fn take_digit(index: &mut u128, radix: u128) -> u128 {
    let digit = *index % radix;
    *index /= radix;
    digit
}

/// Finds which of several spaces laid end to end holds `index`, and the index within it.
pub fn locate<T>(mut index: u128, parts: impl IntoIterator<Item = (T, u128)>) -> Option<(T, u128)> {
    for (part, size) in parts {
        if index < size {
            return Some((part, index));
        }
        index -= size;
    }
    None
}

/// The ways to choose so many of `all`; `None` beyond 128 bits.
pub fn binomial(all: u128, chosen: usize) -> Option<u128> {
    let Some(rest) = all.checked_sub(chosen as u128) else { return Some(0) };
    (0..rest.min(chosen as u128)).try_fold(1_u128, |ways, taken| {
        // Divided in two parts, since the product may overflow where the result doesn't.
        let (factor, divisor) = (all - taken, taken + 1);
        (ways / divisor).checked_mul(factor)?.checked_add((ways % divisor).checked_mul(factor)? / divisor)
    })
}

/// The set of so many numbers that has this rank, in ascending order. Those with a smaller greatest member come first.
pub fn combination(mut rank: u128, chosen: usize) -> Vec<u128> {
    let mut members = vec![0; chosen];
    for place in (1..=chosen).rev() {
        let fits = |member: u128| binomial(member, place).is_some_and(|ways| ways <= rank);
        let (mut member, mut step) = (place as u128 - 1, 1_u128);
        while member.checked_add(step).is_some_and(fits) {
            (member, step) = (member + step, step.saturating_mul(2));
        }
        while step > 1 {
            step /= 2;
            member += if member.checked_add(step).is_some_and(fits) { step } else { 0 };
        }
        rank -= binomial(member, place).unwrap_or(0);
        members[place - 1] = member;
    }
    members
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Numbers(Option<u128>, u64);

    impl Space for Numbers {
        type Case = u128;
        fn size(&self) -> Option<u128> {
            self.0
        }
        fn nth(&self, index: u128) -> u128 {
            index
        }
        fn sample(&self, stream: Stream, index: u64) -> u128 {
            stream.at(index).u128(..)
        }
        fn listed(&self) -> u64 {
            self.1
        }
    }

    fn plan(size: Option<u128>, listed: u64, limit: Limit) -> Option<(u64, bool)> {
        Plan::new(&Numbers(size, listed), limit).map(|plan| (plan.count, plan.exhaustive))
    }

    #[test]
    fn a_space_is_walked_exactly_when_it_fits() {
        assert_eq!(plan(Some(100), 0, Limit::AtMost(100)), Some((100, true)));
        assert_eq!(plan(Some(101), 0, Limit::AtMost(100)), Some((100, false)));
        assert_eq!(plan(Some(101), 0, Limit::All), Some((101, true)));
        assert_eq!(plan(None, 0, Limit::All), None);
    }

    #[test]
    fn a_product_has_no_size_when_a_part_has_none_or_it_overflows() {
        assert_eq!(product([Some(2), Some(3), Some(7)]), Some(42));
        assert_eq!(product([Some(2), None]), None);
        assert_eq!(product([Some(2), Some(u128::MAX)]), None);
    }

    #[test]
    fn spaces_laid_end_to_end_give_each_case_once() {
        let found: Vec<_> = (0..6).map(|index| locate(index, [('a', 2), ('b', 0), ('c', 3)])).collect();
        assert_eq!(found, [Some(('a', 0)), Some(('a', 1)), Some(('c', 0)), Some(('c', 1)), Some(('c', 2)), None]);
    }

    #[test]
    fn samples_start_small_and_even_a_short_run_has_one_of_full_size() {
        assert!((0..7).all(|index| scale(index) > 0.0 && scale(index) < 0.02));
        assert!((0..64).all(|index| scale(index) <= 1.0));
        assert!([7, 11].into_iter().chain(63..200).all(|index| scale(index) >= 1.0));
    }

    #[test]
    fn listed_cases_run_whatever_the_limit() {
        assert_eq!(plan(Some(300), 300, Limit::AtMost(10)), Some((300, true)));
        assert_eq!(plan(None, 300, Limit::AtMost(10)), Some((305, false)));
    }
}
