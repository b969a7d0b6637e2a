//! The part of `#[derive(Replicate)]` that is about what clients draw: the kind, its values and its view.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::DeriveInput;
use syn::spanned::Spanned;

use super::model::{Entity, EntityField, Motion};
use crate::attributes::{Audience, FieldAttribute, Form, wire_name};
use crate::dimension::Dimension;

pub struct Published {
    /// The `impl Describe`.
    pub describe: TokenStream,
    pub view_struct: TokenStream,
    pub view_type: TokenStream,
    /// The bodies of `view` and `publish`.
    pub view: TokenStream,
    pub publish: TokenStream,
}

type Group<'a> = (Audience, Vec<(&'a EntityField<'a>, &'a FieldAttribute)>);

/// A group is sent whole when any of its fields changes, so text is kept apart from what changes often.
fn groups<'a>(entity: &'a Entity<'a>) -> Vec<Group<'a>> {
    let mut groups = Vec::new();
    for audience in [Audience::Everyone, Audience::Team, Audience::Owner] {
        for is_text in [false, true] {
            let belongs = |(_, attribute): &(_, &FieldAttribute)| {
                attribute.audience == audience && matches!(attribute.form, Form::Text { .. }) == is_text
            };
            let fields: Vec<_> = entity.published().filter(belongs).collect();
            if !fields.is_empty() {
                groups.push((audience, fields));
            }
        }
    }
    groups
}

