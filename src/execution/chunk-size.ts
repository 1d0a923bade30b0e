const DEFAULT_CHUNK_BYTES = 4 * 2 ** 20

/** `MARQUETRY_CHUNK_BYTES`, which replaces the default size of a split or a sorted run. */
export function getConfiguredChunkBytes(): number | undefined {
  const byteCount = Number(process.env.MARQUETRY_CHUNK_BYTES)
  return byteCount > 0 ? byteCount : undefined
}

/** The default size of a split, from which the other sizes derive. */
export function getChunkBytes(): number {
  return getConfiguredChunkBytes() ?? DEFAULT_CHUNK_BYTES
}
