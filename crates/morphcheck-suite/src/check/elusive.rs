//! Elusive bugs: those that need a combination of options. One relation may meet several, which are told apart here.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use morphcheck::combination::{self, Combination, Outcomes, Table};
use morphcheck::covering::Row;
use morphcheck::explain::Split;
use morphcheck::random::Stream;
use morphcheck_formula::call::Halt;
use morphcheck_formula::formula::Judgement;
use morphcheck_formula::formula::batch::judge;
use morphcheck_formula::inputs::{Case, Cases};
use morphcheck_subject::Session;
use morphcheck_value::Value;
use serde::{Deserialize, Serialize};

use super::investigate::{Inquiry, Lead};
use super::sighting::{Origin, Sighting, Symptom};
use crate::route::Reach;

/// Rows that only held are dropped past this many. Fresh cases then make up for them.
const MOST_ROWS: usize = 1 << 16;
const MOST_BUGS: usize = 8;
const MOST_ROUNDS: u64 = 12;
const PROBES: u64 = 16;

/// Each with its count, and the lowest index.
type FailedRows = BTreeMap<Row, (u64, u64)>;

/// What one relation made of each row of options.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Listed", into = "Listed")]
pub struct Ledger {
    held: BTreeMap<Row, u64>,
    failed: Vec<(Symptom, FailedRows)>,
    has_gaps: bool,
}

/// JSON has only text for keys.
type Listed = (Vec<(Row, u64)>, Vec<(Symptom, Vec<(Row, (u64, u64))>)>, bool);

impl From<Ledger> for Listed {
    fn from(Ledger { held, failed, has_gaps }: Ledger) -> Self {
        (Vec::from_iter(held), failed.into_iter().map(|(it, rows)| (it, Vec::from_iter(rows))).collect(), has_gaps)
    }
}

impl From<Listed> for Ledger {
    fn from((held, failed, has_gaps): Listed) -> Self {
        let failed = failed.into_iter().map(|(it, rows)| (it, BTreeMap::from_iter(rows))).collect();
        Self { held: BTreeMap::from_iter(held), failed, has_gaps }
    }
}

impl Ledger {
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

/// The options under which one bug shows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cause {
    /// A fault at one place is one bug, under however many combinations.
    own: Vec<Combination>,
    /// Those of the relation's other bugs.
    others: Vec<Combination>,
    /// A formula.
    pub text: String,
    pub split: Split,
}

impl Cause {
    pub fn includes(&self, other: &Self) -> bool {
        other.own.iter().all(|part| self.own.iter().any(|whole| whole.includes(part)))
    }

    /// Whether a case shows this bug and no other.
    pub fn owns(&self, cases: &Cases, case: &Case) -> bool {
        cases.row(case).is_some_and(|row| self.owns_row(&row))
    }

    pub fn owns_row(&self, row: &[u8]) -> bool {
        self.own.iter().any(|it| it.accepts(row)) && !self.others.iter().any(|it| it.accepts(row))
    }
}

fn text(combination: &Combination, cases: &Cases) -> String {
    let choices = Vec::from_iter(cases.choices());
    let clause = |(option, chosen): (usize, Vec<usize>)| {
        let choice = choices[option];
        let (inside, outside): (Vec<_>, Vec<_>) =
            choice.values.iter().enumerate().partition(|(at, _)| chosen.contains(at));
        let [inside, outside] =
            [inside, outside].map(|side| Vec::from_iter(side.into_iter().map(|(_, value)| value.clone())));
        let ends = |side: &[Value]| {
            side.iter().filter_map(Value::as_int).min().zip(side.iter().filter_map(Value::as_int).max())
        };
        let test = match (&inside[..], &outside[..], ends(&inside).zip(ends(&outside)).filter(|_| choice.is_ordered)) {
            ([only], ..) => format!("== {only}"),
            (_, _, Some(((low, _), (_, below)))) if low > below => format!(">= {low}"),
            (_, _, Some(((_, high), (above, _)))) if high < above => format!("<= {high}"),
            (_, [only], _) => format!("!= {only}"),
            _ => format!("in {}", Value::list(inside)),
        };
        format!("{} {test}", choice.name)
    };
    let radices = Vec::from_iter(choices.iter().map(|it| it.values.len()));
    Vec::from_iter(combination.clauses(&radices).into_iter().map(clause)).join(" and ")
}

