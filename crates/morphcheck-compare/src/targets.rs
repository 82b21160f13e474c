//! From the command line's targets to the functions that are compared.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use morphcheck_formula::text::quoted;
use morphcheck_formula::{Call, Caller, Halt, Problem, Setting};
use morphcheck_report::diagnostic;
use morphcheck_subject::{Builder, Revision, Subject, Subjects, system_error};
use morphcheck_suite::file::absolute_folder;
use morphcheck_suite::{Purpose, Suite, SuiteFile, find_suites};
use morphcheck_value::Value;

use crate::request::{Function, Module, Plan, Request, Versions};
use crate::selection::{self, Chosen, is_public};
use crate::sources::Sources;

/// Its message is ready to print, as is that of every error here.
fn rendered(halt: impl Into<Halt>, file: Option<&SuiteFile>) -> Halt {
    match (halt.into(), file) {
        (Halt::Broken(problem), Some(file)) if problem.span.is_some() => Problem::new(file.render(&problem)).into(),
        (Halt::Broken(problem), _) => Problem::new(diagnostic::render(&Problem { span: None, ..problem }, None)).into(),
        (other, _) => other,
    }
}

fn refusal(message: impl Into<String>, help: &str) -> Halt {
    rendered(Problem::new(message).help(help), None)
}

/// The suite in a target, and the one subject of it that is meant.
fn split_suite(target: &str) -> Option<(&str, Option<&str>)> {
    let named = target.rsplit_once(':').filter(|it| it.0.ends_with(".toml")).map(|(path, name)| (path, Some(name)));
    named.or(target.ends_with(".toml").then_some((target, None))).filter(|_| !target.starts_with('{'))
}

/// A module with no functions yet, and the declarations of the subjects that a target stands for.
struct Declared {
    module: Module,
    subjects: Vec<(String, Setting, Option<usize>)>,
}

impl Declared {
    fn of_suite(path: &Path, wanted: Option<&str>, request: &Request) -> Result<Self, Halt> {
        let file = SuiteFile::read(path).map_err(|it| rendered(it, None))?;
        let suite =
            Suite::load(file.clone(), request.vocabulary, &request.options, Purpose::Compare).map_err(Problem::new)?;
        let entries = Setting::parse(&file.text).and_then(|root| Ok(root.require("subject")?.entries()?.to_vec()));
        let entries = entries.map_err(|it| rendered(it, Some(&file)))?;
        let is_meant =
            |at: usize| wanted.map_or(suite.subjects[at].revision().is_none(), |name| entries[at].key == name);
        let subjects = Vec::from_iter(
            (0..entries.len())
                .filter(|&at| is_meant(at))
                .map(|at| (entries[at].key.clone(), entries[at].value.clone(), Some(at))),
        );
        if let (Some(name), true) = (wanted, subjects.is_empty()) {
            return Err(rendered(Problem::unknown("subject", name, entries.iter().map(|it| it.key.as_str())), None));
        }
        if suite.network.is_some() {
            return Err(refusal(
                format!("{} has a network, and `compare` takes functions", path.display()),
                "use `check`",
            ));
        }
        let (limits, options) = (suite.limits, suite.options.clone());
        Ok(Self { module: Module { file, functions: Vec::new(), suite: Some(suite), limits, options }, subjects })
    }

    fn of(target: &str, request: &Request) -> Result<Self, Halt> {
        if let Some((path, name)) = split_suite(target) {
            return Self::of_suite(path.as_ref(), name, request);
        }
        let declaration = if target.starts_with('{') { target.into() } else { quoted(target) };
        let file = SuiteFile::here(target, format!("subject.f = {declaration}\n")).map_err(|it| rendered(it, None))?;
        let setting = Setting::parse(&file.text).and_then(|root| root.require("subject")?.require("f").cloned());
        let subjects = vec![(String::new(), setting.map_err(|it| rendered(it, Some(&file)))?, None)];
        let module = Module {
            file,
            functions: Vec::new(),
            suite: None,
            limits: Default::default(),
            options: request.options.clone(),
        };
        Ok(Self { module, subjects })
    }

    fn parse(&self, setting: &Setting, request: &Request) -> Result<Subject, Halt> {
        Subject::parse(setting, &self.module.file.folder, request.vocabulary)
            .map_err(|it| rendered(it, Some(&self.module.file)))
    }

