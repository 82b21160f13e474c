//! Hides from the C grammar the two uses of the preprocessor that derail it: an `#if` that cuts through a statement, and
//! a macro that stands among a declaration's specifiers. What is hidden becomes spaces, so every offset stays.

use std::ops::Range;

const QUALIFIERS: [&str; 12] = [
    "static",
    "extern",
    "inline",
    "const",
    "constexpr",
    "volatile",
    "typedef",
    "struct",
    "union",
    "enum",
    "class",
    "virtual",
];
const TYPE_WORDS: [&str; 9] = ["void", "char", "short", "int", "long", "float", "double", "signed", "unsigned"];

/// An `#if` that cuts through statements. Only one of its branches is read, which the compiler may not take.
#[derive(Clone, Debug)]
pub struct Splice {
    /// From `#if` to the end of the `#endif` line.
    whole: Range<usize>,
    /// Where the code after it begins.
    pub next: usize,
    /// Where each branch begins whose code is not read.
    pub hidden: Vec<usize>,
}

impl Splice {
    /// Whether one end of `range` is inside and the other is not, so that nothing can be put around it.
    pub fn cuts(&self, range: &Range<usize>) -> bool {
        self.whole.contains(&range.start) != self.whole.contains(&range.end)
    }
}

pub fn is_macro_name(name: &str) -> bool {
    name.contains(char::is_uppercase) && !name.contains(char::is_lowercase)
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

fn blank(bytes: &mut [u8]) {
    bytes.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
}

/// The length of the comment or the quoted text that `rest` begins with.
fn opaque_length(rest: &[u8]) -> Option<usize> {
    let until = |quote: u8| {
        let mut at = 1;
        while at < rest.len() && rest[at] != quote && rest[at] != b'\n' {
            at += if rest[at] == b'\\' { 2 } else { 1 };
        }
        (at + usize::from(quote != b'\n' && rest.get(at) == Some(&quote))).min(rest.len())
    };
    match rest {
        [b'/', b'*', inside @ ..] => Some(inside.windows(2).position(|it| it == b"*/").map_or(rest.len(), |at| at + 4)),
        [b'/', b'/', ..] => Some(until(b'\n')),
        [quote @ (b'"' | b'\''), ..] => Some(until(*quote)),
        _ => None,
    }
}

/// The text without its comments, quoted text and directives; and where the directives were.
fn code_of(text: &[u8]) -> (Vec<u8>, Vec<Range<usize>>) {
    let (mut code, mut directives, mut open, mut at) = (text.to_vec(), Vec::new(), None, 0);
    while at < text.len() {
        // In `1'000` the quote opens nothing.
        let is_separator = text[at] == b'\'' && text[..at].last().is_some_and(u8::is_ascii_digit);
        if let Some(length) = opaque_length(&text[at..]).filter(|_| !is_separator) {
            blank(&mut code[at..at + length]);
            at += length;
            continue;
        }
        if text[at] == b'#' {
            open.get_or_insert(at);
        } else if text[at] == b'\n' && !text[..at].ends_with(b"\\") && !text[..at].ends_with(b"\\\r") {
            directives.extend(open.take().map(|start| start..at));
        }
        at += 1;
    }
    directives.extend(open.map(|start| start..at));
    directives.iter().for_each(|range| blank(&mut code[range.clone()]));
    (code, directives)
}

fn begins_with_else(code: &[u8]) -> bool {
    code.trim_ascii_start().strip_prefix(b"else").is_some_and(|rest| !rest.first().is_some_and(is_in_word))
}

/// Whether the branch holds whole statements or declarations.
fn is_whole(branch: &[u8]) -> bool {
    let mut depth = 0_i32;
    let stays_inside = branch.iter().all(|byte| {
        depth += i32::from(b"({[".contains(byte)) - i32::from(b")}]".contains(byte));
        depth >= 0
    });
    stays_inside && depth == 0 && !begins_with_else(branch) && matches!(branch.trim_ascii(), [.., b';' | b'}'])
}

/// `lines` are the directives of one `#if`, to its `#endif`.
fn splice(lines: &[Range<usize>], code: &mut [u8], text: &mut [u8]) -> Option<Splice> {
    let whole = lines.first()?.start..lines.last()?.end;
    let all = lines.windows(2).map(|pair| pair[0].end..pair[1].start);
    let mut branches: Vec<_> = all.filter(|it| !code[it.clone()].trim_ascii().is_empty()).collect();
    let is_between_statements = matches!(code[..whole.start].trim_ascii_end(), [] | [.., b';' | b'{' | b'}' | b':'])
        && !begins_with_else(&code[whole.end..]);
    if branches.is_empty() || (is_between_statements && branches.iter().all(|it| is_whole(&code[it.clone()]))) {
        return None;
    }
    let is_off = branches[0].start == lines[0].end && words(&text[lines[0].clone()]).take(2).eq([&b"if"[..], b"0"]);
    if branches.len() > usize::from(is_off) {
        branches.remove(usize::from(is_off));
    }
    for range in lines.iter().chain(&branches) {
        blank(&mut text[range.clone()]);
        blank(&mut code[range.clone()]);
    }
    let next = code.len() - code[whole.end..].trim_ascii_start().len();
    Some(Splice { whole, next, hidden: branches.iter().skip(usize::from(is_off)).map(|it| it.start + 1).collect() })
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !is_in_word(byte)).filter(|word| !word.is_empty())
}

