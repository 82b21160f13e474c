//! The catalog's relations, in each form in which one may hold for a function.

use morphcheck_formula::formula::{Formula, Scope, Source, Tolerance};

use super::kind::Form;
use super::lab::callees;
use super::profile::{Profile, Returns};
use crate::VOCABULARY;
use crate::catalog::{CATALOG, GAINS, Instance, Stated, TRIED_BORDERS};

/// A case has a value for each.
pub const INPUTS: [&str; 4] = ["x", "white", "level", "pattern"];
pub const SYMMETRIES: [&str; 4] = ["flip-lr", "flip-ud", "transpose", "rotate90"];
/// What may be said of any function from images to images. The other relations are met within their families.
const OF_PICTURES: [&str; 15] = [
    "constant",
    "idempotent",
    "translate",
    "same-size",
    "non-negative",
    "extensive",
    "anti-extensive",
    "monotone",
    "keeps-maximum",
    "keeps-minimum",
    "keeps-flat",
    "within-range",
    "local",
    "border",
    "scaling",
];
const OF_MEASURES: [&str; 4] = ["translate", "non-negative", "monotone", "scaling"];
const OF_LISTS: [&str; 8] =
    ["permutation", "scaling", "shift", "negation", "duplication", "concatenation", "idempotent", "non-negative"];
pub const ONLY_OF_LISTS: [&str; 3] = ["permutation", "duplication", "concatenation"];
const OF_NUMBERS: [&str; 5] = ["scaling", "shift", "negation", "idempotent", "non-negative"];
const RENAMED: &str = "up to renaming of labels";
pub const IN_MARGIN: &str = "away from the border";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Any pure function obeys it.
    Pure,
    /// It goes over all the sizes, and may hold but for a cause.
    Watched,
    General,
    /// It is tried to see whether the function looks like this family.
    Member(&'static str),
    /// The user said that it must hold.
    Required,
}

pub struct Law {
    pub name: &'static str,
    pub role: Role,
    /// How it differs from the relation as the catalog has it. Among those of one name, the plainest comes first.
    pub variant: String,
    pub holds: String,
    pub when: Vec<String>,
    /// What to add to its item of `use`; `None` if no item can say it.
    pub keys: Option<String>,
    pub formula: Formula,
}

/// `part` is the subscript of the results that it speaks of.
pub fn compile(holds: &str, when: &[String], levels: f64, part: Option<&str>) -> Option<Formula> {
    let source = |text: &str| Source::from_catalog(text, &(0..0));
    let bindings = [("f".into(), Source::borrowed(&part.map_or("f".into(), |part| format!("f(x){part}")), &(0..0)))];
    let scope = Scope { vocabulary: VOCABULARY, inputs: &INPUTS, callees: &callees(), bindings: &bindings };
    let when = Vec::from_iter(when.iter().map(|text| source(text)));
    Formula::compile(&source(holds), &when, Tolerance { levels, ..Tolerance::default() }, scope).ok()
}

pub fn members(name: &str, stated: &Stated) -> Vec<Instance> {
    CATALOG.expand(name, stated).unwrap_or_default().into_iter().filter(|it| it.lacks.is_none()).collect()
}

struct Laws<'a> {
    profile: &'a Profile,
    all: Vec<Law>,
}

