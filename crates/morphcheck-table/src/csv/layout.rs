//! Finds the separator, the header and the rows.

use morphcheck::words::counted;
use morphcheck_formula::Problem;

use super::{Dialect, SEPARATORS, numbers};

const TOTALS: [&str; 7] = ["total", "totals", "grand total", "sum", "subtotal", "summe", "gesamt"];
const CHOOSE_LINES: &str = "say where the header and the last row are, as in lines = [3, 120]";

/// One that isn't blank.
pub struct Row {
    pub line: u64,
    pub cells: Vec<String>,
    follows_a_gap: bool,
}

impl Row {
    fn filled(&self) -> impl Iterator<Item = &String> {
        self.cells.iter().filter(|it| !it.is_empty())
    }

    /// A title, a note or a comment.
    fn is_remark(&self) -> bool {
        self.filled().count() == 1 && !self.cells[0].is_empty()
    }
}

/// The rows are as long as the names.
pub struct Sheet {
    pub separator: u8,
    pub names: Vec<String>,
    pub rows: Vec<Row>,
}

fn rows(text: &str, separator: u8, lines: Option<(u64, u64)>) -> Vec<Row> {
    let mut reader = csv::ReaderBuilder::new();
    let reader = reader.delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let (mut rows, mut next_line) = (Vec::new(), 1);
    for record in reader.into_records().flatten() {
        // A record's position is that of the blank lines before it.
        let position = record.position().cloned().unwrap_or(csv::Position::new());
        let blanks = text.bytes().skip(position.byte() as usize).take_while(|&it| it == b'\n').count();
        let line = position.line() + blanks as u64;
        // After `, ` the reader doesn't see a quote.
        let cell = |cell: &str| {
            cell.strip_prefix(" \"").and_then(|it| it.trim_end().strip_suffix('"')).unwrap_or(cell).trim().to_owned()
        };
        let row = Row { line, cells: record.iter().map(cell).collect(), follows_a_gap: line > next_line };
        if row.filled().next().is_some() && lines.is_none_or(|(first, last)| (first..=last).contains(&line)) {
            next_line = line + 1 + record.as_slice().matches('\n').count() as u64;
            rows.push(row);
        }
    }
    rows
}

/// The rows from the header on, and how many titles stood before that.
fn without_titles(mut rows: Vec<Row>) -> (Vec<Row>, usize) {
    let width = rows.get(rows.len() / 2).map_or(0, |it| it.cells.len());
    let is_title = |row: &Row| row.is_remark() || (row.cells[0].starts_with('#') && row.cells.len() != width);
    let titles = rows
        .iter()
        .position(|it| !is_title(it))
        .filter(|&at| 2 * at <= rows.len() + 4 && at + 1 < rows.len())
        .unwrap_or(0);
    (rows.split_off(titles), titles)
}

/// That which makes most rows as wide as the header, with the fewest titles. With none that parts the header, there is
/// one column.
fn likeliest(text: &str, lines: Option<(u64, u64)>) -> u8 {
    let start = &text[..text.floor_char_boundary(1 << 16)];
    let score = |separator: u8| {
        let (rows, titles) = without_titles(rows(if lines.is_some() { text } else { start }, separator, lines));
        let width = rows.first().map(|it| it.cells.len()).filter(|&width| width > 1)?;
        Some((rows.iter().filter(|it| it.cells.len() != width).count() + titles, separator))
    };
    SEPARATORS[..4].iter().filter_map(|it| score(it.1)).min_by_key(|it| it.0).map_or(b',', |it| it.1)
}

