//! The binary form of calls and replies between morphcheck and its built-in hosts. `wire.py` has its other half.
//!
//! A value is a tag byte and its contents. Lengths are 32 bits, and everything is in the machine's byte order.

use std::sync::Arc;

use morphcheck::results::FailureKind;
use morphcheck_formula::{Answer, Call, Fault, Reply, Trace};
use morphcheck_value::{Array, Complex, DType, Equality, MOST_NESTING, Object, Record, Value, checked_len};

use crate::mailbox::Mailbox;
use crate::marshal;

fn write_tagged(out: &mut Mailbox, tag: u8, length: usize) {
    out.write(&[tag]);
    out.write(&(length as u32).to_ne_bytes());
}

fn write_bytes(out: &mut Mailbox, tag: u8, bytes: &[u8]) {
    write_tagged(out, tag, bytes.len());
    out.write(bytes);
}

/// Rows of equal length, all of integers, of floats or of booleans: Python makes its lists of them in one step.
fn grid(rows: &[Value]) -> Option<Vec<u8>> {
    let Value::List(first) = rows.first()? else { return None };
    let code = match first.first()? {
        Value::Int(_) => b'q',
        Value::Float(_) => b'd',
        Value::Bool(_) => b'?',
        _ => return None,
    };
    let mut bytes = Vec::with_capacity(10 + 8 * rows.len() * first.len());
    bytes.extend([b'G', code]);
    bytes.extend([rows.len(), first.len()].map(|count| (count as u32).to_ne_bytes()).as_flattened());
    for row in rows {
        let row = match row {
            Value::List(row) if row.len() == first.len() => row,
            _ => return None,
        };
        for item in row.iter() {
            match (item, code) {
                (Value::Int(number), b'q') => bytes.extend(i64::try_from(*number).ok()?.to_ne_bytes()),
                (Value::Float(number), b'd') => bytes.extend(number.to_ne_bytes()),
                (Value::Bool(flag), b'?') => bytes.push((*flag).into()),
                _ => return None,
            }
        }
    }
    Some(bytes)
}

fn word(value: &Value) -> Option<(u8, [u8; 8])> {
    match *value {
        Value::Int(number) => i64::try_from(number).ok().map(|number| (b'i', number.to_ne_bytes())),
        Value::Float(number) => Some((b'f', number.to_ne_bytes())),
        _ => None,
    }
}

/// Numbers of one sort, and its tag.
fn run(items: &[Value]) -> Option<(u8, Vec<[u8; 8]>)> {
    let (tag, _) = word(items.first()?)?;
    let mut words = Vec::with_capacity(items.len());
    for item in items {
        words.push(word(item).filter(|own| own.0 == tag)?.1);
    }
    Some((tag, words))
}

pub fn write_value(out: &mut Mailbox, value: &Value) {
    let write_items = |out: &mut Mailbox, tag, items: &[Value]| {
        write_tagged(out, tag, items.len());
        items.iter().for_each(|item| write_value(out, item));
    };
    match value {
        Value::None => out.write(b"N"),
        Value::Bool(flag) => out.write(if *flag { b"Y" } else { b"n" }),
        Value::Int(_) | Value::Float(_) => match word(value) {
            Some((tag, bytes)) => [&[tag][..], &bytes].into_iter().for_each(|part| out.write(part)),
            None => write_bytes(out, b'B', value.to_string().as_bytes()),
        },
        Value::Complex(number) => {
            out.write(b"c");
            out.write([number.re, number.im].map(f64::to_ne_bytes).as_flattened());
        }
        Value::Object(object) if object.kind == marshal::KIND => marshal::write(out, object),
        Value::Object(object) if object.is_built() => {
            out.write(b"U");
            [&object.kind, &object.form].iter().for_each(|it| write_bytes(out, b's', it.as_bytes()));
            write_value(out, &object.content);
        }
        // A host needs only what the object is made from.
        Value::Object(object) => {
            out.write(b"O");
            [&object.class, &object.kind, &object.form].iter().for_each(|it| write_bytes(out, b's', it.as_bytes()));
            write_value(out, &object.pickle);
            write_value(out, if object.pickle.is_none() { &object.plain } else { &Value::None });
        }
        Value::Text(text) => write_bytes(out, b's', text.as_bytes()),
        Value::Bytes(bytes) => write_bytes(out, b'b', bytes),
        Value::List(rows) if let Some(bytes) = grid(rows) => out.write(&bytes),
        // Python unpacks a run of numbers in one step.
        Value::List(items) if let Some((tag, words)) = run(items) => {
            write_tagged(out, tag.to_ascii_uppercase(), items.len());
            out.write(words.as_flattened());
        }
        Value::List(items) => write_items(out, b'l', items),
        Value::Tuple(items) => write_items(out, b't', items),
        Value::Set(items) => write_items(out, b'S', items),
        Value::Record(record) => {
            if let Some(class) = &record.class {
                write_bytes(out, if record.is_tuple { b'p' } else { b'o' }, class.as_bytes());
            }
            write_tagged(out, b'd', record.fields.len());
            record.fields.iter().flat_map(|(key, value)| [key, value]).for_each(|part| write_value(out, part));
        }
        Value::Array(array) => {
            let spatial = array.header.as_ref().map_or(0, |header| header.spacing.len());
            out.write(&[b'a', array.shape().len() as u8, array.dtype() as u8, array.layout as u8, spatial as u8]);
            array.shape().iter().for_each(|&length| out.write(&(length as u32).to_ne_bytes()));
            out.write(array.bytes());
        }
    }
}

