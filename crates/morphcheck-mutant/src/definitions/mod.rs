//! What a source file defines, each as the tokens that bear on what it does: no comments, docstrings, annotations or layout.

mod c;
mod python;
mod tokens;

pub use tokens::{Role, Token};

use crate::{Source, outline};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Function,
    Class,
    /// A constant, a table, a macro, a type; or in Python a statement that works on one as the module loads.
    Value,
    /// With its leading dots, its module, and the name that it takes from there, if any.
    Import(usize, Vec<String>, Option<String>),
}

#[derive(Clone, Debug)]
pub struct Definition {
    /// A Python class's members have its name and a dot before theirs. That of `from … import *` is `*`.
    pub name: String,
    pub kind: Kind,
    pub tokens: Vec<Token>,
}

#[derive(Default)]
struct Definitions(Vec<Definition>);

/// The name of a module's statements that may work on any of its values, such as `register(…)`.
pub const LOADING: &str = "<module>";

impl Definitions {
    /// Those of one name are joined, since which of them counts is settled only when they run.
    fn add(&mut self, name: &str, kind: Kind, tokens: Vec<Token>) {
        match self.0.iter_mut().find(|it| it.name == name && name != "*") {
            Some(known) => {
                known.tokens.extend(tokens);
                if known.kind == Kind::Value || kind == Kind::Function {
                    known.kind = kind;
                }
            }
            None => self.0.push(Definition { name: name.into(), kind, tokens }),
        }
    }
}

/// Of Python, C or C++.
pub fn definitions(source: &Source) -> Vec<Definition> {
    let (tree, mut found) = (outline::parse(source).0, Definitions::default());
    if source.language.is_c_family() {
        c::read(source, tree.root_node(), &mut found);
    } else {
        python::read(source, tree.root_node(), "", &[], &mut found);
        // What can't be parsed may have changed in any way.
        if tree.root_node().has_error() {
            found.add(LOADING, Kind::Value, vec![tokens::token(tree.root_node(), Role::Start, &source.text)]);
        }
    }
    found.0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Language;

    fn read(language: Language, text: &str) -> Vec<(String, Vec<String>)> {
        let texts = |it: Definition| (it.name, it.tokens.into_iter().map(|it| it.text).collect());
        definitions(&Source::new(language, text.into())).into_iter().map(texts).collect()
    }

    #[test]
    fn layout_quotes_comments_and_annotations_are_no_change() {
        let after =
            "def f(a: int, b: str = \"x\",) -> int:\n    'Adds.'\n    return (\n        g(a,) + 1  # one\n    )\n";
        assert_eq!(read(Language::Python, "def f(a, b='x'):\n    return g(a)+1\n"), read(Language::Python, after));
    }

    #[test]
    fn brackets_indents_and_prefixes_are() {
        let pairs = [
            ("x = (a + b) * c", "x = a + b * c"),
            ("x = a - (b - c)", "x = a - b - c"),
            ("x = r'\\n'", "x = '\\n'"),
            ("x = 'a\\n'", "x = 'b\\n'"),
            ("x = f'{a:>3}'", "x = f'{a:>4}'"),
            ("x = a[1:]", "x = a[:1]"),
            ("x = (a,)", "x = (a)"),
            ("def f():\n  if a:\n    b()\n  c()\n", "def f():\n  if a:\n    b()\n    c()\n"),
            ("if a:\n  x = 1\n", "if b:\n  x = 1\n"),
        ];
        for (before, after) in pairs {
            assert_ne!(read(Language::Python, before), read(Language::Python, after), "{before}");
        }
    }

    #[test]
    fn members_imports_and_macros_have_their_names() {
        let names = |language, text| Vec::from_iter(read(language, text).into_iter().map(|it| it.0));
        let python =
            "import os.path, re as r\nfrom .a import b as c\nA, B = 1, 2\nclass K:\n  n = 1\n  def m(self): pass\n";
        assert_eq!(names(Language::Python, python), ["os", "r", "c", "A", "B", "K.n", "K.m", "K"]);
        let c = "#define N 3\nenum { E = 1 };\nstatic const int t[] = {1};\nint *f(int k) { return 0; }\n";
        assert_eq!(names(Language::C, c), ["N", "E", "t", "f"]);
    }
}
