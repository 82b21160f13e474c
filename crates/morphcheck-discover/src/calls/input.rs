//! The input whose values are whole calls: a record of the arguments that are given.

use std::sync::Arc;

use morphcheck::random::Rng;
use morphcheck::shrink::{Edits, Stage, edits, within};
use morphcheck_formula::discovery::Narrowing;
use morphcheck_formula::{Case, Cases, Draw, Input, Made, NamedInput, Sizes, Vocabulary};
use morphcheck_run::guided::spots;
use morphcheck_value::{Record, Value};

use super::reductions::{joint_edits, value_edits};
use super::sort::Sort;
use crate::signature::{Arguments, Signature};

const MOST_KNOWN: usize = 200;
const MOST_SPELLED: usize = 150;

#[derive(Clone)]
pub struct Calls {
    pub signature: Signature,
    /// The plainest first.
    starts: Arc<[Arguments]>,
    /// By parameter: values that it may have, and their sorts. It gets no value of another sort.
    known: Vec<Vec<Value>>,
    sorts: Vec<Vec<Sort>>,
    /// The parameters that get only known values.
    pub closed: Vec<usize>,
    /// The parameters that are never left out, though they could be.
    pub fixed: Vec<usize>,
    /// What the user allows of one parameter.
    pub narrowed: Option<(usize, Narrowing)>,
    /// It knows how built objects shrink.
    pub vocabulary: Vocabulary,
}

impl Calls {
    /// There must be a start.
    pub fn new(signature: Signature, mut starts: Vec<Arguments>) -> Self {
        let count = signature.parameters.len();
        starts.iter_mut().for_each(|it| it.resize(count, None));
        let (mut known, mut sorts) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for (at, value) in
            starts.iter().flat_map(|it| it.iter().enumerate()).filter_map(|(at, it)| Some((at, it.as_ref()?)))
        {
            let is_new_sort = !sorts[at].contains(&Sort::of(value));
            sorts[at].extend(is_new_sort.then(|| Sort::of(value)));
            if is_new_sort || (known[at].len() < MOST_KNOWN && !known[at].contains(value)) {
                known[at].push(value.clone());
            }
        }
        sorts.iter_mut().filter(|it| it.contains(&Sort::Ragged)).for_each(|it| it.push(Sort::of(&Value::list([]))));
        let is_choice =
            |it: &Value| it.parts().next().is_none() && !matches!(it, Value::Bytes(_)) && it.as_built().is_none();
        let is_closed = |&at: &usize| signature.parameters[at].is_closed() && known[at].iter().all(is_choice);
        let closed = (0..count).filter(is_closed).collect();
        Self {
            signature,
            starts: starts.into(),
            known,
            sorts,
            closed,
            fixed: Vec::new(),
            narrowed: None,
            vocabulary: Vocabulary(&[]),
        }
    }

    /// Its one input is these calls.
    pub fn cases(&self) -> Cases {
        let input =
            NamedInput { name: "call".into(), input: Box::new(self.clone()), filter: None, bounds: String::new() };
        Cases::new([input].into(), &[0])
    }

    /// A search keeps the first call to reach some code, and can edit only what that call has. So the first starts come
    /// with their defaults spelled out, before they come as they are.
    pub fn starts(&self) -> Vec<Case> {
        let is_editable = |at: usize, it: &Value| {
            !matches!(it, Value::None | Value::Bool(_) | Value::Object(_)) && self.is_allowed(at, it)
        };
        let default = |at: usize| self.signature.parameters[at].default.clone().filter(|it| is_editable(at, it));
        let spelled =
            self.starts.iter().take(MOST_SPELLED).map(|own| {
                Arguments::from_iter(own.iter().enumerate().map(|(at, it)| it.clone().or_else(|| default(at))))
            });
        spelled.chain(self.starts.iter().cloned()).map(|it| vec![self.pack(&it)]).collect()
    }

    /// The parameters that no call gives.
    pub fn never_given(&self) -> impl Iterator<Item = &str> {
        self.signature.parameters.iter().zip(&self.known).filter(|it| it.1.is_empty()).map(|it| it.0.name.as_str())
    }

    fn pack(&self, arguments: &Arguments) -> Value {
        let named = self.signature.parameters.iter().zip(arguments);
        let fields = named.filter_map(|(it, value)| Some((Value::text(&it.name), value.clone()?))).collect();
        Value::Record(Arc::new(Record { class: Some("call".into()), is_tuple: false, fields }))
    }

    pub fn unpack(&self, call: &Value) -> Arguments {
        self.signature.parameters.iter().map(|it| call.field(&it.name).cloned()).collect()
    }

