// The QEMU plugin. It collects each block's addresses as it runs, and simulates the block when the
// next one starts. The main thread makes the marks.
#include <stdlib.h>
#include <string.h>

#include "addresses.h"
#include "clocks.h"
#include "core.h"
#include "guest.h"
#include "kernel.h"
#include "schedule.h"

enum { GETPPID = 173 };

static bool skips_set_up, finds_stalls;
static _Atomic bool simulating;

static _Thread_local struct {
  int number;
  bool has_core;
  const struct block *stops_after;
  struct step *accessing;
} thread;

static void between_blocks(void) {
  const uint64_t *x = guest_registers();
  const struct block *last = thread.stops_after;
  const bool calls = last->calls && x[PC] == last->address + 4 * last->length;
  if (!has_turn) {
    const cycle at = schedule_join(thread.number);
    if (!thread.has_core) core_create(thread.number, skips_set_up), thread.has_core = true;
    core_idle_until(at);
  }
  if (calls && !thread.number && x[8] == GETPPID) return;
  core_finish(x[PC]);
  if (core_now() > turn_ends) schedule_pass(core_now());
  if (calls) kernel_intercept();
}

// A thread without the turn runs this one block unsimulated.
static void started(unsigned cpu, void *data) {
  struct block *block = data;
  thread.accessing = NULL;
  if (has_turn) core_begin(block);
  if (has_turn && !block->calls && core_now() <= turn_ends) return;
  thread.number = cpu, thread.stops_after = block;
  guest_defer(between_blocks);
}

// QEMU reports a wide access in pieces, the lowest first.
static void accessed(unsigned cpu, uint32_t info, uint64_t address, void *step) {
  if (step != thread.accessing && has_turn) (thread.accessing = step)->address = address;
}

static void instrument(void *tb) {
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
    block->synchronises |= step->is.atomic || is_isb(word);
    block->calls = is_system_call(word);
    if (address_is_hidden(&step->is))
      block->hides_addresses = true;
    else if (step->is.access || step->is.atomic)
      qemu_plugin_register_vcpu_mem_cb(insn, accessed, 0, QEMU_LOADS_AND_STORES, step);
  }
  qemu_plugin_register_vcpu_tb_exec_cb(tb, started, 0, block);
}

static void begin(void) {
  clocks_begin();
  core_create(0, skips_set_up), thread.has_core = true;
  schedule_begin();
  core_finds_stalls = finds_stalls && !skips_set_up, simulating = true;
}

static void gather(void) { schedule_gather(0); }

static void translated(uint64_t plugin, void *tb) {
  static bool entered;
  if (!entered) {
    entered = true;
    guest_find_registers();
    if (!skips_set_up) begin();
  }
  if (simulating) instrument(tb);
}

static void created(uint64_t plugin, unsigned cpu) { schedule_expect(cpu); }

static void calling(uint64_t plugin, unsigned cpu, int64_t number, uint64_t a, uint64_t b,
                    uint64_t c, uint64_t d, uint64_t e, uint64_t f, uint64_t g, uint64_t h) {
  kernel_enter(cpu, number, (uint64_t[]){a, b, c});
}

static void called(uint64_t plugin, unsigned cpu, int64_t number, int64_t result) {
  kernel_leave(cpu, number, result);
  if (cpu || number != GETPPID) return;
  if (simulating) {
    core_finds_stalls = finds_stalls;
    return spans_mark(core_now());
  }
  begin();
  tb_flush(thread_cpu);  // drops the blocks that were translated without instruments
  guest_defer(gather);
}

static void finished(uint64_t plugin, void *data) {
  spans_mark(core_now());
  spans_close();
}

// The arguments are out=FILE, skip=0|1, stalls=0|1 and board=FILE. With skip=1 nothing is
// simulated or logged before the first mark, the caches start full, and the next span is a warm-up.
EXPORT int qemu_plugin_install(uint64_t plugin, const void *info, int argc, char **argv) {
  if (argc != 4 || !board_read(argv[3] + strlen("board="))) return 1;
  skips_set_up = atoi(argv[1] + strlen("skip="));
  finds_stalls = atoi(argv[2] + strlen("stalls="));
  qemu_plugin_register_vcpu_init_cb(plugin, created);
  qemu_plugin_register_vcpu_tb_trans_cb(plugin, translated);
  qemu_plugin_register_vcpu_syscall_cb(plugin, calling);
  qemu_plugin_register_vcpu_syscall_ret_cb(plugin, called);
  qemu_plugin_register_atexit_cb(plugin, finished, NULL);
  return !spans_open(argv[0] + strlen("out="));
}
