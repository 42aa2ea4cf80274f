// The `main` of a vertex wrapper that rasterises. It emulates polygon modes, edge flags, smooth polygons, wide lines and
// line stipple, and sends each primitive to its layer and viewport where the device cannot.
//
// Each of the program's primitives is drawn as PARTS points, lines or triangles of PART_VERTICES vertices each. A wide
// line is one part of six vertices. Every vertex runs the program for its whole primitive, so no intermediate buffer is
// needed and the render pass is not interrupted. A part that must not be drawn is moved outside the clip volume.
#if HAS_COUNTS
layout(std430) readonly buffer StippleCounters { uint counters[]; };
#endif
#if BATCHED
// The parts in the order in which they are drawn, numbered as in bounds.glsl. The device draws them as one instance.
layout(std430) readonly buffer Order { uint order[]; };
#endif

void rasterise() {}

#if SIDES >= 3
// The polygon's signed area and its depth plane. Both are computed from clip coordinates without dividing by w, so they
// are right even if some vertices are behind the eye.
float area = 0.0;
vec3 plane = vec3(0.0);

void add_triangle(vec4 a, vec4 b, vec4 c) {
    area += dot(a.xyw, cross(b.xyw, c.xyw));
    plane += a.z * cross(b.xyw, c.xyw) + b.z * cross(c.xyw, a.xyw) + c.z * cross(a.xyw, b.xyw);
}

void find_plane() {
#if CONNECTED
    // One triangle of a GL_POLYGON may be degenerate, so the facing is taken from up to 16 vertices spread around the
    // polygon, which is exact if it is convex.
    uint count = min(run_length, 16u);
    vec4 previous = position(0);
    for (uint corner = 1u; corner < count; corner++) {
        shade_vertex(index_in_run(corner * run_length / count) + parameters.base_vertex, invocation.y);
        add_triangle(position(0), previous, uintBitsToFloat(vertex[POSITION]));
        previous = uintBitsToFloat(vertex[POSITION]);
    }
#else
    for (int side = 2; side < SIDES; side++) {
        add_triangle(position(0), position(side - 1), position(side));
    }
#endif
}

void offset_depth() {
    float range = parameters.depth_far - parameters.depth_near;
    if (area == 0.0 || range == 0.0 || (parameters.offset_factor == 0.0 && parameters.offset_units == 0.0)) {
        return;
    }
    float deepest = 0.0;
    for (int side = 0; side < SIDES; side++) {
        deepest = max(deepest, position(side).z / position(side).w);
    }
    vec2 slope = plane.xy / area / parameters.viewport_half_size * range;
    float offset = polygon_offset(slope, parameters.depth_near + range * min(deepest, 1.0)) / range;
    for (int side = 0; side < SIDES; side++) {
        vec4 clip = position(side);
        float z = clip.z + offset * clip.w;
        // GL applies polygon offset after clipping, so the offset must not move a vertex out of the clip volume.
        bool is_inside = parameters.clips_depth && clip.z >= 0.0 && clip.z <= clip.w;
        assembled[side][POSITION].z = floatBitsToUint(is_inside ? clamp(z, 0.0, clip.w) : z);
    }
}
#endif

#if WIDE
// Where one of the six corners of a wide line lies: at its start (0) or its end (1), and half a width to either side.
// The two triangles have a negative area if the second axis is counter-clockwise from the first.
vec2 in_rectangle(uint corner) {
    return vec2((0x2cu >> corner) & 1u, float((0x32u >> corner) & 1u) - 0.5);
}

