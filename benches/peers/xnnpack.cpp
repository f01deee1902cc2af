// XNNPACK, one operator. VARIANT holds the core whose kernels it is to choose
// (a9, a53, a55, a57, a72, a76) and a layout: "nhwc" (native), "nchw"
// (transposes included) or "chw" (its own NCHW operators: depthwise, global
// average, 1x1 through its sparse kernel, and the 3-channel convolution, whose
// input transpose is included).
#include "problem.h"

#include <cpuinfo.h>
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

static float *buffer(size_t len) { return (float *)std::aligned_alloc(64, (len + 64) / 16 * 64); }

static xnn_operator_t transpose(size_t rows, size_t columns, const float *from, float *to) {
  const size_t shape[] = {rows, columns}, order[] = {1, 0};
  xnn_operator_t op;
  OK(xnn_create_transpose_nd_x32(0, &op));
  OK(xnn_reshape_transpose_nd_x32(op, 2, shape, order, nullptr));
  OK(xnn_setup_transpose_nd_x32(op, from, to));
  return op;
}

int main(int argc, char **argv) {
  Problem p(argc, argv);
  core.uarch = uarch.uarch =
      p.has("a9") ? cpuinfo_uarch_cortex_a9 : p.has("a53") ? cpuinfo_uarch_cortex_a53
      : p.has("a55") ? cpuinfo_uarch_cortex_a55 : p.has("a57") ? cpuinfo_uarch_cortex_a57
      : p.has("a72") ? cpuinfo_uarch_cortex_a72 : cpuinfo_uarch_cortex_a76;
#ifndef __aarch64__
  cpuinfo_isa.armv6 = cpuinfo_isa.vfpv3 = cpuinfo_isa.d32 = cpuinfo_isa.neon = true;
  cpuinfo_isa.fma = cpuinfo_isa.fp16 = !p.has("a9");
#endif
  OK(xnn_initialize(nullptr));

  const bool planar = p.has("nchw"), chw = p.has("chw") && !planar;
  const size_t c = p.c, in = p.h * p.w, out = p.oh * p.ow, k = p.k, s = p.stride, pad = p.pad;
  const bool stem = chw && p.op == "conv" && p.k > 1;
  float *source = buffer(c * in), *x = chw && !stem ? source : buffer(c * in);
  float *result = buffer(p.oc * out), *y = chw ? result : buffer(p.oc * out);
  std::copy(p.input.begin(), p.input.end(), source);
  xnn_operator_t op, before = nullptr, after = nullptr;
  if (x != source) before = transpose(c, in, source, x);
  if (y != result) after = transpose(out, p.oc, y, result);

  size_t room = 0, align;
  if (p.convolves()) {
    const size_t groups = p.op == "dw" ? c : 1, depth = c / groups;
    std::vector<float> ohwi(p.weights.size());
    for (size_t i = 0; i < ohwi.size(); ++i)
      ohwi[i] = p.weights[(i / (depth * k * k) * depth + i % depth) * k * k + i / depth % (k * k)];
    OK((chw ? xnn_create_convolution2d_nchw_f32 : xnn_create_convolution2d_nhwc_f32)(
        pad, pad, pad, pad, k, k, s, s, 1, 1, groups, depth, p.oc / groups, c, p.oc, ohwi.data(),
        p.bias.data(), 0, INFINITY, stem ? XNN_FLAG_INPUT_NHWC : 0, nullptr, nullptr, &op));
    if (chw) {
      OK(xnn_reshape_convolution2d_nchw_f32(op, 1, p.h, p.w, nullptr, nullptr, nullptr));
      OK(xnn_setup_convolution2d_nchw_f32(op, x, y));
    } else {
      OK(xnn_reshape_convolution2d_nhwc_f32(op, 1, p.h, p.w, &room, &align, nullptr, nullptr, nullptr));
      OK(xnn_setup_convolution2d_nhwc_f32(op, buffer(room), x, y));
    }
  } else if (p.op == "max") {
    OK(xnn_create_max_pooling2d_nhwc_f32(pad, pad, pad, pad, k, k, s, s, 1, 1, -INFINITY, INFINITY, 0, &op));
    OK(xnn_reshape_max_pooling2d_nhwc_f32(op, 1, p.h, p.w, c, c, c, nullptr, nullptr, nullptr));
    OK(xnn_setup_max_pooling2d_nhwc_f32(op, x, y));
  } else if (p.op == "avg") {
    OK(xnn_create_average_pooling2d_nhwc_f32(pad, pad, pad, pad, k, k, s, s, -INFINITY, INFINITY, 0, &op));
    OK(xnn_reshape_average_pooling2d_nhwc_f32(op, 1, p.h, p.w, c, c, c, &room, &align, nullptr, nullptr, nullptr));
    OK(xnn_setup_average_pooling2d_nhwc_f32(op, buffer(room), x, y));
  } else {
    const size_t shape[] = {chw ? c : in, chw ? in : c};
    const int64_t axis = chw;
    OK(xnn_create_reduce_nd(xnn_reduce_mean, xnn_datatype_fp32, nullptr, nullptr, 0, &op));
    OK(xnn_reshape_reduce_nd(op, 1, &axis, 2, shape, &room, &align, nullptr));
    OK(xnn_setup_reduce_nd(op, nullptr, x, y));  // f32 must have no workspace
  }

  auto run = [](xnn_operator_t op) { if (op) OK(xnn_run_operator(op, nullptr)); };
  if (!planar) run(before);
  for (int i = 0; i < p.repeat; ++i) {
    if (planar || stem) run(before);
    run(op);
    if (planar) run(after);
  }
  if (!planar) run(after);
  p.check([&](int o, int y, int x) { return result[(o * p.oh + y) * p.ow + x]; });
}
