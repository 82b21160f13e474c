//! `compare`'s report as a summary for a pull request. All of the users' text stands in code, where it is no markup.

use morphcheck::words::counted;

use crate::comparison::is_repeat;
use crate::text::inert;
use crate::{Finding, Report, Status, SuiteReport, terminal};

/// By this first line an earlier summary is known.
pub const MARK: &str = "<!-- morphcheck -->";
/// A comment on GitHub holds 65,536 letters.
const MOST_DETAILS: usize = 40_000;
const MOST_ROWS: usize = 100;

/// More backticks than any run of them in the text.
fn ticks(text: &str, least: usize) -> String {
    "`".repeat(text.split(|it| it != '`').map(|run| run.len() + 1).max().unwrap_or(0).max(least))
}

fn code(text: &str) -> String {
    let text = format!("{:.160}", inert(text).replace('\n', " "));
    format!("{0} {1} {0}", ticks(&text, 1), text.replace('|', "\\|"))
}

fn block(text: &str) -> String {
    let text = anstream::adapter::strip_str(text).to_string();
    format!("{0}text\n{1}\n{0}\n\n", ticks(&text, 3), text.trim_end())
}

fn headline(report: &Report) -> String {
    let count = |status| report.suites.iter().filter(|it| it.status == status).count() as u64;
    match report.status {
        Status::Failed => format!("behaviour has changed in {}", counted(count(Status::Failed), "function")),
        Status::Inconclusive => "no difference found, but some changes were not tested".into(),
        Status::Passed => "no difference found".into(),
        Status::Error => "some functions could not be compared".into(),
        Status::Interrupted => "interrupted".into(),
    }
}

fn details(suites: &[SuiteReport]) -> Vec<String> {
    let mut parts = Vec::new();
    for old_refused in [false, true] {
        let heading = if old_refused { "on an input that the old version refused" } else { "differs" };
        for (at, suite) in suites.iter().enumerate() {
            let is_wanted = |it: &&Finding| it.old_refused == old_refused && !is_repeat(suites, at, it);
            let part = |it| {
                format!("#### {} {heading}\n\n{}", code(&suite.name), block(&terminal::Screen::default().finding(it)))
            };
            parts.extend(suite.findings.iter().filter(is_wanted).map(part));
        }
    }
    for suite in suites {
        let lines = suite
            .compared
            .iter()
            .flat_map(|it| &it.unreached)
            .map(|it| inert(&format!("{}  {}\n", it.place(), it.text)));
        let texts =
            [("has changed lines that no input reached", lines.collect()), ("met an error", suite.errors.join("\n"))];
        let said = texts.into_iter().filter(|(_, text): &(_, String)| !text.is_empty());
        parts.extend(said.map(|(what, text)| format!("#### {} {what}\n\n{}", code(&suite.name), block(&text))));
    }
    parts
}

pub fn summary(report: &Report) -> String {
    let mut text = format!("{MARK}\n### morphcheck: {}\n\n", headline(report));
    if let Some(versions) = report.suites.iter().find_map(|it| it.compared.as_ref()) {
        text += &format!("Old: {}. New: {}.\n\n", code(&versions.old), code(&versions.new));
    }
    text += "| function | result | why |\n|---|---|---|\n";
    for suite in report.suites.iter().take(MOST_ROWS) {
        let result = match suite.status {
            Status::Passed if suite.cases == 0 => "note",
            Status::Passed => "same",
            Status::Failed => "**differs**",
            Status::Error => "**error**",
            Status::Inconclusive | Status::Interrupted => "open",
        };
        let remarks = suite.compared.iter().flat_map(|it| it.remarks()).chain(suite.notes.iter().cloned());
        let said = Vec::from_iter([suite.outcome()].into_iter().chain(remarks).map(|it| code(&it)));
        text += &format!("| {} | {result} | {} |\n", code(&suite.name), said.join("<br>"));
    }
    text.push('\n');
    let (mut room, mut left_out) = (MOST_DETAILS, report.suites.len().saturating_sub(MOST_ROWS));
    for part in details(&report.suites) {
        match room.checked_sub(part.len()) {
            Some(left) => (room, text) = (left, text + &part),
            None => left_out += 1,
        }
    }
    text + if left_out > 0 { "There is more than fits here. The other reports have it all.\n" } else { "" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backticks_bars_and_lines_cannot_end_a_cell_or_a_block() {
        assert_eq!(code("a`b|c\n<img>"), "`` a`b\\|c <img> ``");
        assert_eq!(block("```\n# title"), "````text\n```\n# title\n````\n\n");
    }
}
