//! The course of one `check`: take up the journal, run the cases, look into what failed, and report.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use morphcheck_formula::Halt;
use morphcheck_report::SuiteReport;
use morphcheck_run::describe::empty_report;
use morphcheck_run::option_table::OptionTable;
use morphcheck_run::scope::Cover;
use morphcheck_run::store::files::own_folder;
use morphcheck_run::store::shard::{Part, as_shard, stamped};
use morphcheck_run::store::{orphans, saved};
use morphcheck_run::{
    Announcer, Bug, Deadline, Investigator, Journal, Progress, SuiteSummary, Tally, Watcher, guided, pipeline, sweep,
};
use morphcheck_subject::interrupt;
use morphcheck_suite::{Share, Suite};

use crate::checkpoint::{Checkpoint, file_name, identity_of};
use crate::result::RunResult;
use crate::summary::Saving;

/// However few the cases, so many workers may shrink a failure together.
const MOST_IDLE_JOBS: u64 = 64;

pub fn run(suite: &Suite, deadline: Deadline, overtime: Option<Duration>, watch: Watcher) -> Result<SuiteReport, Halt> {
    let share = suite.options.share();
    if let Some(rating) = &suite.network {
        if share.number == 1 {
            return crate::network::check(suite, rating, deadline.at, watch);
        }
        let notes = vec!["a network is explored by the first shard alone".into()];
        return Ok(stamped(suite, SuiteReport { notes, ..empty_report(suite) }, Part::Idle));
    }
    let (mut saved, orphan_notes) = orphans::saved_failures(suite)?;
    let subjects = suite.prepare()?;
    let total = share.count(suite.most_cases());
    // A session starts no process until it is called, and one with no case of its own may help to shrink.
    let jobs = (suite.options.job_count() as u64).clamp(1, total.max(MOST_IDLE_JOBS));
    let mut sessions: Vec<_> = (0..jobs).map(|_| subjects.session()).collect();
    if suite.options.resume || suite.options.shard.is_some() {
        sessions[0].load()?;
    }
    let mut journal = Journal::open(suite, &subjects, "check", "", watch)?;
    let earlier = journal.resume(|it: &Checkpoint, is_finished| {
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
    tally.notes.extend(orphan_notes.into_iter().chain(subjects.assumptions()));
    for (path, saved) in &saved {
        sweep::rerun(suite, path, saved, &mut sessions[0], &mut tally)?;
    }
    earlier.iter().try_for_each(|it| it.restore(suite, &mut sessions[0], &mut tally))?;
    if guided::is_wanted(suite) && !tally.counts.failed_fast {
        watch(Progress::Guiding);
        let usual = || own_folder(&suite.file.folder).unwrap_or(suite.file.folder.join(".morphcheck")).join("corpus");
        // The suite's own cases get the other half.
        let half = Deadline::after(deadline.clock, deadline.at.map(|_| deadline.left() / 2));
        guided::guide(suite, &mut sessions, half, &suite.options.corpus.clone().unwrap_or_else(usual), &mut tally)?;
    }
    let announcer = Announcer::new(suite, &subjects, watch);
    let investigator =
        Investigator { on_confirmed: &|found| announcer.announce(found), ..Investigator::new(suite, Some(&subjects)) };
    sweep::announcing(&investigator, &mut sessions, deadline, &mut tally, |tally| {
        let (done, failed) = (tally.counts.done, tally.counts.failed_cases);
        watch(Progress::Cases { done, total: (total < u64::MAX).then_some(total), failed });
        if journal.is_due() {
            journal.write(&Checkpoint::of(tally, &saved, subjects.calls()), false);
        }
    });
    if let (0, Some(halt), true) = (tally.counts.done, &tally.halt, tally.failures.is_empty()) {
        return Err(halt.clone());
    }

    watch(Progress::Shrinking);
    let mut checkpoint = Checkpoint::of(&tally, &saved, subjects.calls());
    checkpoint.bugs = earlier.filter(|it| it.done() == checkpoint.done()).map(|it| it.bugs).unwrap_or_default();
    if journal.is_begun {
        journal.write(&checkpoint, false);
    }
    let slowest = sessions.iter().map(|session| session.slowest).max().unwrap_or_default();
    let deadline = Deadline::after(deadline.clock, overtime);
    let investigator = Investigator { slowest, deadline, ..investigator };
    let (known, progress) = (checkpoint.bugs.clone(), Mutex::new((&mut journal, &mut checkpoint)));
    let (bugs, halts) = pipeline::bugs(&investigator, &mut sessions, &mut tally, &known, |at, bug| {
        let (journal, checkpoint) = &mut *progress.lock().unwrap_or_else(PoisonError::into_inner);
        checkpoint.bugs.insert(at, bug.clone());
        if journal.is_due() {
            journal.write(checkpoint, false);
        }
    });
    tally.counts.calls += subjects.calls();
    checkpoint.counts.calls = tally.counts.calls;
    let mut result = result(suite, tally, bugs, halts);

    let is_finished = result.is_over && !result.is_interrupted && result.errors.is_empty();
    // Before any failure is saved, which a resumed run must not take for one that was there before.
    if journal.is_begun || result.is_interrupted || !result.bugs.is_empty() {
        journal.write(&checkpoint, is_finished);
    }
    let folder = saved::folder(&suite.file);
    let mut report =
        result.report(share, if suite.options.shard.is_some() { Saving::Later } else { Saving::To(&folder) });
    report.seconds = journal.earlier_seconds;
    if result.is_interrupted {
        let names = report.failures.iter().filter_map(|it| Some(file_name(it.saved.as_ref()?.as_ref())));
        checkpoint.provisional = names.filter(|it| !checkpoint.saved.contains(it)).collect();
        journal.write(&checkpoint, false);
    }
    if suite.options.shard.is_some() {
        result.counts.relations.iter_mut().for_each(|it| it.options = OptionTable::default());
        report = as_shard(report, share, journal.final_identity(), &Part::<_>::Check(result));
    }
    Ok(report)
}

fn result(suite: &Suite, mut tally: Tally, bugs: Vec<Bug>, halts: Vec<Halt>) -> RunResult {
    tally.halt = interrupt::check().err().or(tally.halt.take());
    let mut halts = Vec::from_iter(tally.halt.iter().chain(&halts));
    halts.dedup();
    let mut summary = SuiteSummary::of(suite);
    for (own, group) in summary.groups.iter_mut().zip(&suite.groups) {
        let furthest = group.relations.iter().map(|&it| tally.counts.relations[it].done()).max().unwrap_or(0);
        // Shards that end early leave gaps, so they cover something only if together they run every case.
        own.cover = Some(Cover::of(group, if tally.share == Share::WHOLE { furthest } else { group.plan.count }));
    }
    let error = |halt: &&Halt| if let Halt::Broken(problem) = halt { Some(suite.file.render(problem)) } else { None };
    RunResult {
        suite: summary,
        bugs,
        is_over: tally.is_over(),
        is_interrupted: halts.contains(&&Halt::Interrupted),
        errors: halts.iter().filter_map(error).collect(),
        is_halted: tally.halt.is_some(),
        notes: tally.notes,
        counts: tally.counts,
    }
}
