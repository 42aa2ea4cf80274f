// The `main` of the wrapper that follows tessellation. It counts the primitives of one vertex stream, and appends a record
// of each to a buffer for as long as they fit. `TessellatedRecords` in emulate/tessellation.rs describes a record.
layout(std430) buffer Records {
    uint count;
    uint words[];
} records;

const uint KEY_WORDS = 10u;
// The compiler adds this to the patch's number.
const uint SMALLEST_NORMAL = 0x800000u;

uvec4 order[INPUTS];
uint first_record;

void read_corners() {}

void produce() {
    uint record = atomicAdd(records.count, 1u);
    first_record = produced == 0u ? record : first_record;
    if (record >= parameters.feedback_room) {
        return;
    }
    uint start = record * (KEY_WORDS + uint(SIDES) * parameters.feedback_stride);
    records.words[start++] = order[0].w;
    records.words[start++] = order[0].z;
    for (int corner = 0; corner < 3; corner++) {
        records.words[start++] = order[corner % INPUTS].x;
        records.words[start++] = order[corner % INPUTS].y;
    }
    records.words[start++] = uint(ids.w);
    records.words[start++] = first_record;
    for (int side = 0; side < SIDES; side++, start += parameters.feedback_stride) {
#if RECORDED_TESSELLATION
        for (int word = 0; word < 4 * SLOTS; word++) {
            records.words[start + uint(word)] = recent[in_order(side)][word / 4][word % 4];
        }
#else
        for (int index = 0; index < FEEDBACK_OUTPUTS.length(); index++) {
            uvec4 recorded = FEEDBACK_OUTPUTS[index];
            for (uint lane = 0u; lane < recorded.y && recorded.z == parameters.feedback_buffer; lane++) {
                records.words[start + recorded.w + lane] = recent[in_order(side)][recorded.x][lane];
            }
        }
#endif
    }
}

void main() {
    read_corners();
    for (uint number = 0u; number < INVOCATIONS; number++) {
        ids = ivec4(0, 0, order[0].z - SMALLEST_NORMAL, number);
        in_strip = emitted = produced = stream = 0u;
#if GEOMETRY
        run_geometry();
#else
        for (int corner = 0; corner < INPUTS; corner++) {
            vertex = corners[corner];
            vertex[BUILTINS].z = uint(ids.z);
            emit();
        }
#endif
    }
}
