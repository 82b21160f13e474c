//! The text of a source file, in a form that turns back into the same bytes.

use std::ops::Range;

use crate::Language;

#[derive(Clone, Debug)]
pub struct Source {
    pub language: Language,
    /// The file's, without its folder.
    pub name: String,
    pub text: String,
    /// What isn't UTF-8 is held a byte to a letter, which keeps any encoding that extends ASCII intact.
    is_bytewise: bool,
    line_starts: Vec<usize>,
}

impl Source {
    /// A byte-order mark is dropped. The error is the reason why this is no source text.
    pub fn decode(language: Language, bytes: &[u8]) -> Result<Self, &'static str> {
        if bytes.contains(&0) {
            return Err("it holds NUL bytes, as UTF-16 does; save it as UTF-8");
        }
        if bytes.contains(&b'\r') && !bytes.contains(&b'\n') {
            return Err("its lines end in CR alone; save it with LF or CRLF");
        }
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        Ok(match str::from_utf8(bytes) {
            Ok(text) => Self::new(language, text.into()),
            Err(_) => {
                Self { is_bytewise: true, ..Self::new(language, bytes.iter().copied().map(char::from).collect()) }
            }
        })
    }

    pub fn new(language: Language, text: String) -> Self {
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { language, name: String::new(), text, is_bytewise: false, line_starts }
    }

    /// `text` is this file's, with ASCII changes.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        if self.is_bytewise { text.chars().map(|letter| letter as u8).collect() } else { text.into() }
    }

    /// From 1.
    pub fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// From 1, in letters.
    pub fn column(&self, offset: usize) -> usize {
        self.lead(offset).chars().count() + 1
    }

    /// The whole lines that `range` touches, with the last one's end.
    pub fn lines_around(&self, range: &Range<usize>) -> Range<usize> {
        let end = self.line_starts.get(self.line(range.end)).copied();
        self.line_starts[self.line(range.start) - 1]..end.unwrap_or(self.text.len())
    }

    /// What stands on the line before `offset`.
    pub(crate) fn lead(&self, offset: usize) -> &str {
        &self.text[self.line_starts[self.line(offset) - 1]..offset]
    }

    pub(crate) fn of(&self, node: tree_sitter::Node) -> &str {
        &self.text[node.byte_range()]
    }
}
