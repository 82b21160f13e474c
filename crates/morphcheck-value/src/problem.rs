//! Errors that end a command: in what the user wrote, or in the system that runs it.

use std::fmt;
use std::ops::Range;

/// Bytes of the suite file.
pub type Span = Range<usize>;

#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub message: String,
    pub span: Option<Span>,
    pub help: Option<String>,
    pub blame: Blame,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    /// The suite, a flag, an input file or a subject.
    User,
    /// The system refused morphcheck itself, as a full disk does. No subject or mutant is at fault.
    System,
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), span: None, help: None, blame: Blame::User }
    }

    /// Sets the place, unless a more exact one is known.
    pub fn at(mut self, span: &Span) -> Self {
        self.span.get_or_insert_with(|| span.clone());
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// `name` is no known `what`: lists the valid names and points out the nearest.
    pub fn unknown<'a>(what: &str, name: &str, valid: impl IntoIterator<Item = &'a str>) -> Self {
        const MOST_LISTED: usize = 48;
        let valid: Vec<_> = valid.into_iter().collect();
        let guess =
            nearest(name, valid.iter().copied()).map(|near| format!("did you mean `{near}`? ")).unwrap_or_default();
        let list = match valid.len() {
            0 => "there are none".into(),
            1..=MOST_LISTED => format!("valid: {}", valid.join(", ")),
            count => format!("valid: {}, and {} more", valid[..MOST_LISTED / 2].join(", "), count - MOST_LISTED / 2),
        };
        Self::new(format!("unknown {what} `{name}`")).help(guess + &list)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(out, " ({help})"))
    }
}

impl std::error::Error for Problem {}

/// The valid name that `name` is most likely a typo for.
pub fn nearest<'a>(name: &str, valid: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let scored = valid.into_iter().map(|other| (strsim::damerau_levenshtein(&name, &other.to_lowercase()), other));
    let close = |&(distance, other): &(usize, &str)| {
        let abbreviates = name.len().min(other.len()) >= 3 && (other.starts_with(&name) || name.starts_with(other));
        distance <= name.len().max(other.len()).div_ceil(3) || abbreviates
    };
    scored.filter(close).min_by_key(|&(distance, _)| distance).map(|(_, other)| other)
}