    /// `old` makes the old version from a subject's declaration and the new one.
    fn with_old(
        mut self,
        request: &Request,
        old: impl Fn(&Setting, &Subject, &Path) -> Result<Option<Subject>, Problem>,
    ) -> Result<Module, Halt> {
        for (name, setting, callee) in &self.subjects {
            let new = self.parse(setting, request)?;
            let old =
                old(setting, &new, &self.module.file.folder).map_err(|it| rendered(it, Some(&self.module.file)))?;
            let name = if name.is_empty() { own_name(&new) } else { name.clone() };
            self.module.functions.push(Function {
                name,
                subjects: [old, Some(new)],
                callee: *callee,
                is_public: true,
                is_untouched: false,
            });
        }
        Ok(self.module)
    }
}

fn own_name(subject: &Subject) -> String {
    subject.python_place().map(|it| it.1).or(subject.origin().map(|it| it.1)).unwrap_or("f").into()
}

fn is_function(target: &str) -> bool {
    target.starts_with('{') || target.contains(':')
}

/// The file or the folder that a module of this project is, if it lies in a usual place.
fn local_module(name: &str, folders: [&Path; 2]) -> Option<PathBuf> {
    let places =
        folders.into_iter().flat_map(|it| [it.to_owned(), it.join("src")]).map(|it| it.join(name.replace('.', "/")));
    places.flat_map(|it| [it.join("__init__.py"), it.with_extension("py")]).find(|it| it.is_file())
}

/// None if the subject's own file is not there yet.
fn at_revision(
    setting: &Setting,
    new: &Subject,
    folder: &Path,
    revision: &Arc<Revision>,
    request: &Request,
) -> Result<Option<Subject>, Problem> {
    let own = new.origin().map(|it| it.0.canonicalize().unwrap_or(it.0.into()));
    if own.as_ref().is_some_and(|it| !it.starts_with(&revision.checkout)) {
        return Err(setting.problem("this file is not in the repository, so it has no other revision"));
    }
    let is_there = own.is_none_or(|it| revision.moved(&it).exists());
    is_there.then(|| Subject::parse_at(setting, folder, revision, request.vocabulary)).transpose()
}

fn of_chosen(chosen: &[Chosen], revision: &Arc<Revision>, request: &Request) -> Result<Module, Halt> {
    let here = absolute_folder(Path::new("."))?;
    let shown = chosen[0]
        .files
        .each_ref()
        .map(|it| morphcheck_discover::relative(&revision.checkout.join(it), &here).display().to_string());
    let declared = Declared::of(&format!("{}:f", shown[1]), request)?;
    let setting = |side: usize| Setting {
        span: declared.subjects[0].1.span.clone(),
        ..serde_json::json!(format!("{}:f", shown[side])).into()
    };
    let old = revision
        .tree
        .join(&chosen[0].files[0])
        .is_file()
        .then(|| Subject::parse_at(&setting(0), &here, revision, request.vocabulary));
    let new = Path::new(&shown[1]).is_file().then(|| declared.parse(&setting(1), request));
    let subjects = [old.transpose().map_err(|it| rendered(it, None))?, new.transpose()?];
    let function = |it: &Chosen| {
        let subjects = subjects.each_ref().map(|own| Some(own.as_ref()?.sibling(&it.name)));
        Function {
            name: it.name.clone(),
            subjects,
            callee: None,
            is_public: is_public(&it.name),
            is_untouched: it.is_untouched,
        }
    };
    Ok(Module { functions: chosen.iter().map(function).collect(), ..declared.module })
}

