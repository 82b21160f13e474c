//! The entries of `[relations]` that name a Python function.

use std::path::Path;

use morphcheck_formula::formula::parameters;
use morphcheck_formula::{Callee, Entry, Problem, Setting, Vocabulary};
use morphcheck_subject::Subject;

pub struct Script {
    pub relation: String,
    pub callee: usize,
    /// The subjects, helpers and inputs that it is given.
    pub arguments: Vec<String>,
}

/// Without `args`, they are the function's parameters, up to the first that has a default and names nothing.
fn arguments(table: &Setting, function: &Subject, is_known: impl Fn(&str) -> bool) -> Result<Vec<String>, Problem> {
    if let Some(stated) = table.get("args") {
        return stated.list()?.iter().map(|name| name.text().map(String::from)).collect();
    }
    let read = |(file, name): (&Path, &str)| parameters(&String::from_utf8_lossy(&std::fs::read(file).ok()?), name);
    let found = function.origin().and_then(read).ok_or_else(|| {
        let help = "name a `def` at the top of a .py file, or say what it is given, as in args = [\"f\", \"x\"]";
        Problem::new("cannot find this function's parameters").at(&function.span).help(help)
    })?;
    let count = found.iter().take_while(|(name, has_default)| !has_default || is_known(name)).count();
    // Left at its default, it would be checked on that value alone.
    if let Some((name, _)) = found[count..].iter().find(|(name, _)| is_known(name)) {
        let problem = Problem::new(format!("this function is given `{name}` by position")).at(&function.span);
        return Err(problem.help("put it among the first parameters"));
    }
    Ok(found.into_iter().take(count).map(|(name, _)| name).collect())
}

/// Each function becomes a callee of its own, after the subjects and helpers.
pub fn parse(
    root: &Setting,
    folder: &Path,
    callees: &mut Vec<Callee>,
    programs: &mut Vec<Subject>,
    vocabulary: Vocabulary,
) -> Result<Vec<Script>, Problem> {
    let (mut scripts, names) = (Vec::new(), Vec::from_iter(callees.iter().map(|it| it.name.clone())));
    let is_program = |name: &str| names.iter().any(|other| other == name);
    let is_known = |name: &str| is_program(name) || root.get("inputs").is_some_and(|inputs| inputs.get(name).is_some());
    for Entry { key, value: table, .. } in root.optional("relations", Setting::entries)?.unwrap_or_default() {
        if table.get("python").is_none() {
            continue;
        }
        let function = Subject::parse_python(table.within(&crate::keys::script(vocabulary))?, folder, vocabulary)?;
        let arguments = arguments(table, &function, is_known)?;
        programs.push(function.into_relation(arguments.iter().map(|name| (name.clone(), is_program(name))).collect()));
        // No formula can say this name, so it hides no input or function.
        callees.push(Callee { name: format!("the relation {key}"), is_helper: true, is_relation: true });
        scripts.push(Script { relation: key.clone(), callee: callees.len() - 1, arguments });
    }
    Ok(scripts)
}
