let consumedBytes: usize = 0

/** The number of input bytes that the last decoding kernel used. */
export function getOrcConsumedBytes(): usize {
  return consumedBytes
}

export function setConsumedBytes(byteCount: usize): void {
  consumedBytes = byteCount
}
