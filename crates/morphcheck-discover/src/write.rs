//! `--write`: what holds, as a short suite that `check` has just passed.

use morphcheck::results::{FailureKind, Verdict};
use morphcheck_formula::discovery::{Bounds, Outcome, Purpose, Study};
use morphcheck_formula::formula::syntax::Tree;
use morphcheck_formula::text::quoted;
use morphcheck_formula::{Content, Entry, Problem, Setting};
use morphcheck_report::{Status, diagnostic};
use morphcheck_run::store::files::write_whole;
use morphcheck_suite::catalog::Stated;
use morphcheck_suite::catalog::entries::Role;
use morphcheck_suite::{Options, Suite, SuiteFile, one_line};
use serde_json::{Value as Json, json};

use crate::destination::Destination;
use crate::examination::{BASELINE, Examination};
use crate::plan::Plan;
use crate::suite_parts::{Item, Written, key};
use crate::verdicts::{Likeness, Record, best_variants};

const CASES: u64 = 200;
const LONGEST_SIDE: usize = 48;
const MOST_ATTEMPTS: usize = 8;

fn list(items: Vec<String>) -> String {
    match items.join(", ") {
        line if line.len() <= 100 => format!("[{line}]"),
        _ => format!("[\n  {},\n]", items.join(",\n  ")),
    }
}

/// A table with one key besides the empty ones is written as the value of that.
fn shortest(table: Json, more: Stated) -> String {
    let mut table = Setting::from(table);
    if let Content::Table(entries) = &mut table.content {
        entries.splice(1..1, more.into_iter().map(|(key, value)| Entry { key, key_span: 0..0, value }));
        if let [only] = &entries[..] {
            return only.value.to_string();
        }
    }
    table.to_string()
}

fn tolerance(record: Record) -> Option<Json> {
    let (levels, abs) = ((record.levels > 0.0).then_some(record.levels as u64), record.float_tolerance());
    (levels.is_some() || abs.is_some()).then(|| json!({ "levels": levels, "abs": abs }))
}

fn use_item(name: &'static str, stated: Stated, record: Record, part: Option<&str>) -> Item {
    let table = json!({ "name": name, "tolerance": tolerance(record), "f": part.map(|part| format!("f(x){part}")) });
    Item { name: name.into(), text: shortest(table, stated), is_use: true }
}

fn item(exam: &Examination, candidate: usize, record: Record) -> Result<Item, Problem> {
    let own = &exam.candidates[candidate];
    let (name, part) = (own.name(), exam.profile.part.as_deref().filter(|_| !own.is_essential()));
    if own.is_essential() || own.variant.is_none_or(|variant| variant.holds.is_none()) {
        return Ok(use_item(name, own.stated.clone(), record, part));
    }
    let written = |text: &str| Ok::<_, Problem>(one_line(&Tree::parse(text)?.subscript_calls("f", part.unwrap_or(""))));
    let when = (!own.instance.when.is_empty()).then(|| written(&own.instance.when.join(" and "))).transpose()?;
    let table = json!({ "holds": written(&own.instance.holds)?, "when": when, "tolerance": tolerance(record) });
    Ok(Item { name: name.into(), text: format!("{name} = {}", shortest(table, Stated::new())), is_use: false })
}

/// Whether an essential candidate holds with no tolerance or excuse, wherever the function answers at all.
fn holds_outright(exam: &Examination, candidate: usize) -> bool {
    let record = Record::of(exam, candidate);
    (record.checked(), record.excused, record.levels + record.error) == (record.held, 0, 0.0)
        && (record.raised == 0 || record.held >= Record::of(exam, BASELINE).held)
}

