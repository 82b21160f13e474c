//! Comparing objects: by their own `==`, or by their labels and content.

use super::questions::PythonAnswer;
use super::{Leeway, Step, Walk};
use crate::formula::Tolerance;
use crate::formula::expr::Comparison;
use crate::formula::rounding::Precision;
use crate::stop::{Outcome, error};
use morphcheck_value::{Equality, Object, Record, Value, class_name};

/// As Python would name it.
pub fn type_name(value: &Value) -> &str {
    match value {
        Value::None => "None",
        Value::Bool(_) => "bool",
        Value::Int(_) => "int",
        Value::Float(_) => "float",
        Value::Complex(_) => "complex",
        Value::Text(_) => "str",
        Value::Bytes(_) => "bytes",
        Value::List(_) => "list",
        Value::Tuple(_) => "tuple",
        Value::Set(_) => "set",
        Value::Record(record) => record.class.as_deref().unwrap_or("dict"),
        Value::Array(array) if array.shape().is_empty() => array.dtype().name(),
        Value::Array(_) => "ndarray",
        Value::Object(object) if object.equality == Equality::Array => &object.kind,
        Value::Object(object) => &object.class,
    }
}

fn is_described(object: &Object) -> bool {
    !(object.labels.is_none() && object.content.is_none())
}

