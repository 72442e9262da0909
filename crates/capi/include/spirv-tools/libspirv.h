/* spirvkit's implementation of the C interface of SPIRV-Tools 2026.4. Names, values and layouts are those
 * of that interface, so a program that was compiled against either header links with this library.
 *
 * Calls may run on any number of threads at once, and may share a handle while none of them changes it.
 * Results are the caller's to destroy; a failed call leaves null in them. `diagnostic` may always be null.
 * Each destroy function accepts null. */
#ifndef INCLUDE_SPIRV_TOOLS_LIBSPIRV_H_
#define INCLUDE_SPIRV_TOOLS_LIBSPIRV_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SPV_BIT(shift) (1 << (shift))
#define SPV_FORCE_16_BIT_ENUM(name) SPV_FORCE_16BIT_##name = 0x7fff
#define SPV_FORCE_32_BIT_ENUM(name) SPV_FORCE_32BIT_##name = 0x7fffffff

/* ---- Results ---- */

typedef enum spv_result_t {
  SPV_SUCCESS = 0, SPV_UNSUPPORTED = 1, SPV_END_OF_STREAM = 2, SPV_WARNING = 3, SPV_FAILED_MATCH = 4,
  SPV_REQUESTED_TERMINATION = 5, SPV_ERROR_INTERNAL = -1, SPV_ERROR_OUT_OF_MEMORY = -2,
  SPV_ERROR_INVALID_POINTER = -3, SPV_ERROR_INVALID_BINARY = -4, SPV_ERROR_INVALID_TEXT = -5,
  SPV_ERROR_INVALID_TABLE = -6, SPV_ERROR_INVALID_VALUE = -7, SPV_ERROR_INVALID_DIAGNOSTIC = -8,
  SPV_ERROR_INVALID_LOOKUP = -9, SPV_ERROR_INVALID_ID = -10, SPV_ERROR_INVALID_CFG = -11,
  SPV_ERROR_INVALID_LAYOUT = -12, SPV_ERROR_INVALID_CAPABILITY = -13, SPV_ERROR_INVALID_DATA = -14,
  SPV_ERROR_MISSING_EXTENSION = -15, SPV_ERROR_WRONG_VERSION = -16, SPV_ERROR_FNVAR = -17,
  SPV_FORCE_32_BIT_ENUM(spv_result_t)
} spv_result_t;

/* A module's words: the caller's own, and those that the library made. */
typedef struct spv_const_binary_t {
  const uint32_t *code;
  const size_t wordCount;
} spv_const_binary_t, *spv_const_binary;

typedef struct spv_binary_t {
  uint32_t *code;
  size_t wordCount;
} spv_binary_t, *spv_binary;

/* `length` bytes, and a zero after them. */
typedef struct spv_text_t {
  const char *str;
  size_t length;
} spv_text_t, *spv_text;

/* In text: the line, the column and the byte, each from 0.
 * In a binary: `index` counts instructions from 1, and is 0 for the module as a whole. */
typedef struct spv_position_t {
  size_t line, column, index;
} spv_position_t, *spv_position;

/* The first error that a call found. */
typedef struct spv_diagnostic_t {
  spv_position_t position;
  char *error;
  bool isTextSource;
} spv_diagnostic_t, *spv_diagnostic;

void spvBinaryDestroy(spv_binary binary);
void spvTextDestroy(spv_text text);
void spvDiagnosticDestroy(spv_diagnostic diagnostic);
/* Copies the position and the message. */
spv_diagnostic spvDiagnosticCreate(const spv_position position, const char *message);
/* Writes to standard error. */
spv_result_t spvDiagnosticPrint(const spv_diagnostic diagnostic);

/* ---- Environments and names. The strings that these return live as long as the program. ---- */

