"""A core as a peripheral: lossless streams, registers, and AXI or Wishbone around them."""
