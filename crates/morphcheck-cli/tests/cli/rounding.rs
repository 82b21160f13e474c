//! The default tolerance forgives rounding and nothing else.

use crate::project::Project;

#[test]
fn correct_numerical_functions_raise_no_alarm() {
    let Some(project) = Project::scientific() else { return };
    let project = project.file("correct.py", include_str!("../rounding/correct.py"));
    project.suite(include_str!("../rounding/correct.morph.toml")).check(&[]).holds(100);
}

#[test]
fn a_residual_is_forgiven_its_noise_and_no_more() {
    let Some(project) = Project::scientific() else { return };
    let source = "def f(x):\n    return (x - x.mean()).sum() / 3\ndef g(x):\n    return f(x / 1)";
    let project = project.file("s.py", source).suite(
        "cases = 300
        subject = { f = 's.py:f', g = 's.py:g' }
        inputs.v = { array = { shape = [[2, 50]], float = [-1e4, 1e4] } }
        inputs.x = { image = { width = [2, 8], height = [2, 8] } }
        relations = { floats = 'f(v) == 0', levels = 'g(x) == 0' }",
    );
    project.check(&[]).holds(300);
    project.edit("s.py", "/ 3", "/ 3 + 1e-9");
    assert_eq!(project.check(&[]).exits(1).stdout.matches("held").count(), 0);
}

#[test]
fn a_large_value_hides_no_error_beside_it() {
    let Some(project) = Project::scientific() else { return };
    let source = "
        import numpy as np
        def skewed(y):
            y = y.copy()
            y[:, 0] *= 0.99
            return y
        def fields(x):
            return {'time': 1.7e18, 'y': skewed(x / 255)}
        def sentinel(x):
            return np.pad(skewed(x.astype('f4')), 1, constant_values=3e38)
        def channels(x):
            return np.dstack([x * np.float32(1e6), skewed(x / np.float32(255))])
        def narrowed(x):
            return skewed(x / 255 / 1e6).astype('f4')
        def masked(x):
            return np.where(x == 1e30, x, skewed(x))";
    let project = project.source("s.py", source);
    let flipped = "f(fliplr(x)) == fliplr(f(x))";
    for (name, relation) in [
        ("fields", "f(fliplr(x)) == f(x) | {\"y\": fliplr(f(x).y)}"),
        ("sentinel", flipped),
        ("channels", flipped),
        ("narrowed", flipped),
        ("masked", "f(fliplr(y := where(x > 128, 1e30, astype(x, \"float64\")))) == fliplr(f(y))"),
    ] {
        let inputs = "inputs.x = { image = { width = [2, 8], height = [2, 8] } }";
        project.write(
            "test.morph.toml",
            format!("cases = 20\nsubject.f = 's.py:{name}'\n{inputs}\nrelations.r = '{relation}'"),
        );
        project.check(&[]).exits(1).failure("violation");
        project.edit("s.py", "0.99", "1.00");
        project.check(&[]).holds(20);
        project.edit("s.py", "1.00", "0.99");
    }
}

#[test]
fn a_mutant_differs_by_the_rule_for_relations() {
    let missed = |tolerance: &str, body: &str| {
        let suite = format!(
            "{tolerance}\nsubject.f = 's.py:f'\ninputs.t = {{ float = [1, 9] }}\nrelations.r = 'len(f(t)) == 2'"
        );
        let project =
            Project::new().file("s.py", format!("def f(t):\n    y = t\n    {body}\n    return [1e18, y - t]\n"));
        let project = project.suite(&suite);
        let command = project.reporting(&["mutate", "--operator", "SDL", "--cases", "20"]).spawn().unwrap();
        project.finish(command).stdout.contains("MISSED")
    };
    assert!(missed("", "y += 1e-6"));
    assert!(!missed("", "y = y / 3 * 3 + 0.1 - 0.1"));
    assert!(!missed("tolerance = { abs = 1e-3 }", "y += 1e-6"));
}