/* SPV_ENV_WEBGPU_0 only holds its number: no context can be made for it. */
typedef enum {
  SPV_ENV_UNIVERSAL_1_0, SPV_ENV_VULKAN_1_0, SPV_ENV_UNIVERSAL_1_1, SPV_ENV_OPENCL_2_1, SPV_ENV_OPENCL_2_2,
  SPV_ENV_OPENGL_4_0, SPV_ENV_OPENGL_4_1, SPV_ENV_OPENGL_4_2, SPV_ENV_OPENGL_4_3, SPV_ENV_OPENGL_4_5,
  SPV_ENV_UNIVERSAL_1_2, SPV_ENV_OPENCL_1_2, SPV_ENV_OPENCL_EMBEDDED_1_2, SPV_ENV_OPENCL_2_0,
  SPV_ENV_OPENCL_EMBEDDED_2_0, SPV_ENV_OPENCL_EMBEDDED_2_1, SPV_ENV_OPENCL_EMBEDDED_2_2,
  SPV_ENV_UNIVERSAL_1_3, SPV_ENV_VULKAN_1_1, SPV_ENV_WEBGPU_0, SPV_ENV_UNIVERSAL_1_4,
  SPV_ENV_VULKAN_1_1_SPIRV_1_4, SPV_ENV_UNIVERSAL_1_5, SPV_ENV_VULKAN_1_2, SPV_ENV_UNIVERSAL_1_6,
  SPV_ENV_VULKAN_1_3, SPV_ENV_VULKAN_1_4, SPV_ENV_MAX
} spv_target_env;

typedef struct spv_context_t spv_context_t, *spv_context;
typedef const spv_context_t *spv_const_context;

/* Null if there is no such environment. */
spv_context spvContextCreate(spv_target_env env);
void spvContextDestroy(spv_context context);

/* Finds the longest name, such as "vulkan1.3", that `name` starts with. */
bool spvParseTargetEnv(const char *name, spv_target_env *env);
/* Finds the oldest environment with both a VK_MAKE_API_VERSION and a module's version word. */
bool spvParseVulkanEnv(uint32_t vulkan_version, uint32_t spirv_version, spv_target_env *env);
const char *spvTargetEnvDescription(spv_target_env env);
/* The opcode's name without "Op", or "unknown". */
const char *spvOpcodeString(uint32_t opcode);
const char *spvSoftwareVersionString(void);
const char *spvSoftwareVersionDetailsString(void);

/* ---- Assembly text ---- */

typedef enum spv_text_to_binary_options_t {
  SPV_TEXT_TO_BINARY_OPTION_NONE = SPV_BIT(0),
  SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS = SPV_BIT(1), /* %7 is id 7 */
  SPV_FORCE_32_BIT_ENUM(spv_text_to_binary_options_t)
} spv_text_to_binary_options_t;

typedef enum spv_binary_to_text_options_t {
  SPV_BINARY_TO_TEXT_OPTION_NONE = SPV_BIT(0),
  SPV_BINARY_TO_TEXT_OPTION_PRINT = SPV_BIT(1),  /* to standard output; `text` is not used */
  SPV_BINARY_TO_TEXT_OPTION_COLOR = SPV_BIT(2),  /* terminal escapes */
  SPV_BINARY_TO_TEXT_OPTION_INDENT = SPV_BIT(3), /* line up the opcodes */
  SPV_BINARY_TO_TEXT_OPTION_SHOW_BYTE_OFFSET = SPV_BIT(4),
  SPV_BINARY_TO_TEXT_OPTION_NO_HEADER = SPV_BIT(5),
  SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES = SPV_BIT(6),
  SPV_BINARY_TO_TEXT_OPTION_COMMENT = SPV_BIT(7), /* section titles, and decorations beside their targets */
  SPV_BINARY_TO_TEXT_OPTION_NESTED_INDENT = SPV_BIT(8),
  SPV_BINARY_TO_TEXT_OPTION_REORDER_BLOCKS = SPV_BIT(9),
  SPV_BINARY_TO_TEXT_OPTION_HANDLE_UNKNOWN_OPCODES = SPV_BIT(10), /* show OpUnknown rather than fail */
  SPV_FORCE_32_BIT_ENUM(spv_binary_to_text_options_t)
} spv_binary_to_text_options_t;

/* The text ends after `length` bytes or at a zero. The module gets the context's version. */
spv_result_t spvTextToBinary(spv_const_context context, const char *text, size_t length, spv_binary *binary,
                             spv_diagnostic *diagnostic);
spv_result_t spvTextToBinaryWithOptions(spv_const_context context, const char *text, size_t length,
                                        uint32_t options, spv_binary *binary, spv_diagnostic *diagnostic);
spv_result_t spvBinaryToText(spv_const_context context, const uint32_t *words, size_t word_count,
                             uint32_t options, spv_text *text, spv_diagnostic *diagnostic);

