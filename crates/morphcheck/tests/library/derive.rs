//! `#[derive(Arbitrary)]`.

use std::collections::{BTreeMap, BTreeSet};
use std::marker::PhantomData;

use morphcheck::{Arbitrary, Space, any, check, ints};

use crate::samples::{in_proportion, samples};
use crate::shrinking::reaches;
use crate::spaces::yields;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Foreign;

#[derive(Arbitrary, Clone, Debug, PartialEq, Eq, Hash)]
enum Shape {
    Dot,
    #[morphcheck(weight = 3)]
    Line(#[morphcheck(space = ints(1..=2))] u8),
    #[morphcheck(skip)]
    #[expect(dead_code)]
    Other(Foreign),
    Square {
        r#type: bool,
        #[morphcheck(value = Foreign)]
        owner: Foreign,
    },
}

#[test]
fn an_enum_has_the_cases_of_each_variant_by_its_weight() {
    let square = |r#type| Shape::Square { r#type, owner: Foreign };
    yields(any(), [Shape::Dot, Shape::Line(1), Shape::Line(2), square(false), square(true)]);
    let variant = |shape| match shape {
        Shape::Dot => 0,
        Shape::Line(_) => 1,
        _ => 2,
    };
    in_proportion(any().map(variant), &[1, 3, 1]);
}

#[test]
fn structs_of_any_form_and_width_are_products() {
    #[derive(Arbitrary, Debug, PartialEq, Eq, Hash)]
    struct Unit;
    #[derive(Arbitrary, Debug, PartialEq, Eq, Hash)]
    #[morphcheck(filter = |it| it.low <= it.high)]
    struct Span {
        low: bool,
        high: bool,
    }
    #[derive(Arbitrary, Debug, Default, PartialEq)]
    struct Wide(u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8);

    yields(any(), [Unit]);
    yields(any(), [(false, false), (false, true), (true, true)].map(|(low, high)| Span { low, high }));
    reaches(any::<Wide>(), |wide| wide.1 > 1 && wide.12 > 2, Wide { 1: 2, 12: 3, ..Wide::default() });
}

#[test]
fn only_the_parameters_that_are_generated_need_a_space() {
    #[derive(Arbitrary, Debug, PartialEq, Eq, Hash)]
    struct Tagged<T, Tag, const N: usize = 1>([T; N], PhantomData<Tag>, #[morphcheck(value = None)] Option<Tag>);
    #[derive(Arbitrary)]
    struct Next<I: Iterator>(I::Item);
    #[derive(Arbitrary, Debug, PartialEq)]
    #[morphcheck(bound(T: Arbitrary + Ord))]
    struct Sorted<T>(BTreeSet<T>);

    yields(any::<Tagged<bool, Foreign>>(), [false, true].map(|it| Tagged([it], PhantomData, None)));
    yields(any::<Next<std::iter::Empty<bool>>>().map(|next| next.0), [false, true]);
    reaches(any::<Sorted<u8>>(), |it| !it.0.is_empty(), Sorted([0].into()));
}

#[derive(Arbitrary, Clone, Debug, PartialEq)]
enum Sum<T> {
    Add(Box<Self>, Box<Sum<T>>),
    Number(T),
}

impl<T> Sum<T> {
    fn depth(&self) -> usize {
        if let Self::Add(a, b) = self { 1 + a.depth().max(b.depth()) } else { 0 }
    }
}

#[test]
fn a_recursive_type_is_bounded_by_its_depth_and_shrinks_to_a_subtree() {
    #[derive(Arbitrary)]
    #[morphcheck(depth = 2)]
    struct Chain(Option<Box<Chain>>);
    fn length(chain: Chain) -> usize {
        chain.0.map_or(0, |rest| 1 + length(*rest))
    }
    yields(any().map(length), 0..=2);
    assert_eq!(any::<Sum<()>>().count(), Some(677));
    assert_eq!(BTreeSet::from_iter(samples(any::<Sum<u8>>(), 200).iter().map(Sum::depth)), (0..=4).collect());

    fn has_large_sum(sum: &Sum<u8>) -> bool {
        let Sum::Add(a, b) = sum else { return false };
        matches!(**b, Sum::Number(10..)) || has_large_sum(a) || has_large_sum(b)
    }
    reaches(any(), has_large_sum, Sum::Add(Sum::Number(0).into(), Sum::Number(10).into()));
}

#[test]
fn types_may_contain_each_other() {
    #[derive(Arbitrary, Debug, PartialEq)]
    enum Json {
        Object(Object),
        Null,
        Array(Vec<Json>),
    }
    #[derive(Arbitrary, Debug, PartialEq)]
    struct Object(BTreeMap<bool, Json>);

    let has_array = |object: &Object| format!("{object:?}").contains("Array");
    reaches(any(), has_array, Object([(false, Json::Array(vec![]))].into()));
}

#[test]
fn many_entangled_types_are_quick_to_build_and_sample() {
    macro_rules! each_contains_all {
        ($($name:ident)*) => {$(
            #[derive(Arbitrary, Clone, Debug)]
            #[allow(dead_code, clippy::enum_variant_names)]
            enum $name { Leaf, A(Box<A>), B(Box<B>), C(Vec<C>), D(Vec<D>), E(Box<E>), F(Box<F>), G(Box<G>), H(Box<H>) }
        )*};
    }
    each_contains_all!(A B C D E F G H);
    let largest = samples(any::<A>(), 100).iter().map(|it| format!("{it:?}").matches("Leaf").count()).max();
    assert!((20..20_000).contains(&largest.unwrap()), "{largest:?}");
}

#[test]
fn a_type_with_no_finite_value_does_not_pass() {
    #[derive(Arbitrary)]
    struct Endless(#[expect(dead_code)] Box<Endless>);
    assert!(!check(any::<Endless>()).relation("r", |_| true).run().passed());
}
