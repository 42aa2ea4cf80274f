// The fragment wrapper. It emulates depth clamping, line stipple, alpha to coverage, alpha to one, logic ops, blending
// and colour write masks. The compiler calls its functions after the program's fragment shader, as
// `tuff_glsl::Wrapping` describes. Factors, operations and kinds of number are numbered as in the wire's enums.
uvec4 source, second, destination;
int location, sample_index;
float depth;
vec4 pixel;
uint stipple;
bool is_gap;

const uint UNORM = 0u, SNORM = 1u, SINT = 3u, FLOAT = 4u, UNSIGNED_FLOAT = 5u;
// Operations 0 to 15 are the logic ops. Then come ordinary blending, and the advanced blend equations.
const uint BLENDS = 16u, ADVANCED = 17u;

void to_window() {
    depth = parameters.depth_near + (parameters.depth_far - parameters.depth_near) * depth;
    depth += polygon_offset(vec2(dFdx(depth), dFdy(depth)), depth);
}

void clamp_depth() {
    float near = parameters.depth_near, far = parameters.depth_far;
    depth = clamp(depth, min(near, far), max(near, far));
}

// Sets `is_gap` if the fragment lies in a gap of the pattern. `stipple` is the result of `stipple_of` in outputs.glsl.
void stipple_line() {
    uint major = uint((stipple & 2u) == 0u ? pixel.x : pixel.y);
    uint counter = (stipple >> 2) + ((stipple & 1u) == 0u ? major : stipple_margin() - major);
    is_gap = stipple != NO_STIPPLE && (parameters.stipple_pattern >> counter / parameters.stipple_factor % 16u & 1u) == 0u;
}

vec4 in_range(vec4 color, uint kind) {
    return kind >= FLOAT ? color : clamp(color, kind == SNORM ? -1.0 : 0.0, 1.0);
}

// Clamps a colour to the range of GL's format. The attachment does not do so itself if it has a wider format.
uvec4 stored(vec4 color, uint kind) {
    return floatBitsToUint(kind == UNSIGNED_FLOAT ? max(color, 0.0) : in_range(color, kind));
}

vec4 factor(uint which, vec4 s, vec4 s1, vec4 d, vec4 c) {
    if (which == 14u) {
        return vec4(vec3(min(s.a, 1.0 - d.a)), 1.0);
    }
    // The factors other than SRC_ALPHA_SATURATE come in pairs: a value, and one minus that value.
    uint number = which > 14u ? which - 1u : which;
    vec4 value = vec4(0.0);
    switch (number / 2u) {
    case 1u: value = s; break;
    case 2u: value = d; break;
    case 3u: value = s.aaaa; break;
    case 4u: value = d.aaaa; break;
    case 5u: value = c; break;
    case 6u: value = c.aaaa; break;
    case 7u: value = s1; break;
    case 8u: value = s1.aaaa; break;
    }
    return number % 2u == 0u ? value : 1.0 - value;
}

vec4 blend(uvec4 equation, uint kind) {
    vec4 s = in_range(uintBitsToFloat(source), kind), s1 = in_range(uintBitsToFloat(second), kind);
    vec4 d = uintBitsToFloat(destination), c = in_range(parameters.blend_color, kind);
    // A term with the factor ZERO is left out: it may hold an infinity, or a destination that was never read.
    vec4 new = equation.x == 0u ? vec4(0.0) : s * factor(equation.x, s, s1, d, c);
    vec4 old = equation.y == 0u ? vec4(0.0) : d * factor(equation.y, s, s1, d, c);
    switch (equation.z) {
    case 0u: return new + old;
    case 1u: return new - old;
    case 2u: return old - new;
    case 3u: return min(s, d);
    default: return max(s, d);
    }
}

// The number of a logic op is its truth table.
uvec4 logic(uint op, uvec4 s, uvec4 d) {
    uvec4 table = ((uvec4(op) >> uvec4(0, 1, 2, 3)) & 1u) * 0xffffffffu;
    return (table.x & s & d) | (table.y & s & ~d) | (table.z & ~s & d) | (table.w & ~s & ~d);
}

void apply_operation(uvec4 target) {
    uint kind = target.y;
    if (target.z >= ADVANCED) {
        vec4 old = uintBitsToFloat(destination);
        old.a = (target.w & 1u) != 0u ? old.a : 1.0;
        source = stored(blend_advanced(target.z - ADVANCED, in_range(uintBitsToFloat(source), kind), old), kind);
        return;
    }
    if (target.z == BLENDS) {
        vec4 color = blend(parameters.equations[2 * location], kind);
        vec4 alpha = blend(parameters.equations[2 * location + 1], kind);
        source = stored(vec4(color.rgb, alpha.a), kind);
        return;
    }
    bool is_signed = kind == SNORM || kind == SINT, is_normalized = kind <= SNORM;
    uvec4 unused = 32u - max((uvec4(target.x) >> uvec4(0, 8, 16, 24)) & 0xffu, 2u - uint(!is_signed));
    vec4 scale = vec4(uvec4(0xffffffffu) >> (unused + uint(is_signed)));
    uvec4 s = source, d = destination;
    if (is_normalized) {
        s = uvec4(ivec4(roundEven(in_range(uintBitsToFloat(s), kind) * scale)));
        d = uvec4(ivec4(roundEven(uintBitsToFloat(d) * scale)));
    }
    uvec4 high = logic(target.z, s, d) << unused;
    source = is_signed ? uvec4(ivec4(high) >> unused) : high >> unused;
    if (is_normalized) {
        source = floatBitsToUint(vec4(ivec4(source)) / scale);
    }
}

void combine() {
    uvec4 target = parameters.targets[location];
    float coverage = uintBitsToFloat(source.a) * float(parameters.covered_samples);
    if (location == 0 && parameters.covered_samples != 0u && coverage < float(sample_index) + 0.5) {
        discard;
    }
    if (parameters.alpha_is_one && (target.y <= SNORM || target.y >= FLOAT)) {
        source.a = second.a = floatBitsToUint(1.0);
    }
    apply_operation(target);
    uvec4 kept = (uvec4(target.w) >> uvec4(1, 2, 3, 4) & 1u) * 0xffffffffu;
    source = source & ~kept | destination & kept;
}

void main() {
    to_window();
    clamp_depth();
    stipple_line();
    cover_polygon();
    combine();
}
