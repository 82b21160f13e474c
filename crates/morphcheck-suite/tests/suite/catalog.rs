use morphcheck_formula::{Domain, Problem, Vocabulary};
use morphcheck_suite::catalog::{Catalog, Stated};

fn with(file: &'static str) -> Result<&'static Catalog, Problem> {
    let own = Domain { catalog: vec![file].leak(), ..Domain::EMPTY };
    let catalog = Catalog::of(Vocabulary(vec![morphcheck_plain::DOMAIN, morphcheck_image::DOMAIN, own].leak()))?;
    catalog.verify().map(|()| catalog)
}

#[test]
fn an_entry_that_is_wrong_in_any_way_is_an_error_that_names_it() {
    let wrong = [
        ("holds = 'f(x) =='", "not a valid formula"),
        ("holds = 'f(x) == g(x)'", "`g`"),
        ("holds = 'f(x) == x', variants = [{ holds = 'left == rihgt' }]", "`rihgt`"),
        ("holds = 'f(x) == x', discover.for = 'lsit'", "`lsit`"),
        ("holds = 'f(x) == x', discover.causes = ['moon']", "no cause `moon`"),
        ("holds = 'f(x) == x', discover.excuses = ['rain']", "no excuse `rain`"),
        ("holds = 'f(x) == x', discover.like = ['this']", "`this`"),
        ("holds = 'f(x) == x', implied-by = [['nothing']]", "no relation `nothing`"),
        ("holds = 'f(x) == x', discover.rle = 'watched'", "unknown field `rle`"),
    ];
    for (keys, words) in wrong {
        let problem = with(format!("relation.new = {{ about = '', {keys} }}").leak()).err().unwrap();
        assert!(problem.message.contains(words) && problem.message.contains("new"), "{keys}: {}", problem.message);
    }
    assert!(with("relation.shift = { about = '', holds = 'True' }").is_err_and(|it| it.message.contains("twice")));
    assert!(with("family.new = { about = '', members = ['shfit'] }").is_err_and(|it| it.message.contains("`shfit`")));
}

#[test]
fn what_a_family_sets_is_written_into_names_alone_and_keeps_its_precedence() {
    let file = r#"
        relation.new = { about = '', holds = "f(2 * x, radius=radius) == 'x radius'", with.gain = "f(x) == gain" }
        family.inner = { about = '', members = ['new'], every = { x = 'x + 1', set.radius = 2, levels = 1 } }
        family.outer = { about = '', members = ['inner'], member.inner.set.radius = 3 }
    "#;
    let catalog = with(file).unwrap();
    let holds = |name, stated: &Stated| catalog.expand(name, stated).unwrap().remove(0).holds;
    assert_eq!(holds("new", &Stated::new()), "f(2 * x, radius=8) == 'x radius'");
    assert_eq!(holds("outer", &Stated::new()), "f(2 * (x + 1), radius=3) == 'x radius'");
    assert_eq!(holds("new", &Stated::from([("gain".into(), serde_json::json!(2).into())])), "f(x) == 2.0");
}
