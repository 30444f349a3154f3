"""From a network's spikes to a short list of recognised images."""

from statistics import mode
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.controller.plan import SCAN_GROUP, ControllerPlan
from neurochip.rtl.controller.arithmetic import look_up
from neurochip.rtl.lib.layouts import shape_of, struct
from neurochip.rtl.lib.logic import select


class Recognition(wiring.Component):
    """Lists the images that a spike vector, or a packet of addresses, names.

    `done` pulses at most `plan.recognition_cycles` after the vector or the packet's last word. The
    results hold from then to the next word, which must not come sooner. Reset drops a packet.

    Ports
    -----
    i, receiving
        The vector or the packet, and whether a packet has begun and not ended.
    images, count, crowded
        The first `count` images, repeated to fill the slots, and whether there were more.
    ruled
        The law covers one of the images. The first of those then stands alone in the list.
    innate
        The sum of the innate weights of all that were recognised, listed or not.
    """

    i: stream.Interface
    receiving: Signal
    done: Signal
    images: Any
    count: Signal
    crowded: Signal
    ruled: Signal
    innate: Signal

    def __init__(self, plan: ControllerPlan) -> None:
        self.plan = plan
        super().__init__(
            {
                "i": In(stream.Signature(struct(plan.fed), always_ready=True)),
                "images": Out(shape_of(plan.result["images"])),
                "count": Out(plan.count_bits),
                "innate": Out(signed(plan.innate_bits)),
                **dict.fromkeys(("receiving", "done", "crowded", "ruled"), Out(1)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        plan, count = self.plan, self.count

        # Either form becomes an `image` for each clock of `found`, then a pulse of `finished`.
        found = Signal()
        finished = Signal()
        image = Signal(plan.image_bits)
        (self._receive if plan.takes_packets else self._scan)(m, found, finished, image)

        images = Signal(self.images.shape(), name="listed", reset_less=True)
        m.d.comb += self.images.eq(images)

        def place(slot: Value, image: Value) -> None:
            for index in range(plan.slots):
                with m.If(slot == index):
                    m.d.sync += images[index].eq(image)

        innate = look_up(m, plan.innate, image, 0, "innate_weight")
        lawful = look_up(m, [int(action >= 0) for action in plan.law], image, 0, "lawful")
        with m.If(self.i.valid & ~self.receiving):
            m.d.sync += [images[0].eq(plan.nothing), count.eq(0), self.innate.eq(0)]
            m.d.sync += [self.crowded.eq(0), self.ruled.eq(0)]
        with m.If(found):
            m.d.sync += self.innate.eq(self.innate + innate)
        with m.If(found & ~self.ruled):
            with m.If(lawful):
                m.d.sync += [images[0].eq(image), count.eq(1), self.crowded.eq(0), self.ruled.eq(1)]
            with m.Elif(count == plan.slots):
                m.d.sync += self.crowded.eq(1)
            with m.Else():
                place(count, image)
                m.d.sync += count.eq(count + 1)

        # With every slot filled, a mean over the images is a shift. Copying from `count` slots
        # behind repeats the list as often as needed.
        filling = Signal()
        source = Signal(plan.count_bits)
        target = Signal(plan.count_bits)
        with m.If(finished):
            kept = Mux(count == 0, 1, count)
            m.d.sync += [count.eq(kept), target.eq(kept), source.eq(0), filling.eq(1)]
        with m.If(filling):
            place(target, select(images, source))
            m.d.sync += [source.eq(source + 1), target.eq(target + 1)]
            with m.If(target == plan.slots):
                m.d.sync += filling.eq(0)
                m.d.comb += self.done.eq(1)
        return m

    def _receive(self, m: Module, found: Signal, finished: Signal, image: Signal) -> None:
        """An image's number is its address, less the neurons before it that are no images."""
        spike, addresses = self.i.payload, self.plan.addresses
        hidden = {address: address - number for number, address in enumerate(addresses)}
        usual = mode(hidden.values())
        table = [hidden.get(address, usual) for address in range(addresses[-1] + 1)]
        m.d.sync += [found.eq(self.i.valid & ~spike.last), finished.eq(self.i.valid & spike.last)]
        m.d.sync += image.eq(spike.address - look_up(m, table, spike.address, usual, "hidden"))
        with m.If(self.i.valid):
            m.d.sync += self.receiving.eq(~spike.last)

    def _scan(self, m: Module, found: Signal, finished: Signal, image: Signal) -> None:
        """A clock clears the lowest spike of the front group, or brings up the next group."""
        groups = self.plan.scan_groups
        spikes = Signal(groups * SCAN_GROUP, reset_less=True)
        scanning = Signal()
        group = Signal(range(groups + 1))
        lowest = Signal(range(SCAN_GROUP))
        front = spikes[:SCAN_GROUP]
        for bit in reversed(range(SCAN_GROUP)):
            with m.If(front[bit]):
                m.d.comb += lowest.eq(bit)

        m.d.sync += [found.eq(0), finished.eq(0), image.eq(Cat(lowest, group))]
        with m.If(self.i.valid):
            m.d.sync += [spikes.eq(self.i.payload.spikes), group.eq(0), scanning.eq(1)]
        with m.Elif(scanning & front.any()):
            m.d.sync += [found.eq(1), front.eq(front & (front - 1))]
        with m.Elif(scanning):
            m.d.sync += [spikes.eq(spikes >> SCAN_GROUP), group.eq(group + 1)]
            with m.If(group == groups - 1):
                m.d.sync += [scanning.eq(0), finished.eq(1)]
