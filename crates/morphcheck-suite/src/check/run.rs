//! The course of one `check`: take up the journal, run the cases, look into what failed, and give an account.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use morphcheck::results::FailureKind;
use morphcheck::runner;
use morphcheck_formula::call::Halt;
use morphcheck_report::SuiteReport;
use morphcheck_subject::{Session, interrupt};

use super::account::{Account, Saving};
use super::bug::{Bug, Source};
use super::elusive::{self, Ledger};
use super::investigate::{Inquiry, Lead};
use super::reached::{Reached, file_name, identity_of};
use super::sighting::Origin;
use super::sketch::Sketch;
use super::tally::Tally;
use super::{grouping, sweep};
use crate::journal::Journal;
use crate::merge::{Part, as_shard};
use crate::saved;
use crate::scope::Cover;
use crate::{Progress, Share, Suite, Watcher};

/// A shard with a failure runs all cases of a relation with options, up to so many, to name their combination exactly.
const MOST_RETABULATED: u64 = 2000;

pub fn run(
    suite: &Suite,
    deadline: Option<Instant>,
    overtime: Option<Duration>,
    watch: Watcher,
) -> Result<SuiteReport, Halt> {
    let share = suite.options.share();
    if let Some(rating) = &suite.network {
        return match share.number {
            1 => crate::network::check::check(suite, rating, deadline, watch),
            _ => Ok(crate::merge::idle(suite)),
        };
    }
    let (mut saved, orphan_notes) = crate::orphans::saved_failures(suite)?;
    let subjects = suite.prepare()?;
    let total = share.count(suite.most_cases());
    let jobs = suite.options.job_count().min(usize::try_from(total).unwrap_or(usize::MAX)).max(1);
    let mut sessions: Vec<_> = (0..jobs).map(|_| subjects.session()).collect();
    if suite.options.resume || suite.options.shard.is_some() {
        sessions[0].load()?;
    }
    let mut journal = Journal::open(suite, &subjects, "check", "", watch)?;
    let earlier = journal.resume(|it: &Reached, is_finished| {
        // An old report would say nothing of a failure that has come from elsewhere since.
        identity_of(saved.iter().filter(|own| it.began_with(&own.0) || (is_finished && !it.has_found(&own.1))))
    })?;
    if let Some(earlier) = &earlier {
        let is_provisional = |path: &std::path::Path| earlier.provisional.contains(&file_name(path));
        saved.iter().filter(|it| is_provisional(&it.0)).for_each(|it| _ = std::fs::remove_file(&it.0));
        saved.retain(|it| earlier.began_with(&it.0));
    }
    journal.own_parts = identity_of(saved.iter());

    let mut tally = Tally::new(suite, share);
    tally.notes.extend(orphan_notes);
    for (path, saved) in &saved {
        sweep::rerun(suite, path, saved, &mut sessions[0], &mut tally)?;
    }
    earlier.iter().try_for_each(|it| it.restore(suite, &mut sessions[0], &mut tally))?;
    sweep::sweep(suite, &mut sessions, deadline, &mut tally, |tally| {
        let (done, failed) = (tally.counts.done, tally.counts.failed_cases);
        watch(Progress::Cases { done, total: (total < u64::MAX).then_some(total), failed });
        if journal.is_due() {
            journal.write(&Reached::of(tally, &saved), false);
        }
    });
    if let (0, Some(halt), true) = (tally.counts.done, &tally.halt, tally.sightings.is_empty()) {
        return Err(halt.clone());
    }

    watch(Progress::Shrinking);
    let mut reached = Reached::of(&tally, &saved);
    reached.bugs = earlier.filter(|it| it.done() == reached.done()).map(|it| it.bugs).unwrap_or_default();
    if journal.is_begun {
        journal.write(&reached, false);
    }
    let slowest = sessions.iter().map(|session| session.slowest).max().unwrap_or_default();
    let inquiry = Inquiry { suite, subjects: &subjects, slowest, deadline: overtime.map(|it| Instant::now() + it) };
    let leads = leads(&inquiry, &mut sessions, &mut tally);
    let (bugs, halts) = investigate(&inquiry, &mut sessions, &leads, &mut journal, &mut reached);
    let mut account = account(suite, tally, bugs, halts);

    let is_finished = account.is_over && !account.is_interrupted && account.errors.is_empty();
    // Before any failure is saved, which a resumed run must not take for one that was there before.
    if journal.is_begun || account.is_interrupted || !account.bugs.is_empty() {
        journal.write(&reached, is_finished);
    }
    let folder = saved::folder(&suite.file);
    let mut report =
        account.report(share, if suite.options.shard.is_some() { Saving::Later } else { Saving::To(&folder) });
    report.seconds = journal.earlier_seconds;
    if account.is_interrupted {
        let names = report.failures.iter().filter_map(|it| Some(file_name(it.saved.as_ref()?.as_ref())));
        reached.provisional = names.filter(|it| !reached.saved.contains(it)).collect();
        journal.write(&reached, false);
    }
    if suite.options.shard.is_some() {
        account.counts.relations.iter_mut().for_each(|it| it.ledger = Ledger::default());
        report = as_shard(report, share, journal.final_identity(), &Part::Check(Box::new(account)));
    }
    Ok(report)
}

