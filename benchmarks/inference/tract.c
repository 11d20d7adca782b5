// Runs one model through the C API of the library in tract's wheel, which its makers built with full optimisation.
//
//   tract MODEL ROWS INPUTS OUTPUTS
//
// Each request on standard input is a 64-bit count of timed runs, and a batch of inputs. Its answer is the seconds for
// one run, and the outputs.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// The wheel has no header. Each call returns zero on success.
typedef struct Handle *Handle;
enum { F32 = 52 };
const char *tract_get_last_error(void);
int tract_onnx_create(Handle *onnx);
int tract_onnx_load(Handle onnx, const char *path, Handle *loaded);
int tract_inference_model_into_model(Handle *loaded, Handle *model);
int tract_model_into_runnable(Handle *model, Handle *runnable);
int tract_runnable_spawn_state(Handle runnable, Handle *state);
int tract_state_run(Handle state, Handle *inputs, Handle *outputs);
int tract_state_destroy(Handle *state);
int tract_tensor_from_bytes(int type, uintptr_t rank, const uintptr_t *shape, void *data, Handle *tensor);
int tract_tensor_as_bytes(Handle tensor, int *type, uintptr_t *rank, const uintptr_t **shape, const void **data);
int tract_tensor_destroy(Handle *tensor);

enum { WARM_UP = 3 };

static _Noreturn void fail(const char *cause) {
    fprintf(stderr, "tract: %s\n", cause);
    exit(1);
}

static void check(int status) {
    if (status != 0) {
        fail(tract_get_last_error());
    }
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static Handle optimised(const char *path) {
    Handle onnx, loaded, model, runnable;
    check(tract_onnx_create(&onnx));
    check(tract_onnx_load(onnx, path, &loaded));
    check(tract_inference_model_into_model(&loaded, &model));
    check(tract_model_into_runnable(&model, &runnable));
    return runnable;
}

static void repeat(Handle state, Handle input, uint64_t count) {
    for (Handle output; count > 0; count--) {
        check(tract_state_run(state, &input, &output));
        check(tract_tensor_destroy(&output));
    }
}

// The outputs are a new state's first. A state carries an LSTM's memory on, as for a stream, and keeping it for the
// timed runs spares tract the cost of making one.
static void answer(Handle runnable, Handle input, uint64_t repeats, size_t output_count) {
    Handle state, output;
    check(tract_runnable_spawn_state(runnable, &state));
    check(tract_state_run(state, &input, &output));
    repeat(state, input, repeats < WARM_UP ? 0 : WARM_UP);
    const double start = seconds();
    repeat(state, input, repeats);
    const double each = (seconds() - start) / (double)repeats;

    const void *outputs;
    const uintptr_t *shape;
    uintptr_t rank;
    int type;
    check(tract_tensor_as_bytes(output, &type, &rank, &shape, &outputs));
    if (type != F32 || rank != 2 || shape[0] * shape[1] != output_count) {
        fail("the output has the wrong shape");
    }
    fwrite(&each, sizeof each, 1, stdout);
    fwrite(outputs, sizeof(float), output_count, stdout);
    fflush(stdout);
    check(tract_tensor_destroy(&output));
    check(tract_state_destroy(&state));
}

int main(int count, char **args) {
    if (count != 5) {
        fail("expected MODEL ROWS INPUTS OUTPUTS");
    }
    const Handle runnable = optimised(args[1]);
    const uintptr_t shape[2] = {strtoul(args[2], NULL, 10), strtoul(args[3], NULL, 10)};
    const size_t input_count = shape[0] * shape[1], output_count = shape[0] * strtoul(args[4], NULL, 10);
    float *inputs = calloc(input_count, sizeof(float));
    if (inputs == NULL) {
        fail("out of memory");
    }
    uint64_t repeats;
    while (fread(&repeats, sizeof repeats, 1, stdin) == 1 &&
           fread(inputs, sizeof(float), input_count, stdin) == input_count) {
        Handle input;
        check(tract_tensor_from_bytes(F32, 2, shape, inputs, &input));
        answer(runnable, input, repeats, output_count);
        check(tract_tensor_destroy(&input));
    }
    free(inputs);
    return 0;
}
