//! `compare --against` on C and C++: what counts as a result, and as a changed line that was reached.

use crate::compare_revisions::{committed, since};
use crate::project::Project;

/// No search finds the one `k` for which `rare` holds.
const RARE: &str = "
    static unsigned mix(unsigned k) { k *= 2654435761u; k ^= k >> 15; k *= 3266489917u; return k ^ k >> 13; }
    static int rare(unsigned k) { return mix(k) == 0x62345678u; }
";

#[test]
fn a_change_that_never_ran_is_open_whatever_line_it_shares() {
    let bodies = [
        "if (rare(k)) return 51;\nreturn k / 2;",
        "return rare(k) ? 51 : k / 2;",
        "return rare(k) ?\n51\n: k / 2;",
        "#define CODE 51\nif (rare(k))\nreturn CODE;\nreturn k / 2;",
        "static const int codes[] = {51, 7};\nif (rare(k))\nreturn codes[k % 2];\nreturn k / 2;",
    ];
    let names = Vec::from_iter((0..bodies.len()).map(|at| format!("f.c:f{at}")));
    let functions = bodies.iter().enumerate().map(|(at, body)| format!("int f{at}(unsigned k) {{\n{body}\n}}\n"));
    let source = RARE.to_owned() + &String::from_iter(functions);
    let project = committed(Project::new().file("f.c", &source));
    project.write("f.c", source.replace("51", "52"));
    for name in &names {
        since(&project, &[name]).exits(3).says("no input reached");
    }
}

#[test]
fn a_branch_that_ran_is_reached_though_its_cleanups_never_do() {
    let source = "
        #include <string>
        int f(unsigned k) {
            if (k % 2) return (std::string(k % 5, 'a') + std::string(2, 'b')).size() * 2;
            return k / 2;
        }
    ";
    let project = committed(Project::new().source("f.cpp", source));
    project.edit("f.cpp", "* 2", "<< 1");
    since(&project, &["f.cpp:f"]).exits(0).says("its changed line was reached");
}

#[test]
fn a_return_value_beside_an_output_and_a_header_named_in_full_are_compared() {
    let source = "#include \"count.h\"\nint f(int k, int *out) { *out = k; return COUNT; }\n";
    let project = committed(Project::new().file("f.c", source).file("include/count.h", "#define COUNT 1\n"));
    project.edit("include/count.h", "1", "2");
    let keys = format!(
        "c = 'f.c:f', args = ['int', {{ output = 'out', shape = [] }}], flags = '-I{}'",
        project.path("include").display()
    );
    since(&project, &[&format!("{{ {keys} }}")]).exits(1).says("returned");
    since(&project, &[&format!("{{ {keys}, returns = 'ignored' }}")]).exits(0).says("its changed line was reached");
}

#[test]
fn a_changed_block_length_is_tried_and_a_guessed_output_that_is_too_small_is_open() {
    let source = "
        #include <string.h>
        #define BLOCK 200
        int total(const unsigned char *in, int n) {
            unsigned short sum = 0;
            for (int i = 0; i < n; i++) sum = (i % BLOCK ? sum : sum % 251) + in[i];
            return sum % 251;
        }
        void digest(const void *key, int len, void *out) { memset(out, len * 2, 8); }
    ";
    let project = committed(Project::new().source("f.c", source));
    project.edit("f.c", "200", "2000");
    project.edit("f.c", "len * 2", "len + len");
    project.compare(&["--against", "HEAD", "--budget", "6s", "f.c:total"]).exits(1);
    since(&project, &["f.c:digest"]).exits(3).says("give that a `shape`");
}

#[test]
fn a_status_is_not_held_against_a_command_that_has_none() {
    let source = "int f(const double *in, double *out, int n) { while (n--) out[n] = in[n]; return 0; }\n";
    let project = committed(Project::new().file("f.c", source));
    let old = "{ c = 'f.c:f', args = ['input', 'output', 'length'], revision = 'HEAD' }";
    project.compare(&[old, "{ command = ['cat'] }", "--cases", "20"]).exits(0);
}
