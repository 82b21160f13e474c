//! A relation of the catalog, as one family, suite or variant has it.

use morphcheck_formula::formula::syntax::Tree;
use morphcheck_formula::{Callee, Formula, Problem, Scope, Setting, Source, Tolerance};
use serde_json::Value as Json;

use super::entries::{Adjustment, Entry, Named, Parameter, Variant};
use super::read::Catalog;

/// Values for some of the parameters.
pub type Stated = Named<Setting>;

#[derive(Clone)]
pub struct Instance {
    pub name: &'static str,
    pub entry: &'static Entry,
    pub holds: String,
    /// All must be true.
    pub when: Vec<String>,
    pub levels: f64,
    pub noise: bool,
    /// The parameter that would have to be stated for this relation to apply.
    pub lacks: Option<&'static str>,
    /// Those in its formulas, before the parameters were written in.
    names: Vec<String>,
}

fn names<'a>(formulas: impl IntoIterator<Item = &'a String>) -> Result<Vec<String>, Problem> {
    let trees = formulas.into_iter().map(|it| Tree::parse(it)).collect::<Result<Vec<_>, _>>()?;
    Ok(trees.iter().flat_map(Tree::names).map(|name| name.text.into()).collect())
}

impl Instance {
    pub fn mentions(&self, name: &str) -> bool {
        self.names.iter().any(|other| other == name)
    }

    /// A suite's, with what the relation needs beyond that.
    pub fn tolerance(&self, suite: Tolerance) -> Tolerance {
        if self.entry.exact {
            return Tolerance::EXACT;
        }
        let noise = suite.noise || (self.noise && suite.abs.is_none());
        Tolerance { levels: suite.levels.max(self.levels), noise, ..suite }
    }

    pub fn with_formulas(self, holds: String, when: Vec<String>) -> Self {
        Self { holds, when, ..self }
    }

    /// With the variant's formula, if it has one.
    pub fn varied(mut self, variant: &Variant) -> Result<Self, Problem> {
        if let Some(template) = &variant.holds {
            let sides = Tree::parse(&self.holds)?.equation().into_iter().flatten();
            self.holds =
                Tree::parse(template)?.substitute(&Vec::from_iter(["left", "right"].into_iter().zip(sides)))?;
        }
        Ok(self)
    }
}

impl Parameter {
    /// A value as a formula has it.
    pub fn formula(&self, name: &str, value: &Setting) -> Result<String, Problem> {
        Ok(match (self.range, &self.choices) {
            (Some((least, most)), _) => value.count(least, most)?.to_string(),
            (_, Some(choices)) => {
                format!("'{}'", value.choice(name, &Vec::from_iter(choices.iter().map(|it| (it.as_str(), it))))?)
            }
            _ => format!("{:?}", value.float()?),
        })
    }
}

impl Catalog {
    /// The relation of this name, or those of the family.
    pub fn expand(&'static self, name: &str, stated: &Stated) -> Result<Vec<Instance>, Problem> {
        self.adjusted(name, stated, &[])
    }

    /// The same, but for those that lack a parameter.
    pub fn members(&'static self, name: &str) -> Result<Vec<Instance>, Problem> {
        Ok(self.expand(name, &Stated::new())?.into_iter().filter(|it| it.lacks.is_none()).collect())
    }

    /// Whether a relation speaks of this input, or of one that is modelled on it.
    pub fn needs(&self, instance: &Instance, input: &str) -> bool {
        let is_modelled = |(name, it): (&String, &super::entries::Input)| {
            it.modelled_on.as_deref() == Some(input) && instance.mentions(name)
        };
        instance.mentions(input) || self.input.iter().any(is_modelled)
    }

    /// Each choice of values for what a relation lacks, and for what `set` gives.
    pub fn settings(&self, instance: &Instance, set: &Named<Vec<Json>>) -> Vec<Stated> {
        let lacking = instance.lacks.map(|name| (name, &self.parameter[name].tried));
        let mut all = vec![Stated::new()];
        for (name, values) in lacking.into_iter().chain(set.iter().map(|(name, values)| (name.as_str(), values))) {
            let with =
                |stated: &Stated, value: &Json| stated.clone().into_iter().chain([(name.into(), value.clone().into())]);
            all = all.iter().flat_map(|stated| values.iter().map(move |value| with(stated, value).collect())).collect();
        }
        all
    }

