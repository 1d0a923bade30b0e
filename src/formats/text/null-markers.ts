import type { MemoryPool } from '../../kernels/memory-pool.js'

/** The texts of `--null [COLUMN=]TEXT` in linear memory. */
export class NullMarkers {
  private readonly encodedTexts = new Map<string, Uint8Array>()

  constructor(
    private readonly options: readonly string[],
    private readonly pool: MemoryPool,
  ) {}

  getMarkers(columnName: string, isTrimmed: boolean): Uint8Array[] {
    return this.options.map((option) => {
      const text = option.startsWith(`${columnName}=`) ? option.slice(columnName.length + 1) : option
      return this.encodeText(isTrimmed ? text.trim() : text)
    })
  }

  private encodeText(text: string): Uint8Array {
    let bytes = this.encodedTexts.get(text)
    if (bytes === undefined) {
      bytes = this.pool.bytes(Buffer.byteLength(text))
      bytes.set(Buffer.from(text))
      this.encodedTexts.set(text, bytes)
    }
    return bytes
  }
}
