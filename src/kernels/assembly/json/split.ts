import { COLON, COMMA, isCloser, isWhitespace } from '../characters'
import { ScanLimit } from './layout'
import { findJsonValueEnd } from './skip'

/**
 * Lists the items of each array, or the keys and values of each object in turn, in a column of valid JSON. `bounds` takes
 * the start and end offset in `data` of each, and `rowEnds` the count so far. A row that does not start with `opener`
 * has none.
 */
export function splitJsonContainers(
  data: usize,
  offsets: usize,
  rowCount: u32,
  opener: u32,
  bounds: usize,
  rowEnds: usize,
): void {
  let count: u32 = 0
  for (let row: u32 = 0; row < rowCount; row++) {
    let address = data + load<u32>(offsets + (row << 2))
    const end = data + load<u32>(offsets + (row << 2), 4)
    if (load<u8>(address++) !== opener) address = end
    while (address < end && !isCloser(load<u8>(address))) {
      const byte = u32(load<u8>(address))
      if (byte === COMMA || byte === COLON || isWhitespace(byte)) address++
      else {
        const length = findJsonValueEnd(address, end, ScanLimit.None)
        assert(length > 0)
        store<u32>(bounds + (count << 3), address - data)
        address += length
        store<u32>(bounds + (count++ << 3), address - data, 4)
      }
    }
    store<u32>(rowEnds + (row << 2), count)
  }
}
