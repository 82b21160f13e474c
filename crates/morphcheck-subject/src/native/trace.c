/* What -fsanitize-coverage calls, in a subject's instrumented build. trace.rs reads these tables after each call. */
#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { SLOTS = 1 << 14, MOST_BLOCKS = SLOTS / 2, MOST_SITES = 512, MOST_BYTES = 32, MOST_STEPS = 3000000 };
enum { FLOATS = 0, BYTES = 1 }; /* Any other kind is the width of two integers. */

struct pair { uint32_t lengths[2]; unsigned char bytes[2][MOST_BYTES]; };
struct block { uint64_t place, count; };
struct site { uint64_t place; uint32_t matches, kind, has_nearest, has_last; double gap; struct pair nearest, last; };
struct trace { uint64_t steps, block_count, site_count; struct block blocks[MOST_BLOCKS]; struct site sites[MOST_SITES]; };

__attribute__((visibility("default"))) struct trace morphcheck_trace;
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char *morphcheck_call(void *);

/* Positions in the tables, by hash. One counts only in the call that wrote it, so nothing needs clearing. */
static uint16_t block_at[SLOTS], site_at[SLOTS];
static uint64_t block_calls[SLOTS], site_calls[SLOTS], calls;
static jmp_buf way_out;
/* Other threads of the subject's are not traced. */
static __thread int is_tracing;

#define CALLER ((uint64_t)((const char *)__builtin_return_address(0) - __ehdr_start))
#define HASH(place) ((place) * 0x9e3779b97f4a7c15ULL >> 50)

__attribute__((visibility("default"))) const char *morphcheck_traced_call(void *slots) {
    const char *volatile thrown = 0;
    morphcheck_trace.steps = morphcheck_trace.block_count = morphcheck_trace.site_count = 0;
    calls++;
    is_tracing = 1;
    if (!setjmp(way_out)) thrown = morphcheck_call(slots);
    is_tracing = 0;
    return thrown;
}

void __sanitizer_cov_trace_pc(void) {
    struct trace *trace = &morphcheck_trace;
    uint64_t place = CALLER, slot = HASH(place);
    if (!is_tracing) return;
    if (++trace->steps > MOST_STEPS) longjmp(way_out, 1);
    while (block_calls[slot] == calls && trace->blocks[block_at[slot]].place != place) slot = (slot + 1) % SLOTS;
    if (block_calls[slot] == calls) {
        trace->blocks[block_at[slot]].count++;
    } else if (trace->block_count < MOST_BLOCKS) {
        block_calls[slot] = calls;
        block_at[slot] = (uint16_t)trace->block_count;
        trace->blocks[trace->block_count++] = (struct block){place, 1};
    }
}

static void note(uint64_t place, uint32_t kind, double gap, const void *a, size_t a_length, const void *b, size_t b_length) {
    struct trace *trace = &morphcheck_trace;
    uint64_t slot = HASH(place);
    if (!is_tracing) return;
    while (site_calls[slot] == calls && trace->sites[site_at[slot]].place != place) slot = (slot + 1) % SLOTS;
    if (site_calls[slot] != calls) {
        if (trace->site_count == MOST_SITES) return;
        site_calls[slot] = calls;
        site_at[slot] = (uint16_t)trace->site_count;
        trace->sites[trace->site_count++] = (struct site){.place = place, .kind = kind};
    }
    struct site *site = &trace->sites[site_at[slot]];
    if (gap == 0) {
        site->matches++;
        return;
    }
    site->has_last = site->has_nearest && !(gap < site->gap);
    struct pair *pair = site->has_last ? &site->last : &site->nearest;
    if (!site->has_last) site->has_nearest = 1, site->gap = gap;
    memcpy(pair->bytes[0], a, pair->lengths[0] = a_length < MOST_BYTES ? a_length : MOST_BYTES);
    memcpy(pair->bytes[1], b, pair->lengths[1] = b_length < MOST_BYTES ? b_length : MOST_BYTES);
}

static void note_integers(uint64_t place, uint32_t bits, uint64_t left, uint64_t right) {
    int64_t a = (int64_t)(left << (64 - bits)) >> (64 - bits), b = (int64_t)(right << (64 - bits)) >> (64 - bits);
    note(place, bits, a > b ? (uint64_t)a - (uint64_t)b : (uint64_t)b - (uint64_t)a, &a, 8, &b, 8);
}

static void note_floats(uint64_t place, double a, double b) {
    note(place, FLOATS, a == b ? 0 : a > b ? a - b : b - a, &a, 8, &b, 8);
}

#define INTEGERS(size, type) \
    void __sanitizer_cov_trace_cmp##size(type a, type b) { note_integers(CALLER, 8 * size, a, b); } \
    void __sanitizer_cov_trace_const_cmp##size(type a, type b) { note_integers(CALLER, 8 * size, b, a); }
INTEGERS(1, uint8_t)
INTEGERS(2, uint16_t)
INTEGERS(4, uint32_t)
INTEGERS(8, uint64_t)

/* Only GCC calls these two. */
void __sanitizer_cov_trace_cmpf(float a, float b) { note_floats(CALLER, a, b); }
void __sanitizer_cov_trace_cmpd(double a, double b) { note_floats(CALLER, a, b); }

/* `cases` holds their number, their width, and then each. */
void __sanitizer_cov_trace_switch(uint64_t value, const uint64_t *cases) {
    for (uint64_t at = 0; at < cases[0] && at < 128 && cases[1] > 1 && cases[1] <= 64; at++)
        note_integers(CALLER | (at + 1) << 40, (uint32_t)cases[1], value, cases[at + 2]);
}

/* The linker sends the subject's calls here. */
#define WRAP(name, parameters, arguments, length) \
    int __real_##name parameters; \
    int __wrap_##name parameters { \
        int order = __real_##name arguments; \
        note(CALLER, BYTES, order != 0, a, length(a), b, length(b)); \
        return order; \
    }
static size_t text_length(const char *text, size_t most) {
    size_t length = 0;
    while (length < most && length < MOST_BYTES && text[length]) length++;
    return length;
}
#define COUNTED(memory) count
#define WHOLE(text) text_length(text, MOST_BYTES)
#define AT_MOST(text) text_length(text, count)
WRAP(memcmp, (const void *a, const void *b, size_t count), (a, b, count), COUNTED)
WRAP(strcmp, (const char *a, const char *b), (a, b), WHOLE)
WRAP(strcasecmp, (const char *a, const char *b), (a, b), WHOLE)
WRAP(strncmp, (const char *a, const char *b, size_t count), (a, b, count), AT_MOST)
WRAP(strncasecmp, (const char *a, const char *b, size_t count), (a, b, count), AT_MOST)
