uniform uvec4 indices; // Bytes in one, their count, whether one of them restarts, and which.
// 0 to keep or close a loop, 1 for quads, 2 for a fan, 3 for a list; the advance or rotation; four bits a corner, for
// even and for odd primitives. A list's corners count from -2, and it has their number above its advance.
uniform uvec4 rule;

void convert(uint element) {
    uint position = element % indices.y;
    if (rule.x == 1u) {
        position = element / 6u * rule.y + ((rule.z >> (element % 6u * 4u)) & 15u);
    } else if (rule.x == 2u) {
        uint corner = (element + rule.y) % 3u;
        position = corner == 2u ? 0u : element / 3u + 1u + corner;
    } else if (rule.x == 3u) {
        uint corners = rule.y >> 8, primitive = element / corners;
        uint corner = ((primitive % 2u == 0u ? rule.z : rule.w) >> (element % corners * 4u)) & 15u;
        if (corner == 8u && primitive == job.z / corners - 1u) {
            corner = 7u;
        }
        position = primitive * (rule.y & 255u) + corner;
        position = position == 0u ? 1u : (position - 2u) % indices.y;
    }
    uint index = load(job.x + position * indices.x, indices.x);
    destination[job.y + element] = indices.z != 0u && index == indices.w ? 0xffffffffu : index;
}
