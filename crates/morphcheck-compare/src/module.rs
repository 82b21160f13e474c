//! The functions of one module: load both versions, see what has changed for each, and examine them side by side.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Instant;

use morphcheck::runner;
use morphcheck_discover::{Describer, Given, Signature, python_import};
use morphcheck_formula::{Halt, Problem, Tolerance};
use morphcheck_report::{Command, Compared, Presence, Status, SuiteReport};
use morphcheck_run::Watcher;
use morphcheck_subject::{Builder, RecordedCall, Session, Subject, Subjects, real_path};
use morphcheck_value::Value;

use crate::changes::{Change, Changes};
use crate::difference::Rules;
use crate::examine::{Examined, Key, Task, reached};
use crate::finding::of_interface;
use crate::pair::{Pair, Version};
use crate::request::{Function, Module, NEW, OLD, Plan, Request};
use crate::seeds::plain_signature;
use crate::sources::{Item, Scope};
use crate::{reproduction, selection, signatures};

/// So many changed files of one version are instrumented, the nearest first.
const MOST_FILES: usize = 24;

/// None where a version lacks the function.
type Versions = [Option<Version>; 2];

/// A function, once its versions have loaded.
struct Loaded<'a> {
    function: &'a Function,
    versions: Versions,
    changes: Vec<Change>,
    literals: Vec<Value>,
}

/// The suite's own subjects come first, so that its relations find them.
fn subjects(module: &Module) -> (Vec<(String, Subject)>, Vec<Versions>) {
    let own = module
        .suite
        .iter()
        .flat_map(|suite| suite.callees.iter().map(|it| it.name.clone()).zip(suite.subjects.clone()));
    let is_driven = module.suite.iter().flat_map(|it| &it.relations).any(|it| it.formula.is_driven);
    let mut all = Vec::from_iter(own);
    let mut version = |name: &str, subject: &Subject| {
        let mut add = |subject| {
            all.push((name.to_owned(), subject));
            all.len() - 1
        };
        let callee = add(subject.observed());
        let describer = subject.observed().describer().map(|it| Describer(add(it)));
        let bare = if is_driven && describer.is_some() { add(subject.clone()) } else { callee };
        let (signature, suffix, classes, origin) =
            (Signature::default(), String::new(), Vec::new(), subject.origin().map(|it| (it.0.into(), it.1.into())));
        Version {
            subject: subject.clone(),
            callee,
            bare,
            describer,
            signature,
            origin,
            suffix,
            has_numpy: false,
            is_async: false,
            classes,
        }
    };
    let versions = module
        .functions
        .iter()
        .map(|it| it.subjects.each_ref().map(|own| Some(version(&it.name, own.as_ref()?))))
        .collect();
    (all, versions)
}

/// None if this version lacks the function.
fn described(version: Version, session: &mut Session) -> Result<Option<Version>, Halt> {
    let Some(describer) = version.describer else {
        return Ok(Some(Version {
            signature: plain_signature(session.subjects().native_parameters(version.callee), 1),
            ..version
        }));
    };
    let mut ask = |question| {
        describer
            .ask(session, question, [])?
            .map_err(|words| Halt::from(Problem::new(format!("reading a signature {words}"))))
    };
    let outline = ask("outline")?;
    let text = |name| outline.field(name).and_then(Value::as_text).map(String::from);
    let Some(name) = text("name") else { return Ok(None) };
    let classes = if let Some(Value::Record(it)) = outline.field("classes") { &it.fields[..] } else { &[] };
    Ok(Some(Version {
        signature: Signature::read(&ask("signature")?),
        origin: text("file").and_then(|it| real_path(it.as_ref()).canonicalize().ok()).map(|file| (file, name)),
        suffix: text("suffix").unwrap_or_default(),
        has_numpy: outline.field("has_numpy") == Some(&Value::Bool(true)),
        is_async: outline.field("is_async") == Some(&Value::Bool(true)),
        classes: classes
            .iter()
            .filter_map(|(name, class)| Some((name.as_text()?.into(), class.as_text()?.into())))
            .collect(),
        ..version
    }))
}

/// The definition that a version's name stands for, and where its names lead.
fn entry<'a>(plan: &'a Plan, module: &Module, version: &Version, folders: Vec<PathBuf>) -> (Option<Item>, Scope<'a>) {
    let (subject, sources) = (&version.subject, &plan.sources);
    let folder = subject.folder(&module.file.folder);
    let files = subject
        .files(folder)
        .into_iter()
        .chain(subject.origin().map(|it| it.0.into()))
        .filter(|_| version.describer.is_none());
    let units =
        sources.units(files.collect(), &[vec![folder.into()], subject.mentions(folder)].concat(), subject.is_cpp());
    // A decorator may have hidden where it is defined.
    let item = subject.origin().into_iter().chain(version.origin.iter().map(|it| (&*it.0, &*it.1))).find_map(
        |(file, name)| {
            let name = name.rsplit("::").next().unwrap_or(name);
            let found = sources.file(file, subject.is_cpp()).and_then(|it| it.item(name));
            found
                .or_else(|| units.iter().find_map(|it| it.item(name)))
                .filter(|it| !matches!(it.kind, morphcheck_mutant::definitions::Kind::Import(..)))
        },
    );
    (item, Scope { sources, folders, units })
}

