/* Uses the C library as a client would. test.sh builds and runs it. */
#include <pthread.h>
#include <spirvkit.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "line %d: failed: %s\n", __LINE__, #condition), exit(1)))
#define OK(call) CHECK((call) == SPV_SUCCESS)
/* The call must fill `diagnostic`. */
#define FAILS(call, code, part) (CHECK((call) == (code)), CHECK(says(part)))
#define WORDS(binary) (binary)->code, (binary)->wordCount

#define PREAMBLE \
  "OpCapability Addresses\nOpCapability Kernel\nOpCapability Int64\nOpCapability Linkage\n" \
  "OpMemoryModel Physical64 OpenCL\n"

/* out[i] = scale(in[i], factor) + bias, where `scale` is imported and `bias` is constant 3. */
static const char CALLER[] = PREAMBLE
    "OpEntryPoint Kernel %main \"apply\" %gid\nOpName %main \"main\"\n"
    "OpDecorate %gid BuiltIn GlobalInvocationId\nOpDecorate %bias SpecId 3\n"
    "OpDecorate %scale LinkageAttributes \"scale\" Import\n"
    "%void = OpTypeVoid\n%int = OpTypeInt 32 0\n%long = OpTypeInt 64 0\n%ids = OpTypeVector %long 3\n"
    "%input = OpTypePointer Input %ids\n%ints = OpTypePointer CrossWorkgroup %int\n"
    "%binary = OpTypeFunction %int %int %int\n%kernel = OpTypeFunction %void %ints %ints %int\n"
    "%bias = OpSpecConstant %int 0\n%gid = OpVariable %input Input\n"
    "%scale = OpFunction %int None %binary\n%a = OpFunctionParameter %int\n%b = OpFunctionParameter %int\n"
    "OpFunctionEnd\n"
    "%main = OpFunction %void None %kernel\n%in = OpFunctionParameter %ints\n"
    "%out = OpFunctionParameter %ints\n%factor = OpFunctionParameter %int\n%start = OpLabel\n"
    "%all = OpLoad %ids %gid\n%i = OpCompositeExtract %long %all 0\n"
    "%from = OpInBoundsPtrAccessChain %ints %in %i\n%to = OpInBoundsPtrAccessChain %ints %out %i\n"
    "%x = OpLoad %int %from\n%y = OpFunctionCall %int %scale %x %factor\n%z = OpIAdd %int %y %bias\n"
    "OpStore %to %z\nOpReturn\nOpFunctionEnd\n";

static const char CALLEE[] = PREAMBLE
    "OpDecorate %scale LinkageAttributes \"scale\" Export\n"
    "%int = OpTypeInt 32 0\n%binary = OpTypeFunction %int %int %int\n"
    "%scale = OpFunction %int None %binary\n%a = OpFunctionParameter %int\n%b = OpFunctionParameter %int\n"
    "%start = OpLabel\n%c = OpIMul %int %a %b\nOpReturnValue %c\nOpFunctionEnd\n";

static spv_context context;
static spv_diagnostic diagnostic;

static bool says(const char *part) {
  bool found = diagnostic && strstr(diagnostic->error, part);
  if (!found) spvDiagnosticPrint(diagnostic);
  spvDiagnosticDestroy(diagnostic);
  diagnostic = NULL;
  return found;
}

static spv_binary assemble(const char *text) {
  spv_binary binary;
  OK(spvTextToBinary(context, text, strlen(text), &binary, NULL));
  return binary;
}

static bool shows(spv_binary binary, const char *part) {
  spv_text text;
  OK(spvBinaryToText(context, WORDS(binary), SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES, &text, NULL));
  bool found = strstr(text->str, part);
  spvTextDestroy(text);
  return found;
}

