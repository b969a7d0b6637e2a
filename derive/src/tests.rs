//! The mistakes that the derives themselves find. Those of types are in `tickwire-sim`'s documentation tests.

use crate::dimension::Dimension;
use crate::{input, replicate, state};

type Expand = fn(&syn::DeriveInput) -> syn::Result<proc_macro2::TokenStream>;

#[track_caller]
fn assert_refused(expand: Expand, cases: &[(&str, &str)]) {
    for (source, words) in cases {
        let error = expand(&syn::parse_str(source).unwrap()).expect_err(source).to_string();
        assert!(error.contains(words), "{source}: {error}");
    }
}

#[test]
fn a_mistake_in_an_entity_is_named() {
    assert_refused(
        |item| replicate::expand(item, Dimension::Two),
        &[
            ("struct A { ammo: u8 }", "say who is sent `ammo`"),
            ("struct A { #[field(0..30)] ammo: u8 }", "LOW..=HIGH"),
            ("struct A { #[field(0..=30, onwer)] ammo: u8 }", "`owner` and `team`"),
            ("struct A { #[field(step = 0.1)] aim: f32 }", "a range and a `step`"),
            ("struct A { #[field(vector = 9.0)] wind: Vector }", "`vector` and a `step`"),
            ("struct A { #[field(rotation, angle)] aim: Rotation }", "a field has one of"),
            ("struct A { #[field] #[server] on: bool }", "only one of"),
            ("struct A { #[predict(everyone)] on: bool }", "`owner` or `team`"),
            ("struct A { #[field] seat: Seat }", "choose another name"),
            (
                "#[replicate(body(reach = 9.0, speed = 9.0))] struct A { #[field(angle)] angle: f32 }",
                "another name",
            ),
            ("struct A { #[field(angle, rate = spin)] aim: f32 }", "a rate is another"),
            ("#[replicate(body)] struct A;", "needs its ranges"),
            ("#[replicate(body(reach = 9.0))] struct A;", "speed = TOP_SPEED"),
            ("#[replicate(colour = 1)] struct A;", "`#[replicate]` takes"),
            ("#[replicate(by_hand)] struct A { #[field] on: bool }", "use `#[predict]`"),
            ("struct A { #[server] on: bool }", "needs a body or a `#[field]`"),
            ("enum A { B }", "a struct with named fields"),
        ],
    );
}

#[test]
fn a_mistake_in_a_state_is_named() {
    assert_refused(
        |item| state::expand(item, Dimension::Two),
        &[
            ("struct A { physics: Physics, rng: Rng }", "say who has `rng`"),
            ("struct A { heroes: Table<Hero> }", "exactly one field of type `Physics`"),
            ("struct A { physics: Physics, #[predict(owner)] timer: u32 }", "no owner"),
        ],
    );
}

#[test]
fn a_mistake_in_an_input_is_named() {
    assert_refused(
        input::expand,
        &[
            ("struct A { jump: bool }", "`jump` needs `#[field]`"),
            ("struct A { #[field(max_bytes = 9)] say: String }", "send it in a command"),
            ("struct A { #[field(team)] jump: bool }", "no `rate`, `tolerance` or `team`"),
        ],
    );
}
