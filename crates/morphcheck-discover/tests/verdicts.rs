//! What `discover` may call rounding, and what it may say to hold, on closures over grey images and lists.

mod support;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use morphcheck::results::{FailureKind, Verdict};
use morphcheck_discover::{Examined, Import, Plan, examine};
use morphcheck_formula::discovery::Narrowing;
use morphcheck_formula::{Answer, Call, Domain, Fault, Vocabulary};
use morphcheck_report::{Level, RelationReport, Status, SuiteReport};
use morphcheck_run::InProcess;
use morphcheck_value::{Array, Complex, DType, Value};

static DOMAINS: [Domain; 2] = [morphcheck_plain::DOMAIN, morphcheck_image::DOMAIN];

#[derive(Clone, Copy)]
struct Run {
    form: &'static str,
    dtypes: &'static [DType],
    required: &'static str,
    /// What each call takes.
    millis: u64,
}

const FLOATS: Run = Run { form: "grey", dtypes: &[DType::F64], required: "", millis: 0 };
const BYTES: Run = Run { dtypes: &[DType::U8], ..FLOATS };
const LISTS: Run = Run { form: "list", ..FLOATS };

impl Run {
    fn discover(self, function: impl Fn(&Array) -> Answer + Sync) -> SuiteReport {
        let elapsed = &*Box::leak(Box::new(AtomicU64::new(0)));
        let subject = |call: &Call, _| {
            elapsed.fetch_add(self.millis, Relaxed);
            call.args[0].as_array().map_or_else(|| raises("TypeError", "raise TypeError"), |x| function(x))
        };
        let vocabulary = Vocabulary(&DOMAINS);
        let form = vocabulary.forms().into_iter().find(|form| form.names[0] == self.form);
        let narrowing = Narrowing { form, dtypes: self.dtypes.into(), sides: Some((1, 20)), values: None };
        let plan = Plan {
            required: &Vec::from_iter(self.required.split_terminator(',').map(String::from)),
            ..support::plan(vocabulary, narrowing, elapsed)
        };
        let report = match examine(&plan, &mut [InProcess(&subject, 0)], |_| Import::default(), None).unwrap() {
            Examined::Report(report) => *report,
            Examined::NothingTaken(complaint) => panic!("{complaint}"),
        };
        for relation in report.relations.iter().filter(|it| it.verdict == Verdict::Held) {
            assert!(relation.checked > 0 && relation.failed == 0, "{relation:?}");
        }
        report
    }
}

fn raises(name: &str, statement: &str) -> Answer {
    let traceback = format!("Traceback:\n  File \"f.py\", line 1, in f\n    {statement}\n{name}\n");
    let fault = Fault::new(FailureKind::Exception, "f.py:1", format!("raised {name}"));
    Answer::Failed(Box::new(Fault { traceback, raised: Some(name.into()), ..fault }))
}

/// An array like `x`, by each element's position and value. Whole numbers saturate.
fn mapped(x: &Array, change: impl Fn(usize, f64) -> f64) -> Answer {
    let (low, high) = x.dtype().int_range().map_or((f64::MIN, f64::MAX), |(low, high)| (low as f64, high as f64));
    let levels = Vec::from_iter(x.floats().into_iter().enumerate().map(|(at, it)| change(at, it).clamp(low, high)));
    Answer::Returned(Array::from_floats(x.dtype(), x.shape().into(), &levels).unwrap().into())
}

fn number(number: f64) -> Answer {
    Answer::Returned(Value::Float(number))
}

fn mean(x: &Array) -> f64 {
    x.floats().iter().sum::<f64>() / x.len() as f64
}

#[track_caller]
fn relation<'a>(report: &'a SuiteReport, name: &str) -> &'a RelationReport {
    report.relations.iter().find(|it| it.name == name).unwrap()
}

#[track_caller]
fn assert_finds(report: &SuiteReport, level: Level, relation: &str, when: &str) {
    let [finding] = &report.findings[..] else { panic!("{:?}", report.findings) };
    let (blamed, said) = (finding.failure.relations.first(), finding.failure.when.as_deref().unwrap());
    assert_eq!((finding.level, blamed.map_or("", String::as_str)), (level, relation), "{said}");
    assert!(said.contains(when), "{said}");
}

#[track_caller]
fn assert_passes(report: &SuiteReport) {
    assert!(
        report.findings.is_empty() && report.status == Status::Passed,
        "{:?} {:?}",
        report.stopped,
        report.findings
    );
}

