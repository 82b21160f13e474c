//! `record` keeps a sample of a command's calls, and the command can't tell.

use std::process::Command;

use morphcheck_subject::read_calls;

use crate::environment::{plain_python, scientific_python};
use crate::project::{Project, Run, wait_until};

impl Project {
    fn recording(&self, module: &str, words: &[&str]) -> Command {
        let mut command = self.command(&["record", module, "--calls", "calls.json", "--"]);
        command.arg(plain_python()).arg("-B").args(words);
        command
    }

    pub fn record(&self, module: &str, words: &[&str]) -> Run {
        self.finish(self.recording(module, words).spawn().unwrap())
    }

    /// Those to the function of this name, each as its arguments would be written.
    pub fn calls_to(&self, name: &str) -> Vec<String> {
        let calls = read_calls(&self.path("calls.json")).unwrap();
        let written = calls.iter().filter(|it| it.names.iter().any(|own| own == name)).map(|call| {
            let keywords = call.keywords.iter().map(|(name, value)| format!("{name}={value}"));
            Vec::from_iter(call.args.iter().map(ToString::to_string).chain(keywords)).join(", ")
        });
        written.collect()
    }
}

const LIBRARY: &str = "
    import functools, warnings
    from math import hypot, floor
    def scale(items, by=2, *, mode='plain'):
        '''Doubles them.'''
        items[:] = [it * by for it in items]
        return items
    def total(items): return sum(items)
    def old(x): warnings.warn('old', stacklevel=2)
    def depth(n): return n and 1 + depth(n - 1)
    def count(n): yield from range(n)
    def inverse(x): return 1 / x
    @functools.lru_cache
    def cached(x): return x
    class Adder:
        def __call__(self, x): return x + 1
    add_one, TABLE = Adder(), {'scale': scale}
";

fn package() -> Project {
    let init = "from ._inner import *\n__all__ = ['hypot']";
    Project::new().file("pkg/__init__.py", init).source("pkg/_inner.py", LIBRARY)
}

#[test]
fn a_script_behaves_as_it_did_and_its_calls_are_kept() {
    let script = "
        import inspect, math, pickle, sys, sitecustomize
        import pkg
        from pkg import *
        from pkg import scale, total, old, depth, count, inverse, cached, add_one
        print(scale([1, 2]), pkg.TABLE['scale']([3], 5, mode='wrap'), total(it for it in (1, 2)), total([4]))
        print(depth(900), list(count(2)), cached(7), cached.cache_info(), add_one(8), hypot(3, 4), pkg.floor(2.5))
        print(total({__file__: 0}.values()), add_one.__class__, sitecustomize.MINE, sys.path[1:], sys.gettrace())
        for it in (scale, hypot, cached):
            print(pickle.loads(pickle.dumps(it)) is it, it.__doc__, it.__name__, inspect.isbuiltin(it))
        print(pkg.TABLE['scale'] is scale, hypot is math.hypot, inspect.isgeneratorfunction(count))
        print(inspect.signature(scale), inspect.getsource(scale), flush=True)
        old(1)
        try:
            scale()
        except TypeError as error:
            print(error)
        try:
            inverse(0)
        except ZeroDivisionError as error:
            print(error)
        sys.exit(7)
    ";
    let project = package().source("script.py", script).file("site/sitecustomize.py", "MINE = 1");
    let mut plain = Command::new(plain_python());
    plain.args(["-B", "script.py"]).current_dir(project.path(""));
    let [plain, recorded] = [plain, project.recording("pkg", &["script.py"])]
        .map(|mut it| it.env("PYTHONPATH", project.path("site")).output().unwrap());
    let [printed, said] = [&recorded.stdout, &recorded.stderr].map(|it| String::from_utf8_lossy(it));
    assert_eq!((recorded.status.code(), &printed), (Some(7), &String::from_utf8_lossy(&plain.stdout)), "{said}");
    let summary = said.strip_prefix(&*String::from_utf8_lossy(&plain.stderr));
    assert!(summary.is_some_and(|it| it.contains("calls of 8 functions in calls.json")), "{said}");
    assert_eq!(project.calls_to("pkg._inner:scale"), ["[1, 2]", "[3], by=5, mode=\"wrap\""]);
    for (name, call) in [("depth", "900"), ("count", "2"), ("cached", "7"), ("add_one", "8"), ("hypot", "3, 4")] {
        assert_eq!(project.calls_to(&format!("pkg:{name}")), [call]);
    }
    assert!(project.calls_to("pkg:inverse").is_empty() && project.calls_to("pkg:floor").is_empty());
}

