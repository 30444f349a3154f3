"""The C header on the host, with registers that print the words and replay given results."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import neurochip
from neurochip.bundle.c_interface import identifiers
from neurochip.bundle.sources import c_header
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.words import lanes
from neurochip.formats.examples import as_examples
from neurochip.kinds.classifier.feeding import Feeder
from tests.generators.classifiers import classifier
from tests.generators.tiny_specs import AWKWARD, tiny

EXAMPLES = Path(neurochip.__file__).parent / "examples"
STRICT = "-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"
REGISTERS = """
#include <cstdint>
#include <cstdio>
static const uint32_t results[] = {%s};
static unsigned popped;
struct Register {
  unsigned offset;
  operator uint32_t() { return offset == 0x34 ? results[popped++ %% (sizeof results / 4)] : 7; }
  void operator=(uint32_t value) { if (offset == 0x30) printf("%%u ", value); }
};
"""


def on_the_host(spec, body, folder, results=(0,)):
    """What `body` prints, with `chip_` and `CHIP_` for the header's names."""
    header = c_header(spec.replace(name="chip", bus={}))
    header = re.sub(r"(_REGISTER\(base, name\)) .*", r"\1 Register{CHIP_##name##_OFFSET}", header)
    program = f"int main() {{ uint32_t *base = 0; chip_result result; {body} }}"
    (folder / "main.cc").write_text(REGISTERS % ",".join(map(str, results)) + header + program)
    subprocess.run(["c++", "main.cc"], cwd=folder, check=True)
    return subprocess.check_output([folder / "a.out"], text=True)


def test_the_header_of_every_example_is_clean_c_and_they_fit_in_one_file(tmp_path):
    for number, path in enumerate(sorted(EXAMPLES.glob("*/chip.toml"))):
        spec = neurochip.load(path)
        with (tmp_path / "all.h").open("a") as file:
            file.write(c_header(spec.replace(bus={"protocol": "wishbone"})))
            file.write(c_header(spec.replace(name=f"bare{number}")) if number % 4 == 0 else "")
    (tmp_path / "user").write_text('#include "all.h"\n')
    for language in ("c", "-std=c99"), ("c++", "-std=c++11"):
        command = "c++", "-x", *language, *STRICT, "-fsyntax-only", "user"
        subprocess.run(command, cwd=tmp_path, check=True)


@pytest.mark.parametrize("name", ["speech", "gesture", "digits", "wide"])
def test_teaching_sends_the_words_that_python_sends(name, tmp_path):
    rng = np.random.default_rng(0)
    if name == "wide":
        spec, example = classifier(70, parts=3), rng.integers(0, 2, (70, 11))
    else:
        spec = neurochip.load(EXAMPLES / name / "chip.toml")
        shape = {"speech": 1200, "gesture": (3, 20), "digits": (16, 16)}[name]
        example = rng.integers(0, 200, shape).astype(np.int16 if name == "speech" else np.uint8)
    feeder, plan = Feeder(spec, as_examples(example[None], None)), ChipPlan(spec)
    [words] = feeder.batches(np.arange(1), np.array([2]))
    words["label"][:] = 2  # It is read only with `end`.
    field, count = next(iter(plan.word)), {"wide": 11, "gesture": 20}.get(name, example.size)
    data = ",".join(map(str, words[field][:count].ravel().tolist()))
    body = f"""
        static const {"int16_t" if name == "speech" else "uint8_t"} data[] = {{{data}}};
        if (chip_teach(base, data, {count}, CHIP_NUM_LABEL, &result) != CHIP_OUT_OF_RANGE) return 1;
        return chip_teach(base, data, {count}, 2, &result);
    """
    sent = np.array(on_the_host(spec, body, tmp_path).split(), np.uint32)
    assert np.array_equal(sent.reshape(-1, lanes(plan.word.size)), plan.encode(words))


def test_a_step_packs_and_unpacks_signed_fields_across_lanes(tmp_path):
    spec = neurochip.load(EXAMPLES / "cartpole/chip.toml")
    plan, pulses = ChipPlan(spec), len(spec.network.inputs)
    result = plan.result.pack(action=1, quality=-77, images=[3, 200, 5, 129])
    body = f"""
        uint8_t pulses[{pulses}] = {{0}};
        pulses[{pulses - 1}] = 1;
        if (chip_act(base, pulses, 1000, 0, 1, &result) != CHIP_OUT_OF_RANGE) return 1;
        chip_act(base, pulses, -2, 0, 1, &result);
        printf("%u %d %u %u", result.action, result.quality, result.images[1], result.images[3]);
    """
    word = plan.word.pack(pulses=[0] * (pulses - 1) + [1], reward=-2, end=1, learn=1)
    printed = on_the_host(spec, body, tmp_path, divmod(result, 1 << 32)[::-1])
    assert list(map(int, printed.split())) == [*divmod(word, 1 << 32)[::-1], 1, -77, 200, 129]


def test_a_packet_is_gathered_and_names_stay_text(tmp_path):
    spec = tiny("folded")
    spec = spec.replace(network=spec.network.replace(outputs=("slow", "нейрон")))
    packet = ChipPlan(spec).encode_results({"spikes": [[1, 0]]}).ravel()
    body = """
        if (chip_pop(base, &result) || chip_pulses_name(CHIP_NUM_PULSES)) return 1;
        printf("%d%d%d ", result.spikes[CHIP_SPIKES_SLOW], result.spikes[0], result.spikes[1]);
        printf("%s %s", chip_spikes_name(1), chip_pulses_name(CHIP_NUM_PULSES - 1));
    """
    assert on_the_host(spec, body, tmp_path, packet) == f"100 нейрон {AWKWARD}"


def test_every_name_gets_an_identifier_of_its_own():
    names = ["a", "A", "C#", "C", " ", "angle.0", "angle_0", "ANGLE_0_5", "", "x" * 60, "x" * 61]
    found = identifiers(names)
    assert found[:5] == ["a", "A", "C_NUMBER_SIGN", "C", "SPACE"]
    assert len(set(found)) == len(names) and all(re.fullmatch(r"\w+", n, re.ASCII) for n in found)
