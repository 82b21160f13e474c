//! The relations and families that the domains ship, as data in the formula language.

use std::sync::LazyLock;

use morphcheck_formula::problem::Problem;
use morphcheck_formula::setting::Setting;

use crate::VOCABULARY;

#[derive(Debug)]
pub struct Entry {
    pub name: String,
    pub about: String,
    pub holds: String,
    pub when: Option<String>,
    pub source: Option<String>,
}

#[derive(Debug)]
pub struct Family {
    pub name: String,
    pub about: String,
    /// Relations, or other families.
    pub members: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Catalog {
    pub entries: Vec<Entry>,
    pub families: Vec<Family>,
}

pub static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
    let mut catalog = Catalog::default();
    let mut files = VOCABULARY.0.iter().flat_map(|domain| domain.catalog);
    files.try_for_each(|text| catalog.add(text)).expect("the tests read the built-in catalog");
    catalog
});

impl Catalog {
    fn add(&mut self, text: &str) -> Result<(), Problem> {
        let root = Setting::parse(text)?;
        let section =
            |key| root.only(&["family", "relation"])?.optional(key, Setting::entries).map(Option::unwrap_or_default);
        let text = |table: &Setting, key| table.require(key)?.text().map(|text| text.trim().to_owned());
        for family in section("family")? {
            let table = family.value.only(&["about", "members"])?;
            self.families.push(Family {
                name: family.key.clone(),
                about: text(table, "about")?,
                members: table.require("members")?.texts()?,
            });
        }
        for relation in section("relation")? {
            let table = relation.value.only(&["about", "holds", "when", "source"])?;
            let (about, holds) = (text(table, "about")?, text(table, "holds")?);
            self.entries.push(Entry {
                name: relation.key.clone(),
                about,
                holds,
                when: text(table, "when").ok(),
                source: text(table, "source").ok(),
            });
        }
        Ok(())
    }

    pub fn family(&self, name: &str) -> Option<&Family> {
        self.families.iter().find(|family| family.name == name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.families
            .iter()
            .map(|family| family.name.as_str())
            .chain(self.entries.iter().map(|entry| entry.name.as_str()))
    }

    /// The relation of this name, or those of the family.
    pub fn expand(&self, name: &str) -> Result<Vec<&Entry>, Problem> {
        let Some(family) = self.family(name) else {
            let entry = self.entries.iter().find(|entry| entry.name == name);
            return entry
                .map(|entry| vec![entry])
                .ok_or_else(|| Problem::unknown("relation or family", name, self.names()));
        };
        Ok(family.members.iter().map(|member| self.expand(member)).collect::<Result<Vec<_>, _>>()?.concat())
    }
}
