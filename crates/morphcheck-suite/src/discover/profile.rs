//! What a function was found to take and return.

use morphcheck_value::{DType, Value};

use super::kind::{Form, Kind, Size};

/// Below this, a side says little about a symmetry: it may pass for channels, or be all border.
pub const INFORMATIVE_SIDE: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Returns {
    Image,
    Mask,
    Labels,
    Scalar,
    Array,
    Record,
}

impl Returns {
    pub fn is_picture(self) -> bool {
        matches!(self, Self::Image | Self::Mask | Self::Labels)
    }
}

/// A kind of input that it takes.
#[derive(Clone, Debug)]
pub struct Taken {
    pub kind: Kind,
    /// A content to which its answers vary, if any does. Noise is all foreground to a function of masks.
    pub telling: Option<&'static str>,
    /// The largest magnitude in its answers.
    pub typical: f64,
}

#[derive(Clone, Debug)]
pub struct Profile {
    /// The first has the form that the relations are put to.
    pub taken: Vec<Taken>,
    pub takes_lists: bool,
    /// A size that it takes.
    pub usual: Size,
    pub least: usize,
    /// The sides that the user allows.
    pub allowed: (usize, usize),
    pub returns: Returns,
    /// The subscript of the picture in a record, such as `[0]`.
    pub part: Option<String>,
    pub keeps_size: bool,
    pub returns_negatives: bool,
    /// Its pictures hold each whole number up to some count, which may be names or levels.
    pub is_numbered: bool,
}

/// Every number in a value, however it nests.
pub fn numbers(value: &Value) -> Vec<f64> {
    match (value.plain(), value.as_float()) {
        (Value::Array(array), _) => array.floats(),
        (_, Some(number)) => vec![number],
        (Value::Complex(number), _) => vec![number.norm()],
        (Value::Object(object), _) => numbers(&object.content),
        (plain, _) => plain.parts().flat_map(numbers).collect(),
    }
}

pub fn magnitude(numbers: &[f64]) -> f64 {
    numbers.iter().filter(|it| it.is_finite()).fold(0.0, |most, it| most.max(it.abs()))
}

pub fn is_uniform(value: &Value) -> bool {
    value.as_array().is_some_and(|array| {
        let size = array.dtype().size();
        array.len() != 1 && array.bytes().chunks(size).all(|item| item == &array.bytes()[..size])
    })
}

/// "a, b or c".
pub fn listed(items: impl IntoIterator<Item = impl ToString>, conjunction: &str) -> String {
    match &Vec::from_iter(items.into_iter().map(|item| item.to_string()))[..] {
        [rest @ .., last] if !rest.is_empty() => format!("{} {conjunction} {last}", rest.join(", ")),
        one => one.concat(),
    }
}

impl Profile {
    pub fn form(&self) -> Form {
        self.taken[0].kind.form
    }

    /// The kinds that relations beyond the pure ones are put to. Grey levels don't survive in booleans.
    pub fn is_main(&self, kind: usize) -> bool {
        let is_bool = |taken: &Taken| taken.kind.dtype == DType::Bool;
        let has_levels = self.returns == Returns::Image && self.taken.iter().any(|it| it.telling == Some("noise"));
        let Kind { form, dtype, .. } = self.taken[kind].kind;
        // A dtype comes a second time with negative values.
        form == self.form()
            && !self.taken[..kind].iter().any(|it| (it.kind.form, it.kind.dtype) == (form, dtype))
            && !(is_bool(&self.taken[kind]) && has_levels && !self.taken.iter().all(is_bool))
    }

    /// The kinds that get the most inputs: one of floats and one of integers, since code often has a path for each.
    pub fn leads(&self) -> Vec<usize> {
        let telling = || (0..self.taken.len()).filter(|&at| self.is_main(at) && self.taken[at].telling.is_some());
        let first = |is_float| telling().find(|&at| self.taken[at].kind.dtype.is_float() == is_float);
        let leads: Vec<_> = [first(true), first(false)].into_iter().flatten().collect();
        if leads.is_empty() { vec![0] } else { leads }
    }

    pub fn allows(&self, size: Size) -> bool {
        self.form().shortest_side(size) >= self.allowed.0 && size[0].max(size[1]) <= self.allowed.1
    }

    pub fn takes_text(&self) -> String {
        let own = || self.taken.iter().map(|it| &it.kind).filter(|kind| kind.form == self.form());
        let mut groups: Vec<(String, Vec<DType>)> = Vec::new();
        let mut kinds = Vec::from_iter(own());
        kinds.sort_by_key(|kind| kind.dtype);
        kinds.dedup_by_key(|kind| kind.dtype);
        let negatives = if kinds.len() < own().count() { ", or negative" } else { "" };
        for kind in kinds {
            let low = kind.range.0;
            let is_open = kind.dtype.int_range().is_some_and(|(_, top)| kind.range.1 >= top.min(65535) as f64);
            let range = if is_open && low == 0.0 { String::new() } else { format!(" from {low} to {}", kind.range.1) };
            match groups.iter_mut().find(|(other, _)| *other == range) {
                Some((_, dtypes)) => dtypes.push(kind.dtype),
                None => groups.push((range, vec![kind.dtype])),
            }
        }
        let dtypes = groups.iter().map(|(range, dtypes)| listed(dtypes, "or") + range);
        let form = match (self.form(), self.takes_lists) {
            (Form::List, false) => "arrays with one axis".into(),
            (Form::Colour, _) => format!("colour images of {} channels", self.taken[0].kind.channels),
            (form, true) if form.is_image() => format!("{} as nested lists", form.plural()),
            (form, _) => form.plural().to_owned(),
        };
        let least = match self.least {
            ..=1 => String::new(),
            least if self.form().is_image() => format!(", {least}x{least} or larger"),
            least => format!(", {least} or longer"),
        };
        let others = Form::ALL.into_iter().filter(|&it| it != self.form());
        let others =
            listed(others.filter(|&it| self.taken.iter().any(|own| own.kind.form == it)).map(Form::plural), "and");
        let also = if others.is_empty() { others } else { format!("; also {others}") };
        format!("{form}{least} ({}{negatives}){also}", Vec::from_iter(dtypes).join("; "))
    }

    pub fn returns_text(&self) -> String {
        let noun = ["an image", "a mask", "labels", "a scalar", "an array", "a record"][self.returns as usize];
        let size = if self.returns.is_picture() && !self.keeps_size { " of another size" } else { "" };
        self.part.as_ref().map_or(format!("{noun}{size}"), |part| format!("a record whose {part} is {noun}{size}"))
    }
}
