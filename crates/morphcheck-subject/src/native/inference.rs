//! The `args` that a prototype stands for.
//!
//! Types say what is a number, an input or an object. Which integer is the size of which array only names can say, so
//! those count where they are the usual ones; anything else is left to the formula, or refused.

use morphcheck_formula::{Problem, Setting};
use serde_json::{Value as Json, json};

use super::keys::{CHANNEL_AXIS, STRING};
use super::types::{Declaration, Passing, Prototype, Type};

const INPUTS: [&str; 4] = ["in", "input", "src", "source"];
const OUTPUTS: [&str; 5] = ["out", "output", "dst", "dest", "destination"];
/// In order of precedence: `num_rows` is a height.
const MEASURE_WORDS: [(&str, &[&str]); 7] = [
    ("stride-bytes", &["pitch", "linesize"]),
    ("stride", &["stride"]),
    ("width", &["width", "w", "cols", "ncols", "columns"]),
    ("height", &["height", "h", "rows", "nrows"]),
    ("depth", &["depth"]),
    ("channels", &["channels", "nchannels"]),
    ("length", &["length", "len", "size", "count", "n", "num", "nbytes"]),
];
/// These don't change which size a name means.
const FILLERS: [&str; 16] = [
    "n", "num", "of", "byte", "bytes", "image", "img", "elements", "items", "samples", "values", "points", "data",
    "buf", "buffer", "row",
];

const BYTES: [&str; 3] = ["byte", "bytes", "nbytes"];
/// With one of these beside it, the length of a `void *` may count elements.
const ELEMENT_WORDS: [&str; 6] = ["size", "elemsize", "itemsize", "nmemb", "type", "dtype"];

/// A function with one of these in its name seldom writes as many elements as it reads: for any array, and for an image.
const RESIZING: [&str; 26] = [
    "sum",
    "mean",
    "average",
    "variance",
    "min",
    "max",
    "minmax",
    "dot",
    "norm",
    "count",
    "histogram",
    "upsample",
    "downsample",
    "resample",
    "decimate",
    "resize",
    "rfft",
    "diff",
    "encode",
    "decode",
    "compress",
    "decompress",
    "uncompress",
    "pack",
    "unpack",
    "pad",
];
const RESHAPING: [&str; 9] = ["transpose", "rotate", "rot", "scale", "pool", "crop", "to", "gray", "grey"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Input,
    Output,
    InOut,
    /// An output of one number.
    Number,
    Scalar,
    /// A measure of the array at this position.
    Size(usize, &'static str),
}

/// The words of `srcWidth`, `src_width` or `n1`.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut last) = (String::new(), '_');
    for letter in name.chars() {
        if (letter.is_uppercase() && last.is_lowercase()) || letter.is_numeric() != last.is_numeric() {
            spaced.push('_');
        }
        spaced.extend(letter.to_lowercase());
        last = letter;
    }
    spaced.split('_').filter(|it| !it.is_empty()).map(String::from).collect()
}

fn has_word(name: &str, among: &[&str]) -> bool {
    words(name).iter().any(|it| among.contains(&it.as_str()))
}

/// A pointer to numbers or to structs, which says nothing of how many there are.
fn is_raw(parameter: &Declaration) -> bool {
    parameter.passing == Passing::Pointer && (parameter.kind == Type::Void || parameter.kind.plain_size().is_some())
}

fn is_numbers(parameter: &Declaration) -> bool {
    parameter.kind == Type::Void || parameter.kind.innermost_dtype().is_some()
}

struct Inference<'a> {
    function: &'a str,
    parameters: &'a [Declaration],
    roles: Vec<Role>,
    /// What the prototype leaves open, where the roles are only a guess.
    doubts: Vec<String>,
}

pub fn args(prototype: &Prototype, function: &str) -> Result<Setting, Problem> {
    let mut inference =
        Inference { function, parameters: &prototype.parameters, roles: Vec::new(), doubts: Vec::new() };
    for at in 0..prototype.parameters.len() {
        let role = inference.role(at, &prototype.result);
        inference.roles.push(role);
    }
    for at in 0..prototype.parameters.len() {
        inference.roles[at] = inference.size(at).unwrap_or(inference.roles[at]);
    }
    // What has a default and can't be passed is left to that.
    let is_left_out =
        |it: &&Declaration| it.has_default && (it.kind.obstacle().is_some() || it.passing == Passing::Pointer);
    let count = prototype.parameters.iter().position(|it| is_left_out(&it)).unwrap_or(prototype.parameters.len());
    let args = Setting::from(Json::from_iter((0..count).map(|at| inference.arg(at))));
    match inference.doubts.first() {
        None => Ok(args),
        Some(doubt) => Err(Problem::new(format!("the prototype of `{function}` doesn't say {doubt}"))
            .help(format!("list its parameters; this is a start: args = {args}"))),
    }
}

