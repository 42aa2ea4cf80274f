// Runs the program's vertex and geometry shaders on one input primitive, which takes LIST_STRIDE indices in the list, and
// hands the vertices that come out to primitives.glsl.

bool is_boundary(int corner, uint index) {
#if CONNECTED && SIDES == 3
    // A polygon is drawn as a fan. Its spokes are interior edges, except the first triangle's first edge and the last
    // triangle's last.
    if (corner == 0 ? first_corner > 0u : corner == 2 && first_corner / 3u + 3u < run_length) {
        return false;
    }
#endif
#if HAS_EDGE_FLAGS
    fetch(EDGE_FLAG, index, 0u);
    return attributes[EDGE_FLAG].x != 0u;
#else
    return true;
#endif
}

// Runs the program on one input primitive. `number` counts each invocation of an instanced geometry shader separately.
#if RECORDED_GEOMETRY && !RECORDS
void shade(uint number, uint instance) {
    uint start = invocation_record(number, instance);
    for (uint next = 0u; next < recorded.words[start]; next++) {
        uint at = emitted_record(start, next);
        stream = recorded.words[at] % STARTS_STRIP;
        in_strip = recorded.words[at] >= STARTS_STRIP ? 0u : in_strip;
        transfer_vertex(at + 1u);
        emit();
    }
}
#else
void shade(uint number, uint instance) {
    uint primitive = number / INVOCATIONS;
#if RAW_INDICES
    if (!find(primitive)) {
        return;
    }
#endif
    ids = ivec4(0, instance, primitive, number % INVOCATIONS);
    for (int corner = 0; corner < INPUTS; corner++) {
        uint index = corner_index(primitive, uint(corner));
        shade_vertex(index, instance);
#if GEOMETRY
        corners[corner] = vertex;
    }
    run_geometry();
#else
        vertex[BUILTINS].z = primitive;
        vertex[BUILTINS].w |= is_boundary(corner, index) ? 0u : HIDES_EDGE;
        emit();
    }
#endif
}
#endif
