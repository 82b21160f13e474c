//! The mutation operators, and the one table of replacements that serves every language.

macro_rules! operators {
    ($($variant:ident $name:literal $about:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Operator { $($variant,)* }

        impl Operator {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn about(self) -> &'static str {
                match self { $(Self::$variant => $about,)* }
            }
        }
    };
}

operators! {
    Aod "AOD" "a minus sign deleted",
    Aor "AOR" "an arithmetic operator replaced",
    Asr "ASR" "an assignment's operator replaced",
    Bcr "BCR" "break and continue exchanged",
    Cdi "CDI" "@classmethod inserted",
    Cod "COD" "a negation deleted",
    Coi "COI" "a condition negated",
    Crp "CRP" "a constant replaced",
    Ddl "DDL" "a decorator deleted",
    Ehd "EHD" "an exception handler deleted",
    Exs "EXS" "an exception swallowed",
    Lcr "LCR" "a logical connective replaced",
    Lod "LOD" "a bitwise complement deleted",
    Lor "LOR" "a bitwise operator replaced",
    Lvs "LVS" "a look-alike variable swapped in",
    Oil "OIL" "a loop run once",
    Ril "RIL" "a loop reversed",
    Ror "ROR" "a comparison replaced",
    Sdi "SDI" "@staticmethod inserted",
    Sdl "SDL" "a statement deleted",
    Sir "SIR" "a slice's bound removed",
    Zil "ZIL" "a loop never run",
}

/// An infix token: how tightly it binds, and what may stand in for it where the language has that token.
pub(crate) struct Infix {
    pub token: &'static str,
    pub rank: u8,
    pub operator: Operator,
    pub replacements: &'static [&'static str],
}

/// The rank of every prefix operator.
pub(crate) const PREFIX_RANK: u8 = 10;

const INFIXES: &[Infix] = {
    use Operator::{Aor, Cod, Coi, Lcr, Lor, Ror};
    const fn row(token: &'static str, rank: u8, operator: Operator, replacements: &'static [&'static str]) -> Infix {
        Infix { token, rank, operator, replacements }
    }
    &[
        row("or", 1, Lcr, &["and"]),
        row("||", 1, Lcr, &["&&"]),
        row("and", 2, Lcr, &["or"]),
        row("&&", 2, Lcr, &["||"]),
        row("<", 3, Ror, &["<=", ">"]),
        row("<=", 3, Ror, &["<", ">="]),
        row(">", 3, Ror, &[">=", "<"]),
        row(">=", 3, Ror, &[">", "<="]),
        row("==", 3, Ror, &["!="]),
        row("!=", 3, Ror, &["=="]),
        row("in", 3, Coi, &["not in"]),
        row("is", 3, Coi, &["is not"]),
        row("not in", 3, Cod, &["in"]),
        row("is not", 3, Cod, &["is"]),
        row("|", 4, Lor, &["&", "^"]),
        row("^", 5, Lor, &["&", "|"]),
        row("&", 6, Lor, &["|", "^"]),
        row("<<", 7, Lor, &[">>"]),
        row(">>", 7, Lor, &["<<"]),
        row("+", 8, Aor, &["-", "*"]),
        row("-", 8, Aor, &["+", "*"]),
        row("*", 9, Aor, &["+", "/", "//", "**"]),
        row("/", 9, Aor, &["*", "//"]),
        row("//", 9, Aor, &["*", "/", "%"]),
        row("%", 9, Aor, &["*", "/", "//"]),
        row("@", 9, Aor, &["*"]),
        row("**", 11, Aor, &["*"]),
    ]
};

pub(crate) fn infix(token: &str) -> Option<&'static Infix> {
    INFIXES.iter().find(|infix| infix.token == token)
}
