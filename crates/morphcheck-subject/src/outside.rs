//! Subjects that are whole programs, which a driver starts for each run and talks to itself.

use morphcheck_formula::domain::Vocabulary;
use morphcheck_formula::driver::{Driver, Filler};
use morphcheck_formula::problem::Problem;
use morphcheck_formula::setting::Setting;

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
        let words = Vec::from_iter(command::words(list)?.iter().map(|word| command::pieces(word)));
        for (pieces, word) in words.iter().zip(list.list()?) {
            let is_unknown = |name: &String| !known.contains(&name.as_str());
            if let Some(name) = pieces.iter().filter_map(Piece::name).find(is_unknown) {
                return Err(Problem::unknown("placeholder", &name, known.iter().copied()).at(&word.span));
            }
        }
        let speedup = |it: &Setting| {
            Some(it.float()?)
                .filter(|it| (0.1..=1000.0).contains(it))
                .ok_or_else(|| it.expected("a number from 0.1 to 1000"))
        };
        let program = Self { words, driver, speedup: table.optional("speedup", speedup)?.unwrap_or(1.0) };
        let has_placeholder = program.words.iter().flatten().any(|piece| piece.name().is_some());
        let lost =
            || list.problem("this program is not told where to connect").help(format!("give it \"{{{}}}\"", known[0]));
        has_placeholder.then_some(program).ok_or_else(lost)
    }

    pub fn name(&self) -> Option<&str> {
        if let [Piece::Literal(name)] = &self.words[0][..] { Some(name) } else { None }
    }

    pub fn words(&self, fill: Filler) -> Vec<String> {
        let text = |piece: &Piece| match piece {
            Piece::Literal(text) => text.clone(),
            other => fill(&other.name().unwrap_or_default()),
        };
        self.words.iter().map(|word| word.iter().map(text).collect()).collect()
    }
}
