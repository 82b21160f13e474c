//! Python source that takes the objects in a value apart, so that NumPy alone can compare it with another.

use super::{Equality, PART, Record, Value};

fn of_fields(record: &Record, name: &str, are_attributes: bool, is_whole: bool) -> String {
    let pair = |(key, own): &(Value, Value)| match key.as_text().filter(|_| are_attributes) {
        Some(field) if field.starts_with(PART) => format!("{key}: {name}.__reduce_ex__(4)[1:3]"),
        Some(_) => format!("{key}: {}", own.reading(&format!("getattr({name}, {key})"), is_whole)),
        None => format!("{key}: {}", own.reading(&format!("{name}[{key}]"), is_whole)),
    };
    format!("{{{}}}", Vec::from_iter(record.fields.iter().map(pair)).join(", "))
}

impl Value {
    /// `name` is an expression for this value. Unless `is_whole`, an object that has an array gives just that.
    pub fn reading(&self, name: &str, is_whole: bool) -> String {
        match self {
            Self::Object(object) => match &object.content {
                _ if !object.reading.is_empty() && (is_whole || object.is_plain() || self.as_array().is_none()) => {
                    object.reading.replace("{}", name)
                }
                _ if self.as_array().is_some() && (object.is_plain() || !is_whole) => format!("np.asarray({name})"),
                _ if self.as_float().is_some() && !object.is_plain() && !is_whole => format!("float({name})"),
                Self::Record(fields) if object.equality == Equality::Content && object.kind == object.class => {
                    of_fields(fields, name, true, is_whole)
                }
                _ => name.into(),
            },
            Self::Record(record) if record.class.is_some() => of_fields(record, name, true, is_whole),
            _ if self.parts().all(|part| part.reading("it", is_whole) == "it") => name.into(),
            Self::Record(record) => of_fields(record, name, false, is_whole),
            Self::Tuple(items) => {
                let item = |(at, item): (usize, &Self)| item.reading(&format!("{name}[{at}]"), is_whole);
                format!("[{}]", Vec::from_iter(items.iter().enumerate().map(item)).join(", "))
            }
            _ => {
                let item = self.parts().next().map_or("it".into(), |first| first.reading("it", is_whole));
                format!("[{item} for it in {name}]")
            }
        }
    }
}
