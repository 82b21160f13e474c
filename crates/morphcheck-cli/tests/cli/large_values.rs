//! Large arrays and long lists get the verdicts of small ones, within bounds of memory and time.

use crate::project::{Project, signal, wait_until};

/// Its images have over a million pixels, so each relation takes its turn.
fn on_images(dtype: &str, body: &str, relations: &str) -> Option<Project> {
    let suite = format!(
        "cases = 1\nsubject.f = 's.py:f'\n{relations}\n\
         inputs.x.image = {{ dtype = '{dtype}', width = 1031, height = 1024, content = 'noise' }}"
    );
    Some(
        Project::with_numpy()?
            .file("s.py", format!("import numpy as np\ndef f(x):\n    {body}\n"))
            .file("test.morph.toml", suite),
    )
}

#[test]
fn rounding_passes_and_one_wrong_pixel_in_a_million_fails() {
    let relations = "relations.affine = { holds = 'f(2 * x + 1) == 2 * f(x) + 1', shrink = false }\n\
                     relations.mean = { holds = 'mean(f(x)) == mean(x)', shrink = false }";
    let body = "y = (x + np.roll(x, 1, 0)) / 2\n    return y";
    let Some(project) = on_images("float32", body, relations) else { return };
    project.check(&[]).holds(1);
    project.edit("s.py", "return y", "y[-1, -1] += 0.001\n    return y");
    project.check(&[]).exits(1).says("[1023, 1030]");
}

#[test]
fn integers_never_wrap_however_narrow_they_are_kept() {
    let relations = "[relations]\n\
        cube = 'f(x) * x * x * 70000 == x ** 3 * 70000 >= 0'\n\
        top = 'max(f(x) * 129 + x * 128) == 65535'\n\
        low = 'min(-f(x) * 129) == -32895'\n\
        total = 'sum(f(x) * 10 ** 9) == sum(x) * 10 ** 9'\n\
        sent = 'identical(f(x * 300 // 300), x)'\n";
    let Some(project) = on_images("uint8", "return x", &format!("{relations}[inputs]")) else { return };
    project.edit("test.morph.toml", "inputs.x", "x");
    project.check(&[]).holds(1);
}

#[test]
fn pure_tells_right_from_wrong_on_large_and_complex_arrays() {
    let Some(project) = on_images("uint8", "return x[::-1] // 2", "use = ['pure']") else { return };
    project.check(&[]).exits(0);
    let suite =
        "subject.f = 's.py:f'\nuse = ['pure']\ncases = 20\ninputs.x.array = { shape = [[2, 9]], dtype = 'uint8' }";
    project.write("test.morph.toml", suite);
    project.edit("s.py", "x[::-1] // 2", "np.fft.fft(x)");
    project.check(&[]).exits(0);
    project.edit("s.py", "fft(x)", "fft(x + x)");
    assert_eq!(project.check(&[]).exits(1).relation("dtype-widening")["verdict"], "failed");
}

fn on_lists(body: &str, length: usize, formula: &str) -> Project {
    Project::new().file("s.py", format!("def f(x):\n    open('called', 'w')\n    return {body}")).suite(&format!(
        "cases = 2\nsubject.f = 's.py:f'\ninputs.x.list = {{ of = {{ float = [0, 1] }}, length = {length} }}\n\
         relations.r = {{ holds = '{formula}', shrink = false }}"
    ))
}

/// With a look at each pair, these would take many minutes.
#[test]
fn membership_in_a_long_list_is_found_by_a_search() {
    let in_array = "all(v in a for a in [array(x)] for v in f(x))";
    for formula in ["subset(f(x), x)", "all(v in x for v in f(x))", "set(f(x)) <= set(x)", in_array] {
        on_lists("[v * (1 + 1e-15) for v in x]", 30_000, formula).check(&[]).holds(2);
        on_lists("x[1:] + [x[0] + 2]", 30_000, formula).check(&[]).exits(1);
    }
}

const ENDLESS: &str = "all(all(all(a + b + c >= 0 for c in x) for b in x) for a in f(x))";

#[test]
fn a_long_evaluation_ends_with_the_budget() {
    let product = "sum(ones((2000, 2000)) @ ones((2000, 2000))) > f(x)[0]";
    let rows = "subset(array(f(x))[:, None] * [1, 97, 9973] % 1 + 0.05, array(x)[:, None] * [1, 97, 9973] % 1)";
    for (length, formula) in [(5000, ENDLESS), (1, product), (20_000, rows)] {
        let project = on_lists("x", length, formula);
        project.edit("test.morph.toml", "shrink = false", "tolerance = { abs = 0.051 }");
        project.check(&["--budget=0.2s"]).exits(3);
    }
}

#[test]
fn an_evaluation_that_is_broken_off_hides_no_other_failure() {
    let suite = "subject.f = 's.py:f'\ninputs.k.int = [1, 100]\nrelations.quick = 'f(k) != 40'\n\
                 relations.slow = 'f(k) != 40 or sum(ones((3000, 3000)) @ ones((3000, 3000))) > 0'";
    let run = Project::new().file("s.py", "def f(k): return k").suite(suite).check(&["--budget=3s"]).exits(1);
    assert_eq!(run.relation("quick")["verdict"], "failed");
}

#[test]
fn floats_that_cannot_shrink_are_reported_as_they_were_found() {
    let Some(project) = Project::with_numpy() else { return };
    let suite = "subject.f = 's.py:f'\ninputs.x.array = { shape = [300, 300], float = [-1, 1] }\n\
                 relations.r = 'f(x) == x'\ncases = 1";
    project
        .file("s.py", "def f(x): return x + 1")
        .suite(suite)
        .check(&["--fail-fast"])
        .exits(1)
        .says("found in case 0");
}

#[test]
fn a_long_evaluation_ends_at_a_signal() {
    let project = on_lists("x", 5000, ENDLESS);
    let child = project.start_check(&[]);
    wait_until("the subject is called", || project.path("called").exists());
    std::thread::sleep(std::time::Duration::from_millis(200));
    signal(child.id(), "INT");
    project.finish(child).exits(130);
}