// Sets `vertex` to one of the six corners of the two triangles that make up the wide line between two vertices of
// `assembled`. Returns false if the line is wholly clipped or has no length.
bool widen(int from, int to, uint corner) {
    const float NEAREST = 1e-5;
    vec4 a = position(from), b = position(to);
    // The line is clipped where it would pass behind the eye, and at the near plane.
    vec2 kept = vec2(0.0, 1.0);
    for (int side = 0; side < (parameters.clips_depth ? 2 : 1); side++) {
        vec2 inside = side == 0 ? vec2(a.w, b.w) - NEAREST : vec2(a.z, b.z);
        float crossing = inside.x / (inside.x - inside.y);
        kept.x = inside.x >= 0.0 ? kept.x : inside.y < 0.0 ? 2.0 : max(kept.x, crossing);
        kept.y = inside.y >= 0.0 ? kept.y : min(kept.y, crossing);
    }
    vec4 start = mix(a, b, kept.x), stop = mix(a, b, kept.y);
    vec2 first = in_window(start), along = in_window(stop) - first;
    if (!(kept.x < kept.y) || along == vec2(0.0)) {
        return false;
    }

    float on_screen = in_rectangle(corner).x;
    vec2 across = normalize(vec2(-along.y, along.x));
    if (!parameters.lines_are_rectangles) {
        bool is_steep = abs(along.y) > abs(along.x);
        vec2 end = first + on_screen * along;
        float span = is_steep ? along.y : along.x;
        float moved = (pixel_edge(is_steep ? end.yx : end, sign(span)) - (is_steep ? first.y : first.x)) / span;
        // Moving an end to a pixel's edge may extend the line, but must not take it past its vanishing point.
        on_screen = mix(stop.w, start.w, moved) > 0.0 ? moved : on_screen;
        across = is_steep ? vec2(1.0, 0.0) : vec2(0.0, 1.0);
    }
    float in_clip = mix(kept.x, kept.y, on_screen * start.w / mix(stop.w, start.w, on_screen));
    for (int slot = 0; slot < SLOTS; slot++) {
        float weight = KINDS[slot] == 0 ? in_clip : mix(kept.x, kept.y, on_screen);
        vec4 own = uintBitsToFloat(assembled[from][slot]);
        vertex[slot] = floatBitsToUint(own + (uintBitsToFloat(assembled[to][slot]) - own) * weight);
    }
    vec4 clip = uintBitsToFloat(vertex[POSITION]);
#if TWO_MODES
    // The triangles face as their polygon does, so that the device chooses the right stencil state.
    across *= (along.x * across.y < along.y * across.x) == (area > 0.0) ? 1.0 : -1.0;
#endif
    clip.xy += across * in_rectangle(corner).y * parameters.line_width / parameters.viewport_half_size * clip.w;
    vertex[POSITION] = floatBitsToUint(clip);
    return true;
}
#endif

#if TWO_MODES
const int FILL = 0, LINE = 1;

// `face` is 0 for the front and 1 for the back. TWO_MODES is `TwoModes::bits`.
int mode_of(int face) {
    return TWO_MODES >> 2 * face & 3;
}

bool is_offset(int face) {
    return (TWO_MODES >> 4 + face & 1) != 0;
}

// Sets `vertex` to a corner of the square that stands for a point. Returns false if the point is clipped.
bool square(int side, uint corner) {
    vertex = assembled[side];
    vec4 clip = position(side);
    bool is_inside = max(abs(clip.x), abs(clip.y)) <= clip.w;
    float size = vertex[BUILTINS].x == 0u ? parameters.point_size : uintBitsToFloat(vertex[BUILTINS].x);
    vec2 offset = (in_rectangle(corner) - vec2(0.5, 0.0)) * vec2(1.0, area > 0.0 ? -1.0 : 1.0);
    clip.xy += offset * max(size, 1.0) / parameters.viewport_half_size * clip.w;
    vertex[POSITION] = floatBitsToUint(clip);
    return is_inside;
}

// Sets `vertex` to a corner of one part of a polygon in this mode. Returns whether that is drawn.
bool shape_part(int mode, int part, uint corner) {
    if (mode != FILL) {
        return !hides(part) && (mode == LINE ? widen(part, (part + 1) % SIDES, corner) : square(part, corner));
    }
    // The first part is the whole polygon. A quad is cut through its provoking vertex, as when both faces are filled.
    uint sides = SIDES == 4 && parameters.last_vertex_provokes ? 0x321310u : 0x320210u;
    vertex = assembled[int(sides >> 4u * corner & 3u) % SIDES];
    return part == 0 && (SIDES == 4 || corner < 3u);
}
#endif

