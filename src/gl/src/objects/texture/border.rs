//! Texture borders: the compatibility profile's ring of texels around a level (OpenGL 4.6 compatibility, sections 8.5.3
//! and 8.14.2), which Vulkan lacks. All of this runs under the texture's lock.
//!
//! A level that has a border is stored whole, so transfers, clears and framebuffers treat it as a larger level. Such
//! levels do not halve, and so cannot be the mip levels of one image. A shader samples a copy of them instead: of their
//! inner texels as a mip chain, or, if the wrap modes reach the border, of all their texels side by side in an *atlas*,
//! which only the software sampler can read.

use std::ops::RangeInclusive;

use tuff_glsl::Atlas;

use super::{LevelShape, Subresource, TextureState, TextureTarget};
use crate::{Api, Result, error::require, format::InternalFormat, stream::Recorder};

/// The width of a border along each axis, in GL's coordinates and in image coordinates alike. Layers have none.
fn widths(target: TextureTarget, has_border: bool) -> [u32; 3] {
    let axes = [true, !matches!(target, TextureTarget::D1 | TextureTarget::D1Array), target == TextureTarget::D3];
    axes.map(|axis| u32::from(axis && has_border))
}

/// Checks a command's `border`, and returns `size` without it.
pub fn inner_size(
    api: Api,
    target: TextureTarget,
    format: &InternalFormat,
    size: [u32; 3],
    border: i32,
) -> Result<[u32; 3]> {
    let allowed = api == Api::Compatibility && target.has_mipmaps();
    require(
        border == 0 || (border == 1 && allowed),
        error!(InvalidValue, "this texture cannot have a border of {}", border),
    )?;
    require(border == 0 || !format.is_compressed(), error!(InvalidOperation, "a compressed image has no border"))?;
    let widths = widths(target, border == 1);
    require(
        (0..3).all(|axis| size[axis] >= 2 * widths[axis]),
        error!(InvalidValue, "the image is smaller than its border"),
    )?;
    Ok([0, 1, 2].map(|axis| size[axis] - 2 * widths[axis]))
}

impl LevelShape {
    /// Where the texels inside the border start.
    pub fn inner_origin(&self, target: TextureTarget) -> [u32; 3] {
        widths(target, self.has_border)
    }

    /// The shape without its border, which is what the rules for mipmaps apply to.
    pub fn inner(self, target: TextureTarget) -> Self {
        let widths = self.inner_origin(target);
        Self { size: [0, 1, 2].map(|axis| self.size[axis] - 2 * widths[axis]), has_border: false, ..self }
    }

    /// This shape, which has no border, with one around it if `has_border`.
    pub fn outer(self, target: TextureTarget, has_border: bool) -> Self {
        let widths = widths(target, has_border);
        Self { size: [0, 1, 2].map(|axis| self.size[axis] + 2 * widths[axis]), has_border, ..self }
    }
}

struct SampledCopy {
    /// Every face and layer of the copy's first level.
    first: Subresource,
    levels: RangeInclusive<u32>,
    is_atlas: bool,
}

/// The copies through which shaders sample a texture that has borders.
#[derive(Default)]
pub struct SampledCopies {
    up_to_date: Vec<SampledCopy>,
    /// A framebuffer has had one of the levels, and can write it unannounced. Each draw then copies the texels again.
    pub may_be_drawn_to: bool,
}

impl SampledCopies {
    /// Must come before anything that could write a level.
    #[inline]
    pub fn forget(&mut self) {
        self.up_to_date.clear();
    }
}

impl TextureState {
    /// Converts a command's offsets, which are -1 in a border, to an origin in the level's image.
    #[inline]
    pub fn origin_of(&self, level: u32, face: Option<usize>, offsets: [i32; 3]) -> Result<[u32; 3]> {
        let inner = self.shape(level, face.unwrap_or(0)).map_or([0; 3], |shape| shape.inner_origin(self.target));
        match [0, 1, 2].map(|axis| inner[axis].checked_add_signed(offsets[axis])) {
            [Some(x), Some(y), Some(z)] => Ok([x, y, z]),
            _ => Err(error!(InvalidValue, "the region starts before the edge of level {}", level)),
        }
    }

    /// The size of an atlas of `count` levels from `top` on, if the device has images that large.
    fn atlas_size(&self, recorder: &Recorder, top: LevelShape, count: u32) -> Option<[u32; 3]> {
        let (target, inner) = (self.target, top.inner(self.target));
        let width = (0..count).map(|level| target.minified(inner.size, level)[0] + 2).sum();
        let is_square = matches!(target, TextureTarget::Cube | TextureTarget::CubeArray);
        let fits = width <= target.largest(&recorder.capabilities().limits)[0];
        fits.then_some([width, if is_square { width } else { top.size[1] }, top.size[2]])
    }

    /// Copies a complete range of levels that starts with `top` for a shader, unless an earlier copy still holds. Returns
    /// its first level, and the layout if it is an atlas.
    #[cold]
    pub(super) fn copy_for_sampling(
        &mut self,
        recorder: &mut Recorder,
        top: LevelShape,
        levels: RangeInclusive<u32>,
        reaches_border: bool,
    ) -> Result<(Subresource, Option<Atlas>)> {
        let (target, inner, count) = (self.target, top.inner(self.target), levels.end() - levels.start() + 1);
        let atlas_size = self.atlas_size(recorder, top, count).filter(|_| reaches_border);
        let [width, height, depth] = inner.size;
        let size = [width, height, if target == TextureTarget::D3 { depth } else { 1 }];
        let (atlas, is_atlas) = (atlas_size.map(|_| Atlas { size, levels: count }), atlas_size.is_some());

        let mut copies = std::mem::take(&mut self.sampled_copies.up_to_date);
        let known = copies.iter().find(|it| it.levels == levels && it.is_atlas == is_atlas).map(|it| it.first.clone());
        let needs_texels = known.is_none() || self.sampled_copies.may_be_drawn_to;
        let first = match known {
            Some(first) => first,
            None => {
                let mut shape = LevelShape { size: atlas_size.unwrap_or(inner.size), ..inner };
                let image = self.new_image(recorder, shape, if is_atlas { 1 } else { count }, target.faces())?;
                shape.size[2] *= target.faces() as u32;
                let first = Subresource { image, shape, level: 0, first_layer: 0 };
                copies.retain(|it| it.is_atlas != is_atlas);
                copies.push(SampledCopy { first: first.clone(), levels: levels.clone(), is_atlas });
                first
            }
        };
        if needs_texels {
            self.copy_texels(recorder, levels, &first, is_atlas)?;
        }
        self.sampled_copies.up_to_date = copies;
        Ok((first, atlas))
    }

    fn copy_texels(
        &mut self,
        recorder: &mut Recorder,
        levels: RangeInclusive<u32>,
        first: &Subresource,
        is_atlas: bool,
    ) -> Result {
        for face in 0..self.target.faces() {
            let mut left = 0;
            for (index, level) in (0..).zip(levels.clone()) {
                let source = self.subresource(recorder, level, face)?;
                let (stream, shape, face) = (&mut recorder.stream, source.shape, face as u32);
                if is_atlas {
                    source.copy_to(stream, [0; 3], shape.size, first, [left, 0, face]);
                    left += shape.size[0];
                } else {
                    let (from, size) = (shape.inner_origin(self.target), shape.inner(self.target).size);
                    source.copy_to(stream, from, size, &Subresource { level: index, ..first.clone() }, [0, 0, face]);
                }
            }
        }
        Ok(())
    }
}
