//! What derived spaces call, so that types may contain themselves and each other.
//!
//! The outermost derived type builds its space in rounds. A type that is asked for while it is being built gives its
//! space of the round before, which is empty at first. So each round adds a level, recursion through any container or
//! alias ends without the derive having to see it, and a round builds each type once however they are entangled.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::HashMap;

use crate::spaces::{BoxedSpace, Labelled, Space, node, nothing};

#[derive(Default)]
struct Rounds {
    round: usize,
    /// The greatest depth of the types that have turned out to be recursive.
    last: usize,
    /// The `Progress` of each type.
    types: HashMap<TypeId, Box<dyn Any>>,
}

struct Progress<T> {
    /// Its spaces of the first round and of the latest.
    leaves: Option<BoxedSpace<T>>,
    latest: BoxedSpace<T>,
    round: Option<usize>,
    is_building: bool,
    is_recursive: bool,
}

thread_local! {
    static ROUNDS: RefCell<Option<Rounds>> = const { RefCell::new(None) };
}

/// Ends the rounds even if the user's expression for a field panics.
struct Ending;

impl Drop for Ending {
    fn drop(&mut self) {
        ROUNDS.take();
    }
}

fn with_rounds<R>(work: impl FnOnce(&mut Rounds) -> R) -> R {
    ROUNDS.with_borrow_mut(|rounds| work(rounds.get_or_insert_default()))
}

fn progress<T: 'static>(types: &mut HashMap<TypeId, Box<dyn Any>>) -> &mut Progress<T> {
    let fresh =
        || Progress::<T> { leaves: None, latest: nothing(), round: None, is_building: false, is_recursive: false };
    let own = types.entry(TypeId::of::<T>()).or_insert_with(|| Box::new(fresh()));
    own.downcast_mut().expect("it is kept under its own type")
}

pub fn space<T: 'static>(name: &str, depth: usize, build: fn() -> BoxedSpace<T>) -> BoxedSpace<T> {
    if ROUNDS.with_borrow(Option::is_some) {
        return in_this_round(name, depth, build);
    }
    let _ending = Ending;
    loop {
        let space = in_this_round(name, depth, build);
        if with_rounds(|rounds| rounds.round >= rounds.last) {
            return space;
        }
        with_rounds(|rounds| rounds.round += 1);
    }
}

fn in_this_round<T: 'static>(name: &str, depth: usize, build: fn() -> BoxedSpace<T>) -> BoxedSpace<T> {
    let known = with_rounds(|Rounds { round, last, types }| {
        let own = progress::<T>(types);
        if own.is_building {
            (own.is_recursive, *last) = (true, depth.max(*last));
        }
        if own.round == Some(*round) || (own.is_recursive && *round > depth) {
            return Some(own.latest.clone());
        }
        (own.round, own.is_building) = (Some(*round), true);
        None
    });
    known.unwrap_or_else(|| {
        let built = build();
        with_rounds(|rounds| {
            let own = progress(&mut rounds.types);
            let leaves = own.leaves.get_or_insert_with(|| built.clone());
            own.latest = match own.is_recursive {
                true => node(built, leaves.clone(), &format!("{name}, depth 0-{depth}")),
                false => Labelled::described(built, name).boxed(),
            };
            own.is_building = false;
            own.latest.clone()
        })
    })
}

/// Gives a field's own space the field's type, so that its literals take that type and a mismatch is shown there.
pub fn field<T, S: Space<Case = T>>(space: S) -> S {
    space
}
