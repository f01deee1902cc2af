#include "core.h"

#include "addresses.h"
#include "branches.h"
#include "caches.h"
#include "memory.h"
#include "pipeline.h"

bool core_finds_stalls;

static _Thread_local struct {
  int thread;
  const struct pipeline_model *model;
  void *real, *ideal;
  cycle now, ideal_now;
  struct block *running;
  struct counts *counts;  // of the block that ran last
} core;

void core_create(int thread, bool full) {
  static struct counts before_any_block;
  core.thread = thread;
  core.model = board.window ? &OUT_OF_ORDER : &IN_ORDER;
  core.real = core.model->create(true);
  core.ideal = core.model->create(false);
  core.counts = &before_any_block;
  branches_create();
  memory_create();
  caches_create(thread, full);
}

cycle core_now(void) { return core.now; }

static void reach(cycle now) {
  core.counts->cycles += now - core.now;
  events.busy[core.thread] += now - core.now;
  core.now = now;
}

static void reach_ideally(cycle now) {
  core.counts->ideal_cycles += now - core.ideal_now;
  core.ideal_now = now;
}

static void stall_until(cycle at) {
  if (at > core.now) core.model->pause(core.real, at), reach(at);
}

void core_spend(cycle cycles) {
  stall_until(core.now + cycles);
  core.model->pause(core.ideal, core.ideal_now + cycles);
  reach_ideally(core.ideal_now + cycles);
}

void core_idle_until(cycle at) {
  if (at > core.now) core.model->pause(core.real, core.now = at);
}

// These instructions hold up all that follows, so their waits are added at the block's end.
static void synchronise(const struct block *block) {
  for (const struct step *step = block->steps; step < block->steps + block->length; step++) {
    if (step->is.atomic) stall_until(memory_atomic(step, core.now));
    if (is_isb(step->is.word)) core_spend(board.isb);
  }
}

void core_finish(uint64_t next_address) {
  struct block *block = core.running;
  if (!block) return;
  const uint64_t end = block->address + 4 * block->length;
  const bool jumps = next_address != end;
  const enum exit exit = block->conditional && branch_mispredicted(end, jumps) ? MISPREDICTED
                         : jumps                                               ? JUMPS
                                                                               : FALLS_THROUGH;
  core.running = NULL;
  core.counts = block->counts;
  core.counts->runs++;
  core.counts->unclassified += block->unknown;
  if (block->hides_addresses)
    core.counts->unclassified += addresses_resolve(block->steps, block->length);
  reach(core.model->run(core.real, block->steps, block->length, exit));
  if (core_finds_stalls)
    reach_ideally(core.model->run(core.ideal, block->steps, block->length, exit));
  if (block->synchronises && caches_shared()) synchronise(block);
}

void core_begin(struct block *block) {
  core_finish(block->address);
  if (block->hides_addresses) addresses_enter();
  core.running = block;
}
