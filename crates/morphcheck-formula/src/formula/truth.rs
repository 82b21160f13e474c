//! Whether a claim holds, whether it compared anything, and which comparison decided it.

use super::Evidence;
use super::compare::{Difference, Leeway, elementwise};
use super::evaluate::{Evaluation, Turns};
use super::expr::{Comparison, Expr, Node};
use super::operation::in_kind;
use super::tolerance::Tolerance;
use crate::Problem;
use crate::stop::Outcome;
use morphcheck::words::grouped;
use morphcheck_value::{Array, DType, Object, Operator, Value};

type Side<'a> = (&'a Expr, Value);

#[derive(Clone, Copy)]
pub(super) struct Truth {
    pub holds: bool,
    /// False where it holds, or fails, only because there was nothing to look at.
    pub compared: bool,
}

impl Truth {
    /// Takes one more claim into `all` or `any`, and says whether that settles it.
    fn absorb(&mut self, all: bool, claim: Self) -> bool {
        let settles = if all { !claim.holds } else { claim.holds && claim.compared };
        *self = match (settles, all) {
            (true, _) => claim,
            (false, true) => Self { holds: true, compared: self.compared || claim.compared },
            (false, false) if self.holds || claim.holds => Self { holds: true, compared: false },
            (false, false) => Self { holds: false, compared: self.compared || claim.compared },
        };
        settles
    }
}

/// The latest comparison. Evaluation stops as soon as the answer is known, so at the end this one decided it.
pub(super) struct Decisive<'a> {
    sides: [Option<Side<'a>>; 2],
    comparison: Comparison,
    difference: Difference,
    /// The `any` or `all` that it was the last turn of, if no turn settled that.
    last_of: Option<&'a Expr>,
}

impl<'a> Evaluation<'a> {
    /// Whether the latest comparison set one call's result beside another's.
    pub fn has_compared_results(&self) -> bool {
        let is_call = |node: &Node| matches!(node, Node::Call(site) if !site.inspected);
        let is_result = |side: &Option<(&Expr, Value)>| side.as_ref().is_some_and(|(expr, _)| expr.has(&is_call));
        self.decisive.as_ref().is_some_and(|it| it.sides.iter().all(is_result))
    }

    /// A test that steers the formula: exact, and no evidence.
    pub async fn condition(&mut self, expr: &'a Expr) -> Outcome<bool> {
        let outer =
            (std::mem::replace(&mut self.tolerance, &Tolerance::EXACT), self.decisive.take(), self.turning.len());
        let nan_failures = self.nan_failures;
        let truth = self.truth(expr).await;
        self.nan_failures = nan_failures;
        (self.tolerance, self.decisive) = (outer.0, outer.1);
        self.turning.truncate(outer.2);
        Ok(truth?.holds)
    }

    pub async fn truth(&mut self, expr: &'a Expr) -> Outcome<Truth> {
        Box::pin(self.claim(expr)).await.map_err(|stop| stop.at(&expr.span))
    }

    async fn claim(&mut self, expr: &'a Expr) -> Outcome<Truth> {
        match &expr.node {
            // As with `!=`, a comparison that failed because of a NaN doesn't pass when it is negated.
            Node::Not(inner) => {
                let before = self.nan_failures;
                let truth = self.truth(inner).await?;
                Ok(Truth { holds: !truth.holds && self.nan_failures == before, ..truth })
            }
            Node::If(parts) => {
                let branch = if self.condition(&parts[0]).await? { &parts[1] } else { &parts[2] };
                self.truth(branch).await
            }
            Node::Again(inner) => {
                let outer = self.next_copy();
                let truth = self.truth(inner).await;
                self.copy = outer;
                truth
            }
            Node::Binary(Operator::And, sides) if expr.is_claim() => self.each(true, &**sides).await,
            Node::Compare(first, rest) => {
                let mut truth = Truth { holds: true, compared: false };
                let mut left = (&**first, self.value(first).await?);
                for (comparison, side) in rest {
                    let right = (side, self.value(side).await?);
                    if truth.absorb(true, self.link(*comparison, left, right.clone()).await?) {
                        break;
                    }
                    left = right;
                }
                Ok(truth)
            }
            Node::Quantify { all, over } => match &over.node {
                Node::Collect(_, claims) => self.each(*all, claims).await,
                Node::Comprehension(_, claim, loops) => {
                    let (mut truth, mut turns) = (Truth { holds: *all, compared: false }, Turns::default());
                    let outer = self.turning.len();
                    while self.turn(loops, &mut turns).await? {
                        self.turning.truncate(outer);
                        if truth.absorb(*all, self.truth(claim).await?) {
                            self.turning.splice(outer..outer, loops.iter().flat_map(|each| each.target.slots()));
                            return Ok(truth);
                        }
                    }
                    self.decisive.iter_mut().for_each(|it| it.last_of = Some(expr));
                    Ok(truth)
                }
                // `all` says that there may be no elements.
                _ if *all && over.is_claim() => {
                    let undecided = self.undecided.take();
                    let truth = self.truth(over).await?;
                    self.undecided = undecided;
                    Ok(truth)
                }
                _ => self.flags(over, Some(*all)).await,
            },
            _ => self.flags(expr, None).await,
        }
    }

