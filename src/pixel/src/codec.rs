//! Decodes and encodes single pixels of any uncompressed layout, by the conversions of OpenGL 4.6, sections 2.3.5 and
//! 8.4.4.
//!
//! Pure functions. Values pass through `f64`, which holds every 32-bit integer and fixed-point
//! value closely enough that a conversion rounds once. Encoding never reads its destination.

use crate::small_float::{decode_shared_exponent, decode_unsigned, encode_shared_exponent, encode_unsigned};
use crate::{Aspect, ClientLayout, Encoding, Format, Layout, Numeric, Order};

/// Red, green, blue and alpha. Depth and stencil travel as red.
pub type Texel = [f64; 4];

/// The encoding of one word of a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Unsigned,
    Signed,
    Float,
    /// A packed word with components of these bit widths, the first in the lowest bits.
    FromLow([u32; 4]),
    /// A packed word with components of these bit widths, the first in the highest bits.
    FromHigh([u32; 4]),
    SmallFloats,
    SharedExponent,
}

/// What an integer in memory stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// A normalised fixed-point number.
    Normalized,
    /// An integer. Values out of range are clamped.
    Integer,
    /// A stencil index; values out of range are masked.
    Index,
}

/// One aspect of a layout, reduced to what reading and writing need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Codec {
    pub stride: usize,
    /// The byte offset of the first word in a pixel. It is nonzero only when the other of depth and stencil comes
    /// first.
    pub offset: usize,
    pub word: Word,
    pub word_bytes: usize,
    pub big_endian: bool,
    pub scale: Scale,
    /// For each component in memory, its index in RGBA.
    pub slots: &'static [usize],
    pub luminance: bool,
}

impl Codec {
    /// # Panics
    /// If the layout does not hold the aspect.
    pub fn new(layout: Layout, aspect: Aspect) -> Self {
        assert!(layout.holds(aspect), "{layout:?} cannot be converted as {aspect:?}");
        let codec = match layout {
            Layout::Stored(Format::D24Unorm | Format::D24UnormS8Uint) if aspect == Aspect::Depth => {
                Self { word_bytes: 3, ..Self::client(ClientLayout::new(Order::Depth, Encoding::U32), aspect) }
            }
            Layout::Stored(format) => Self::client(client_equivalent(format, aspect), aspect),
            Layout::Client(client) => Self::client(client, aspect),
        };
        Self { big_endian: codec.big_endian && codec.word_bytes > 1, ..codec }
    }

    fn client(client: ClientLayout, aspect: Aspect) -> Self {
        use Encoding::*;
        let swap = client.swap_bytes;
        let base = Self {
            stride: client.pixel_bytes(),
            offset: 0,
            word: Word::Unsigned,
            word_bytes: client.encoding.element_bytes(),
            big_endian: swap,
            scale: match aspect {
                Aspect::Stencil => Scale::Index,
                _ if client.integer => Scale::Integer,
                _ => Scale::Normalized,
            },
            slots: client.order.slots(),
            luminance: matches!(client.order, Order::Luminance | Order::LuminanceAlpha),
        };
        let word = match client.encoding {
            U8 | U16 | U32 => Word::Unsigned,
            I8 | I16 | I32 => Word::Signed,
            F16 | F32 => Word::Float,
            Packed332 => Word::FromHigh([3, 3, 2, 0]),
            Packed233Rev => Word::FromLow([3, 3, 2, 0]),
            Packed565 => Word::FromHigh([5, 6, 5, 0]),
            Packed565Rev => Word::FromLow([5, 6, 5, 0]),
            Packed4444 => Word::FromHigh([4; 4]),
            Packed4444Rev => Word::FromLow([4; 4]),
            Packed5551 => Word::FromHigh([5, 5, 5, 1]),
            Packed1555Rev => Word::FromLow([5, 5, 5, 1]),
            Packed1010102 => Word::FromHigh([10, 10, 10, 2]),
            Packed2101010Rev => Word::FromLow([10, 10, 10, 2]),
            Packed10F11F11FRev => Word::SmallFloats,
            Packed5999Rev => Word::SharedExponent,
            // These two types are four bytes in a fixed order, and games upload with them, so they are described as
            // bytes to get the shuffle's fast path.
            Packed8888 | Packed8888Rev => {
                let backwards = (client.encoding == Packed8888) != swap;
                let slots = match client.order {
                    _ if !backwards => base.slots,
                    Order::Rgba => Order::Abgr.slots(),
                    Order::Abgr => Order::Rgba.slots(),
                    _ => &[3, 0, 1, 2],
                };
                return Self { word_bytes: 1, slots, ..base };
            }
            // Each aspect has whole bytes to itself, so writing one leaves the other alone.
            Depth24Stencil8 if aspect == Aspect::Depth => {
                return Self { offset: if swap { 0 } else { 1 }, word_bytes: 3, ..base };
            }
            Depth24Stencil8 => return Self { offset: if swap { 3 } else { 0 }, word_bytes: 1, ..base },
            Depth32FStencil8 if aspect == Aspect::Depth => return Self { word: Word::Float, word_bytes: 4, ..base },
            Depth32FStencil8 => return Self { word: Word::FromLow([8, 0, 0, 0]), offset: 4, word_bytes: 4, ..base },
        };
        Self { word, ..base }
    }