/// `function` is the callee's position among the host's own.
pub fn write_call(out: &mut Mailbox, function: usize, call: &Call) {
    // Only a host that drives a subject itself is told the turn, from 1.
    let turn = if call.driver.is_some() { call.turn as usize + 1 } else { 0 };
    let head = [
        if call.operation.is_some() { usize::MAX } else { function },
        call.args.len() + usize::from(call.operation.is_some()),
        call.keywords.len(),
        usize::from(call.inspected)
            + 2 * usize::from(call.repeated)
            + 4 * usize::from(!call.aliases.is_empty())
            + 8 * turn,
    ];
    out.write(head.map(|number| (number as u32).to_ne_bytes()).as_flattened());
    call.operation.iter().for_each(|name| write_bytes(out, b's', name.as_bytes()));
    call.args.iter().for_each(|arg| write_value(out, arg));
    for (name, value) in &call.keywords {
        write_bytes(out, b's', name.as_bytes());
        write_value(out, value);
    }
    if !call.aliases.is_empty() {
        write_value(out, &Value::list(call.aliases.iter().map(|&(at, first)| Value::tuple([at.into(), first.into()]))));
    }
}

pub fn write_reply(out: &mut Mailbox, reply: &Reply) {
    let (tag, value) = match &reply.answer {
        Answer::Returned(value) => (b'R', value.clone()),
        Answer::Declined(reason) | Answer::Inapplicable(reason) => (b'D', Value::text(reason)),
        Answer::Misused(reason) => (b'M', Value::text(reason)),
        Answer::Failed(fault) => {
            let raised = fault.raised.as_deref().unwrap_or("");
            let parts = [fault.kind.name(), &fault.site, &fault.message, &fault.traceback, raised];
            (b'F', Value::tuple(parts.map(Value::text)))
        }
    };
    out.write(&[tag]);
    write_value(out, &value);
    write_value(out, &reply.args_after.clone().map_or(Value::None, Value::tuple));
}

