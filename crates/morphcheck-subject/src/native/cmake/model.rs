//! What CMake's file API says of a target and of the libraries that it uses.

use std::fs;
use std::path::{Path, PathBuf};

use morphcheck_formula::Problem;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Flags, Unit};

const PROBE: &str = "morphcheck_probe";
/// Warnings are no errors here, since the project didn't write the shim or the mutants; and each is linked anew.
const STRICT_FLAGS: [&str; 3] = ["-Werror", "-pedantic-errors", "-flto"];
/// With these, the compiler or the program leaves files in the user's folder.
const WRITING_FLAGS: [&str; 11] = [
    "-gsplit-dwarf",
    "--coverage",
    "-coverage",
    "-ftest-coverage",
    "-fprofile-arcs",
    "-fprofile-generate",
    "-fprofile-instr-generate",
    "-fcoverage-mapping",
    "-fstack-usage",
    "-ftime-trace",
    "-save-temps",
];

#[derive(Debug, Default)]
pub struct Model {
    pub units: Vec<Unit>,
    /// For a file that only uses the target.
    pub usage: Flags,
    /// The libraries from outside the project, with their flags.
    pub link: Vec<String>,
    /// The files of the project that configuring it reads.
    pub scripts: Vec<PathBuf>,
    pub has_generated_files: bool,
    /// The target whose build makes those.
    pub built_by: String,
}

/// Each object of the API, with the fields that are read of any.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Node {
    name: String,
    id: String,
    #[serde(rename = "type")]
    kind: String,
    json_file: String,
    path: PathBuf,
    source: PathBuf,
    language: String,
    fragment: String,
    define: String,
    is_system: bool,
    is_generated: bool,
    compile_group_index: Option<usize>,
    paths: Option<Box<Node>>,
    link: Option<Box<Node>>,
    configurations: Vec<Node>,
    inputs: Vec<Node>,
    targets: Vec<Node>,
    dependencies: Vec<Node>,
    artifacts: Vec<Node>,
    sources: Vec<Node>,
    compile_groups: Vec<Node>,
    compile_command_fragments: Vec<Node>,
    command_fragments: Vec<Node>,
    includes: Vec<Node>,
    defines: Vec<Node>,
}

fn unreadable(cause: impl std::fmt::Display) -> Problem {
    Problem::new(format!("cannot read CMake's account of the project: {cause}"))
}

fn load<T: DeserializeOwned>(path: &Path) -> Result<T, Problem> {
    serde_json::from_slice(&fs::read(path).map_err(unreadable)?).map_err(unreadable)
}

fn words(fragments: &[Node]) -> impl Iterator<Item = String> {
    fragments.iter().flat_map(|it| shlex::split(&it.fragment).unwrap_or_default())
}

fn flags(group: &Node) -> Flags {
    let is_kept = |word: &String| !STRICT_FLAGS.iter().chain(&WRITING_FLAGS).any(|it| word.starts_with(it));
    let defines = group.defines.iter().map(|it| format!("-D{}", it.define));
    let includes = group.includes.iter().map(|it| (it.path.canonicalize().unwrap_or(it.path.clone()), it.is_system));
    Flags {
        words: words(&group.compile_command_fragments).filter(is_kept).chain(defines).collect(),
        includes: includes.collect(),
    }
}