    async fn each(&mut self, all: bool, claims: &'a [Expr]) -> Outcome<Truth> {
        let mut truth = Truth { holds: all, compared: false };
        for claim in claims {
            if truth.absorb(all, self.truth(claim).await?) {
                break;
            }
        }
        Ok(truth)
    }

    /// The truth of a value that is a boolean or an array of them; under `all` or `any`, also of a list.
    async fn flags(&mut self, expr: &'a Expr, all: Option<bool>) -> Outcome<Truth> {
        let value = self.value(expr).await?;
        let flags = value.array().ok().filter(|array| array.dtype() == DType::Bool || array.is_empty());
        let Some(flags) = flags.filter(|_| all.is_some() || value.as_sequence().is_none()) else {
            let problem =
                Problem::new(format!("`{}` must be true or false, but is {}: {value:#}", expr.text, value.kind()));
            return Err(problem.at(&expr.span).into());
        };
        let holds = if all == Some(false) { flags.bytes().contains(&1) } else { !flags.bytes().contains(&0) };
        let holds = self.rerun.as_ref().and_then(|rerun| rerun.truth(self.is_claiming())).unwrap_or(holds);
        self.note_truth(holds, None);
        let sides = [Some((expr, value)), None];
        self.decisive =
            Some(Decisive { sides, comparison: Comparison::Equal, difference: Difference::default(), last_of: None });
        Ok(Truth { holds, compared: !flags.is_empty() })
    }

    /// Whether the default tolerance applies here, as it doesn't in a condition.
    fn is_claiming(&self) -> bool {
        self.tolerance.abs.is_none()
    }

