//! The classes of internal formats: those that image units (OpenGL 4.6, section 8.26) and buffer textures (section 8.9)
//! accept, and those whose bits a view (section 8.18) or a copy (section 18.3) may reinterpret.

use tuff_glsl::ImageFormat;
use tuff_pixel::{Aspect, Channel, Format, Numeric, Swizzle};

use super::{Base, InternalFormat};
use crate::{Api, gl::*};

macro_rules! image_formats {
    ($($class:ident: $($format:ident)*;)*) => {
        const IMAGE_CLASSES: &[(u32, &[u32])] = &[$(($class, &[$($format),*])),*];
        const IMAGE_NAMES: &[(&str, u32)] = &[$($((stringify!($format), $format),)*)*];
    };
}

image_formats! {
    IMAGE_CLASS_4_X_32: RGBA32F RGBA32UI RGBA32I;
    IMAGE_CLASS_2_X_32: RG32F RG32UI RG32I;
    IMAGE_CLASS_1_X_32: R32F R32UI R32I;
    IMAGE_CLASS_4_X_16: RGBA16F RGBA16UI RGBA16I RGBA16 RGBA16_SNORM;
    IMAGE_CLASS_2_X_16: RG16F RG16UI RG16I RG16 RG16_SNORM;
    IMAGE_CLASS_1_X_16: R16F R16UI R16I R16 R16_SNORM;
    IMAGE_CLASS_4_X_8: RGBA8UI RGBA8I RGBA8 RGBA8_SNORM;
    IMAGE_CLASS_2_X_8: RG8UI RG8I RG8 RG8_SNORM;
    IMAGE_CLASS_1_X_8: R8UI R8I R8 R8_SNORM;
    IMAGE_CLASS_11_11_10: R11F_G11F_B10F;
    IMAGE_CLASS_10_10_10_2: RGB10_A2UI RGB10_A2;
}

/// The view classes of the formats that an image unit cannot have (OpenGL 4.6, table 8.22).
const VIEW_CLASSES: [(u32, &[u32]); 12] = [
    (VIEW_CLASS_96_BITS, &[RGB32F, RGB32UI, RGB32I]),
    (VIEW_CLASS_48_BITS, &[RGB16, RGB16_SNORM, RGB16F, RGB16UI, RGB16I]),
    (VIEW_CLASS_32_BITS, &[SRGB8_ALPHA8, RGB9_E5]),
    (VIEW_CLASS_24_BITS, &[RGB8, RGB8_SNORM, SRGB8, RGB8UI, RGB8I]),
    (VIEW_CLASS_RGTC1_RED, &[COMPRESSED_RED_RGTC1, COMPRESSED_SIGNED_RED_RGTC1]),
    (VIEW_CLASS_RGTC2_RG, &[COMPRESSED_RG_RGTC2, COMPRESSED_SIGNED_RG_RGTC2]),
    (VIEW_CLASS_BPTC_UNORM, &[COMPRESSED_RGBA_BPTC_UNORM, COMPRESSED_SRGB_ALPHA_BPTC_UNORM]),
    (VIEW_CLASS_BPTC_FLOAT, &[COMPRESSED_RGB_BPTC_SIGNED_FLOAT, COMPRESSED_RGB_BPTC_UNSIGNED_FLOAT]),
    (VIEW_CLASS_S3TC_DXT1_RGB, &[COMPRESSED_RGB_S3TC_DXT1_EXT, COMPRESSED_SRGB_S3TC_DXT1_EXT]),
    (VIEW_CLASS_S3TC_DXT1_RGBA, &[COMPRESSED_RGBA_S3TC_DXT1_EXT, COMPRESSED_SRGB_ALPHA_S3TC_DXT1_EXT]),
    (VIEW_CLASS_S3TC_DXT3_RGBA, &[COMPRESSED_RGBA_S3TC_DXT3_EXT, COMPRESSED_SRGB_ALPHA_S3TC_DXT3_EXT]),
    (VIEW_CLASS_S3TC_DXT5_RGBA, &[COMPRESSED_RGBA_S3TC_DXT5_EXT, COMPRESSED_SRGB_ALPHA_S3TC_DXT5_EXT]),
];

/// The compressed format that differs from `format` at most in having no sign and no sRGB coding.
fn family(format: Format) -> Format {
    match format {
        Format::Bc4Snorm => Format::Bc4Unorm,
        Format::Bc5Snorm => Format::Bc5Unorm,
        Format::Bc6hSfloat => Format::Bc6hUfloat,
        Format::EacR11Snorm => Format::EacR11Unorm,
        Format::EacRg11Snorm => Format::EacRg11Unorm,
        _ => format.linear(),
    }
}

