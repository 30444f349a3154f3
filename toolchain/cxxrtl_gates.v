// A Yosys techmap. CXXRTL would pack the few bits of an AND or OR into a word only to compare it.
(* techmap_celltype = "$reduce_and $reduce_or $reduce_bool" *)
module gates (input [A_WIDTH-1:0] A, output [Y_WIDTH-1:0] Y);
  parameter A_SIGNED = 0, A_WIDTH = 1, Y_WIDTH = 1, _TECHMAP_CELLTYPE_ = "";
  wire _TECHMAP_FAIL_ = A_WIDTH < 1 || A_WIDTH > 6;
  wire [A_WIDTH-1:0] so_far;
  genvar k;
  assign so_far[0] = A[0];
  for (k = 1; k < A_WIDTH; k = k + 1)
    if (_TECHMAP_CELLTYPE_ == "$reduce_and") assign so_far[k] = so_far[k-1] & A[k];
    else assign so_far[k] = so_far[k-1] | A[k];
  assign Y = so_far[A_WIDTH-1];
endmodule
