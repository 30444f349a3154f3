"""The driver and the board's logic on a line that goes wrong. Time is simulated."""

import itertools
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neurochip import ToolError
from neurochip.chip_spec.protocol import END
from neurochip.golden_model.chain import model_of
from neurochip.host import session
from neurochip.host.engine import BoardEngine
from neurochip.host.framing import Deframer, frame
from neurochip.sim.compiled_board import CompiledBoard
from tests.generators.samples import assert_same
from tests.generators.tiny_specs import part, tiny, words_of

FAULTS = {
    "lost": lambda byte: [],
    "repeated": lambda byte: [byte, byte],
    "damaged": lambda byte: [byte ^ 1 << byte % 8],
    "made an end mark": lambda byte: [END],
}


class Line:
    """Stands in for `serial.Serial`. `fault` maps each byte, either way, to what arrives."""

    port, baudrate, seconds = "test", 1_000_000, 0.0

    def __init__(self, board):
        self.board, self.waiting, self.fault = board, b"", lambda byte: [byte]

    def _carry(self, octets):
        return bytes(itertools.chain.from_iterable(map(self.fault, octets)))

    def write(self, octets):
        heard = self.board.run(self._carry(octets))
        while self.board.busy:
            heard += self.board.run(b"")
        self.waiting += self._carry(heard)

    @property
    def in_waiting(self):
        return len(self.waiting)

    def read(self, size):
        Line.seconds += 0.001 if self.waiting else 0.05
        taken, self.waiting = self.waiting[:size], self.waiting[size:]
        return taken

    def close(self):
        pass


@pytest.fixture(autouse=True)
def simulated_time(monkeypatch):
    monkeypatch.setattr(session, "monotonic", lambda: Line.seconds)


def connect(line, core="automaton"):
    return BoardEngine(tiny(core), session.Session(line, [line.baudrate]))


@pytest.fixture
def line():
    """To an automaton whose weights count, so that learning twice would show."""
    return Line(CompiledBoard(tiny("automaton")))


@pytest.fixture(scope="module")
def words():
    words = words_of(tiny("automaton"), 600)
    return words | {"learn": words["learn"] | 1, "replay": 0 * words["replay"]}


@pytest.mark.parametrize("fault", FAULTS)
def test_one_bad_byte_anywhere_is_repaired(line, words, fault):
    engine, model = connect(line), model_of(tiny("automaton"))
    for place in itertools.count():
        count = itertools.count()
        line.fault = lambda byte, n=count, at=place: (
            FAULTS[fault](byte) if next(n) == at else [byte]
        )
        batch = part(words, 5 * place, 5 * place + 5)
        assert_same(engine.process(batch), model.process(batch))
        if next(count) <= place:  # The whole exchange passed before the fault was due.
            break
    assert place > 40 and engine.session.resends > 30
    assert_same(engine.state(), model.state())


@pytest.mark.parametrize("core", ["automaton", "folded"])
def test_a_noisy_line_gives_exact_results(core):
    spec, rng = tiny(core), random.Random(1)
    line, model, words = Line(CompiledBoard(spec)), model_of(spec), words_of(spec, 1200)
    line.fault = lambda byte: (
        rng.choice([*FAULTS.values()])(byte) if rng.random() < 0.002 else [byte]
    )
    engine = connect(line, core)
    model.process(part(words, 0, 200))
    engine.restore(model.state())
    assert_same(engine.process(words), model.process(words))
    assert_same(engine.state(), model.state())
    assert engine.session.resends > 3


def test_late_replies_to_repeated_requests_are_passed_over(line, words):
    engine, model, write = connect(line), model_of(tiny("automaton")), line.write
    line.write = lambda octets: [write(octets) for _ in range(3)]
    line.read, read = lambda size: read(min(size, 7)), line.read
    for start in range(300):  # More exchanges than there are sequence numbers.
        assert_same(engine.process(batch := part(words, start, start + 1)), model.process(batch))
    assert_same(engine.state(), model.state())


def test_noise_alone_changes_nothing(line, words):
    engine, rng = connect(line), random.Random(2)
    engine.process(part(words, 0, 50))
    before = engine.state()
    junk = bytes(rng.choice([END, 0xDB, 0, 0, rng.randrange(256)]) for _ in range(4000))
    line.write(junk + rng.randbytes(3000) + bytes([END, 0, 0, 0, 0, END]))
    assert not line.waiting
    assert_same(engine.state(), before)


def test_a_board_that_lost_power_is_an_error(line, words):
    engine = connect(line)
    line.board = CompiledBoard(tiny("automaton"))
    with pytest.raises(ToolError, match="stopped answering; it was reset"):
        engine.process(part(words, 0, 5))
    with pytest.raises(ToolError, match="cut short; open it again"):
        engine.state()


def test_something_else_on_the_line_is_an_error(line):
    line.write = lambda octets: None
    line.read = lambda size, read=line.read: read(size) or b"$GPGGA\r\n\xc0"
    with pytest.raises(ToolError, match="no neurochip board answers"):
        connect(line)


def test_the_slower_rate_is_found_unasked(line):
    line.fault = lambda byte: [byte] if line.baudrate == 115_200 else [byte * 7 % 256]
    assert BoardEngine(tiny("automaton"), session.Session(line, [1_000_000, 115_200])).holds_spec


def cut_off(line, call, after_frames):
    """Interrupt a call once the board has run some of its frames."""
    write, count = line.write, itertools.count(1)

    def interrupting(octets):
        write(octets)
        if next(count) == after_frames:
            raise KeyboardInterrupt

    line.write = interrupting
    with pytest.raises(KeyboardInterrupt):
        call()
    line.write = write


def test_a_new_host_starts_clean_after_one_was_cut_off(line, words):
    first = connect(line)
    cut_off(line, lambda: first.process(words), 1)
    second, model = connect(line), model_of(tiny("automaton"))
    model.restore(second.state())
    assert_same(second.process(words), model.process(words))


def test_half_a_loaded_state_is_never_used(line, words):
    first, model = connect(line), model_of(tiny("automaton"))
    model.process(words)
    cut_off(line, lambda: first.restore(model.state()), 3)
    second = connect(line)
    assert not second.holds_spec
    assert_same(second.state(), model_of(tiny("automaton")).state())


def test_the_line_rate_of_a_real_board_works():
    spec = tiny("parallel")
    engine = connect(Line(CompiledBoard(spec, clocks_per_bit=12)), "parallel")
    assert_same(engine.process(words := words_of(spec, 300)), model_of(spec).process(words))


@given(st.binary(max_size=600), st.binary(min_size=1, max_size=250), st.integers(1, 64))
def test_a_frame_is_found_after_any_bytes_in_any_pieces(junk, message, size):
    received, deframer = junk + frame(message), Deframer()
    pieces = (received[start : start + size] for start in range(0, len(received), size))
    assert [found for piece in pieces for found in deframer.feed(piece)] == [message]
