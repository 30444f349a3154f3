"""Readers and writers of users' files.

Each reader checks these limits from a file's header where it has one, before anything is decoded,
and otherwise as it reads.

- A line of a table, a stream or a log has up to 4,194,304 characters, and a token up to 1,000.
- A network's input has up to 16,384 inputs and, unless it is a raster array, 2³⁰ pulses.
- An `.npy` file is mapped and never loaded. It must hold what its header claims.
- An `.npz` file has up to 256 MiB for an example, and as much for the labels. A compressed array
  may unpack to 4 GiB. What `numpy.savez` writes has no such limit, and is read in place.
- A picture has up to 65,535 pixels on a side, and a series up to 65,536 channels.
- A sound has up to 10,000,000 samples a second and, as an array, 64 channels.
- A log has up to 100,000,000 events, and a raw one up to 1,000 kinds of line with the same number
  of words. A stream of numbers may have any number of rows.
"""
