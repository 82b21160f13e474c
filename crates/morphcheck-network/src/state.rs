//! A state of the whole network, and the numbered set of those that a search has met.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::nodes::Question;
use crate::table::Id;

/// A message on its way, or a timer that is set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flight {
    pub envelope: Id,
    /// The ticks until it has to arrive; 0 where time isn't counted.
    pub left: u32,
    /// With unlimited duplicates: it has arrived since it was last sent, so a fair run needn't bring it again.
    /// This is noted only for relations that speak of fair runs.
    pub is_copy: bool,
    /// Likewise: how many more of it were sent before one had arrived.
    pub twins: u8,
}

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    /// Each node's state, each oracle's monitor, what is left of each kind of fault, and the present partition.
    pub words: Box<[Id]>,
    pub flights: Vec<Flight>,
    /// The step that led here failed, and nothing follows.
    pub failed: Option<Question>,
}

/// Writes a number in as few bytes as it needs, seven bits to each, and returns where it ends.
fn put(room: &mut [u8], mut at: usize, mut number: u64) -> usize {
    while number >= 0x80 {
        room[at] = number as u8 | 0x80;
        (at, number) = (at + 1, number >> 7);
    }
    room[at] = number as u8;
    at + 1
}

impl State {
    /// A bit for each node that may be split off, set for those on one side. It is 0 while the network is whole.
    pub fn partition(&self) -> u32 {
        self.words[self.words.len() - 1]
    }

    pub fn set_partition(&mut self, sides: u32) {
        self.words[self.words.len() - 1] = sides;
    }

    fn pack(&self, bytes: &mut Vec<u8>) {
        // Pushing byte by byte takes several times as long.
        let mut end = bytes.len();
        bytes.resize(end + 5 * (self.words.len() + 3 + 3 * self.flights.len()), 0);
        let room = &mut bytes[..];
        for word in &self.words {
            // The largest word, which an unlimited budget has, becomes the smallest.
            end = put(room, end, word.wrapping_add(1).into());
        }
        end = put(room, end, self.failed.is_some().into());
        for number in self.failed.iter().flat_map(|&(state, envelope)| [state, envelope]) {
            end = put(room, end, number.into());
        }
        for flight in &self.flights {
            let rest = u64::from(flight.left) | u64::from(flight.twins) << 32;
            end =
                put(room, end, u64::from(flight.envelope) << 2 | u64::from(flight.is_copy) << 1 | u64::from(rest > 0));
            if rest > 0 {
                end = put(room, end, rest);
            }
        }
        bytes.truncate(end);
    }

    fn unpack(bytes: &[u8], words: usize) -> Self {
        let number = |bytes: &[u8]| bytes.iter().rfold(0, |sum, byte| sum << 7 | u64::from(byte & 0x7f));
        let mut numbers = bytes.split_inclusive(|&byte| byte < 0x80).map(number);
        let mut small = || numbers.next().expect("the state was packed whole") as u32;
        let words = (0..words).map(|_| small().wrapping_sub(1)).collect();
        let failed = (small() == 1).then(|| (small(), small()));
        let mut flights = Vec::with_capacity(bytes.len());
        while let Some(head) = numbers.next() {
            let rest = if head & 1 == 1 { numbers.next().unwrap_or_default() } else { 0 };
            let (left, twins) = (rest as u32, (rest >> 32) as u8);
            flights.push(Flight { envelope: (head >> 2) as Id, left, is_copy: head & 2 != 0, twins });
        }
        Self { words, flights, failed }
    }
}

/// States are numbered in the order in which they were added.
#[derive(Default)]
pub struct States {
    ids: HashTable<Id>,
    /// All of them, packed, and where each ends.
    bytes: Vec<u8>,
    ends: Vec<usize>,
    words: usize,
    scratch: Vec<u8>,
}

fn packed<'a>(bytes: &'a [u8], ends: &[usize], id: Id) -> &'a [u8] {
    let start = id.checked_sub(1).map_or(0, |before| ends[before as usize]);
    &bytes[start..ends[id as usize]]
}

impl States {
    pub fn len(&self) -> Id {
        self.ends.len() as Id
    }

    pub fn get(&self, id: Id) -> State {
        State::unpack(packed(&self.bytes, &self.ends, id), self.words)
    }

    pub fn find(&mut self, state: &State) -> Option<Id> {
        self.scratch.clear();
        state.pack(&mut self.scratch);
        let is_same = |&id: &Id| packed(&self.bytes, &self.ends, id) == self.scratch;
        self.ids.find(FxBuildHasher.hash_one(&self.scratch[..]), is_same).copied()
    }

    /// `find` must not have found it.
    pub fn add(&mut self, state: &State) -> Id {
        let id = self.len();
        self.words = state.words.len();
        state.pack(&mut self.bytes);
        self.ends.push(self.bytes.len());
        let hash = |&id: &Id| FxBuildHasher.hash_one(packed(&self.bytes, &self.ends, id));
        self.ids.insert_unique(hash(&id), id, hash);
        id
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_state_comes_back_as_it_was_added() {
        let numbers = [0, 1, 31, 32, 127, 128, 1 << 20, u32::MAX];
        let (mut states, mut all) = (States::default(), Vec::new());
        for (a, b) in numbers.into_iter().flat_map(|a| numbers.map(|b| (a, b))) {
            let flights = [true, false].map(|is_copy| Flight { envelope: a, left: b, is_copy, twins: a as u8 });
            for (flights, failed) in [(&flights[..], None), (&flights[..1], None), (&[], Some((b, a)))] {
                let state = State { words: [a, b].into(), flights: flights.into(), failed };
                assert_eq!(states.find(&state), None);
                all.push((states.add(&state), state));
            }
        }
        for (id, state) in all {
            assert_eq!((states.find(&state), states.get(id)), (Some(id), state));
        }
    }
}