static void test_names(void) {
  spv_target_env env;
  CHECK(spvParseTargetEnv("vulkan1.1spv1.4", &env) && env == SPV_ENV_VULKAN_1_1_SPIRV_1_4);
  CHECK(!spvParseTargetEnv("metal", &env));
  CHECK(spvParseVulkanEnv(1 << 22 | 1 << 12, 0x10500, &env) && env == SPV_ENV_VULKAN_1_2);
  CHECK(!strcmp(spvTargetEnvDescription(SPV_ENV_VULKAN_1_4), "SPIR-V 1.6 (under Vulkan 1.4 semantics)"));
  CHECK(!strcmp(spvOpcodeString(128), "IAdd") && !strcmp(spvOpcodeString(9), "unknown"));
  CHECK(strstr(spvSoftwareVersionDetailsString(), spvSoftwareVersionString()));
  CHECK(spvOperandIsConcrete(SPV_OPERAND_TYPE_ID) && !spvOperandIsConcrete(SPV_OPERAND_TYPE_OPTIONAL_ID));
  CHECK(spvOperandIsConcreteMask(SPV_OPERAND_TYPE_IMAGE) && !spvOperandIsConcreteMask(SPV_OPERAND_TYPE_ID));
  CHECK(!spvContextCreate(SPV_ENV_WEBGPU_0) && !spvContextCreate(SPV_ENV_MAX));
}

static void test_text(void) {
  const char source[] = "%7 = OpTypeVoid\n", wrong[] = "OpNop\n  OpCapability Shadr";
  spv_binary binary;
  spv_text text;
  OK(spvTextToBinaryWithOptions(context, source, sizeof source, SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS,
                                &binary, NULL));
  CHECK(binary->wordCount == 7 && binary->code[1] == 0x10200 && binary->code[6] == 7);
  OK(spvBinaryToText(context, WORDS(binary), SPV_BINARY_TO_TEXT_OPTION_NO_HEADER, &text, NULL));
  CHECK(!strcmp(text->str, source) && text->length == strlen(source));
  spvTextDestroy(text);
  binary->code[5] = 2 << 16 | 9;
  FAILS(spvBinaryToText(context, WORDS(binary), 0, &text, &diagnostic), SPV_ERROR_INVALID_BINARY, "opcode 9");
  spvBinaryDestroy(binary);

  CHECK(spvTextToBinary(context, wrong, strlen(wrong), &binary, &diagnostic) == SPV_ERROR_INVALID_TEXT);
  spv_position_t at = diagnostic->position;
  CHECK(!binary && diagnostic->isTextSource && at.line == 1 && at.column == 15 && at.index == 21);
  CHECK(says("`Shader`"));
  binary = assemble("");
  CHECK(binary->wordCount == 5);
  spvBinaryDestroy(binary);
  OK(spvTextToBinary(context, "OpNop\0OpNop", 11, &binary, NULL));
  CHECK(binary->wordCount == 6);
  spvBinaryDestroy(binary);
  binary = assemble("!4 !3"); /* raw words need not make a module */
  CHECK(binary->wordCount == 7);
  spvBinaryDestroy(binary);
  FAILS(spvTextToBinary(context, source, 3, NULL, &diagnostic), SPV_ERROR_INVALID_POINTER, "binary");
  FAILS(spvTextToBinary(NULL, source, 3, &binary, &diagnostic), SPV_ERROR_INVALID_POINTER, "context");
}

static void test_validation(void) {
  spv_binary good = assemble(CALLEE), bad = assemble(PREAMBLE "%p = OpTypePointer Function %none");
  spv_const_binary_t view = {WORDS(good)};
  OK(spvValidate(context, &view, &diagnostic));
  CHECK(!diagnostic);
  CHECK(spvValidateBinary(context, WORDS(bad), &diagnostic) == SPV_ERROR_INVALID_ID);
  CHECK(diagnostic->position.index == 6 && says("id-undefined"));
  FAILS(spvValidateBinary(context, good->code, 3, &diagnostic), SPV_ERROR_INVALID_BINARY, "header");
  FAILS(spvValidateBinary(context, NULL, 9, &diagnostic), SPV_ERROR_INVALID_BINARY, "null");

  spv_validator_options options = spvValidatorOptionsCreate();
  spvValidatorOptionsSetUniversalLimit(options, spv_validator_limit_max_function_args, 1);
  FAILS(spvValidateWithOptions(context, options, &view, &diagnostic), SPV_ERROR_INVALID_ID, "function-args");
  spvValidatorOptionsDestroy(options);
  spvBinaryDestroy(good);
  spvBinaryDestroy(bad);
}

