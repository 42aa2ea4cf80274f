// Vertex pulling, which reads a vertex's attributes from storage buffers in place of the device's vertex input, and runs
// the program's vertex shader on them.
uvec2 invocation;
uvec4 attributes[EDGE_FLAG + 1];
// The bytes by which every per-vertex attribute lies past its address in the parameters.
uint vertex_start = 0u;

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
    // In a vertex shader, lavapipe gives 0 for the first of a choice between 1u and the bits of 1.0. So the default w
    // comes from arithmetic.
    const uint ONE = 0x3f800000u;
    uvec4 value = uvec4(0u, 0u, 0u, ONE - format.z / INTEGER * (ONE - 1u));
    for (uint lane = 0u; lane < format.y; lane++) {
        value[lane] = decode(format, start % 4u, lane);
    }
    attributes[location] = value;
}

#if RECORDED_VERTICES && !RECORDS
void shade_vertex(uint index, uint instance) {
    transfer_vertex(vertex_record(recorded.words[find_entry(index, instance) + 1u]));
}
#else
void run_vertex() {}

void shade_vertex(uint index, uint instance) {
    for (int location = 0; location < ATTRIBUTES; location++) {
        if (parameters.formats[location].y > 0u) {
            fetch(location, index, instance);
        }
    }
    ids.xy = ivec2(index, instance);
    run_vertex();
}
#endif

#if !RAW_INDICES
// The index of one vertex of a primitive, in a draw that was converted to a list beforehand.
uint corner_index(uint primitive, uint corner) {
    return read(parameters.index_source, parameters.first_index + primitive * LIST_STRIDE + corner) + parameters.base_vertex;
}
#endif
