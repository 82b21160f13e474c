//! Strong equivalence classes of image files, after Jafari et al.: one class for each combination of properties.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use morphcheck::space::take_digit;
use morphcheck_formula::{
    Choices, Class, Classification, Content, Expression, Key, Problem, Setting, Source, Takes, Vocabulary,
};
use morphcheck_value::Value;

use crate::formats::Properties;

const NAMES: [&str; 11] =
    ["width", "height", "depth", "channels", "resolution", "bits", "type", "dtype", "format", "folder", "name"];
const DEFAULTS: &str = r#"
width = [64, 256, 1024]
height = [64, 256, 1024]
resolution = [100, 200]
bits = { of = "bits", values = [1, 8, 16, 24] }
type = { of = "type", values = ["gray", "colour"] }
"width % 4" = { of = "width % 4", values = [0, 1, 2, 3] }
"#;
const MOST_LACKING: usize = 1000;

const BOUNDS: Takes = Takes::OneOrMore(&Takes::Number);
const KEYS: &[Key] = &[
    Key::new("of", Takes::Text, "A formula over a file's properties. Default: the criterion's name"),
    Key::new("bounds", BOUNDS, "The upper ends of its ranges, rising"),
    Key::new("values", Takes::List(&Takes::Anything), "The values that the files should have"),
];
pub const CRITERION: Takes = Takes::Either(&[Takes::Text, Takes::List(&Takes::Number), Takes::Table(KEYS)]);

/// One way to tell files apart.
struct Criterion {
    name: String,
    of: Expression,
    /// The upper ends of ranges, if it has those.
    bounds: Vec<f64>,
    /// The values that a good folder would have.
    wanted: Vec<String>,
}

#[derive(Default)]
pub struct Criteria(Vec<Criterion>);

fn label(value: &Value) -> String {
    if value.is_none() { "unstated".into() } else { value.as_text().map_or_else(|| value.to_string(), String::from) }
}

impl Criterion {
    fn parse(name: &str, setting: &Setting, vocabulary: Vocabulary) -> Result<Self, Problem> {
        let own_name = || Ok(Source::borrowed(name, &setting.span));
        let (source, bounds) = match &setting.content {
            Content::List(_) => (own_name()?, Some(setting)),
            Content::Table(_) => {
                (setting.within(KEYS)?.get("of").map_or_else(own_name, Source::of)?, setting.get("bounds"))
            }
            _ => (Source::of(setting)?, None),
        };
        let bounds: Vec<_> =
            bounds.map_or(Ok(&[][..]), Setting::one_or_more)?.iter().map(Setting::float).collect::<Result<_, _>>()?;
        if !bounds.is_sorted_by(|a, b| a < b) {
            return Err(setting.problem("these bounds must rise"));
        }
        let listed = setting.optional("values", Setting::list)?.unwrap_or_default();
        let mut wanted = Vec::from_iter(listed.iter().map(|value| label(&value.to_value())));
        if let Some(last) = bounds.last() {
            let between = bounds.windows(2).map(|pair| format!("({}, {}]", pair[0], pair[1]));
            wanted = [format!("<= {}", bounds[0])].into_iter().chain(between).chain([format!("> {last}")]).collect();
        }
        Ok(Self { name: name.into(), of: Expression::compile(&source, &NAMES, vocabulary)?, bounds, wanted })
    }

    fn class(&self, properties: &[Value]) -> Result<String, Problem> {
        let value = self.of.evaluate(properties)?;
        Ok(match value.as_float().filter(|_| !self.bounds.is_empty()) {
            Some(number) => self.wanted[self.bounds.partition_point(|&bound| bound < number)].clone(),
            None => label(&value),
        })
    }
}

