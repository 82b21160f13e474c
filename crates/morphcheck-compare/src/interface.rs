//! What can be said of a function without a call: that it is new or gone, or has another signature.

use morphcheck_discover::python_import;
use morphcheck_report::{Presence, SuiteReport};
use morphcheck_subject::Subject;

use crate::examine::Task;
use crate::finding::of_interface;
use crate::pair::Version;
use crate::request::{NEW, OLD};
use crate::{reproduction, signatures};

/// Returns whether it can be called alike in both.
pub fn compare_interfaces(task: &Task, versions: &[Option<Version>; 2], report: &mut SuiteReport) -> bool {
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
