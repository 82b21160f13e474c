//! Serves Rust functions to suites, over the worker protocol.

mod decode;
mod encode;
mod replies;
mod request;
mod steps;

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader};
use std::{fmt, process};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::panics::catch;
use crate::words::counted;
use replies::Replies;
use request::Request;
use steps::Steps;

const VERSION: u64 = 1;

/// Makes this program a worker that answers every call with `function`, until its input ends.
///
/// ```no_run
/// morphcheck::serve(|x: f64, y: f64| x.hypot(y));
/// ```
///
/// A suite names it as `f = { worker = ["target/release/program"] }`. A panic is reported with its site, and the
/// worker goes on. An `Err` is reported too. Keyword arguments arrive as one more argument, a struct or map.
///
/// | in a formula | as an argument | as a result |
/// |---|---|---|
/// | a number, NaN and the infinities included | a number type that holds it | the same |
/// | a list, tuple or set | any sequence or tuple | a list |
/// | an array | nested sequences, or a struct with `shape` and `data` | a struct with `dtype`, `shape` and `data` |
/// | a record | a struct or map | the same |
pub fn serve<A>(function: impl Function<A>) -> ! {
    answer_all(|_, arguments| function.call(arguments))
}

/// Several functions, served by name as [`serve`] serves one.
///
/// ```no_run
/// morphcheck::Worker::new().function("sine", f64::sin).function("cosine", f64::cos).serve();
/// ```
///
/// A subject asks for its own name, unless its `function` key gives another.
#[derive(Default)]
#[must_use = "nothing is served until `serve` is called"]
pub struct Worker<'a> {
    functions: BTreeMap<String, Box<Call<'a>>>,
}

type Call<'a> = dyn Fn(&[Value]) -> Result<Value, String> + 'a;

impl<'a> Worker<'a> {
    /// A worker without functions.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a function.
    ///
    /// # Panics
    ///
    /// If the name is taken.
    #[track_caller]
    pub fn function<A>(mut self, name: &str, function: impl Function<A> + 'a) -> Self {
        let earlier = self.functions.insert(name.into(), Box::new(move |arguments| function.call(arguments)));
        assert!(earlier.is_none(), "two functions are named `{name}`");
        self
    }

    /// Answers calls until the input ends, and then ends the process.
    pub fn serve(self) -> ! {
        answer_all(|name, arguments| match self.functions.get(name) {
            Some(function) => function(arguments),
            None => Err(format!("there is no function `{name}`; the worker has {:?}", self.functions.keys())),
        })
    }
}

impl fmt::Debug for Worker<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Worker").field("functions", &self.functions.keys()).finish()
    }
}

/// A function of up to eight owned arguments that serde can read, with a result that it can write. It is sealed.
pub trait Function<Arguments>: sealed::Call<Arguments> {}

impl<A, F: sealed::Call<A>> Function<A> for F {}

mod sealed {
    pub trait Call<Arguments> {
        fn call(&self, arguments: &[super::Value]) -> Result<super::Value, String>;
    }
}

fn argument<T: DeserializeOwned>(arguments: &[Value], at: usize) -> Result<T, String> {
    T::deserialize(decode::Reader(&arguments[at])).map_err(|cause| format!("argument {} doesn't fit: {cause}", at + 1))
}

/// An `Err` is the function's failure. As a value it would equal another, and a relation would hold on two failures.
fn written<R: Serialize>(result: &R) -> Result<Value, String> {
    let value = result.serialize(encode::Writer).map_err(|cause| format!("the result can't be written: {cause}"))?;
    let is_result = || std::any::type_name::<R>().split('<').next().is_some_and(|name| name.ends_with("::Result"));
    match value.get("Err").filter(|_| is_result()) {
        Some(error) => Err(format!("Err({error})")),
        None => Ok(value),
    }
}

macro_rules! functions {
    ($($count:literal: $($type:ident $at:literal)*;)*) => {$(
        impl<Func: Fn($($type),*) -> R, R: Serialize, $($type: DeserializeOwned),*> sealed::Call<($($type,)*)> for Func {
            fn call(&self, arguments: &[Value]) -> Result<Value, String> {
                if arguments.len() != $count {
                    return Err(format!("the function takes {}, not {}", counted($count, "argument"), arguments.len()));
                }
                let result = self($(argument(arguments, $at)?),*);
                written(&result)
            }
        }
    )*};
}
functions! {
    0: ;
    1: A 0;
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
    5: A 0 B 1 C 2 D 3 E 4;
    6: A 0 B 1 C 2 D 3 E 4 F 5;
    7: A 0 B 1 C 2 D 3 E 4 F 5 G 6;
    8: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7;
}

