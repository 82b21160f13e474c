/* The fault that Sim et al. describe: rows are padded to a multiple of four bytes, as in a BMP file, and the code
   steps from one to the next by the visible width. */
#include "sobel.c"

void sobel_with_stride_fault(const uint8_t *input, uint8_t *output, int width, int height, int stride) {
    (void)stride;
    sobel(input, output, width, height, width);
}
