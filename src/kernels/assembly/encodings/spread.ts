// Parquet and ORC store only the values that are present. These kernels move `valueCount` consecutive values to those of
// `rowCount` rows whose `valid` flag is set. They run backwards, so they work in place, and stop where the rest is
// already in position. To avoid a branch, a null row gets zero.

function spreadScalars<T>(values: usize, valid: usize, valueCount: u32, rowCount: u32): void {
  for (let row = i32(rowCount) - 1, source = i32(valueCount); source <= row; row--) {
    const flag = i32(load<u8>(valid + row))
    source -= flag
    store<T>(values + row * sizeof<T>(), select<T>(load<T>(values + source * sizeof<T>()), <T>0, flag !== 0))
  }
}

/** `valueBytes` is 1, 4, 8, 16 or 32. */
export function spreadValues(values: usize, valueBytes: u32, valid: usize, valueCount: u32, rowCount: u32): void {
  if (valueBytes === 8) spreadScalars<u64>(values, valid, valueCount, rowCount)
  else if (valueBytes === 4) spreadScalars<u32>(values, valid, valueCount, rowCount)
  else if (valueBytes === 1) spreadScalars<u8>(values, valid, valueCount, rowCount)
  else {
    for (let row = i32(rowCount) - 1, source = i32(valueCount); source <= row; row--) {
      const flag = i32(load<u8>(valid + row))
      source -= flag
      for (let offset: u32 = 0; offset < valueBytes; offset += 16) {
        const value = v128.load(values + source * valueBytes + offset)
        v128.store(values + row * valueBytes + offset, v128.and(value, i32x4.splat(-flag)))
      }
    }
  }
}

/** `offsets` has one more element than there are values. A null row gets an empty range. */
export function spreadOffsets(offsets: usize, valid: usize, valueCount: u32, rowCount: u32): void {
  for (let row = i32(rowCount) - 1, source = i32(valueCount); source <= row; row--) {
    store<u32>(offsets + (row << 2), load<u32>(offsets + (source << 2)), 4)
    source -= i32(load<u8>(valid + row))
  }
}
