//! The end of the entry point, or of each emitted vertex: writes Vulkan's outputs from the shader's variables, and
//! does what GL's fixed stages would do to them.

use super::Emitter;
use super::writer::Id;
use crate::builtin::Builtin;
use crate::ir::{BinaryOp, Mode};
use crate::link::image::{Implicit, Member, Owner};
use crate::link::varying::{Path, Piece, for_each_vector};
use crate::types::Type;
use crate::{AlphaTest, Numeric, OutputPrimitive, Points, Scalar, Stage};
use spirv::{BuiltIn, Decoration, GLOp, Op, StorageClass};

/// A value for one location of one source of blending.
struct Color {
    location: u32,
    index: u32,
    value: Id,
    scalar: Scalar,
}

impl Emitter<'_> {
    pub(super) fn outputs(&mut self) {
        for piece in &self.program.outputs[self.index] {
            self.write_piece(piece);
        }
        if self.program.feeds_rasteriser(self.stage.stage) {
            self.position();
            self.point_size();
            self.clip_distances();
        }
        for (id, global) in
            self.stage.with_mode(Mode::Out).filter(|(_, global)| global.active && global.variable.written)
        {
            let builtin = match global.variable.builtin {
                Some(Builtin::Vulkan(builtin)) => builtin,
                Some(Builtin::FragDepth) => BuiltIn::FragDepth,
                _ => continue,
            };
            let source = self.global(id);
            let value = self.load(&source);
            self.write_builtin(builtin, &source.ty, value);
        }
        // Vulkan wants a geometry shader to write the primitive's id if the fragment shader reads it.
        let id = Builtin::Vulkan(BuiltIn::PrimitiveId);
        let is_read = self.program.stages.get(self.index + 1).is_some_and(|next| next.builtin(Mode::In, id).is_some());
        if self.stage.stage == Stage::Geometry && is_read && self.stage.builtin(Mode::Out, id).is_none() {
            let zero = self.int(0);
            self.write_builtin(BuiltIn::PrimitiveId, &Type::INT, zero);
        }
        if self.stage.stage == Stage::Fragment {
            self.colors();
        }
    }

    fn write_builtin(&mut self, builtin: BuiltIn, ty: &Type, value: Id) -> Id {
        let place = self.builtin_variable(StorageClass::Output, builtin, ty);
        self.store(&place, value);
        place.chain[0]
    }

    /// The value of a built-in output, or of a part of it, if the shader writes it.
    fn written(&mut self, builtin: Builtin, path: &[u32]) -> Option<Id> {
        let place = self.global(self.stage.builtin(Mode::Out, builtin)?);
        let place = self.follow(place, path);
        Some(self.load(&place))
    }

    fn saturate(&mut self, value: Id, ty: Numeric) -> Id {
        let (zero, one) = (self.uniform_constant(ty, 0), self.uniform_constant(ty, 1f32.to_bits()));
        self.extended(GLOp::NClamp, &ty.into(), &[value, zero, one])
    }

    fn write_piece(&mut self, piece: &Piece) {
        let (variable, carrier) = (&self.stage[piece.output].variable, piece.carrier());
        let source = self.global(piece.output);
        let source = self.piece_place(source, piece);
        let value = self.load(&source);
        let mut value = self.convert(value, carrier.with_scalar(piece.vector.scalar), carrier.scalar);
        if self.variant.clamp_vertex_colors && variable.builtin.is_some_and(Builtin::is_color) {
            value = self.saturate(value, carrier);
        }
        let target = self.piece_variable(StorageClass::Output, piece, &carrier.into());
        self.store(&target, value);
        let id = target.chain[0];
        if variable.qualifiers.invariant || variable.builtin == Some(Builtin::Position) {
            self.module.decorate(id, Decoration::Invariant, &[]);
        }
        if let Some((buffer, offset)) = piece.capture.filter(|_| self.variant.feedback) {
            self.module.decorate(id, Decoration::XfbBuffer, &[buffer]);
            self.module.decorate(
                id,
                Decoration::XfbStride,
                &[self.program.reflection.feedback.strides[buffer as usize]],
            );
            self.module.decorate(id, Decoration::Offset, &[offset]);
        }
    }

    fn position(&mut self) {
        let mut position = self.written(Builtin::Position, &[]).unwrap_or_else(|| self.null(&Type::VEC4));
        if self.variant.flip_y {
            let y = self.op(Op::CompositeExtract, &Type::FLOAT, &[position, 1]);
            let y = self.op(Op::FNegate, &Type::FLOAT, &[y]);
            position = self.op(Op::CompositeInsert, &Type::VEC4, &[y, position, 1]);
        }
        if !self.variant.depth_zero_to_one {
            let [z, w] = [2, 3].map(|lane| self.op(Op::CompositeExtract, &Type::FLOAT, &[position, lane]));
            let (sum, half) = (self.op(Op::FAdd, &Type::FLOAT, &[z, w]), self.float(0.5));
            let z = self.op(Op::FMul, &Type::FLOAT, &[sum, half]);
            position = self.op(Op::CompositeInsert, &Type::VEC4, &[z, position, 2]);
        }
        // Games draw a surface again with another program and `GL_EQUAL`.
        let variable = self.write_builtin(BuiltIn::Position, &Type::VEC4, position);
        self.module.decorate(variable, Decoration::Invariant, &[]);
    }

    fn point_size(&mut self) {
        let draws_points = self
            .stage
            .layout
            .output
            .map_or(self.variant.points != Points::NotDrawn, |it| it == OutputPrimitive::Points);
        if !draws_points {
            return;
        }
        let has_state = self.program.has_implicit(Implicit::PointSize);
        let own = (self.variant.points == Points::Program || !has_state)
            .then(|| self.written(Builtin::PointSize, &[]))
            .flatten();
        let size =
            own.unwrap_or_else(|| if has_state { self.implicit(Implicit::PointSize, &[]) } else { self.float(1.0) });
        self.write_builtin(BuiltIn::PointSize, &Type::FLOAT, size);
        if self.stage.stage == Stage::Geometry {
            self.module.require(spirv::Capability::GeometryPointSize);
        }
    }

    /// Writes the enabled distances one after another, so that the others take no room and never clip.
    fn clip_distances(&mut self) {
        let planes = self.program.image.iter().find_map(|member| match member.owner {
            Owner::Implicit(what @ Implicit::EyeClipPlanes) => Some((what, member.ty.parts())),
            Owner::Implicit(what @ Implicit::ProjectedClipPlanes) => Some((what, member.ty.parts())),
            _ => None,
        });
        let count = planes.map_or(self.program.reflection.usage.clip_distances, |(_, count)| count);
        let vertex =
            if self.program.reflection.usage.writes_clip_vertex { Builtin::ClipVertex } else { Builtin::Position };
        let (mask, mut distances) = (self.variant.clip_distances, Vec::new());
        for index in (0..count.min(8)).filter(|index| mask >> index & 1 != 0) {
            distances.extend(match planes {
                None => self.written(Builtin::ClipDistance, &[index]),
                Some((planes, _)) => self.written(vertex, &[]).map(|vertex| {
                    let plane = self.implicit(planes, &[index]);
                    self.op(Op::Dot, &Type::FLOAT, &[vertex, plane])
                }),
            });
        }
        if !distances.is_empty() {
            let ty = Type::array(Type::FLOAT, Some(distances.len() as u32));
            let value = self.op(Op::CompositeConstruct, &ty, &distances);
            self.write_builtin(BuiltIn::ClipDistance, &ty, value);
        }
    }

    /// Every colour that the shader writes, as four components.
    fn written_colors(&mut self) -> Vec<Color> {
        let mut colors: Vec<Color> = Vec::new();
        for output in self.program.colors.iter().filter(|output| self.stage[output.global].active) {
            let global = &self.stage[output.global];
            let (whole, mut next) = (self.global(output.global), output.location);
            for_each_vector(&whole.ty, &mut Path::new(), &mut |path, vector| {
                let (location, wide) = (next, Numeric::vector(vector.scalar, 4));
                next += 1;
                if global.variable.builtin.is_some() && !global.reaches(path) {
                    return;
                }
                let place = self.follow(whole.clone(), path);
                let mut value = self.load(&place);
                if vector.rows < 4 {
                    let one = if vector.scalar == Scalar::Float { 1f32.to_bits() } else { 1 };
                    let padding = (vector.rows..4)
                        .map(|lane| self.uniform_constant(vector.component(), if lane == 3 { one } else { 0 }));
                    let parts: Vec<Id> = std::iter::once(value).chain(padding).collect();
                    value = self.op(Op::CompositeConstruct, &wide.into(), &parts);
                }
                if self.variant.clamp_fragment_colors && vector.scalar == Scalar::Float {
                    value = self.saturate(value, wide);
                }
                let copies =
                    if global.variable.builtin == Some(Builtin::FragColor) { 0..8 } else { location..location + 1 };
                // Only lenient mode lets two kinds of output meet at a location.
                colors.retain(|other| other.index != output.index || !copies.contains(&other.location));
                colors.extend(copies.map(|location| Color {
                    location,
                    index: output.index,
                    value,
                    scalar: vector.scalar,
                }));
            });
        }
        colors
    }

    fn colors(&mut self) {
        let colors = self.written_colors();
        if let Some(first) =
            colors.iter().find(|color| (color.location, color.index, color.scalar) == (0, 0, Scalar::Float))
        {
            self.alpha_test(first.value);
        }
        let attached = u32::from(self.variant.color_attachments);
        let dual_source = self.variant.dual_source && colors.iter().any(|color| color.index == 1);
        for Color { location, index, value, scalar } in colors {
            // Blending from two sources has room for one attachment.
            if attached >> location & 1 == 0 || if dual_source { location > 0 } else { index > 0 } {
                continue;
            }
            let place = self.interface_variable(StorageClass::Output, &Type::vector(scalar, 4));
            self.module.decorate(place.chain[0], Decoration::Location, &[location]);
            if dual_source {
                self.module.decorate(place.chain[0], Decoration::Index, &[index]);
            }
            let value =
                if (location, scalar) == (0, Scalar::Float) { self.avoid_linear_rasteriser(value) } else { value };
            self.store(&place, value);
        }
    }

    /// Lavapipe has a fast path for shaders that only move and multiply, which reads every push constant from offset 0.
    /// One operation that it lacks, and that changes no finite number, keeps a shader off it.
    fn avoid_linear_rasteriser(&mut self, color: Id) -> Id {
        let is_misread = |member: &Member| {
            member.is_pushed() && member.stages.contains(Stage::Fragment) && matches!(member.owner, Owner::Resource(_))
        };
        if !self.program.image.iter().any(is_misread) {
            return color;
        }
        let (alpha, lowest) = (self.op(Op::CompositeExtract, &Type::FLOAT, &[color, 3]), self.float(f32::MIN));
        let alpha = self.extended(GLOp::FMax, &Type::FLOAT, &[alpha, lowest]);
        self.op(Op::CompositeInsert, &Type::VEC4, &[alpha, color, 3])
    }

    fn alpha_test(&mut self, color: Id) {
        let op = match self.variant.alpha_test {
            _ if !self.program.has_implicit(Implicit::AlphaReference) => return,
            AlphaTest::Always => return,
            AlphaTest::Never => None,
            AlphaTest::Less => Some(BinaryOp::Less),
            AlphaTest::Equal => Some(BinaryOp::Equal),
            AlphaTest::LessOrEqual => Some(BinaryOp::LessEqual),
            AlphaTest::Greater => Some(BinaryOp::Greater),
            AlphaTest::NotEqual => Some(BinaryOp::NotEqual),
            AlphaTest::GreaterOrEqual => Some(BinaryOp::GreaterEqual),
        };
        let fails = match op {
            Some(op) => {
                let alpha = self.op(Op::CompositeExtract, &Type::FLOAT, &[color, 3]);
                let reference = self.implicit(Implicit::AlphaReference, &[]);
                let passes = self.binary(op, (alpha, &Type::FLOAT), (reference, &Type::FLOAT), &Type::BOOL);
                self.op(Op::LogicalNot, &Type::BOOL, &[passes])
            }
            None => self.constant(&Type::BOOL, &[1]),
        };
        let merge = self.module.id();
        self.begin_selection(fails, merge, merge);
        self.terminate(Op::Kill, &[]);
        self.open(merge);
    }
}
