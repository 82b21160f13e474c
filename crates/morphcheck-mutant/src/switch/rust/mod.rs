//! Switches in Rust: a `match` whose arms are copies of a statement, or of a function's body, each with one mutant.
//!
//! A mutant that doesn't compile beside its statement is tried in a copy of the body, where it is as good as alone.
//! Only an error there makes it invalid, and only if a copy without any change compiles.

mod complaints;
mod functions;
mod runtime;
mod sites;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::Build;
use super::ledger::{Ledger, Standing, holds};
use crate::outline::{Shape, parse};
use crate::weave::{Line, Piece, Wrap, weave};
use crate::{Mutation, Outline, Source};
use complaints::Complaint;
use functions::{Function, names};
pub(super) use runtime::fatal;
pub use runtime::{relaxed, relaxed_manifest};
use sites::Sites;

/// A call of a function that isn't `const`, where a constant is needed.
const NOT_CONST: &str = "E0015";
/// In one function. rustc's time grows with the square of this, and beyond it a build for each mutant costs less.
const MOST_COPIED_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
enum Mark {
    /// A mutant beside its statement.
    Beside(u64),
    /// A mutant in a copy of its function's body.
    Body(u64),
    /// An unchanged copy of this function's body.
    Control(usize),
}

struct Place {
    function: usize,
    /// What is copied, unless that is the body.
    site: Option<Range<usize>>,
    takes_last_use: bool,
}

pub(super) struct Writer {
    path: PathBuf,
    /// The name of this file's runtime.
    module: String,
    functions: Vec<Function>,
    /// By the mutant's number.
    places: BTreeMap<u64, Place>,
    /// The functions whose bodies don't compile twice.
    uncopyable: BTreeSet<usize>,
    /// Whether the build is known to refuse unused code.
    is_strict: bool,
    /// Those of the latest text, after so many blank ones.
    lines: (usize, Vec<Line<Mark>>),
}

fn inside(block: &Range<usize>) -> Range<usize> {
    block.start + 1..block.end - 1
}

fn innermost(functions: &[Function], range: &Range<usize>) -> Option<usize> {
    functions.iter().rposition(|it| holds(&it.body, range))
}

/// How code in a function names the runtime.
fn path_to(module: &str, function: &Function) -> String {
    "super::".repeat(function.depth) + module
}

/// The blocks that begin with a step, each with its function.
fn stepping<'a>(
    outline: &'a Outline,
    functions: &'a [Function],
) -> impl Iterator<Item = (&'a Range<usize>, &'a Function)> {
    let turns = outline.turns.iter().filter_map(|turn| Some((turn, &functions[innermost(functions, turn)?])));
    turns.chain(functions.iter().map(|it| (&it.body, it)))
}

/// What is put into a function draws these lints, and no mutant does.
fn allowance<M>(function: &Function) -> Wrap<M> {
    Wrap::new(&function.range, "#[allow(unused_braces, unused_qualifications)] ", "")
}

pub(super) fn stepped(mutated: &Source, probe_total: usize) -> String {
    let (tree, splices) = parse(mutated);
    let (outline, visits) = Outline::walk(mutated, &tree, splices);
    let (functions, module) = (functions::all(mutated, &visits), "morphcheck_steps");
    let blocks = stepping(&outline, &functions).filter(|(_, function)| function.constness.is_none());
    let steps = blocks.map(|(block, it)| Wrap::new(&inside(block), format!("{}::step(); ", path_to(module, it)), ""));
    let woven = weave::<()>(&mutated.text, functions.iter().map(allowance).chain(steps).collect());
    relaxed(&woven.text) + &runtime::module(module, probe_total, None, "".as_ref())
}

/// The file with an endless loop at the start of this body. If it compiles to the same program, the function is not
/// in it. A panic would leave its message there.
pub fn with_hang(source: &Source, body: &Range<usize>) -> String {
    let (head, tail) = source.text.split_at(body.start + 1);
    format!("{head}while line!() > 0 {{}}{tail}")
}

