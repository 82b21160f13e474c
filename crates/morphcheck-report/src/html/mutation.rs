//! A mutation run: its kill matrix, and its sources with the mutants that got through in place.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use minijinja::{Value as View, context};

use super::picture::Gallery;
use super::tiles::Canvas;
use crate::mutation::{Change, Difference, Mutant, SourceFile, suggestions};
use crate::text::shortened;
use crate::{Exhibit, SuiteReport};

/// Survivors past this many have their values as text.
const MOST_DRAWN: usize = 60;
/// These many survivors start unfolded.
const MOST_OPEN: usize = 3;
/// The lines that stay in view around one with a remark.
const CONTEXT: usize = 6;
/// A browser lays out a block of lines or rows only once it is in view.
const BLOCK: usize = 100;

pub fn view(suite: &SuiteReport, gallery: &mut Gallery) -> View {
    let mut drawn = 0;
    let mut cards: BTreeMap<(&str, usize), Vec<View>> = BTreeMap::new();
    for (number, mutant) in (1..).zip(&suite.mutants).filter(|(_, mutant)| mutant.got_through()) {
        drawn += usize::from(mutant.difference.is_some());
        let card = card(number, mutant, drawn, gallery);
        cards.entry((&mutant.change.file, mutant.change.line)).or_default().push(card);
    }
    let sources = Vec::from_iter(suite.sources.iter().map(|file| source(suite, file, &mut cards)));
    let powers = suite.mutation.iter().flat_map(|it| &it.tables).flat_map(|it| &it.relations);
    let powers = Vec::from_iter(powers.sorted_by_key(|it| Reverse((it.detected.count, it.violated))));
    let rank = |name: &&String| powers.iter().position(|it| it.name == **name);
    let names = Vec::from_iter(suite.relations.iter().map(|it| &it.name).sorted_by_key(rank));
    let blocks = suite.mutants.chunks(BLOCK).enumerate();
    context! {
        matrix => View::from_iter(blocks.map(|(block, it)| rows(&names, block * BLOCK, it))),
        strongest => Vec::from_iter(powers.iter().take_while(|it| it.detected.count == powers[0].detected.count)),
        powers,
        names,
        sources,
        unplaced => View::from_iter(cards.into_values().flatten()),
        summary => suite.mutation,
        counts => suite.mutation.as_ref().map(|it| it.shown_counts()),
        coverage => suite.coverage,
        advice => suggestions(&suite.mutants),
    }
}

fn rows(relations: &[&String], before: usize, mutants: &[Mutant]) -> View {
    let row = |(number, mutant): (usize, &Mutant)| {
        // A template is too slow for a hundred thousand cells, and these hold none of the users' text.
        let cells = relations.iter().map(|&name| match name {
            name if mutant.killed_by.contains(name) => "<td>●",
            name if mutant.crashed_by.contains(name) => "<td>×",
            _ => "<td>",
        });
        let Change { file, line, operator, .. } = &mutant.change;
        context! {
            number, file, line, operator,
            gist => gist(&mutant.change),
            status => mutant.status.name(),
            got_through => mutant.got_through(),
            cells => View::from_safe_string(cells.collect()),
        }
    };
    (before + 1..).zip(mutants).map(row).collect()
}

/// What both texts start with, what each has of its own, and what both end with.
fn diff(Change { before, after, .. }: &Change) -> [&str; 4] {
    fn common(left: impl Iterator<Item = char>, right: impl Iterator<Item = char>) -> usize {
        left.zip(right).take_while(|(left, right)| left == right).map(|(letter, _)| letter.len_utf8()).sum()
    }
    let (before, after) = (before.trim_end(), after.trim_end());
    // Whole tokens, or 1000 to 1001 would read as 0 to 1.
    let class = |letter: char| (letter.is_alphanumeric() || "_.".contains(letter), "<>=!*/+-&|^%".contains(letter));
    let joins = |edge: Option<char>, next: [Option<char>; 2]| {
        edge.map(class).filter(|&own| own != (false, false) && next.into_iter().flatten().any(|it| class(it) == own))
    };
    let head = &before[..common(before.chars(), after.chars())];
    let split = joins(head.chars().next_back(), [before, after].map(|text| text[head.len()..].chars().next()));
    let (head, old) = before.split_at(head.trim_end_matches(|letter| Some(class(letter)) == split).len());
    let new = &after[head.len()..];
    let tail = &old[old.len() - common(old.chars().rev(), new.chars().rev())..];
    let split = joins(tail.chars().next(), [old, new].map(|text| text[..text.len() - tail.len()].chars().next_back()));
    let (old, tail) = old.split_at(old.len() - tail.trim_start_matches(|letter| Some(class(letter)) == split).len());
    [if before.contains('\n') { head } else { head.trim_start() }, old, &new[..new.len() - tail.len()], tail]
}