/// Everything that held, but for what the rest implies and what `dropped` names.
fn items(exam: &Examination, families: &[Likeness], dropped: &[String]) -> Result<Vec<Item>, Problem> {
    let (catalog, is_kept) = (exam.runner.plan.catalog, |name: &str| !dropped.iter().any(|it| it == name));
    let mut whole = Vec::new();
    for (name, family) in catalog.family.iter().filter(|(_, family)| family.essential) {
        let members = exam.find(|it| family.members.iter().any(|member| member == it.name()) && it.is_essential());
        if catalog.is_for(&family.r#for, &exam.profile.traits)? && members.iter().all(|&it| holds_outright(exam, it)) {
            whole.push((name.as_str(), Record::default(), None));
        }
    }
    for family in families.iter().filter(|family| family.all_hold) {
        let mut widest = Record::default();
        for record in exam.find(|it| it.family == Some(family.name)).into_iter().map(|it| Record::of(exam, it)) {
            (widest.levels, widest.error) = (widest.levels.max(record.levels), widest.error.max(record.error));
        }
        whole.push((family.name, widest, exam.profile.part.as_deref()));
    }
    let (mut items, mut covered) = (Vec::new(), Vec::new());
    for (name, record, part) in whole {
        let members = Vec::from_iter(catalog.members(name)?.iter().map(|it| it.name));
        if members.iter().all(|name| is_kept(name)) {
            items.push(use_item(name, Stated::new(), record, part));
            covered.extend(members);
        }
    }
    let mut holding = best_variants(exam, |it| it.role <= Role::Optional);
    holding.retain(|&(candidate, record)| record.always_holds() && is_kept(exam.candidates[candidate].name()));
    for &(candidate, record) in &holding {
        let own = &exam.candidates[candidate];
        // A relation that holds only up to sign, say, implies only what holds in the same way.
        let is_strong_enough = |name: &String| {
            let mut others = holding.iter().map(|(it, _)| &exam.candidates[*it]).filter(|it| it.name() == name);
            covered.contains(&name.as_str())
                || others.any(|it| it.variant.is_none_or(|it| it.replaces) || it.words() == own.words())
        };
        let is_implied = own.instance.entry.implied_by.iter().any(|all| all.iter().all(is_strong_enough));
        let is_news = !own.rules().only_in_family || families.iter().any(|it| it.members.contains(&own.name()));
        if is_news && !is_implied && !covered.contains(&own.name()) {
            items.push(item(exam, candidate, record)?);
        }
    }
    Ok(items)
}

/// With `is_narrow`, only what it is surest to take.
fn inputs(exam: &Examination, globs: &[String], is_narrow: bool) -> Vec<Json> {
    let profile = &exam.profile;
    if !globs.is_empty() {
        let examples = profile.guesses.iter().flat_map(|guess| &guess.examples);
        let mut layouts = Vec::from_iter(examples.map(|it| it.as_array()?.stated_layout()));
        layouts.dedup();
        return vec![json!({ "files": globs, "layout": layouts[0].filter(|_| layouts.len() == 1) })];
    }
    let seen = exam.seen(BASELINE);
    let refused = |purpose| {
        let raised = seen.iter().filter(|(_, outcome)| matches!(outcome, Outcome::Raised(_)));
        raised.map(|it| it.0).filter(move |it| it.purpose == purpose)
    };
    let least =
        refused(Purpose::Tiny).map(|it| it.shortest_side() + 1).fold(profile.least.max(profile.allowed.0), usize::max);
    let side = |&usual: &usize| match is_narrow || refused(Purpose::Typical).next().is_some() {
        true => (usual, usual),
        false => (least, (least + LONGEST_SIDE - 1).min(profile.allowed.1).max(least)),
    };
    let declared = |at: usize| {
        let (guess, is_fussy) = (&profile.guesses[at], is_narrow || refused(Purpose::Special).any(|it| it.guess == at));
        let sides = profile.usual.iter().map(side).collect();
        (guess.form.declare)(guess, &Bounds { sides, least, content: is_fussy.then(|| guess.content()) })
    };
    exam.sound_favourites().into_iter().take(if is_narrow { 1 } else { 2 }).map(declared).collect()
}

impl Destination {
    fn text(&self, written: &Written) -> String {
        let texts = |is_use| {
            Vec::from_iter(written.relations.iter().filter(|it| it.is_use == is_use).map(|it| it.text.clone()))
        };
        let mut text =
            "# What held when `morphcheck discover` wrote this. Keep what the function is meant to obey.\n".to_owned();
        if !texts(true).is_empty() {
            text += &format!("use = {}\n", list(texts(true)));
        }
        text += &format!("cases = {CASES}\n");
        text.extend(self.python.iter().map(|python| format!("python = {}\n", quoted(&python.to_string_lossy()))));
        let mut subject = self.subject.clone();
        if written.takes_lists && subject.get("arrays").is_none() {
            match &mut subject.content {
                Content::Table(keys) => {
                    keys.push(Entry { key: "arrays".into(), key_span: 0..0, value: json!("lists").into() })
                }
                _ => subject = json!({ "python": subject.as_text(), "arrays": "lists" }).into(),
            }
        }
        text += &format!("\n[subject]\nf = {subject}\n\n[inputs]\n");
        text.extend(written.inputs.iter().map(|(name, declaration)| format!("{} = {declaration}\n", key(name))));
        if !texts(false).is_empty() {
            text += &format!("\n[relations]\n{}\n", texts(false).join("\n"));
        }
        text
    }

