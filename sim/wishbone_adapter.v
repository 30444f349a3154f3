// Gives a core on Wishbone the ports of a bare one, by doing what a processor would: it polls
// EVENTS, writes WORD and reads RESULT. For spells it pops nothing, so that the core fills up.
// `forget` becomes a register write, and `idle` comes from reading STATUS. A refused access is
// never acknowledged, so the bench reports a hang.
module ${adapter} (
    input clk, input rst, input forget, output idle, ${spare_ports}
    input [${i_bits}-1:0] i_payload, input i_valid, output i_ready,
    output [${o_bits}-1:0] o_payload, output reg o_valid = 0);

  localparam [2:0] NONE = 0, POLL = 1, PUSH = 2, POP = 3, WRITE = 4, ASK = 5;
  reg [2:0] access = NONE;
  reg [31:0] lane = 0;
  reg [8:0] spell_clock = 0;
  wire stalling = &spell_clock[8:7];

  // `forget` fills in a register write. So does the bench of a cold start, which loads the state.
  reg writing = 0;
  reg [${address_bits}-1:0] offset = ${forget_offset};
  reg [31:0] word = 1;
  reg holding = 0, fresh = 0, rested = 0;
  reg [32*${i_lanes}-1:0] held = 0;
  reg [32*${o_lanes}-1:0] gathered = 0;
  wire stirred = i_valid || holding || rst || forget || writing;
  wire [31:0] answer;
  wire ack;
  wire [32*${o_lanes}+31:0] shifted = {answer, gathered};
  wire [${address_bits}-1:0] address =
      access == WRITE ? offset : access == PUSH ? ${word_offset} : access == POP ? ${result_offset} :
      access == ASK ? ${status_offset} : ${events_offset};

  assign i_ready = !holding;
  assign o_payload = gathered[${o_bits}-1:0];
  assign idle = rested && !writing;

  always @(posedge clk) begin
    spell_clock <= spell_clock + 1;
    o_valid <= 0;
    if (i_valid && i_ready) begin
      held <= i_payload;
      holding <= 1;
    end

    if (access == NONE) begin
      access <= writing ? WRITE : rested ? NONE : POLL;
      fresh <= 1;
      lane <= 0;
    end else if (ack) begin
      access <= NONE;
      if (access == POLL) begin
        if (|(answer & ${result_event}) && !stalling) access <= POP;
        else if (|(answer & ${room_event}) && holding) access <= PUSH;
        else if (|(answer & ${drained_event}) && fresh) access <= ASK;
      end else if (access == PUSH) begin
        held <= held >> 32;
        lane <= lane + 1;
        if (lane == ${i_lanes} - 1) holding <= 0;
        else access <= PUSH;
      end else if (access == POP) begin
        gathered <= shifted[32*${o_lanes}+31:32];
        lane <= lane + 1;
        if (lane == ${o_lanes} - 1) o_valid <= !rst;
        else access <= POP;
      end else if (access == WRITE) writing <= 0;
      else rested <= fresh && answer == ${idle_status};
    end

    // A reading counts only if nothing has happened since it was asked for.
    if (stirred) {fresh, rested} <= 0;
    if (forget) {writing, offset, word} <= {1'b1, ${forget_offset}, 32'd1};
    if (rst) {access, holding} <= {NONE, 1'b0};
  end

  ${name} dut (
      .wb_clk(clk), .wb_rst(rst), ${core_clock} .irq(),
      .wb_adr(address[${address_bits}-1:2]), .wb_dat_w(access == WRITE ? word : held[31:0]),
      .wb_dat_r(answer), .wb_sel(4'hF), .wb_we(access == WRITE || access == PUSH),
      .wb_cyc(access != NONE), .wb_stb(access != NONE), .wb_ack(ack), .wb_err());
endmodule