    #[inline]
    fn load(&self, pixel: &[u8], index: usize) -> u32 {
        let word = match pixel[self.offset + index * self.word_bytes..][..self.word_bytes] {
            [a] => u32::from(a),
            [a, b] => u32::from_le_bytes([a, b, 0, 0]),
            [a, b, c] => u32::from_le_bytes([a, b, c, 0]),
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]),
            _ => unreachable!("words have one to four bytes"),
        };
        if self.big_endian { word.swap_bytes() >> (32 - self.word_bits()) } else { word }
    }

    #[inline]
    fn store(&self, pixel: &mut [u8], index: usize, word: u32) {
        let word = if self.big_endian { word.swap_bytes() >> (32 - self.word_bits()) } else { word };
        let bytes = &mut pixel[self.offset + index * self.word_bytes..][..self.word_bytes];
        for (byte, value) in bytes.iter_mut().zip(word.to_le_bytes()) {
            *byte = value;
        }
    }

    fn word_bits(&self) -> u32 {
        self.word_bytes as u32 * 8
    }

    /// The slot, shift and width of each component of a packed word.
    fn fields(&self, widths: [u32; 4]) -> impl Iterator<Item = (usize, u32, u32)> {
        self.slots.iter().zip(widths).scan(0, |used, (&slot, width)| {
            *used += width;
            let shift = if matches!(self.word, Word::FromLow(_)) { *used - width } else { self.word_bits() - *used };
            Some((slot, shift, width))
        })
    }

    #[inline]
    pub fn decode(&self, pixel: &[u8]) -> Texel {
        let mut texel = [0.0, 0.0, 0.0, 1.0];
        let bits = self.word_bits();
        match self.word {
            Word::Unsigned | Word::Signed | Word::Float => {
                for (index, &slot) in self.slots.iter().enumerate() {
                    let word = self.load(pixel, index);
                    texel[slot] = match self.word {
                        Word::Unsigned => self.scale.decode_unsigned(word, bits),
                        Word::Signed => self.scale.decode_signed(word, bits),
                        _ if bits == 16 => half::f16::from_bits(word as u16).to_f64(),
                        _ => f64::from(f32::from_bits(word)),
                    };
                }
            }
            Word::FromLow(widths) | Word::FromHigh(widths) => {
                let word = self.load(pixel, 0);
                for (slot, shift, width) in self.fields(widths) {
                    texel[slot] = self.scale.decode_unsigned(word >> shift & mask(width), width);
                }
            }
            Word::SmallFloats => {
                let word = self.load(pixel, 0);
                texel[0] = decode_unsigned(word & 0x7ff, 6);
                texel[1] = decode_unsigned(word >> 11 & 0x7ff, 6);
                texel[2] = decode_unsigned(word >> 22, 5);
            }
            Word::SharedExponent => texel[..3].copy_from_slice(&decode_shared_exponent(self.load(pixel, 0))),
        }
        if self.luminance {
            texel = [texel[0], texel[0], texel[0], texel[3]];
        }
        texel
    }

    #[inline]
    pub fn encode(&self, texel: Texel, pixel: &mut [u8]) {
        let [red, green, blue, _] = texel;
        let bits = self.word_bits();
        match self.word {
            Word::Unsigned | Word::Signed | Word::Float => {
                for (index, &slot) in self.slots.iter().enumerate() {
                    let word = match self.word {
                        Word::Unsigned => self.scale.encode_unsigned(texel[slot], bits),
                        Word::Signed => self.scale.encode_signed(texel[slot], bits),
                        _ if bits == 16 => u32::from(half::f16::from_f64(texel[slot]).to_bits()),
                        _ => (texel[slot] as f32).to_bits(),
                    };
                    self.store(pixel, index, word);
                }
            }
            Word::FromLow(widths) | Word::FromHigh(widths) => {
                let field =
                    |(slot, shift, width): (usize, u32, u32)| self.scale.encode_unsigned(texel[slot], width) << shift;
                self.store(pixel, 0, self.fields(widths).map(field).sum());
            }
            Word::SmallFloats => {
                let word = encode_unsigned(red, 6) | encode_unsigned(green, 6) << 11 | encode_unsigned(blue, 5) << 22;
                self.store(pixel, 0, word);
            }
            Word::SharedExponent => self.store(pixel, 0, encode_shared_exponent([red, green, blue])),
        }
    }
}

fn mask(bits: u32) -> u32 {
    u32::MAX >> (32 - bits)
}

impl Scale {
    fn decode_unsigned(self, word: u32, bits: u32) -> f64 {
        if self == Self::Normalized { f64::from(word) / f64::from(mask(bits)) } else { f64::from(word) }
    }

    fn decode_signed(self, word: u32, bits: u32) -> f64 {
        let value = f64::from((word << (32 - bits)) as i32 >> (32 - bits));
        if self == Self::Normalized { (value / f64::from(mask(bits - 1))).max(-1.0) } else { value }
    }

