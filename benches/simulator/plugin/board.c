#include "board.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct board board;

// PIPES[+PIPES]...,LATENCY,BUSY[,CHAINED]
static bool read_timing(struct timing *timing, const char *text) {
  for (timing->group_count = 1; *text != ','; text++) {
    if (*text >= 'A' && *text <= 'Z')
      timing->groups[timing->group_count - 1] |= PIPE(*text);
    else if (*text != '+' || ++timing->group_count > PIPE_GROUPS)
      return false;
  }
  const int count =
      sscanf(text, ",%d,%d,%d", &timing->latency, &timing->busy, &timing->chained_latency);
  if (count == 2) timing->chained_latency = timing->latency;
  return count >= 2;
}

static bool read_line(const char *key, const char *value) {
#define X(name) \
  if (!strcmp(key, #name)) return sscanf(value, "%d", &board.name) == 1;
  SETTINGS(X)
#undef X
#define X(name) \
  if (!strcmp(key, #name)) return read_timing(&board.timings[K_##name], value);
  KINDS(X)
#undef X
  return false;
}

static bool sizes_fit(void) {
  const int sizes[] = {board.window,          board.vector_window, board.vector_queue,
                       board.load_queue,      board.store_queue,   board.l1_misses,
                       board.prefetch_streams};
  for (size_t n = 0; n < sizeof sizes / sizeof *sizes; n++)
    if (sizes[n] < 0 || sizes[n] > MOST_ENTRIES) {
      fprintf(stderr, "a queue holds 0 to %d entries\n", MOST_ENTRIES);
      return false;
    }
  return true;
}

bool board_read(const char *path) {
#define X(name) +1
  int missing = KIND_COUNT SETTINGS(X);
#undef X
  FILE *file = fopen(path, "r");
  if (!file) return false;
  for (char key[64], value[64]; fscanf(file, "%63s %63s", key, value) == 2;) {
    if (read_line(key, value))
      missing--;
    else
      fprintf(stderr, "cannot use %s = %s\n", key, value);
  }
  fclose(file);
  if (missing) fprintf(stderr, "the tables lack %d rows\n", missing);
  return !missing && sizes_fit();
}
