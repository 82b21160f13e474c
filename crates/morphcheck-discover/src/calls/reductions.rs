//! Reductions of arguments, of which nothing is declared.

use morphcheck::shrink::{Edits, Stage, edits, no_edits, within};
use morphcheck_formula::inputs::reduce::{array_size_edits, data_edits, item_edits, stretches, with_part};
use morphcheck_run::guided::spots;
use morphcheck_value::Value;

fn simpler_letter(letter: &Value, stage: Stage) -> Vec<Value> {
    let plain = match letter {
        Value::Int(_) => vec![Value::Int(0), Value::Int(97)],
        _ => ["a", "0", "1", " "].map(Value::text).into(),
    };
    plain.into_iter().take_while(|it| it != letter && stage == Stage::Values).collect()
}

pub fn value_edits(value: &Value, stage: Stage) -> Edits<'_, Value> {
    let inner = || {
        let parts = value.parts().enumerate().take(256);
        parts.flat_map(move |(at, part)| within(value_edits(part, stage), move |new| with_part(value, at, new)))
    };
    let shorter = |length: usize| stretches(if stage == Stage::Size { length } else { 0 });
    match value {
        Value::Array(array) if stage == Stage::Size => array_size_edits(array, vec![1; array.shape().len()]),
        Value::Text(_) | Value::Bytes(_) => item_edits(value, stage, simpler_letter),
        Value::List(items) | Value::Tuple(items) | Value::Set(items) => {
            let without = move |gone: std::ops::Range<usize>| {
                Some(spots::collection(value, [&items[..gone.start], &items[gone.end..]].concat()))
            };
            Box::new(edits(shorter(items.len()), without).chain(column_edits(value, stage)).chain(inner()))
        }
        Value::Record(record) if record.class.is_none() => {
            let without = |gone: std::ops::Range<usize>| {
                Some(Value::dict([&record.fields[..gone.start], &record.fields[gone.end..]].concat()))
            };
            Box::new(edits(shorter(record.fields.len()), without).chain(inner()))
        }
        Value::Record(_) => Box::new(inner()),
        Value::Object(object) if object.is_remade() => {
            within(value_edits(&object.plain, stage), |new| Some(object.holding(new).into()))
        }
        _ => data_edits(value, stage),
    }
}

fn without(value: &Value, axis: usize, gone: &std::ops::Range<usize>) -> Option<Value> {
    let kept = (0..*spots::lengths(value).get(axis)?).filter(|at| !gone.contains(at));
    match value {
        Value::Array(array) => array.gather(axis, kept).ok().map(Value::from),
        _ => value.items().ok().map(|items| spots::collection(value, kept.map(|at| items[at].clone()).collect())),
    }
}

/// The same positions out of each row, which keeps a table of lists regular.
fn column_edits(rows: &Value, stage: Stage) -> Edits<'_, Value> {
    let Some(width) =
        rows.parts().next().and_then(Value::as_sequence).map(<[Value]>::len).filter(|_| stage == Stage::Size)
    else {
        return no_edits();
    };
    edits(stretches(width), |gone| {
        Some(spots::collection(rows, rows.parts().map(|row| without(row, 0, &gone)).collect::<Option<_>>()?))
    })
}

/// The same positions out of all the arguments that share a length on one axis.
pub fn joint_edits(call: &Value) -> Edits<'_, Value> {
    let all = Vec::from_iter(call.parts().flat_map(|it| spots::lengths(it).into_iter().enumerate()));
    let shared =
        morphcheck::space::distinct(all.iter().copied().filter(|own| all.iter().filter(|it| *it == own).count() > 1));
    let cuts =
        shared.into_iter().flat_map(|(axis, length)| stretches(length).skip(1).map(move |gone| (axis, length, gone)));
    edits(cuts, |(axis, length, gone)| {
        let cut = |it: &Value| without(it, axis, &gone).filter(|_| spots::lengths(it).get(axis) == Some(&length));
        call.map_parts(|it| Ok(cut(it).unwrap_or(it.clone()))).ok()
    })
}
