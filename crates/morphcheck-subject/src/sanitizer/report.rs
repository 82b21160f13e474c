//! A sanitizer's report among what a subject printed, as a failure.

use std::sync::LazyLock;

use morphcheck::results::FailureKind;
use morphcheck_formula::{Answer, Fault, Reply};
use regex::Regex;

use crate::Limits;
use crate::stack::{Places, is_foreign, is_the_users};

const MOST_FRAMES: usize = 8;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is fixed")
}

/// Only this line makes a report, since an interpreter under test may well print "runtime error" itself.
static SUMMARY: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^SUMMARY: ([A-Za-z]+Sanitizer): ([^(/\n]*)"));
static UNDEFINED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^(.*?)(?::([0-9]+))?(?::[0-9]+)?: runtime error: (.*)"));
static FRAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ *#[0-9]+ (0x[0-9a-f]+) (.*)"));
/// What differs from run to run.
static PASSING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"==[0-9]+==|^0x[0-9a-f]+ is |(?: on| at)?(?: unknown)?(?: address| pc| bp| sp)? \[?0x[0-9a-f]{8,}(?:,0x[0-9a-f]+\))?| \(pid=[0-9]+\)|tid=[0-9]+, |(?: by)? thread T0",
    )
});

pub fn has_report(printed: &str) -> bool {
    printed.contains("Sanitizer: ") && SUMMARY.is_match(printed)
}

/// Where the first line of a report, or of what may turn out to be one, begins.
pub fn report_start(printed: &[u8]) -> Option<usize> {
    let marks = [&b"Sanitizer"[..], b": runtime error: "];
    let at = marks.iter().filter_map(|it| memchr::memmem::find(printed, it)).min()?;
    Some(memchr::memrchr(b'\n', &printed[..at]).map_or(0, |end| end + 1))
}

/// The report without addresses, and the first line of the user's in its stacks.
fn readable(report: &str, places: &Places) -> (String, Option<String>) {
    let (mut text, mut first, mut depth) = (String::new(), None, 0);
    let own = std::env::current_exe().unwrap_or_default();
    for line in report.lines().take_while(|it| !it.starts_with("SUMMARY: ") && !it.starts_with("HINT: this")) {
        let Some(found) = FRAME.captures(line) else {
            let line = PASSING.replace_all(line, "");
            if line.chars().any(|it| it.is_ascii_alphabetic() && it > 'f') {
                text += &format!("{}\n", line.trim());
            }
            depth = 0;
            continue;
        };
        if is_foreign(&found[2]) || own.as_os_str() == &found[2] || depth >= MOST_FRAMES {
            continue;
        }
        for frame in places.frames(&found[2], &found[1]) {
            if frame.is_the_users {
                first.get_or_insert(frame.place.clone());
            }
            depth += usize::from(frame.is_the_users);
            text.extend((frame.is_the_users || depth == 0).then(|| frame.line()));
        }
    }
    (text, first)
}

/// Makes a reply a failure if what was printed with it holds a report, however the subject went on. Without `places`
/// no line is looked up.
pub fn examine(reply: &mut Reply, places: Option<&Places>, limits: &Limits) {
    let printed = &reply.printed;
    let Some(summary) = Some(printed).filter(|it| has_report(it)).and_then(|it| SUMMARY.captures(it)) else { return };
    let start = report_start(printed.as_bytes()).unwrap_or(0);
    let (before, report) = printed.split_at(start);
    let words = Vec::from_iter(summary[2].split(' ').take_while(|it| !it.is_empty() && !it.contains([':', '.'])));
    let (tool, kind) = match report.contains("LeakSanitizer: detected") {
        true => ("LeakSanitizer", "memory-leak".into()),
        false => (&summary[1], words.join(" ")),
    };
    let (traceback, mut place) = places.map(|it| readable(report, it)).unwrap_or_default();
    let mut detail = String::new();
    if let Some(found) = UNDEFINED.captures_iter(report).last().filter(|_| tool.starts_with("Undefined")) {
        let own =
            found.get(2).map(|line| format!("{}:{}", found[1].rsplit('/').next().unwrap_or_default(), line.as_str()));
        place = if is_the_users(&found[1]) { own.or(place) } else { place.or(own) };
        detail = format!(": {}", PASSING.replace_all(&found[3], ""));
    }
    let place = place.map(|it| format!(" at {it}")).unwrap_or_default();
    let fault = match kind.as_str() {
        "out-of-memory" | "rss-limit-exceeded" => limits.out_of_memory(),
        _ => {
            let message = format!("made {tool} report {kind}{place}{detail}");
            Fault { traceback, ..Fault::new(FailureKind::Sanitizer, format!("{kind}{place}"), message) }
        }
    };
    let printed = before.trim_end().trim_end_matches('=').trim_end().into();
    *reply = Reply { printed, ..Answer::Failed(Box::new(fault)).into() };
}
