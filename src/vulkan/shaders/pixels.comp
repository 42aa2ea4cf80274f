// Converts rows of pixels from one layout to another, by the rules of `tuff_pixel::convert`.
//
// An element is one word of the destination. It keeps the bytes that belong to no pixel, or to the other of depth and
// stencil. A word that two rows share is written twice, each time with all of its bytes.
uniform uvec4 from; // The source's layout, as `Layout::words` gives it, and then the conversion.
uniform uvec4 to; // The destination's layout, and then the number of bytes in its first word before the first pixel.
uniform uvec4 rows; // The pixels in a row, the number of rows, and the strides of the source and of the destination.
uniform uvec4 spread; // The elements in a row.

const uint UNSIGNED_WORD = 0u, SIGNED_WORD = 1u, FLOAT_WORD = 2u, SHARED_EXPONENT = 3u;
const uint FIXED_POINT = 0u, WHOLE_NUMBER = 1u, INDEX = 2u;
const uint ZERO = 4u, ONE = 5u;

// A component's first bit in its pixel, and its width, which is 0 if the layout lacks it.
uint bit_offset(uvec4 form, uint slot) { return form.x >> 8u * slot & 255u; }
uint bit_width(uvec4 form, uint slot) { return form.y >> 8u * slot & 255u; }
uint kind(uvec4 form) { return form.z & 3u; }
uint scale(uvec4 form) { return form.z >> 2u & 3u; }
bool is_luminance(uvec4 form) { return (form.z >> 4u & 1u) != 0u; }
// The size of the words whose bytes are reversed, or 0.
uint swapped_bytes(uvec4 form) { return form.z >> 5u & 7u; }
uint pixel_bytes(uvec4 form) { return form.z >> 8u & 255u; }
// The bytes of a pixel that hold this aspect.
uint first_byte(uvec4 form) { return form.z >> 16u & 255u; }
uint own_bytes(uvec4 form) { return form.z >> 24u; }

#define SWIZZLE(slot) (from.w >> 4u * (slot) & 15u)
#define SUMS_LUMINANCE ((from.w >> 16u & 1u) != 0u)
#define CLAMPS ((from.w >> 17u & 1u) != 0u)

// A float has too few bits to convert between fixed-point numbers exactly, so a value is also kept as a sign and a
// magnitude. That is an integer in its high word, or else the value clamped to 1 as a binary fraction of 64 bits.
struct Value {
    float number;
    uvec2 magnitude;
    bool is_negative;
};

uint low_bits(uint count) {
    return 0xffffffffu >> 32u - count;
}

float two_to(int exponent) {
    return uintBitsToFloat(uint(exponent + 127) << 23u);
}

// Where a byte of a little-endian pixel is in memory, and the reverse.
uint swapped(uvec4 form, uint at) {
    uint size = swapped_bytes(form);
    return size == 0u ? at : at + size - 1u - 2u * ((at - first_byte(form)) % size);
}

uint field(uint pixel, uint offset, uint width) {
    uint bits = 0u, reach = offset % 8u + width;
    if (swapped_bytes(from) == 0u) {
        uint address = pixel + offset / 8u, shift = 8u * (address % 4u);
        bits = source[address / 4u] >> shift;
        if (shift + reach > 32u) bits |= source[address / 4u + 1u] << 32u - shift;
    } else {
        for (uint at = 0u; 8u * at < reach; at++) {
            uint address = pixel + swapped(from, offset / 8u + at);
            bits |= (source[address / 4u] >> 8u * (address % 4u) & 255u) << 8u * at;
        }
    }
    return bits >> offset % 8u & low_bits(width);
}

bool is_nan(uint bits) {
    return (bits & 0x7fffffffu) > 0x7f800000u;
}

Value of_float(float number) {
    uint bits = floatBitsToUint(number);
    uvec2 fraction = uvec2(is_nan(bits) ? 0u : 0xffffffffu);
    if ((bits & 0x7fffffffu) < 0x3f800000u) {
        float scaled = abs(number) * 4294967296.0;
        fraction = uvec2(uint(scaled), uint((scaled - floor(scaled)) * 4294967296.0));
    }
    return Value(number, fraction, bits >> 31u != 0u);
}

