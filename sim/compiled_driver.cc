// Clocks any core in either simulator, for compiled_device.py. Follows the prelude.
#include <algorithm>
#include <vector>

namespace {

void copy_row(void *to, int64_t room, const void *from, int64_t size) {
  memcpy(to, from, std::min(room, size));
}

struct Simulation : Clocked {
  Variable i_payload = find("i_payload"), o_payload = find("o_payload");
  uint8_t *i_valid = find("i_valid").now, *i_ready = find("i_ready").now;
  uint8_t *o_valid = find("o_valid").now, *idle = find("idle").now;
  std::vector<int64_t> given_at;
  std::vector<uint32_t> given;

  void run() { tick([] {}); }
};

int64_t lanes_of(const Variable &port) { return (port.width + 31) / 32; }

// Drives a port with the word at `index`, or with its inverse.
void drive(const Variable &port, const uint32_t *words, int64_t index, bool inverted = false) {
  copy_row(port.now, port.stride, words + index * lanes_of(port), 4 * lanes_of(port));
  for (int64_t bit = 0; inverted && bit < port.width; bit += 8)
    port.now[bit / 8] ^= (1 << std::min<int64_t>(port.width - bit, 8)) - 1;
}

}  // namespace

EXPORT Simulation *create() { return new Simulation; }

EXPORT void destroy(Simulation *sim) { delete sim; }

EXPORT void find(Simulation *sim, const char *name, Variable *found) { *found = sim->find(name); }

EXPORT void settle(Simulation *sim) { sim->settle(); }

// Fills `outcome` with the words taken, the words given, the clock, and whether the core hung.
EXPORT void stream(Simulation *sim, const uint32_t *words, const int32_t *gaps, int64_t count,
                   int64_t patience, int64_t *taken_at, int64_t *outcome) {
  const int64_t out_lanes = lanes_of(sim->o_payload);
  sim->given_at.clear();
  sim->given.clear();
  int64_t taken = 0, waited = 0;
  bool rested = false, hung = false;
  while (!rested && !hung) {
    const bool left = taken < count, offered = left && waited >= gaps[taken];
    if (left && (!waited || waited == gaps[taken])) drive(sim->i_payload, words, taken, !offered);
    *sim->i_valid = offered;
    hung = ++waited > patience + (left ? gaps[taken] : 0);
    sim->tick([&] {
      if (*sim->o_valid) {
        const size_t end = sim->given.size();
        sim->given.resize(end + out_lanes);
        copy_row(&sim->given[end], 4 * out_lanes, sim->o_payload.now, sim->o_payload.stride);
        sim->given_at.push_back(sim->clock);
      }
      if (offered && *sim->i_ready) {
        taken_at[taken++] = sim->clock;
        waited = 0;
      }
      rested = !left && *sim->idle;
    });
  }
  *sim->i_valid = false;
  const int64_t results[] = {taken, (int64_t)sim->given_at.size(), sim->clock, hung};
  std::copy_n(results, 4, outcome);
}

EXPORT void collect(Simulation *sim, uint32_t *given, int64_t *given_at) {
  std::copy(sim->given.begin(), sim->given.end(), given);
  std::copy(sim->given_at.begin(), sim->given_at.end(), given_at);
}

EXPORT void pulse(Simulation *sim, const char *name, const uint32_t *doomed, int64_t count) {
  for (int64_t word = 0; word < count; word++) {
    drive(sim->i_payload, doomed, word);
    *sim->i_valid = true;
    sim->run();
  }
  uint8_t *port = sim->find(name).now;
  *sim->i_valid = false;
  *port = true;
  sim->run();
  *port = false;
}

EXPORT void configure(Simulation *sim, const uint32_t *words, int64_t count) {
  const Variable port = sim->find("config_word"), write = sim->find("config_write");
  for (int64_t word = 0; word < count; word++) {
    drive(port, words, word);
    for (bool right : {true, false}) {
      *write.now = right;
      sim->run();
      *port.now ^= 1;
    }
  }
}
