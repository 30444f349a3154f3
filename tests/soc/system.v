// A PicoRV32 with 16 KiB of RAM at 0, a port at 0x4000_0000 that prints what is written to it, and
// the core `tiny` at 0x8000_0000 and on interrupt 3. It ends when the firmware traps.
`timescale 1ns / 1ps
module system;
  reg clk = 0, rst = 1;
  always #5 clk = !clk;
  initial #100 rst = 0;
  initial #3_000_000 $fatal(1, "the firmware hung");
  wire trap, irq;
  always @(posedge clk) if (trap && !rst) $finish;

  wire [31:0] write_address, read_address, written, core_data;
  wire [3:0] strobes;
  wire writes, reads;
  reg wrote = 0, read = 0;
  reg [31:0] ram_data;
  reg [7:0] ram[0:16383];
  wire [13:0] at = {writes ? write_address[13:2] : read_address[13:2], 2'd0};
  wire ram_writes = writes && !write_address[31] && !wrote;
  wire ram_reads = reads && !read_address[31] && !read;
  integer k;
  initial begin
    for (k = 0; k < 16384; k = k + 1) ram[k] = 0;
    $readmemh("firmware.hex", ram);
  end
  always @(posedge clk) begin
    {wrote, read} <= rst ? 0 : {ram_writes, ram_reads};
    if (ram_reads) ram_data <= {ram[at+3], ram[at+2], ram[at+1], ram[at]};
    if (ram_writes && write_address[30]) $display("printed %0d", $signed(written));
    else if (ram_writes) for (k = 0; k < 4; k = k + 1) if (strobes[k]) ram[at+k] <= written[8*k+:8];
  end

`define OPTIONS .ENABLE_IRQ(1), .LATCHED_IRQ(0), .MASKED_IRQ(7), .REGS_INIT_ZERO(1), \
    .BARREL_SHIFTER(1), .STACKADDR(16384)
`ifdef WISHBONE
  wire cyc, stb, we, ack, err;
  assign {writes, reads, read_address} = {cyc && stb && we, cyc && stb && !we, write_address};
  picorv32_wb #(`OPTIONS) cpu (
      .wb_clk_i(clk), .wb_rst_i(rst), .trap(trap), .irq({28'd0, irq, 3'd0}),
      .wbm_adr_o(write_address), .wbm_dat_o(written), .wbm_sel_o(strobes), .wbm_we_o(we),
      .wbm_cyc_o(cyc), .wbm_stb_o(stb), .wbm_dat_i(read ? ram_data : core_data),
      .wbm_ack_i(ack || err || wrote || read));
  tiny core (
      .wb_clk(clk), .wb_rst(rst), .irq(irq), .wb_adr(write_address[5:2]), .wb_dat_w(written),
      .wb_dat_r(core_data), .wb_sel(strobes), .wb_we(we), .wb_cyc(cyc),
      .wb_stb(stb && write_address[31]), .wb_ack(ack), .wb_err(err));
`else
  reg core_clk = 0;
  always #7.3 core_clk = !core_clk;
  wire wvalid, awready, wready, bvalid, bready, arready, rvalid, rready;
  picorv32_axi #(`OPTIONS) cpu (
      .clk(clk), .resetn(!rst), .trap(trap), .irq({28'd0, irq, 3'd0}),
      .mem_axi_awaddr(write_address), .mem_axi_awvalid(writes), .mem_axi_awready(awready || wrote),
      .mem_axi_wdata(written), .mem_axi_wstrb(strobes), .mem_axi_wvalid(wvalid),
      .mem_axi_wready(wready || wrote), .mem_axi_bvalid(bvalid || wrote), .mem_axi_bready(bready),
      .mem_axi_araddr(read_address), .mem_axi_arvalid(reads), .mem_axi_arready(arready || read),
      .mem_axi_rdata(read ? ram_data : core_data), .mem_axi_rvalid(rvalid || read),
      .mem_axi_rready(rready));
  tiny core (
      .aclk(clk), .aresetn(!rst), .core_clk(core_clk), .irq(irq), .s_axis_tvalid(1'b0),
      .s_axil_awaddr(write_address[5:0]), .s_axil_awvalid(writes && write_address[31]),
      .s_axil_awready(awready), .s_axil_wdata(written), .s_axil_wstrb(strobes),
      .s_axil_wvalid(wvalid && write_address[31]), .s_axil_wready(wready),
      .s_axil_bvalid(bvalid), .s_axil_bready(bready), .s_axil_araddr(read_address[5:0]),
      .s_axil_arvalid(reads && read_address[31]), .s_axil_arready(arready),
      .s_axil_rdata(core_data), .s_axil_rvalid(rvalid), .s_axil_rready(rready));
`endif
endmodule