/// Gives a shard the whole table of options for the relations that failed, and their first failures.
fn retabulate(suite: &Suite, sessions: &mut [Session], tally: &mut Tally) -> Vec<Option<(Ledger, u64)>> {
    let is_wanted = |relation: usize| {
        let (group, kinds) = (suite.group_of(relation), &tally.counts.relations[relation].kinds);
        tally.sightings.iter().any(|it| it.relation == relation)
            && Ledger::suits(&group.cases)
            && group.plan.count <= MOST_RETABULATED
            && !suite.is_dear(relation)
            && !kinds.iter().any(|it| it.is_slow())
    };
    let has_time = tally.halt.is_none() && suite.options.budget.is_none() && !suite.options.fail_fast;
    let wanted =
        Vec::from_iter((0..suite.relations.len()).map(|it| tally.share != Share::WHOLE && has_time && is_wanted(it)));
    let mut whole = Tally::new(suite, Share::WHOLE);
    whole.signals.retired.iter().zip(&wanted).for_each(|(flag, is_wanted)| flag.store(!is_wanted, Relaxed));
    sweep::sweep(suite, sessions, None, &mut whole, |_| {});
    for first in whole.sightings {
        let own = tally.sightings.iter_mut().find(|it| (it.relation, &it.symptom) == (first.relation, &first.symptom));
        own.filter(|it| matches!(it.origin, Origin::Index(_))).into_iter().for_each(|own| *own = first.clone());
    }
    tally.sightings.sort_by_cached_key(|it| Source::of(suite, it.relation, &it.symptom, &it.origin).rank);
    let tables = whole.counts.relations.into_iter().zip(wanted);
    tables
        .map(|(it, is_wanted)| is_wanted.then(|| (it.done(), it.ledger)).map(|(done, ledger)| (ledger, done)))
        .collect()
}

fn leads(inquiry: &Inquiry, sessions: &mut [Session], tally: &mut Tally) -> Vec<(Source, Lead)> {
    if tally.sightings.is_empty() {
        return Vec::new();
    }
    let tables = retabulate(inquiry.suite, sessions, tally);
    let leads = grouping::leads(inquiry.suite, std::mem::take(&mut tally.sightings));
    let split = runner::map(sessions, &leads, |session, (source, lead)| {
        let own = &tally.counts.relations[lead.sighting.relation];
        let (ledger, done) =
            tables[lead.sighting.relation].as_ref().map_or((&own.ledger, own.done()), |it| (&it.0, it.1));
        // What stops this search stops the next step too, which reports it.
        let parts = elusive::split(inquiry, session, lead, ledger, done).unwrap_or_else(|_| vec![lead.clone()]);
        Vec::from_iter(parts.into_iter().map(|it| (source.clone(), it)))
    });
    split.concat()
}

fn investigate(
    inquiry: &Inquiry,
    sessions: &mut [Session],
    leads: &[(Source, Lead)],
    journal: &mut Journal,
    reached: &mut Reached,
) -> (Vec<Bug>, Vec<Halt>) {
    let known = reached.bugs.clone();
    let desk = Mutex::new((journal, reached));
    let found = runner::map(sessions, &Vec::from_iter(leads.iter().enumerate()), |session, &(at, (source, lead))| {
        if let Some(bug) = known.get(&at).filter(|it| it.source.key == source.key) {
            return (bug.clone(), None);
        }
        let finding = inquiry.investigate(session, lead);
        let bug = Bug::of(inquiry, source.clone(), &finding);
        if let (Ok(mut desk), None, Ok(())) = (desk.lock(), &finding.halt, interrupt::check()) {
            let (journal, reached) = &mut *desk;
            reached.bugs.insert(at, bug.clone());
            if journal.is_due() {
                journal.write(reached, false);
            }
        }
        (bug, finding.halt)
    });
    let (bugs, halts): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    let compared = runner::map(sessions, &Vec::from_iter(0..bugs.len()), |session, &at| {
        let mut bug = bugs[at].clone();
        let lacks_condition = |it: &Bug| it.condition.is_none() || bug.condition.is_none();
        let others = bugs
            .iter()
            .enumerate()
            .filter(|(other, it)| *other != at && it.kind() == FailureKind::Violation && lacks_condition(it));
        // A shard can't know what the others have found.
        let others: Vec<_> = match inquiry.suite.options.shard {
            Some(_) => (0..inquiry.suite.relations.len()).collect(),
            None => others.map(|(_, it)| it.relation).collect(),
        };
        bug.compare(inquiry, session, &others);
        bug
    });
    (compared, halts.into_iter().flatten().collect())
}

fn account(suite: &Suite, mut tally: Tally, bugs: Vec<Bug>, halts: Vec<Halt>) -> Account {
    tally.halt = interrupt::check().err().or(tally.halt.take());
    let mut halts = Vec::from_iter(tally.halt.iter().chain(&halts));
    halts.dedup();
    let mut sketch = Sketch::of(suite);
    for (own, group) in sketch.groups.iter_mut().zip(&suite.groups) {
        let furthest = group.relations.iter().map(|&it| tally.counts.relations[it].done()).max().unwrap_or(0);
        // Shards that end early leave gaps, so they cover something only if together they run every case.
        own.cover = Some(Cover::of(group, if tally.share == Share::WHOLE { furthest } else { group.plan.count }));
    }
    let error = |halt: &&Halt| if let Halt::Broken(problem) = halt { Some(suite.file.render(problem)) } else { None };
    Account {
        sketch,
        bugs,
        is_over: tally.is_over(),
        is_interrupted: halts.contains(&&Halt::Interrupted),
        errors: halts.iter().filter_map(error).collect(),
        is_halted: tally.halt.is_some(),
        notes: tally.notes,
        counts: tally.counts,
    }
}
