// Part of the vertex wrappers that rasterise, measure a stipple or find bounds. Its `produce` keeps the primitive
// numbered `wanted`, of those that the program outputs, in `assembled`, and advances the stipple counter up to it.
uvec4 assembled[SIDES][SLOTS];
uint wanted;

vec4 position(int side) {
    return uintBitsToFloat(assembled[side][POSITION]);
}

bool hides(int part) {
    return (assembled[part][BUILTINS].w & HIDES_EDGE) != 0u;
}

// The vertex of `assembled` that gives the primitive its flat outputs, its layer and its viewport.
int provoking_side() {
    return parameters.last_vertex_provokes && !(CONNECTED == 1 && SIDES == 3) ? SIDES - 1 : 0;
}

vec2 in_window(vec4 clip) {
    return clip.xy / clip.w * parameters.viewport_half_size + parameters.viewport_centre;
}

// The pixel edge at which a line starts or stops along its major axis, which is x here. By the diamond-exit rule
// (OpenGL 4.6, section 14.5.1), a line draws a pixel if it leaves that pixel's diamond.
float pixel_edge(vec2 end, float direction) {
    vec2 from_centre = abs(fract(end) - 0.5);
    bool in_diamond = from_centre.x + from_centre.y < 0.5;
    return floor(in_diamond ? floor(end.x) + 1.0 - 0.25 * direction : end.x + 0.5);
}

#if STIPPLED
// The stipple counter at the start and at the end of `assembled`, and whether any primitive has reset the counter.
uint counter, next_counter = 0u;
bool has_reset = false;

// Describes one line of the primitive: the `pixel_edge` of each end, whether its major axis is y, and whether it runs
// backwards. GL leaves the counter of a clipped line undefined, so ends far outside the window need only keep their
// order.
ivec4 line_pixels(int part) {
    vec4 a = position(part), b = position((part + 1) % SIDES);
    vec2 along = (b.xy * a.w - a.xy * b.w) * parameters.viewport_half_size;
    bool is_steep = abs(along.y) > abs(along.x);
    float direction = (is_steep ? along.y : along.x) < 0.0 ? -1.0 : 1.0;
    ivec2 edges;
    for (int end = 0; end < 2; end++) {
        vec4 clip = end == 0 ? a : b;
        vec2 window = clamp(in_window(vec4(clip.xyz, max(clip.w, 1e-20))), -1e6, 1e6);
        edges[end] = int(pixel_edge(is_steep ? window.yx : window, direction));
    }
    return ivec4(edges, is_steep, direction < 0.0);
}

uint counter_at(int part) {
    uint sum = counter;
    for (int earlier = 0; earlier < part; earlier++) {
        ivec4 line = line_pixels(earlier);
        sum += hides(earlier) ? 0u : uint(abs(line.y - line.x));
    }
    return sum % stipple_period();
}

// Packs what the fragment wrapper needs to stipple a line. Bit 0 is set if the line runs backwards, and bit 1 if its
// major axis is y. The other bits are the stipple counter at pixel 0 of that axis.
uint stipple_of(int part) {
    ivec4 line = line_pixels(part);
    uint at_zero = counter_at(part) + stipple_margin() + uint(line.w == 0 ? -line.x : line.x - 1);
    return at_zero % stipple_period() << 2 | uint(line.z << 1 | line.w);
}
#endif

void produce() {
    if (produced > wanted) {
        return;
    }
    for (int side = 0; side < SIDES; side++) {
        assembled[side] = recent[in_order(side)];
    }
#if STIPPLED
#if CONNECTED
    bool continues_strip = first_corner > 0u;
#else
    bool continues_strip = SIDES == 2 && in_strip > 2u;
#endif
    has_reset = has_reset || !continues_strip;
    counter = continues_strip ? next_counter : 0u;
    next_counter = counter_at(int(PARTS));
#endif
}

// Resets primitive assembly, before the program runs on another input primitive.
void reset_assembly() {
    in_strip = emitted = produced = 0u;
}

#if HAS_COUNTS
// The number of primitives in each of the SEGMENTS into which stipple.glsl divides a draw.
uint segment_length() {
    return (max_primitives() * parameters.instances + SEGMENTS - 1u) / SEGMENTS;
}
#endif
