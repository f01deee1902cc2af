// qemu plugin: counts instructions. Writes a line of "<system call> <count so far>" after each
// system call, and "-1 <count>" at the end.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "qemu.h"

static uint64_t count;
static FILE *out;

static void executed(unsigned cpu, void *size) {
  if (cpu) fputs("armcost: the program started a second thread\n", stderr), _Exit(1);
  count += (uintptr_t)size;
}

static void translated(uint64_t plugin, void *tb) {
  qemu_plugin_register_vcpu_tb_exec_cb(tb, executed, 0, (void *)qemu_plugin_tb_n_insns(tb));
}

static void called(uint64_t plugin, unsigned cpu, int64_t number, int64_t result) {
  fprintf(out, "%" PRId64 " %" PRIu64 "\n", number, count);
}

static void finished(uint64_t plugin, void *data) {
  called(plugin, 0, -1, 0);
  fclose(out);
}

int qemu_plugin_install(uint64_t plugin, const void *info, int argc, char **argv) {
  if (argc != 1 || strncmp(argv[0], "out=", 4) || !(out = fopen(argv[0] + 4, "w"))) return 1;
  qemu_plugin_register_vcpu_tb_trans_cb(plugin, translated);
  qemu_plugin_register_vcpu_syscall_ret_cb(plugin, called);
  qemu_plugin_register_atexit_cb(plugin, finished, NULL);
  return 0;
}
