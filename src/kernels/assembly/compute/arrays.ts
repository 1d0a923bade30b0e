// Element access for the arrays of a column. An absent array has the address 0.

export function loadWord(words: usize, index: u32): u32 {
  return load<u32>(words + (index << 2))
}

export function storeWord(words: usize, index: u32, word: u32): void {
  store<u32>(words + (index << 2), word)
}

export function isNullAt(valid: usize, row: u32): bool {
  return valid !== 0 && load<u8>(valid + row) === 0
}

/** The index into the offsets of a byte string column: the row itself, or its dictionary index. */
export function getEntryIndex(indices: usize, row: u32): u32 {
  return indices === 0 ? row : load<u32>(indices + (row << 2))
}
