//! A native function as Python that calls it through ctypes.

use std::path::Path;

use morphcheck_formula::text::quoted;
use morphcheck_value::DType;

use super::compile::{include, include_path, relative};
use super::shim::c_type;
use super::signature::{Parameter, Returns, Signature};
use super::size::{Measure, Operation, Size};
use super::types::{Passing, Type};
use super::{Built, Language, Program};
use crate::standalone::{indented, listed, within};

const ANY: &str = "struct AnyPointer { void *p; template <class T> operator T *() const { return (T *)p; } };\n";

fn in_ctypes(dtype: DType) -> String {
    match dtype {
        DType::F32 => "ctypes.c_float".into(),
        DType::F64 => "ctypes.c_double".into(),
        _ => format!("ctypes.c_{dtype}"),
    }
}

/// The name of the argument at this position. `given` is the first array's, or else the first number's.
fn variable(at: usize, given: usize) -> String {
    if at == given { "x".into() } else { format!("x{at}") }
}

/// None unless it is a number or a measure of an argument. A further array has no padding.
fn size(signature: &Signature, size: &Size, given: usize) -> Option<String> {
    match *size {
        Size::Fixed(count) => Some(count.to_string()),
        Size::Of(array, measure) if array == given => Some(String::from(match measure {
            Measure::Width => "width",
            Measure::Height => "height",
            Measure::Depth => "depth",
            Measure::Channels => "channels",
            Measure::Length => "np.size(x)",
            Measure::LengthBytes => "np.size(x) * a.itemsize",
            Measure::Stride => "stride",
            Measure::StrideBytes => "stride * a.itemsize",
        })),
        Size::Of(array, _) if signature.given().all(|it| it.0 != array) => None,
        Size::Of(array, Measure::Width | Measure::Stride) => Some(format!("np.shape(x{array})[-1]")),
        Size::Of(array, Measure::Height) => Some(format!("len(np.atleast_2d(x{array}))")),
        Size::Of(array, Measure::Length) => Some(format!("np.size(x{array})")),
        Size::Scalar(at) => Some(variable(at, given)),
        Size::Of(..) => None,
        Size::Computed(operation, ref sides) => {
            let (left, right) = (self::size(signature, &sides[0], given)?, self::size(signature, &sides[1], given)?);
            let sign = match operation {
                Operation::Min => return Some(format!("min({left}, {right})")),
                Operation::Max => return Some(format!("max({left}, {right})")),
                Operation::Add => "+",
                Operation::Subtract => "-",
                Operation::Multiply => "*",
                Operation::FloorDivide => "//",
                Operation::Remainder => "%",
            };
            Some(format!("({left} {sign} {right})"))
        }
    }
}

/// Lines that put the argument into `a` as the host would, and what to append to an array like it to drop its padding.
fn lay_out(signature: &Signature, given: usize, dtype: Option<DType>) -> (Vec<String>, String) {
    let passes_measure = |measure| signature.passes_measure(given, &[measure]);
    let stated = dtype.map(|it| format!(", \"{it}\"")).unwrap_or_default();
    let mut lines = vec![format!("a = np.array(x{stated}, order=\"C\")")];
    let is_plane = passes_measure(Measure::Width)
        && ![Measure::Depth, Measure::Channels, Measure::Length, Measure::LengthBytes]
            .map(passes_measure)
            .contains(&true);
    let has_channels = match (passes_measure(Measure::Channels), passes_measure(Measure::Depth)) {
        (true, false) => "a.ndim == 3",
        (false, true) => "a.ndim == 4",
        _ => "a.ndim > 2 and a.shape[-1] <= 4",
    };
    let is_shaped = signature.buffers().any(|(_, buffer)| buffer.data.shape.is_some());
    let row = if is_plane && !is_shaped {
        lines.push("height, width = np.atleast_2d(a).shape".into());
        "width"
    } else {
        lines.push(format!(
            "depth, height, width, channels = (1, 1, 1, *a.shape, *([] if {has_channels} else [1]))[-4:]"
        ));
        "width * channels"
    };
    let has_stride = passes_measure(Measure::Stride) || passes_measure(Measure::StrideBytes);
    let (least, align) = match signature.row_align {
        Some(align) => (row.to_owned(), align),
        None if has_stride => (format!("{row} + 1"), super::frame::DEFAULT_ALIGN),
        None => return (lines, String::new()),
    };
    let flat = if has_stride { "" } else { " or a.ndim < 2" };
    let poison = match dtype {
        Some(DType::Bool) => "1 + 0 * i",
        Some(dtype) if dtype.is_float() => "255 + 0 * i",
        Some(_) => "33 + (y * 29 + i * 11) % 64",
        None => "33 + (y * 29 + i * 11) % 64 | 255 * (a.dtype.kind == \"f\")",
    };
    lines.extend([
        format!("stride = next(n for n in range({least}, 2**31) if n * a.itemsize % {align} == 0{flat})"),
        format!("a = a.reshape(-1, {row})"),
        format!("y, i = np.indices((len(a), (stride - {row}) * a.itemsize))"),
        format!("a = np.hstack([a, ({poison}).astype(\"uint8\").view(a.dtype)])  # padding, not to be read"),
    ]);
    (lines, format!("[:, : {row}].reshape(np.shape(x))"))
}

