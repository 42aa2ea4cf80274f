//! The things that can be measured, by the names that the command line and the results give them.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::{Deserialize, Serialize};
use tuff_bench::Scene;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Workload {
    Scene(Scene),
    Calls,
    Compiler,
    Pacing,
}

impl Workload {
    fn all() -> impl Iterator<Item = Self> {
        Scene::ALL.map(Self::Scene).into_iter().chain([Self::Calls, Self::Compiler, Self::Pacing])
    }

    pub fn parser() -> impl TypedValueParser<Value = Self> {
        PossibleValuesParser::new(Self::all().map(Self::name))
            .try_map(|name| Self::all().find(|workload| workload.name() == name).ok_or("no such workload"))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Scene(scene) => scene.name(),
            Self::Calls => "calls",
            Self::Compiler => "compiler",
            Self::Pacing => "pacing",
        }
    }

    /// Whether a figure of this name comes from the workload.
    pub fn gives(self, figure: &str) -> bool {
        figure.split('.').next() == Some(self.name())
    }
}
