//! Switches in C and C++: one around each mutated expression or statement.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Fatal;
use super::ledger::{Ledger, Standing, holds};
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

pub struct Writer {
    /// What the compiler calls the file.
    label: String,
    /// The mutants' ranges and numbers, in the order of their starts.
    places: Vec<(Range<usize>, u64)>,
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

pub fn stepped(name: &str, mutated: &Source, probe_total: usize) -> String {
    let woven = weave::<()>(&mutated.text, step_wraps(&Outline::of(mutated)).collect());
    with_prelude(name, &woven.text, "mutant", probe_total)
}

pub fn fatal(source: &Source, number: usize, when: Fatal) -> String {
    let condition = if when == Fatal::Always { "1" } else { r#"!morphcheck_variable("MORPHCHECK_BOARD")"# };
    format!(
        r#"{}

#ifndef MORPHCHECK_FATAL_{number}
#define MORPHCHECK_FATAL_{number}
extern char *morphcheck_variable(const char *) __asm__("getenv");
__attribute__((constructor)) static void morphcheck_{number}(void) {{ if ({condition}) __builtin_trap(); }}
#endif
"#,
        source.text
    )
}

impl Writer {
    pub fn new(ledger: &mut Ledger) -> Self {
        let mut places = Vec::from_iter(ledger.switched().map(|(number, it)| (it.range.clone(), number)));
        places.sort_by_key(|(range, _)| range.start);
        ledger.set_apart(|it| it.switch == Switch::None);
        Self { label: format!("morphcheck-{}.c", ledger.probes.start), places, lines: Vec::new() }
    }

    fn switches(&self, ledger: &Ledger, wanted: &[Switch]) -> Vec<Wrap<Mark>> {
        let mut sites: BTreeMap<_, Vec<(u64, &Mutation)>> = BTreeMap::new();
        for (number, it) in ledger.switched().filter(|(_, it)| wanted.contains(&it.switch)) {
            sites.entry((it.range.start, it.range.end)).or_default().push((number, it));
        }
        sites.values().map(|site| self.switch(ledger.source, site)).collect()
    }

    /// The numbers of the mutants within an expression, if they are so many that it pays to test for them all at once.
    fn crowd(&self, source: &Source, range: &Range<usize>) -> Option<(u64, u64)> {
        let later = &self.places[self.places.partition_point(|(it, _)| it.start < range.start)..];
        let inside = later.iter().take_while(|(it, _)| it.start <= range.end).filter(|(it, _)| holds(range, it));
        let mut numbers: Vec<_> = inside.map(|&(_, number)| number).collect();
        numbers.sort_unstable();
        // A copy of a statement would count no steps, and might repeat a label.
        (numbers.len() >= CROWD && !source.text[range.clone()].contains('{'))
            .then(|| (numbers[0], numbers[numbers.len() - 1]))
    }

    /// The mutants of one range, and then the range itself with those within it.
    fn switch(&self, source: &Source, site: &[(u64, &Mutation)]) -> Wrap<Mark> {
        let (range, switch) = (&site[0].1.range, site[0].1.switch);
        let open = if switch == Switch::Truth { "!!(" } else { "(" };
        let (mut wrap, last) = match (switch, self.crowd(source, range)) {
            (Switch::Leave, _) => {
                return Wrap::new(range, "{ ", format!(" if (MORPHCHECK_IS({})) break; }}", site[0].0));
            }
            // The braces keep together a macro of several statements.
            (Switch::Statement, _) => (Wrap::new(range, "", " }"), "{ "),
            (_, Some((first, last))) => {
                let plain = &source.text[range.clone()];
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
    pub fn text(&mut self, ledger: &Ledger, probe_total: usize) -> String {
        let statements = &ledger.outline.statements;
        let mut wraps: Vec<_> = step_wraps(ledger.outline).chain(self.switches(ledger, &[Switch::Leave])).collect();
        for (probe, statement) in ledger.probes.clone().zip(statements) {
            let [open, close] = if statement.shape == Shape::Listed { ["", ""] } else { ["{ ", " }"] };
            wraps.push(Wrap::new(&statement.range, format!("{open}MORPHCHECK_HIT({probe}); "), close));
        }
        wraps.extend(self.switches(ledger, &[Switch::Statement]));
        for (probe, decision) in ledger.decisions() {
            let after = format!(") ? MORPHCHECK_HIT({probe}) : !MORPHCHECK_HIT({}))", probe + 1);
            wraps.push(Wrap::new(decision, "((", after));
        }
        wraps
            .extend(self.switches(ledger, &[Switch::Truth]).into_iter().chain(self.switches(ledger, &[Switch::Value])));
        wraps.retain(|wrap| ledger.is_watched(&wrap.range));
        let woven = weave(&ledger.source.text, wraps);
        self.lines = woven.lines;
        with_prelude(&ledger.source.name, &woven.text, &self.label, probe_total)
    }

    /// Each error about the latest text: its line, and its words. One in a macro is placed by the notes after it.
    fn errors<'b>(&self, ledger: &Ledger, printed: &'b str) -> Vec<(Line<Mark>, &'b str)> {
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
                it.mark.is_none() && !ledger.outline.statements.iter().any(|own| own.range.contains(&it.offset))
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

    /// Complaints about mutants come first, since others may follow from them. For the rest, the mutants of the
    /// statement go, then everything in the function, then everything in the file.
    pub fn learn(&self, ledger: &mut Ledger, printed: &str) -> bool {
        let errors = self.errors(ledger, printed);
        for (line, words) in &errors {
            let (number, standing) = match line.mark {
                Some(Mark::Text(number)) if !words.contains("constant") => {
                    (number, Standing::Invalid(words.to_string()))
                }
                Some(Mark::Text(number) | Mark::Joint(number)) => (number, Standing::Apart),
                None => continue,
            };
            ledger.settle(number, standing);
        }
        if errors.iter().any(|(line, _)| line.mark.is_some()) {
            return true;
        }
        let innermost = |offset: usize| ledger.outline.statements.iter().rposition(|it| it.range.contains(&offset));
        let statements: Vec<_> = errors.iter().filter_map(|(line, _)| innermost(line.offset)).collect();
        if !ledger.set_apart(|it| it.statement.is_some_and(|own| statements.contains(&own))) {
            for (line, _) in &errors {
                let function =
                    ledger.outline.functions.iter().map(|(_, range)| range).find(|it| it.contains(&line.offset));
                ledger.strip(function.cloned().unwrap_or(0..ledger.source.text.len()));
            }
        }
        !errors.is_empty()
    }
}
