//! Characters, letters first.

use std::ops::{Bound, RangeBounds, RangeInclusive};
use std::sync::Arc;

use super::layers::Layers;
use super::{Choices, Dice, Labelled, Reader, Space, values};
use crate::shrink::{Edits, Stage, edits, no_edits, towards};
use crate::space::distinct;

/// Every character once, in the order in which they are walked. Surrogates are no characters.
const ORDER: [RangeInclusive<char>; 10] = [
    'a'..='z',
    'A'..='Z',
    '0'..='9',
    ' '..='/',
    ':'..='@',
    '['..='`',
    '{'..='~',
    '\0'..='\x1f',
    '\x7f'..='\u{d7ff}',
    '\u{e000}'..=char::MAX,
];

/// Where code that handles text goes wrong.
const AWKWARD: [&str; 5] = [
    // Quotes, escapes and separators.
    "\0\t\n\r\x1b\x7f \"'\\/%&<>{}.,-",
    // Spaces and line ends outside ASCII, and what has no width.
    "\u{85}\u{a0}\u{2028}\u{3000}\u{200b}\u{200d}\u{202e}\u{feff}\u{301}\u{fe0f}",
    // Letters whose other case has another length, or that have three forms; digits outside ASCII.
    "\u{df}\u{130}\u{131}\u{23a}\u{212a}\u{fb01}\u{3a3}\u{3c2}\u{1c5}\u{663}\u{b2}",
    // The ends of each length in UTF-8 and UTF-16.
    "\u{80}\u{7ff}\u{800}\u{d7ff}\u{e000}\u{fffd}\u{ffff}\u{10000}\u{10ffff}",
    // Accented, right-to-left and wide.
    "\u{e9}\u{5d0}\u{4e2d}\u{d55c}\u{1f600}",
];

/// The characters in a range; `chars(..)` is all of Unicode. They shrink towards letters, then digits, then ASCII.
///
/// Samples of a wide range favour ASCII, and characters that are awkward to escape, measure or change the case of.
///
/// ```
/// use morphcheck::{Space, chars};
///
/// assert!(chars('a'..='b').strings(1..=2).iter().eq(["a", "b", "aa", "ba", "ab", "bb"]));
/// assert_eq!(chars(..).count(), Some(1_112_064));
/// ```
pub fn chars(range: impl RangeBounds<char>) -> impl Space<Case = char> {
    let first = match range.start_bound() {
        Bound::Included(&first) => Some(first),
        Bound::Excluded(&before) => (before..=char::MAX).nth(1),
        Bound::Unbounded => Some('\0'),
    };
    let last = match range.end_bound() {
        Bound::Included(&last) => Some(last),
        Bound::Excluded(&end) => ('\0'..end).next_back(),
        Bound::Unbounded => Some(char::MAX),
    };
    Chars::new(first.zip(last).map(|(first, last)| first..=last).as_slice())
}

/// The characters of a text, each once. They shrink towards the first.
pub fn alphabet(letters: &str) -> impl Space<Case = char> + use<> {
    Labelled::described(values(distinct(letters.chars())), format!("the characters {letters:?}"))
}

/// Strings of any characters, with one of these lengths in characters. Short for `chars(..).strings(lengths)`.
#[track_caller]
pub fn strings(lengths: impl RangeBounds<usize>) -> impl Space<Case = String> {
    chars(..).strings(lengths)
}

#[derive(Clone)]
pub struct Chars {
    runs: Arc<[RangeInclusive<char>]>,
    layers: Layers,
    /// How many are ASCII. They come first.
    ascii: u64,
    awkward: Arc<[char]>,
}

impl Chars {
    /// The ranges don't overlap.
    pub fn new(ranges: &[RangeInclusive<char>]) -> Self {
        let overlaps = |part: RangeInclusive<char>| {
            ranges.iter().map(move |range| *range.start().max(part.start())..=*range.end().min(part.end()))
        };
        let runs: Arc<[_]> = ORDER.into_iter().flat_map(overlaps).filter(|run| !run.is_empty()).collect();
        let has = |letter: &char| ranges.iter().any(|range| range.contains(letter));
        let ends = [ranges.first().map(|range| *range.start()), ranges.last().map(|range| *range.end())];
        Self {
            layers: Layers::new(runs.iter().map(|run| length(run).into())),
            ascii: ('\0'..='\x7f').filter(has).count() as u64,
            awkward: AWKWARD.concat().chars().chain(ends.into_iter().flatten()).filter(has).collect(),
            runs,
        }
    }

    fn index(&self, letter: char) -> Option<u64> {
        let run = self.runs.iter().position(|run| run.contains(&letter))?;
        Some(self.runs[..run].iter().map(length).sum::<u64>() + u64::from(letter) - u64::from(*self.runs[run].start()))
    }
}

fn length(run: &RangeInclusive<char>) -> u64 {
    u64::from(*run.end()) - u64::from(*run.start()) + 1
}

impl Space for Chars {
    type Case = char;
    type Point = char;

    fn total(&self) -> u128 {
        self.layers.total()
    }

    fn point(&self, index: u64) -> char {
        let (run, index) = self.layers.locate(index);
        char::from_u32(u32::from(*self.runs[run].start()) + index as u32).expect("no run has surrogates")
    }

    fn draw(&self, dice: &mut Dice) -> char {
        let total = self.total() as u64;
        let among = match dice.rng.u8(..8) {
            _ if total <= 128 => total,
            0..2 => return self.awkward[dice.rng.usize(..self.awkward.len())],
            2..6 if self.ascii > 0 => self.ascii,
            // Most of Unicode is unassigned, and most scripts are near its start.
            6 => total.min(0x3000),
            _ => total,
        };
        self.point(dice.rng.u64(..among))
    }

    #[inline]
    fn build(&self, &point: &char) -> Option<char> {
        Some(point)
    }

    fn reductions(&self, &point: &char, stage: Stage) -> Edits<'_, char> {
        let Some(index) = self.index(point).filter(|_| stage == Stage::Values) else { return no_edits() };
        // Bisection would miss a kind of character that is scattered, such as spaces.
        let mut kinds = Vec::from_iter(['A', '0'].iter().chain(&*self.awkward).filter_map(|&it| self.index(it)));
        kinds.retain(|&other| other < index);
        kinds.extend(towards(index.into(), 0).into_iter().map(|other| other as u64));
        kinds.sort_unstable();
        kinds.dedup();
        edits(kinds, |index| Some(self.point(index)))
    }

    fn fit(&self, &point: &char) -> char {
        self.point(self.index(point).unwrap_or(0))
    }

    fn save(&self, &point: &char, choices: &mut Choices) {
        choices.push(u32::from(point).into());
    }

    fn load(&self, reader: &mut Reader) -> Option<char> {
        char::from_u32(reader.word()?.try_into().ok()?).filter(|&letter| self.index(letter).is_some())
    }

    fn describe(&self) -> String {
        match (self.runs.iter().map(|run| *run.start()).min(), self.runs.iter().map(|run| *run.end()).max()) {
            (Some('\0'), Some(char::MAX)) => "any characters".into(),
            (Some(first), Some(last)) => format!("{first:?} to {last:?}"),
            _ => "no characters".into(),
        }
    }
}
