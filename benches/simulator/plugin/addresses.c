// QEMU's copy of the registers is reliable only between blocks. So a register that the rest of
// the block leaves alone is read at the block's end, and any other is followed from its start
// through the usual address arithmetic.
#include "addresses.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "qemu.h"

enum { GENERAL = 32, SEARCH_WORDS = 1 << 14 };

static const uint64_t *guest;  // x0 to x30 and sp
static uint64_t values[REGISTER_COUNT];
static uint32_t lost;  // a bit for each register whose value is not known
static struct {
  uint64_t left, right;
  bool known;
} compared;  // what the flags were set from

// Finds QEMU's copy by writing a mark to x0, which is 0 when a program starts.
static const uint64_t *find_registers(void) {
  uint64_t *cpu = qemu_get_cpu(0), mark = 0x626f617264636f73;
  aarch64_cpu_gdb_write_register(cpu, (uint8_t *)&mark, 0);
  for (int n = 0; n < SEARCH_WORDS; n++)
    if (cpu[n] == mark) return cpu[n] = 0, &cpu[n];
  fputs("cannot find the guest's registers\n", stderr);
  _Exit(1);
}

void addresses_enter(void) {
  if (!guest) guest = find_registers();
  memcpy(values, guest, GENERAL * sizeof *guest);
  lost = 0;
  compared.known = false;
}

static uint32_t mask_of(uint8_t reg) { return reg < GENERAL ? 1u << reg : 0; }

static uint64_t field_value(uint32_t w, int at) {
  return (w >> at & 31) == 31 ? 0 : values[w >> at & 31];
}

static uint64_t extended(uint64_t value, unsigned option) {
  const int spare = 64 - (8 << option % 4);
  return option & 4 ? (uint64_t)((int64_t)(value << spare) >> spare) : value << spare >> spare;
}

static bool holds(unsigned condition) {
  const uint64_t a = compared.left, b = compared.right;
  const bool negative = (int64_t)(a - b) < 0, less = (int64_t)a < (int64_t)b;
  const bool even[8] = {a == b, a >= b, negative,        negative != less,
                        a > b,  !less,  !less && a != b, true};
  return even[condition / 2] != (condition % 2);
}

static void note_comparison(uint32_t w, bool inputs_known) {
  const bool with_immediate = (w & 0xffc00000) == 0xf1000000;
  compared.known = inputs_known && (with_immediate || (w & 0xffe0fc00) == 0xeb000000);
  compared.left = field_value(w, 5);
  compared.right = with_immediate ? bits(w, 21, 10) : field_value(w, 16);
}

// Works out the result of a 64-bit instruction, if it is one of those that form addresses.
static bool evaluate(const struct step *step, int result, uint64_t *value) {
  const uint32_t w = step->is.word;
  const uint64_t n = field_value(w, 5), m = field_value(w, 16), n_or_sp = values[bits(w, 9, 5)];
  const uint64_t sign = bit(w, 30) ? -1 : 1;
  if (step->is.access == LOAD) {
    if (step->is.bytes != 8 * step->is.result_count || !bit(w, 31)) return false;
    memcpy(value, (void *)(guest_base + step->address + 8 * result), 8);
  } else if ((w & 0x9f800000) == 0x91000000) {  // add, sub of an immediate
    *value = n_or_sp + sign * (bits(w, 21, 10) << 12 * bit(w, 22));
  } else if ((w & 0x9fe00000) == 0x8b000000) {  // add, sub with lsl
    *value = n + sign * (m << bits(w, 15, 10));
  } else if ((w & 0x9fe00000) == 0x8b200000) {  // add, sub with an extension
    *value = n_or_sp + sign * (extended(m, bits(w, 15, 13)) << bits(w, 12, 10));
  } else if ((w & 0xffe00000) == 0xaa000000) {  // orr, mov
    *value = n | m << bits(w, 15, 10);
  } else if ((w & 0x7f800000) == 0x52800000) {  // movz
    *value = (uint64_t)bits(w, 20, 5) << 16 * bits(w, 22, 21);
  } else if ((w & 0xffe00000) == 0x9b000000) {  // madd, msub
    *value = field_value(w, 10) + (bit(w, 15) ? -n : n) * m;
  } else if ((w & 0xffe00800) == 0x9a800000 && compared.known) {  // csel, csinc
    *value = holds(bits(w, 15, 12)) ? n : m + bit(w, 10);
  } else if ((w & 0xffc00000) == 0xd3400000) {  // ubfm: lsl, lsr, ubfx
    const unsigned rotation = bits(w, 21, 16), top = bits(w, 15, 10);
    const uint64_t kept = n << (63 - top) >> (63 - top);
    *value = top >= rotation ? kept >> rotation : kept << (64 - rotation);
  } else {
    return false;
  }
  return true;
}

static void follow(const struct step *step) {
  const struct instruction *is = &step->is;
  if (is->writes_back) {
    values[is->base] += is->offset + values[is->index];
    if (lost & mask_of(is->index)) lost |= mask_of(is->base);
  }
  if (!is->result_count || is_vector(is->results[0])) return;
  uint32_t inputs = mask_of(is->accumulator);
  for (int n = 0; n < is->source_count && !is->access; n++) inputs |= mask_of(is->sources[n]);
  const bool inputs_known = !(inputs & lost);
  if (is->results[is->result_count - 1] == FLAGS) note_comparison(is->word, inputs_known);
  for (int n = 0; n < is->result_count && is->results[n] < GENERAL; n++) {
    const bool known = inputs_known && evaluate(step, n, &values[is->results[n]]);
    lost = known ? lost & ~mask_of(is->results[n]) : lost | mask_of(is->results[n]);
  }
}

static void recover_from_end(const struct step *steps, int count) {
  uint32_t changed = 0;
  for (const struct step *step = steps; step < steps + count; step++) {
    for (int n = 0; n < step->is.result_count; n++) changed |= mask_of(step->is.results[n]);
    if (step->is.writes_back) changed |= mask_of(step->is.base);
  }
  for (int reg = 0; reg < GENERAL; reg++)
    if (lost & ~changed & mask_of(reg)) values[reg] = guest[reg];
  lost &= changed;
}

int addresses_resolve(struct step *steps, int count) {
  int unresolved = 0;
  for (int n = 0; n < count; n++) {
    const struct instruction *is = &steps[n].is;
    if (!address_is_hidden(is)) {
      follow(&steps[n]);
      continue;
    }
    const uint32_t needed = mask_of(is->base) | mask_of(is->index);
    if (lost & needed) recover_from_end(&steps[n], count - n);
    const uint64_t index = extended(values[is->index], bits(is->word, 15, 13))
                           << 3 * bit(is->word, 12);
    steps[n].address = lost & needed ? 0 : values[is->base] + index + is->offset;
    unresolved += !steps[n].address;
  }
  return unresolved;
}
