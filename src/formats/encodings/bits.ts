// Parquet packs values from the low bit of each byte and ORC from the high bit, so each has its own packing loops.

/** How many bits an unsigned 32-bit value needs; 0 for 0. */
export function getBitWidth(value: number): number {
  return 32 - Math.clz32(value)
}
