// Reads a SAMPLER of TEXELs through an affine map. SOURCE and OUTPUT are numbered as in `internal.rs`.
uniform SAMPLER source;
uniform vec4 to_x; // The map's first row, and the slice.
uniform vec4 to_y; // Its second row.
uniform vec4 picks; // The first sample, how many to average, and the stencil bit.

#if OUTPUT < 3
layout(location = 0) out TEXEL color;
#endif

TEXEL fetch(vec2 at) {
#if SOURCE == 0
    return textureLod(source, vec2(at.x / float(textureSize(source, 0).x), 0.0), 0.0);
#elif SOURCE == 1
    return textureLod(source, vec3(at / vec2(textureSize(source, 0).xy), 0.0), 0.0);
#elif SOURCE == 2
    return textureLod(source, vec3(at, to_x.w) / vec3(textureSize(source, 0)), 0.0);
#else
    ivec3 texel = ivec3(clamp(ivec2(at), ivec2(0), textureSize(source).xy - 1), 0);
    TEXEL value = texelFetch(source, texel, int(picks.x));
#if OUTPUT == 0
    for (int i = 1; i < int(picks.y); i++) {
        value += texelFetch(source, texel, i);
    }
    value /= picks.y;
#endif
    return value;
#endif
}

void main() {
    vec3 pixel = vec3(gl_FragCoord.xy, 1.0);
    TEXEL value = fetch(vec2(dot(to_x.xyz, pixel), dot(to_y.xyz, pixel)));
#if OUTPUT < 3
    color = value;
#elif OUTPUT == 3
    gl_FragDepth = value.x;
#else
    if ((value.x & uint(picks.z)) == 0u) {
        discard;
    }
#endif
}