fn returned(signature: &Signature) -> Option<DType> {
    if let Some(Returns::Number(dtype)) = signature.returns { Some(dtype) } else { None }
}

impl Program {
    /// Whether it takes and gives only numbers and arrays of them, and needs only a compiler.
    fn is_simple(&self, built: &Built) -> bool {
        let signature = &built.setup.signature;
        let is_simple = |parameter: &Parameter| match parameter {
            Parameter::Array(it) => {
                !it.is_text && !it.data.has_channel_axis && !it.dtype.is_some_and(DType::is_complex)
            }
            other => matches!(other.passed(), Parameter::Size(..) | Parameter::Scalar { kind: Type::Number(_), .. }),
        };
        let mut declared = built.prototype.iter().flat_map(|it| &it.parameters);
        signature.parameters.iter().all(is_simple)
            && !declared.any(|it| matches!(it.passing, Passing::Span(_)))
            && signature.returns.is_some() == returned(signature).is_some()
            && signature.required == signature.parameters.len()
            && (signature.align, signature.channels) == (None, None)
            && (self.cmake.is_none() && self.setup.is_none() && built.setup.runtimes.is_empty())
            && (self.language == Language::Library || self.file.is_absolute())
            && !self.is_archive()
    }

    /// Lines that give the function the name `native`. A source gets a wrapper, so that the compiler converts the
    /// arguments, and finds a static, overloaded or mangled name.
    fn load(&self, signature: &Signature, suite: &Path, folder: &Path) -> String {
        let near = |path: &Path| relative(path, suite);
        if self.language == Language::Library {
            let path = if self.file.is_absolute() { folder.join(near(&self.file)) } else { self.file.clone() };
            return format!("native = ctypes.CDLL({})[{}]", quoted(&path.to_string_lossy()), quoted(&self.function));
        }
        let parameter = |(at, parameter): (usize, &Parameter)| match parameter.passed() {
            Parameter::Array(it) if let Some(dtype) = it.dtype.filter(|_| self.is_cpp() && it.is_dtype_stated) => {
                format!("{} *p{at}", c_type(dtype))
            }
            Parameter::Array(_) if self.is_cpp() => format!("AnyPointer p{at}"),
            Parameter::Size(..) => format!("long long p{at}"),
            Parameter::Scalar { dtype, .. } => format!("{} p{at}", c_type(*dtype)),
            _ => format!("void *p{at}"),
        };
        let parameters = Vec::from_iter(signature.parameters.iter().enumerate().map(parameter)).join(", ");
        let values = Vec::from_iter((0..signature.parameters.len()).map(|at| format!("p{at}"))).join(", ");
        let (compiler, language, head, flag) = match self.is_cpp() {
            true => ("c++", "c++", format!("{ANY}extern \"C\" "), "bool"),
            false => ("cc", "c", String::new(), "_Bool"),
        };
        let (returns, verb) = returned(signature).map_or(("void", ""), |dtype| (c_type(dtype), "return "));
        let source = format!(
            "{}\n#include <stdint.h>\n{head}{returns} call_it({parameters}) {{ {verb}{}({values}); }}",
            include(&near(&self.file)),
            self.callee()
        );
        let mut words =
            [compiler, "-shared", "-fPIC", "-O2", "-Wl,-Bsymbolic", "-x", language, "-"].map(String::from).to_vec();
        words.extend(include_path(&self.file).map(String::from));
        if !self.sources.is_empty() {
            words.extend(["-x".into(), "none".into()]);
        }
        words.extend(self.sources.iter().map(|source| near(source).to_string_lossy().into_owned()));
        words.extend(self.flags.iter().cloned().chain(["-lm".into(), "-o".into()]));
        format!(
            "source = r'''{}'''\nwith tempfile.TemporaryDirectory() as folder:\n    words = {}\n    \
             subprocess.run([*words, folder + \"/f.so\"], input=source, text=True, check=True{})\n    \
             native = ctypes.CDLL(folder + \"/f.so\").call_it",
            source.replace("morphcheck_bool", flag),
            listed(&words),
            within(folder)
        )
    }

