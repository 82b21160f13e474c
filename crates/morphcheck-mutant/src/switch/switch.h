/* Put in front of a C or C++ file that is being mutated. It includes nothing, so the file's own feature macros still come first. */
#ifndef MORPHCHECK_SWITCH
#define MORPHCHECK_SWITCH
#ifdef __cplusplus
extern "C" {
#endif
/* morphcheck-subject's probe_memory.rs has the other side. */
struct morphcheck_board { unsigned long long mutant, steps, limit, is_endless; unsigned char hits[MORPHCHECK_PROBES]; };
extern char *morphcheck_getenv(const char *) __asm__("getenv");
extern int morphcheck_open(const char *, int, ...) __asm__("open");
extern int morphcheck_close(int) __asm__("close");
extern void *morphcheck_mmap(void *, unsigned long, int, int, int, long) __asm__("mmap");
/* For a program that the build itself runs. */
__attribute__((weak, visibility("hidden"))) struct morphcheck_board morphcheck_idle = {0, 0, ~0ULL, 0, {0}};
__attribute__((weak, visibility("hidden"))) struct morphcheck_board *morphcheck_shared = &morphcheck_idle;
__attribute__((constructor(101))) static void morphcheck_attach(void) {
    const char *path = morphcheck_shared == &morphcheck_idle ? morphcheck_getenv("MORPHCHECK_BOARD") : 0;
    int file = path ? morphcheck_open(path, 2) : -1;
    void *mapped = file < 0 ? (void *)-1 : morphcheck_mmap(0, sizeof morphcheck_idle, 3, 1, file, 0);
    if (mapped != (void *)-1) morphcheck_shared = (struct morphcheck_board *)mapped;
    if (file >= 0) morphcheck_close(file);
}
#ifdef __cplusplus
}
#endif
#define MORPHCHECK_IS(n) (morphcheck_shared->mutant == n)
/* With no mutant on, the long way is taken, since it has the probes. */
#define MORPHCHECK_NONE_OF(first, last) (morphcheck_shared->mutant - first > last - first && morphcheck_shared->mutant)
#define MORPHCHECK_HIT(n) (morphcheck_shared->hits[n] = 1)
#define MORPHCHECK_STEP \
    if (++morphcheck_shared->steps > morphcheck_shared->limit) { \
        *(volatile unsigned long long *)&morphcheck_shared->is_endless = 1; \
        __builtin_trap(); \
    }
#endif