/* ---- Validation, by the rules of `spirvkit val --compat` ---- */

typedef enum {
  spv_validator_limit_max_struct_members, spv_validator_limit_max_struct_depth,
  spv_validator_limit_max_local_variables, spv_validator_limit_max_global_variables,
  spv_validator_limit_max_switch_branches, spv_validator_limit_max_function_args,
  spv_validator_limit_max_control_flow_nesting_depth, spv_validator_limit_max_access_chain_indexes,
  spv_validator_limit_max_id_bound
} spv_validator_limit;

static const uint32_t kDefaultMaxIdBound = 0x3FFFFF;

typedef struct spv_validator_options_t spv_validator_options_t, *spv_validator_options;
typedef const spv_validator_options_t *spv_const_validator_options;

spv_validator_options spvValidatorOptionsCreate(void);
void spvValidatorOptionsDestroy(spv_validator_options options);

/* Each of these is the flag of `spirvkit val` with the like name. */
void spvValidatorOptionsSetUniversalLimit(spv_validator_options options, spv_validator_limit which,
                                          uint32_t limit);
void spvValidatorOptionsSetRelaxStoreStruct(spv_validator_options options, bool value);
void spvValidatorOptionsSetRelaxLogicalPointer(spv_validator_options options, bool value);
void spvValidatorOptionsSetBeforeHlslLegalization(spv_validator_options options, bool value);
void spvValidatorOptionsSetRelaxBlockLayout(spv_validator_options options, bool value);
void spvValidatorOptionsSetUniformBufferStandardLayout(spv_validator_options options, bool value);
void spvValidatorOptionsSetScalarBlockLayout(spv_validator_options options, bool value);
void spvValidatorOptionsSetWorkgroupScalarBlockLayout(spv_validator_options options, bool value);
void spvValidatorOptionsSetSkipBlockLayout(spv_validator_options options, bool value);
void spvValidatorOptionsSetAllowLocalSizeId(spv_validator_options options, bool value);
void spvValidatorOptionsSetAllowOffsetTextureOperand(spv_validator_options options, bool value);
void spvValidatorOptionsSetAllowVulkan32BitBitwise(spv_validator_options options, bool value);
void spvValidatorOptionsSetBufferDescriptorLayout(spv_validator_options options, uint32_t size, uint32_t align);
void spvValidatorOptionsSetImageDescriptorLayout(spv_validator_options options, uint32_t size, uint32_t align);
void spvValidatorOptionsSetSamplerDescriptorLayout(spv_validator_options options, uint32_t size, uint32_t align);
void spvValidatorOptionsSetTensorDescriptorLayout(spv_validator_options options, uint32_t size, uint32_t align);
/* Has no effect: messages always use names. */
void spvValidatorOptionsSetFriendlyNames(spv_validator_options options, bool value);

spv_result_t spvValidate(spv_const_context context, const spv_const_binary binary, spv_diagnostic *diagnostic);
spv_result_t spvValidateWithOptions(spv_const_context context, spv_const_validator_options options,
                                    const spv_const_binary binary, spv_diagnostic *diagnostic);
spv_result_t spvValidateBinary(spv_const_context context, const uint32_t *words, size_t word_count,
                               spv_diagnostic *diagnostic);

/* ---- Parsing ---- */

typedef enum spv_endianness_t {
  SPV_ENDIANNESS_LITTLE, SPV_ENDIANNESS_BIG,
  SPV_FORCE_32_BIT_ENUM(spv_endianness_t)
} spv_endianness_t;

