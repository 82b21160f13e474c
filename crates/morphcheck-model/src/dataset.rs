//! Arrays that have a row for each sample, and the built object that holds them. In a call it stands for them all.

use std::sync::Arc;

use morphcheck_formula::Call;
use morphcheck_formula::stop::Outcome;
use morphcheck_value::{Array, DType, Object, Value};
use serde::{Deserialize, Serialize};

pub const KIND: &str = "dataset";
/// An array that a subject gets as SciPy's sparse matrix.
pub const SPARSE: &str = "sparse matrix";
pub const WEIGHT_KEYWORD: &str = "sample_weight";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Features,
    /// Further rows of features, to be predicted or transformed. They are no samples.
    Queries,
    /// True or predicted classes.
    Classes,
    /// True or predicted numbers.
    Numbers,
    /// Scores or probabilities, and whatever else goes with a sample.
    Other,
    Weights,
}

impl Role {
    pub fn has_features(self) -> bool {
        matches!(self, Self::Features | Self::Queries)
    }
}

#[derive(Clone)]
pub struct Part {
    pub name: String,
    pub role: Role,
    pub array: Arc<Array>,
}

/// What has been done to a data set, which a result may have followed.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Form {
    /// The user has said what its target is, so that to raise is no refusal.
    pub is_stated: bool,
    /// A call gives its weights; and cannot leave them out.
    pub is_weighted: bool,
    pub needs_weights: bool,
    pub view: String,
    /// For each row and each feature, the one that it came from; and each class's new name with its old one.
    pub rows: Vec<usize>,
    pub features: Vec<usize>,
    pub classes: Vec<[i64; 2]>,
    roles: Vec<Role>,
}

#[derive(Clone)]
pub struct Dataset {
    pub parts: Vec<Part>,
    pub form: Form,
}

impl From<Dataset> for Value {
    fn from(Dataset { parts, form }: Dataset) -> Self {
        let form = Form { roles: parts.iter().map(|it| it.role).collect(), ..form };
        let content = Self::record(parts.iter().map(|it| (it.name.as_str(), Self::Array(it.array.clone()))));
        Object::built(KIND, serde_json::to_string(&form).expect("a form is plain data"), Self::None, content).into()
    }
}

impl Dataset {
    fn read(value: &Value) -> Option<Self> {
        let object = value.as_built().filter(|it| it.kind == KIND)?;
        let (form, Value::Record(record)): (Form, _) = (serde_json::from_str(&object.form).ok()?, &object.content)
        else {
            return None;
        };
        let part = |((name, array), &role): (&(Value, Value), _)| {
            Some(Part { name: name.as_text()?.into(), role, array: array.as_array()?.clone() })
        };
        let dataset = Self { parts: record.fields.iter().zip(&form.roles).map(part).collect::<Option<_>>()?, form };
        let is_sound = |it: &Part| {
            let shape = it.array.shape();
            shape.len() <= 2
                && (shape.len() == 2 || !it.role.has_features())
                && (it.role == Role::Queries || shape[0] == dataset.len())
        };
        dataset.parts.iter().all(is_sound).then_some(dataset.clone())
    }

    pub fn of(value: &Value) -> Outcome<Self> {
        Self::read(value).map_or_else(|| value.expected("a data set"), Ok)
    }

    pub fn len(&self) -> usize {
        self.parts.iter().find(|it| it.role != Role::Queries).map_or(0, |it| it.array.shape()[0])
    }

    pub fn part(&self, role: Role) -> Option<&Part> {
        self.parts.iter().find(|it| it.role == role)
    }

    pub fn width(&self) -> usize {
        self.part(Role::Features).map_or(0, |it| it.array.shape()[1])
    }

    /// Those that are true or predicted, in order.
    pub fn classes(&self) -> Vec<Value> {
        let all = self.parts.iter().filter(|it| it.role == Role::Classes).flat_map(|it| it.array.items());
        Value::set(all.collect()).items().unwrap_or_default()
    }

    pub fn changed(
        mut self,
        is_meant: impl Fn(Role) -> bool,
        change: impl Fn(&Array) -> Outcome<Array>,
    ) -> Outcome<Self> {
        for part in self.parts.iter_mut().filter(|it| is_meant(it.role)) {
            part.array = Arc::new(change(&part.array)?);
        }
        Ok(self)
    }

    pub fn take(self, rows: Vec<usize>) -> Outcome<Self> {
        let mut taken = self.changed(|role| role != Role::Queries, |array| array.gather(0, rows.iter().copied()))?;
        taken.form.rows = rows;
        Ok(taken)
    }

    pub fn call(&self) -> Outcome<Call> {
        let mut call = Call::default();
        for Part { role, array, .. } in &self.parts {
            let is_amount = role.has_features() || *role == Role::Numbers;
            let value = match self.form.view.as_str() {
                "sparse" if role.has_features() => {
                    Object::built(SPARSE, "{}".into(), Value::None, Value::Array(array.clone())).into()
                }
                "integers" if is_amount => fresh(&array.cast(DType::I64)?).into(),
                "floats" if is_amount => fresh(&array.cast(DType::F64)?).into(),
                "fractions" if *role == Role::Classes => {
                    let moved = array.floats().into_iter().zip(1..).map(|(it, row)| it + 0.5 / f64::from(row));
                    Array::from_floats(DType::F64, array.shape().into(), &Vec::from_iter(moved))?.into()
                }
                _ => Value::Array(array.clone()),
            };
            match role {
                Role::Weights if self.form.is_weighted => call.keywords.push((WEIGHT_KEYWORD.into(), value)),
                Role::Weights => {}
                _ => call.args.push(value),
            }
        }
        Ok(call)
    }
}

/// One that is sent in its own dtype, whatever it was computed from.
pub fn fresh(array: &Array) -> Array {
    Array::from_bytes(array.dtype(), array.shape().into(), array.bytes().into())
}
