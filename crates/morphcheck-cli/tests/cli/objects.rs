//! Python objects in suites: as inputs, between subjects, as a node's state and in saved failures.

use crate::project::Project;

const UNITS: &str = "
    import enum, fractions
    Unit = enum.Enum('Unit', 'M KM')
    def metres(unit, size):
        return size * (100 if unit is Unit.KM else 1)
    def half(n):
        return fractions.Fraction(n, 2)";

#[test]
fn a_python_input_is_checked_saved_and_replayed() {
    let project = Project::new().source("units.py", UNITS).suite(
        "subject.f = 'units.py:metres'
        inputs.unit = { python = 'list(Unit)' }
        inputs.size = { python = '[decimal.Decimal(\"1.5\"), 2]' }
        relations.scale = 'f(unit, size) == size * (1000 if unit.name == \"KM\" else 1)'",
    );
    let run = project.check(&[]).exits(1).says("unit = Unit.KM").says("size = Decimal('1.5')");
    let failure = run.failure("violation");
    project.replay(failure).exits(1);
    project.edit("units.py", "100", "1000");
    project.replay(failure).exits(0);
    project.check(&[]).holds(4);
}

#[test]
fn a_python_input_that_gives_no_values_is_refused() {
    for (expression, cause) in
        [("[nothing]", "NameError"), ("3", "not a list of values"), ("[]", "from 1 to"), ("[", "SyntaxError")]
    {
        let suite =
            format!("subject.f = 'units.py:half'\ninputs.n = {{ python = '{expression}' }}\nrelations.r = 'f(n) > 0'");
        Project::new().source("units.py", UNITS).suite(&suite).check(&[]).refuses(&[cause]);
    }
}

#[test]
fn none_and_tuples_are_options() {
    let Some(project) = Project::with_numpy() else { return };
    let project = project.source("s.py", "def f(x, axis, dtype):\n    return x.sum(axis, dtype)").suite(
        "cases = 30
        subject.f = 's.py:f'
        inputs.x = { array = { shape = [2, 2, 2], int = [0, 9] } }
        inputs.axis = { python = '[None, (0, 1)]' }
        inputs.t = { python = '[np.float32, np.dtype(\"int16\")]' }
        relations.total = 'sum(f(x, axis, t)) == sum(astype(x, t))'",
    );
    project.check(&[]).holds(30);
}

#[test]
fn an_object_reaches_a_function_in_another_folder() {
    let project = Project::new()
        .source("lib/shapes.py", "class Square:\n    def __init__(self, side):\n        self.side = side\n    def area(self):\n        return self.side ** 2")
        .source("checks/look.py", "def area(shape):\n    return shape.area()")
        .suite(
            "subject.f = 'lib/shapes.py:Square'
            helpers.area = 'checks/look.py:area'
            inputs.n = { int = [0, 4] }
            relations.area = 'area(f(n)) == n * n and f(n) != f(n + 1)'",
        );
    project.check(&[]).holds(5);
}

#[test]
fn only_python_is_given_an_object() {
    let project = Project::new().source("units.py", UNITS).suite(
        "subject.half = 'units.py:half'
        subject.echo = { command = ['cat'] }
        inputs.n = { int = [1, 2] }
        relations.r = 'echo(half(n)) == n / 2'",
    );
    project.check(&[]).refuses(&["is not Python, so it can't be given a Fraction"]);
}

#[test]
fn a_nodes_state_keeps_its_enums_and_classes() {
    let node = "
        import enum
        Role = enum.Enum('Role', 'FOLLOWER LEADER')
        class State:
            def __init__(self, name):
                self.name, self.role = name, Role.FOLLOWER
        def f(state, event):
            body = event['body']
            if body['type'] == 'init':
                return State(body['node_id']), [{'dest': body['node_id'], 'body': {'type': 'timeout'}}]
            if state.role is Role.FOLLOWER and state.name.startswith('f'):
                state.role = Role.LEADER
            return state, []";
    let project = Project::new().source("node.py", node).suite(
        "subject.f = 'node.py:f'
        network.nodes = { f = 2 }
        relations.one-leader = 'sum(s.role.name == \"LEADER\" for s in f) <= 1'",
    );
    project.check(&[]).exits(1).says("role=Role.LEADER");
    project.edit("node.py", "startswith('f')", "endswith('1')");
    project.check(&[]).exits(0);
}

#[test]
fn one_object_passed_twice_arrives_as_one() {
    let shift =
        "def f(xs, out):\n    old = xs\n    for i in range(len(xs)):\n        out[i] = old[i - 1]\n    return out";
    let project = Project::new().source("s.py", shift).suite(
        "subject.f = 's.py:f'
        inputs.xs = { list = { of = { int = [0, 1] }, length = 3 } }
        relations.in-place = 'f(xs, out=xs) == f(xs, out=[0, 0, 0])'
        relations.written = 'call(f, xs, out=[9, 9, 9]).kwargs.out == [xs[2], xs[0], xs[1]]'",
    );
    let run = project.check(&[]).exits(1);
    assert_eq!(run.failure("violation")["relations"], serde_json::json!(["in-place"]));
    project.edit("s.py", "old = xs", "old = list(xs)");
    project.check(&[]).holds(8);
}

#[test]
fn arrays_go_as_pictures_by_a_key_or_an_annotation() {
    let Some(project) = Project::with_numpy() else { return };
    let source = "
        from PIL import Image, ImageOps
        def f(picture: Image.Image):
            return picture.point(lambda level: 255 - level)
        def g(picture):
            return ImageOps.mirror(picture)";
    let project = project.source("s.py", source).suite(
        "cases = 20
        subject.f = 's.py:f'
        subject.g = { python = 's.py:g', arrays = 'pil' }
        inputs.x = { image = {} }
        relations.inverts = 'f(rot90(f(x))) == rot90(x) and f(x) == 255 - x'
        relations.mirrors = 'g(x) == fliplr(x)'",
    );
    project.check(&[]).holds(20);
    project.edit("s.py", "mirror", "flip");
    project.check(&[]).exits(1).failure("violation");
}
