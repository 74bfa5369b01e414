export function hasSimd(): boolean {
  return supports(0xba, 0x01); // i32x4.dot_i16x8_s
}

export function hasRelaxedSimd(): boolean {
  return supports(0x92, 0x02); // i16x8.relaxed_dot_i8x16_i7x16_s
}

/** Whether a module validates whose one function applies this SIMD instruction to two vectors. */
function supports(...opcode: number[]): boolean {
  const vector = [0x41, 0x00, 0xfd, 0x0f]; // i32.const 0, i8x16.splat
  const body = [0, ...vector, ...vector, 0xfd, ...opcode, 0x0b];
  const header = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
  const signature = [1, 5, 1, 0x60, 0, 1, 0x7b, 3, 2, 1, 0]; // () -> v128
  const code = [10, body.length + 2, 1, body.length, ...body];
  return WebAssembly.validate(new Uint8Array([...header, ...signature, ...code]));
}
