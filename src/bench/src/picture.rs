//! A scene's last frame, which shows whether two implementations did the same work.

pub const WIDTH: u32 = 854;
pub const HEIGHT: u32 = 480;
/// How far a channel may be from the other picture's. GL leaves rounding and dithering to the implementation.
const LEVELS: u8 = 8;

/// RGB pixels, with the top row first.
pub struct Picture(Vec<[u8; 3]>);

fn ppm_header() -> String {
    format!("P6\n{WIDTH} {HEIGHT}\n255\n")
}

impl Picture {
    /// The share of pixels that may differ between pictures that agree. Rasterisers round edges differently.
    pub const TOLERANCE: f64 = 0.0005;

    /// Takes the pixels in the order in which GL reads them, with the bottom row first.
    pub(crate) fn from_framebuffer(pixels: &[[u8; 4]]) -> Self {
        Self(pixels.rchunks(WIDTH as usize).flatten().map(|&[red, green, blue, _]| [red, green, blue]).collect())
    }

    pub fn to_ppm(&self) -> Vec<u8> {
        [ppm_header().as_bytes(), self.0.as_flattened()].concat()
    }

    /// Reads what [`Self::to_ppm`] wrote.
    pub fn from_ppm(file: &[u8]) -> Option<Self> {
        let pixels = file.strip_prefix(ppm_header().as_bytes())?;
        (pixels.len() == (WIDTH * HEIGHT * 3) as usize).then(|| Self(pixels.as_chunks().0.to_vec()))
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.0.iter().all(|pixel| *pixel == self.0[0])
    }

    /// The share of pixels that are visibly unlike those of `other`.
    pub fn difference(&self, other: &Self) -> f64 {
        let unlike = |(a, b): &(&[u8; 3], &[u8; 3])| a != b && (0..3).any(|at| a[at].abs_diff(b[at]) > LEVELS);
        self.0.iter().zip(&other.0).filter(unlike).count() as f64 / self.0.len() as f64
    }
}

#[test]
fn pictures_differ_by_their_visibly_unlike_pixels() {
    let mut pixels = vec![[100; 4]; (WIDTH * HEIGHT) as usize];
    let grey = Picture::from_framebuffer(&pixels);
    pixels[..3].copy_from_slice(&[[100, 109, 100, 100], [92, 108, 100, 100], [100, 100, 100, 0]]);
    let marked = Picture::from_ppm(&Picture::from_framebuffer(&pixels).to_ppm()).unwrap();
    assert_eq!(marked.difference(&grey), 1.0 / f64::from(WIDTH * HEIGHT));
    assert_eq!(marked.0[(WIDTH * (HEIGHT - 1)) as usize], [100, 109, 100]);
    assert!(grey.is_blank() && !marked.is_blank());
}
