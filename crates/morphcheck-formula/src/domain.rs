//! What a field of application adds to morphcheck.

use crate::built::Kind;
use crate::discovery::{Cause, Excuse, Form, Reading, Sketch};
use crate::driver::{Driver, Simulator};
use crate::figure::{Figure, Scene, plain_figures};
use crate::functions::Function;
use crate::inputs::{CORE_KINDS, InputKind};
use morphcheck_value::{Array, Value};

#[derive(Clone, Copy)]
pub struct Domain {
    pub functions: &'static [Function],
    pub drivers: &'static [Driver],
    pub input_kinds: &'static [InputKind],
    pub kinds: &'static [Kind],
    /// Python that builds those kinds, run after morphcheck-value's.
    pub python: &'static [&'static str],
    /// Formats in which commands can be given arrays.
    pub formats: &'static [FileFormat],
    /// Catalog files, in TOML.
    pub catalog: &'static [&'static str],
    /// Draws a failing case, if it knows its values.
    pub figures: fn(&Scene) -> Vec<Figure>,
    /// Says what happened in it, a line for each event.
    pub narrative: fn(&Scene) -> Vec<String>,
    /// What moved in it, as an MCAP file.
    pub recording: fn(&Scene) -> Option<Vec<u8>>,
    /// A value of its own as a suite would write it, where that reads better than the value. The second is the other
    /// side, if it is one side of a comparison.
    pub written: fn(&Value, Option<&Value>) -> Option<String>,
    /// What `discover` may give a function.
    pub forms: &'static [Form],
    /// The ways in which a function's arguments may be an object of its own, the likeliest first.
    pub readings: fn(&Sketch) -> Vec<Reading>,
    /// The algorithms that its catalog names.
    pub excuses: &'static [Excuse],
    pub causes: &'static [Cause],
}

impl Domain {
    pub const EMPTY: Self = Self {
        functions: &[],
        drivers: &[],
        input_kinds: &[],
        kinds: &[],
        python: &[],
        formats: &[],
        catalog: &[],
        figures: |_| Vec::new(),
        narrative: |_| Vec::new(),
        recording: |_| None,
        written: |_, _| None,
        forms: &[],
        readings: |_| Vec::new(),
        excuses: &[],
        causes: &[],
    };
}

#[derive(Clone, Copy, Debug)]
pub struct FileFormat {
    pub name: &'static str,
    /// Fails, with a reason to skip the case, where the format would lose something.
    pub write: fn(&Array) -> Result<Vec<u8>, String>,
    /// Reads what a command wrote when it was given `sent`.
    pub read: fn(bytes: &[u8], sent: Option<&Array>) -> Result<Value, String>,
}

/// The core and the domains together.
#[derive(Clone, Copy)]
pub struct Vocabulary(pub &'static [Domain]);

impl std::fmt::Debug for Vocabulary {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} domains", self.0.len())
    }
}

impl Vocabulary {
    pub fn kinds(self) -> impl Iterator<Item = &'static Kind> {
        self.0.iter().flat_map(|domain| domain.kinds)
    }

    /// That of a built object.
    pub fn kind_of(self, value: &Value) -> Option<&'static Kind> {
        value.as_built().and_then(|object| self.kinds().find(|kind| kind.name == object.kind))
    }

    pub fn python(self) -> Vec<&'static str> {
        self.0.iter().flat_map(|domain| domain.python).copied().collect()
    }

    /// Those of the first domain that has any.
    pub fn readings(self, sketch: &Sketch) -> Vec<Reading> {
        self.0.iter().map(|domain| (domain.readings)(sketch)).find(|it| !it.is_empty()).unwrap_or_default()
    }

    pub fn functions(self) -> impl Iterator<Item = &'static Function> {
        crate::functions::built_in().chain(self.0.iter().flat_map(|domain| domain.functions))
    }

    pub fn function(self, name: &str) -> Option<&'static Function> {
        self.functions().find(|function| function.names().any(|other| other == name))
    }

    pub fn drivers(self) -> impl Iterator<Item = &'static Driver> {
        self.0.iter().flat_map(|domain| domain.drivers)
    }

    pub fn driver(self, name: &str) -> Option<&'static Driver> {
        self.drivers().find(|driver| driver.name() == name)
    }

    pub fn simulators(self) -> impl Iterator<Item = (&'static str, Simulator)> {
        self.drivers().flat_map(|driver| driver.simulators).map(|simulator| (simulator.name, *simulator))
    }

    pub fn input_kinds(self) -> impl Iterator<Item = &'static InputKind> {
        CORE_KINDS.iter().chain(self.0.iter().flat_map(|domain| domain.input_kinds))
    }

    /// What no domain draws is drawn as plain data.
    pub fn figures(self, scene: &Scene) -> Vec<Figure> {
        let figures: Vec<_> = self.0.iter().flat_map(|domain| (domain.figures)(scene)).collect();
        if figures.is_empty() { plain_figures(scene) } else { figures }
    }

    pub fn narrative(self, scene: &Scene) -> Vec<String> {
        self.0.iter().flat_map(|domain| (domain.narrative)(scene)).collect()
    }

    pub fn recording(self, scene: &Scene) -> Option<Vec<u8>> {
        self.0.iter().find_map(|domain| (domain.recording)(scene))
    }

    pub fn written(self, value: &Value, other: Option<&Value>) -> Option<String> {
        self.0.iter().find_map(|domain| (domain.written)(value, other))
    }

    /// The catalog's files, in TOML.
    pub fn catalog(self) -> impl Iterator<Item = &'static str> {
        self.0.iter().flat_map(|domain| domain.catalog).copied()
    }

    /// Those with the most sides come first, since a function of fewer seldom takes more by accident.
    pub fn forms(self) -> Vec<&'static Form> {
        let mut forms = Vec::from_iter(self.0.iter().flat_map(|domain| domain.forms));
        forms.sort_by_key(|form| std::cmp::Reverse(form.sides.len()));
        forms
    }

    /// Several domains may each have an excuse of one name.
    pub fn excuses(self, name: &str) -> impl Iterator<Item = &'static Excuse> {
        self.0.iter().flat_map(|domain| domain.excuses).filter(move |excuse| excuse.name == name)
    }

    pub fn cause(self, name: &str) -> Option<&'static Cause> {
        self.0.iter().flat_map(|domain| domain.causes).find(|cause| cause.name == name)
    }

    pub fn formats(self) -> impl Iterator<Item = FileFormat> {
        self.0.iter().flat_map(|domain| domain.formats).copied()
    }
}
