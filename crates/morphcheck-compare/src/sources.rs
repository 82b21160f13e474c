//! Source files as their definitions, and which of those one can reach by the names that it uses.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use morphcheck_mutant::definitions::{Definition, Kind, Role, definitions};
use morphcheck_mutant::{Language, Source};
use morphcheck_subject::Package;

/// A chain of imports is followed so far.
const MOST_HOPS: usize = 8;
/// Making or calling an object runs these, though nothing names them.
const IMPLICIT: [&str; 5] = ["__init__", "__new__", "__post_init__", "__call__", "__getattr__"];

pub struct File {
    pub path: PathBuf,
    pub source: Source,
    pub definitions: Vec<Definition>,
    /// The folder that its absolute imports start from.
    pub root: PathBuf,
    by_name: HashMap<String, usize>,
}

/// One definition.
#[derive(Clone)]
pub struct Item(pub Arc<File>, pub usize);

/// The files that have been read so far.
#[derive(Default)]
pub struct Sources(Mutex<HashMap<PathBuf, Option<Arc<File>>>>);

/// Where one version's names are looked for.
pub struct Scope<'a> {
    pub sources: &'a Sources,
    /// Further folders that Python imports from; or all the files of a C or C++ subject.
    pub folders: Vec<PathBuf>,
    pub units: Vec<Arc<File>>,
}

impl File {
    pub fn item(self: &Arc<Self>, name: &str) -> Option<Item> {
        self.by_name.get(name).map(|&at| Item(self.clone(), at))
    }

    pub fn items(self: &Arc<Self>) -> impl Iterator<Item = Item> + '_ {
        (0..self.definitions.len()).map(|at| Item(self.clone(), at))
    }
}

impl std::ops::Deref for Item {
    type Target = Definition;

    fn deref(&self) -> &Definition {
        &self.0.definitions[self.1]
    }
}

impl Item {
    pub fn key(&self) -> (PathBuf, usize) {
        (self.0.path.clone(), self.1)
    }

    /// Its name without its class's.
    pub fn own_name(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or_default()
    }

    pub fn class(&self) -> Option<Self> {
        self.0.item(self.name.rsplit_once('.')?.0)
    }

    fn members(&self) -> impl Iterator<Item = Self> + '_ {
        self.0.items().filter(|it| it.name.rsplit_once('.').is_some_and(|it| it.0 == self.name))
    }
}

impl Sources {
    /// None unless it is Python, C or C++ that can be read.
    pub fn file(&self, path: &Path, is_cpp: bool) -> Option<Arc<File>> {
        let read = || {
            let language = Language::of(path).filter(|&it| it != Language::Rust)?;
            let language = if is_cpp && language == Language::C { Language::Cpp } else { language };
            let source = Source::decode(language, &std::fs::read(path).ok()?).ok()?;
            let definitions = definitions(&source);
            let by_name = definitions.iter().enumerate().map(|(at, it)| (it.name.clone(), at)).collect();
            let root = if language == Language::Python { Package::of(path).root } else { PathBuf::new() };
            Some(Arc::new(File { path: path.canonicalize().ok()?, source, definitions, root, by_name }))
        };
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(path.into()).or_insert_with(read).clone()
    }

    /// These C or C++ files, and those that they include by quoted names from beside them or from `folders`.
    pub fn units(&self, mut waiting: Vec<PathBuf>, folders: &[PathBuf], is_cpp: bool) -> Vec<Arc<File>> {
        let mut found: Vec<Arc<File>> = Vec::new();
        while let Some(path) = waiting.pop() {
            let Some(file) = self.file(&path, is_cpp).filter(|it| found.iter().all(|other| other.path != it.path))
            else {
                continue;
            };
            let directives = file
                .source
                .text
                .lines()
                .filter_map(|it| it.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include"));
            for name in directives.filter_map(|it| it.split(['"', '<', '>']).nth(1)) {
                let places = file.path.parent().into_iter().chain(folders.iter().map(PathBuf::as_path));
                waiting.extend(places.map(|it| it.join(name)).find(|it| it.is_file()));
            }
            found.push(file);
        }
        found
    }
}

impl Scope<'_> {
    fn module_at(&self, place: &Path) -> Option<Arc<File>> {
        let mut file = place.as_os_str().to_owned();
        file.push(".py");
        [place.join("__init__.py"), file.into()]
            .iter()
            .find(|it| it.is_file())
            .and_then(|it| self.sources.file(it, false))
    }

    /// Where a module that `file` imports is, without its ending.
    fn place_of(&self, file: &File, dots: usize, module: &[String]) -> Option<PathBuf> {
        let own =
            [file.root.as_path(), file.path.parent()?].into_iter().chain(self.folders.iter().map(PathBuf::as_path));
        let starts = if dots > 0 { vec![file.path.ancestors().nth(dots)?] } else { own.collect() };
        let is_library = |it: &Path| morphcheck_run::store::files::is_installed(it) && dots == 0;
        // Another installed package is not this one's code.
        let is_own = |start: &&Path| {
            !is_library(start) || module.first().is_some_and(|it| file.path.starts_with(start.join(it)))
        };
        starts
            .into_iter()
            .filter(is_own)
            .map(|it| it.join(PathBuf::from_iter(module)))
            .find(|it| it.is_dir() || self.module_at(it).is_some())
    }

