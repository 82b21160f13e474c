//! The places in two versions' source at which they differ, and the places that use a constant which does.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;

use morphcheck_mutant::definitions::{Kind, LOADING, Role, Token};
use morphcheck_subject::Place;
use morphcheck_value::Value;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::request::{NEW, OLD};
use crate::sources::{Item, Scope};

/// Constants that are made of constants are followed so far.
const MOST_DEPTH: usize = 3;

/// What has changed in one function of one version.
#[derive(Clone)]
pub struct Change {
    pub side: usize,
    pub item: Item,
    /// Each with whether it is only the old form of a statement that the new version has too.
    pub places: Vec<(Place, bool)>,
    /// The names in the compared function lead to it. Otherwise it counts only if some call enters it.
    pub is_reachable: bool,
}

/// The values in the changed code, which an input may have to hold.
#[derive(Clone, Default)]
pub struct Clues {
    /// Of the changed entries of dicts.
    pub keys: Vec<Value>,
    /// The numbers and texts on the changed lines.
    pub literals: Vec<Value>,
}

pub struct Changes<'a> {
    pub scopes: [Scope<'a>; 2],
    /// The folders that stand for each other, if the versions are of one project.
    pub roots: Option<[PathBuf; 2]>,
    /// Where to look for a definition that is not at its place in the other version; and two that stand for each other.
    pub others: [Vec<Item>; 2],
    pub entries: [Option<Item>; 2],
    pub known: RefCell<HashMap<(Question, usize, PathBuf, usize), bool>>,
}

/// What is asked of a definition so often that the answer is kept.
#[derive(PartialEq, Eq, Hash)]
pub enum Question {
    ReachesAChange,
    /// With how far constants are followed.
    IsChangedWithin(usize),
}

pub fn texts(tokens: &[Token]) -> Vec<&str> {
    tokens.iter().map(|it| it.text.as_str()).collect()
}

fn statements(tokens: &[Token]) -> Vec<&[Token]> {
    tokens.chunk_by(|_, next| next.role != Role::Start).collect()
}

/// The tokens of one side that the other lacks, each with whether its statement was only edited.
fn differing(sides: [&[Token]; 2], side: usize) -> Vec<(&Token, bool)> {
    let (statements, mut found) = (sides.map(statements), Vec::new());
    let [old, new] = [OLD, NEW].map(|side| Vec::from_iter(statements[side].iter().map(|it| texts(it))));
    for (tag, olds, news) in capture_diff_slices(Algorithm::Patience, &old, &new).iter().map(|it| it.as_tag_tuple()) {
        let (own, other) = if side == OLD { (olds, news) } else { (news, olds) };
        for (at, statement) in statements[side][own.clone()].iter().enumerate().filter(|_| tag != DiffTag::Equal) {
            let twin = if own.len() == other.len() { statements[1 - side][other.start + at] } else { &[] };
            let is_same = |(a, b): &(&Token, &Token)| a.text == b.text;
            let start = statement.iter().zip(twin).take_while(is_same).count();
            let end = statement[start..].iter().rev().zip(twin[start..].iter().rev()).take_while(is_same).count();
            // Where tokens have only gone, their neighbour stands for them.
            let edited = start.min(statement.len() - end).min(statement.len() - 1)
                ..(statement.len() - end).max(start + 1).min(statement.len());
            found.extend(statement[edited].iter().map(|it| (it, !other.is_empty())));
        }
    }
    found
}

pub fn literal(token: &Token) -> Option<Value> {
    let digits = token.text.replace('_', "").to_lowercase();
    match (token.role, digits.strip_prefix("0x")) {
        (Role::Text, _) => Some(Value::text(&token.text)).filter(|_| token.text.len() < 200),
        (Role::Number, Some(hexadecimal)) => {
            u64::from_str_radix(hexadecimal.trim_end_matches(['u', 'l']), 16).ok().map(|it| Value::Int(it.into()))
        }
        (Role::Number, None) => {
            let digits = digits.trim_end_matches(['u', 'l', 'f']);
            digits.parse().map(|it: u64| Value::Int(it.into())).or(digits.parse().map(Value::Float)).ok()
        }
        _ => None,
    }
}

