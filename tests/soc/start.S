/* PicoRV32 starts at 0 with its stack set, and enters interrupts at 16. */
#include "custom_ops.S"

#define CALLERS ra, t0, t1, t2, t3, t4, t5, t6, a0, a1, a2, a3, a4, a5, a6, a7

  .section .init, "ax"
  .option norelax
  .global _start
_start:
  picorv32_maskirq_insn(zero, zero)
  jal main
  ebreak

  .balign 16
  .irp register, CALLERS
  addi sp, sp, -4
  sw \register, 0(sp)
  .endr
  jal on_interrupt
  .set at, 64
  .irp register, CALLERS
  .set at, at - 4
  lw \register, at(sp)
  .endr
  addi sp, sp, 64
  picorv32_retirq_insn()
