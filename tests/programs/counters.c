/* Uses every function of tuff.h, before any display exists. */
#include <inttypes.h>
#include <stdio.h>
#include <tuff.h>

int main(void) {
    uint64_t value;
    printf("version %s\n", tuff_version());
    for (uint32_t index = 0; tuff_counter_name(index); index++)
        if (tuff_counter(tuff_counter_name(index), &value))
            printf("%s %" PRIu64 "\n", tuff_counter_name(index), value);
    tuff_release_server();
    return tuff_hold_server() || tuff_counter("no such counter", &value);
}
