//! Random streams that are a pure function of a seed, a name and an index.

pub use fastrand::Rng;

/// A family of independent generators, one for each index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream(u64);

impl Stream {
    pub fn new(seed: u64) -> Self {
        Self(scramble(seed))
    }

    /// A stream that is independent of this one and of those with other names.
    pub fn named(self, name: &str) -> Self {
        Self(scramble(self.0 ^ stable_hash(name.as_bytes())))
    }

    pub fn at(self, index: u64) -> Rng {
        Rng::with_seed(scramble(self.0.wrapping_add(scramble(index))))
    }
}

/// FNV-1a, scrambled. The standard hasher may change between Rust versions, and these hashes name files.
pub fn stable_hash(bytes: &[u8]) -> u64 {
    scramble(
        bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)),
    )
}

/// The SplitMix64 finaliser: neighbouring numbers give unrelated ones.
fn scramble(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seed_name_and_index_each_change_the_draw() {
        let draw = |seed, name, index| Stream::new(seed).named(name).at(index).u64(..);
        assert_eq!(draw(0, "x", 0), draw(0, "x", 0));
        assert_ne!(draw(0, "x", 0), draw(1, "x", 0));
        assert_ne!(draw(0, "x", 0), draw(0, "y", 0));
        assert_ne!(draw(0, "x", 0), draw(0, "x", 1));
    }
}
