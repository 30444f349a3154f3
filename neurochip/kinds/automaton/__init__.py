"""The delay-line automaton for users: the chip, files of symbols, detection and sizing."""