impl Inference<'_> {
    fn name(&self, at: usize) -> String {
        Some(self.parameters[at].name.clone()).filter(|it| !it.is_empty()).unwrap_or(format!("p{}", at + 1))
    }

    fn role(&mut self, at: usize, result: &Declaration) -> Role {
        let (own, all) = (&self.parameters[at], self.parameters);
        let is_input = |it: &Declaration| it.scalar().is_none() && (!it.is_writable || has_word(&it.name, &INPUTS));
        let has_input = all.iter().any(is_input);
        match () {
            () if own.scalar().is_some() => Role::Scalar,
            () if is_input(own) => Role::Input,
            () if is_raw(own)
                && own.kind.dtype().is_some_and(|it| it.size() > 2)
                && has_word(&own.name, MEASURE_WORDS[6].1) =>
            {
                self.doubts.push(format!("whether the size in `{}` is only written, or also read", self.name(at)));
                Role::Number
            }
            () if has_word(&own.name, &OUTPUTS) => Role::Output,
            // One number or struct, for a second result.
            () if own.passing == Passing::Reference && own.kind.dtype().is_some() && has_input => Role::Output,
            () if !is_raw(own) || !is_numbers(own) || !own.extents.is_empty() => {
                if has_word(&own.name, &["result", "res"]) { Role::Output } else { Role::InOut }
            }
            // As in `f(x, y, n)`, where one size is for both.
            () if has_input && at > 0 && is_raw(&all[at - 1]) && all[at..].iter().any(|it| it.scalar().is_some()) => {
                Role::Output
            }
            () if has_input && all.get(at + 1).is_some_and(|next| is_raw(next) && is_input(next)) => Role::Output,
            () if has_input => {
                let doubt = "is one number, or an array: an \"output\", or \"inout\" if it is read too";
                self.doubts.push(format!("whether `{}` {doubt}", self.name(at)));
                Role::Number
            }
            () if all.iter().any(|it| it.is_writable && has_word(&it.name, &OUTPUTS)) => Role::Input,
            () if result.kind == Type::Void || result.passing == Passing::Pointer => Role::InOut,
            () if result.scalar().is_some_and(|it| it.is_float()) => Role::Input,
            () => {
                self.doubts
                    .push(format!("whether `{}`, which isn't const, is an \"input\" or \"inout\"", self.name(at)));
                Role::InOut
            }
        }
    }

    fn is_read(&self, at: usize) -> bool {
        matches!(self.roles[at], Role::Input | Role::InOut)
    }

    /// The parameter that has this measure of an array.
    fn sizer(&self, array: usize, measure: &str) -> Option<usize> {
        self.roles.iter().position(|it| matches!(it, Role::Size(of, own) if *of == array && *own == measure))
    }

    /// The words that say which size this is: `srclen` has two, and `size_in_bytes` says nothing of an input.
    fn size_words(&self, at: usize) -> Vec<String> {
        let mut own = words(&self.parameters[at].name);
        if own.ends_with(&["in".into(), "bytes".into()]) && own.len() > 2 {
            own.truncate(own.len() - 2);
        }
        let is_array = |name: &&str| {
            INPUTS.contains(name)
                || OUTPUTS.contains(name)
                || self.parameters.iter().any(|it| is_raw(it) && it.name == *name)
        };
        let array = |word: &str| {
            let prefix = ["len", "length", "size"].iter().filter_map(|it| word.strip_suffix(it)).find(is_array);
            prefix.filter(|it| !it.is_empty()).map(String::from)
        };
        match &own[..] {
            [word] if let Some(array) = array(word) => vec![array, "length".into()],
            _ => own,
        }
    }

    /// Whether the length at this position counts the bytes of its array.
    fn counts_bytes(&mut self, at: usize, array: usize) -> bool {
        if has_word(&self.name(at), &BYTES) {
            return true;
        }
        let is_untyped = self.parameters[array].kind == Type::Void;
        let is_element_size =
            |other: usize| self.roles[other] == Role::Scalar && has_word(&self.name(other), &ELEMENT_WORDS);
        if is_untyped && (0..self.roles.len()).any(is_element_size) {
            self.doubts.push(format!("whether `{}` counts bytes, or elements as \"length\" does", self.name(at)));
        }
        is_untyped
    }

    fn size(&self, at: usize) -> Option<Role> {
        let own = &self.parameters[at];
        let dtype = own.scalar().filter(|it| !it.is_float() && it.size() > 1 && matches!(own.kind, Type::Number(_)))?;
        let mut rest = self.size_words(at);
        let named = MEASURE_WORDS.iter().find(|(_, own)| rest.iter().any(|it| own.contains(&it.as_str())));
        let previous =
            at.checked_sub(1).filter(|&it| is_raw(&self.parameters[it]) && self.parameters[it].extents.is_empty());
        let Some(&(mut measure, spellings)) = named else {
            // A `size_t` after a pointer is its length by any name, and so is `nx` after `x`.
            let is_length = |&array: &usize| {
                let is_its_count = own.name == format!("n{}", self.parameters[array].name) || own.name == "m";
                let is_numbers = is_numbers(&self.parameters[array]) && self.parameters[array].kind != Type::Char;
                let is_unmeasured = self.parameters[at + 1..].iter().all(|it| !has_word(&it.name, MEASURE_WORDS[6].1));
                // After a text, it is as often a position.
                let may_be = is_numbers || own.name.ends_with("len");
                is_its_count || ((dtype.size() == 8 || own.name.is_empty()) && may_be && is_unmeasured)
            };
            return previous.filter(|&it| self.is_read(it)).filter(is_length).map(|array| Role::Size(array, "length"));
        };
        if measure == "stride" && has_word(&own.name, &BYTES) {
            measure = "stride-bytes";
        }
        rest.retain(|it| !spellings.contains(&it.as_str()));
        let is_flat = |it: &Declaration| {
            matches!(&it.kind, Type::Vector(item) if item.dtype().is_some()) || matches!(it.passing, Passing::Span(_))
        };
        let has_it = |it: &Declaration| (is_raw(it) && it.extents.is_empty()) || (measure != "length" && is_flat(it));
        let arrays = || (0..self.parameters.len()).filter(|&it| has_it(&self.parameters[it]));
        let is_named = |&array: &usize| !rest.is_empty() && rest.iter().all(|it| words(&self.name(array)).contains(it));
        let is_all =
            |among: &[&str]| rest.iter().all(|it| among.contains(&it.as_str()) || FILLERS.contains(&it.as_str()));
        // A pointer to one struct of options may come first.
        let first = || arrays().filter(|&it| self.is_read(it)).min_by_key(|&it| !is_numbers(&self.parameters[it]));
        let array = match arrays().find(is_named) {
            Some(array) => array,
            None if is_all(&[]) => match first() {
                Some(first) if self.sizer(first, measure).is_none() => first,
                _ => previous.or(arrays().find(|&it| self.roles[it] == Role::Output).filter(|_| first().is_none()))?,
            },
            None if is_all(&INPUTS) => first()?,
            None if is_all(&OUTPUTS) || is_all(&["new", "target"]) => {
                arrays().find(|&it| self.roles[it] == Role::Output)?
            }
            None => return None,
        };
        let has = |words| self.parameters.iter().any(|it| has_word(&it.name, words));
        let is_image = has(MEASURE_WORDS[2].1) && has(MEASURE_WORDS[3].1);
        if measure == "stride" && self.parameters[array].kind == Type::Void {
            measure = "stride-bytes";
        }
        // Beside a length, a lone `width` is a window's, and a `stride` a step.
        let fits = if measure == "length" {
            !is_image || is_named(&array)
        } else {
            is_image || (measure == "width" && !has(MEASURE_WORDS[6].1) && is_raw(&self.parameters[array]))
        };
        (fits && self.sizer(array, measure).is_none()).then_some(Role::Size(array, measure))
    }

    /// An output's own sizes are the formula's to give.
    fn shape(&self, at: usize) -> Option<Json> {
        let axes = ["length", "depth", "height", "width"].map(|it| self.sizer(at, it).map(|it| self.name(it)));
        let is_image = axes[3].is_some() && axes[2].is_some();
        let axes = axes.into_iter().flatten().chain(is_image.then(|| CHANNEL_AXIS.into()));
        Some(Vec::from_iter(axes)).filter(|it| !it.is_empty()).map(Json::from)
    }

    /// An output with no sizes of its own.
    fn like_input(&mut self, at: usize, input: usize) -> Json {
        let (name, all) = (self.name(at), || self.parameters.iter().zip(&self.roles));
        let resizes = |it: &Declaration| {
            let words = [MEASURE_WORDS[2].1, MEASURE_WORDS[3].1, &["factor", "ratio", "zoom", "ow", "oh"]].concat();
            it.scalar().is_some_and(|it| !it.is_float())
                && has_word(&it.name, &words)
                && !has_word(&it.name, &["kernel", "window", "filter", "k"])
        };
        if let Some((other, _)) = all().find(|(it, role)| **role == Role::Scalar && resizes(it)) {
            self.doubts.push(format!("whether `{}` changes the size of `{name}`", other.name));
        }
        let function = self.function.rsplit("::").next().unwrap_or_default().replace("To", "_to_");
        let is_image = self.sizer(input, "height").is_some();
        let is_filter =
            has_word(&function, &["filter", "blur", "moving", "running", "rolling", "prefix", "cumulative"]);
        if !is_filter && (has_word(&function, &RESIZING) || (is_image && has_word(&function, &RESHAPING))) {
            self.doubts.push(format!("how large `{name}` is; give it a `shape`, unless it has the input's"));
        }
        let stride = |array| self.sizer(array, "stride").or(self.sizer(array, "stride-bytes"));
        let is_inputs_own =
            |it: usize| has_word(&self.name(it), &INPUTS) || has_word(&self.name(it), &[&self.name(input)]);
        match stride(at).is_none() && stride(input).is_some_and(is_inputs_own) {
            true => json!({ "output": name, "shape": ["height", "width", CHANNEL_AXIS] }),
            false => json!({ "output": name }),
        }
    }

    fn arg(&mut self, at: usize) -> Json {
        let (own, name) = (&self.parameters[at], self.name(at));
        let is_sized = |at| ["length", "width"].iter().any(|it| self.sizer(at, it).is_some());
        let is_sequence =
            |it: &Declaration| matches!(it.kind, Type::Vector(_) | Type::Array(..) | Type::String) || it.is_address();
        let first = (0..self.roles.len()).find(|&it| self.is_read(it) && is_sequence(&self.parameters[it]));
        let role = match self.roles[at] {
            Role::Size(array, measure) if self.is_read(array) || measure.starts_with("stride") => {
                let measure =
                    if measure == "length" && self.counts_bytes(at, array) { "length-bytes" } else { measure };
                return json!(if Some(array) == first {
                    measure.into()
                } else {
                    format!("{}.{measure}", self.name(array))
                });
            }
            Role::Scalar | Role::Size(..) => return json!({ "scalar": name }),
            Role::Number => return json!({ "output": name, "shape": [] }),
            Role::Input => "input",
            Role::InOut => "inout",
            Role::Output => "output",
        };
        let sized = (0..self.roles.len()).find(|&it| self.is_read(it) && is_sized(it));
        // As in `f(a, b, n)`, or `f(in, n, out)`.
        let shares_length = |other| self.sizer(other, "length").is_some_and(|length| at < length || role == "output");
        let doubt = match () {
            () if !own.extents.is_empty() => return json!({ role: name, "shape": own.extents }),
            () if role == "output"
                && let Some(shape) = self.shape(at) =>
            {
                return json!({ role: name, "shape": shape });
            }
            () if !is_raw(own) || is_sized(at) => return json!({ role: name }),
            () if !is_numbers(own) => {
                match sized.filter(|&it| self.parameters[it].kind == own.kind && shares_length(it)) {
                    Some(other) => return json!({ role: name, "shape": format!("{}.length", self.name(other)) }),
                    None => return json!({ role: name }),
                }
            }
            () if own.kind == Type::Char && role != "output" && !sized.is_some_and(shares_length) => {
                return json!({ role: name });
            }
            () if own.kind == Type::Char && role == "output" => {
                self.doubts.push(format!("how long `{name}` may become"));
                return json!({ role: name, "dtype": STRING, "shape": "length + 1" });
            }
            () if let Some(array) = sized.filter(|_| sized == first && role == "output") => {
                return self.like_input(at, array);
            }
            () if sized.is_some() && sized == first => return json!(role),
            () => format!("how many elements `{name}` has"),
        };
        self.doubts.push(doubt);
        json!({ role: name })
    }
}