/// What has changed in the code that a function can reach, and the literals there.
fn changes_for(
    plan: &Plan,
    module: &Module,
    versions: [&Version; 2],
    whole: Option<&(Changes, [Vec<Item>; 2])>,
) -> (Vec<Change>, Vec<Value>) {
    let folders = |side: usize| whole.map_or(Vec::new(), |it| it.0.scopes[side].folders.clone());
    let [(old, old_scope), (new, new_scope)] =
        [OLD, NEW].map(|side| entry(plan, module, versions[side], folders(side)));
    let (entries, scopes) = ([old, new], [old_scope, new_scope]);
    let reach = |is_wide| {
        [OLD, NEW].map(|side| entries[side].iter().flat_map(|it| scopes[side].reach(it, is_wide)).collect::<Vec<_>>())
    };
    let (reached, wide) = (reach(false), reach(true));
    let own_roots =
        entries[OLD].as_ref().zip(entries[NEW].as_ref()).map(|(old, new)| [old.0.root.clone(), new.0.root.clone()]);
    let roots = whole.map_or(own_roots.filter(|_| plan.is_one_function), |it| it.0.roots.clone());
    let changes = Changes { scopes, roots, others: wide.clone(), entries, known: Default::default() };
    let (mut found, mut literals) = (Vec::new(), Vec::new());
    for side in [NEW, OLD] {
        found.extend(reached[side].iter().filter_map(|it| changes.of(side, it, &reached[side], true)));
        let others = whole
            .iter()
            .flat_map(|it| &it.1[side])
            .chain(&wide[side])
            .filter(|it| reached[side].iter().all(|own| own.key() != it.key()));
        let mut others = Vec::from_iter(
            others.filter(|it| versions[side].describer.is_some() || it.0.source.language.is_c_family()),
        );
        others.sort_by_key(|it| it.key());
        others.dedup_by_key(|it| it.key());
        found.extend(
            others.into_iter().filter(|it| changes.differs(side, it)).filter_map(|it| changes.of(side, it, &[], false)),
        );
        literals.extend(changes.literals(side, &wide[side]));
    }
    (found, literals)
}

fn load<'a>(
    plan: &Plan,
    module: &'a Module,
    versions: Vec<Versions>,
    sessions: &mut [Session; 2],
) -> Result<Vec<Loaded<'a>>, Halt> {
    let subjects = sessions[OLD].subjects();
    let side = |side: usize, session: &mut Session| {
        let one = |own: &Versions| own[side].clone().map_or(Ok(None), |it| described(it, session));
        versions.iter().map(one).collect::<Result<Vec<_>, Halt>>().map_err(|halt| match halt {
            Halt::Broken(problem) => {
                Problem { message: format!("in the {} version, {}", ["old", "new"][side], problem.message), ..problem }
                    .into()
            }
            other => other,
        })
    };
    let [old, new] = sessions;
    let (olds, news) = std::thread::scope(|scope| {
        let olds = scope.spawn(|| side(OLD, old));
        let news = side(NEW, new);
        (olds.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), news)
    });
    let whole = plan.revision.as_ref().map(|revision| {
        let changes = selection::changes(revision, &plan.sources);
        let items = [OLD, NEW].map(|side| selection::changed_items(revision, &changes, side));
        (changes, items)
    });
    let mut all = Vec::new();
    for ((function, new), old) in module.functions.iter().zip(news?).zip(olds?) {
        let (changes, literals) = old
            .as_ref()
            .zip(new.as_ref())
            .map(|it| changes_for(plan, module, it.into(), whole.as_ref()))
            .unwrap_or_default();
        for (side, version) in [&old, &new].into_iter().enumerate().filter_map(|(side, it)| Some((side, it.as_ref()?)))
        {
            let files = morphcheck::space::distinct(
                changes.iter().filter(|it| it.side == side).map(|it| it.item.0.path.clone()),
            );
            subjects.trace_also(version.callee, files.into_iter().take(MOST_FILES).collect());
        }
        all.push(Loaded { function, versions: [old, new], changes, literals });
    }
    Ok(all)
}

