//! A texture's levels, and the Vulkan images that hold them.
//!
//! GL defines a texture one level at a time, but Vulkan creates a whole image at once. So a level gets its
//! [`Subresource`] only when it is first used: in the texture's *main image* if it fits there, and otherwise in an
//! image of its own. When a use needs several levels in one image, or a usage that the image lacks, a new main image is
//! created and the GPU copies the levels into it.
//!
//! Whenever a level is redefined or moves, the device's image epoch advances, which tells every context that its views
//! may be stale. All of this runs under the texture's lock.

use std::{ops::RangeInclusive, sync::Arc};

use tuff_pixel::{Aspect, Format, Swizzle};
use tuff_wire::{
    Aspects, Attachment, ColorRange, Corners, ExternalMemory, Filter, FormatUses, ImageDescription, ImageHandle,
    ImageRegion, ImageShape, ImageUsage, Rect, Stream, View,
    record::{Blit, CopyImage, CreateImage, ImportImage},
};

use super::{
    InternalFormat, TextureState, TextureTarget,
    storable::{has_storable_class, widened},
};
use crate::{Device, Result, device::resource::Resource, error::require, format::Base, stream::Recorder};

/// The usage of an image that several textures share, and that therefore cannot be replaced for a new use.
pub const EVERY_USAGE: ImageUsage = ImageUsage::STORAGE.union(ImageUsage::ANY_FORMAT).union(ImageUsage::CUBES);

pub struct Image {
    pub resource: Resource<ImageHandle>,
    pub description: ImageDescription,
    pub is_imported: bool,
}

impl Image {
    pub fn new(recorder: &mut Recorder, description: ImageDescription) -> Result<Arc<Self>> {
        let bytes = description.bytes();
        let charged_kib = u32::try_from(bytes.div_ceil(1024))
            .map_err(|_| error!(OutOfMemory, "the image of {} bytes is too large", bytes))?;
        recorder.charge(charged_kib)?;
        let resource = recorder.resource(recorder.channel().handles.images.allocate());
        let stream = &mut recorder.stream;
        stream.write(CreateImage { image: resource.use_in(stream), description, charged_kib });
        stream.hold(bytes);
        // Images are created at first use, so another context may come to name this one without the application having
        // synchronised the two. The record that creates it must reach the server first.
        stream.publish_early();
        Ok(Arc::new(Self { resource, description, is_imported: false }))
    }

    fn import(recorder: &mut Recorder, description: ImageDescription, memory: ExternalMemory) -> Arc<Self> {
        let resource = recorder.resource(recorder.channel().handles.images.allocate());
        let stream = &mut recorder.stream;
        let memory = stream.enclose(Arc::new(memory));
        stream.write(ImportImage { image: resource.use_in(stream), description, memory });
        stream.publish_early();
        Arc::new(Self { resource, description, is_imported: true })
    }
}

/// The format, size and sample count of one level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LevelShape {
    pub format: &'static InternalFormat,
    /// The format of the Vulkan image.
    pub stored: Format,
    /// The size in image coordinates, with any border.
    pub size: [u32; 3],
    pub has_border: bool,
    /// The number of samples, or 0 if the level is not multisampled.
    pub samples: u8,
    pub fixed_sample_locations: bool,
}

impl LevelShape {
    /// Rounds `samples` up to a count that the device has, or down to its largest if there is none.
    pub fn new(device: &Device, format: &'static InternalFormat, size: [u32; 3], samples: u8) -> Self {
        let stored = format.stored(device.capabilities());
        let counts = || sample_counts(device, stored);
        let samples = if samples == 0 { None } else { counts().find(|&n| n >= samples).or(counts().next_back()) };
        Self { format, stored, size, has_border: false, samples: samples.unwrap_or(0), fixed_sample_locations: true }
    }

    /// The format whose values the level holds. It is narrower than `stored` if the device lacks it and a wider format
    /// stands in.
    #[inline]
    pub fn exact(&self) -> Format {
        let own = self.format.nominal();
        if self.stored == own || !own.has(Aspect::Color) { self.stored } else { own.decompressed() }
    }

