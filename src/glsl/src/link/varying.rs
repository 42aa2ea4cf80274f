//! Matches one stage's outputs with the next one's inputs, and gives them locations.
//!
//! Everything that passes is cut into scalars and vectors, each a SPIR-V variable of its own. So the two sides always
//! agree, whatever they declared, and only what is both written and read or captured takes room. Built-ins pass the
//! same way, except to the rasteriser.

use super::Rules;
use super::stage::{Global, GlobalId, LinkedStage};
use crate::builtin::Builtin;
use crate::ir::Mode;
use crate::log::{Result, refuse};
use crate::types::{Interpolation, Sampling, Type};
use crate::{Limits, Numeric, Scalar, Stage, Variant};
use smallvec::SmallVec;
use std::cmp::Reverse;

/// Up to this many vectors get a location each, which every device has room for and every driver handles best.
const UNPACKED_LOCATIONS: usize = 15;
/// What the varyings that stand in for fixed stages can take.
const SPARE_LOCATIONS: u32 = 4;
/// Far more vectors than any device passes. It bounds the work on an absurd interface.
const MAX_LOCATIONS: u32 = 4096;

pub type Path = SmallVec<[u32; 4]>;

/// Some components of one vector inside an output, and where they go.
#[derive(Clone)]
pub struct Piece {
    pub output: GlobalId,
    pub input: Option<GlobalId>,
    /// From either variable, past a geometry shader's vertex index, to the vector.
    pub path: Path,
    pub vector: Numeric,
    pub first: u8,
    pub count: u8,
    pub location: u32,
    pub component: u32,
    /// `None` for a colour that follows the shade model.
    pub interpolation: Option<Interpolation>,
    pub sampling: Option<Sampling>,
    /// The buffer and the offset that capture it.
    pub capture: Option<(u32, u32)>,
}

impl Piece {
    pub fn new(output: GlobalId, path: Path, vector: Numeric) -> Piece {
        let interpolation =
            Some(if vector.scalar == Scalar::Float { Interpolation::Smooth } else { Interpolation::Flat });
        Piece {
            output,
            input: None,
            path,
            vector,
            first: 0,
            count: vector.rows,
            location: 0,
            component: 0,
            interpolation,
            sampling: None,
            capture: None,
        }
    }

    pub fn interpolation_in(&self, variant: &Variant) -> Interpolation {
        self.interpolation.unwrap_or(if variant.flat_colors { Interpolation::Flat } else { Interpolation::Smooth })
    }

    /// The type of its SPIR-V variable.
    pub fn carrier(&self) -> Numeric {
        Numeric::vector(if self.vector.scalar == Scalar::Bool { Scalar::Uint } else { self.vector.scalar }, self.count)
    }

    /// Only pieces of one class may share a location.
    fn class(&self) -> impl Ord + Copy + use<> {
        (self.carrier().scalar as u8, self.interpolation, self.sampling)
    }
}

/// Calls `visit` with the path to each scalar, vector and matrix column in a type.
pub fn for_each_vector(ty: &Type, path: &mut Path, visit: &mut impl FnMut(&Path, Numeric)) {
    match ty.numeric() {
        Some(vector) if !vector.is_matrix() => visit(path, vector),
        _ => {
            for index in 0..ty.parts() {
                path.push(index);
                for_each_vector(&ty.part(index), path, visit);
                path.pop();
            }
        }
    }
}

/// An input's type without a geometry shader's array of vertices.
fn vertex_type(stage: &LinkedStage, input: &Global) -> Type {
    if stage.stage == Stage::Geometry { input.variable.ty.part(0) } else { input.variable.ty.clone() }
}

fn check_blocks(name: &str, output: &Type, input: &Type, rules: Rules) -> Result<()> {
    let fields = |ty: &Type| ty.innermost().as_struct().map(|block| block.fields.clone()).unwrap_or_default();
    let (written, read) = (fields(output), fields(input));
    let same_shape = output.with_innermost(Type::INT) == input.with_innermost(Type::INT);
    let same_names = written.iter().map(|field| &field.name).eq(read.iter().map(|field| &field.name));
    let same_types = written
        .iter()
        .zip(&read)
        .all(|(a, b)| a.ty.members_match(&b.ty) || a.ty.has_unsized_dimension() || b.ty.has_unsized_dimension());
    if !same_shape || !(rules.lenient || same_names && same_types) {
        refuse!("the block `{name}` differs between the stages");
    }
    Ok(())
}

