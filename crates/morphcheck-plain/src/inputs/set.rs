//! The `set` input.

use std::ops::Range;

use morphcheck::shrink::{Edits, Stage, within};
use morphcheck::space::{binomial, combination, locate};

use morphcheck_formula::inputs::reduce::item_edits;
use morphcheck_formula::{Context, Count, Draw, Input, Key, Length, Made, Problem, Setting, Sizes, Takes};
use morphcheck_value::Value;

/// Items with few values repeat, and are drawn again up to this often.
const MOST_DRAWS: usize = 64;

pub struct Sets {
    item: Box<dyn Input>,
    size: Length,
}

impl Sets {
    pub const KEYS: &[Key] = &[
        Key::required("of", Takes::Input, "What the items are taken from"),
        Key::new("size", Length::TAKES, "A number, a range, or another input's name. Default: 0 to 16"),
    ];

    pub fn parse(setting: &Setting, context: &Context) -> Result<Self, Problem> {
        super::expect_table(setting, Self::KEYS, "{ of = { int = [0, 9] }, size = [0, 3] }")?;
        let item = context.parse_part(setting.require("of")?)?;
        let size = setting.optional("size", |it| Length::parse(it, context))?.unwrap_or(Length::Between(0, 16));
        let has_no_hash =
            |it: &Value| matches!(it, Value::List(_) | Value::Record(_) | Value::Array(_) | Value::Set(_));
        if !item.depends().is_empty() || item.sample(&mut Draw::probe(0, &[])).is_ok_and(|it| has_no_hash(&it)) {
            let message = "a set's items are numbers, text or points of a grid, and depend on no other input";
            return Err(setting.problem(message));
        }
        match (size, item.size(&[])) {
            (Length::Between(least, _), Some(all)) if least as u128 > all => {
                Err(setting.problem(format!("a set can't have {least} items out of {all}")))
            }
            _ => Ok(Self { item, size }),
        }
    }

    /// Each size, and the number of sets that have it.
    fn by_size(&self, sizes: Sizes) -> impl Iterator<Item = (usize, Option<u128>)> {
        let all = self.item.size(sizes);
        let possible = self.size.range(sizes).take_while(move |&size| all.is_none_or(|all| size as u128 <= all));
        possible.map(move |size| (size, if size == 0 { Some(1) } else { all.and_then(|all| binomial(all, size)) }))
    }
}

impl Input for Sets {
    fn size(&self, sizes: Sizes) -> Option<u128> {
        self.within(usize::MAX, sizes)
    }

    fn count(&self, sizes: Sizes) -> Count {
        let all = self.item.count(sizes);
        let wanted = self.size.range(sizes);
        Count::sum(all.subsets().take(wanted.end() + 1).skip(*wanted.start()))
    }

    fn most_items(&self) -> usize {
        self.size.most().saturating_mul(self.item.most_items())
    }

    fn growth(&self) -> Option<(&'static str, usize)> {
        self.size.growth("size")
    }

    fn within(&self, bound: usize, sizes: Sizes) -> Option<u128> {
        let bound = bound.max(*self.size.range(sizes).start());
        self.by_size(sizes)
            .take_while(|(size, _)| *size <= bound)
            .try_fold(0_u128, |total, (_, count)| total.checked_add(count?))
    }

    fn nth(&self, index: u128, sizes: Sizes) -> Made {
        let by_size = self.by_size(sizes).map(|(size, count)| (size, count.unwrap_or(u128::MAX)));
        let (size, rank) = locate(index, by_size).expect("the index is below the size");
        let items = combination(rank, size).into_iter().map(|at| self.item.nth(at, sizes));
        items.collect::<Result<_, _>>().map(Value::set)
    }

    fn sample(&self, draw: &mut Draw) -> Made {
        let all = self.item.size(draw.sizes).unwrap_or(u128::MAX);
        let (size, mut items) = (self.size.sample(draw).min(usize::try_from(all).unwrap_or(usize::MAX)), Vec::new());
        draw.index = None;
        for turn in 0..MOST_DRAWS * size {
            // The last turns take the items in order, so that the set is sure to fill.
            let item = match turn.checked_sub((MOST_DRAWS - 2) * size) {
                Some(at) if (at as u128) < all && all < u128::MAX => self.item.nth(at as u128, draw.sizes)?,
                _ => {
                    let scale = draw.scale.max(turn as f64 / size as f64).min(1.0);
                    self.item.sample(&mut Draw { rng: draw.rng.fork(), scale, ..*draw })?
                }
            };
            if !items.contains(&item) {
                items.push(item);
            }
            if items.len() == size {
                break;
            }
        }
        Ok(Value::set(items))
    }

    fn admits(&self, value: &Value, sizes: Sizes) -> bool {
        matches!(value, Value::Set(items)
            if self.size.range(sizes).contains(&items.len()) && items.iter().all(|item| self.item.admits(item, sizes)))
    }

    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value> {
        let of_item = |item: &Value, stage| self.item.edits(item, stage).filter_map(|edit| edit()).collect();
        within(item_edits(value, stage, of_item), |items| items.items().ok().map(Value::set))
    }

    fn depends(&self) -> Vec<usize> {
        Vec::from_iter(self.size.sizer())
    }

    fn without(&self, value: &Value, sizer: usize, gone: &Range<usize>) -> Option<Value> {
        let is_kept = |(at, _): &(usize, Value)| self.size.sizer() != Some(sizer) || !gone.contains(at);
        Some(Value::set(value.items().ok()?.into_iter().enumerate().filter(is_kept).map(|(_, item)| item).collect()))
    }
}
