//! What the fuzz targets do with their bytes: read them, and use what is accepted. None runs a subject.

use std::path::Path;

use crate::vocabulary::vocabulary;
use morphcheck_check::Checkpoint;
use morphcheck_formula::formula::batch::judge_one;
use morphcheck_formula::text::decode;
use morphcheck_formula::{Answer, Call, Callee, Formula, Scope, Source, Tolerance};
use morphcheck_mutate::MutantTable;
use morphcheck_report::{Report, html, junit, terminal};
use morphcheck_run::store::files::json_text;
use morphcheck_run::store::sealed::{seal, unseal};
use morphcheck_run::{Entry, InProcess, Saved};
use morphcheck_suite::{Options, Purpose, Suite, SuiteFile};
use morphcheck_value::{Array, DType, Value, json};

pub fn formula(bytes: &[u8]) {
    let Ok(text) = decode(bytes) else { return };
    let callees = [Callee { name: "f".into(), is_helper: false, is_relation: false }];
    let scope = Scope { vocabulary: vocabulary(), inputs: &["x", "y", "xs", "k"], callees: &callees, bindings: &[] };
    let Ok(formula) = Formula::compile(&Source::borrowed(&text, &(0..0)), &[], Tolerance::default(), scope) else {
        return;
    };
    let image = Array::from_ints(DType::U8, vec![2, 3], &[0, 1, 2, 3, 4, 255]).ok();
    let floats = Array::from_floats(DType::F32, vec![1, 2, 2], &[0.5, -1.0, f64::NAN, 1e30]).ok();
    let [x, y] = [image, floats].map(|it| it.expect("the values fit").into());
    let mut echo = InProcess(|call: &Call, _| Answer::Returned(call.args.first().cloned().unwrap_or_default()), 0);
    _ = judge_one((&formula, &[x, y, Value::list([3, 1, 2].map(Value::Int)), Value::Int(-2)]), &callees, &mut echo);
}

pub fn suite(bytes: &[u8]) {
    // A glob could walk the whole disk.
    let Some(text) = decode(bytes).ok().filter(|it| !it.contains("files") && !it.contains("sources")) else { return };
    let file = SuiteFile { name: "fuzz".into(), folder: "/nonexistent".into(), text, ..SuiteFile::default() };
    for group in Suite::load(file, vocabulary(), &Options::default(), Purpose::Check).iter().flat_map(|it| &it.groups) {
        (0..group.plan.count.min(2)).for_each(|index| _ = group.case(index));
    }
}

pub fn reply(bytes: &[u8]) {
    if let Some((_, Answer::Returned(value))) = morphcheck_subject::find_reply(bytes, 1) {
        let again = json::read(&json::encode(&value).to_string()).expect("what was accepted can be stored");
        assert_eq!(again.to_string(), value.to_string());
    }
}

pub fn saved(bytes: &[u8]) {
    let parse = |text: &str| Saved::parse(text, Path::new("fuzz.json"));
    if let Some(Ok(saved)) = decode(bytes).ok().map(|text| parse(&text)) {
        saved.inputs.values().for_each(|value| _ = value.to_string());
        parse(&json_text(&saved)).expect("what was accepted can be stored");
    }
}

pub fn report(bytes: &[u8]) {
    let Ok(report) = decode(bytes).and_then(|text| Report::parse(&text)) else { return };
    for suite in &report.suites {
        _ = [false, true].map(|is_verbose| terminal::Screen::new(Some(0), is_verbose).suite(suite));
        _ = suite.shard.as_ref().map(|_| crate::shards::join(vec![("fuzz.json".into(), suite.clone())]));
    }
    _ = (html::page(&report), junit::document(&report), json_text(&report));
}

pub fn journal(bytes: &[u8]) {
    let Ok(text) = decode(bytes) else { return };
    _ = (Entry::parse::<Checkpoint>(&text), Entry::parse::<MutantTable>(&text));
    // No fuzzer finds a digest, so what lies behind it is read directly.
    if let Ok(json) = serde_json::from_str::<serde_json::Value>(&text) {
        let sealed = seal(&json["state"]["content"]);
        _ = (unseal::<Checkpoint>(&sealed), unseal::<MutantTable>(&sealed));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each file once made its target panic or hang.
    #[test]
    fn what_the_fuzzer_has_found_stays_mended() {
        type Target = (&'static str, fn(&[u8]));
        let targets: [Target; 6] = [
            ("formula", formula),
            ("suite", suite),
            ("reply", reply),
            ("saved", saved),
            ("report", report),
            ("journal", journal),
        ];
        let mut tried = 0;
        for (name, target) in targets {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fuzz/findings").join(name);
            for entry in folder.read_dir().into_iter().flatten() {
                target(&std::fs::read(entry.unwrap().path()).unwrap());
                tried += 1;
            }
        }
        assert!(tried > 0);
    }
}
