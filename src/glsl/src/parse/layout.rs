//! `layout(...)` lists, and the declarations that are nothing else: `layout(triangles) in;`.

use super::Parser;
use super::keyword::Storage;
use super::qualifier::Prefix;
use crate::Extension::*;
use crate::dialect::{Gate, NEVER, since};
use crate::ir::{Mode, StageLayout};
use crate::log::{Result, fail};
use crate::token::{Punct, TokenKind};
use crate::types::{DepthLayout, ImageFormat, Packing, Qualifiers, Type};
use crate::{InputPrimitive, OutputPrimitive, Scalar, Stage};

fn image_format(name: &str) -> Option<ImageFormat> {
    use spirv::ImageFormat::*;
    #[rustfmt::skip]
    const FORMATS: [(&str, spirv::ImageFormat); 39] = [
        ("rgba32f", Rgba32f), ("rgba16f", Rgba16f), ("r32f", R32f), ("rgba8", Rgba8), ("rgba8_snorm", Rgba8Snorm),
        ("rgba32i", Rgba32i), ("rgba16i", Rgba16i), ("rgba8i", Rgba8i), ("r32i", R32i),
        ("rgba32ui", Rgba32ui), ("rgba16ui", Rgba16ui), ("rgba8ui", Rgba8ui), ("r32ui", R32ui),
        ("rg32f", Rg32f), ("rg16f", Rg16f), ("r11f_g11f_b10f", R11fG11fB10f), ("r16f", R16f),
        ("rgba16", Rgba16), ("rgb10_a2", Rgb10A2), ("rg16", Rg16), ("rg8", Rg8), ("r16", R16), ("r8", R8),
        ("rgba16_snorm", Rgba16Snorm), ("rg16_snorm", Rg16Snorm), ("rg8_snorm", Rg8Snorm),
        ("r16_snorm", R16Snorm), ("r8_snorm", R8Snorm),
        ("rg32i", Rg32i), ("rg16i", Rg16i), ("rg8i", Rg8i), ("r16i", R16i), ("r8i", R8i),
        ("rgb10_a2ui", Rgb10a2ui), ("rg32ui", Rg32ui), ("rg16ui", Rg16ui), ("rg8ui", Rg8ui),
        ("r16ui", R16ui), ("r8ui", R8ui),
    ];
    const BASIC_FORMATS: usize = 13;
    let index = FORMATS.iter().position(|(candidate, _)| *candidate == name)?;
    let scalar = match name.as_bytes() {
        [.., b'u', b'i'] => Scalar::Uint,
        [.., b'i'] => Scalar::Int,
        _ => Scalar::Float,
    };
    Some(ImageFormat { format: FORMATS[index].1, scalar, is_basic: index < BASIC_FORMATS })
}

/// Stores a value, and says whether that contradicts an earlier one.
fn conflicts<T: PartialEq + Copy>(slot: &mut Option<T>, value: Option<T>) -> bool {
    value.is_some_and(|value| slot.replace(value).is_some_and(|old| old != value))
}

impl StageLayout {
    /// Adds another declaration's qualifiers, or names the one on which the two disagree.
    pub fn merge(&mut self, other: &StageLayout) -> std::result::Result<(), &'static str> {
        self.early_fragment_tests |= other.early_fragment_tests;
        let checks = [
            (conflicts(&mut self.input, other.input), "input primitive"),
            (conflicts(&mut self.output, other.output), "output primitive"),
            (conflicts(&mut self.max_vertices, other.max_vertices), "`max_vertices`"),
            (conflicts(&mut self.invocations, other.invocations), "`invocations`"),
            (conflicts(&mut self.local_size, other.local_size), "local size"),
        ];
        checks.into_iter().find(|(conflict, _)| *conflict).map_or(Ok(()), |(_, what)| Err(what))
    }
}

