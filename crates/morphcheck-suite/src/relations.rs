//! A suite's relations: its own, after those that it takes from the catalog.

use morphcheck_formula::{Formula, Problem, Scope, Setting, Source, Tolerance};

use crate::inputs::SuiteInputs;
use crate::keys;
use crate::relation::{Relation, chosen, one_line, parse_only};
use crate::scripts::Script;
use crate::uses::Uses;

pub fn parse(uses: &Uses, scripts: &[Script], inputs: &mut SuiteInputs) -> Result<Vec<Relation>, Problem> {
    let Uses { root, callees, vocabulary, tolerance: default } = *uses;
    let items = root.get("use").map(|uses| uses.list().unwrap_or(std::slice::from_ref(uses)));
    let mut relations = uses.parse(items.unwrap_or_default(), inputs)?;
    let names = inputs.own_names();
    let scope = Scope { vocabulary, inputs: &names, callees, bindings: &[] };
    for own in root.optional("relations", Setting::entries)?.unwrap_or_default() {
        let table = &own.value;
        let when = table.optional("when", Source::of)?;
        let (text, formula) = match scripts.iter().find(|script| script.relation == own.key) {
            Some(Script { callee, arguments, .. }) => {
                let formula =
                    Formula::script(*callee, arguments, when.as_slice(), &table.require("python")?.span, scope)?;
                (format!("{}({})", own.key, arguments.join(", ")), formula)
            }
            None if let Some(key) =
                keys::ORACLES[1..].iter().map(|it| it[0].name).find(|key| table.get(key).is_some()) =>
            {
                return Err(table.problem(format!("`{key}` speaks of messages, and this suite has no [network]")));
            }
            None if let Some(calls) = table.get("leak") => {
                let source = table.within(keys::LEAK).and_then(|_| Source::of(calls))?;
                let formula = Formula::leak(&source, when.as_slice(), scope)?;
                if formula.callees.iter().all(|&callee| callees[callee].is_helper) {
                    let help = "write the call to watch, as in leak = \"f(x)\"";
                    return Err(calls.problem("this calls no subject").help(help));
                }
                (format!("{} keeps no memory", one_line(&source.text)), formula)
            }
            None => {
                // With `python` and `leak` among them, so that a slip in those is recognised.
                let known = [keys::FORMULA, &keys::SCRIPT[..1], &keys::LEAK[..1]].concat();
                let holds =
                    Source::of(if table.entries().is_ok() { table.within(&known)?.require("holds")? } else { table })?;
                let tolerance = table.optional("tolerance", Tolerance::parse)?.unwrap_or(default);
                (one_line(&holds.text), Formula::compile(&holds, when.as_slice(), tolerance, scope)?)
            }
        };
        relations.retain(|other| other.name != own.key);
        relations.push(Relation::new(&own.key, text, formula).with_keys(table)?);
    }
    chosen(parse_only(root)?, &mut relations, |it| &it.name)?;
    Ok(relations)
}
