//! `--write`: what holds, as a short suite that `check` has just passed.

use std::path::{Path, PathBuf};

use morphcheck::results::{FailureKind, Verdict};
use morphcheck_formula::problem::Problem;
use morphcheck_formula::text::quoted;
use morphcheck_report::Status;

use super::kind::{BLACK, Form, SPECKLE};
use super::law::{Role, members};
use super::outcome::Outcome;
use super::study::{Purpose, SPECIAL_CONTENTS, Study};
use super::target::{Function, Target, relative};
use super::verdicts::{Record, best_forms};
use crate::catalog::{Stated, pieces};
use crate::{Options, Suite, SuiteFile};

const CASES: u64 = 200;
const LONGEST_SIDE: usize = 48;
const MOST_ATTEMPTS: usize = 8;
/// Each relation, and those that together imply it.
const IMPLIED: [(&str, &[&str]); 12] = [
    ("flip-ud", &["rotate90", "flip-lr"]),
    ("transpose", &["rotate90", "flip-lr"]),
    ("monotone", &["keeps-maximum"]),
    ("monotone", &["keeps-minimum"]),
    ("same-size", &["border"]),
    ("same-size", &["extensive"]),
    ("same-size", &["anti-extensive"]),
    ("non-negative", &["extensive"]),
    ("non-negative", &["within-range"]),
    ("within-range", &["monotone"]),
    ("constant", &["keeps-flat"]),
    ("translate", &["local"]),
];

/// Where the suite goes, and how it names the function and the files from there.
pub struct Destination {
    path: PathBuf,
    folder: PathBuf,
    subject: String,
    globs: Vec<String>,
    python: Option<PathBuf>,
}

impl Destination {
    /// Refuses now what couldn't be written after the run.
    pub fn new(path: &Path, target: &Target, request: &super::Request) -> Result<Self, Problem> {
        let [Function { subject, declaration, .. }] = &target.functions[..] else {
            return Err(Problem::new("--write saves a suite for one function").help("name it, as in file.py:function"));
        };
        if path.symlink_metadata().is_ok() {
            return Err(
                Problem::new(format!("{} is there already", path.display())).help("remove it, or choose another name")
            );
        }
        let folder = crate::file::absolute_folder(path.parent().unwrap_or(path))?;
        let from_here = |path: &str| {
            relative(&crate::file::absolute_folder(Path::new(".")).unwrap_or_default().join(path), &folder)
                .to_string_lossy()
                .into_owned()
        };
        let from_there =
            |it: &Path| if it.is_absolute() { Path::new(".").join(relative(it, &folder)) } else { it.into() };
        let own_interpreter = subject.interpreter();
        let subject = match request.known_as.map_or(subject.python_place(), |it| it.rsplit_once(':')) {
            Some((file, name)) if file.ends_with(".py") => quoted(&format!("{}:{name}", from_here(file))),
            Some((module, name)) => quoted(&format!("{module}:{name}")),
            None if request.known_as.is_some() => {
                return Err(
                    Problem::new("a suite can't name this function").help("define it at the top level of a file")
                );
            }
            None if folder == target.file.folder => declaration.clone(),
            None => {
                let message = format!("the subject's paths are relative to {}", target.file.folder.display());
                return Err(Problem::new(message).help("write the suite into that folder"));
            }
        };
        let subject = match own_interpreter {
            Some(own) => {
                format!("{{ python = {subject}, interpreter = {} }}", quoted(&from_there(own).to_string_lossy()))
            }
            None => subject,
        };
        let python = target.options.python.as_ref().map(|it| from_there(it));
        Ok(Self {
            path: path.into(),
            subject,
            globs: request.globs.iter().map(|glob| from_here(glob)).collect(),
            folder,
            python,
        })
    }
}

/// One item of `use`, or one relation written out.
#[derive(Clone)]
struct Item {
    name: &'static str,
    /// The relations that it brings.
    members: Vec<&'static str>,
    text: String,
    is_use: bool,
}