impl Parser<'_> {
    /// The list after `layout`.
    pub(super) fn layout(&mut self, prefix: &mut Prefix) -> Result<()> {
        self.expect(Punct::LeftParen)?;
        let mut seen = Vec::new();
        loop {
            let TokenKind::Name(name) = self.peek().kind else { return self.unexpected("a layout qualifier") };
            self.advance();
            let text = self.text(name);
            let is_for_blocks = matches!(text, "shared" | "packed" | "std140" | "row_major" | "column_major");
            if !seen.contains(&name) {
                seen.push(name);
            } else if !is_for_blocks {
                self.require(Gate::FREE_QUALIFIER_ORDER, "layouts that repeat a qualifier")?;
            }
            let name = if self.dialect.es() { text.to_owned() } else { text.to_ascii_lowercase() };
            let gate = match self.eat(Punct::Assign) {
                true => {
                    let value = self.layout_value(&name)?;
                    self.layout_with_value(&name, value, prefix)
                }
                false => self.layout_flag(&name, prefix)?,
            };
            let Some(gate) = gate else { fail!(self.here(), "`{text}` is not a layout qualifier of this form here") };
            self.require(gate, format_args!("the layout qualifier `{text}`"))?;
            if !self.eat(Punct::Comma) {
                return self.expect(Punct::RightParen);
            }
        }
    }

    fn layout_value(&mut self, name: &str) -> Result<u32> {
        let start = self.at;
        let value = self.conditional()?;
        let is_literal = self.at == start + 1 && matches!(self.tokens[start].kind, TokenKind::Number(_));
        if !is_literal && self.dialect.strict() {
            self.require(since(440, NEVER), "expressions in layout qualifiers")?;
        }
        match self.unit.constant(value) {
            Some(&[bits]) if self.ty(value).is_integer_scalar() && bits as i32 >= 0 => Ok(bits),
            _ => fail!(self.here(), "`{name}` needs a constant integer that is not negative"),
        }
    }

    fn layout_with_value(&self, name: &str, value: u32, prefix: &mut Prefix) -> Option<Gate> {
        const LOCATIONS: Gate = Gate::ATTRIBUTE_LOCATIONS.or(ArbSeparateShaderObjects).or(ArbExplicitUniformLocation);
        const BINDINGS: Gate = Gate::FREE_QUALIFIER_ORDER.or(ArbShaderAtomicCounters).or(ArbShaderStorageBufferObject);
        let Prefix { qualifiers, stage, .. } = prefix;
        let (slot, gate) = match (name, self.dialect.stage) {
            ("location", _) => (&mut qualifiers.location, LOCATIONS),
            ("index", _) => {
                (&mut qualifiers.index, since(330, NEVER).or(ArbExplicitAttribLocation).or(ExtBlendFuncExtended))
            }
            ("binding", _) => (&mut qualifiers.binding, BINDINGS),
            ("offset", _) => (&mut qualifiers.offset, Gate::COUNTERS),
            ("max_vertices", Stage::Geometry) => (&mut stage.max_vertices, Gate::ALWAYS),
            ("invocations", Stage::Geometry) => (&mut stage.invocations, Gate::SHADER5),
            ("local_size_x" | "local_size_y" | "local_size_z", Stage::Compute) => {
                let axis = name.bytes().last()? - b'x';
                stage.local_size.get_or_insert([1; 3])[usize::from(axis)] = value;
                return Some(Gate::ALWAYS);
            }
            _ => return None,
        };
        *slot = Some(value);
        Some(gate)
    }

    fn layout_flag(&self, name: &str, prefix: &mut Prefix) -> Result<Option<Gate>> {
        fn set<T>(slot: &mut T, value: T, gate: Gate) -> Option<Gate> {
            *slot = value;
            Some(gate)
        }
        const BLOCKS: Gate = Gate::UNIFORM_BLOCKS.or(ArbShaderStorageBufferObject);
        const DEPTH: Gate = since(420, NEVER).or(ArbConservativeDepth);
        let Prefix { qualifiers, stage, points, .. } = prefix;
        let before = (stage.input, stage.output);
        let (fragment, geometry) = (self.dialect.stage == Stage::Fragment, self.dialect.stage == Stage::Geometry);
        let mut input = |primitive| set(&mut stage.input, Some(primitive), Gate::ALWAYS);
        let gate = match name {
            "shared" => set(&mut qualifiers.packing, Some(Packing::Shared), BLOCKS),
            "packed" => set(&mut qualifiers.packing, Some(Packing::Packed), BLOCKS),
            "std140" => set(&mut qualifiers.packing, Some(Packing::Std140), BLOCKS),
            "std430" => set(&mut qualifiers.packing, Some(Packing::Std430), Gate::STORAGE_BLOCKS),
            "row_major" | "column_major" => set(&mut qualifiers.row_major, Some(name == "row_major"), BLOCKS),
            "origin_upper_left" if fragment => set(&mut qualifiers.origin_upper_left, true, Gate::COORD_CONVENTIONS),
            "pixel_center_integer" if fragment => {
                set(&mut qualifiers.pixel_center_integer, true, Gate::COORD_CONVENTIONS)
            }
            "early_fragment_tests" if fragment => set(&mut stage.early_fragment_tests, true, Gate::IMAGES),
            "depth_any" if fragment => set(&mut qualifiers.depth, Some(DepthLayout::Any), DEPTH),
            "depth_greater" if fragment => set(&mut qualifiers.depth, Some(DepthLayout::Greater), DEPTH),
            "depth_less" if fragment => set(&mut qualifiers.depth, Some(DepthLayout::Less), DEPTH),
            "depth_unchanged" if fragment => set(&mut qualifiers.depth, Some(DepthLayout::Unchanged), DEPTH),
            "points" if geometry => set(points, true, Gate::ALWAYS),
            "lines" if geometry => input(InputPrimitive::Lines),
            "lines_adjacency" if geometry => input(InputPrimitive::LinesAdjacency),
            "triangles" if geometry => input(InputPrimitive::Triangles),
            "triangles_adjacency" if geometry => input(InputPrimitive::TrianglesAdjacency),
            "line_strip" if geometry => set(&mut stage.output, Some(OutputPrimitive::LineStrip), Gate::ALWAYS),
            "triangle_strip" if geometry => set(&mut stage.output, Some(OutputPrimitive::TriangleStrip), Gate::ALWAYS),
            _ => image_format(name)
                .filter(|format| format.is_basic || !self.dialect.es())
                .and_then(|format| set(&mut qualifiers.format, Some(format), Gate::IMAGES)),
        };
        let (mut input, mut output) = before;
        if conflicts(&mut input, stage.input) || conflicts(&mut output, stage.output) {
            fail!(self.here(), "the layout names two primitives");
        }
        Ok(gate)
    }

    /// A declaration of qualifiers alone, after its `;`.
    pub(super) fn default_layout(&mut self, prefix: &Prefix) -> Result<()> {
        let Qualifiers { packing, row_major, .. } = prefix.qualifiers;
        let is_block = matches!(prefix.storage, Some(Storage::Uniform | Storage::Buffer));
        let allowed =
            if is_block { Qualifiers { packing, row_major, ..Qualifiers::default() } } else { Qualifiers::default() };
        if !self.scopes.is_global() || prefix.is_const || prefix.qualifiers != allowed {
            fail!(self.here(), "these qualifiers need something to apply to");
        }
        let mut layout = prefix.stage;
        let has_inputs = layout.input.is_some() || layout.invocations.is_some() || layout.local_size.is_some();
        let has_outputs = layout.output.is_some() || layout.max_vertices.is_some();
        let contradicts = match prefix.storage {
            Some(Storage::In) if !has_outputs => {
                conflicts(&mut layout.input, prefix.points.then_some(InputPrimitive::Points))
            }
            Some(Storage::Out) if !has_inputs && !layout.early_fragment_tests => {
                conflicts(&mut layout.output, prefix.points.then_some(OutputPrimitive::Points))
            }
            Some(Storage::Uniform) if packing == Some(Packing::Std430) => true,
            Some(storage) if is_block && !prefix.has_stage_layout() => {
                let defaults = &mut self.block_defaults[usize::from(storage == Storage::Buffer)];
                defaults.packing = packing.or(defaults.packing);
                defaults.row_major = row_major.or(defaults.row_major);
                false
            }
            _ => true,
        };
        if contradicts {
            fail!(self.here(), "the layout qualifiers do not fit this storage qualifier or each other");
        }
        self.check_stage_limits(&layout)?;
        if let Err(what) = self.unit.layout.merge(&layout) {
            fail!(self.here(), "the {what} differs from an earlier declaration");
        }
        layout.input.map_or(Ok(()), |primitive| self.size_vertex_inputs(primitive.vertices()))
    }

    fn check_stage_limits(&self, layout: &StageLayout) -> Result<()> {
        const MAX_INVOCATIONS: u32 = 32;
        if layout.max_vertices > Some(self.limits.geometry_output_vertices) {
            fail!(self.here(), "`max_vertices` passes GL_MAX_GEOMETRY_OUTPUT_VERTICES");
        }
        if layout.invocations.is_some_and(|count| !(1..=MAX_INVOCATIONS).contains(&count)) {
            fail!(self.here(), "`invocations` must be from 1 to {MAX_INVOCATIONS}");
        }
        if let Some(size) = layout.local_size {
            if size.iter().zip(self.limits.work_group_size).any(|(&side, most)| side == 0 || side > most) {
                fail!(self.here(), "the local size is 0 or passes GL_MAX_COMPUTE_WORK_GROUP_SIZE");
            }
            if size.into_iter().fold(1, u32::saturating_mul) > self.limits.work_group_invocations {
                fail!(self.here(), "the local size passes GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS");
            }
        }
        Ok(())
    }

    /// Gives a geometry shader's inputs so far the length that the primitive implies.
    fn size_vertex_inputs(&mut self, vertices: u32) -> Result<()> {
        let position = self.here();
        for input in
            self.unit.variables.iter_mut().filter(|variable| variable.mode == Mode::In && variable.ty.is_array())
        {
            if input.ty.array_len().is_some_and(|len| len != vertices) || input.used_len[0] > vertices {
                fail!(position, "the input primitive has {vertices} vertices, which does not fit `{}`", input.name);
            }
            input.ty = Type::array(input.ty.part(0), Some(vertices));
        }
        Ok(())
    }
}
