// Converts rows of pixels where each byte of the destination is a byte of the source or a constant, as from RGBA to BGRA.
//
// An element is one word of the destination, whose rows start on whole words. A pixel has at most four bytes.
uniform uvec4 shuffle; // The picks, one in each byte; the size of a source pixel and of a destination pixel; the elements in a row.
uniform uvec4 rows; // The pixels in a row, the number of rows, and the strides of the source and of the destination.

// The destination pixel for the source pixel at `address`. A pick of 4 means 0, and one of 5 means 255.
uint shuffled(uint address) {
    uint shift = 8u * (address & 3u), pixel = source[address >> 2u] >> shift;
    if (shift + 8u * shuffle.y > 32u) pixel |= source[(address >> 2u) + 1u] << 32u - shift;
    uvec4 places = uvec4(0u, 8u, 16u, 24u), picks = uvec4(shuffle.x) >> places & 255u;
    uvec4 bytes = mix(uvec4(pixel) >> 8u * (picks & 3u) & 255u, (picks & 1u) * 255u, greaterThan(picks, uvec4(3u)));
    bytes <<= places;
    return (bytes.x | bytes.y | bytes.z | bytes.w) & 0xffffffffu >> 32u - 8u * shuffle.z;
}

void convert(uint element) {
    uint row = 0u, size = shuffle.z;
    if (rows.y > 1u) row = element / shuffle.w;
    uint first = 4u * (element - row * shuffle.w), wanted = min(rows.x * size - first, 4u);
    uint x = size == 3u ? first / 3u : first >> (size >> 1u), skipped = first - x * size;
    uint address = SOURCE_BYTE + row * rows.z + x * shuffle.y, bits = shuffled(address) >> 8u * skipped;
    for (uint filled = size - skipped; filled < wanted; filled += size) {
        address += shuffle.y;
        bits |= shuffled(address) << 8u * filled;
    }
    uint index = DESTINATION_WORD + (row * rows.w + first >> 2u);
    if (wanted < 4u) bits |= destination[index] & 0xffffffffu << 8u * wanted;
    destination[index] = bits;
}