/// A line of JSON, without its end.
fn reply(
    line: &str,
    steps: Option<&Steps>,
    call: impl Fn(&str, &[Value]) -> Result<Value, String>,
) -> io::Result<String> {
    let Request { id: Some(id), function, arguments } = serde_json::from_str(line)? else {
        let mut greeting = json!({ "morphcheck": VERSION, "buffered": true });
        if steps.is_some() {
            greeting["restarts-steps"] = true.into();
        }
        return Ok(greeting.to_string());
    };
    steps.map_or(Ok(()), Steps::restart)?;
    Ok(match catch(|| call(&function, &arguments)) {
        Ok(Ok(result)) => format!(r#"{{"id":{id},"result":{}}}"#, serde_json::to_string(&result)?),
        Ok(Err(error)) => json!({ "id": id, "error": error }).to_string(),
        Err(panic) => {
            let mut reply = json!({ "id": id, "error": format!("panic: {}", panic.message) });
            if let Some(site) = panic.site {
                // The summary keeps only the first line, and an assertion's values come after it.
                let more: String = panic.message.lines().skip(1).map(|line| format!("{line}\n")).collect();
                (reply["traceback"], reply["site"]) = (format!("{more}at {site}").into(), site.into());
            }
            reply.to_string()
        }
    })
}

fn answer_all(call: impl Fn(&str, &[Value]) -> Result<Value, String>) -> ! {
    let (mut requests, replies) = (BufReader::with_capacity(1 << 16, io::stdin()), Replies::start());
    let (mut line, steps) = (String::new(), Steps::inherited());
    let mut answer = || -> io::Result<()> {
        while requests.read_line(&mut line)? > 0 {
            replies.push(&reply(&line, steps.as_ref(), &call)?);
            if !requests.buffer().contains(&b'\n') {
                replies.flush()?;
            }
            line.clear();
        }
        Ok(())
    };
    if let Err(cause) = answer().and(replies.flush()) {
        eprintln!("this program is a worker for morphcheck, and talks to it in lines of JSON: {cause}");
        process::exit(2);
    }
    process::exit(0)
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::sealed::Call;
    use super::*;

    fn echo<T: Serialize + DeserializeOwned>(value: &str) -> String {
        let reply = ask(|value: T| value, &format!("[{value}]"));
        reply.get("result").unwrap_or(&reply["error"]).to_string()
    }

    fn ask<A>(function: impl Call<A>, arguments: &str) -> Value {
        let line = format!(r#"{{"id":7,"args":{arguments},"kwargs":{{}}}}"#);
        serde_json::from_str(&reply(&line, None, |_, arguments| function.call(arguments)).unwrap()).unwrap()
    }

    #[derive(Serialize, Deserialize)]
    struct Array {
        dtype: String,
        shape: Vec<usize>,
        data: Vec<f32>,
    }

    #[derive(Serialize, Deserialize)]
    enum Shape {
        Point,
        Circle(f64),
        Square { side: Option<f64> },
    }

    #[test]
    fn values_survive_exactly() {
        fn survives<T: Serialize + DeserializeOwned>(value: &str) {
            assert_eq!(echo::<T>(value), value);
        }
        survives::<Vec<f64>>(r#"[{"$float":"NaN"},{"$float":"-Infinity"},-0.0,0.1]"#);
        survives::<(u64, i128)>(r#"[18446744073709551615,{"$int":"-18446744073709551616"}]"#);
        survives::<Array>(r#"{"dtype":"float32","shape":[3],"data":["NaN","Infinity",0.5]}"#);
        survives::<BTreeMap<u8, String>>(r#"{"$record":[[1,"NaN"]]}"#);
        survives::<BTreeMap<String, u8>>(r#"{"$record":[["$float",1]]}"#);
        survives::<Vec<Shape>>(r#"["Point",{"Circle":{"$float":"NaN"}},{"Square":{"side":null}}]"#);
    }

    #[test]
    fn any_sequence_reads_as_one() {
        assert_eq!(echo::<Vec<[u8; 2]>>(r#"{"dtype":"uint8","shape":[2,2],"data":[0,1,2,3]}"#), "[[0,1],[2,3]]");
        assert_eq!(echo::<(Vec<u8>, Vec<u8>)>(r#"{"$tuple":[{"$set":[1]},{"$bytes":"00ff"}]}"#), "[[1],[0,255]]");
    }

    #[test]
    fn keywords_are_the_last_argument_wherever_they_stand() {
        let line = r#"{"kwargs":{"by":2},"later":[],"id":7,"args":[1]}"#;
        assert_eq!(reply(line, None, |_, all| Ok(all.into())).unwrap(), r#"{"id":7,"result":[1,{"by":2}]}"#);
    }

    #[test]
    fn what_does_not_fit_is_an_error() {
        assert!(echo::<u8>("256").contains("argument 1 doesn't fit"));
        assert!(echo::<[u8; 2]>("[1,2,3]").contains("argument 1 doesn't fit"));
        assert!(echo::<u8>("1,2").contains("takes 1 argument, not 2"));
    }

    #[test]
    fn an_err_is_an_error_and_a_field_of_that_name_is_none() {
        assert_eq!(echo::<Result<u8, String>>(r#"{"Err":"odd"}"#), r#""Err(\"odd\")""#);
        assert_eq!(echo::<Result<u8, String>>(r#"{"Ok":1}"#), r#"{"Ok":1}"#);
        assert_eq!(echo::<BTreeMap<String, u8>>(r#"{"Err":1}"#), r#"{"Err":1}"#);
    }

    #[test]
    fn a_panic_is_an_error_with_its_site() {
        let reply = ask(|n: u8| 1 / n, "[0]");
        assert_eq!(reply["error"], "panic: attempt to divide by zero");
        assert!(reply["site"].as_str().unwrap().starts_with(file!()));
    }
}
