//! Gathers vertices that are given one at a time.
//!
//! A [`Batch`] stores only the attributes that vary within it. The rest are drawn from their current values. It is drawn
//! once for immediate mode, or packed into [`Geometry`] that stays on the GPU for a display list.

use std::ops::Range;

use smallvec::SmallVec;
use tuff_wire::{Component, VertexFormat};

use super::{
    Values,
    join::{Joining, Triangulator},
};
use crate::{
    Result,
    objects::{
        buffer::{Buffer, UsageHint},
        names::{Named, Shared},
        vertex::{
            ATTRIBUTES, COLOR, COORDINATES, FOG, NORMAL, OwnFormat, OwnVertices, POSITION, SECONDARY_COLOR, padded,
        },
    },
    state::{Mode, set_bits},
    stream::Recorder,
};

/// A batch is drawn at the first `glEnd` after it has this many vertices.
const FULL_BATCH: u32 = 1 << 14;

pub struct Batch {
    /// A bit for each attribute that is stored.
    mask: u32,
    /// The number of those bits.
    width: usize,
    /// Each vertex's stored attributes, in the order of their indices, and after them room for more vertices.
    data: Vec<[u32; 4]>,
    count: u32,
    /// The number of vertices at which it is full.
    capacity: u32,
    primitives: Vec<(Mode, Range<u32>)>,
    /// Which primitives may share a draw. It must not change while the batch has any.
    pub joining: Joining,
    triangulator: Triangulator,
    /// The mode and first vertex of the primitive between `glBegin` and `glEnd`.
    pub open: Option<(Mode, u32)>,
}

/// The part of an open primitive that has not been drawn.
pub struct Remainder {
    mode: Mode,
    mask: u32,
    vertices: Vec<Values>,
}

impl Default for Batch {
    fn default() -> Self {
        let (data, primitives, joining, triangulator) = Default::default();
        Self {
            mask: 1 << POSITION,
            width: 1,
            data,
            count: 0,
            capacity: FULL_BATCH,
            primitives,
            joining,
            triangulator,
            open: None,
        }
    }
}

impl Batch {
    #[inline]
    pub fn stores(&self, attribute: usize) -> bool {
        self.mask >> attribute & 1 != 0
    }

    pub fn vertex_count(&self) -> u32 {
        self.count
    }

    pub fn stored_attributes(&self) -> u32 {
        self.mask
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.count >= self.capacity
    }

    pub fn first_mode(&self) -> Option<Mode> {
        self.primitives.first().map(|&(mode, _)| mode)
    }

    /// Keeps the open primitive, which must be the only one, as it is given, and makes the batch full for good.
    pub fn isolate(&mut self) {
        (self.capacity, self.joining) = (0, Joining::Nothing);
    }

    pub fn has_vertices(&self) -> bool {
        self.count > 0
    }

    /// Starts storing an attribute, which had `earlier` as its value in the vertices so far.
    #[cold]
    pub fn widen(&mut self, attribute: usize, earlier: [u32; 4]) {
        let (width, before) = (self.width, (self.mask & ((1 << attribute) - 1)).count_ones() as usize);
        self.reserve(self.count as usize * (width + 1));
        for vertex in (0..self.count as usize).rev() {
            let (old, new) = (vertex * width, vertex * (width + 1));
            self.data.copy_within(old + before..old + width, new + before + 1);
            self.data.copy_within(old..old + before, new);
            self.data[new + before] = earlier;
        }
        self.set_mask(self.mask | 1 << attribute);
    }

    fn set_mask(&mut self, mask: u32) {
        (self.mask, self.width) = (mask, mask.count_ones() as usize);
    }

    /// One whole primitive, in which the attributes of the mask `varying` differ from the current values.
    pub fn of_primitive(mode: Mode, varying: u32, vertices: &[Values]) -> Self {
        let mut batch = Self::default();
        batch.set_mask(varying | 1 << POSITION);
        batch.begin(mode);
        vertices.iter().for_each(|vertex| batch.push(vertex));
        batch.end();
        batch
    }

    pub fn has_primitives(&self) -> bool {
        !self.primitives.is_empty()
    }