pub fn read(build: &Path, wanted: &str) -> Result<Model, Problem> {
    let reply = build.join(".cmake/api/v1/reply");
    let object = |kind: &str| {
        let mut files = fs::read_dir(&reply).map_err(unreadable)?.flatten();
        let found = files.find(|it| it.file_name().to_string_lossy().starts_with(kind));
        load::<Node>(&found.ok_or_else(|| unreadable("it has none"))?.path())
    };
    let (whole, inputs) = (object("codemodel-v2")?, object("cmakeFiles-v1")?.inputs);
    let root = whole.paths.as_ref().map_or(Path::new(""), |it| &it.source);
    let scripts = inputs.iter().filter(|it| it.path.is_relative()).map(|it| root.join(&it.path)).collect();
    let listed = whole.configurations.first().map_or(&[][..], |it| &it.targets);
    let all = listed.iter().map(|it| load(&reply.join(&it.json_file))).collect::<Result<Vec<Node>, _>>()?;
    let (Ok(name), Some(probe)) =
        (fs::read_to_string(build.join("morphcheck_target.txt")), all.iter().find(|it| it.name == PROBE))
    else {
        return Err(Problem::unknown(
            "CMake target",
            wanted,
            all.iter().filter(|it| it.kind != "UTILITY").map(|it| it.name.as_str()),
        ));
    };
    let own = all.iter().find(|it| it.name == name);
    let is_linkable = |it: &Node| ["STATIC_LIBRARY", "SHARED_LIBRARY", "OBJECT_LIBRARY"].contains(&it.kind.as_str());
    let user = own.filter(|it| !is_linkable(it) && !it.compile_groups.is_empty()).unwrap_or(probe);
    let usage = user.compile_groups.first().map(flags).unwrap_or_default();
    let built_by = own.map_or(PROBE, |it| &it.name).into();
    let (mut model, mut used, mut next) = (Model { usage, built_by, scripts, ..Model::default() }, vec![user], 0);
    let artifacts =
        Vec::from_iter(all.iter().flat_map(|it| &it.artifacts).filter_map(|it| it.path.file_name()?.to_str()));
    while let Some(&target) = used.get(next) {
        next += 1;
        for needed in target.dependencies.iter().filter_map(|it| all.iter().find(|other| other.id == it.id)) {
            model.has_generated_files |= !is_linkable(needed);
            used.extend((is_linkable(needed) && used.iter().all(|it| it.id != needed.id)).then_some(needed));
        }
        // A versioned library is linked by a longer name than its artifact's.
        let is_ours = |word: &str| {
            Path::new(word).file_name().and_then(|it| it.to_str()).is_some_and(|name| {
                !word.starts_with('-')
                    && artifacts.iter().any(|it| name == *it || (it.contains(".so") && name.starts_with(it)))
            })
        };
        // The rest would set the level of optimisation again, or hide the shim's own function.
        let is_library = |word: &String| {
            !word.starts_with('-')
                || ["-l", "-L", "-pthread", "-fopenmp", "-Wl,-rpath", "-stdlib"].iter().any(|it| word.starts_with(it))
        };
        let link = target.link.iter().flat_map(|it| words(&it.command_fragments));
        model.link.extend(
            link.filter(|it| is_library(it) && !is_ours(it) && (it.starts_with('-') || Path::new(it).is_absolute())),
        );
        let is_listed = |object: &Node| own.iter().flat_map(|it| &it.sources).any(|it| it.path.ends_with(&object.path));
        let is_own = target.name == name || (target.kind == "OBJECT_LIBRARY" && target.artifacts.iter().any(is_listed));
        for source in target.sources.iter().filter(|_| target.name != PROBE) {
            model.has_generated_files |= source.is_generated && source.path.extension().is_none_or(|it| it != "o");
            let Some(group) = source.compile_group_index.and_then(|it| target.compile_groups.get(it)) else { continue };
            if !["C", "CXX", "ASM"].contains(&group.language.as_str()) {
                return Err(Problem::new(format!("the target `{}` has a source in {}", target.name, group.language))
                    .help("write the subject as a `library` with a `build` command"));
            }
            let file = root.join(&source.path);
            let file = file.canonicalize().unwrap_or(file);
            let (is_cpp, is_archived) =
                (group.language == "CXX", target.kind != "SHARED_LIBRARY" && is_linkable(target));
            if model.units.iter().all(|it| it.file != file) {
                model.units.push(Unit { file, is_cpp, flags: flags(group), is_archived, is_own });
            }
        }
    }
    Ok(model)
}
