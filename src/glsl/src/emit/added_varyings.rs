//! The varyings that emulations add to a program: clip and cull distances, clip-space depth, the edges of a smooth
//! polygon, and the per-primitive values that a wrapper shader knows and the rasteriser no longer does. They take the
//! locations after the program's own, and `link::capacity` says whether there is room for them.

use super::Emitter;
use super::lvalue::Lvalue;
use super::writer::Id;
use crate::link::Linked;
use crate::types::Type;
use crate::{Scalar, Variant, Wrapping};
use spirv::{BuiltIn, Capability, Decoration, Op, StorageClass};

#[derive(Clone, Copy, Default)]
pub struct AddedVaryings {
    first_location: u32,
    distances: u32,
    /// For each cull distance, a float that is 0 at a vertex where the distance is negative, and 1 elsewhere.
    cull_distances: u32,
    pub depth: bool,
    /// Whether a flat vector carries the primitive ID and facing.
    pub primitive_values: bool,
    /// Whether that vector also carries the line's stipple position.
    pub stipple: bool,
    /// Whether a last vector carries the distances from a smooth polygon's edges.
    pub edges: bool,
}

impl AddedVaryings {
    pub fn of(program: &Linked, variant: &Variant, wrapping: Wrapping) -> AddedVaryings {
        if !wrapping.rasterises() {
            return AddedVaryings::default();
        }
        AddedVaryings {
            first_location: program.capacity.free_location(),
            distances: if variant.clip_by_discard { program.enabled_distances(variant).count() as u32 } else { 0 },
            cull_distances: program.capacity.discarding_cull_distances(wrapping),
            depth: wrapping.clamps_depth,
            primitive_values: program.capacity.passes_primitive_values(variant, wrapping),
            stipple: wrapping.stipples,
            edges: wrapping.smooths_polygons,
        }
    }

    pub fn floats(&self) -> u32 {
        self.distances + self.cull_distances + u32::from(self.depth)
    }

    fn primitive_values_location(&self) -> u32 {
        self.first_location + self.floats().div_ceil(4)
    }
}