/// The subjects of the suites here that aren't Python, and that are built from a changed file. Their files are taken
/// off `unwatched`.
fn of_suites(
    unwatched: &mut Vec<PathBuf>,
    revision: &Arc<Revision>,
    sources: &Sources,
    request: &Request,
) -> Result<Vec<Module>, Halt> {
    let (changed, mut modules, mut known) =
        (Vec::from_iter(unwatched.iter().map(|it| revision.checkout.join(it))), Vec::new(), Vec::new());
    for path in find_suites(Path::new(".")).unwrap_or_default().iter().filter(|_| !changed.is_empty()) {
        let Ok(mut declared) = Declared::of_suite(path, None, request) else { continue };
        let Some(suite) = &declared.module.suite else { continue };
        declared.subjects.retain(|(_, setting, callee)| {
            let subject = &suite.subjects[callee.unwrap_or(0)];
            let mut files = Vec::from_iter(subject.files(&suite.file.folder).iter().flat_map(|it| it.canonicalize()));
            let folders = [vec![suite.file.folder.clone()], subject.mentions(&suite.file.folder)].concat();
            files.extend(sources.units(files.clone(), &folders, subject.is_cpp()).iter().map(|it| it.path.clone()));
            let key = (suite.file.folder.clone(), setting.to_string());
            let is_wanted = subject.python_place().is_none()
                && files.iter().any(|it| changed.contains(it))
                && !known.contains(&key);
            unwatched.retain(|it| !is_wanted || !files.contains(&revision.checkout.join(it)));
            known.push(key);
            is_wanted
        });
        if !declared.subjects.is_empty() {
            modules.push(
                declared
                    .with_old(request, |setting, new, folder| at_revision(setting, new, folder, revision, request))?,
            );
        }
    }
    Ok(modules)
}

fn against_revision(target: Option<&str>, name: &str, request: &Request, plan: Plan) -> Result<Plan, Halt> {
    let (here, store) = (
        absolute_folder(Path::new("."))?,
        tempfile::Builder::new().prefix("morphcheck-").tempdir().map_err(system_error)?,
    );
    // The repository is the one around the target's file, if it names any.
    let file = target.map(|it| here.join(it.rsplit_once(':').map_or(it, |it| it.0))).filter(|it| it.exists());
    let folder = file.as_deref().and_then(|it| if it.is_dir() { Some(it) } else { it.parent() }).unwrap_or(&here);
    let revision = Arc::new(Revision::export(name, folder, store.path()).map_err(|it| rendered(it, None))?);
    let labels = [name.to_owned(), "the working tree".into()];
    let mut plan = Plan { labels, revision: Some(revision.clone()), _store: Some(store), ..plan };
    if let Some(target) = target.filter(|it| is_function(it) || split_suite(it).is_some()) {
        // A module that is installed as a copy would be the same in both versions.
        let local = target
            .split_once(':')
            .and_then(|(module, name)| Some((local_module(module, [&here, &revision.checkout])?, name)));
        let target = local.map_or(target.into(), |(file, name)| {
            format!("{}:{name}", morphcheck_discover::relative(&file, &here).display())
        });
        plan.modules = vec![
            Declared::of(&target, request)?
                .with_old(request, |setting, new, folder| at_revision(setting, new, folder, &revision, request))?,
        ];
        return Ok(plan);
    }
    let module = || {
        Some(local_module(target?, [&here, &revision.checkout])?)
            .map(|it| if it.ends_with("__init__.py") { it.with_file_name("") } else { it })
    };
    let within = match (target, file.or_else(module)) {
        (None, _) => PathBuf::new(),
        (_, Some(path))
            if let Ok(within) = path.canonicalize().map_err(system_error)?.strip_prefix(&revision.checkout) =>
        {
            within.into()
        }
        (Some(target), _) => {
            return Err(refusal(
                format!("the repository has no file, folder or module {target}"),
                "name a function as file.py:name",
            ));
        }
    };
    let chosen = selection::select(&revision, &plan.sources, &within).map_err(|it| rendered(it, None))?;
    plan.modules = chosen
        .chunk_by(|a, b| a.files == b.files)
        .map(|it| of_chosen(it, &revision, request))
        .collect::<Result<_, _>>()?;
    plan.modules.sort_by_key(|it| it.functions.iter().all(|it| it.is_untouched));
    plan.unwatched = selection::other_files(&revision, &within);
    plan.modules.extend(of_suites(&mut plan.unwatched, &revision, &plan.sources, request)?);
    Ok(Plan { is_named: false, ..plan })
}

