//! The forms that a function's argument may have, and what one function was found to take and return.

use morphcheck::random::Rng;
use morphcheck_value::{DType, Value};
use serde_json::Value as Json;

use super::study::{Compared, Gap, Outcome, Sample, Study};
use crate::Halt;
use crate::formula::Evidence;

/// A length for each of a form's sides.
pub type Size = Vec<usize>;

/// Some arguments, each with the function's result.
pub type Answers = [(Value, Value)];
/// A value, and a line of NumPy that makes it.
type Patterned = (Value, String);

/// A kind of value, such as a grey image. `Form::OPAQUE` has the defaults, for a value with no sides and no numbers.
pub struct Form {
    /// For `--takes`; the first is the usual spelling.
    pub names: &'static [&'static str],
    pub plural: &'static str,
    /// For the catalog's `for`. A function of one form is also given the others that have the same first trait.
    pub traits: &'static [&'static str],
    /// The names of the lengths that are swept.
    pub sides: &'static [&'static str],
    /// How deep the lists are in an annotation that asks for it.
    pub nesting: Option<usize>,
    /// So many functions take it that those of a whole module are not given it.
    pub is_commonplace: bool,
    /// The special contents and the sizes to try. Each large size takes up to four times as long as the last.
    pub contents: &'static [&'static str],
    pub tiny: &'static [&'static [usize]],
    pub large: &'static [&'static [usize]],
    /// What to try, as arrays or as lists. Of each list of guesses, the first that the function takes is kept.
    pub guesses: fn(&'static Form, &Narrowing, as_lists: bool) -> Vec<Vec<Guess>>,
    /// The guess whose only example is this value, if it has this form.
    pub of_example: fn(&'static Form, &Value) -> Option<Guess>,
    /// As a suite would declare the input. That input samples and shrinks the values.
    pub declare: fn(&Guess, &Bounds) -> Json,
    /// A value that the declared input can't give, such as a piece of an example.
    pub make: fn(&Guess, &Bounds, &mut Rng) -> Option<Value>,
    /// The value of the catalog's input that is modelled on `x`, for a function that takes no side under `least`.
    pub modelled: fn(&Guess, x: &Value, least: usize) -> Value,
    /// A large value of this shape, by the rule with this number.
    pub patterned: fn(&Guess, like: &Value, shape: &[usize], rule: usize) -> Option<Patterned>,
    /// The form to try as lists instead, if this answer shows that the function took an array only by accident.
    pub meant: fn(argument: &Value, result: &Value) -> Option<&'static str>,
    /// Completes a profile from some answers. The error says why the function can't be studied.
    pub conclude: fn(&mut Profile, &Answers) -> Result<(), &'static str>,
    /// Tells rounding from a real difference.
    pub weigh: fn(&Evidence, Compared, &Profile, &Sample) -> Outcome,
    /// Whether the least change to this sample changes the result outright, so that no relation can be asked of it.
    pub is_tie: fn(&mut dyn Study, &Sample) -> Result<bool, Halt>,
}

impl Form {
    pub const OPAQUE: Self = Self {
        names: &[],
        plural: "",
        traits: &[],
        sides: &[],
        nesting: None,
        is_commonplace: false,
        contents: &[""; 12],
        tiny: &[],
        large: &[],
        guesses: |form, _, _| vec![vec![Guess::of(form)]],
        of_example: |_, _| None,
        declare: |_, _| Json::Null,
        make: |_, _, _| None,
        modelled: |_, _, _| Value::None,
        patterned: |_, _, _, _| None,
        meant: |_, _| None,
        conclude: |_, _| Ok(()),
        weigh: |_, _, _, _| Outcome::Broken(Gap::WHOLE),
        is_tie: |_, _| Ok(false),
    };

    pub fn size_of(&self, value: &Value) -> Size {
        let lengths = value.as_array().map_or_else(|| vec![value.parts().count()], |array| array.shape().to_vec());
        lengths.into_iter().take(self.sides.len()).collect()
    }
}

impl PartialEq for Form {
    fn eq(&self, other: &Self) -> bool {
        self.names == other.names
    }
}

/// What the user says of the inputs.
#[derive(Clone, Default)]
pub struct Narrowing {
    pub form: Option<&'static Form>,
    pub dtypes: Vec<DType>,
    pub sides: Option<(usize, usize)>,
    pub values: Option<(f64, f64)>,
}

/// Values that a function may take. A form without numbers leaves the fields about them as they are.
#[derive(Clone)]
pub struct Guess {
    pub form: &'static Form,
    /// Guesses that differ in this are alternatives, as three and four channels are.
    pub channels: usize,
    pub dtype: DType,
    pub range: (f64, f64),
    /// Even if the dtype is a float.
    pub is_whole: bool,
    /// A range to try as well, if this one is taken: once for whole numbers, and once for others.
    pub wider: Option<(f64, f64)>,
    /// If there are any, every value is made from one.
    pub examples: Vec<Value>,
    /// Ordinary contents, the richest first.
    pub contents: &'static [&'static str],
    /// The first of those that the answers vary with. Noise is all foreground to a function of masks.
    pub telling: Option<&'static str>,
    /// The largest magnitude in the answers.
    pub typical: f64,
    /// It gets every relation, and not only those that any function must obey.
    pub is_main: bool,
    /// Few callers have such values, so it gets fewer inputs.
    pub is_rare: bool,
}

impl Guess {
    pub fn of(form: &'static Form) -> Self {
        Self {
            form,
            channels: 1,
            dtype: DType::F64,
            range: (0.0, 1.0),
            is_whole: false,
            wider: None,
            examples: Vec::new(),
            contents: &[""],
            telling: None,
            typical: 0.0,
            is_main: true,
            is_rare: false,
        }
    }

    pub fn content(&self) -> &'static str {
        self.telling.unwrap_or(self.contents[0])
    }
}

/// Which of a guess's values are wanted.
pub struct Bounds {
    /// The range of each side, and perhaps of further axes.
    pub sides: Vec<(usize, usize)>,
    /// The shortest side that the function takes.
    pub least: usize,
    pub content: Option<&'static str>,
}

#[derive(Clone)]
pub struct Profile {
    /// Those that it takes. The first has the form that the relations are put to.
    pub guesses: Vec<Guess>,
    /// The guesses that get the most inputs.
    pub favourites: Vec<usize>,
    pub takes_lists: bool,
    /// A size that it takes.
    pub usual: Size,
    pub least: usize,
    /// The sides that the user allows.
    pub allowed: (usize, usize),
    /// Those of its form, and of what it returns.
    pub traits: Vec<&'static str>,
    /// The subscript of the part of its results that the relations speak of, such as `[0]`.
    pub part: Option<String>,
    /// Prose, for the report.
    pub takes: String,
    pub returns: String,
}

impl Profile {
    pub fn form(&self) -> &'static Form {
        self.guesses[0].form
    }

    pub fn has(&self, name: &str) -> bool {
        self.traits.contains(&name)
    }

    pub fn allows(&self, size: &[usize]) -> bool {
        size.iter().all(|side| (self.allowed.0..=self.allowed.1).contains(side))
    }
}
