//! XML-RPC over HTTP, without a socket. What it writes is as plain as roscpp's reader needs.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use roxmltree::{Document, Node};

const DEEPEST: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Its tag and its text, so that a parameter comes back just as it was set.
    Scalar(String, String),
    Array(Vec<Value>),
    Struct(BTreeMap<String, Value>),
}

pub struct Call {
    /// Empty in an answer.
    pub method: String,
    pub values: Vec<Value>,
    pub is_from_roscpp: bool,
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Scalar("string".into(), text.into())
    }
}

impl From<i32> for Value {
    fn from(number: i32) -> Self {
        Self::Scalar("int".into(), number.to_string())
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Scalar("boolean".into(), u8::from(flag).to_string())
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::Array(items.into_iter().map(Into::into).collect())
    }
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

impl Display for Value {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Scalar(tag, text) => write!(out, "<value><{tag}>{}</{tag}></value>", escaped(text)),
            Self::Array(items) => {
                write!(
                    out,
                    "<value><array><data>{}</data></array></value>",
                    String::from_iter(items.iter().map(Self::to_string))
                )
            }
            Self::Struct(members) => {
                let member =
                    |(name, value): (&String, _)| format!("<member><name>{}</name>{value}</member>", escaped(name));
                write!(out, "<value><struct>{}</struct></value>", String::from_iter(members.iter().map(member)))
            }
        }
    }
}

fn children<'a, 'b>(node: Node<'a, 'b>, tag: &'static str) -> impl Iterator<Item = Node<'a, 'b>> {
    node.children().filter(move |it| it.has_tag_name(tag))
}

impl Value {
    fn read(node: Node, depth: usize) -> Option<Self> {
        let Some(inner) = node.first_element_child() else { return Some(node.text().unwrap_or_default().into()) };
        let nested = |node| Self::read(node, depth.checked_sub(1)?);
        let member =
            |it| Some((children(it, "name").next()?.text()?.to_owned(), nested(children(it, "value").next()?)?));
        match inner.tag_name().name() {
            "array" => children(inner.first_element_child()?, "value").map(nested).collect(),
            "struct" => children(inner, "member").map(member).collect::<Option<_>>().map(Self::Struct),
            tag => Some(Self::Scalar(tag.into(), inner.text().unwrap_or_default().into())),
        }
    }

    pub fn text(&self) -> &str {
        if let Self::Scalar(_, text) = self { text } else { "" }
    }

    pub fn items(&self) -> &[Self] {
        if let Self::Array(items) = self { items } else { &[] }
    }

    pub fn member(&self, name: &str) -> Option<&Self> {
        if let Self::Struct(members) = self { members.get(name) } else { None }
    }
}

fn with_header(first_line: &str, body: &str) -> Vec<u8> {
    let body = format!("<?xml version=\"1.0\"?>\n{body}\n");
    format!("{first_line}\r\nContent-Type: text/xml\r\nContent-length: {}\r\n\r\n{body}", body.len()).into()
}

pub fn request(method: &str, values: &[Value]) -> Vec<u8> {
    let values = String::from_iter(values.iter().map(|it| format!("<param>{it}</param>")));
    with_header(
        "POST /RPC2 HTTP/1.0",
        &format!("<methodCall><methodName>{method}</methodName><params>{values}</params></methodCall>"),
    )
}

pub fn answer(value: &Value) -> Vec<u8> {
    with_header("HTTP/1.1 200 OK", &format!("<methodResponse><params><param>{value}</param></params></methodResponse>"))
}

fn read_body(body: &[u8]) -> Option<(String, Vec<Value>)> {
    let text = String::from_utf8_lossy(body);
    let document = Document::parse(&text).ok()?;
    let root = document.root_element();
    let method = children(root, "methodName").next().and_then(|it| it.text()).unwrap_or_default().into();
    let values = children(root, "params").flat_map(|it| children(it, "param")).flat_map(|it| children(it, "value"));
    Some((method, values.map(|it| Value::read(it, DEEPEST)).collect::<Option<_>>()?))
}

/// Takes a request or an answer off the front, once all of it has come. One that makes no sense is empty.
pub fn take(received: &mut Vec<u8>) -> Option<Call> {
    let first_line = received.iter().position(|&it| it == b'\n')? + 1;
    let mut room = [httparse::EMPTY_HEADER; 32];
    let httparse::Status::Complete((length, headers)) =
        httparse::parse_headers(&received[first_line..], &mut room).ok()?
    else {
        return None;
    };
    let header = |name| str::from_utf8(headers.iter().find(|it| it.name.eq_ignore_ascii_case(name))?.value).ok();
    let start = first_line + length;
    let end = start.checked_add(header("content-length").and_then(|it| it.parse().ok()).unwrap_or(0))?;
    let is_from_roscpp = header("user-agent").is_some_and(|it| it.starts_with("XMLRPC++"));
    let (method, values) = read_body(received.get(start..end)?).unwrap_or_default();
    received.drain(..end);
    Some(Call { method, values, is_from_roscpp })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_taken_only_when_whole_and_keeps_its_text() {
        let nested = Value::Struct([("a<b".into(), Value::from_iter([1, 2])), ("c".into(), true.into())].into());
        let values = ["x & <y>".into(), "".into(), nested];
        let bytes = request("setParam", &values);
        assert!((0..bytes.len()).all(|length| take(&mut bytes[..length].to_vec()).is_none()));
        let mut received = [&bytes[..], b"POST"].concat();
        let taken = take(&mut received).unwrap();
        assert_eq!((&*taken.method, &taken.values[..], &received[..]), ("setParam", &values[..], &b"POST"[..]));
    }
}
