//! A subject as a suite declares it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use morphcheck_formula::{Halt, Key, Problem, Setting, Span, Takes, Vocabulary};

use crate::forms::{ARRAYS, array_kind, forms, takes_lists};
use crate::native::Folders;
use crate::sanitizer::{self, Sanitizer};
use crate::target::{interpreter, python_place, source_files, split_native, split_target};
use crate::{Revision, checkout_around, command, native, outside, python, worker};

#[derive(Clone, Debug)]
pub struct Subject {
    pub(crate) form: Form,
    pub span: Span,
    /// What `mutate` may change, if the suite says.
    pub sources: Vec<PathBuf>,
    /// Arrays go to it as nested lists, and regular nested lists come back as arrays.
    pub(crate) takes_lists: bool,
    /// A command to run first, in the suite's folder.
    pub(crate) build: Option<Vec<String>>,
    pub(crate) sanitize: Vec<Sanitizer>,
    /// The revision that it is taken from, and the suite's folder there.
    pub(crate) earlier: Option<(Arc<Revision>, PathBuf)>,
}

#[derive(Clone, Debug)]
pub(crate) enum Form {
    Python(python::Function),
    Native(Box<native::Program>),
    Command(command::Command),
    Worker(worker::Program),
    Outside(outside::Program),
}

impl Form {
    /// The program that each call starts, if its name is fixed.
    pub fn program(&self) -> Option<&str> {
        command::literal(self.templates().first()?)
    }

    /// The words of a program that each call starts, with their placeholders.
    fn templates(&self) -> &[Vec<command::Piece>] {
        match self {
            Self::Command(command) => &command.words,
            Self::Outside(program) => &program.words,
            _ => &[],
        }
    }
}

/// How a change to its sources reaches a subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Making {
    Imported,
    /// By morphcheck's own call of the compiler.
    Compiled,
    /// By its `build` command.
    Built,
    /// A command or a worker that reads them itself, if at all.
    Run,
    /// Not at all: a library that nothing builds.
    Fixed,
}

impl Subject {
    pub const TARGET: Takes = Takes::Matching(".:.");
    pub const TAKES: Takes = Takes::Shared("subject", &Takes::Either(&[Self::TARGET, Takes::KindsOf(forms)]));

    fn new(form: Form, target: &Setting) -> Self {
        Self {
            form,
            span: target.span.clone(),
            sources: Vec::new(),
            takes_lists: false,
            build: None,
            sanitize: Vec::new(),
            earlier: None,
        }
    }

    /// `folder` is absolute.
    pub fn parse(setting: &Setting, folder: &Path, vocabulary: Vocabulary) -> Result<Self, Problem> {
        let Some(name) = setting.get("revision") else {
            return Self::parse_in(setting, Folders { own: folder, suite: folder, top: None }, vocabulary);
        };
        // The path stays the same from run to run, so that a journal or a shard finds the same files.
        match Revision::export(name.text()?, folder, &folder.join(".morphcheck/revisions")) {
            Ok(revision) => Self::parse_at(setting, folder, &Arc::new(revision), vocabulary),
            Err(Halt::Broken(problem)) => Err(problem.at(&name.span)),
            Err(Halt::Interrupted) => Err(name.problem("interrupted")),
        }
    }

    /// As it was at a revision, whatever its own `revision` says.
    pub fn parse_at(
        setting: &Setting,
        folder: &Path,
        revision: &Arc<Revision>,
        vocabulary: Vocabulary,
    ) -> Result<Self, Problem> {
        let then = revision.moved(folder);
        let at_revision = |it: Problem| Problem { message: format!("{} at {}", it.message, revision.name), ..it };
        // The suite may be newer than its subject.
        std::fs::create_dir_all(&then).map_err(|error| setting.problem(error.to_string()))?;
        let mut subject =
            Self::parse_in(setting, Folders { own: &then, suite: folder, top: Some(&revision.tree) }, vocabulary)
                .map_err(at_revision)?;
        // A path that was written in full still names the checkout's file.
        let moved = |path: &Path| if path.starts_with(&revision.tree) { path.into() } else { revision.moved(path) };
        subject = subject.relocated(&moved);
        if let Form::Python(function) = &mut subject.form {
            function.place = function.file().map_or(function.place.clone(), |it| moved(it).to_string_lossy().into());
            function.revision = Some(revision.clone());
        }
        Ok(Self { earlier: Some((revision.clone(), then)), ..subject })
    }