/// The public functions that a Python module has in either interpreter.
fn members(declared: Declared, interpreter: &Path) -> Result<Module, Halt> {
    let (Declared { mut module, subjects }, mut names) = (declared, std::collections::BTreeSet::new());
    let (folder, file) = (&module.file.folder, Some(&module.file));
    let new = Subject::listing(&subjects[0].1, folder).map_err(|it| rendered(it, file))?;
    let versions = [new.in_interpreter(interpreter), new];
    for listing in versions.clone() {
        let subjects = Subjects::prepare(
            vec![("f".into(), listing)],
            folder,
            module.options.interpreter(folder),
            module.limits,
            None,
            &mut Builder::default(),
        );
        let listed = subjects.and_then(|it| it.session().result(Call::default())).map_err(|it| rendered(it, file))?;
        names.extend(listed.iter().flat_map(Value::parts).filter_map(Value::as_text).map(String::from));
    }
    let function = |name: String| Function {
        subjects: versions.each_ref().map(|it| Some(it.sibling(&name))),
        name,
        callee: None,
        is_public: true,
        is_untouched: false,
    };
    module.functions = names.into_iter().map(function).collect();
    Ok(module)
}

fn against_interpreter(target: &str, interpreter: &Path, request: &Request, plan: Plan) -> Result<Plan, Halt> {
    if interpreter.components().count() > 1 && !interpreter.is_file() {
        return Err(refusal(
            format!("there is no interpreter {}", interpreter.display()),
            "name a Python, as in old/bin/python",
        ));
    }
    let (declared, is_named) = (Declared::of(target, request)?, is_function(target) || split_suite(target).is_some());
    let old = |setting: &Setting, new: &Subject, _: &Path| match new.python_place() {
        Some(_) => Ok(Some(new.in_interpreter(interpreter))),
        None => Err(setting.problem("--against-python is for Python functions")),
    };
    let module = if is_named { declared.with_old(request, old)? } else { members(declared, interpreter)? };
    let labels =
        [interpreter, &module.options.interpreter(&module.file.folder)].map(morphcheck_run::store::files::shown);
    Ok(Plan { labels, modules: vec![module], is_named, ..plan })
}

fn of_two(targets: [&str; 2], request: &Request, plan: Plan) -> Result<Plan, Halt> {
    let one = |target: &str| {
        let declared = Declared::of(target, request)?;
        match &declared.subjects[..] {
            [(_, setting, _)] if is_function(target) || declared.module.suite.is_some() => {
                Ok((declared.parse(setting, request)?, declared))
            }
            _ => Err(refusal(
                format!("{target} is not one function"),
                "write file.py:name, module:name or suite.morph.toml:subject",
            )),
        }
    };
    let [(old, first), (new, second)] = [one(targets[0])?, one(targets[1])?];
    let name = Some(second.subjects[0].0.clone()).filter(|it| !it.is_empty()).unwrap_or(own_name(&new));
    // A suite gives the inputs.
    let Declared { module, subjects } = if first.module.suite.is_some() { first } else { second };
    let functions = vec![Function {
        name,
        subjects: [Some(old), Some(new)],
        callee: subjects[0].2,
        is_public: true,
        is_untouched: false,
    }];
    Ok(Plan {
        labels: targets.map(String::from),
        modules: vec![Module { functions, ..module }],
        is_one_function: false,
        ..plan
    })
}

/// The message of its error is ready to print.
pub fn plan(request: &Request) -> Result<Plan, Halt> {
    let (labels, modules, sources, revision, unwatched, _store) = Default::default();
    let plan = Plan { labels, modules, sources, revision, is_named: true, is_one_function: true, unwatched, _store };
    let plan = match &request.versions {
        Versions::Revision(target, name) => against_revision(target.map(str::trim), name, request, plan)?,
        Versions::Interpreters(target, interpreter) => against_interpreter(target.trim(), interpreter, request, plan)?,
        Versions::Functions(targets) => of_two(targets.map(str::trim), request, plan)?,
    };
    let functions = || plan.modules.iter().flat_map(|it| &it.functions);
    let is_given_calls = !request.examples.is_empty() || !request.set.is_empty() || request.calls.is_some();
    if !request.examples.is_empty() && (!plan.is_named || functions().count() > 1) {
        return Err(refusal("--example is a call of one function", "name it, as in file.py:function"));
    }
    let takes_calls =
        |it: &Function| it.callee.is_none() && it.subjects.iter().flatten().any(|it| it.python_place().is_some());
    if is_given_calls && plan.is_named && !functions().all(takes_calls) {
        return Err(refusal(
            "--example, --calls and --set are for Python functions",
            "a suite's [inputs] say what any other gets",
        ));
    }
    Ok(plan)
}
