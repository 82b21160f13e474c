//! The blocks of an instrumented build and their source lines, from objdump's listing.

use std::collections::{BTreeMap, BTreeSet};

/// A file, and a line in it.
type Line<'a> = (&'a str, usize);

/// A block, and one of the lines that have code in it.
pub struct Block<'a> {
    pub line: Line<'a>,
    /// A block begins with its call of the tracer, and goes by the address that this returns to.
    pub address: u64,
    /// Its place among the line's blocks in one function. None if only an exception leads to it.
    pub branch: Option<usize>,
}

struct Instruction<'a> {
    address: u64,
    text: &'a str,
    line: Option<Line<'a>>,
}

impl Instruction<'_> {
    fn calls(&self, function: &str) -> bool {
        self.text.split_once('<').is_some_and(|it| it.1.split(['@', '>']).next() == Some(function))
    }

    /// Where a jump or a call goes: objdump writes `1a2b <f+0x2b>`.
    fn target(&self) -> Option<u64> {
        u64::from_str_radix(self.text.split_once(" <")?.0.rsplit([' ', '\t']).next()?, 16).ok()
    }

    /// The mnemonics are those of x86 and of Arm.
    fn falls_through(&self) -> bool {
        let leaves =
            self.text.split_whitespace().take(2).any(|it| ["jmp", "jmpq", "ret", "retq", "b", "br"].contains(&it));
        !leaves && !self.calls("__cxa_throw") && !self.calls("_Unwind_Resume")
    }
}

fn functions(listing: &str) -> Vec<Vec<Instruction<'_>>> {
    let (mut all, mut line) = (Vec::<Vec<_>>::new(), None);
    for text in listing.lines() {
        if let Some((address, text)) = text.split_once(":\t").filter(|_| text.starts_with(' ')) {
            if let (Some(function), Ok(address)) = (all.last_mut(), u64::from_str_radix(address.trim(), 16)) {
                function.push(Instruction { address, text, line });
            }
        } else if text.ends_with(">:") {
            all.push(Vec::new());
            line = None;
        } else if let Some((file, number)) = text.rsplit_once(':').filter(|_| text.contains('/')) {
            line = number.split(' ').next().and_then(|it| it.parse().ok()).map(|number| (file, number));
        }
    }
    all
}

/// By instruction: whether it can run with no exception thrown. A jump through a table is not followed.
fn is_ordinary(function: &[Instruction]) -> Vec<bool> {
    let has_cleanups = function.iter().any(|it| it.calls("_Unwind_Resume") || it.calls("__cxa_begin_catch"));
    let (mut is_seen, mut waiting) = (vec![!has_cleanups; function.len()], vec![0]);
    while let Some(at) = waiting.pop() {
        let Some(own) = function.get(at).filter(|_| !is_seen[at]) else { continue };
        is_seen[at] = true;
        waiting.extend(own.target().and_then(|to| function.binary_search_by_key(&to, |it| it.address).ok()));
        waiting.extend(own.falls_through().then_some(at + 1));
    }
    is_seen
}

fn blocks_of<'a>(function: &[Instruction<'a>]) -> Vec<Block<'a>> {
    let is_start = |it: &Instruction| it.calls("__sanitizer_cov_trace_pc");
    let mut starts = (1..function.len()).filter(|&at| is_start(&function[at - 1])).peekable();
    // What comes before the first call belongs to the first block.
    let Some(mut start) = starts.next() else { return Vec::new() };
    let mut by_line = BTreeMap::<Line, BTreeSet<usize>>::new();
    for (at, instruction) in function.iter().enumerate() {
        start = starts.next_if_eq(&at).unwrap_or(start);
        if let Some(line) = instruction.line.filter(|_| !is_start(instruction)) {
            by_line.entry(line).or_default().insert(start);
        }
    }
    let (is_ordinary, mut blocks) = (is_ordinary(function), Vec::new());
    for (line, starts) in by_line {
        for (branch, at) in starts.into_iter().enumerate() {
            blocks.push(Block { line, address: function[at].address, branch: is_ordinary[at].then_some(branch) });
        }
    }
    blocks
}

pub fn read(listing: &str) -> Vec<Block<'_>> {
    functions(listing).iter().flat_map(|it| blocks_of(it)).collect()
}
