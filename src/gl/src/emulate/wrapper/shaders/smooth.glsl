// The vertex wrapper's part of antialiased polygons (OpenGL 4.6, section 14.6.3). It moves each corner outwards, so that
// every pixel that the polygon touches gets a fragment, and passes on the distances from which coverage.glsl works.
//
// All of it is done in clip coordinates without dividing by w, so it holds for corners that are behind the eye.

// The vertex's distance inside each edge in pixels, multiplied by w, which makes it linear in clip coordinates.
vec4 edges;

// More than half the diagonal of a pixel.
const float MARGIN = 0.75;
// A polygon that is thinner than this, in pixels, would round to no coverage.
const float THINNEST = 1.0 / 512.0;

// The line through two vertices, scaled so that its product with a third's x, y and w is as in `edges`. That is positive
// on its left.
vec3 line_through(int from, int to) {
    vec3 line = cross(position(from).xyw, position(to).xyw);
    return line / max(length(line.xy / parameters.viewport_half_size), 1e-30);
}

// How far a vertex lies to the left of the edge that ends at the vertex before it.
float turn_before(int side) {
    return dot(line_through((side + SIDES - 2) % SIDES, (side + SIDES - 1) % SIDES), position(side).xyw);
}

// Sets `vertex` and `edges` for one corner of the polygon's triangles. Returns whether that triangle is drawn.
bool enlarge(uint corner) {
    // The polygon's vertices, four bits each, and the place of this corner among them.
    uint ring = 0x210u, count = 3u, own = corner % 3u;
#if SIDES == 4
    // A quad is cut through its provoking vertex. Unless it is convex, each half is a polygon of its own.
    ring = (parameters.last_vertex_provokes ? 0x321310u : 0x320210u) >> corner / 3u * 12u;
    vec4 turns = vec4(turn_before(0), turn_before(1), turn_before(2), turn_before(3));
    turns /= abs(vec4(position(0).w, position(1).w, position(2).w, position(3).w));
    if (all(greaterThan(turns, vec4(THINNEST))) || all(lessThan(turns, vec4(-THINNEST)))) {
        own = ring >> 4u * own & 3u;
        ring = 0x3210u;
        count = 4u;
    }
#endif
    ivec3 sides = ivec3(uvec3(ring) >> 4u * ((own + uvec3(0u, 1u, count - 1u)) % count) & 3u);
    int here = sides.x, next = sides.y, previous = sides.z;
    vec4 a = position(here), b = position(next), c = position(previous);
    vec2 heights = vec2(dot(line_through(previous, here), b.xyw), dot(line_through(here, next), c.xyw));

    // The corner goes back along both its edges, until it is MARGIN outside each. Perspective may stretch that only so far,
    // or the corner would pass the polygon's horizon.
    vec2 back = MARGIN / max(abs(heights), 1e-20);
    vec2 weights = -back * a.w / max(1.0 - dot(back, a.w - vec2(b.w, c.w)), 0.25);
    vec2 on_screen = weights * vec2(b.w, c.w) / (a.w + dot(weights, vec2(b.w, c.w) - a.w));
    for (int slot = 0; slot < SLOTS; slot++) {
        vec2 weight = KINDS[slot] == 0 ? weights : on_screen;
        vec4 start = uintBitsToFloat(assembled[here][slot]);
        vec4 along_next = uintBitsToFloat(assembled[next][slot]) - start;
        vec4 along_previous = uintBitsToFloat(assembled[previous][slot]) - start;
        vertex[slot] = floatBitsToUint(start + weight.x * along_next + weight.y * along_previous);
    }

    vec3 moved = uintBitsToFloat(vertex[POSITION]).xyw * sign(heights.x);
    float thinnest = 1e30;
    for (uint edge = 0u; edge < 4u; edge++) {
        ivec3 ends = ivec3(uvec3(ring) >> 4u * ((edge + uvec3(0u, 1u, 2u)) % count) & 3u);
        vec3 line = line_through(ends.x, ends.y);
        edges[edge] = dot(line, moved);
        thinnest = min(thinnest, abs(dot(line, position(ends.z).xyw) / position(ends.z).w));
    }
    return thinnest > THINNEST;
}
