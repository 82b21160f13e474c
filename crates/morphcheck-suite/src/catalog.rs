//! The relations and families that the domains ship, as data in the formula language.
//!
//! A catalog file has `[input]`, `[family.NAME]` and `[relation.NAME]` tables. A family, and each of its members, may set
//! `radius`, `levels`, a further `when`, another `holds`, and an `x` that adapts the input. These and the suite's
//! `radius`, `border` and `gain` are written into the formula's text, so that what is printed is what runs.
//! A relation's `variants` are other forms of its `holds`, which `discover` tries where that fails.

use std::sync::LazyLock;

use morphcheck_formula::problem::Problem;
use morphcheck_formula::setting::{Entry, Setting};

use crate::VOCABULARY;

const DEFAULT_RADIUS: &str = "8";
/// What is tried where nobody has stated a border or a gain.
pub(crate) const TRIED_BORDERS: [&str; 7] = ["zero", "nearest", "reflect", "mirror", "wrap", "blank", "ignore"];
pub(crate) const GAINS: [&str; 5] = ["1", "0.5", "0.25", "0.125", "0.17677669529663687"];
const ADJUSTMENTS: [&str; 5] = ["radius", "levels", "when", "holds", "x"];

/// What a suite states about its subject, as formula text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stated {
    pub radius: Option<String>,
    pub border: Option<String>,
    pub gain: Option<String>,
}

/// A relation as one family or one suite has it.
#[derive(Clone, Debug)]
pub struct Instance {
    pub name: &'static str,
    pub about: &'static str,
    pub source: Option<&'static str>,
    pub holds: String,
    /// All must be true.
    pub when: Vec<String>,
    pub levels: f64,
    /// Under `repeats`, one run that fails is enough.
    pub every_run: bool,
    /// What the suite would have to state for this relation to apply.
    pub lacks: Option<&'static str>,
}

pub struct Catalog {
    /// Each with its declaration as written.
    pub inputs: Vec<(Entry, &'static str)>,
    pub families: Vec<Entry>,
    pub relations: Vec<Entry>,
}

pub static CATALOG: LazyLock<Catalog> = LazyLock::new(|| Catalog::read().expect("the tests read the built-in catalog"));

pub fn text<'a>(table: &'a Setting, key: &str) -> Option<&'a str> {
    table.get(key)?.as_text().map(str::trim)
}

/// The names in a formula, and what lies between them. Text in quotes, attributes and keywords hold no names.
pub(crate) fn pieces(formula: &str) -> impl Iterator<Item = (&str, bool)> {
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = &formula[start..];
        let first = rest.chars().next()?;
        let length = match first {
            '\'' => rest[1..].find('\'').map_or(rest.len(), |end| end + 2),
            _ => rest.find(|letter| !is_in_name(letter)).unwrap_or(rest.len()).max(first.len_utf8()),
        };
        let is_name = is_in_name(first) && !formula[..start].ends_with('.') && !rest[length..].starts_with('=');
        start += length;
        Some((&rest[..length], is_name))
    })
}

impl Instance {
    fn replace(&mut self, name: &str, with: &str) {
        for formula in self.when.iter_mut().chain([&mut self.holds]) {
            *formula = pieces(formula).map(|piece| if piece == (name, true) { with } else { piece.0 }).collect();
        }
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.when.iter().chain([&self.holds]).any(|formula| pieces(formula).any(|piece| piece == (name, true)))
    }
}

impl Catalog {
    fn read() -> Result<Self, Problem> {
        let mut catalog = Self { inputs: Vec::new(), families: Vec::new(), relations: Vec::new() };
        for file in VOCABULARY.catalog() {
            let root = Setting::parse(file)?;
            let section = |key| {
                root.only(&["input", "family", "relation"])?
                    .optional(key, Setting::entries)
                    .map(Option::unwrap_or_default)
            };
            catalog
                .inputs
                .extend(section("input")?.iter().map(|input| (input.clone(), &file[input.value.span.clone()])));
            for family in section("family")? {
                family.value.only(&[&["about", "members"][..], &ADJUSTMENTS].concat())?;
                catalog.families.push(family.clone());
            }
            for relation in section("relation")? {
                relation.value.only(&[
                    "about",
                    "holds",
                    "with-radius",
                    "when",
                    "needs",
                    "source",
                    "variants",
                    "every-run",
                ])?;
                catalog.relations.push(relation.clone());
            }
        }
        Ok(catalog)
    }

    pub fn family(&self, name: &str) -> Option<&Setting> {
        self.families.iter().find(|family| family.key == name).map(|family| &family.value)
    }

    /// Each with the words that say how it differs.
    pub fn variants(&self, name: &str) -> Vec<(&str, &str)> {
        let table = self.relations.iter().find(|it| it.key == name).and_then(|it| it.value.get("variants"));
        let entries = table.and_then(|table| table.entries().ok()).unwrap_or_default();
        entries.iter().filter_map(|entry| Some((entry.key.as_str(), entry.value.as_text()?))).collect()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.families.iter().chain(&self.relations).map(|entry| entry.key.as_str())
    }

    /// The relation of this name, or those of the family.
    pub fn expand(&'static self, name: &str, stated: &Stated) -> Result<Vec<Instance>, Problem> {
        self.adjusted(name, stated, &[])
    }

    /// `layers` are the families and members that lead here, outermost first, which is also their order of precedence.
    fn adjusted(&'static self, name: &str, stated: &Stated, layers: &[&Setting]) -> Result<Vec<Instance>, Problem> {
        if let Some(family) = self.family(name) {
            let member = |member: &Setting| {
                self.adjusted(
                    member.get("name").unwrap_or(member).text()?,
                    stated,
                    &[layers, &[family, member]].concat(),
                )
            };
            return Ok(family.require("members")?.list()?.iter().map(member).collect::<Result<Vec<_>, _>>()?.concat());
        }
        let unknown = || Problem::unknown("relation or family", name, self.names());
        let Entry { key: name, value: relation, .. } =
            self.relations.iter().find(|relation| relation.key == name).ok_or_else(unknown)?;
        let layered = |key| layers.iter().find_map(|layer| layer.get(key));
        let radius = stated.radius.clone().or(layered("radius").map(|radius| radius.to_value().to_string()));
        let own = text(relation, "with-radius").filter(|_| radius.is_some()).or(text(relation, "holds"));
        let parameters = [("border", &stated.border), ("gain", &stated.gain)];
        let mut instance = Instance {
            name,
            about: relation.require("about")?.text()?,
            source: text(relation, "source"),
            holds: layered("holds").and_then(Setting::as_text).or(own).unwrap_or_default().into(),
            when: text(relation, "when").map(String::from).into_iter().collect(),
            levels: layered("levels").map_or(Ok(0.0), Setting::float)?,
            every_run: relation.optional("every-run", Setting::flag)?.unwrap_or(false),
            lacks: text(relation, "needs").filter(|&needed| parameters.contains(&(needed, &None))),
        };
        // A family's `when` is about its `x` and `s`, and must not bring them into a relation that has others.
        let guards = layers.iter().filter_map(|layer| text(layer, "when")).filter(|_| instance.mentions("x"));
        instance.when.splice(..0, Vec::from_iter(guards.map(String::from)));
        layered("x").and_then(Setting::as_text).into_iter().for_each(|adapted| instance.replace("x", adapted));
        instance.replace("radius", radius.as_deref().unwrap_or(DEFAULT_RADIUS));
        parameters.into_iter().for_each(|(name, value)| instance.replace(name, value.as_deref().unwrap_or(name)));
        Ok(vec![instance])
    }
}
