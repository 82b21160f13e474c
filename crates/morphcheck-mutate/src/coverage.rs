//! Statement and branch coverage, and the files that would add to it.

use std::collections::{BTreeMap, BTreeSet};

use morphcheck::random::Stream;
use morphcheck::space::Space;
use morphcheck_formula::{Halt, Problem};
use morphcheck_report::mutation::{Cover, CoveringFiles, FileCoverage, Rate};
use morphcheck_run::batch::own_cases;

use crate::build::MutantBuild;
use crate::recording::Recorder;
use crate::targets::{Selection, Target, Targets};
use morphcheck_suite::{Purpose, Suite};

/// One for each file with probes.
pub fn coverage(build: &MutantBuild, covered: &BTreeSet<u32>) -> Vec<FileCoverage> {
    let of_file = |Target { name, source, outline, first_probe, .. }: &Target| {
        let is_hit = |probe: usize| covered.contains(&(probe as u32));
        let statements =
            (*first_probe..).zip(&outline.statements).filter(|(probe, it)| it.is_counted() && build.has_probe[*probe]);
        let statements: Vec<_> = statements.map(|(probe, it)| (source.line(it.range.start), is_hit(probe))).collect();
        let probes = (first_probe + outline.statements.len()..).step_by(2);
        let decisions = probes.zip(&outline.decisions).filter(|(probe, _)| build.has_probe[*probe]);
        let ways = |probe: usize| usize::from(is_hit(probe)) + usize::from(is_hit(probe + 1));
        let decisions: Vec<_> = decisions.map(|(probe, range)| (source.line(range.start), ways(probe))).collect();
        let lines = |lines: &mut dyn Iterator<Item = usize>| Vec::from_iter(BTreeSet::from_iter(lines));
        (!statements.is_empty()).then(|| FileCoverage {
            file: name.clone(),
            statements: Rate::new(statements.iter().filter(|it| it.1).count(), statements.len()),
            branches: Rate::new(decisions.iter().map(|it| it.1).sum(), 2 * decisions.len()),
            unreached_lines: lines(&mut statements.iter().filter(|it| !it.1).map(|it| it.0)),
            one_way_lines: lines(&mut decisions.iter().filter(|it| it.1 == 1).map(|it| it.0)),
        })
    };
    build.targets.files.iter().filter_map(of_file).collect()
}

/// For each input with files, its name, and for each of its listed cases the index and the file.
fn listed(suite: &Suite) -> impl Iterator<Item = (usize, &String, Vec<(u64, String)>)> {
    suite.inputs.iter().enumerate().filter(|(_, it)| it.input.listed() > 0).map(|(at, named)| {
        let file = |index: u64| Some((index, named.input.origin(index.into(), false)?.file));
        (at, &named.name, (0..named.input.listed()).filter_map(file).collect())
    })
}

/// Runs the suite, and then each file that its classes left out, keeping those that reach something new.
pub fn cover(suite: &Suite) -> Result<Cover, Halt> {
    if listed(suite).next().is_none() {
        return Err(Problem::new("--cover chooses among files, and this suite has no `files` input").into());
    }
    let mut targets = Targets::find(suite, &Selection::default())?;
    targets.mutants.clear();
    let build = MutantBuild::open(suite, &targets, true)?;
    if !build.has_probe.contains(&true) {
        let message =
            "coverage is measured in Python functions and in C, C++ or Rust that is built, and this suite has none";
        return Err(Problem::new(message).into());
    }
    let all: Vec<_> = (0..suite.relations.len()).collect();
    let mut session = build.session(true)?;
    let mut recorder = Recorder::begin(suite, all.clone(), &mut session)?;
    for index in 0..suite.most_cases() {
        // A relation that fails still runs the code.
        recorder.add(index, own_cases(suite, index, |it| recorder.relations.contains(&it))?, false)?;
        recorder.forget();
    }
    let mut covered = recorder.recording.covered();
    let before = coverage(&build, &covered);

    let whole = suite.reloaded(Purpose::AllFiles)?;
    let (mut files, mut session) = (BTreeMap::new(), build.session(true)?);
    let mut recorder = Recorder::begin(&whole, all, &mut session)?;
    let possible = build.has_probe.iter().filter(|&&it| it).count();
    for ((input, name, every), (_, _, chosen)) in listed(&whole).zip(listed(suite)) {
        let mut own = CoveringFiles { chosen: chosen.into_iter().map(|(_, file)| file).collect(), added: Vec::new() };
        own.chosen.dedup();
        let groups =
            whole.groups.iter().enumerate().filter(|(_, group)| group.cases.members().any(|(at, _)| at == input));
        for (index, file) in every.into_iter().filter(|(_, file)| !own.chosen.contains(file)) {
            let count = covered.len();
            if count == possible {
                break;
            }
            let cases = groups
                .clone()
                .map(|(at, group)| Ok(recorder.part(at, group.cases.sample(Stream::new(suite.seed()), index)?)));
            recorder.add(index, cases.collect::<Result<_, Halt>>()?, false)?;
            recorder.forget();
            covered.extend(recorder.recording.covered());
            own.added.extend((covered.len() > count && own.added.last() != Some(&file)).then_some(file));
        }
        files.insert(name.clone(), own);
    }
    Ok(Cover { before, after: coverage(&build, &covered), files, notes: [&targets.notes[..], &build.notes].concat() })
}