fn check_pair(output: &Global, input: &Global, ty: &Type, rules: Rules) -> Result<()> {
    let (output, input, name) = (&output.variable, &input.variable, &input.variable.name);
    if input.ty.is_block() {
        return check_blocks(name, &output.ty, ty, rules);
    }
    let fits = if rules.version.es { output.ty.matches(ty) } else { output.ty.members_match(ty) };
    if input.builtin.is_none() && !fits {
        refuse!("`{name}` is a `{}` in one stage and a `{ty}` in the next", output.ty);
    }
    if rules.lenient {
        return Ok(());
    }
    let (a, b) = (output.qualifiers, input.qualifiers);
    let how = |interpolation: Option<Interpolation>| interpolation.unwrap_or(Interpolation::Smooth);
    if how(a.interpolation) != how(b.interpolation)
        && input.builtin.is_none()
        && (rules.version.es || rules.version.number < 440)
    {
        refuse!("`{name}` has different interpolation qualifiers in two stages");
    }
    if input.builtin.is_some_and(Builtin::is_color) && output.used && input.used && a.interpolation != b.interpolation {
        refuse!("`{}` and `{name}` have different interpolation qualifiers", output.name);
    }
    if (a.sampling == Some(Sampling::Sample)) != (b.sampling == Some(Sampling::Sample)) && rules.version.number < 430 {
        refuse!("`{name}` is `sample` in only one of two stages");
    }
    if input.builtin.is_none() && input.used && !output.written && !rules.version.es && rules.version.number <= 120 {
        refuse!("`{name}` is read in one stage and never written in the one before");
    }
    if a.invariant != b.invariant
        && input.builtin.is_none()
        && rules.version.number < if rules.version.es { 300 } else { 420 }
    {
        refuse!("`{name}` is `invariant` in only one of two stages");
    }
    Ok(())
}

/// The outputs that feed an input: one, or a front and a back colour.
fn sources<'a>(producer: &'a LinkedStage, consumer: &LinkedStage, input: &Global) -> Vec<(GlobalId, &'a Global)> {
    let back = match input.variable.builtin.filter(|_| consumer.stage == Stage::Fragment) {
        Some(Builtin::FrontColor) => Some(Builtin::BackColor),
        Some(Builtin::FrontSecondaryColor) => Some(Builtin::BackSecondaryColor),
        _ => None,
    };
    let feeds = |output: &Global| match (input.variable.builtin, input.variable.qualifiers.location) {
        (Some(builtin), _) => output.variable.builtin.is_some_and(|other| other == builtin || Some(other) == back),
        _ if output.variable.ty.is_block() != input.variable.ty.is_block() => false,
        (None, Some(location)) if !input.variable.ty.is_block() => {
            output.variable.qualifiers.location == Some(location)
        }
        (None, _) => output.variable.name == input.variable.name,
    };
    producer.with_mode(Mode::Out).filter(|(_, output)| feeds(output)).collect()
}

/// The vectors that one stage hands to the next, not yet placed.
pub fn connect(producer: &LinkedStage, consumer: &LinkedStage, rules: Rules) -> Result<Vec<Piece>> {
    let mut pieces = Vec::new();
    for (input_id, input) in consumer.with_mode(Mode::In) {
        let builtin = input.variable.builtin;
        if builtin.is_some_and(|builtin| !builtin.is_per_vertex()) {
            continue;
        }
        let (ty, name) = (vertex_type(consumer, input), &input.variable.name);
        let outputs = sources(producer, consumer, input);
        let is_used = input.variable.used && input.variable.qualifiers.location.is_none();
        if outputs.is_empty() && is_used && builtin.is_none() && !rules.lenient {
            refuse!(
                "the {} shader reads `{name}`, which the {} shader does not declare",
                consumer.stage,
                producer.stage
            );
        }
        if let Some(location) = input.variable.qualifiers.location.filter(|_| outputs.is_empty() && !ty.is_block()) {
            let straddles = |(_, output): (GlobalId, &Global)| {
                let first = output.variable.qualifiers.location;
                first.is_some_and(|first| {
                    first < location + ty.locations() && location < first + output.variable.ty.locations()
                })
            };
            if producer.with_mode(Mode::Out).any(straddles) {
                refuse!("the locations of `{name}` overlap part of an output of the {} shader", producer.stage);
            }
        }
        for (output_id, output) in outputs {
            check_pair(output, input, &ty, rules)?;
            if !input.active || !output.active || ty.is_block() {
                continue;
            }
            if ty.locations() > MAX_LOCATIONS {
                refuse!("`{name}` passes GL_MAX_VARYING_COMPONENTS");
            }
            let (written, read) = (output.variable.qualifiers, input.variable.qualifiers);
            for_each_vector(&ty, &mut Path::new(), &mut |path, vector| {
                // Built-in arrays need not have the same size on both sides.
                if builtin.is_some() && !path.is_empty() {
                    let is_read = consumer.stage == Stage::Geometry || input.reaches(path);
                    if path[0] >= output.variable.ty.parts() || !is_read || !output.reaches(path) {
                        return;
                    }
                }
                let mut piece = Piece { input: Some(input_id), ..Piece::new(output_id, path.clone(), vector) };
                if consumer.stage == Stage::Fragment && vector.scalar == Scalar::Float {
                    let default = (!builtin.is_some_and(Builtin::is_color)).then_some(Interpolation::Smooth);
                    piece.interpolation = read.interpolation.or(written.interpolation).or(default);
                    piece.sampling = read.sampling;
                }
                pieces.push(piece);
            });
        }
    }
    if rules.version.es && rules.version.number == 100 && !rules.lenient {
        check_invariant_builtins(producer, consumer)?;
    }
    if consumer.stage == Stage::Geometry && !rules.lenient {
        check_per_vertex(producer, consumer)?;
    }
    Ok(pieces)
}

