//! Tuples and arrays, ordered like the digits of a number.

use std::array::from_fn;

use super::vecs::item_reductions;
use super::{Choices, Dice, Reader, Space, power, take_digit};
use crate::shrink::{Edits, Stage, within};

#[derive(Clone)]
pub struct Array<S, const N: usize>(pub S);

impl<S: Space, const N: usize> Space for Array<S, N> {
    type Case = [S::Case; N];
    type Point = [S::Point; N];

    #[inline]
    fn total(&self) -> u128 {
        power(self.0.total(), N)
    }

    #[inline]
    fn point(&self, mut index: u64) -> Self::Point {
        let radix = self.0.total();
        from_fn(|_| self.0.point(take_digit(&mut index, radix)))
    }

    fn draw(&self, dice: &mut Dice) -> Self::Point {
        from_fn(|_| self.0.draw(dice))
    }

    #[inline]
    fn build(&self, point: &Self::Point) -> Option<Self::Case> {
        let mut items: [_; N] = from_fn(|at| self.0.build(&point[at]));
        items.iter().all(Option::is_some).then(|| from_fn(|at| items[at].take().expect("every item was built")))
    }

    fn reductions<'a>(&'a self, point: &'a Self::Point, stage: Stage) -> Edits<'a, Self::Point> {
        within(item_reductions(&self.0, point, stage), |items| items.try_into().ok())
    }

    fn fit(&self, point: &Self::Point) -> Self::Point {
        from_fn(|at| self.0.fit(&point[at]))
    }

    fn save(&self, point: &Self::Point, choices: &mut Choices) {
        point.iter().for_each(|item| self.0.save(item, choices));
    }

    fn load(&self, reader: &mut Reader) -> Option<Self::Point> {
        (0..N).map(|_| self.0.load(reader)).collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    fn describe(&self) -> String {
        format!("[{}; {N}]", self.0.describe())
    }
}

macro_rules! tuple {
    ($($part:ident $at:tt)*) => {
        impl<$($part: Space),*> Space for ($($part,)*) {
            type Case = ($($part::Case,)*);
            type Point = ($($part::Point,)*);

            #[inline]
            fn total(&self) -> u128 {
                1_u128$(.saturating_mul(self.$at.total()))*
            }

            #[inline]
            fn point(&self, mut index: u64) -> Self::Point {
                let mut digits = [$(self.$at.total()),*];
                for digit in digits[1..].iter_mut().rev() {
                    *digit = take_digit(&mut index, *digit).into();
                }
                digits[0] = index.into();
                ($(self.$at.point(digits[$at] as u64),)*)
            }

            fn draw(&self, dice: &mut Dice) -> Self::Point {
                ($(self.$at.draw(dice),)*)
            }

            #[inline]
            fn build(&self, point: &Self::Point) -> Option<Self::Case> {
                Some(($(self.$at.build(&point.$at)?,)*))
            }

            fn reductions<'a>(&'a self, point: &'a Self::Point, stage: Stage) -> Edits<'a, Self::Point> {
                let parts = [$(within(self.$at.reductions(&point.$at, stage), move |part| {
                    let mut whole = point.clone();
                    whole.$at = part;
                    Some(whole)
                })),*];
                Box::new(parts.into_iter().flatten())
            }

            fn fit(&self, point: &Self::Point) -> Self::Point {
                ($(self.$at.fit(&point.$at),)*)
            }

            fn save(&self, point: &Self::Point, choices: &mut Choices) {
                $(self.$at.save(&point.$at, choices);)*
            }

            fn load(&self, reader: &mut Reader) -> Option<Self::Point> {
                Some(($(self.$at.load(reader)?,)*))
            }

            fn describe(&self) -> String {
                format!("({})", [$(self.$at.describe()),*].join("; "))
            }

            fn completed(&self, count: u128) -> Option<usize> {
                let rest = [$(self.$at.total()),*].into_iter().skip(1).fold(1, u128::saturating_mul);
                self.0.completed(count.checked_div(rest)?)
            }
        }
    };
}
tuple!(A 0 B 1);
tuple!(A 0 B 1 C 2);
tuple!(A 0 B 1 C 2 D 3);
tuple!(A 0 B 1 C 2 D 3 E 4);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
