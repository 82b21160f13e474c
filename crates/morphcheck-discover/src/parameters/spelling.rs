//! Writes a catalog formula out for one function: with its parameters' names, in its order, and with all that a call gives.

use morphcheck_formula::Problem;
use morphcheck_formula::formula::call_text::{CallText, Reading, rewrite_calls};
use morphcheck_formula::formula::syntax::{Tree, operand};
use morphcheck_suite::catalog::arguments::Together;

use super::claims::Claim;
use super::probe::Part;
use super::space::Space;

/// The input that holds the keywords which a formula doesn't name.
pub const REST: &str = "rest";
/// The most and the fewest axes among those of a call's arrays that may have several.
pub const RANKS: [&str; 2] = ["widest", "narrowest"];
/// What formulas and reproductions mean something else by.
const RESERVED: [&str; 25] = [
    "f", "np", "numpy", "math", "call", "same", "any", "all", "copy", "given", "each", "tuple", "list", "int", "float",
    "len", "range", "slice", "target", "after", "one", "random", REST, RANKS[0], RANKS[1],
];

pub fn variable(space: &Space, parameter: usize) -> String {
    let name = space.name(parameter);
    if RESERVED.contains(&name) { format!("{name}_") } else { name.into() }
}

pub struct Spelling<'a> {
    pub space: &'a Space,
    pub claim: &'a Claim,
    /// By parameter, a formula for each argument that is written out.
    pub written: Vec<Option<String>>,
    /// The others are in `REST`.
    pub has_rest: bool,
    /// By parameter: whether its value is an array, which then may go as lists.
    pub is_array: Vec<bool>,
    pub peers: &'a [usize],
    pub part: &'a Part,
}

impl Spelling<'_> {
    fn call(&self, call: CallText) -> Result<String, Problem> {
        let Self { space, claim, part, .. } = *self;
        let mut written = self.written.clone();
        written[claim.x] = call.args.first().cloned();
        claim.own.iter().for_each(|&own| written[own] = call.keywords.first().map(|it| it.1.clone()));
        let leader =
            if claim.trial.together == Some(Together::Length) { claim.own.unwrap_or(claim.x) } else { claim.x };
        for &peer in self.peers {
            let meaning = [(&*variable(space, leader), variable(space, peer))];
            written[peer] = written[leader].as_ref().map(|it| Tree::parse(it)?.substitute(&meaning)).transpose()?;
        }
        for at in (0..written.len()).filter(|&at| space.as_lists[at] && self.is_array[at]) {
            written[at] = written[at].as_ref().map(|it| operand(it).map(|it| it + ".tolist()")).transpose()?;
        }
        let is_needed = |at: usize| {
            written[at].is_some()
                || (self.has_rest && Some(at) != claim.own && !space.signature.parameters[at].is_positional)
        };
        let count = space.signature.positional(is_needed).filter(|&count| written[..count].iter().all(Option::is_some));
        let count = count.ok_or_else(|| Problem::new("a parameter that it needs is left out"))?;
        let after =
            |at: usize| if at < count { Reading::Argument(at) } else { Reading::Keyword(space.name(at).into()) };
        let (reading, is_result) = match call.reading {
            Reading::Argument(_) => (after(claim.x), false),
            Reading::Keyword(_) => (after(claim.own.unwrap_or(claim.x)), false),
            Reading::Attribute(name) if name != "result" => (Reading::Attribute(name), false),
            result => (part.argument.map_or(result, after), true),
        };
        let named = written.iter().enumerate().skip(count);
        let keywords = named.filter_map(|(at, text)| Some((space.name(at).into(), text.clone()?))).collect();
        let args = written[..count].iter().flatten().cloned().collect();
        let call = CallText { args, keywords, spread: self.has_rest.then(|| REST.into()), reading };
        Ok(match is_result {
            true if part.is_list => format!("np.array({call}{})", part.subscript),
            true => format!("{call}{}", part.subscript),
            false => call.to_string(),
        })
    }

    pub fn formula(&self, template: &str) -> Result<String, Problem> {
        let Self { space, claim, .. } = *self;
        let mut meanings = vec![("x", variable(space, claim.x))];
        for name in claim.entry.keyword.as_deref().into_iter().chain(["value"]) {
            meanings.extend(claim.own.map(|own| (name, variable(space, own))));
        }
        rewrite_calls(&Tree::parse(template.trim())?.substitute(&meanings)?, &|call| self.call(call))
    }
}
