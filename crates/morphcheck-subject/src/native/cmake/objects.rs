//! Compiling a target's files on all cores, and each again only when something that it reads has changed.

use std::collections::HashMap;
use std::ffi::OsString;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use morphcheck_formula::Halt;

use super::{Target, Unit};
use crate::Builder;
use crate::process::{Launch, system_error};

/// The files that an object was compiled from, with their digests; None unless it is there.
type Sources = Option<Vec<(PathBuf, u64)>>;

/// By the compiler's words.
#[derive(Debug, Default)]
pub struct Objects(Mutex<HashMap<Vec<OsString>, Arc<Mutex<Sources>>>>);

fn hash(value: impl std::hash::Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

fn digest(file: &Path) -> u64 {
    hash(std::fs::read(file).ok())
}

/// From the rule that `-MD` writes. The system's own headers stay as they are.
fn sources(rule: &Path, folder: &Path) -> Sources {
    let words = shlex::split(&std::fs::read_to_string(rule).ok()?.replace("\\\n", " "))?;
    let files = words
        .into_iter()
        .skip(1)
        .map(|it| folder.join(it))
        .filter(|it| !it.starts_with("/usr/include") && !it.starts_with("/usr/lib"));
    files.map(|file| file.exists().then(|| (file.clone(), digest(&file)))).collect()
}

impl Target {
    /// The object file, or the failure with all that the compiler printed.
    fn object(&self, unit: &Unit, flags: &[OsString]) -> Result<PathBuf, (Halt, String)> {
        let mut words = [self.compiler(unit.is_cpp), vec!["-O2".into()], unit.flags.words(), flags.to_vec()].concat();
        words.extend(["-c".into(), unit.file.clone().into()]);
        let folder = self.project.folder.path();
        let object = folder.join(format!("{:x}.o", hash(&words)));
        let entry = self
            .project
            .objects
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(words.clone())
            .or_default()
            .clone();
        let mut known = entry.lock().unwrap_or_else(PoisonError::into_inner);
        if known.take_if(|files| files.iter().any(|(file, old)| digest(file) != *old)).is_some() || known.is_none() {
            let (mut builder, rule) = (Builder::default(), object.with_extension("d"));
            words.extend(["-MD".into(), "-MF".into(), rule.clone().into(), "-o".into(), object.clone().into()]);
            let what = format!("compiling {}", unit.file.file_name().unwrap_or_default().display());
            builder.run(Launch::new(words, &self.folder), &what).map_err(|halt| (halt, builder.printed))?;
            *known = sources(&rule, &self.folder);
        }
        Ok(object)
    }

    /// Compiles the units with these further flags, and gives the words that link them in. `stem` begins a free path.
    pub fn compile(
        &self,
        flags: &[OsString],
        stem: &Path,
        is_cpp: bool,
        builder: &mut Builder,
    ) -> Result<Vec<OsString>, Halt> {
        let mut threads = vec![(); std::thread::available_parallelism().map_or(1, usize::from)];
        let made = morphcheck::runner::map(&mut threads, &self.units, |(), unit| self.object(unit, flags));
        if let Some((halt, _)) = made.iter().find_map(|it| it.as_ref().err()) {
            builder.printed = made.iter().filter_map(|it| Some(it.as_ref().err()?.1.as_str())).collect();
            return Err(halt.clone());
        }
        let objects = |is_archived: bool| {
            let own = self.units.iter().zip(&made).filter(move |it| it.0.is_archived == is_archived);
            Vec::from_iter(own.filter_map(|it| it.1.as_ref().ok()).map(OsString::from))
        };
        let (mut words, archive) = (objects(false), PathBuf::from(format!("{}.a", stem.display())));
        if !objects(true).is_empty() {
            archive.exists().then(|| std::fs::remove_file(&archive)).transpose().map_err(system_error)?;
            let archiver = [vec!["ar".into(), "qcsT".into(), archive.clone().into()], objects(true)].concat();
            builder.run(Launch::new(archiver, &self.folder), "making a static library")?;
            words.push(archive.into());
        }
        words.extend(self.project.model.link.iter().map(OsString::from));
        words.extend((!is_cpp && self.units.iter().any(|it| it.is_cpp)).then(|| "-lstdc++".into()));
        Ok(words)
    }
}
