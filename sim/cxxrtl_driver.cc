// Clocks any core that Yosys has turned into C++, for cxxrtl.py. Follows the prelude.
#include <algorithm>
#include <vector>

namespace {

struct Simulation : Clocked {
  cxxrtl::debug_items items;
  std::vector<int64_t> given_at;
  std::vector<uint32_t> given;

  void offer(const uint32_t *word, bool valid) {
    auto &payload = top.p_i__payload;
    for (size_t lane = 0; lane < payload.chunks; lane++)
      payload.data[lane] = valid ? word[lane] : ~word[lane];
    payload.data[payload.chunks - 1] &= payload.msb_mask;
    top.p_i__valid.set(valid);
  }
};

}  // namespace

EXPORT Simulation *create() {
  auto *sim = new Simulation;
  sim->top.debug_info(&sim->items, nullptr, "");
  return sim;
}

EXPORT void destroy(Simulation *sim) { delete sim; }

// Fills `outcome` with the words taken, the words given, the clock, and whether the core hung.
EXPORT void stream(Simulation *sim, const uint32_t *words, const int32_t *gaps, int64_t count,
                   int64_t out_lanes, int64_t patience, int64_t *taken_at, int64_t *outcome) {
  auto &top = sim->top;
  sim->given_at.clear();
  sim->given.clear();
  int64_t taken = 0, waited = 0;
  bool rested = false, hung = false;
  while (!rested && !hung) {
    const bool left = taken < count, offered = left && waited >= gaps[taken];
    if (left)
      sim->offer(words + taken * top.p_i__payload.chunks, offered);
    else
      top.p_i__valid.set(false);
    hung = ++waited > patience + (left ? gaps[taken] : 0);
    sim->tick([&] {
      if (*lanes(top.p_o__valid)) {
        const uint32_t *payload = lanes(top.p_o__payload);
        sim->given.insert(sim->given.end(), payload, payload + out_lanes);
        sim->given_at.push_back(sim->clock);
      }
      if (offered && *lanes(top.p_i__ready)) {
        taken_at[taken++] = sim->clock;
        waited = 0;
      }
      rested = !left && *lanes(top.p_idle);
    });
  }
  top.p_i__valid.set(false);
  const int64_t results[] = {taken, (int64_t)sim->given_at.size(), sim->clock, hung};
  std::copy_n(results, 4, outcome);
}

EXPORT void collect(Simulation *sim, uint32_t *given, int64_t *given_at) {
  std::copy(sim->given.begin(), sim->given.end(), given);
  std::copy(sim->given_at.begin(), sim->given_at.end(), given_at);
}

EXPORT void pulse(Simulation *sim, int64_t is_reset, const uint32_t *doomed, int64_t count) {
  auto &top = sim->top;
  for (int64_t word = 0; word < count; word++) {
    sim->offer(doomed + word * top.p_i__payload.chunks, true);
    sim->tick([] {});
  }
  auto &port = is_reset ? top.p_rst : top.p_forget;
  top.p_i__valid.set(false);
  port.set(true);
  sim->tick([] {});
  port.set(false);
}

// The lanes of a named signal or memory, with its width and depth in `shape`; null if unknown.
EXPORT uint32_t *find(Simulation *sim, const char *name, int64_t *shape) {
  if (!sim->items.count(name)) return nullptr;
  const auto &item = sim->items.at(name).front();
  if (item.outline) item.outline->eval();
  shape[0] = item.width;
  shape[1] = item.depth;
  return item.curr;
}

// Overwrites a register or a row of a memory that `find` knows. Anything else is left as it is.
EXPORT int poke(Simulation *sim, const char *name, int64_t row, const uint32_t *value) {
  if (!sim->items.count(name)) return false;
  const auto &item = sim->items.at(name).front();
  if (item.type != item.WIRE && item.type != item.MEMORY) return false;
  const size_t chunks = (item.width + 31) / 32;
  std::copy_n(value, chunks, item.curr + row * chunks);
  if (item.next) std::copy_n(value, chunks, item.next);
  return true;
}

#ifdef CONFIG_PORT
EXPORT void configure(Simulation *sim, const uint32_t *words, int64_t count) {
  auto &port = sim->top.p_config__word;
  for (int64_t word = 0; word < count; word++) {
    std::copy_n(words + word * port.chunks, port.chunks, port.data);
    for (bool write : {true, false}) {
      sim->top.p_config__write.set(write);
      sim->tick([] {});
      port.data[0] ^= 1;
    }
  }
}
#endif

#ifdef STATE_PORT
EXPORT void access_state(Simulation *sim, int64_t write, const uint32_t *addresses,
                         uint32_t *values, int64_t count) {
  auto &top = sim->top;
  top.p_state__write.set(write != 0);
  for (int64_t index = 0; index < count; index++) {
    top.p_state__address.set(addresses[index]);
    top.p_state__w__data.set(values[index]);
    top.p_state__start.set(true);
    for (bool done = false; !done; top.p_state__start.set(false))
      sim->tick([&] {
        done = *lanes(top.p_state__done);
        values[index] = *lanes(top.p_state__r__data);
      });
  }
}
#endif
