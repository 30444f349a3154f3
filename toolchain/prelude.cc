// Opens every driver. The prelude of a simulator follows, and defines the design as `Clocked`:
//   clock       counts the rising edges
//   tick(look)  makes one, and lets `look` see the outputs as they stand just before it
//   find(name)  gives a port, register or memory; a space follows the name of an instance
//   settle()    lets the logic follow the registers that were overwritten
#include <cstdint>
#include <cstring>

#define EXPORT extern "C" __attribute__((visibility("default")))

// `depth` little-endian rows, `stride` bytes apart. To overwrite them, write both `now` and
// `next`. That is null for logic, and both are for an unknown name.
struct Variable {
  uint8_t *now, *next;
  int64_t width, depth, stride;
};

