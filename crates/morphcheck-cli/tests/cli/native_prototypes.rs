//! What a prototype settles, the types that can be passed, and the declarations that are refused.

use serde_json::json;

use crate::environment::clang;
use crate::project::{Project, text};

const INPUTS: &str = r#"
    cases = 30
    [inputs]
    k = { int = [-20, 20] }
    v = { list = { of = { int = [-9, 9] }, length = [1, 6] } }
    a = { array = { shape = [[1, 9]], dtype = "float32", values = [1, 2, 3] } }
    t = { text = { alphabet = "abé,", length = [0, 8] } }
    x = { image = { dtype = "uint8", channels = 4, width = [1, 5], height = [1, 5] } }
"#;

const C: &str = r#"
    #include <stdint.h>
    #include <stdlib.h>
    #include <string.h>
    typedef struct { int x; double y; } point;
    typedef struct { uint8_t r, g, b, a; } pixel;
    enum way { UP, DOWN = 5 };
    point moved(point p, enum way way) { p.y += way; return p; }
    long across(const point *points, size_t n) { long sum = 0; while (n--) sum += points[n].x; return sum; }
    char *copy(const char *s) { return strcpy(malloc(strlen(s) + 1), s); }
    void twice(const char *in, char *out) { strcat(strcpy(out, in), in); }
    void pairs(const float *x, float *y, int n) { for (int i = 0; i < n / 2 + 1; i++) y[i] = x[0]; }
    int dot(const int a[2], const int b[2]) { return a[0] * b[0] + a[1] * b[1]; }
    void invert(const uint8_t *src, int src_stride, uint8_t *dst, int dst_stride, int width, int height) {
        for (int y = 0; y < height; y++)
            for (int x = 0; x < 4 * width; x++) dst[y * dst_stride + x] = 255 - src[y * src_stride + x];
    }
    void words(uint32_t *p, int w, int h) { for (int i = 0; i < w * h; i++) p[i] = ~p[i]; }
    void opaque(const pixel *in, pixel *out, int w, int h) { for (int i = 0; i < w * h; i++) out[i] = in[i], out[i].a = 255; }
    void grown(const uint8_t *in, uint8_t *out, int w, int h, int factor) {}
    long double third(long double x) { return x / 3; }
    double half(double x) { return x / 2; }
    int first(int *items, int n) { return items[0]; }
    int deep(struct { int *p; } s) { return 0; }
    #define SQUARED(x) dot(x, x)
"#;

const CPP: &str = r#"
    #include <array>
    #include <span>
    #include <string>
    #include <vector>
    using namespace std;
    namespace lib {
    struct Tag { std::string name; std::vector<std::array<short, 2>> spots; bool is_on; };
    template <class T> std::vector<T> scaled(const std::vector<T> &v, int by = 2) { auto w = v; for (auto &x : w) x *= by; return w; }
    void tagged(std::span<const int> v, const std::string &name, Tag &out) { out = {{name.rbegin(), name.rend()}, {{1, short(v.back())}}, true}; }
    int same(double) { return 1; }
    int same(const Tag &tag) { return tag.spots.at(0)[1] + tag.is_on; }
    }
    static thread_local string state;
    string move(string text) { return text; }
"#;

fn project(subjects: &str, relations: &[&str]) -> Project {
    let relations = String::from_iter(relations.iter().enumerate().map(|(at, it)| format!("r{at} = '''{it}'''\n")));
    let suite = format!("{INPUTS}\n[subject]\n{subjects}\n[relations]\n{relations}");
    Project::new().source("f.c", C).source("f.cpp", CPP).suite(&suite)
}

/// The names of the relations that fail.
fn failed(project: &Project) -> Vec<String> {
    let run = project.check(&[]).exits(1);
    let relations = run.suite()["relations"].as_array().unwrap().iter();
    relations.filter(|it| it["verdict"] == "failed").map(|it| text(&it["name"]).into()).collect()
}

