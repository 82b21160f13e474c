//! Reads the calls that `spool.py` has appended: each a mark, a length, and two values in the hosts' binary form.

use morphcheck_value::Value;

use super::file::Entry;
use crate::wire::Reader;

const MARK: &[u8] = b"\xffcall\xfe";

fn entry(bytes: &[u8]) -> Option<Entry> {
    let mut reader = Reader(bytes);
    let (about, arguments) = (reader.value()?, reader.value()?);
    let ([names, features, is_inner], [args, Value::Record(keywords)]) =
        (about.as_sequence()?, arguments.as_sequence()?)
    else {
        return None;
    };
    let texts = |list: &Value| list.parts().filter_map(Value::as_text).map(String::from).collect();
    let keyword = |(name, value): &(Value, Value)| Some((name.as_text()?.into(), value.clone()));
    Some(Entry {
        names: texts(names),
        args: args.as_sequence()?.to_vec(),
        keywords: keywords.fields.iter().map(keyword).collect::<Option<_>>()?,
        features: texts(features),
        inner: *is_inner == Value::Bool(true),
    })
}

/// A process that was killed as it wrote, or a full disk, leaves part of a call. That is skipped.
pub fn read(mut spool: &[u8]) -> Vec<Entry> {
    let mut entries = Vec::new();
    while let Some(start) = spool.windows(MARK.len()).position(|it| it == MARK) {
        spool = &spool[start + MARK.len()..];
        let parts = spool
            .split_first_chunk()
            .and_then(|(length, rest)| rest.split_at_checked(u32::from_ne_bytes(*length) as usize));
        if let Some((record, rest)) = parts.filter(|(_, rest)| rest.is_empty() || rest.starts_with(MARK)) {
            entries.extend(entry(record));
            spool = rest;
        }
    }
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_that_was_cut_off_costs_no_other() {
        let tagged = |tag: u8, length: u32| [&[tag][..], &length.to_ne_bytes()].concat();
        let [names, features, args, keywords] = [b'l', b't', b't', b'd'].map(|tag| tagged(tag, 0));
        let record = [tagged(b't', 3), names, features, b"n".into(), tagged(b't', 2), args, keywords].concat();
        let whole = [MARK, &(record.len() as u32).to_ne_bytes(), &record].concat();
        assert_eq!(read(&[&whole, &whole[..20], &whole, &whole].concat()).len(), 3);
    }
}
