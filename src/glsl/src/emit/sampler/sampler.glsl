// A sampler in software, for one type of texture: OpenGL 4.6, sections 8.14 (minification), 8.15 (magnification) and
// 8.23 (depth comparison). The Vulkan sampler under it reads the nearest texel of an explicit level and does nothing
// else but wrap, so every texel is read at its centre and the filtering is done here.

// `at` holds the coordinates and, in w, the layer. The last three are the fields of `SamplerParameters`.
#define LOOKUP SAMPLER image, vec4 at, vec3 offset, float reference, uvec4 modes, vec4 lods, uvec4 border
#define FORWARD image, at, offset, reference, modes, lods, border

// Hardware keeps 8 bits of a filter weight. Programs rely on that to read packed data unchanged at texel centres
// through a linear filter, although their coordinates are a rounding error away from the centre.
vec3 snapped(vec3 position) {
    return floor(position * 256.0 + 0.5) / 256.0;
}

#if COMPARES
float compared(float reference, float depth, uvec4 modes) {
    reference = (modes.x & FIXED_POINT_DEPTH) != 0u ? clamp(reference, 0.0, 1.0) : reference;
    // The number of a comparison has a bit each for less, equal and greater.
    return float(modes.y >> (reference < depth ? 0 : reference == depth ? 1 : 2) & 1u);
}
#endif

TEXEL read_texel(LOOKUP, vec3 index, vec3 size, float level) {
    // On a cube map, a texel past the edge of the face lies in the direction of its neighbour on the next face.
    bool stays_inside = CUBE == 1 && (modes.x & SEPARATE_FACES) != 0u;
    vec3 centre = centre_of(at, stays_inside ? clamp(index, vec3(0.0), size - 1.0) : index, size);
#if LEGACY
    if (is_atlas(modes)) {
        centre = centre_in_atlas(image, at, modes, wrapped(index, modes, size), level);
        level = 0.0;
    }
#endif
    TEXEL texel = textureLod(image, COORDINATES(centre, at.w), level);
    texel = has_border_color(index, size, modes) ? FROM_BITS(border) : texel;
#if COMPARES
    texel = vec4(compared(reference, texel.r, modes));
#endif
    return texel;
}

#if FILTERS
// A texel with no weight is left out, so that an infinity or a NaN in it does not spread. Equal texels give their
// own value without rounding, as they do between the copies of a texture's only row.
vec4 blend(vec4 first, vec4 second, float weight) {
    return weight == 0.0 ? first : mix(first * (1.0 - weight) + second * weight, first, equal(first, second));
}

vec4 filter_square(LOOKUP, vec3 corner, vec3 weights, vec3 size, float level) {
#if CUBE
    vec3 across = major_axis(at.xyz).zxy, up = major_axis(at.xyz).yzx;
#else
    vec3 across = vec3(1, 0, 0), up = vec3(0, 1, 0);
#endif
    float weight = dot(weights, across);
    vec4 row = blend(read_texel(FORWARD, corner, size, level), read_texel(FORWARD, corner + across, size, level), weight);
#if AXES > 1
    corner += up;
    vec4 next = blend(read_texel(FORWARD, corner, size, level), read_texel(FORWARD, corner + across, size, level), weight);
    row = blend(row, next, dot(weights, up));
#endif
    return row;
}
#endif

TEXEL sample_level(LOOKUP, float level, bool is_linear) {
    vec3 size = size_of(image, modes, level), position = position_of(at, offset, modes, size);
#if FILTERS
    if (is_linear) {
        position = snapped(position - 0.5);
        vec3 corner = floor(position), weights = position - corner;
        vec4 texel = filter_square(FORWARD, corner, weights, size, level);
#if AXES == 3 && !CUBE
        texel = blend(texel, filter_square(FORWARD, corner + vec3(0, 0, 1), weights, size, level), weights.z);
#endif
        return texel;
    }
#endif
    return read_texel(FORWARD, nearest_index(position, modes, size), size, level);
}

