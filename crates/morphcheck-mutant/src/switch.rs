//! One text of a C or C++ file that holds every mutant behind a switch, with probes and step counters.
//!
//! A syntax tree knows no types, so some mutants don't compile, and some only can't stand beside the original. Each is
//! given lines of its own, which lets the compiler's complaints tell the two apart.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::outline::Shape;
use crate::seed::Switch;
use crate::weave::{Line, Piece, Wrap, weave};
use crate::{Mutation, Outline, Source};

const PRELUDE: &str = include_str!("switch.h");
/// With at least this many mutants in an expression, one test skips them all.
const CROWD: usize = 6;

#[derive(Clone, Copy, Debug)]
enum Mark {
    /// The mutant's own text.
    Text(u64),
    /// What joins it to the others.
    Joint(u64),
}

/// What became of a mutant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Switched,
    /// It needs a build of its own.
    Apart,
    /// With the compiler's words.
    Invalid(String),
}

pub struct Switched<'a> {
    source: &'a Source,
    outline: &'a Outline,
    /// What the compiler calls the file.
    label: String,
    probes: Range<usize>,
    /// By the number that switches each on, which is never 0.
    mutants: BTreeMap<u64, (&'a Mutation, Standing)>,
    /// Their ranges and numbers, in the order of their starts.
    places: Vec<(Range<usize>, u64)>,
    /// Left as the user wrote them.
    bare: Vec<Range<usize>>,
    lines: Vec<Line<Mark>>,
}

/// A system header draws no warnings that a build could take for errors. Only an included file can become one, so the
/// file includes itself.
fn with_prelude(name: &str, text: &str, label: &str, probe_total: usize) -> String {
    let outer = format!(
        "#ifndef MORPHCHECK_AGAIN\n#define MORPHCHECK_AGAIN\n#include \"{name}\"\n#else\n#undef MORPHCHECK_AGAIN"
    );
    let prelude = format!("#pragma GCC system_header\n#define MORPHCHECK_PROBES {}\n{PRELUDE}", probe_total.max(1));
    format!("{outer}\n{prelude}#line 1 \"{label}\"\n{text}\n\n#endif\n")
}

fn step_wraps<M>(outline: &Outline) -> impl Iterator<Item = Wrap<M>> {
    let bodies = outline.statements.iter().filter(|it| it.shape == Shape::Body).map(|it| &it.range);
    outline.turns.iter().chain(bodies).map(|range| Wrap::new(range, "{ MORPHCHECK_STEP ", " }"))
}

/// A mutant for a build of its own, counting steps.
pub fn stepped(source: &Source, mutation: &Mutation, probe_total: usize) -> String {
    let mutated = Source::new(source.language, mutation.apply_to_file(source));
    let woven = weave::<()>(&mutated.text, step_wraps(&Outline::of(&mutated)).collect());
    with_prelude(&source.name, &woven.text, "mutant", probe_total)
}