static spv_result_t stop_at_constant(void *count, const spv_parsed_instruction_t *parsed) {
  ++*(int *)count;
  if (strcmp(spvOpcodeString(parsed->opcode), "Constant")) return SPV_SUCCESS;
  spv_parsed_operand_t value = parsed->operands[2];
  CHECK(parsed->type_id == 1 && parsed->result_id == 2 && parsed->num_operands == 3);
  CHECK(value.type == SPV_OPERAND_TYPE_TYPED_LITERAL_NUMBER && value.offset == 3 && value.num_words == 2);
  CHECK(value.number_kind == SPV_NUMBER_SIGNED_INT && value.number_bit_width == 64);
  return SPV_REQUESTED_TERMINATION;
}

static void test_parsing(void) {
  spv_binary binary = assemble("%t = OpTypeInt 64 1\n%c = OpConstant %t -2\nOpNop");
  int count = 0;
  CHECK(spvBinaryParse(context, &count, WORDS(binary), NULL, stop_at_constant, &diagnostic) ==
        SPV_REQUESTED_TERMINATION);
  CHECK(count == 2 && !diagnostic);
  FAILS(spvBinaryParse(context, &count, binary->code, 11, NULL, stop_at_constant, &diagnostic),
        SPV_ERROR_INVALID_BINARY, "word count");
  CHECK(count == 3);
  binary->code[6] = 0;
  FAILS(spvBinaryParse(context, NULL, WORDS(binary), NULL, NULL, &diagnostic), SPV_ERROR_INVALID_ID, "id is 0");
  spvBinaryDestroy(binary);
}

static spv_binary test_linking(void) {
  spv_binary caller = assemble(CALLER), callee = assemble(CALLEE), linked;
  spv_const_binary_t inputs[] = {{WORDS(caller)}, {WORDS(callee)}};
  FAILS(spirvkit_link(context, inputs, 1, 0, &linked, &diagnostic), SPV_ERROR_INVALID_BINARY, "scale");
  OK(spirvkit_link(context, inputs, 2, 0, &linked, NULL));
  OK(spvValidateBinary(context, WORDS(linked), NULL));
  spvBinaryDestroy(caller);
  spvBinaryDestroy(callee);
  return linked;
}

static void keep_message(spv_message_level_t level, const char *source, const spv_position_t *position,
                         const char *message) {
  CHECK(level == SPV_MSG_ERROR && source);
  spv_position_t at = *position;
  diagnostic = spvDiagnosticCreate(&at, message);
}

static void test_optimizer(spv_binary module) {
  spv_optimizer_t *optimizer = spvOptimizerCreate(SPV_ENV_UNIVERSAL_1_2);
  spv_optimizer_options options = spvOptimizerOptionsCreate();
  const char *flags[] = {"--strip-debug", "--set-spec-const-default-value=3:41"};
  spv_binary result;
  spvOptimizerSetMessageConsumer(optimizer, keep_message);
  FAILS(spvOptimizerRegisterPassFromFlag(optimizer, "--loop-fission=2"), false, "--loop-fission");
  spvOptimizerRegisterPerformancePasses(optimizer);
  CHECK(spvOptimizerRegisterPassesFromFlags(optimizer, flags, 2));
  OK(spvOptimizerRun(optimizer, WORDS(module), &result, options));
  CHECK(shows(result, "OpSpecConstant %uint 41") && !shows(result, "OpFunctionCall") && !shows(result, "OpName"));
  spvBinaryDestroy(result);
  FAILS(spvOptimizerRun(optimizer, module->code, 5, &result, NULL), SPV_ERROR_INTERNAL, "OpMemoryModel");
  spvOptimizerOptionsDestroy(options);
  spvOptimizerDestroy(optimizer);
}

static const spirvkit_constant BIAS = {3, 100};

