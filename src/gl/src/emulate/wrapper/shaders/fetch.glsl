// Vertex pulling, which every vertex wrapper starts with: reads a vertex's attributes from storage buffers in place of
// the device's vertex input, and runs the program's vertex shader on them.
layout(local_size_x = 64) in;
layout(std430) readonly buffer Source { uint words[]; } sources[SOURCES];

uvec2 invocation;
uvec4 attributes[EDGE_FLAG + 1];
ivec4 ids;
// The bytes by which every per-vertex attribute lies past its address in the parameters.
uint vertex_start = 0u;

void run_vertex() {}

uint read(uint source, uint at) {
    READ_LATER_SOURCES
    return sources[0].words[at];
}

// The words that hold one attribute. They are read once and then decoded, which keeps the code small.
uint element[5];

uint word(uint at) {
    return element[at];
}

void fetch(int location, uint index, uint instance) {
    uvec4 format = parameters.formats[location], address = parameters.addresses[location];
    uint start = address.y + address.z * (address.w == 0u ? index : parameters.first_instance + instance / address.w);
    start += address.z != 0u && address.w == 0u ? vertex_start : 0u;
    for (uint at = 0u; at < 5u; at++) {
        element[at] = read(address.x, start / 4u + at);
    }
    uvec4 value = uvec4(0u, 0u, 0u, format.z == INTEGER ? 1u : floatBitsToUint(1.0));
    for (uint lane = 0u; lane < format.y; lane++) {
        value[lane] = decode(format, start % 4u, lane);
    }
    attributes[location] = value;
}

void shade_vertex(uint index, uint instance) {
    for (int location = 0; location < ATTRIBUTES; location++) {
        if (parameters.formats[location].y > 0u) {
            fetch(location, index, instance);
        }
    }
    ids.xy = ivec2(index, instance);
    run_vertex();
}
