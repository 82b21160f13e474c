//! A native subject once it is compiled, and the start of its host.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use morphcheck_formula::driver::Surroundings;
use morphcheck_formula::{Fault, Halt, Problem, Reply};
use morphcheck_value::Value;

use super::compile::{self, Compilation};
use super::shim::Shim;
use super::signature::{Parameter, Returns, Signature};
use super::size::Measure;
use super::types::{Passing, Prototype, Type};
use super::{Given, Language, Program, ROLE, crash};
use crate::host::Host;
use crate::process::Launch;
use crate::stack::Places;
use crate::{Builder, Limits, linux, sanitizer};

/// What the host needs to know.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct Setup {
    pub(super) shim: PathBuf,
    /// The library and the symbol, if the shim doesn't hold the function itself.
    pub(super) library: Option<(PathBuf, String)>,
    pub(super) signature: Signature,
    pub(super) driver: Option<String>,
    /// The sanitizers' libraries.
    pub(super) runtimes: Vec<PathBuf>,
    /// What it returns is not released, so that is no leak of its own.
    pub(super) keeps_results: bool,
}

pub struct Built {
    pub(super) setup: Setup,
    pub(super) prototype: Option<Prototype>,
    pub(super) is_clang: bool,
    /// The shim again, for tracing. It is built when that is first wanted.
    pub(super) instrumented: OnceLock<Result<Option<PathBuf>, Halt>>,
}

impl Program {
    /// `known` is an earlier build with the same prototype.
    pub fn build(
        &self,
        folder: &Path,
        stem: &Path,
        builder: &mut Builder,
        known: Option<&Built>,
    ) -> Result<Built, Halt> {
        let library = (self.language == Language::Library && !self.is_archive())
            .then(|| (self.file.clone(), self.function.clone()));
        let mut runtimes = known.map(|it| it.setup.runtimes.clone()).unwrap_or_default();
        let mut program = self.clone();
        if self.language == Language::Library {
            program.sanitize = sanitizer::built_into(&self.file);
            // The shim brings the runtime for a library that doesn't name its own, as clang's don't.
            if let own @ [_, ..] = &compile::runtimes(&self.file, folder)?[..] {
                (runtimes, program.sanitize) = (own.into(), Vec::new());
            }
        }
        let compilation = Compilation::new(&program, folder, stem, known.map(|it| it.is_clang))?;
        let (signature, prototype) = match known {
            Some(known) => (known.setup.signature.clone(), known.prototype.clone()),
            None => compilation.interface(builder)?,
        };
        let code = Shim { program: &program, signature: &signature, prototype: prototype.as_ref() }.text();
        let shim = compilation.link(&code, "shim", builder, &[], &[])?;
        if known.is_none() && runtimes.is_empty() && (compilation.is_sanitized || !self.flags.is_empty()) {
            runtimes = compile::runtimes(&shim, folder)?;
        }
        let gives_pointer = prototype.as_ref().is_some_and(|it| it.result.passing == Passing::Pointer)
            || matches!(signature.returns, Some(Returns::Pointer(_)));
        let (driver, keeps_results) = (self.driver.map(|it| it.name().into()), gives_pointer && self.free.is_none());
        let setup = Setup { shim, library, signature, driver, runtimes, keeps_results };
        Ok(Built { setup, prototype, is_clang: compilation.is_clang, instrumented: OnceLock::new() })
    }
}

impl Built {
    pub fn object(&self) -> Option<&Path> {
        self.setup.library.is_none().then_some(&self.setup.shim)
    }

    pub fn start(&self, folder: &Path, surroundings: Surroundings, limits: &Limits) -> Result<Host, Halt> {
        let setup = serde_json::to_string(&self.setup)
            .map_err(|error| Problem::new(format!("cannot describe the subject: {error}")))?;
        // A host for mutants forks all the time, and each fork would split or clear its allocator's huge pages.
        let environment = if surroundings.probe_memory.is_some() { &[("MIMALLOC_ALLOW_THP", "0")][..] } else { &[] };
        // An abort lets our handler see in which state a report came.
        let overrides = sanitizer::variables("abort_on_error=1").map(|(name, value)| (name, Some(value))).collect();
        let launch =
            Launch { surroundings, environment, overrides, ..Launch::new([linux::own_program(), ROLE.into()], folder) };
        let (host, said) = Host::start(launch, &[Value::text(&setup)], limits)?;
        said.as_text().map_or(Ok(host), |cause| Err(Problem::new(format!("cannot load the library: {cause}")).into()))
    }

    pub fn parameter(&self, position: usize) -> Option<&str> {
        self.setup.signature.given().nth(position).map(|(_, name)| name).filter(|name| !name.is_empty())
    }

    pub fn given(&self) -> Vec<Given> {
        Given::all(&self.setup.signature)
    }

    /// How Python would annotate its first argument, if that is a vector with no sizes beside it.
    pub fn annotation(&self) -> &'static str {
        let signature = &self.setup.signature;
        let first = signature.first_input().filter(|&it| !signature.passes_measure(it, &[Measure::Width]));
        match first.map(|it| &signature.parameters[it]) {
            Some(Parameter::Object(it)) if let Type::Vector(item) = &it.kind => {
                if matches!(**item, Type::Vector(_)) {
                    "list[list]"
                } else {
                    "list"
                }
            }
            _ => "",
        }
    }

    /// What was assumed of the function and could be wrong, to read after its name.
    pub fn assumptions(&self) -> Vec<String> {
        let signature = &self.setup.signature;
        let passes = |measure| signature.first_input().is_some_and(|it| signature.passes_measure(it, &[measure]));
        let is_packed = signature.are_channels_implied && passes(Measure::Width) && !passes(Measure::Channels);
        let is_sized = signature.parameters.iter().any(|it| matches!(it, Parameter::Size(..)));
        let args = signature
            .inferred
            .iter()
            .filter(|_| is_sized)
            .map(|it| format!("is called with args = {it}, by its parameters' names"));
        args.chain(is_packed.then(|| "is told of no channels, so it gets RGBA packed, and a width in pixels".into()))
            .collect()
    }

    pub fn annotate(&self, fault: Fault, notes: &str, places: &Places) -> Reply {
        crash::annotate(fault, notes, &self.setup.signature, places)
    }
}