impl Changes<'_> {
    /// The same definition in the other version.
    pub fn counterpart(&self, side: usize, item: &Item) -> Option<Item> {
        let is_alike = |other: &Item| other.0.source.language.is_c_family() == item.0.source.language.is_c_family();
        if self.entries[side].as_ref().is_some_and(|it| it.key() == item.key()) {
            return self.entries[1 - side].clone().filter(is_alike);
        }
        let at_its_place = self.roots.as_ref().and_then(|roots| {
            let path = roots[1 - side].join(item.0.path.strip_prefix(&roots[side]).ok()?);
            self.scopes[1 - side]
                .sources
                .file(&path, item.0.source.language == morphcheck_mutant::Language::Cpp)?
                .item(&item.name)
        });
        let is_same_kind = |it: &Item| std::mem::discriminant(&it.kind) == std::mem::discriminant(&item.kind);
        let elsewhere = || {
            self.others[1 - side].iter().find(|it| it.name == item.name && is_same_kind(it) && is_alike(it)).cloned()
        };
        at_its_place.clone().filter(is_same_kind).or_else(elsewhere).or(at_its_place)
    }

    pub fn differs(&self, side: usize, item: &Item) -> bool {
        self.counterpart(side, item).is_none_or(|other| texts(&other.tokens) != texts(&item.tokens))
    }

    fn once(&self, question: Question, side: usize, item: &Item, find: impl FnOnce() -> bool) -> bool {
        let key = (question, side, item.0.path.clone(), item.1);
        if let Some(&known) = self.known.borrow().get(&key) {
            return known;
        }
        let answer = find();
        self.known.borrow_mut().insert(key, answer);
        answer
    }

    /// Whether it, or anything that it can reach, has changed.
    pub fn reaches_a_change(&self, side: usize, item: &Item) -> bool {
        let find = || self.scopes[side].reach(item, true).iter().any(|it| self.differs(side, it));
        self.once(Question::ReachesAChange, side, item, find)
    }

    /// Whether a line that uses it counts as changed. A function's own lines stand for its changes, unless it has
    /// run as the module loaded.
    pub fn is_changed_constant(&self, side: usize, item: &Item) -> bool {
        self.is_changed_within(side, item, MOST_DEPTH)
    }

    fn is_changed_within(&self, side: usize, item: &Item, depth: usize) -> bool {
        self.once(Question::IsChangedWithin(depth), side, item, || match item.kind {
            Kind::Function => false,
            Kind::Value if depth == 0 || item.tokens.iter().any(|it| it.text == "argument_list") => {
                self.reaches_a_change(side, item) || self.is_worked_on(side, item)
            }
            Kind::Value => {
                let names = (0..item.tokens.len()).filter(|&at| item.tokens[at].role == Role::Name);
                let mut used =
                    names.flat_map(|at| self.scopes[side].resolve(item, at)).filter(|it| it.key() != item.key());
                self.differs(side, item)
                    || self.is_worked_on(side, item)
                    || used.any(|it| self.is_changed_within(side, &it, depth - 1))
            }
            Kind::Class | Kind::Import(..) => self.counterpart(side, item).is_some() && self.differs(side, item),
        })
    }

    /// Whether statements of its module that have changed may alter it.
    fn is_worked_on(&self, side: usize, item: &Item) -> bool {
        let reaches_it = |it: &Item| self.scopes[side].reach(it, true).iter().any(|it| it.key() == item.key());
        item.0.item(LOADING).is_some_and(|it| self.reaches_a_change(side, &it) && reaches_it(&it))
    }

    fn edited<'i>(&self, side: usize, item: &'i Item, other: Option<&'i Item>) -> Vec<(&'i Token, bool)> {
        let (own, other) = (&item.tokens[..], other.map_or(&[][..], |it| &it.tokens));
        differing(if side == OLD { [own, other] } else { [other, own] }, side)
    }

    /// None unless it is a function in which something has changed. `reached` is what the compared function can reach.
    pub fn of(&self, side: usize, item: &Item, reached: &[Item], is_reachable: bool) -> Option<Change> {
        (item.kind == Kind::Function).then_some(())?;
        let other = self.counterpart(side, item);
        let edited = self.edited(side, item, other.as_ref());
        let mut places =
            Vec::from_iter(edited.into_iter().map(|(token, is_edited)| (token.place, is_edited && side == OLD)));
        for (at, token) in item.tokens.iter().enumerate() {
            let meant = match token.role {
                Role::Name => self.scopes[side].resolve(item, at),
                Role::Attribute => {
                    reached.iter().filter(|it| it.class().is_some() && it.own_name() == token.text).cloned().collect()
                }
                _ => continue,
            };
            places.extend(
                meant.iter().any(|it| self.is_changed_constant(side, it)).then_some((token.place, side == OLD)),
            );
        }
        (!places.is_empty()).then(|| Change { side, item: item.clone(), places, is_reachable })
    }

    /// The numbers and texts on the lines of these that have been edited. An input may have to hold one.
    pub fn literals(&self, side: usize, items: &[Item]) -> Vec<Value> {
        let mut found = Vec::new();
        let mut loading = Vec::from_iter(items.iter().filter_map(|it| it.0.item(LOADING)));
        loading.sort_by_key(Item::key);
        loading.dedup_by_key(|it| it.key());
        for item in items.iter().chain(&loading).filter(|it| self.differs(side, it)) {
            let other = self.counterpart(side, item);
            let edited = self.edited(side, item, other.as_ref());
            // The letters that a text has gained, as a regular expression may.
            let known = String::from_iter(other.iter().flat_map(|it| &it.tokens).map(|it| it.text.as_str()));
            let letters = edited.iter().filter(|it| it.0.role == Role::Text).flat_map(|it| it.0.text.chars());
            found.extend(
                letters
                    .filter(|&it| other.is_some() && !known.contains(it))
                    .take(8)
                    .map(|it| Value::text(&it.to_string())),
            );
            let lines = std::collections::BTreeSet::from_iter(edited.iter().map(|it| it.0.place.0));
            found.extend(item.tokens.iter().filter(|it| lines.contains(&it.place.0)).filter_map(literal));
        }
        found
    }
}