fn check_rows(header: &Row, rows: &[Row]) -> Result<(), Problem> {
    let width = header.cells.len();
    if header.filled().all(|it| numbers::is_number(it))
        || header.filled().filter(|it| numbers::has_fraction(it)).count() > 0
    {
        let problem = Problem::new(format!("line {} should name the columns, and holds numbers", header.line));
        return Err(
            problem.help("add a header; or if there is one column with decimal commas, write separator = \";\"")
        );
    }
    let is_ragged = |row: &&Row| row.cells.len() < width || row.cells[width..].iter().any(|it| !it.is_empty());
    if let Some(row) = rows.iter().find(is_ragged) {
        let message = format!(
            "line {} has {}, and the header in line {} has {width}",
            row.line,
            counted(row.cells.len() as u64, "cell"),
            header.line
        );
        return Err(Problem::new(message)
            .help(format!("quote cells that hold the separator, state the `separator`, or {CHOOSE_LINES}")));
    }
    if let Some(row) = rows.iter().find(|it| it.cells == header.cells) {
        return Err(Problem::new(format!("line {} repeats the header", row.line)).help("remove it"));
    }
    let words = header.cells[0].split_whitespace().count();
    let is_spaced = |row: &Row| {
        row.cells[0].split_whitespace().count() == words && row.cells[0].contains(|it: char| it.is_ascii_digit())
    };
    if width == 1 && words > 1 && !rows.is_empty() && rows.iter().all(is_spaced) {
        return Err(Problem::new("its columns seem to be parted by spaces")
            .help("write separator = \" \", or save it with commas"));
    }
    Ok(())
}

fn check_end(rows: &[Row], width: usize) -> Result<(), Problem> {
    let is_total =
        |row: &Row| row.filled().next().is_some_and(|it| TOTALS.contains(&it.to_lowercase().trim_end_matches(':')));
    let ending = rows.iter().rev().take_while(|it| is_total(it) || (it.is_remark() && width > 1));
    let is_note = |row: &Row| row.follows_a_gap || row.cells[0].starts_with('#') || row.cells[0].split(' ').count() > 3;
    match ending.filter(|it| is_total(it) || is_note(it)).last() {
        Some(row) => {
            let what = if is_total(row) { "a total" } else { "a note" };
            Err(Problem::new(format!("line {} seems to be {what}, and no row of the table", row.line))
                .help(CHOOSE_LINES))
        }
        None => Ok(()),
    }
}

pub fn sheet(text: &str, dialect: &Dialect) -> Result<Sheet, Problem> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let text = text.trim_end_matches('\u{1a}');
    // Excel's hint counts as a title.
    let hinted = text.strip_prefix("sep=").and_then(|rest| SEPARATORS.iter().find(|it| rest.starts_with(it.0)));
    let text = if hinted.is_some() { &text[text.find('\n').unwrap_or(text.len())..] } else { text };
    let separator = dialect.separator.or(hinted.map(|it| it.1)).unwrap_or_else(|| likeliest(text, dialect.lines));
    let all = rows(text, separator, dialect.lines);
    let mut rows = if dialect.lines.is_some() { all } else { without_titles(all).0 };
    if rows.is_empty() {
        return Err(Problem::new("it is empty"));
    }
    let header = rows.remove(0);
    if text.matches('"').count() % 2 == 1
        && let Some(row) = rows.last().filter(|it| it.cells.last().is_some_and(|it| it.contains('\n')))
    {
        return Err(Problem::new(format!("a quote that opens in line {} is never closed", row.line)));
    }
    if dialect.lines.is_none() {
        check_end(&rows, header.cells.len())?;
    }
    check_rows(&header, &rows)?;
    let is_used = |&at: &usize| !header.cells[at].is_empty() || rows.iter().any(|it| !it.cells[at].is_empty());
    let (used, mut names) = (Vec::from_iter((0..header.cells.len()).filter(is_used)), Vec::<String>::new());
    for &at in &used {
        // pandas writes its index so.
        let name = if header.cells[at].is_empty() && at == 0 { "index" } else { &header.cells[at] };
        if name.is_empty() || names.iter().any(|it| it == name) {
            let fault = if name.is_empty() { "no name".into() } else { format!("the name {name:?} of an earlier one") };
            return Err(Problem::new(format!("in line {}, column {} has {fault}", header.line, at + 1))
                .help(format!("name it; or {CHOOSE_LINES}")));
        }
        names.push(name.into());
    }
    for row in &mut rows {
        row.cells = used.iter().map(|&at| std::mem::take(&mut row.cells[at])).collect();
    }
    Ok(Sheet { separator, names, rows })
}
