//! One text of a C, C++ or Rust file that holds every mutant behind a switch, with probes and step counters.
//!
//! A syntax tree knows no types, so some mutants don't compile, and some only can't stand beside the original. Each is
//! given lines of its own, which lets the compiler's complaints tell the two apart.

mod c;
mod ledger;
pub mod rust;

use std::ops::Range;
use std::path::Path;

use crate::{Language, Mutation, Outline, Source};
use ledger::Ledger;
pub use ledger::Standing;

enum Writer {
    C(c::Writer),
    Rust(rust::Writer),
}

pub struct Switched<'a> {
    ledger: Ledger<'a>,
    writer: Writer,
}

/// What the files of one build have in common.
pub struct Build<'a> {
    pub probe_total: usize,
    /// A Rust file whose code the build itself runs leaves a note in this folder.
    pub notes: &'a Path,
    /// Those of the Rust files so far. rustc's names for two files may be the same, so no two share a line number.
    pub lines: usize,
}

/// A mutant for a build of its own, counting steps.
pub fn stepped(source: &Source, mutation: &Mutation, probe_total: usize) -> String {
    let mutated = Source::new(source.language, mutation.apply_to_file(source));
    match source.language {
        Language::Rust => rust::stepped(&mutated, probe_total),
        _ => c::stepped(&source.name, &mutated, probe_total),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fatal {
    Always,
    /// Only if the program is not told where the switches are, as when its environment is cleared.
    WithoutSwitches,
}

/// A text for the file that ends any program that is made from it, as that starts. `number` is the file's own.
pub fn fatal(source: &Source, number: usize, when: Fatal) -> String {
    match source.language {
        Language::Python => "not a program )\n".into(),
        Language::Rust => rust::fatal(source, number, when),
        Language::C | Language::Cpp => c::fatal(source, number, when),
    }
}

impl<'a> Switched<'a> {
    pub fn new(
        path: &Path,
        source: &'a Source,
        outline: &'a Outline,
        first_probe: usize,
        mutants: impl IntoIterator<Item = (u64, &'a Mutation)>,
    ) -> Self {
        let mut ledger = Ledger::new(source, outline, first_probe, mutants);
        let writer = match source.language {
            Language::Rust => Writer::Rust(rust::Writer::new(path, &mut ledger)),
            _ => Writer::C(c::Writer::new(&mut ledger)),
        };
        // A file without functions may be included where nothing can be declared.
        if outline.statements.is_empty() {
            ledger.give_up();
        }
        Self { ledger, writer }
    }

    pub fn standing(&self, number: u64) -> &Standing {
        &self.ledger.mutants[&number].1
    }

    /// Whether a probe or a step counter here is in the text.
    pub fn is_watched(&self, range: &Range<usize>) -> bool {
        self.ledger.is_watched(range)
    }

    /// Whether that is so wherever the language allows it.
    pub fn is_wholly_watched(&self) -> bool {
        !self.ledger.is_stripped
    }

    pub fn is_given_up(&self) -> bool {
        self.ledger.is_given_up()
    }

    pub fn give_up(&mut self) {
        self.ledger.give_up();
    }

    /// How many builds it may take to sort the mutants. `make` stops at the first file with errors; rustc stops after
    /// each of its passes, and names one ambiguous type in a function at a time.
    pub fn most_builds(&self) -> usize {
        match self.writer {
            Writer::C(_) => 8,
            Writer::Rust(_) => 32,
        }
    }

    pub fn text(&mut self, build: &mut Build) -> String {
        let text = &self.ledger.source.text;
        match &mut self.writer {
            // Its attributes govern other files too.
            Writer::Rust(_) if self.ledger.is_given_up() => rust::relaxed(text),
            Writer::C(_) if self.ledger.is_given_up() => text.clone(),
            Writer::C(writer) => writer.text(&self.ledger, build.probe_total),
            Writer::Rust(writer) => writer.text(&self.ledger, build),
        }
    }

    /// Takes out what the compiler complained of in the latest text, and returns whether there was anything.
    pub fn learn(&mut self, printed: &str) -> bool {
        match &mut self.writer {
            _ if self.ledger.is_given_up() => false,
            Writer::C(writer) => writer.learn(&mut self.ledger, printed),
            Writer::Rust(writer) => writer.learn(&mut self.ledger, printed),
        }
    }

    /// Whether the build ran code of this file, as it does a build script's. No switch can change that afterwards.
    pub fn ran_in_build(&self, notes: &Path) -> bool {
        matches!(&self.writer, Writer::Rust(writer) if writer.note(notes).exists())
    }
}