    /// Ends the open primitive after its last whole point, line or polygon, and returns what is needed to carry it on.
    /// A fan, a loop or a polygon cannot be cut, and is carried on whole. So is a strip, unless `cuts_strips`.
    /// `current` has the attributes that are not stored.
    pub fn cut(&mut self, current: &Values, cuts_strips: bool) -> Option<Remainder> {
        let (mode, first) = self.open?;
        let given = self.count - first;
        let (drawn, carried) = match (mode, mode.separate_vertices()) {
            (_, Some(step)) => (given - given % step, given % step),
            _ if !cuts_strips => (0, given),
            (Mode::LineStrip, _) => (given, given.min(1)),
            // A strip is cut after an even number of vertices, so that the rest keeps its winding.
            (Mode::TriangleStrip | Mode::QuadStrip, _) if given >= 4 => (given & !1, 2 + given % 2),
            _ => (0, given),
        };
        let mut vertices = self.take_from(first, current);
        vertices[..drawn as usize].iter().for_each(|vertex| self.push(vertex));
        self.end();
        vertices.drain(..(given - carried) as usize);
        Some(Remainder { mode, mask: self.mask, vertices })
    }

    /// Takes the whole of the open primitive out of the batch. `current` has the attributes that are not stored.
    pub fn take_open(&mut self, current: &Values) -> Option<Remainder> {
        let (mode, first) = self.open.take()?;
        Some(Remainder { mode, mask: self.mask, vertices: self.take_from(first, current) })
    }

    /// Opens a primitive that was [cut](Self::cut) or [taken](Self::take_open) again. The batch must be empty.
    pub fn resume(&mut self, Remainder { mode, mask, vertices }: Remainder) {
        self.set_mask(mask);
        self.begin(mode);
        vertices.iter().for_each(|vertex| self.push(vertex));
    }

    #[inline]
    pub fn begin(&mut self, mode: Mode) {
        self.open = Some((mode, self.count));
    }

    /// Makes sure that `data` has this length, and when it grows leaves room for the widest vertex after that.
    fn reserve(&mut self, length: usize) {
        if self.data.len() < length {
            self.data.resize(2 * length + ATTRIBUTES, [0; 4]);
        }
    }

    fn stored(&self) -> &[[u32; 4]] {
        &self.data[..self.count as usize * self.width]
    }

    pub fn push(&mut self, values: &Values) {
        self.push_at(values[POSITION], values);
    }

    /// Adds a vertex at `position`, with the other attributes from `values`.
    pub fn push_at(&mut self, position: [u32; 4], values: &Values) {
        let start = self.count as usize * self.width;
        self.reserve(start + ATTRIBUTES);
        for (room, attribute) in self.data[start..].iter_mut().zip(set_bits(self.mask)) {
            *room = if attribute == POSITION { position } else { values[attribute] };
        }
        self.count += 1;
    }

    /// The same, if a primitive is open, there is room, and no generic attribute is stored. Returns whether that is so.
    /// It calls nothing, so that `glVertex` need save no register.
    #[inline(always)]
    pub fn try_push_at(&mut self, position: [u32; 4], values: &Values) -> bool {
        if self.open.is_none() || self.mask & ((1 << POSITION) - 1) != 0 {
            return false;
        }
        let Some(room) = self.data.get_mut(self.count as usize * self.width..) else { return false };
        let Some(room) = room.first_chunk_mut::<{ ATTRIBUTES - POSITION }>() else { return false };
        room[0] = position;
        let (mut rest, mut index) = (self.mask >> (POSITION + 1) & ((1 << (ATTRIBUTES - POSITION - 1)) - 1), 1);
        while rest != 0 {
            if let (Some(room), Some(value)) =
                (room.get_mut(index), values.get(POSITION + 1 + rest.trailing_zeros() as usize))
            {
                *room = *value;
            }
            (rest, index) = (rest & (rest - 1), index + 1);
        }
        self.count += 1;
        true
    }

    /// The stored attributes of one vertex.
    pub fn vertex(&self, index: u32) -> impl Iterator<Item = (usize, [u32; 4])> + Clone {
        set_bits(self.mask).zip(self.data[index as usize * self.width..].iter().copied())
    }

    /// One vertex, with `others` for what is not stored.
    pub fn whole_vertex(&self, index: u32, others: &Values) -> Values {
        let mut values = *others;
        self.vertex(index).for_each(|(attribute, value)| values[attribute] = value);
        values
    }

