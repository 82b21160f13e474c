//! The `list` and `text` inputs.

use std::ops::Range;

use morphcheck::shrink::{Edits, Stage};
use morphcheck::space::{locate, take_digit};

use morphcheck_formula::inputs::reduce::item_edits;
use morphcheck_formula::{Context, Count, Draw, Input, Key, Length, Made, Problem, Setting, Sizes, Takes, Values};
use morphcheck_value::Value;
use morphcheck_value::index::like;

/// Simplest first, with enough repeats of a few letters to make matches likely, and some that trip up bytewise code.
const LETTERS: &str = "abc xyzAB019.,-_/'\"\\\n\té中🙂";
const DEFAULT_LENGTH: Length = Length::Between(0, 16);

pub struct Sequence {
    item: Box<dyn Input>,
    length: Length,
    /// An empty value of the right kind.
    model: Value,
    /// Text with no stated alphabet may have any letter that a guided search puts in.
    is_open: bool,
}

impl Sequence {
    pub const LIST_KEYS: &[Key] =
        &[Key::required("of", Takes::Input, "What each item ranges over"), Length::KEY, Length::MOST_KEY];
    pub const TEXT_KEYS: &[Key] =
        &[Key::new("alphabet", Takes::Text, "The letters, simplest first"), Length::KEY, Length::MOST_KEY];

    pub fn list(setting: &Setting, context: &Context) -> Result<Self, Problem> {
        super::expect_table(setting, Self::LIST_KEYS, "{ of = { int = [0, 9] }, length = [0, 5] }")?;
        let length = Length::of_table(setting, context, DEFAULT_LENGTH)?;
        let item = context.parse_part(setting.require("of")?)?;
        let lists = Self { item, length, model: Value::list([]), is_open: false };
        if lists.most_items() > morphcheck_formula::inputs::MOST_ITEMS {
            return Err(setting.problem("these lists could have more than 2^26 items, with those of their parts"));
        }
        Ok(lists)
    }

    pub fn text(setting: &Setting, context: &Context) -> Result<Self, Problem> {
        super::expect_table(setting, Self::TEXT_KEYS, "{ alphabet = \"abc\", length = [0, 5] }")?;
        let letters = |it: &Setting| Some(Value::text(it.text().ok()?)).filter(|text| text.weight() > 1);
        let alphabet =
            setting.optional("alphabet", |it| letters(it).ok_or_else(|| it.expected("some letters in quotes")))?;
        let is_open = alphabet.is_none();
        let item = Box::new(Values::distinct(alphabet.unwrap_or(Value::text(LETTERS)).items().unwrap_or_default()));
        Ok(Self { item, length: Length::of_table(setting, context, DEFAULT_LENGTH)?, model: Value::text(""), is_open })
    }

    fn items(&self, value: &Value) -> Option<Vec<Value>> {
        value.items().ok().filter(|_| value.kind() == self.model.kind())
    }

    /// Each length, and the number of sequences that have it.
    fn by_length(&self, sizes: Sizes) -> impl Iterator<Item = (usize, Option<u128>)> {
        let radix = self.item.size(sizes);
        self.length.range(sizes).map(move |length| {
            (length, if length == 0 { Some(1) } else { radix.and_then(|radix| radix.checked_pow(length as u32)) })
        })
    }

    fn fill(&self, length: usize, draw: &mut Draw) -> Made {
        draw.index = None;
        // Left to chance, equal items would be rare in a wide range, and they are where ties go wrong.
        let repeats = draw.rng.u8(..4) == 0;
        let mut items: Vec<Value> = Vec::with_capacity(length);
        while items.len() < length {
            let earlier = draw.rng.usize(..=2 * items.len());
            items.push(items.get(earlier).filter(|_| repeats).cloned().map_or_else(|| self.item.sample(draw), Ok)?);
        }
        Ok(like(&self.model, items))
    }
}

impl Input for Sequence {
    fn size(&self, sizes: Sizes) -> Option<u128> {
        self.within(usize::MAX, sizes)
    }

    fn count(&self, sizes: Sizes) -> Count {
        let (items, lengths) = (self.item.count(sizes), self.length.range(sizes));
        // Where the longest are vastly many, the others add nothing to the digits that are kept.
        let counted = if let Count::Exact(_) = items.to_the(*lengths.end()) { usize::MAX } else { 64 };
        Count::sum(lengths.rev().take(counted).map(|length| items.to_the(length)))
    }

    fn most_items(&self) -> usize {
        self.length.most().saturating_mul(self.item.most_items())
    }

    fn growth(&self) -> Option<(&'static str, usize)> {
        self.length.growth("length")
    }

    fn within(&self, bound: usize, sizes: Sizes) -> Option<u128> {
        let bound = bound.max(*self.length.range(sizes).start());
        self.by_length(sizes)
            .take_while(|(length, _)| *length <= bound)
            .try_fold(0_u128, |total, (_, count)| total.checked_add(count?))
    }

    fn nth(&self, index: u128, sizes: Sizes) -> Made {
        let lengths = self.by_length(sizes).map(|(length, count)| (length, count.unwrap_or(u128::MAX)));
        let (length, mut index) = locate(index, lengths).expect("the index is below the size");
        let radix = self.item.size(sizes).unwrap_or(1);
        let items = (0..length).map(|_| self.item.nth(take_digit(&mut index, radix), sizes));
        Ok(like(&self.model, items.collect::<Result<_, _>>()?))
    }

    fn sample(&self, draw: &mut Draw) -> Made {
        self.fill(self.length.sample(draw), draw)
    }

    fn admits(&self, value: &Value, sizes: Sizes) -> bool {
        let fits = |items: Vec<Value>| {
            self.length.range(sizes).contains(&items.len())
                && (self.is_open || items.iter().all(|item| self.item.admits(item, sizes)))
        };
        self.items(value).is_some_and(fits)
    }

    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value> {
        item_edits(value, stage, |item, stage| match self.is_open && !self.item.admits(item, &[]) {
            true => Vec::from_iter(self.item.nth(0, &[]).ok().filter(|_| stage == Stage::Values)),
            false => self.item.edits(item, stage).filter_map(|edit| edit()).collect(),
        })
    }

    fn vary(&self, value: &Value, draw: &mut Draw) -> Made {
        let mut items = self.items(value).unwrap_or_default();
        if draw.rng.bool() {
            return self.fill(items.len(), draw);
        }
        let fresh = self.sample(draw)?.items().unwrap_or_default();
        let spare = fresh.len().saturating_sub(items.len());
        let start = draw.rng.usize(..=spare);
        items.splice(..0, fresh[..start].iter().cloned());
        items.extend(fresh[start..spare].iter().cloned());
        Ok(like(&self.model, items))
    }

    fn depends(&self) -> Vec<usize> {
        self.item.depends().into_iter().chain(self.length.sizer()).collect()
    }

    fn without(&self, value: &Value, sizer: usize, gone: &Range<usize>) -> Option<Value> {
        let is_gone = |position: usize| self.length.sizer() == Some(sizer) && gone.contains(&position);
        let kept = self.items(value)?.into_iter().enumerate().filter(|&(position, _)| !is_gone(position));
        Some(like(&self.model, kept.map(|(_, item)| self.item.without(&item, sizer, gone)).collect::<Option<_>>()?))
    }
}
