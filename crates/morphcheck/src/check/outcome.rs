//! What a relation says of one case.

use std::fmt::{Debug, Display};

/// What a relation says of one case. A relation may return anything that converts to it:
///
/// | returned | meaning |
/// |---|---|
/// | `bool` | it holds or it doesn't |
/// | `()` | it holds, unless an assertion panicked |
/// | `Option<_>` | `None` skips the case |
/// | `Result<_, E>` | an error fails it, and is shown |
/// | [`equal!`](crate::equal), [`close!`](crate::close), [`compare!`](crate::compare) | a failure shows both sides |
#[derive(Debug)]
#[must_use = "a relation has to return its outcome"]
pub struct Outcome(pub(super) Judgement);

#[derive(Debug)]
pub(super) enum Judgement {
    Held,
    Skipped,
    Violated(Option<Box<Evidence>>),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Evidence {
    pub formula: &'static str,
    pub sides: Vec<(&'static str, String)>,
    pub message: String,
}

impl Outcome {
    /// The relation doesn't apply to this case. One that skips every case doesn't pass.
    #[inline]
    pub fn skip() -> Self {
        Self(Judgement::Skipped)
    }

    /// The relation is violated, for this reason.
    #[cold]
    pub fn fail(reason: impl Display) -> Self {
        Self(Judgement::Violated(Some(Box::new(Evidence { message: reason.to_string(), ..Evidence::default() }))))
    }

    pub(crate) fn is_violated(&self) -> bool {
        matches!(self.0, Judgement::Violated(_))
    }

    pub(crate) fn is_skipped(&self) -> bool {
        matches!(self.0, Judgement::Skipped)
    }

    /// Adds a line to what a violation shows.
    pub(crate) fn noting(mut self, note: String) -> Self {
        if let Judgement::Violated(evidence) = &mut self.0 {
            let message = &mut evidence.get_or_insert_default().message;
            *message = if message.is_empty() { note } else { format!("{message}\n{note}") };
        }
        self
    }

    #[doc(hidden)]
    #[cold]
    pub fn unlike(formula: &'static str, sides: [(&'static str, &dyn Debug); 2], gap: Option<f64>) -> Self {
        let sides = sides.iter().map(|(name, value)| (*name, format!("{value:?}"))).collect();
        let message = gap.map(|gap| format!("they differ, by {gap:?}")).unwrap_or_default();
        Self(Judgement::Violated(Some(Box::new(Evidence { formula, sides, message }))))
    }
}

impl From<bool> for Outcome {
    #[inline]
    fn from(holds: bool) -> Self {
        Self(if holds { Judgement::Held } else { Judgement::Violated(None) })
    }
}

impl From<()> for Outcome {
    #[inline]
    fn from((): ()) -> Self {
        Self(Judgement::Held)
    }
}

impl<T: Into<Self>> From<Option<T>> for Outcome {
    #[inline]
    fn from(outcome: Option<T>) -> Self {
        outcome.map_or_else(Self::skip, Into::into)
    }
}

impl<T: Into<Self>, E: Display> From<Result<T, E>> for Outcome {
    #[inline]
    fn from(outcome: Result<T, E>) -> Self {
        outcome.map_or_else(Self::fail, Into::into)
    }
}

/// The [`Outcome`] of a comparison, such as `compare!(f(x), <=, f(y))`. A failure shows both sides.
#[macro_export]
macro_rules! compare {
    ($left:expr, $operator:tt, $right:expr $(,)?) => {
        match (&$left, &$right) {
            (left, right) if *left $operator *right => $crate::Outcome::from(true),
            (left, right) => $crate::Outcome::unlike(
                concat!(stringify!($left), " ", stringify!($operator), " ", stringify!($right)),
                [(stringify!($left), &left), (stringify!($right), &right)],
                None,
            ),
        }
    };
}

/// The [`Outcome`] of `left == right`. A failure shows both sides.
#[macro_export]
macro_rules! equal {
    ($left:expr, $right:expr $(,)?) => {
        $crate::compare!($left, ==, $right)
    };
}
