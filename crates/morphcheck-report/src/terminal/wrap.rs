//! Breaks lines that are wider than the terminal, where that changes no meaning.

use textwrap::core::Word;
use textwrap::{Options, WordSeparator, WordSplitter};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

#[derive(Clone, Copy)]
pub enum Breaks {
    /// At any space.
    Prose,
    /// At spaces outside quotes, so that a text keeps its own.
    Values,
    /// Only within brackets too, so that it still runs.
    Python,
}

fn words(line: &str, least_depth: i32) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
    let (mut depth, mut quote, mut previous) = (0, None, ' ');
    let (mut is_escaped, mut starts) = (false, vec![0]);
    for (at, letter) in line.char_indices() {
        if quote.is_none() && depth >= least_depth && previous == ' ' && letter != ' ' && !line[..at].trim().is_empty()
        {
            starts.push(at);
        }
        match (quote, letter) {
            (Some(open), _) if letter == open && !is_escaped => quote = None,
            (Some(_), _) => {}
            // An apostrophe, as in "f's argument", opens nothing.
            (None, '\'') if least_depth < 1 && previous.is_alphanumeric() => {}
            (None, '"' | '\'') => quote = Some(letter),
            (None, '#') if least_depth > 0 => break,
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth -= 1,
            _ => {}
        }
        (previous, is_escaped) = (letter, letter == '\\' && !is_escaped);
    }
    starts.push(line.len());
    Box::new(Vec::from_iter(starts.windows(2).map(|it| Word::from(&line[it[0]..it[1]]))).into_iter())
}

/// The further lines hang under the first. A word that is too long stays whole.
pub fn wrap(line: &str, room: usize, breaks: Breaks) -> Vec<String> {
    if line.width() <= room {
        return vec![line.into()];
    }
    let (separator, deeper) = match breaks {
        Breaks::Prose => (WordSeparator::AsciiSpace, 0),
        Breaks::Values => (WordSeparator::Custom(|line| words(line, i32::MIN)), 2),
        Breaks::Python => (WordSeparator::Custom(|line| words(line, 1)), 4),
    };
    let hanging = " ".repeat(line.len() - line.trim_start_matches(' ').len() + deeper);
    let options = Options::new(room).break_words(false).word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(line, options.word_separator(separator).subsequent_indent(&hanging))
        .into_iter()
        .map(String::from)
        .collect()
}

/// One line, with an ellipsis for what doesn't fit.
pub fn cut(line: &str, room: usize) -> String {
    if line.width() <= room {
        return line.into();
    }
    let mut used = 2;
    let kept = String::from_iter(line.chars().take_while(|letter| {
        used += letter.width().unwrap_or(0);
        used <= room
    }));
    // Half a number would read as another.
    let end = kept.rfind([',', ';']).filter(|&at| 2 * at > kept.len()).or(kept.rfind(' '));
    format!("{} …", &kept[..end.unwrap_or(kept.len())])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_never_broken_at_its_own_spaces() {
        let lines = wrap(r#"f's x = ["a \" b  c", 'd e f g h']"#, 12, Breaks::Values);
        assert_eq!(lines, ["f's x =", r#"  ["a \" b  c","#, "  'd e f g h']"]);
    }

    #[test]
    fn python_is_broken_only_within_brackets_and_never_in_a_comment() {
        let lines = wrap("    one = f(1, 2) + g  # so (a b)", 10, Breaks::Python);
        assert_eq!(lines, ["    one = f(1,", "        2) + g  # so (a b)"]);
    }

    #[test]
    fn a_line_is_cut_between_words_by_the_columns_that_it_takes() {
        assert_eq!(cut("widths 1-1024", 13), "widths 1-1024");
        assert_eq!(cut("widths 1-1024", 12), "widths …");
        assert_eq!(cut("幅 幅 幅 幅", 8), "幅 幅 …");
    }
}
