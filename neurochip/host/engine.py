"""A board as an `Engine`."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from neurochip.chip_spec import outputs, registers
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.engine import State, Words
from neurochip.chip_spec.errors import InputError, ToolError
from neurochip.chip_spec.protocol import BODY_BYTES, COMMAND, word_bytes
from neurochip.chip_spec.registers import Register
from neurochip.chip_spec.spec import Spec
from neurochip.chip_spec.words import Payloads, lanes
from neurochip.golden_model.chain import model_of
from neurochip.host.dump import from_dump, to_dump, used_spans
from neurochip.host.session import Session

_WORDS_PER_FRAME = BODY_BYTES // 4
_HALF_LOADED = 0xFFFF_FFFF
"""TAG while a state is being loaded."""
_STREAM = COMMAND.pack(stream=1)

log = logging.getLogger(__name__)


class BoardEngine:
    """Runs the core on the board at the end of `session`, which it now owns.

    The board goes on from the state that it holds. Another spec's, which a folded core may hold,
    gives way only to `restore`, `forget` or `force`. What a load left half done is made blank.
    """

    def __init__(self, spec: Spec, session: Session, *, force: bool = False) -> None:
        self.spec, self.plan, self.session = spec, ChipPlan(spec), session
        self._constants = registers.constants(self.plan)
        self._in_bytes = word_bytes(self.plan.word)
        self._offer, self._cut_short = BODY_BYTES, False
        try:
            self._identify()
            self._stream(b"")  # Drops results that an earlier host never fetched.
            tag = int(self._read(registers.TAG)[0])
        except BaseException:
            self.close()
            raise
        self.holds_spec = tag == self._constants["SPEC_HASH"]
        self._may_blank = force or outputs.forced.get() or tag == _HALF_LOADED

    def process(self, words: Words) -> Words:
        payloads = self.plan.encode(words)
        self._load_if_foreign()
        with self._step():
            octets = np.ascontiguousarray(payloads, "<u4").view(np.uint8)[:, : self._in_bytes]
            results = self._payloads(self._stream(octets.tobytes()), len(payloads))
        return self.plan.decode(results)

    def reset(self) -> None:
        self._pulse(registers.RESET)

    def forget(self) -> None:
        self._may_blank = True
        self._pulse(registers.FORGET)

    def state(self) -> State:
        self._load_if_foreign()
        dump = np.zeros(self.plan.state_map.size, np.uint32)
        with self._step():
            for part in self._parts(dump, "Reading the state"):
                part[:] = self._read(registers.STATE_DATA, len(part))
        return from_dump(self.plan, dump)

    def restore(self, state: State) -> None:
        dump, tag = to_dump(self.plan, state), self._constants["SPEC_HASH"]
        with self._step():
            self._write(registers.TAG, [_HALF_LOADED])
            for part in self._parts(dump, "Loading the state"):
                self._write(registers.STATE_DATA, part)
            self._write(registers.TAG, [tag])
        self.holds_spec = True

    def close(self) -> None:
        self.session.close()

    def _identify(self) -> None:
        port, wanted = self.session.line.port, self._constants
        if self._read(registers.ID)[0] != wanted["ID"]:
            raise ToolError(f"{port}: what answers there is no neurochip board")
        if (version := int(self._read(registers.VERSION)[0])) != wanted["VERSION"]:
            release = ".".join(map(str, version.to_bytes(4)[1:]))
            raise InputError(f"{port}: the board was built by neurochip {release}; rebuild it")
        if self._read(registers.SHAPE_HASH)[0] != wanted["SHAPE_HASH"]:
            built = self._read(registers.SPEC_HASH)[0]
            folded = ", and with another capacity" if self.plan.config else ""
            raise InputError(
                f"{port}: the board was built from another spec (hash {built:08x}, not "
                f"{wanted['SPEC_HASH']:08x}){folded}; program it with this spec's bitstream"
            )

    def _load_if_foreign(self) -> None:
        if self.holds_spec:
            return
        if not self._may_blank:
            raise InputError(
                f"{self.session.line.port}: the board holds the state of another spec, which "
                f"running {self.spec.name} would erase; save it with that spec (`board --save`), "
                "then give --state or --force (force=True in Python)"
            )
        log.info("The board holds no state of %s, so a blank one is loaded", self.spec.name)
        self.restore(model_of(self.spec).state())

    @contextmanager
    def _step(self) -> Iterator[None]:
        """After a call that did not finish, nobody knows how much of it the board has run."""
        if self._cut_short:
            raise ToolError(
                f"{self.session.line.port}: an earlier call was cut short; open it again"
            )
        self._cut_short = True
        yield
        self._cut_short = False

    def _pulse(self, register: Register) -> None:
        self._load_if_foreign()
        with self._step():
            self._write(register, [1])

    def _parts(self, dump: NDArray[np.uint32], task: str) -> Iterator[NDArray[np.uint32]]:
        """Views of the dump, a frame each, with the board's index set to where each starts."""
        spans = used_spans(self.plan)
        hidden = None if log.isEnabledFor(logging.INFO) else True  # None: only on a terminal.
        total = sum(map(len, spans))
        with tqdm(
            desc=task, total=total, unit=" words", leave=False, delay=1, disable=hidden
        ) as bar:
            for span in spans:
                self._write(registers.STATE_INDEX, [span.start])
                for start in span[::_WORDS_PER_FRAME]:
                    yield (part := dump[start : min(start + _WORDS_PER_FRAME, span.stop)])
                    bar.update(len(part))

    def _read(self, register: Register, count: int = 1) -> NDArray[np.uint32]:
        command = COMMAND.pack(index=register.index)
        body, _ = self.session.exchange(command, 4 * count, b"", self.plan.patience_cycles)
        if len(body) != 4 * count:
            raise self._confused()
        return np.frombuffer(body, "<u4")

    def _write(self, register: Register, values: Any) -> None:
        command = COMMAND.pack(index=register.index, write=1)
        body = np.asarray(values, "<u4").tobytes()
        if self.session.exchange(command, len(body), body, self.plan.patience_cycles) != (b"", 0):
            raise self._confused()

    def _stream(self, words: bytes) -> bytes:
        """Send the bytes of input words, and fetch those of all results."""
        plan, results, done, full = self.plan, bytearray(), 0, True
        while done < len(words) or full:
            offered = words[done : done + self._offer]
            clocks = plan.patience_cycles * (len(offered) // self._in_bytes + 2)
            body, unused = self.session.exchange(_STREAM, len(offered), offered, clocks)
            full, used = len(body) == BODY_BYTES, len(offered) - unused
            if used < 0 or (unused and not full):
                raise self._confused()
            results += body
            done += used
            # Offer about as much as fills a reply, since unused bytes have to be sent again.
            self._offer = max(used, 8) if unused else min(self._offer + 8, BODY_BYTES)
        return bytes(results)

    def _payloads(self, results: bytes, expected: int) -> Payloads:
        size = word_bytes(self.plan.result)
        if len(results) % size:
            raise self._confused()
        octets = np.zeros((len(results) // size, 4 * lanes(8 * size)), np.uint8)
        octets[:, :size] = np.frombuffer(results, np.uint8).reshape(-1, size)
        if len(self.plan.result_ends(payloads := octets.view("<u4"))) != expected:
            raise self._confused()
        return payloads

    def _confused(self) -> ToolError:
        return ToolError(f"{self.session.line.port}: the board's answer does not fit the request")
