//! A report replaces an earlier one, and nothing else.

use crate::mutate_harness::python;
use crate::project::Project;

fn project() -> Project {
    python("import table\ndef f(n):\n    return n + 0", "same = 'f(n) == n'").file("table.py", "SIZE = 1\n")
}

#[test]
fn no_flag_replaces_a_file_of_the_users() {
    let project = project().file("data.json", "{\"format\": 1}").file("pkg/__init__.py", "");
    let project = project.link("link.json", "table.py".as_ref());
    std::fs::hard_link(project.path("f.py"), project.path("hard.html")).unwrap();
    for file in ["f.py", "table.py", "data.json", "pkg/__init__.py", "link.json", "hard.html"] {
        let before = project.read(file);
        for words in [
            &["check", "--json"][..],
            &["check", "--html"],
            &["mutate", "--junit"],
            &["mutate", "--elements"],
            &["discover", "f.py:f", "--json"],
            &["inputs", "test.morph.toml", "--json"],
        ] {
            project.run(&[words, &[file]].concat()).refuses(&[file, "not an earlier report"]);
        }
        assert_eq!(project.read(file), before);
    }
}

#[test]
fn an_earlier_report_or_an_empty_file_is_replaced() {
    let project = project().file("a.json", "");
    for _ in 0..2 {
        project.run(&["mutate", "--json=a.json", "--html=a.html", "--junit=a.xml", "--elements=e.json"]).exits(0);
        project.run(&["inputs", "test.morph.toml", "--json=a.json"]).exits(0);
    }
    project.run(&["check", "--html=a.json"]).refuses(&["not an earlier report"]);
}

#[test]
fn merge_keeps_what_it_reads_and_what_it_was_meant_to() {
    let project = project().link("link.json", "all.json".as_ref());
    for part in ["1", "2"] {
        project.run(&["check", "--shard", &format!("{part}/2"), "--json", &format!("{part}.json")]).exits(0);
    }
    project.run(&["merge", "--json", "1.json", "2.json"]).refuses(&["1.json", "holds a shard"]);
    for _ in 0..2 {
        project.run(&["merge", "--json", "all.json", "1.json", "2.json"]).exits(0);
    }
    project.write("other.json", project.read("all.json").replace("\"name\": \"test\"", "\"name\": \"other\""));
    project.run(&["merge", "--json", "all.json", "other.json"]).refuses(&["another suite"]);
    project.run(&["merge", "all.json", "--json", "link.json"]).refuses(&["reads that file"]);
}

#[test]
fn an_input_is_kept_even_if_morphcheck_wrote_it() {
    let project = project();
    project.run(&["check", "--json", "old.json"]).exits(0);
    project.run(&["inputs", "test.morph.toml", "--write", "."]).exits(0);
    project.edit("test.morph.toml", "int = [0, 9]", "files = ['old.json', 'n/*.json']");
    project.run(&["check", "--json", "old.json"]).refuses(&["reads that file"]);
    project.run(&["inputs", "test.morph.toml", "--write", "."]).refuses(&["the suite reads it"]);
}
