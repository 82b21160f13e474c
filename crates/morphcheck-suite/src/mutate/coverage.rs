//! Statement and branch coverage, and the files that would add to it.

use std::collections::{BTreeMap, BTreeSet};

use morphcheck::random::Stream;
use morphcheck::space::Space;
use morphcheck_formula::call::Halt;
use morphcheck_formula::problem::Problem;
use morphcheck_report::mutation::{Cover, CoveringFiles, FileCoverage, Rate};

use super::lab::Lab;
use super::recording::Take;
use super::targets::{Selection, Target, Targets};
use crate::suite::{Purpose, Suite};

/// One for each file with probes.
pub fn coverage(lab: &Lab, covered: &BTreeSet<u32>) -> Vec<FileCoverage> {
    let of_file = |Target { name, source, outline, first_probe, .. }: &Target| {
        let is_hit = |probe: usize| covered.contains(&(probe as u32));
        let statements =
            (*first_probe..).zip(&outline.statements).filter(|(probe, it)| it.is_counted() && lab.has_probe[*probe]);
        let statements: Vec<_> = statements.map(|(probe, it)| (source.line(it.range.start), is_hit(probe))).collect();
        let decisions = (first_probe + outline.statements.len()..)
            .step_by(2)
            .zip(&outline.decisions)
            .filter(|(probe, _)| lab.has_probe[*probe]);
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
    lab.targets.files.iter().filter_map(of_file).collect()
}

/// For each input with files, its name, and for each of its listed cases the index and the file.
fn listed(suite: &Suite) -> impl Iterator<Item = (usize, &String, Vec<(u64, String)>)> {
    suite.inputs.iter().enumerate().filter(|(_, it)| it.input.listed() > 0).map(|(at, named)| {
        let file = |index: u64| {
            let origin = named.input.origin(index.into(), false)?;
            Some((index, origin.rsplit_once(", slice ").map_or(&*origin, |(file, _)| file).to_owned()))
        };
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
    let lab = Lab::open(suite, &targets, true)?;
    if !lab.has_probe.contains(&true) {
        return Err(Problem::new(
            "coverage is measured in Python functions and in C or C++ that is built, and this suite has none",
        )
        .into());
    }
    let all: Vec<_> = (0..suite.relations.len()).collect();
    let mut session = lab.session(true)?;
    let mut take = Take::begin(suite, all.clone(), &mut session)?;
    for index in 0..suite.most_cases() {
        // A relation that fails still runs the code.
        take.add(index, super::recording::own_cases(suite, &all, index)?, false)?;
        take.forget();
    }
    let mut covered = take.recording.covered();
    let before = coverage(&lab, &covered);

    let whole = suite.reloaded(Purpose::AllFiles)?;
    let (mut files, mut session) = (BTreeMap::new(), lab.session(true)?);
    let mut take = Take::begin(&whole, all, &mut session)?;
    let possible = lab.has_probe.iter().filter(|&&it| it).count();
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
            let cases =
                groups.clone().map(|(at, group)| Ok((at, group.cases.sample(Stream::new(suite.seed()), index)?)));
            take.add(index, cases.collect::<Result<_, Halt>>()?, false)?;
            take.forget();
            covered.extend(take.recording.covered());
            own.added.extend((covered.len() > count && own.added.last() != Some(&file)).then_some(file));
        }
        files.insert(name.clone(), own);
    }
    Ok(Cover { before, after: coverage(&lab, &covered), files, notes: [&targets.notes[..], &lab.notes].concat() })
}