    fn note_truth(&mut self, holds: bool, sides: Option<(&'a Expr, [&Value; 2])>) {
        match &mut self.rerun {
            Some(rerun) => rerun.note(holds, sides.map(|(expr, sides)| (expr, sides.map(Value::clone)))),
            None if self.formula.tolerance.abs.is_none() => self.truths.push(holds),
            None => {}
        }
    }

    /// Beside a built object, a library's own is compared as one of that kind.
    fn in_common_terms(&self, mut left: Side<'a>, mut right: Side<'a>) -> (Side<'a>, Side<'a>) {
        let has_built = |side: &Value| !self.context.searched.is_plain(side) && side.has_object(&Object::is_built);
        if has_built(&left.1) || has_built(&right.1) {
            for kind in self.formula.vocabulary.kinds() {
                (left.1, right.1) = (kind.adopted(&left.1), kind.adopted(&right.1));
            }
        }
        (left, right)
    }

    async fn link(&mut self, comparison: Comparison, left: Side<'a>, mut right: Side<'a>) -> Outcome<Truth> {
        if matches!(comparison, Comparison::In | Comparison::NotIn | Comparison::Subset) {
            right.1 = self.listed(right.1).await?;
        }
        let (left, right) = self.in_common_terms(left, right);
        self.exert(left.1.as_array().map_or(0, |array| array.len()))?;
        let (sides, is_negative) = ([&left.1, &right.1], comparison.is_negative());
        if let Some(holds) = self.rerun.as_ref().and_then(|rerun| rerun.truth(self.is_claiming())) {
            self.note_truth(holds, Some((right.0, sides)));
            return Ok(Truth { holds, compared: true });
        }
        let leeway = if self.formula.is_driven { Leeway::Unmeasured } else { Leeway::Doubting };
        let mut difference = self.compare(comparison, sides, leeway).await?;
        if !difference.doubts.is_empty() && difference.holds(self.tolerance) {
            difference = Box::pin(self.settle(comparison, (right.0, sides), difference)).await?;
        }
        if self.tolerance.noise && !is_negative && !difference.holds(self.tolerance) {
            difference = Box::pin(self.excuse_noise(comparison, (right.0, sides), difference)).await?;
        }
        for (spread, [number, elements]) in difference.spread.into_iter().zip([[left.0, right.0], [right.0, left.0]]) {
            let Some(spread) = spread else { continue };
            if spread.is_nested && !comparison.is_order() && self.is_from_subject(number) {
                difference.mismatch.get_or_insert("one has a single number where the other has several".into());
            }
            let is_empty_result =
                || (self.has_empty_answer() || self.has_blank_mask()) && self.is_from_subject(elements);
            if spread.met_nothing && (self.formula.has_results_as_inputs || is_empty_result()) {
                self.undecided = Some(format!("`{}` had no element to compare", elements.text));
            }
        }
        let holds = difference.holds(self.tolerance) != is_negative;
        // A NaN is unequal to everything, which must not pass for a difference.
        let by_nan = comparison == Comparison::NotEqual && holds && (left.1.has_nan() || right.1.has_nan());
        // `x == []` claims that there is nothing, so finding nothing bears it out.
        let is_empty_literal = |side: &Expr| matches!(&side.node, Node::Collect(_, items) if items.is_empty());
        let claims_emptiness = comparison == Comparison::Equal && is_empty_literal(left.0) != is_empty_literal(right.0);
        let compared = difference.compared > 0 || claims_emptiness;
        let truth = Truth { holds: holds && !by_nan, compared };
        self.nan_failures += u64::from(difference.has_nan && !comparison.matches_nan() && !truth.holds);
        self.note_truth(truth.holds, None);
        if truth.holds && !is_negative {
            self.margin.widen(difference.margin);
        }
        self.decisive = Some(Decisive { sides: [Some(left), Some(right)], comparison, difference, last_of: None });
        Ok(truth)
    }

    /// A comparison where a value is wanted, as in `x[x > 0]`: exact, and element by element for arrays.
    pub async fn mask(&mut self, first: &'a Expr, rest: &'a [(Comparison, Expr)]) -> Outcome<Value> {
        let (mut left, mut mask) = (self.value(first).await?, None);
        for (comparison, side) in rest {
            let right = self.value(side).await?;
            let is_whole = matches!(comparison, Comparison::In | Comparison::NotIn | Comparison::Subset)
                || comparison.matches_nan();
            let spreads = |a: &Value, b: &Value| {
                (a.as_array().is_some() && !b.is_none()) || a.as_sequence().and(b.as_complex()).is_some()
            };
            let link = if let Some(flags) = each_text(*comparison, &left, &right).filter(|_| !is_whole) {
                flags
            } else if !is_whole && (spreads(&left, &right) || spreads(&right, &left)) {
                in_kind(elementwise(*comparison, &left, &right)?, [&left, &right])
            } else {
                let outer = std::mem::replace(&mut self.tolerance, &Tolerance::EXACT);
                let difference = self.compare(*comparison, [&left, &right], Leeway::None).await;
                self.tolerance = outer;
                Value::Bool(difference?.holds(&Tolerance::EXACT) != comparison.is_negative())
            };
            mask = Some(mask.map_or(Ok(link.clone()), |mask| Operator::And.apply(&mask, &link))?);
            if mask == Some(Value::Bool(false)) {
                break;
            }
            left = right;
        }
        Ok(mask.unwrap_or_default())
    }

    pub fn evidence(&mut self) -> Evidence {
        let variables =
            self.turning.iter().map(|&slot| (self.formula.locals[slot].clone(), self.locals[slot].clone())).collect();
        let Some(Decisive { sides, comparison, difference, last_of }) = self.decisive.take() else {
            return Evidence { summary: "there was nothing for `any` to find".into(), ..Evidence::default() };
        };
        let sides: Vec<_> =
            sides.into_iter().flatten().map(|(expr, value)| (expr.text.clone(), value.bare())).collect();
        let summary = match comparison {
            Comparison::NotEqual if sides.iter().any(|(_, value)| value.has_nan()) => {
                "a NaN fails every comparison".into()
            }
            Comparison::NotEqual => "they are equal".into(),
            Comparison::NotIn if let [(item, _), (container, _)] = &sides[..] => format!("{item} is in {container}"),
            Comparison::In if let ([(item, _), (container, _)], Some(_)) = (&sides[..], &difference.mismatch) => {
                format!("{item} is not in {container}")
            }
            _ => difference.summary(comparison),
        };
        self.first_difference.clone_from(&difference.first);
        let comparison = (!summary.is_empty()).then_some(comparison);
        let summary = if summary.is_empty() { plain_words(&sides) } else { summary };
        let distance = difference.distance();
        let (last_of, driven) = (last_of.map(|it| it.text.clone()), self.driven.clone());
        Evidence { sides, comparison, variables, last_of, summary, distance, spread: Vec::new(), driven }
    }
}

/// A list of texts against one text, as a table's column is. A missing one equals none, and has no order.
fn each_text(comparison: Comparison, left: &Value, right: &Value) -> Option<Value> {
    let is_left = right.as_text().is_some();
    let (list, text) = if is_left { (left, right) } else { (right, left) };
    let (items, text) = (list.as_sequence()?, text.as_text()?);
    let flag = |item: &Value| match item.as_text() {
        Some(own) if is_left => Some(comparison.exactly(own, text)),
        Some(own) => Some(comparison.exactly(text, own)),
        None => item.is_none().then_some(comparison == Comparison::NotEqual),
    };
    Some(Array::from_bools(vec![items.len()], items.iter().map(flag).collect::<Option<Vec<_>>>()?).into())
}

/// For a claim that no difference explains: a bare truth value, or a comparison under `not`.
fn plain_words(sides: &[(String, Value)]) -> String {
    let [(text, value)] = sides else { return "the comparison holds, and must not".into() };
    let flags = value.array().map(|flags| flags.bytes().to_vec()).unwrap_or_default();
    match (flags.iter().filter(|&&flag| flag == 0).count(), flags.len()) {
        (0, _) => format!("{text} is true, and must not be"),
        (_, 1) => format!("{text} is false"),
        (count, all) => format!("{text} is false for {} of {} values", grouped(count), grouped(all)),
    }
}
