//! C, C++ and shared libraries, and the buffers that show their slips.

use serde_json::json;

use crate::project::{Project, text};

const SUITE: &str = r#"
    cases = 200
    subject.f = { c = "invert.c:invert", args = ["input", "output", "width", "height", "stride"], row-align = 4 }
    inputs.x = { image = { dtype = "uint8", width = [1, 16], height = [1, 16] } }
    relations.inverts = "f(x) == 255 - x"
"#;

const INVERT: &str = "
    #include <stdint.h>
    void invert(const uint8_t *in, uint8_t *out, int width, int height, int stride) {
        for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++)
                out[y * stride + x] = 255 - in[y * stride + x];
        /* more */
    }
";

fn inverter() -> Project {
    Project::new().source("invert.c", INVERT).suite(SUITE)
}

fn holds_until_broken(project: &Project, source: &str) {
    project.check(&[]).holds(200);
    project.edit(source, "255 - in[y * stride + x]", "255 - (in[y * stride + x] & 127)");
    let run = project.check(&[]).exits(1);
    assert_eq!(run.failure("violation")["inputs"]["x"], json!({ "dtype": "uint8", "shape": [1, 1], "data": [128] }));
}

#[test]
fn c_source_is_compiled_again_when_it_changes() {
    holds_until_broken(&inverter(), "invert.c");
}

#[test]
fn cpp_source_needs_no_extern_c() {
    let suite = SUITE.replace("c = \"invert.c:invert", "cpp = \"invert.cpp:pixels::invert");
    let source = INVERT.replace("void", "#include <vector>\nnamespace pixels { void") + "}";
    holds_until_broken(&Project::new().file("invert.cpp", source).suite(&suite), "invert.cpp");
}

#[test]
fn a_shared_library_is_built_first() {
    let library = r#"build = "cc -shared -fPIC -o libinvert.so invert.c", library = "libinvert.so:invert""#;
    holds_until_broken(&inverter().suite(&SUITE.replace(r#"c = "invert.c:invert""#, library)), "invert.c");
}

#[test]
fn a_changed_header_is_noticed() {
    let project = inverter().file("white.h", "#define WHITE 255\n");
    project.edit("invert.c", "255", "WHITE");
    project.edit("invert.c", "<stdint.h>", "<stdint.h>\n#include \"white.h\"");
    project.check(&[]).holds(200);
    project.edit("white.h", "255", "254");
    project.check(&[]).exits(1);
}

#[test]
fn scalars_and_a_return_value_can_be_declared() {
    let source = "
        double total(const double *values, int count, double gain) {
            double sum = 0;
            for (int i = 0; i < count; i++) sum += values[i];
            return gain * sum;
        }
    ";
    let project = Project::new().source("total.c", source).suite(
        r#"
        subject.f = { c = "total.c:total", args = ["input", "length", "double"], returns = "double" }
        inputs.v = { array = { max-shape = [8], float = [-10, 10] } }
        inputs.k = { float = [1, 2] }
        relations.sums = "f(v, k) == k * sum(v)"
        "#,
    );
    project.check(&[]).holds(1000);
    project.edit("total.c", "i = 0", "i = 1");
    assert_eq!(project.check(&[]).exits(1).failure("violation")["inputs"]["v"]["shape"], json!([1]));
}

/// The stray access changes no result, so only the buffers can show it.
fn crashes_on_one_pixel(statement: &str, words: &[&str]) {
    let project = inverter();
    project.edit("invert.c", "/* more */", statement);
    let run = project.check(&["--cases", "20"]).exits(1);
    let failure = run.failure("crash");
    assert_eq!(failure["inputs"]["x"], json!({ "dtype": "uint8", "shape": [1, 1], "data": [0] }), "{run}");
    assert!(words.iter().all(|word| text(&failure["message"]).contains(word)), "{run}");
    project.replay(failure).exits(1);
}

#[test]
fn reading_one_byte_past_the_input_crashes() {
    crashes_on_one_pixel("(void)((volatile const uint8_t *)in)[height * stride];", &["input", "end"]);
}

#[test]
fn reading_one_byte_before_the_input_crashes() {
    crashes_on_one_pixel("(void)((volatile const uint8_t *)in)[-1];", &["input", "before"]);
}

#[test]
fn writing_one_byte_past_the_output_crashes() {
    crashes_on_one_pixel("out[height * stride] = 0;", &["output", "end"]);
}

#[test]
fn writing_one_byte_before_the_output_crashes() {
    crashes_on_one_pixel("out[-1] = 0;", &["output", "before"]);
}

#[test]
fn reading_the_row_padding_changes_the_result() {
    let source = "
        #include <stdint.h>
        long total(const uint8_t *in, int width, int height, int stride) {
            long sum = 0;
            for (int y = 0; y < height; y++)
                for (int x = 0; x < width; x++) sum += in[y * stride + x];
            return sum;
        }
    ";
    let project = Project::new().source("total.c", source).suite(
        r#"
        subject.f = { c = "total.c:total", args = ["input", "width", "height", "stride"], returns = "long", row-align = 4 }
        inputs.x = { image = { dtype = "uint8" } }
        relations.sums = "f(x) == sum(x)"
        "#,
    );
    project.check(&[]).holds(1000);
    project.edit("total.c", "x < width", "x < stride");
    let run = project.check(&[]).exits(1);
    assert_eq!(run.failure("violation")["inputs"]["x"]["data"], json!([0]));
    assert_eq!(run.failure("violation")["when"], "f is given an image with width % 4 != 0");
}

#[test]
fn an_output_starts_as_zeros_whatever_the_last_call_left() {
    let project = inverter();
    project.edit("invert.c", "out[y", "if (in[y * stride + x] != 255) out[y");
    project.check(&[]).holds(200);
}

#[test]
fn a_16_bit_image_never_reaches_a_function_of_bytes() {
    let run = inverter().suite(&SUITE.replace(r#""uint8""#, r#"["uint8", "uint16"]"#)).check(&[]).exits(0);
    let relation = run.relation("inverts");
    assert_eq!((&relation["checked"], &relation["skipped"]), (&json!(101), &json!(99)), "{run}");
    let run = inverter().suite(&SUITE.replace("uint8", "uint16")).check(&[]).exits(3).says("uint16");
    assert!(run.failures().is_empty());
}

#[test]
fn a_function_of_16_bit_pixels_gets_them_whole() {
    let wide = |text: &str| text.replace("uint8", "uint16").replace("255", "65535");
    Project::new().source("invert.c", &wide(INVERT)).suite(&wide(SUITE)).check(&[]).holds(200);
}

#[test]
fn arguments_that_do_not_match_the_function_are_refused() {
    inverter().suite(&SUITE.replace(r#", "stride"], row-align = 4"#, "]")).check(&[]).refuses(&["invert", "args"]);
}

#[test]
fn further_sources_are_linked_in() {
    let project = inverter().file("flipped.c", "int flipped(int level) { return 255 - level; }");
    project.edit("invert.c", "255 - in[y * stride + x]", "flipped(in[y * stride + x])");
    project.edit("invert.c", "void invert", "int flipped(int level);\nvoid invert");
    project.edit("test.morph.toml", "row-align = 4", "row-align = 4, sources = ['*.c']");
    project.check(&[]).holds(200);
}
