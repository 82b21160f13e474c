//! The C or C++ that stands between the host and the user's function.

use morphcheck_value::DType;

use super::signature::{Parameter, Returns, Signature};
use super::types::{Passing, Prototype, Type};
use super::{Language, Program};

/// Element types that a pointer may have. Some dtypes go by two names.
pub const POINTEES: [(&str, DType); 14] = [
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

pub const PRELUDE: &str = include_str!("shim.h");

const CATCH: &str = r#"#ifdef __cplusplus
#ifdef __EXCEPTIONS
  catch (const std::bad_alloc &) { return ""; }
  catch (const std::exception &error) { static std::string text; text = error.what(); return (text = MORPHCHECK_NAME(error) + ("\n" + text)).c_str(); }
  catch (...) { return "exception\nof an unknown type"; }
#endif
#endif
"#;

pub fn c_type(dtype: DType) -> &'static str {
    POINTEES.iter().find(|&&(_, other)| other == dtype).map_or("void", |&(name, _)| name)
}

fn member(dtype: DType) -> &'static str {
    if dtype.is_float() { "real" } else { "integer" }
}

/// C++ that reads `place` from the bytes that the host has packed, or that writes it for the host, in the form that `packing.rs` has.
fn transfer(place: &str, kind: &Type, reads: bool, depth: usize) -> String {
    let bytes = |start: &str, size: &str| match reads {
        true => format!("morphcheck_get(morphcheck_from, {start}, {size}); "),
        false => format!("morphcheck_to({start}, {size}); "),
    };
    let each = |item: &Type| {
        format!("for (auto &&e{depth} : {place}) {{ {}}} ", transfer(&format!("e{depth}"), item, reads, depth + 1))
    };
    let count = match reads {
        true => format!("{place}.resize(morphcheck_count(morphcheck_from)); "),
        false => format!("morphcheck_put_count(morphcheck_to, {place}.size()); "),
    };
    let part = |place: String, kind| transfer(&place, kind, reads, depth);
    match kind {
        _ if let Some(size) = kind.plain_size() => bytes(&format!("&{place}"), &size.to_string()),
        Type::String => count + &bytes(&format!("{place}.data()"), &format!("{place}.size()")),
        // Its elements are bits.
        Type::Vector(item) if **item == Type::Number(DType::Bool) => {
            let keep = if reads { format!("e{depth} = flag; ") } else { String::new() };
            format!("{count}for (auto &&e{depth} : {place}) {{ bool flag = e{depth}; {}{keep}}} ", bytes("&flag", "1"))
        }
        Type::Vector(item) if let Some(size) = item.plain_size() => {
            count + &bytes(&format!("{place}.data()"), &format!("{size} * {place}.size()"))
        }
        Type::Vector(item) => count + &each(item),
        Type::Array(item, _) => each(item),
        Type::Optional(item) => {
            let inner = part(format!("(*{place})"), item);
            match reads {
                true => format!("if (morphcheck_count(morphcheck_from)) {{ {place}.emplace(); {inner}}} "),
                false => format!("morphcheck_put_count(morphcheck_to, !!{place}); if ({place}) {{ {inner}}} "),
            }
        }
        Type::Struct { fields, .. } => fields.iter().map(|it| part(format!("{place}.{}", it.name), &it.kind)).collect(),
        Type::Tuple(parts) => {
            parts.iter().enumerate().map(|(at, it)| part(format!("std::get<{at}>({place})"), it)).collect()
        }
        _ => String::new(),
    }
}

pub struct Shim<'a> {
    pub program: &'a Program,
    pub signature: &'a Signature,
    pub prototype: Option<&'a Prototype>,
}

