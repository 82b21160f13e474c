//! The things that vary from call to call, and the levels of each. The catalog has the values.

use std::sync::Arc;

use morphcheck_formula::{Expression, Problem, Source, Vocabulary};
use morphcheck_suite::catalog::Catalog;
use morphcheck_suite::catalog::arguments::{Contents, Made, ParameterRole};
use morphcheck_value::{DType, Value};

use super::shrink::cut_down;
use crate::plan::Plan;
use crate::signature::Parameter;

const MOST_LEVELS: usize = 28;
const MOST_FILES: usize = 8;
const FILE_SIDE: usize = 24;
/// The kind of a parameter of which nothing is known.
const UNKNOWN: &str = "unknown";
pub const ARRAY: &str = "array";
const ARRAY_LIKE: &str = "array-like";
const WHOLE: &str = "whole";
pub const LISTS: &str = "list";
const SEQUENCE: &str = "sequence";
const TEXT: &str = "str";
const FLAG: &str = "bool";

#[derive(Clone)]
pub enum What {
    Omitted,
    Fixed(Value),
    /// Its value, its shape if it has one, and whether that must differ from the data's.
    Made(Arc<Expression>, Option<Arc<Expression>>, bool),
    /// The data itself, which the next three describe.
    Data,
    Shape(Vec<usize>),
    /// An example's data, in place of a shape.
    Example(Value),
    Dtype(DType),
    /// For floats, for whole numbers and for flags. With none at all, an example keeps its own.
    Contents([Option<Arc<Expression>>; 3], bool),
}

#[derive(Clone)]
pub struct Level {
    pub what: What,
    pub words: String,
    /// It is an edge, and this is its ordinary counterpart.
    pub usual: Option<usize>,
    /// What told of it.
    pub source: String,
}

#[derive(Clone, Default)]
pub struct Factor(pub Vec<Level>);

fn compiled(formula: &str, names: &[&str], vocabulary: Vocabulary) -> Result<Arc<Expression>, Problem> {
    Expression::compile(&Source::borrowed(formula, &(0..0)), names, vocabulary).map(Arc::new)
}

impl Level {
    pub fn new(what: What, words: impl Into<String>) -> Self {
        Self { what, words: words.into(), usual: None, source: String::new() }
    }

    pub fn fixed(&self) -> Option<&Value> {
        if let What::Fixed(value) = &self.what { Some(value) } else { None }
    }

    /// Those of the data, if it is a shape or an example.
    pub fn sides(&self) -> Option<&[usize]> {
        match &self.what {
            What::Shape(sides) => Some(sides),
            What::Example(value) => Some(value.as_array()?.shape()),
            _ => None,
        }
    }

    pub fn is_omitted(&self) -> bool {
        matches!(self.what, What::Omitted)
    }
}

impl Factor {
    pub fn of(what: What) -> Self {
        Self(vec![Level::new(what, "")])
    }

    /// The level with this value, which is added if there is none.
    pub fn add_value(&mut self, value: &Value, source: &str) -> usize {
        self.0.iter().position(|it| it.fixed() == Some(value)).unwrap_or_else(|| {
            let words = if format!("{value:#}").len() > 40 {
                format!("{} from the {source}", value.kind())
            } else {
                format!("{value:#}")
            };
            self.0.push(Level { source: source.into(), ..Level::new(What::Fixed(value.clone()), words) });
            self.0.len() - 1
        })
    }

    fn named(&self, words: &Option<String>) -> Option<usize> {
        self.0.iter().position(|it| Some(&it.words) == words.as_ref())
    }

    fn add_all(&mut self, values: &[String], made: &[Made], source: &str, catalog: &Catalog) -> Result<(), Problem> {
        for formula in values {
            self.add_value(&compiled(formula, &[], catalog.vocabulary)?.evaluate(&[])?, source);
        }
        let compile = |formula: &String| compiled(formula, &["x", "axis", "u", "v"], catalog.vocabulary);
        for own in made {
            if self.0.iter().all(|it| it.words != own.words) {
                let what = What::Made(compile(&own.value)?, own.shape.as_ref().map(compile).transpose()?, own.apart);
                self.0.push(Level {
                    what,
                    words: own.words.clone(),
                    usual: self.named(&own.usual),
                    source: source.into(),
                });
            }
        }
        Ok(())
    }

