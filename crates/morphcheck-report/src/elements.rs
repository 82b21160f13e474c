//! The mutation-testing-elements format, which Stryker's viewer and dashboard read.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use crate::mutation::{Mutant, MutantStatus, SourceFile};

#[derive(Default)]
pub struct Elements {
    files: BTreeMap<String, (SourceFile, Vec<Json>)>,
    tests: BTreeMap<String, Json>,
    count: usize,
}

/// Chosen so that the viewer's score is ours: it leaves out `RuntimeError`, where we count a crash as detected.
fn status(mutant: &Mutant) -> &'static str {
    match mutant.status {
        MutantStatus::Killed | MutantStatus::Crashed => "Killed",
        MutantStatus::Equivalent => "Ignored",
        MutantStatus::Invalid => "CompileError",
        _ if mutant.reached == Some(false) => "NoCoverage",
        _ => "Survived",
    }
}

impl Elements {
    /// Each relation stands as a test, in a file named after its suite.
    pub fn add(&mut self, suite: &crate::SuiteReport) {
        let id = |relation: &String| format!("{}::{relation}", suite.name);
        let tests: Vec<_> = suite.relations.iter().map(|it| json!({ "id": id(&it.name), "name": it.name })).collect();
        self.tests.insert(suite.name.clone(), json!({ "tests": tests }));
        for source in &suite.sources {
            let (_, mutants) = self.files.entry(source.path.clone()).or_insert_with(|| (source.clone(), Vec::new()));
            for mutant in suite.mutants.iter().filter(|mutant| mutant.change.file == source.name) {
                self.count += 1;
                let reason = mutant.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
                mutants.push(json!({
                    "id": self.count.to_string(),
                    "mutatorName": mutant.change.operator,
                    "replacement": mutant.change.replacement,
                    "location": { "start": mutant.change.start, "end": mutant.change.end },
                    "status": status(mutant),
                    "statusReason": mutant.status.name() + &reason,
                    "killedBy": Vec::from_iter(mutant.killed_by.iter().chain(&mutant.crashed_by).map(id)),
                }));
            }
        }
    }

    pub fn to_json(&self) -> Json {
        let file = |(source, mutants): &(SourceFile, _)| json!({ "language": source.language, "source": source.text, "mutants": mutants });
        json!({
            "schemaVersion": "2",
            "thresholds": { "high": 95, "low": 80 },
            "framework": { "name": "morphcheck", "version": env!("CARGO_PKG_VERSION") },
            "files": BTreeMap::from_iter(self.files.iter().map(|(path, entry)| (path, file(entry)))),
            "testFiles": self.tests,
        })
    }
}