/* A parsed operand never has one of the OPTIONAL or VARIABLE types. */
typedef enum spv_operand_type_t {
  SPV_OPERAND_TYPE_NONE, SPV_OPERAND_TYPE_ID, SPV_OPERAND_TYPE_TYPE_ID, SPV_OPERAND_TYPE_RESULT_ID,
  SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID, SPV_OPERAND_TYPE_SCOPE_ID, SPV_OPERAND_TYPE_LITERAL_INTEGER,
  SPV_OPERAND_TYPE_EXTENSION_INSTRUCTION_NUMBER, SPV_OPERAND_TYPE_SPEC_CONSTANT_OP_NUMBER,
  SPV_OPERAND_TYPE_TYPED_LITERAL_NUMBER, SPV_OPERAND_TYPE_LITERAL_FLOAT, SPV_OPERAND_TYPE_LITERAL_STRING,
  SPV_OPERAND_TYPE_SOURCE_LANGUAGE, SPV_OPERAND_TYPE_EXECUTION_MODEL, SPV_OPERAND_TYPE_ADDRESSING_MODEL,
  SPV_OPERAND_TYPE_MEMORY_MODEL, SPV_OPERAND_TYPE_EXECUTION_MODE, SPV_OPERAND_TYPE_STORAGE_CLASS,
  SPV_OPERAND_TYPE_DIMENSIONALITY, SPV_OPERAND_TYPE_SAMPLER_ADDRESSING_MODE,
  SPV_OPERAND_TYPE_SAMPLER_FILTER_MODE, SPV_OPERAND_TYPE_SAMPLER_IMAGE_FORMAT,
  SPV_OPERAND_TYPE_IMAGE_CHANNEL_ORDER, SPV_OPERAND_TYPE_IMAGE_CHANNEL_DATA_TYPE,
  SPV_OPERAND_TYPE_FP_ROUNDING_MODE, SPV_OPERAND_TYPE_LINKAGE_TYPE, SPV_OPERAND_TYPE_ACCESS_QUALIFIER,
  SPV_OPERAND_TYPE_FUNCTION_PARAMETER_ATTRIBUTE, SPV_OPERAND_TYPE_DECORATION, SPV_OPERAND_TYPE_BUILT_IN,
  SPV_OPERAND_TYPE_GROUP_OPERATION, SPV_OPERAND_TYPE_KERNEL_ENQ_FLAGS, SPV_OPERAND_TYPE_KERNEL_PROFILING_INFO,
  SPV_OPERAND_TYPE_CAPABILITY, SPV_OPERAND_TYPE_FPENCODING, SPV_OPERAND_TYPE_IMAGE,
  SPV_OPERAND_TYPE_FP_FAST_MATH_MODE, SPV_OPERAND_TYPE_SELECTION_CONTROL, SPV_OPERAND_TYPE_LOOP_CONTROL,
  SPV_OPERAND_TYPE_FUNCTION_CONTROL, SPV_OPERAND_TYPE_MEMORY_ACCESS, SPV_OPERAND_TYPE_FRAGMENT_SHADING_RATE,
  SPV_OPERAND_TYPE_OPTIONAL_ID, SPV_OPERAND_TYPE_OPTIONAL_IMAGE, SPV_OPERAND_TYPE_OPTIONAL_MEMORY_ACCESS,
  SPV_OPERAND_TYPE_OPTIONAL_LITERAL_INTEGER, SPV_OPERAND_TYPE_OPTIONAL_LITERAL_NUMBER,
  SPV_OPERAND_TYPE_OPTIONAL_TYPED_LITERAL_INTEGER, SPV_OPERAND_TYPE_OPTIONAL_LITERAL_STRING,
  SPV_OPERAND_TYPE_OPTIONAL_ACCESS_QUALIFIER, SPV_OPERAND_TYPE_OPTIONAL_CIV,
  SPV_OPERAND_TYPE_OPTIONAL_FPENCODING, SPV_OPERAND_TYPE_VARIABLE_ID,
  SPV_OPERAND_TYPE_VARIABLE_LITERAL_INTEGER, SPV_OPERAND_TYPE_VARIABLE_LITERAL_INTEGER_ID,
  SPV_OPERAND_TYPE_VARIABLE_ID_LITERAL_INTEGER, SPV_OPERAND_TYPE_DEBUG_INFO_FLAGS,
  SPV_OPERAND_TYPE_DEBUG_BASE_TYPE_ATTRIBUTE_ENCODING, SPV_OPERAND_TYPE_DEBUG_COMPOSITE_TYPE,
  SPV_OPERAND_TYPE_DEBUG_TYPE_QUALIFIER, SPV_OPERAND_TYPE_DEBUG_OPERATION,
  SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_INFO_FLAGS,
  SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_BASE_TYPE_ATTRIBUTE_ENCODING,
  SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_COMPOSITE_TYPE, SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_TYPE_QUALIFIER,
  SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_OPERATION, SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_IMPORTED_ENTITY,
  SPV_OPERAND_TYPE_FPDENORM_MODE, SPV_OPERAND_TYPE_FPOPERATION_MODE, SPV_OPERAND_TYPE_QUANTIZATION_MODES,
  SPV_OPERAND_TYPE_OVERFLOW_MODES, SPV_OPERAND_TYPE_RAY_FLAGS, SPV_OPERAND_TYPE_RAY_QUERY_INTERSECTION,
  SPV_OPERAND_TYPE_RAY_QUERY_COMMITTED_INTERSECTION_TYPE,
  SPV_OPERAND_TYPE_RAY_QUERY_CANDIDATE_INTERSECTION_TYPE, SPV_OPERAND_TYPE_PACKED_VECTOR_FORMAT,
  SPV_OPERAND_TYPE_OPTIONAL_PACKED_VECTOR_FORMAT, SPV_OPERAND_TYPE_COOPERATIVE_MATRIX_OPERANDS,
  SPV_OPERAND_TYPE_OPTIONAL_COOPERATIVE_MATRIX_OPERANDS, SPV_OPERAND_TYPE_COOPERATIVE_MATRIX_LAYOUT,
  SPV_OPERAND_TYPE_COOPERATIVE_MATRIX_USE, SPV_OPERAND_TYPE_INITIALIZATION_MODE_QUALIFIER,
  SPV_OPERAND_TYPE_HOST_ACCESS_QUALIFIER, SPV_OPERAND_TYPE_LOAD_CACHE_CONTROL,
  SPV_OPERAND_TYPE_STORE_CACHE_CONTROL, SPV_OPERAND_TYPE_NAMED_MAXIMUM_NUMBER_OF_REGISTERS,
  SPV_OPERAND_TYPE_RAW_ACCESS_CHAIN_OPERANDS, SPV_OPERAND_TYPE_OPTIONAL_RAW_ACCESS_CHAIN_OPERANDS,
  SPV_OPERAND_TYPE_TENSOR_CLAMP_MODE, SPV_OPERAND_TYPE_COOPERATIVE_MATRIX_REDUCE,
  SPV_OPERAND_TYPE_TENSOR_ADDRESSING_OPERANDS, SPV_OPERAND_TYPE_MATRIX_MULTIPLY_ACCUMULATE_OPERANDS,
  SPV_OPERAND_TYPE_OPTIONAL_MATRIX_MULTIPLY_ACCUMULATE_OPERANDS,
  SPV_OPERAND_TYPE_COOPERATIVE_VECTOR_MATRIX_LAYOUT, SPV_OPERAND_TYPE_COMPONENT_TYPE,
  SPV_OPERAND_TYPE_KERNEL_PROPERTY_FLAGS, SPV_OPERAND_TYPE_SHDEBUG100_BUILD_IDENTIFIER_FLAGS,
  SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_BASE_TYPE_ATTRIBUTE_ENCODING,
  SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_COMPOSITE_TYPE, SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_IMPORTED_ENTITY,
  SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_INFO_FLAGS, SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_OPERATION,
  SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_TYPE_QUALIFIER, SPV_OPERAND_TYPE_TENSOR_OPERANDS,
  SPV_OPERAND_TYPE_OPTIONAL_TENSOR_OPERANDS, SPV_OPERAND_TYPE_OPTIONAL_CAPABILITY,
  SPV_OPERAND_TYPE_VARIABLE_CAPABILITY, SPV_OPERAND_TYPE_GATHER_MODES, SPV_OPERAND_TYPE_NUM_OPERAND_TYPES,
  SPV_FORCE_32_BIT_ENUM(spv_operand_type_t)
} spv_operand_type_t;