/// In `API int f(` and `int EXPORT f(` there is a word more than a type and a name. `run` has only words and spaces.
fn spare_macros(run: &str, is_named: bool) -> Vec<Range<usize>> {
    let words: Vec<_> = run.split_ascii_whitespace().filter(|word| !QUALIFIERS.contains(word)).collect();
    let specifiers = &words[..words.len().saturating_sub(usize::from(is_named))];
    let has_type = specifiers.iter().any(|word| TYPE_WORDS.contains(word) || !is_macro_name(word));
    let macros = specifiers.iter().filter(|word| is_macro_name(word));
    let place = |word: &&str| word.as_ptr().addr() - run.as_ptr().addr();
    macros.rev().skip(usize::from(!has_type)).map(|word| place(word)..place(word) + word.len()).collect()
}

/// Only declarations that begin in the first column are looked at, which leaves statements alone.
fn hide_specifier_macros(code: &[u8], text: &mut [u8]) {
    let mut at = 0;
    while at < code.len() {
        let mut end = at;
        if is_in_word(&code[at]) && (at == 0 || code[at - 1] == b'\n') {
            end += code[at..].iter().take_while(|it| is_in_word(it) || it.is_ascii_whitespace()).count();
            if let (Ok(run), Some(stop @ (b'(' | b'*'))) = (str::from_utf8(&code[at..end]), code.get(end)) {
                spare_macros(run, *stop == b'(').into_iter().for_each(|word| blank(&mut text[at..][word]));
            }
        }
        at = end + 1;
    }
}

/// What the grammar should read in place of `text`.
pub fn readable(text: &str) -> (Vec<u8>, Vec<Splice>) {
    let (mut code, directives) = code_of(text.as_bytes());
    let (mut shown, mut splices, mut open) = (text.as_bytes().to_vec(), Vec::new(), Vec::<Vec<_>>::new());
    for line in directives {
        match words(&text.as_bytes()[line.clone()]).next().unwrap_or_default() {
            b"if" | b"ifdef" | b"ifndef" => open.push(vec![line]),
            b"else" | b"elif" | b"elifdef" | b"elifndef" => {
                open.last_mut().into_iter().for_each(|lines| lines.push(line.clone()))
            }
            b"endif" => {
                let lines = Vec::from_iter(open.pop().into_iter().flatten().chain([line]));
                splices.extend(splice(&lines, &mut code, &mut shown));
            }
            _ => {}
        }
    }
    hide_specifier_macros(&code, &mut shown);
    (shown, splices)
}

#[cfg(test)]
mod tests {
    use super::readable;
    use crate::{Language, Operator, Source, seed};

    fn shown(text: &str) -> String {
        let shown = String::from_utf8(readable(text).0).unwrap();
        assert_eq!((shown.len(), shown.lines().count()), (text.len(), text.lines().count()));
        Vec::from_iter(shown.split_whitespace()).join(" ")
    }

    #[test]
    fn an_if_of_whole_statements_stays() {
        let text = "a;\n#if A /* é\n */\nb('{', \"#if\");\n#else\n#define B \\\r\n {\n#endif\n";
        assert_eq!(readable(text).0, text.as_bytes());
    }

    #[test]
    fn an_if_that_cuts_a_statement_leaves_one_branch() {
        assert_eq!(shown("#if A\nif (a) {\n#else\nif (é) {\n#endif\n}"), "if (a) { }");
        assert_eq!(shown("#if 0\nif (a)\n#else\nif (b)\n#endif\nc;"), "if (b) c;");
        assert_eq!(shown("if (a) b;\n#ifdef C\nelse c;\n#endif"), "if (a) b; else c;");
        assert_eq!(shown("#endif\n#else\n'"), "#endif #else '");
    }

    #[test]
    fn a_macro_among_specifiers_goes_and_a_type_stays() {
        assert_eq!(shown("API\nINLINE int f();\nint EXPORT g();"), "int f(); int g();");
        assert_eq!(shown("API const BYTE *f();\nstatic U32 G();"), "const BYTE *f(); static U32 G();");
    }

    #[test]
    fn nothing_is_put_around_what_an_if_cuts() {
        let text = "void f() {\n#if A\n a = g(\n#else\n a = h(\n#endif\n 1);\n#if A\n L:\n#endif\n b = 2;\n}";
        let seeded = seed(&Source::new(Language::C, text.into()));
        let probed = Vec::from_iter(seeded.outline.statements.iter().skip(1).map(|it| &text[it.range.clone()]));
        assert_eq!((probed, &seeded.outline.unread[..]), (vec!["b = 2;"], &[5][..]));
        let count = |operator| seeded.mutations.iter().filter(|it| it.operator == operator).count();
        assert_eq!([Operator::Sdl, Operator::Crp].map(count), [1, 4]);
    }
}
