//! Generating mipmaps (OpenGL 4.6, section 8.14.4), on the calling context's thread.
//!
//! The GPU generates them if it can render to the format and the levels have no border. Otherwise the CPU reads the base
//! level back and filters it.

use tuff_pixel::{Aspect, ClientLayout, Encoding, Order, Source, Swizzle};
use tuff_wire::{Aspects, View, record::GenerateMipmaps};

use super::{LevelShape, LockedTexture, Texture, TextureTarget, download::FLOAT_COLORS, upload::Region};
use crate::{Api, Result, error::require, format::Base, stream::Recorder};

/// Makes the next mipmap level with a box filter of up to 2x2x2 texels, each of `channels` floats. Both levels have a
/// `border` this wide, which is filtered only along itself.
fn shrink(texels: &[f32], channels: usize, [from, to]: [[u32; 3]; 2], border: [u32; 3]) -> Vec<f32> {
    let source = |position: [u32; 3], corner: u32| {
        let [x, y, z] = [0, 1, 2].map(|axis| match position[axis] {
            own if from[axis] == to[axis] || own < border[axis] => own,
            own if own + border[axis] >= to[axis] => from[axis] - 1,
            own => 2 * own - border[axis] + (corner >> axis & 1),
        });
        ((z * from[1] + y) * from[0] + x) as usize * channels
    };
    let average = |at, channel| (0..8).map(|corner| texels[source(at, corner) + channel] / 8.0).sum::<f32>();
    let positions =
        (0..to[0] * to[1] * to[2]).map(|index| [index % to[0], index / to[0] % to[1], index / to[0] / to[1]]);
    positions.flat_map(|at| (0..channels).map(move |channel| average(at, channel))).collect()
}

impl LockedTexture<'_> {
    /// Regenerates the mipmaps if `level` is the base level and `GL_GENERATE_MIPMAP` is set. Every command that writes
    /// pixels calls it.
    #[inline]
    pub fn level_changed(&mut self, recorder: &mut Recorder, level: u32) -> Result {
        if self.generates_mipmaps && level == self.base_level { self.generate_mipmaps(recorder) } else { Ok(()) }
    }

    fn generate_mipmaps(&mut self, recorder: &mut Recorder) -> Result {
        let (chain, target) = (self.chain(), self.target);
        let Some(top) = chain.top.filter(|_| chain.first < chain.last) else { return Ok(()) };
        let inner = top.inner(target);
        let shape_of = |level: u32| {
            LevelShape { size: target.minified(inner.size, level - chain.first), ..inner }.outer(target, top.has_border)
        };
        for (level, face) in
            (chain.first + 1..=chain.last).flat_map(|level| (0..target.faces()).map(move |face| (level, face)))
        {
            self.define(recorder.device(), level, face, shape_of(level));
        }
        let subresource = self.gather(recorder, chain.first..=if top.has_border { chain.first } else { chain.last })?;

        if subresource.is_attachable(recorder) && !top.format.is_compressed() && !top.has_border {
            let aspects = if top.format.base.aspects() == Aspects::COLOR { Aspects::COLOR } else { Aspects::DEPTH };
            let whole = subresource.view(&recorder.stream, target, chain.last - chain.first + 1);
            let view = View { aspects, format: self.sampler.srgb.view_format(whole.format), ..whole };
            recorder.stream.write(GenerateMipmaps { view });
            return Ok(());
        }
        let (aspect, layout) = match top.format.base.aspects() {
            Aspects::COLOR => (Aspect::Color, FLOAT_COLORS),
            _ => (Aspect::Depth, ClientLayout::new(Order::Depth, Encoding::F32)),
        };
        for face in 0..target.faces() {
            let base = self.subresource(recorder, chain.first, face)?;
            let bytes =
                self.unlocked(|| base.read_tight(recorder, [0; 3], base.shape.size, layout, Swizzle::IDENTITY))?;
            require(
                base.shape.size == top.size,
                error!(InvalidOperation, "another context has redefined the texture"),
            )?;
            let mut texels: Vec<f32> = bytes.chunks_exact(4).map(bytemuck::pod_read_unaligned).collect();
            for level in chain.first + 1..=chain.last {
                let sizes @ [_, size] = [level - 1, level].map(|level| shape_of(level).size);
                texels = shrink(&texels, layout.pixel_bytes() / 4, sizes, top.inner_origin(target));
                let source = Source::tight(bytemuck::cast_slice(&texels), layout, aspect, target.swap_layers(size));
                let region = Region { level, face, origin: [0; 3], size };
                self.check_region(region)?;
                self.write(recorder, region, source)?;
            }
        }
        Ok(())
    }
}

/// Checks that the texture's format allows `glGenerateMipmap`, and generates them.
pub fn make_mipmaps(api: Api, recorder: &mut Recorder, texture: &Texture) -> Result {
    let mut state = texture.lock();
    let chain = state.chain();
    require(
        chain.top.is_some() || texture.target != TextureTarget::Cube,
        error!(InvalidOperation, "the cube map is not complete"),
    )?;
    if let Some(LevelShape { format, .. }) = state.shape(chain.first, 0) {
        let is_unsized = !format.is_sized() || !format.exists_in(api);
        let in_es = format.base.aspects() == Aspects::COLOR && (is_unsized || format.is_renderable(api));
        let filterable = !format.is_integer() && !matches!(format.base, Base::Stencil | Base::DepthStencil);
        let encodable = !format.is_compressed() || format.nominal().is_encodable();
        require(
            filterable && encodable && (in_es || api != Api::Es),
            error!(InvalidOperation, "mipmaps of {enum} cannot be generated", format.raw),
        )?;
    }
    state.generate_mipmaps(recorder)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shrinking_averages_along_the_axes_that_shrink() {
        let texels = [0.0, 2.0, 10.0, 20.0];
        assert_eq!(shrink(&texels, 1, [[2, 2, 1], [1, 1, 1]], [0; 3]), [8.0]);
        assert_eq!(shrink(&texels, 1, [[2, 1, 2], [1, 1, 2]], [0; 3]), [1.0, 15.0]);
        assert_eq!(shrink(&texels, 2, [[2, 1, 1], [1, 1, 1]], [0; 3]), [5.0, 11.0]);
        assert_eq!(shrink(&texels, 1, [[4, 1, 1], [3, 1, 1]], [1, 0, 0]), [0.0, 6.0, 20.0]);
    }
}
