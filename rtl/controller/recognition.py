"""From the sensors to a short list of recognised images, through the neuron network."""

from statistics import mode
from typing import Any

from amaranth import Cat, Elaboratable, Module, Mux, Signal, Value
from amaranth.lib import data

from neurochip.rtl.controller.sizes import Sizes, look_up
from neurochip.rtl.core import Core
from neurochip.rtl.lib.logic import select

_GROUP_BITS = 4
_GROUP = 1 << _GROUP_BITS


class Recognition(Elaboratable):
    """Pulse `start` with `word`. The results hold from the pulse of `done` to the next `start`.

    `images` has the first `count` recognised images, repeated to fill its slots, or alone the
    first image that the law covers. `innate` sums the innate weights of all that were recognised.
    """

    _MustUse__silence = True

    def __init__(self, sizes: Sizes, network: Core) -> None:
        self.sizes, self.network = sizes, network
        self.ticks = sizes.controller.recognition_ticks(sizes.network)
        self.start = Signal()
        self.word: Any = Signal(network.i_layout)
        self.done = Signal()
        self.images: Any = Signal(sizes.images, reset_less=True)
        self.count = Signal(sizes.count)
        self.crowded = Signal()
        reach = sum(abs(weight) for weight in sizes.innate) + 1
        self.innate = Signal(range(-reach, reach))
        self.ruled = Signal()
        self._groups = -(-sizes.nothing // _GROUP)

    @property
    def cycles(self) -> int:
        """The most clocks from `start` to `done`: when every image is recognised at once."""
        ticks = self.ticks * self.network.clocks_per_tick + self.network.latency_cycles
        return ticks + self._groups + self.sizes.nothing + self.sizes.slots + 6

    def elaborate(self, platform: object) -> Module:
        m = Module()
        arrived = self._tick(m)
        self._collect(m, *(self._receive if self._folded else self._scan)(m, arrived))
        return m

    def _tick(self, m: Module) -> Value:
        """Offer the word for each tick of the step. Return whether the last one is answered."""
        network = self.network
        unsent = Signal(range(self.ticks + 1))
        unanswered = Signal(range(self.ticks + 1))
        word = Signal(network.i_layout, reset_less=True)
        m.d.comb += [network.i.valid.eq(unsent != 0), network.i.payload.eq(word)]
        with m.If(network.i.valid & network.i.ready):
            m.d.sync += unsent.eq(unsent - 1)
        with m.If(network.o.valid & (network.o.payload.last if self._folded else 1)):
            m.d.sync += unanswered.eq(unanswered - 1)
        with m.If(self.start):
            m.d.sync += [word.eq(self.word), unsent.eq(self.ticks), unanswered.eq(self.ticks)]
        return network.o.valid & (unanswered == 1)

    @property
    def _folded(self) -> bool:
        return "last" in self.network.o_layout.members

    def _receive(self, m: Module, arrived: Value) -> tuple[Value, Value, Value]:
        """Turn a packet of neurons into image numbers, less the neurons that are no images."""
        spike, neurons = self.network.o.payload, self.sizes.network.output_neurons
        hidden = {neuron: neuron - image for image, neuron in enumerate(neurons)}
        usual = mode(hidden.values())
        table = [hidden.get(neuron, usual) for neuron in range(neurons[-1] + 1)]
        found = Signal()
        finished = Signal()
        image = Signal(self.sizes.image)
        m.d.sync += [found.eq(arrived & ~spike.last), finished.eq(arrived & spike.last)]
        m.d.sync += image.eq(spike.address - look_up(m, table, spike.address, usual, "hidden"))
        return found, image, finished

    def _scan(self, m: Module, arrived: Value) -> tuple[Value, Value, Value]:
        """Turn the spike vector into image numbers: a clock for each, and one for each group."""
        spikes = Signal(self._groups * _GROUP, reset_less=True)
        group = Signal(range(self._groups + 1))
        scanning = Signal()
        found = Signal()
        finished = Signal()
        image = Signal(self.sizes.image)
        front = spikes[:_GROUP]
        lowest = Signal(_GROUP_BITS)
        for bit in reversed(range(_GROUP)):
            with m.If(front[bit]):
                m.d.comb += lowest.eq(bit)

        m.d.sync += [found.eq(0), finished.eq(0), image.eq(Cat(lowest, group))]
        with m.If(arrived):
            m.d.sync += [spikes.eq(self.network.o.payload.spikes), group.eq(0), scanning.eq(1)]
        with m.Elif(scanning & front.any()):
            m.d.sync += [found.eq(1), front.eq(front & (front - 1))]
        with m.Elif(scanning):
            m.d.sync += [spikes.eq(spikes >> _GROUP), group.eq(group + 1)]
            with m.If(group == self._groups - 1):
                m.d.sync += [scanning.eq(0), finished.eq(1)]
        return found, image, finished

    def _collect(self, m: Module, found: Value, image: Value, finished: Value) -> None:
        sizes, images, count = self.sizes, self.images, self.count
        innate = look_up(m, sizes.innate, image, 0, "innate_weight")
        lawful = look_up(m, [int(action >= 0) for action in sizes.law], image, 0, "lawful")
        filling = Signal()
        source = Signal(sizes.count)
        target = Signal(sizes.count)

        with m.If(self.start):
            m.d.sync += [images[0].eq(sizes.nothing), count.eq(0), self.innate.eq(0)]
            m.d.sync += [self.crowded.eq(0), self.ruled.eq(0)]
        with m.If(found):
            m.d.sync += self.innate.eq(self.innate + innate)
        with m.If(found & ~self.ruled):
            with m.If(lawful):
                m.d.sync += [images[0].eq(image), count.eq(1), self.crowded.eq(0), self.ruled.eq(1)]
            with m.Elif(count == sizes.slots):
                m.d.sync += self.crowded.eq(1)
            with m.Else():
                _place(m, images, count, image)
                m.d.sync += count.eq(count + 1)

        with m.If(finished):
            kept = Mux(count == 0, 1, count)
            m.d.sync += [count.eq(kept), target.eq(kept), source.eq(0), filling.eq(1)]
        with m.If(filling):
            _place(m, images, target, select(images, source))
            m.d.sync += [source.eq(source + 1), target.eq(target + 1)]
            with m.If(target == sizes.slots):
                m.d.sync += filling.eq(0)
                m.d.comb += self.done.eq(1)


def _place(m: Module, images: data.View, slot: Value, image: Value) -> None:
    for index in range(len(images)):
        with m.If(slot == index):
            m.d.sync += images[index].eq(image)