/// Refuses a function that the user has named, where there is nothing to compare.
fn check_named(plan: &Plan, Loaded { function, versions, .. }: &Loaded) -> Result<(), Problem> {
    let missing = versions
        .iter()
        .position(Option::is_none)
        .filter(|_| !plan.is_one_function || versions.iter().all(Option::is_none));
    if let Some(side) = missing {
        let name = function.subjects[side].as_ref().and_then(|it| Some(it.python_place()?.1)).unwrap_or(&function.name);
        return Err(Problem::new(format!("there is no function `{name}`"))
            .help("name it as file.py:function, or a method as file.py:Class.method"));
    }
    let file = versions[NEW].as_ref().filter(|it| it.subject.origin().is_none()).and_then(|it| it.origin.as_ref());
    let is_elsewhere = |file: &PathBuf| {
        plan.revision
            .as_ref()
            .is_some_and(|it| !file.starts_with(&it.checkout) || morphcheck_run::store::files::is_installed(file))
    };
    match file.filter(|it| is_elsewhere(&it.0)) {
        Some((file, _)) => Err(Problem::new(format!(
            "{} comes from {}, which is no file of this repository",
            function.name,
            file.display()
        ))
        .help("name its source as file.py:function, or compare two installed versions with --against-python")),
        None => Ok(()),
    }
}

fn blank(plan: &Plan, module: &Module, function: &Function) -> Examined {
    let [old, new] = plan.labels.clone();
    let (command, compared, seed) =
        (Command::Compare, Some(Compared { old, new, ..Compared::default() }), module.options.seed.unwrap_or(0));
    let report = SuiteReport { name: function.name.clone(), command, compared, seed, ..SuiteReport::default() };
    let file = function.subjects.iter().rev().flatten().find_map(Subject::origin).filter(|_| module.suite.is_none());
    Examined {
        report,
        is_public: function.is_public,
        is_untouched: function.is_untouched,
        file: file.map_or(module.file.name.clone(), |it| plan.shown(it.0)),
        ..Examined::default()
    }
}

/// Says whether the function is new or gone, or has another signature. Returns whether it can be called alike in both.
fn compare_interfaces(task: &Task, versions: &Versions, report: &mut SuiteReport) -> bool {
    let (compared, is_promised) =
        (report.compared.get_or_insert_default(), task.function.is_public && task.plan.is_one_function);
    let import = |subject: &Subject| {
        let (place, name) = subject.python_place()?;
        let place = if place.ends_with(".py") { task.plan.shown(place.as_ref()) } else { place.into() };
        Some(python_import(&place, name, None, &std::env::current_dir().ok()?))
    };
    let [old, new] = match versions {
        [Some(old), Some(new)] => [old, new],
        [None, _] => {
            compared.presence = Presence::New;
            return false;
        }
        [Some(old), None] => {
            compared.presence = Presence::Gone;
            let script = import(&old.subject).unwrap_or_default() + "\n";
            report
                .findings
                .extend(is_promised.then(|| of_interface("gone", "the new version doesn't have it".into(), script)));
            return false;
        }
    };
    let (texts, breach) =
        ([old, new].map(|it| signatures::text(&it.signature)), signatures::breach(&old.signature, &new.signature));
    compared.signatures = Some(texts.clone()).filter(|it| it[OLD] != it[NEW] && task.plan.is_one_function);
    let [then, now] = [old, new].map(|it| import(&it.subject));
    let has_moved = old
        .subject
        .origin()
        .zip(new.subject.origin())
        .is_some_and(|(old, new)| task.plan.shown(old.0) != task.plan.shown(new.0));
    if let Some(then) = then.filter(|_| is_promised && has_moved) {
        let message = format!(
            "it is no longer at its old place, but in {}",
            new.subject.origin().map_or(String::new(), |it| task.plan.shown(it.0))
        );
        report.findings.push(of_interface("gone", message, then + "\n"));
    }
    if let Some((breach, import)) = breach.clone().zip(now).filter(|_| is_promised) {
        report.findings.push(of_interface(
            "signature",
            breach,
            reproduction::of_signature(&import, &old.signature, &new.signature),
        ));
    }
    // The callers of a private function have changed with it, and are compared in its place.
    breach.is_none() || task.function.is_public
}

