//! Subjects that are whole programs, which a driver starts for each run and talks to itself.

use morphcheck_formula::driver::{Driver, Filler};
use morphcheck_formula::{Problem, Setting, Vocabulary};

use crate::command::{self, Piece};

#[derive(Clone, Debug)]
pub struct Program {
    pub words: Vec<Vec<Piece>>,
    pub driver: &'static Driver,
    pub speedup: f64,
}

impl Program {
    pub fn parse(key: &str, table: &Setting, vocabulary: Vocabulary) -> Result<Self, Problem> {
        let driver = vocabulary.drivers().find(|it| it.outside.key == key).expect("a domain has each such key");
        let (list, known) = (table.require(key)?, driver.outside.placeholders);
        let words = command::templates(list, known, |piece| piece.name().is_some_and(|it| !known.contains(&&*it)))?;
        let speedup = table.optional("speedup", |setting| match setting.float()? {
            speedup @ 0.1..=1000.0 => Ok(speedup),
            _ => Err(setting.expected("a number from 0.1 to 1000")),
        })?;
        if words.iter().flatten().all(|piece| piece.name().is_none()) {
            let help = format!("give it \"{{{}}}\"", known[0]);
            return Err(list.problem("this program is not told where to connect").help(help));
        }
        Ok(Self { words, driver, speedup: speedup.unwrap_or(1.0) })
    }

    pub fn words(&self, fill: Filler) -> Vec<String> {
        let text = |piece: &Piece| match piece {
            Piece::Literal(text) => text.clone(),
            other => fill(&other.name().unwrap_or_default()),
        };
        self.words.iter().map(|word| word.iter().map(text).collect()).collect()
    }
}