impl Laws<'_> {
    fn add(&mut self, role: Role, instance: &Instance, variant: &str, keys: Option<String>) {
        let part = self.profile.part.as_deref().filter(|_| role != Role::Pure);
        let Instance { name, holds, when, levels, .. } = instance.clone();
        if let Some(formula) = compile(&holds, &when, levels, part) {
            self.all.push(Law { name, role, variant: variant.into(), holds, when, keys, formula });
        }
    }

    fn add_form(&mut self, role: Role, instance: &Instance, variant: &str, holds: String) {
        self.add(role, &Instance { holds, ..instance.clone() }, variant, None);
    }

    fn add_pure(&mut self) {
        for instance in members("pure", &Stated::default()) {
            match instance.name {
                "layout" | "byte-order" | "read-only" if self.profile.form() == Form::Number => {}
                // Each view may fail in a way of its own.
                "layout" => ["fortran", "strided", "reversed"].into_iter().for_each(|view| {
                    let holds = format!("same(f(view(x, '{view}')), f(x))");
                    self.add(Role::Pure, &Instance { holds, ..instance.clone() }, "", Some(String::new()));
                }),
                _ => self.add(Role::Pure, &instance, "", Some(String::new())),
            }
        }
    }

    /// `holds` is an equation between two calls' results.
    fn add_equation(&mut self, role: Role, instance: &Instance) {
        let Some((left, right)) = instance.holds.split_once(" == ") else { return };
        let Profile { returns, returns_negatives, is_numbered, .. } = *self.profile;
        let is_symmetry = SYMMETRIES.contains(&instance.name);
        let right = if is_symmetry && !returns.is_picture() { "f(x)" } else { right };
        if instance.holds.ends_with(&format!(" == {right}")) || returns == Returns::Scalar {
            self.add(
                role,
                &Instance { holds: format!("{left} == {right}"), ..instance.clone() },
                "",
                Some(String::new()),
            );
        } else {
            self.add_form(role, instance, "", format!("{left} == {right}"));
        }
        if is_numbered && returns.is_picture() {
            self.add_form(role, instance, RENAMED, format!("relabel({left}) == relabel({right})"));
        }
        if returns_negatives && is_symmetry {
            self.add_form(role, instance, "up to sign", format!("{left} == -{right}"));
        }
        match (is_symmetry, returns) {
            (true, Returns::Array) => {
                self.add_form(role, instance, "with the result reversed", format!("{left} == flip(f(x))"));
            }
            (true, Returns::Image) if !self.profile.keeps_size => {
                self.add_form(role, instance, "with the result unchanged", format!("{left} == f(x)"));
            }
            (false, Returns::Image) => {
                let holds = format!("(a := {left}) / max(abs(a)) == (b := {right}) / max(abs(b))");
                self.add_form(Role::General, instance, "up to scale", holds);
            }
            _ => {}
        }
    }

    fn add_stated(&mut self, name: &str, variant: &str, stated: Stated) {
        let keys = [("radius", &stated.radius), ("border", &stated.border), ("gain", &stated.gain)];
        let keys =
            keys.iter().filter_map(|(key, value)| Some(format!(", {key} = {}", value.as_ref()?.replace('\'', "\""))));
        let keys: String = keys.collect();
        members(name, &stated).iter().for_each(|it| self.add(Role::General, it, variant, Some(keys.clone())));
    }

    fn add_general(&mut self, name: &str) {
        let within = |radius: usize| Stated { radius: Some(radius.to_string()), ..Stated::default() };
        let (form, plain) = (self.profile.form(), members(name, &Stated::default()).pop());
        let role = if ["constant", "permutation"].contains(&name) { Role::Watched } else { Role::General };
        match (name, plain) {
            ("local", _) => {
                [1, 2, 3, 5, 8]
                    .into_iter()
                    .for_each(|it| self.add_stated(name, &format!("with radius {it}"), within(it)));
            }
            ("border", _) => {
                for (border, radius) in TRIED_BORDERS.iter().flat_map(|&it| [(it, 1), (it, 2), (it, 8)]) {
                    let stated = Stated { border: Some(format!("'{border}'")), ..within(radius) };
                    self.add_stated(name, &format!("with border = \"{border}\""), stated);
                }
            }
            ("translate" | "idempotent", Some(plain)) if self.profile.returns.is_picture() => {
                self.add_equation(role, &plain)
            }
            (_, Some(plain)) => {
                self.add(role, &plain, "", Some(String::new()));
                for (variant, holds) in CATALOG.variants(name) {
                    // Whatever takes items in pairs, or the middle one, rightly minds a reversal at every other length.
                    let role = if variant.starts_with("for reversal") { Role::General } else { role };
                    self.add_form(role, &plain, variant, holds.into());
                }
            }
            _ => {}
        }
        let has_margin =
            |it: &&morphcheck_formula::setting::Entry| it.key == name && it.value.get("with-radius").is_some();
        if form.is_image() && CATALOG.relations.iter().any(|it| has_margin(&it)) {
            self.add_stated(name, IN_MARGIN, within(8));
        }
    }

    fn add_families(&mut self) {
        let Profile { returns, keeps_size, .. } = *self.profile;
        for family in CATALOG.families.iter().map(|entry| entry.key.as_str()) {
            let is_possible = match family {
                "pure" | "symmetry" => false,
                "measure" => !returns.is_picture(),
                "resize" => returns.is_picture() && !keeps_size,
                _ => returns.is_picture(),
            };
            for instance in members(family, &Stated::default()).iter().filter(|_| is_possible) {
                self.add(Role::Member(family), instance, "", Some(String::new()));
            }
        }
        let needs_gain = CATALOG.relations.iter().filter(|it| crate::catalog::text(&it.value, "needs") == Some("gain"));
        for (relation, gain) in needs_gain.filter(|_| returns.is_picture()).flat_map(|it| GAINS.map(|gain| (it, gain)))
        {
            let radius = Some(if relation.key == "smoothing-gain" { "12" } else { "1" }.into());
            let stated = Stated { radius, gain: Some(gain.into()), border: None };
            self.add_stated(&relation.key, &format!("with gain = {gain:.6}"), stated);
        }
    }

    fn add_required(&mut self, instance: Instance) {
        let Profile { returns, .. } = *self.profile;
        let holds = match instance.holds.split_once(" == ").filter(|_| SYMMETRIES.contains(&instance.name)) {
            Some((left, right)) if returns == Returns::Labels => format!("relabel({left}) == relabel({right})"),
            Some((left, _)) if !returns.is_picture() => format!("{left} == f(x)"),
            _ => instance.holds.clone(),
        };
        self.add(Role::Required, &Instance { holds, ..instance }, "", None);
    }
}

pub fn laws(profile: &Profile, required: &[Instance]) -> Vec<Law> {
    let mut laws = Laws { profile, all: Vec::new() };
    laws.add_pure();
    let general = match profile.form() {
        Form::List => &OF_LISTS[..],
        Form::Number => &OF_NUMBERS,
        _ if profile.returns.is_picture() => &OF_PICTURES,
        _ => &OF_MEASURES,
    };
    if profile.form().is_image() {
        let symmetries = SYMMETRIES.iter().flat_map(|name| members(name, &Stated::default()));
        symmetries.for_each(|instance| laws.add_equation(Role::Watched, &instance));
    }
    general.iter().for_each(|name| laws.add_general(name));
    if profile.form().is_image() {
        laws.add_families();
    }
    for instance in required {
        if !laws.all.iter().any(|law| law.role == Role::Pure && law.name == instance.name) {
            laws.add_required(instance.clone());
        }
    }
    laws.all
}
