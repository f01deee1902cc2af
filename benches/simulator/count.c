// A QEMU plugin that only counts how often each block runs, on any architecture.
#include "plugin/qemu.h"
#include "plugin/spans.h"

static void started(unsigned cpu, void *counts) {
  spans_refuse_thread(cpu);
  ((struct counts *)counts)->runs++;
}

void at_entry(bool skips_set_up) {}

void instrument(uint64_t plugin, void *tb) {
  qemu_plugin_register_vcpu_tb_exec_cb(tb, started, 0, spans_tally(tb));
}

EXPORT int qemu_plugin_install(uint64_t plugin, const void *info, int argc, char **argv) {
  return argc != 3 || !spans_install(plugin, argv);
}
