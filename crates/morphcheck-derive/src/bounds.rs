//! What a generic type's parameters must be for it to have a space.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Generics, Type, WherePredicate, parse_quote};

pub fn mentions(tokens: TokenStream, name: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(word) => word == *name,
        TokenTree::Group(group) => mentions(group.stream(), name),
        _ => false,
    })
}

/// Bounds for the types of the fields that take their default space.
///
/// They are put on the parameters, since bounds on whole fields would be circular in a recursive type.
pub fn inferred(generics: &Generics, fields: &[&Type]) -> Vec<WherePredicate> {
    let mut bounds = Vec::new();
    for parameter in generics.type_params().map(|parameter| &parameter.ident) {
        for field in fields.iter().filter(|field| mentions(field.to_token_stream(), parameter)) {
            let path = if let Type::Path(path) = field { Some(path) } else { None };
            let names = Vec::from_iter(path.iter().flat_map(|it| &it.path.segments).map(|it| &it.ident));
            if names.last().is_some_and(|name| *name == "PhantomData") {
                continue;
            }
            let is_associated = names.first() == Some(&parameter) || path.is_some_and(|it| it.qself.is_some());
            let bounded = if is_associated { field.to_token_stream() } else { parameter.to_token_stream() };
            bounds.push(parse_quote!(#bounded: ::morphcheck::Arbitrary));
        }
    }
    bounds
}
