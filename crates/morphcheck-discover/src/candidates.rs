//! The catalog's relations, in each variant in which one may hold for a function.

use morphcheck_formula::Problem;
use morphcheck_formula::discovery::{Compared, Form};
use morphcheck_suite::catalog::entries::{Discover, Role, Variant, View};
use morphcheck_suite::catalog::{Catalog, Instance, Stated};

#[derive(Clone)]
pub struct Candidate {
    pub instance: Instance,
    pub role: Role,
    /// The family that a member is tried for.
    pub family: Option<&'static str>,
    pub variant: Option<&'static Variant>,
    pub stated: Stated,
    pub compared: Compared,
}

impl Candidate {
    pub fn new(instance: Instance, role: Role) -> Self {
        let compared = instance.entry.discover.compared;
        Self { instance, role, family: None, variant: None, stated: Stated::new(), compared }
    }

    fn varied(self, variant: &'static Variant) -> Result<Self, Problem> {
        let (instance, compared) = (self.instance.varied(variant)?, variant.compared.unwrap_or(self.compared));
        Ok(Self { instance, compared, variant: Some(variant), ..self })
    }

    pub fn name(&self) -> &'static str {
        self.instance.name
    }

    pub fn rules(&self) -> &'static Discover {
        &self.instance.entry.discover
    }

    /// Any function must obey it.
    pub fn is_essential(&self) -> bool {
        self.role <= Role::Essential
    }

    pub fn view(&self) -> Option<&'static View> {
        self.variant.map_or(&self.instance.entry.view, |variant| &variant.view).as_ref()
    }

    pub fn causes(&self) -> &'static [String] {
        match self.variant {
            Some(variant) if !variant.causes.is_empty() => &variant.causes,
            _ if self.role == Role::Watched => &self.rules().causes,
            _ => &[],
        }
    }

    /// How it differs from the relation as the catalog has it.
    pub fn words(&self) -> String {
        let words = self.variant.map_or(String::new(), |variant| variant.words.clone());
        self.stated.iter().fold(words, |words, (name, value)| words.replace(&format!("{{{name}}}"), &value.to_string()))
    }
}

fn variants(catalog: &'static Catalog, instance: &Instance, traits: &[&str]) -> Result<Vec<&'static Variant>, Problem> {
    let fitting = catalog.variants_of(instance.entry).map(|it| Ok(catalog.is_for(&it.r#for, traits)?.then_some(it)));
    fitting.filter_map(Result::transpose).collect()
}

/// By role. Among those of one name, the plainest comes first.
pub fn candidates(catalog: &'static Catalog, traits: &[&str], required: &[String]) -> Result<Vec<Candidate>, Problem> {
    let mut all = Vec::new();
    for (name, entry) in catalog.relation.iter().filter(|(_, entry)| entry.discover.r#for.is_some()) {
        if !catalog.is_for(&entry.discover.r#for, traits)? {
            continue;
        }
        let plain = catalog.expand(name, &Stated::new())?.remove(0);
        let variants = variants(catalog, &plain, traits)?;
        if plain.lacks.is_none() && !variants.iter().any(|variant| variant.replaces) {
            all.push(Candidate::new(plain.clone(), entry.discover.role));
        }
        for variant in variants.into_iter().filter(|variant| variant.role != Some(Role::Required)) {
            for stated in catalog.settings(&plain, &variant.set) {
                let (instance, role) =
                    (catalog.expand(name, &stated)?.remove(0), variant.role.unwrap_or(entry.discover.role));
                all.push(Candidate { stated, ..Candidate::new(instance, role) }.varied(variant)?);
            }
        }
    }
    for (name, family) in catalog.family.iter().filter(|(_, family)| family.r#for.is_some() && !family.essential) {
        if catalog.is_for(&family.r#for, traits)? {
            let member = |instance| Candidate { family: Some(name.as_str()), ..Candidate::new(instance, Role::Member) };
            all.extend(catalog.members(name)?.into_iter().map(member));
        }
    }
    for name in required {
        for instance in catalog.members(name)? {
            let stands_in = |it: &&Variant| it.holds.is_some() && (it.replaces || it.role == Some(Role::Required));
            let variant = variants(catalog, &instance, traits)?.into_iter().find(stands_in);
            if !all.iter().any(|other| other.is_essential() && other.name() == instance.name) {
                all.push(variant.into_iter().try_fold(Candidate::new(instance, Role::Required), Candidate::varied)?);
            }
        }
    }
    all.sort_by_key(|candidate| candidate.role);
    Ok(all)
}

/// Refuses what `--as` can't name. Returns the form that it asks for, if one of its relations is for that alone.
pub fn check_required(catalog: &'static Catalog, names: &[String]) -> Result<Option<&'static Form>, Problem> {
    let mut wanted = None;
    for name in names.iter().filter(|name| !catalog.has_keyword(name) && !crate::survey::is_surveyed(catalog, name)) {
        let refuse = |cause: String| Err(Problem::new(cause).help("put it in a suite, and run `morphcheck check`"));
        let instances = catalog.expand(name, &Stated::new())?;
        if let [Instance { lacks: Some(key), .. }] = instances[..] {
            return refuse(format!("`{name}` needs a `{key}`"));
        }
        for instance in &instances {
            if catalog.bindable().any(|(name, _)| !["f", "x"].contains(&name) && catalog.needs(instance, name)) {
                return refuse(format!("`{name}` speaks of functions of several arguments"));
            }
            let mut forms = catalog.vocabulary.forms();
            forms.retain(|form| catalog.is_for(&instance.entry.discover.r#for, form.traits) == Ok(true));
            wanted = if let [only] = forms[..] { Some(only) } else { wanted };
        }
    }
    Ok(wanted)
}
