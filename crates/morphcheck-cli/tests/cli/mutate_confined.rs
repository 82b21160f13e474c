//! Mutants write none of the user's files, and no cache answers in their place: with overlays, and in a copy.

use std::process::Command;

use crate::environment;
use crate::mutate_harness::{on_digits, python};
use crate::mutate_safety::tree;
use crate::project::{Project, Run};

const HOME: &str = "mkdir -p home/.cache; export HOME=$PWD/home; unset XDG_CACHE_HOME";
const NO_NAMESPACES: &str = "echo 0 >/proc/sys/user/max_mnt_namespaces";
const SQUARE: &str = "square = 'f(n) == n * n'";

fn mutate_after(project: &Project, line: &str) -> Option<Run> {
    let before = tree(&project.path(""));
    let run = project.run_unshared(line, &["mutate", "-j1", "--operator", "AOR,ROR"])?;
    let mut after = tree(&project.path(""));
    after.retain(|path, _| !path.iter().any(|it| it == ".morphcheck"));
    assert!(before.iter().filter(|it| !it.0.iter().any(|it| it == ".morphcheck")).eq(&after), "{after:?}{run}");
    Some(run.exits(0))
}

/// Each way, before `check` has filled the caches and after.
fn kills_despite_its_cache(project: Project, mutants: &[&str]) {
    let project = project.file("home/.cache/other", "");
    for _ in 0..2 {
        for line in [HOME.into(), format!("{HOME}; {NO_NAMESPACES}")] {
            let Some(run) = mutate_after(&project, &line) else { return };
            run.finds("killed", mutants);
        }
        project.run_unshared(HOME, &["check", "-j1"]).unwrap().holds(10);
    }
}

const CACHING: &str = "
    import os
    def square(n):
        return n * n
    def f(n):
        folder = os.path.expanduser('FOLDER')
        os.makedirs(folder, exist_ok=True)
        path = os.path.join(folder, f'{n}.txt')
        if not os.path.exists(path):
            with open(path, 'w') as file:
                file.write(str(square(n)))
        return float(open(path).read()) + float(open('data/zero').read())  # morphcheck: skip
";

#[test]
fn a_cache_of_the_subjects_own_making() {
    for folder in ["data/squares", "~/.cache/squares"] {
        let project = python(&CACHING.replace("FOLDER", folder), SQUARE).file("data/zero", "0");
        kills_despite_its_cache(project, &["n + n", "n ** n"]);
    }
}

#[test]
fn a_database_that_is_opened_on_import() {
    let source = "
        import sqlite3
        store = sqlite3.connect('store.db', isolation_level=None)
        store.execute('create table if not exists squares (n primary key, square)')
        def f(n):
            store.execute('insert or ignore into squares values (?, ?)', (n, n * n))
            return store.execute('select square from squares where n = ?', (n,)).fetchone()[0]
    ";
    kills_despite_its_cache(python(source, SQUARE), &["n + n", "n ** n"]);
}

#[test]
fn the_caches_of_joblib_and_numba() {
    let joblib = "import joblib\ndef g(n):\n    return n * n\n@joblib.Memory('store', verbose=0).cache\ndef f(n):\n    return g(n)";
    let numba = "import numba\n@numba.njit(cache=True)\ndef f(n):\n    return n * n";
    for (library, source) in [("joblib", joblib), ("numba", numba)] {
        let Some(project) = Project::scientific() else { return };
        let found =
            Command::new(environment::scientific_python().unwrap()).args(["-c", &format!("import {library}")]).output();
        if environment::or_skip(found.ok().filter(|it| it.status.success()), library).is_some() {
            let suite = format!("subject.f = 'f.py:f'\ninputs.n.int = [0, 9]\nrelations.{SQUARE}");
            let project = project.suite(&suite).file("f.py", source).file("home/.cache/other", "");
            let Some(filling) = project.run_unshared(HOME, &["check", "-j1"]) else { return };
            filling.holds(10);
            let run = project.run_unshared(HOME, &["mutate", "-j1", "--operator", "AOR", "--no-triage"]).unwrap();
            run.exits(0).finds("killed", &["n + n"]);
        }
    }
}

