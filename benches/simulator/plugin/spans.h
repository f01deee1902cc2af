// What the two plugins share: a tally for each block of the program, written out for each span of
// the run. Each mark, a call of getppid, ends a span. The log has these lines:
//   B <host address> <length> <runs> <cycles> <cycles without stalls> <unclassified>
//   T <cycles for which a thread ran>
//   M <cycles since the last mark> <DRAM bytes> <snoops> <wake-ups>    at the end of each span
//   F <line of the process's memory map>
#pragma once
#include "board.h"

// All counts start again from 0 in each span.
struct counts {
  int64_t runs, cycles, ideal_cycles, unclassified;
};

extern struct events {
  cycle busy[MOST_THREADS];
  int64_t dram_lines, snoops, wake_ups;
} events;

bool spans_open(const char *path);

// The counts of a block that QEMU is translating, which all threads add to.
struct counts *spans_tally(void *tb);

// Ends a span, when the marking thread's clock is at `now`.
void spans_mark(cycle now);

void spans_close(void);
