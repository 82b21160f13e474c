//! The catalog files of all domains, read as one.

use std::ops::Deref;
use std::sync::{Mutex, PoisonError};

use morphcheck_formula::{Expression, Problem, Source, Vocabulary};
use morphcheck_value::Value;

use super::entries::{Entries, Entry, For, Named, Variant};

pub struct Catalog {
    pub vocabulary: Vocabulary,
    entries: Entries,
}

impl Deref for Catalog {
    type Target = Entries;

    fn deref(&self) -> &Entries {
        &self.entries
    }
}

fn join<T>(all: &mut Named<T>, more: Named<T>) -> Result<(), Problem> {
    match more.into_iter().find_map(|(name, entry)| all.insert(name.clone(), entry).map(|_| name)) {
        Some(name) => Err(Problem::new(format!("the catalog has `{name}` twice"))),
        None => Ok(()),
    }
}

impl Catalog {
    /// It is read when it is first needed, and then kept.
    pub fn of(vocabulary: Vocabulary) -> Result<&'static Self, Problem> {
        static KNOWN: Mutex<Vec<&Catalog>> = Mutex::new(Vec::new());
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(catalog) = known.iter().find(|it| std::ptr::eq(it.vocabulary.0, vocabulary.0)) {
            return Ok(catalog);
        }
        let mut entries = Entries::default();
        for text in vocabulary.catalog() {
            let file: Entries =
                toml::from_str(text).map_err(|error| Problem::new(format!("the catalog is not valid: {error}")))?;
            join(&mut entries.subject, file.subject)?;
            join(&mut entries.r#trait, file.r#trait)?;
            join(&mut entries.input, file.input)?;
            join(&mut entries.parameter, file.parameter)?;
            join(&mut entries.family, file.family)?;
            join(&mut entries.relation, file.relation)?;
            join(&mut entries.variants, file.variants)?;
            join(&mut entries.documented, file.documented)?;
            join(&mut entries.of_parameter, file.of_parameter)?;
            join(&mut entries.in_source, file.in_source)?;
            join(&mut entries.in_notes, file.in_notes)?;
            join(&mut entries.shared, file.shared)?;
            join(&mut entries.kind, file.kind)?;
            join(&mut entries.role, file.role)?;
            entries.python.extend(file.python);
            entries.data.names.extend(file.data.names);
            entries.data.shapes.extend(file.data.shapes);
            entries.data.dtypes.extend(file.data.dtypes);
            entries.data.contents.extend(file.data.contents);
        }
        Ok(known.push_mut(Box::leak(Box::new(Self { vocabulary, entries }))))
    }

    /// The families and then the relations, each with its description.
    pub fn names(&self) -> impl Iterator<Item = (&str, &str)> {
        let families = self.family.iter().map(|(name, family)| (name.as_str(), family.about.as_str()));
        families.chain(self.relation.iter().map(|(name, entry)| (name.as_str(), entry.about.as_str())))
    }

    /// The subjects and inputs that an item of `use` may bind, each with its description.
    pub fn bindable(&self) -> impl Iterator<Item = (&str, &str)> {
        let inputs = self.input.iter().filter_map(|(name, input)| Some((name, input.about.as_ref()?)));
        self.subject.iter().chain(inputs).map(|(name, about)| (name.as_str(), about.as_str()))
    }

    /// Whether this is a relation about a parameter other than the data.
    pub fn has_keyword(&self, name: &str) -> bool {
        self.relation.get(name).is_some_and(|it| it.keyword.is_some())
    }

    /// Those that it shares, and then its own.
    pub fn variants_of<'a>(&'a self, entry: &'a Entry) -> impl Iterator<Item = &'a Variant> {
        entry.discover.like.iter().filter_map(|name| self.variants.get(name)).flatten().chain(&entry.variants)
    }

    /// Whether something is for a function with these traits. What doesn't say is for all.
    pub fn is_for(&self, formula: &For, traits: &[&str]) -> Result<bool, Problem> {
        let Some(formula) = formula else { return Ok(true) };
        let names = Vec::from_iter(self.r#trait.keys().map(String::as_str));
        let values = Vec::from_iter(names.iter().map(|name| Value::Bool(traits.contains(name))));
        Expression::compile_claim(&Source::borrowed(formula, &(0..0)), &names, self.vocabulary)?.is_true(&values)
    }
}