static void test_running(spv_binary module) {
  spirvkit_kernel_options options = {.entry = "absent", .constants = &BIAS, .constant_count = 1};
  spirvkit_kernel *kernel;
  FAILS(spirvkit_kernel_create(WORDS(module), &options, &kernel, &diagnostic), SPV_ERROR_INVALID_VALUE, "absent");
  options.entry = "apply";
  OK(spirvkit_kernel_create(WORDS(module), &options, &kernel, NULL));

  uint32_t in[4] = {1, 2, 3, 4}, out[4] = {0}, factor = 3;
  spirvkit_argument arguments[] = {
      {SPIRVKIT_INPUT, in, sizeof in}, {SPIRVKIT_BUFFER, out, sizeof out}, {SPIRVKIT_VALUE, &factor, 4}};
  spirvkit_grid grid = {.dimensions = 1, .global = {4}};
#define DISPATCH() spirvkit_kernel_dispatch(kernel, &grid, arguments, 3, NULL, &diagnostic)
  OK(DISPATCH());
  CHECK(out[0] == 103 && out[3] == 112);
  arguments[1].data = in;
  OK(DISPATCH());
  CHECK(!memcmp(in, out, sizeof in));
  grid.global[0] = 5;
  FAILS(DISPATCH(), SPV_ERROR_INVALID_DATA, "out-of-bounds");
  arguments[1].size = 8;
  FAILS(DISPATCH(), SPV_ERROR_INVALID_VALUE, "overlap");
  spirvkit_kernel_destroy(kernel);
}

static void test_images(void) {
  spv_binary module = assemble(
      "OpCapability ImageBasic\nOpCapability Sampled1D\n" PREAMBLE "OpEntryPoint Kernel %main \"read\"\n"
      "%void = OpTypeVoid\n%float = OpTypeFloat 32\n%float4 = OpTypeVector %float 4\n"
      "%out_t = OpTypePointer CrossWorkgroup %float4\n%sampler_t = OpTypeSampler\n"
      "%image_t = OpTypeImage %void 1D 0 0 0 0 Unknown ReadOnly\n%both_t = OpTypeSampledImage %image_t\n"
      "%kernel = OpTypeFunction %void %image_t %sampler_t %out_t\n%one = OpConstant %float 1\n"
      "%zero = OpConstant %float 0\n%main = OpFunction %void None %kernel\n"
      "%image = OpFunctionParameter %image_t\n%sampler = OpFunctionParameter %sampler_t\n"
      "%out = OpFunctionParameter %out_t\n%start = OpLabel\n%both = OpSampledImage %both_t %image %sampler\n"
      "%texel = OpImageSampleExplicitLod %float4 %both %one Lod %zero\nOpStore %out %texel\n"
      "OpReturn\nOpFunctionEnd\n");
  float texels[] = {2, 4}, out[4];
  spirvkit_image image = {.texels = texels, .format = "r32f", .size = {2}};
  spirvkit_argument arguments[] = {{SPIRVKIT_IMAGE, &image, sizeof texels},
                                   {SPIRVKIT_SAMPLER, "unnormalized,edge,linear", 0},
                                   {SPIRVKIT_BUFFER, out, sizeof out}};
  spirvkit_grid grid = {.dimensions = 1, .global = {1}};
  spirvkit_kernel *kernel;
  OK(spirvkit_kernel_create(WORDS(module), NULL, &kernel, NULL));
  OK(DISPATCH());
  CHECK(out[0] == 3 && out[3] == 1);
  image.size[0] = 3;
  FAILS(DISPATCH(), SPV_ERROR_INVALID_VALUE, "12 bytes");
  spirvkit_kernel_destroy(kernel);
  spvBinaryDestroy(module);
}

