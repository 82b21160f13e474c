//! What the command line's target stands for: one function or many, in any form of subject.

use std::path::Path;
use std::time::Duration;

use morphcheck_formula::discovery::Narrowing;
use morphcheck_formula::text::quoted;
use morphcheck_formula::{Call, Caller, Halt, Problem, Setting, Vocabulary};
use morphcheck_subject::{Builder, Limits, Subject, Subjects};
use morphcheck_suite::file::absolute_folder;
use morphcheck_suite::{Options, SuiteFile, parse_limits};
use morphcheck_value::Value;

use crate::import::{python_import, relative};
use crate::reproduction::Import;

pub struct Request<'a> {
    pub target: &'a str,
    /// For a live function of the Python package: `place:name`, or its name alone if it can't be found again.
    pub known_as: Option<&'a str>,
    /// Families and relations that must hold.
    pub required: &'a [String],
    pub globs: &'a [String],
    /// Python calls to start from, values to hold fixed, and a file of recorded calls.
    pub examples: &'a [String],
    pub set: &'a [(String, String)],
    pub calls: Option<&'a Path>,
    pub write: Option<&'a Path>,
    pub narrowing: Narrowing,
    /// How often each special content comes.
    pub rounds: usize,
    pub vocabulary: Vocabulary,
    /// The cap for each function.
    pub budget: Duration,
    pub options: Options,
}

pub struct Function {
    pub name: String,
    pub subject: Subject,
    /// As a suite in the target's folder would declare it.
    pub declaration: Setting,
}

pub struct Target {
    /// The text that the subjects' errors point into.
    pub file: SuiteFile,
    pub functions: Vec<Function>,
    pub is_module: bool,
    pub limits: Limits,
    pub options: Options,
}

impl Target {
    pub fn read(request: &Request) -> Result<Self, String> {
        let refuse = |problem| morphcheck_report::diagnostic::render(&problem, None);
        let target = request.target.trim();
        let is_table = target.starts_with('{');
        let is_module = !is_table && !target.contains(':') && !target.ends_with(".toml");
        let file = if target.ends_with(".toml") && !is_table {
            SuiteFile::read(Path::new(target)).map_err(refuse)?
        } else {
            let subject = if is_table { target.into() } else { quoted(target) };
            SuiteFile::here(target, format!("subject.f = {subject}\n")).map_err(refuse)?
        };
        Self::parse(&file, request, is_module).map_err(|problem| match problem.span {
            None if file.path.is_none() => refuse(problem),
            _ => file.render(&problem),
        })
    }

    fn parse(file: &SuiteFile, request: &Request, is_module: bool) -> Result<Self, Problem> {
        let root = Setting::parse(&file.text)?;
        if let Some(network) = root.get("network") {
            let problem = network.problem("`discover` studies a function, not a network");
            return Err(problem.help("use `check`"));
        }
        let limits = parse_limits(&root)?;
        let options = request.options.over(&Options::parse(&root, &file.folder, request.vocabulary)?);
        let mut target = Self { file: file.clone(), functions: Vec::new(), is_module, limits, options };
        for entry in root.require("subject")?.entries()? {
            if is_module {
                target.functions = target.members(&entry.value, request.vocabulary)?;
                continue;
            }
            let subject = Subject::parse(&entry.value, &file.folder, request.vocabulary)?;
            let own = request.known_as.and_then(|it| it.rsplit(':').next());
            let own = own.or(subject.python_place().map(|it| it.1)).or(subject.origin().map(|it| it.1));
            let name = own.filter(|_| file.path.is_none()).unwrap_or(&entry.key).into();
            target.functions.push(Function { name, subject, declaration: entry.value.clone() });
        }
        if target.functions.is_empty() {
            let help = "name one as file.py:function";
            return Err(Problem::new(format!("{} has no public function", file.name)).help(help));
        }
        Ok(target)
    }

    fn members(&self, module: &Setting, vocabulary: Vocabulary) -> Result<Vec<Function>, Problem> {
        let name = module.text()?;
        let is_word = |part: &str| !part.is_empty() && part.chars().all(|it| it.is_alphanumeric() || it == '_');
        let is_other_file = name.contains('.') && self.file.folder.join(name).is_file();
        if !name.ends_with(".py") && (is_other_file || !name.split('.').all(is_word)) {
            return Err(module.expected("file.py:function, a Python file or module, a subject's table, or a suite"));
        }
        let listing = self.prepare(vec![("f".into(), Subject::listing(module, &self.file.folder)?)]);

        let names = match listing.and_then(|subjects| subjects.session().result(Call::default())) {
            Ok(Some(names)) => names,
            Err(Halt::Broken(problem)) => return Err(problem),
            _ => return Err(module.problem("its functions could not be listed")),
        };
        let function = |own: &str| {
            let declaration =
                Setting { span: module.span.clone(), ..serde_json::json!(format!("{name}:{own}")).into() };
            let subject = Subject::parse(&declaration, &self.file.folder, vocabulary).ok()?;
            Some(Function { name: own.into(), subject, declaration })
        };
        Ok(names.parts().filter_map(Value::as_text).filter_map(function).collect())
    }

    pub fn prepare(&self, subjects: Vec<(String, Subject)>) -> Result<Subjects, Halt> {
        let interpreter = self.options.interpreter(&self.file.folder);
        Subjects::prepare(subjects, &self.file.folder, interpreter, self.limits, None, &mut Builder::default())
    }

    /// `known_as` is where a live function can be found again, if it says more than a name.
    pub fn import(&self, function: &Function, known_as: Option<&str>, subjects: &Subjects, callee: usize) -> Import {
        let folder = relative(&self.file.folder, &absolute_folder(Path::new(".")).unwrap_or_default());
        let lines =
            subjects.standalone(callee, &folder, false).unwrap_or_else(|| self.python_import(function, known_as));
        Import { lines, passing_changes: subjects.standalone(callee, &folder, true) }
    }

    fn python_import(&self, function: &Function, known_as: Option<&str>) -> String {
        let place = known_as.map_or(function.subject.python_place(), |it| it.rsplit_once(':'));
        let Some((place, name)) = place else {
            let what = known_as.map_or(function.declaration.to_string(), String::from).replace(['\n', '\r'], " ");
            return format!("# f is {what}, as a function of one array");
        };
        python_import(place, name, function.subject.interpreter(), &self.file.folder)
    }
}