    /// For a suite that morphcheck has made, where no error is the user's.
    pub fn compile(
        &self,
        instance: &Instance,
        inputs: &[&str],
        callees: &[Callee],
        bindings: &[(String, Source)],
    ) -> Result<Formula, Problem> {
        let source = |text: &String| Source::from_catalog(text, &(0..0));
        let when = Vec::from_iter(instance.when.iter().map(source));
        let scope = Scope { vocabulary: self.vocabulary, inputs, callees, bindings };
        let formula =
            Formula::compile(&source(&instance.holds), &when, instance.tolerance(Tolerance::default()), scope);
        formula.map(|it| it.refusable(instance.entry.may_refuse)).map_err(|it| in_entry(instance.name, it))
    }

    /// With the shared formulas written in, and the meanings that families give to names.
    pub fn spelled_out(&self, formula: &str, layers: &[&Adjustment]) -> Result<String, Problem> {
        let of_families = || layers.iter().flat_map(|layer| &layer.meanings);
        let substitute = |formula: &str, meanings: Vec<(&String, &String)>| {
            let meanings = Vec::from_iter(meanings.into_iter().map(|(name, it)| (name.as_str(), it.trim())));
            Tree::parse(formula.trim())?.substitute(&meanings)
        };
        substitute(&substitute(formula, of_families().chain(&self.shared).collect())?, of_families().collect())
    }

    /// `layers` are those of the families that lead here, outermost first, which is also their order of precedence.
    fn adjusted(&'static self, name: &str, stated: &Stated, layers: &[&Adjustment]) -> Result<Vec<Instance>, Problem> {
        if let Some(family) = self.family.get(name) {
            let mut all = Vec::new();
            for member in &family.members {
                let layers = layers.iter().copied().chain([&family.every]).chain(family.member.get(member));
                all.extend(self.adjusted(member, stated, &Vec::from_iter(layers))?);
            }
            return Ok(all);
        }
        let unknown = || Problem::unknown("relation or family", name, self.names().map(|it| it.0));
        let (name, entry) = self.relation.get_key_value(name).ok_or_else(unknown)?;
        let set = |parameter: &str| {
            let of_family = || layers.iter().find_map(|layer| layer.set.get(parameter)).cloned().map(Setting::from);
            stated.get(parameter).cloned().or_else(of_family)
        };
        let with_parameter = entry.with.iter().find(|(parameter, _)| set(parameter).is_some()).map(|it| it.1);
        let holds = layers.iter().find_map(|layer| layer.holds.as_ref()).or(with_parameter).unwrap_or(&entry.holds);
        let spelled = |formula: &String| self.spelled_out(formula, layers).map_err(|it| in_entry(name, it));
        let (holds, own_when) = (&spelled(holds)?, entry.when.as_ref().map(spelled).transpose()?);
        let mut when = Vec::from_iter(&own_when);
        let mut names = names(when.iter().copied().chain([holds]))?;
        // A family's `when` is about its `x` and `s`, and must not bring them into a relation that has others.
        if names.iter().any(|name| name == "x") {
            let guards = Vec::from_iter(layers.iter().filter_map(|layer| layer.when.as_ref()));
            names.extend(self::names(guards.iter().copied())?);
            when.splice(..0, guards);
        }
        let mut meanings = Vec::from_iter(layers.iter().find_map(|layer| Some(("x", layer.x.clone()?))));
        let mut lacks = None;
        for (name, parameter) in self.parameter.iter().filter(|(name, _)| names.contains(name)) {
            match set(name).or_else(|| parameter.default.clone().map(Setting::from)) {
                Some(value) => meanings.push((name, parameter.formula(name, &value)?)),
                None => lacks = Some(name.as_str()),
            }
        }
        let written = |formula: &String| Tree::parse(formula.trim())?.substitute(&meanings);
        let (holds, when) = (written(holds)?, when.into_iter().map(written).collect::<Result<_, _>>()?);
        let levels = layers.iter().find_map(|layer| layer.levels).unwrap_or(0.0);
        let noise = layers.iter().find_map(|layer| layer.noise).unwrap_or(entry.noise);
        Ok(vec![Instance { name, entry, holds, when, levels, noise, lacks, names }])
    }
}

pub(super) fn in_entry(name: &str, problem: Problem) -> Problem {
    Problem { span: None, message: format!("the catalog's `{name}` is not valid: {}", problem.message), ..problem }
}