/// The field's type as the trait of its form. An error about that trait points at the type.
fn as_value(field: &EntityField<'_>, form: &Form) -> TokenStream {
    let ty = field.ty;
    match form {
        Form::Integer { .. } => quote_spanned!(ty.span()=> <#ty as ::tickwire_sim::IntegerValue>),
        Form::Number { .. } | Form::Angle { .. } => {
            quote_spanned!(ty.span()=> <#ty as ::tickwire_sim::NumberValue>)
        }
        Form::Vector { .. } => quote_spanned!(ty.span()=> <#ty as ::tickwire_sim::VectorValue>),
        Form::Rotation { .. } => quote_spanned!(ty.span()=> <#ty as ::tickwire_sim::RotationValue>),
        Form::Text { .. } => quote_spanned!(ty.span()=> <#ty as ::tickwire_sim::TextValue>),
        Form::Plain => quote_spanned!(ty.span()=> <#ty as ::tickwire_sim::PlainValue>),
    }
}

fn describe_field(field: &EntityField<'_>, attribute: &FieldAttribute) -> TokenStream {
    let name = wire_name(field.ident);
    let value = as_value(field, &attribute.form);
    let mut described = match &attribute.form {
        Form::Integer { range } => quote!(::tickwire_sim::Field::integer(#name, #value::widen(#range))),
        Form::Number { range, step } => quote!(::tickwire_sim::Field::number(#name, #range, #step)),
        Form::Angle { bits } => quote!(::tickwire_sim::Field::angle(#name, #bits)),
        Form::Vector { max, step } => quote!(::tickwire_sim::Field::vector(#name, #max, #step)),
        Form::Rotation { bits } => quote!(::tickwire_sim::Field::rotation(#name, #bits)),
        Form::Text { max_bytes } => quote!(::tickwire_sim::Field::text(#name, #max_bytes)),
        Form::Plain => quote!(#value::field(#name)),
    };
    if let Some(rate) = &attribute.rate {
        let rate = rate.to_token_stream().to_string();
        described.extend(quote!(.rate(#rate)));
    }
    if let Some(tolerance) = &attribute.tolerance {
        described.extend(quote!(.tolerance(#tolerance)));
    }
    described
}

fn describe_kind(entity: &Entity<'_>, groups: &[Group<'_>]) -> TokenStream {
    let name = &entity.kind;
    let dimension = entity.dimension;
    let mut kind = match &entity.motion {
        Some(Motion { reach, speed, .. }) => {
            let motion = quote!(<Self as #dimension::typed::Replicate>::MOTION?);
            quote!(#dimension::typed::body_kind(#name, #reach, #speed, #motion))
        }
        None if dimension == Dimension::Three => quote!(::tickwire_sim::Kind::new(#name).in_3d()),
        None => quote!(::tickwire_sim::Kind::new(#name)),
    };
    for (audience, fields) in groups {
        let fields = fields.iter().map(|(field, attribute)| describe_field(field, attribute));
        kind.extend(quote!(.group_for(#audience, [#(#fields),*])));
    }
    kind.extend(entity.settings.iter().cloned());
    kind
}

fn describe(item: &DeriveInput, entity: &Entity<'_>, kind: &TokenStream) -> TokenStream {
    let name = &item.ident;
    let dimension = entity.dimension;
    let (generics, config) = match &entity.config {
        Some(config) => (TokenStream::new(), quote!(#config)),
        None => (quote!(<AnyConfig>), quote!(AnyConfig)),
    };
    quote! {
        #[automatically_derived]
        impl #generics #dimension::typed::Describe<#config> for #name {
            fn kind(config: &#config) -> Option<::tickwire_sim::Kind> {
                #kind
            }
        }
    }
}

pub fn expand(item: &DeriveInput, entity: &Entity<'_>) -> Published {
    if entity.by_hand {
        return Published {
            describe: describe(item, entity, &quote!(None)),
            view_struct: TokenStream::new(),
            view_type: quote!(::tickwire_sim::Entity),
            view: quote!(Some(entity.clone())),
            publish: TokenStream::new(),
        };
    }
    let groups = groups(entity);
    let kind = describe_kind(entity, &groups);
    let (mut declared, mut read) = motion_view(entity.motion.as_ref(), entity.dimension);
    let mut publish = TokenStream::new();
    for (field, attribute) in groups.iter().flat_map(|(_, fields)| fields) {
        let EntityField { ident, ty, .. } = field;
        let value = as_value(field, &attribute.form);
        let docs = field.field.attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
        publish.extend(quote!(entity.with(#value::to_value(&self.#ident));));
        if attribute.audience == Audience::Everyone {
            declared.extend(quote!(#(#docs)* pub #ident: #ty,));
            read.extend(quote!(#ident: #value::from_value(values.next()?)?,));
        } else {
            declared.extend(quote!(#(#docs)* pub #ident: Option<#ty>,));
            read.extend(quote!(#ident: #value::from_value(values.next()?),));
        }
    }

    let visibility = &item.vis;
    let view_type = format_ident!("{}View", item.ident);
    let doc = format!("A [`{}`] as a client sees it. A field that it is not sent is `None`.", item.ident);
    Published {
        describe: describe(item, entity, &quote!(Some(#kind))),
        view_struct: quote! {
            #[doc = #doc]
            #[derive(Clone, Debug, PartialEq)]
            #[allow(dead_code, missing_docs)]
            #visibility struct #view_type {
                pub id: ::tickwire_sim::EntityId,
                pub owner: Option<::tickwire_sim::Seat>,
                #declared
            }
        },
        view: quote! {
            let mut values = entity.values().iter();
            Some(#view_type { id: entity.id(), owner: entity.owner(), #read })
        },
        view_type: quote!(#view_type),
        publish,
    }
}

/// The view's fields for a body, and how they are read.
fn motion_view(motion: Option<&Motion>, dimension: Dimension) -> (TokenStream, TokenStream) {
    let Some(motion) = motion else { return Default::default() };
    let next = |form| quote!(::tickwire_sim::#form::from_value(values.next()?)?);
    let number = next(quote!(NumberValue));
    let vector = quote!(#dimension::prelude::Vector);
    let read_vector = match dimension {
        Dimension::Two => quote!(#vector::new(#number, #number)),
        Dimension::Three => quote!(#vector::new(#number, #number, #number)),
    };
    let mut declared = quote!(pub position: #vector, pub velocity: #vector,);
    let mut read = quote!(position: #read_vector, velocity: #read_vector,);
    if motion.turns && dimension == Dimension::Two {
        declared.extend(quote!(pub angle: f32, pub spin: f32,));
        read.extend(quote!(angle: #number, spin: #number,));
    } else if motion.turns {
        let rotation = next(quote!(RotationValue));
        let spin = next(quote!(VectorValue));
        declared.extend(quote!(pub rotation: #dimension::prelude::Rotation, pub spin: #vector,));
        read.extend(quote!(rotation: #rotation, spin: #spin,));
    }
    if motion.gravity.is_some() {
        declared.extend(quote!(pub ay: f32,));
        read.extend(quote!(ay: #number,));
    }
    (declared, read)
}