fn examine<'s>(
    task: &Task,
    loaded: &Loaded,
    (sessions, maker): &mut ([Session<'s>; 2], Session<'s>),
) -> (Examined, Result<(), Halt>) {
    let (began, mut examined) = (Instant::now(), blank(task.plan, task.module, task.function));
    let is_callable = compare_interfaces(task, &loaded.versions, &mut examined.report);
    let [Some(old), Some(new)] = loaded.versions.clone() else { return (examined, Ok(())) };
    let stated = task.module.suite.as_ref().and_then(|it| {
        morphcheck_formula::Setting::parse(&it.file.text).ok()?.optional("tolerance", Tolerance::parse).ok()?
    });
    let rules = Rules {
        tolerance: stated.unwrap_or_default(),
        is_across_languages: old.describer.is_some() != new.describer.is_some(),
    };
    let mut versions = [old, new];
    for side in [OLD, NEW] {
        let (version, other) = (&versions[side], &versions[1 - side].signature);
        if version.subject.is_program() {
            versions[side].signature =
                plain_signature(None, other.parameters.iter().filter(|it| it.is_required).count());
        }
        let subject = &versions[side].subject;
        if subject.origin().is_none() && subject.python_place().is_none() && (side == NEW || !task.plan.is_one_function)
        {
            let is_changed = |file: &PathBuf| {
                task.plan
                    .revision
                    .iter()
                    .any(|it| it.changed.iter().any(|own| file.canonicalize().ok() == Some(it.checkout.join(own))))
            };
            match subject.files(&task.module.file.folder).into_iter().find(is_changed) {
                Some(file) => {
                    examined.open.push(format!("{} has changed, and its lines can't be traced", task.plan.shown(&file)))
                }
                None => examined
                    .report
                    .notes
                    .push("only Python, C and C++ source is traced, so some of its lines may not have run".into()),
            }
        }
    }
    let mut pair = Pair { versions: &versions, sessions, rules, calls: 0 };
    let ending = task.spots(&mut pair).and_then(|spots| {
        examined.spots = spots;
        examined.complaint = versions.iter().any(|it| it.is_async).then(|| "it is a coroutine".into());
        if is_callable && examined.complaint.is_none() { task.examine(&mut pair, maker, &mut examined) } else { Ok(()) }
    });
    (examined.report.calls, examined.report.seconds) = (pair.calls, began.elapsed().as_secs_f64());
    (examined, ending)
}

/// The error is ready to print. Among many functions, those that can't be loaded get it as theirs.
pub fn compare(
    request: &Request,
    plan: &Plan,
    module: &Module,
    recorded: &[RecordedCall],
    mut known: HashSet<Key>,
    watch: Watcher,
) -> Result<Vec<Examined>, String> {
    let halted = |mut examined: Examined, halt: Halt| {
        match halt {
            Halt::Interrupted => {
                (examined.report.status, examined.report.stopped) = (Status::Interrupted, Some("interrupted".into()))
            }
            Halt::Broken(problem) => {
                let span = problem.span.clone().filter(|_| plan.is_named && plan.is_one_function);
                let error = if span.is_some() {
                    module.file.render(&problem)
                } else {
                    morphcheck_report::diagnostic::render(&Problem { span, ..problem }, None)
                };
                if plan.is_named {
                    return Err(error);
                }
                (examined.report.status, examined.report.errors) = (Status::Error, vec![error]);
            }
        }
        Ok(examined)
    };
    let (all, versions) = subjects(module);
    let (folder, options) = (&module.file.folder, &module.options);
    let outcomes = Subjects::prepare(
        all,
        folder,
        options.interpreter(folder),
        module.limits,
        options.simulator,
        &mut Builder::default(),
    )
    .and_then(|subjects| {
        // Each takes a core for each version.
        let count = options.job_count().div_ceil(2).min(module.functions.len()).max(1);
        let mut workers =
            Vec::from_iter((0..count).map(|_| ([subjects.session(), subjects.session()], subjects.session())));
        let loaded = load(plan, module, versions, &mut workers[0].0)?;
        loaded.iter().filter(|_| plan.is_named).try_for_each(|it| check_named(plan, it))?;
        let given = Given { examples: request.examples, set: request.set, recorded, objects: &[] };
        let mut outcomes = Vec::new();
        // The touched ones come first, so that the others needn't strive for lines which those have reached.
        for alike in loaded.chunk_by(|a, b| a.function.is_untouched == b.function.is_untouched) {
            outcomes.extend(runner::map(&mut workers, alike, |worker, it| {
                let Loaded { function, changes, literals, .. } = it;
                let task = Task { request, plan, module, function, given, changes, literals, reached: &known, watch };
                examine(&task, it, worker)
            }));
            known.extend(reached(outcomes.iter().map(|it| &it.0)));
        }
        Ok(outcomes)
    });
    match outcomes {
        Ok(all) => all
            .into_iter()
            .map(|(examined, ending)| if let Err(halt) = ending { halted(examined, halt) } else { Ok(examined) })
            .collect(),
        Err(halt) => {
            let mut whole = blank(plan, module, &module.functions[0]);
            whole.report.name = if plan.is_named { whole.report.name } else { whole.file.clone() };
            Ok(vec![halted(whole, halt)?])
        }
    }
}
