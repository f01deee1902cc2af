// usage: digests COUNT SEED KERNEL
// Runs an original on COUNT seeded problems of its sound domain and prints `DIGEST PROBLEM` for
// each, as the crate `problem` defines both. Without arguments it lists the kernels. `mend_sides` is
// the one exception to that domain.
// The headers come from the folder of originals; the script `compare` builds this.
#include <cinttypes>
#include <optional>
#include <random>
#include <sstream>

#include "sound.h"

namespace {

// Floats with zeros on both sides, because the originals stray outside their buffers.
class Buffer {
  static constexpr size_t MARGIN = 1024;
  std::vector<float> floats;

 public:
  explicit Buffer(size_t len = 0) : floats(len + 2 * MARGIN) {}
  Buffer(size_t len, uint32_t seed, uint32_t stream) : Buffer(len) {
    fill_random(data(), len, seed, stream);
  }
  float *data() { return floats.data() + MARGIN; }
};

// dw_bn_relu applies a bias or a scale twice in its side columns, so in its sound domain the vector
// loops never see either. To compare those too, the side columns come from the scalar model.
void mend_sides(const Call &call) {
  for (int plane = 0; plane < call.n * call.c; ++plane)
    for (int y = 1; y < call.h - 1; ++y)
      for (int x : {0, call.w - 1})
        call.output[(plane * call.h + y) * call.w + x] =
            model(call, call.weights, {plane / call.c, plane % call.c, y, x}).actual;
}

uint64_t run(Call &call, uint32_t seed) {
  const int channels = call.oc;
  Buffer input(call.input_len(), seed, 0), weights(call.weights_len(), seed, 1);
  Buffer bias(call.flags & BIAS ? channels : 0, seed, 2), scale(channels, seed, 3);
  Buffer shift(call.flags & BN ? channels : 0, seed, 4);
  Buffer packed(call.packed_len()), output(call.output_len());
  for (int i = 0; i < call.input_len(); ++i) input.data()[i] *= 0.7f;
  // dw_bn_relu applies its scale at the sides even when told not to.
  if (!(call.flags & BN)) std::fill_n(scale.data(), channels, 1.f);
  if (call.k.packs_weights())
    shim::pack_weights_c4(weights.data(), packed.data(), channels, call.filter_channels());
  call.input = input.data();
  call.weights = call.k.packs_weights() ? packed.data() : weights.data();
  call.bias = bias.data();
  call.scale = scale.data();
  call.shift = shift.data();
  call.output = output.data();
  call.run();
  if (!sound(call)) mend_sides(call);

  uint64_t hash = 0xcbf29ce484222325;
  const auto *bytes = reinterpret_cast<const unsigned char *>(call.output);
  for (int i = 0; i < 4 * call.output_len(); ++i) hash = (hash ^ bytes[i]) * 0x100000001b3;
  return hash;
}

const char *algorithm(const Kernel &kernel) {
  switch (kernel.entry) {
    case Entry::ConvS1:
    case Entry::ConvS2: return "SlidingWindow";
    case Entry::ConvS1Faster:
    case Entry::ConvS2Faster: return "SlidingWindowPacked";
    case Entry::DwLite: return "DepthwiseC4";
    case Entry::Dw:
    case Entry::DwV17: return "DepthwiseWindow";
    case Entry::DwS1P1:
    case Entry::DwBnRelu: return "DepthwiseRows";
    case Entry::LitePool: return kernel.lite_pool == lite::pooling_basic ? "Basic" : "Rows";
    case Entry::MobilePool: return "Tiles";
  }
  std::abort();
}

std::string describe(const Call &call, uint32_t seed) {
  const Kernel &kernel = call.k;
  const int size = call.ksize[0], stride = call.strides[0], ph = call.pads[0], pw = call.pads[1];
  std::ostringstream text;
  text << (kernel.pool() ? call.type : "conv") << ':' << algorithm(kernel) << ' ' << call.n << ','
       << call.c << ',' << call.h << ',' << call.w;
  if (kernel.dense()) text << " out=" << call.oc;
  else if (!kernel.pool()) text << " groups=" << call.c;
  if (kernel.ksize == WHOLE) text << " global";
  else if (size != 3) text << " kernel=" << size << ',' << size;
  if (stride != 1) text << " stride=" << stride << ',' << stride;
  if (ph || pw) text << " pad=" << ph << ',' << pw << ',' << ph << ',' << pw;
  if (call.flags & BIAS) text << " bias";
  if (call.flags & BN) text << " scale";
  if (call.flags & CEIL) text << " ceil";
  if (kernel.avg && kernel.ksize != WHOLE && !(call.flags & EXCLUSIVE)) text << " include_pad";
  if (call.flags & RELU) text << " act=relu";
  text << " seed=" << seed;
  return text.str();
}

// A candidate for problem `index`. The output's width, height and channels cycle with the index, on
// coprime periods, so any 24 problems in a row have every tail width, row parity and count of
// leftover channels. `anywhere` gives up that size, for one that has no sound problem.
std::optional<Call> draw(const Kernel &kernel, int index, bool anywhere, std::mt19937 &random) {
  auto between = [&](int least, int most) { return least + int(random() % (most - least + 1)); };
  auto setting = [&](int fixed, int least, int most) {
    return fixed == ANY ? between(least, most) : fixed;
  };
  int rows = 1 + index * 4 % 13, columns = 1 + index % 24;
  if (anywhere) rows = between(1, 13), columns = between(1, 24);
  if (index >= 48 && index % 5 == 0) columns += between(1, 48);
  if (index >= 48 && index % 7 == 0) rows += between(1, 16);

  const int out_channels = 1 + index % (kernel.dense() ? 17 : kernel.pool() ? 3 : 9);
  const int channels = kernel.dense() ? between(1, 4) : out_channels;
  const int batch = between(1, 4) == 1 ? 2 : 1;
  const int size = setting(kernel.ksize, 1, 5);
  const int stride = setting(kernel.stride, 1, kernel.pool() ? 3 : 2);
  const int most_padding = kernel.pool() ? std::clamp(size - 1, 0, 2) : 3;
  const int ph = setting(kernel.pad, 0, between(0, 1) ? most_padding : std::min(most_padding, 1));
  const int pw = between(0, 2) ? ph : setting(kernel.pad, 0, most_padding);
  const unsigned flags = random() & kernel.flags;

  auto input_length = [&](int outputs, int padding) {
    if (size == WHOLE) return outputs;
    const int spare = between(0, stride - 1);
    return (outputs - 1) * stride + size - 2 * padding + (flags & CEIL ? -spare : spare);
  };
  int h = input_length(rows, ph), w = input_length(columns, pw);
  // These two are sound on squares only.
  if (kernel.entry == Entry::DwS1P1 || kernel.entry == Entry::DwBnRelu) h = w;
  if (h < 1 || w < 1) return {};
  Call call(kernel, batch, channels, h, w, out_channels, size, stride, ph, pw, flags);
  const bool mended = kernel.entry == Entry::DwBnRelu && index >= 24 && index % 5 < 2 && h > 2;
  if (call.oh < 1 || call.ow < 1 || sound(call) == mended) return {};
  return call;
}

}  // namespace