    pub fn is_widened(&self) -> bool {
        self.exact() != self.stored
    }

    /// The swizzle from the stored channels to the colour that a shader or a blit reads.
    pub fn sampled(&self) -> Swizzle {
        use tuff_pixel::Channel::*;
        let own = match self.exact().channels() {
            channels if channels == self.stored.channels() => Swizzle::IDENTITY,
            1 => Swizzle([R, Zero, Zero, One]),
            2 => Swizzle([R, G, Zero, One]),
            _ => Swizzle::IDENTITY,
        };
        own.then(self.format.base.sampled())
    }

    pub fn is_empty(&self) -> bool {
        self.size.contains(&0)
    }

    /// Whether `other` can be the mipmap level that is `levels` below this one.
    pub fn continues_in(&self, target: TextureTarget, levels: u32, other: &Self) -> bool {
        let (kind, size) =
            (|it: &Self| (it.format.base, it.stored, it.samples, it.has_border), self.inner(target).size);
        kind(self) == kind(other)
            && levels < target.chain_length(size)
            && target.minified(size, levels) == other.inner(target).size
    }

    pub fn contains(&self, origin: [u32; 3], size: [u32; 3]) -> bool {
        (0..3).all(|axis| u64::from(origin[axis]) + u64::from(size[axis]) <= u64::from(self.size[axis]))
    }
}

/// The sample counts above one that the device has for `format`, in ascending order.
pub fn sample_counts(device: &Device, format: Format) -> impl DoubleEndedIterator<Item = u8> + use<> {
    let counts = device.capabilities().format(format).sample_counts;
    [2, 4, 8, 16].into_iter().filter(move |count| counts & count != 0)
}

/// Where a level's texels are: an image, one of its mip levels, and a range of layers.
#[derive(Clone)]
pub struct Subresource {
    pub image: Arc<Image>,
    pub shape: LevelShape,
    pub level: u8,
    pub first_layer: u16,
}

impl Subresource {
    pub fn layer(&self, layer: u32) -> Self {
        let shape = LevelShape { size: [self.shape.size[0], self.shape.size[1], 1], ..self.shape };
        Self { first_layer: self.first_layer + layer as u16, shape, ..self.clone() }
    }

    pub fn region(&self, stream: &Stream, [x, y, z]: [u32; 3], size: [u32; 3]) -> ImageRegion {
        let image = self.image.resource.use_in(stream);
        ImageRegion { image, level: self.level.into(), origin: [x, y, z + u32::from(self.first_layer)], size }
    }

    /// The subresource as an attachment. Without `srgb`, an sRGB image is viewed as linear, so nothing is encoded or
    /// decoded.
    pub fn attachment(&self, stream: &Stream, srgb: bool) -> Attachment {
        Attachment {
            image: self.image.resource.use_in(stream),
            format: if srgb { self.shape.stored } else { self.shape.stored.linear() },
            level: self.level,
            first_layer: self.first_layer,
            layers: self.shape.size[2] as u16,
        }
    }

    /// A colour view of `levels` levels from this one, in the stored format.
    pub fn view(&self, stream: &Stream, target: TextureTarget, levels: u32) -> View {
        View {
            image: self.image.resource.use_in(stream),
            shape: target.view_shape(),
            format: self.shape.stored,
            aspects: Aspects::COLOR,
            swizzle: Swizzle::IDENTITY,
            first_level: self.level,
            levels: levels as u8,
            first_layer: self.first_layer,
            layers: if target == TextureTarget::D3 { 1 } else { self.shape.size[2] as u16 },
        }
    }

    pub fn is_attachable(&self, recorder: &Recorder) -> bool {
        recorder.capabilities().format(self.shape.stored).uses.contains(FormatUses::ATTACH)
    }