/// The least that has to be replaced, and by what.
fn least_edit<'a>(source: &Source, mutation: &'a Mutation) -> (Range<usize>, &'a str) {
    let (old, new) = (&source.text[mutation.range.clone()], &*mutation.replacement);
    let size = |pair: (char, char)| (pair.0 == pair.1).then_some(pair.0.len_utf8());
    let head: usize = old.chars().zip(new.chars()).map_while(size).sum();
    let tail: usize = old[head..].chars().rev().zip(new[head..].chars().rev()).map_while(size).sum();
    (mutation.range.start + head..mutation.range.end - tail, &new[head..new.len() - tail])
}

impl Writer {
    pub fn new(path: &Path, ledger: &mut Ledger) -> Self {
        let (source, (tree, splices)) = (ledger.source, parse(ledger.source));
        let (outline, visits) = Outline::walk(source, &tree, splices);
        let (functions, sites) = (functions::all(source, &visits), Sites::find(source, &outline, &visits));
        let (mut places, mut copied) = (BTreeMap::new(), vec![0; functions.len()]);
        let mut wanted = Vec::new();
        for (number, mutation) in ledger.switched() {
            let Some(function) = innermost(&functions, &mutation.range) else { continue };
            let own = &functions[function];
            let (site, takes_last_use) = (sites.around(mutation, &own.body), sites.takes_last_use(mutation, own));
            wanted.push((site.as_ref().unwrap_or(&own.body).len(), number, Place { function, site, takes_last_use }));
        }
        wanted.sort_by_key(|&(size, ..)| size);
        for (size, number, place) in wanted {
            copied[place.function] += size;
            if copied[place.function] <= MOST_COPIED_BYTES {
                places.insert(number, place);
            }
        }
        let left_out = Vec::from_iter(ledger.mutants.keys().copied().filter(|it| !places.contains_key(it)));
        left_out.into_iter().for_each(|number| ledger.settle(number, Standing::Apart));
        let (module, (uncopyable, lines)) = (format!("morphcheck_{}", ledger.probes.start), Default::default());
        Self { path: path.into(), module, functions, places, uncopyable, is_strict: false, lines }
    }

    pub fn note(&self, notes: &Path) -> PathBuf {
        notes.join(&self.module)
    }

    fn runtime_at(&self, range: &Range<usize>) -> String {
        innermost(&self.functions, range).map_or(String::new(), |at| path_to(&self.module, &self.functions[at]))
    }

