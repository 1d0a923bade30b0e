// Each `write` function takes the output address, and returns the address after what it wrote. One that lacks capacity
// returns an address past the limit, so that every later check fails too, and the row is discarded.

/** The text of one row of a tile, while its fields are appended. */
@unmanaged
export class RowBuffer {
  cursor: usize = 0
  /** `ROW_SLACK_BYTES` more may be written after this address. */
  limit: usize = 0
  formulaCount: u32 = 0
  invalidJsonCount: u32 = 0
}

let currentBuffer: usize = 0

/** The buffer to which a value of variable length is being written. */
export function getCurrentBuffer(): RowBuffer {
  return changetype<RowBuffer>(currentBuffer)
}

export function setCurrentBuffer(buffer: RowBuffer): void {
  currentBuffer = changetype<usize>(buffer)
}

export function lacksCapacity(output: usize, byteCount: usize): bool {
  return u64(output) + u64(byteCount) > u64(getCurrentBuffer().limit)
}

export function getOverflowAddress(): usize {
  return getCurrentBuffer().limit + 1
}
