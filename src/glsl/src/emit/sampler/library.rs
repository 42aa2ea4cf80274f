//! Compiles `addressing.glsl` and `sampler.glsl` for each type of texture that a variant samples in software.

use std::fmt::Write;

use crate::ir::FunctionId;
use crate::link::Linked;
use crate::link::stage::{FunctionRef, LinkedStage};
use crate::types::Type;
use crate::{DescriptorKind, Dim, Reflection, SamplerModes, Scalar, SoftwareSamplers, Stage, TextureType};

/// The functions of `sampler.glsl` for one type of texture. They use no uniform and no global, so the emitter can
/// write them into any stage of any program, and pass them that program's samplers.
pub struct Library {
    pub ty: TextureType,
    linked: Linked,
}

impl Library {
    /// One library for each type among the samplers that `software` names.
    pub fn all_for(reflection: &Reflection, software: SoftwareSamplers) -> Vec<Library> {
        let mut libraries: Vec<Library> = Vec::new();
        for descriptor in &reflection.descriptors {
            if let DescriptorKind::Texture(ty) = descriptor.kind
                && !ty.multisampled
                && ty.dim != Dim::Buffer
                && software.names_any(descriptor.first_slot, descriptor.count)
                && libraries.iter().all(|library| library.ty != ty)
            {
                let mut of_type = reflection.descriptors.iter().filter(|it| it.kind == descriptor.kind);
                let is_legacy = of_type.any(|it| software.is_any_legacy(it.first_slot, it.count));
                libraries
                    .push(Library { ty, linked: crate::wrapper::internal(Stage::Fragment, &source(ty, is_legacy)) });
            }
        }
        libraries
    }

    pub fn stage(&self) -> &LinkedStage {
        &self.linked.stages[0]
    }

    pub fn function(&self, name: &str) -> FunctionRef {
        let position = self.stage().units[0].functions.iter().position(|function| function.name == name);
        let function = position.and_then(|index| self.stage().resolve(0, FunctionId(index as u32)));
        function.expect("sampler.glsl has every function that its type of texture can call for")
    }
}

fn source(ty: TextureType, is_legacy: bool) -> String {
    let (axes, is_cube, filters) = (usize::from(ty.axes()), ty.dim == Dim::Cube, ty.scalar == Scalar::Float);
    // Depth is read as it is and compared afterwards, and a rectangle's coordinates arrive normalised.
    let plain = TextureType { shadow: false, dim: if ty.dim == Dim::Rectangle { Dim::D2 } else { ty.dim }, ..ty };
    let (texel, swizzle) = (Type::vector(ty.scalar, 4), &"xyz"[..axes]);
    let size = if is_cube { "xxx" } else { swizzle };
    let coordinates = match ty.arrayed {
        true => format!("vec{}((centre).{swizzle}, layer)", axes + 1),
        false => format!("(centre).{swizzle}"),
    };
    let macros = [
        ("SAMPLER", Type::Sampler(plain).to_string()),
        ("TEXEL", texel.to_string()),
        ("FROM_BITS", if filters { "uintBitsToFloat".into() } else { texel.to_string() }),
        ("SIZE(size)", format!("vec3((size).{size}{})", ", 1".repeat(3 - axes))),
        ("COORDINATES(centre, layer)", coordinates),
        ("INDICES", Type::vector(Scalar::Int, ty.axes() + u8::from(ty.arrayed)).to_string()),
        ("AXES", axes.to_string()),
        ("CUBE", u8::from(is_cube).to_string()),
        ("FILTERS", u8::from(filters).to_string()),
        ("COMPARES", u8::from(ty.shadow).to_string()),
        ("GATHERS", u8::from(is_cube || axes == 2).to_string()),
        ("LEGACY", u8::from(is_legacy).to_string()),
    ];
    let mut text = String::new();
    macros.iter().for_each(|(name, value)| _ = writeln!(text, "#define {name} {value}"));
    SamplerModes::all().iter_names().for_each(|(name, bit)| _ = writeln!(text, "#define {name} {}u", bit.bits()));
    text + include_str!("addressing.glsl") + include_str!("sampler.glsl")
}
