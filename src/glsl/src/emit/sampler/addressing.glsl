// The first part of the software sampler, which finds texels: OpenGL 4.6, sections 8.13 (cube maps) and 8.14.2 (wrapping).
//
// `library.rs` defines the macros that name the type, and the bits of `modes.x`. LEGACY adds the compatibility profile's
// `GL_CLAMP` and border texels. Every vector has three axes; those that the texture lacks have a size of 1, and drivers
// remove the work on them.

// Whether each axis has a mode, given its bit for S.
bvec3 per_axis(uvec4 modes, uint bit) {
    return bvec3(uvec3(modes.x) & uvec3(bit) << uvec3(0, 1, 2));
}

bool is_atlas(uvec4 modes) {
    return LEGACY == 1 && (modes.x & IN_ATLAS) != 0u;
}

vec3 size_of(SAMPLER image, uvec4 modes, float level) {
    if (is_atlas(modes)) {
        return vec3(max(uvec3(modes.z & 0xffffu, modes.z >> 16, modes.w & 0xffffu) >> uint(level), 1u));
    }
    return SIZE(textureSize(image, int(level)));
}

#if CUBE
// 1 on the axis of the face that a direction points at, and 0 on the others.
vec3 major_axis(vec3 direction) {
    vec3 reach = abs(direction);
    return reach.z >= max(reach.x, reach.y) ? vec3(0, 0, 1) : reach.y >= reach.x ? vec3(0, 1, 0) : vec3(1, 0, 0);
}
#endif

// The directions in which s and t grow. On a cube map they are those of the face (table 8.19).
mat2x3 image_axes(vec4 at) {
#if CUBE
    vec3 major = major_axis(at.xyz), face = major * sign(at.xyz);
    return mat2x3(major.y + face.z, 0.0, -face.x, 0.0, major.y - 1.0, face.y);
#else
    return mat2x3(1.0);
#endif
}

// The position of a lookup in texels. On a cube map it is measured along the two axes of the face.
vec3 position_of(vec4 at, vec3 offset, uvec4 modes, vec3 size) {
#if CUBE
    vec3 major = major_axis(at.xyz);
    return (at.xyz * (1.0 - major) / abs(dot(at.xyz, major)) * 0.5 + 0.5) * size;
#elif LEGACY
    return mix(at.xyz, clamp(at.xyz, 0.0, 1.0), per_axis(modes, CLAMP_S)) * size + offset;
#else
    return at.xyz * size + offset;
#endif
}

// The texel that a nearest filter reads.
vec3 nearest_index(vec3 position, uvec4 modes, vec3 size) {
#if CUBE
    position = min(position, size - 1.0);
#elif LEGACY
    position = mix(position, clamp(position, vec3(0.0), size - 1.0), per_axis(modes, CLAMP_S));
#endif
    return floor(position);
}

bool has_border_color(vec3 index, vec3 size, uvec4 modes) {
    bvec3 is_outside = notEqual(index, clamp(index, vec3(0.0), size - 1.0));
    return any(bvec3(uvec3(per_axis(modes, BORDER_S)) * uvec3(is_outside))) && !is_atlas(modes);
}

// The coordinates of a texel's centre, in an image of this size.
vec3 centre_of(vec4 at, vec3 index, vec3 size) {
#if CUBE
    return mix((index + 0.5) / size * 2.0 - 1.0, sign(at.xyz), bvec3(major_axis(at.xyz)));
#else
    return (index + 0.5) / size;
#endif
}

#if LEGACY
// Applies the wrap modes (table 8.20). An index of -1 or `size` is in the border.
vec3 wrapped(vec3 index, uvec4 modes, vec3 size) {
    bvec3 repeats = per_axis(modes, REPEAT_S), mirrors = per_axis(modes, MIRROR_S);
    vec3 period = size * (1.0 + vec3(mirrors)), first = size - period, border = vec3(per_axis(modes, BORDER_S));
    index = mix(index, index - period * floor((index - first + 0.5) / period), repeats);
    index = mix(index, max(index, -1.0 - index), mirrors);
    return clamp(index, -border, size - 1.0 + border);
}

// The coordinates in an atlas of a texel of one of its levels.
vec3 centre_in_atlas(SAMPLER image, vec4 at, uvec4 modes, vec3 index, float level) {
    vec3 start = vec3(1, AXES > 1, AXES > 2), whole = SIZE(textureSize(image, 0));
    for (float earlier = 0.0; earlier < level; earlier++) {
        start.x += size_of(image, modes, earlier).x + 2.0;
    }
#if CUBE
    // An axis of the cube may run against the face's, so the level is placed by its middle.
    vec3 margin = (whole - size_of(image, modes, level)) / 2.0;
    start = margin + image_axes(at) * (start - margin).xy;
#endif
    return centre_of(at, start + index, whole);
}

// `texelFetch`, whose indices are in `at`.
TEXEL fetch(SAMPLER image, vec4 at, uvec4 modes, float level) {
    if (is_atlas(modes)) {
        return textureLod(image, COORDINATES(centre_in_atlas(image, at, modes, at.xyz, level), at.w), 0.0);
    }
#if CUBE
    return TEXEL(0);
#else
    return texelFetch(image, INDICES(COORDINATES(at.xyz, at.w)), int(level));
#endif
}

int count_levels(SAMPLER image, uvec4 modes) {
    return is_atlas(modes) ? int(modes.w >> 16) : textureQueryLevels(image);
}
#endif
