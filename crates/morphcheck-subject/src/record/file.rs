//! The file of calls, a stored format.

use std::path::Path;
use std::sync::Arc;

use morphcheck_formula::{Problem, text};
use morphcheck_value::Value;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

const FORMAT: u64 = 1;
const MOST_MIB: u64 = 1024;

#[derive(Clone, Debug, PartialEq)]
pub struct RecordedCall {
    /// Every public `module:name` under which the function was found, and where it is defined.
    pub names: Vec<String>,
    pub args: Vec<Value>,
    pub keywords: Vec<(Arc<str>, Value)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub names: Vec<String>,
    pub args: Vec<Value>,
    #[serde(default)]
    pub keywords: Vec<(String, Value)>,
    /// Words for the arguments' types and options, by which the sample is kept varied.
    #[serde(default)]
    pub features: Vec<String>,
    /// Whether the package made the call itself.
    #[serde(default)]
    pub inner: bool,
}

#[derive(Default, Deserialize)]
pub struct CallFile {
    pub(super) calls: Vec<Entry>,
}

/// The fields by which the file is known.
#[derive(Deserialize)]
struct Outline {
    format: u64,
    calls: Option<IgnoredAny>,
}

impl CallFile {
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let (text, name) = (text::read(path, MOST_MIB)?, path.display());
        let refuse = |cause: String| Problem::new(format!("{name} {cause}"));
        match serde_json::from_str(&text) {
            Ok(Outline { format: FORMAT, calls: Some(_) }) => {
                serde_json::from_str(&text).map_err(|error| refuse(format!("is a damaged file of calls: {error}")))
            }
            Ok(Outline { format: newer @ 2.., .. }) => {
                Err(refuse(format!("has format {newer}, and this morphcheck reads {FORMAT}"))
                    .help("upgrade morphcheck"))
            }
            Err(error) if error.is_eof() && !text.trim().is_empty() => Err(refuse(format!("is cut short: {error}"))),
            _ => Err(refuse("is no file of calls".into()).help("`morphcheck record` writes one")),
        }
    }

    pub fn count(&self) -> usize {
        self.calls.len()
    }

    /// One call to a line, so that a diff shows which have come.
    pub fn text(&self) -> String {
        let lines = Vec::from_iter(self.calls.iter().map(Entry::line));
        format!("{{\"format\": {FORMAT}, \"calls\": [\n{}\n]}}\n", lines.join(",\n"))
    }
}

impl Entry {
    pub fn line(&self) -> String {
        serde_json::to_string(self).expect("a value's JSON has only text for keys")
    }
}

/// In the file's order. Of one recording, each function's outer and smaller calls come first.
pub fn read_calls(path: &Path) -> Result<Vec<RecordedCall>, Problem> {
    let call = |Entry { names, args, keywords, .. }| RecordedCall {
        names,
        args,
        keywords: keywords.into_iter().map(|(name, value)| (name.into(), value)).collect(),
    };
    Ok(CallFile::read(path)?.calls.into_iter().map(call).collect())
}
