//! An application's SPIR-V: the checks, SPIRV-Cross, and then the compiler.

use crate::shaders::{build, to_bytes};
use tuff_glsl::{Api, Options, Stage, Variant};

pub fn samples() -> Vec<Vec<u8>> {
    let programs = crate::SAMPLES.iter().filter_map(|sample| build(sample.as_bytes()));
    programs.flat_map(|program| program.emit(&Variant::default())).map(|module| to_bytes(&module)).collect()
}

/// Whether the bytes became GLSL.
pub fn run(bytes: &[u8]) -> bool {
    let Ok(module) = tuff_spirv::Module::parse(bytes) else { return false };
    let source = |stage| {
        Some((
            stage,
            module.specialize(stage, "main", &[(0, 2)]).or_else(|_| module.specialize(stage, "main", &[])).ok()?,
        ))
    };
    let compile =
        |(stage, source): (Stage, String)| drop(tuff_glsl::compile(stage, source.as_bytes(), &Options::new(Api::Core)));
    Stage::ALL.into_iter().find_map(source).map(compile).is_some()
}

#[test]
fn a_damaged_module_is_refused_or_translated() {
    let (mut random, mut translated) = (fastrand::Rng::with_seed(1), 0);
    for sample in samples() {
        translated += (0..60).filter(|_| run(&crate::mutate::bytes(&sample, &mut random))).count();
    }
    assert!(translated > 10, "only {translated} got as far as SPIRV-Cross");
}
