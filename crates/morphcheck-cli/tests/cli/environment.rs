//! What the tests need from the machine. A test that lacks something returns early, and says so loudly.

use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().into()
}

/// `python3` itself, since a version manager's wrapper can take longer to start than a test takes to run.
pub fn plain_python() -> PathBuf {
    static PYTHON: LazyLock<PathBuf> = LazyLock::new(|| {
        let python = env::var_os("MORPHCHECK_TEST_PYTHON").unwrap_or("python3".into());
        let said = output(Path::new(&python), &["-c", "import sys; print(sys.executable)"]);
        said.expect("the tests need python3").trim_end().into()
    });
    PYTHON.clone()
}

pub fn scientific_python() -> Option<PathBuf> {
    static PYTHON: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        let named = env::var_os("MORPHCHECK_TEST_PYTHON").map(PathBuf::from);
        let python = named.unwrap_or_else(|| repository().join(".venv/bin/python"));
        let probe = "from importlib.util import find_spec; \
                     assert all(map(find_spec, ['numpy', 'scipy', 'PIL', 'skimage', 'cv2', 'skfem']))";
        output(&python, &["-c", probe]).map(|_| python)
    });
    let need =
        "a Python with NumPy, SciPy, Pillow, scikit-image, scikit-fem and OpenCV, in .venv or MORPHCHECK_TEST_PYTHON";
    or_skip(PYTHON.clone(), need)
}

/// Whether `scripts/test-studies` has asked for the examples at the sizes that the manual reports.
pub fn is_full_size() -> bool {
    env::var_os("MORPHCHECK_TEST_STUDIES").is_some()
}

/// Builds a package that is outside the workspace, and returns the folder of its programs.
pub fn built(package: &str, flags: &[&str]) -> PathBuf {
    let (target, mut cargo) = (repository().join("target/outside"), Command::new(env!("CARGO")));
    cargo.args(["build", "--locked", "--quiet", "--target-dir"]).arg(&target).args(flags);
    assert!(cargo.current_dir(repository().join(package)).status().unwrap().success());
    target.join("debug")
}

/// A file or folder of the data that lies beside the repository.
pub fn shared(name: &str) -> Option<PathBuf> {
    or_skip(repository().join("../shared").join(name).canonicalize().ok(), &format!("../shared/{name}"))
}

/// Other programs are called `convert` too.
pub fn image_magick() -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let mut programs = env::split_paths(&path).chain(["/usr/bin".into()]).map(|folder| folder.join("convert"));
    let found = programs.find(|program| output(program, &["-version"]).is_some_and(|said| said.contains("Delegates")));
    or_skip(found, "ImageMagick's convert")
}

/// `unshare`, if it can give a test mounts and limits of its own.
pub fn unshare() -> Option<Command> {
    let works = output(Path::new("unshare"), &["-Urm", "true"]);
    or_skip(works.map(|_| Command::new("unshare")), "user namespaces, and util-linux's unshare")
}

/// Debian's Python, with rospy. Its ROS packages for C++ are then taken to be there too.
pub fn ros_python() -> Option<PathBuf> {
    let python = PathBuf::from("/usr/bin/python3");
    let found = output(&python, &["-c", "import genpy, nav_msgs, rospy, sensor_msgs"]);
    or_skip(found.map(|_| python), "the ROS 1 packages that .ci/run installs")
}

/// The variable by which a script asks for its tests. This is no skip that `MORPHCHECK_NO_SKIPS` forbids: CI lacks
/// what they need on purpose.
pub fn asked_for(variable: &str, script: &str) -> Option<PathBuf> {
    let value = env::var_os(variable);
    if value.is_none() {
        let line = format!("\nSKIPPED: {} runs under scripts/{script}\n", std::thread::current().name().unwrap());
        _ = std::io::stderr().write_all(line.as_bytes());
    }
    value.map(PathBuf::from)
}

pub fn clang() -> Option<PathBuf> {
    or_skip(output(Path::new("clang"), &["--version"]).map(|_| "clang".into()), "clang")
}

pub fn cmake() -> Option<PathBuf> {
    or_skip(output(Path::new("cmake"), &["--version"]).map(|_| "cmake".into()), "cmake")
}

pub fn node() -> Option<PathBuf> {
    or_skip(output(Path::new("node"), &["--version"]).map(|_| "node".into()), "Node.js")
}

/// The folder in which `scripts/test` installs the mutation-testing-elements schema and a validator.
pub fn elements_schema() -> Option<PathBuf> {
    let folder = repository().join("target/npm");
    let is_there = folder.join("node_modules/mutation-testing-report-schema").exists();
    node().and(or_skip(is_there.then_some(folder), "the schema that scripts/test installs with npm"))
}

fn output(program: &Path, args: &[&str]) -> Option<String> {
    let output = Command::new(program).args(args).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).into())
}

pub fn or_skip<T>(found: Option<T>, need: &str) -> Option<T> {
    if found.is_none() {
        let line = format!("{} needs {need}", std::thread::current().name().unwrap_or("a test"));
        assert!(env::var_os("MORPHCHECK_NO_SKIPS").is_none(), "{line}");
        // The test runner would swallow `eprintln!`.
        _ = std::io::stderr().write_all(format!("\nSKIPPED: {line}\n").as_bytes());
    }
    found
}
