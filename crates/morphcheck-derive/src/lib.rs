//! `#[derive(Arbitrary)]`. Use it through the feature `derive` of `morphcheck`.

mod attributes;
mod bounds;
mod expand;

/// Gives a struct or an enum a default space, made of its fields' default spaces.
///
/// | on | `#[morphcheck(...)]` | effect |
/// |---|---|---|
/// | a field | `space = ints(1..=9)` | takes it from that space |
/// | a field | `value = Vec::new()` | always that; the expression is evaluated for each case |
/// | a variant | `weight = 3` | samples it so many times as often |
/// | a variant | `skip` | leaves it out |
/// | the type | `filter = \|it\| it.low <= it.high` | keeps the values that this accepts |
/// | the type | `depth = 2` | how deeply it may contain itself; the default is 4 |
/// | the type | `bound(T: Arbitrary + Ord)` | replaces the inferred `T: Arbitrary` bounds |
///
/// Variants shrink towards the first. Those that name their own type are put last.
#[proc_macro_derive(Arbitrary, attributes(morphcheck))]
pub fn derive_arbitrary(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = syn::parse_macro_input!(input as syn::DeriveInput);
    expand::implementation(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}