fn holds(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

impl<'a> Switched<'a> {
    pub fn new(
        source: &'a Source,
        outline: &'a Outline,
        first_probe: usize,
        mutants: impl IntoIterator<Item = (u64, &'a Mutation)>,
    ) -> Self {
        let standing = |it: &Mutation| if it.switch == Switch::None { Standing::Apart } else { Standing::Switched };
        let mut switched = Self {
            source,
            outline,
            label: format!("morphcheck-{first_probe}.c"),
            probes: first_probe..first_probe + outline.probe_count(),
            mutants: mutants.into_iter().map(|(number, it)| (number, (it, standing(it)))).collect(),
            places: Vec::new(),
            bare: Vec::new(),
            lines: Vec::new(),
        };
        switched.places.extend(switched.mutants.iter().map(|(&number, (it, _))| (it.range.clone(), number)));
        switched.places.sort_by_key(|(range, _)| range.start);
        // A file without functions may be included where nothing can be declared.
        if outline.statements.is_empty() {
            switched.give_up();
        }
        switched
    }

    pub fn standing(&self, number: u64) -> &Standing {
        &self.mutants[&number].1
    }

    /// Whether a probe or a step counter here is in the text.
    pub fn is_watched(&self, range: &Range<usize>) -> bool {
        !self.bare.iter().any(|bare| holds(bare, range))
    }

    pub fn is_wholly_watched(&self) -> bool {
        self.bare.is_empty()
    }

    pub fn give_up(&mut self) {
        self.strip(0..self.source.text.len());
    }

    fn strip(&mut self, range: Range<usize>) {
        self.set_apart(|it| holds(&range, &it.range));
        self.bare.push(range);
    }

    /// Returns whether there were any.
    fn set_apart(&mut self, is_meant: impl Fn(&Mutation) -> bool) -> bool {
        let meant = self.mutants.values_mut().filter(|(it, standing)| *standing == Standing::Switched && is_meant(it));
        meant.map(|(_, standing)| *standing = Standing::Apart).count() > 0
    }

    fn switches(&self, wanted: &[Switch]) -> Vec<Wrap<Mark>> {
        let mut sites: BTreeMap<_, Vec<(u64, &Mutation)>> = BTreeMap::new();
        for (&number, (it, standing)) in &self.mutants {
            if *standing == Standing::Switched && wanted.contains(&it.switch) {
                sites.entry((it.range.start, it.range.end)).or_default().push((number, it));
            }
        }
        sites.values().map(|site| self.switch(site)).collect()
    }

    /// The numbers of the mutants within an expression, if they are so many that it pays to test for them all at once.
    fn crowd(&self, range: &Range<usize>) -> Option<(u64, u64)> {
        let later = &self.places[self.places.partition_point(|(it, _)| it.start < range.start)..];
        let inside = later.iter().take_while(|(it, _)| it.start <= range.end).filter(|(it, _)| holds(range, it));
        let mut numbers: Vec<_> = inside.map(|&(_, number)| number).collect();
        numbers.sort_unstable();
        // A copy of a statement would count no steps, and might repeat a label.
        (numbers.len() >= CROWD && !self.source.text[range.clone()].contains('{'))
            .then(|| (numbers[0], numbers[numbers.len() - 1]))
    }

    /// The mutants of one range, and then the range itself with those within it.
    fn switch(&self, site: &[(u64, &Mutation)]) -> Wrap<Mark> {
        let (range, switch) = (&site[0].1.range, site[0].1.switch);
        let open = if switch == Switch::Truth { "!!(" } else { "(" };
        let (mut wrap, last) = match (switch, self.crowd(range)) {
            (Switch::Leave, _) => {
                return Wrap::new(range, "{ ", format!(" if (MORPHCHECK_IS({})) break; }}", site[0].0));
            }
            // The braces keep together a macro of several statements.
            (Switch::Statement, _) => (Wrap::new(range, "", " }"), "{ "),
            (_, Some((first, last))) => {
                let plain = &self.source.text[range.clone()];
                (Wrap::new(range, format!("(MORPHCHECK_NONE_OF({first}, {last}) ? {open}{plain}) :"), "))"), open)
            }
            (_, None) => (Wrap::new(range, "(", "))"), open),
        };
        for &(number, Mutation { replacement, .. }) in site {
            let [test, otherwise] = match switch {
                Switch::Statement => [format!("if (MORPHCHECK_IS({number}))"), "else".into()],
                _ => [format!("MORPHCHECK_IS({number}) ? {open}"), ") :".into()],
            };
            let lines =
                [(&test, Mark::Joint(number)), (replacement, Mark::Text(number)), (&otherwise, Mark::Joint(number))];
            wrap.before.extend(lines.map(|(text, mark)| Piece { text: format!("\n{text}"), mark: Some(mark) }));
        }
        wrap.before.push(Piece { text: format!("\n{last}"), mark: None });
        wrap
    }

    /// `probe_total` counts the probes of all the files.
    pub fn text(&mut self, probe_total: usize) -> String {
        let Outline { statements, decisions, .. } = self.outline;
        if !self.is_watched(&(0..self.source.text.len())) {
            self.lines.clear();
            return self.source.text.clone();
        }
        let mut wraps: Vec<_> = step_wraps(self.outline).chain(self.switches(&[Switch::Leave])).collect();
        for (probe, statement) in self.probes.clone().zip(statements) {
            let [open, close] = if statement.shape == Shape::Listed { ["", ""] } else { ["{ ", " }"] };
            wraps.push(Wrap::new(&statement.range, format!("{open}MORPHCHECK_HIT({probe}); "), close));
        }
        wraps.extend(self.switches(&[Switch::Statement]));
        for (probe, decision) in self.probes.clone().skip(statements.len()).step_by(2).zip(decisions) {
            let after = format!(") ? MORPHCHECK_HIT({probe}) : !MORPHCHECK_HIT({}))", probe + 1);
            wraps.push(Wrap::new(decision, "((", after));
        }
        wraps.extend(self.switches(&[Switch::Truth]).into_iter().chain(self.switches(&[Switch::Value])));
        wraps.retain(|wrap| self.is_watched(&wrap.range));
        let woven = weave(&self.source.text, wraps);
        self.lines = woven.lines;
        with_prelude(&self.source.name, &woven.text, &self.label, probe_total)
    }

    /// Each error about the latest text: its line, and its words. One in a macro is placed by the notes after it.
    fn errors<'b>(&self, printed: &'b str) -> Vec<(Line<Mark>, &'b str)> {
        let (mut errors, mut pending): (Vec<(Line<Mark>, &str)>, _) = (Vec::new(), None);
        for line in printed.lines() {
            if let Some((_, words)) = line.split_once(" error: ") {
                pending = Some(words);
            } else if line.contains(" warning: ") {
                pending = None;
            }
            let number = line.strip_prefix(&self.label).and_then(|rest| rest.split(':').nth(1)?.parse::<usize>().ok());
            let place = number.and_then(|number| self.lines.get(number.checked_sub(1)?));
            let is_definition = |it: &Line<Mark>| {
                it.mark.is_none() && !self.outline.statements.iter().any(|own| own.range.contains(&it.offset))
            };
            match (place, pending) {
                (Some(place), Some(words))
                    if line.contains("in expansion of macro")
                        && errors.last().is_some_and(|(it, its)| *its == words && is_definition(it)) =>
                {
                    errors.pop();
                    errors.push((*place, words));
                }
                (Some(place), Some(words)) if line.contains(" error: ") || line.contains("in expansion of macro") => {
                    errors.push((*place, words))
                }
                _ => {}
            }
        }
        errors
    }

    /// Takes out what the compiler complained of, and returns whether there was anything.
    ///
    /// Complaints about mutants come first, since others may follow from them. For the rest, the mutants of the
    /// statement go, then everything in the function, then everything in the file.
    pub fn learn(&mut self, printed: &str) -> bool {
        let errors = self.errors(printed);
        for (line, words) in &errors {
            let (number, standing) = match line.mark {
                Some(Mark::Text(number)) if !words.contains("constant") => {
                    (number, Standing::Invalid(words.to_string()))
                }
                Some(Mark::Text(number) | Mark::Joint(number)) => (number, Standing::Apart),
                None => continue,
            };
            if let Some((_, old @ Standing::Switched)) = self.mutants.get_mut(&number) {
                *old = standing;
            }
        }
        if errors.iter().any(|(line, _)| line.mark.is_some()) {
            return true;
        }
        let innermost = |offset: usize| self.outline.statements.iter().rposition(|it| it.range.contains(&offset));
        let statements: Vec<_> = errors.iter().filter_map(|(line, _)| innermost(line.offset)).collect();
        if !self.set_apart(|it| it.statement.is_some_and(|own| statements.contains(&own))) {
            for (line, _) in &errors {
                let function =
                    self.outline.functions.iter().map(|(_, range)| range).find(|it| it.contains(&line.offset));
                self.strip(function.cloned().unwrap_or(0..self.source.text.len()));
            }
        }
        !errors.is_empty()
    }
}