    /// Adds what `names[0]` is in a module, or what the further names lead to from there.
    fn member(&self, place: &Path, names: &[&str], hops: usize, found: &mut Vec<Item>) {
        let (Some((first, rest)), before) = (names.split_first(), found.len()) else { return };
        self.module_at(place).iter().for_each(|file| self.global(file, names, hops + 1, found));
        if found[before..].iter().all(|it| matches!(it.kind, Kind::Import(..))) && hops < MOST_HOPS {
            self.member(&place.join(first), rest, hops + 1, found);
        }
    }

    /// Adds the definition of `names[0]` in a file, and each that an import leads on to.
    fn global(&self, file: &Arc<File>, names: &[&str], hops: usize, found: &mut Vec<Item>) {
        let own = file.item(names[0]).filter(|it| found.iter().all(|other| other.key() != it.key()));
        let stars = file.items().filter(|it| it.name == "*" && !file.by_name.contains_key(names[0]));
        for item in own.into_iter().chain(stars).filter(|_| hops < MOST_HOPS) {
            found.extend((item.name != "*").then(|| item.clone()));
            let Kind::Import(dots, module, name) = &item.kind else { continue };
            let Some(place) = self.place_of(file, *dots, module) else { continue };
            let taken = name.as_deref().map(|it| if it == "*" { names[0] } else { it });
            self.member(&place, &Vec::from_iter(taken.into_iter().chain(names[1..].iter().copied())), hops, found);
        }
    }

    /// What an import takes from the project's own package: its name, or all the public ones that a star stands for.
    pub fn exported(&self, import: &Item) -> Vec<String> {
        let Kind::Import(dots, module, Some(_)) = &import.kind else { return Vec::new() };
        let is_own = *dots > 0 || module.first().is_some_and(|it| import.0.path.starts_with(import.0.root.join(it)));
        let file = self.place_of(&import.0, *dots, module).and_then(|it| self.module_at(&it)).filter(|_| is_own);
        let is_defined = |it: &Item| matches!(it.kind, Kind::Function | Kind::Class) && it.class().is_none();
        match import.name.as_str() {
            "*" => file.iter().flat_map(File::items).filter(is_defined).map(|it| it.name.clone()).collect(),
            name => file.iter().map(|_| name.into()).collect(),
        }
    }

    /// What the name at this one of an item's tokens stands for.
    pub fn resolve(&self, item: &Item, at: usize) -> Vec<Item> {
        let (name, mut found) = (item.tokens[at].text.as_str(), Vec::new());
        if item.0.source.language.is_c_family() {
            return self.units.iter().filter_map(|it| it.item(name)).collect();
        }
        let attributes =
            item.tokens[at + 1..].chunks_exact(2).take_while(|it| it[0].text == "." && it[1].role == Role::Attribute);
        let names = Vec::from_iter([name].into_iter().chain(attributes.map(|it| it[1].text.as_str())));
        self.global(&item.0, &names, 0, &mut found);
        // A statement in a class sees the class's other members.
        found.extend(
            item.class().filter(|_| item.kind == Kind::Value).and_then(|it| it.0.item(&format!("{}.{name}", it.name))),
        );
        found
    }

    /// All that `start` may run, the nearest first. An attribute stands for the members of that name in the classes
    /// that are reached. With `is_wide` it has what runs only as the module loads, and all special methods.
    pub fn reach(&self, start: &Item, is_wide: bool) -> Vec<Item> {
        let (mut all, mut seen) = (vec![start.clone()], BTreeSet::from([start.key()]));
        let (mut attributes, mut members, mut next) = (BTreeSet::from(IMPLICIT.map(String::from)), Vec::new(), 0);
        while let Some(item) = all.get(next).cloned() {
            let mut found = Vec::from_iter(item.class().filter(|_| item.kind != Kind::Value));
            members.extend(item.members().filter(|_| item.kind == Kind::Class));
            for (at, token) in item.tokens.iter().enumerate() {
                let is_loading =
                    item.kind == Kind::Value && item.tokens.get(at + 1).is_some_and(|it| it.text == "argument_list");
                match token.role {
                    Role::Name => found.extend(
                        self.resolve(&item, at)
                            .into_iter()
                            .filter(|it| is_wide || !is_loading || it.kind != Kind::Function),
                    ),
                    Role::Attribute => _ = attributes.insert(token.text.clone()),
                    _ => {}
                }
            }
            if let Kind::Import(..) = item.kind {
                self.global(&item.0, &[&item.name], 0, &mut found);
            }
            found.extend(members.extract_if(.., |it: &mut Item| {
                attributes.contains(it.own_name()) || (is_wide && it.own_name().ends_with("__"))
            }));
            all.extend(found.into_iter().filter(|it| seen.insert(it.key())));
            next += 1;
        }
        all
    }
}