#[test]
fn what_fails_on_a_special_input_is_not_said_to_hold() {
    let report = LISTS.discover(|x| number(if x.floats().iter().all(|&it| it == 0.0) { -1.0 } else { mean(x).abs() }));
    assert_passes(&report);
    assert_eq!(relation(&report, "non-negative").verdict, Verdict::Inapplicable);
    assert_eq!(relation(&report, "negation").verdict, Verdict::Held);
}

#[test]
fn what_is_excused_is_not_said_to_hold() {
    let report = LISTS.discover(|x| number(mean(x) / x.floats().iter().map(|it| it.abs()).sum::<f64>()));
    assert_passes(&report);
    assert_eq!(relation(&report, "finite").verdict, Verdict::Inapplicable);
}

#[test]
fn the_centre_of_no_mass_is_undefined_for_one_item_too() {
    let centre = |x: &Array| {
        let weights = Vec::from_iter(x.floats().into_iter().map(f64::abs));
        number(weights.iter().enumerate().map(|(at, it)| at as f64 * it).sum::<f64>() / weights.iter().sum::<f64>())
    };
    assert_passes(&Run { dtypes: &[DType::F64, DType::Bool], ..LISTS }.discover(centre));
}

#[test]
fn one_huge_result_does_not_hide_an_error_in_the_others() {
    let with_errors = |size: f64| {
        let calls = AtomicU64::new(0);
        LISTS.discover(|x| {
            let error = size * (calls.fetch_add(1, Relaxed) % 7) as f64;
            mapped(x, |at, it| if at == 0 && x.len() > 8 { 1e30 } else { it + if x.len() > 8 { error } else { 0.0 } })
        })
    };
    assert_finds(&with_errors(100.0), Level::Fault, "deterministic", "");
    assert_passes(&with_errors(0.0));
}

#[test]
fn results_that_never_vary_are_no_pass() {
    for (level, words) in [(0.0, "were all zeros"), (7.0, "never varied")] {
        let report = LISTS.discover(|x| mapped(x, |_, _| level));
        assert_eq!(report.status, Status::Inconclusive);
        assert!(report.stopped.unwrap().contains(words));
        assert!(report.relations.iter().all(|it| it.verdict != Verdict::Held));
    }
    assert_passes(&LISTS.discover(|x| number(f64::from(x.floats().contains(&0.0)))));
}

#[test]
fn a_named_relation_that_is_left_open_is_no_pass() {
    let named = Run { required: "negation,permutation", ..LISTS };
    let of_positives = |x: &Array| match x.floats().iter().all(|&it| it >= 0.0) {
        true => number(mean(x)),
        false => raises("ValueError", "raise ValueError"),
    };
    let report = named.discover(of_positives);
    assert_eq!((report.status, relation(&report, "negation").verdict), (Status::Inconclusive, Verdict::Inconclusive));
    assert_passes(&named.discover(|x| number(mean(x))));
    for millis in [200, 400, 800] {
        let report = Run { required: "symmetry", millis, ..FLOATS }.discover(|x| mapped(x, |at, it| it + at as f64));
        assert_ne!(report.status, Status::Passed, "{millis}");
    }
}

#[test]
fn complex_results_are_compared_whole() {
    let with_imaginary = |part: fn(usize, f64) -> f64| {
        Run { required: "permutation", ..LISTS }.discover(|x| {
            let sum = x.floats().into_iter().enumerate().map(|(at, it)| Complex::new(1.0, part(at, it))).sum();
            Answer::Returned(Array::from_complexes(DType::C128, vec![2], &[sum, Complex::ZERO]).unwrap().into())
        })
    };
    assert_finds(
        &with_imaginary(|at, it| if at == 0 && it > 0.0 { 1.0 } else { 0.0 }),
        Level::Fault,
        "permutation",
        "",
    );
    assert_passes(&with_imaginary(|_, it| it));
}

#[test]
fn rare_dtypes_are_tried() {
    let all = Run { dtypes: &[], ..LISTS };
    for dtype in [DType::I64, DType::I8, DType::U32] {
        let report = all.discover(|x| number(if x.dtype() == dtype { mean(x) / 2.0 } else { mean(x) }));
        assert_finds(&report, Level::Fault, "dtype-widening", &format!("dtype == {dtype}"));
    }
    let misreads = |x: &Array| x.dtype().is_complex() && x.layout.name() == Some("byte-swapped");
    let report = all.discover(|x| number(if misreads(x) { 0.5 } else { mean(x) }));
    assert_finds(&report, Level::Fault, "byte-order", "complex128");
    assert_passes(&all.discover(|x| number(mean(x))));
}

