//! Writes the implementation: a product of spaces for fields, and `one_of` those for variants.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DataEnum, DeriveInput, Error, Fields, Result, Type, parse_quote};

use crate::attributes::{self, Source};
use crate::bounds::{self, mentions};

const DEFAULT_DEPTH: usize = 4;
/// The longest tuple that is a space.
const MOST_PARTS: usize = 12;

pub fn implementation(input: &DeriveInput) -> Result<TokenStream> {
    if let Some(lifetime) = input.generics.lifetimes().next() {
        return Err(Error::new_spanned(lifetime, "a case owns its data, so a type with a lifetime can't be derived"));
    }
    let (settings, name) = (attributes::on_type(&input.attrs)?, &input.ident);
    let mut defaulted = Vec::new();
    let mut space = match &input.data {
        Data::Struct(data) => product(quote!(Self), &data.fields, &mut defaulted)?,
        Data::Enum(data) => variants(name, data, &mut defaulted)?,
        Data::Union(_) => {
            return Err(Error::new_spanned(name, "a union can't be derived; implement `Arbitrary` for it"));
        }
    };
    if let Some(filter) = settings.filter {
        space = quote!(::morphcheck::Space::filter(#space, #filter));
    }

    let mut generics = input.generics.clone();
    let bounds = &mut generics.make_where_clause().predicates;
    bounds.extend(settings.bounds.unwrap_or_else(|| bounds::inferred(&input.generics, &defaulted)));
    for parameter in input.generics.type_params().map(|parameter| &parameter.ident) {
        bounds.push(parse_quote!(#parameter: 'static));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let (label, depth) = (name.to_string(), settings.depth.unwrap_or(DEFAULT_DEPTH));
    Ok(quote! {
        #[automatically_derived]
        impl #parameters ::morphcheck::Arbitrary for #name #arguments #bounds {
            fn space() -> impl ::morphcheck::Space<Case = Self> {
                ::morphcheck::derived::space::<Self>(#label, #depth, || ::morphcheck::Space::boxed(#space))
            }
        }
    })
}

fn variants<'a>(name: &Ident, data: &'a DataEnum, defaulted: &mut Vec<&'a Type>) -> Result<TokenStream> {
    let own_names = [name.clone(), format_ident!("Self")];
    let is_recursive = |field: &syn::Field| own_names.iter().any(|name| mentions(field.ty.to_token_stream(), name));
    // Leaves go first, since cases are walked from the first variant and shrink towards it.
    let mut ordered = Vec::from_iter(&data.variants);
    ordered.sort_by_key(|variant| variant.fields.iter().any(is_recursive));

    let mut spaces = Vec::new();
    for variant in ordered {
        let (settings, variant_name) = (attributes::on_variant(&variant.attrs)?, &variant.ident);
        if !settings.skip {
            let space = product(quote!(Self::#variant_name), &variant.fields, defaulted)?;
            let weight = settings.weight.unwrap_or(1);
            spaces.push(quote!(::morphcheck::Space::boxed(::morphcheck::Space::weight(#space, #weight))));
        }
    }
    if spaces.is_empty() {
        return Err(Error::new_spanned(name, "this enum has no variant to generate"));
    }
    Ok(quote!(::morphcheck::one_of([#(#spaces),*])))
}

/// A space, and the pattern that takes its cases apart.
struct Part {
    space: TokenStream,
    pattern: TokenStream,
}

/// Adds the types of the fields that take their default space to `defaulted`.
fn product<'a>(constructor: TokenStream, fields: &'a Fields, defaulted: &mut Vec<&'a Type>) -> Result<TokenStream> {
    let (mut parts, mut values) = (Vec::new(), Vec::new());
    for (at, (field, member)) in fields.iter().zip(fields.members()).enumerate() {
        let (binding, of) = (format_ident!("field_{at}", span = Span::mixed_site()), &field.ty);
        // The spans make the compiler's errors point at the field.
        let space = match attributes::on_field(&field.attrs)? {
            Source::Value(value) => {
                values.push(quote!(#member: #value));
                continue;
            }
            Source::Space(space) => quote_spanned!(space.span()=> ::morphcheck::derived::field::<#of, _>(#space)),
            Source::Default => {
                defaulted.push(of);
                quote_spanned!(of.span()=> ::morphcheck::any::<#of>())
            }
        };
        values.push(quote!(#member: #binding));
        parts.push(Part { space, pattern: binding.to_token_stream() });
    }
    while parts.len() > MOST_PARTS {
        parts = parts.chunks(MOST_PARTS).map(tuple).collect();
    }
    let Part { space, pattern } = tuple(&parts);
    Ok(quote!(::morphcheck::Space::map(#space, |#pattern| #constructor { #(#values),* })))
}

fn tuple(parts: &[Part]) -> Part {
    let (spaces, patterns) = (parts.iter().map(|part| &part.space), parts.iter().map(|part| &part.pattern));
    match parts {
        [] => Part { space: quote!(::morphcheck::just(())), pattern: quote!(()) },
        [_] => Part { space: quote!(#(#spaces)*), pattern: quote!(#(#patterns)*) },
        _ => Part { space: quote!((#(#spaces),*)), pattern: quote!((#(#patterns),*)) },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn misuse_is_refused_with_what_to_write_instead() {
        for (source, words) in [
            ("struct A<'a>(&'a str);", "a type with a lifetime"),
            ("union A { a: u8 }", "a union"),
            ("enum A {}", "no variant"),
            ("enum A { #[morphcheck(skip)] B }", "no variant"),
            ("enum A { #[morphcheck(weight = 0)] B }", "`skip` leaves"),
            ("enum A { #[morphcheck(weight = 1, weight = 2)] B }", "twice"),
            ("enum A { #[morphcheck(space = bools())] B(bool) }", "go on its fields"),
            ("struct A(#[morphcheck(strategy = 1)] u8);", "a field takes"),
            ("struct A(#[morphcheck(value = 1, space = bools())] u8);", "a field takes"),
            ("#[morphcheck(weight = 2)] struct A;", "a type takes"),
        ] {
            let error = implementation(&syn::parse_str(source).unwrap()).expect_err(source).to_string();
            assert!(error.contains(words), "{source}: {error}");
        }
    }

    #[test]
    fn other_attributes_and_skipped_variants_are_left_alone() {
        let source = "#[serde(tag = \"t\")] enum A<T> { #[morphcheck(skip)] B(T), #[default] C }";
        let written = implementation(&syn::parse_str(source).unwrap()).unwrap().to_string();
        assert!(written.contains("Self :: C") && !written.contains("Self :: B") && !written.contains("T : ::"));
    }
}
