//! Conversion and compression, through the crate's public functions.

use tuff_pixel::Channel::*;
use tuff_pixel::*;

fn client(order: Order, encoding: Encoding) -> Layout {
    ClientLayout::new(order, encoding).into()
}

fn integer(order: Order, encoding: Encoding) -> Layout {
    ClientLayout { integer: true, ..ClientLayout::new(order, encoding) }.into()
}

/// Converts a row into bytes that start as 0xEE, so that those left alone show.
fn run(input: &[u8], from: impl Into<Layout>, to: impl Into<Layout>, conversion: Conversion) -> Vec<u8> {
    let (from, to, aspect) = (from.into(), to.into(), conversion.aspect);
    let size = [(input.len() / from.pixel_bytes(aspect)) as u32, 1, 1];
    let mut output = vec![0xEE; size[0] as usize * to.pixel_bytes(aspect)];
    convert(Source::tight(input, from, aspect, size), Target::tight(&mut output, to, aspect, size), size, conversion);
    output
}

const COLOR: Conversion = Conversion::of(Aspect::Color);

#[test]
fn packed_types_place_their_components() {
    let cases: [(Order, Encoding, &[u8], [u8; 4]); 8] = [
        (Order::Rgb, Encoding::Packed332, &[0b1110_0001], [255, 0, 85, 255]),
        (Order::Rgb, Encoding::Packed233Rev, &[0b0100_0111], [255, 0, 85, 255]),
        (Order::Rgb, Encoding::Packed565, &0xF810u16.to_le_bytes(), [255, 0, 132, 255]),
        (Order::Bgra, Encoding::Packed4444, &0x1234u16.to_le_bytes(), [0x33, 0x22, 0x11, 0x44]),
        (Order::Bgra, Encoding::Packed1555Rev, &0xFC00u16.to_le_bytes(), [255, 0, 0, 255]),
        (Order::Bgra, Encoding::Packed8888Rev, &0x0401_0203u32.to_le_bytes(), [1, 2, 3, 4]),
        (Order::Bgra, Encoding::Packed8888, &0x0302_0104u32.to_le_bytes(), [1, 2, 3, 4]),
        (Order::Rgba, Encoding::Packed2101010Rev, &0x4000_03FFu32.to_le_bytes(), [255, 0, 0, 85]),
    ];
    for (order, encoding, packed, rgba) in cases {
        assert_eq!(run(packed, client(order, encoding), Format::Rgba8Unorm, COLOR), rgba, "{encoding:?}");
        assert_eq!(run(&rgba, Format::Rgba8Unorm, client(order, encoding), COLOR), packed, "{encoding:?}");
    }
}

#[test]
fn the_byte_fast_path_agrees_with_the_general_one() {
    use Order::*;
    let orders = [Red, Green, Alpha, Rg, Rgb, Bgr, Rgba, Bgra, Abgr, Luminance, LuminanceAlpha];
    let input: Vec<u8> = (1..=24).collect();
    for swizzle in [Swizzle::IDENTITY, Swizzle([R, G, B, One]), Swizzle([A, Zero, R, G])] {
        for (from, to) in orders.into_iter().flat_map(|from| orders.map(|to| (from, to))) {
            let (from, to) = (client(from, Encoding::U8), client(to, Encoding::U8));
            let conversion = Conversion { swizzle, ..COLOR };
            let floats = run(&input, from, Format::Rgba32Float, conversion);
            assert_eq!(
                run(&input, from, to, conversion),
                run(&floats, Format::Rgba32Float, to, COLOR),
                "{from:?} {to:?}"
            );
        }
    }
}

#[test]
fn every_uncompressed_format_holds_zero_and_one() {
    for format in Format::ALL {
        for aspect in [Aspect::Color, Aspect::Depth, Aspect::Stencil] {
            if Layout::Stored(format).holds(aspect) {
                let texels = [[1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 0.0, 1.0]];
                let mut bytes = vec![0; 2 * format.aspect_bytes(aspect)];
                let mut decoded = [[9.0; 4]; 2];
                encode_row(format.into(), aspect, &texels, &mut bytes);
                decode_row(format.into(), aspect, &bytes, &mut decoded);
                assert_eq!(decoded, texels, "{format:?} {aspect:?}");
            }
        }
    }
}

#[test]
fn values_round_to_nearest_and_clamp_to_the_target() {
    let floats: Vec<u8> = [0.5f32, -2.0, 2.0, f32::NAN].iter().flat_map(|value| value.to_le_bytes()).collect();
    assert_eq!(run(&floats, Format::R32Float, Format::R8Unorm, COLOR), [128, 0, 255, 0]);
    assert_eq!(run(&floats, Format::R32Float, Format::R8Snorm, COLOR), [64, 129, 127, 0]);
    let clamped = run(&floats, Format::R32Float, Format::R32Float, Conversion { clamp: true, ..COLOR });
    assert_eq!(clamped[4..12], [0, 0, 0, 0, 0, 0, 0x80, 0x3F]);
    assert_eq!(run(&(-300i32).to_le_bytes(), integer(Order::Red, Encoding::I32), Format::R8Sint, COLOR), [128]);
    assert_eq!(
        run(&[255; 4], Format::R32Uint, integer(Order::Rg, Encoding::I32), COLOR),
        [255, 255, 255, 127, 0, 0, 0, 0]
    );
    assert_eq!(run(&[7, 8, 9], integer(Order::Rgb, Encoding::U8), Format::Rgba8Uint, COLOR), [7, 8, 9, 1]);
}

