//! Loads both versions of a module's functions, and sees what has changed for each.

use std::path::PathBuf;

use morphcheck_discover::{Describer, Signature};
use morphcheck_formula::{Halt, Problem};
use morphcheck_subject::{Session, Subject, real_path};
use morphcheck_value::Value;

use crate::changes::{Change, Changes, Clues};
use crate::pair::Version;
use crate::request::{Function, Module, NEW, OLD, Plan};
use crate::selection;
use crate::sources::{Item, Scope};
use crate::tables::changed_keys;

/// So many changed files of one version are instrumented, the nearest first.
const MOST_FILES: usize = 24;

/// None where a version lacks the function.
type Versions = [Option<Version>; 2];

/// A function, once its versions have loaded.
pub struct Loaded<'a> {
    pub function: &'a Function,
    pub versions: Versions,
    pub changes: Vec<Change>,
    pub clues: Clues,
}

/// The suite's own subjects come first, so that its relations find them.
pub fn subjects(module: &Module) -> (Vec<(String, Subject)>, Vec<Versions>) {
    let own = module
        .suite
        .iter()
        .flat_map(|suite| suite.callees.iter().map(|it| it.name.clone()).zip(suite.subjects.clone()));
    let is_driven = module.suite.iter().flat_map(|it| &it.relations).any(|it| it.formula.is_driven);
    let mut all = Vec::from_iter(own);
    let mut version = |name: &str, subject: &Subject, has_two_revisions: bool| {
        let mut add = |subject| {
            all.push((name.to_owned(), subject));
            all.len() - 1
        };
        // Another function, such as a Python reference, may well lack the status that this one returns.
        let callee = add(if has_two_revisions { subject.observed().with_return_value() } else { subject.observed() });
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
            errors: Value::None,
            classes,
        }
    };
    let versions = module
        .functions
        .iter()
        .map(|it| {
            let has_two_revisions = it.subjects.iter().flatten().any(|own| own.revision().is_some())
                && it.subjects.iter().flatten().all(|own| own.python_place().is_none() && !own.is_program());
            it.subjects.each_ref().map(|own| Some(version(&it.name, own.as_ref()?, has_two_revisions)))
        })
        .collect();
    (all, versions)
}

/// None if this version lacks the function.
fn described(version: Version, session: &mut Session) -> Result<Option<Version>, Halt> {
    let Some(describer) = version.describer else {
        return Ok(Some(Version {
            signature: session
                .subjects()
                .native_parameters(version.callee)
                .map_or(Signature::unnamed(1), |all| Signature::of_names(all.into_iter().map(|it| it.name))),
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
        errors: outline.field("errors").cloned().unwrap_or_default(),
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

/// What has changed in the code that a function can reach, and the values there.
fn changes_for(
    plan: &Plan,
    module: &Module,
    versions: [&Version; 2],
    whole: Option<&(Changes, [Vec<Item>; 2])>,
) -> (Vec<Change>, Clues) {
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
    let (mut found, mut clues) = (Vec::new(), Clues::default());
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
        clues.keys.extend(wide[side].iter().flat_map(|it| changed_keys(&changes, side, it)));
        clues.literals.extend(changes.literals(side, &wide[side]));
    }
    (found, clues)
}

/// The inner error is for a module that neither version can load here, and that the user hasn't named.
pub fn load<'a>(
    plan: &Plan,
    module: &'a Module,
    versions: Vec<Versions>,
    sessions: &mut [Session; 2],
) -> Result<Result<Vec<Loaded<'a>>, Problem>, Halt> {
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
    if let (Err(Halt::Broken(_)), Err(Halt::Broken(problem)), false) = (&olds, &news, plan.is_named) {
        return Ok(Err(problem.clone()));
    }
    let whole = plan.revision.as_ref().map(|revision| {
        let changes = selection::changes(revision, &plan.sources);
        let items = [OLD, NEW].map(|side| selection::changed_items(revision, &changes, side));
        (changes, items)
    });
    let mut all = Vec::new();
    for ((function, new), old) in module.functions.iter().zip(news?).zip(olds?) {
        let (changes, clues) = old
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
        // What has only been chosen to see that its module loads, or is no function after all.
        if plan.is_named || old.is_some() || new.is_some() {
            all.push(Loaded { function, versions: [old, new], changes, clues });
        }
    }
    Ok(Ok(all))
}
