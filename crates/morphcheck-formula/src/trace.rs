//! What a call did inside its subject: the code that it ran, and the values that this compared.

use morphcheck_value::Value;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    /// Each probe that was passed, and how often.
    pub hits: Vec<(u64, u32)>,
    pub comparisons: Vec<Operands>,
    /// Those of the source that the worker has not told before.
    pub constants: Vec<Value>,
    /// The call was broken off after too many steps.
    pub is_cut: bool,
}

/// What one comparison in the source was given during a call.
#[derive(Clone, Debug, PartialEq)]
pub struct Operands {
    pub site: u64,
    /// How often the two were equal.
    pub matches: u32,
    /// Some of the pairs that were not, the nearest first.
    pub pairs: Vec<[Value; 2]>,
    /// The width of C's integers, which come as if they were signed. Python's have none.
    pub bits: u32,
}

impl Trace {
    /// As a host sends it.
    pub fn from_value(value: &Value) -> Option<Self> {
        let [hits, comparisons, constants, is_cut] = value.as_sequence()? else { return None };
        let operands = |value: &Value| {
            let [site, matches, bits, pairs @ ..] = value.as_sequence()? else { return None };
            let (site, matches, bits) = (site.as_int()? as u64, matches.as_int()? as u32, bits.as_int()? as u32);
            Some(Operands { site, matches, bits: bits.min(64), pairs: pairs.as_chunks().0.to_vec() })
        };
        let hit = |[probe, count]: &[Value; 2]| Some((probe.as_int()? as u64, count.as_int()? as u32));
        Some(Self {
            hits: hits.as_sequence()?.as_chunks().0.iter().map(hit).collect::<Option<_>>()?,
            comparisons: comparisons.parts().map(operands).collect::<Option<_>>()?,
            constants: constants.parts().cloned().collect(),
            is_cut: *is_cut == Value::Bool(true),
        })
    }

    pub fn to_value(&self) -> Value {
        let number = |number: u64| Value::Int(number.into());
        let operands = |it: &Operands| {
            let head = [it.site, it.matches.into(), it.bits.into()].map(number);
            Value::tuple(head.into_iter().chain(it.pairs.as_flattened().iter().cloned()))
        };
        Value::tuple([
            Value::list(self.hits.iter().flat_map(|&(probe, count)| [probe, count.into()].map(number))),
            Value::tuple(self.comparisons.iter().map(operands)),
            Value::tuple(self.constants.iter().cloned()),
            Value::Bool(self.is_cut),
        ])
    }
}
