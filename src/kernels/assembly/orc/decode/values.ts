// From the values of a stream to the arrays of a column.

/** Stores the low 32 bits of each 64-bit value, and returns whether all are in `[minValue, maxValue]`. */
export function narrowOrcIntegers(source: usize, count: u32, minValue: f64, maxValue: f64, target: usize): bool {
  const lowerBound = i64(minValue)
  const upperBound = i64(maxValue)
  let signs: i64 = 0
  for (let index: u32 = 0; index < count; index++) {
    const value = load<i64>(source + (index << 3))
    store<i32>(target + (index << 2), i32(value))
    signs |= (value - lowerBound) | (upperBound - value)
  }
  return signs >= 0
}

export function widenOrcBytes(source: usize, count: u32, target: usize): void {
  for (let index: u32 = 0; index < count; index++) store<i32>(target + (index << 2), i32(load<i8>(source + index)))
}

export function widenOrcFloats(source: usize, count: u32, target: usize): void {
  for (let index: u32 = 0; index < count; index += 2)
    v128.store(target + (index << 3), f64x2.promote_low_f32x4(v128.load64_zero(source + (index << 2))))
}

/** Stores the running sum of 64-bit lengths after the offset at `offsets`. Returns whether it stays below 2^31. */
export function accumulateOrcLengths(lengths: usize, count: u32, offsets: usize): bool {
  let offset = u64(load<u32>(offsets))
  let bits: u64 = 0
  for (let index: u32 = 0; index < count; index++) {
    const length = load<u64>(lengths + (index << 3))
    offset += length
    bits |= length
    store<u32>(offsets + (index << 2), u32(offset), 4)
  }
  return (bits | offset) >> 31 === 0
}

/** Flags the rows of a union whose tag is `tag`, and returns their count. Only valid rows have an element of `tags`. */
export function flagOrcBranch(tags: usize, validity: usize, rowCount: u32, tag: u32, target: usize): u32 {
  let position = tags
  let count: u32 = 0
  for (let row: u32 = 0; row < rowCount; row++) {
    const isValid = u32(load<u8>(validity + row))
    const flag = isValid & u32(u32(load<u8>(position)) === tag)
    store<u8>(target + row, u8(flag))
    position += isValid
    count += flag
  }
  return count
}
