// A QEMU plugin that only counts how often each block runs, on any architecture and one thread.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/qemu.h"
#include "plugin/spans.h"

static bool skipping;
static int mark;

static void started(unsigned cpu, void *counts) {
  if (cpu) fputs("the program started a second thread\n", stderr), _Exit(1);
  ((struct counts *)counts)->runs++;
}

static void translated(uint64_t plugin, void *tb) {
  if (!skipping) qemu_plugin_register_vcpu_tb_exec_cb(tb, started, 0, spans_tally(tb));
}

static void finished(uint64_t plugin, void *data) {
  spans_mark(0);
  spans_close();
}

static void register_callbacks(uint64_t plugin);

static void called(uint64_t plugin, unsigned cpu, int64_t number, int64_t result) {
  if (number != mark) return;
  if (!skipping) return spans_mark(0);
  skipping = false;
  // A reset drops the blocks that were translated without instruments, and every callback.
  qemu_plugin_reset(plugin, register_callbacks);
}

static void register_callbacks(uint64_t plugin) {
  qemu_plugin_register_vcpu_tb_trans_cb(plugin, translated);
  qemu_plugin_register_vcpu_syscall_ret_cb(plugin, called);
  qemu_plugin_register_atexit_cb(plugin, finished, NULL);
}

// The arguments are out=FILE, skip=0|1 and mark=SYSTEM_CALL. With skip=1 nothing is counted or
// logged before the first mark.
EXPORT int qemu_plugin_install(uint64_t plugin, const void *info, int argc, char **argv) {
  if (argc != 3) return 1;
  skipping = atoi(argv[1] + strlen("skip="));
  mark = atoi(argv[2] + strlen("mark="));
  register_callbacks(plugin);
  return !spans_open(argv[0] + strlen("out="));
}
