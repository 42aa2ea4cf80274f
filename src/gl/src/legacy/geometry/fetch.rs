//! Reads the vertex arrays on the CPU: for `glArrayElement`, and for draws that are compiled into a display list or
//! reported for selection or feedback. It waits for the GPU if that has yet to write a buffer that it reads.

use tuff_pixel::{Aspect, Format};
use tuff_wire::{Component, Fetch, VertexFormat};

use super::Values;
use crate::{
    Result,
    error::require,
    objects::vertex::{ATTRIBUTES, Given, POSITION, Source, VertexArray, VertexArrays, padded, unpacked},
    stream::Recorder,
};

fn decode(format: VertexFormat, bytes: &[u8]) -> [u32; 4] {
    use bytemuck::pod_read_unaligned as read;
    fn integer<T: Given + Into<i64>>(value: T, fetch: Fetch) -> u32 {
        match fetch {
            Fetch::Float => value.float().to_bits(),
            Fetch::Normalized => value.normalized().to_bits(),
            Fetch::Integer => value.into() as u32,
        }
    }
    let fetch = format.fetch;
    let mut value = if fetch == Fetch::Integer { [0, 0, 0, 1] } else { padded([]) };
    for (index, bytes) in bytes[..format.bytes() as usize].chunks_exact(format.component.bytes() as usize).enumerate() {
        value[index] = match format.component {
            Component::U8 => integer(read::<u8>(bytes), fetch),
            Component::I8 => integer(read::<i8>(bytes), fetch),
            Component::U16 => integer(read::<u16>(bytes), fetch),
            Component::I16 => integer(read::<i16>(bytes), fetch),
            Component::U32 => integer(read::<u32>(bytes), fetch),
            Component::I32 => integer(read::<i32>(bytes), fetch),
            Component::F16 => half::f16::from_bits(read(bytes)).to_f32().to_bits(),
            Component::F32 => read(bytes),
            Component::F64 => (read::<f64>(bytes) as f32).to_bits(),
            Component::Fixed => (read::<i32>(bytes) as f32 / 65536.0).to_bits(),
            Component::F11_11_10 => {
                let mut texel = [[0.0; 4]];
                tuff_pixel::decode_row(Format::Rg11B10Float.into(), Aspect::Color, bytes, &mut texel);
                return padded(texel[0]);
            }
            packed => {
                value = unpacked::<4>(packed, fetch == Fetch::Normalized, read(bytes)).unwrap_or(value);
                break;
            }
        };
    }
    if format.bgra {
        value.swap(0, 2);
    }
    value
}

/// Gives `read` the place in `indices` and the bytes of each of those elements of the attribute `index`, which is enabled.
/// Returns whether there were any.
#[expect(unsafe_code, reason = "the ABI")]
fn read_elements(
    array: &VertexArray,
    index: usize,
    indices: &[u32],
    recorder: &mut Recorder,
    mut read: impl FnMut(usize, &[u8]),
) -> Result<bool> {
    let (Some(&least), Some(&most)) = (indices.iter().min(), indices.iter().max()) else { return Ok(false) };
    let attribute = array.attribute(index);
    let (binding, size) = (array.binding(attribute.binding.into()), attribute.format.bytes() as usize);
    let stride = if binding.divisor == 0 { binding.stride as usize } else { 0 };
    let start = least as usize * stride + usize::from(attribute.offset);
    let length = (most - least) as usize * stride + size;
    let mut read_all = |bytes: &[u8]| {
        for (place, &element) in indices.iter().enumerate() {
            read(place, &bytes[(element - least) as usize * stride..][..size]);
        }
    };
    match &binding.source {
        // SAFETY: the array is enabled, and the range spans the elements that are fetched.
        Source::Caller(memory) => read_all(unsafe { memory.bytes(start..start + length) }?),
        Source::Buffer(Some(buffer), offset) => {
            require(
                !buffer.is_exclusively_mapped(),
                error!(InvalidOperation, "the vertex buffer {} is mapped", buffer.name),
            )?;
            let range = buffer.range(offset.saturating_add(start), length).ok_or(error!(
                InvalidOperation,
                "a vertex lies past the buffer's {} bytes",
                buffer.size()
            ))?;
            read_all(&buffer.read(recorder, range)?);
        }
        Source::Buffer(None, _) => return Ok(false),
    }
    Ok(true)
}

/// The vertices at `indices`, and a bit for each attribute that came from an array. Doubles become floats.
pub fn fetch_vertices(arrays: &VertexArrays, indices: &[u32], recorder: &mut Recorder) -> Result<(u32, Vec<Values>)> {
    let mut vertices = vec![arrays.values; indices.len()];
    let (array, mut varying) = (arrays.current(), 0);
    // Backwards, so that generic attribute 0 prevails over the legacy position.
    for index in (0..ATTRIBUTES).rev().filter(|&index| array.is_enabled(index)) {
        let (format, slot) = (array.attribute(index).format, if index == 0 { POSITION } else { index });
        if read_elements(array, index, indices, recorder, |place, bytes| vertices[place][slot] = decode(format, bytes))?
        {
            varying |= 1 << slot;
        }
    }
    Ok((varying, vertices))
}

/// Each attribute whose array reaches shaders as doubles, and its values at `indices`.
pub fn fetch_doubles(
    array: &VertexArray,
    indices: &[u32],
    recorder: &mut Recorder,
) -> Result<Vec<(usize, Vec<[f64; 4]>)>> {
    let mut attributes = Vec::new();
    for index in (0..POSITION).filter(|&index| array.is_enabled(index) && array.attribute(index).is_long) {
        let mut values = vec![[0.0, 0.0, 0.0, 1.0]; indices.len()];
        let read = |place: usize, bytes: &[u8]| {
            bytemuck::bytes_of_mut(&mut values[place])[..bytes.len()].copy_from_slice(bytes)
        };
        if read_elements(array, index, indices, recorder, read)? {
            attributes.push((index, values));
        }
    }
    Ok(attributes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decoding_pads_normalises_and_swaps() {
        let bgra = VertexFormat { component: Component::U8, count: 4, fetch: Fetch::Normalized, bgra: true };
        assert_eq!(decode(bgra, &[255, 0, 51, 0]), padded([0.2, 0.0, 1.0, 0.0]));
        let shorts = VertexFormat { component: Component::I16, ..VertexFormat::floats(2) };
        assert_eq!(decode(shorts, bytemuck::bytes_of(&[-3i16, 240])), padded([-3.0, 240.0]));
    }
}