    /// Copies or resolves a rectangle of the first layer into the corner of another subresource of the same format.
    pub fn blit_to(&self, stream: &mut Stream, [x, y]: [u32; 2], [width, height]: [u32; 2], other: &Self) {
        let corners =
            |x: u32, y: u32| Corners { start: [x as i32, y as i32], end: [(x + width) as i32, (y + height) as i32] };
        stream.write(Blit {
            source: self.attachment(stream, false),
            from: corners(x, y),
            destination: other.attachment(stream, false),
            to: corners(0, 0),
            clip: Rect::of_size(width, height).intersect(Rect::of_size(other.shape.size[0], other.shape.size[1])),
            aspects: self.shape.format.base.aspects(),
            filter: Filter::Nearest,
            swizzle: Swizzle::IDENTITY,
            range: ColorRange::Any,
        });
    }

    pub fn copy_to(&self, stream: &mut Stream, from: [u32; 3], size: [u32; 3], other: &Self, to: [u32; 3]) {
        let ImageRegion { image, level, origin, .. } = other.region(stream, to, size);
        stream.write(CopyImage { source: self.region(stream, from, size), destination: image, level, origin });
    }
}

pub struct Level {
    pub shape: LevelShape,
    subresource: Option<Subresource>,
    /// A copy of the compressed data, if the device lacks the format and the image holds decoded texels.
    pub blocks: Vec<u8>,
}

/// The image that new levels go to if they fit. `first` is the GL level that its mip level 0 holds.
struct Main {
    image: Arc<Image>,
    first: u32,
}

#[derive(Default)]
pub struct Levels {
    /// The faces of level 0, then those of level 1, and so on.
    all: Vec<Option<Level>>,
    main: Option<Main>,
    /// A range of levels that are known to be in the main image, with all of their faces.
    gathered: Option<RangeInclusive<u32>>,
    usage: ImageUsage,
    /// Whether the levels are in another texture's image, and so never move.
    is_view: bool,
    /// Whether an EGL image may share a level's texels, which then stay in their image until a level is defined again.
    is_sibling: bool,
    /// Whether levels of 1 or 2 bytes a texel are stored in their [`widened`] format.
    are_widened: bool,
}

impl TextureState {
    fn index(&self, level: u32, face: usize) -> usize {
        level as usize * self.target.faces() + face
    }

    pub fn shape(&self, level: u32, face: usize) -> Option<LevelShape> {
        Some(self.levels.all.get(self.index(level, face))?.as_ref()?.shape)
    }

    pub fn level_mut(&mut self, level: u32, face: usize) -> Option<&mut Level> {
        let index = self.index(level, face);
        self.levels.all.get_mut(index)?.as_mut()
    }

    /// Defines a level, whose contents become undefined. No image is created yet.
    pub fn define(&mut self, device: &Device, level: u32, face: usize, mut shape: LevelShape) {
        self.sampled_copies.forget();
        if self.levels.are_widened && shape.samples == 0 {
            shape.stored = widened(shape.stored).unwrap_or(shape.stored);
        }
        if std::mem::take(&mut self.levels.is_sibling) {
            // The EGL image keeps the old texels (EGL 1.5, section 3.9.1), so the level must not return to them.
            self.levels.main = None;
        } else if self.shape(level, face) == Some(shape) {
            return;
        }
        let index = self.index(level, face);
        let levels = &mut self.levels;
        levels.all.resize_with(levels.all.len().max(index + 1), || None);
        levels.all[index] = Some(Level { shape, subresource: None, blocks: Vec::new() });
        levels.gathered = None;
        let subresources = || levels.all.iter().flatten().filter_map(|level| level.subresource.as_ref());
        levels.main.take_if(|main| !subresources().any(|subresource| Arc::ptr_eq(&subresource.image, &main.image)));
        self.chain = None;
        device.images_changed();
    }

    pub fn undefine_all(&mut self) {
        (self.levels, self.sampled_copies, self.chain) = Default::default();
    }