impl InternalFormat {
    /// GLSL spells an image's format as GL does, in lower case.
    pub fn of_image(format: ImageFormat) -> Option<&'static Self> {
        IMAGE_NAMES
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(format.name()))
            .and_then(|&(_, raw)| Self::find(raw))
    }

    fn class_in(&self, classes: &[(u32, &[u32])]) -> Option<u32> {
        classes.iter().find(|(_, members)| members.contains(&self.raw)).map(|&(class, _)| class)
    }

    pub fn image_class(&self) -> Option<u32> {
        self.class_in(IMAGE_CLASSES)
    }

    pub fn is_image_format(&self, api: Api) -> bool {
        self.image_class().is_some() && self.exists_in(api)
    }

    pub fn view_class(&self) -> Option<u32> {
        let by_size = self.image_class().map(|_| match self.nominal().info().block_bytes {
            16 => VIEW_CLASS_128_BITS,
            8 => VIEW_CLASS_64_BITS,
            4 => VIEW_CLASS_32_BITS,
            2 => VIEW_CLASS_16_BITS,
            _ => VIEW_CLASS_8_BITS,
        });
        by_size.or_else(|| self.class_in(&VIEW_CLASSES))
    }

    /// Whether a view of a texture of this format may have the format `other`.
    pub fn views_as(&self, other: &Self) -> bool {
        let same_blocks = self.is_compressed() && family(self.nominal()) == family(other.nominal());
        self == other || same_blocks || self.view_class().is_some_and(|class| other.view_class() == Some(class))
    }

    /// Whether `glCopyImageSubData` may copy from this format to `other`.
    pub fn copies_to(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|format| format.nominal());
        // An RGB format is stored as RGBA, but GL does not let it be copied to or from an RGBA format.
        let padded = |format: &Self| format.base == Base::Rgb && format.nominal().channels() == 4;
        match (own.is_compressed(), others.is_compressed()) {
            _ if !own.has(Aspect::Color) || !others.has(Aspect::Color) => (self.base, own) == (other.base, others),
            (true, true) => family(own) == family(others),
            _ => own.info().block_bytes == others.info().block_bytes && padded(self) == padded(other),
        }
    }

    /// The format of a buffer texture's texels, and the swizzle that a shader reads them through. The compatibility
    /// profile adds the formats of alpha, luminance and intensity, which have no padding there (its table 8.24).
    pub fn buffer_texels(&self) -> Option<(Format, Swizzle)> {
        use Channel::*;
        let (channels, swizzle) = match self.base {
            Base::Alpha => (1, Swizzle([Zero, Zero, Zero, R])),
            Base::LuminanceAlpha => (2, Swizzle([R, R, R, G])),
            Base::Luminance | Base::Intensity => (1, self.base.sampled()),
            _ => return Some((self.texel_format()?, Swizzle::IDENTITY)),
        };
        let is_rounded_up = matches!(
            self.raw,
            ALPHA4
                | ALPHA12
                | LUMINANCE4
                | LUMINANCE12
                | INTENSITY4
                | INTENSITY12
                | LUMINANCE4_ALPHA4
                | LUMINANCE6_ALPHA2
                | LUMINANCE12_ALPHA4
                | LUMINANCE12_ALPHA12
        );
        let own = self.nominal().info();
        let is_alike =
            |it: &Format| it.channels() == channels && (it.info().red, it.info().numeric) == (own.red, own.numeric);
        let texels = Self::all().iter().filter_map(Self::texel_format).find(is_alike)?;
        (self.is_sized() && !own.srgb && !is_rounded_up).then_some((texels, swizzle))
    }

    /// The format of the texels in a buffer, if the core profile lets a buffer texture have this format.
    pub fn texel_format(&self) -> Option<Format> {
        match self.raw {
            RGB32F => Some(Format::Rgb32Float),
            RGB32I => Some(Format::Rgb32Sint),
            RGB32UI => Some(Format::Rgb32Uint),
            _ if matches!(self.image_class()?, IMAGE_CLASS_11_11_10 | IMAGE_CLASS_10_10_10_2) => None,
            _ => (self.numeric() != Numeric::Snorm).then(|| self.nominal()),
        }
    }
}