static void test_pipes(void) {
  spv_binary module = assemble(
      "OpCapability Pipes\nOpCapability GenericPointer\n" PREAMBLE "OpEntryPoint Kernel %main \"move\"\n"
      "%void = OpTypeVoid\n%int = OpTypeInt 32 0\n%four = OpConstant %int 4\n"
      "%own_t = OpTypePointer Function %int\n%any_t = OpTypePointer Generic %int\n"
      "%from_t = OpTypePipe ReadOnly\n%to_t = OpTypePipe WriteOnly\n"
      "%kernel = OpTypeFunction %void %from_t %to_t\n%main = OpFunction %void None %kernel\n"
      "%from = OpFunctionParameter %from_t\n%to = OpFunctionParameter %to_t\n%start = OpLabel\n"
      "%own = OpVariable %own_t Function\n%packet = OpPtrCastToGeneric %any_t %own\n"
      "%read = OpReadPipe %int %from %packet %four %four\n%written = OpWritePipe %int %to %packet %four %four\n"
      "OpReturn\nOpFunctionEnd\n");
  uint32_t packets[] = {5, 6, 7};
  spirvkit_pipe *from, *to;
  FAILS(spirvkit_pipe_create(4, 0, &from, &diagnostic), SPV_ERROR_INVALID_VALUE, "0 packets");
  OK(spirvkit_pipe_create(4, 3, &from, NULL));
  OK(spirvkit_pipe_create(4, 3, &to, NULL));
  OK(spirvkit_pipe_write(from, packets, sizeof packets, NULL));
  FAILS(spirvkit_pipe_write(from, packets, 4, &diagnostic), SPV_ERROR_INVALID_VALUE, "up to 0 packets");

  spirvkit_argument arguments[] = {{SPIRVKIT_PIPE, from, 0}, {SPIRVKIT_PIPE, to, 0}};
  spirvkit_grid grid = {.dimensions = 1, .global = {2}};
  spirvkit_kernel *kernel;
  spv_text moved;
  OK(spirvkit_kernel_create(WORDS(module), NULL, &kernel, NULL));
  OK(spirvkit_kernel_dispatch(kernel, &grid, arguments, 2, NULL, NULL));
  OK(spirvkit_pipe_drain(to, &moved, NULL));
  CHECK(moved->length == 8 && !memcmp(moved->str, packets, 8));
  spvTextDestroy(moved);
  spirvkit_pipe_destroy(from);
  spirvkit_pipe_destroy(to);
  spirvkit_kernel_destroy(kernel);
  spvBinaryDestroy(module);
}

static void test_reflection_and_llvm(spv_binary module) {
  spirvkit_to_llvm_options options = {.constants = &BIAS, .constant_count = 1, .text = true};
  spv_text text;
  spv_binary back;
  OK(spirvkit_reflect(WORDS(module), NULL, 0, &text, NULL));
  CHECK(strstr(text->str, "\"name\":\"apply\""));
  spvTextDestroy(text);
  OK(spirvkit_to_llvm(WORDS(module), &options, &text, NULL));
  CHECK(strstr(text->str, "spir_kernel void @apply(") && strstr(text->str, ", 100"));
  spvTextDestroy(text);

  OK(spirvkit_to_llvm(WORDS(module), NULL, &text, NULL));
  FAILS(spirvkit_from_llvm(text->str, text->length, 7, NULL, &back, NULL, &diagnostic),
        SPV_ERROR_INVALID_VALUE, "versions");
  OK(spirvkit_from_llvm(text->str, text->length, 0x10200, "+all", &back, NULL, NULL));
  OK(spvValidateBinary(context, WORDS(back), NULL));
  CHECK(shows(back, "OpIMul"));
  spvBinaryDestroy(back);
  spvTextDestroy(text);
}

static void *assemble_and_validate(void *unused) {
  for (int round = 0; round < 5; round++) {
    spv_binary binary = assemble(CALLER);
    OK(spvValidateBinary(context, WORDS(binary), NULL));
    spvBinaryDestroy(binary);
  }
  return unused;
}

static void test_threads(void) {
  pthread_t threads[4];
  for (int at = 0; at < 4; at++) CHECK(!pthread_create(&threads[at], NULL, assemble_and_validate, NULL));
  for (int at = 0; at < 4; at++) CHECK(!pthread_join(threads[at], NULL));
}

int main(void) {
  context = spvContextCreate(SPV_ENV_UNIVERSAL_1_2);
  test_names();
  test_text();
  test_validation();
  test_parsing();
  spv_binary module = test_linking();
  test_optimizer(module);
  test_running(module);
  test_images();
  test_pipes();
  test_reflection_and_llvm(module);
  test_threads();
  spvBinaryDestroy(module);
  spvContextDestroy(context);
  puts("the C tests passed");
  return 0;
}