    /// Gives one parameter a known value, or leaves it out.
    fn redraw(&self, arguments: &mut Arguments, rng: &mut Rng) {
        let Some(at) = rng.choice(0..arguments.len()) else { return };
        let is_optional = !self.signature.parameters[at].is_required && !self.fixed.contains(&at);
        arguments[at] = rng.choice(&self.known[at]).filter(|_| !is_optional || rng.u8(..4) > 0).cloned();
    }

    fn is_allowed(&self, at: usize, value: &Value) -> bool {
        let is_within = |(_, Narrowing { sides, values, .. }): &(usize, Narrowing)| {
            let lengths = spots::lengths(value);
            sides.is_none_or(|(low, high)| lengths.iter().take(2).all(|it| (low..=high).contains(it)))
                && values.is_none_or(|(low, high)| value.all_numbers().iter().all(|it| (low..=high).contains(it)))
        };
        match self.closed.contains(&at) {
            true => self.known[at].contains(value),
            false => {
                self.sorts[at].contains(&Sort::of(value)) && self.narrowed.iter().filter(|it| it.0 == at).all(is_within)
            }
        }
    }
}

impl Input for Calls {
    fn size(&self, _: Sizes) -> Option<u128> {
        None
    }

    fn nth(&self, index: u128, _: Sizes) -> Made {
        Ok(self.pack(&self.starts[index as usize % self.starts.len()]))
    }

    fn sample(&self, draw: &mut Draw) -> Made {
        let mut arguments = self.starts[draw.rng.usize(..self.starts.len())].clone();
        (0..draw.rng.u8(..3)).for_each(|_| self.redraw(&mut arguments, &mut draw.rng));
        let call = self.pack(&arguments);
        if self.admits(&call, &[]) { Ok(call) } else { self.nth(0, &[]) }
    }

    /// Arrays that share a length mostly have to go on sharing it.
    fn vary(&self, call: &Value, draw: &mut Draw) -> Made {
        let (mut arguments, rng) = (self.unpack(call), &mut draw.rng);
        let lengths = Vec::from_iter(arguments.iter().flatten().flat_map(spots::lengths));
        match rng.choice(lengths).filter(|_| rng.u8(..4) == 0) {
            Some(old) => {
                let new = rng.usize(1..=old.min(12) + 4);
                for value in arguments.iter_mut().flatten() {
                    let axis = spots::lengths(value).iter().position(|&it| it == old);
                    *value = axis.and_then(|axis| spots::resized(value, axis, new)).unwrap_or(value.clone());
                }
            }
            None => self.redraw(&mut arguments, rng),
        }
        Ok(Some(self.pack(&arguments)).filter(|it| self.admits(it, &[])).unwrap_or(call.clone()))
    }

    fn admits(&self, call: &Value, _: Sizes) -> bool {
        let arguments = self.unpack(call);
        let is_fit = |(at, value): (usize, &Option<Value>)| {
            value.as_ref().map_or(!self.fixed.contains(&at), |it| self.is_allowed(at, it))
        };
        arguments.iter().flatten().count() == call.parts().count()
            && self.signature.positional(|at| arguments[at].is_some()).is_some()
            && arguments.iter().enumerate().all(is_fit)
    }

    fn edits<'a>(&'a self, call: &'a Value, stage: Stage) -> Edits<'a, Value> {
        let with = move |at: usize, new: Option<Value>| {
            let mut arguments = self.unpack(call);
            arguments[at] = new;
            Some(self.pack(&arguments))
        };
        let positions = 0..self.known.len();
        let given = positions.filter_map(move |at| Some((at, call.field(&self.signature.parameters[at].name)?)));
        let own = given.clone().flat_map(move |(at, value)| {
            let edits = self.vocabulary.kind_of(value).map_or(value_edits as _, |kind| kind.edits);
            within(edits(value, stage), move |new| with(at, Some(new)))
        });
        if stage == Stage::Values {
            return Box::new(own);
        }
        let left_out = edits(given.clone(), move |(at, _)| with(at, None));
        let plainer = given.flat_map(move |(at, value)| {
            let (known, position) = (&self.known[at], self.known[at].iter().position(|it| it == value));
            // What no edit can reduce, such as a function, is plainer for coming earlier.
            let is_whole =
                value.as_object().is_some_and(|it| !it.is_remade() && !it.is_built()) || self.closed.contains(&at);
            let earlier = known[..position.unwrap_or(known.len())].iter().filter(move |_| is_whole).take(8).cloned();
            let dtype = known.iter().find_map(Value::as_array).map(|it| it.dtype());
            let cast = value.as_array().zip(dtype).and_then(|(array, dtype)| array.cast(dtype).ok()).map(Value::from);
            edits(earlier.chain(cast.filter(|_| value.as_object().is_none())), move |new| with(at, Some(new)))
        });
        Box::new(left_out.chain(plainer).chain(joint_edits(call)).chain(own))
    }
}
