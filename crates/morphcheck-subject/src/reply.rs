//! A worker's replies, among whatever else it prints.

use morphcheck::results::FailureKind;
use morphcheck_formula::{Answer, Fault};
use morphcheck_value::json;
use serde_json::{Map, Value as Json};

/// A wanted JSON object at the end of a line, and where it starts: a print without an end of line runs into it.
pub fn find_object(line: &[u8], is_wanted: impl Fn(&Map<String, Json>) -> bool) -> Option<(usize, Map<String, Json>)> {
    let object = |start: usize| match json::parse(str::from_utf8(&line[start..]).ok()?) {
        Ok(Json::Object(object)) if is_wanted(&object) => Some((start, object)),
        _ => None,
    };
    (0..line.len()).filter(|&at| line[at] == b'{').take(16).find_map(object)
}

/// The reply to the request `id`, and where in the line it starts.
pub fn find_reply(line: &[u8], id: u64) -> Option<(usize, Answer)> {
    match find_object(line, |it| it.get("id").is_some_and(|other| *other == id) && is_reply(it)) {
        Some((start, object)) => Some((start, answer(&object))),
        None => flaw(line, id).map(|cause| (0, Answer::Misused(format!("sent a reply that can't be read: {cause}")))),
    }
}

/// What is wrong with a line that sets out to be the reply. Taken for a print, it would show as a timeout.
fn flaw(line: &[u8], id: u64) -> Option<String> {
    let head = Vec::from_iter(line.iter().copied().filter(|&it| it != b' ').take(48));
    head.starts_with(format!("{{\"id\":{id},\"result\":").as_bytes()).then_some(())?;
    str::from_utf8(line).map_or(Some("it is not UTF-8".into()), |text| json::read(text).err())
}

/// A worker that logs the requests it gets is not replying.
fn is_reply(line: &Map<String, Json>) -> bool {
    line.contains_key("result") || line.contains_key("error") || line.len() == 1
}

fn answer(line: &Map<String, Json>) -> Answer {
    let text = |value: &Json| value.as_str().map_or_else(|| value.to_string(), String::from);
    if let Some(error) = line.get("error").filter(|error| !error.is_null()).map(text) {
        let first = error.lines().next().unwrap_or_default();
        // Without a place to go by, errors that differ only in their numbers or quotations count as one.
        let unquoted = first.split(['"', '\'']).next().unwrap_or_default();
        let words = unquoted.replace(|letter: char| letter.is_ascii_digit() || "-.".contains(letter), "");
        let site = line.get("site").map_or(words, text);
        let traceback =
            line.get("traceback").map_or_else(|| error[first.len()..].trim_start_matches('\n').into(), text);
        let mut fault = Fault::new(FailureKind::Exception, site, format!("raised {first:.500}"));
        fault.traceback = format!("{traceback:.8000}");
        fault.raised = first.split(':').next().map(String::from);
        return Answer::Failed(Box::new(fault));
    }
    match line.get("result").map(json::decode_limited) {
        Some(Ok(value)) => Answer::Returned(value),
        Some(Err(cause)) => Answer::Misused(format!("sent a result that can't be read: {cause}")),
        None => Answer::Misused("sent a reply with neither `result` nor `error`".into()),
    }
}