impl<'a> Walk<'a, '_> {
    pub(super) fn types_differ(&mut self, a: &Value, b: &Value) {
        let (a, b) = (type_name(a), type_name(b));
        let (a, b) = if class_name(a) == class_name(b) { (a, b) } else { (class_name(a), class_name(b)) };
        self.mismatch(format!("the types differ: {a} and {b}"));
    }

    /// At least one of the two is an object.
    pub(super) fn objects(&mut self, a: &'a Value, b: &'a Value) -> Outcome<()> {
        let objects = || [a, b].into_iter().filter_map(Value::as_object);
        if let Some(opaque) = objects().find(|it| it.equality == Equality::Opaque) {
            let name = &opaque.class;
            return error(format!("can't compare a {name}: it has no `==`, and Python can't read its fields"));
        }
        if let (Comparison::Identical, Some(a), Some(b)) = (self.comparison, a.as_object(), b.as_object())
            && a.form != b.form
        {
            self.mismatch(format!("they are stored differently: {} and {}", a.form, b.form));
            return Ok(());
        }
        let outer = self.least;
        self.least = objects().map(|it| Precision::of_object(it)).fold(outer, Precision::max);
        let needs_python =
            |it: &Object| it.equality == Equality::Own || (self.comparison.is_order() && it.plain.is_none());
        if objects().any(|it| needs_python(it)) { self.by_python(a, b) } else { self.by_description(a, b) }?;
        self.least = outer;
        Ok(())
    }

    /// Their descriptions are compared whatever Python says, so that the numbers in them keep their places in a trace.
    pub(super) fn by_python(&mut self, a: &'a Value, b: &'a Value) -> Outcome<()> {
        let (x, y) = (a.as_object(), b.as_object());
        let has_labels_alone = x.zip(y).is_some_and(|(x, y)| {
            x.kind == y.kind && !x.labels.is_none() && x.content.is_none() && y.content.is_none()
        });
        if has_labels_alone && !self.comparison.is_order() && x.map(|it| &it.labels) == y.map(|it| &it.labels) {
            self.count(true);
            return Ok(());
        }
        let answer = self.context.questions.ask(self.comparison, a, b, *self.tolerance == Tolerance::EXACT);
        if answer == PythonAnswer::Unavailable && !has_labels_alone {
            return self.by_description(a, b);
        }
        if let (Some(x), Some(y)) = (x, y)
            && answer == PythonAnswer::Unavailable
            && self.comparison.is_order()
            && let (Some(x), Some(y)) = (x.labels.as_int(), y.labels.as_int())
        {
            self.count(self.exactly(x, y));
            return Ok(());
        }
        let numbers = a.as_float().zip(b.as_float());
        let (doubts, outer) = (self.doubts.len(), std::mem::take(&mut self.found));
        let outcome = if numbers.is_some() { self.values(a.plain(), b.plain()) } else { self.by_description(a, b) };
        let own = std::mem::replace(&mut self.found, outer);
        let is_explained = own.excused > 0 || own.differing > 0 || own.mismatch.is_some();
        if answer == PythonAnswer::Near && outcome.is_ok() && is_explained {
            self.found.absorb(own);
            return Ok(());
        }
        self.doubts.truncate(doubts);
        match numbers {
            // Their floats are rounded, so only a stated tolerance that is clear of that can excuse them.
            Some((a, b))
                if !matches!(answer, PythonAnswer::Yes | PythonAnswer::Pending) && !self.comparison.is_strict() =>
            {
                let (size, Tolerance { abs, rel, .. }) = (a.abs().max(b.abs()), *self.tolerance);
                self.count((a - b).abs() + size * f64::EPSILON < abs.unwrap_or(0.0) + rel * size)
            }
            _ => self.count(answer == PythonAnswer::Yes),
        }
        Ok(())
    }

    fn by_description(&mut self, a: &'a Value, b: &'a Value) -> Outcome<()> {
        let whole = |value: &'a Value| value.as_object().filter(|it| !it.is_plain() && is_described(it));
        let lacks_plain = a.plain().as_object().is_some() || b.plain().as_object().is_some();
        let has_text = matches!(a, Value::Text(_)) || matches!(b, Value::Text(_));
        match (whole(a), whole(b)) {
            _ if let (Value::Record(x), Value::Record(y)) = (a, b) => self.records((a, x), (b, y))?,
            _ if self.comparison.is_order() && lacks_plain => return self.unlike(a, b),
            (Some(x), Some(y)) if x.kind != y.kind => self.types_differ(a, b),
            (Some(x), Some(y)) => {
                let before = self.found.compared;
                if self.have_same_labels(x, y)? {
                    self.strictly(|walk| walk.values(&x.content, &y.content))?;
                }
                // Two empty tables have been compared too.
                self.found.compared = self.found.compared.max(before + 1);
            }
            // Not with text: Python would say False, and `state.role != "LEADER"` would hold for every role.
            (Some(_), None) | (None, Some(_)) if lacks_plain && !has_text => self.types_differ(a, b),
            _ if lacks_plain => return self.unlike(a, b),
            _ => {
                let labelled = |value: &'a Value| value.as_object().filter(|it| !it.labels.is_none());
                let both = labelled(a).zip(labelled(b)).filter(|(x, y)| x.kind == y.kind);
                if both.map_or(Ok(true), |(x, y)| self.have_same_labels(x, y))? {
                    self.values(a.plain(), b.plain())?;
                }
            }
        }
        Ok(())
    }

    fn have_same_labels(&mut self, x: &Object, y: &Object) -> Outcome<bool> {
        let is_exact = self.comparison == Comparison::Identical || *self.tolerance == Tolerance::EXACT;
        let tolerance = if is_exact { Tolerance::EXACT } else { Tolerance::default() };
        let mut walk = Walk::new(Comparison::Same, [&x.labels, &y.labels], &tolerance, Leeway::None, self.context);
        walk.strictly(|walk| walk.values(&x.labels, &y.labels))?;
        let found = walk.found;
        if found.holds(&tolerance) {
            return Ok(true);
        }
        let has_labels_alone = x.content.is_none() && x.plain.is_none();
        self.mismatch(match &found.mismatch {
            _ if has_labels_alone => "the two sides differ".into(),
            Some(mismatch) => format!("the labels differ: {mismatch}"),
            None if found.first.is_empty() => "the two sides differ".into(),
            None => format!("the labels differ, first at {}", found.first),
        });
        Ok(false)
    }

    pub(super) fn records(&mut self, (a, x): (&Value, &'a Record), (b, y): (&Value, &'a Record)) -> Outcome<()> {
        if x.class != y.class {
            self.types_differ(a, b);
            return Ok(());
        }
        let (left, right) = (x.sorted_fields(), y.sorted_fields());
        if left.len() != right.len() || left.iter().zip(&right).any(|(a, b)| a.0.order(&b.0).is_ne()) {
            let odd = left.iter().chain(&right).find(|(key, _)| x.get(key).and(y.get(key)).is_none());
            self.mismatch(
                odd.map_or("the keys differ".into(), |(key, _)| format!("only one side has the key {key:#}")),
            );
            return Ok(());
        }
        let fields = |walk: &mut Self| {
            for (a, b) in left.into_iter().zip(right) {
                if walk.comparison == Comparison::Identical && type_name(&a.0) != type_name(&b.0) {
                    walk.types_differ(&a.0, &b.0);
                }
                walk.descend(Step::Field(&a.0), &a.1, &b.1)?;
            }
            Ok(())
        };
        if x.class.is_some() && !self.comparison.is_order() { self.strictly(fields) } else { fields(self) }
    }

    fn strictly(&mut self, work: impl FnOnce(&mut Self) -> Outcome<()>) -> Outcome<()> {
        let outer = std::mem::replace(&mut self.is_strict, true);
        let outcome = work(self);
        self.is_strict = outer;
        outcome
    }
}
