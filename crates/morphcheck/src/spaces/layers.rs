//! Parts of a space laid end to end, such as the vectors of each length.

/// Where each part ends. Those after the total saturates are left out, since no index reaches them.
#[derive(Clone)]
pub struct Layers(Vec<u128>);

impl Layers {
    pub fn new(totals: impl IntoIterator<Item = u128>) -> Self {
        let (mut ends, mut end) = (Vec::new(), 0_u128);
        for total in totals {
            end = end.saturating_add(total);
            ends.push(end);
            if end == u128::MAX {
                break;
            }
        }
        Self(ends)
    }

    #[inline]
    pub fn total(&self) -> u128 {
        self.0.last().copied().unwrap_or(0)
    }

    /// How many parts lie wholly within the first `count` indices.
    #[inline]
    pub fn within(&self, count: u128) -> usize {
        self.0.partition_point(|&end| end <= count)
    }

    /// The part that holds `index`, and the index within it.
    #[inline]
    pub fn locate(&self, index: u64) -> (usize, u64) {
        let part = self.within(index.into());
        (part, index - part.checked_sub(1).map_or(0, |before| self.0[before] as u64))
    }

    /// The largest size completed, where the parts are the sizes from `first` up.
    pub fn completed(&self, first: usize, count: u128) -> Option<usize> {
        Some(first + self.within(count).checked_sub(1)?)
    }
}