/* Whether a parsed operand can have this type, and whether it is then a mask. */
bool spvOperandIsConcrete(spv_operand_type_t type);
bool spvOperandIsConcreteMask(spv_operand_type_t type);

typedef enum spv_ext_inst_type_t {
  SPV_EXT_INST_TYPE_NONE, SPV_EXT_INST_TYPE_GLSL_STD_450, SPV_EXT_INST_TYPE_OPENCL_STD,
  SPV_EXT_INST_TYPE_SPV_AMD_SHADER_EXPLICIT_VERTEX_PARAMETER, SPV_EXT_INST_TYPE_SPV_AMD_SHADER_TRINARY_MINMAX,
  SPV_EXT_INST_TYPE_SPV_AMD_GCN_SHADER, SPV_EXT_INST_TYPE_SPV_AMD_SHADER_BALLOT, SPV_EXT_INST_TYPE_DEBUGINFO,
  SPV_EXT_INST_TYPE_OPENCL_DEBUGINFO_100, SPV_EXT_INST_TYPE_NONSEMANTIC_CLSPVREFLECTION,
  SPV_EXT_INST_TYPE_NONSEMANTIC_GRAPH_DEBUGINFO, SPV_EXT_INST_TYPE_NONSEMANTIC_SHADER_DEBUGINFO_100,
  SPV_EXT_INST_TYPE_NONSEMANTIC_VKSPREFLECTION, SPV_EXT_INST_TYPE_TOSA_001000_1,
  SPV_EXT_INST_TYPE_ARM_MOTION_ENGINE_100, SPV_EXT_INST_TYPE_ARM_EXPERIMENTAL_ML_OPERATIONS,
  SPV_EXT_INST_TYPE_NONSEMANTIC_DEBUGPRINTF, SPV_EXT_INST_TYPE_NONSEMANTIC_UNKNOWN,
  SPV_FORCE_32_BIT_ENUM(spv_ext_inst_type_t)
} spv_ext_inst_type_t;

