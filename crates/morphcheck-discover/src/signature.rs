//! What a Python function says of its parameters, and calls as a value for each of them.

use std::sync::Arc;

use morphcheck_formula::{Answer, Call, Caller, Halt};
use morphcheck_value::Value;

/// By parameter. One that is left out has none.
pub type Arguments = Vec<Option<Value>>;

#[derive(Clone, Default)]
pub struct Parameter {
    pub name: String,
    pub is_required: bool,
    /// Our calls give it by position.
    pub is_positional: bool,
    /// Other calls may.
    pub has_position: bool,
    pub default: Option<Value>,
    /// As its docstring has it.
    pub stated_default: Option<Value>,
    /// The catalog's names for what it takes, and what told of those.
    pub kinds: Vec<String>,
    pub source: String,
    /// How deep its lists nest, if its annotation says.
    pub rank: Option<usize>,
    /// Each with what told of it.
    pub choices: Vec<(String, Value)>,
    /// For `compare`: values of the types that its source expects, beside any that it declares.
    pub further: Vec<Value>,
    /// What its docstring says of it, in lower case.
    pub text: String,
}

#[derive(Clone, Default)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    /// What its docstring says of it as a whole, in lower case.
    pub text: String,
}

/// The callee that answers questions about a function, in that function's own host.
#[derive(Clone, Copy)]
pub struct Describer(pub usize);

impl Describer {
    pub fn question(self, question: &str, arguments: impl IntoIterator<Item = Value>) -> Call {
        let args = [Value::text(question)].into_iter().chain(arguments).collect();
        Call { callee: self.0, args, ..Call::default() }
    }

    /// The inner error says what it did instead of answering.
    pub fn ask(
        self,
        caller: &mut dyn Caller,
        question: &str,
        arguments: impl IntoIterator<Item = Value>,
    ) -> Result<Result<Value, String>, Halt> {
        Ok(match caller.call(&[Arc::new(self.question(question, arguments))])?.remove(0).answer {
            Answer::Returned(value) => Ok(value),
            Answer::Failed(fault) => Err(fault.message),
            Answer::Declined(words) | Answer::Inapplicable(words) | Answer::Misused(words) => Err(words),
        })
    }
}

pub fn texts(list: &Value) -> Vec<String> {
    list.plain().parts().filter_map(Value::as_text).map(String::from).collect()
}

impl Signature {
    /// Of a function that says nothing of its parameters. One with no name is called `x`, `x1` and so on.
    pub fn of_names(names: impl IntoIterator<Item = String>) -> Self {
        let parameter = |(at, name): (usize, String)| {
            let name = match at {
                _ if !name.is_empty() => name,
                0 => "x".into(),
                _ => format!("x{at}"),
            };
            Parameter { name, is_required: true, is_positional: true, has_position: true, ..Parameter::default() }
        };
        Self { parameters: names.into_iter().enumerate().map(parameter).collect(), ..Self::default() }
    }

    pub fn unnamed(count: usize) -> Self {
        Self::of_names(vec![String::new(); count])
    }
}

impl Parameter {
    fn read(described: &Value) -> Self {
        let field = |name| described.field(name).map(Value::plain).cloned().unwrap_or_default();
        let text = |name| field(name).as_text().unwrap_or_default().to_owned();
        let flag = |name| field(name) == Value::Bool(true);
        let choice = |pair: &Value| Some((pair.parts().next()?.as_text()?.into(), pair.parts().nth(1)?.clone()));
        Self {
            name: text("name"),
            is_required: flag("is_required"),
            is_positional: flag("is_positional"),
            has_position: flag("has_position"),
            default: field("default").parts().next().cloned(),
            stated_default: field("stated_default").parts().next().cloned(),
            kinds: texts(&field("kinds")),
            source: text("source"),
            rank: field("rank").count().ok(),
            choices: field("choices").parts().filter_map(choice).collect(),
            further: field("further").parts().cloned().collect(),
            text: text("text"),
        }
    }

    /// Its annotation asks for something other than numbers and arrays of them.
    pub fn is_other_than_numbers(&self) -> bool {
        self.source == "annotation" && self.kinds.iter().all(|it| it == "str" || it == "bool")
    }

    /// Its annotation lists all that it may be given, or names a type whose values are its choices.
    pub fn is_closed(&self) -> bool {
        self.source == "annotation" && self.kinds.is_empty()
    }

    pub fn is(&self, kind: &str) -> bool {
        self.kinds.iter().any(|it| it == kind)
    }
}

impl Signature {
    pub fn read(described: &Value) -> Self {
        let parameters = described.field("parameters").into_iter().flat_map(|it| it.plain().parts());
        let text = described.field("text").and_then(Value::as_text).unwrap_or_default().into();
        Self { parameters: parameters.map(Parameter::read).collect(), text }
    }

    /// A keyword that it has not heard of is one of the function's `**kwargs`.
    pub fn position(&mut self, name: &str) -> usize {
        self.parameters.iter().position(|it| it.name == name).unwrap_or_else(|| {
            self.parameters.push(Parameter { name: name.into(), ..Parameter::default() });
            self.parameters.len() - 1
        })
    }

    /// It may be shorter than the parameters, once further calls have added to those.
    pub fn bind(&mut self, call: &Call) -> Arguments {
        let positions = (0..self.parameters.len()).filter(|&at| self.parameters[at].has_position);
        let mut given = Vec::from_iter(positions.zip(&call.args));
        given.extend(call.keywords.iter().map(|(name, value)| (self.position(name), value)));
        let mut arguments = vec![None; self.parameters.len()];
        given.into_iter().for_each(|(at, value)| arguments[at] = Some(value.clone()));
        arguments
    }

    /// How many of the first parameters go by position. None if one of those is left out.
    pub fn positional(&self, is_given: impl Fn(usize) -> bool) -> Option<usize> {
        let last = (0..self.parameters.len()).rfind(|&at| self.parameters[at].is_positional && is_given(at));
        let count = last.map_or(0, |at| at + 1);
        let is_missing = |(at, it): (usize, &Parameter)| (at < count || it.is_required) && !is_given(at);
        (!self.parameters.iter().enumerate().any(is_missing)).then_some(count)
    }

    pub fn call(&self, callee: usize, arguments: &Arguments) -> Option<Call> {
        let count = self.positional(|at| arguments[at].is_some())?;
        let named = self.parameters.iter().zip(arguments).skip(count);
        let keywords = named.filter_map(|(it, value)| Some((it.name.as_str().into(), value.clone()?))).collect();
        Some(Call { callee, args: arguments[..count].iter().flatten().cloned().collect(), keywords, ..Call::default() })
    }
}

/// Where a parameter stands among a call's values.
pub fn place(arguments: &Arguments, parameter: usize) -> usize {
    arguments[..parameter].iter().flatten().count()
}
