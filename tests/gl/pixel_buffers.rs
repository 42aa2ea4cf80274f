//! Packing into a pixel buffer and unpacking from one never wait, and give the bytes that client memory gives.

use fastrand::Rng;

use crate::harness::*;

tests!(in_compatibility:
    every_layout_is_packed_without_waiting,
    every_layout_is_unpacked_without_waiting,
    bytes_are_reordered_in_either_direction,
    depth_and_stencil_are_packed_without_waiting,
    slices_layers_and_large_images_are_packed,
    compressed_blocks_are_packed_without_waiting,
);

const WIDTH: i32 = 5;
const HEIGHT: i32 = 3;
const ROOM: usize = 1024;

const COLORS: [u32; 17] = [
    gl::RGBA8,
    gl::RGB8,
    gl::R8,
    gl::SRGB8_ALPHA8,
    gl::RGBA8_SNORM,
    gl::RGB565,
    gl::RGBA4,
    gl::RGB5_A1,
    gl::RGB10_A2,
    gl::RG16,
    gl::RGBA16_SNORM,
    gl::RGBA16F,
    gl::RGBA32F,
    gl::R11F_G11F_B10F,
    gl::RGB9_E5,
    gl::LUMINANCE8_ALPHA8,
    gl::INTENSITY8,
];
const INTEGERS: [u32; 5] = [gl::RGBA8I, gl::RG16UI, gl::RGBA32I, gl::RGBA32UI, gl::RGB10_A2UI];
const PLAIN_TYPES: [u32; 8] =
    [gl::UNSIGNED_BYTE, gl::BYTE, gl::UNSIGNED_SHORT, gl::SHORT, gl::UNSIGNED_INT, gl::INT, gl::HALF_FLOAT, gl::FLOAT];
const PACKED_TRIPLES: [u32; 6] = [
    gl::UNSIGNED_BYTE_3_3_2,
    gl::UNSIGNED_BYTE_2_3_3_REV,
    gl::UNSIGNED_SHORT_5_6_5,
    gl::UNSIGNED_SHORT_5_6_5_REV,
    gl::UNSIGNED_INT_10F_11F_11F_REV,
    gl::UNSIGNED_INT_5_9_9_9_REV,
];
const PACKED_QUADS: [u32; 8] = [
    gl::UNSIGNED_SHORT_4_4_4_4,
    gl::UNSIGNED_SHORT_4_4_4_4_REV,
    gl::UNSIGNED_SHORT_5_5_5_1,
    gl::UNSIGNED_SHORT_1_5_5_5_REV,
    gl::UNSIGNED_INT_8_8_8_8,
    gl::UNSIGNED_INT_8_8_8_8_REV,
    gl::UNSIGNED_INT_10_10_10_2,
    gl::UNSIGNED_INT_2_10_10_10_REV,
];

/// Every type that suits an internal format, each with one of its formats.
fn layouts(internal: u32, random: &mut Rng) -> Vec<(u32, u32)> {
    let (formats, [triple, quads @ ..], types) = match INTEGERS.contains(&internal) {
        true => (
            &[gl::RED_INTEGER, gl::RG_INTEGER, gl::BGR_INTEGER, gl::RGBA_INTEGER][..],
            [gl::RGB_INTEGER, gl::RGBA_INTEGER, gl::BGRA_INTEGER],
            [6, 4],
        ),
        false => (
            &[gl::GREEN, gl::ALPHA, gl::RG, gl::RGB, gl::BGR, gl::RGBA, gl::BGRA, gl::LUMINANCE_ALPHA][..],
            [gl::RGB, gl::RGBA, gl::BGRA],
            [8, 6],
        ),
    };
    let groups =
        [(formats, &PLAIN_TYPES[..types[0]]), (&[triple], &PACKED_TRIPLES[..types[1]]), (&quads, &PACKED_QUADS)];
    let pairs = groups.into_iter().flat_map(|(formats, types)| types.iter().map(move |&kind| (formats, kind)));
    pairs.map(|(formats, kind)| (*random.choice(formats).unwrap(), kind)).collect()
}

