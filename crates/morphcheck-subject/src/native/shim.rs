//! The C or C++ that stands between the host and the user's function.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use morphcheck_formula::{Halt, Problem};
use morphcheck_value::DType;

use super::signature::{Parameter, Signature};
use super::{Language, Program};
use crate::process::{Launch, Process};

/// Element types that a pointer may have. Some dtypes go by two names.
const POINTEES: [(&str, DType); 14] = [
    ("uint8_t", DType::U8),
    ("char", DType::U8),
    ("int8_t", DType::I8),
    ("uint16_t", DType::U16),
    ("int16_t", DType::I16),
    ("uint32_t", DType::U32),
    ("int32_t", DType::I32),
    ("unsigned long", DType::U64),
    ("unsigned long long", DType::U64),
    ("long", DType::I64),
    ("long long", DType::I64),
    ("float", DType::F32),
    ("double", DType::F64),
    ("morphcheck_bool", DType::Bool),
];

const PRELUDE: &str = r#"#include <stdint.h>
typedef union { void *pointer; long long integer; double real; } morphcheck_slot;
#ifdef __cplusplus
#include <exception>
#include <string>
#include <typeinfo>
typedef bool morphcheck_bool;
struct morphcheck_any { void *pointer; template <class T> operator T *() const { return static_cast<T *>(pointer); } };
#define MORPHCHECK_ANY(slot) morphcheck_any{slot.pointer}
#else
typedef _Bool morphcheck_bool;
#define MORPHCHECK_ANY(slot) slot.pointer
#pragma GCC diagnostic error "-Wimplicit-function-declaration"
#pragma GCC diagnostic error "-Wint-conversion"
#pragma GCC diagnostic warning "-Wincompatible-pointer-types"
#pragma GCC diagnostic warning "-Wpointer-sign"
#endif
"#;

const CATCH: &str = r#"#ifdef __cplusplus
  catch (const std::bad_alloc &) { return ""; }
  catch (const std::exception &error) { static std::string text; text = error.what(); return (text = std::string(typeid(error).name()) + "\n" + text).c_str(); }
  catch (...) { return "exception\nof an unknown type"; }
#endif
"#;

pub fn c_type(dtype: DType) -> &'static str {
    POINTEES.iter().find(|&&(_, other)| other == dtype).map_or("void", |&(name, _)| name)
}

/// Each argument's expression and its type. Sizes are 64 bits wide, which also serves a library that takes an `int`.
fn arguments(program: &Program) -> Vec<(String, &'static str)> {
    let argument = |(at, parameter): (usize, &Parameter)| match parameter {
        // The stated type picks among overloads and instantiates a template.
        Parameter::Array(buffer) if buffer.is_dtype_stated && program.language == Language::Cpp => {
            (format!("({} *)a[{at}].pointer", c_type(buffer.dtypes[0])), "void *")
        }
        Parameter::Array(_) => (format!("MORPHCHECK_ANY(a[{at}])"), "void *"),
        Parameter::Size(_) => (format!("a[{at}].integer"), "long long"),
        Parameter::Scalar { dtype, .. } | Parameter::Constant { dtype, .. } => (
            format!("({})a[{at}].{}", c_type(*dtype), if dtype.is_float() { "real" } else { "integer" }),
            c_type(*dtype),
        ),
    };
    program.signature.parameters.iter().enumerate().map(argument).collect()
}

/// `morphcheck_call` takes a slot for each parameter and one more, which brings a library's function in and takes the
/// return value out. It returns null, or an exception's type and message on two lines, or "" if memory ran out.
pub fn shim(program: &Program) -> String {
    let (values, types): (Vec<_>, Vec<_>) = arguments(program).into_iter().unzip();
    let (last, returns) = (values.len(), program.signature.returns);
    let function = match program.language {
        Language::Library => {
            format!("(({} (*)({}))a[{last}].pointer)", returns.map_or("void", c_type), types.join(", "))
        }
        _ => program.function.clone(),
    };
    let store = returns
        .map(|dtype| format!("a[{last}].{} = ({})", if dtype.is_float() { "real" } else { "integer" }, c_type(dtype)));
    let (linkage, attempt) = if program.language == Language::Cpp { ("extern \"C\"", "try") } else { ("", "") };
    format!(
        "{PRELUDE}#line 1 \"the call built from args\"\n{linkage} __attribute__((visibility(\"default\"))) const char *morphcheck_call(morphcheck_slot *a) {{ \
         {attempt} {{ {}{function}({}); }}\n{CATCH}  return 0;\n}}\n",
        store.unwrap_or_default(),
        values.join(", ")
    )
}

fn probe_name(position: usize, pointee: usize) -> String {
    format!("morphcheck-probe-{position}-{pointee}")
}

/// One call for each array and each type that it might have. Those that draw a diagnostic are the wrong types.
pub fn probes(program: &Program) -> String {
    let mut code = String::from(PRELUDE);
    for (position, _) in
        program.signature.buffers().filter(|(_, buffer)| !buffer.is_dtype_stated || program.language == Language::C)
    {
        for (index, (pointee, _)) in POINTEES.iter().enumerate() {
            let mut values: Vec<_> = arguments(program).into_iter().map(|(value, _)| value).collect();
            values[position] = format!("({pointee} *)a[{position}].pointer");
            let call = format!("(void){}({});", program.function, values.join(", "));
            let name = probe_name(position, index);
            code +=
                &format!("void morphcheck_{position}_{index}(morphcheck_slot *a) {{\n#line 1 \"{name}\"\n{call} }}\n");
        }
    }
    code
}

/// All that the compiler says, which is more than is kept of a subject's prints.
pub fn diagnostics(mut words: Vec<OsString>, folder: &Path) -> Result<String, Halt> {
    // Clang gives up after twenty errors unless told not to, and GCC doesn't know the option.
    let script = r#"case "$("$1" --version)" in *clang*) set -- "$@" -ferror-limit=0;; esac; LC_ALL=C exec "$@" 2>&1"#;
    words.splice(..0, ["sh", "-c", script, "sh"].map(OsString::from));
    Ok(String::from_utf8_lossy(&Process::run(Launch::new(words, folder), &[], Duration::from_secs(600))?.received)
        .into())
}

/// A 16-bit scan must never be read as bytes, so each array takes only what the prototype does.
pub fn learn_dtypes(signature: &mut Signature, diagnostics: &str, function: &str) -> Result<(), Problem> {
    let is_about_types = |line: &&str| line.contains("error") || line.contains("pointer");
    let complaints = diagnostics.lines().filter(is_about_types);
    let refused = Vec::from_iter(complaints.filter_map(|line| Some(line.split_once(":1:")?.0)));
    for (position, parameter) in signature.parameters.iter_mut().enumerate() {
        let Parameter::Array(buffer) = parameter else { continue };
        let taken = (0..POINTEES.len()).filter(|&index| !refused.contains(&probe_name(position, index).as_str()));
        let mut taken: Vec<_> = taken.map(|index| POINTEES[index].1).collect();
        taken.dedup();
        let refuse = |what: String| Err(Problem::new(format!("parameter {} of `{function}` {what}", position + 1)));
        match (buffer.is_dtype_stated, &taken[..]) {
            (true, &[only]) if only != buffer.dtypes[0] => {
                return refuse(format!("points to {only}, and `args` says {}", buffer.dtypes[0]));
            }
            (false, []) => {
                return refuse(
                    "doesn't point to plain numbers; to pass an array all the same, state its `dtype` in `args`".into(),
                );
            }
            (false, &[only]) => buffer.dtypes = vec![only],
            _ => {}
        }
    }
    Ok(())
}