#[test]
fn a_cache_of_a_function_in_c() {
    let source = r#"
        #include <stdio.h>
        int f(int n) {
            char name[32];
            int square;
            sprintf(name, "squares/%d", n);
            FILE *file = fopen(name, "r");
            if (file && fscanf(file, "%d", &square)) return fclose(file), square;
            square = n * n;
            if (system("mkdir -p squares")) return 0;
            file = fopen(name, "w");
            return fprintf(file, "%d", square), fclose(file), square;
        }
    "#;
    let subject = "subject.f = { c = 'f.c:f', args = ['int'], returns = 'int', flags = '-includestdlib.h' }";
    kills_despite_its_cache(on_digits(subject, SQUARE).source("f.c", source), &["n + n"]);
}

#[test]
fn a_cache_of_a_command() {
    let words = format!("['{}', '-S', 'f.py', '{{0}}']", environment::plain_python().display());
    let project = on_digits(&format!("subject.f = {{ command = {words}, sources = 'f.py' }}"), SQUARE);
    let source = CACHING.replace("FOLDER", "~/.cache/squares") + "    import sys\n    print(f(int(sys.argv[1])))";
    kills_despite_its_cache(project.source("f.py", &source).file("data/zero", "0"), &["n + n"]);
}

#[test]
fn a_mutant_that_deletes_files_harms_neither_the_user_nor_the_next_mutant() {
    let elsewhere = Project::new().file("precious", "kept");
    let source = "
        import os
        def f(n):
            if n < 0:
                for path in ('data', 'ELSEWHERE'):
                    try:
                        os.remove(path)
                    except OSError:
                        pass
                return n
            return n + 0 if open('data').read() else None
    ";
    let source = source.replace("ELSEWHERE", &elsewhere.path("precious").display().to_string());
    let project = python(&source, "same = 'f(n) == n'").file("data", "kept");
    for line in ["true", NO_NAMESPACES] {
        let Some(run) = mutate_after(&project, line) else { return };
        run.finds("killed", &["n * 0"]).finds("indistinct", &["n - 0"]);
        assert_eq!(elsewhere.read("precious"), "kept");
    }
}

#[test]
fn what_a_build_installs_reaches_its_mutant_and_not_the_user() {
    let installed = Project::new();
    let program = installed.path("f").display().to_string();
    let subject =
        format!("subject.f = {{ command = ['{program}', '{{0}}'], build = 'cc -o {program} f.c', sources = 'f.c' }}");
    let source = "#include <stdio.h>\n#include <stdlib.h>\n#define SQUARE(n) ((n) * (n))\n\
                  int same(int n) { return n + 0; }\n\
                  int main(int count, char **words) { printf(\"%d\", same(SQUARE(atoi(words[1])))); }";
    let project = on_digits(&subject, SQUARE).file("f.c", source);
    project.check(&[]).holds(10);
    let before = tree(&installed.path(""));
    let Some(run) = mutate_after(&project, "true") else { return };
    run.finds("killed", &["(n) + (n)", "* 0"]);
    assert!(tree(&installed.path("")) == before);
}

#[test]
fn an_interpreter_that_the_subject_starts_imports_the_mutant() {
    let source = "
        import subprocess, sys
        def square(n):
            return n * n
        def f(n):
            return float(subprocess.check_output([sys.executable, '-S', '-c', f'import f; print(f.square({n}))']))
    ";
    let project = python(source, SQUARE);
    for line in ["true", NO_NAMESPACES] {
        let Some(run) = mutate_after(&project, line) else { return };
        run.finds("killed", &["n + n"]);
    }
}
