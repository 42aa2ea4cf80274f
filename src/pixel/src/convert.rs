//! Converts boxes and rows of pixels from one layout to another.
//!
//! Pure functions. sRGB values are moved as they are, never decoded, and the target is never read.

use crate::codec::{Codec, Scale, Texel, Word};
use crate::shuffle::{Shuffle, picks, shuffle_row};
use crate::{Aspect, Layout, Swizzle};

/// Pixels to read. `data` starts at the first one; strides are in bytes.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub data: &'a [u8],
    pub layout: Layout,
    pub row_stride: usize,
    pub image_stride: usize,
}

/// Pixels to write. `data` starts at the first one; strides are in bytes.
pub struct Target<'a> {
    pub data: &'a mut [u8],
    pub layout: Layout,
    pub row_stride: usize,
    pub image_stride: usize,
}

impl<'a> Source<'a> {
    /// Describes a tightly packed box of `size` pixels.
    pub fn tight(data: &'a [u8], layout: impl Into<Layout>, aspect: Aspect, size: [u32; 3]) -> Self {
        let layout = layout.into();
        let row_stride = layout.pixel_bytes(aspect) * size[0] as usize;
        Self { data, layout, row_stride, image_stride: row_stride * size[1] as usize }
    }
}

impl<'a> Target<'a> {
    /// Describes a tightly packed box of `size` pixels.
    pub fn tight(data: &'a mut [u8], layout: impl Into<Layout>, aspect: Aspect, size: [u32; 3]) -> Self {
        let Source { layout, row_stride, image_stride, .. } = Source::tight(&[], layout, aspect, size);
        Self { data, layout, row_stride, image_stride }
    }
}

/// What happens to a pixel between being decoded and encoded, in the order of the fields.
#[derive(Clone, Copy, Debug)]
pub struct Conversion {
    pub aspect: Aspect,
    pub swizzle: Swizzle,
    /// A luminance target gets red + green + blue, as from `glReadPixels`, rather than red.
    pub luminance_sum: bool,
    /// Clamps values that are not integers to `0..=1`.
    pub clamp: bool,
}

impl Conversion {
    /// A conversion that changes nothing but the layout.
    pub const fn of(aspect: Aspect) -> Self {
        Self { aspect, swizzle: Swizzle::IDENTITY, luminance_sum: false, clamp: false }
    }

    /// For each byte of a target pixel, the byte of the source pixel that it copies, with 4 for 0 and 5 for 255. `None`
    /// unless both layouts have only unsigned, normalised bytes and the conversion only moves them.
    pub fn byte_picks(self, source: Layout, target: Layout) -> Option<[u8; 4]> {
        let [from, to] = [source, target].map(|layout| Codec::new(layout, self.aspect));
        let is_bytes =
            |codec: &Codec| (codec.word, codec.word_bytes, codec.scale) == (Word::Unsigned, 1, Scale::Normalized);
        let moves_bytes = is_bytes(&from) && is_bytes(&to) && !(self.luminance_sum && to.luminance);
        moves_bytes.then(|| picks(&from, &to, self.swizzle).0.map(|channel| channel as u8))
    }

    /// The same conversion, without the steps that do not apply to `target`.
    pub fn towards(self, target: Layout) -> Self {
        let to = Codec::new(target, self.aspect);
        Self {
            luminance_sum: self.luminance_sum && to.luminance,
            clamp: self.clamp && to.scale == Scale::Normalized,
            ..self
        }
    }
}

/// The cheapest correct way to convert a row.
enum Route {
    Copy,
    Shuffle(Shuffle),
    General,
}

/// Converts one aspect of a box of `size` pixels. Components that the source lacks are 0, and alpha 1.
///
/// # Panics
/// If a layout does not [hold](Layout::holds) the aspect, or a slice is too short for the box.
pub fn convert(source: Source, target: Target, size: [u32; 3], conversion: Conversion) {
    let (from, to) = (Codec::new(source.layout, conversion.aspect), Codec::new(target.layout, conversion.aspect));
    let conversion = conversion.towards(target.layout);
    let route = route(&from, &to, conversion);
    let [mut width, mut height, depth] = size.map(|length| length as usize);
    if width == 0 || height == 0 {
        return;
    }
    if source.row_stride == width * from.stride && target.row_stride == width * to.stride {
        (width, height) = (width * height, 1);
    }
    for image in 0..depth {
        for row in 0..height {
            let input = &source.data[image * source.image_stride + row * source.row_stride..][..width * from.stride];
            let output = &mut target.data[image * target.image_stride + row * target.row_stride..][..width * to.stride];
            match route {
                Route::Copy => output.copy_from_slice(input),
                Route::Shuffle(shuffle) => shuffle_row(shuffle, input, output),
                Route::General => {
                    for (input, output) in input.chunks_exact(from.stride).zip(output.chunks_exact_mut(to.stride)) {
                        to.encode(adjust(from.decode(input), conversion), output);
                    }
                }
            }
        }
    }
}

fn route(from: &Codec, to: &Codec, conversion: Conversion) -> Route {
    let within_unit_range = matches!(from.word, Word::Unsigned | Word::FromLow(_) | Word::FromHigh(_));
    if conversion.luminance_sum || (conversion.clamp && !within_unit_range) {
        return Route::General;
    }
    let picks = picks(from, to, conversion.swizzle);
    let same_words = Codec { slots: to.slots, luminance: to.luminance, ..*from } == *to;
    // A pixel that is wider than its words holds both depth and stencil, and the aspect that is not converted must be
    // kept.
    let whole_pixel = to.stride <= to.word_bytes * to.slots.len();
    if same_words && whole_pixel && picks == Swizzle::IDENTITY {
        return Route::Copy;
    }
    Shuffle::new(from, to, picks).map_or(Route::General, Route::Shuffle)
}

#[inline]
fn adjust(texel: Texel, conversion: Conversion) -> Texel {
    let mut texel = conversion.swizzle.apply(texel, 0.0, 1.0);
    if conversion.luminance_sum {
        texel[0] += texel[1] + texel[2];
    }
    if conversion.clamp { texel.map(|value| if value > 0.0 { value.min(1.0) } else { 0.0 }) } else { texel }
}

/// Decodes as many pixels as both slices hold. Depth and stencil arrive as red.
///
/// # Panics
/// If the layout does not [hold](Layout::holds) the aspect.
pub fn decode_row(layout: Layout, aspect: Aspect, row: &[u8], texels: &mut [[f32; 4]]) {
    let codec = Codec::new(layout, aspect);
    for (pixel, texel) in row.chunks_exact(codec.stride).zip(texels) {
        *texel = codec.decode(pixel).map(|value| value as f32);
    }
}

/// Encodes as many pixels as both slices hold. Luminance, depth and stencil are taken from red.
///
/// # Panics
/// If the layout does not [hold](Layout::holds) the aspect.
pub fn encode_row(layout: Layout, aspect: Aspect, texels: &[[f32; 4]], row: &mut [u8]) {
    let codec = Codec::new(layout, aspect);
    for (pixel, texel) in row.chunks_exact_mut(codec.stride).zip(texels) {
        codec.encode(texel.map(f64::from), pixel);
    }
}
