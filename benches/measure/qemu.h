// The part of qemu-plugin.h in use (QEMU 7.2 to 8.2); Debian does not ship the header.
#pragma once
#include <stddef.h>
#include <stdint.h>

int qemu_plugin_version = 1;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t, void (*)(uint64_t, void *));
void qemu_plugin_register_vcpu_tb_exec_cb(void *, void (*)(unsigned, void *), int, void *);
void qemu_plugin_register_vcpu_syscall_ret_cb(uint64_t,
                                              void (*)(uint64_t, unsigned, int64_t, int64_t));
void qemu_plugin_register_atexit_cb(uint64_t, void (*)(uint64_t, void *), void *);
size_t qemu_plugin_tb_n_insns(void *), qemu_plugin_insn_size(void *);
void *qemu_plugin_tb_get_insn(void *, size_t), *qemu_plugin_insn_haddr(void *);
const uint8_t *qemu_plugin_insn_data(void *);