    /// Takes the vertices from `first` on out of the batch, with `others` for what is not stored.
    pub fn take_from(&mut self, first: u32, others: &Values) -> Vec<Values> {
        let taken = (first..self.count).map(|index| self.whole_vertex(index, others)).collect();
        self.count = first;
        taken
    }

    /// Ends the open primitive, and joins it to the last if [`Self::joining`] allows.
    pub fn end(&mut self) {
        let Some((mut mode, first)) = self.open.take() else { return };
        let (given, step) = (self.count - first, mode.separate_vertices());
        let joins = match (step, self.joining) {
            (Some(step), joining) => {
                self.count -= given % step;
                joining != Joining::Nothing
            }
            (None, Joining::Triangles(order)) if Triangulator::takes(mode, given) => {
                self.count = first + self.triangulator.prepare((mode, order, given, self.width));
                self.reserve(first as usize * self.width + self.triangulator.length());
                self.triangulator.convert(&mut self.data[first as usize * self.width..]);
                mode = Mode::Triangles;
                true
            }
            (None, _) => false,
        };
        match self.primitives.last_mut() {
            _ if self.count == first => {}
            Some((last, vertices)) if *last == mode && joins => vertices.end = self.count,
            _ => self.primitives.push((mode, first..self.count)),
        }
    }

    pub fn clear(&mut self) {
        (self.mask, self.width, self.count) = (1 << POSITION, 1, 0);
        self.primitives.clear();
    }

    /// A small format that holds every value of the attribute in this column exactly. It is no smaller than is usual for
    /// the attribute, because lists that differ in format need different pipelines.
    fn narrowest(&self, column: usize, attribute: usize) -> VertexFormat {
        let values = || self.stored().iter().skip(column).step_by(self.width);
        let is_byte = |bits: u32| (f32::from(to_byte(bits)) / 255.0).to_bits() == bits;
        if matches!(attribute, COLOR | SECONDARY_COLOR) && values().flatten().copied().all(is_byte) {
            return OwnFormat::BYTES;
        }
        let given = |component: &usize| values().any(|value| value[*component] != padded([])[*component]);
        let usual = match attribute {
            POSITION | NORMAL | SECONDARY_COLOR => 3,
            COLOR => 4,
            FOG..COORDINATES => 1,
            _ => 2,
        };
        VertexFormat::floats((usual..4).rfind(given).map_or(usual, |last| last + 1) as u8)
    }

    /// The vertices as they are, to be drawn once.
    pub fn draws(&self) -> OwnDraws<'_> {
        let vertices = OwnVertices::Bytes(bytemuck::cast_slice(self.stored()));
        OwnDraws { vertices, format: OwnFormat::of_vectors(self.mask), primitives: &self.primitives }
    }

    /// Uploads the vertices to a buffer of their own for a display list, in small formats that lose nothing.
    pub fn pack(&self, recorder: &mut Recorder) -> Result<Geometry> {
        let formats: SmallVec<[_; 4]> = set_bits(self.mask)
            .enumerate()
            .map(|(column, attribute)| (attribute, self.narrowest(column, attribute)))
            .collect();
        let mut bytes = Vec::new();
        for (value, (_, format)) in self.stored().iter().zip(formats.iter().cycle()) {
            match format.component {
                Component::U8 => bytes.extend(value.map(to_byte)),
                _ => bytes.extend_from_slice(bytemuck::cast_slice(&value[..format.count.into()])),
            }
        }
        let buffer = Named::new(0, Buffer::new(recorder));
        buffer.fill(recorder, UsageHint::StaticDraw, &bytes)?;
        Ok(Geometry { buffer, format: OwnFormat::new(formats), primitives: self.primitives.iter().cloned().collect() })
    }
}

fn to_byte(bits: u32) -> u8 {
    (f32::from_bits(bits) * 255.0 + 0.5) as u8
}

/// Interleaved vertices in a buffer, and the draws to make from them.
pub struct Geometry {
    buffer: Shared<Buffer>,
    format: OwnFormat,
    primitives: SmallVec<[(Mode, Range<u32>); 1]>,
}

impl Geometry {
    #[inline(always)]
    pub fn draws(&self) -> OwnDraws<'_> {
        OwnDraws { vertices: OwnVertices::Buffer(&self.buffer), format: self.format, primitives: &self.primitives }
    }
}