/// Sets the storage modes that start at `swap_bytes`, which is the first name of either direction.
unsafe fn set_random_modes(swap_bytes: u32, random: &mut Rng) {
    let modes = [
        (gl::PACK_SWAP_BYTES, random.i32(0..2)),
        (gl::PACK_ROW_LENGTH, [0, 0, WIDTH + 2][random.usize(0..3)]),
        (gl::PACK_SKIP_ROWS, random.i32(0..2)),
        (gl::PACK_SKIP_PIXELS, random.i32(0..3)),
        (gl::PACK_ALIGNMENT, 1 << random.u32(0..4)),
    ];
    modes.into_iter().for_each(|(name, value)| gl::PixelStorei(name - gl::PACK_SWAP_BYTES + swap_bytes, value));
}

/// Defines the bound texture with random texels, some of them outside 0 to 1.
unsafe fn define_random(internal: u32, random: &mut Rng) {
    let is_integer = INTEGERS.contains(&internal);
    let value = |_| match is_integer {
        true => (random.i32(..) >> random.u32(0..32)) as u32,
        false => ((random.f32() * 1.5 - 0.25) * [1.0, 1.0, 1e-5, 1e5][random.usize(0..4)]).to_bits(),
    };
    let texels: Vec<u32> = (0..4 * WIDTH * HEIGHT).map(value).collect();
    let (format, kind) = if is_integer { (gl::RGBA_INTEGER, gl::INT) } else { (gl::RGBA, gl::FLOAT) };
    gl::TexImage2D(gl::TEXTURE_2D, 0, internal as i32, WIDTH, HEIGHT, 0, format, kind, pointer(&texels[..]));
}

/// Runs `call` with a pixel buffer of `bytes` bound to `target`. Returns what the buffer holds afterwards.
unsafe fn through_buffer(target: u32, bytes: &[u8], call: impl FnOnce()) -> Vec<u8> {
    let (name, mut after) = (buffer(target, bytes), vec![0; bytes.len()]);
    gl::Finish();
    let submissions = counter("submissions");
    call();
    assert_eq!(counter("submissions"), submissions, "the call waited for the GPU");
    gl::GetBufferSubData(target, 0, after.len() as isize, after.as_mut_ptr().cast());
    gl::DeleteBuffers(1, &name);
    assert_error(gl::NO_ERROR);
    after
}

/// Checks that `pack` writes the same bytes to a pixel buffer as to client memory, and leaves the same ones alone.
unsafe fn assert_packs_alike(what: impl std::fmt::Debug, room: usize, pack: impl Fn(*mut std::ffi::c_void)) {
    let mut expected = vec![0xa5; room];
    let actual = through_buffer(gl::PIXEL_PACK_BUFFER, &expected, || pack(offset(4).cast_mut()));
    pack(expected[4..].as_mut_ptr().cast());
    assert!(expected.iter().any(|&byte| byte != 0xa5), "nothing was packed for {what:x?}");
    let first = actual.iter().zip(&expected).position(|(actual, expected)| actual != expected);
    assert_eq!(first.map(|at| (at, actual[at], expected[at])), None, "{what:x?}");
}

unsafe fn every_layout_is_packed_without_waiting() {
    let mut random = Rng::with_seed(1);
    for internal in COLORS.into_iter().chain(INTEGERS) {
        framebuffer(texture(&[CLEAR]));
        define_random(internal, &mut random);
        let is_readable = gl::CheckFramebufferStatus(gl::FRAMEBUFFER) == gl::FRAMEBUFFER_COMPLETE;
        for (format, kind) in layouts(internal, &mut random) {
            set_random_modes(gl::PACK_SWAP_BYTES, &mut random);
            // The GPU sums a luminance in floats, which shows only in types of more than 8 bits.
            let reads = is_readable && random.bool() && (format != gl::LUMINANCE_ALPHA || kind == gl::UNSIGNED_BYTE);
            assert_packs_alike((internal, format, kind, reads), ROOM, |pixels| match reads {
                true => gl::ReadPixels(-1, 0, WIDTH, HEIGHT, format, kind, pixels),
                false => gl::GetTexImage(gl::TEXTURE_2D, 0, format, kind, pixels),
            });
        }
    }
    framebuffer(texture(&[[10, 20, 30, 40], [200, 100, 0, 255], RED, CLEAR]));
    assert_packs_alike("a sum", ROOM, |pixels| {
        gl::ReadPixels(0, 0, 2, 2, gl::LUMINANCE_ALPHA, gl::UNSIGNED_BYTE, pixels)
    });
}