// The level of detail before any bias, from the derivatives of the coordinates (equations 8.7 and 8.8).
float base_lod(SAMPLER image, vec4 at, uvec4 modes, vec3 dx, vec3 dy) {
#if CUBE
    vec3 major = major_axis(at.xyz);
    float depth = dot(at.xyz, major);
    dx = (dx - at.xyz * dot(dx, major) / depth) * 0.5 / depth;
    dy = (dy - at.xyz * dot(dy, major) / depth) * 0.5 / depth;
#endif
    vec3 size = size_of(image, modes, 0.0);
    return 0.5 * log2(max(max(dot(dx * size, dx * size), dot(dy * size, dy * size)), 1e-30));
}

// What `textureQueryLod` gives: the level that is read, with a fraction between two, and the biased level of detail.
vec2 query_lod(uvec4 modes, vec4 lods, float lod) {
    float biased = lod + lods.x, level = clamp(clamp(biased, lods.y, lods.z), 0.0, lods.w);
    return vec2((modes.x & LINEAR_MIPMAP) != 0u ? level : ceil(level + 0.5) - 1.0, biased);
}

TEXEL sample_at_lod(LOOKUP, float lod) {
    vec2 query = query_lod(modes, lods, lod);
    bool is_magnified = clamp(query.y, lods.y, lods.z) <= 0.0;
    bool is_linear = (modes.x & (is_magnified ? LINEAR_MAGNIFY : LINEAR_MINIFY)) != 0u;
#if FILTERS
    // One loop serves both levels, since drivers copy this function into every lookup.
    float level = floor(query.x), weight = query.x - level;
    vec4 texel = vec4(0.0);
    for (float upper = 0.0; upper <= ceil(weight); upper++) {
        texel += sample_level(FORWARD, level + upper, is_linear) * (upper == 0.0 ? 1.0 - weight : weight);
    }
    return texel;
#else
    return sample_level(FORWARD, query.x, is_linear);
#endif
}

#if GATHERS
#define GATHER(component) textureGather(image, COORDINATES(centre, at.w), component)

TEXEL gather(LOOKUP, int component) {
    vec3 size = size_of(image, modes, 0.0), corner = floor(snapped(position_of(at, offset, modes, size) - 0.5));
#if LEGACY
    if (is_atlas(modes)) {
        TEXEL texels;
        for (int lane = 0; lane < 4; lane++) {
            vec3 toward = image_axes(at) * vec2(lane == 1 || lane == 2 ? 1 : -1, lane < 2 ? 1 : -1);
            texels[lane] = read_texel(FORWARD, corner + max(toward, 0.0), size, 0.0)[component];
        }
        return texels;
    }
#endif
    // At the point where the four texels meet, the device cannot round to another four.
    vec3 centre = CUBE == 1 ? at.xyz : (corner + 1.0) / size;
    TEXEL texels = component == 0 ? GATHER(0) : component == 1 ? GATHER(1) : component == 2 ? GATHER(2) : GATHER(3);
    for (int lane = 0; lane < 4; lane++) {
#if !CUBE
        vec3 index = corner + vec3(lane == 1 || lane == 2, lane < 2, 0);
        texels[lane] = has_border_color(index, size, modes) ? FROM_BITS(border)[component] : texels[lane];
#endif
#if COMPARES
        texels[lane] = compared(reference, texels[lane], modes);
#endif
    }
    return texels;
}
#endif

#if GATHERS && FILTERS && !CUBE
// The common case: one level, linear filters and no border. Drivers drop the gather of a channel that is not used.
vec4 bilinear(SAMPLER image, vec4 at, vec3 offset) {
    vec3 size = size_of(image, uvec4(0), 0.0), position = snapped(position_of(at, offset, uvec4(0), size) - 0.5);
    vec3 corner = floor(position), weights = position - corner, centre = (corner + 1.0) / size;
    mat4 texels = transpose(mat4(GATHER(0), GATHER(1), GATHER(2), GATHER(3)));
    return blend(blend(texels[3], texels[2], weights.x), blend(texels[0], texels[1], weights.x), weights.y);
}
#endif

void main() {}
