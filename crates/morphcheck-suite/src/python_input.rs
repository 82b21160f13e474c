//! The values of an input that TOML can't write, as in `{ python = "[None, (0, 1), np.float32]" }`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use morphcheck_formula::{Answer, Call, Caller, Halt, Problem, Setting, Vocabulary};
use morphcheck_subject::{Builder, Limits, Subject, Subjects};
use morphcheck_value::Value;

pub fn values(
    input: &Setting,
    subjects: &[Subject],
    folder: &Path,
    interpreter: PathBuf,
    limits: Limits,
    vocabulary: Vocabulary,
) -> Result<Vec<Value>, Problem> {
    let beside = subjects.iter().find(|subject| subject.python_place().is_some());
    let function = vec![("input".into(), Subject::values(input, beside, folder, vocabulary)?)];
    // It may have a library to import, which a call's time is not meant for.
    let limits = Limits { timeout: limits.startup(), ..limits };
    let reply = Subjects::prepare(function, folder, interpreter, limits, None, &mut Builder::default())
        .and_then(|subjects| subjects.session().call(&[Arc::new(Call::default())]));
    match reply.map(|mut replies| replies.remove(0).answer) {
        Ok(Answer::Returned(values)) => Ok(values.parts().cloned().collect()),
        Ok(Answer::Failed(fault)) => Err(input.problem(format!("this input {}", fault.message))),
        Ok(Answer::Declined(reason) | Answer::Inapplicable(reason) | Answer::Misused(reason)) => {
            Err(input.problem(format!("this input {reason}")))
        }
        Err(Halt::Broken(problem)) => Err(problem.at(&input.span)),
        Err(Halt::Interrupted) => Err(input.problem("interrupted while Python worked this out")),
    }
}
