uniform uvec4 indices; // Bytes in one, their count, whether one of them restarts, and which.
uniform uvec4 rule;

void convert(uint element) {
    uint index = load(job.x + rewritten_from(rule, element, indices.y, job.z) * indices.x, indices.x);
    destination[job.y + element] = indices.z != 0u && index == indices.w ? 0xffffffffu : index;
}
