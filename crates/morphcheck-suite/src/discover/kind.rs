//! The kinds of input that a function may take, and fresh values of each.

use std::path::Path;
use std::sync::Arc;

use morphcheck::random::Rng;
use morphcheck_formula::features::spatial_axes;
use morphcheck_formula::inputs::{Context, Draw, Input};
use morphcheck_formula::problem::Problem;
use morphcheck_formula::setting::Setting;
use morphcheck_value::selection::Selection;
use morphcheck_value::{Array, DType, Value};

use crate::VOCABULARY;

/// Height and width. A list is one row.
pub type Size = [usize; 2];

/// Noise in two levels. The other contents are those of the `image` input.
pub const SPECKLE: &str = "speckle";
pub const BLACK: &str = "black";
/// A volume's last axis, which no symmetry turns.
const THICKNESS: usize = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Grey,
    Colour,
    Volume,
    List,
    Number,
}

/// Past this, a volume gets fewer slices than its least side asks for.
const MOST_VOXELS: usize = 4 << 20;

impl Form {
    pub const ALL: [Self; 5] = [Self::Grey, Self::Colour, Self::Volume, Self::List, Self::Number];

    pub fn parse(name: &str) -> Result<Self, String> {
        let names = ["grey", "colour", "volume", "list", "number"];
        let found = names.iter().position(|other| *other == name.replace("gray", "grey").replace("color", "colour"));
        found.map(|at| Self::ALL[at]).ok_or_else(|| format!("the kinds are {}", names.join(", ")))
    }

    pub fn is_image(self) -> bool {
        !matches!(self, Self::List | Self::Number)
    }

    pub fn plural(self) -> &'static str {
        ["grey images", "colour images", "volumes", "lists of numbers", "single numbers"][self as usize]
    }

    /// What the two lengths of a size are called.
    pub fn sides(self) -> [&'static str; 2] {
        match self {
            Self::Grey | Self::Colour => ["height", "width"],
            Self::Volume => ["shape[0]", "shape[1]"],
            Self::List | Self::Number => ["", "length"],
        }
    }

    pub fn size_of(self, value: &Value) -> Size {
        match value.as_array().map(|array| array.shape()) {
            Some(&[height, width, ..]) => [height, width],
            Some(&[length]) => [1, length],
            _ => [1, 1],
        }
    }

    pub fn shortest_side(self, [height, width]: Size) -> usize {
        if self.is_image() { height.min(width) } else { width }
    }
}

/// The layout of every volume, so that a finding's flips and turns are NumPy's own.
const VOLUME: &str = "HWD";

#[derive(Clone, Debug)]
pub struct Kind {
    pub form: Form,
    pub channels: usize,
    pub dtype: DType,
    pub range: (f64, f64),
    /// Even if the dtype is a float.
    pub is_whole: bool,
    /// If there are any, every value is a piece of one.
    pub files: Vec<Arc<Array>>,
}

pub fn input(declaration: &str, folder: &Path) -> Result<Box<dyn Input>, Problem> {
    let root = Setting::parse(&format!("x = {declaration}"))?;
    let input = Context { vocabulary: VOCABULARY, folder, declared: &[], python: None }.parse(root.require("x")?);
    input.map_err(|problem| Problem { span: None, ..problem })
}

impl Kind {
    /// One for each dtype and form among these arrays.
    pub fn of_files(arrays: Vec<Arc<Array>>) -> Vec<Self> {
        let mut kinds: Vec<Self> = Vec::new();
        for mut array in arrays {
            if array.plane() != Ok([0, 1]) && (3..=5).contains(&array.shape().len()) {
                let layout = &format!("{VOLUME}CN")[..array.shape().len()];
                array = Array::clone(&array).with_layout(layout).into();
            }
            let (form, channels) = match (array.shape(), spatial_axes(&array)) {
                ([_], _) => (Form::List, 1),
                ([_, _], _) => (Form::Grey, 1),
                (&[_, _, channels], 2) => (Form::Colour, channels),
                _ => (Form::Volume, 1),
            };
            let (dtype, numbers) = (array.dtype(), array.floats().into_iter().filter(|it| it.is_finite()));
            let at = kinds.iter().position(|it| (it.form, it.channels, it.dtype) == (form, channels, dtype));
            let at = at.unwrap_or_else(|| {
                let range = (0.0, if dtype == DType::U8 { 255.0 } else { 1.0 });
                kinds.push(Self { form, channels, dtype, range, is_whole: !dtype.is_float(), files: Vec::new() });
                kinds.len() - 1
            });
            kinds[at].range = numbers.fold(kinds[at].range, |(low, high), it| (low.min(it), high.max(it)));
            kinds[at].files.push(array);
        }
        kinds.sort_by_key(|kind| std::cmp::Reverse(kind.files.len()));
        kinds
    }

    /// The key of an input that states the range.
    pub fn values_key(&self) -> String {
        let (low, high) = self.range;
        if self.is_whole { format!("int = [{low}, {high}]") } else { format!("float = [{low:?}, {high:?}]") }
    }

    /// The keys of an `image` input whose sides are given as TOML.
    pub fn side_keys(&self, height: &str, width: &str, least: usize) -> String {
        match self.form {
            Form::Volume => {
                format!("height = {height}, width = {width}, depth = {}, layout = \"{VOLUME}\"", THICKNESS.max(least))
            }
            Form::Colour => format!("height = {height}, width = {width}, channels = {}", self.channels),
            _ => format!("height = {height}, width = {width}"),
        }
    }

    /// `least` is the shortest side that the function takes.
    pub fn paint(&self, size: Size, least: usize, content: &str, mut rng: Rng) -> Value {
        if !self.files.is_empty() {
            return self.piece(size, least, &mut rng);
        }
        let (low, high) = self.range;
        let (content, values) = match content {
            SPECKLE if self.dtype != DType::Bool => ("noise", format!("values = [{low:?}, {high:?}]")),
            SPECKLE => ("noise", self.values_key()),
            BLACK => ("constant", format!("values = [{:?}]", 0_f64.clamp(low, high))),
            other => (other, self.values_key()),
        };
        let least = least.min(MOST_VOXELS / (size[0] * size[1]).max(1));
        let sides = self.side_keys(&size[0].to_string(), &size[1].to_string(), least);
        let declared =
            format!("{{ image = {{ dtype = \"{}\", content = \"{content}\", {sides}, {values} }} }}", self.dtype);
        let image = input(&declared, Path::new("."))
            .and_then(|it| it.sample(&mut Draw { rng, index: None, scale: 1.0, is_probe: false, sizes: &[] }))
            .expect("a kind's range fits its dtype, and its sizes are within the limits");
        match (self.form, image.as_array()) {
            (Form::List, Some(array)) => array.reshaped(vec![array.len()]).into(),
            (Form::Number, Some(array)) => array.item(0),
            _ => image,
        }
    }

    /// As near to the size as the file allows.
    fn piece(&self, size: Size, least: usize, rng: &mut Rng) -> Value {
        let file = &self.files[rng.usize(..self.files.len())];
        let wanted = if self.form == Form::List { vec![size[1]] } else { vec![size[0], size[1], THICKNESS.max(least)] };
        let mut selection = Selection::whole(file);
        for (axis, &length) in wanted.iter().enumerate().take(spatial_axes(file)) {
            let start = rng.usize(..=file.shape()[axis].saturating_sub(length));
            selection = selection.crop(axis, start..file.shape()[axis].min(start + length));
        }
        file.select(&selection).into()
    }
}
