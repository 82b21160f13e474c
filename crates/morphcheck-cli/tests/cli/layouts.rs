//! Transforms take the axes that an input's layout names.

use crate::project::{Project, Run};

const SOURCE: &str = "
import numpy as np
def across(x, axis=-1): return np.diff(x, axis=axis, prepend=0)
def blur(x, axes=(-2, -1)):
    # It tells the channels and the items of a batch apart, so only the right axes can be moved.
    shape = x.sum(axis=axes, keepdims=True).shape
    weights = np.arange(1, np.prod(shape) + 1).reshape(shape)
    return weights * sum(np.roll(x, step, axis) for step in (-1, 1) for axis in axes)
def doubled(x): return x.repeat(2, -1).repeat(2, -2)[:, :1]
def mixed(x): return blur(x).sum(axis=1)
def channels_last(x): return np.moveaxis(blur(x), 1, -1)
def both(x): return blur(x), mixed(x)
";

fn check(input: &str, binding: &str, uses: &str) -> Option<Run> {
    let functions = ["across", "blur", "doubled", "mixed", "channels_last", "both"];
    let subjects = functions.map(|name| format!("subject.{name} = 's.py:{name}'\n")).concat();
    let relations = match uses {
        _ if uses.contains("==") => format!("relations.r = \"{uses}\""),
        _ => format!("use = [{{ name = '{uses}', f = '{binding}' }}]"),
    };
    let suite = format!("cases = 30\n{subjects}inputs.x = {input}\n{relations}");
    Some(Project::with_numpy()?.file("s.py", SOURCE).suite(&suite).check(&["--jobs", "1"]))
}

const BATCH: &str = "{ array = { shape = [2, 3, [5, 7], [2, 4]], int = [0, 9] }, layout = 'NCHW' }";

#[test]
fn a_difference_along_the_width_fails_the_flip_of_the_width_alone() {
    for (input, width, plane) in [
        (BATCH, -1, "(2, 3)"),
        ("{ array = { shape = [3, [2, 6], [2, 6]], int = [0, 9], layout = 'CHW' } }", -1, "(1, 2)"),
        ("{ array = { shape = [2, [2, 6], [2, 6], 5], int = [0, 9] }, layout = 'NHWC' }", 2, "(1, 2)"),
        ("{ array = { shape = [[2, 6], 2, [2, 6]], int = [0, 9] }, layout = 'WCH' }", 0, "(0, 2)"),
        (
            "{ image = { channels = 3, dtype = 'int32', width = [2, 6], height = [2, 6] }, layout = 'NCHW' }",
            3,
            "(2, 3)",
        ),
        ("{ image = { depth = 3, dtype = 'int32', width = [2, 6], height = [2, 6] } }", 2, "(1, 2)"),
    ] {
        let Some(run) = check(input, &format!("across(x, {width})"), "symmetry") else { return };
        let run = run.exits(1);
        assert!(
            run.relation("flip-lr")["failed"].as_u64() > Some(0) && run.relation("flip-ud")["failed"] == 0,
            "{run}"
        );
        check(input, &format!("blur(x, {plane})"), "symmetry").unwrap().holds(30);
    }
}

#[test]
fn a_result_of_another_shape_has_the_layout_that_follows() {
    for function in ["doubled", "mixed", "channels_last", "both"] {
        let Some(run) = check(BATCH, function, "symmetry") else { return };
        run.holds(30);
    }
    let signal = "{ array = { shape = [[2, 9], 3], int = [0, 9] }, layout = 'WC' }";
    check(signal, "", "width(mixed(x)) == width(x) and fliplr(x) == x[::-1]").unwrap().holds(30);
    check(BATCH, "across(mixed(x))", "flip-lr").unwrap().exits(1);
}

#[test]
fn every_image_function_takes_the_stated_axes() {
    for claim in [
        "(width(x), height(x), channels(x), depth(x)) == (x.shape[3], x.shape[2], 3, 1) and x.spacing == (1, 1)",
        "pad(x, 1) == np.pad(x, ((0, 0), (0, 0), (1, 1), (1, 1))) and interior(pad(x, 2), 2) == x",
        "rot90(fliplr(transpose(x + 1))) == np.rot90(np.flip(np.swapaxes(x + 1, 2, 3), 3), 1, (2, 3))",
        "hstack(x, x) == concatenate(x, x, axis=3) and vstack(x, x) == concatenate(x, x, axis=2)",
        "shift(x, 1, -2) == roll(x, (1, -2), (2, 3)) and middle(x, sides(x)) == x[0, 0]",
        "fliplr(x[[1, 0]].max(axis=1)) == x[::-1].max(axis=1)[..., ::-1] and flipud(x[0]) == x[0, :, ::-1]",
        "fliplr(moveaxis(x, 1, -1)) == moveaxis(fliplr(x), 1, -1) and uniform(x)[..., -1, -1] == x[..., 0, 0]",
        "flipud(gray(x))[1] == gray(array(tolist(moveaxis(x[1], 0, -1))))[::-1]",
    ] {
        let Some(run) = check(BATCH, "", claim) else { return };
        run.holds(30);
    }
    check(BATCH, "blur", "translate").unwrap().holds(30);
}

#[test]
fn axes_that_cannot_be_told_are_refused() {
    for shape in ["2, 3, 8, 8", "3, [5, 9], [5, 9]", "3, 4, 4", "9, 9, [1, 4]"] {
        let input = format!("{{ array = {{ shape = [{shape}], int = [0, 9] }} }}");
        let Some(run) = check(&input, "across", "flip-lr") else { return };
        run.refuses(&["can't tell which axes", "layout"]);
        check(&input, "", "across(flip(x, 0)) == flip(across(x), 0)").unwrap().holds(30);
    }
    check("{ array = { shape = [[2, 9], [2, 9], 3], int = [0, 9] } }", "blur(x, (0, 1))", "symmetry")
        .unwrap()
        .holds(30);
    check(BATCH, "", "np.fliplr(x) == x").unwrap().refuses(&["np.fliplr takes the first two axes", "NCHW"]);
    check(&BATCH.replace("NCHW", "CHW"), "blur", "flip-lr").unwrap().refuses(&["needs 3 axes"]);
    check(&BATCH.replace("NCHW", "BCHW"), "blur", "flip-lr").unwrap().refuses(&["N, C, D, H and W"]);
}

#[test]
fn a_saved_failure_keeps_its_layout() {
    let Some(project) = Project::with_numpy() else { return };
    let suite = format!("use = ['flip-lr']\nsubject.f = 's.py:across'\ninputs.x = {BATCH}");
    let project = project.file("s.py", SOURCE).suite(&suite);
    let run = project.check(&[]).exits(1);
    project.replay(&run.failures()[0]).exits(1);
    project.edit("test.morph.toml", "s.py:across", "s.py:blur");
    project.replay(&run.failures()[0]).exits(0);
}