    fn parse_in(setting: &Setting, folders: Folders, vocabulary: Vocabulary) -> Result<Self, Problem> {
        let Folders { own: folder, suite, .. } = folders;
        if let Some(text) = setting.as_text() {
            let place = split_native(text).map(|it| folder.join(it.0)).filter(|it| it.is_file());
            if let Some(kind) = place.and_then(|it| native::kind_of(&it)) {
                let program = native::Program::parse(kind, [setting; 2], folders, Vec::new(), vocabulary)?;
                return Ok(Self::new(Form::Native(program.into()), setting));
            }
            return Ok(Self::new(python_function(setting, setting, folder, None, vocabulary)?, setting));
        }
        setting.entries().map_err(|_| setting.expected("\"file.py:function\" or a table"))?;
        let kind = setting.kind("form of subject", &Vec::from_iter(forms(vocabulary).iter().map(Vec::as_slice)))?;
        let mut sources = setting.optional("sources", |patterns| source_files(patterns, folder))?.unwrap_or_default();
        let target = setting.require(kind)?;
        let form = match kind {
            "python" => {
                let interpreter = setting.optional("interpreter", |it| interpreter(it, suite))?;
                python_function(target, setting, folder, interpreter, vocabulary)?
            }
            "command" => Form::Command(command::Command::parse(setting, vocabulary)?),
            "worker" => Form::Worker(worker::Program::parse(setting)?),
            "c" | "cpp" | "library" => {
                let program = native::Program::parse(kind, [setting, target], folders, sources.clone(), vocabulary)?;
                if let Some(target) = program.cmake().filter(|_| sources.is_empty()) {
                    sources.extend(program.origin().map(|it| it.0.to_owned()).into_iter().chain(target.own_sources()));
                }
                Form::Native(program.into())
            }
            _ => Form::Outside(outside::Program::parse(kind, setting, vocabulary)?),
        };
        let build = setting.optional("build", |build| match build.as_text() {
            Some(line) => Ok(vec!["sh".into(), "-c".into(), line.into()]),
            None => build.texts(),
        })?;
        Ok(Self {
            sources,
            takes_lists: takes_lists(setting)?,
            build,
            sanitize: sanitizer::parse(setting)?,
            ..Self::new(form, target)
        })
    }

    /// The keys that say in which classes a Python function gets its arguments.
    pub fn class_keys(vocabulary: Vocabulary) -> impl Iterator<Item = Key> {
        [ARRAYS].into_iter().chain(vocabulary.kinds().filter_map(|kind| kind.libraries.map(|it| it.0)))
    }

    /// The `python` and those keys, of a table that has others too.
    pub fn parse_python(table: &Setting, folder: &Path, vocabulary: Vocabulary) -> Result<Self, Problem> {
        let target = table.require("python")?;
        let form = python_function(target, table, folder, None, vocabulary)?;
        Ok(Self { takes_lists: takes_lists(table)?, ..Self::new(form, target) })
    }

    /// A function that returns the names of a Python module's public functions.
    pub fn listing(module: &Setting, folder: &Path) -> Result<Self, Problem> {
        let place = python_place(module.text()?, folder, &module.span)?;
        let function = python::Function { place, name: "*".into(), ..Default::default() };
        Ok(Self::new(Form::Python(function), module))
    }

    /// A function that answers questions about this one, if it is Python. `describing/describer.py` has them.
    pub fn describer(&self) -> Option<Self> {
        let function = self.python()?;
        let form =
            Form::Python(python::Function { name: format!("?{}", function.name), arrays: None, ..function.clone() });
        Some(Self { form, takes_lists: false, ..self.clone() })
    }

    /// A Python function as `compare` calls it, which may be missing. `describing/observer.py` says how it answers.
    pub fn observed(&self) -> Self {
        self.with_python(|function| function.name.insert(0, '!'))
    }

    /// Another function of its Python module.
    pub fn sibling(&self, name: &str) -> Self {
        self.with_python(|function| function.name = name.into())
    }

    pub fn in_interpreter(&self, interpreter: &Path) -> Self {
        self.with_python(|function| function.interpreter = Some(interpreter.into()))
    }