#[test]
fn c_takes_structs_strings_enums_and_packed_pixels_as_its_prototypes_say() {
    let subjects = r#"
        moved = "f.c:moved"
        across = "f.c:across"
        copy = { c = "f.c:copy", free = "free" }
        twice = { c = "f.c:twice", args = ["input", { output = "out", shape = "2 * length + 1" }] }
        pairs = { c = "f.c:pairs", args = ["input", { output = "y", shape = "n // 2 + 1" }, "length"] }
        dot = "f.c:dot"
        third = "f.c:third"
        squared = { c = "f.c:SQUARED", args = ["input"] }
        invert = "f.c:invert"
        words = "f.c:words"
        opaque = "f.c:opaque"
    "#;
    let relations = [
        r#"moved({"x": k, "y": 0.5}, way="DOWN") == {"x": k, "y": 5.5}"#,
        "across([(n, 0) for n in v]) == sum(v)",
        "copy(t) == t and twice(t) == t + t",
        "len(pairs(a)) == len(a) // 2 + 1",
        "dot([k, 1], [2, 3]) == 2 * k + 3 and squared([k, 0]) == k * k and third(3 * k) == k",
        "invert(x) == 255 - x and words(x) == 255 - x",
        "opaque(x)[:, :, 3] == 255",
    ];
    let project = project(subjects, &relations);
    project.check(&[]).holds(30).says(r#"invert is called with args = [{ input = "src" }, "stride", "#);
    project.edit("f.c", "p.y += way", "p.x += way");
    project.edit("f.c", "4 * width", "3 * width");
    project.edit("f.c", "strcat(strcpy(out, in), in)", "strcat(strcat(strcpy(out, in), in), \"!\")");
    assert_eq!(failed(&project), ["r0", "r2", "r5"]);
}

fn containers() -> Project {
    let subjects = r#"
        scaled = { cpp = "f.cpp:lib::scaled<int>", flags = "-std=c++20" }
        move = { cpp = "f.cpp:move", flags = "-std=c++20" }
        tagged = { cpp = "f.cpp:lib::tagged", flags = "-std=c++20" }
        same = { cpp = "f.cpp:lib::same(const lib::Tag &)", flags = "-std=c++20" }
    "#;
    let relations = [
        "scaled(v) == [2 * n for n in v] and scaled(v, by=1) == v",
        // Reversed, the bytes of a letter are no UTF-8.
        "tagged(v, tagged(v, t).name).name == move(t)",
        "same(tagged(v, t)) == v[-1] + 1",
    ];
    project(subjects, &relations)
}

#[test]
fn cpp_takes_containers_templates_overloads_and_defaults() {
    let project = containers();
    project.check(&[]).holds(30);
    project.edit("f.cpp", "v.back()", "v.front()");
    assert_eq!(failed(&project), ["r2"]);
}

#[test]
fn clang_describes_the_same_types() {
    let Some(clang) = clang() else { return };
    containers().with_variable("CXX", clang.with_file_name("clang++")).check(&[]).holds(30);
}

#[test]
fn what_contradicts_a_prototype_or_is_left_open_by_it_is_refused() {
    let refusals = [
        (r#"half", returns = "int""#, "returns double"),
        (r#"half", args = ["float"]"#, "parameter `x` of `half` is double"),
        (r#"half", args = ["input"]"#, "says an array"),
        (r#"half", args = ["double", "int"]"#, "has 1 parameter"),
        (r#"pairs", args = ["output", "inout", "length"]"#, "const pointer"),
        (r#"pairs", args = [{ input = "x", dtype = "double" }, "output", "length"]"#, "pointer to float"),
        (r#"pairs", args = ["input", "output", "length / 2"]"#, "divide with //"),
        (r#"first""#, "whether `items`"),
        (r#"twice""#, "how long `out`"),
        (r#"grown""#, "whether `factor` changes"),
        (r#"deep""#, "a pointer in it"),
        (r#"missing""#, "no single function"),
    ];
    for (subject, words) in refusals {
        project(&format!("f = {{ c = \"f.c:{subject} }}"), &["f(k) == k"]).check(&[]).refuses(&[words]);
    }
}

#[test]
fn a_compiler_may_colour_and_translate_its_words() {
    let translating = "#!/bin/sh\ncase $LC_ALL in C*) exec cc \"$@\";; esac\ncc \"$@\" 2>&1 | sed s/error/Fehler/ | sed s/pointer/Zeiger/\n";
    let subject = r#"f = { c = "f.c:SQUARED", args = ["input"], flags = "-fdiagnostics-color=always" }"#;
    let project = project(subject, &["f([k, 1]) == k * k + 1"]).file("german", translating);
    project.with_variable("CC", "sh german").with_variable("LC_ALL", "de_DE.UTF-8").check(&[]).holds(30);
}

#[cfg(target_arch = "x86_64")]
#[test]
fn aligned_code_is_not_blamed_and_its_overruns_are() {
    let source = "
        #include <xmmintrin.h>
        float total(const float *x, int n) {
            __m128 s = _mm_setzero_ps();
            int i = 0;
            for (; i + 4 <= n; i += 4) s = _mm_add_ps(s, _mm_load_ps(x + i));
            float sum = s[0] + s[1] + s[2] + s[3];
            for (; i < n; i++) sum += x[i];
            return sum;
        }
    ";
    let with =
        |keys: &str| project(&format!("f = {{ c = 's.c:total'{keys} }}"), &["f(a) == sum(a)"]).source("s.c", source);
    with("").check(&[]).refuses(&["s.c:5", "align = 16"]);
    with(", row-align = 16").check(&[]).holds(30);
    with(", align = 1").check(&[]).exits(1).failure("crash");
    let project = with(", align = 16");
    project.check(&[]).holds(30);
    project.edit("s.c", "return sum", "if (n % 4) ((float *)x)[n] = 0;\nreturn sum");
    assert!(text(&project.check(&[]).exits(1).failure("crash")["message"]).contains("past the end of `x`"));
    project.edit("s.c", "((float *)x)[n] = 0", "sum += x[n]");
    assert_eq!(project.check(&[]).exits(1).failure("flaky")["inputs"]["a"]["shape"], json!([1]));
}

#[test]
fn no_flag_is_lost_in_a_text_of_several() {
    let with = |flags: &str| {
        project(&format!("f = {{ c = 's.c:f', flags = {flags} }}"), &["f(k) == k"])
            .file("s.c", "int f(int k) {\n#ifdef FAST\nk++;\n#endif\nreturn k;\n}\n")
    };
    with("'-DNDEBUG -DSLOW'").check(&[]).holds(30);
    with("'-DNDEBUG -DFAST'").check(&[]).exits(1);
    with("['-DNDEBUG -DFAST']").check(&[]).refuses(&["several flags"]);
}

#[test]
fn a_copy_from_one_gap_to_another_is_an_overrun() {
    let source = "
        #include <string.h>
        void copy(const float *in, float *out, int n) { memcpy(out, in, 4 * n); }
    ";
    let project = project("f = { c = 's.c:copy', align = 16 }", &["f(a) == a"]).source("s.c", source);
    project.check(&[]).holds(30);
    project.edit("s.c", "4 * n", "(n + 3) / 4 * 16");
    assert!(text(&project.check(&[]).exits(1).failure("crash")["message"]).contains("past the end of `out`"));
}

#[test]
fn sizes_in_bytes_and_joined_names_are_read_as_they_are_meant() {
    let source = "
        #include <string.h>
        void any(const void *src, void *dst, size_t size) { memcpy(dst, src, size); }
        void floats(const float *src, float *dst, int size_in_bytes) { memcpy(dst, src, size_in_bytes); }
        void head(const char *s, size_t slen, unsigned char *out, size_t outlen) { memset(out, slen > 0, outlen); }
        const unsigned char *same(const char *s) { return (const unsigned char *)s; }
        int sorted(const void *base, size_t count, size_t elem_size) { return 1; }
    ";
    let subjects = "
        whole = 's.c:any'
        floats = 's.c:floats'
        head = 's.c:head'
        same = { c = 's.c:same', returns = 'string' }
    ";
    let relations =
        ["whole(a) == a", "floats(a) == a", "sum(head(t + 'a', 3)) == 3", "same(t) == t", "whole(a) == 2 * a"];
    assert_eq!(failed(&project(subjects, &relations).source("s.c", source)), ["r4"]);
    project("f = 's.c:sorted'", &["f(a, 4) == 1"]).source("s.c", source).check(&[]).refuses(&["counts bytes"]);
}

#[test]
fn a_static_library_is_linked_in_and_a_setup_runs_first() {
    let subjects = r#"
        f = { library = "libf.a:half", args = ["double"], returns = "double", build = "cc -fPIC -c f.c && ar rc libf.a f.o" }
        g = { c = "g.c:scaled", setup = "gain = 3" }
    "#;
    let project = project(subjects, &["f(k) == k / 2", "g(k) == 3 * k"]);
    project.file("g.c", "int gain; int scaled(int k) { return gain * k; }").check(&[]).holds(30);
}

#[test]
fn nothing_stands_in_for_the_function_and_no_default_hides_its_slips() {
    let source = "
        double fabs(double x) { return 42; }
        void a(const char *in, char *out) { while (*in) *out++ = *in++; }
        void rows(const unsigned char *src, int src_stride, unsigned char *dst, int dst_stride, int w, int h) {
            for (int y = 0; y < h; y++) __builtin_memcpy(dst + y * src_stride, src + y * src_stride, 4 * w);
        }
    ";
    let subjects = "fabs = 's.c:fabs'\nunended = { c = 's.c:a', args = ['input', 'output'] }\nrows = 's.c:rows'";
    let project = project(subjects, &["fabs(k) == abs(k)", "unended(t) == t", "rows(x) == x"]).source("s.c", source);
    assert_eq!(failed(&project), ["r0", "r1", "r2"]);
}

#[test]
fn a_mutant_that_does_not_compile_costs_the_others_no_switch() {
    let source = "long f(const int *x, int n) { const int *end = x + n; return end - x + 1; }";
    let project = project("f = 's.c:f'", &["f(v) == len(v) + 1"]).file("s.c", source);
    project
        .run(&["mutate", "--full", "--no-triage"])
        .exits(0)
        .says("invalid")
        .says("statements 100.0 %")
        .never_says("with switches");
}