    /// Makes the texture a view of these subresources, which are in the order of its levels and faces.
    pub fn borrow_levels(&mut self, subresources: Vec<Subresource>) {
        let count = (subresources.len() / self.target.faces()) as u32;
        let all = subresources.into_iter().map(|subresource| {
            Some(Level { shape: subresource.shape, subresource: Some(subresource), blocks: Vec::new() })
        });
        self.levels = Levels { all: all.collect(), gathered: Some(0..=count - 1), is_view: true, ..Levels::default() };
        self.immutable_levels = Some(count);
    }

    /// Gives a level a place that it keeps whatever it is used for, so that an EGL image can share it.
    pub fn share_level(&mut self, recorder: &mut Recorder, level: u32, face: usize) -> Result<Subresource> {
        self.require_usage(EVERY_USAGE);
        let chain = self.chain();
        let is_in_chain = chain.mipmap_complete && (chain.first..=chain.last).contains(&level);
        self.gather(recorder, if is_in_chain { chain.first..=chain.last } else { level..=level })?;
        self.levels.is_sibling = true;
        self.subresource(recorder, level, face)
    }

    /// Replaces every level with one that another texture has shared.
    pub fn adopt_level(&mut self, device: &Device, subresource: Subresource) {
        let all = vec![Some(Level { shape: subresource.shape, subresource: Some(subresource), blocks: Vec::new() })];
        self.levels = Levels { all, gathered: Some(0..=0), usage: EVERY_USAGE, is_sibling: true, ..Levels::default() };
        self.chain = None;
        device.images_changed();
    }

    /// Puts the levels of immutable storage, which have just been defined, in external memory.
    pub(super) fn move_to_external(
        &mut self,
        recorder: &mut Recorder,
        top: LevelShape,
        memory: ExternalMemory,
    ) -> Result {
        self.require_usage(if self.has_linear_tiling { EVERY_USAGE | ImageUsage::LINEAR } else { EVERY_USAGE });
        let levels = self.immutable_levels.unwrap_or(1);
        let description = self.describe(recorder, top, levels, self.target.faces());
        let (bytes, room) = (description.bytes(), memory.size - memory.offset);
        require(bytes <= room, error!(InvalidValue, "the texture needs at least {} bytes", bytes))?;
        self.levels.main = Some(Main { image: Image::import(recorder, description, memory), first: 0 });
        self.gather(recorder, 0..=levels - 1).map(drop)
    }

    /// The usage of an image for `shape`: as much of the required usage as its format allows.
    fn usage_for(&self, recorder: &Recorder, shape: LevelShape) -> ImageUsage {
        let (capabilities, stored, mut usage) = (recorder.capabilities(), shape.stored, self.levels.usage);
        let uses = capabilities.format(stored).uses;
        let has_storable_view = uses.contains(FormatUses::STORE)
            || usage.contains(ImageUsage::ANY_FORMAT) && has_storable_class(capabilities, stored);
        if !has_storable_view || capabilities.limits.storage_sample_counts & shape.samples.max(1) == 0 {
            usage -= ImageUsage::STORAGE;
        }
        usage.set(ImageUsage::ANY_FORMAT, usage.contains(ImageUsage::ANY_FORMAT) && stored.has(Aspect::Color));
        usage.set(ImageUsage::ATTACHMENT, uses.contains(FormatUses::ATTACH));
        let needs_twin = !stored.is_compressed() || usage.contains(ImageUsage::TWIN_FORMAT);
        usage.set(ImageUsage::TWIN_FORMAT, stored.info().srgb && needs_twin);
        usage.set(ImageUsage::SPARE_STENCIL, shape.format.base == Base::Depth && stored.has(Aspect::Stencil));
        usage
    }