// The binary expansion of n / (2^width - 1) is the bits of n, repeated for ever.
Value of_fixed(uint n, uint width, bool is_negative) {
    uvec2 fraction = uvec2(n << 32u - width, 0u);
    for (uint filled = width; filled < 64u; filled *= 2u) {
        if (filled < 32u) fraction |= uvec2(fraction.x >> filled, fraction.y >> filled | fraction.x << 32u - filled);
        else fraction.y |= fraction.x >> filled - 32u;
    }
    if (n == 0u) return Value(0.0, fraction, false);
    uint zeros = 31u - uint(findMSB(fraction.x));
    uint top = zeros == 0u ? fraction.x : fraction.x << zeros | fraction.y >> 32u - zeros;
    // The leading one, and any carry from rounding, add to the exponent.
    uint bits = (125u - zeros << 23u) + ((top >> 7u) + 1u >> 1u);
    return Value(uintBitsToFloat(bits | (is_negative ? 0x80000000u : 0u)), fraction, is_negative);
}

Value of_integer(uint magnitude, bool is_negative) {
    return Value(is_negative ? -float(magnitude) : float(magnitude), uvec2(magnitude, 0u), is_negative);
}

// A float of 16, 11 or 10 bits. All three have five bits of exponent, and only the first has a sign.
float widen_float(uint bits, uint width) {
    if (width < 16u) bits <<= 15u - width;
    uint exponent = bits >> 10u & 31u, mantissa = bits & 1023u;
    uint wide = (exponent == 31u ? 255u : exponent + 112u) << 23u | mantissa << 13u;
    if (exponent == 0u) wide = floatBitsToUint(float(mantissa) * two_to(-24));
    return uintBitsToFloat(wide | bits >> 15u << 31u);
}

// It rounds to even. An unsigned float stops at its largest finite value (OpenGL 4.6, section 2.3.4.3).
uint narrow_float(uint bits, uint width) {
    bool is_signed = width == 16u;
    uint mantissa_bits = is_signed ? 10u : width - 5u, infinity = 31u << mantissa_bits;
    uint sign_bit = is_signed ? bits >> 31u << 15u : 0u, magnitude = bits & 0x7fffffffu;
    if (is_nan(bits)) return sign_bit | infinity | (is_signed ? 512u : 1u);
    if (!is_signed && bits != magnitude) return 0u;
    if (magnitude == 0x7f800000u) return sign_bit | infinity;
    int exponent = int(magnitude >> 23u) - 127, kept = max(exponent, -14);
    uint shift = min(23u - mantissa_bits + uint(kept - exponent), 31u), mantissa = magnitude & 0x7fffffu | 0x800000u;
    uint steps = mantissa + low_bits(shift - 1u) + (mantissa >> shift & 1u) >> shift;
    return sign_bit | min((uint(kept + 14) << mantissa_bits) + steps, is_signed ? infinity : infinity - 1u);
}

uint read_slot(uint slot) {
    return is_luminance(from) && slot < 3u ? 0u : slot;
}

// The value of a channel of the source pixel, or of a constant.
Value component(uint pixel, uint channel) {
    uint slot = read_slot(channel), width = channel < ZERO ? bit_width(from, slot) : 0u;
    if (width == 0u) {
        uint constant = channel == ONE || channel == 3u ? 1u : 0u;
        if (scale(from) == FIXED_POINT) return of_float(float(constant));
        return of_integer(constant, false);
    }
    uint bits = field(pixel, bit_offset(from, slot), width);
    if (kind(from) == SHARED_EXPONENT) return of_float(float(bits) * two_to(int(field(pixel, 27u, 5u)) - 24));
    if (kind(from) == FLOAT_WORD) return of_float(width == 32u ? uintBitsToFloat(bits) : widen_float(bits, width));
    bool is_signed = kind(from) == SIGNED_WORD, is_negative = is_signed && bits >> width - 1u != 0u;
    if (is_negative) bits = 0u - bits & low_bits(width);
    if (scale(from) != FIXED_POINT) return of_integer(bits, is_negative);
    if (is_signed) width--;
    return of_fixed(min(bits, low_bits(width)), width, is_negative);
}

// The value that a slot of the destination gets.
Value adjusted(uint pixel, uint slot) {
    Value value;
    float sum = 0.0;
    uint terms = SUMS_LUMINANCE && slot == 0u ? 3u : 1u;
    for (uint term = 0u; term < terms; term++) {
        value = component(pixel, SWIZZLE(slot + term));
        sum += value.number;
    }
    if (terms > 1u) value = of_float(sum);
    if (CLAMPS) {
        if (value.is_negative || is_nan(floatBitsToUint(value.number))) return Value(0.0, uvec2(0u), false);
        value.number = min(value.number, 1.0);
    }
    return value;
}

