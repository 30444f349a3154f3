// Gives a wrapped core the ports of a bare one, so that the one bench can check it.
// bus_adapter.py fills in the names and sizes. The results meet random backpressure,
// `forget` becomes a register write, and `idle` comes from reading STATUS. A bare core's
// configuration port has no counterpart here, and is left unused.
module ${adapter} (
    input clk, input rst, input forget, output idle, ${spare_ports}
    input [${i_bits}-1:0] i_payload, input i_valid, output i_ready,
    output [${o_bits}-1:0] o_payload, output o_valid);

  // Stalls come in spells: none, light, heavy, and a dead stop that uses up every credit.
  reg [31:0] noise = 32'h1;
  reg [5:0] spell_clock = 0;
  reg [2:0] spell = 0;
  wire [31:0] a = noise ^ noise << 13, b = a ^ a >> 17;
  wire m_ready = spell < 5 || spell == 5 && |noise[1:0] || spell == 6 && &noise[1:0];

  reg [31:0] owed = 0;
  // `forget` fills in a register write. So does the bench of a cold start, which loads the state.
  reg writing = 0;
  reg [${address_bits}-1:0] offset = ${forget_offset};
  reg [31:0] word = 1;
  reg polling = 0, fresh = 0, rested = 0;
  wire taken = i_valid && i_ready;
  wire stirred = i_valid || owed != 0 || rst || forget || writing;
  wire [${s_bits}-1:0] s_data = i_payload;
  wire [${m_bits}-1:0] m_data;
  wire [31:0] status;
  wire m_valid, m_last, awready, arready, rvalid;

  assign o_payload = m_data[${o_bits}-1:0];
  assign o_valid = m_valid && m_ready;
  assign idle = rested && !writing;

  always @(posedge clk) begin
    noise <= b ^ b << 5;
    spell_clock <= spell_clock + 1;
    if (spell_clock == 0) spell <= noise[2:0];

    owed <= rst ? 0 : owed + taken - (o_valid && m_last);
    writing <= forget || writing && !awready;
    if (forget) {offset, word} <= {${forget_offset}, 32'd1};
    polling <= !rst && (polling ? !arready : !stirred && !rested && !rvalid);
    // A reading counts only if nothing has happened since it was asked for.
    fresh <= !stirred && (fresh || !polling && !rvalid);
    rested <= !stirred && (rested || rvalid && fresh && status == ${idle_status});
  end

  ${name} dut (
      .aclk(clk), .aresetn(!rst), ${core_clock} .irq(),
      .s_axis_tdata(s_data), .s_axis_tvalid(i_valid), .s_axis_tready(i_ready), .s_axis_tlast(1'b1),
      .m_axis_tdata(m_data), .m_axis_tvalid(m_valid), .m_axis_tready(m_ready), .m_axis_tlast(m_last),
      .s_axil_awaddr(offset), .s_axil_awprot(3'd0),
      .s_axil_awvalid(writing), .s_axil_awready(awready),
      .s_axil_wdata(word), .s_axil_wstrb(4'hF), .s_axil_wvalid(writing), .s_axil_wready(),
      .s_axil_bresp(), .s_axil_bvalid(), .s_axil_bready(1'b1),
      .s_axil_araddr(${status_offset}), .s_axil_arprot(3'd0),
      .s_axil_arvalid(polling), .s_axil_arready(arready),
      .s_axil_rdata(status), .s_axil_rresp(), .s_axil_rvalid(rvalid), .s_axil_rready(1'b1));
endmodule