#if CONNECTED && STIPPLED
// Returns the earliest primitive that must be measured to find the stipple counter at the start of primitive `own`.
uint first_measured(uint own) {
#if HAS_COUNTS
    uint number = invocation.y * max_primitives() + own;
    next_counter = counters[number / segment_length()];
    return own - min(number % segment_length(), own);
#else
    return find(own) ? own - first_corner / LIST_STRIDE : own;
#endif
}
#endif

bool is_culled_by_distance() {
    uint common_bits = ~HIDES_EDGE;
    for (int side = 0; side < SIDES; side++) {
        common_bits &= assembled[side][BUILTINS].w;
    }
    return common_bits != 0u;
}

void main() {
    // `Parameters::take_vertex_start` explains this use of the device's first instance.
    if (parameters.instances == 1u) {
        vertex_start = invocation.y;
        invocation.y = 0u;
    }
#if BATCHED
    uint chosen = order[invocation.x / PART_VERTICES], in_instance = parameters.invocations / parameters.instances;
    invocation = uvec2(chosen % in_instance * PART_VERTICES + invocation.x % PART_VERTICES, chosen / in_instance);
#endif
    uint corner = invocation.x % PART_VERTICES, primitive = invocation.x / (PART_VERTICES * PARTS);
    uint own = primitive / MAX_PRIMITIVES;
    int part = int(invocation.x / PART_VERTICES % PARTS);
    int provoking = provoking_side();
    wanted = primitive % MAX_PRIMITIVES;
#if CONNECTED && STIPPLED
    for (uint number = first_measured(own); number <= own; number++) {
        reset_assembly();
        shade(number, invocation.y);
    }
#else
    shade(own, invocation.y);
#endif

    bool is_front = true, is_visible = produced > wanted && (TWO_MODES != 0 || !hides(part)) && !is_culled_by_distance();
#if SIDES >= 3
    if (is_visible) {
        find_plane();
    }
    is_front = (area > 0.0) == parameters.positive_area_is_front;
    is_visible = is_visible && (parameters.culled_faces & (is_front ? 1u : 2u)) == 0u;
#if TWO_MODES
    int face = is_front ? 0 : 1;
    if (is_offset(face)) {
        offset_depth();
    }
#else
    if (PARTS > 1u) {
        offset_depth();
    }
#endif
#endif
    uint layer_and_viewport = assembled[provoking][BUILTINS].y;
    is_visible = is_visible && (parameters.layer == ALL || parameters.layer == layer_and_viewport % 0x10000u);
    is_visible = is_visible && (parameters.viewports >> (layer_and_viewport >> 16) % 16u & 1u) != 0u;
#if TWO_MODES
    is_visible = is_visible && shape_part(mode_of(face), part, corner);
#elif WIDE
    is_visible = is_visible && widen(part, (part + 1) % SIDES, corner);
#elif SMOOTH
    is_visible = is_visible && enlarge(corner);
#else
    vertex = assembled[(part + int(corner)) % SIDES];
#endif
    uint own_size = vertex[BUILTINS].x;
    for (int slot = 0; slot < SLOTS; slot++) {
        vertex[slot] = KINDS[slot] == 2 ? assembled[provoking][slot] : vertex[slot];
    }
    vertex[BUILTINS].xw = uvec2(own_size == 0u ? floatBitsToUint(parameters.point_size) : own_size, is_front);
#if STIPPLED && TWO_MODES
    vertex[BUILTINS].x = mode_of(face) == LINE ? stipple_of(part) : NO_STIPPLE;
#elif STIPPLED
    vertex[BUILTINS].x = stipple_of(part);
#endif
    if (!is_visible) {
        vertex[POSITION] = floatBitsToUint(vec4(1e6, 1e6, 2.0, 1.0));
    }
    rasterise();
}