    /// What held for the data alone, and what the search over the parameters adds.
    pub fn write(&self, exam: &Examination, families: &[Likeness], blamed: &[&str]) -> Result<String, String> {
        let written = |dropped: &[String], is_narrow| {
            let x = Vec::from_iter(
                inputs(exam, &self.globs, is_narrow).into_iter().map(|it| Setting::from(it).to_string()),
            );
            let inputs = vec![("x".into(), if let [one] = &x[..] { one.clone() } else { list(x) })];
            let dropped = Vec::from_iter(dropped.iter().cloned().chain(blamed.iter().map(|&it| it.into())));
            let mut written =
                Written { inputs, relations: items(exam, families, &dropped)?, takes_lists: exam.profile.takes_lists };
            for further in self.further.iter().cloned() {
                written.inputs.extend(further.inputs.into_iter().filter(|(name, _)| name != "x"));
                written.relations.extend(further.relations);
            }
            Ok(written)
        };
        self.checked(written, exam.runner.plan)
    }

    /// For a function that can't be called with its data alone.
    pub fn write_further(&self, further: Option<Written>, plan: &Plan) -> Result<String, String> {
        self.checked(|_, _| Ok(further.clone().unwrap_or_default()), plan)
    }

    /// `check` has inputs of its own, so it gets the last word: what fails there is left out. `written` is told what has,
    /// and whether to keep to the surest inputs. Returns a note, or an error that is ready to print.
    fn checked(
        &self,
        written: impl Fn(&[String], bool) -> Result<Written, Problem>,
        plan: &Plan,
    ) -> Result<String, String> {
        let path = self.path.display();
        let refuse = |cause: &str| diagnostic::render(&Problem::new(format!("cannot write {path}: {cause}")), None);
        let (mut dropped, mut is_narrow) = (Vec::new(), false);
        for _ in 0..MOST_ATTEMPTS {
            let mut written = written(&dropped, is_narrow).map_err(|problem| refuse(&problem.message))?;
            written.relations.retain(|it| it.is_use || !dropped.contains(&it.name));
            if written.relations.is_empty() {
                break;
            }
            let (text, folder) = (self.text(&written), self.folder.clone());
            let file = SuiteFile { given: Some(folder.clone()), folder, text, ..SuiteFile::default() };
            let options = Options { jobs: self.jobs, python: self.interpreter.clone(), ..Options::default() };
            let suite = Suite::load(file, plan.catalog.vocabulary, &options, morphcheck_suite::Purpose::Check)?;
            let report = morphcheck_check::verdicts(&suite);
            match report.status {
                Status::Passed => {
                    write_whole(&self.path, suite.file.text.as_bytes()).map_err(|error| refuse(&error.to_string()))?;
                    let names = Vec::from_iter(written.relations.iter().map(|item| item.name.as_str()));
                    return Ok(format!("wrote {path} with {}", names.join(", ")));
                }
                Status::Interrupted => return Err(refuse("interrupted")),
                Status::Error if report.relations.is_empty() => return Err(report.errors.join("\n")),
                _ => {}
            }
            let failing = suite.relations.iter().zip(&report.relations);
            let failing = failing.filter(|(_, it)| !matches!(it.verdict, Verdict::Held | Verdict::Inapplicable));
            let failing = Vec::from_iter(failing.map(|(it, _)| it.entry.unwrap_or(&it.name).to_owned()));
            let raises = report.failures.iter().any(|it| it.kind != FailureKind::Violation);
            if !is_narrow && raises && 2 * failing.len() > report.relations.len() {
                is_narrow = true;
            } else {
                dropped.extend(failing);
            }
        }
        Err(refuse("no relation holds on every input"))
    }
}
