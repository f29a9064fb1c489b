# Symbols of awkward shapes, each at a known distance from "base". It holds no instructions, so any
# machine's assembler takes it.
	.macro function name, size
	.type \name, %function
	.if \size
	.size \name, \size
	.endif
\name:
	.endm

	.text
	.globl base, __impl_alloc, _start, exported
	.weak alloc
	function base, 0x10
	function _start, 0x10
	.skip 0x20, 0x90
	function __GI_alloc, 0x20
	function __impl_alloc, 0x20
	function alloc, 0x20
	function al, 0x20
	.skip 0x20, 0x90
	function ___whole, 0x40
	function __GI____whole, 0x40
	.skip 0x10, 0x90
label:
	.skip 0x10, 0x90
	function nested, 0x10
	.skip 0x20, 0x90
	function unsized, 0
	.skip 0x20, 0x90
	function exported, 0
	.skip 0x20000, 0x90
