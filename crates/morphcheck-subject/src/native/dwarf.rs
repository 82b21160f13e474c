//! A prototype, read from debugging information. That is the compiler's own account of the types, with every typedef
//! and macro resolved, and is the same from gcc and clang in any language.

use std::collections::BTreeMap;

use gimli::{AttributeValue, DwTag, EndianSlice, NativeEndian};
use morphcheck_value::DType;
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};

use super::types::{Declaration, Field, LONG_DOUBLE, Passing, Prototype, Type};

/// A type that is nested deeper than this holds itself.
const MOST_DEPTH: usize = 12;

struct Entry {
    tag: DwTag,
    name: String,
    /// Where its type's entry is.
    kind: Option<usize>,
    numbers: Vec<(gimli::DwAt, i64)>,
    children: Vec<usize>,
    is_in_std: bool,
}

/// By their offsets.
struct Entries(BTreeMap<usize, Entry>);

/// The function type that the variable of this name points to. None unless it lists all its parameters.
pub fn prototype(file: &[u8], variable: &str) -> Option<Prototype> {
    let entries = Entries::read(&object::File::parse(file).ok()?).ok()?;
    let variable = entries.0.values().find(|it| it.name == variable && it.kind.is_some())?;
    let function = entries.bare(entries.bare(variable.kind).0?.kind).0?;
    if entries.children(function, gimli::DW_TAG_unspecified_parameters).next().is_some() {
        return None;
    }
    let parameters = entries.children(function, gimli::DW_TAG_formal_parameter);
    let parameters = parameters.map(|it| entries.declaration(it.kind)).collect();
    Some(Prototype { parameters, result: entries.declaration(function.kind) })
}

/// With the offsets into other sections filled in, which an object file leaves to the linker.
fn section(file: &object::File, name: &str) -> Option<Vec<u8>> {
    let section = file.section_by_name(name)?;
    let mut bytes = section.data().ok()?.to_vec();
    for (at, relocation) in section.relocations().filter(|it| it.1.size() == 32) {
        let RelocationTarget::Symbol(symbol) = relocation.target() else { continue };
        let (start, word) =
            (file.symbol_by_index(symbol).ok()?.address(), bytes.get_mut(at as usize..)?.first_chunk_mut()?);
        let own = if relocation.has_implicit_addend() { u32::from_ne_bytes(*word) } else { relocation.addend() as u32 };
        *word = own.wrapping_add(start as u32).to_ne_bytes();
    }
    Some(bytes)
}

impl Entry {
    fn number(&self, name: gimli::DwAt) -> Option<i64> {
        self.numbers.iter().find(|it| it.0 == name).map(|it| it.1)
    }

    fn size(&self) -> usize {
        self.number(gimli::DW_AT_byte_size).unwrap_or(0) as usize
    }

    /// "vector" for a `std::vector`, and nothing outside `std`.
    fn template(&self) -> &str {
        self.name.split_once('<').filter(|_| self.is_in_std).map_or("", |it| it.0)
    }

    fn dtype(&self) -> Option<DType> {
        let letter = match gimli::DwAte(self.number(gimli::DW_AT_encoding)? as u8) {
            gimli::DW_ATE_boolean => return Some(DType::Bool),
            gimli::DW_ATE_signed | gimli::DW_ATE_signed_char => 'i',
            gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char | gimli::DW_ATE_UTF => 'u',
            gimli::DW_ATE_float if self.size() > 2 => 'f',
            gimli::DW_ATE_complex_float => 'c',
            _ => return None,
        };
        DType::ALL.into_iter().find(|it| it.letter() == letter && it.size() == self.size())
    }
}

impl Entries {
    fn read(file: &object::File) -> gimli::Result<Self> {
        let sections =
            gimli::DwarfSections::load(|id| gimli::Result::Ok(section(file, id.name()).unwrap_or_default()))?;
        let dwarf = sections.borrow(|bytes| EndianSlice::new(bytes, NativeEndian));
        let (mut all, mut headers) = (BTreeMap::<usize, Entry>::new(), dwarf.units());
        while let Some(header) = headers.next()? {
            let start = header.offset().as_debug_info_offset().map_or(0, |it| it.0);
            let unit = dwarf.unit(header)?;
            let (mut cursor, mut above) = (unit.entries(), Vec::new());
            while let Some((step, found)) = cursor.next_dfs()? {
                above.truncate((above.len() as isize + step - 1).max(0) as usize);
                let (offset, parent) = (start + found.offset().0, above.last().and_then(|it| all.get_mut(it)));
                let is_in_std = parent.is_some_and(|parent| {
                    parent.children.push(offset);
                    parent.tag == gimli::DW_TAG_namespace && (parent.is_in_std || parent.name == "std")
                });
                let (name, numbers, children) = Default::default();
                let mut entry = Entry { tag: found.tag(), name, kind: None, numbers, children, is_in_std };
                let mut attributes = found.attrs();
                while let Some(attribute) = attributes.next()? {
                    match (attribute.name(), attribute.raw_value()) {
                        (gimli::DW_AT_name, _) => {
                            entry.name = dwarf.attr_string(&unit, attribute.value())?.to_string_lossy().into()
                        }
                        (gimli::DW_AT_type, AttributeValue::UnitRef(at)) => entry.kind = Some(start + at.0),
                        (name, AttributeValue::Flag(flag)) => entry.numbers.push((name, flag.into())),
                        (name, AttributeValue::Sdata(number)) => entry.numbers.push((name, number)),
                        (name, value) => entry.numbers.extend(value.udata_value().map(|it| (name, it as i64))),
                    }
                }
                all.insert(offset, entry);
                above.push(offset);
            }
        }
        Ok(Self(all))
    }