/// If one side redeclares `gl_PerVertex`, the other must do the same or leave it unused.
fn check_per_vertex(producer: &LinkedStage, consumer: &LinkedStage) -> Result<()> {
    let sides = [(producer, Mode::Out), (consumer, Mode::In)];
    let [written, read] = sides.map(|(stage, mode)| {
        stage.units.iter().find_map(|unit| unit.per_vertex[usize::from(mode == Mode::Out)].as_ref())
    });
    let is_used = |(stage, mode): (&LinkedStage, Mode)| {
        stage.with_mode(mode).any(|(_, it)| it.variable.used && it.variable.builtin.is_some_and(Builtin::is_per_vertex))
    };
    if written != read && (written.is_some() || is_used(sides[0])) && (read.is_some() || is_used(sides[1])) {
        refuse!("`gl_PerVertex` is not redeclared alike in the {} and {} shaders", producer.stage, consumer.stage);
    }
    Ok(())
}

fn check_invariant_builtins(vertex: &LinkedStage, fragment: &LinkedStage) -> Result<()> {
    let is_invariant = |stage: &LinkedStage, builtin| {
        stage
            .globals
            .iter()
            .any(|global| global.variable.builtin == Some(builtin) && global.variable.qualifiers.invariant)
    };
    for (input, output) in [(Builtin::FragCoord, Builtin::Position), (Builtin::PointCoord, Builtin::PointSize)] {
        if is_invariant(fragment, input) && !is_invariant(vertex, output) {
            refuse!("a built-in input is `invariant`, and the output that it comes from is not");
        }
    }
    Ok(())
}

/// Gives each piece a location and a component, packing only as tightly as it must.
pub fn place(mut pieces: Vec<Piece>, producer: Stage, consumer: Option<Stage>, limits: &Limits) -> Result<Vec<Piece>> {
    let components = match consumer {
        Some(Stage::Geometry) => limits.geometry.input_components,
        _ => limits.varying_components,
    };
    let limit = components.min(limits.stage(producer).output_components) / 4;
    if pieces.len() <= UNPACKED_LOCATIONS.min(limit.saturating_sub(SPARE_LOCATIONS) as usize) {
        pieces.iter_mut().zip(0..).for_each(|(piece, location)| piece.location = location);
        return Ok(pieces);
    }
    pieces.sort_by_key(|piece| (piece.class(), Reverse(piece.count)));
    match pack_whole(pieces.clone(), limit).or_else(|| pack_split(&pieces, limit)) {
        Some(pieces) => Ok(pieces),
        None => refuse!(
            "the outputs of the {producer} shader pass the limit of {} varying components (GL_MAX_VARYING_COMPONENTS)",
            limit * 4
        ),
    }
}

fn pack_whole(mut pieces: Vec<Piece>, limit: u32) -> Option<Vec<Piece>> {
    let mut locations = Vec::new();
    for piece in &mut pieces {
        let free = locations.iter().position(|&(class, used)| class == piece.class() && used + piece.count <= 4);
        let location = free.unwrap_or_else(|| {
            locations.push((piece.class(), 0));
            locations.len() - 1
        });
        if location as u32 >= limit {
            return None;
        }
        (piece.location, piece.component) = (location as u32, locations[location].1.into());
        locations[location].1 += piece.count;
    }
    Some(pieces)
}

/// Leaves no gap inside a class, by cutting a vector that would cross into the next location.
fn pack_split(pieces: &[Piece], limit: u32) -> Option<Vec<Piece>> {
    let (mut packed, mut next) = (Vec::<Piece>::new(), 0u32);
    for piece in pieces {
        if packed.last().is_some_and(|last| last.class() != piece.class()) {
            next = next.next_multiple_of(4);
        }
        let mut first = 0;
        while first < piece.count {
            let count = (piece.count - first).min(4 - (next % 4) as u8);
            let capture = piece.capture.map(|(buffer, offset)| (buffer, offset + 4 * u32::from(first)));
            packed.push(Piece { first, count, location: next / 4, component: next % 4, capture, ..piece.clone() });
            first += count;
            next += u32::from(count);
        }
    }
    (next <= limit * 4).then_some(packed)
}
