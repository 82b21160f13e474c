//! Puts text around nested ranges of a source file.

use std::cmp::Reverse;
use std::ops::Range;

/// Text to insert. A piece with a mark is to be found again in a compiler's complaints.
pub struct Piece<M> {
    pub text: String,
    pub mark: Option<M>,
}

pub struct Wrap<M> {
    pub range: Range<usize>,
    pub before: Vec<Piece<M>>,
    pub after: String,
}

impl<M> Wrap<M> {
    pub fn new(range: &Range<usize>, before: impl Into<String>, after: impl Into<String>) -> Self {
        Self { range: range.clone(), before: vec![Piece { text: before.into(), mark: None }], after: after.into() }
    }
}

/// Where a line of the result came from.
#[derive(Clone, Copy, Debug)]
pub struct Line<M> {
    /// The last of the source's bytes on it that isn't blank, or failing that where the line begins.
    pub offset: usize,
    pub mark: Option<M>,
}

pub struct Woven<M> {
    pub text: String,
    pub lines: Vec<Line<M>>,
}

impl<M: Copy> Woven<M> {
    fn copy(&mut self, source: &str, range: Range<usize>) {
        for (at, byte) in range.clone().zip(source[range.clone()].bytes()) {
            match self.lines.last_mut() {
                Some(line) if !byte.is_ascii_whitespace() => line.offset = at,
                _ if byte == b'\n' => self.lines.push(Line { offset: at + 1, mark: None }),
                _ => {}
            }
        }
        self.text += &source[range];
    }

    /// The mark goes to each line that begins within the text.
    fn insert(&mut self, text: &str, offset: usize, mark: Option<M>) {
        self.lines.extend(text.matches('\n').map(|_| Line { offset, mark }));
        self.text += text;
    }
}

/// Of two wraps with the same range, the earlier goes outside.
pub fn weave<M: Copy>(source: &str, mut wraps: Vec<Wrap<M>>) -> Woven<M> {
    wraps.sort_by_key(|wrap| (wrap.range.start, Reverse(wrap.range.end)));
    let mut woven = Woven { text: String::new(), lines: vec![Line { offset: 0, mark: None }] };
    let (mut open, mut done): (Vec<&Wrap<M>>, _) = (Vec::new(), 0);
    for wrap in wraps.iter().map(Some).chain([None]) {
        let start = wrap.map_or(source.len(), |wrap| wrap.range.start);
        while let Some(ended) = open.pop_if(|it| it.range.end <= start) {
            let end = ended.range.end.max(done);
            woven.copy(source, std::mem::replace(&mut done, end)..end);
            woven.insert(&ended.after, end, None);
        }
        woven.copy(source, std::mem::replace(&mut done, start)..start);
        wrap.iter().flat_map(|wrap| &wrap.before).for_each(|piece| woven.insert(&piece.text, start, piece.mark));
        open.extend(wrap);
    }
    woven
}
