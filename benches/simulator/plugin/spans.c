#include "spans.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "qemu.h"

EXPORT int qemu_plugin_version = 1;

struct events events;

// QEMU translates one block at a time, but not only on the thread that has the turn.
static struct tally {
  struct tally *next;
  void *address;
  int length;
  struct counts counts;
} *_Atomic tallies;
static FILE *out;
static pid_t process;

static bool is_forked(void) { return getpid() != process; }

bool spans_open(const char *path) {
  process = getpid();
  return (out = fopen(path, "w"));
}

struct counts *spans_tally(void *tb) {
  struct tally *tally = malloc(sizeof *tally);
  if (!tally) abort();
  void *address = qemu_plugin_insn_haddr(qemu_plugin_tb_get_insn(tb, 0));
  *tally = (struct tally){tallies, address, qemu_plugin_tb_n_insns(tb)};
  tallies = tally;
  return &tally->counts;
}

void spans_mark(cycle now) {
  static cycle began;
  if (is_forked()) return;
  for (struct tally *tally = tallies; tally; tally = tally->next) {
    const struct counts c = tally->counts;
    if (c.runs)
      fprintf(out, "B %" PRIuPTR " %d %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n",
              (uintptr_t)tally->address, tally->length, c.runs, c.cycles, c.ideal_cycles,
              c.unclassified);
    tally->counts = (struct counts){0};
  }
  for (int thread = 0; thread < MOST_THREADS; thread++)
    if (events.busy[thread] || !thread) fprintf(out, "T %" PRId64 "\n", events.busy[thread]);
  fprintf(out, "M %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n", now - began,
          events.dram_lines * LINE, events.snoops, events.wake_ups);
  events = (struct events){0};
  began = now;
}

void spans_close(void) {
  if (is_forked()) return;
  FILE *maps = fopen("/proc/self/maps", "r");
  for (char line[8192]; maps && fgets(line, sizeof line, maps);) fprintf(out, "F %s", line);
  fclose(out);
}