/// The same four parts, cut to fit on a line.
fn gist(change: &Change) -> [String; 4] {
    let [head, old, new, tail] = diff(change);
    let head = head.char_indices().nth_back(16).map_or(head.into(), |(at, _)| format!("…{}", &head[at..]));
    [head, shortened(old, 24), shortened(new, 24), shortened(tail, 16)]
}

fn card(number: usize, mutant: &Mutant, drawn: usize, gallery: &mut Gallery) -> View {
    let tiles = mutant
        .difference
        .as_ref()
        .filter(|it| drawn <= MOST_DRAWN && it.narrative.is_empty())
        .map(|it| tiles(it, gallery));
    let words = mutant.difference.as_ref().filter(|_| tiles.is_none()).map(in_words);
    let Mutant { change: Change { operator, file, line, .. }, reached, compared, suggestion, .. } = mutant;
    context! {
        number, operator, file, line, reached, compared, suggestion, tiles, words,
        status => mutant.status.name(),
        diff => diff(&mutant.change),
        gist => gist(&mutant.change),
        failure => mutant.difference.as_ref().and_then(|it| it.failure.as_ref()),
        is_open => mutant.difference.is_some() && drawn <= MOST_OPEN,
    }
}

fn in_words(Difference { arguments, subject, original, mutant, failure, narrative, .. }: &Difference) -> String {
    if !narrative.is_empty() {
        return narrative.join("\n");
    }
    let mut lines = Vec::from_iter(arguments.iter().map(|it| format!("{} = {:#}", it.name, it.value)));
    lines.push(format!("original {subject} = {original:#}"));
    lines.extend(failure.is_none().then(|| format!("mutant = {mutant:#}")));
    lines.join("\n")
}

fn tiles(difference: &Difference, gallery: &mut Gallery) -> Vec<View> {
    let arguments = Vec::from_iter(difference.arguments.iter().map(|it| Exhibit::new(&it.name, &it.value)));
    let [original, mutant] = [&difference.original, &difference.mutant].map(|it| Exhibit::new(&difference.subject, it));
    let mut canvas = Canvas::new(gallery, &arguments);
    let answers = match difference.failure {
        Some(_) => canvas.tiles("original", &original),
        None => canvas.sides(["original", "mutant"], [&original, &mutant], Ordering::Equal),
    };
    arguments.iter().flat_map(|it| canvas.tiles("argument", it)).chain(answers).collect()
}

/// Takes from `cards` those that have a line here.
fn source<'a>(suite: &SuiteReport, file: &'a SourceFile, cards: &mut BTreeMap<(&'a str, usize), Vec<View>>) -> View {
    let mut detected: BTreeMap<usize, [usize; 2]> = BTreeMap::new();
    for mutant in suite.mutants.iter().filter(|it| it.change.file == file.name) {
        let [count, of] = detected.entry(mutant.change.line).or_default();
        *count += usize::from(mutant.status.is_detected());
        *of += usize::from(mutant.status.is_scored());
    }
    let mut remarks = BTreeMap::new();
    for coverage in suite.coverage.iter().filter(|it| it.file == file.name) {
        remarks.extend(coverage.one_way_lines.iter().map(|&line| (line, "only one way")));
        remarks.extend(coverage.unreached_lines.iter().map(|&line| (line, "never reached")));
    }
    let with_cards = cards.keys().filter(|(name, _)| *name == file.name).map(|&(_, line)| line);
    // A line with no mutant may lie outside the code that was chosen.
    let notable: BTreeSet<_> =
        with_cards.chain(remarks.keys().copied().filter(|it| detected.contains_key(it))).collect();
    let line = |(number, text): (usize, &str)| {
        let is_near = notable.range(number.saturating_sub(CONTEXT)..=number + CONTEXT).next().is_some();
        let (cards, detected) = (cards.remove(&(&file.name, number)), detected.get(&number).filter(|it| it[1] > 0));
        (is_near, context! { number, text, cards, detected, remark => remarks.get(&number) })
    };
    let lines = Vec::from_iter((1..).zip(file.text.lines()).map(line));
    let blocks = lines.chunk_by(|a, b| a.0 == b.0).flat_map(|run| run.chunks(if run[0].0 { BLOCK } else { run.len() }));
    let block = |block: &[(bool, View)]| {
        context! { is_folded => !block[0].0 && block.len() > CONTEXT, lines => View::from_iter(block.iter().map(|it| it.1.clone())) }
    };
    context! { name => file.name, blocks => View::from_iter(blocks.map(block)) }
}