impl Emitter<'_> {
    /// Declares the float varyings, and returns an lvalue for each clip distance, each cull distance, and depth.
    fn added_floats(&mut self, class: StorageClass) -> Vec<Lvalue> {
        let (added_varyings, mut lvalues) = (self.variant_inputs.added_varyings, Vec::new());
        for first in (0..added_varyings.floats()).step_by(4) {
            let lanes = (added_varyings.floats() - first).min(4);
            let vector = self.interface_variable(class, &Type::vec(lanes as u8));
            self.module.decorate(vector.chain[0], Decoration::Location, &[added_varyings.first_location + first / 4]);
            if self.variant.clip_each_sample && class == StorageClass::Input {
                self.module.require(Capability::SampleRateShading);
                self.module.decorate(vector.chain[0], Decoration::Sample, &[]);
            }
            lvalues.extend(
                (0..lanes).map(|lane| if lanes == 1 { vector.clone() } else { self.part(vector.clone(), lane) }),
            );
        }
        lvalues
    }

    pub(super) fn primitive_values_variable(&mut self, class: StorageClass) -> Lvalue {
        let lvalue = self.interface_variable(class, &Type::vector(Scalar::Uint, 4));
        self.module.decorate(
            lvalue.chain[0],
            Decoration::Location,
            &[self.variant_inputs.added_varyings.primitive_values_location()],
        );
        self.module.decorate(lvalue.chain[0], Decoration::Flat, &[]);
        lvalue
    }

    pub(super) fn edges_variable(&mut self, class: StorageClass) -> Lvalue {
        let (lvalue, added) = (self.interface_variable(class, &Type::VEC4), self.variant_inputs.added_varyings);
        let location = added.primitive_values_location() + u32::from(added.primitive_values);
        self.module.decorate(lvalue.chain[0], Decoration::Location, &[location]);
        lvalue
    }

    /// The share of the fragment's pixel that a smooth polygon covers. No discard may come before its derivatives.
    pub(super) fn polygon_coverage(&mut self) -> Id {
        let (edges, pixel) =
            (self.edges_variable(StorageClass::Input), self.builtin_input(BuiltIn::FragCoord, &Type::VEC4));
        let operands = [self.load(&edges), self.op(Op::CompositeExtract, &Type::FLOAT, &[pixel, 3])];
        let in_pixels = self.op(Op::VectorTimesScalar, &Type::VEC4, &operands);
        self.store_to_wrapper("edges", &[], in_pixels);
        self.call_wrapper("cover_polygon");
        self.load_from_wrapper("coverage", &[])
    }

    /// Writes the added outputs, and returns the position to rasterise. If depth clamping is emulated, its z is moved
    /// between the near and far planes so that the device does not clip it.
    pub(super) fn write_added_varyings(&mut self, position: Id, distances: &[Id], cull_distances: &[Id]) -> Id {
        let added_varyings = self.variant_inputs.added_varyings;
        let depth = added_varyings.depth.then(|| self.op(Op::CompositeExtract, &Type::FLOAT, &[position, 2]));
        let keeps = |&distance| {
            let [zero, one] = [0.0, 1.0].map(|value| self.float(value));
            let is_negative = self.op(Op::FOrdLessThan, &Type::BOOL, &[distance, zero]);
            self.op(Op::Select, &Type::FLOAT, &[is_negative, zero, one])
        };
        let kept: Vec<Id> = cull_distances[..added_varyings.cull_distances as usize].iter().map(keeps).collect();
        let values = distances[..added_varyings.distances as usize].iter().copied().chain(kept).chain(depth);
        for (lvalue, value) in self.added_floats(StorageClass::Output).iter().zip(values) {
            self.store(lvalue, value);
        }
        if !added_varyings.depth {
            return position;
        }
        let (w, half) = (self.op(Op::CompositeExtract, &Type::FLOAT, &[position, 3]), self.float(0.5));
        let middle = self.op(Op::FMul, &Type::FLOAT, &[w, half]);
        self.op(Op::CompositeInsert, &Type::VEC4, &[middle, position, 2])
    }

    /// Reads the added inputs at the start of a fragment shader. Returns whether the fragment must be discarded, if it
    /// can be.
    pub(super) fn read_added_varyings(&mut self) -> Option<Id> {
        let is_gap =
            self.variant_inputs.added_varyings.primitive_values.then(|| self.read_primitive_values()).flatten();
        let mut floats: Vec<Id> =
            self.added_floats(StorageClass::Input).iter().map(|lvalue| self.load(lvalue)).collect();
        if let Some(z) = floats.pop_if(|_| self.variant_inputs.added_varyings.depth) {
            let coordinates = self.builtin_input(BuiltIn::FragCoord, &Type::VEC4);
            let inverse_w = self.op(Op::CompositeExtract, &Type::FLOAT, &[coordinates, 3]);
            let depth = self.op(Op::FMul, &Type::FLOAT, &[z, inverse_w]);
            self.store_to_wrapper("depth", &[], depth);
            self.call_wrapper("to_window");
            let depth = self.load_from_wrapper("depth", &[]);
            let coordinates = self.op(Op::CompositeInsert, &Type::VEC4, &[depth, coordinates, 2]);
            self.builtin_inputs.insert(BuiltIn::FragCoord, coordinates);
        }
        (0..).zip(floats).fold(is_gap, |any, (index, value)| {
            let is_clip_distance = index < self.variant_inputs.added_varyings.distances;
            let outside = if is_clip_distance { self.is_clipped(value) } else { self.is_culled(value) };
            Some(any.map_or(outside, |any| self.op(Op::LogicalOr, &Type::BOOL, &[any, outside])))
        })
    }

    fn is_clipped(&mut self, distance: Id) -> Id {
        let (distance, zero) = (self.offset_distance(distance), self.float(0.0));
        self.op(Op::FOrdLessThan, &Type::BOOL, &[distance, zero])
    }

    /// Whether the varying of a cull distance is 0 at every vertex. Otherwise it may be 0 on an edge, but has a slope
    /// there.
    fn is_culled(&mut self, kept: Id) -> Id {
        let (slope, zero) = (self.op(Op::Fwidth, &Type::FLOAT, &[kept]), self.float(0.0));
        let are_zero = [kept, slope].map(|value| self.op(Op::FOrdEqual, &Type::BOOL, &[value, zero]));
        self.op(Op::LogicalAnd, &Type::BOOL, &are_zero)
    }

    /// Reads the per-primitive values. For a stippled line, returns whether the fragment lies in a gap.
    fn read_primitive_values(&mut self) -> Option<Id> {
        let lvalue = self.primitive_values_variable(StorageClass::Input);
        let (primitive_values, zero) = (self.load(&lvalue), self.uint(0));
        let [stipple, destination, id, facing] =
            [0, 1, 2, 3].map(|lane| self.op(Op::CompositeExtract, &Type::UINT, &[primitive_values, lane]));
        let (id, facing) =
            (self.op(Op::Bitcast, &Type::INT, &[id]), self.op(Op::INotEqual, &Type::BOOL, &[facing, zero]));
        self.builtin_inputs.extend([(BuiltIn::PrimitiveId, id), (BuiltIn::FrontFacing, facing)]);
        for (builtin, first_bit) in [(BuiltIn::Layer, 0), (BuiltIn::ViewportIndex, 16)] {
            let (first_bit, width) = (self.uint(first_bit), self.uint(16));
            let value = self.op(Op::BitFieldUExtract, &Type::UINT, &[destination, first_bit, width]);
            let value = self.op(Op::Bitcast, &Type::INT, &[value]);
            self.builtin_inputs.insert(builtin, value);
        }
        self.variant_inputs.added_varyings.stipple.then(|| {
            let pixel = self.builtin_input(BuiltIn::FragCoord, &Type::VEC4);
            self.store_to_wrapper("pixel", &[], pixel);
            self.store_to_wrapper("stipple", &[], stipple);
            self.call_wrapper("stipple_line");
            self.load_from_wrapper("is_gap", &[])
        })
    }

    /// Evaluates a clip distance slightly away from the fragment's centre. Of two opposite planes through the centre
    /// exactly one then keeps the fragment, as the fill rule does for shared edges.
    fn offset_distance(&mut self, distance: Id) -> Id {
        [(Op::DPdx, 1.0 / 256.0), (Op::DPdy, 1.0 / 1500.0)].into_iter().fold(distance, |sum, (derivative, pixels)| {
            let (slope, pixels) = (self.op(derivative, &Type::FLOAT, &[distance]), self.float(pixels));
            let step = self.op(Op::FMul, &Type::FLOAT, &[slope, pixels]);
            self.op(Op::FAdd, &Type::FLOAT, &[sum, step])
        })
    }

    /// The fragment depth to write, clamped if depth clamping is emulated. `own` is the shader's `gl_FragDepth`, if it
    /// writes one.
    pub(super) fn clamped_depth(&mut self, own: Option<Id>) -> Option<Id> {
        if !self.variant_inputs.added_varyings.depth {
            return own;
        }
        if let Some(own) = own {
            self.store_to_wrapper("depth", &[], own);
        }
        self.call_wrapper("clamp_depth");
        Some(self.load_from_wrapper("depth", &[]))
    }
}
