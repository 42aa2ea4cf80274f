// Fetches one primitive's vertices, runs the program's stages on them, and calls `produce` for what comes out.
// INPUTS vertices go in, and each primitive that comes out has SIDES.
layout(local_size_x = 64) in;
layout(std430) readonly buffer Source { uint words[]; } sources[SOURCES];

uvec2 invocation;
uvec4 attributes[16];
ivec4 ids;
uint stream = 0u;
uvec4 vertex[SLOTS];
uvec4 corners[INPUTS][SLOTS];
uvec4 recent[SIDES][SLOTS];
uint in_strip = 0u, emitted = 0u, produced = 0u;

const int POSITION = 0, FACTS = 1;

void emit();
void produce();
void run_vertex() {}
void run_geometry() { emit(); }

uint read(uint source, uint at) {
    READ_LATER_SOURCES
    return sources[0].words[at];
}

// An attribute is read once, before it is decoded, which keeps the code small.
uint element[5];

uint word(uint at) {
    return element[at];
}

void fetch(int location, uint index, uint instance) {
    uvec4 format = job.formats[location], place = job.places[location];
    uint start = place.y + place.z * (place.w == 0u ? index : job.first_instance + instance / place.w);
    for (uint at = 0u; at < 5u; at++) {
        element[at] = read(place.x, start / 4u + at);
    }
    uvec4 value = uvec4(0u, 0u, 0u, format.z == INTEGER ? 1u : floatBitsToUint(1.0));
    for (uint lane = 0u; lane < format.y; lane++) {
        value[lane] = decode(format, start % 4u, lane);
    }
    attributes[location] = value;
}

void emit() {
    if (emitted++ < MOST_VERTICES && stream == job.stream) {
        for (int side = 1; side < SIDES; side++) {
            recent[side - 1] = recent[side];
        }
        recent[SIDES - 1] = vertex;
        if (++in_strip >= uint(SIDES)) {
            produce();
            produced++;
        }
    }
}

void cut() {
    in_strip = stream == job.stream ? 0u : in_strip;
}

// Which of `recent` is this corner. Every other triangle of a strip is turned over, around its provoking vertex.
int in_order(int side) {
    if (SIDES < 3 || in_strip % 2u == 1u) {
        return side;
    }
    return ((job.last_provokes ? 4 : 3) - side) % 3;
}

// `number` counts each invocation of a geometry shader.
void shade(uint number, uint instance) {
    uint primitive = number / INVOCATIONS;
#if INDIRECT
    if (!find(primitive)) {
        return;
    }
#endif
    ids = ivec4(0, instance, primitive, number % INVOCATIONS);
    for (int corner = 0; corner < INPUTS; corner++) {
#if INDIRECT
        uint index = found_index(uint(corner)) + job.base_vertex;
#else
        uint at = job.first_index + primitive * uint(INPUTS) + uint(corner);
        uint index = read(job.index_source, at) + job.base_vertex;
#endif
        for (int location = 0; location < ATTRIBUTES; location++) {
            if (job.formats[location].y > 0u) {
                fetch(location, index, instance);
            }
        }
        ids.x = int(index);
        run_vertex();
#if GEOMETRY
        corners[corner] = vertex;
    }
    run_geometry();
#else
        vertex[FACTS].z = primitive;
        emit();
    }
#endif
}