    fn subresource_in_main(
        &self,
        recorder: &Recorder,
        level: u32,
        face: usize,
        shape: LevelShape,
    ) -> Option<Subresource> {
        let Main { image, first } = self.levels.main.as_ref()?;
        let description = &image.description;
        let index = level.checked_sub(*first).filter(|&index| index < description.levels.into())?;
        let [width, height, depth] = description.level_size(index);
        let fits = (description.format, description.samples) == (shape.stored, shape.samples.max(1))
            && [width, height, depth / self.target.faces() as u32] == shape.size
            && description.usage == self.usage_for(recorder, shape);
        fits.then(|| Subresource { image: image.clone(), shape, level: index as u8, first_layer: face as u16 })
    }

    pub(super) fn new_image(
        &self,
        recorder: &mut Recorder,
        shape: LevelShape,
        levels: u32,
        faces: usize,
    ) -> Result<Arc<Image>> {
        Image::new(recorder, self.describe(recorder, shape, levels, faces))
    }

    fn describe(&self, recorder: &Recorder, shape: LevelShape, levels: u32, faces: usize) -> ImageDescription {
        let [width, height, depth] = shape.size;
        ImageDescription {
            shape: if faces < self.target.faces() { ImageShape::D2 } else { self.target.image_shape() },
            format: shape.stored,
            size: [width, height, depth * faces as u32],
            levels: levels as u8,
            samples: shape.samples.max(1),
            usage: self.usage_for(recorder, shape),
        }
    }

    /// The largest defined level of a mipmap chain that this level would share an image with.
    fn chain_start(&self, level: u32, shape: LevelShape) -> (u32, LevelShape) {
        let leads_here = |first: u32| {
            let mut faces = (0..self.target.faces()).filter_map(|face| self.shape(first, face));
            Some((first, faces.find(|top| !top.is_empty() && top.continues_in(self.target, level - first, &shape))?))
        };
        (0..level).filter(|_| !shape.has_border).find_map(leads_here).unwrap_or((level, shape))
    }

    /// Creates a main image that has room for this level, and moves in every other level that fits.
    fn replace_main(&mut self, recorder: &mut Recorder, level: u32, shape: LevelShape) -> Result {
        let (first, top) = self.chain_start(level, shape);
        let faces = self.target.faces();
        let mipmapped = self.levels.all.iter().skip((first as usize + 1) * faces).any(Option::is_some);
        let levels = if mipmapped && !top.has_border { self.target.chain_length(top.size) } else { 1 };
        let levels = self.immutable_levels.map_or(levels, |count| count - first);
        self.levels.main = Some(Main { image: self.new_image(recorder, top, levels, faces)?, first });
        self.levels.gathered = None;
        for index in 0..self.levels.all.len() {
            if self.levels.all[index].as_ref().is_some_and(|level| level.subresource.is_some()) {
                self.move_to_main(recorder, (index / faces) as u32, index % faces);
            }
        }
        Ok(())
    }

    /// Moves a level to the main image, and returns whether it fits there.
    fn move_to_main(&mut self, recorder: &mut Recorder, level: u32, face: usize) -> bool {
        let subresource =
            self.shape(level, face).and_then(|shape| self.subresource_in_main(recorder, level, face, shape));
        let (Some(subresource), Some(level)) = (subresource, self.level_mut(level, face)) else { return false };
        if let Some(old) = level.subresource.as_ref().filter(|old| !Arc::ptr_eq(&old.image, &subresource.image)) {
            old.copy_to(&mut recorder.stream, [0; 3], subresource.shape.size, &subresource, [0; 3]);
            recorder.device().images_changed();
        }
        level.subresource = Some(subresource);
        true
    }

    /// The subresource of a level, or `None` if the level has not been used yet.
    pub fn existing_subresource(&mut self, level: u32, face: usize) -> Option<Subresource> {
        self.level_mut(level, face)?.subresource.clone()
    }

