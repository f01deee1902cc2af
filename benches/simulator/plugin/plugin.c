// The simulator. It collects each block's addresses as it runs, and simulates the block when the
// next one starts. Two copies of the core run: the second always hits the first-level cache, and
// the difference between them is the memory stall.
#include <stdlib.h>
#include <string.h>

#include "addresses.h"
#include "branches.h"
#include "caches.h"
#include "pipeline.h"
#include "qemu.h"
#include "spans.h"

struct block {
  uint64_t address;
  int length, unknown;
  bool hides_addresses, conditional;
  struct counts *counts;
  struct step steps[];
};

static const struct pipeline_model *model;
static void *real_core, *ideal_core;
static struct block *running;
static struct step *accessing;

static void simulate(struct block *block, uint64_t next_address) {
  static cycle real, ideal;
  const uint64_t end = block->address + 4 * block->length;
  const bool jumps = next_address != end;
  const enum exit exit = block->conditional && branch_mispredicted(end, jumps) ? MISPREDICTED
                         : jumps                                               ? JUMPS
                                                                               : FALLS_THROUGH;
  struct counts *counts = block->counts;
  counts->runs++;
  counts->unclassified += block->unknown;
  if (block->hides_addresses)
    counts->unclassified += addresses_resolve(block->steps, block->length);
  counts->cycles -= real;
  counts->cycles += real = model->run(real_core, block->steps, block->length, exit);
  if (warming_up) return;
  counts->ideal_cycles -= ideal;
  counts->ideal_cycles += ideal = model->run(ideal_core, block->steps, block->length, exit);
}

static void started(unsigned cpu, void *data) {
  spans_refuse_thread(cpu);
  struct block *block = data;
  if (running) simulate(running, block->address);
  if (block->hides_addresses) addresses_enter();
  running = block;
  accessing = NULL;
}

// QEMU reports a wide access in pieces, the lowest first.
static void accessed(unsigned cpu, uint32_t info, uint64_t address, void *step) {
  if (step != accessing) (accessing = step)->address = address;
}

void at_entry(bool skips_set_up) {
  addresses_enter();
  if (skips_set_up) caches_occupy();
}

void instrument(uint64_t plugin, void *tb) {
  const int length = qemu_plugin_tb_n_insns(tb);
  struct block *block = calloc(1, sizeof *block + length * sizeof *block->steps);
  if (!block) abort();
  *block = (struct block){.address = qemu_plugin_tb_vaddr(tb), .length = length};
  block->counts = spans_tally(tb);
  for (int n = 0; n < length; n++) {
    void *insn = qemu_plugin_tb_get_insn(tb, n);
    uint32_t word;
    memcpy(&word, qemu_plugin_insn_data(insn), sizeof word);
    struct step *step = &block->steps[n];
    *step = step_of(decode(word));
    block->unknown += step->is.kind == K_unknown;
    block->conditional = bits(word, 30, 26) == 0x0d || bits(word, 31, 24) == 0x54;
    if (address_is_hidden(&step->is))
      block->hides_addresses = true;
    else if (step->is.access)
      qemu_plugin_register_vcpu_mem_cb(insn, accessed, 0, QEMU_LOADS_AND_STORES, step);
  }
  qemu_plugin_register_vcpu_tb_exec_cb(tb, started, 0, block);
}

// The arguments are those of spans.h, then board=FILE.
EXPORT int qemu_plugin_install(uint64_t plugin, const void *info, int argc, char **argv) {
  if (argc != 4 || !board_read(argv[3] + strlen("board="))) return 1;
  model = board.window ? &OUT_OF_ORDER : &IN_ORDER;
  real_core = model->create(true);
  ideal_core = model->create(false);
  caches_create();
  return !spans_install(plugin, argv);
}
