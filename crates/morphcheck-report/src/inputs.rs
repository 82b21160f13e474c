//! What `inputs` reports.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use morphcheck::words::{counted, grouped};
use morphcheck_formula::{Choices, Classification};
use schemars::JsonSchema;
use serde::Serialize;

use crate::grid::table;
use crate::text::inert;

const MOST_LACKING: usize = 8;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct InputsReport {
    pub format: u32,
    pub name: String,
    pub relations: Vec<String>,
    /// The suite's own.
    pub expect: Option<morphcheck::results::FailureKind>,
    pub spaces: Vec<CaseCount>,
    /// By input, one for each glob in it.
    pub classes: BTreeMap<String, Vec<Classification>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cover: Option<crate::mutation::Cover>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CaseCount {
    pub inputs: Vec<String>,
    pub relations: Vec<String>,
    /// These three are as in a report's scope.
    pub size: Option<String>,
    pub log10_size: Option<f64>,
    pub filtered: bool,
    pub cases: u64,
    pub exhaustive: bool,
    /// All of this as prose.
    pub words: String,
}

impl InputsReport {
    pub fn to_text(&self) -> String {
        let mut text = format!("{}\n\n", self.name);
        for space in &self.spaces {
            let inputs = if space.inputs.is_empty() { "no inputs".into() } else { space.inputs.join(", ") };
            _ = writeln!(text, "  {inputs}: {}\n    for {}", space.words, space.relations.join(", "));
        }
        for (name, classifications) in &self.classes {
            classifications.iter().for_each(|classification| text += &classes(name, classification));
        }
        inert(&text)
    }
}

fn classes(name: &str, Classification { criteria, possible, classes, lacking }: &Classification) -> String {
    let names = || criteria.iter().map(|it| it.name.clone());
    let files = counted(classes.iter().map(|class| class.files as u64).sum(), "file");
    let chosen = grouped(classes.iter().map(|class| class.chosen.len()).sum::<usize>());
    let mut text =
        format!("\n  {name}: {files} in {} of {} classes; {chosen} chosen\n\n", classes.len(), grouped(possible));
    let rows = classes.iter().map(|class| {
        let more = if class.chosen.len() > 1 { format!(" and {} more", class.chosen.len() - 1) } else { String::new() };
        [&class.values[..], &[class.files.to_string(), class.chosen[0].clone() + &more]].concat()
    });
    text +=
        &table(&Vec::from_iter([names().chain(["files".into(), "chosen".into()]).collect()].into_iter().chain(rows)));
    let absent = criteria.iter().enumerate().filter_map(|(at, Choices { name, values })| {
        let present: BTreeSet<_> = classes.iter().map(|class| &class.values[at]).collect();
        let absent: Vec<_> = values.iter().filter(|value| !present.contains(value)).map(String::as_str).collect();
        (!absent.is_empty()).then(|| format!("    {name}: {}\n", absent.join(", ")))
    });
    let absent: String = absent.collect();
    if !absent.is_empty() {
        text += &format!("\n  no file has\n{absent}");
    }
    if !lacking.is_empty() {
        let shown = &lacking[..lacking.len().min(MOST_LACKING)];
        let more = if shown.len() < lacking.len() { "; these are the nearest, and --json lists more" } else { "" };
        _ = writeln!(text, "\n  classes with no file: {}{more}\n", grouped(possible - classes.len() as u64));
        text += &table(&[&[names().collect()], shown].concat());
    }
    text
}