fn tolerance(record: Record) -> String {
    let levels = (record.levels > 0.0).then(|| format!("levels = {}", record.levels));
    let keys = Vec::from_iter(levels.into_iter().chain(record.float_tolerance().map(|it| format!("abs = {it:?}"))));
    if keys.is_empty() { String::new() } else { format!(", tolerance = {{ {} }}", keys.join(", ")) }
}

fn use_item(study: &Study, name: &'static str, keys: &str, is_pure: bool) -> Item {
    let part = study.profile.part.as_ref().filter(|_| !is_pure).map(|part| format!(", f = \"f(x){part}\""));
    let keys = format!("{keys}{}", part.unwrap_or_default());
    let text = if keys.is_empty() { quoted(name) } else { format!("{{ name = \"{name}\"{keys} }}") };
    let members = crate::catalog::CATALOG.expand(name, &Stated::default()).unwrap_or_default();
    let members = members.iter().filter(|it| it.lacks.is_none() || it.name == name).map(|it| it.name).collect();
    Item { name, members, text, is_use: true }
}

fn item(study: &Study, law: usize, record: Record) -> Option<Item> {
    let own = &study.laws[law];
    if let Some(keys) = &own.keys {
        return Some(use_item(study, own.name, &format!("{keys}{}", tolerance(record)), own.role == Role::Pure));
    }
    let formula = |text: &str| quoted(&crate::relations::one_line(text));
    let when = (!own.when.is_empty()).then(|| format!(", when = {}", formula(&own.when.join(" and "))));
    let keys = when.unwrap_or_default() + &tolerance(record);
    let holds = with_part(&own.holds, study.profile.part.as_deref());
    let text = if keys.is_empty() { formula(&holds) } else { format!("{{ holds = {}{keys} }}", formula(&holds)) };
    let is_sayable = study.profile.part.is_none() || own.when.is_empty();
    is_sayable.then(|| Item {
        name: own.name,
        members: vec![own.name],
        text: format!("{} = {text}", own.name),
        is_use: false,
    })
}

/// With a subscript after each call of `f`.
fn with_part(formula: &str, part: Option<&str>) -> String {
    let (mut text, mut open, mut previous) = (String::new(), Vec::new(), "");
    for (piece, _) in pieces(formula) {
        text += piece;
        match piece {
            "(" => open.push(previous == "f"),
            ")" if open.pop() == Some(true) => text += part.unwrap_or(""),
            _ => {}
        }
        previous = piece;
    }
    text
}