/// The values of `NAMES`.
fn values(name: &str, properties: &Properties) -> Vec<Value> {
    let (extent, path) = (properties.extent, Path::new(name));
    let text = |part: Option<&std::ffi::OsStr>| Value::text(&part.unwrap_or_default().to_string_lossy());
    let kind = match extent.channels {
        _ if extent.depth > 1 => "volume",
        1 => "gray",
        2 => "gray with alpha",
        3 => "colour",
        4 => "colour with alpha",
        _ => "multichannel",
    };
    let sizes = [extent.width, extent.height, extent.depth, extent.channels].map(Value::from);
    let resolution = properties.resolution.map_or(Value::None, |dots| Value::Int(dots.round() as i128));
    let words = [kind, properties.dtype.name(), properties.format].map(Value::text);
    let place = [text(path.parent().and_then(Path::file_name)), text(path.file_name())];
    [&sizes[..], &[resolution, Value::Int(properties.bits.into())], &words, &place].concat()
}

impl Criteria {
    /// The user's replace the defaults.
    pub fn parse(own: Option<&Setting>, vocabulary: Vocabulary) -> Result<Self, Problem> {
        let defaults = Setting::parse(DEFAULTS)?;
        let entries = own.unwrap_or(&defaults).entries()?;
        let criteria = entries.iter().map(|entry| Criterion::parse(&entry.key, &entry.value, vocabulary));
        criteria.collect::<Result<_, _>>().map(Self)
    }

    /// Chooses the `per_class` smallest files of each class, and returns their positions too.
    pub fn classify(
        &self,
        files: &[(&str, &Properties)],
        per_class: usize,
    ) -> Result<(Classification, Vec<usize>), Problem> {
        let mut members: BTreeMap<Vec<String>, Vec<usize>> = BTreeMap::new();
        for (position, &(name, properties)) in files.iter().enumerate() {
            let values = values(name, properties);
            let class = self.0.iter().map(|criterion| criterion.class(&values)).collect::<Result<_, _>>();
            let class = class.map_err(|problem| problem.help(format!("while classifying {name}")))?;
            members.entry(class).or_default().push(position);
        }
        let mut criteria = Vec::new();
        for (at, Criterion { name, wanted, .. }) in self.0.iter().enumerate() {
            let others = BTreeSet::from_iter(members.keys().map(|class| &class[at]).filter(|it| !wanted.contains(it)));
            criteria.push(Choices { name: name.clone(), values: wanted.iter().chain(others).cloned().collect() });
        }
        let total = criteria.iter().map(|it| it.values.len() as u128).fold(1, u128::saturating_mul);
        let combination = |mut index| {
            let pick = |it: &Choices| it.values[take_digit(&mut index, it.values.len() as u128) as usize].clone();
            Vec::from_iter(criteria.iter().map(pick))
        };
        // A class that is one step from a file at hand is the easiest to fill, so those come first.
        let neighbours = members.keys().flat_map(|class| {
            let steps = criteria.iter().enumerate().flat_map(|(at, of)| of.values.iter().map(move |it| (at, it)));
            steps.map(|(at, value)| [&class[..at], std::slice::from_ref(value), &class[at + 1..]].concat())
        });
        let mut listed = BTreeSet::new();
        let lacking = neighbours
            .take(10 * MOST_LACKING)
            .chain((0..total).map(combination))
            .filter(|class| !members.contains_key(class) && listed.insert(class.clone()))
            .take(MOST_LACKING)
            .collect();

        let (mut classes, mut chosen) = (Vec::new(), Vec::new());
        for (values, mut positions) in members {
            let extent = |position: usize| files[position].1.extent;
            positions
                .sort_by_key(|&position| extent(position).width * extent(position).height * extent(position).depth);
            let kept = &positions[..per_class.min(positions.len())];
            let names = kept.iter().map(|&position| files[position].0.into()).collect();
            classes.push(Class { values, files: positions.len(), chosen: names });
            chosen.extend_from_slice(kept);
        }
        classes.sort_by_cached_key(|class| {
            let ranks = class.values.iter().zip(&self.0);
            Vec::from_iter(ranks.map(|(value, of)| of.wanted.iter().position(|it| it == value).unwrap_or(usize::MAX)))
        });
        chosen.sort_unstable();
        Ok((Classification { criteria, possible: total.try_into().unwrap_or(u64::MAX), classes, lacking }, chosen))
    }
}
