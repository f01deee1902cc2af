// What the plugins use of QEMU 7.2; Debian does not ship the headers.
#pragma once
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))

// The plugin interface.
enum { QEMU_LOADS_AND_STORES = 3 };
typedef void qemu_call_begins(uint64_t, unsigned, int64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                              uint64_t, uint64_t, uint64_t, uint64_t);
void qemu_plugin_register_vcpu_init_cb(uint64_t, void (*)(uint64_t, unsigned));
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t, void (*)(uint64_t, void *));
void qemu_plugin_register_vcpu_tb_exec_cb(void *, void (*)(unsigned, void *), int, void *);
void qemu_plugin_register_vcpu_mem_cb(void *, void (*)(unsigned, uint32_t, uint64_t, void *), int,
                                      int, void *);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t, qemu_call_begins *);
void qemu_plugin_register_vcpu_syscall_ret_cb(uint64_t,
                                              void (*)(uint64_t, unsigned, int64_t, int64_t));
void qemu_plugin_register_atexit_cb(uint64_t, void (*)(uint64_t, void *), void *);
void qemu_plugin_reset(uint64_t, void (*)(uint64_t));
size_t qemu_plugin_tb_n_insns(void *);
uint64_t qemu_plugin_tb_vaddr(void *);
void *qemu_plugin_tb_get_insn(void *, size_t);
void *qemu_plugin_insn_haddr(void *);
const void *qemu_plugin_insn_data(void *);

// Internals that the executable exports. The plugin interface cannot reach registers, nor stop a
// thread between two blocks.
extern uintptr_t guest_base;
extern _Thread_local void *thread_cpu;
int aarch64_cpu_gdb_write_register(void *cpu, uint8_t *bytes, int number);
void async_run_on_cpu(void *cpu, void (*)(void *cpu, void *data), void *data);
void tb_flush(void *cpu);
