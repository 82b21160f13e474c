/* LZ4's frame format as two plain functions, since its own take structs and a context. Both return a size, or -1. */
#include "source/lz4frame.h"

long pack(const char *input, char *output, int length, int room, int level) {
    LZ4F_preferences_t preferences = LZ4F_INIT_PREFERENCES;
    preferences.compressionLevel = level;
    preferences.frameInfo.contentChecksumFlag = LZ4F_contentChecksumEnabled;
    size_t size = LZ4F_compressFrame(output, room, input, length, &preferences);
    return LZ4F_isError(size) ? -1 : (long)size;
}

/* The frame is handed over `step` bytes at a time. */
long unpack(const char *input, char *output, int length, int room, int step) {
    LZ4F_dctx *context;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION))) return -1;
    size_t wanted = 1, written = 0;
    for (int start = 0; start < length && wanted != 0 && !LZ4F_isError(wanted); start += step) {
        size_t given = length - start < step ? length - start : step, made = room - written;
        wanted = LZ4F_decompress(context, output + written, &made, input + start, &given, NULL);
        written += made;
    }
    LZ4F_freeDecompressionContext(context);
    return wanted == 0 ? (long)written : -1;
}
