//! The `record` input.

use std::ops::Range;

use morphcheck::shrink::{Edits, Stage, no_edits, within};
use morphcheck::space::{product, take_digit};

use morphcheck_formula::inputs::reduce::with_part;
use morphcheck_formula::{Choice, Context, Count, Draw, Input, Made, Problem, Setting, Sizes};
use morphcheck_value::Value;

pub struct Records(Vec<(String, Box<dyn Input>)>);

impl Records {
    pub fn parse(setting: &Setting, context: &Context) -> Result<Self, Problem> {
        let fields = setting.entries()?.iter().map(|entry| Ok((entry.key.clone(), context.parse_part(&entry.value)?)));
        fields.collect::<Result<_, _>>().map(Self)
    }

    fn build<E>(&self, mut field: impl FnMut(usize, &dyn Input) -> Result<Value, E>) -> Result<Value, E> {
        let fields = self.0.iter().enumerate().map(|(at, (name, input))| Ok((Value::text(name), field(at, &**input)?)));
        fields.collect::<Result<_, _>>().map(Value::dict)
    }

    /// The values of the fields, if it has exactly ours.
    fn fields<'a>(&self, value: &'a Value) -> Option<Vec<&'a Value>> {
        let Value::Record(record) = value else { return None };
        let keys = record.fields.iter().map(|(key, _)| key.as_text());
        keys.eq(self.0.iter().map(|(name, _)| Some(name.as_str()))).then(|| value.parts().collect())
    }
}

impl Input for Records {
    fn size(&self, sizes: Sizes) -> Option<u128> {
        product(self.0.iter().map(|(_, input)| input.size(sizes)))
    }

    fn count(&self, sizes: Sizes) -> Count {
        Count::product(self.0.iter().map(|(_, input)| input.count(sizes)))
    }

    fn most_items(&self) -> usize {
        self.0.iter().map(|(_, field)| field.most_items()).fold(0, usize::saturating_add)
    }

    fn choices(&self) -> Vec<Choice> {
        let fields = self.0.iter().enumerate();
        fields.flat_map(|(at, (name, input))| input.choices().into_iter().map(move |it| it.under(name, at))).collect()
    }

    fn nth(&self, mut index: u128, sizes: Sizes) -> Made {
        self.build(|_, input| input.nth(take_digit(&mut index, input.size(sizes).unwrap_or(1)), sizes))
    }

    fn sample(&self, draw: &mut Draw) -> Made {
        draw.index = None;
        self.build(|_, input| input.sample(draw))
    }

    fn admits(&self, value: &Value, sizes: Sizes) -> bool {
        self.fields(value)
            .is_some_and(|fields| self.0.iter().zip(fields).all(|((_, input), field)| input.admits(field, sizes)))
    }

    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value> {
        let Some(fields) = self.fields(value) else { return no_edits() };
        Box::new(self.0.iter().zip(fields).enumerate().flat_map(move |(position, ((_, input), field))| {
            within(input.edits(field, stage), move |field| with_part(value, position, field))
        }))
    }

    fn vary(&self, value: &Value, draw: &mut Draw) -> Made {
        let Some(fields) = self.fields(value) else { return self.sample(draw) };
        self.build(|position, input| match draw.rng.u8(..3) {
            0 => input.vary(fields[position], draw),
            _ => Ok(fields[position].clone()),
        })
    }

    fn depends(&self) -> Vec<usize> {
        self.0.iter().flat_map(|(_, input)| input.depends()).collect()
    }

    fn without(&self, value: &Value, sizer: usize, gone: &Range<usize>) -> Option<Value> {
        let fields = self.fields(value)?;
        self.build(|position, input| input.without(fields[position], sizer, gone).ok_or(())).ok()
    }
}