#[test]
fn luminance_can_be_the_sum() {
    let (to, sum) = (client(Order::Luminance, Encoding::U8), Conversion { luminance_sum: true, ..COLOR });
    assert_eq!(run(&[1, 2, 3, 4, 200, 200, 0, 0], Format::Rgba8Unorm, to, sum), [6, 255]);
}

#[test]
fn writing_depth_or_stencil_keeps_the_other() {
    let (depth, stencil) = (Conversion::of(Aspect::Depth), Conversion::of(Aspect::Stencil));
    let packed = ClientLayout::new(Order::DepthStencil, Encoding::Depth24Stencil8);
    assert_eq!(run(&[1, 2, 3, 99], Format::D24UnormS8Uint, packed, depth), [0xEE, 1, 2, 3]);
    assert_eq!(run(&[1, 2, 3, 4], packed, packed, stencil), [1, 0xEE, 0xEE, 0xEE]);
    let swapped = ClientLayout { swap_bytes: true, ..packed };
    assert_eq!(run(&[1, 2, 3, 99], Format::D24Unorm, swapped, depth), [3, 2, 1, 0xEE]);
    assert_eq!(run(&[255, 255, 255, 0], Format::D24Unorm, client(Order::Depth, Encoding::U32), depth), [255; 4]);
    assert_eq!(run(&[5, 1], client(Order::Stencil, Encoding::U16), Format::S8Uint, stencil), [5]);
}

#[test]
fn strides_skip_padding() {
    let input = [1, 2, 0, 3, 4, 0, 0, 5, 6, 0, 7, 8];
    let mut output = [0; 9];
    let layout = Format::R8Unorm.into();
    let source = Source { data: &input, layout, row_stride: 3, image_stride: 7 };
    convert(source, Target { data: &mut output, layout, row_stride: 2, image_stride: 5 }, [2, 2, 2], COLOR);
    assert_eq!(output, [1, 2, 3, 4, 0, 5, 6, 7, 8]);
}

#[test]
fn mismatched_pairs_are_invalid() {
    assert!(!ClientLayout::new(Order::Rgba, Encoding::Packed565).is_valid());
    assert!(!ClientLayout::new(Order::DepthStencil, Encoding::U32).is_valid());
    assert!(!integer(Order::Red, Encoding::F32).holds(Aspect::Color));
}

#[test]
fn compression_keeps_flat_colours_in_partial_blocks() {
    let size = [5, 3, 2];
    for format in Format::ALL.into_iter().filter(|format| format.is_encodable()) {
        let plain = format.decompressed();
        let low = if plain.info().numeric == Numeric::Snorm { -0.5 } else { 0.0 };
        let mut texels = vec![0; plain.box_bytes(Aspect::Color, size) as usize];
        let colors = [[[1.0, low, 1.0, 1.0]; 15], [[low, 1.0, 0.0, 1.0]; 15]];
        encode_row(plain.into(), Aspect::Color, colors.as_flattened(), &mut texels);
        let mut blocks = vec![0; format.box_bytes(Aspect::Color, size) as usize];
        let mut decoded = vec![0; texels.len()];
        compress(format, &texels, size, &mut blocks);
        decompress(format, &blocks, size, &mut decoded);
        if format.is_bptc() {
            // The endpoints of the modes that are written have fewer bits than the texels.
            let mut values = [[0.0f32; 4]; 30];
            decode_row(plain.into(), Aspect::Color, &decoded, &mut values);
            let mut pairs = values.as_flattened().iter().zip(colors.as_flattened().as_flattened());
            assert!(pairs.all(|(got, given)| (got - given).abs() < 0.01), "{format:?}: {values:?}");
        } else {
            assert_eq!(decoded, texels, "{format:?}");
        }
    }
}

#[test]
fn etc2_and_eac_decode_as_specified() {
    // Individual mode, base colour (0x88, 0x44, 0x22), table 0, every texel taking the modifier +2.
    let mut rgba = [0; 4];
    decompress(Format::Etc2Rgb8Unorm, &[0x88, 0x44, 0x22, 0, 0, 0, 0, 0], [1, 1, 1], &mut rgba);
    assert_eq!(rgba, [0x8A, 0x46, 0x24, 255]);
    // Base 100, multiplier 2, table 0; the first texel takes modifier 7 (+14), the next modifier 0 (-3).
    let mut red = [0; 4];
    decompress(Format::EacR11Unorm, &[100, 0x20, 0xE0, 0, 0, 0, 0, 0], [2, 1, 1], &mut red);
    assert_eq!([0, 2].map(|at| u16::from_le_bytes([red[at], red[at + 1]]) >> 5), [804 + 14 * 16, 804 - 3 * 16]);
}
