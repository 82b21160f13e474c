//! The default space of a type.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::num::{NonZero, Saturating, Wrapping};
use std::ops::{Bound, RangeInclusive};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use crate::spaces::{Labelled, Space, Wide, bools, chars, floats, ints, just, strings, values};

/// Of strings and collections.
const LENGTHS: RangeInclusive<usize> = 0..=32;

/// A type that has a default space, which [`any`] gives. With the feature `derive`, it can be derived.
///
/// ```
/// use morphcheck::{Arbitrary, Space, any, ints};
///
/// struct Percent(u8);
///
/// impl Arbitrary for Percent {
///     fn space() -> impl Space<Case = Self> {
///         ints(0..=100).map(Percent)
///     }
/// }
/// assert_eq!(any::<Option<Percent>>().count(), Some(102));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no default space",
    note = "derive or implement `morphcheck::Arbitrary` for it",
    note = "or, for a field of a derived type, write `#[morphcheck(space = ...)]` or `#[morphcheck(value = ...)]`"
)]
pub trait Arbitrary: Sized + 'static {
    /// The default space.
    fn space() -> impl Space<Case = Self>;
}

/// The default space of `T`. Floats are finite, and strings and collections have up to 32 items.
///
/// Beside [`or`](Space::or), it counts as one alternative.
pub fn any<T: Arbitrary>() -> impl Space<Case = T> {
    T::space().weight(1)
}

macro_rules! arbitrary {
    ($([$($generics:tt)*] $type:ty => $space:expr;)*) => {$(
        impl<$($generics)*> Arbitrary for $type {
            fn space() -> impl Space<Case = Self> {
                $space
            }
        }
    )*};
}

macro_rules! integers {
    ($($type:ty)*) => {$(arbitrary! {
        [] $type => ints(..);
        [] NonZero<$type> => ints(..).filter_map(Self::new);
    })*};
}
integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

macro_rules! tuples {
    ($first:ident) => {
        arbitrary!([$first: Arbitrary] ($first,) => any().map(|only| (only,)););
    };
    ($first:ident $($rest:ident)+) => {
        arbitrary!([$first: Arbitrary, $($rest: Arbitrary),*] ($first, $($rest),*) => (any(), $(any::<$rest>()),*););
        tuples!($($rest)*);
    };
}
tuples!(A B C D E F G H I J K L);

/// Repeats merge in a set or a map.
fn collections<T: Arbitrary, C: FromIterator<T> + 'static>() -> impl Space<Case = C> {
    any::<T>().vecs(LENGTHS).map(C::from_iter)
}

fn signed_wide() -> impl Space<Case = i128> {
    (Wide(u128::MAX >> 1), bools()).map(|(bits, is_negative)| if is_negative { !bits as i128 } else { bits as i128 })
}

fn bounds<T: Arbitrary>() -> impl Space<Case = Bound<T>> {
    just(()).map(|()| Bound::Unbounded).or(any().map(Bound::Included)).or(any().map(Bound::Excluded))
}

arbitrary! {
    [] () => just(());
    [] bool => bools();
    [] char => chars(..);
    [] f32 => floats(..);
    [] f64 => floats(..);
    [] u128 => Wide(u128::MAX);
    [] i128 => Labelled::described(signed_wide(), "any i128");
    [] String => strings(LENGTHS);
    [] Box<str> => strings(LENGTHS).map(Self::from);
    [] Ordering => values([Self::Equal, Self::Less, Self::Greater]);
    [] Duration => (any(), ints(0..1_000_000_000)).map(|(seconds, nanoseconds)| Self::new(seconds, nanoseconds));
    [] Ipv4Addr => any::<[u8; 4]>().map(Self::from);
    [] Ipv6Addr => any::<[u16; 8]>().map(Self::from);
    [] IpAddr => any().map(Self::V4).or(any().map(Self::V6));
    [T: ?Sized + 'static] PhantomData<T> => just(()).map(|()| PhantomData);
    [T: Arbitrary] Option<T> => any().options();
    [T: Arbitrary, E: Arbitrary] Result<T, E> => any().map(Ok).or(any().map(Err));
    [T: Arbitrary] Bound<T> => bounds();
    [T: Arbitrary] Box<T> => any().map(Self::new);
    [T: Arbitrary] Rc<T> => any().map(Self::new);
    [T: Arbitrary] Arc<T> => any().map(Self::new);
    [T: Arbitrary] Reverse<T> => any().map(Reverse);
    [T: Arbitrary] Wrapping<T> => any().map(Wrapping);
    [T: Arbitrary] Saturating<T> => any().map(Saturating);
    [T: Arbitrary, const N: usize] [T; N] => any().array();
    [T: Arbitrary] Vec<T> => any().vecs(LENGTHS);
    [T: Arbitrary] Box<[T]> => collections::<T, _>();
    [T: Arbitrary] VecDeque<T> => collections::<T, _>();
    [T: Arbitrary] LinkedList<T> => collections::<T, _>();
    [T: Arbitrary + Ord] BinaryHeap<T> => collections::<T, _>();
    [T: Arbitrary + Ord] BTreeSet<T> => collections::<T, _>();
    [K: Arbitrary + Ord, V: Arbitrary] BTreeMap<K, V> => collections::<(K, V), _>();
    [T: Arbitrary + Eq + Hash, S: BuildHasher + Default + 'static] HashSet<T, S> => collections::<T, _>();
    [K: Arbitrary + Eq + Hash, V: Arbitrary, S: BuildHasher + Default + 'static] HashMap<K, V, S>
        => collections::<(K, V), _>();
}
