// The design as Verilator wrote it, inside the module that verilator.py puts around it.
#include <algorithm>
#include <string>

#include "Vtop.h"
#include "verilated_syms.h"

namespace {

struct OneThread : VerilatedContext {
  OneThread() { threads(1); }
};

struct Clocked {
  OneThread context;
  Vtop top{&context, "TOP"};
  int64_t clock = 0;

  Clocked() { top.eval(); }  // Loads the power-up values.

  template <class Look> void tick(Look look) {
    top.clk = 0;
    top.eval();
    look();
    top.clk = 1;
    top.eval();
    clock++;
  }

  Variable find(const char *name) {
#define PORT(port, width) \
  if (!strcmp(name, #port)) return {(uint8_t *)&top.port, nullptr, width, 1, sizeof top.port};
#include "ports.h"
    std::string path = std::string("TOP.neurochip_engine.core ") + name;
    std::replace(path.begin(), path.end(), ' ', '.');
    const size_t last = path.rfind('.');
    const auto *scope = context.scopeFind(path.substr(0, last).c_str());
    const auto *found = scope ? scope->varFind(path.c_str() + last + 1) : nullptr;
    if (!found) return {};
    auto *rows = (uint8_t *)found->datap();
    const int64_t stride = found->entSize();
    return {rows, rows, 8 * stride, int64_t(found->totalSize()) / stride, stride};
  }

  void settle() {
    for (int level : {1, 0}) {
      top.settle = level;
      top.eval();
    }
  }
};

}  // namespace

