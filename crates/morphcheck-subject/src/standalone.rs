//! A command, a worker or a native function as a few lines of Python, which call it without morphcheck.

use std::path::Path;

use morphcheck_formula::text::quoted;

use crate::command::{Command, Format, Piece};
use crate::subject::Form;
use crate::{Subjects, worker};

const ENCODE: &str = r#"encode = lambda a: {"dtype": a.dtype.name, "shape": a.shape, "data": a.ravel().tolist()} if a.ndim else a.item()"#;
const DECODE: &str = r#"def decode(o):
    if {"dtype", "shape", "data"} <= set(o):
        return np.array(o["data"], o["dtype"]).reshape(o["shape"])
    return float(o["$float"]) if "$float" in o else o.get("$tuple", o)"#;
const ASK: &str = r#"def ask(request, *keys):
    print(json.dumps(request, default=encode), file=worker.stdin, flush=True)
    for line in worker.stdout:
        if any(f'"{key}"' in line for key in keys):
            return json.loads(line[line.index("{") :], object_hook=decode)
    raise RuntimeError(f"the worker ended with status {worker.wait()}")
ask({"morphcheck": 1}, "morphcheck")"#;
/// Programs store a picture in as few bits and channels as will hold it.
const WIDEN: &str = r#"y = np.array(y.convert("RGB" if x.ndim == 3 else "L") if y.mode == "P" else y)
if x.dtype.kind == "u" and y.dtype != x.dtype and y.dtype in (bool, "uint8"):
    y = y.astype(x.dtype) * (np.iinfo(x.dtype).max // (1 if y.dtype == bool else 255))
return np.dstack([y] * x.shape[2]) if y.ndim < x.ndim else y"#;
const IN_PILLOW: [&str; 9] = ["png", "bmp", "tiff", "tif", "gif", "webp", "pnm", "pgm", "ppm"];

pub(crate) fn listed(words: &[String]) -> String {
    format!("[{}]", Vec::from_iter(words.iter().map(|word| quoted(word))).join(", "))
}

pub(crate) fn indented(lines: &[String]) -> String {
    Vec::from_iter(lines.iter().flat_map(|it| it.lines()).map(|line| format!("    {line}"))).join("\n")
}

/// The keyword that starts a process in this folder.
pub(crate) fn within(folder: &Path) -> String {
    if folder.as_os_str().is_empty() { String::new() } else { format!(", cwd={}", quoted(&folder.to_string_lossy())) }
}

fn of_worker(program: &worker::Program, name: &str, cwd: &str) -> String {
    let (words, function) = (listed(&program.words), quoted(program.function.as_deref().unwrap_or(name)));
    format!(
        r#"{ENCODE}
{DECODE}
worker = subprocess.Popen({words}, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True{cwd})
atexit.register(worker.kill)
{ASK}
def f(x):
    reply = ask({{"id": 1, "function": {function}, "args": [x], "kwargs": {{}}}}, "result", "error")
    assert reply.get("error") is None, reply["error"]
    return reply["result"]"#
    )
}

/// The modules that it needs, and its lines.
fn of_command(command: &Command, takes_lists: bool, cwd: &str) -> Option<(&'static str, String)> {
    let piece = |piece: &Piece| match piece {
        Piece::Literal(text) => Some(quoted(text)),
        Piece::Input => Some("given".into()),
        Piece::Output => Some("result".into()),
        Piece::Position(0) if takes_lists => Some("json.dumps(x)".into()),
        Piece::Position(0) => Some("(given if np.ndim(x) else str(x))".into()),
        _ => None,
    };
    let word = |pieces: &Vec<Piece>| {
        let kept = pieces.iter().filter(|it| pieces.len() == 1 || **it != Piece::Literal(String::new()));
        Some(kept.map(piece).collect::<Option<Vec<_>>>()?.join(" + "))
    };
    let words = command.words.iter().map(word).collect::<Option<Vec<_>>>()?.join(", ");
    let (given, result) = (command.format, command.output_format.unwrap_or(command.format));
    let is_placed = command.has(&Piece::Input) || command.has(&Piece::Position(0));
    let run = |input: &str| format!("subprocess.run([{words}], {input}, stdout=subprocess.PIPE, check=True{cwd})");
    let parse = "try:\n    return json.loads(answer, object_hook=decode)\nexcept ValueError:\n    \
                 return json.loads(answer.strip().splitlines()[-1], object_hook=decode)";
    let (takes_json, gives_json) = (matches!(given, Format::Json), matches!(result, Format::Json));
    if takes_json && gives_json && !is_placed && !command.has(&Piece::Output) {
        let call = format!("answer = {}.stdout", run(r#"input=json.dumps(x, default=encode) + "\n", text=True"#));
        let body = indented(&[call, parse.into()]);
        return Some(("json, subprocess", format!("{ENCODE}\n{DECODE}\ndef f(x):\n{body}")));
    }
    let is_picture = |format: Format| IN_PILLOW.contains(&format.extension());
    let write = match given.extension() {
        "json" => r#"Path(given).write_text(json.dumps(x, default=encode) + "\n")"#,
        "npy" => r#"np.save(given, np.array(x, order="C"))"#,
        "webp" => "Image.fromarray(np.array(x)).save(given, lossless=True)",
        _ if is_picture(given) => "Image.fromarray(np.array(x)).save(given)",
        _ => return None,
    };
    let read = match result.extension() {
        "json" => parse.into(),
        "npy" => "return np.load(io.BytesIO(answer))".into(),
        _ if is_picture(result) => format!("x, y = np.array(x), Image.open(io.BytesIO(answer))\n{WIDEN}"),
        _ => return None,
    };
    let head = [
        Some("from pathlib import Path"),
        (is_picture(given) || is_picture(result)).then_some("from PIL import Image"),
        takes_json.then_some(ENCODE),
        gives_json.then_some(DECODE),
    ];
    let head = Vec::from_iter(head.into_iter().flatten()).join("\n");
    let run = run(if is_placed { r#"input=b"""# } else { "input=Path(given).read_bytes()" });
    let (input, output) = (given.extension(), result.extension());
    let steps = [
        format!(r#"given, result = folder + "/input.{input}", folder + "/output.{output}""#),
        write.into(),
        match command.has(&Piece::Output) {
            true => format!("{run}\nanswer = Path(result).read_bytes()"),
            false => format!("answer = {run}.stdout"),
        },
    ];
    let body = indented(&["with tempfile.TemporaryDirectory() as folder:".into(), indented(&steps), read]);
    Some(("io, json, subprocess, tempfile", format!("{head}\ndef f(x):\n{body}")))
}

impl Subjects {
    /// Python that defines `f` as a call of the subject, of one argument unless it is native, given NumPy as `np`. None for a Python function, and where
    /// a few lines can't do it. `folder` is the way to the suite's folder from where they will run.
    ///
    /// With `passes_changes`, what a native function writes to its input reaches `x`.
    pub fn standalone(&self, callee: usize, folder: &Path, passes_changes: bool) -> Option<String> {
        let ((name, subject), cwd) = (&self.subjects[callee], within(folder));
        let (modules, lines) = match &subject.form {
            Form::Python(_) | Form::Outside(_) => return None,
            Form::Worker(program) => ("atexit, json, subprocess", of_worker(program, name, &cwd)),
            Form::Command(command) => of_command(command, subject.takes_lists, &cwd)?,
            Form::Native(program) => {
                let lines =
                    program.standalone(self.built[callee].as_ref()?, self.folder_of(callee), folder, passes_changes)?;
                ("ctypes, subprocess, tempfile", lines)
            }
        };
        let build = subject.build.as_ref().map(|words| format!("subprocess.run({}, check=True{cwd})\n", listed(words)));
        let lines = build.unwrap_or_default() + &lines;
        let used = Vec::from_iter(modules.split(", ").filter(|module| lines.contains(&format!("{module}."))));
        Some(format!("import {}\n{lines}", used.join(", ")))
    }
}
