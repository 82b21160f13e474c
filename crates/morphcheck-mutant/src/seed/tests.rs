use super::Switch;
use crate::{Language, Operator, Source, seed};

fn mutants(language: Language, text: &str, operator: Operator) -> Vec<String> {
    let source = Source::new(language, text.into());
    let of_operator = seed(&source).mutations.into_iter().filter(|it| it.operator == operator);
    of_operator.map(|it| it.apply_to_file(&source)).collect()
}

fn in_c(body: &str, operator: Operator) -> Vec<String> {
    let head = "int f(int width, int stride, double height) { ";
    mutants(Language::C, &format!("{head}{body} }}"), operator)
        .iter()
        .map(|it| it[head.len()..it.len() - 2].into())
        .collect()
}

#[test]
fn an_operator_keeps_its_operands_when_it_binds_differently() {
    assert_eq!(in_c("a - b + c;", Operator::Aor), ["(a - b) * c;", "a + b + c;", "a * b + c;", "a - b - c;"]);
    assert!(in_c("a - b * c;", Operator::Aor).contains(&"a - (b + c);".into()));
    assert!(mutants(Language::Python, "y = -a * b", Operator::Aor).contains(&"y = (-a) ** b".into()));
    assert_eq!(
        mutants(Language::Python, "y = a or b and c", Operator::Lcr),
        ["y = a and (b and c)", "y = a or (b or c)"]
    );
}

#[test]
fn a_new_token_never_runs_into_its_neighbour() {
    assert!(in_c("a+-b;", Operator::Aor).contains(&"a- -b;".into()));
    assert!(in_c("c=a**p;", Operator::Aor).contains(&"c=a/ *p;".into()));
    assert_eq!(mutants(Language::Python, "def f(a):\n return-a", Operator::Aod), ["def f(a):\n return a"]);
}

#[test]
fn numbers_keep_their_suffixes_and_signs() {
    assert_eq!(in_c("a = 0xffu;", Operator::Crp), ["a = 0x100u;", "a = 0xfeu;"]);
    assert_eq!(in_c("a = 0.5f;", Operator::Crp), ["a = 1.5f;", "a = 0.0f;"]);
    assert_eq!(in_c("a = 010;", Operator::Crp), ["a = 0x9;", "a = 0x7;"]);
    assert_eq!(in_c("switch (a) { case -1: ; }", Operator::Aod), ["switch (a) { case 1: ; }"]);
    assert_eq!(mutants(Language::Rust, "fn f() { g(0_usize, t.0); }", Operator::Crp), ["fn f() { g(1usize, t.0); }"]);
    assert_eq!(mutants(Language::Python, "match a:\n case -2: pass", Operator::Aod), ["match a:\n case 2: pass"]);
}

#[test]
fn a_look_alike_is_in_scope_and_of_the_same_type() {
    assert_eq!(in_c("return stride;", Operator::Lvs), ["return width;"]);
    assert_eq!(in_c("{ int x = 0; } int y = 0; return y;", Operator::Lvs), [""; 0]);
    assert_eq!(
        mutants(Language::Python, "def f(dx, dy): return g(dx=dx.dx)", Operator::Lvs),
        ["def f(dx, dy): return g(dx=dy.dx)"]
    );
}

#[test]
fn what_never_runs_or_only_talks_gets_no_mutants() {
    let python = "'doc'\nimport a\nassert a > 1\nprint(1 + 2)\nb: list[3]\nif __name__ == '__main__':\n f(1)\n";
    let c =
        "#if A > 1\n#endif\n#define EMPTY\n#define NAME(x) #x\nint f(int a) { assert(a > 1); return sizeof(a + 1); }";
    let rust = "#[cfg(test)]\nmod tests { fn f() -> u8 { 1 + 1 } }\nfn f(a: [u8; 3]) { println!(\"{}\", 1 + 1); }";
    for (language, text) in [(Language::Python, python), (Language::C, c), (Language::Rust, rust)] {
        assert!(seed(&Source::new(language, text.into())).mutations.is_empty(), "{language:?}");
    }
}

#[test]
fn a_lazy_import_is_left_whole() {
    let source = Source::new(Language::Python, "lazy import a\nlazy from b import c\nd = c(a)\n".into());
    let seeded = seed(&source).mutations;
    assert!(!seeded.is_empty());
    assert!(seeded.iter().all(|it| it.apply_to_file(&source).starts_with("lazy import a\nlazy from b import c\n")));
}

#[test]
fn a_librarys_own_assertions_and_debugging_macros_get_no_mutants() {
    assert_eq!(in_c("LZ4_STATIC_ASSERT(1); Assert(1); DEBUGLOG(1); debug_level(0);", Operator::Crp).len(), 1);
}