    fn children<'a>(&'a self, entry: &'a Entry, tag: DwTag) -> impl Iterator<Item = &'a Entry> {
        entry.children.iter().map(|it| &self.0[it]).filter(move |it| it.tag == tag)
    }

    /// A type without its typedefs and qualifiers, or None for `void`; whether it is const; and its first name in C.
    fn bare(&self, mut at: Option<usize>) -> (Option<&Entry>, bool, String) {
        let (mut is_const, mut name) = (false, None);
        while let Some(entry) = at.and_then(|it| self.0.get(&it)) {
            match entry.tag {
                gimli::DW_TAG_const_type => is_const = true,
                gimli::DW_TAG_typedef => _ = name.get_or_insert(entry.name.clone()),
                gimli::DW_TAG_volatile_type | gimli::DW_TAG_restrict_type => {}
                tag => {
                    let keyword = if tag == gimli::DW_TAG_structure_type { "struct " } else { "" };
                    is_const |= tag == gimli::DW_TAG_array_type && self.bare(entry.kind).1;
                    return (Some(entry), is_const, name.unwrap_or(format!("{keyword}{}", entry.name)));
                }
            }
            at = entry.kind;
        }
        (None, is_const, "void".into())
    }

    fn declaration(&self, at: Option<usize>) -> Declaration {
        let (mut passing, mut target, mut may_write) = (Passing::Value, at, false);
        if let Some(outer) = self.bare(at).0 {
            (passing, target, may_write) = match outer.tag {
                gimli::DW_TAG_pointer_type => (Passing::Pointer, outer.kind, true),
                gimli::DW_TAG_reference_type => (Passing::Reference, outer.kind, true),
                gimli::DW_TAG_rvalue_reference_type => (Passing::Value, outer.kind, false),
                _ => (passing, target, may_write),
            };
        }
        let view = self.bare(target).0.filter(|it| ["span", "basic_string_view"].contains(&it.template()));
        if let Some(view) = view.filter(|_| passing != Passing::Pointer)
            && let [item, ..] = self.arguments(view)[..]
        {
            let extent = self.children(view, gimli::DW_TAG_template_value_parameter).next();
            let extent = extent.and_then(|it| usize::try_from(it.number(gimli::DW_AT_const_value)?).ok());
            (passing, target, may_write) = (Passing::Span(extent), item, view.template() == "span");
        }
        let ((_, is_const, spelling), kind) = (self.bare(target), self.kind(target, 0));
        let (name, extents, is_writable) = (String::new(), Vec::new(), may_write && !is_const);
        Declaration { name, kind, passing, is_writable, spelling, extents, has_default: false }
    }

    /// The types that a template is given.
    fn arguments(&self, entry: &Entry) -> Vec<Option<usize>> {
        let holders = [entry].into_iter().chain(self.children(entry, gimli::DW_TAG_GNU_template_parameter_pack));
        holders.flat_map(|it| self.children(it, gimli::DW_TAG_template_type_parameter)).map(|it| it.kind).collect()
    }

    fn kind(&self, at: Option<usize>, depth: usize) -> Type {
        let (Some(entry), _, spelling) = self.bare(at) else { return Type::Void };
        let name = spelling.trim_start_matches("struct ");
        let found = match entry.tag {
            _ if depth > MOST_DEPTH => Some(Type::Other("a type that holds itself".into())),
            gimli::DW_TAG_base_type if entry.name == "char" => Some(Type::Char),
            gimli::DW_TAG_base_type if entry.name == LONG_DOUBLE => Some(Type::Other(LONG_DOUBLE.into())),
            gimli::DW_TAG_base_type => entry.dtype().map(Type::Number),
            gimli::DW_TAG_enumeration_type => self.enumeration(entry),
            gimli::DW_TAG_array_type if entry.number(gimli::DW_AT_GNU_vector).is_none() => self.array(entry, depth),
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type if entry.is_in_std => self.standard(entry, depth),
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type => Some(match self.fields(entry, depth) {
                Ok(fields) if !fields.is_empty() => Type::Struct { name: name.into(), size: entry.size(), fields },
                Ok(_) => Type::Other(format!("{name}, which shows no fields")),
                Err(what) => Type::Other(format!("{name}, which has {what}")),
            }),
            gimli::DW_TAG_pointer_type | gimli::DW_TAG_reference_type => Some(Type::Other("a pointer".into())),
            gimli::DW_TAG_subroutine_type => Some(Type::Other("a function".into())),
            _ => None,
        };
        found.unwrap_or(Type::Other(if name.is_empty() { "a type without a name".into() } else { name.into() }))
    }