/// Everything that held, but for what the rest implies and what `dropped` names.
fn items(study: &Study, families: &[(&'static str, bool)], dropped: &[String]) -> Vec<Item> {
    let is_kept = |name: &str| !dropped.iter().any(|it| it == name);
    let mut holding = best_forms(study, |role| matches!(role, Role::Pure | Role::Watched | Role::General));
    holding.retain(|&(law, it)| it.always_holds() && is_kept(study.laws[law].name));
    let record = |name: &str| holding.iter().find(|(law, _)| study.laws[*law].name == name);
    let mut items = Vec::new();
    let is_sound = |law: usize| {
        is_kept(study.laws[law].name)
            && study.seen(law).all(|(_, it)| {
                matches!(it, Outcome::Held { .. } | Outcome::Silent)
                    || record("deterministic").is_some_and(|&(plain, _)| {
                        matches!(it, Outcome::Raised(_)) && Record::of(study, plain).held <= Record::of(study, law).held
                    })
            })
    };
    let is_typed = !study.find(|law| law.name == "dtype-widening").is_empty();
    if is_typed && study.find(|law| law.role == Role::Pure).into_iter().all(is_sound) {
        items.push(use_item(study, "pure", "", true));
    }
    let mut of_family = Vec::new();
    for &(family, is_whole) in families {
        let records = Vec::from_iter(
            study.find(|law| law.role == Role::Member(family)).into_iter().map(|law| Record::of(study, law)),
        );
        let widest = |part: fn(&Record) -> f64| records.iter().map(part).fold(0.0, f64::max);
        let mut record = Record::default();
        (record.levels, record.error) = (widest(|it| it.levels), widest(|it| it.error));
        let item = use_item(study, family, &tolerance(record), false);
        items.extend((is_whole && item.members.iter().all(|name| is_kept(name))).then_some(item));
        of_family.extend(
            crate::catalog::CATALOG.expand(family, &Stated::default()).unwrap_or_default().iter().map(|it| it.name),
        );
    }
    let covered = Vec::from_iter(items.iter().flat_map(|item| item.members.clone()));
    let is_plain = |name: &str| {
        covered.contains(&name)
            || record(name)
                .is_some_and(|(law, _)| study.laws[*law].variant.is_empty() || ["border", "local"].contains(&name))
    };
    let variant = |name: &str| record(name).map(|(law, _)| &study.laws[*law].variant);
    for &(law, own) in &holding {
        let name = study.laws[law].name;
        let is_implied = |(implied, by): &(&str, &[&str])| {
            *implied == name && by.iter().all(|it| is_plain(it) || variant(it) == variant(name))
        };
        let needs_family = members(name, &Stated::default()).is_empty() && name != "border";
        if !covered.contains(&name) && !IMPLIED.iter().any(is_implied) && (!needs_family || of_family.contains(&name)) {
            items.extend(item(study, law, own));
        }
    }
    items
}

/// With `is_narrow`, only what it is surest to take.
fn inputs(study: &Study, globs: &[String], is_narrow: bool) -> Vec<String> {
    if !globs.is_empty() {
        let mut layouts = study.profile.taken.iter().flat_map(|it| &it.kind.files).map(|file| file.stated_layout());
        let layout = layouts.next().flatten().filter(|&first| layouts.all(|other| other == Some(first)));
        let layout = layout.map(|layout| format!(", layout = \"{layout}\"")).unwrap_or_default();
        return vec![format!("{{ files = {}{layout} }}", serde_json::json!(globs))];
    }
    let (profile, plain) = (&study.profile, study.plain());
    let raised = Vec::from_iter(study.seen(plain).filter(|(_, it)| matches!(it, Outcome::Raised(_))).map(|(it, _)| it));
    let tiny =
        raised.iter().filter(|it| it.purpose == Purpose::Tiny).map(|it| profile.form().shortest_side(it.size) + 1);
    let least = tiny.fold(profile.least, usize::max).max(profile.allowed.0);
    let side = |axis: usize| match is_narrow || raised.iter().any(|it| it.purpose == Purpose::Typical) {
        true => profile.usual[axis].to_string(),
        false => format!("[{least}, {}]", (least + LONGEST_SIDE - 1).min(profile.allowed.1).max(least)),
    };
    let mut kinds = profile.leads();
    if kinds.iter().any(|kind| !study.spoilt.contains(kind)) {
        kinds.retain(|kind| !study.spoilt.contains(kind));
    }
    let declared = |&at: &usize| {
        let (kind, telling) = (&profile.taken[at].kind, profile.taken[at].telling.unwrap_or("noise"));
        let is_fussy = raised.iter().any(|it| it.purpose == Purpose::Special && it.kind == at);
        let content = match SPECIAL_CONTENTS.contains(&telling) && (is_narrow || is_fussy) {
            true if [SPECKLE, BLACK].contains(&telling) => {
                format!(", content = \"noise\", values = [{}, {}]", kind.range.0, kind.range.1)
            }
            true => format!(", content = \"{telling}\", {}", kind.values_key()),
            false
                if kind.dtype.int_range() == Some((kind.range.0 as i128, kind.range.1 as i128))
                    || (kind.range == (0.0, 1.0) && !kind.is_whole) =>
            {
                String::new()
            }
            false => format!(", {}", kind.values_key()),
        };
        match kind.form {
            Form::Number => format!("{{ {} }}", kind.values_key()),
            Form::List => {
                format!("{{ array = {{ dtype = \"{}\", shape = [{}], {} }} }}", kind.dtype, side(1), kind.values_key())
            }
            _ => format!(
                "{{ image = {{ dtype = \"{}\", {}{content} }} }}",
                kind.dtype,
                kind.side_keys(&side(0), &side(1), least)
            ),
        }
    };
    kinds.iter().take(if is_narrow { 1 } else { 2 }).map(declared).collect()
}

impl Destination {
    fn text(&self, study: &Study, items: &[Item], is_narrow: bool) -> String {
        let list = |items: Vec<String>| match items.join(", ") {
            line if line.len() <= 100 => format!("[{line}]"),
            _ => format!("[\n  {},\n]", items.join(",\n  ")),
        };
        let texts = |is_use| Vec::from_iter(items.iter().filter(|it| it.is_use == is_use).map(|it| it.text.clone()));
        let mut text =
            "# What held when `morphcheck discover` wrote this. Keep what the function is meant to obey.\n".to_owned();
        if !texts(true).is_empty() {
            text += &format!("use = {}\n", list(texts(true)));
        }
        text += &format!("cases = {CASES}\n");
        text.extend(self.python.iter().map(|python| format!("python = {}\n", quoted(&python.to_string_lossy()))));
        let subject = match self.subject.strip_suffix(" }") {
            _ if !study.profile.takes_lists || self.subject.contains(" arrays = ") => self.subject.clone(),
            Some(table) => format!("{table}, arrays = \"lists\" }}"),
            None => format!("{{ python = {}, arrays = \"lists\" }}", self.subject),
        };
        let x = match &inputs(study, &self.globs, is_narrow)[..] {
            [one] => one.clone(),
            several => list(several.to_vec()),
        };
        text += &format!("\n[subject]\nf = {subject}\n\n[inputs]\nx = {x}\n");
        if !texts(false).is_empty() {
            text += &format!("\n[relations]\n{}\n", texts(false).join("\n"));
        }
        text
    }

    /// `check` has inputs of its own, so it gets the last word: what fails there is left out. Returns a note.
    pub fn write(
        &self,
        study: &Study,
        families: &[(&'static str, bool)],
        blamed: &[&str],
        options: &Options,
    ) -> Result<String, String> {
        let refuse = |cause: String| {
            morphcheck_report::diagnostic::render(
                &Problem::new(format!("cannot write {}: {cause}", self.path.display())),
                None,
            )
        };
        let (mut dropped, mut is_narrow) = (Vec::from_iter(blamed.iter().map(|&name| name.to_owned())), false);
        for _ in 0..MOST_ATTEMPTS {
            let items = items(study, families, &dropped);
            if items.is_empty() {
                break;
            }
            let text = self.text(study, &items, is_narrow);
            let file = SuiteFile {
                name: String::new(),
                path: None,
                given: Some(self.folder.clone()),
                folder: self.folder.clone(),
                text: text.clone(),
            };
            let suite = Suite::load(file, &Options { jobs: options.jobs, ..Options::default() })?;
            let report = crate::check::verdicts(&suite);
            match report.status {
                Status::Passed => {
                    crate::storage::write_whole(&self.path, text.as_bytes())
                        .map_err(|error| refuse(error.to_string()))?;
                    let names = Vec::from_iter(items.iter().map(|item| item.name));
                    return Ok(format!("wrote {} with {}", self.path.display(), names.join(", ")));
                }
                Status::Interrupted => return Err(refuse("interrupted".into())),
                Status::Error if report.relations.is_empty() => return Err(report.errors.join("\n")),
                _ => {}
            }
            let failing =
                report.relations.iter().filter(|it| !matches!(it.verdict, Verdict::Held | Verdict::Inapplicable));
            let failing = Vec::from_iter(failing.map(|it| it.name.split('[').next().unwrap_or_default().to_owned()));
            let raises = report.failures.iter().any(|it| it.kind != FailureKind::Violation);
            if !is_narrow && raises && failing.len() * 2 > report.relations.len() {
                is_narrow = true;
            } else {
                dropped.extend(failing);
            }
        }
        Err(refuse("no relation holds on every input".into()))
    }
}