/// Primitives to draw, and their vertices, borrowed from a [`Batch`] or from [`Geometry`].
#[derive(Clone, Copy)]
pub struct OwnDraws<'a> {
    pub vertices: OwnVertices<'a>,
    pub format: OwnFormat,
    pub primitives: &'a [(Mode, Range<u32>)],
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_attribute_keeps_its_earlier_value_and_lists_merge() {
        let (mut batch, mut values) = (Batch::default(), [[0; 4]; ATTRIBUTES]);
        batch.begin(Mode::Lines);
        (0..3).for_each(|_| batch.push(&values));
        batch.end();
        batch.widen(COLOR, [7; 4]);
        values[COLOR] = [8; 4];
        batch.begin(Mode::Lines);
        (0..2).for_each(|_| batch.push(&values));
        batch.end();
        assert_eq!(batch.primitives, [(Mode::Lines, 0..4)]);
        let colors: Vec<_> = batch.take_from(0, &values).iter().map(|vertex| vertex[COLOR][0]).collect();
        assert_eq!(colors, [7, 7, 8, 8]);
    }

    #[test]
    fn short_strips_and_fans_join_as_triangles_in_their_own_order() {
        let mut batch = Batch { joining: Joining::Triangles(tuff_wire::Order::Last), ..Batch::default() };
        let mut numbers = 0..;
        for (mode, count) in
            [(Mode::TriangleStrip, 4), (Mode::TriangleFan, 4), (Mode::Polygon, 2), (Mode::Triangles, 3)]
        {
            batch.begin(mode);
            numbers.by_ref().take(count).for_each(|number| batch.push_at([number; 4], &[[0; 4]; ATTRIBUTES]));
            batch.end();
        }
        assert_eq!(batch.primitives, [(Mode::Triangles, 0..15)]);
        let order: Vec<_> = batch.stored().iter().map(|position| position[0]).collect();
        assert_eq!(order, [0, 1, 2, 2, 1, 3, 4, 5, 6, 4, 6, 7, 10, 11, 12]);
    }

    #[test]
    fn conversion_in_place_gives_the_triangles_of_every_mode_and_order() {
        for mode in [Mode::TriangleStrip, Mode::TriangleFan, Mode::QuadStrip, Mode::Polygon] {
            for (order, count) in [tuff_wire::Order::First, tuff_wire::Order::Last]
                .into_iter()
                .flat_map(|it| (0..=16).map(move |count| (it, count)))
            {
                let mut batch = Batch { joining: Joining::Triangles(order), ..Batch::default() };
                batch.widen(COLOR, [0; 4]);
                batch.begin(mode);
                (0..count).for_each(|number| batch.push(&[[number; 4]; ATTRIBUTES]));
                batch.end();
                let rewrite = mode.to_list(order, false).0;
                let expected = (0..rewrite.output_count(count)).flat_map(|at| [[rewrite.source(at, count); 4]; 2]);
                assert_eq!(batch.stored(), expected.collect::<Vec<_>>(), "{mode:?} {order:?} {count}");
            }
        }
    }

    #[test]
    fn a_strip_is_cut_so_that_the_rest_keeps_its_winding() {
        let (mut batch, mut values) = (Batch::default(), [[0; 4]; ATTRIBUTES]);
        batch.begin(Mode::TriangleStrip);
        for index in 0..5 {
            values[POSITION][0] = index;
            batch.push(&values);
        }
        let remainder = batch.cut(&values, true).unwrap();
        assert_eq!(batch.primitives, [(Mode::TriangleStrip, 0..4)]);
        assert_eq!(remainder.vertices.iter().map(|vertex| vertex[POSITION][0]).collect::<Vec<_>>(), [2, 3, 4]);
    }

    #[test]
    fn packing_picks_formats_that_lose_nothing() {
        let format =
            |attribute, value| Batch { data: vec![value], count: 1, ..Batch::default() }.narrowest(0, attribute);
        assert_eq!(format(COLOR, padded([51.0 / 255.0, 1.0])), OwnFormat::BYTES);
        assert_eq!(format(POSITION, padded([51.0 / 255.0, 1.0])), VertexFormat::floats(3));
        assert_eq!(format(COORDINATES, padded([0.3, -2.0])), VertexFormat::floats(2));
        assert_eq!(format(COORDINATES, padded([0.3, 0.0, 0.0, 2.0])), VertexFormat::floats(4));
    }
}
