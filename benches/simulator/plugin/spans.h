// What the two plugins share: a tally for each block of the program, written out for each span of
// the run. Each sched_yield ends a span. The log has these lines:
//   B <host address> <length> <runs> <cycles> <cycles without stalls> <unclassified>
//   M    after each span but the last
//   F <line of the process's memory map>
#pragma once
#include <stdbool.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))

struct counts {
  int64_t runs, cycles, ideal_cycles, unclassified;
};

// Whether this span only warms the caches, so that its counts are not read.
extern bool warming_up;

// The counts of a block that QEMU is translating. They start again from 0 in each span.
struct counts *spans_tally(void *tb);

// Ends the program unless this is its first thread.
void spans_refuse_thread(unsigned cpu);

// Takes the arguments out=FILE, yield=SYSTEM_CALL and skip=0|1. With skip=1 the first span runs
// without instruments and is not logged, and the second is a warm-up.
bool spans_install(uint64_t plugin, char **argv);

// Each plugin defines these: what to do at the program's entry, and for each translated block.
void at_entry(bool skips_set_up);
void instrument(uint64_t plugin, void *tb);