/// The search for the causes of one lead.
struct Hunt<'a, 'b, 'c> {
    inquiry: &'a Inquiry<'a>,
    session: &'b mut Session<'c>,
    first: &'a Sighting,
    cases: &'a Cases,
    table: Table,
    /// Failing cases that the search came upon.
    found: BTreeMap<Row, Case>,
}

impl Hunt<'_, '_, '_> {
    fn observe(&mut self, cases: Vec<Case>) -> Result<(), Halt> {
        let suite = self.inquiry.suite;
        let sets =
            Vec::from_iter(cases.iter().map(|case| vec![(&suite.relations[self.first.relation].formula, &case[..])]));
        judge(&sets, &suite.callees, self.session, |at, rulings, _| {
            let (failed, held) =
                (self.first.symptom.shows_in(&rulings[0]), matches!(rulings[0].judgement, Judgement::Held(_)));
            if let Some(row) = self.cases.row(&cases[at]).filter(|_| failed || held) {
                let outcomes = self.table.entry(row.clone()).or_default();
                (outcomes.held, outcomes.failed) =
                    (outcomes.held + u64::from(held), outcomes.failed + u64::from(failed));
                if failed {
                    self.found.entry(row).or_insert_with(|| cases[at].clone());
                }
            }
            if self.inquiry.is_late() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    }

    /// Fresh cases within a combination; and for a failing row of it, each other value of each option.
    fn probes(&self, combination: &Combination, stream: Stream) -> Result<Vec<Case>, Halt> {
        let radices = Vec::from_iter(self.cases.choices().map(|it| it.values.len()));
        let mut rows = Vec::from_iter((0..PROBES).map(|index| {
            let mut rng = stream.at(index);
            let pick = |(radix, values): (&usize, &u64)| {
                rng.choice(Vec::from_iter((0..*radix as u8).filter(|it| values >> it & 1 == 1)))
            };
            radices.iter().zip(&combination.0).filter_map(pick).collect::<Row>()
        }));
        let failing = self.table.iter().filter(|(row, it)| it.failed > 0 && combination.accepts(row)).take(1);
        for (row, _) in failing {
            let changes = radices
                .iter()
                .enumerate()
                .flat_map(|(option, &radix)| (0..radix as u8).map(move |value| (option, value)));
            let changed = changes.map(|(option, value)| [&row[..option], &[value], &row[option + 1..]].concat());
            rows.extend(changed.filter(|it| !self.table.contains_key(it)));
        }
        let case = |(index, row): (u64, Row)| Ok(self.cases.with_row(self.cases.probe(stream, index, None)?, &row)?);
        (0..).zip(rows).map(case).collect()
    }

    /// Where not every case has run, a guess stands once fresh cases have left it as it was.
    fn confirmed(&mut self) -> Result<Vec<Combination>, Halt> {
        let mut guess = combination::exact(&self.table);
        for round in 0..MOST_ROUNDS {
            let Some(current) = guess.filter(|_| !self.inquiry.is_late()) else { break };
            for (at, combination) in current.iter().enumerate().take(MOST_BUGS) {
                let stream = Stream::new(self.inquiry.suite.seed()).named(&format!("combination {round} {at}"));
                self.observe(self.probes(combination, stream)?)?;
            }
            guess = combination::exact(&self.table);
            let has_support =
                |it: &Combination| it.split(&self.table, &[]).inside >= PROBES / 2 || self.cases.has_only_choices();
            if guess.as_ref() == Some(&current) && current.len() <= MOST_BUGS && current.iter().all(has_support) {
                return Ok(combination::bugs(&self.table));
            }
        }
        Ok(Vec::new())
    }
}

/// The lead as it is, or one lead for each combination of options under which it shows.
pub fn split(
    inquiry: &Inquiry,
    session: &mut Session,
    lead: &Lead,
    ledger: &Ledger,
    done: u64,
) -> Result<Vec<Lead>, Halt> {
    let (first, group) = (&lead.sighting, inquiry.suite.group_of(lead.sighting.relation));
    let Some((_, failed)) = ledger.failed.iter().find(|(symptom, _)| *symptom == first.symptom) else {
        return Ok(vec![lead.clone()]);
    };
    let mut table: Table = ledger.held.iter().map(|(row, &held)| (row.clone(), Outcomes { held, failed: 0 })).collect();
    failed.iter().for_each(|(row, (count, _))| table.entry(row.clone()).or_default().failed = *count);
    let mut hunt = Hunt { inquiry, session, first, cases: &group.cases, table, found: BTreeMap::new() };
    let combinations = match group.reach(done) {
        Reach::All if !ledger.has_gaps => combination::bugs(&hunt.table),
        _ if first.symptom.kind.is_slow() => Vec::new(),
        _ => hunt.confirmed()?,
    };
    // Where a row is a whole case, meeting it again adds no case to the counts.
    if group.cases.has_only_choices() {
        hunt.table.values_mut().for_each(|it| (it.held, it.failed) = (it.held.min(1), it.failed.min(1)));
    }
    if combinations.iter().any(|it| text(it, &group.cases).is_empty()) || combinations.is_empty() {
        return Ok(vec![lead.clone()]);
    }
    // Past the limit, the last report stands for all the rest.
    let is_one_bug = first.symptom.site.is_some() && first.symptom.kind != morphcheck::results::FailureKind::Leak;
    let apart = if is_one_bug { 0 } else { combinations.len().min(MOST_BUGS) - 1 };
    let mut leads = Vec::new();
    for own in combinations[..apart].chunks(1).chain([&combinations[apart..]]) {
        let others = Vec::from_iter(combinations.iter().filter(|it| !own.contains(it)).cloned());
        let is_inside = |row: &Row| own.iter().any(|it| it.accepts(row));
        let is_shared = |row: &Row| others.iter().any(|it| it.accepts(row));
        let mut split = own[0].split(&hunt.table, &combinations);
        let inside = hunt.table.iter().filter(|(row, _)| is_inside(row));
        (split.inside, split.inside_failed) =
            inside.fold((0, 0), |(all, failed), (_, it)| (all + it.held + it.failed, failed + it.failed));
        let texts = Vec::from_iter(own.iter().map(|it| text(it, &group.cases)));
        let cause = Cause { own: own.into(), others: others.clone(), text: texts.join(" or "), split };
        let earliest =
            failed.iter().filter(|(row, _)| is_inside(row)).min_by_key(|(row, (_, index))| (is_shared(row), *index));
        let (origin, case) = match (earliest, hunt.found.iter().find(|(row, _)| is_inside(row))) {
            _ if cause.owns(&group.cases, &first.case) => (first.origin.clone(), first.case.clone()),
            (Some((_, &(_, index))), _) => (Origin::Index(index), group.case(index)?),
            (None, Some((_, case))) => (first.origin.clone(), case.clone()),
            (None, None) => continue,
        };
        let ruling = if case == first.case {
            first.ruling.clone()
        } else {
            inquiry.judge(hunt.session, first.relation, &case)?
        };
        if first.symptom.shows_in(&ruling) {
            let sighting = Sighting { origin, case, ruling, ..first.clone() };
            leads.push(Lead { sighting, relations: lead.relations.clone(), cause: Some(cause) });
        }
    }
    Ok(if leads.is_empty() { vec![lead.clone()] } else { leads })
}
