//! What the surveys of one function come to.

use morphcheck::results::Verdict;
use morphcheck::words::{counted, listed};
use morphcheck_formula::{Call, Halt};
use morphcheck_report::{Discovery, Finding, Parameter, RelationReport, SuiteReport};
use morphcheck_suite::one_line;
use morphcheck_value::Value;

use super::placing::Placing;
use super::sketch::Taken;
use super::trials::{Outcome, Trials, about};
use crate::plan::Plan;
use crate::verdicts::not_its_property;

#[derive(Default)]
pub struct Tally {
    findings: Vec<(Finding, Call)>,
    relations: Vec<RelationReport>,
    /// The relations whose failures would have been findings, had there been time to confirm them.
    open: Vec<&'static str>,
    first_result: Option<Value>,
    results_vary: bool,
    /// Each parameter's index, and a value that got through.
    given: Vec<(usize, String)>,
    cut_short: Vec<&'static str>,
    cases: u64,
    pub calls: u64,
    pub notes: Vec<String>,
    pub stopped: Option<String>,
}

impl Tally {
    pub fn blamed(&self) -> Vec<String> {
        self.findings.iter().flat_map(|it| it.0.failure.relations.clone()).collect()
    }

    /// Its index, unless it is a crash and one is known.
    pub fn add_finding(&mut self, finding: Finding, call: Call) -> Option<usize> {
        let is_crash = |it: &Finding| it.failure.relations.is_empty();
        (!is_crash(&finding) || !self.findings.iter().any(|it| is_crash(&it.0))).then(|| {
            self.findings.push((finding, call));
            self.findings.len() - 1
        })
    }

    pub fn add_relation(&mut self, finding: usize, name: &str) {
        self.findings[finding].0.failure.relations.push(name.into());
    }

    pub fn absorb(&mut self, trials: Trials, placing: &Placing) {
        let blamed = self.blamed();
        for [_, result] in &trials.answers {
            self.results_vary |= self.first_result.get_or_insert_with(|| result.clone()).order(result).is_ne();
        }
        let others = placing.others.iter().enumerate().filter(|_| !trials.answers.is_empty());
        let words = |it: &Value| {
            if it.parts().next().is_none() && it.as_object().is_none() { it.to_string() } else { it.kind().into() }
        };
        self.given.extend(others.filter_map(|(at, it)| Some((at, words(it.as_ref()?)))));
        for trial in &trials.all {
            let ((held, failed), name) = (trial.count(None), trial.instance.name);
            let is_blamed = blamed.iter().any(|it| it == name);
            let is_unconfirmed = trial.is_required || trials.runner.cut_short.contains(&"shrinking");
            if trial.level().is_some() && is_unconfirmed && trial.rows.iter().any(|it| it.1 == Outcome::Broken) {
                self.open.push(name);
            }
            // What an option alone breaks is no news about the function.
            if placing.varied.is_some() && failed > 0 && !is_blamed {
                continue;
            }
            let at = self.relations.iter().position(|it| it.name == name).unwrap_or(self.relations.len());
            if at == self.relations.len() {
                self.relations.push(RelationReport::new(name, &one_line(&trial.instance.holds), Verdict::Held, None));
            }
            let own = &mut self.relations[at];
            own.checked += (held + failed) as u64;
            own.failed += failed as u64;
            own.skipped += (trial.rows.len() - held - failed) as u64;
        }
        self.cases += trials.cases;
        self.calls += trials.runner.calls();
        self.cut_short.extend(trials.runner.cut_short);
    }

    fn parameters(&self, all: &[Taken]) -> Vec<Parameter> {
        let one = |(at, parameter): (usize, &crate::signature::Parameter)| {
            let takes =
                all.iter().filter(|it| it.placings[0].takes_object(at)).map(|it| match it.reading.parameters[0] {
                    first if first == at => it.reading.takes.clone(),
                    first => format!("with {}", it.placings[0].signature.parameters[first].name),
                });
            let given = self.given.iter().filter(|it| it.0 == at).map(|it| it.1.clone());
            let (is_data, given) = (takes.clone().next().is_some(), morphcheck::space::distinct(given));
            Parameter {
                name: parameter.name.clone(),
                role: if is_data { "data" } else { "option" }.into(),
                source: if parameter.source.is_empty() { "probing".into() } else { parameter.source.clone() },
                varied: is_data
                    || all.iter().flat_map(|it| &it.placings).any(|it| it.varied == Some(at) && !given.is_empty()),
                tried: if is_data { listed(takes, "and") } else { given.join(", ") },
                refused: Vec::new(),
            }
        };
        all[0].placings[0].signature.parameters.iter().enumerate().map(one).collect()
    }

    /// Those whose relations held, where they could be put.
    fn families(&self, plan: &Plan, taken: &Taken) -> Result<Vec<String>, Halt> {
        let mut families = Vec::new();
        for (name, family) in &plan.catalog.family {
            let members = about(plan.catalog, name, &taken.reading)?;
            let verdicts = members.iter().filter_map(|own| self.relations.iter().find(|it| it.name == own.name));
            let verdicts = Vec::from_iter(verdicts.map(|it| it.verdict));
            if verdicts.len() > 1
                && verdicts.iter().all(|it| *it == Verdict::Held)
                && family.r#for.is_some()
                && plan.catalog.is_for(&family.r#for, &taken.traits)?
            {
                families.push(name.clone());
            }
        }
        Ok(families)
    }

    pub fn report(mut self, plan: &Plan, all: &[Taken]) -> Result<(SuiteReport, Vec<(Finding, Call)>), Halt> {
        let blamed = self.blamed();
        self.open.retain(|name| !blamed.iter().any(|it| it == name));
        self.relations.retain(|it| it.checked > 0 || blamed.contains(&it.name));
        let stopped = match self.stopped.take() {
            Some(reason) => Some(reason),
            None if self.relations.len() < 2 && !self.cut_short.is_empty() => {
                Some("the budget ended before one input had been checked; give a larger --budget".into())
            }
            None if self.relations.len() < 2 => Some("its results can't be compared, so nothing was checked".into()),
            None if !self.results_vary => {
                Some(format!("its results never varied, on {}, so nothing was tested", counted(self.cases, "input")))
            }
            None => self
                .open
                .first()
                .map(|name| format!("{name} failed, and that was not confirmed; give a larger --budget")),
        };
        for own in &mut self.relations {
            let failing = not_its_property(own.failed, own.checked, "input");
            (own.verdict, own.reason) = match own.failed {
                _ if blamed.contains(&own.name) => (Verdict::Failed, None),
                _ if !self.results_vary || self.open.contains(&own.name.as_str()) => {
                    (Verdict::Inconclusive, stopped.clone())
                }
                0 => (Verdict::Held, None),
                _ => (Verdict::Inapplicable, Some(failing)),
            };
        }
        let discovery = Some(Discovery {
            takes: listed(all.iter().map(|it| &it.reading.takes), "and"),
            returns: self.first_result.as_ref().map_or("nothing".into(), |it| it.kind().into()),
            families: self.families(plan, &all[0])?,
            cut_short: morphcheck::space::distinct(self.cut_short.iter().map(|&it| it.into())),
            parameters: self.parameters(all),
        });
        let Self { findings, relations, cases, calls, notes, .. } = self;
        Ok((SuiteReport { relations, cases, calls, notes, discovery, stopped, ..SuiteReport::default() }, findings))
    }
}
