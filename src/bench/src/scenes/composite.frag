// A shader pack's full-screen pass. Like real ones it passes a structure about, indexes a local array with a variable,
// inverts a matrix for each pixel and marches through noise.
uniform sampler2D albedo, normals, light, depth, shadow, previous;
uniform mat4 projection;
uniform vec4 fog;
in vec2 screen;
out vec4 result;

const int TAPS = 12;
const vec2 KERNEL[TAPS] = vec2[](
    vec2(0.2, 0.0), vec2(-0.26, 0.24), vec2(0.04, -0.45), vec2(0.33, 0.43), vec2(-0.6, -0.11), vec2(0.57, -0.36),
    vec2(-0.19, 0.71), vec2(-0.36, -0.7), vec2(0.79, 0.29), vec2(-0.82, 0.34), vec2(0.4, -0.85), vec2(0.29, 0.93));

struct Pixel {
    vec3 albedo, normal, position;
    float cloud_cover[8];
};

float turbulence(vec3 point) {
    float total = 0.0, amplitude = 0.5;
    for (int octave = 0; octave < 5; octave++) {
        total += amplitude * cos(point.y + sin(point.x + point.z));
        point *= 1.7;
        amplitude /= 2.0;
    }
    return total;
}

Pixel read_pixel() {
    Pixel pixel;
    pixel.albedo = texture(albedo, screen).rgb;
    pixel.normal = normalize(0.1 + texture(normals, screen).xyz);
    vec4 position = inverse(projection) * vec4(screen, textureLod(depth, screen, 0.0).r, 1.0);
    pixel.position = position.xyz / position.w;
    for (int layer = 0; layer < 8; layer++) pixel.cloud_cover[layer] = (1.0 + turbulence(vec3(screen, layer))) / 2.0;
    return pixel;
}

float sunlight(Pixel pixel) {
    float total = 0.0;
    for (int tap = 0; tap < TAPS; tap++) {
        float occluder = texture(shadow, pixel.position.xy + 0.004 * KERNEL[tap]).r;
        total += smoothstep(-2.0, 2.0, occluder - pixel.position.z);
    }
    return total / float(TAPS);
}

void add_clouds(Pixel pixel, inout vec3 color) {
    for (int stride = 0; stride < 24; stride++) {
        float cover = pixel.cloud_cover[int(float(stride) + 3.0 * screen.y) & 7];
        color = mix(color, fog.rgb, 0.01 * cover * abs(turbulence(vec3(3.0 * screen, float(stride) / 10.0))));
    }
}

vec3 bloom() {
    vec3 total = vec3(0.0);
    for (int tap = 0; tap < TAPS; tap++) total += textureLod(previous, screen + 0.01 * KERNEL[tap], 2.0).rgb;
    return 0.02 * total;
}

void main() {
    Pixel pixel = read_pixel();
    vec3 color = pixel.albedo * texture(light, screen).rgb * (0.3 + sunlight(pixel)) * (1.0 + pixel.normal.z) / 2.0;
    add_clouds(pixel, color);
    result = vec4(color + bloom(), 1.0);
}