    fn with_python(&self, change: impl FnOnce(&mut python::Function)) -> Self {
        let mut subject = self.clone();
        if let Form::Python(function) = &mut subject.form {
            change(function);
        }
        subject
    }

    /// A function that returns the values of a `python` input. An expression sees the names of `beside`'s module.
    pub fn values(
        input: &Setting,
        beside: Option<&Self>,
        folder: &Path,
        vocabulary: Vocabulary,
    ) -> Result<Self, Problem> {
        let is_place = |place: &str| place.chars().all(|letter| letter.is_alphanumeric() || "_./-".contains(letter));
        let named = split_target(input, "").ok().filter(|(place, _)| is_place(place) && *place != "lambda");
        let beside = beside.and_then(Self::python);
        let (place, expression) = match named {
            Some((place, name)) => (python_place(place, folder, &input.span)?, name),
            None => (beside.map_or("builtins".into(), |it| it.place.clone()), input.text()?),
        };
        let (name, interpreter) = (format!("={expression}"), beside.and_then(|it| it.interpreter.clone()));
        let function =
            python::Function { place, name, interpreter, builders: vocabulary.python(), ..Default::default() };
        Ok(Self::new(Form::Python(function), input))
    }

    /// The file or module of a Python function, and its name there.
    pub fn python_place(&self) -> Option<(&str, &str)> {
        self.python().map(|function| (&*function.place, &*function.name))
    }

    /// The Python that it names for itself.
    pub fn interpreter(&self) -> Option<&Path> {
        self.python()?.interpreter.as_deref()
    }

    pub fn revision(&self) -> Option<&Revision> {
        self.earlier.as_ref().map(|it| &*it.0)
    }

    /// Where it is built and run, given the suite's folder.
    pub fn folder<'a>(&'a self, suite: &'a Path) -> &'a Path {
        self.earlier.as_ref().map_or(suite, |it| &it.1)
    }

    pub(crate) fn python(&self) -> Option<&python::Function> {
        if let Form::Python(function) = &self.form { Some(function) } else { None }
    }

    pub fn takes_lists(&self) -> bool {
        self.takes_lists
    }

    pub fn with_lists(&self) -> Self {
        Self { takes_lists: true, ..self.clone() }
    }

    /// `given` names what a Python function's parameters get, and says whether each is a subject or a helper.
    pub fn into_relation(mut self, given: Vec<(String, bool)>) -> Self {
        if let Form::Python(function) = &mut self.form {
            function.relation = Some(given);
        }
        self
    }

    pub fn making(&self) -> Making {
        match &self.form {
            Form::Python(_) => Making::Imported,
            _ if self.build.is_some() => Making::Built,
            Form::Native(program) if program.is_compiled() => Making::Compiled,
            Form::Native(_) => Making::Fixed,
            _ => Making::Run,
        }
    }

    /// The file and the function, if the suite names both.
    pub fn origin(&self) -> Option<(&Path, &str)> {
        match &self.form {
            Form::Python(function) => Some((function.file()?, &function.name)),
            Form::Native(program) => program.origin(),
            _ => None,
        }
    }

    /// A function's name and file, or the fixed words of a program.
    pub fn declared_as(&self) -> (String, Option<&Path>) {
        let word = |word: &Vec<command::Piece>| command::literal(word).unwrap_or("…").to_owned();
        match &self.form {
            Form::Python(function) if function.file().is_none() => {
                (format!("{}:{}", function.place, function.name), None)
            }
            Form::Python(function) => (function.name.clone(), function.file()),
            Form::Native(program) => (program.name().into(), Some(program.file())),
            Form::Worker(program) => (format!("`{}`", program.words.join(" ")), None),
            form => (format!("`{}`", Vec::from_iter(form.templates().iter().map(word)).join(" ")), None),
        }
    }

