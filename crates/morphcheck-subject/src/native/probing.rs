//! Asking the compiler what a function takes and returns.

use morphcheck_formula::{Halt, Problem};

use super::compile::Compilation;
use super::declared::Known;
use super::returns::returns;
use super::shim::{POINTEES, PRELUDE, Shim, c_type};
use super::signature::{Parameter, Signature};
use super::types::Prototype;
use super::{Language, Program, dwarf, names};
use crate::Builder;

const VARIABLE: &str = "morphcheck_prototype";

/// A signature, and the prototype that it rests on, unless the function has no single one.
pub type Interface = (Signature, Option<Prototype>);

impl Program {
    /// After `using namespace std`, a bare `reverse` would be the standard library's too.
    pub(super) fn qualified(&self) -> String {
        format!("{}{}", if self.is_cpp() { "::" } else { "" }, self.callee().trim_start_matches("::"))
    }

    /// Code that defines `morphcheck_function`, the type of a pointer to the function.
    pub(super) fn pointer_type(&self) -> String {
        let callee = self.qualified();
        match &self.function[self.callee().len()..] {
            _ if !self.is_cpp() => format!("typedef __typeof__(*{callee}) *morphcheck_function;\n"),
            "" => format!("typedef decltype(morphcheck_only({callee})) morphcheck_function;\n"),
            list => format!(
                "template <class R> R (*morphcheck_chosen(R (*){list})){list};\n\
                 typedef decltype(morphcheck_chosen({callee})) morphcheck_function;\n"
            ),
        }
    }
}

fn attempt<T>(result: Result<T, Halt>) -> Result<Result<T, Problem>, Halt> {
    match result {
        Err(Halt::Broken(problem)) if problem.blame == morphcheck_formula::Blame::User => Ok(Err(problem)),
        other => other.map(Ok),
    }
}