#[test]
fn workers_that_die_have_their_calls_kept() {
    let script = "
        import multiprocessing, os, subprocess, sys
        from m import f
        if __name__ == '__main__':
            for method in ('fork', 'spawn'):
                with multiprocessing.get_context(method).Pool(1) as pool:
                    pool.map(f, [method])
            subprocess.run([sys.executable, '-B', '-c', 'import m, os; m.f(None); os._exit(1)'])
            subprocess.run([sys.executable, '-B', '-m', 'm'])
            subprocess.run([sys.executable, '-B', 'm.py', 'script'])
            os.kill(os.getpid(), 9)
    ";
    let module = "import sys\ndef f(x): return x\nif __name__ == '__main__':\n    f(sys.argv[1:])";
    let project = Project::new().file("m.py", module).source("script.py", script);
    project.record("m.py", &["script.py"]).exits(137);
    let mut calls = project.calls_to("m:f");
    calls.sort();
    assert_eq!(calls, ["\"fork\"", "\"spawn\"", "None", "[\"script\"]", "[]"]);
}

#[test]
fn a_sample_is_bounded_and_varied_and_holds_no_path() {
    let script = "
        import datetime, os, m
        for n in range(20000):
            m.f([n] * 50)
        m.f([1]), m.f([2], mode='rare'), m.f(b'x' * 5_000_000), m.f(os.getcwd()), m.f(datetime.date(2020, 1, 2))
    ";
    let project = Project::new().file("m.py", "def f(x, mode='usual'): pass").source("script.py", script);
    project.record("m", &["script.py"]).exits(0);
    let (calls, text) = (project.calls_to("m:f"), project.read("calls.json"));
    assert!(["[1]", "[2], mode=\"rare\""].iter().all(|it| calls.iter().any(|own| own == it)), "{calls:?}");
    assert!(text.len() < 5000 && text.contains("datetime:date") && !text.contains("/tmp"), "{text}");
}

#[test]
fn pytests_workers_are_recorded() {
    let Some(python) = scientific_python() else { return };
    let tests =
        "import numpy as np\nfrom m import f\ndef test_a(): f(np.ones((2, 2), 'f4'))\ndef test_b(): assert f(3) == 4";
    let project = Project::new().file("m.py", "def f(x): return x").file("test_m.py", tests);
    let mut command = project.command(&["record", "m", "--calls", "calls.json", "--"]);
    command.arg(python).args(["-m", "pytest", "-n1"]);
    project.finish(command.spawn().unwrap()).exits(1).says("1 failed, 1 passed");
    assert!(project.calls_to("m:f").len() == 2 && project.read("calls.json").contains("float32"));
}

#[test]
fn a_file_is_added_to_and_never_lost() {
    let project = Project::new().file("m.py", "def f(x): pass");
    let run = project.record("m", &["-c", "pass"]).exits(0);
    assert!(run.stderr.contains("never imported m") && !project.path("calls.json").exists(), "{run}");
    for code in ["import m; m.f(1)", "import m", "import m; m.f(1); m.f('a')"] {
        project.record("m", &["-c", code]).exits(0);
    }
    let whole = project.read("calls.json");
    project.write("calls.json", format!("\u{feff}{whole}"));
    assert_eq!(project.calls_to("m:f"), ["1", "\"a\""]);
    for (text, words) in [
        (&whole[..40], "is cut short"),
        ("def f(): pass", "is no file of calls"),
        (r#"{"format": 1, "suites": []}"#, "is no file of calls"),
        (r#"{"format": 1, "calls": [{}]}"#, "damaged"),
        (r#"{"format": 2, "calls": 0}"#, "has format 2"),
    ] {
        project.write("calls.json", text);
        project.record("m", &["-c", "print('ran')"]).refuses(&[words]).never_says("ran");
        assert_eq!(project.read("calls.json"), text);
    }
    project.record("missing.py", &[]).refuses(&["there is no file missing.py"]);
    project.run(&["record", "m", "--calls", "new.json", "--", "./missing"]).refuses(&["cannot start `./missing`"]);
}

#[test]
fn a_command_that_is_ended_through_morphcheck_leaves_its_calls() {
    let project = Project::new().file("m.py", "def f(x): pass");
    let code = "import m, time; m.f(1); open('called', 'w'); time.sleep(60)";
    let child = project.recording("m", &["-c", code]).spawn().unwrap();
    wait_until("the function is called", || project.path("called").exists());
    assert!(Command::new("sh").args(["-c", &format!("kill {}", child.id())]).status().unwrap().success());
    project.finish(child).exits(143);
    assert_eq!(project.calls_to("m:f"), ["1"]);
}
