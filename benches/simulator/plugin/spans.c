#include "spans.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "qemu.h"

EXPORT int qemu_plugin_version = 1;

bool warming_up;

static struct tally {
  struct tally *next;
  void *address;
  int length;
  struct counts counts;
} *tallies;
static FILE *out;
static int sched_yield_number;
static bool skipping;

struct counts *spans_tally(void *tb) {
  struct tally *tally = malloc(sizeof *tally);
  if (!tally) abort();
  void *address = qemu_plugin_insn_haddr(qemu_plugin_tb_get_insn(tb, 0));
  *tally = (struct tally){tallies, address, qemu_plugin_tb_n_insns(tb)};
  tallies = tally;
  return &tally->counts;
}

void spans_refuse_thread(unsigned cpu) {
  if (cpu) fputs("the program started a second thread\n", stderr), _Exit(1);
}

static void write_counts(void) {
  for (struct tally *tally = tallies; tally; tally = tally->next) {
    const struct counts c = tally->counts;
    if (c.runs)
      fprintf(out, "B %" PRIuPTR " %d %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n",
              (uintptr_t)tally->address, tally->length, c.runs, c.cycles, c.ideal_cycles,
              c.unclassified);
    tally->counts = (struct counts){0};
  }
}

static void translated(uint64_t plugin, void *tb) {
  static bool entered;
  if (!entered) at_entry(skipping), entered = true;
  if (!skipping) instrument(plugin, tb);
}

static void finished(uint64_t plugin, void *data) {
  write_counts();
  FILE *maps = fopen("/proc/self/maps", "r");
  for (char line[8192]; maps && fgets(line, sizeof line, maps);) fprintf(out, "F %s", line);
  fclose(out);
}

static void register_callbacks(uint64_t plugin);

static void called(uint64_t plugin, unsigned cpu, int64_t number, int64_t result) {
  if (number != sched_yield_number) return;
  warming_up = skipping;
  skipping = false;
  // A reset drops the blocks that were translated without instruments, and every callback.
  if (warming_up)
    qemu_plugin_reset(plugin, register_callbacks);
  else
    write_counts(), fputs("M\n", out);
}

static void register_callbacks(uint64_t plugin) {
  qemu_plugin_register_vcpu_tb_trans_cb(plugin, translated);
  qemu_plugin_register_vcpu_syscall_ret_cb(plugin, called);
  qemu_plugin_register_atexit_cb(plugin, finished, NULL);
}

bool spans_install(uint64_t plugin, char **argv) {
  out = fopen(argv[0] + strlen("out="), "w");
  sched_yield_number = atoi(argv[1] + strlen("yield="));
  skipping = atoi(argv[2] + strlen("skip="));
  register_callbacks(plugin);
  return out;
}
