//! Subjects that are whole programs, which a driver starts for each run and talks to itself.

use std::sync::Arc;

use morphcheck_formula::driver::{Driver, Filler, Runner};
use morphcheck_formula::{Problem, Setting, Takes, Vocabulary};

use crate::command::{self, Piece};

#[derive(Clone, Debug)]
pub struct Program {
    pub words: Vec<Vec<Piece>>,
    pub driver: &'static Driver,
    pub runner: Arc<dyn Runner>,
}

impl Program {
    pub fn parse(key: &str, table: &Setting, vocabulary: Vocabulary) -> Result<Self, Problem> {
        let mut forms = vocabulary.drivers().flat_map(|driver| driver.outside.iter().map(move |form| (driver, form)));
        let (driver, form) = forms.find(|(_, form)| form.keys[0].name == key).expect("a domain has each such key");
        let (given, known) = (table.require(key)?, form.placeholders);
        let words = match form.keys[0].takes {
            Takes::Text => vec![vec![Piece::Literal(given.text()?.into())]],
            _ => command::templates(given, known, |piece| piece.name().is_some_and(|it| !known.contains(&&*it)))?,
        };
        Ok(Self { words, driver, runner: (form.parse)(table)? })
    }

    pub fn words(&self, fill: Filler) -> Vec<String> {
        let text = |piece: &Piece| match piece {
            Piece::Literal(text) => text.clone(),
            other => fill(&other.name().unwrap_or_default()),
        };
        self.words.iter().map(|word| word.iter().map(text).collect()).collect()
    }

    pub fn placeholders(&self) -> Vec<String> {
        self.words.iter().flatten().filter_map(Piece::name).collect()
    }
}