#[test]
fn a_coarse_result_earns_nothing_from_fine_terms() {
    let Some(project) = Project::scientific() else { return };
    let source = "import numpy as np\ndef f(t):\n    return (np.diff(t) + 30).astype('f4')\ndef g(t):\n    return np.diff(t) + 1e3";
    let project = project.file("s.py", source).suite(
        "cases = 50
        subject = { f = 's.py:f', g = 's.py:g' }
        inputs.t = { array = { shape = [5], float = [1.7e9, 1.7000006e9] } }
        inputs.s = { array = { shape = [5], int = [1700000000, 1700000600], dtype = 'int64' } }
        inputs.ns = { array = { shape = [5], int = [1700000000000000000, 1700000000001000000], dtype = 'int64' } }
        relations = { floats = 'f(t) == diff(t)', seconds = 'f(s) == diff(s)', nanoseconds = 'g(ns) == diff(ns)' }",
    );
    assert_eq!(project.check(&[]).exits(1).stdout.matches("held").count(), 0);
    project.edit("s.py", "+ 30", "+ 0");
    project.edit("s.py", "+ 1e3", "+ 0.0");
    project.check(&[]).holds(50);
}

#[test]
fn what_is_left_of_a_zero_is_forgiven() {
    let Some(project) = Project::scientific() else { return };
    let source = "
        import math, numpy as np, scipy.signal
        def trip(x): return np.fft.ifft2(np.fft.fft2(x)).real
        def cosd(a): return math.cos(math.radians(a))
        def roots(n): return np.exp(2j * np.pi * np.arange(n) / n).sum()
        def square(v): return scipy.signal.fftconvolve(v, v)
        def kelvin(t): return (t + 273.15) - 273.15
        def residual(c): return np.polyval([1, *c], np.roots([1, *c]))
        def loss(x): return float((x.astype('f4') / 255).mean())";
    let project = project.source("s.py", source).suite(
        "cases = 400
        [subject]
        trip = 's.py:trip'
        cosd = 's.py:cosd'
        roots = 's.py:roots'
        square = 's.py:square'
        kelvin = 's.py:kelvin'
        residual = 's.py:residual'
        loss = 's.py:loss'
        [inputs]
        x.image = { width = [4, 24], height = [4, 24] }
        a.int = [0, 360]
        n.int = [2, 30]
        v.array = { shape = [[3, 12]], values = [0, 6646, 45969], dtype = 'uint16' }
        t.float = [-1, 1]
        c.array = { shape = [3], float = [-5, 5] }
        [relations]
        fft = 'trip(x) == x'
        cosine = 'cosd(a) == -cosd(180 - a)'
        square = 'square(v[::-1]) == square(v)[::-1]'
        kelvin = 'kelvin(t) == t'
        residual = 'residual(c) == 0'
        unity = 'roots(n) == 0'
        widened = 'loss(x) == loss(fliplr(x))'",
    );
    project.check(&[]).exits(0);
}

#[test]
fn no_tolerance_excuses_a_change_to_the_argument() {
    let suite = "use = 'input-unchanged'\ntolerance.abs = 1\ncases = 30\nsubject.f = 's.py:f'\n\
                 inputs.x.list = { of = { float = [1, 2] }, length = [1, 3] }";
    let project = Project::new().file("s.py", "def f(x):\n    x[0] *= 1 + 2**-52\n    return x").suite(suite);
    project.check(&["--fail-fast"]).exits(1).failure("violation");
    project.edit("s.py", "x[0] *=", "_ =");
    project.check(&[]).holds(30);
}

#[test]
fn rounding_an_argument_to_its_c_type_is_no_change_to_it() {
    let suite = "use = 'input-unchanged'\ncases = 30\nsubject.f = { c = 's.c:f', returns = 'float' }\n\
                 inputs.x.array = { shape = [3], dtype = 'float64' }";
    let project = Project::new().file("s.c", "float f(const float *a, int n) { return a[n - 1]; }").suite(suite);
    project.check(&[]).holds(30);
    project.edit("s.c", "return", "((float *)a)[0] += 1; return");
    project.check(&["--fail-fast"]).exits(1).failure("violation");
}
