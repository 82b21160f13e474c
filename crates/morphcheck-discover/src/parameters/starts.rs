//! The calls to start from: the user's own, recorded ones, and those of the docstring.

use morphcheck_formula::{Call, Halt, Problem};
use morphcheck_subject::RecordedCall;
use morphcheck_value::Value;

use crate::runner::Runner;
use crate::signature::{Arguments, Describer, Signature};

const MOST_RECORDED: usize = 16;

/// What the user says of a function's calls.
#[derive(Clone, Copy, Default)]
pub struct Given<'a> {
    pub examples: &'a [String],
    /// Each name, and Python for its value.
    pub set: &'a [(String, String)],
    pub recorded: &'a [RecordedCall],
    /// Each parameter that takes an object, and those that it may be given, of which there is at least one.
    pub objects: &'a [(String, Vec<Value>)],
}

pub struct Example {
    pub arguments: Arguments,
    /// For the report.
    pub source: &'static str,
    /// As the user wrote it.
    pub text: Option<String>,
}

pub struct Starts {
    pub signature: Signature,
    pub examples: Vec<Example>,
    /// The recorded calls beyond those that are examples.
    pub spare: Vec<Arguments>,
    pub set: Vec<(usize, Value)>,
}

fn as_call(pair: &Value) -> Option<Call> {
    let [args, keywords] = pair.as_sequence()? else { return None };
    let Value::Record(keywords) = keywords.plain() else { return None };
    let keywords = keywords.fields.iter().filter_map(|(name, value)| Some((name.as_text()?.into(), value.clone())));
    Some(Call { args: args.plain().parts().cloned().collect(), keywords: keywords.collect(), ..Call::default() })
}

impl Starts {
    /// `name` is the function's, as `module:name`.
    pub fn gather(runner: &mut Runner, describer: Describer, name: &str, given: Given) -> Result<Self, Halt> {
        let described = describer.ask(runner.caller(), "signature", [])?;
        let described = described.map_err(|words| Problem::new(format!("reading the signature of {name} {words}")))?;
        let signature = Signature::read(&described);
        let mut starts = Self { signature, examples: Vec::new(), spare: Vec::new(), set: Vec::new() };
        for (name, objects) in given.objects {
            let at = starts.signature.position(name);
            let own = &mut starts.signature.parameters[at];
            (own.source, own.kinds) = ("annotation".into(), Vec::new());
            own.choices.splice(..0, objects.iter().map(|it| ("annotation".into(), it.clone())));
        }
        for (name, text) in given.set {
            let known = starts.signature.parameters.iter().map(|it| it.name.as_str());
            let is_known = known.clone().any(|it| it == name);
            if !is_known && runner.plan.is_in_module {
                continue;
            }
            if !is_known && describer.ask(runner.caller(), "takes_any_keyword", [])? != Ok(Value::Bool(true)) {
                return Err(Problem::unknown("parameter", name, known).into());
            }
            let value = describer.ask(runner.caller(), "value", [Value::text(text)])?;
            let value = value.map_err(|words| Problem::new(format!("--set {name}={text} {words}")))?;
            let at = starts.signature.position(name);
            if starts.set.iter().any(|it| it.0 == at) {
                return Err(Problem::new(format!("--set gives {name} twice")).into());
            }
            starts.set.push((at, value));
        }
        for text in given.examples {
            let call = describer.ask(runner.caller(), "call", [Value::text(text)])?.map(|it| as_call(&it));
            let refuse = |words: String| {
                Problem::new(format!("the example {text} {words}"))
                    .help("write a Python call of f, as in --example 'f(np.ones((4, 4)), 3, mode=\"wrap\")'")
            };
            let call = call.map_err(refuse)?.ok_or_else(|| refuse("can't be read".into()))?;
            starts.add(&call, "example", Some(text.clone()));
        }
        if !given.recorded.is_empty() {
            let identity = describer.ask(runner.caller(), "identity", [])?.unwrap_or_default();
            let is_own = |it: &&RecordedCall| it.names.iter().any(|it| it == name || Some(&**it) == identity.as_text());
            let own = Vec::from_iter(given.recorded.iter().filter(is_own));
            for (at, RecordedCall { args, keywords, .. }) in own.iter().enumerate() {
                let call = Call { args: args.clone(), keywords: keywords.clone(), ..Call::default() };
                match at % own.len().div_ceil(MOST_RECORDED) {
                    0 => starts.add(&call, "calls", None),
                    _ => starts.spare.push(starts.signature.bind(&call)),
                }
            }
        }
        if starts.signature.parameters.len() > 1 || starts.examples.is_empty() {
            let seconds = Value::Float(runner.plan.budget.as_secs_f64() / 12.0);
            let calls = describer.ask(runner.caller(), "examples", [seconds])?.unwrap_or_default();
            calls.plain().parts().filter_map(as_call).for_each(|call| starts.add(&call, "docstring", None));
            // An example may have changed the module's state.
            runner.refresh()?;
        }
        for (turn, arguments) in
            starts.examples.iter_mut().map(|it| &mut it.arguments).chain(&mut starts.spare).enumerate()
        {
            arguments.resize(starts.signature.parameters.len(), None);
            // A recorded call of a method lacks its instance.
            if let (Some((name, objects)), Some(Some(first @ Value::None))) =
                (given.objects.first(), arguments.first_mut())
                && starts.signature.parameters[0].name == *name
            {
                *first = objects[turn % objects.len()].clone();
            }
        }
        Ok(starts)
    }

    fn add(&mut self, call: &Call, source: &'static str, text: Option<String>) {
        self.examples.push(Example { arguments: self.signature.bind(call), source, text });
    }

    pub fn own_examples(&self) -> impl Iterator<Item = &Example> {
        self.examples.iter().filter(|it| it.source != "docstring")
    }
}
