//! Times every contender on one relation, in turn and many times over. Prints a line for each timing: the contender,
//! the cases that it ran and the seconds that they took, on the clock and of CPU time.

mod subject;

use std::array::from_fn;
use std::hint::black_box;
use std::ops::Range;
use std::thread;
use std::time::Instant;

use cpu_time::ProcessTime;
use morphcheck::{Arbitrary, Space, any, bools, check, equal, ints};
use proptest::test_runner::{Config, TestRunner};
use subject::{Image, dilate, holds, rotate};

const IMAGES: u32 = 1 << 16;
/// The longer run goes over the images this many times.
const PASSES: u32 = 256;

#[derive(Arbitrary)]
struct Derived {
    pixels: Image,
}

fn bare(indices: Range<u32>) {
    for index in black_box(indices) {
        assert!(holds(&from_fn(|pixel| index >> pixel & 1 == 1)));
    }
}

fn two_bare_loops() {
    let half = IMAGES * PASSES / 2;
    thread::scope(|scope| {
        scope.spawn(|| bare(0..half));
        scope.spawn(|| bare(half..2 * half));
    });
}

fn library(images: impl Space<Case = Image>, threads: usize, cases: u32) {
    let rotation = |x: &Image| equal!(dilate(&rotate(x)), rotate(&dilate(x)));
    let report = check(images).relation("rotate90", rotation).all().threads(threads).run();
    assert!(report.passed() && report.cases() == u64::from(cases));
}

fn longer(threads: usize) {
    library((ints(0..PASSES), bools().array()).map(|(_, image)| image), threads, IMAGES * PASSES);
}

fn with_bolero() {
    bolero::check!().with_type::<Image>().exhaustive().for_each(|x| assert!(holds(x)));
}

fn with_quickcheck() {
    let property: fn(Image) -> bool = |x| holds(&x);
    quickcheck::QuickCheck::new().tests(IMAGES.into()).max_tests(IMAGES.into()).quickcheck(property);
}

fn with_proptest() {
    let mut runner = TestRunner::new(Config { cases: IMAGES, failure_persistence: None, ..Config::default() });
    let result = runner.run(&proptest::arbitrary::any::<Image>(), |x| {
        proptest::prop_assert!(holds(&x));
        Ok(())
    });
    result.unwrap();
}

fn time(rounds: u32, cases: u32, contenders: &[(&str, fn())]) {
    for round in 0..rounds as usize {
        // Each round starts with another, so that drift favours none.
        for (name, run) in contenders.iter().cycle().skip(round).take(contenders.len()) {
            let (began, cpu_began) = (Instant::now(), ProcessTime::now());
            run();
            let (seconds, cpu_seconds) = (began.elapsed().as_secs_f64(), cpu_began.elapsed().as_secs_f64());
            println!("timing\t{name}\t{cases}\t{seconds}\t{cpu_seconds}");
        }
    }
}

fn main() {
    time(
        51,
        IMAGES,
        &[
            ("bare loop", || bare(0..IMAGES)),
            ("morphcheck", || library(bools().array(), 1, IMAGES)),
            ("derived", || library(any::<Derived>().map(|it| it.pixels), 1, IMAGES)),
            ("quickcheck", with_quickcheck),
            ("bolero", with_bolero),
            ("proptest", with_proptest),
        ],
    );
    time(
        7,
        IMAGES * PASSES,
        &[
            ("one bare loop", || bare(0..IMAGES * PASSES)),
            ("two bare loops", two_bare_loops),
            ("one thread", || longer(1)),
            ("two threads", || longer(2)),
        ],
    );
}
