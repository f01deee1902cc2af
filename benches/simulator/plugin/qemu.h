// What the plugins use of QEMU 7.2; Debian does not ship the headers.
#pragma once
#include <stddef.h>
#include <stdint.h>

// The plugin interface.
enum { QEMU_LOADS_AND_STORES = 3 };
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t, void (*)(uint64_t, void *));
void qemu_plugin_register_vcpu_tb_exec_cb(void *, void (*)(unsigned, void *), int, void *);
void qemu_plugin_register_vcpu_mem_cb(void *, void (*)(unsigned, uint32_t, uint64_t, void *), int,
                                      int, void *);
void qemu_plugin_register_vcpu_syscall_ret_cb(uint64_t,
                                              void (*)(uint64_t, unsigned, int64_t, int64_t));
void qemu_plugin_register_atexit_cb(uint64_t, void (*)(uint64_t, void *), void *);
void qemu_plugin_reset(uint64_t, void (*)(uint64_t));
size_t qemu_plugin_tb_n_insns(void *);
uint64_t qemu_plugin_tb_vaddr(void *);
void *qemu_plugin_tb_get_insn(void *, size_t);
void *qemu_plugin_insn_haddr(void *);
const void *qemu_plugin_insn_data(void *);

// Internals that the executable exports. The plugin interface cannot read registers.
extern uintptr_t guest_base;
void *qemu_get_cpu(int index);
int aarch64_cpu_gdb_write_register(void *cpu, uint8_t *bytes, int number);
