//! Keeps users' text from acting on a terminal or a shell.

/// Control characters, and those that reverse the direction of text, are spelled out. Lines and tabs stay.
pub fn inert(text: &str) -> String {
    let acts = |letter: char| {
        (letter.is_control() && !"\n\t".contains(letter))
            || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let escaped = |letter: char| if acts(letter) { letter.escape_default().collect() } else { String::from(letter) };
    text.replace("\r\n", "\n").chars().map(escaped).collect()
}

/// At most so many letters, and an ellipsis for the rest.
pub(crate) fn shortened(text: &str, letters: usize) -> String {
    text.char_indices().nth(letters).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]))
}

/// A path as one word of a shell command, which is not taken for a flag.
pub fn shell_word(path: &str) -> String {
    let path = if path.starts_with('-') { format!("./{path}") } else { path.into() };
    let is_plain = path.chars().all(|letter| letter.is_alphanumeric() || "/._-+,:@".contains(letter));
    if is_plain { path } else { format!("'{}'", path.replace('\'', "'\\''")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_quotes_stay_text() {
        assert_eq!(inert("a\u{1b}[2J\rb\né"), "a\\u{1b}[2J\\rb\né");
        assert_eq!(shell_word("it's $(x).json"), "'it'\\''s $(x).json'");
        assert_eq!(shell_word("-x.json"), "./-x.json");
    }
}
