//! The outputs of one vertex of a vertex, evaluation or geometry shader, adjusted from GL's conventions for clip space,
//! point size and clipping to Vulkan's.

use super::Emitter;
use super::writer::Id;
use crate::builtin::Builtin;
use crate::link::default_block::Implicit;
use crate::link::packing::PackedVarying;
use crate::types::Type;
use crate::{Points, ShaderFeatures, Stage};
use spirv::{BuiltIn, Capability, Decoration, Op, StorageClass};

#[derive(Default)]
pub struct Vertex {
    pub varyings: Vec<Id>,
    /// The position, point size and distances are set only in the last stage before the rasteriser.
    pub position: Option<Id>,
    pub point_size: Option<Id>,
    /// The enabled clip distances, packed together, so that the disabled ones take no room and never clip.
    pub distances: Vec<Id>,
    pub cull_distances: Vec<Id>,
}

impl Emitter<'_> {
    pub(super) fn shaded_vertex(&mut self) -> Vertex {
        let varyings = self.program.outputs[self.index].iter().map(|varying| self.varying_value(varying)).collect();
        if !self.program.is_last_before_rasteriser(self.stage.stage) {
            return Vertex { varyings, ..Vertex::default() };
        }
        let (position, point_size, distances) = (Some(self.position()), self.point_size(), self.distances());
        let culling = 0..self.program.reflection.usage.cull_distances;
        let cull_distances = culling.filter_map(|index| self.written(Builtin::CullDistance, &[index])).collect();
        Vertex { varyings, position, point_size, distances, cull_distances }
    }

    pub(super) fn write_vertex(&mut self, vertex: &Vertex) {
        for (varying, &value) in
            self.program.outputs[self.index].iter().zip(&vertex.varyings).filter(|(varying, _)| varying.stream == 0)
        {
            self.write_varying(varying, value);
        }
        let Some(position) = vertex.position else { return };
        let position = self.write_added_varyings(position, &vertex.distances, &vertex.cull_distances);
        // The position is always invariant, since games draw a surface again with another program and a depth test of
        // `GL_EQUAL`.
        let variable = self.write_builtin(BuiltIn::Position, &Type::VEC4, position);
        self.module.decorate(variable, Decoration::Invariant, &[]);
        if self.variant.feeds_back_position {
            for (decoration, value) in
                [(Decoration::XfbBuffer, 0), (Decoration::XfbStride, 16), (Decoration::Offset, 0)]
            {
                self.module.decorate(variable, decoration, &[value]);
            }
        }
        let capability = match self.stage.stage {
            _ if self.wrapper.is_some() => None,
            Stage::Geometry => Some(Capability::GeometryPointSize),
            Stage::TessEvaluation => Some(Capability::TessellationPointSize),
            _ => None,
        };
        if let Some(size) = vertex.point_size.filter(|_| capability.is_none() || !self.variant.unsized_geometry_points)
        {
            self.write_builtin(BuiltIn::PointSize, &Type::FLOAT, size);
            capability.into_iter().for_each(|capability| self.module.require(capability));
        }
        let culls = self.program.limits.features.contains(ShaderFeatures::CULL_DISTANCE);
        for (builtin, distances, is_on_device) in [
            (BuiltIn::CullDistance, &vertex.cull_distances, culls),
            (BuiltIn::ClipDistance, &vertex.distances, !self.variant.clip_by_discard),
        ] {
            if is_on_device && !distances.is_empty() {
                let ty = Type::array(Type::FLOAT, Some(distances.len() as u32));
                let value = self.op(Op::CompositeConstruct, &ty, distances);
                self.write_builtin(builtin, &ty, value);
            }
        }
    }

    /// Whether the device is given a built-in output that chooses something for a whole primitive, such as its layer.
    pub(super) fn is_given_to_device(&self, builtin: BuiltIn) -> bool {
        self.program.is_last_before_rasteriser(self.stage.stage)
            && match builtin {
                BuiltIn::Layer => !self.variant.ignores_layer,
                BuiltIn::ViewportIndex => self.program.limits.features.contains(ShaderFeatures::VIEWPORT_ARRAY),
                _ => true,
            }
    }

    /// Writes a vertex of a stream other than 0, which goes only to transform feedback.
    pub(super) fn write_stream(&mut self, stream: u32) {
        for varying in self.program.outputs[self.index].iter().filter(|varying| varying.stream == stream) {
            let value = self.varying_value(varying);
            self.write_varying(varying, value);
        }
    }

    fn varying_value(&mut self, varying: &PackedVarying) -> Id {
        let (variable, interface_type) = (&self.stage[varying.output].variable, varying.interface_type());
        let source = self.global(varying.output);
        let source = self.varying_lvalue(source, varying, &varying.path);
        let value = self.load(&source);
        let value = self.pack_varying(varying, value);
        let clamps = self.variant.clamp_vertex_colors && variable.builtin.is_some_and(Builtin::is_color);
        if clamps { self.saturate(value, interface_type) } else { value }
    }

    pub(super) fn write_varying(&mut self, varying: &PackedVarying, value: Id) {
        let variable = &self.stage[varying.output].variable;
        let target = self.varying_variable(StorageClass::Output, varying, &varying.interface_type().into());
        self.store(&target, value);
        let id = target.chain[0];
        if variable.qualifiers.invariant || variable.builtin == Some(Builtin::Position) {
            self.module.decorate(id, Decoration::Invariant, &[]);
        }
        if let Some((buffer, offset)) = varying.xfb.filter(|_| self.variant.feedback) {
            self.module.decorate(id, Decoration::XfbBuffer, &[buffer]);
            self.module.decorate(
                id,
                Decoration::XfbStride,
                &[self.program.reflection.feedback.strides[buffer as usize]],
            );
            self.module.decorate(id, Decoration::Offset, &[offset]);
        }
    }

    fn position(&mut self) -> Id {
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
        position
    }

    fn point_size(&mut self) -> Option<Id> {
        if !self.stage.makes_points().unwrap_or(self.variant.points != Points::NotDrawn) {
            return None;
        }
        let has_state = self.program.has_implicit(Implicit::PointSize);
        let own = (self.variant.points == Points::Program || !has_state)
            .then(|| self.written(Builtin::PointSize, &[]))
            .flatten();
        let size =
            own.unwrap_or_else(|| if has_state { self.implicit(Implicit::PointSize, &[]) } else { self.float(1.0) });
        Some(if self.variant.smooth_points { self.square_size(size) } else { size })
    }

    fn distances(&mut self) -> Vec<Id> {
        let vertex =
            if self.program.reflection.usage.writes_clip_vertex { Builtin::ClipVertex } else { Builtin::Position };
        let enabled = self.program.enabled_distances(&self.variant);
        let distance = |index| {
            let distance = match self.program.clip_planes() {
                None => self.written(Builtin::ClipDistance, &[index]),
                Some((planes, _)) => self.written(vertex, &[]).map(|vertex| {
                    let plane = self.implicit(planes, &[index]);
                    self.op(Op::Dot, &Type::FLOAT, &[vertex, plane])
                }),
            };
            distance.unwrap_or_else(|| self.float(0.0))
        };
        enabled.map(distance).collect()
    }
}
