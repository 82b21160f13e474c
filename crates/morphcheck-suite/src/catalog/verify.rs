//! Finds the entries that don't compile, or name something that isn't there.

use morphcheck_formula::{Callee, Problem, Source};

use super::entries::{Entry, Variant};
use super::instance::{Stated, in_entry};
use super::read::Catalog;

fn require(what: &str, name: &str, is_known: bool) -> Result<(), Problem> {
    if is_known { Ok(()) } else { Err(Problem::new(format!("there is no {what} `{name}`"))) }
}

impl Catalog {
    pub fn verify(&'static self) -> Result<(), Problem> {
        for (name, entry) in &self.relation {
            self.verify_names(entry).map_err(|problem| in_entry(name, problem))?;
        }
        for (name, family) in &self.family {
            let known = family.member.keys().try_for_each(|it| require("member", it, family.members.contains(it)));
            known.and_then(|()| self.is_for(&family.r#for, &[])).map_err(|problem| in_entry(name, problem))?;
        }
        let callees =
            self.subject.keys().map(|name| Callee { name: name.clone(), is_helper: false, is_relation: false });
        let (callees, plain) = (Vec::from_iter(callees), Variant::default());
        let bindings = Vec::from_iter(self.subject.keys().map(|name| (name.clone(), Source::borrowed(name, &(0..0)))));
        let inputs = Vec::from_iter(self.input.keys().map(String::as_str));
        for (name, _) in self.names() {
            for instance in self.expand(name, &Stated::new())? {
                let variants = self.variants_of(instance.entry).filter(|_| instance.name == name);
                for variant in variants.chain([&plain]) {
                    for stated in self.settings(&instance, &variant.set) {
                        let whole = if stated.is_empty() {
                            instance.clone()
                        } else {
                            self.expand(instance.name, &stated)?.remove(0)
                        };
                        self.compile(&whole.varied(variant)?, &inputs, &callees, &bindings)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn verify_names(&self, entry: &Entry) -> Result<(), Problem> {
        let (discover, vocabulary) = (&entry.discover, self.vocabulary);
        for name in entry.implied_by.iter().flatten().chain(&discover.follows) {
            require("relation", name, self.relation.contains_key(name))?;
        }
        for name in self.variants_of(entry).flat_map(|it| it.set.keys()).chain(entry.with.keys()) {
            require("parameter", name, self.parameter.contains_key(name))?;
        }
        for name in self.variants_of(entry).flat_map(|it| &it.causes).chain(&discover.causes) {
            require("cause", name, vocabulary.cause(name).is_some())?;
        }
        discover.like.iter().try_for_each(|it| require("list of variants", it, self.variants.contains_key(it)))?;
        discover.excuses.iter().try_for_each(|it| require("excuse", it, vocabulary.excuses(it).next().is_some()))?;
        for name in entry.trials.iter().flat_map(|it| &it.roles) {
            require("role", name, self.role.contains_key(name))?;
        }
        let formulas = self.variants_of(entry).map(|it| &it.r#for).chain(discover.reproduce.iter().map(|it| &it.r#for));
        let formulas = formulas.chain(entry.trials.iter().map(|it| &it.r#for));
        formulas.chain([&discover.r#for]).try_for_each(|formula| self.is_for(formula, &[]).map(drop))
    }
}
