//! What differs between the languages: the names that their grammars give to things, and a few spellings.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    C,
    Cpp,
    Rust,
}

type Kinds = &'static [&'static str];

pub(crate) struct Grammar {
    pub functions: Kinds,
    /// What gives its name to the functions in it, and what stands between the two names.
    pub containers: (Kinds, &'static str),
    pub infixes: Kinds,
    pub prefixes: Kinds,
    pub compound_assignments: Kinds,
    /// Those with a `condition`.
    pub conditionals: Kinds,
    pub loops: Kinds,
    pub numbers: Kinds,
    /// Statements that can go without leaving the rest unbuildable, and what is left in their place.
    pub deletable: (Kinds, &'static str),
    /// Never looked into: nothing in them is run.
    pub inert: Kinds,
    /// What binds at least as tightly as any operator.
    pub primaries: Kinds,
    pub lacking_infixes: Kinds,
    pub negation: &'static str,
    pub truths: [&'static str; 2],
}

const PYTHON: Grammar = Grammar {
    functions: &["function_definition"],
    containers: (&["class_definition"], "."),
    infixes: &["binary_operator", "boolean_operator", "comparison_operator"],
    prefixes: &["unary_operator", "not_operator"],
    compound_assignments: &["augmented_assignment"],
    conditionals: &["if_statement", "elif_clause", "while_statement", "conditional_expression", "if_clause"],
    loops: &["for_statement", "for_in_clause", "while_statement"],
    numbers: &["integer", "float"],
    deletable: (&["expression_statement", "return_statement", "raise_statement", "delete_statement"], "pass"),
    inert: &["type", "type_alias_statement", "future_import_statement", "global_statement", "nonlocal_statement"],
    primaries: &["identifier", "call", "attribute", "subscript", "parenthesized_expression", "tuple", "list"],
    lacking_infixes: &[],
    negation: "not ",
    truths: ["False", "True"],
};

const C_FAMILY: Grammar = Grammar {
    functions: &["function_definition"],
    containers: (&["class_specifier", "struct_specifier", "namespace_definition"], "::"),
    infixes: &["binary_expression"],
    prefixes: &["unary_expression"],
    compound_assignments: &["assignment_expression"],
    conditionals: &["if_statement", "while_statement", "do_statement", "for_statement", "conditional_expression"],
    loops: &["for_statement", "for_range_loop", "while_statement", "do_statement"],
    numbers: &["number_literal"],
    deletable: (&["expression_statement"], ";"),
    inert: &[
        "sizeof_expression",
        "alignof_expression",
        "offsetof_expression",
        "decltype",
        "noexcept",
        "static_assert_declaration",
        "requires_clause",
        "concept_definition",
        "attribute_specifier",
        "attribute_declaration",
        "alignas_qualifier",
        "gnu_asm_expression",
        "lambda_capture_specifier",
        "pure_virtual_clause",
        "preproc_call",
        "preproc_include",
    ],
    primaries: &[
        "identifier",
        "call_expression",
        "field_expression",
        "subscript_expression",
        "parenthesized_expression",
    ],
    lacking_infixes: &["//", "**"],
    negation: "!",
    truths: ["false", "true"],
};

const RUST: Grammar = Grammar {
    functions: &["function_item"],
    containers: (&["impl_item", "trait_item", "mod_item"], "::"),
    infixes: &["binary_expression"],
    prefixes: &["unary_expression"],
    compound_assignments: &["compound_assignment_expr"],
    conditionals: &["if_expression", "while_expression"],
    loops: &["for_expression", "while_expression"],
    numbers: &["integer_literal", "float_literal"],
    deletable: (&["expression_statement"], ""),
    inert: &[
        "attribute_item",
        "inner_attribute_item",
        "macro_invocation",
        "macro_definition",
        "array_type",
        "type_arguments",
    ],
    primaries: &["identifier", "call_expression", "field_expression", "index_expression", "parenthesized_expression"],
    lacking_infixes: &["//", "**"],
    negation: "!",
    truths: ["false", "true"],
};

impl Language {
    /// A `.h` file is taken for C.
    pub fn of(path: &Path) -> Option<Self> {
        let ending = path.extension()?.to_str()?;
        match ending.to_ascii_lowercase().as_str() {
            // To a compiler, this one differs from its lower case.
            _ if ending == "C" => Some(Self::Cpp),
            "py" => Some(Self::Python),
            "c" | "h" => Some(Self::C),
            "cc" | "cpp" | "cxx" | "c++" | "hh" | "hpp" | "hxx" | "ipp" | "tpp" => Some(Self::Cpp),
            "rs" => Some(Self::Rust),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Python => "python",
            Self::C => "c",
            Self::Cpp => "cpp",
            Self::Rust => "rust",
        }
    }

    pub fn is_c_family(self) -> bool {
        matches!(self, Self::C | Self::Cpp)
    }

    pub(crate) fn grammar(self) -> &'static Grammar {
        match self {
            Self::Python => &PYTHON,
            Self::C | Self::Cpp => &C_FAMILY,
            Self::Rust => &RUST,
        }
    }

    pub(crate) fn parse(self, text: impl AsRef<[u8]>) -> tree_sitter::Tree {
        let grammar = match self {
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::C => tree_sitter_c::LANGUAGE,
            Self::Cpp => tree_sitter_cpp::LANGUAGE,
            Self::Rust => tree_sitter_rust::LANGUAGE,
        };
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&grammar.into()).expect("the grammars are built with the parser");
        parser.parse(text, None).expect("a parser with a language and no time limit gives a tree")
    }
}
