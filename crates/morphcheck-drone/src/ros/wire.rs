//! Messages as bytes: ROS 1's own form, and ROS 2's CDR.
//!
//! A message is a JSON value. A missing field is zero, a time is a count of nanoseconds, and a number that is not
//! finite is null.

use serde_json::{Value as Json, json};

use super::definitions::{Count, Field, Version};

/// Says that what follows is little-endian CDR.
const CDR: [u8; 4] = [0, 1, 0, 0];
const NANOSECONDS: u64 = 1_000_000_000;

struct Writer {
    bytes: Vec<u8>,
    version: Version,
}

struct Reader<'a> {
    bytes: &'a [u8],
    at: usize,
    version: Version,
}

fn width(kind: &str) -> usize {
    match kind {
        "bool" | "int8" | "uint8" => 1,
        "uint16" => 2,
        "float64" => 8,
        _ => 4,
    }
}

pub fn encode(fields: &[Field], message: &Json, version: Version) -> Vec<u8> {
    let mut writer = Writer { bytes: Vec::new(), version };
    writer.fields(fields, Some(message));
    if version == Version::Ros1 {
        return writer.bytes;
    }
    // CDR has no empty message.
    writer.bytes.resize(writer.bytes.len().max(1).next_multiple_of(4), 0);
    [&CDR[..], &writer.bytes].concat()
}

/// None if the bytes are no such message.
pub fn decode(fields: &[Field], bytes: &[u8], version: Version) -> Option<Json> {
    let bytes = if version == Version::Ros1 { bytes } else { bytes.strip_prefix(&CDR[..2])?.get(2..)? };
    Reader { bytes, at: 0, version }.fields(fields)
}

impl Writer {
    fn put(&mut self, bytes: &[u8]) {
        if self.version == Version::Ros2 {
            self.bytes.resize(self.bytes.len().next_multiple_of(bytes.len()), 0);
        }
        self.bytes.extend(bytes);
    }

    fn length(&mut self, length: usize) {
        self.put(&(length as u32).to_le_bytes());
    }

    fn fields(&mut self, fields: &[Field], message: Option<&Json>) {
        let version = self.version;
        for field in fields.iter().filter(|it| it.is_in(version)) {
            let value = message.and_then(|it| it.get(field.name));
            let elements = value.and_then(Json::as_array).map_or(&[][..], Vec::as_slice);
            match field.count {
                Count::One => self.element(field, value),
                Count::Exactly(count) => (0..count).for_each(|at| self.element(field, elements.get(at))),
                Count::Any => {
                    self.length(elements.len());
                    elements.iter().for_each(|it| self.element(field, Some(it)));
                }
            }
        }
    }

    fn element(&mut self, field: &Field, value: Option<&Json>) {
        let float = || value.map_or(0.0, |it| it.as_f64().unwrap_or(f64::INFINITY));
        let whole = || value.and_then(|it| it.as_i64().or(it.as_bool().map(i64::from))).unwrap_or(0) as u64;
        match field.kind {
            "float32" => self.put(&(float() as f32).to_le_bytes()),
            "float64" => self.put(&float().to_le_bytes()),
            "time" => {
                [whole() / NANOSECONDS, whole() % NANOSECONDS].into_iter().for_each(|it| self.length(it as usize))
            }
            "string" => {
                let (text, end) = (value.and_then(Json::as_str).unwrap_or_default(), self.version == Version::Ros2);
                self.length(text.len() + usize::from(end));
                self.bytes.extend(text.bytes().chain(end.then_some(0)));
            }
            _ if let Some(nested) = field.nested() => self.fields(&nested.fields, value),
            kind => self.put(&whole().to_le_bytes()[..width(kind)]),
        }
    }
}

impl Reader<'_> {
    fn take(&mut self, count: usize) -> Option<&[u8]> {
        self.at += count;
        self.bytes.get(self.at - count..self.at)
    }

    fn whole(&mut self, width: usize) -> Option<u64> {
        if self.version == Version::Ros2 {
            self.at = self.at.next_multiple_of(width);
        }
        Some(self.take(width)?.iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte)))
    }

    fn fields(&mut self, fields: &[Field]) -> Option<Json> {
        let version = self.version;
        let field = |field: &Field| {
            let count = match field.count {
                Count::One => return Some((field.name, self.element(field)?)),
                Count::Exactly(count) => count as u64,
                Count::Any => self.whole(4)?,
            };
            Some((field.name, (0..count).map(|_| self.element(field)).collect::<Option<_>>()?))
        };
        fields.iter().filter(|it| it.is_in(version)).map(field).collect()
    }

    fn element(&mut self, field: &Field) -> Option<Json> {
        Some(match field.kind {
            "float32" => json!(f32::from_bits(self.whole(4)? as u32)),
            "float64" => json!(f64::from_bits(self.whole(8)?)),
            "bool" => json!(self.whole(1)? != 0),
            "time" => json!(self.whole(4)? * NANOSECONDS + self.whole(4)?),
            "string" => {
                let length = self.whole(4)? as usize;
                json!(String::from_utf8_lossy(self.take(length)?).trim_end_matches('\0'))
            }
            _ if let Some(nested) = field.nested() => self.fields(&nested.fields)?,
            // Nothing that we read is signed.
            kind => json!(self.whole(width(kind))?),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ros::definitions::Definition;

    #[test]
    fn each_version_has_its_own_layout() {
        let message = json!({ "header": { "stamp": 2_000_000_003_u64, "frame_id": "ab" }, "wp_seq": 5 });
        let bytes = |version| encode(&Definition::named("WaypointReached").fields, &message, version);
        assert_eq!(bytes(Version::Ros1), b"\0\0\0\0\x02\0\0\0\x03\0\0\0\x02\0\0\0ab\x05\0");
        assert_eq!(bytes(Version::Ros2), b"\0\x01\0\0\x02\0\0\0\x03\0\0\0\x03\0\0\0ab\0\0\x05\0\0\0");
    }

    #[test]
    fn a_message_comes_back_whole_and_a_cut_one_not_at_all() {
        let fields = &Definition::named("WaypointPush").fields;
        let message = json!({ "start_index": 3, "waypoints": [{ "command": 16, "x_lat": 1.5 }, { "z_alt": null }] });
        for version in [Version::Ros1, Version::Ros2] {
            let bytes = encode(fields, &message, version);
            let back = decode(fields, &bytes, version).unwrap();
            assert_eq!([&back["waypoints"][0]["x_lat"], &back["waypoints"][1]["z_alt"]], [&json!(1.5), &Json::Null]);
            assert_eq!(encode(fields, &back, version), bytes);
            assert!((0..bytes.len()).all(|length| decode(fields, &bytes[..length], version).is_none()));
        }
    }
}
