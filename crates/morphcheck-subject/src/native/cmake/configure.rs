//! Configuring a project in a scratch folder, with the options of the user's own build folder.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use morphcheck_formula::driver::Surroundings;
use morphcheck_formula::{Halt, Problem};
use tempfile::TempDir;

use super::cache::{Cache, Entry};
use super::model::{self, Model};
use super::objects::Objects;
use crate::confine::View;
use crate::native::compile::named_compiler;
use crate::native::{has_extension, kind_of};
use crate::process::{Launch, system_error};
use crate::{Builder, Confinement};

/// Of CMake's own variables, those that a user chooses end in one of these.
const CHOSEN: [&str; 9] = [
    "_BUILD_TYPE",
    "_FLAGS",
    "_DEBUG",
    "_RELEASE",
    "_RELWITHDEBINFO",
    "_PATH",
    "_TOOLCHAIN_FILE",
    "_STANDARD",
    "_COMPILER",
];

#[derive(Debug)]
pub struct Configured {
    pub root: PathBuf,
    pub folder: TempDir,
    pub model: Model,
    /// For C, and for C++.
    pub compilers: [Option<String>; 2],
    pub objects: Objects,
}

/// `build` if that is one of the project's, or else the one that was configured last.
fn build_folder(root: &Path) -> Option<PathBuf> {
    let below = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
    let usual =
        [root.to_owned(), root.join("build"), root.join("out/build")].into_iter().flat_map(below).chain([root.into()]);
    let is_ours = |folder: &PathBuf| {
        let home = Cache::read(folder).source_folder().and_then(|it| Path::new(it).canonicalize().ok());
        home.is_some() && home == root.canonicalize().ok()
    };
    let changed = |folder: &Path| fs::metadata(folder.join(Cache::FILE)).and_then(|it| it.modified()).ok();
    usual.filter(is_ours).max_by_key(|it| (*it == root.join("build"), changed(it)))
}

/// `-D` words that repeat the choices in the checkout's build folder.
fn options(checkout: &Path, root: &Path) -> Vec<OsString> {
    let Some(build) = build_folder(checkout) else { return Vec::new() };
    let cache = Cache::read(&build);
    let [home, own] = [cache.source_folder(), cache.own_folder()].map(|it| it.unwrap_or("\0"));
    let is_chosen = |it: &&Entry| {
        let is_replaced =
            it.name.ends_with("_COMPILER") && [false, true].iter().any(|&cpp| named_compiler(cpp).is_some());
        let is_made_there = own != home && it.value.contains(own);
        !["INTERNAL", "STATIC"].contains(&it.kind.as_str())
            && (!it.name.starts_with("CMAKE_") || CHOSEN.iter().any(|end| it.name.ends_with(end)))
            && !is_replaced
            && !is_made_there
    };
    // What CMake has fetched needn't be fetched again.
    let fetched = fs::read_dir(build.join("_deps")).into_iter().flatten().flatten().filter_map(|it| {
        let name = it.file_name().to_str()?.strip_suffix("-src")?.to_uppercase();
        Some(format!("-DFETCHCONTENT_SOURCE_DIR_{name}={}", it.path().display()))
    });
    let moved = |value: &str| {
        let there = value.strip_prefix(home).map(|rest| format!("{}{rest}", root.display()));
        there.filter(|it| Path::new(it).exists()).unwrap_or(value.into())
    };
    let word = |it: &Entry| format!("-D{}:{}={}", it.name, it.kind, moved(&it.value));
    let is_set = |it: &&Entry| !(it.name.starts_with("FETCHCONTENT_SOURCE_DIR_") && it.value.is_empty());
    fetched.chain(cache.0.iter().filter(is_chosen).filter(is_set).map(word)).map(OsString::from).collect()
}

/// Whether two texts agree, but for the lines in which the fresh one names our build folder.
fn is_current(old: &[u8], fresh: &[u8], scratch: &Path) -> bool {
    let ([old, fresh], scratch) = ([old, fresh].map(String::from_utf8_lossy), scratch.to_string_lossy());
    old.lines().count() == fresh.lines().count()
        && old.lines().zip(fresh.lines()).all(|(old, fresh)| old == fresh || fresh.contains(&*scratch))
}

