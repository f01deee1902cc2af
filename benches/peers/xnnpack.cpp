// XNNPACK, one operator in its own NHWC layout, with the kernels for the named core.
//
// deconv is f32 only. f16 needs aarch64 and an a55 or a76. int8 has a weight scale
// for each channel, and no avg, which XNNPACK lacks.
#include "problem.h"

#include <cpuinfo.h>
#include <cstring>
#include <tuple>
#include <xnnpack.h>

#define OK(call) REQUIRE((call) == xnn_status_success)

// These replace libcpuinfo, which under qemu would describe the host.
static cpuinfo_core core;
static cpuinfo_uarch_info uarch;
extern "C" {
struct cpuinfo_arm_isa cpuinfo_isa;
bool cpuinfo_initialize() { return true; }
const cpuinfo_core *cpuinfo_get_core(uint32_t) { return &core; }
const cpuinfo_uarch_info *cpuinfo_get_uarch(uint32_t i) { return i ? nullptr : &uarch; }
uint32_t cpuinfo_get_current_uarch_index_with_default(uint32_t) { return 0; }
}

static void describe_core(const Problem &p) {
  core.uarch = uarch.uarch = p.core == "a9"    ? cpuinfo_uarch_cortex_a9
                             : p.core == "a53" ? cpuinfo_uarch_cortex_a53
                             : p.core == "a55" ? cpuinfo_uarch_cortex_a55
                             : p.core == "a72" ? cpuinfo_uarch_cortex_a72
                                               : cpuinfo_uarch_cortex_a76;
  cpuinfo_isa.rdm = cpuinfo_isa.fp16arith = cpuinfo_isa.dot =
      core.uarch == cpuinfo_uarch_cortex_a55 || core.uarch == cpuinfo_uarch_cortex_a76;
#ifndef __aarch64__
  cpuinfo_isa.armv6 = cpuinfo_isa.vfpv3 = cpuinfo_isa.d32 = cpuinfo_isa.neon = true;
  cpuinfo_isa.armv8 = cpuinfo_isa.fma = cpuinfo_isa.fp16 = p.core != "a9";
#endif
}

template <class T> constexpr bool is_f32 = sizeof(T) == 4;
template <class T> constexpr bool is_int8 = sizeof(T) == 1;

// The argument that goes with the element type T: f32, f16 or int8.
template <class T, class... Three> static auto pick(Three... three) {
  return std::get<is_f32<T> ? 0 : is_int8<T> ? 2 : 1>(std::tuple(three...));
}
#define TYPED(name, int8) pick<T>(name##_f32, name##_f16, name##_##int8)
#define FLOATING(name) TYPED(name, f32)

// Kernels may read a little past the end.
template <class T = char> static T *buffer(size_t len) {
  const size_t bytes = (len * sizeof(T) + 256) / 64 * 64;
  return (T *)std::memset(std::aligned_alloc(64, bytes), 0, bytes);
}

template <class T> static T encode(float value, float step) {
  return T(is_int8<T> ? value / step : value);
}

template <class T> static std::vector<T> ohwi_weights(const Problem &p) {
  std::vector<T> ohwi(p.weights.size());
  const int area = p.k * p.k, depth = p.depth;
  for (int o = 0; p.checks && o < p.oc; ++o)
    for (int t = 0; t < area; ++t)
      for (int d = 0; d < depth; ++d)
        ohwi[(o * area + t) * depth + d] =
            encode<T>(p.weights[(o * depth + d) * area + t], p.weight_step(o));
  return ohwi;
}

// Calls one of the convolutions' constructors, which differ only in `operands`.
template <class Create, class... Operands>
static xnn_operator_t create_filter(Create create, const Problem &p, Operands... operands) {
  const int groups = p.c / p.depth;
  xnn_operator_t op;
  OK(create(p.pad, p.pad, p.pad, p.pad, p.k, p.k, p.stride, p.stride, 1, 1, groups, p.depth,
            p.oc / groups, p.c, p.oc, operands..., 0, nullptr, nullptr, &op));
  return op;
}

template <class T> static xnn_operator_t convolution(const Problem &p, T *x, T *y) {
  const std::vector<T> weights = ohwi_weights<T>(p);
  xnn_operator_t op;
  if constexpr (is_int8<T>) {
    std::vector<float> steps(p.oc);
    std::vector<int32_t> bias(p.oc);
    for (int o = 0; o < p.oc; ++o)
      steps[o] = p.weight_step(o), bias[o] = p.bias[o] / (p.STEP * steps[o]);
    op = create_filter(xnn_create_convolution2d_nhwc_qs8_qc8w, p, 0, p.STEP, steps.data(),
                       weights.data(), bias.data(), 0, p.output_step(), 0, 127);
  } else {
    const std::vector<T> bias(p.bias.begin(), p.bias.end());
    op = create_filter(FLOATING(xnn_create_convolution2d_nhwc), p, weights.data(), bias.data(),
                       0, INFINITY);
  }
  size_t room = 0, align;
  OK(TYPED(xnn_reshape_convolution2d_nhwc, qs8_qc8w)(op, 1, p.h, p.w, &room, &align, nullptr,
                                                     nullptr, nullptr));
  OK(TYPED(xnn_setup_convolution2d_nhwc, qs8_qc8w)(op, buffer(room), x, y));
  return op;
}

