// Stands in for vertex pulling and for the program's stages, in a wrapper that draws the whole vertices which
// tessellated.glsl has recorded and the CPU has sorted.
layout(std430) readonly buffer Replayed { uvec4 slots[]; } replayed;

uvec2 invocation;
uint vertex_start;

void shade(uint primitive, uint instance) {
    for (int side = 0; side < SIDES; side++) {
        for (int slot = 0; slot < SLOTS; slot++) {
            vertex[slot] = replayed.slots[(int(primitive) * SIDES + side) * SLOTS + slot];
        }
        emit();
    }
}
