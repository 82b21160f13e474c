//! Dates as people write them.

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime};

const CLEAR: [&str; 7] = ["%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d-%B-%Y", "%d. %B %Y", "%B %d, %Y", "%B %d %Y"];
const DAY_FIRST: [&str; 3] = ["%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y"];
/// Nobody writes the month first with dots.
const MONTH_FIRST: [&str; 3] = ["%m/%d/%Y", "%m-%d-%Y", "%d.%m.%Y"];
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

/// With whether it has a time of day. One with a zone is given in UTC. A year of two digits stays so.
fn parse_any_year(cell: &str, is_day_first: bool) -> Option<(NaiveDateTime, bool)> {
    if let Ok(zoned) = DateTime::parse_from_rfc3339(cell) {
        return Some((zoned.naive_utc(), true));
    }
    let with_time = |format: &&str| {
        let (date, rest) = NaiveDate::parse_and_remainder(cell, format).ok()?;
        let rest = rest.trim_start_matches([' ', 'T', ',']);
        let time = TIMES.iter().find_map(|it| NaiveTime::parse_from_str(rest, it).ok());
        if rest.is_empty() { Some((date.into(), false)) } else { Some((date.and_time(time?), true)) }
    };
    let formats = CLEAR.iter().chain(if is_day_first { &DAY_FIRST } else { &MONTH_FIRST });
    formats.filter_map(with_time).max_by_key(|it| it.0.year())
}

pub fn parse(cell: &str, is_day_first: bool) -> Option<(NaiveDateTime, bool)> {
    parse_any_year(cell, is_day_first).filter(|it| (1000..10_000).contains(&it.0.year()))
}

/// It may also be one whose century is left out. A version such as 1.2.3 is none.
pub fn looks_like_one(cell: &str) -> bool {
    cell.len() >= 6 && [true, false].into_iter().any(|it| parse_any_year(cell, it).is_some())
}
