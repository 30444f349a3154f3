// The design as CXXRTL wrote it.
#include <cxxrtl/cxxrtl.h>

// CXXRTL's operators loop over a value's words, even if it has only one. GCC would inline them
// first and unroll them late, which slows the build and the result.
#define NARROW(N)                                                                           \
  template <> inline bool value<N>::is_zero() const { return !*data; }                      \
  template <> inline bool value<N>::operator==(const value &b) const {                      \
    return *data == *b.data;                                                                \
  }                                                                                         \
  template <> inline value<N> value<N>::bit_not() const { return value{*data ^ msb_mask}; } \
  BITWISE(N, bit_and, &) BITWISE(N, bit_or, |) BITWISE(N, bit_xor, ^)
#define BITWISE(N, name, op) \
  template <> inline value<N> value<N>::name(const value &b) const { return value{*data op *b.data}; }
#define FOUR(N) NARROW(N + 1) NARROW(N + 2) NARROW(N + 3) NARROW(N + 4)
namespace cxxrtl {
FOUR(0) FOUR(4) FOUR(8) FOUR(12) FOUR(16) FOUR(20) FOUR(24) FOUR(28)
}

#include "design.cc"

namespace {

struct Clocked {
  cxxrtl_design::p_top top;
  cxxrtl::debug_items items;
  bool settles_at_once = top.eval();
  int64_t clock = 0;

  Clocked() { top.debug_info(&items, nullptr, ""); }

  // Nothing happens on a falling edge, so a design that settles in one pass is evaluated once.
  template <class Look> void tick(Look look) {
    if (!settles_at_once) {
      top.p_clk.set(false);
      top.step();
    }
    top.prev_p_clk.set(false);
    top.p_clk.set(true);
    top.eval();
    look();
    top.commit();
    clock++;
  }

  Variable find(const char *name) {
    if (!items.count(name)) return {};
    const auto &item = items.at(name).front();
    auto *next = item.type == item.MEMORY ? item.curr : item.type == item.WIRE ? item.next : nullptr;
    const int64_t width = item.width;
    return {(uint8_t *)item.curr, (uint8_t *)next, width, int64_t(item.depth), (width + 31) / 32 * 4};
  }

  void settle() {}  // Every tick works out all the logic anew.
};

}  // namespace