static xnn_operator_t deconvolution(const Problem &p, float *x, float *y) {
  xnn_operator_t op = create_filter(xnn_create_deconvolution2d_nhwc_f32, p,
                                    ohwi_weights<float>(p).data(), p.bias.data(), 0, INFINITY);
  OK(xnn_reshape_deconvolution2d_nhwc_f32(op, 1, p.h, p.w, 0, 0, nullptr, nullptr, nullptr));
  OK(xnn_setup_deconvolution2d_nhwc_f32(op, x, y));
  return op;
}

template <class T> static xnn_operator_t max_pooling(const Problem &p, T *x, T *y) {
  xnn_operator_t op;
  OK(TYPED(xnn_create_max_pooling2d_nhwc, s8)(
      p.pad, p.pad, p.pad, p.pad, p.k, p.k, p.stride, p.stride, 1, 1,
      pick<T>(-INFINITY, -INFINITY, -128), pick<T>(INFINITY, INFINITY, 127), 0, &op));
  OK(TYPED(xnn_reshape_max_pooling2d_nhwc, s8)(op, 1, p.h, p.w, p.c, p.c, p.c, nullptr, nullptr,
                                               nullptr));
  OK(TYPED(xnn_setup_max_pooling2d_nhwc, s8)(op, x, y));
  return op;
}

template <class T> static xnn_operator_t average_pooling(const Problem &p, T *x, T *y) {
  xnn_operator_t op;
  size_t room = 0, align;
  OK(FLOATING(xnn_create_average_pooling2d_nhwc)(p.pad, p.pad, p.pad, p.pad, p.k, p.k, p.stride,
                                                 p.stride, -INFINITY, INFINITY, 0, &op));
  OK(FLOATING(xnn_reshape_average_pooling2d_nhwc)(op, 1, p.h, p.w, p.c, p.c, p.c, &room, &align,
                                                  nullptr, nullptr, nullptr));
  OK(FLOATING(xnn_setup_average_pooling2d_nhwc)(op, buffer(room), x, y));
  return op;
}

template <class T> static xnn_operator_t mean(const Problem &p, T *x, T *y) {
  const size_t shape[] = {size_t(p.h * p.w), size_t(p.c)};
  const int64_t axis = 0;
  const xnn_quantization_params from = {0, p.STEP}, to = {0, p.output_step()};
  const xnn_datatype type = pick<T>(xnn_datatype_fp32, xnn_datatype_fp16, xnn_datatype_qint8);
  xnn_operator_t op;
  size_t room = 0, align;
  OK(xnn_create_reduce_nd(xnn_reduce_mean, type, &from, &to, 0, &op));
  OK(xnn_reshape_reduce_nd(op, 1, &axis, 2, shape, &room, &align, nullptr));
  OK(xnn_setup_reduce_nd(op, is_f32<T> ? nullptr : buffer(room), x, y));  // f32 must have none
  return op;
}

template <class T> static xnn_operator_t layer(const Problem &p, T *x, T *y) {
  if (p.op == "conv" || p.op == "dw") return convolution(p, x, y);
  if (p.op == "global") return mean(p, x, y);
  if (p.op == "max") return max_pooling(p, x, y);
  if constexpr (is_f32<T>)
    if (p.op == "deconv") return deconvolution(p, x, y);
  if constexpr (!is_int8<T>)
    if (p.op == "avg") return average_pooling(p, x, y);
  std::fputs("no such operator for this type\n", stderr);
  std::exit(1);
}

template <class T> static void measure(const Problem &p) {
  const size_t area = p.h * p.w;
  T *x = buffer<T>(p.c * area), *y = buffer<T>(p.oc * p.oh * p.ow);
  for (size_t i = 0; p.checks && i < p.c * area; ++i)
    x[i % area * p.c + i / area] = encode<T>(p.input[i], p.STEP);
  const xnn_operator_t op = layer(p, x, y);
  p.measure([&] { OK(xnn_run_operator(op, nullptr)); });
  const float scale = is_int8<T> ? p.output_step() : 1;
  p.check([&](int o, int row, int column) { return scale * y[(row * p.ow + column) * p.oc + o]; });
}

int main(int argc, char **argv) {
  const Problem p(argc, argv);
  describe_core(p);
  OK(xnn_initialize(nullptr));
#ifdef __aarch64__
  if (p.f16) return measure<__fp16>(p), 0;
#endif
  REQUIRE(!p.f16);
  p.int8 ? measure<int8_t>(p) : measure<float>(p);
}
