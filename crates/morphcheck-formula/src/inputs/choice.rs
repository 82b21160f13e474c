//! The `values` input, and unions of inputs.

use std::ops::Range;

use morphcheck::shrink::{Edits, Stage, edits, no_edits, towards};
use morphcheck::space::{distinct, locate};

use super::{Choice, Classification, Context, Count, Draw, FilePart, Input, Made, Sizes};
use crate::{Outline, Problem, Setting};
use morphcheck_value::Value;

/// Earlier values count as simpler.
pub struct Values(pub Vec<Value>);

impl Values {
    pub fn parse(setting: &Setting) -> Result<Self, Problem> {
        setting.list()?;
        Ok(Self::distinct(setting.one_or_more()?.iter().map(Setting::to_value)))
    }

    pub fn from_python(setting: &Setting, context: &Context) -> Result<Self, Problem> {
        const MOST_VALUES: usize = 100_000;
        match context.python.ok_or_else(|| setting.problem("a `python` input can't stand here"))?(setting)? {
            values if (1..=MOST_VALUES).contains(&values.len()) => Ok(Self(values)),
            _ => Err(setting.problem("this must give from 1 to 100,000 values")),
        }
    }

    /// An object that was saved may have been pickled otherwise.
    fn position(&self, value: &Value) -> Option<usize> {
        let is_alike = |other: &Value| other.order(value).is_eq() && other.kind() == value.kind();
        let exact = self.0.iter().position(|other| other == value);
        exact.or_else(|| value.has_object(&|_| true).then(|| self.0.iter().position(is_alike))?)
    }

    pub fn distinct(values: impl IntoIterator<Item = Value>) -> Self {
        Self(distinct(values))
    }
}

impl Input for Values {
    fn size(&self, _: Sizes) -> Option<u128> {
        Some(self.0.len() as u128)
    }

    fn choices(&self) -> Vec<Choice> {
        Vec::from_iter(Choice::among(self.0.iter().take(Choice::MOST_VALUES + 1).cloned().collect(), false))
    }

    fn label(&self, value: &Value) -> Option<String> {
        const LONGEST: usize = 40;
        const MOST_NUMBERS: usize = 12;
        let most = if value.as_float().is_some() { MOST_NUMBERS } else { Choice::MOST_VALUES };
        let is_option = self.0.len() <= most && value.weight() <= LONGEST && value.as_array().is_none();
        is_option.then(|| format!("{value:#}")).filter(|text| text.len() <= LONGEST && !text.contains('\n'))
    }

    fn nth(&self, index: u128, _: Sizes) -> Made {
        Ok(self.0[index as usize].clone())
    }

    fn sample(&self, draw: &mut Draw) -> Made {
        Ok(self.0[draw.rng.usize(..self.0.len())].clone())
    }

    fn admits(&self, value: &Value, _: Sizes) -> bool {
        self.position(value).is_some()
    }

    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value> {
        let (Some(position), Stage::Values) = (self.position(value), stage) else {
            return no_edits();
        };
        let earlier = if position <= 16 { (0..position as i128).collect() } else { towards(position as i128, 0) };
        edits(earlier, |position| Some(self.0[position as usize].clone()))
    }
}

pub struct Union(pub Vec<Box<dyn Input>>);

impl Union {
    fn owner(&self, value: &Value, sizes: Sizes) -> Option<&dyn Input> {
        self.0.iter().map(AsRef::as_ref).find(|member| member.admits(value, sizes))
    }

    fn by_listed(&self, index: u128) -> Option<(&dyn Input, u128)> {
        locate(index, self.0.iter().map(|member| (member.as_ref(), member.listed().into())))
    }

    fn by_size(&self, index: u128, sizes: Sizes) -> (&dyn Input, u128) {
        let members = self.0.iter().map(|member| (member.as_ref(), member.size(sizes).unwrap_or(u128::MAX)));
        locate(index, members).expect("the index is below the size")
    }
}

impl Input for Union {
    fn size(&self, sizes: Sizes) -> Option<u128> {
        self.0.iter().try_fold(0_u128, |total, member| total.checked_add(member.size(sizes)?))
    }

    fn count(&self, sizes: Sizes) -> Count {
        Count::sum(self.0.iter().map(|member| member.count(sizes)))
    }

    fn nth(&self, index: u128, sizes: Sizes) -> Made {
        let (member, index) = self.by_size(index, sizes);
        member.nth(index, sizes)
    }

    fn sample(&self, draw: &mut Draw) -> Made {
        if let Some((member, index)) = draw.index.and_then(|index| self.by_listed(index.into())) {
            draw.index = Some(index as u64);
            return member.sample(draw);
        }
        // Files have had their turn, and a member with few values needs few samples.
        let files_are_done = draw.index.is_some() && self.0.iter().any(|member| member.listed() == 0);
        let weight = |member: &dyn Input| match member.listed() > 0 && files_are_done {
            true => 0,
            false => member.size(draw.sizes).map_or(64, |size| size.min(64)),
        };
        let weighted: Vec<_> = self.0.iter().map(|member| (member, weight(member.as_ref()))).collect();
        let pick = draw.rng.u128(..weighted.iter().map(|&(_, weight)| weight).sum::<u128>());
        draw.index = draw.index.filter(|_| files_are_done).map(|index| index - self.listed());
        locate(pick, weighted).expect("the pick is below the total").0.sample(draw)
    }

    fn admits(&self, value: &Value, sizes: Sizes) -> bool {
        self.owner(value, sizes).is_some()
    }

    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value> {
        // One member's edits only: two could undo each other's. Those with a borrowed size can't be asked here.
        let owner = self.0.iter().find(|member| !member.depends().is_empty() || member.admits(value, &[]));
        owner.map_or_else(no_edits, |member| member.edits(value, stage))
    }

    fn vary(&self, value: &Value, draw: &mut Draw) -> Made {
        self.owner(value, draw.sizes).map_or_else(|| Ok(value.clone()), |member| member.vary(value, draw))
    }

    fn listed(&self) -> u64 {
        self.0.iter().map(|member| member.listed()).sum()
    }

    fn origin(&self, index: u128, exhaustive: bool) -> Option<FilePart> {
        let (member, index) =
            if exhaustive && self.depends().is_empty() { self.by_size(index, &[]) } else { self.by_listed(index)? };
        member.origin(index, exhaustive)
    }

    fn classifications(&self) -> Result<Vec<Classification>, Problem> {
        Ok(self.0.iter().map(|member| member.classifications()).collect::<Result<Vec<_>, _>>()?.concat())
    }

    fn depends(&self) -> Vec<usize> {
        self.0.iter().flat_map(|member| member.depends()).collect()
    }

    fn without(&self, value: &Value, sizer: usize, gone: &Range<usize>) -> Option<Value> {
        let mut sized = self.0.iter().filter(|member| member.depends().contains(&sizer));
        sized.find_map(|member| member.without(value, sizer, gone)).or_else(|| Some(value.clone()))
    }

    fn label(&self, value: &Value) -> Option<String> {
        self.0.iter().find_map(|member| member.label(value).filter(|_| member.admits(value, &[])))
    }

    fn outline(&self, value: &Value) -> Option<Outline> {
        self.0.iter().find_map(|member| member.outline(value))
    }
}