    /// The files that the suite names for it, apart from those that its `build` makes.
    pub fn files(&self, folder: &Path) -> Vec<PathBuf> {
        let folder = self.folder(folder);
        let named = match &self.form {
            _ if self.build.is_some() => Vec::new(),
            Form::Python(function) => vec![function.place.clone().into()],
            Form::Native(program) => {
                program.cmake().into_iter().flat_map(|it| it.files()).chain([program.file().into()]).collect()
            }
            Form::Worker(program) => program.words.iter().map(PathBuf::from).collect(),
            form => form.templates().iter().filter_map(|word| command::literal(word)).map(PathBuf::from).collect(),
        };
        let all = named.into_iter().map(|it: PathBuf| folder.join(it)).filter(|it| it.is_file());
        all.chain(self.sources.iter().cloned()).chain(self.origin().map(|it| it.0.into())).collect()
    }

    /// What the words of its `build` and `flags` would name, if they were the project's paths; and where CMake looks for headers.
    pub fn mentions(&self, folder: &Path) -> Vec<PathBuf> {
        let flags = if let Form::Native(program) = &self.form { program.flags() } else { &[] };
        let target = if let Form::Native(program) = &self.form { program.cmake() } else { None };
        let included = target.into_iter().flat_map(|it| it.include_folders());
        let words = self.build.iter().flatten().chain(flags).flat_map(|it| it.split([' ', '=', ';', '\'', '"']));
        let paths = words.map(|it| Path::new(it.strip_prefix("-I").unwrap_or(it)));
        let top = self.revision().map_or_else(|| checkout_around(folder).unwrap_or(folder), |it| &it.tree);
        let is_own = |it: &&Path| (it.is_relative() && *it != Path::new("")) || it.starts_with(top);
        paths.filter(is_own).map(|it| folder.join(it)).chain(included).collect()
    }

    /// A native function that is told of no channels gets images of so many packed.
    pub fn imply_channels(&mut self, count: usize) {
        if let Form::Native(program) = &mut self.form {
            program.implied_channels = Some(count);
        }
    }

    /// A native function whose return value is part of its result, unless the suite says that it is ignored.
    pub fn with_return_value(mut self) -> Self {
        if let Form::Native(program) = &mut self.form {
            program.is_return_wanted = true;
        }
        self
    }

    pub fn is_cpp(&self) -> bool {
        matches!(&self.form, Form::Native(program) if program.is_cpp())
    }

    /// A library's pointers carry no type, so it would read the bytes of any dtype without complaint.
    pub fn is_untyped(&self) -> bool {
        matches!(&self.form, Form::Native(program) if program.is_untyped())
    }

    /// Whether it runs by the clock, so that each call is slow and no two are alike.
    pub fn is_timed(&self) -> bool {
        matches!(&self.form, Form::Outside(program) if program.runner.is_timed())
    }

    /// Whether it talks to morphcheck through sockets.
    pub fn needs_network(&self) -> bool {
        matches!(self.form, Form::Outside(_))
    }

    /// Whether it is a whole program of the user's, and not a function in one of our hosts.
    pub fn is_program(&self) -> bool {
        !matches!(self.form, Form::Python(_) | Form::Native(_))
    }

    /// Whether each call starts a process.
    pub fn is_command(&self) -> bool {
        matches!(self.form, Form::Command(_) | Form::Outside(_))
    }

    /// The same subject in a copy of its files. A Python function stays where it is.
    pub fn relocated(&self, moved: &dyn Fn(&Path) -> PathBuf) -> Self {
        let mut subject = self.clone();
        if let (Form::Native(program), None) = (&mut subject.form, &self.earlier) {
            program.relocate(moved);
        }
        subject
    }
}

/// `setting` is the target, and `table` has the keys beside it.
fn python_function(
    setting: &Setting,
    table: &Setting,
    folder: &Path,
    interpreter: Option<PathBuf>,
    vocabulary: Vocabulary,
) -> Result<Form, Problem> {
    let (place, name) = split_target(setting, "file.py:function")?;
    let place = python_place(place, folder, &setting.span)?;
    let mut libraries = Vec::new();
    for (kind, (key, choices)) in vocabulary.kinds().filter_map(|kind| Some((kind.name, kind.libraries?))) {
        let choices = Vec::from_iter(choices.iter().map(|&library| (library, (kind, library))));
        libraries.extend(table.optional(key.name, |it| it.choice("library", &choices))?);
    }
    let (name, arrays, builders) = (name.into(), array_kind(table)?, vocabulary.python());
    Ok(Form::Python(python::Function { place, name, arrays, libraries, builders, interpreter, ..Default::default() }))
}
