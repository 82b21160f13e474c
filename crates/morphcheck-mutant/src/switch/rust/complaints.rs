//! The errors in what rustc or Cargo printed, in the long form or the short.

use std::path::{Component, Path, PathBuf};

#[derive(Debug, PartialEq)]
pub struct Complaint {
    /// Such as `E0308`. A lint has none.
    pub code: String,
    pub words: String,
    /// Those of the file that it shows, from 1, the main one first.
    pub lines: Vec<usize>,
}

/// The line of `src/lib.rs:12:5`, if that can be a place in `file`.
fn line_in(place: &str, file: &Path) -> Option<usize> {
    let mut parts = place.trim().rsplitn(3, ':').skip(1);
    let (line, named) = (parts.next()?.parse().ok()?, Path::new(parts.next()?));
    let mut tail = PathBuf::new();
    for part in named.components() {
        match part {
            Component::Normal(name) => tail.push(name),
            Component::ParentDir => _ = tail.pop(),
            _ => {}
        }
    }
    // The copy's absolute path ends in the original's.
    (file.ends_with(&tail) || tail.ends_with(file.strip_prefix("/").unwrap_or(file))).then_some(line)
}

/// `error[E0308]: mismatched types`
fn heading(line: &str) -> Option<Complaint> {
    let (code, words) = line.strip_prefix("error")?.split_once(": ")?;
    Some(Complaint { code: code.trim_matches(['[', ']']).into(), words: words.into(), lines: Vec::new() })
}

/// Every error, also those that show nothing of `file`.
pub fn read(printed: &str, file: &Path) -> Vec<Complaint> {
    let (mut all, mut is_error, mut is_in_file) = (Vec::<Complaint>::new(), false, false);
    for line in printed.lines() {
        let start = line.trim_start();
        let shown = if let Some(complaint) = heading(line) {
            all.push(complaint);
            (is_error, is_in_file) = (true, false);
            None
        } else if line.starts_with("warning") {
            is_error = false;
            None
        } else if let Some(place) = start.strip_prefix("--> ").or(start.strip_prefix("::: ")) {
            is_in_file = line_in(place, file).is_some();
            line_in(place, file)
        } else if let Some(number) = start.split_once(" |").and_then(|(number, _)| number.trim().parse().ok()) {
            is_in_file.then_some(number)
        } else {
            let short = line.find(": error").and_then(|at| Some((&line[..at], heading(&line[at + 2..])?)));
            if let Some((place, complaint)) = short {
                all.push(Complaint { lines: Vec::from_iter(line_in(place, file)), ..complaint });
            }
            None
        };
        if let Some(last) = all.last_mut().filter(|_| is_error) {
            last.lines.extend(shown);
        }
    }
    all
}

#[cfg(test)]
mod tests {
    fn read(printed: &str) -> Vec<(String, Vec<usize>)> {
        super::read(printed, "/home/me/src/lib.rs".as_ref()).into_iter().map(|it| (it.code, it.lines)).collect()
    }

    #[test]
    fn an_error_has_the_lines_that_it_shows_of_the_file_and_a_warning_has_none() {
        let printed = "error[E0382]: use of moved value\n --> src/lib.rs:12:5\n\
                       9  | drop(a);\n  ::: src/other.rs:3:1\n3  | b\nwarning: unused\n --> src/lib.rs:40:1\n";
        assert_eq!(read(printed), [("E0382".into(), vec![12, 9])]);
    }

    #[test]
    fn the_short_form_names_one_line() {
        let printed = "/tmp/copy/home/me/src/a/../lib.rs:7:2: error: unused\nb/src/lib.rs:8:2: error[E0308]: types\n";
        assert_eq!(read(printed), [(String::new(), vec![7]), ("E0308".into(), vec![])]);
    }
}
