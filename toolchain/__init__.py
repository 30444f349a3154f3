"""Export, the cache, and running Yosys, nextpnr and compilers."""