typedef enum spv_number_kind_t {
  SPV_NUMBER_NONE, SPV_NUMBER_UNSIGNED_INT, SPV_NUMBER_SIGNED_INT, SPV_NUMBER_FLOATING
} spv_number_kind_t;

typedef enum spv_fp_encoding_t {
  SPV_FP_ENCODING_UNKNOWN, SPV_FP_ENCODING_IEEE754_BINARY16, SPV_FP_ENCODING_IEEE754_BINARY32,
  SPV_FP_ENCODING_IEEE754_BINARY64, SPV_FP_ENCODING_BFLOAT16, SPV_FP_ENCODING_FLOAT8_E4M3,
  SPV_FP_ENCODING_FLOAT8_E5M2, SPV_FP_ENCODING_FLOAT6_E2M3, SPV_FP_ENCODING_FLOAT6_E3M2,
  SPV_FP_ENCODING_FLOAT4_E2M1, SPV_FP_ENCODING_FLOAT8_UNSIGNED_E8M0, SPV_FP_ENCODING_MXINT8
} spv_fp_encoding_t;

typedef struct spv_parsed_operand_t {
  uint16_t offset, num_words; /* within the instruction's words */
  spv_operand_type_t type;
  spv_number_kind_t number_kind; /* this and the rest are zero unless it is a literal number */
  uint32_t number_bit_width;
  spv_fp_encoding_t fp_encoding;
} spv_parsed_operand_t;

/* Valid only during the callback. The words are in the host's byte order. */
typedef struct spv_parsed_instruction_t {
  const uint32_t *words;
  uint16_t num_words, opcode;
  spv_ext_inst_type_t ext_inst_type;
  uint32_t type_id, result_id; /* zero if it has none */
  const spv_parsed_operand_t *operands;
  uint16_t num_operands;
} spv_parsed_instruction_t;

typedef struct spv_parsed_header_t {
  uint32_t magic, version, generator, bound, reserved;
} spv_parsed_header_t;

typedef spv_result_t (*spv_parsed_header_fn_t)(void *user_data, spv_endianness_t endian, uint32_t magic,
                                               uint32_t version, uint32_t generator, uint32_t id_bound,
                                               uint32_t reserved);
typedef spv_result_t (*spv_parsed_instruction_fn_t)(void *user_data, const spv_parsed_instruction_t *parsed);

/* Calls back for the header, and then for each instruction up to the first that cannot be read. Either
 * callback may be null. One that returns other than SPV_SUCCESS ends the call with that code and no
 * diagnostic. A callback must return: it may not throw or longjmp. */
spv_result_t spvBinaryParse(spv_const_context context, void *user_data, const uint32_t *words,
                            size_t word_count, spv_parsed_header_fn_t on_header,
                            spv_parsed_instruction_fn_t on_instruction, spv_diagnostic *diagnostic);

/* ---- The optimiser ---- */