void *shim::workspace(size_t bytes) {
  static Buffer memory;
  memory = Buffer(bytes / sizeof(float));
  return memory.data();
}

int main(int argc, char **argv) {
  if (argc != 4) {
    for (const Kernel &kernel : KERNELS)
      if (kernel.entry != Entry::DwV17) std::puts(kernel.name);
    return 0;
  }
  const int count = std::stoi(argv[1]), first_seed = std::stoi(argv[2]);
  // On armv7 the port follows the build of `dw` that has asm.
  const std::string name = !AARCH64 && !std::strcmp(argv[3], "dw") ? "dw_v17" : argv[3];
  const Kernel *kernel = std::find_if(std::begin(KERNELS), std::end(KERNELS),
                                      [&](const Kernel &each) { return each.name == name; });
  if (kernel == std::end(KERNELS)) {
    std::fprintf(stderr, "error: the originals have no kernel `%s`\n", argv[3]);
    return 2;
  }
  for (int index = 0; index < count; ++index) {
    // A generator per problem keeps the architectures in step where their sound domains differ.
    const uint32_t seed = first_seed + index;
    std::mt19937 random(seed);
    for (int attempt = 0;; ++attempt) {
      if (auto call = draw(*kernel, index, attempt >= 200, random)) {
        std::printf("%016" PRIx64 " %s\n", run(*call, seed), describe(*call, seed).c_str());
        break;
      }
    }
  }
}