/// Code that the project has generated among its sources is compiled from there. A revision's folder is ours, and gets
/// it; in the user's, it has to be current.
fn settle_generated(view: &View, root: &Path, scratch: &Path, is_revision: bool) -> Result<(), Halt> {
    let is_code =
        |it: &PathBuf| kind_of(it).is_some_and(|kind| kind != "library") || has_extension(it, &["inc", "inl"]);
    for file in view.written().into_iter().filter(|it| it.starts_with(root) && is_code(it)) {
        let Some(fresh) = view.read_written(&file) else { continue };
        if is_revision {
            fs::create_dir_all(file.parent().unwrap_or(root))
                .and_then(|()| fs::write(&file, fresh))
                .map_err(system_error)?;
            continue;
        }
        let state = match fs::read(&file) {
            Ok(old) if is_current(&old, &fresh, scratch) => continue,
            Ok(_) => "out of date",
            Err(_) => "missing",
        };
        let problem = format!("the CMake project generates {} among its sources, where it is {state}", file.display());
        let help = "build the project yourself; morphcheck doesn't write there. If each build gives another text, write the \
                    subject as a `library` with a `build` command";
        return Err(Problem::new(problem).help(help).into());
    }
    Ok(())
}

impl Configured {
    /// `language` is the subject's, as CMake names it. With `is_revision`, `root` is in a copy of an earlier commit.
    pub fn new(
        root: &Path,
        target: &str,
        language: &str,
        checkout: &Path,
        flags: &[String],
        is_revision: bool,
    ) -> Result<Self, Halt> {
        let temporary = std::env::temp_dir().canonicalize().map_err(system_error)?;
        let folder = tempfile::Builder::new().prefix("morphcheck-").tempdir_in(temporary).map_err(system_error)?;
        let (build, script) = (folder.path().join("build"), folder.path().join("probe.cmake"));
        let query = build.join(".cmake/api/v1/query");
        fs::create_dir_all(&query)
            .and_then(|()| ["codemodel-v2", "cmakeFiles-v1"].iter().try_for_each(|it| fs::write(query.join(it), "")))
            .and_then(|()| fs::write(&script, include_str!("probe.cmake")))
            .map_err(system_error)?;
        let mut words =
            Vec::from(["cmake".into(), "-S".into(), root.into(), "-B".into(), build.clone().into_os_string()]);
        words.extend(options(checkout, root).into_iter().chain(flags.iter().map(OsString::from)));
        let own = [
            ("CMAKE_PROJECT_INCLUDE", &*script.to_string_lossy()),
            ("MORPHCHECK_TARGET", target),
            ("MORPHCHECK_LANGUAGE", language),
            ("CMAKE_DISABLE_PRECOMPILE_HEADERS", "ON"),
        ];
        words.extend(own.map(|(name, value)| format!("-D{name}={value}").into()));
        words.extend(["--log-level=WARNING", "-Wno-dev", "--no-warn-unused-cli"].map(OsString::from));
        let mut builder = Builder::default();
        // Some projects rename or write files among their sources.
        let view = Confinement::new(vec![root.into()]).for_builds(folder.path()).map_err(system_error)?;
        let surroundings = Surroundings { probe_memory: None, entrance: view.as_ref().map_or(&[], |it| it.entrance()) };
        builder.run(Launch { surroundings, ..Launch::new(words, root) }, "configuring the CMake project")?;
        let model = model::read(&build, target)?;
        if model.has_generated_files {
            let words =
                ["cmake".as_ref(), "--build".as_ref(), build.as_os_str(), "--target".as_ref(), model.built_by.as_ref()];
            builder.run(
                Launch { surroundings, ..Launch::new(words, root) },
                "making the CMake target's generated files",
            )?;
        }
        if let Some(view) = &view {
            settle_generated(view, root, folder.path(), is_revision)?;
        }
        let configured = Cache::read(&build);
        let compilers = ["CMAKE_C_COMPILER", "CMAKE_CXX_COMPILER"].map(|it| configured.value(it).map(String::from));
        Ok(Self { root: root.into(), folder, model, compilers, objects: Objects::default() })
    }
}
