//! The reproductions of `discover`'s findings in other subjects than Python functions of arrays, run as they are printed.

use crate::environment::plain_python;
use crate::project::{Project, text};

const GREY: [&str; 3] = ["--takes=grey", "--dtype=uint8", "--size=1..24"];
const LISTS: [&str; 3] = ["--takes=list", "--dtype=int64", "--size=1..24"];
const INVERT: &str = "
    void invert(const unsigned char *in, unsigned char *out, int width, int height, int stride) {
        for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++) out[y * stride + x] = 255 - in[y * stride + x + BUG];
    }
";

/// The first finding's reproduction fails while `BUG` in the file is 1, and passes once it is 0.
#[track_caller]
fn reproduces(file: &str, source: &str, target: &str, args: &[&str]) {
    let Some(project) = Project::scientific() else { return };
    let project = project.source(file, &source.replace("BUG", "1"));
    let run = project.discover(target, args).exits(1);
    let finding = &run.findings()[0];
    assert!(text(&finding["reproduction"]).contains("def f(x):"), "{run}");
    assert!(project.reproduces(finding), "{run}");
    assert!(!project.source(file, &source.replace("BUG", "0")).reproduces(finding), "{run}");
}

#[test]
fn a_source_gets_padded_rows() {
    let args = r#"args = ["input", "output", "width", "height", "stride"]"#;
    let flags = [&GREY[..], &["--as=flip-lr"]].concat();
    reproduces("invert.c", INVERT, &format!(r#"{{ c = "invert.c:invert", {args} }}"#), &flags);
    let library = r#"library = "./invert.so:invert", build = "cc -shared -fPIC invert.c -o invert.so""#;
    reproduces("invert.c", INVERT, &format!("{{ {library}, {args} }}"), &flags);
}

#[test]
fn a_function_in_a_namespace_returns_its_value() {
    let source = "
        namespace maths { static double total(const double *items, int length) {
            double sum = 0;
            for (int at = 0; at < length - BUG * (length % 4); at++) sum += items[at];
            return sum;
        } }
    ";
    let target = r#"{ cpp = "total.cpp:maths::total", args = ["input", "length"], returns = "double" }"#;
    reproduces("total.cpp", source, target, &[LISTS[0], LISTS[2]]);
}

#[test]
fn an_array_is_changed_in_place_on_purpose_or_not() {
    let source = "int clear(short *a, int width, int height) { if (BUG) a[0] = 0; return width * height; }";
    let target = r#"{ c = "clear.c:clear", args = ["input", "width", "height"], returns = "int" }"#;
    reproduces("clear.c", source, target, &[GREY[0], GREY[2]]);
    let target = target.replace("input", "inout").replace(r#"returns = "int""#, "row-align = 8");
    reproduces("clear.c", source, &target, &[GREY[0], GREY[2], "--as=flip-lr"]);
}

#[test]
fn a_worker_is_asked_from_its_suites_folder() {
    let source = "
        import json, sys
        for line in sys.stdin:
            request = json.loads(line)
            if 'id' in request:
                print('working')
                image = request.pop('args')[0]
                image['data'][0] *= 1 - BUG
                request['result'] = image
            print(json.dumps(request), flush=True)
    ";
    let Some(project) = Project::scientific() else { return };
    let suite = format!("subject.f = {{ worker = [{:?}, 'worker.py'] }}", plain_python());
    let project = project.file("inner/f.toml", &suite).source("inner/worker.py", &source.replace("BUG", "1"));
    let run = project.discover("inner/f.toml", &[&GREY[..], &["--as=flip-lr"]].concat()).exits(1);
    assert!(project.reproduces(&run.findings()[0]), "{run}");
    assert!(!project.source("inner/worker.py", &source.replace("BUG", "0")).reproduces(&run.findings()[0]), "{run}");
}

#[test]
fn a_command_gets_json() {
    let target = r#"{ command = ["sh", "next.sh"] }"#;
    let source = "read x; echo working; echo $((x + BUG))";
    reproduces("next.sh", source, target, &["--takes=number", "--dtype=int64", "--as=negation"]);
}

#[test]
fn a_command_gets_files() {
    // The last byte of either format is the last pixel.
    let source = r#"head -c -BUG "$1" > "$2"; head -c BUG /dev/zero >> "$2""#;
    for format in ["npy", "pgm"] {
        let target = format!(r#"{{ command = ["sh", "last.sh", "{{input}}", "{{output}}"], format = "{format}" }}"#);
        reproduces("last.sh", source, &target, &[GREY[0], GREY[1], "--size=1..3", "--budget=8s", "--as=flip-lr"]);
    }
}

#[test]
fn a_signature_beyond_a_few_lines_is_only_named() {
    let args = r#"["input", { output = "out" }, "width", "height", "out.stride"]"#;
    let source = "void corner(const char *in, char *out, int width, int height, int stride) { *out = *in; }";
    let project = Project::new().source("corner.c", source);
    let target = format!(r#"{{ c = "corner.c:corner", args = {args} }}"#);
    project.discover(&target, &[&GREY[..], &["--as=flip-lr"]].concat()).exits(1).says("# f is {");
}

#[test]
fn a_result_may_be_an_object() {
    let Some(project) = Project::scientific() else { return };
    let results = [
        ("pandas", "pandas.DataFrame(y), pandas.Series([1.0], index=[y.max()])"),
        ("networkx", "networkx.Graph([(0, 1, {'weight': y.max()})])"),
        ("scipy.sparse", "scipy.sparse.csr_array(y)"),
        ("PIL.Image", "PIL.Image.fromarray(y)"),
        ("types", "{'all': [Box(y)]}"),
    ];
    for (module, result) in results {
        let source = format!(
            "import {module}\nclass Box:\n  def __init__(self, y): self.pixels = y\n\
             def f(x):\n  y = x.view(x.dtype.newbyteorder('=')).astype('f4')\n  return {result}"
        );
        project.write("s.py", source);
        let run = project.discover("s.py:f", &["--dtype=uint16", "--takes=grey", "--size=2..4", "--rounds=1"]).exits(1);
        assert!(project.reproduces(run.finding("fault", "big-endian")), "{run}");
        project.edit("s.py", ".view(x.dtype.newbyteorder('='))", "");
        assert!(!project.reproduces(&run.findings()[0]), "{run}");
    }
}
