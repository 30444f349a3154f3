// What surrounds a board, for virtual_board.py: the far end of its serial line and, with ALONE,
// its pins and a microphone. Follows the prelude.
#include <algorithm>
#include <vector>

namespace {

template <size_t Bits> const uint32_t *lanes(const cxxrtl::value<Bits> &v) { return v.data; }
template <size_t Bits> const uint32_t *lanes(const cxxrtl::wire<Bits> &w) { return w.curr.data; }

// A microphone is a slave of the board's clock pin. It gives `*next` for each I2S frame or PDM
// bit, and silence from `end` on. Outside its own channel it gives rubbish, as a neighbour would.
struct Microphone {
  const float *next = nullptr, *end = nullptr;
  bool was_high = false, selected = false, data = false;
  uint32_t bits = 0;
  double sums[2] = {};

  double hear() { return next == end ? 0 : *next++; }

  // `select` is read as the clock rises, and 24 bits follow its change as the clock falls.
  void i2s(bool clock, bool select, bool right) {
    if (clock && !was_high && select != selected) {
      selected = select;
      bits = 0xB6DB6DB6;
      if (select == right)
        bits = uint32_t(int32_t(std::clamp(hear() * 0x800000, -8388608.0, 8388607.0))) << 8;
    }
    if (!clock && was_high) data = bits >> 31, bits <<= 1;
    was_high = clock;
  }

  // A second-order modulator, whose bit is there while the clock is low, or for `right` high.
  void pdm(bool clock, bool right) {
    if (clock == was_high) return;
    was_high = clock;
    data = sums[0] > 0;
    if (clock != right) return;
    data = sums[1] >= 0;
    const double given = data ? 1 : -1;
    sums[0] += std::clamp(hear(), -0.9, 0.9) - given;
    sums[1] += sums[0] - given;
  }
};

struct Change {
  int64_t clock, pin, level;
};

struct Board : Clocked {
  int64_t clocks_per_bit;
  int64_t heard_clocks = 0;  // Since the start bit of the byte on `tx` began; 0 between bytes.
  uint32_t heard_bits = 0;
  Microphone microphone;
  std::vector<Change> changes;

#ifdef ALONE  // The first SHOWN outputs show results; a microphone's clock and select follow.
  decltype(top.p_outputs) outputs;

  void set(int64_t pin, bool level) {
    uint32_t &lane = top.p_inputs.data[pin / 32];
    lane = lane & ~(1u << pin % 32) | uint32_t(level) << pin % 32;
  }

  template <class Port> static bool bit(const Port &port, int pin) {
    return lanes(port)[pin / 32] >> pin % 32 & 1;
  }

  void watch() {
    for (int pin = 0; pin < SHOWN; pin++)
      if (bit(outputs, pin) != bit(top.p_outputs, pin))
        changes.push_back({clock, pin, bit(top.p_outputs, pin)});
    outputs = top.p_outputs;
  }

  // The microphone answers a clock after the edge that it saw.
  void answer() {
#if defined(I2S)
    microphone.i2s(bit(outputs, SHOWN), bit(outputs, SHOWN + 1), RIGHT_CHANNEL);
    set(I2S, microphone.data);
#elif defined(PDM)
    microphone.pdm(bit(outputs, SHOWN), RIGHT_CHANNEL);
    set(PDM, microphone.data);
#endif
  }
#else
  void set(int64_t, bool) {}
  void watch() {}
  void answer() {}
#endif

  // One clock with `rx` at this level. Appends to `heard` when a byte has come on `tx`.
  void carry(bool rx, uint8_t *&heard) {
    bool tx;
    top.p_rx.set(rx);
    tick([&] { tx = *lanes(top.p_tx), watch(); });
    answer();
    if (!heard_clocks && tx) return;
    const int64_t bit = heard_clocks / clocks_per_bit;
    if (heard_clocks++ % clocks_per_bit != clocks_per_bit / 2) return;
    heard_bits = heard_bits >> 1 | tx << 9;
    if (bit < 9) return;
    if (tx) *heard++ = heard_bits >> 1;
    heard_clocks = 0;
  }
};

}  // namespace

EXPORT Board *power_up(int64_t clocks_per_bit) {
  auto *board = new Board;
  board->clocks_per_bit = clocks_per_bit;
  return board;
}

EXPORT void power_down(Board *board) { delete board; }

EXPORT bool busy(Board *board) { return *lanes(board->top.p_busy); }

EXPORT void set_pin(Board *board, int64_t pin, bool level) { board->set(pin, level); }

// Sends `count` bytes, then runs until the board rests, for at most the time of `patience` bytes.
// `heard` needs room for `count + patience + 2` bytes. Returns how many came.
EXPORT int64_t run(Board *board, const uint8_t *sent, int64_t count, int64_t patience,
                   uint8_t *heard) {
  uint8_t *next = heard;
  auto play = [&](uint32_t levels) {
    for (int bit = 0; bit < 10; bit++)
      for (int64_t clock = 0; clock < board->clocks_per_bit; clock++)
        board->carry(levels >> bit & 1, next);
  };
  for (int64_t index = 0; index < count; index++) play(1 << 9 | sent[index] << 1);
  do play(0x3FF);
  while (busy(board) && patience--);
  return next - heard;
}

// Runs for `clocks` with a silent line, while the microphone hears `count` values of `sound`.
// `heard` needs room for the bytes of that time, and one. Returns how many came.
EXPORT int64_t live(Board *board, int64_t clocks, const float *sound, int64_t count,
                    uint8_t *heard) {
  uint8_t *next = heard;
  board->microphone.next = sound, board->microphone.end = sound + count;
  while (clocks--) board->carry(true, next);
  board->microphone.next = board->microphone.end = nullptr;
  return next - heard;
}

// Moves up to `room` of the oldest changes of the output pins to `taken`. Returns how many.
EXPORT int64_t take_changes(Board *board, Change *taken, int64_t room) {
  auto &changes = board->changes;
  const int64_t count = std::min<int64_t>(room, changes.size());
  std::copy_n(changes.begin(), count, taken);
  changes.erase(changes.begin(), changes.begin() + count);
  return count;
}
