/* What spirvkit's C library has beyond libspirv.h: linking, LLVM IR, reflection and running kernels.
 *
 * The rules at the top of libspirv.h hold here too. Options may be null, and zero is each field's default.
 * SPV_ERROR_INVALID_VALUE says that options or arguments do not fit the module. */
#ifndef SPIRVKIT_H
#define SPIRVKIT_H

#include "spirv-tools/libspirv.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A value for the specialisation constant with this SpecId. A float is given by its bits. */
typedef struct spirvkit_constant {
  uint32_t id;
  uint64_t bits;
} spirvkit_constant;

/* ---- Linking ---- */

enum {
  SPIRVKIT_LINK_CREATE_LIBRARY = 1,       /* keep exports, so that the result can be linked again */
  SPIRVKIT_LINK_ALLOW_PARTIAL_LINKAGE = 2 /* leave imports that no input exports */
};

spv_result_t spirvkit_link(spv_const_context context, const spv_const_binary_t *inputs, size_t input_count,
                           uint32_t options, spv_binary *linked, spv_diagnostic *diagnostic);

/* ---- LLVM IR ---- */

/* `max_version` is a version word such as 0x10200, or 0 for the newest. `extensions` is null or a list
 * such as "+all,-SPV_KHR_linkonce_odr". `warnings`, if not null, gets a line for each thing left out. */
spv_result_t spirvkit_from_llvm(const void *bitcode, size_t size, uint32_t max_version, const char *extensions,
                                spv_binary *binary, spv_text *warnings, spv_diagnostic *diagnostic);

typedef struct spirvkit_to_llvm_options {
  const char *builtins; /* "CL1.2" (the default), "CL2.0" or "SPV-IR" */
  const spirvkit_constant *constants;
  size_t constant_count;
  bool text; /* give what a .ll file holds, and not bitcode */
} spirvkit_to_llvm_options;

/* Validates and translates. Bitcode holds zeros, so go by the result's length. */
spv_result_t spirvkit_to_llvm(const uint32_t *words, size_t word_count, const spirvkit_to_llvm_options *options,
                              spv_text *result, spv_diagnostic *diagnostic);

/* ---- Reflection ---- */

/* Gives the JSON of `spirvkit info --format json`. */
spv_result_t spirvkit_reflect(const uint32_t *words, size_t word_count, const spirvkit_constant *constants,
                              size_t constant_count, spv_text *json, spv_diagnostic *diagnostic);

/* ---- Running kernels and compute shaders on the CPU ---- */

typedef struct spirvkit_kernel spirvkit_kernel;

typedef struct spirvkit_kernel_options {
  const char *entry; /* may be null if only one entry point can run */
  const spirvkit_constant *constants;
  size_t constant_count;
  uint32_t subgroup_size;
  bool check_races, check_uninit;
} spirvkit_kernel_options;

typedef struct spirvkit_grid {
  uint32_t dimensions;                     /* 1 to 3 */
  uint64_t global[3], local[3], offset[3]; /* in work-items, for a shader too */
  uint32_t threads, timeout_ms;
} spirvkit_grid;

typedef enum spirvkit_argument_kind {
  SPIRVKIT_NULL,    /* a null pointer, or nothing for a binding that is not used */
  SPIRVKIT_VALUE,   /* the bytes of a scalar, a vector, a structure or push constants */
  SPIRVKIT_BUFFER,  /* memory that the kernel may write */
  SPIRVKIT_INPUT,   /* memory that it may only read */
  SPIRVKIT_LOCAL,   /* `size` bytes of work-group memory; `data` is not used */
  SPIRVKIT_IMAGE,   /* `data` is a spirvkit_image, and `size` is that of its texels */
  SPIRVKIT_SAMPLER, /* `data` is a string of settings, such as "unnormalized,edge,linear" */
  SPIRVKIT_QUEUE,   /* the device queue */
  SPIRVKIT_PIPE,    /* `data` is a spirvkit_pipe, for either of its ends */
  SPV_FORCE_32_BIT_ENUM(spirvkit_argument_kind)
} spirvkit_argument_kind;

/* Texels lie without gaps. From the outermost axis to the innermost: level, layer, z, y, x, sample. */
typedef struct spirvkit_image {
  const void *texels;
  const char *format;                        /* such as "rgba32f" */
  uint32_t size[3], layers, levels, samples; /* 0 counts as 1 */
  const char *sampler;                       /* its settings, if a shader takes the two combined */
  bool writable;
} spirvkit_image;

/* A queue with room for `capacity` packets. It keeps them between dispatches, so one kernel can feed another. */
typedef struct spirvkit_pipe spirvkit_pipe;

spv_result_t spirvkit_pipe_create(uint32_t packet_size, uint32_t capacity, spirvkit_pipe **pipe,
                                  spv_diagnostic *diagnostic);
void spirvkit_pipe_destroy(spirvkit_pipe *pipe);
/* Adds `size` bytes of packets: all of them, or none if they do not fit. */
spv_result_t spirvkit_pipe_write(spirvkit_pipe *pipe, const void *packets, size_t size, spv_diagnostic *diagnostic);
/* Takes out every packet that can be read. Go by the result's length. */
spv_result_t spirvkit_pipe_drain(spirvkit_pipe *pipe, spv_text *packets, spv_diagnostic *diagnostic);

/* Memory is used in place. Two buffers may be the very same memory; else only what is read-only may overlap. */
typedef struct spirvkit_argument {
  spirvkit_argument_kind kind;
  const void *data;
  size_t size; /* in bytes */
} spirvkit_argument;

/* Validates the module and prepares an entry point. The words are not needed afterwards. */
spv_result_t spirvkit_kernel_create(const uint32_t *words, size_t word_count,
                                    const spirvkit_kernel_options *options, spirvkit_kernel **kernel,
                                    spv_diagnostic *diagnostic);
void spirvkit_kernel_destroy(spirvkit_kernel *kernel);

/* A shader's arguments are its bindings in order, and then its push constants. `printed`, if not null, gets
 * the output of printf, from a faulty kernel too. A faulty kernel gives SPV_ERROR_INVALID_DATA, and a line
 * of the diagnostic for each finding. Dispatches of one kernel on several threads take turns. */
spv_result_t spirvkit_kernel_dispatch(spirvkit_kernel *kernel, const spirvkit_grid *grid,
                                      const spirvkit_argument *arguments, size_t argument_count,
                                      spv_text *printed, spv_diagnostic *diagnostic);

#ifdef __cplusplus
}
#endif
#endif