    fn enumeration(&self, entry: &Entry) -> Option<Type> {
        let dtype = self.bare(entry.kind).0.and_then(Entry::dtype).or(DType::sized('i', entry.size()))?;
        let named = |it: &Entry| Some((it.name.clone(), it.number(gimli::DW_AT_const_value)?));
        let names = Vec::from_iter(self.children(entry, gimli::DW_TAG_enumerator).filter_map(named));
        Some(if names.is_empty() { Type::Number(dtype) } else { Type::Enum(dtype, names) })
    }

    fn array(&self, entry: &Entry, depth: usize) -> Option<Type> {
        let length = |it: &Entry| it.number(gimli::DW_AT_count).or(it.number(gimli::DW_AT_upper_bound).map(|n| n + 1));
        let lengths = Vec::from_iter(self.children(entry, gimli::DW_TAG_subrange_type).map(length));
        let around = |item, length: Option<i64>| Some(Type::Array(Box::new(item), length?.try_into().ok()?));
        lengths.into_iter().rev().try_fold(self.kind(entry.kind, depth + 1), around)
    }

    fn standard(&self, entry: &Entry, depth: usize) -> Option<Type> {
        let arguments = self.arguments(entry);
        let first = || Some(Box::new(self.kind(*arguments.first()?, depth + 1)));
        // These are specialisations, whose arguments the compiler may leave out.
        let known = [
            ("basic_string<char,", Type::String),
            ("vector<bool,", Type::Vector(Box::new(Type::Number(DType::Bool)))),
            ("complex<float>", Type::Number(DType::C64)),
            ("complex<double>", Type::Number(DType::C128)),
        ];
        if let Some((_, kind)) = known.into_iter().find(|it| entry.name.starts_with(it.0)) {
            return Some(kind);
        }
        match entry.template() {
            "vector" => first().map(Type::Vector),
            "optional" => first().map(Type::Optional),
            "array" => Some(self.kind(self.children(entry, gimli::DW_TAG_member).next()?.kind, depth)),
            "pair" | "tuple" => {
                let base = self.children(entry, gimli::DW_TAG_inheritance).next().and_then(|it| self.bare(it.kind).0);
                let parts = if arguments.is_empty() { self.arguments(base?) } else { arguments };
                (!parts.is_empty()).then(|| Type::Tuple(parts.iter().map(|&it| self.kind(it, depth + 1)).collect()))
            }
            _ => None,
        }
    }

    /// The error is what keeps it from being a plain struct.
    fn fields(&self, entry: &Entry, depth: usize) -> Result<Vec<Field>, &'static str> {
        let usual =
            if entry.tag == gimli::DW_TAG_class_type { gimli::DW_ACCESS_private } else { gimli::DW_ACCESS_public };
        let mut fields = Vec::new();
        for member in entry.children.iter().map(|it| &self.0[it]) {
            let is_static = member.number(gimli::DW_AT_declaration).is_some();
            if is_static || ![gimli::DW_TAG_member, gimli::DW_TAG_inheritance].contains(&member.tag) {
                continue;
            }
            let access = member.number(gimli::DW_AT_accessibility).unwrap_or(usual.0.into());
            let (inner, offset) = (self.bare(member.kind).0, member.number(gimli::DW_AT_data_member_location));
            let offset = match (inner.map(|it| it.tag), offset) {
                _ if member.number(gimli::DW_AT_artificial).is_some() => Err("virtual functions"),
                _ if access != i64::from(gimli::DW_ACCESS_public.0) => Err("private members"),
                _ if member.number(gimli::DW_AT_bit_size).is_some() => Err("bit fields"),
                (Some(gimli::DW_TAG_pointer_type | gimli::DW_TAG_reference_type), _) => Err("a pointer in it"),
                (Some(gimli::DW_TAG_union_type), _) => Err("a union in it"),
                (_, offset) => offset.map(|it| it as usize).ok_or("a virtual base"),
            }?;
            match inner.filter(|_| member.name.is_empty()) {
                Some(base) => {
                    let inherited = self.fields(base, depth + 1)?;
                    fields.extend(inherited.into_iter().map(|it| Field { offset: offset + it.offset, ..it }));
                }
                None => {
                    fields.push(Field { name: member.name.clone(), offset, kind: self.kind(member.kind, depth + 1) })
                }
            }
        }
        Ok(fields)
    }
}
