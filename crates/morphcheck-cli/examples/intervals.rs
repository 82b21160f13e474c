//! morphcheck with one more domain, as `docs/extending.md` describes: intervals, and a new relation for lists.

use std::process::ExitCode;

use morphcheck::shrink::{Edits, Stage, edits, towards};
use morphcheck_formula::discovery::Form;
use morphcheck_formula::functions::Function;
use morphcheck_formula::{Domain, Draw, Input, InputKind, Key, Made, Sizes, Takes};
use morphcheck_value::Value;

const CATALOG: &str = r#"
[trait]
interval = "its argument is an interval"

[relation.slide]
about = "where an interval lies doesn't matter"
holds = "f(slid(x, 7)) == f(x)"
discover.for = "interval"
variants = [{ words = "with the result moved along", holds = "left == slid(right, 7)" }]

[relation.zero-padding]
about = "one more item of zero changes nothing"
holds = "f(concatenate([x, zeros_like(x[:1])])) == f(x)"
discover.for = "list"
"#;

const INTERVALS: Domain = Domain {
    input_kinds: &[InputKind {
        keys: &[Key::required("interval", Takes::Count(1, 1000), "Intervals whose ends are from 0 to this")],
        parse: |most, _, _| Ok(Box::new(Intervals(most.count(1, 1000)?.into()))),
    }],
    functions: &[Function::new("slid(interval, by)", "the interval, moved", |args| {
        let ([low, high], by) = (ends(&args[0]).map_or_else(|| args[0].expected("an interval"), Ok)?, args[1].int()?);
        Ok(interval([low + by, high + by]))
    })],
    catalog: &[CATALOG],
    forms: &[Form {
        names: &["interval"],
        plural: "intervals",
        traits: &["interval"],
        declare: |_, _| serde_json::json!({ "interval": 50 }),
        ..Form::OPAQUE
    }],
    ..Domain::EMPTY
};

fn interval([low, high]: [i128; 2]) -> Value {
    Value::record([("low", Value::Int(low)), ("high", Value::Int(high))])
}

fn ends(value: &Value) -> Option<[i128; 2]> {
    Some([value.field("low")?.as_int()?, value.field("high")?.as_int()?])
}

struct Intervals(i128);

impl Input for Intervals {
    fn size(&self, _: Sizes) -> Option<u128> {
        Some(((self.0 + 1) * (self.0 + 2) / 2) as u128)
    }

    fn nth(&self, index: u128, _: Sizes) -> Made {
        let high = ((8 * index + 1).isqrt() - 1) / 2;
        Ok(interval([(index - high * (high + 1) / 2) as i128, high as i128]))
    }

    fn sample(&self, draw: &mut Draw) -> Made {
        self.nth(draw.rng.u128(..self.size(&[]).unwrap_or(1)), &[])
    }

    fn admits(&self, value: &Value, _: Sizes) -> bool {
        ends(value).is_some_and(|[low, high]| 0 <= low && low <= high && high <= self.0)
    }

    fn edits<'a>(&'a self, value: &'a Value, _: Stage) -> Edits<'a, Value> {
        let [low, high] = ends(value).unwrap_or_default();
        let lower = towards(low, 0).into_iter().map(move |low| [low, high]);
        edits(towards(high, low).into_iter().map(move |high| [low, high]).chain(lower), |ends| Some(interval(ends)))
    }
}

fn main() -> ExitCode {
    morphcheck_cli::run([morphcheck_cli::DOMAINS, &[INTERVALS]].concat().leak())
}
