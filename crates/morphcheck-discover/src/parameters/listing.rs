//! Says, for each parameter, what the function was given.

use morphcheck::words::listed;
use morphcheck_report::Parameter;
use morphcheck_value::Value;

use super::factors::Level;
use super::learning::Learnt;
use super::probe::Part;
use crate::signature::Signature;

/// The data's own words.
const DATA: &str = "data";

fn data_words(learnt: &Learnt) -> String {
    let space = &learnt.space;
    let levels = |factor: usize| learnt.taken(factor).map(move |level| &space.factors[factor].0[level]);
    let mut ranks = Vec::from_iter(levels(space.shape()).filter_map(|it| Some(it.sides()?.len())));
    ranks.sort_unstable();
    ranks.dedup();
    let noun = if space.data.is_some_and(|it| space.as_lists[it]) { "lists" } else { "arrays" };
    let axes = format!("{} {}", listed(&ranks, "or"), if ranks == [1] { "axis" } else { "axes" });
    format!("{noun} of {axes} in {}", listed(levels(space.dtype()).map(|it| &it.words), "or"))
}

/// `exercised` are the parameters that relations gave values of their own.
pub fn listing(learnt: &Learnt, exercised: &[usize]) -> Vec<Parameter> {
    let space = &learnt.space;
    let one = |(at, parameter): (usize, &crate::signature::Parameter)| {
        let (name, levels) = (parameter.name.clone(), &space.factors[at].0);
        let taken = Vec::from_iter(learnt.taken(at).map(|level| &levels[level]));
        let given = || taken.iter().filter(|it| !it.is_omitted());
        let told = Some(&parameter.source).filter(|it| !it.is_empty());
        let source = given().map(|it| &it.source).find(|it| !it.is_empty()).or(told).map_or("probing", |it| it).into();
        if space.data == Some(at) {
            return Parameter {
                name,
                role: DATA.into(),
                source,
                varied: true,
                tried: data_words(learnt),
                refused: Vec::new(),
            };
        }
        let mut words = morphcheck::space::distinct(given().map(|it| it.words.clone()));
        words.extend(exercised.contains(&at).then(|| "arrays for the result".into()));
        let differs = |it: &&&Level| it.fixed().is_none() || it.fixed() != parameter.default.as_ref();
        let varied = exercised.contains(&at) || (taken.len() > 1 && given().any(|it| differs(&it)));
        let refused = (0..levels.len()).filter(|&it| learnt.witnesses[at][it].is_none() && space.is_listed(at, it));
        let is_array = |it: &&Level| {
            it.fixed().map_or(it.words.contains("array") || it.words.contains("floats"), |it| it.as_array().is_some())
        };
        let is_data = space.roles[at].1.names.is_empty() && given().next().is_some() && given().all(is_array);
        let role = if is_data { DATA.into() } else { space.roles[at].1.shown_as.clone() };
        Parameter {
            name,
            role,
            source,
            varied,
            tried: words.join(", "),
            refused: refused.map(|it| levels[it].words.clone()).collect(),
        }
    };
    space.signature.parameters.iter().enumerate().map(one).collect()
}

/// Where only the first parameter was given anything, as `takes` words it.
pub fn unvaried(signature: &Signature, takes: &str) -> Vec<Parameter> {
    let one = |(at, parameter): (usize, &crate::signature::Parameter)| Parameter {
        name: parameter.name.clone(),
        role: if at == 0 { DATA } else { "option" }.into(),
        source: if parameter.source.is_empty() { "probing".into() } else { parameter.source.clone() },
        varied: at == 0,
        tried: if at == 0 { takes.into() } else { String::new() },
        refused: Vec::new(),
    };
    signature.parameters.iter().enumerate().map(one).collect()
}

impl Learnt {
    pub fn takes(&self, listing: &[Parameter]) -> String {
        let plain =
            || listed(morphcheck::space::distinct(self.plain.arguments.iter().flatten().map(Value::kind)), "and");
        self.space.data.map_or_else(plain, |data| listing[data].tried.clone())
    }

    pub fn returns(&self) -> String {
        match &self.plain.parts[..] {
            [(Part { argument: Some(at), .. }, _), ..] => format!("nothing, and changes {}", self.space.name(*at)),
            [(part, only)] if part.subscript.is_empty() => only.kind().into(),
            _ => "a record".into(),
        }
    }
}
