// "Decimal Columns" in the ORC specification.
import { loadRow } from '../../encodings/selection'
import { writeVarint } from '../../encodings/varint'

/**
 * Writes values of `width` bytes, 8 or 16, as zigzag varints of at most 19 bytes, and returns the byte count. Stores a
 * 64-bit `scale` for each in `scales`.
 */
export function encodeOrcDecimals(
  values: usize,
  width: u32,
  isSigned: bool,
  rows: usize,
  rowCount: u32,
  scale: i32,
  scales: usize,
  target: usize,
): usize {
  let output = target
  for (let index: u32 = 0; index < rowCount; index++) {
    const address = values + loadRow(rows, index) * width
    const valueLow = load<i64>(address)
    const valueHigh: i64 = width > 8 ? load<i64>(address, 8) : isSigned ? valueLow >> 63 : 0
    let low = u64((valueLow << 1) ^ (valueHigh >> 63))
    let high = u64(((valueHigh << 1) | (valueLow >>> 63)) ^ (valueHigh >> 63))
    for (; high !== 0; high >>= 7) {
      store<u8>(output++, u8(low | 0x80))
      low = (low >> 7) | (high << 57)
    }
    output = inline.always(writeVarint(output, low))
    store<i64>(scales + (index << 3), scale)
  }
  return output - target
}
