//! Reads `#[morphcheck(...)]` on a type, a variant and a field.

use syn::meta::ParseNestedMeta;
use syn::parse::Parse;
use syn::{Attribute, Expr, LitInt, Result, Token, WherePredicate};

#[derive(Default)]
pub struct OnType {
    pub filter: Option<Expr>,
    pub depth: Option<usize>,
    pub bounds: Option<Vec<WherePredicate>>,
}

#[derive(Default)]
pub struct OnVariant {
    pub weight: Option<u32>,
    pub skip: bool,
}

/// Where a field's values come from.
pub enum Source {
    Default,
    Space(Expr),
    Value(Expr),
}

fn each_key(attributes: &[Attribute], mut read: impl FnMut(ParseNestedMeta) -> Result<()>) -> Result<()> {
    let mut ours = attributes.iter().filter(|attribute| attribute.path().is_ident("morphcheck"));
    ours.try_for_each(|attribute| attribute.parse_nested_meta(&mut read))
}

fn set_once<T>(slot: &mut Option<T>, value: T, key: &ParseNestedMeta) -> Result<()> {
    slot.replace(value).map_or(Ok(()), |_| Err(key.error("this is given twice")))
}

pub fn on_type(attributes: &[Attribute]) -> Result<OnType> {
    let mut found = OnType::default();
    each_key(attributes, |key| {
        if key.path.is_ident("filter") {
            set_once(&mut found.filter, key.value()?.parse()?, &key)
        } else if key.path.is_ident("depth") {
            set_once(&mut found.depth, key.value()?.parse::<LitInt>()?.base10_parse()?, &key)
        } else if key.path.is_ident("bound") {
            let list;
            syn::parenthesized!(list in key.input);
            let bounds = list.parse_terminated(WherePredicate::parse, Token![,])?;
            set_once(&mut found.bounds, bounds.into_iter().collect(), &key)
        } else {
            Err(key.error("a type takes `filter = ...`, `depth = ...` or `bound(...)`"))
        }
    })?;
    Ok(found)
}

pub fn on_variant(attributes: &[Attribute]) -> Result<OnVariant> {
    let mut found = OnVariant::default();
    each_key(attributes, |key| {
        if key.path.is_ident("weight") {
            match key.value()?.parse::<LitInt>()?.base10_parse()? {
                0 => Err(key.error("a weight must be at least 1; `skip` leaves a variant out")),
                weight => set_once(&mut found.weight, weight, &key),
            }
        } else if key.path.is_ident("skip") {
            found.skip = true;
            Ok(())
        } else {
            Err(key.error("a variant takes `weight = ...` or `skip`; `space` and `value` go on its fields"))
        }
    })?;
    Ok(found)
}

pub fn on_field(attributes: &[Attribute]) -> Result<Source> {
    let mut found = Source::Default;
    each_key(attributes, |key| {
        found = match found {
            Source::Default if key.path.is_ident("space") => Source::Space(key.value()?.parse()?),
            Source::Default if key.path.is_ident("value") => Source::Value(key.value()?.parse()?),
            _ => return Err(key.error("a field takes one of `space = ...` and `value = ...`")),
        };
        Ok(())
    })?;
    Ok(found)
}
