// Prints the most 16-bit multiply-adds a second that one core's multipliers can do, or nothing if it cannot tell.

#include <stdio.h>
#include <time.h>

#ifdef __x86_64__

enum { TURNS = 20000, INSTRUCTIONS = 12, ROUNDS = 2000 };

// A loop of nothing but one instruction, with no turn waiting for the one before.
#define REPEAT(instruction)                                                                                   \
    __asm__ volatile("mov %0, %%ecx\n1:\n.irp n,0,1,2,3,4,5,6,7,8,9,10,11\n" instruction                      \
                     "\n.endr\ndec %%ecx\njnz 1b\nvzeroupper"                                                 \
                     :                                                                                        \
                     : "i"(TURNS)                                                                             \
                     : "ecx", "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", \
                       "xmm9", "xmm10", "xmm11")

// Runs the widest such loop, and returns the multiply-adds in one of its instructions.
static int multiply(void) {
    if (__builtin_cpu_supports("avx512vnni")) {
        REPEAT("vpdpwssd %%zmm12, %%zmm13, %%zmm\\n");
        return 32;
    }
    if (__builtin_cpu_supports("avx512bw")) {
        REPEAT("vpmaddwd %%zmm12, %%zmm13, %%zmm\\n");
        return 32;
    }
    if (__builtin_cpu_supports("avx2")) {
        REPEAT("vpmaddwd %%ymm12, %%ymm13, %%ymm\\n");
        return 16;
    }
    return 0;
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(void) {
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        const double start = seconds();
        const double done = (double)multiply() * TURNS * INSTRUCTIONS;
        const double rate = done / (seconds() - start);
        best = rate > best ? rate : best;
    }
    return best > 0 && printf("%.0f\n", best) < 0;
}

#else

int main(void) { return 0; }

#endif
