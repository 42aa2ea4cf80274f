uniform uvec4 indices; // Bytes in one, their count, whether one of them restarts, and which.
uniform uvec4 rule; // 0 to keep or close a loop, 1 for quads, 2 for a fan; the advance or rotation; four bits a corner.

void convert(uint element) {
    uint position = element % indices.y;
    if (rule.x == 1u) {
        position = element / 6u * rule.y + ((rule.z >> (element % 6u * 4u)) & 15u);
    } else if (rule.x == 2u) {
        uint corner = (element + rule.y) % 3u;
        position = corner == 2u ? 0u : element / 3u + 1u + corner;
    }
    uint index = load(job.x + position * indices.x, indices.x);
    destination[job.y + element] = indices.z != 0u && index == indices.w ? 0xffffffffu : index;
}
