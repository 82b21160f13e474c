//! The `files` input. Headers are read up front, and contents only when a case needs them.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use morphcheck::shrink::{Edits, Stage};
use morphcheck::space::take_digit;
use morphcheck_formula::features::spatial_axes;
use morphcheck_formula::inputs::reduce::{data_edits, free_axes};
use morphcheck_formula::inputs::{sample_length, stated_layout};
use morphcheck_formula::keys::names;
use morphcheck_formula::stop::Stop;
use morphcheck_formula::{
    Classification, Context, Draw, FilePart, Input, Key, Made, Outline, Problem, Setting, Sizes, Takes, paths, text,
};
use morphcheck_value::axes::UNTOLD;
use morphcheck_value::selection::Selection;
use morphcheck_value::{Array, Value, json};

use crate::classes::{CRITERION, Criteria};
use crate::conversion::Conversion;
use crate::formats::{self, Properties};
use crate::functions::central;

/// Relations with further inputs ask for each file many times, so this many bytes of them are kept.
const RECENT_BYTES: usize = 24 << 20;
/// Probes are cut from a patch of this many files, with this side, so that each is decoded once.
const PATCHES: usize = 16;
const PATCH_SIDE: usize = 96;
/// Each slice gets an entry before any pixel is read, so a header alone must not be able to fill the memory.
const MOST_SLICES: usize = 1 << 20;
const MOST_IMAGE_MIB: u64 = 8192;
const MOST_DATA_MIB: u64 = 256;

const SELECTIONS: [(&str, bool); 2] = [("all", false), ("classes", true)];