// The nearest integer to a fraction of `largest`.
uint times(uvec2 fraction, uint largest) {
    uint high, middle, addend, dropped, carry;
    umulExtended(fraction.x, largest, high, middle);
    umulExtended(fraction.y, largest, addend, dropped);
    middle = uaddCarry(middle, addend, carry);
    return high + carry + (middle >> 31u);
}

uint encode(Value value, uint width) {
    if (kind(to) >= FLOAT_WORD) {
        uint bits = floatBitsToUint(value.number);
        return width == 32u || kind(to) == SHARED_EXPONENT ? bits : narrow_float(bits, width);
    }
    bool is_signed = kind(to) == SIGNED_WORD;
    uint largest = low_bits(is_signed ? width - 1u : width), magnitude = value.magnitude.x;
    if (value.is_negative && !is_signed) return 0u;
    if (scale(to) == FIXED_POINT) magnitude = times(value.magnitude, largest);
    else if (scale(to) == WHOLE_NUMBER) magnitude = min(magnitude, value.is_negative ? largest + 1u : largest);
    else magnitude &= largest;
    return (value.is_negative ? 0u - magnitude : magnitude) & low_bits(width);
}

// OpenGL 4.6, section 8.5.2. The colours are the bits of floats.
uint share_exponent(uvec3 bits) {
    vec3 color;
    for (int slot = 0; slot < 3; slot++) {
        color[slot] = bits[slot] > 0x7f800000u ? 0.0 : min(uintBitsToFloat(bits[slot]), 65408.0);
    }
    float brightest = max(color.r, max(color.g, color.b));
    int exponent = max(int(floatBitsToUint(brightest) >> 23u) - 127, -16) + 16;
    if (brightest * two_to(24 - exponent) >= 511.5) exponent++;
    uvec3 steps = uvec3(color * two_to(25 - exponent)) + 1u >> 1u;
    return steps.r | steps.g << 9u | steps.b << 18u | uint(exponent) << 27u;
}

// The destination pixel, as little-endian words.
uvec4 convert_pixel(uint pixel) {
    uvec4 words = uvec4(0u);
    bool keeps_values = !SUMS_LUMINANCE && (!CLAMPS || kind(from) == UNSIGNED_WORD);
    bool is_alike = keeps_values && kind(from) == kind(to) && scale(from) == scale(to) && kind(to) != SHARED_EXPONENT;
    for (uint slot = 0u; slot < 4u; slot++) {
        uint width = bit_width(to, slot), offset = bit_offset(to, slot), channel = read_slot(SWIZZLE(slot)), bits;
        if (width == 0u) continue;
        if (is_alike && channel < ZERO && bit_width(from, channel) == width) {
            bits = field(pixel, bit_offset(from, channel), width);
        } else {
            bits = encode(adjusted(pixel, slot), width);
        }
        if (kind(to) == SHARED_EXPONENT) words[slot] = bits;
        else words[offset / 32u] |= bits << offset % 32u;
    }
    if (kind(to) == SHARED_EXPONENT) words.x = share_exponent(words.xyz);
    return words;
}

void convert(uint element) {
    uint size = pixel_bytes(to), row_bytes = rows.x * size;
    uint row_start = to.w + element / spread.x * rows.w, index = row_start / 4u + element % spread.x;
    if (4u * index >= row_start + row_bytes) return;
    // The position of the word's first byte that is not before the first pixel.
    uint first = index == 0u ? to.w : 0u, position = 4u * index + first - to.w;
    uint row = position / rows.w, column = position - row * rows.w, x = column / size, at = column - x * size;
    uint bits = 0u, written = 0u;
    uvec4 pixel;
    bool has_pixel = false;
    for (uint lane = first; lane < 4u; lane++) {
        if (row < rows.y && x < rows.x && at - first_byte(to) < own_bytes(to)) {
            if (!has_pixel) pixel = convert_pixel(SOURCE_BYTE + row * rows.z + x * pixel_bytes(from));
            uint place = swapped(to, at);
            bits |= (pixel[place / 4u] >> 8u * (place % 4u) & 255u) << 8u * lane;
            written |= 255u << 8u * lane;
            has_pixel = true;
        }
        if (++at == size) at = 0u, x++, has_pixel = false;
        if (++column == rows.w) column = 0u, at = 0u, x = 0u, row++, has_pixel = false;
    }
    if (written != 0xffffffffu) bits |= destination[DESTINATION_WORD + index] & ~written;
    if (written != 0u) destination[DESTINATION_WORD + index] = bits;
}
