// What the conversions share: each invocation makes whole elements of the destination.
layout(local_size_x = 64) in;
layout(std430, binding = 0) readonly buffer Source { uint source[]; };
layout(std430, binding = 1) buffer Destination { uint destination[]; };
uniform uvec4 job; // The source's first byte, the destination's first word, the element count, and a table's first word.

uint word(uint index) {
    return source[index];
}

void convert(uint element);

void main() {
    for (uint element = gl_GlobalInvocationID.x; element < job.z; element += gl_NumWorkGroups.x * 64u) {
        convert(element);
    }
}
