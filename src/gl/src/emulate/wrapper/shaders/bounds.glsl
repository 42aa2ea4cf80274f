// The `main` of a compute wrapper that finds where each part of a draw may be rasterised, so that the parts can be
// sorted into batches. There is one invocation for each part that draw.glsl would draw, numbered across the instances.
//
// A part gets three words: its first column and row, the column and row after its last, and its layer.
layout(std430) writeonly buffer Bounds { uint bounds[]; };

// How far from its vertices a part may cover a pixel's centre. An eighth of a pixel allows for the rounding of vertices,
// which Vulkan keeps to at least four fractional bits.
float reach(int part) {
#if PART_VERTICES == 1u
    uint own_size = assembled[part][BUILTINS].x;
    return max(own_size == 0u ? parameters.point_size : uintBitsToFloat(own_size), 1.0) / 2.0 + 1.0;
#elif PART_VERTICES == 3u
    return 0.125;
#else
    return parameters.line_width + 1.0;
#endif
}

uint pack(vec2 pixel) {
    uvec2 clamped = uvec2(clamp(pixel, 0.0, 65535.0));
    return clamped.x | clamped.y << 16;
}

void main() {
    uint id = invocation.x + invocation.y * ROW_SIZE, in_instance = parameters.invocations / parameters.instances;
    if (id >= parameters.invocations) {
        return;
    }
    uint primitive = id % in_instance / PARTS;
    int part = int(id % PARTS);
    wanted = primitive % MAX_PRIMITIVES;
    shade(primitive / MAX_PRIMITIVES, id / in_instance);

    vec2 low = vec2(1e9), high = vec2(-1e9);
    bool is_behind = true, is_bounded = true;
    for (int corner = 0; corner < (PART_VERTICES == 6u ? 2 : int(PART_VERTICES)); corner++) {
        vec4 clip = position((part + corner) % SIDES);
        vec2 window = in_window(clip);
        // Far from the viewport, clipping is too inexact for the vertices to bound the part.
        is_bounded = is_bounded && clip.w > 0.0 && all(lessThan(abs(window), vec2(65536.0)));
        is_behind = is_behind && clip.w < 0.0;
        low = min(low, window);
        high = max(high, window);
    }
    bool is_visible = produced > wanted && !hides(part) && !is_behind;
    bounds[3u * id] = is_bounded ? pack(ceil(low - reach(part) - 0.5)) : 0u;
    bounds[3u * id + 1u] = !is_visible ? 0u : is_bounded ? pack(floor(high + reach(part) + 0.5)) : 0xffffffffu;
    bounds[3u * id + 2u] = assembled[provoking_side()][BUILTINS].y % 0x10000u;
}
