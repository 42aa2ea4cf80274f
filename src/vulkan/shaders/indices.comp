// Constants 1: bytes in an index, the input count, whether there is a restart index, and that index.
// Constants 2: the rule (0 keep or close a loop, 1 quads, 2 fan), its advance or rotation, and four bits a corner.
void convert(uint element) {
    uvec4 rule = constants[2];
    uint position = element % constants[1].y;
    if (rule.x == 1u) {
        position = element / 6u * rule.y + ((rule.z >> (element % 6u * 4u)) & 15u);
    } else if (rule.x == 2u) {
        uint corner = (element + rule.y) % 3u;
        position = corner == 2u ? 0u : element / 3u + 1u + corner;
    }
    uint index = load(constants[0].x + position * constants[1].x, constants[1].x);
    destination[constants[0].y + element] = constants[1].z != 0u && index == constants[1].w ? 0xffffffffu : index;
}