pub const KEYS: &[Key] = &[
    Key::required("files", Takes::OneOrMore(&Takes::Text), "Files, folders or globs, relative to the suite"),
    Key::new("as", Takes::OneOrMore(&Takes::Choice(|_| names(readings()))), "Conversions, applied in order"),
    Key::new("select", Takes::Choice(|_| names(SELECTIONS)), "Every file, or one from each equivalence class"),
    Key::new("classes", Takes::Named(&CRITERION), "The criteria that tell the classes apart, by name"),
    Key::new("per-class", Takes::Count(1, 1 << 32), "How many files to take from each class. Default: 1"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Data {
    Json,
    Text,
    Bytes,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Reading {
    Data(Data),
    Converted(Conversion),
    Slices,
}

#[derive(Clone)]
enum Holding {
    Image(Properties),
    Data(Data),
}

#[derive(Clone)]
struct Entry {
    path: PathBuf,
    /// As the user would write it.
    name: String,
    holding: Holding,
    /// The axes that a slice was cut from, each with its position.
    slice: Vec<(usize, usize)>,
}

#[derive(Default)]
pub struct Files {
    entries: Vec<Entry>,
    conversions: Vec<Conversion>,
    layout: Option<String>,
    criteria: Criteria,
    /// Kept from the choice, if there was one.
    selection: Option<Classification>,
    recent: Mutex<VecDeque<(PathBuf, Value)>>,
    patches: [OnceLock<Made>; PATCHES],
}

impl Entry {
    fn properties(&self) -> Option<&Properties> {
        if let Holding::Image(properties) = &self.holding { Some(properties) } else { None }
    }
    fn inspect(path: PathBuf, folder: &Path, stated: Option<Data>) -> Result<Self, String> {
        let name = path.strip_prefix(folder).unwrap_or(&path).display().to_string();
        let is_json = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
        let holding = match stated {
            Some(data) => Holding::Data(data),
            None => match formats::inspect(&path).map_err(|cause| format!("cannot read {name}: {cause}"))? {
                Some(properties) => Holding::Image(properties),
                None => Holding::Data(if is_json { Data::Json } else { Data::Text }),
            },
        };
        Ok(Self { path, name, holding, slice: Vec::new() })
    }

    fn slices(self) -> Vec<Self> {
        let Holding::Image(Properties { slices, .. }) = &self.holding else { return vec![self] };
        let cut = |mut index: u128| {
            let slice = slices.iter().map(|&(axis, count)| (axis, take_digit(&mut index, count as u128) as usize));
            Self { slice: slice.collect(), ..self.clone() }
        };
        (0..slices.iter().map(|&(_, count)| count as u128).product()).map(cut).collect()
    }

    fn read(&self, conversions: &[Conversion], layout: Option<&str>) -> Result<Value, String> {
        let most = if matches!(self.holding, Holding::Image(_)) { MOST_IMAGE_MIB } else { MOST_DATA_MIB };
        let bytes = text::read_bytes(&self.path, most)?;
        match &self.holding {
            Holding::Data(Data::Bytes) => Ok(Value::Bytes(bytes.into())),
            Holding::Data(Data::Text) => {
                text::decode(&bytes).map(|text| Value::text(&text.replace("\r\n", "\n").replace('\r', "\n")))
            }
            Holding::Data(Data::Json) => json::read(&text::decode(&bytes)?),
            Holding::Image(properties) => {
                // What is on the last axis of a NIfTI series is times, which must not be mixed like colours.
                let is_series = properties.format == "NIfTI" && properties.slices.len() > 1;
                let mut image = formats::decode(&bytes)?;
                // An NPY file doesn't say what its axes are. A stack's pages may be channels.
                let is_open = image.header.is_none() && properties.format == "NPY";
                image = match (layout, image.shape()) {
                    (Some(layout), shape) if layout.len() == shape.len() && self.slice.is_empty() => {
                        image.with_layout(layout)
                    }
                    (None, [1..=4, _, 1..=4]) if is_open => image.with_layout(UNTOLD),
                    _ => image,
                };
                // Nor has an array that is cut into slices any colours to mix.
                let is_grey = is_series || (!self.slice.is_empty() && image.letters().is_none());
                let mut needed = conversions.iter().filter(|&&it| !(is_grey && it == Conversion::Gray));
                let converted = needed.try_fold(image, |image, conversion| conversion.apply(image));
                converted.map(Value::from).map_err(|stop| match stop {
                    Stop::Error(problem) => problem.to_string(),
                    _ => "its values don't survive the conversion that `as` asks for".into(),
                })
            }
        }
    }
}

fn readings() -> Vec<(&'static str, Reading)> {
    let data = [("json", Data::Json), ("text", Data::Text), ("bytes", Data::Bytes)];
    Conversion::named()
        .map(|(name, conversion)| (name, Reading::Converted(conversion)))
        .chain(data.map(|(name, data)| (name, Reading::Data(data))))
        .chain([("slices", Reading::Slices)])
        .collect()
}

impl Files {
    pub fn parse(patterns: &Setting, table: &Setting, context: &Context) -> Result<Self, Problem> {
        let (mut stated, mut conversions, mut is_sliced) = (None, Vec::new(), false);
        for name in table.optional("as", Setting::one_or_more)?.unwrap_or_default() {
            match name.choice("conversion", &readings())? {
                Reading::Data(data) => stated = Some(data),
                Reading::Slices => is_sliced = true,
                Reading::Converted(conversion) => conversions.push(conversion),
            }
        }
        let mut entries = Vec::new();
        for pattern in patterns.one_or_more()? {
            for path in paths::matching(pattern, context.folder)? {
                entries.push(Entry::inspect(path, context.folder, stated).map_err(|cause| pattern.problem(cause))?);
            }
        }
        let is_image = |entry: &Entry| entry.properties().is_some();
        let needs_images = !conversions.is_empty() || entries.iter().any(is_image);
        if needs_images && let Some(odd) = entries.iter().find(|entry| !is_image(entry)) {
            let problem = patterns.problem(format!("{} is not an image in any format that morphcheck reads", odd.name));
            let help = format!("narrow the glob, as in *.{{png,jpg}}; the formats are {}", formats::names());
            return Err(problem.help(help));
        }
        let criteria = Criteria::parse(table.get("classes"), context.vocabulary)?;
        let wants_classes = table.optional("select", |it| it.choice("selection", &SELECTIONS))?;
        let per_class = table.optional("per-class", |it| it.count(1, 1 << 32))?;
        let mut selection = None;
        if wants_classes.unwrap_or(per_class.is_some() || table.get("classes").is_some()) {
            if !entries.iter().all(is_image) {
                return Err(table.problem("only images can be chosen by their classes"));
            }
            let (classification, chosen) = criteria.classify(&headers(&entries), per_class.unwrap_or(1) as usize)?;
            entries = chosen.into_iter().map(|position| entries[position].clone()).collect();
            selection = Some(classification);
        }
        if is_sliced {
            let count = |(_, properties): &(_, &Properties)| {
                properties.slices.iter().fold(1_usize, |total, &(_, count)| total.saturating_mul(count))
            };
            if let Some((name, _)) = headers(&entries).into_iter().find(|file| count(file) > MOST_SLICES) {
                return Err(patterns.problem(format!("{name} claims more than 2^20 slices")));
            }
            entries = entries.into_iter().flat_map(Entry::slices).collect();
        } else if let Some((name, reason)) =
            headers(&entries).into_iter().find_map(|(name, properties)| Some((name, properties.no_volume.as_ref()?)))
        {
            let problem = patterns.problem(format!("cannot read {name} as a volume: {reason}"));
            return Err(problem.help("as = \"slices\" takes each slice as a case"));
        }
        let layout = stated_layout(table)?.map(String::from);
        for (name, properties) in headers(&entries) {
            if let Some(layout) = layout.as_ref().filter(|layout| !properties.allows(layout)) {
                let problem = table.problem(format!("the layout {layout} is not that of {name}"));
                let help = "a picture has its rows first and its channels last; move them with `computed`";
                return Err(problem.help(help));
            }
        }
        Ok(Self { entries, conversions, layout, criteria, selection, ..Self::default() })
    }

    fn load(&self, index: usize) -> Made {
        let entry = &self.entries[index];
        let whole = self.whole(entry)?;
        let Some(volume) = whole.as_array().filter(|_| !entry.slice.is_empty()) else { return Ok(whole) };
        if entry.slice.iter().any(|&(axis, at)| volume.shape().get(axis).is_none_or(|&count| at >= count)) {
            return Err(Problem::new(format!("cannot read {}: it changed during the run", entry.name)));
        }
        let picked = entry.slice.iter().rfold(Selection::whole(volume), |rest, &(axis, at)| rest.pick(axis, at));
        Ok(volume.select(&picked).into())
    }

    fn whole(&self, entry: &Entry) -> Made {
        let recent = || self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, value)) = recent().iter().find(|(path, _)| *path == entry.path) {
            return Ok(value.clone());
        }
        let value = entry
            .read(&self.conversions, self.layout.as_deref())
            .map_err(|cause| Problem::new(format!("cannot read {}: {cause}", entry.name)))?;
        let (mut recent, mut held) = (recent(), 0);
        recent.push_front((entry.path.clone(), value.clone()));
        recent.retain(|(_, value)| {
            let is_newest = held == 0;
            // The floor keeps the list short, since it is searched from end to end.
            held += value.as_array().map_or_else(|| 16 * value.weight(), |array| array.bytes().len()).max(1 << 16);
            is_newest || held <= RECENT_BYTES
        });
        Ok(value)
    }

    /// The middle of one of the files, or all of one that is no image.
    fn patch(&self, draw: &mut Draw) -> Made {
        let count = self.entries.len().min(PATCHES);
        let slot = draw.rng.usize(..count);
        let cut = |value: Value| {
            let Some(image) = value.as_array() else { return value };
            let crop = |selection: Selection, axis| selection.crop(axis, central(image.shape()[axis], PATCH_SIDE));
            image.select(&(0..spatial_axes(image)).fold(Selection::whole(image), crop)).into()
        };
        self.patches[slot].get_or_init(|| self.load(slot * self.entries.len() / count).map(cut)).clone()
    }

    /// A piece of a patch, repeated where it is too small. `side` is asked for each spatial axis.
    fn piece(&self, draw: &mut Draw, side: impl Fn(usize, &mut Draw) -> usize) -> Made {
        let patch = self.patch(draw)?;
        let Some(image) = patch.as_array().filter(|image| !image.is_empty()) else { return Ok(patch) };
        let cut = |piece: Array, axis: usize| {
            let (length, start) = (piece.shape()[axis], draw.rng.usize(..piece.shape()[axis]));
            piece.gather(axis, (start..start + side(axis, draw)).map(|at| at % length)).unwrap_or(piece)
        };
        Ok(free_axes(image).into_iter().fold(Array::clone(image), cut).into())
    }
}

/// One for each image file, however many slices it has.
fn headers(entries: &[Entry]) -> Vec<(&str, &Properties)> {
    let whole = entries.iter().filter(|entry| entry.slice.iter().all(|&(_, at)| at == 0));
    whole.filter_map(|entry| Some((entry.name.as_str(), entry.properties()?))).collect()
}

impl Input for Files {
    fn classifications(&self) -> Result<Vec<Classification>, Problem> {
        match (&self.selection, headers(&self.entries)) {
            (Some(selection), _) => Ok(vec![selection.clone()]),
            (None, headers) if headers.is_empty() => Ok(Vec::new()),
            (None, headers) => Ok(vec![self.criteria.classify(&headers, usize::MAX)?.0]),
        }
    }

    fn size(&self, _: Sizes) -> Option<u128> {
        Some(self.entries.len() as u128)
    }

    fn nth(&self, index: u128, _: Sizes) -> Made {
        self.load(index as usize)
    }

    fn sample(&self, draw: &mut Draw) -> Made {
        if draw.is_probe {
            return self.piece(draw, |axis, draw| sample_length(1..=if axis < 2 { 48 } else { 8 }, draw));
        }
        let in_turn = draw.index.filter(|&index| index < self.listed());
        self.load(in_turn.unwrap_or_else(|| draw.rng.u64(..self.listed())) as usize)
    }

    fn admits(&self, value: &Value, _: Sizes) -> bool {
        self.entries.iter().any(|entry| match (&entry.holding, value) {
            (Holding::Image(properties), Value::Array(array)) => {
                let dtype = self.conversions.iter().fold(properties.dtype, |dtype, it| it.dtype(dtype));
                let colours = self.conversions.iter().rfind(|it| matches!(it, Conversion::Gray | Conversion::Rgb));
                let has_channels = || array.letters().is_some_and(|it| it.contains('C'));
                array.dtype() == dtype && colours.is_none_or(|&last| (last == Conversion::Rgb) == has_channels())
            }
            (Holding::Data(Data::Text), Value::Text(_))
            | (Holding::Data(Data::Bytes), Value::Bytes(_))
            | (Holding::Data(Data::Json), _) => true,
            _ => false,
        })
    }

    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value> {
        data_edits(value, stage)
    }

    fn vary(&self, value: &Value, draw: &mut Draw) -> Made {
        let old = |axis: usize| value.as_array().and_then(|array| array.shape().get(axis).copied()).unwrap_or(1);
        self.piece(draw, |axis, draw| if draw.rng.bool() { old(axis) } else { draw.rng.usize(1..=2 * old(axis) + 14) })
    }

    fn listed(&self) -> u64 {
        self.entries.len() as u64
    }

    fn origin(&self, index: u128, _: bool) -> Option<FilePart> {
        let entry = self.entries.get(usize::try_from(index).ok()?)?;
        Some(FilePart { file: entry.name.clone(), slice: entry.slice.iter().map(|&(_, at)| at).collect() })
    }

    fn outline(&self, value: &Value) -> Option<Outline> {
        crate::outline::outline(value)
    }
}
