//! How two outcomes of one call differ, and whether that is more than rounding.

use morphcheck::results::FailureKind;
use morphcheck::words::counted;
use morphcheck_discover::{is_accident, what_it_did};
use morphcheck_formula::formula::{Mismatch, agree, mismatch};
use morphcheck_formula::{Call, Fault, Halt, Tolerance};
use morphcheck_run::guided::spots::{self, Path};
use morphcheck_value::{Value, class_name, shape_text};

use crate::observation::{ITEMS, Outcome, PRIVATE, class_of, items_of, raised_by};

/// What a difference lies in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seat {
    /// The result, or what came in its place.
    Outcome,
    /// An argument afterwards, by its place among the call's values.
    Argument(usize),
    /// Whether the result is that argument itself.
    Alias(usize),
    /// The bases of the exception that both raise.
    Base,
}

impl Seat {
    pub fn argument(self) -> Option<usize> {
        match self {
            Self::Argument(at) | Self::Alias(at) => Some(at),
            Self::Outcome | Self::Base => None,
        }
    }

    pub fn is_alias(self) -> bool {
        matches!(self, Self::Alias(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Aspect {
    Value,
    Shape,
    Exception,
    Argument,
    Type,
    Dtype,
}

impl Aspect {
    pub fn name(self) -> &'static str {
        ["value", "shape", "exception", "argument", "type", "dtype"][self as usize]
    }
}

/// Differences with unlike symptoms are never the same one. The gravest come first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symptom {
    pub old_refused: bool,
    /// So did the new version, in another way.
    pub both_refused: bool,
    pub aspect: Aspect,
    /// The two types, or what each did in place of answering.
    pub detail: String,
}

impl Symptom {
    /// Of those that are alike in this, only a few are reported.
    pub fn rank(&self) -> (bool, bool, Aspect) {
        (self.old_refused, self.both_refused, self.aspect)
    }
}

#[derive(Clone, Debug)]
pub struct Difference {
    pub symptom: Symptom,
    /// What differs there, if the symptom says only that an argument does.
    pub aspect: Aspect,
    pub message: String,
    pub seat: Seat,
    /// The Python that gets the part which differs from `{}`, and that part in each version.
    pub place: String,
    pub parts: [Value; 2],
    pub largest: Option<f64>,
}

#[derive(Default)]
pub struct Judgement {
    pub differences: Vec<Difference>,
    /// The largest difference that is rounding.
    pub rounding: Option<f64>,
    /// Why it can't be said that the two are the same.
    pub open: Option<String>,
}

/// Gives the old version's outcome for a call with nudged arguments.
pub type Again<'a> = &'a mut dyn FnMut(Call) -> Result<Outcome, Halt>;

#[derive(Clone, Copy)]
pub struct Rules {
    pub tolerance: Tolerance,
    /// The versions are in two languages, whose types can't be the same.
    pub is_across_languages: bool,
    /// They are of one function, so that a class has one name in both.
    pub is_one_function: bool,
}

struct Leaf {
    /// In the old version's value.
    path: Path,
    place: String,
    parts: [Value; 2],
}

/// Sets two values side by side, down to parts that are numbers, texts, arrays or flat lists.
struct Walk {
    rules: Rules,
    leaves: Vec<Leaf>,
    /// The first of each aspect.
    found: Vec<Difference>,
    open: Option<String>,
}

/// A class goes without its module, which may differ between the versions.
pub fn type_name(value: &Value) -> String {
    let name = match value {
        _ if let Some(class) = class_of(value) => class.trim_matches(['<', '>']),
        Value::Record(record) if let Some(class) = &record.class => class_name(class),
        Value::Object(object) => object.name(),
        _ => morphcheck_formula::formula::type_name(value),
    };
    name.into()
}

fn shape(value: &Value) -> Option<Vec<usize>> {
    let is_numbers = value.as_object().is_none_or(|it| it.is_plain());
    value.numbers().ok().filter(|_| is_numbers).map(|it| it.shape().to_vec())
}

fn difference(aspect: Aspect, detail: String, message: String, place: &str, parts: [&Value; 2]) -> Difference {
    let symptom = Symptom { old_refused: false, both_refused: false, aspect, detail };
    Difference {
        symptom,
        aspect,
        message,
        seat: Seat::Outcome,
        place: place.into(),
        parts: parts.map(Value::clone),
        largest: None,
    }
}

/// Whether two objects hold the same values in private, under whatever names.
fn is_same_state(old: &Value, new: &Value) -> bool {
    let is_same = |a: &Value, b: &Value| {
        agree([a, b], &Call::default(), &Tolerance::default(), |_| Ok::<_, ()>(None)) == Ok(true)
    };
    let Value::Record(fields) = old else { return true };
    let is_kept = |(name, own): &(Value, Value)| match name.as_text().and_then(|it| new.field(it)) {
        Some(other) => is_same(own, other),
        None => new.parts().any(|other| is_same(own, other)),
    };
    fields.fields.iter().all(is_kept)
}

impl Walk {
    fn note(&mut self, aspect: Aspect, detail: String, message: String, place: &str, parts: [&Value; 2]) {
        if self.found.iter().all(|it| it.aspect != aspect) {
            self.found.push(difference(aspect, detail, message, place, parts));
        }
    }

    fn note_names(&mut self, aspect: Aspect, [old, new]: [String; 2], place: &str, parts: [&Value; 2]) {
        self.note(
            aspect,
            format!("{old} {new}"),
            format!("the {} was {old}, and is {new}", aspect.name()),
            place,
            parts,
        );
    }

    fn objects(&mut self, [old, new]: [&Value; 2], path: &[usize], place: &str) {
        let Value::Record(record) = old else { return };
        for (at, (key, own)) in record.fields.iter().enumerate().skip(1) {
            let part = key.as_text().unwrap_or_default();
            match new.field(part) {
                Some(other) if part == PRIVATE && !is_same_state(own, other) => {
                    self.open = Some(format!(
                        "what a {} holds in private differs, which only using it could judge",
                        type_name(old)
                    ))
                }
                _ if part == PRIVATE => {}
                Some(other) => self.values([own, other], &[path, &[2 * at + 1]].concat(), &part.replace("{}", place)),
                None if class_of(old) == class_of(new) && raised_by(own).is_none() => {
                    let missing = Value::record([(crate::observation::RAISES, Value::text("AttributeError"))]);
                    let what = if part.starts_with(ITEMS) { "items" } else { part };
                    let message =
                        format!("a {} no longer has {}", type_name(old), what.replace("{}", "").replace("()", ""));
                    self.note(Aspect::Value, part.into(), message, &part.replace("{}", place), [own, &missing]);
                }
                None => {}
            }
        }
    }

    fn values(&mut self, [old, new]: [&Value; 2], path: &[usize], place: &str) {
        let (names, sides) = ([old, new].map(type_name), [old, new]);
        if raised_by(old).or(raised_by(new)).is_some() {
            let message = "reading it raises an error in one version, or another error".to_owned();
            if old != new {
                self.note(Aspect::Value, String::new(), message, place, sides)
            }
            return;
        }
        if names[0] != names[1] && !self.rules.is_across_languages {
            self.note_names(Aspect::Type, names.clone(), place, sides);
        }
        let within = |at: usize| [path, &[at]].concat();
        let is_flat = |it: &Value| it.parts().all(|it| matches!(it, Value::Float(_)));
        match (old.plain(), new.plain()) {
            _ if class_of(old).and(class_of(new)).is_some() => self.objects(sides, path, place),
            _ if let Some((part, items)) = items_of(old) => {
                self.values([items, new], &within(3), &part.replace("{}", place))
            }
            _ if let Some((_, items)) = items_of(new) => self.values([old, items], path, &format!("list({place})")),
            _ if class_of(old).or(class_of(new)).is_some() => {}
            (Value::List(a) | Value::Tuple(a), Value::List(b) | Value::Tuple(b)) if a.len() != b.len() => {
                let message = format!("it had {}, and has {}", counted(a.len() as u64, "item"), b.len());
                self.note(Aspect::Value, String::new(), message, place, sides)
            }
            (Value::List(a) | Value::Tuple(a), Value::List(b) | Value::Tuple(b)) if !(is_flat(old) && is_flat(new)) => {
                let pairs = a.iter().zip(b.iter()).enumerate();
                pairs.for_each(|(at, (a, b))| self.values([a, b], &within(at), &format!("{place}[{at}]")));
            }
            // C's several outputs have names, and Python's have places.
            (Value::Tuple(_), Value::Record(_)) | (Value::Record(_), Value::Tuple(_))
                if self.rules.is_across_languages =>
            {
                self.values([&Value::tuple(old.parts().cloned()), &Value::tuple(new.parts().cloned())], path, place)
            }
            (Value::Record(a), Value::Record(b))
                if old.as_object().is_none()
                    && a.class.is_none()
                    && a.fields.len() == b.fields.len()
                    && a.fields.iter().all(|it| b.get(&it.0).is_some()) =>
            {
                for (at, (key, own)) in a.fields.iter().enumerate() {
                    self.values([own, b.get(key).unwrap_or(own)], &within(2 * at + 1), &format!("{place}[{key:+}]"));
                }
            }
            _ => self.leaf(sides, names[0] == names[1], path, place),
        }
    }

    fn leaf(&mut self, sides: [&Value; 2], is_same_type: bool, path: &[usize], place: &str) {
        let form =
            |it: &Value| it.as_object().map(|it| it.form.clone()).or(it.as_array().map(|it| it.dtype().name().into()));
        if let [Some(old), Some(new)] = sides.map(form)
            && old != new
            && is_same_type
        {
            self.note_names(Aspect::Dtype, [old, new], place, sides);
        }
        match sides.map(shape) {
            [Some(old), Some(new)] if old != new => {
                let message = format!("the shape was {}, and is {}", shape_text(&old), shape_text(&new));
                self.note(Aspect::Shape, String::new(), message, place, sides)
            }
            // Of None and a number, say, the types have said all.
            [old, new] if !is_same_type && (old.is_none() || new.is_none()) && !self.rules.is_across_languages => {}
            _ => self.leaves.push(Leaf { path: path.into(), place: place.into(), parts: sides.map(Value::clone) }),
        }
    }
}

/// `part` takes what is compared from an outcome.
fn values(
    sides: [&Value; 2],
    call: &Call,
    rules: Rules,
    again: Again,
    part: &dyn Fn(&Outcome) -> Option<&Value>,
) -> Result<Judgement, Halt> {
    if sides[0] == sides[1] && !sides[0].has_object(&|it| it.equality == morphcheck_value::Equality::Opaque) {
        return Ok(Judgement::default());
    }
    let mut walk = Walk { rules, leaves: Vec::new(), found: Vec::new(), open: None };
    walk.values(sides, &[], "{}");
    let mut unequal: Vec<(&Leaf, Mismatch)> = Vec::new();
    for leaf in &walk.leaves {
        match mismatch(leaf.parts.each_ref()) {
            Ok(found) => unequal.extend(found.map(|it| (leaf, it))),
            Err(cause) => walk.open = Some(cause),
        }
    }
    // An object's text shows its numbers, and so their rounding.
    if unequal.iter().any(|it| it.1.largest.is_some()) {
        unequal.retain(|it| !it.0.place.starts_with("repr(") && !it.0.place.starts_with("str("));
    }
    let size = |it: &(&Leaf, Mismatch)| it.1.largest.unwrap_or(f64::INFINITY);
    let mut judgement = Judgement { differences: walk.found, rounding: None, open: walk.open };
    let Some((leaf, worst)) = unequal.iter().rev().max_by(|a, b| size(a).total_cmp(&size(b))) else {
        return Ok(judgement);
    };
    let [old, new] = [0, 1].map(|side| Value::tuple(unequal.iter().map(|it| it.0.parts[side].clone())));
    let nudged = |call| {
        let outcome = again(call)?;
        let parts = part(&outcome)
            .and_then(|whole| unequal.iter().map(|it| spots::get(whole, &it.0.path)).collect::<Option<Vec<_>>>());
        Ok::<_, Halt>(parts.map(Value::tuple))
    };
    if agree([&old, &new], call, &rules.tolerance, nudged)? {
        judgement.rounding = Some(worst.largest.unwrap_or(0.0));
    } else if judgement.differences.iter().all(|it| it.aspect != Aspect::Value) {
        let message = worst.summary.replace("; a NaN fails every comparison", "");
        let found = difference(Aspect::Value, String::new(), message, &leaf.place, leaf.parts.each_ref());
        judgement.differences.push(Difference { largest: worst.largest, ..found });
    }
    Ok(judgement)
}

fn deed(fault: &Fault) -> String {
    fault.raised.clone().filter(|_| fault.kind == FailureKind::Exception).unwrap_or(fault.kind.name().into())
}

fn failure([old, new]: [&Outcome; 2]) -> Option<Difference> {
    let deeds = [old, new].map(|it| it.fault().map(deed));
    // Whether time or memory ends first is chance, and so is where an argument of the wrong type gives way.
    let is_in_a_lambda =
        |it: &Fault| it.traceback.rsplit_once("  File ").is_some_and(|it| it.1.starts_with("\"<string>"));
    let stumbles = |it: &Fault| {
        (is_accident(it) || is_in_a_lambda(it)) && ["TypeError", "AttributeError"].contains(&deed(it).as_str())
    };
    let both_stumble = [old, new].iter().all(|it| it.fault().is_some_and(stumbles));
    (deeds[0] != deeds[1] && !both_stumble && !(old.is_slow() && new.is_slow())).then_some(())?;
    let said = [old, new].map(|it| it.fault().map_or("returned".into(), |it| format!("{:.200}", what_it_did(it))));
    let message = format!("the old version {}\nthe new version {}", said[0], said[1]);
    let mut found = difference(
        Aspect::Exception,
        format!("{deeds:?}"),
        message,
        "{}",
        [old, new].map(|it| it.result().unwrap_or(&Value::None)),
    );
    found.symptom.old_refused = old.fault().is_some();
    found.symptom.both_refused = old.fault().and(new.fault()).is_some();
    Some(found)
}

/// Both versions raise `name`, which a handler for `base` no longer catches.
pub fn lost_base(name: &str, base: &str) -> Difference {
    let message = format!("both raise {name}, which is no longer a kind of {base}");
    let found = difference(Aspect::Exception, base.into(), message, "{}", [&Value::text(base), &Value::None]);
    let symptom = Symptom { old_refused: true, both_refused: true, ..found.symptom };
    Difference { symptom, seat: Seat::Base, ..found }
}

/// None if one of the two calls was not made.
pub fn judge(outcomes: [&Outcome; 2], call: &Call, rules: Rules, again: Again) -> Result<Option<Judgement>, Halt> {
    let [
        Outcome::Returned { result: old, after: olds, before: old_before, alias: old_alias },
        Outcome::Returned { result: new, after: news, before: new_before, alias: new_alias },
    ] = outcomes
    else {
        let were_made = !outcomes.iter().any(|it| matches!(it, Outcome::Unmade(_)));
        return Ok(
            were_made.then(|| Judgement { differences: Vec::from_iter(failure(outcomes)), ..Judgement::default() })
        );
    };
    let mut whole = values([old, new], call, rules, again, &Outcome::result)?;
    if let Some(at) = old_alias.xor(*new_alias).filter(|_| whole.differences.is_empty() && !rules.is_across_languages) {
        let side = if old_alias.is_some() { "old" } else { "new" };
        let message = format!(
            "only the {side} version returns this argument itself, so that a change to one is a change to both"
        );
        let parts = [old_alias, new_alias].map(|it| Value::Bool(it.is_some()));
        let found = difference(Aspect::Argument, "alias".into(), message, "(result is {})", parts.each_ref());
        whole.differences.push(Difference { seat: Seat::Alias(at), ..found });
    }
    // Whether C writes to its input is for its `args` to say.
    for (at, sides) in olds.iter().zip(news).enumerate().filter(|_| !rules.is_across_languages) {
        let own = values(sides.into(), call, rules, again, &|it| {
            if let Outcome::Returned { after, .. } = it { after.get(at) } else { None }
        })?;
        // An object that each version makes in its own way is its constructor's difference.
        let before = match old_before.get(at).zip(new_before.get(at)) {
            Some(sides) if own.open.is_some() || !own.differences.is_empty() => {
                values(sides.into(), call, rules, &mut |_| Ok(Outcome::Unmade(String::new())), &|_| None)?
            }
            _ => Judgement::default(),
        };
        let changed =
            own.differences.into_iter().find(|it| before.differences.iter().all(|other| other.aspect != it.aspect));
        whole.differences.extend(changed.map(|it| {
            let symptom = Symptom { aspect: Aspect::Argument, detail: at.to_string(), ..it.symptom };
            Difference { symptom, seat: Seat::Argument(at), ..it }
        }));
        whole.open = whole.open.or(own.open);
        whole.rounding = whole.rounding.into_iter().chain(own.rounding).reduce(f64::max);
    }
    Ok(Some(whole))
}
