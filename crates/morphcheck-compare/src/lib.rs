//! `compare`: give two versions of a function the same calls, until they differ or every changed line has been reached.
//!
//! This crate is internal to morphcheck and may change in any release.

mod allowance;
mod chance;
mod changes;
mod condition;
mod difference;
mod examine;
mod finding;
mod hunt;
mod inputs;
mod interface;
mod investigate;
mod loading;
mod module;
mod native;
mod observation;
mod pair;
mod reproduction;
mod request;
mod seeds;
mod selection;
mod signatures;
mod sources;
mod spots;
mod tables;
mod targets;
mod verdicts;

use examine::reached;
use morphcheck_formula::Halt;
use morphcheck_report::{SuiteReport, diagnostic};
use morphcheck_run::{Progress, Watcher};
pub use request::{Request, Versions};

/// A report for each function, the gravest first. The error is ready to print.
pub fn compare(request: &Request, watch: Watcher) -> Result<Vec<SuiteReport>, String> {
    watch(Progress::Starting);
    morphcheck_subject::confine_all_subjects();
    let recorded = request.calls.map(morphcheck_subject::read_calls).transpose();
    let recorded = recorded.map_err(|it| diagnostic::render(&it, None))?.unwrap_or_default();
    let plan = match targets::plan(request) {
        Ok(plan) => plan,
        Err(Halt::Broken(problem)) => return Err(problem.message),
        Err(Halt::Interrupted) => return Ok(vec![verdicts::interrupted()]),
    };
    let mut examined = Vec::new();
    for module in &plan.modules {
        examined.extend(module::compare(request, &plan, module, &recorded, reached(&examined), watch)?);
    }
    Ok(verdicts::reports(&plan, examined))
}
