// Reads a SAMPLER of TEXELs through an affine map. SOURCE and OUTPUT are numbered as in `internal.rs`.
uniform SAMPLER source;
// 0: the map's first row, and the slice. 1: its second row. 2: first sample, samples to average, stencil bit.
uniform vec4 constants[3];

#if OUTPUT < 3
layout(location = 0) out TEXEL color;
#endif

TEXEL fetch(vec2 at) {
#if SOURCE == 0
    return textureLod(source, vec2(at.x / float(textureSize(source, 0).x), 0.0), 0.0);
#elif SOURCE == 1
    return textureLod(source, vec3(at / vec2(textureSize(source, 0).xy), 0.0), 0.0);
#elif SOURCE == 2
    return textureLod(source, vec3(at, constants[0].w) / vec3(textureSize(source, 0)), 0.0);
#else
    ivec3 texel = ivec3(clamp(ivec2(at), ivec2(0), textureSize(source).xy - 1), 0);
    TEXEL value = texelFetch(source, texel, int(constants[2].x));
#if OUTPUT == 0
    for (int i = 1; i < int(constants[2].y); i++) {
        value += texelFetch(source, texel, i);
    }
    value /= constants[2].y;
#endif
    return value;
#endif
}

void main() {
    vec3 pixel = vec3(gl_FragCoord.xy, 1.0);
    TEXEL value = fetch(vec2(dot(constants[0].xyz, pixel), dot(constants[1].xyz, pixel)));
#if OUTPUT < 3
    color = value;
#elif OUTPUT == 3
    gl_FragDepth = value.x;
#else
    if ((value.x & uint(constants[2].z)) == 0u) {
        discard;
    }
#endif
}
