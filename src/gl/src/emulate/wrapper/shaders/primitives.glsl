// Primitive assembly, for the vertex wrappers that see whole primitives. `emit` takes one vertex, and calls `produce` for
// each output primitive. A later file defines `produce`.
//
// An input primitive has INPUTS vertices, and an output primitive has SIDES.
uint stream = 0u;
uvec4 corners[INPUTS][SLOTS];
uvec4 recent[SIDES][SLOTS];
uint in_strip = 0u, emitted = 0u, produced = 0u;

const int POSITION = 0, BUILTINS = 1;
// A flag above a vertex's cull distance bits: the edge that starts at this vertex is not a boundary edge.
const uint HIDES_EDGE = 0x80000000u;

void emit();
void produce();
#if GEOMETRY
void run_geometry() { emit(); }
#endif

#if GEOMETRY && RECORDS
void record_emitted();

// Streams other than the first have only points, so one count of the strip's vertices serves them all.
void emit() {
    if (emitted < MAX_VERTICES) {
        record_emitted();
        emitted++;
        in_strip++;
    }
}
#else
void emit() {
    if (emitted++ < MAX_VERTICES && stream == parameters.vertex_stream) {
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
#endif

void cut() {
    in_strip = stream == parameters.vertex_stream ? 0u : in_strip;
}

// The index in `recent` of one vertex of the output primitive. Every second triangle of a strip has its winding
// reversed, in the way that leaves its provoking vertex in place.
int in_order(int side) {
    if (SIDES != 3 || in_strip % 2u == 1u) {
        return side;
    }
    return ((parameters.last_vertex_provokes ? 4 : 3) - side) % 3;
}
