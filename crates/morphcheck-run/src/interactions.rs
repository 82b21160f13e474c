//! Bugs that need a combination of options. One relation may meet several, which are told apart here.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use morphcheck::combination::{self, Combination, Outcomes, Table};
use morphcheck::covering::Row;
use morphcheck::random::Stream;
use morphcheck::results::FailureKind;
use morphcheck_formula::{Case, Cases, Halt, Judgement};
use morphcheck_suite::Reach;
use morphcheck_value::Value;

use crate::failure::{Interaction, Investigation, Origin, RawFailure};
use crate::investigator::Investigator;
use crate::option_table::{MOST_BUGS, OptionTable};
use crate::worker::Worker;

const MOST_ROUNDS: u64 = 12;
const PROBES: u64 = 16;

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

/// The search for the combinations behind one failure.
struct Search<'a> {
    investigator: &'a Investigator<'a>,
    worker: &'a mut dyn Worker,
    first: &'a RawFailure,
    cases: &'a Cases,
    table: Table,
    /// Failing cases that the search came upon.
    found: BTreeMap<Row, Case>,
}

impl Search<'_> {
    fn observe(&mut self, cases: Vec<Case>) -> Result<(), Halt> {
        let case = |at: u64| Ok(cases[at as usize].clone());
        self.investigator.probe(self.worker, self.first.relation, cases.len() as u64, case, |case, ruling| {
            let (failed, held) = (self.first.symptom.shows_in(ruling), matches!(ruling.judgement, Judgement::Held(_)));
            if let Some(row) = self.cases.row(case).filter(|_| failed || held) {
                let outcomes = self.table.entry(row.clone()).or_default();
                outcomes.held += u64::from(held);
                outcomes.failed += u64::from(failed);
                if failed {
                    self.found.entry(row).or_insert_with(|| case.clone());
                }
            }
            ControlFlow::Continue(())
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
            let changes = (0..radices.len()).flat_map(|option| (0..radices[option] as u8).map(move |it| (option, it)));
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
            let Some(current) = guess.filter(|_| !self.investigator.is_late()) else { break };
            for (at, combination) in current.iter().enumerate().take(MOST_BUGS) {
                let stream = Stream::new(self.investigator.suite.seed()).named(&format!("combination {round} {at}"));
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

/// The failure as it is, or one for each combination of options under which it shows.
pub fn split(
    investigator: &Investigator,
    worker: &mut dyn Worker,
    whole: &Investigation,
    options: &OptionTable,
    done: u64,
) -> Result<Vec<Investigation>, Halt> {
    let (first, group) = (&whole.first, investigator.suite.group_of(whole.first.relation));
    let Some((_, failed)) = options.failed.iter().find(|(symptom, _)| *symptom == first.symptom) else {
        return Ok(vec![whole.clone()]);
    };
    let mut table: Table =
        options.held.iter().map(|(row, &held)| (row.clone(), Outcomes { held, failed: 0 })).collect();
    failed.iter().for_each(|(row, (count, _))| table.entry(row.clone()).or_default().failed = *count);
    let mut search = Search { investigator, worker, first, cases: &group.cases, table, found: BTreeMap::new() };
    let combinations = match group.reach(done) {
        Reach::All if !options.has_gaps => combination::bugs(&search.table),
        _ if first.symptom.kind.is_slow() => Vec::new(),
        _ => search.confirmed()?,
    };
    // Where a row is a whole case, meeting it again adds no case to the counts.
    if group.cases.has_only_choices() {
        search.table.values_mut().for_each(|it| (it.held, it.failed) = (it.held.min(1), it.failed.min(1)));
    }
    if combinations.iter().any(|it| text(it, &group.cases).is_empty()) || combinations.is_empty() {
        return Ok(vec![whole.clone()]);
    }
    // Past the limit, the last report stands for all the rest.
    let is_one_bug = first.symptom.site.is_some() && first.symptom.kind != FailureKind::Leak;
    let apart = if is_one_bug { 0 } else { combinations.len().min(MOST_BUGS) - 1 };
    let mut parts = Vec::new();
    for own in combinations[..apart].chunks(1).chain([&combinations[apart..]]) {
        let others = Vec::from_iter(combinations.iter().filter(|it| !own.contains(it)).cloned());
        let is_inside = |row: &Row| own.iter().any(|it| it.accepts(row));
        let is_shared = |row: &Row| others.iter().any(|it| it.accepts(row));
        let mut split = own[0].split(&search.table, &combinations);
        let inside = search.table.iter().filter(|(row, _)| is_inside(row));
        (split.inside, split.inside_failed) =
            inside.fold((0, 0), |(all, failed), (_, it)| (all + it.held + it.failed, failed + it.failed));
        let texts = Vec::from_iter(own.iter().map(|it| text(it, &group.cases)));
        let interaction = Interaction { own: own.into(), others: others.clone(), text: texts.join(" or "), split };
        let earliest =
            failed.iter().filter(|(row, _)| is_inside(row)).min_by_key(|(row, (_, index))| (is_shared(row), *index));
        let (origin, case) = match (earliest, search.found.iter().find(|(row, _)| is_inside(row))) {
            _ if interaction.owns(&group.cases, &first.case) => (first.origin.clone(), first.case.clone()),
            (Some((_, &(_, index))), _) => (Origin::Index(index), group.case(index)?),
            (None, Some((_, case))) => (first.origin.clone(), case.clone()),
            (None, None) => continue,
        };
        let mut ruling = first.ruling.clone();
        if case != first.case {
            ruling = investigator.judge(search.worker, first.relation, &case)?;
        }
        if first.symptom.shows_in(&ruling) {
            let part = Investigation::new(RawFailure { origin, case, ruling, ..first.clone() });
            parts.push(Investigation { relations: whole.relations.clone(), interaction: Some(interaction), ..part });
        }
    }
    Ok(if parts.is_empty() { vec![whole.clone()] } else { parts })
}