unsafe fn every_layout_is_unpacked_without_waiting() {
    let mut random = Rng::with_seed(2);
    for internal in COLORS.into_iter().chain(INTEGERS) {
        texture(&[CLEAR]);
        let (read_format, read_kind) = match internal {
            gl::RGBA32UI => (gl::RGBA_INTEGER, gl::UNSIGNED_INT),
            _ if INTEGERS.contains(&internal) => (gl::RGBA_INTEGER, gl::INT),
            _ => (gl::RGBA, gl::FLOAT),
        };
        for (format, kind) in layouts(internal, &mut random) {
            // With no top bits of exponent set, no float is a NaN, whose bits a conversion need not keep.
            let is_float = [gl::HALF_FLOAT, gl::FLOAT, gl::UNSIGNED_INT_10F_11F_11F_REV].contains(&kind);
            let bytes: Vec<u8> =
                (0..ROOM).map(|_| random.u8(..) & if is_float { 0xbb & !0x10 } else { 0xff }).collect();
            set_random_modes(gl::UNPACK_SWAP_BYTES, &mut random);
            let define =
                |pixels| gl::TexImage2D(gl::TEXTURE_2D, 0, internal as i32, WIDTH, HEIGHT, 0, format, kind, pixels);
            let read = || {
                let mut texels = [0u32; 4 * (WIDTH * HEIGHT) as usize];
                gl::GetTexImage(gl::TEXTURE_2D, 0, read_format, read_kind, texels.as_mut_ptr().cast());
                texels
            };
            through_buffer(gl::PIXEL_UNPACK_BUFFER, &bytes, || define(offset(4)));
            let actual = read();
            define(pointer(&bytes[4..]));
            assert_eq!(actual, read(), "{:x?}", (internal, format, kind));
        }
    }
}

/// These are the layouts that programs use most, and a shader of their own converts them.
unsafe fn bytes_are_reordered_in_either_direction() {
    let (mut random, kind) = (Rng::with_seed(7), gl::UNSIGNED_BYTE);
    for internal in [gl::RGBA8, gl::RGB8, gl::RG8, gl::R8, gl::LUMINANCE8_ALPHA8] {
        texture(&[CLEAR]);
        for format in [gl::BGRA, gl::RGBA, gl::RGB, gl::BGR, gl::LUMINANCE_ALPHA, gl::BLUE] {
            for alignment in [1, 4] {
                let bytes: Vec<u8> = (0..ROOM).map(|_| random.u8(..)).collect();
                let define =
                    |pixels| gl::TexImage2D(gl::TEXTURE_2D, 0, internal as i32, WIDTH, HEIGHT, 0, format, kind, pixels);
                let read = || {
                    let mut texels = [CLEAR; (WIDTH * HEIGHT) as usize];
                    gl::GetTexImage(gl::TEXTURE_2D, 0, gl::RGBA, kind, texels.as_mut_ptr().cast());
                    texels
                };
                gl::PixelStorei(gl::PACK_ALIGNMENT, alignment);
                gl::PixelStorei(gl::UNPACK_ALIGNMENT, alignment);
                through_buffer(gl::PIXEL_UNPACK_BUFFER, &bytes, || define(offset(3)));
                let actual = read();
                define(pointer(&bytes[3..]));
                assert_eq!(actual, read(), "{:x?}", (internal, format, alignment));
                assert_packs_alike((internal, format, alignment), ROOM, |pixels| {
                    gl::GetTexImage(gl::TEXTURE_2D, 0, format, kind, pixels)
                });
            }
        }
    }
}