impl Shim<'_> {
    /// In C++, each argument is given its parameter's very type.
    fn is_exact(&self) -> bool {
        self.prototype.is_some() && self.program.is_cpp()
    }

    fn argument(&self, at: usize, parameter: &Parameter) -> String {
        let (slot, own) = (format!("morphcheck_a[{at}]"), self.prototype.map(|it| &it.parameters[at]));
        let (passing, exact) = (own.map(|it| it.passing), format!("morphcheck_bare<{at}>"));
        let forward = |value: &str| format!("static_cast<morphcheck_parameter<{at}> &&>({value})");
        match parameter.passed() {
            Parameter::Size(_, dtype) | Parameter::Scalar { dtype, .. } => {
                format!("({}){slot}.{}", if self.is_exact() { &exact } else { c_type(*dtype) }, member(*dtype))
            }
            Parameter::Object(it) if !it.is_in_place() && passing == Some(Passing::Pointer) => {
                format!("&morphcheck_v{at}")
            }
            Parameter::Object(it) if !it.is_in_place() => forward(&format!("morphcheck_v{at}")),
            _ if matches!(passing, Some(Passing::Span(_))) => {
                format!(
                    "{exact}(({exact}::pointer){slot}.pointer, (size_t)morphcheck_a[{}].integer)",
                    self.signature.parameters.len() + 3 + at
                )
            }
            _ if self.is_exact() && passing == Some(Passing::Pointer) => format!("({exact}){slot}.pointer"),
            _ if self.is_exact() => forward(&format!("*({exact} *){slot}.pointer")),
            _ if let Some(own) = own.filter(|it| it.passing == Passing::Value) => {
                format!("*({} *){slot}.pointer", own.spelling)
            }
            // The stated type picks among overloads and instantiates a template.
            Parameter::Array(it)
                if let Some(dtype) = it.dtype.filter(|_| it.is_dtype_stated && self.program.is_cpp()) =>
            {
                format!("({} *){slot}.pointer", c_type(dtype))
            }
            _ => format!("MORPHCHECK_ANY({slot})"),
        }
    }

    pub fn arguments(&self) -> Vec<String> {
        self.signature.parameters.iter().enumerate().map(|(at, it)| self.argument(at, it)).collect()
    }

    fn callee(&self) -> String {
        if self.program.language != Language::Library {
            // The brackets keep a macro of the same name from standing in for it.
            return self.prototype.map_or(self.program.callee().into(), |_| format!("({})", self.program.qualified()));
        }
        let kind = |parameter: &Parameter| match parameter.passed() {
            Parameter::Size(_, dtype) | Parameter::Scalar { dtype, .. } => c_type(*dtype),
            _ => "void *",
        };
        let returns = match &self.signature.returns {
            Some(Returns::Number(dtype)) => c_type(*dtype),
            Some(_) => "char *",
            None => "void",
        };
        let slot = format!("morphcheck_a[{}].pointer", self.signature.parameters.len());
        let address = if self.program.is_archive() { "morphcheck_target" } else { &slot };
        format!("(({returns} (*)({})){address})", Vec::from_iter(self.signature.parameters.iter().map(kind)).join(", "))
    }

    /// The statements that call with the first so many arguments, and hand back what the function made.
    fn call(&self, count: usize) -> String {
        let (call, last) =
            (format!("{}({})", self.callee(), self.arguments()[..count].join(", ")), self.signature.parameters.len());
        let (mut before, mut after) = (String::new(), String::new());
        for (at, parameter) in self.signature.parameters[..count].iter().enumerate() {
            if let Parameter::Object(object) = parameter.passed()
                && !object.is_in_place()
            {
                let (name, kind) = (format!("morphcheck_v{at}"), &object.kind);
                before += &format!(
                    "morphcheck_object<{at}> {name}{{}}; morphcheck_from = (const char *)morphcheck_a[{at}].pointer; {}",
                    transfer(&name, kind, true, 0)
                );
                after.extend(object.data.is_written.then(|| transfer(&name, kind, false, 0)));
            }
        }
        let keep = if self.program.is_cpp() { "auto &&" } else { "__extension__ __auto_type" };
        let free = self
            .program
            .free
            .as_ref()
            .map(|it| format!("{}(MORPHCHECK_OWNED(morphcheck_r)); ", if it == "free" { "__builtin_free" } else { it }))
            .unwrap_or_default();
        let (call, result) = match &self.signature.returns {
            None if free.is_empty() => (format!("{call}; "), String::new()),
            None => (format!("{keep} morphcheck_r = {call}; "), format!("if (morphcheck_r) {free}")),
            Some(Returns::Number(dtype)) => {
                (format!("morphcheck_a[{last}].{} = ({}){call}; ", member(*dtype), c_type(*dtype)), String::new())
            }
            Some(Returns::Packed(kind)) => {
                (format!("{keep} morphcheck_r = {call}; "), transfer("morphcheck_r", kind, false, 0))
            }
            Some(Returns::Pointer(kind)) => {
                let is_chars =
                    self.prototype.is_none_or(|it| it.result.kind.dtype().is_some()) && *kind == Type::String;
                let packed = if is_chars {
                    "morphcheck_put_string(morphcheck_to, (const char *)morphcheck_r); ".into()
                } else {
                    transfer("(*morphcheck_r)", kind, false, 0)
                };
                (format!("{keep} morphcheck_r = {call}; "), format!("if (morphcheck_r) {{ {packed}{free}}} "))
            }
        };
        format!("{{ {before}{call}{after}{result}}}")
    }

    /// `morphcheck_call` takes a slot for each parameter; one that brings a library's function in and takes a returned
    /// number out; the host's `put`; how many parameters are passed; and the length of each. It returns null, or an
    /// exception's type and message on two lines, or "" if memory ran out.
    pub fn text(&self) -> String {
        let (program, last) = (self.program, self.signature.parameters.len());
        let mut head = String::from(PRELUDE);
        if self.is_exact() {
            head += &program.pointer_type();
            head += "template <int I> using morphcheck_parameter = typename std::tuple_element<I, morphcheck_parameters<morphcheck_function>::type>::type;\n\
                     template <int I> using morphcheck_bare = typename std::remove_cv<typename std::remove_reference<morphcheck_parameter<I>>::type>::type;\n\
                     template <int I> using morphcheck_object = typename std::remove_cv<typename std::remove_pointer<morphcheck_bare<I>>::type>::type;\n";
        }
        if program.is_archive() {
            head += &format!("extern void morphcheck_target(void) __asm__(\"{}\");\n", program.function);
        }
        if let Some(setup) = &program.setup {
            head += &format!("#line 1 \"setup\"\nMORPHCHECK_EXPORT void morphcheck_setup(void) {{ {setup}\n; }}\n");
        }
        let shorter = (self.signature.required..last)
            .map(|count| format!("if (morphcheck_a[{}].integer == {count}) {} else ", last + 2, self.call(count)));
        format!(
            "{head}#line 1 \"the call built from args\"\nMORPHCHECK_EXPORT const char *morphcheck_call(morphcheck_slot *morphcheck_a) {{ \
             morphcheck_put morphcheck_to = __extension__ (morphcheck_put)morphcheck_a[{}].pointer; \
             const char *morphcheck_from = 0; (void)morphcheck_to; (void)morphcheck_from; MORPHCHECK_TRY {{ {}{} }}\n{CATCH}  return 0;\n}}\n",
            last + 1,
            String::from_iter(shorter),
            self.call(last)
        )
    }
}