    fn encode_unsigned(self, value: f64, bits: u32) -> u32 {
        let largest = mask(bits);
        match self {
            Self::Normalized => ((value * f64::from(largest) + 0.5) as u32).min(largest),
            Self::Integer => (value as u32).min(largest),
            Self::Index => value as i64 as u32 & largest,
        }
    }

    fn encode_signed(self, value: f64, bits: u32) -> u32 {
        let largest = mask(bits - 1) as i32;
        let signed = match self {
            Self::Normalized => (value.clamp(-1.0, 1.0) * f64::from(largest)).round() as i32,
            Self::Integer => (value as i32).clamp(-largest - 1, largest),
            Self::Index => value as i64 as i32 & largest,
        };
        signed as u32 & mask(bits)
    }
}

impl Format {
    /// The client layout with the same bytes as this uncompressed colour format.
    pub fn client_layout(self) -> ClientLayout {
        client_equivalent(self, Aspect::Color)
    }
}

impl Layout {
    /// Describes one aspect to the shader that converts pixels on the GPU, `src/vulkan/shaders/pixels.comp`: the first
    /// bit of red, green, blue and alpha, their widths, and then how they are encoded.
    pub fn words(self, aspect: Aspect) -> [u32; 3] {
        let codec = Codec::new(self, aspect);
        let (bits, mut offsets, mut widths) = (codec.word_bits(), [0; 4], [0; 4]);
        let (kind, fields, words): (u8, Vec<_>, _) = match codec.word {
            Word::FromLow(widths) | Word::FromHigh(widths) => (0, codec.fields(widths).collect(), 1),
            Word::SmallFloats => (2, vec![(0, 0, 11), (1, 11, 11), (2, 22, 10)], 1),
            Word::SharedExponent => (3, vec![(0, 0, 9), (1, 9, 9), (2, 18, 9)], 1),
            plain => {
                let fields = (0..).zip(codec.slots).map(|(index, &slot)| (slot, index * bits, bits));
                let kind = u8::from(plain == Word::Signed) + 2 * u8::from(plain == Word::Float);
                (kind, fields.collect(), codec.slots.len())
            }
        };
        for (slot, shift, width) in fields {
            (offsets[slot], widths[slot]) = (8 * codec.offset as u8 + shift as u8, width as u8);
        }
        let swapped_bytes = if codec.big_endian { codec.word_bytes as u8 } else { 0 };
        let coding = kind | (codec.scale as u8) << 2 | u8::from(codec.luminance) << 4 | swapped_bytes << 5;
        let sizes = [coding, codec.stride as u8, codec.offset as u8, (words * codec.word_bytes) as u8];
        [offsets, widths, sizes].map(u32::from_le_bytes)
    }

    /// Whether its pixels are, byte for byte, one aspect of `format` as a copy to or from a buffer lays that out.
    pub fn has_bytes_of(self, format: Format, aspect: Aspect) -> bool {
        let stored = Self::Stored(format);

        self == stored
            || self.holds(aspect) && stored.holds(aspect) && Codec::new(self, aspect) == Codec::new(stored, aspect)
    }
}

/// The client layout with the same bytes as one aspect of `format`.
fn client_equivalent(format: Format, aspect: Aspect) -> ClientLayout {
    let info = format.info();
    let (order, encoding) = match format {
        _ if aspect == Aspect::Stencil => (Order::Stencil, Encoding::U8),
        Format::D16Unorm => (Order::Depth, Encoding::U16),
        Format::D32Float | Format::D32FloatS8Uint => (Order::Depth, Encoding::F32),
        Format::Bgra8Unorm | Format::Bgra8Srgb => (Order::Bgra, Encoding::U8),
        Format::R5G6B5Unorm => (Order::Rgb, Encoding::Packed565),
        Format::Rgba4Unorm => (Order::Rgba, Encoding::Packed4444),
        Format::Rgb5A1Unorm => (Order::Rgba, Encoding::Packed5551),
        Format::Rgb10A2Unorm | Format::Rgb10A2Uint => (Order::Rgba, Encoding::Packed2101010Rev),
        Format::Rg11B10Float => (Order::Rgb, Encoding::Packed10F11F11FRev),
        Format::Rgb9E5Float => (Order::Rgb, Encoding::Packed5999Rev),
        _ => {
            let widths = match info.numeric {
                Numeric::Unorm | Numeric::Uint => [Encoding::U8, Encoding::U16, Encoding::U32],
                Numeric::Snorm | Numeric::Sint => [Encoding::I8, Encoding::I16, Encoding::I32],
                Numeric::Float => [Encoding::F16, Encoding::F16, Encoding::F32],
            };
            ([Order::Red, Order::Rg, Order::Rgb, Order::Rgba][format.channels() - 1], widths[info.red as usize / 16])
        }
    };
    ClientLayout { integer: aspect == Aspect::Color && info.numeric.is_integer(), ..ClientLayout::new(order, encoding) }
}