impl Compilation<'_> {
    /// The function type that `code` calls `morphcheck_function`, if the code compiles.
    fn described(&self, code: &str, level: &str) -> Result<Option<Prototype>, Halt> {
        let used = if self.program.is_cpp() {
            "int morphcheck_used = morphcheck_parameters<morphcheck_function>::use();"
        } else {
            ""
        };
        let code = format!("{PRELUDE}{code}morphcheck_function {VARIABLE} = 0;\n{used}\n");
        let (output, whole) =
            (self.path("types.o"), if self.is_clang { "-fstandalone-debug" } else { "-femit-class-debug-always" });
        let own = ["-c", "-fPIC", "-w", "-g2", "-gdwarf-4", "-gno-split-dwarf", "-gz=none", "-fno-lto"];
        let mut words = self.without_linking(&code, "types")?;
        words.extend(
            own.into_iter()
                .chain([level, whole, "-fno-debug-types-section", "-fno-sanitize=all", "-o"])
                .map(Into::into),
        );
        words.push(output.clone().into());
        let built = attempt(self.run(&mut Builder::default(), words))?.ok();
        Ok(built.and_then(|()| std::fs::read(&output).ok()).and_then(|it| dwarf::prototype(&it, VARIABLE)))
    }

    /// The error is the compiler's, for `code` after the user's file.
    fn check(&self, code: &str, builder: &mut Builder) -> Result<(), Halt> {
        let mut words = self.without_linking(code, "check")?;
        words.push("-fsyntax-only".into());
        self.run(builder, words)
    }

    fn prototype(&self, builder: &mut Builder) -> Result<Option<Prototype>, Halt> {
        let (output, mut words) = (self.path("names.i"), self.without_linking("", "names")?);
        words.extend(["-w".into(), "-E".into(), "-o".into(), output.clone().into()]);
        let mut prototype = std::thread::scope(|scope| {
            // If it fails, so does the build, which says why.
            scope.spawn(|| self.run(&mut Builder::default(), words));
            self.described(&self.program.pointer_type(), "-O0")
        })?;
        if prototype.is_none() {
            self.check("", builder)?;
            // Some intrinsics compile only when they are optimised.
            prototype = self.described(&self.program.pointer_type(), "-O2")?;
        }
        if let Some((prototype, source)) = prototype.as_mut().zip(std::fs::read(output).ok()) {
            names::fill_in(&mut prototype.parameters, &String::from_utf8_lossy(&source), self.program.bare_name());
        }
        Ok(prototype)
    }

    /// Overloads and macros have no one prototype, so a call is tried with each type that each array might have. Those
    /// that draw a diagnostic are the wrong ones. A 16-bit scan must never be read as bytes.
    fn learn_dtypes(&self, signature: &mut Signature) -> Result<(), Halt> {
        let (program, mut code) = (self.program, String::from(PRELUDE));
        let name = |position: usize, pointee: usize| format!("morphcheck-probe-{position}-{pointee}");
        for (position, _) in signature.buffers().filter(|(_, it)| !it.is_dtype_stated || !program.is_cpp()) {
            for (index, (pointee, _)) in POINTEES.iter().enumerate() {
                let mut values = Shim { program, signature, prototype: None }.arguments();
                values[position] = format!("({pointee} *)morphcheck_a[{position}].pointer");
                let (call, name) =
                    (format!("(void){}({});", program.callee(), values.join(", ")), name(position, index));
                code += &format!(
                    "void morphcheck_{position}_{index}(morphcheck_slot *morphcheck_a) {{\n#line 1 \"{name}\"\n{call} }}\n"
                );
            }
        }
        let mut words = self.without_linking(&code, "probes")?;
        words.retain(|word| {
            word != "-w" && !word.to_str().is_some_and(|it| it.starts_with('-') && it.contains("error"))
        });
        words.extend(["-fsyntax-only"].into_iter().chain(self.is_clang.then_some("-ferror-limit=0")).map(Into::into));
        let mut builder = Builder::default();
        _ = attempt(self.run(&mut builder, words))?;
        let complaints = builder.printed.lines().filter(|line| line.contains("error") || line.contains("pointer"));
        let refused = Vec::from_iter(complaints.filter_map(|line| Some(line.split_once(":1:")?.0)));
        for (position, parameter) in signature.parameters.iter_mut().enumerate() {
            let Parameter::Array(buffer) = parameter else { continue };
            let taken = (0..POINTEES.len()).filter(|&index| !refused.contains(&name(position, index).as_str()));
            let mut taken: Vec<_> = taken.map(|index| POINTEES[index].1).collect();
            taken.dedup();
            let refuse =
                |what: String| Problem::new(format!("parameter {} of `{}` {what}", position + 1, program.name()));
            match (buffer.dtype, &taken[..]) {
                (Some(stated), &[only]) if only != stated => {
                    return Err(refuse(format!("points to {only}, and `args` says {stated}")).into());
                }
                (None, []) => {
                    // The call may be wrong for all types alike, and then the compiler can say why.
                    self.check_call(signature)?;
                    let what =
                        "doesn't point to plain numbers; to pass an array all the same, state its `dtype` in `args`";
                    return Err(refuse(what.into()).into());
                }
                (None, &[only]) => buffer.dtype = Some(only),
                _ => {}
            }
        }
        Ok(())
    }

    fn check_call(&self, signature: &Signature) -> Result<(), Halt> {
        self.check(&Shim { program: self.program, signature, prototype: None }.text(), &mut Builder::default())
    }

    /// Why a function without `args` has no prototype.
    fn refusal(&self) -> Problem {
        let (name, file) = (&self.program.function, self.program.file.file_name().unwrap_or_default().display());
        let help = match self.program.is_cpp() {
            true => {
                "give its namespace, as in \"stats::mean\"; a template's arguments, as in \"mean<double>\"; or an overload's \
                     parameters, as in \"mean(const std::vector<int> &)\". A member function has to be static"
            }
            false => "for a macro or a function with `...`, list the `args`",
        };
        let mut builder = Builder::default();
        _ = self.check(&format!("{PRELUDE}{}", self.program.pointer_type()), &mut builder);
        let cause = builder.printed.lines().find_map(|it| it.split_once("error: ")).map(|it| it.1);
        let cause = cause.filter(|it| !it.contains("morphcheck")).map(|it| format!(": {it}")).unwrap_or_default();
        Problem::new(format!("{file} declares no single function `{name}`{cause}")).help(help)
    }

    /// If the file doesn't compile, `builder` is left with what the compiler said.
    pub fn interface(&self, builder: &mut Builder) -> Result<Interface, Halt> {
        let (program, table) = (self.program, &self.program.table);
        if program.driver.is_some() {
            return Ok((Signature::of_step(), None));
        }
        let is_compiled = program.language != Language::Library;
        let prototype = if is_compiled { self.prototype(builder)? } else { None };
        if prototype.is_none() && table.get("args").is_none() {
            return Err(self.refusal().into());
        }
        let mut signature = Known { function: program.name(), prototype: prototype.as_ref(), is_cpp: program.is_cpp() }
            .signature(table)?;
        let mut result = prototype.as_ref().map(|it| it.result.clone());
        if is_compiled && prototype.is_none() {
            self.learn_dtypes(&mut signature)?;
            let mut values = Shim { program, signature: &signature, prototype: None }.arguments();
            for (at, buffer) in signature.buffers() {
                buffer
                    .dtype
                    .into_iter()
                    .filter(|_| !program.is_cpp())
                    .for_each(|it| values[at] = format!("({} *)0", c_type(it)));
            }
            let call = format!("{}({})", program.callee(), values.join(", "));
            let code = format!(
                "extern morphcheck_slot *morphcheck_a;\ntypedef __typeof__({call}) morphcheck_result;\ntypedef morphcheck_result (*morphcheck_function)(void);\n"
            );
            result = self.described(&code, "-O2")?.map(|it| it.result);
            if result.is_none() {
                self.check_call(&signature)?;
            }
        }
        signature.returns = returns(table, program.name(), result.as_ref(), &signature, program.is_return_wanted)?;
        if signature.channels.is_none() && program.implied_channels.is_some() {
            (signature.channels, signature.are_channels_implied) = (program.implied_channels, true);
        }
        Ok((signature, prototype))
    }
}
