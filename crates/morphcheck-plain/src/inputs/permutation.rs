//! The `permutation` input: orderings of 0..n, or of listed items.

use std::ops::Range;

use morphcheck::shrink::{Edits, Stage, edits, no_edits};
use morphcheck::space::{product, take_digit};

use morphcheck_formula::{Context, Count, Draw, Input, Length, Made, Problem, Setting, Sizes, Values};
use morphcheck_value::Value;

pub struct Permutations {
    length: Length,
    items: Option<Vec<Value>>,
}

impl Permutations {
    pub fn parse(setting: &Setting, context: &Context) -> Result<Self, Problem> {
        let Ok(listed) = setting.list() else {
            return Ok(Self { length: Length::parse(setting, context)?, items: None });
        };
        match Values::parse(setting)?.0 {
            items if items.len() < listed.len() => Err(setting.problem("the items of a permutation must differ")),
            items => Ok(Self { length: Length::Between(items.len(), items.len()), items: Some(items) }),
        }
    }

    fn identity(&self, sizes: Sizes) -> Vec<usize> {
        (0..*self.length.range(sizes).end()).collect()
    }

    fn value(&self, order: impl IntoIterator<Item = usize>) -> Value {
        Value::list(order.into_iter().map(|at| self.items.as_ref().map_or(at.into(), |items| items[at].clone())))
    }

    fn order(&self, value: &Value) -> Option<Vec<usize>> {
        let position = |item: &Value| match &self.items {
            Some(items) => items.iter().position(|other| other == item),
            None => item.count().ok(),
        };
        value.as_sequence()?.iter().map(position).collect()
    }
}

impl Input for Permutations {
    fn size(&self, sizes: Sizes) -> Option<u128> {
        product((1..=*self.length.range(sizes).end()).map(|factor| Some(factor as u128)))
    }

    fn count(&self, sizes: Sizes) -> Count {
        Count::product((1..=*self.length.range(sizes).end()).map(|factor| (factor as u128).into()))
    }

    fn nth(&self, mut index: u128, sizes: Sizes) -> Made {
        let mut left = self.identity(sizes);
        Ok(self.value((1..=left.len()).rev().map(|radix| left.remove(take_digit(&mut index, radix as u128) as usize))))
    }

    fn sample(&self, draw: &mut Draw) -> Made {
        let mut order = self.identity(draw.sizes);
        draw.rng.shuffle(&mut order);
        Ok(self.value(order))
    }

    fn admits(&self, value: &Value, sizes: Sizes) -> bool {
        self.order(value).is_some_and(|mut order| {
            order.sort_unstable();
            order == self.identity(sizes)
        })
    }

    /// Sends one item home at a time.
    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value> {
        let (Some(order), Stage::Values) = (self.order(value), stage) else { return no_edits() };
        edits(0..order.len(), move |home| {
            let (mut order, away) = (order.clone(), order.iter().position(|&item| item == home)?);
            order.swap(home, away);
            (away != home).then(|| self.value(order))
        })
    }

    fn depends(&self) -> Vec<usize> {
        Vec::from_iter(self.length.sizer())
    }

    fn without(&self, value: &Value, sizer: usize, gone: &Range<usize>) -> Option<Value> {
        let gone = if self.length.sizer() == Some(sizer) { gone } else { &(0..0) };
        let kept = self.order(value)?.into_iter().filter(|item| !gone.contains(item));
        Some(self.value(kept.map(|item| if item >= gone.end { item - gone.len() } else { item })))
    }
}