typedef enum spv_message_level_t {
  SPV_MSG_FATAL, SPV_MSG_INTERNAL_ERROR, SPV_MSG_ERROR, SPV_MSG_WARNING, SPV_MSG_INFO, SPV_MSG_DEBUG
} spv_message_level_t;

typedef void (*spv_message_consumer)(spv_message_level_t level, const char *source,
                                     const spv_position_t *position, const char *message);

typedef struct spv_optimizer_options_t spv_optimizer_options_t, *spv_optimizer_options;
typedef const spv_optimizer_options_t *spv_const_optimizer_options;

spv_optimizer_options spvOptimizerOptionsCreate(void);
void spvOptimizerOptionsDestroy(spv_optimizer_options options);
/* Whether the input is validated first. It is by default. */
void spvOptimizerOptionsSetRunValidator(spv_optimizer_options options, bool value);
/* Copies `rules`. */
void spvOptimizerOptionsSetValidatorOptions(spv_optimizer_options options, spv_validator_options rules);
void spvOptimizerOptionsSetMaxIdBound(spv_optimizer_options options, uint32_t value);
void spvOptimizerOptionsSetPreserveBindings(spv_optimizer_options options, bool value);
void spvOptimizerOptionsSetPreserveSpecConstants(spv_optimizer_options options, bool value);

typedef struct spv_optimizer_t spv_optimizer_t;

spv_optimizer_t *spvOptimizerCreate(spv_target_env env);
void spvOptimizerDestroy(spv_optimizer_t *optimizer);
/* Where the reasons for failures go. */
void spvOptimizerSetMessageConsumer(spv_optimizer_t *optimizer, spv_message_consumer consumer);

/* --legalize-hlsl, -O and -Os. */
void spvOptimizerRegisterLegalizationPasses(spv_optimizer_t *optimizer);
void spvOptimizerRegisterPerformancePasses(spv_optimizer_t *optimizer);
void spvOptimizerRegisterSizePasses(spv_optimizer_t *optimizer);

/* These take the pass flags of `spirvkit opt`. Any other gives false, and a message that names it. */
bool spvOptimizerRegisterPassFromFlag(spv_optimizer_t *optimizer, const char *flag);
bool spvOptimizerRegisterPassesFromFlags(spv_optimizer_t *optimizer, const char **flags, size_t flag_count);
/* The interface is then kept by all of the optimiser's passes. */
bool spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(spv_optimizer_t *optimizer,
                                                                    const char **flags, size_t flag_count);

/* Gives SPV_ERROR_INTERNAL for a module that is invalid or cannot be optimised. `options` may be null. */
spv_result_t spvOptimizerRun(spv_optimizer_t *optimizer, const uint32_t *words, size_t word_count,
                             spv_binary *optimized, const spv_optimizer_options options);

/* ---- Options that only the C++ reducer and fuzzer read. They link, and have no effect. ---- */

typedef struct spv_reducer_options_t spv_reducer_options_t, *spv_reducer_options;
typedef const spv_reducer_options_t *spv_const_reducer_options;

spv_reducer_options spvReducerOptionsCreate(void);
void spvReducerOptionsDestroy(spv_reducer_options options);
void spvReducerOptionsSetStepLimit(spv_reducer_options options, uint32_t limit);
void spvReducerOptionsSetFailOnValidationError(spv_reducer_options options, bool value);
void spvReducerOptionsSetTargetFunction(spv_reducer_options options, uint32_t id);

typedef struct spv_fuzzer_options_t spv_fuzzer_options_t, *spv_fuzzer_options;
typedef const spv_fuzzer_options_t *spv_const_fuzzer_options;

spv_fuzzer_options spvFuzzerOptionsCreate(void);
void spvFuzzerOptionsDestroy(spv_fuzzer_options options);
void spvFuzzerOptionsEnableReplayValidation(spv_fuzzer_options options);
void spvFuzzerOptionsSetRandomSeed(spv_fuzzer_options options, uint32_t seed);
void spvFuzzerOptionsSetReplayRange(spv_fuzzer_options options, int32_t range);
void spvFuzzerOptionsSetShrinkerStepLimit(spv_fuzzer_options options, uint32_t limit);
void spvFuzzerOptionsEnableFuzzerPassValidation(spv_fuzzer_options options);
void spvFuzzerOptionsEnableAllPasses(spv_fuzzer_options options);

#ifdef __cplusplus
}
#endif
#endif