unsafe fn depth_and_stencil_are_packed_without_waiting() {
    let mut random = Rng::with_seed(3);
    let both = gl::FLOAT_32_UNSIGNED_INT_24_8_REV;
    for internal in [
        gl::DEPTH_COMPONENT16,
        gl::DEPTH_COMPONENT24,
        gl::DEPTH_COMPONENT32F,
        gl::DEPTH24_STENCIL8,
        gl::DEPTH32F_STENCIL8,
    ] {
        let has_stencil = [gl::DEPTH24_STENCIL8, gl::DEPTH32F_STENCIL8].contains(&internal);
        let texels: Vec<_> =
            (0..WIDTH * HEIGHT).flat_map(|_| [random.f32().to_bits(), random.f32().to_bits() >> 2]).collect();
        let (format, kind) = if has_stencil { (gl::DEPTH_STENCIL, both) } else { (gl::DEPTH_COMPONENT, gl::FLOAT) };
        let name = texture(&[CLEAR]);
        gl::TexImage2D(gl::TEXTURE_2D, 0, internal as i32, WIDTH, HEIGHT, 0, format, kind, pointer(&texels[..]));
        gl::BindFramebuffer(gl::FRAMEBUFFER, generate(gl::GenFramebuffers));
        let point = if has_stencil { gl::DEPTH_STENCIL_ATTACHMENT } else { gl::DEPTH_ATTACHMENT };
        gl::FramebufferTexture2D(gl::FRAMEBUFFER, point, gl::TEXTURE_2D, name, 0);
        let stencils = PLAIN_TYPES.map(|kind| (gl::STENCIL_INDEX, kind)).into_iter();
        let stencils = stencils.chain([gl::UNSIGNED_INT_24_8, both].map(|kind| (gl::DEPTH_STENCIL, kind)));
        for (format, kind) in
            PLAIN_TYPES.map(|kind| (gl::DEPTH_COMPONENT, kind)).into_iter().chain(stencils.filter(|_| has_stencil))
        {
            set_random_modes(gl::PACK_SWAP_BYTES, &mut random);
            assert_packs_alike((internal, format, kind), ROOM, |pixels| {
                gl::ReadPixels(0, 0, WIDTH, HEIGHT, format, kind, pixels)
            });
        }
    }
}

unsafe fn slices_layers_and_large_images_are_packed() {
    let mut random = Rng::with_seed(4);
    gl::PixelStorei(gl::PACK_ALIGNMENT, 1);
    gl::PixelStorei(gl::PACK_IMAGE_HEIGHT, 4);
    // The last is more than the GPU converts at a time.
    for (target, [width, height, depth]) in
        [(gl::TEXTURE_3D, [5, 3, 2]), (gl::TEXTURE_1D_ARRAY, [5, 3, 1]), (gl::TEXTURE_2D, [1023, 260, 1])]
    {
        let mut texels = vec![0u8; 4 * (width * height * depth) as usize];
        random.fill(&mut texels);
        gl::BindTexture(target, generate(gl::GenTextures));
        let (internal, kind, pixels) = (gl::RGBA32F as i32, gl::UNSIGNED_BYTE, pointer(&texels[..]));
        match target {
            gl::TEXTURE_3D => gl::TexImage3D(target, 0, internal, width, height, depth, 0, gl::RGBA, kind, pixels),
            _ => gl::TexImage2D(target, 0, internal, width, height, 0, gl::RGBA, kind, pixels),
        }
        assert_packs_alike(target, texels.len() + ROOM, |pixels| gl::GetTexImage(target, 0, gl::BLUE, kind, pixels));
    }
}

unsafe fn compressed_blocks_are_packed_without_waiting() {
    let blocks: Vec<u8> = (0..32).collect();
    texture(&[CLEAR]);
    gl::CompressedTexImage2D(gl::TEXTURE_2D, 0, gl::COMPRESSED_RED_RGTC1, 8, 8, 0, 32, pointer(&blocks[..]));
    assert_packs_alike("blocks", ROOM, |pixels| gl::GetCompressedTexImage(gl::TEXTURE_2D, 0, pixels));
}
