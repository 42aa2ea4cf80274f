//! Vertices that Tuff has gathered itself, for immediate mode, a display list or a pixel rectangle.
//!
//! They are interleaved, so one binding reads them all. A draw is handed their memory, and no array holds a reference
//! to it, which spares each call of a display list two atomic operations.

use tuff_wire::{Component, Fetch, VertexFormat};

use super::{Attribute, Source, VertexArray};
use crate::{
    objects::{buffer::Buffer, names::Shared},
    state::set_bits,
};

#[derive(Clone, Copy)]
pub enum OwnVertices<'a> {
    Buffer(&'a Shared<Buffer>),
    /// Each draw copies those that it reads.
    Bytes(&'a [u8]),
}

/// The attributes of each vertex, which are stored in the order of their indices. Each field has a bit for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OwnFormat {
    stored: u32,
    /// The three bits of each one's place in [`Self::FORMATS`], lowest first.
    places: [u32; 3],
}

impl OwnFormat {
    pub const BYTES: VertexFormat =
        VertexFormat { component: Component::U8, count: 4, fetch: Fetch::Normalized, bgra: false };

    pub const DOUBLES: VertexFormat = VertexFormat { component: Component::F64, ..VertexFormat::floats(4) };
    const FORMATS: [VertexFormat; 6] = [
        VertexFormat::floats(4),
        VertexFormat::floats(3),
        VertexFormat::floats(2),
        VertexFormat::floats(1),
        Self::BYTES,
        Self::DOUBLES,
    ];

    /// Four floats for each attribute of the mask.
    #[inline]
    pub fn of_vectors(stored: u32) -> Self {
        Self { stored, places: [0; 3] }
    }

    /// Each format is [`Self::BYTES`], [`Self::DOUBLES`] or floats.
    pub fn new(formats: impl IntoIterator<Item = (usize, VertexFormat)>) -> Self {
        formats.into_iter().fold(Self::of_vectors(0), |all, (index, format)| {
            let place =
                Self::FORMATS.iter().position(|it| *it == format).expect("Tuff's own vertices have these formats");
            let places = [0, 1, 2].map(|bit| all.places[bit] | (place as u32 >> bit & 1) << index);
            Self { stored: all.stored | 1 << index, places }
        })
    }

    fn formats(self) -> impl Iterator<Item = (usize, VertexFormat)> {
        set_bits(self.stored).map(move |index| {
            let place = self.places.iter().rfold(0, |place, bits| place << 1 | bits >> index & 1);
            (index, Self::FORMATS[place as usize])
        })
    }

    /// An array that reads such vertices through binding 0, which has no buffer.
    pub(super) fn array(self) -> VertexArray {
        let (mut array, mut offset) = (VertexArray::default(), 0);
        for (index, format) in self.formats() {
            array.set_attribute(index, Attribute { format, binding: 0, offset, ..Attribute::initial(index) });
            array.set_enabled(index, true);
            offset += format.bytes() as u16;
        }
        array.set_source(0, Source::Buffer(None, 0), offset.into());
        array
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_comes_back_at_its_offset() {
        let floats = [1, 2, 3, 4].map(VertexFormat::floats);
        let formats = [
            (0, floats[2]),
            (16, floats[0]),
            (18, OwnFormat::BYTES),
            (23, OwnFormat::DOUBLES),
            (24, floats[1]),
            (30, floats[3]),
        ];
        let array = OwnFormat::new(formats).array();
        let read = formats.map(|(index, _)| (index, array.attribute(index).format));
        assert_eq!((read, array.attribute(30).offset, array.binding(0).stride), (formats, 60, 76));
    }
}