    /// `shown` is its value in the first example that gives it. The other examples' values are added later.
    pub fn of_parameter(
        parameter: &Parameter,
        role: &ParameterRole,
        shown: Option<&Value>,
        plan: &Plan,
    ) -> Result<Self, Problem> {
        let (catalog, mut factor) = (plan.catalog, Self::default());
        if role.held {
            factor.add_all(&role.values, &[], "name", catalog)?;
        }
        factor.0.extend((!parameter.is_required).then(|| Level::new(What::Omitted, "")));
        if !role.is_varied() && !parameter.is_required {
            return Ok(factor);
        }
        // Where an array would do too, a number makes the plainer call.
        if let Some(number) = shown.filter(|it| parameter.is_required && parameter.is(ARRAY) && it.as_float().is_some())
        {
            factor.add_value(number, "example");
        }
        for (source, value) in &parameter.choices {
            factor.add_value(value, source);
        }
        parameter.further.iter().for_each(|value| _ = factor.add_value(value, "source"));
        let has_words = parameter.choices.iter().any(|(_, it)| it.as_text().is_some());
        let is_closed = parameter.is_closed();
        let made = if role.receives && !parameter.is_required { &[] } else { &role.made[..] };
        if !is_closed {
            let known = factor.0.len();
            factor.add_all(&role.values, &[], "name", catalog)?;
            // Its name may suggest more than its declared type allows.
            let is_told = ["annotation", "docstring"].contains(&parameter.source.as_str());
            let is_allowed = |level: &Level| match level.fixed() {
                Some(Value::Tuple(_)) => parameter.is(SEQUENCE) || parameter.is(ARRAY),
                Some(Value::None) => parameter.source != "annotation",
                _ => true,
            };
            factor.0.extract_if(known.., |it| is_told && !is_allowed(it)).for_each(drop);
            let is_scalar = is_told && !parameter.is(SEQUENCE) && !parameter.is(ARRAY);
            factor.add_all(&[], if is_scalar { &[] } else { made }, "name", catalog)?;
            factor.add_all(if has_words { &[] } else { &role.guesses }, &[], "name", catalog)?;
        }
        let is_unknown = parameter.kinds.is_empty() && !is_closed && !has_words;
        let shown_kind = match shown.filter(|_| is_unknown) {
            Some(Value::Bool(_)) => Some(FLAG),
            Some(Value::Text(_)) if role.guesses.is_empty() => Some(TEXT),
            _ => None,
        };
        let is_wanted = |name: &str| match name {
            _ if !role.by_kind && role.is_varied() => role.receives && name != ARRAY && parameter.is(name),
            _ if role.except.iter().any(|it| it == name) => false,
            _ if shown_kind.is_some() => shown_kind == Some(name),
            UNKNOWN => is_unknown,
            ARRAY | ARRAY_LIKE => parameter.is(name) && !parameter.is(WHOLE),
            TEXT => parameter.is(name) && !has_words && role.guesses.is_empty(),
            _ => parameter.is(name),
        };
        for (name, kind) in catalog.kind.iter().filter(|(name, _)| is_wanted(name)) {
            let source = if name == UNKNOWN { "probing" } else { &parameter.source };
            factor.add_all(&kind.values, if role.receives { &[] } else { &kind.made }, source, catalog)?;
        }
        factor.0.truncate(MOST_LEVELS);
        Ok(factor)
    }

    pub fn shapes(plan: &Plan, data: &Parameter) -> Self {
        let ((low, high), mut factor) = (plan.narrowing.sides.unwrap_or((1, usize::MAX)), Self::default());
        let rank = plan.narrowing.form.map(|form| form.nesting.unwrap_or(form.sides.len() + 1)).or(data.rank);
        for shape in plan.catalog.data.shapes.iter().filter(|it| rank.is_none_or(|rank| rank == it.is.len())) {
            // The axes past the second may be channels.
            let side = |(axis, &side): (usize, &usize)| if axis < 2 { side.clamp(low, high) } else { side };
            let sides = Vec::from_iter(shape.is.iter().enumerate().map(side));
            let is_alike = |it: &Level| matches!(&it.what, What::Shape(other) if other.len() == sides.len());
            let usual = factor.0.iter().position(is_alike).filter(|_| shape.words.is_some());
            if shape.words.is_none() || sides == shape.is {
                factor
                    .0
                    .push(Level { usual, ..Level::new(What::Shape(sides), shape.words.clone().unwrap_or_default()) });
            }
        }
        factor
    }

    /// The data's three factors, where it comes from the user's files.
    pub fn of_files(plan: &Plan) -> [Self; 3] {
        let files = plan.examples.iter().flat_map(|guess| &guess.examples).take(MOST_FILES);
        let piece = |it: &Value| {
            cut_down(&vec![Some(it.clone())], FILE_SIDE).and_then(|mut it| it.remove(0)).unwrap_or(it.clone())
        };
        let dtypes = morphcheck::space::distinct(plan.examples.iter().map(|it| it.dtype));
        [
            Self(files.map(|it| Level::new(What::Example(piece(it)), "")).collect()),
            Self(dtypes.into_iter().map(|it| Level::new(What::Dtype(it), it.name())).collect()),
            Self::of(What::Contents(Default::default(), false)),
        ]
    }

    pub fn dtypes(plan: &Plan, data: &Parameter) -> Result<Self, Problem> {
        let mut usual =
            plan.catalog.data.dtypes.iter().map(|name| DType::named(name)).collect::<Result<Vec<_>, _>>()?;
        usual.retain(|&it| !data.is(WHOLE) || it == DType::I64 || (!data.is(LISTS) && !it.is_inexact()));
        // Python's own numbers have no other dtypes.
        usual.retain(|it| !data.is(LISTS) || [DType::F64, DType::I64].contains(it));
        let dtypes = if plan.narrowing.dtypes.is_empty() { &usual } else { &plan.narrowing.dtypes };
        Ok(Self(dtypes.iter().map(|&dtype| Level::new(What::Dtype(dtype), dtype.name())).collect()))
    }

    pub fn contents(catalog: &Catalog) -> Result<Self, Problem> {
        let mut factor = Self::default();
        for Contents { words, floats, whole, flags, usual, shared } in &catalog.data.contents {
            let compile = |it: &Option<String>| {
                it.as_ref().map(|it| compiled(it, &["u", "at", "low", "high"], catalog.vocabulary)).transpose()
            };
            let what = What::Contents([compile(floats)?, compile(whole)?, compile(flags)?], *shared);
            factor.0.push(Level { usual: factor.named(usual), ..Level::new(what, words) });
        }
        Ok(factor)
    }
}
