//! Subjects that are commands, run once for each call. No shell ever sees an argument.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use morphcheck_formula::driver::Surroundings;
use morphcheck_formula::keys::names;
use morphcheck_formula::problem::nearest;
use morphcheck_formula::{Answer, Call, FileFormat, Halt, Problem, Reply, Setting, Takes, Vocabulary, text};
use morphcheck_value::{Value, json};

use crate::Limits;
use crate::process::{Launch, MOST_REPLY_BYTES, Process, system_error};
use crate::sanitizer::Needs;

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Literal(String),
    /// The first argument, always as a file.
    Input,
    Output,
    Position(usize),
    Keyword(String),
}

impl Piece {
    /// What stands between a placeholder's braces.
    pub fn name(&self) -> Option<String> {
        match self {
            Self::Literal(_) => None,
            Self::Input => Some("input".into()),
            Self::Output => Some("output".into()),
            Self::Position(at) => Some(at.to_string()),
            Self::Keyword(name) => Some(name.clone()),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Format {
    Json,
    Text,
    Bytes,
    Array(FileFormat),
}

#[derive(Clone, Debug)]
pub struct Command {
    pub words: Vec<Vec<Piece>>,
    pub format: Format,
    pub output_format: Option<Format>,
    needs: Arc<Needs>,
}

pub fn words(setting: &Setting) -> Result<Vec<String>, Problem> {
    setting.list().map_err(|_| setting.expected("a list of words, as in [\"program\", \"argument\"]"))?;
    setting.texts()
}

/// The text of a word that has no placeholder.
pub fn literal(word: &[Piece]) -> Option<&str> {
    if let [Piece::Literal(text)] = word { Some(text) } else { None }
}

/// Splits each word at its placeholders, and refuses those that `is_unknown` picks. `known` are listed in the error.
pub fn templates(
    list: &Setting,
    known: &[&str],
    is_unknown: impl Fn(&Piece) -> bool,
) -> Result<Vec<Vec<Piece>>, Problem> {
    let words = Vec::from_iter(words(list)?.iter().map(|word| pieces(word)));
    for (pieces, word) in words.iter().zip(list.list()?) {
        if let Some(name) = pieces.iter().filter(|piece| is_unknown(piece)).find_map(Piece::name) {
            return Err(Problem::unknown("placeholder", &name, known.iter().copied()).at(&word.span));
        }
    }
    Ok(words)
}

pub const FORMAT: Takes = Takes::Choice(|vocabulary| names(Format::named(vocabulary)));

impl Format {
    fn named(vocabulary: Vocabulary) -> Vec<(&'static str, Self)> {
        let arrays = vocabulary.formats().map(|format| (format.name, Self::Array(format)));
        [("json", Self::Json), ("text", Self::Text), ("bytes", Self::Bytes)].into_iter().chain(arrays).collect()
    }

    fn parse(setting: &Setting, vocabulary: Vocabulary) -> Result<Self, Problem> {
        setting.choice("format", &Self::named(vocabulary))
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Text => "txt",
            Self::Bytes => "bin",
            Self::Array(format) => format.name,
        }
    }

    fn write(self, value: &Value) -> Result<Vec<u8>, Answer> {
        match (self, value) {
            (Self::Json, _) => Ok(format!("{}\n", json::encode(value)).into()),
            (Self::Text | Self::Bytes, Value::Text(text)) => Ok(text.as_bytes().into()),
            (Self::Bytes, Value::Bytes(bytes)) => Ok(bytes.to_vec()),
            (Self::Array(format), _) if let Ok(array) = value.array() => (format.write)(&array)
                .map_err(|reason| Answer::Declined(format!("takes {} files, which {reason}", format.name))),
            _ => Err(Answer::Misused(format!("takes {} files, and was given {}", self.extension(), value.kind()))),
        }
    }

    fn read(self, bytes: &[u8], sent: Option<&Value>) -> Result<Value, String> {
        match self {
            Self::Json => text::decode(bytes).and_then(|text| json::read(&text)),
            Self::Text => text::decode(bytes).map(|text| Value::text(&text)),
            Self::Bytes => Ok(Value::Bytes(bytes.into())),
            Self::Array(format) => (format.read)(bytes, sent.and_then(Value::as_array).map(AsRef::as_ref)),
        }
    }
}

/// Only a name or a number in braces is a placeholder. `{{name}}` and `${name}` are left to the program.
fn pieces(word: &str) -> Vec<Piece> {
    let (mut pieces, mut rest) = (Vec::new(), word);
    while let Some((before, after)) = rest.split_once('{') {
        let is_name =
            |name: &str| !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        let named = after.split_once('}').filter(|&(name, _)| is_name(name) && !before.ends_with('$'));
        let escaped =
            after.strip_prefix('{').and_then(|inner| inner.split_once("}}")).filter(|&(name, _)| is_name(name));
        let piece;
        (piece, rest) = match (named, escaped) {
            (Some(("input", after)), _) => (Piece::Input, after),
            (Some(("output", after)), _) => (Piece::Output, after),
            (Some((name, after)), _) => {
                (name.parse().map_or_else(|_| Piece::Keyword(name.into()), Piece::Position), after)
            }
            (_, Some((name, after))) => (Piece::Literal(format!("{{{name}}}")), after),
            _ => (Piece::Literal("{".into()), after),
        };
        pieces.extend([Piece::Literal(before.into()), piece]);
    }
    pieces.push(Piece::Literal(rest.into()));
    pieces
}

impl Command {
    pub fn parse(setting: &Setting, vocabulary: Vocabulary) -> Result<Self, Problem> {
        let list = setting.require("command")?;
        let known = ["input", "output"];
        let is_typo = |name: &str| name.len() >= 4 && nearest(name, known).is_some_and(|near| !name.contains(near));
        let words = templates(list, &known, |piece| matches!(piece, Piece::Keyword(name) if is_typo(name)))?;
        let format = |key| setting.optional(key, |name| Format::parse(name, vocabulary));
        let command = Self {
            words,
            format: format("format")?.unwrap_or(Format::Json),
            output_format: format("output-format")?,
            needs: Arc::default(),
        };
        match command.has(&Piece::Input) && setting.get("format").is_none() {
            true => Err(list
                .problem("a command with {input} needs the `format` of that file")
                .help("add format = \"png\", or \"json\" or \"text\"")),
            false => Ok(command),
        }
    }

    pub fn has(&self, piece: &Piece) -> bool {
        self.words.iter().flatten().any(|other| other == piece)
    }

    /// The arguments that no placeholder takes go to standard input.
    fn standard_input(&self, call: &Call) -> Result<Vec<u8>, Answer> {
        let is_placed = |at: usize| self.has(&Piece::Position(at)) || (at == 0 && self.has(&Piece::Input));
        let args: Vec<_> = (0..call.args.len()).filter(|&at| !is_placed(at)).collect();
        let keywords: Vec<_> =
            call.keywords.iter().filter(|(name, _)| !self.has(&Piece::Keyword(name.to_string()))).collect();
        let has_placeholders =
            self.words.iter().flatten().any(|piece| !matches!(piece, Piece::Literal(_) | Piece::Output));
        match (&args[..], &keywords[..]) {
            ([], []) => Ok(Vec::new()),
            ([0], []) => self.format.write(&call.args[0]),
            (_, []) if !has_placeholders => self.format.write(&Value::list(call.args.clone())),
            ([], _) if !has_placeholders => {
                self.format.write(&Value::record(keywords.iter().map(|(name, value)| (&**name, value.clone()))))
            }
            (_, [(name, _), ..]) => Err(Answer::Misused(format!("has no placeholder {{{name}}} in its command"))),
            ([.., last], _) => Err(Answer::Misused(format!("has no placeholder {{{last}}} in its command"))),
        }
    }

    /// Writes the call's files into `scratch`, and fills in the words.
    fn fill(&self, call: &Call, scratch: &Path, output: &Path) -> Result<Vec<OsString>, Answer> {
        let piece = |piece: &Piece| -> Result<OsString, Answer> {
            let value = match piece {
                Piece::Literal(text) => return Ok(text.into()),
                Piece::Output => return Ok(output.into()),
                Piece::Input => call.args.first(),
                Piece::Position(at) => call.args.get(*at),
                Piece::Keyword(name) => {
                    call.keywords.iter().find(|(other, _)| **other == *name).map(|(_, value)| value)
                }
            };
            let name = piece.name().unwrap_or_default();
            let missing = || Answer::Misused(format!("was given no argument for {{{name}}} in its command"));
            match value.ok_or_else(missing)? {
                value if *piece == Piece::Input || value.as_array().is_some() || matches!(value, Value::Bytes(_)) => {
                    let path = scratch.join(format!("{name}.{}", self.format.extension()));
                    let written = fs::write(&path, self.format.write(value)?);
                    written.map_err(|error| Answer::Misused(format!("could not be given its file: {error}")))?;
                    Ok(path.into())
                }
                Value::Text(text) if text.contains('\0') => {
                    Err(Answer::Declined("can't be given a NUL on its command line".into()))
                }
                Value::Text(text) => Ok(text.to_string().into()),
                number if number.as_float().is_some() && number.flag().is_err() => Ok(number.to_string().into()),
                other => Ok(json::encode(other).to_string().into()),
            }
        };
        self.words.iter().map(|word| word.iter().map(piece).collect()).collect()
    }

    pub fn call(
        &self,
        call: &Call,
        folder: &Path,
        scratch: &Path,
        surroundings: Surroundings,
        limits: &Limits,
    ) -> Result<Reply, Halt> {
        loop {
            let (before, reply) = (self.needs.state(), self.run(call, folder, scratch, surroundings, limits)?);
            if !self.needs.learn(&reply.printed, before) {
                return Ok(reply);
            }
        }
    }

    fn run(
        &self,
        call: &Call,
        folder: &Path,
        scratch: &Path,
        surroundings: Surroundings,
        limits: &Limits,
    ) -> Result<Reply, Halt> {
        let scratch = tempfile::tempdir_in(scratch).map_err(system_error)?;
        let output_format = self.output_format.unwrap_or(self.format);
        let output = scratch.path().join(format!("output.{}", output_format.extension()));
        let (words, input) = match (self.fill(call, scratch.path(), &output), self.standard_input(call)) {
            (Ok(words), Ok(input)) => (words, input),
            (Err(answer), _) | (_, Err(answer)) => return Ok(answer.into()),
        };
        let launch = self.needs.launch(Launch { surroundings, ..Launch::new(words, folder) }, limits);
        let mut process = Process::run(launch, &input, limits.timeout)?;
        let stdout = std::mem::take(&mut process.received);
        let succeeded = process.exit.is_some_and(|exit| exit.status.success());
        let result = match self.has(&Piece::Output) {
            _ if !succeeded => Err(String::new()),
            true => text::read_bytes(&output, MOST_REPLY_BYTES as u64 >> 20)
                .map_err(|error| format!("{{output}}: {error}"))
                .and_then(|bytes| output_format.read(&bytes, call.args.first())),
            false => output_format
                .read(&stdout, call.args.first())
                .or_else(|cause| last_line(&stdout, &mut process).ok_or(cause)),
        };
        if self.has(&Piece::Output) || result.is_err() {
            process.print(&stdout);
        }
        let printed = process.take_prints().replace(&format!("{}/", scratch.path().display()), "");
        // Now, while its files still take up their room.
        if result.is_err() {
            crate::check_room(folder, &printed)?;
        }
        let reply: Reply = match (process.exit, result) {
            (_, Ok(value)) => Answer::Returned(value).into(),
            (_, Err(cause)) if succeeded => {
                Answer::Misused(format!("gave no result that can be read: {cause}\n{printed}")).into()
            }
            (Some(exit), _) => exit.fault(&printed, limits).into(),
            (None, _) if stdout.len() > MOST_REPLY_BYTES => {
                Answer::Misused("wrote more than the limit of 256 MiB".into()).into()
            }
            (None, _) => limits.timed_out().into(),
        };
        Ok(Reply { printed, ..reply })
    }
}

/// The JSON on the last line of standard output; the lines before it are prints.
fn last_line(stdout: &[u8], process: &mut Process) -> Option<Value> {
    let start = stdout.trim_ascii_end().iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
    Format::Json.read(&stdout[start..], None).ok().inspect(|_| process.print(&stdout[..start]))
}
