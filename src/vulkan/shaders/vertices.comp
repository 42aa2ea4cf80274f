uniform uvec4 format;
uniform uvec4 spacing; // The stride, and how often each element is repeated.

void convert(uint element) {
    for (uint lane = 0u; lane < format.y; lane++) {
        destination[job.y + element * format.y + lane] = decode(format, job.x + element / spacing.y * spacing.x, lane);
    }
}
