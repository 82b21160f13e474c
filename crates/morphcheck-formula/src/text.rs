//! Reads the files that users write.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use morphcheck::words::grouped;

use crate::Problem;

/// Decodes UTF-8, or whichever Unicode encoding a byte-order mark announces.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    let bad = text.find(|letter| letter == '\0' || (malformed && letter == char::REPLACEMENT_CHARACTER));
    let Some(at) = bad else { return Ok(text.into_owned()) };
    let (line, sign) =
        (text[..at].matches('\n').count() + 1, if text[at..].starts_with('\0') { ", for it has a NUL" } else { "" });
    Err(format!("line {line} is not {} text{sign}; save the file as UTF-8", encoding.name()))
}

/// A file of up to so many MiB. One that says that it is larger is not read at all.
pub fn read_bytes(path: &Path, most_mib: u64) -> Result<Vec<u8>, String> {
    let (most, file) = (most_mib << 20, File::open(path).map_err(|error| error.to_string())?);
    let stated = file.metadata().map_or(0, |it| it.len());
    let mut bytes = Vec::new();
    if stated <= most {
        bytes.try_reserve_exact(stated as usize).map_err(|error| error.to_string())?;
        file.take(most + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    }
    match stated.max(bytes.len() as u64) <= most {
        true => Ok(bytes),
        false => Err(format!("it is larger than the limit of {} MiB", grouped(most_mib))),
    }
}

pub fn read(path: &Path, most_mib: u64) -> Result<String, Problem> {
    let text = read_bytes(path, most_mib).and_then(|bytes| decode(&bytes));
    text.map_err(|cause| Problem::new(format!("cannot read {}: {cause}", path.display())))
}

/// A string in JSON, which is one in TOML and in Python too.
pub fn quoted(text: &str) -> String {
    serde_json::json!(text).to_string()
}
