/** Works synchronously on complete buffers. The caller owns the results. */
export interface BlockCodec {
  compress(uncompressed: Uint8Array): Uint8Array
  /** Corrupt input, and a result of more than `maxBytes` bytes, are `data` errors. */
  decompress(compressed: Uint8Array, maxBytes: number): Uint8Array
  /** Frees a result that will not be read again, where the codec can do so ahead of the garbage collector. */
  release?(result: Uint8Array): void
}
