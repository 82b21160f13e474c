//! Inputs that formulas make from other inputs: `computed`, `each`, and an `int` with a formula at an end.

use morphcheck::shrink::{Edits, Stage, no_edits};

use super::{Context, Draw, Input, Ints, Made, Parsed, Sizes};
use crate::formula::{Expression, Source};
use crate::{Problem, Setting};
use morphcheck_value::Value;

/// A formula over the suite's inputs.
pub fn expression(setting: &Setting, context: &Context) -> Result<Expression, Problem> {
    let source =
        Source::of(setting).unwrap_or_else(|_| Source::borrowed(&setting.to_value().to_string(), &setting.span));
    let mut names = vec![""; context.declared.iter().map(|&(index, ..)| index + 1).max().unwrap_or(0)];
    context.declared.iter().for_each(|&(index, name, _)| names[index] = name);
    Expression::compile(&source, &names, context.vocabulary)
}

enum Rule {
    One(Expression),
    Each(Expression),
    Between(Box<[Expression; 2]>),
}

pub struct Dependent(Rule, std::ops::Range<usize>);

/// What it ranges over, once the other inputs have their values.
enum Members {
    Listed(Vec<Value>),
    Ints(Ints),
}

impl Dependent {
    pub fn computed(setting: &Setting, context: &Context) -> Parsed {
        Source::of(setting)?;
        Ok(Box::new(Self(Rule::One(expression(setting, context)?), setting.span.clone())))
    }

    pub fn each(setting: &Setting, context: &Context) -> Parsed {
        Source::of(setting)?;
        Ok(Box::new(Self(Rule::Each(expression(setting, context)?), setting.span.clone())))
    }

    pub fn ints(setting: &Setting, context: &Context) -> Parsed {
        match setting.list() {
            Ok([low, high]) if low.as_text().or(high.as_text()).is_some() => {
                let ends = [expression(low, context)?, expression(high, context)?];
                Ok(Box::new(Self(Rule::Between(Box::new(ends)), setting.span.clone())))
            }
            _ => Ok(Box::new(Ints::parse(setting)?)),
        }
    }

    /// A formula that would skip a case leaves no members.
    fn members(&self, sizes: Sizes) -> Result<Members, Problem> {
        let wrong = |wanted: &str, value: &Value| {
            Problem::new(format!("this must give {wanted}, and gave {value:#}")).at(&self.1)
        };
        Ok(match &self.0 {
            Rule::One(formula) => Members::Listed(Vec::from_iter(formula.try_evaluate(sizes)?)),
            Rule::Each(formula) => {
                let items =
                    formula.try_evaluate(sizes)?.map(|it| it.items().map_err(|_| wrong("a list", &it))).transpose()?;
                let mut items = Vec::from_iter(items.unwrap_or_default().into_iter().enumerate());
                items.sort_by(|(_, one), (_, other)| one.order(other));
                items.dedup_by(|(_, one), (_, other)| one == other);
                items.sort_by_key(|(at, _)| *at);
                Members::Listed(items.into_iter().map(|(_, item)| item).collect())
            }
            Rule::Between(ends) => {
                let end = |formula: &Expression| {
                    let number = |it: Value| {
                        it.as_int().filter(|it| it.unsigned_abs() <= 1 << 64).ok_or_else(|| wrong("whole numbers", &it))
                    };
                    formula.try_evaluate(sizes)?.map(number).transpose()
                };
                let ints = end(&ends[0])?.zip(end(&ends[1])?).filter(|(low, high)| low <= high);
                ints.map_or(Members::Listed(Vec::new()), |(low, high)| Members::Ints(Ints { low, high }))
            }
        })
    }
}

impl Input for Dependent {
    /// An error counts as one value, so that `nth` gets to report it.
    fn size(&self, sizes: Sizes) -> Option<u128> {
        match (&self.0, sizes.is_empty() && !self.depends().is_empty()) {
            (Rule::One(_), _) => Some(1),
            (_, true) => None,
            _ => self.members(sizes).map_or(Some(1), |members| match members {
                Members::Listed(items) => Some(items.len() as u128),
                Members::Ints(ints) => ints.size(sizes),
            }),
        }
    }

    fn nth(&self, index: u128, sizes: Sizes) -> Made {
        match self.members(sizes)? {
            Members::Listed(items) => Ok(items.into_iter().nth(index as usize).unwrap_or_default()),
            Members::Ints(ints) => ints.nth(index, sizes),
        }
    }

    fn sample(&self, draw: &mut Draw) -> Made {
        match self.members(draw.sizes)? {
            Members::Listed(items) => Ok(draw.rng.choice(items).unwrap_or_default()),
            Members::Ints(ints) => ints.sample(draw),
        }
    }

    fn admits(&self, value: &Value, sizes: Sizes) -> bool {
        self.members(sizes).is_ok_and(|members| match members {
            Members::Listed(items) => items.contains(value),
            Members::Ints(ints) => ints.admits(value, sizes),
        })
    }

    /// It needs the other inputs, so `Cases` makes its edits from `reductions`.
    fn edits<'a>(&'a self, _: &'a Value, _: Stage) -> Edits<'a, Value> {
        no_edits()
    }

    fn reductions(&self, value: &Value, sizes: Sizes) -> Vec<Value> {
        match self.members(sizes) {
            Ok(Members::Listed(items)) => super::reduce::simpler(&super::Values(items), value),
            Ok(Members::Ints(ints)) => super::reduce::simpler(&ints, value),
            Err(_) => Vec::new(),
        }
    }

    fn depends(&self) -> Vec<usize> {
        match &self.0 {
            Rule::One(formula) | Rule::Each(formula) => formula.inputs().into(),
            Rule::Between(ends) => [ends[0].inputs(), ends[1].inputs()].concat(),
        }
    }

    fn dependence(&self) -> super::Dependence {
        if let Rule::One(_) = self.0 { super::Dependence::Computed } else { super::Dependence::Ranged }
    }
}
