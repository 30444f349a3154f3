// Opens every driver: the design, whose class is TOP, and the way to clock it.
#include "design.cc"

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace {

template <size_t Bits> const uint32_t *lanes(const cxxrtl::value<Bits> &v) { return v.data; }
template <size_t Bits> const uint32_t *lanes(const cxxrtl::wire<Bits> &w) { return w.curr.data; }

struct Clocked {
  cxxrtl_design::TOP top;
  bool settles_at_once = top.eval();
  int64_t clock = 0;

  // One rising edge. `look` sees the outputs as they stand just before it. Nothing happens on a
  // falling edge, so a design that settles in one pass needs no second evaluation.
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
};

}  // namespace