#[test]
fn a_crash_is_no_way_to_refuse_a_dtype() {
    let refusing = |refusal: Answer| {
        let run = Run { dtypes: &[DType::F64, DType::I8], ..LISTS };
        run.discover(|x| if x.dtype() == DType::I8 { refusal.clone() } else { number(mean(x)) })
    };
    let crash = Answer::Failed(Box::new(Fault::new(FailureKind::Crash, "", "crashed")));
    assert_finds(&refusing(crash), Level::Fault, "", "dtype == int8");
    assert_passes(&refusing(raises("TypeError", "raise TypeError")));
}

#[test]
fn tripping_over_one_item_is_suspect_and_refusing_it_is_not() {
    let of_two = |statement| {
        LISTS.discover(|x| if x.len() == 1 { raises("IndexError", statement) } else { mapped(x, |_, it| it) })
    };
    assert_finds(&of_two("y[0] = x[1]"), Level::Suspect, "", "length == 1");
    assert_finds(&of_two("raise IndexError('too short')"), Level::Refusal, "", "length == 1");
    let spread =
        LISTS.discover(|x| if x.len() == 1 { raises("ZeroDivisionError", "s / (n - 1)") } else { number(mean(x)) });
    assert_finds(&spread, Level::Refusal, "", "length == 1");
}

#[test]
fn a_wrong_result_at_the_smallest_size_is_suspect() {
    let report = LISTS.discover(|x| number(if x.len() == 1 { 0.0 } else { mean(x) }));
    assert_finds(&report, Level::Suspect, "duplication", "length == 1");
    let report = FLOATS.discover(|x| mapped(x, |_, it| if x.shape().contains(&1) { 0.0 } else { it }));
    assert_finds(&report, Level::Suspect, "border", "width or height == 1");
}

#[test]
fn an_offset_of_one_level_is_not_rounding() {
    let darker = |x: &Array| mapped(x, |_, it| if x.dtype().is_float() { it } else { it - 1.0 });
    let both = Run { dtypes: &[DType::F64, DType::U8], ..FLOATS };
    assert_finds(&both.discover(darker), Level::Suspect, "keeps-flat", "off by -1");
    assert_finds(&Run { required: "extensive", ..BYTES }.discover(darker), Level::Fault, "extensive", "");
    let tail = |x: &Array| mapped(x, |at, it| it + f64::from(at % x.shape()[1] >= x.shape()[1] / 4 * 4));
    assert_finds(&BYTES.discover(tail), Level::Suspect, "flip-lr", "width == 5, 6, 7, 9");
}

#[test]
fn truncation_is_no_offset() {
    let blur = |x: &Array| {
        let (levels, width) = (x.floats(), x.shape()[1]);
        mapped(x, |at, it| {
            let (left, right) = (at - usize::from(at % width > 0), at + usize::from(at % width + 1 < width));
            let exact = (levels[left] + levels[right] + it) * 0.333_333_333_333;
            if x.dtype().is_float() { exact } else { exact.floor() }
        })
    };
    assert_passes(&Run { dtypes: &[DType::F64, DType::U8], ..FLOATS }.discover(blur));
}

#[test]
fn what_holds_for_integers_alone_is_not_said_to_hold() {
    let run = Run { dtypes: &[DType::F64, DType::I64], ..LISTS };
    // Only whole numbers make this vary, and only fractions make it negative.
    let report =
        run.discover(|x| number(if x.floats().iter().all(|it| it.fract() != 0.0) { -1.0 } else { mean(x).abs() }));
    assert_eq!(relation(&report, "non-negative").verdict, Verdict::Inapplicable);
}

#[test]
fn a_search_for_the_nearest_dark_pixel_is_not_local() {
    let within = |reach: usize| {
        let report = FLOATS.discover(|x| {
            let (levels, width) = (x.floats(), x.shape()[1]);
            let is_dark = |at: usize, step: usize| {
                (step <= at % width && levels[at - step] < 0.9)
                    || (at % width + step < width && levels[at + step] < 0.9)
            };
            mapped(x, |at, it| it + (0..reach).find(|&step| is_dark(at, step)).unwrap_or(reach) as f64)
        });
        relation(&report, "local").verdict
    };
    assert_eq!((within(2), within(40)), (Verdict::Held, Verdict::Inapplicable));
}
