//! What one version made of one call. morphcheck-subject's `observation.py` writes the objects that this reads.

use std::sync::Arc;

use morphcheck_formula::{Answer, Fault, Reply, Trace};
use morphcheck_value::{Record, Value};

pub const CLASS: &str = "type({}).__name__";
pub const PRIVATE: &str = "<private>";
pub const RAISES: &str = "<raises>";
pub const ITEMS: &str = "list(islice(";

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// With each argument as it is afterwards, and as it was before if it is an object that was made for the call.
    /// Where nothing can change, or nothing is known, there is None.
    Returned {
        result: Value,
        after: Vec<Value>,
        before: Vec<Value>,
        /// The argument that it has returned itself, if that can be changed.
        alias: Option<usize>,
    },
    Failed(Box<Fault>),
    /// With why the call was not made, or not to its end.
    Unmade(String),
}

#[derive(Clone)]
pub struct Observation {
    pub outcome: Outcome,
    pub trace: Option<Arc<Trace>>,
}

impl Observation {
    /// `is_observed` if the reply is a Python observer's.
    pub fn of(reply: Reply, is_observed: bool) -> Self {
        let outcome = match reply.answer {
            Answer::Returned(ref told)
                if is_observed && let Some([result, after, before, alias]) = told.as_sequence() =>
            {
                let [after, before] = [after, before].map(|it| it.parts().cloned().collect());
                Outcome::Returned { result: result.clone(), after, before, alias: alias.as_int().map(|it| it as usize) }
            }
            Answer::Returned(result) => Outcome::Returned {
                result,
                after: reply.args_after.unwrap_or_default(),
                before: Vec::new(),
                alias: None,
            },
            Answer::Failed(fault) => Outcome::Failed(fault),
            Answer::Declined(words) | Answer::Inapplicable(words) | Answer::Misused(words) => Outcome::Unmade(words),
        };
        Self { outcome, trace: reply.trace }
    }

    pub fn is_cut(&self) -> bool {
        self.trace.as_ref().is_some_and(|it| it.is_cut)
    }
}

impl Outcome {
    pub fn result(&self) -> Option<&Value> {
        if let Self::Returned { result, .. } = self { Some(result) } else { None }
    }

    pub fn fault(&self) -> Option<&Fault> {
        if let Self::Failed(fault) = self { Some(fault) } else { None }
    }

    pub fn is_slow(&self) -> bool {
        self.fault().is_some_and(|it| it.kind.is_slow())
    }
}

/// The name of the class, if this stands for an object.
pub fn class_of(value: &Value) -> Option<&str> {
    if let Value::Record(record) = value { record.field(CLASS)?.as_text() } else { None }
}

/// The error that reading this part of an object raised.
pub fn raised_by(value: &Value) -> Option<&str> {
    if let Value::Record(record) = value { record.field(RAISES)?.as_text() } else { None }
}

/// An object's public parts, each with the Python that gets it from `{}`.
pub fn public_parts(object: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let fields = if let Value::Record(record) = object { &record.fields[..] } else { &[] };
    fields.iter().filter_map(|(key, own)| Some((key.as_text().filter(|it| ![CLASS, PRIVATE].contains(it))?, own)))
}

/// The items of an iterator, and the Python that gets them.
pub fn items_of(value: &Value) -> Option<(&str, &Value)> {
    public_parts(value).find(|it| it.0.starts_with(ITEMS)).filter(|_| class_of(value) == Some("<iterator>"))
}

/// Whether Python has a literal for it.
pub fn is_literal(value: &Value) -> bool {
    let is_foreign = value.as_object().is_some_and(|it| !it.is_plain());
    class_of(value).is_none()
        && raised_by(value).is_none()
        && !is_foreign
        && !value.has_class()
        && value.parts().all(is_literal)
}

/// As people read it: an object as its class and its parts, and an iterator as its items.
pub fn readable(value: &Value) -> Value {
    let name = |part: &str| Value::text(part.trim_start_matches("{}.").split('(').next().unwrap_or(part));
    match (class_of(value), raised_by(value)) {
        _ if let Some((_, items)) = items_of(value) => readable(items),
        (Some(class), _) => {
            // Its text only says its parts again.
            let has_parts = public_parts(value).any(|it| it.0.starts_with("{}."));
            let is_shown = |it: &(&str, &Value)| !has_parts || !["repr({})", "str({})"].contains(&it.0);
            let fields = public_parts(value).filter(is_shown).map(|(part, own)| (name(part), readable(own))).collect();
            Value::Record(Arc::new(Record { class: Some(class.into()), is_tuple: false, fields }))
        }
        (_, Some(error)) => Value::text(&format!("<raises {error}>")),
        _ => value.map_parts(|part| Ok(readable(part))).unwrap_or_default().bare(),
    }
}
