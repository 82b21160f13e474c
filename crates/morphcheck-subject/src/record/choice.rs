//! Which of the recorded calls go into the file: first those that bring a new type or option, and small ones.

use std::collections::{BTreeMap, BTreeSet};

use morphcheck_value::Value;

use super::file::Entry;

/// A function gets more calls than this only for features that it lacks.
const USUAL_CALLS: usize = 32;
const MOST_CALLS: usize = 96;
/// Of JSON, as is the next.
const MOST_FUNCTION_BYTES: usize = 16 << 20;
const MOST_BYTES: usize = 64 << 20;

/// The calls of one function.
#[derive(Default)]
struct Group {
    /// Their places in the file.
    kept: Vec<usize>,
    bytes: usize,
    /// Each with its weight.
    waiting: Vec<(usize, Entry)>,
}

fn weight(entry: &Entry) -> usize {
    entry.args.iter().chain(entry.keywords.iter().map(|it| &it.1)).map(Value::weight).sum()
}

impl Group {
    /// Takes out the waiting call that would add most.
    fn take_best(&mut self, file: &[Entry]) -> Option<Entry> {
        let kept = Vec::from_iter(self.kept.iter().map(|&at| &file[at]));
        let known = BTreeSet::from_iter(kept.iter().flat_map(|it| &it.features));
        let is_new = |entry: &Entry| entry.features.iter().any(|it| !known.contains(it));
        let is_repeated =
            |entry: &Entry| kept.iter().any(|it| (&it.args, &it.keywords) == (&entry.args, &entry.keywords));
        if kept.len() >= MOST_CALLS {
            return None;
        }
        self.waiting.retain(|(_, entry)| (kept.len() < USUAL_CALLS || is_new(entry)) && !is_repeated(entry));
        let rank = |&at: &usize| {
            let (weight, entry) = &self.waiting[at];
            let alike = kept.iter().filter(|it| it.features == entry.features).count();
            (!is_new(entry), entry.inner, alike, *weight, &entry.features)
        };
        let best = (0..self.waiting.len()).min_by_key(rank)?;
        Some(self.waiting.remove(best).1)
    }
}

/// Returns how many functions have gained a call.
pub fn add(file: &mut Vec<Entry>, recorded: Vec<Entry>) -> usize {
    let function = |entry: &Entry| entry.names.first().cloned().unwrap_or_default();
    let (mut groups, mut bytes, before) = (BTreeMap::<_, Group>::new(), 0, file.len());
    // A process that has imported more of the package knows more names for a function.
    let mut names = BTreeMap::<_, Vec<String>>::new();
    for entry in file.iter().chain(&recorded) {
        let all = names.entry(function(entry)).or_default();
        for name in &entry.names {
            if !all.contains(name) {
                all.push(name.clone());
            }
        }
    }
    for (at, entry) in file.iter().enumerate() {
        let (group, own) = (groups.entry(function(entry)).or_default(), entry.line().len());
        group.kept.push(at);
        group.bytes += own;
        bytes += own;
    }
    for entry in recorded {
        groups.entry(function(&entry)).or_default().waiting.push((weight(&entry), entry));
    }
    // The functions take turns, so that none has all the room.
    while !groups.is_empty() {
        groups.retain(|name, group| {
            let Some(entry) = group.take_best(file) else { return false };
            let entry = Entry { names: names[name].clone(), ..entry };
            let line = entry.line();
            let fits = group.bytes + line.len() <= MOST_FUNCTION_BYTES && bytes + line.len() <= MOST_BYTES;
            // JSON can be written deeper than it can be read, and one such call would spoil the file.
            if fits && serde_json::from_str::<[[Entry; 1]; 1]>(&format!("[[{line}]]")).is_ok() {
                group.kept.push(file.len());
                group.bytes += line.len();
                bytes += line.len();
                file.push(entry);
            }
            true
        });
    }
    file[before..].sort_by_cached_key(|it| (function(it), it.inner, weight(it)));
    BTreeSet::from_iter(file[before..].iter().map(function)).len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(number: usize, feature: &str) -> Entry {
        let (names, features) = (vec!["m:f".into()], vec![feature.into()]);
        Entry { names, args: vec![number.into()], keywords: Vec::new(), features, inner: false }
    }

    #[test]
    fn a_full_function_takes_only_what_is_new() {
        let mut file = Vec::new();
        add(&mut file, (0..500).map(|number| call(number / 2, "0: int")).collect());
        assert_eq!(file.len(), USUAL_CALLS);
        add(&mut file, vec![call(900, "0: int"), call(901, "mode = 'wrap'")]);
        assert_eq!(Vec::from_iter(file[USUAL_CALLS..].iter().map(|it| &it.args[0])), [&901usize.into()]);
    }
}