/// Gives `None` for anything malformed: a subject may have written over the mailbox.
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    fn chunk<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    fn length(&mut self) -> Option<usize> {
        Some(u32::from_ne_bytes(self.chunk()?) as usize)
    }

    fn run(&mut self, size: usize) -> Option<&'a [u8]> {
        let length = self.length()?;
        self.take(length * size)
    }

    fn text(&mut self) -> Option<Arc<str>> {
        self.run(1).map(|bytes| String::from_utf8_lossy(bytes).into())
    }

    pub fn value(&mut self) -> Option<Value> {
        self.nested(0)
    }

    fn nested(&mut self, depth: usize) -> Option<Value> {
        let int = |bytes: &[u8; 8]| Value::Int(i64::from_ne_bytes(*bytes).into());
        let float = |bytes: &[u8; 8]| Value::Float(f64::from_ne_bytes(*bytes));
        let items = |this: &mut Self| (0..this.length()?).map(|_| this.nested(depth + 1)).collect::<Option<Vec<_>>>();
        Some(match self.chunk().filter(|_| depth <= 2 * MOST_NESTING + 4)? {
            [b'N'] => Value::None,
            [tag @ (b'Y' | b'n')] => Value::Bool(tag == b'Y'),
            [b'i'] => int(&self.chunk()?),
            [b'f'] => float(&self.chunk()?),
            [b'c'] => {
                Value::Complex(Complex::new(f64::from_ne_bytes(self.chunk()?), f64::from_ne_bytes(self.chunk()?)))
            }
            [b'O'] => self.object(depth)?.into(),
            [b'B'] => Value::Int(self.text()?.parse().ok()?),
            [b's'] => Value::Text(self.text()?),
            [b'b'] => Value::Bytes(self.run(1)?.into()),
            [b'I'] => Value::list(self.run(8)?.as_chunks().0.iter().map(int)),
            [b'F'] => Value::list(self.run(8)?.as_chunks().0.iter().map(float)),
            [b'G'] => {
                let ([code], height, width) = (self.chunk()?, self.length()?, self.length().filter(|&it| it > 0)?);
                let size = if code == b'?' { 1 } else { 8 };
                let item = |bytes: &[u8]| match (bytes.first_chunk(), code) {
                    (Some(word), b'q') => int(word),
                    (Some(word), _) => float(word),
                    (None, _) => Value::Bool(bytes[0] != 0),
                };
                let rows = self.take(height.checked_mul(width)?.checked_mul(size)?)?.chunks(width * size);
                Value::list(rows.map(|row| Value::list(row.chunks(size).map(item))))
            }
            [b'l'] => Value::list(items(self)?),
            [b't'] => Value::tuple(items(self)?),
            [b'S'] => {
                // Python has told them apart, if only by identity, so none is dropped as a repeat.
                let mut members = items(self)?;
                members.sort_by(Value::order);
                Value::Set(members.into())
            }
            [b'd'] => {
                let fields = (0..self.length()?).map(|_| self.nested(depth + 1).zip(self.nested(depth + 1)));
                Value::dict(fields.collect::<Option<_>>()?)
            }
            [tag @ (b'o' | b'p')] => {
                let (class, Value::Record(record)) = (self.text()?, self.nested(depth + 1)?) else { return None };
                let fields = Arc::unwrap_or_clone(record).fields;
                Value::Record(Arc::new(Record { class: Some(class), is_tuple: tag == b'p', fields }))
            }
            [b'a'] => {
                let [axes, dtype, _layout, spatial] = self.chunk()?;
                let dtype = *DType::ALL.get(usize::from(dtype))?;
                let shape: Vec<_> = (0..axes).map(|_| self.length()).collect::<Option<_>>()?;
                let bytes = self.take(checked_len(&shape).ok()? * dtype.size())?.to_vec();
                let header =
                    (2..=axes).contains(&spatial).then(|| Arc::new(morphcheck_value::Header::plain(spatial.into())));
                Array::from_bytes(dtype, shape, bytes).with_header(header).into()
            }
            _ => return None,
        })
    }

    fn object(&mut self, depth: usize) -> Option<Object> {
        let [equality] = self.chunk()?;
        let mut words = || self.run(1).map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        let (class, kind, form, text, reading) = (words()?, words()?, words()?, words()?, words()?);
        let mut part = || self.nested(depth + 1);
        let (epsilon, pickle, labels, content, plain) = (part()?.as_float(), part()?, part()?, part()?, part()?);
        // That of an array without axes is a NumPy scalar, which is an object itself.
        let plain = if plain.as_object().is_some_and(|it| it.is_plain()) { plain.plain().clone() } else { plain };
        let equality = *Equality::ALL.get(usize::from(equality))?;
        Some(Object { class, kind, equality, form, text, reading, labels, content, plain, epsilon, pickle })
    }

    pub fn call(&mut self) -> Option<Call> {
        let [callee, args, keywords, flags] = [self.length()?, self.length()?, self.length()?, self.length()?];
        let args = (0..args).map(|_| self.value()).collect::<Option<_>>()?;
        let keywords =
            (0..keywords).map(|_| Some((self.value()?.as_text()?.into(), self.value()?))).collect::<Option<_>>()?;
        let (inspected, repeated, turn) = (flags & 1 != 0, flags & 2 != 0, (flags / 8) as u32);
        let pair = |pair: &Value| {
            Some((pair.as_sequence()?.first()?.count().ok()?, pair.as_sequence()?.get(1)?.count().ok()?))
        };
        let aliases = if flags & 4 != 0 { self.value()?.parts().map(pair).collect::<Option<_>>()? } else { Vec::new() };
        Some(Call { callee, args, keywords, inspected, repeated, turn, aliases, ..Call::default() })
    }

    /// A call that was broken off has no answer, whatever the subject made of that.
    pub fn traced_reply(&mut self) -> Option<Reply> {
        let (reply, trace) = (self.reply()?, Trace::from_value(&self.value()?)?);
        let reply =
            if trace.is_cut { Answer::Declined("took too many steps to be traced".into()).into() } else { reply };
        Some(Reply { trace: Some(Arc::new(trace)), ..reply })
    }

    pub fn reply(&mut self) -> Option<Reply> {
        let ([tag], value, args_after) = (self.chunk()?, self.value()?, self.value()?);
        let answer = match tag {
            b'R' => Answer::Returned(value),
            b'D' => Answer::Declined(value.as_text()?.into()),
            b'I' => Answer::Inapplicable(value.as_text()?.into()),
            b'M' => Answer::Misused(value.as_text()?.into()),
            b'F' => {
                let parts: Vec<String> =
                    value.parts().map(|part| part.as_text().map(String::from)).collect::<Option<_>>()?;
                let [kind, site, message, traceback, raised] = parts.try_into().ok()?;
                let kind = FailureKind::ALL.into_iter().find(|other| other.name() == kind)?;
                let raised = Some(raised).filter(|name| !name.is_empty());
                Answer::Failed(Box::new(Fault { traceback, raised, ..Fault::new(kind, site, message) }))
            }
            _ => return None,
        };
        Some(Reply { args_after: args_after.as_sequence().map(<[Value]>::to_vec), ..answer.into() })
    }
}