    /// The subresource of a level that is defined and not empty. The first use allocates it, which can move other
    /// levels.
    pub fn subresource(&mut self, recorder: &mut Recorder, level: u32, face: usize) -> Result<Subresource> {
        self.sampled_copies.forget();
        let known = self.level_mut(level, face).filter(|level| !level.shape.is_empty());
        let shape = match known.ok_or(error!(InvalidOperation, "level {} is not defined, or is empty", level))? {
            Level { subresource: Some(subresource), .. } => return Ok(subresource.clone()),
            Level { shape, .. } => *shape,
        };
        if !self.move_to_main(recorder, level, face) {
            if self.levels.main.is_none() || self.chain_start(level, shape).0 <= self.base_level {
                self.replace_main(recorder, level, shape)?;
            }
            if !self.move_to_main(recorder, level, face) {
                let apart =
                    Subresource { image: self.new_image(recorder, shape, 1, 1)?, shape, level: 0, first_layer: 0 };
                self.level_mut(level, face)
                    .ok_or(error!(InvalidOperation, "level {} is not defined", level))?
                    .subresource = Some(apart);
            }
        }
        self.level_mut(level, face)
            .and_then(|level| level.subresource.clone())
            .ok_or(error!(OutOfMemory, "level {} could not be given storage", level))
    }

    /// Puts every face of a complete range of levels in one image. Returns the subresource of all layers of the first
    /// level.
    #[inline]
    pub fn gather(&mut self, recorder: &mut Recorder, levels: RangeInclusive<u32>) -> Result<Subresource> {
        let (first, last) = (*levels.start(), *levels.end());
        if !self.levels.gathered.as_ref().is_some_and(|known| known.contains(&first) && known.contains(&last)) {
            self.gather_scattered(recorder, levels)?;
        }
        let mut subresource = self.subresource(recorder, first, 0)?;
        subresource.shape.size[2] *= self.target.faces() as u32;
        Ok(subresource)
    }

    #[cold]
    fn gather_scattered(&mut self, recorder: &mut Recorder, levels: RangeInclusive<u32>) -> Result {
        let faces = self.target.faces();
        let parts = || levels.clone().flat_map(|level| (0..faces).map(move |face| (level, face)));
        if !parts().all(|(level, face)| self.move_to_main(recorder, level, face)) {
            let shape = self
                .shape(*levels.start(), 0)
                .ok_or(error!(InvalidOperation, "the texture's first level is not defined"))?;
            self.replace_main(recorder, *levels.start(), shape)?;
            require(
                parts().all(|(level, face)| self.move_to_main(recorder, level, face)),
                error!(InvalidOperation, "the texture's levels do not fit one image"),
            )?;
        }
        self.levels.gathered = Some(levels);
        Ok(())
    }

    /// Moves the levels of 1 or 2 bytes a texel to their [`widened`] format, for good. Returns `false` if the image
    /// cannot move, because a view shares it.
    #[cold]
    pub fn widen(&mut self, recorder: &mut Recorder) -> Result<bool> {
        // Only a view, an EGL image or an import asks for cubes.
        if self.levels.is_view || self.levels.usage.contains(ImageUsage::CUBES) {
            return Ok(false);
        }
        let (faces, mut narrow) = (self.target.faces(), Vec::new());
        for (index, level) in self.levels.all.iter_mut().enumerate() {
            if let Some((stored, level)) = level.as_mut().and_then(|it| Some((widened(it.shape.stored)?, it))) {
                level.shape.stored = stored;
                narrow.extend(level.subresource.take().map(|old| (index, old)));
            }
        }
        self.require_usage(ImageUsage::STORAGE | ImageUsage::ANY_FORMAT);
        (self.levels.are_widened, self.levels.main, self.levels.gathered, self.chain) = (true, None, None, None);
        recorder.device().images_changed();
        for (index, old) in narrow {
            let wide = self.subresource(recorder, (index / faces) as u32, index % faces)?;
            old.copy_widening(recorder, &wide)?;
        }
        Ok(true)
    }

    /// Makes the main image allow `usage`, from the next call of [`Self::gather`] on.
    pub fn require_usage(&mut self, usage: ImageUsage) {
        if !self.levels.usage.contains(usage) && !self.levels.is_view {
            self.levels.usage |= usage;
            self.levels.gathered = None;
        }
    }
}