    /// The text of `range` with the mutant in it, counting steps.
    fn copy(&self, ledger: &Ledger, range: &Range<usize>, mutation: Option<&Mutation>) -> String {
        let edit = mutation.map(|it| least_edit(ledger.source, it));
        // A `const fn` within the range stays one.
        let blocks = stepping(ledger.outline, &self.functions).filter(|(block, function)| {
            holds(range, block) && block != &range && (function.constness.is_none() || holds(&function.body, range))
        });
        let step = |(block, it): (&Range<usize>, _)| {
            (block.start + 1..block.start + 1, format!("{}::step(); ", path_to(&self.module, it)))
        };
        let mut edits = Vec::from_iter(blocks.map(step).chain(edit.map(|(range, text)| (range, text.into()))));
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut text, mut done) = (String::new(), range.start);
        for (edited, new) in edits {
            if edited.start >= done {
                text += &ledger.source.text[done..edited.start];
                text += &new;
                done = edited.end;
            }
        }
        text + &ledger.source.text[done..range.end]
    }

    /// An arm that runs another body. A closure has a stack frame of its own, and lints for its own parameters.
    fn body_arm(&self, ledger: &Ledger, function: &Function, number: u64, mutation: Option<&Mutation>) -> String {
        let arguments = String::from_iter(function.parameters.iter().map(|(name, _)| format!("{name}, ")));
        let pattern = |(name, is_mut): &(String, bool)| format!("{}{name}, ", if *is_mut { "mut " } else { "" });
        let patterns = String::from_iter(function.parameters.iter().map(pattern));
        let body = self.copy(ledger, &function.body, mutation);
        if function.is_async {
            return format!("\n{number} => return match ({arguments}) {{ ({patterns}) => {body} }},");
        }
        let result = function.result.as_ref().map_or(String::new(), |it| format!("-> {it}"));
        let runtime = path_to(&self.module, function);
        format!("\n{number} => return {runtime}::call(({arguments}), move |({patterns})| {result} {body}),")
    }

    fn body_switch(&self, ledger: &Ledger, at: usize) -> Option<Wrap<Mark>> {
        let function = &self.functions[at];
        let own = self.places.iter().filter(|(_, it)| it.function == at && it.site.is_none());
        let own = Vec::from_iter(own.map(|(&number, _)| (number, &ledger.mutants[&number])));
        if own.iter().all(|(_, (_, standing))| *standing == Standing::Apart) {
            return None;
        }
        let head = format!("match {}::on() {{", path_to(&self.module, function));
        let mut wrap = Wrap::new(&inside(&function.body), head, "");
        for &(number, &(mutation, _)) in own.iter().filter(|(_, (_, standing))| *standing == Standing::Switched) {
            let text = self.body_arm(ledger, function, number, Some(mutation));
            wrap.before.push(Piece { text, mark: Some(Mark::Body(number)) });
        }
        let text = self.body_arm(ledger, function, u64::MAX, None);
        wrap.before.push(Piece { text, mark: Some(Mark::Control(at)) });
        wrap.before.push(Piece { text: "\n_ => {} } ".into(), mark: None });
        Some(wrap)
    }

    fn site_switches(&self, ledger: &Ledger) -> Vec<Wrap<Mark>> {
        let mut switches = BTreeMap::new();
        for (number, mutation) in ledger.switched() {
            let Some(site) = &self.places[&number].site else { continue };
            let open = || Wrap::new(site, format!("match {}::on() {{", self.runtime_at(site)), " } }");
            let text = format!("\n{number} => {{ {} }}", self.copy(ledger, site, Some(mutation)));
            let switch = switches.entry((site.start, site.end)).or_insert_with(open);
            switch.before.push(Piece { text, mark: Some(Mark::Beside(number)) });
        }
        switches.values_mut().for_each(|it| it.before.push(Piece { text: "\n_ => { ".into(), mark: None }));
        switches.into_values().collect()
    }

    pub fn text(&mut self, ledger: &Ledger, build: &mut Build) -> String {
        let mut wraps = Vec::from_iter(self.functions.iter().map(allowance));
        // Most `const fn` are only ever called at run time. The compiler names the others.
        wraps.extend(self.functions.iter().flat_map(|it| &it.constness).map(|word| Wrap::new(word, "/*", "*/")));
        for (block, function) in stepping(ledger.outline, &self.functions) {
            wraps.push(Wrap::new(&inside(block), format!("{}::step(); ", path_to(&self.module, function)), ""));
        }
        wraps.extend((0..self.functions.len()).filter_map(|at| self.body_switch(ledger, at)));
        for (probe, statement) in ledger.probes.clone().zip(&ledger.outline.statements) {
            let hit = format!("{}::hit({probe}); ", self.runtime_at(&statement.range));
            wraps.push(match statement.shape {
                Shape::Body => Wrap::new(&inside(&statement.range), hit, ""),
                Shape::Lone => Wrap::new(&statement.range, format!("{{ {hit}"), " }"),
                _ => Wrap::new(&statement.range, hit, ""),
            });
        }
        for (probe, decision) in ledger.decisions() {
            wraps.push(Wrap::new(decision, format!("{}::decide({probe}, ", self.runtime_at(decision)), ")"));
        }
        wraps.extend(self.site_switches(ledger));
        wraps.retain(|wrap| ledger.is_watched(&wrap.range));
        let woven = weave(&ledger.source.text, wraps);

        // Unused on purpose, to learn whether that is an error.
        let module = &self.module;
        let bait = format!("\nuse self::{module}::on as {module}_unused; fn {module}_dead() {{}}");
        let debug_probe = ledger.outline.debug_probe().map(|it| ledger.probes.start + it);
        let runtime = runtime::module(module, build.probe_total, debug_probe, &self.note(build.notes));
        let bait = if self.is_strict { "\n" } else { &bait };
        let text = ["\n".repeat(build.lines), relaxed(&woven.text), bait.into(), runtime].concat();
        self.lines = (build.lines, woven.lines);
        build.lines = text.lines().count();
        text
    }

    /// Leaves bare the `const fn` that a message names, and those that they call. Returns whether there were any.
    fn keep_const(&self, ledger: &mut Ledger, words: &str) -> bool {
        let (source, mut is_any) = (ledger.source, false);
        let mut waiting = Vec::from_iter(words.split('`').nth(1));
        while let Some(text) = waiting.pop() {
            for function in self.functions.iter().filter(|it| it.constness.is_some()) {
                if ledger.is_watched(&function.range) && names(text).any(|name| name == function.name) {
                    ledger.leave_bare(function.range.clone());
                    waiting.push(&source.text[function.body.clone()]);
                    is_any = true;
                }
            }
        }
        is_any
    }

    /// Gives a mutant a copy of the body, or if there can be none, a build of its own.
    fn widen(&mut self, ledger: &mut Ledger, number: u64) {
        let place = self.places.get_mut(&number).expect("it was in the text");
        place.site = None;
        if self.uncopyable.contains(&place.function) {
            ledger.settle(number, Standing::Apart);
        }
    }

    /// What the compiler said of this function's copies was not about their mutants.
    fn stop_copying(&mut self, ledger: &mut Ledger, function: usize) {
        self.uncopyable.insert(function);
        for (number, _) in self.places.iter().filter(|(_, it)| it.function == function && it.site.is_none()) {
            ledger.mutants.entry(*number).and_modify(|(_, standing)| *standing = Standing::Apart);
        }
    }

    /// For an error in the user's own text: the switches beside statements go, then the copies, then the probes.
    fn retreat(&mut self, ledger: &mut Ledger, function: usize) {
        let is_beside = |number: &u64| self.places[number].function == function && self.places[number].site.is_some();
        let beside = Vec::from_iter(ledger.switched().map(|(number, _)| number).filter(is_beside));
        if !beside.is_empty() {
            beside.into_iter().for_each(|number| self.widen(ledger, number));
        } else if !self.uncopyable.contains(&function) {
            self.stop_copying(ledger, function);
        } else if ledger.is_watched(&self.functions[function].range) {
            ledger.strip(self.functions[function].range.clone());
        } else {
            ledger.give_up();
        }
    }

    pub fn learn(&mut self, ledger: &mut Ledger, printed: &str) -> bool {
        let (mut has_learnt, mut amended, mut unexplained) = (false, BTreeSet::new(), BTreeSet::new());
        for Complaint { code, words, lines } in complaints::read(printed, &self.path) {
            if code == NOT_CONST {
                has_learnt |= self.keep_const(ledger, &words);
                continue;
            }
            let own = Vec::from_iter(lines.iter().filter_map(|line| line.checked_sub(self.lines.0 + 1)));
            if own.first() == Some(&self.lines.1.len()) {
                let last_uses = self.places.iter().filter(|(_, it)| it.takes_last_use);
                last_uses.for_each(|(&number, _)| ledger.settle(number, Standing::Apart));
                (self.is_strict, has_learnt) = (true, true);
                continue;
            }
            let shown = Vec::from_iter(own.iter().filter_map(|&at| self.lines.1.get(at).copied()));
            let function_of = |line: &Line<Mark>| self.functions.iter().rposition(|it| it.range.contains(&line.offset));
            let (function, marks) = (shown.iter().find_map(function_of), shown.iter().filter_map(|it| it.mark));
            match marks.clone().next() {
                Some(Mark::Body(number)) => ledger.settle(number, Standing::Invalid(words)),
                Some(Mark::Control(function)) => self.stop_copying(ledger, function),
                Some(Mark::Beside(_)) => {
                    let beside = marks.filter_map(|it| if let Mark::Beside(number) = it { Some(number) } else { None });
                    beside.for_each(|number| self.widen(ledger, number));
                }
                None => {
                    unexplained.extend(shown.first().map(|_| function));
                    continue;
                }
            }
            amended.insert(function);
        }
        // An error may follow from a mutant's, and go with it.
        has_learnt |= !amended.is_empty();
        for function in unexplained.difference(&amended).flatten() {
            self.retreat(ledger, *function);
            has_learnt = true;
        }
        if !has_learnt && !unexplained.is_empty() {
            ledger.give_up();
            return true;
        }
        has_learnt
    }
}
