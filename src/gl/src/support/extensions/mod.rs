//! The table of extensions, in a file for each concept. An extension is listed only where it works.
//!
//! A row reads `Scope [since MAJOR, MINOR] [if FEATURE...] [, where (TEST)]: NAME...;`. `since` is the version that a
//! context must have, the features are the device's, and the test takes a [`Hardware`].

use tuff_wire::Features;

use super::{Hardware, Version};
use crate::state::Scope;

macro_rules! extensions {
    ($(
        $scope:ident $(since $major:literal, $minor:literal)? $(if $($feature:ident)+)? $(, where ($test:expr))?:
        $($name:ident)*;
    )*) => {
        pub const ROWS: &[super::Row] = &[$(super::Row {
            scope: super::Scope::$scope,
            $(since: [$major, $minor],)?
            $(features: super::Features::empty()$(.union(super::Features::$feature))+,)?
            $(test: $test,)?
            names: &[$(stringify!($name)),*],
            ..super::Row::UNCONDITIONAL
        },)*];
    };
}

mod classic;
mod language;
mod resources;
mod stages;

pub struct Row {
    pub scope: Scope,
    pub since: Version,
    features: Features,
    test: fn(Hardware) -> bool,
    /// Without their `GL_`.
    pub names: &'static [&'static str],
}

impl Row {
    const UNCONDITIONAL: Self =
        Self { scope: Scope::All, since: [0, 0], features: Features::empty(), test: |_| true, names: &[] };

    pub fn all() -> impl Iterator<Item = &'static Self> {
        [classic::ROWS, language::ROWS, resources::ROWS, stages::ROWS].into_iter().flatten()
    }

    /// Whether the device has what the row needs, leaving aside the `excused` features.
    pub fn works(&self, hardware: Hardware, excused: Features) -> bool {
        hardware.device.has(self.features - excused) && (self.test)(hardware)
    }
}
