//! Dates as ISO text, which sorts as they do.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime};
use morphcheck_value::Value;

/// Midnight is left out, so that a date equals its first instant whichever type a library has made of it.
pub fn cell(instant: NaiveDateTime) -> Value {
    let format = if instant.time() == NaiveTime::MIN { "%Y-%m-%d" } else { "%Y-%m-%dT%H:%M:%S%.f" };
    Value::text(&instant.format(format).to_string())
}

/// Since 1970.
pub fn from_nanoseconds(count: i128) -> Option<Value> {
    let (seconds, rest) = (count.div_euclid(1_000_000_000), count.rem_euclid(1_000_000_000));
    Some(cell(DateTime::from_timestamp(seconds.try_into().ok()?, rest as u32)?.naive_utc()))
}

pub fn from_ordinal(day: i128) -> Option<Value> {
    Some(cell(NaiveDate::from_num_days_from_ce_opt(day.try_into().ok()?)?.into()))
}

pub fn parse(text: &str) -> Option<NaiveDateTime> {
    let text = text.replace(' ', "T");
    let to_the_minute = |_| NaiveDateTime::parse_from_str(&text, "%Y-%m-%dT%H:%M");
    text.parse().or_else(to_the_minute).or_else(|_| text.parse::<NaiveDate>().map(Into::into)).ok()
}

pub fn seconds(cell: &Value) -> Option<i64> {
    Some(parse(cell.as_text()?)?.and_utc().timestamp())
}
