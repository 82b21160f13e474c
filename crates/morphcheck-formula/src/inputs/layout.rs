//! The `layout` of an input: which axes of its arrays the transforms take.

use std::ops::Range;

use morphcheck::shrink::{Edits, Stage};
use morphcheck_value::axes::{LETTERS, UNTOLD};
use morphcheck_value::{Array, Header, Value, shape_text};

use super::{Choice, Classification, Count, Dependence, Draw, FilePart, Input, Made, Sizes};
use crate::{Key, Outline, Problem, Setting, Span, Takes};

/// It may stand beside any kind that gives arrays.
pub const LAYOUT: Key = Key::new(
    "layout",
    Takes::Text,
    "A letter for each axis, as in NCHW: N for a batch, C for channels, and D, H and W for depth, height and width",
);

/// The letters that a table states.
pub fn stated_layout(table: &Setting) -> Result<Option<&str>, Problem> {
    table.optional(LAYOUT.name, |setting| {
        let letters = setting.text()?;
        let is_new = |(at, letter): (usize, char)| LETTERS.contains(letter) && !letters[..at].contains(letter);
        match letters.len() >= 2 && letters.char_indices().all(is_new) {
            true => Ok(letters),
            false => Err(setting.expected("two or more of N, C, D, H and W, each once, such as \"NCHW\"")),
        }
    })
}

/// An input whose arrays carry their layout.
pub struct LaidOut {
    pub inner: Box<dyn Input>,
    pub layout: String,
    pub span: Span,
}

impl LaidOut {
    fn labelled(&self, made: Made) -> Made {
        let mut value = made?;
        let fits = |array: &Array| array.shape().len() == self.layout.len();
        value.change_headers(&|array| {
            let is_needed = self.layout != UNTOLD || array.letters().is_some();
            (fits(array) && is_needed).then(|| Header::laid_out(array.header.as_deref().cloned(), &self.layout).into())
        });
        let has_fitting = |value: &Value| value.as_array().is_some_and(|array| fits(array));
        let is_empty = value.is_none() || value.as_sequence().is_some_and(<[Value]>::is_empty);
        if is_empty || has_fitting(&value) || value.parts().any(has_fitting) || self.layout == UNTOLD {
            return Ok(value);
        }
        let found = value.as_array().map_or(value.kind().into(), |it| format!("the shape {}", shape_text(it.shape())));
        let (layout, axes) = (&self.layout, self.layout.len());
        Err(Problem::new(format!("the layout {layout} needs arrays of {axes} axes, found {found}")).at(&self.span))
    }
}

impl Input for LaidOut {
    fn nth(&self, index: u128, sizes: Sizes) -> Made {
        self.labelled(self.inner.nth(index, sizes))
    }

    fn sample(&self, draw: &mut Draw) -> Made {
        self.labelled(self.inner.sample(draw))
    }

    fn vary(&self, value: &Value, draw: &mut Draw) -> Made {
        self.labelled(self.inner.vary(value, draw))
    }

    fn reductions(&self, value: &Value, sizes: Sizes) -> Vec<Value> {
        self.inner.reductions(value, sizes).into_iter().filter_map(|it| self.labelled(Ok(it)).ok()).collect()
    }

    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value> {
        morphcheck::shrink::within(self.inner.edits(value, stage), |edited| self.labelled(Ok(edited)).ok())
    }

    fn admits(&self, value: &Value, sizes: Sizes) -> bool {
        // A kind that lists its values knows them without their layout.
        let bare = |array: &std::sync::Arc<Array>| Array::clone(array).with_header(None).into();
        self.inner.admits(value, sizes) || value.as_array().is_some_and(|it| self.inner.admits(&bare(it), sizes))
    }

    fn choices(&self) -> Vec<Choice> {
        let mut choices = self.inner.choices();
        for value in choices.iter_mut().flat_map(|choice| &mut choice.values) {
            *value = self.labelled(Ok(value.clone())).unwrap_or_else(|_| value.clone());
        }
        choices
    }

    fn size(&self, sizes: Sizes) -> Option<u128> {
        self.inner.size(sizes)
    }

    fn count(&self, sizes: Sizes) -> Count {
        self.inner.count(sizes)
    }

    fn growth(&self) -> Option<(&'static str, usize)> {
        self.inner.growth()
    }

    fn most_items(&self) -> usize {
        self.inner.most_items()
    }

    fn within(&self, bound: usize, sizes: Sizes) -> Option<u128> {
        self.inner.within(bound, sizes)
    }

    fn dependence(&self) -> Dependence {
        self.inner.dependence()
    }

    fn listed(&self) -> u64 {
        self.inner.listed()
    }

    fn origin(&self, index: u128, exhaustive: bool) -> Option<FilePart> {
        self.inner.origin(index, exhaustive)
    }

    fn classifications(&self) -> Result<Vec<Classification>, Problem> {
        self.inner.classifications()
    }

    fn depends(&self) -> Vec<usize> {
        self.inner.depends()
    }

    fn without(&self, value: &Value, sizer: usize, gone: &Range<usize>) -> Option<Value> {
        self.inner.without(value, sizer, gone)
    }

    fn outline(&self, value: &Value) -> Option<Outline> {
        self.inner.outline(value)
    }
}