#[test]
fn no_switch_changes_what_the_original_means() {
    let switches = |body: &str, operator| {
        let seeded = seed(&Source::new(Language::C, format!("void f(int *p) {{ int x[2], y[3]; {body} }}")));
        Vec::from_iter(seeded.mutations.iter().filter(|it| it.operator == operator).map(|it| it.switch))
    };
    assert_eq!(switches("g(1 + !p); if (!p) ;", Operator::Cod), [Switch::None, Switch::Truth]);
    assert!(!switches("g(*p + 64 KB - 1);\n*p = *p + 64 KB;", Operator::Aor).contains(&Switch::Value));
    assert_eq!(switches("COUNT(x); count(x);", Operator::Lvs), [Switch::None, Switch::Value]);
    assert_eq!(switches("DECLARE(a); *(p + 1) = 0;", Operator::Sdl), [Switch::None, Switch::Statement]);
}

#[test]
fn a_nested_function_sees_the_variables_around_it_and_no_others() {
    let text = "def e(z): pass\ndef f(x):\n def g(z): pass\n def h(y): return y";
    assert_eq!(mutants(Language::Python, text, Operator::Lvs), [text.replace("return y", "return x")]);
}

#[test]
fn a_comment_opts_its_line_out() {
    assert_eq!(
        mutants(Language::Python, "a = 0  # morphcheck: skip\nb = 0", Operator::Crp),
        ["a = 0  # morphcheck: skip\nb = 1"]
    );
    assert_eq!(in_c("a = 0; /* morphcheck: skip */", Operator::Crp), [""; 0]);
}

#[test]
fn a_macro_is_mutated_where_it_is_defined() {
    assert_eq!(
        mutants(Language::C, "#define LESS(a, b) \\\n  ((a) == (b))\n", Operator::Ror),
        ["#define LESS(a, b) \\\n  ((a) != (b))\n"]
    );
}

#[test]
fn loops_run_once_backwards_or_never() {
    let of = |language, text| {
        [Operator::Oil, Operator::Ril, Operator::Zil].map(|operator| mutants(language, text, operator)).concat()
    };
    assert_eq!(
        of(Language::Python, "for a in b: c"),
        ["for a in [*b][:1]: c", "for a in [*b][::-1]: c", "for a in []: c"]
    );
    assert_eq!(of(Language::Python, "while a < b: c"), ["for _ in [0] if (a < b) else []: c", "while False: c"]);
    assert_eq!(
        of(Language::C, "void f() { while (a) b; }"),
        ["void f() { while (a) { b; break; } }", "void f() { while (0) b; }"]
    );
    assert_eq!(of(Language::Rust, "fn f() { for a in 0..b {} }")[1], "fn f() { for a in (0..b).rev() {} }");
}

#[test]
fn functions_have_their_full_names() {
    let names = |language, text: &str| {
        Vec::from_iter(seed(&Source::new(language, text.into())).outline.functions.into_iter().map(|it| it.0))
    };
    assert_eq!(names(Language::Python, "class A:\n def b(self):\n  def c(): pass"), ["A.b", "A.b.c"]);
    assert_eq!(names(Language::Cpp, "namespace n { int *S::f() {} int &g() {} }"), ["n::S::f", "n::g"]);
    assert_eq!(names(Language::Rust, "impl S { fn f() {} }"), ["S::f"]);
}

fn in_python(value: &str, operator: Operator) -> Vec<String> {
    mutants(Language::Python, &format!("s = {value}"), operator).iter().map(|it| it[4..].into()).collect()
}

#[test]
fn an_f_string_has_mutants_in_its_braces_and_nowhere_else() {
    assert_eq!(
        in_python("f'1 {{2}} {0!r:3.{0}f}'", Operator::Crp),
        ["f'1 {{2}} {1!r:3.{0}f}'", "f'1 {{2}} {0!r:3.{1}f}'"]
    );
    assert_eq!(in_python("'{0}' f'{0}' 'a'", Operator::Crp), ["'{0}' f'{1}' 'a'"]);
    assert_eq!(in_python(r#"f"{d['k']}""#, Operator::Crp), [r#"f"{d['XXk']}""#]);
    assert_eq!(in_python("f'{a==b}{a!=b!s}'", Operator::Ror), ["f'{a!=b}{a!=b!s}'", "f'{a==b}{a==b!s}'"]);
    assert_eq!(in_python("f'{(lambda: 0)()}'", Operator::Crp), ["f'{(lambda: 1)()}'"]);
    assert_eq!(in_python("f'{a:=0}{not a:=0}{(a:=0)}'", Operator::Crp), ["f'{a:=0}{not a:=0}{(a:=1)}'"]);
    assert_eq!(in_python("f'{not {a}}'", Operator::Cod), ["f'{ {a}}'"]);
    assert_eq!(mutants(Language::Python, "print(f'{0}')\nraise E(f'{0}')", Operator::Crp), [""; 0]);
}

#[test]
fn braces_that_show_their_text_get_no_probes() {
    let source = Source::new(Language::Python, "s = f'{a if b else c}{[a for a in b if a] = }'".into());
    let probed = crate::python::probed(&source, &seed(&source).outline, 0);
    assert!(probed.ends_with("f'{a if  _morphcheck_branch(1, (b)) else c}{[a for a in b if a] = }'"), "{probed}");
}