    /// `suite` is the suite's folder, and `folder` the way there from where the lines will run.
    pub fn standalone(&self, built: &Built, suite: &Path, folder: &Path, passes_changes: bool) -> Option<String> {
        let signature = Some(&built.setup.signature).filter(|_| self.is_simple(built))?;
        let given = signature.first_input().or(signature.given().next().map(|it| it.0)).unwrap_or(0);
        let (mut body, unpadded) = match signature.parameters.get(given)? {
            Parameter::Array(buffer) if buffer.data.is_read => lay_out(signature, given, buffer.dtype),
            _ => Default::default(),
        };
        let (mut arguments, mut results, mut afterwards) = (Vec::new(), Vec::new(), None);
        for (at, parameter) in signature.parameters.iter().enumerate() {
            arguments.push(match parameter {
                Parameter::Array(buffer) if at == given && buffer.data.is_read => {
                    if buffer.data.is_written {
                        results.push((buffer.data.name.as_str(), format!("a{unpadded}")));
                    } else if passes_changes {
                        afterwards = Some(format!("x[...] = a{unpadded}"));
                    }
                    "a.ctypes".into()
                }
                Parameter::Array(buffer) if buffer.data.is_read => {
                    let dtype = buffer.dtype.map_or("None".into(), |it| quoted(it.name()));
                    let (own, unpadded) = match buffer.is_like_first && !unpadded.is_empty() {
                        true => (format!("np.zeros_like(a, {dtype})\nin{at}[:, : np.size(x) // len(a)] = np.reshape(x{at}, (len(a), -1))"), &*unpadded),
                        false => (format!("np.array(x{at}, {dtype}, order=\"C\")"), ""),
                    };
                    body.push(format!("in{at} = {own}"));
                    results.extend(buffer.data.is_written.then(|| (&*buffer.data.name, format!("in{at}{unpadded}"))));
                    format!("in{at}.ctypes")
                }
                Parameter::Array(buffer) => {
                    let (shape, unpadded) = match &buffer.data.shape {
                        Some(sizes) => {
                            let sizes = sizes.iter().map(|it| size(signature, it, given)).collect::<Option<Vec<_>>>()?;
                            (format!("[{}]", sizes.join(", ")), "")
                        }
                        None => ("a.shape".into(), unpadded.as_str()),
                    };
                    let dtype = buffer.dtype.map_or("a.dtype".into(), |it| quoted(it.name()));
                    body.push(format!("out{at} = np.zeros({shape}, {dtype})"));
                    results.push((&buffer.data.name, format!("out{at}{unpadded}")));
                    format!("out{at}.ctypes")
                }
                Parameter::Size(it, _) => format!("ctypes.c_int64({})", size(signature, it, given)?),
                Parameter::Scalar { dtype, .. } if dtype.is_float() => format!("{}({})", in_ctypes(*dtype), variable(at, given)),
                Parameter::Scalar { dtype, .. } => format!("{}(int({}))", in_ctypes(*dtype), variable(at, given)),
                Parameter::Constant(value, inner) if let Parameter::Scalar { dtype, .. } = **inner => format!("{}({value})", in_ctypes(dtype)),
                _ => return None,
            });
        }
        let kept = if signature.returns.is_some() { "returned = " } else { "" };
        body.push(format!("{kept}native({})", arguments.join(", ")));
        body.extend(afterwards);
        results.extend(returned(signature).map(|_| ("returned", "returned".into())));
        let fields = Vec::from_iter(results.iter().map(|(name, value)| format!("{}: {value}", quoted(name))));
        body.push(match &results[..] {
            [(_, only)] => format!("return {only}"),
            _ => format!("return {{{}}}", fields.join(", ")),
        });
        let restype = returned(signature).map(|it| format!("native.restype = {}\n", in_ctypes(it))).unwrap_or_default();
        let parameters = Vec::from_iter(signature.given().map(|(at, _)| variable(at, given))).join(", ");
        Some(format!("{}\n{restype}def f({parameters}):\n{}", self.load(signature, suite, folder), indented(&body)))
    }
}
