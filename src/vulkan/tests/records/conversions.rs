//! The compute shaders that rewrite vertices and indices.

use tuff_wire::*;

use crate::client::*;

/// Converts two copies of one element, the first at an odd address and the second an odd stride later.
fn convert(client: &mut Client, format: VertexFormat, element: &[u8]) -> Vec<u32> {
    let source = at(client.buffer(&[&[0xee], element, &[0xee], element].concat()), 1);
    let (stride, count) = (element.len() as u32 + 1, usize::from(format.count));
    let words: Vec<u32> = client.read(2 * count, |client, destination| {
        client.write(record::ConvertVertices { source, format, stride, repeats: 1, count: 2, destination });
    });
    assert_eq!(words[..count], words[count..]);
    words[..count].to_vec()
}

#[test]
fn every_kind_of_component_converts_at_any_alignment() {
    use Component::*;
    let mut client = Client::new();
    let doubles = [0.1f64, -1e300, 1e-300, 16_777_217.0];
    let cases: [(_, _, _, &[u8], &[f32]); 9] = [
        (U8, Fetch::Normalized, true, &[255, 0, 0, 255], &[0.0, 0.0, 1.0, 1.0]),
        (I8, Fetch::Normalized, false, &[0x80, 0x7f, 0], &[-1.0, 1.0, 0.0]),
        (I16, Fetch::Float, false, bytemuck::cast_slice(&[-300i16, 7]), &[-300.0, 7.0]),
        (U32, Fetch::Normalized, false, &[0xff; 4], &[1.0]),
        (F16, Fetch::Float, false, bytemuck::cast_slice(&[0xc000u16, 0x3800]), &[-2.0, 0.5]),
        (F64, Fetch::Float, false, bytemuck::cast_slice(&doubles), &doubles.map(|double| double as f32)),
        (Fixed, Fetch::Float, false, &(-0x1_8000i32).to_le_bytes(), &[-1.5]),
        (
            I10_10_10_2,
            Fetch::Float,
            false,
            &(0x3ff | 5 << 10 | 0x200 << 20 | 2u32 << 30).to_le_bytes(),
            &[-1.0, 5.0, -512.0, -2.0],
        ),
        (F11_11_10, Fetch::Float, false, &(0x3c0 | 0x400 << 11 | 0x1c0u32 << 22).to_le_bytes(), &[1.0, 2.0, 0.5]),
    ];
    for (component, fetch, bgra, element, expected) in cases {
        let words = convert(&mut client, VertexFormat { component, count: expected.len() as u8, fetch, bgra }, element);
        assert_eq!(bytemuck::cast_slice::<u32, f32>(&words), expected, "{component:?}");
    }
    let signed = VertexFormat { component: I8, count: 3, fetch: Fetch::Integer, bgra: false };
    assert_eq!(convert(&mut client, signed, &[0xfe, 1, 0x80]), [-2, 1, -128i32].map(|value| value as u32));
}

#[test]
fn indices_are_rewritten_as_the_wire_defines() {
    let mut client = Client::new();
    let indices: Vec<u16> = (0..201).map(|position| position * 300).collect();
    let source = at(client.buffer(&[&[0], bytemuck::cast_slice::<u16, u8>(&indices)].concat()), 1);
    let quads = IndexRewrite::Quads { advance: 2, corners: [0, 1, 3, 2, 0, 3] };
    for rewrite in [IndexRewrite::Keep, IndexRewrite::CloseLoop, quads, IndexRewrite::Fan { rotation: 1 }] {
        let (count, restart) = (indices.len() as u32, Some(600));
        let expected: Vec<_> = (0..rewrite.output_count(count))
            .map(|output| u32::from(indices[rewrite.source(output, count) as usize]))
            .map(|index| if Some(index) == restart { u32::MAX } else { index })
            .collect();
        let rewritten: Vec<u32> = client.read(expected.len(), |client, destination| {
            client.write(record::ConvertIndices {
                source,
                index_type: IndexType::U16,
                count,
                rewrite,
                restart,
                destination,
            });
        });
        assert_eq!(rewritten, expected, "{rewrite:?}");
    }
}
