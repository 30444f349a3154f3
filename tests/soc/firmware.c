/* Drives an automaton with nothing but its header. test_firmware.py checks what this prints. */
#include "tiny.h"

static volatile uint32_t *const core = (volatile uint32_t *)0x80000000;
static const uint32_t foreign[] = {
#include "foreign.inc"
};
static uint32_t image[TINY_STATE_WORDS_VALUE];
static volatile uint32_t interrupts, events;

static void print(int32_t value) { *(volatile int32_t *)0x40000000 = value; }

void on_interrupt(void) {
  events = tiny_take_events(core);
  interrupts++;
}

static void print_recall(void) {
  const uint8_t cue[] = {TINY_SYMBOL_A};
  uint8_t recalled[8];
  const int32_t count = tiny_recall(core, cue, 1, recalled, 8);
  print(count);
  for (int32_t at = 0; at < count; at++) print(*tiny_symbol_name(recalled[at]));
}

int main(void) {
  const uint8_t verse[] = {TINY_SYMBOL_A, TINY_SYMBOL_C, TINY_SYMBOL_B};
  const uint8_t strange[] = {TINY_SYMBOL_A, TINY_SYMBOL_B}, wrong[] = {0, 9};
  tiny_result result;
  print(tiny_probe(core));
  print(tiny_learn(core, verse, 3, &result));
  print(tiny_learn(core, wrong, 2, &result));

  tiny_take_events(core);
  tiny_interrupt_on(core, TINY_EVENTS_ALARM);
  tiny_run(core, verse, 3, &result);
  print(interrupts);
  tiny_run(core, strange, 2, &result);
  print(interrupts && events & TINY_EVENTS_ALARM);
  tiny_interrupt_on(core, 0);

  print(tiny_save_state(core, image));
  print(tiny_load_state(core, foreign));
  print_recall();
  tiny_forget(core);
  print(tiny_load_state(core, image));
  print_recall();

  TINY_REGISTER(core, STATE_INDEX) = TINY_STATE_WORDS_VALUE;
  print(!!(tiny_take_events(core) & TINY_EVENTS_REFUSED));
  for (uint32_t index = 0; index != TINY_STATE_WORDS_VALUE; index++) print(image[index]);
  return 0;
}
