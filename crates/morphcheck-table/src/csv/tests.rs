use super::*;

const CLEAN: &str = "region,day,units,sales\nnord,2024-03-01,1200,1234.5\nsüd,2024-03-14,3,\n,2024-12-02,-7,0.25\n";

fn refusal(text: &str) -> String {
    read(text, &Dialect::default()).unwrap_err().message
}

#[test]
fn each_way_to_save_a_table_gives_that_table() {
    let clean = read(CLEAN, &Dialect::default()).unwrap();
    assert_eq!(
        Vec::from_iter(clean.columns.iter().map(|it| format!(
            "{:?} {}",
            it.r#type,
            morphcheck_value::Value::list(it.cells.clone())
        ))),
        [
            r#"Text ["nord", "süd", None]"#,
            r#"Date ["2024-03-01", "2024-03-14", "2024-12-02"]"#,
            "Int [1200, 3, -7]",
            "Float [1234.5, None, 0.25]"
        ]
    );
    for text in [
        &CLEAN.replace('\n', "\r\n"),
        &CLEAN.replace('\n', "\r"),
        &CLEAN.replace(',', "\t"),
        &CLEAN.replace(',', ", "),
        &CLEAN.replace('\n', ",,\n"),
        &CLEAN.replace('\n', "\n\n"),
        &format!("sep=;\n{}", CLEAN.replace(',', ";")),
        &format!("Sales report\n# by region, and day\n\n{CLEAN},,,\n"),
        &format!("Sales report,,,\n,,,\n{CLEAN}"),
        "region;day;units;sales\nnord;01.03.2024;1.200;1.234,5\nsüd;14.03.2024;3;NA\n;02.12.2024;−7;0,25\n",
        "region,day,units,sales\n\"nord\",3/1/2024,\"1,200\",\"1,234.50\"\nsüd,3/14/2024,3,#N/A\n,12/2/2024,-7,.25",
        "region|day|units|sales\nnord|1 Mar 2024|1 200|1234.5\nsüd|14 March 2024|3|\n|2 Dec 2024|-7|2.5E-1\n",
    ] {
        assert_eq!(read(text, &Dialect::default()).as_ref(), Ok(&clean), "{text}");
    }
}

#[test]
fn what_could_be_misread_is_refused_with_its_line() {
    for (text, words) in [
        ("a,day\n1,01/02/2024\n", r#"line 2 has "01/02/2024" for day, which may be "2024-02-01" or "2024-01-02""#),
        ("a;b\n1;2\n\n3;1.234\n", r#"line 4 has "1.234" for b, which may be 1.234 or 1234"#),
        ("a,b\n1,2\n3,oops\n4,5\n", r#"line 3 has "oops" for b"#),
        ("a,b\nx,$2\ny,$3\n", r#"line 2 has "$2" for b"#),
        ("a,day\n1,13/02/24\n", "a year of four digits"),
        ("a,b\nx,2\ny,3,4\nz,5\n", "line 3 has 3 cells"),
        ("a,b\nx,2\ny,3\nTotal,5\n", "line 4 seems to be a total"),
        ("a,b\nx,2\ny,3\n\nUnaudited,\n", "line 5 seems to be a note"),
        ("1,2\n3,4\n", "should name the columns"),
        ("a,a\nx,y\n", "column 2 has the name"),
        ("a,b\nx,\"y\nz,w\n", "never closed"),
        ("a b\n1 2\n", "parted by spaces"),
        ("\n\n", "it is empty"),
    ] {
        assert!(refusal(text).contains(words), "{text}: {}", refusal(text));
    }
}

#[test]
fn the_keys_settle_what_a_file_leaves_open() {
    let keys = "decimal = ','\ndates = 'month-first'\nlines = [2, 3]\ntext = 'code'";
    let dialect = Dialect::parse(&Setting::parse(keys).unwrap()).unwrap();
    let table = read("a;b\nn;day;code\n1.234;01/02/2024;12\nTotal;;\n", &dialect).unwrap();
    assert_eq!(Vec::from_iter(table.cells().map(ToString::to_string)), ["1234", "\"2024-01-02\"", "\"12\""]);
}
