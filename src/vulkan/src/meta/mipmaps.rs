//! Generates mipmaps, each level by a blit from the one before it.
//!
//! Server thread only. While the generated levels are unchanged, generating them again filters only the texels below
//! the part of the first level that has changed since.

use tuff_pixel::Swizzle;
use tuff_wire::{Attachment, ColorRange, Corners, Filter, ImageShape, Rect, View, record};

use super::blit::{transfer, transfer_command};
use super::blit_axis::Span;
use super::drawn_blit::{DrawnBlit, blit_by_drawing};
use crate::device::{Result, Skip};
use crate::draw::Drawer;
use crate::resources::{GeneratedMipmaps, Levels, TexelBox, Use};

pub fn generate_mipmaps(drawer: &mut Drawer, view: View) -> Result<()> {
    let (scheduler, levels) = (&mut drawer.scheduler, Levels::range(view.first_level, view.levels));
    scheduler.resources.require_image(view.image, Use::Read)?;
    // A pending pass reports its writes only as it closes.
    scheduler.order_image(view.image, levels, false)?;
    let image = scheduler.resources.images.get_mut(view.image).ok_or(Skip::DestroyedImage)?;
    let whole = TexelBox { origin: [0; 3], size: image.description.level_size(view.first_level.into()) };
    let known = image.mipmaps.take().filter(|mipmaps| mipmaps.view == view);
    let failures = scheduler.device.counters.transient_failures();
    if let Some(TexelBox { origin, size }) = known.map_or(Some(whole), |mipmaps| mipmaps.changed) {
        let mut changed = [0, 1, 2].map(|axis| [origin[axis], origin[axis] + size[axis]].map(|end| end as i32));
        for level in view.first_level + 1..view.first_level + view.levels {
            changed = halve_into(drawer, view, level, changed)?;
        }
        drawer.scheduler.order_image(view.image, levels, false)?;
    }
    let is_complete = drawer.scheduler.device.counters.transient_failures() == failures;
    if let Some(image) = drawer.scheduler.resources.images.get_mut(view.image).filter(|_| is_complete) {
        image.mipmaps = Some(Box::new(GeneratedMipmaps { view, changed: None }));
    }
    Ok(())
}

/// The texels along one axis that a level reads and writes, if `changed` of the `length` before it have changed. Only
/// an even length halves exactly, so that a part can be filtered alone.
fn halved(changed: Span, length: u32) -> [Span; 2] {
    if length.is_multiple_of(2) {
        let written = [changed[0] / 2, (changed[1] + 1) / 2];
        [written.map(|end| 2 * end), written]
    } else {
        [[0, length as i32], [0, (length as i32 / 2).max(1)]]
    }
}

/// Filters the part of a mip level that depends on the box `changed` of the level before it, and returns that part.
fn halve_into(drawer: &mut Drawer, view: View, level: u8, changed: [Span; 3]) -> Result<[Span; 3]> {
    let image = drawer.scheduler.resources.images.get(view.image).ok_or(Skip::DestroyedImage)?;
    let View { format, first_layer, layers, .. } = view;
    let ends @ [source, destination] =
        [level - 1, level].map(|level| Attachment { image: view.image, format, level, first_layer, layers });
    let size = image.description.level_size((level - 1).into());
    let mut spans = [0, 1, 2].map(|axis| halved(changed[axis], size[axis]));
    if image.description.shape != ImageShape::D3 {
        spans[2] = [changed[2].map(|layer| layer.clamp(first_layer.into(), (first_layer + layers).into())); 2];
    }
    let boxes @ [from, to] = [0, 1].map(|end| spans.map(|span| span[end]));
    if to.iter().any(|[start, end]| start == end) {
        return Ok(to);
    }
    let (aspects, filter, swizzle, range) = (view.aspects, Filter::Linear, Swizzle::IDENTITY, ColorRange::Any);
    let [from_corners, to_corners] = boxes.map(|[x, y, _]| Corners { start: [x[0], y[0]], end: [x[1], y[1]] });
    let clip =
        Rect { x: to[0][0], y: to[1][0], width: to[0][1].abs_diff(to[0][0]), height: to[1][1].abs_diff(to[1][0]) };
    let blit =
        record::Blit { source, from: from_corners, destination, to: to_corners, clip, aspects, filter, swizzle, range };
    if let Some(command) = transfer_command(drawer.scheduler.device, &blit, [image, image], false) {
        return transfer(&mut drawer.scheduler, command, ends, boxes, aspects, filter).map(|()| to);
    }
    let [x, y, z] = [0, 1, 2].map(|axis| (from[axis][1] - from[axis][0]) as f32 / (to[axis][1] - to[axis][0]) as f32);
    for layer in to[2][0]..to[2][1] {
        let [source, destination] = ends.map(|end| Attachment { first_layer: layer as u16, layers: 1, ..end });
        let (slice, matrix) = ((layer as f32 + 0.5) * z, [[x, 0.0, 0.0], [0.0, y, 0.0]]);
        blit_by_drawing(
            drawer,
            &DrawnBlit { source, slice, destination, rect: clip, matrix, aspects, filter, swizzle, range },
        )?;
    }
    Ok(to)
}
