//! What a relation made of each combination of options.

use std::collections::BTreeMap;

use morphcheck::covering::Row;
use morphcheck_formula::Cases;
use serde::{Deserialize, Serialize};

use crate::failure::Symptom;

/// Rows that only held are dropped past this many. Fresh cases then make up for them.
const MOST_ROWS: usize = 1 << 16;
pub(crate) const MOST_BUGS: usize = 8;

/// Each with its count, and the lowest index.
type FailedRows = BTreeMap<Row, (u64, u64)>;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Listed", into = "Listed")]
pub struct OptionTable {
    pub(crate) held: BTreeMap<Row, u64>,
    pub(crate) failed: Vec<(Symptom, FailedRows)>,
    pub(crate) has_gaps: bool,
}

/// JSON has only text for keys.
type Listed = (Vec<(Row, u64)>, Vec<(Symptom, Vec<(Row, (u64, u64))>)>, bool);

impl From<OptionTable> for Listed {
    fn from(OptionTable { held, failed, has_gaps }: OptionTable) -> Self {
        (Vec::from_iter(held), failed.into_iter().map(|(it, rows)| (it, Vec::from_iter(rows))).collect(), has_gaps)
    }
}

impl From<Listed> for OptionTable {
    fn from((held, failed, has_gaps): Listed) -> Self {
        let failed = failed.into_iter().map(|(it, rows)| (it, BTreeMap::from_iter(rows))).collect();
        Self { held: BTreeMap::from_iter(held), failed, has_gaps }
    }
}

impl OptionTable {
    /// Only where a case has two options or more, and names for some, does a combination say anything.
    pub fn suits(cases: &Cases) -> bool {
        cases.choices().count() >= 2 && cases.choices().any(|it| !it.is_ordered)
    }

    pub fn note(&mut self, row: &Row, symptom: Option<&Symptom>, index: u64) {
        let Some(symptom) = symptom else {
            match (self.held.len() < MOST_ROWS, self.held.get_mut(row)) {
                (_, Some(count)) => *count += 1,
                (true, None) => _ = self.held.insert(row.clone(), 1),
                (false, None) => self.has_gaps = true,
            }
            return;
        };
        let at = self.failed.iter().position(|(other, _)| other == symptom).unwrap_or(self.failed.len());
        if at == self.failed.len() && at < MOST_BUGS {
            self.failed.push((symptom.clone(), BTreeMap::new()));
        }
        match self.failed.get_mut(at).filter(|(_, rows)| rows.len() < MOST_ROWS) {
            Some((_, rows)) => rows.entry(row.clone()).or_insert((0, index)).0 += 1,
            None => self.has_gaps = true,
        }
    }
}
