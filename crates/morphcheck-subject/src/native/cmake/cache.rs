//! The `CMakeCache.txt` of a build folder.

use std::path::Path;

pub struct Entry {
    pub name: String,
    pub kind: String,
    pub value: String,
}

/// Empty for a folder that has none.
pub struct Cache(pub(super) Vec<Entry>);

impl Cache {
    pub const FILE: &str = "CMakeCache.txt";

    pub fn read(build_folder: &Path) -> Self {
        let text = std::fs::read(build_folder.join(Self::FILE)).unwrap_or_default();
        let entry = |line: &str| {
            let (key, value) = line.split_once('=').filter(|_| !line.starts_with(['#', '/']))?;
            let (name, kind) = key.rsplit_once(':')?;
            Some(Entry { name: name.into(), kind: kind.into(), value: value.into() })
        };
        Self(String::from_utf8_lossy(&text).lines().filter_map(entry).collect())
    }

    pub(super) fn value(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|it| it.name == name).map(|it| it.value.as_str())
    }

    /// Where the project's top `CMakeLists.txt` is, as the cache spells it.
    pub fn source_folder(&self) -> Option<&str> {
        self.value("CMAKE_HOME_DIRECTORY")
    }

    /// The build folder, likewise.
    pub fn own_folder(&self) -> Option<&str> {
        self.value("CMAKE_CACHEFILE_DIR")
    }
}
