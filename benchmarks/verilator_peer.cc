// Streams a file of input words through a Verilated core; prints the processor seconds it took,
// and the clocks. A third argument names a file for the results.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <fstream>
#include <iterator>
#include <vector>

#include "Vtop.h"

int main(int argc, char **argv) {
  std::ifstream file(argv[1], std::ios::binary);
  const std::vector<char> words(std::istreambuf_iterator<char>(file), {});
  const size_t word_bytes = 4 * std::atoi(argv[2]);
  Vtop top;
  unsigned checksum = 0;  // Reading the results keeps them from being optimised away.
  std::vector<char> results;
  size_t clocks = 0;
  const auto start = std::clock();
  for (size_t at = 0; at < words.size() || !top.idle || top.o_valid; clocks++) {
    top.i_valid = at < words.size();
    if (top.i_valid) std::memcpy(&top.i_payload, &words[at], sizeof top.i_payload);
    top.clk = 0;
    top.eval();
    if (top.i_valid && top.i_ready) at += word_bytes;
    const auto *result = reinterpret_cast<const unsigned char *>(&top.o_payload);
    if (top.o_valid) checksum += *result;
    if (top.o_valid && argc > 3) results.insert(results.end(), result, result + sizeof top.o_payload);
    top.clk = 1;
    top.eval();
  }
  std::printf("%f %zu %u\n", double(std::clock() - start) / CLOCKS_PER_SEC, clocks, checksum);
  if (argc > 3) std::ofstream(argv[3], std::ios::binary).write(results.data(), results.size());
}
