// The core of the calling thread. Two copies of its pipeline run: the second always hits the
// first-level cache, and the difference between them is the memory stall.
#pragma once
#include "spans.h"
#include "step.h"

struct block {
  uint64_t address;
  int length, unknown;
  bool hides_addresses, conditional;
  bool synchronises;  // has an atomic access or an isb
  bool calls;         // ends in a system call
  struct counts *counts;
  struct step steps[];
};

// With `full`, its caches start full of other lines.
void core_create(int thread, bool full);

cycle core_now(void);

// Whether blocks also run on the pipeline without misses, which changes no time but the host's.
extern bool core_finds_stalls;

// Simulates the block that ran last, if that is still to do. The addresses of its accesses are
// kept in the block, so this must come before another thread runs.
void core_finish(uint64_t next_address);

// Does the same, and notes that this block runs now.
void core_begin(struct block *block);

// Keeps the core busy for longer, at the cost of the block that ran last.
void core_spend(cycle cycles);

void core_idle_until(cycle at);
