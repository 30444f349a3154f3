{% macro pins(name, count) %}{% for bit in range(count) | reverse %}{{ name }}{{ bit }}{{ ", " if not loop.last }}{% endfor %}{% endmacro %}
// The ECP5's RAM block, of which Yosys has no model. This has only what its synthesis uses:
// no output register, no chip selects, and rising clocks. gate_level.py expands the template.
module DP16KD (
{% for p in "AB" %}
    input CLK{{ p }}, CE{{ p }}, OCE{{ p }}, WE{{ p }}, RST{{ p }}, {{ pins("CS" ~ p, 3) }},
    input {{ pins("AD" ~ p, 14) }},
    input {{ pins("DI" ~ p, 18) }},
    output {{ pins("DO" ~ p, 18) }}{{ "," if not loop.last }}
{% endfor %}
);
  parameter RESETMODE = "SYNC", ASYNC_RESET_RELEASE = "SYNC", GSR = "AUTO";
{% for p in "AB" %}
  parameter DATA_WIDTH_{{ p }} = 18, REGMODE_{{ p }} = "NOREG", CSDECODE_{{ p }} = "0b000";
  parameter CLK{{ p }}MUX = "CLK{{ p }}", WRITEMODE_{{ p }} = "NORMAL";
{% endfor %}

  // Bytes of 9 bits. A port of fewer bits cannot reach the ninth.
  reg [8:0] bytes[0:2047];
  integer k;
{% for row in range(64) %}
{% set name = "INITVAL_%02X" % row %}
  parameter [319:0] {{ name }} = 0;
  initial for (k = 0; k < 32; k = k + 1) bytes[{{ 32 * row }} + k] = {{ name }}[k / 2 * 20 + k % 2 * 9 +: 9];
{% endfor %}

  // At 36 bits, port A writes and port B reads, each with the data pins of both.
{% for p in "AB" %}
  localparam WIDTH_{{ p }} = DATA_WIDTH_{{ p }}, BYTES_{{ p }} = WIDTH_{{ p }} < 9 ? 1 : WIDTH_{{ p }} / 9;
  wire [13:0] address_{{ p }} = { {{- pins("AD" ~ p, 14) -}} };
  wire [35:0] data_{{ p }} = { {{- pins("DIB", 18) }}, {{ pins("DI" ~ p, 18) -}} };
  wire [10:0] first_{{ p }} = address_{{ p }}[13:3] & ~(BYTES_{{ p }} - 1);
  wire [2:0] shift_{{ p }} = WIDTH_{{ p }} < 9 ? address_{{ p }}[2:0] & ~(WIDTH_{{ p }} - 1) : 0;
  wire [8:0] mask_{{ p }} = WIDTH_{{ p }} < 9 ? (1 << WIDTH_{{ p }}) - 1 : 9'h1FF;
  reg [35:0] read_{{ p }} = 0;
  integer n_{{ p }};
  always @(posedge CLK{{ p }}) begin
    for (n_{{ p }} = 0; n_{{ p }} < BYTES_{{ p }}; n_{{ p }} = n_{{ p }} + 1) if (CE{{ p }}) begin
      if (!WE{{ p }} || WRITEMODE_{{ p }} == "READBEFOREWRITE")
        read_{{ p }}[9 * n_{{ p }} +: 9] <= bytes[first_{{ p }} + n_{{ p }}] >> shift_{{ p }} & mask_{{ p }};
      else if (WRITEMODE_{{ p }} == "WRITETHROUGH")
        read_{{ p }}[9 * n_{{ p }} +: 9] <= data_{{ p }}[9 * n_{{ p }} +: 9] & mask_{{ p }};
      if (WE{{ p }} && (BYTES_{{ p }} == 1 || address_{{ p }}[n_{{ p }}]))  // The low address bits enable bytes.
        bytes[first_{{ p }} + n_{{ p }}] <= bytes[first_{{ p }} + n_{{ p }}] & ~(mask_{{ p }} << shift_{{ p }})
            | (data_{{ p }}[9 * n_{{ p }} +: 9] & mask_{{ p }}) << shift_{{ p }};
    end
    if (RST{{ p }}) read_{{ p }} <= 0;
  end
{% endfor %}
  assign { {{- pins("DOA", 18) -}} } = WIDTH_B == 36 ? read_B[17:0] : read_A[17:0];
  assign { {{- pins("DOB", 18) -}} } = WIDTH_B == 36 ? read_B[35:18] : read_B[17:0];
endmodule
