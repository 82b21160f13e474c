//! What a build made, for proving a mutant equivalent.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use morphcheck_subject::Subjects;
use object::{Object, ObjectKind, ObjectSection, SectionFlags};

/// A digest of each program and shared library.
#[derive(Default)]
pub struct Code(BTreeMap<PathBuf, u64>);

/// `__FILE__` may name a scratch folder, which ends in six random letters.
fn without_scratch_names(bytes: &[u8]) -> Vec<u8> {
    const STEM: &[u8] = b"/morphcheck-";
    let mut masked = bytes.to_vec();
    for (at, _) in bytes.windows(STEM.len() + 6).enumerate().filter(|it| it.1.starts_with(STEM)) {
        masked[at + STEM.len()..][..6].fill(0);
    }
    masked
}

/// Only what is loaded counts, and not the build's id, which depends on debugging information.
fn digest(path: &Path) -> Option<u64> {
    let mut magic = [0; 4];
    std::fs::File::open(path).ok()?.read_exact(&mut magic).ok().filter(|()| magic == object::elf::ELFMAG)?;
    let bytes = std::fs::read(path).ok()?;
    let file = object::File::parse(&*bytes).ok().filter(|file| file.kind() != ObjectKind::Relocatable)?;
    let mut hasher = DefaultHasher::new();
    for section in file.sections().filter(|section| section.name() != Ok(".note.gnu.build-id")) {
        if matches!(section.flags(), SectionFlags::Elf { sh_flags } if sh_flags & u64::from(object::elf::SHF_ALLOC) != 0)
        {
            (section.address(), section.size(), without_scratch_names(section.data().ok()?)).hash(&mut hasher);
        }
    }
    Some(hasher.finish())
}

impl Code {
    /// What morphcheck compiled, and what a `build` command has written in `folder` since `began`.
    pub fn of(subjects: &Subjects, folder: Option<&Path>, began: SystemTime) -> Self {
        let own = subjects.compiled().filter_map(|path| Some((path.file_name()?.into(), digest(path)?)));
        let walk = |folder| ignore::WalkBuilder::new(folder).standard_filters(false).build();
        let all = folder.into_iter().flat_map(walk).flatten();
        let is_new = |entry: &ignore::DirEntry| {
            entry.metadata().is_ok_and(|it| it.is_file() && it.modified().is_ok_and(|time| time >= began))
        };
        Self(
            own.chain(all.filter(is_new).filter_map(|entry| Some((entry.path().into(), digest(entry.path())?))))
                .collect(),
        )
    }

    pub fn digests(&self) -> Vec<u64> {
        self.0.values().copied().collect()
    }

    /// A build that wrote no program proves nothing.
    pub fn is_same_as(&self, other: &Self) -> bool {
        !self.0.is_empty() && self.0 == other.0
    }
}
