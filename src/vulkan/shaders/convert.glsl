// What the two conversions share: each invocation makes whole elements of the destination.
layout(local_size_x = 64) in;
layout(std430, binding = 0) readonly buffer Source { uint source[]; };
layout(std430, binding = 1) writeonly buffer Destination { uint destination[]; };
uniform uvec4 job; // The source's first byte, the destination's first word, and the element count.

// Up to four bytes, at any alignment.
uint load(uint at, uint bytes) {
    uint shift = at % 4u * 8u;
    uint value = source[at / 4u] >> shift;
    if (at % 4u + bytes > 4u) {
        value |= source[at / 4u + 1u] << (32u - shift);
    }
    return value & (0xffffffffu >> (32u - 8u * bytes));
}

void convert(uint element);

void main() {
    for (uint element = gl_GlobalInvocationID.x; element < job.z; element += gl_NumWorkGroups.x * 64u) {
        convert(element);
    }
}
